//! The lines of an assembly file.

use std::ops::Range;

use rgcn_frontend::{Diagnostic, Location};
use rgcn_isa::SyntaxError;

/// The source with spaces in place of its comments, so that every offset stays as it was.
pub fn without_comments(source: &[u8]) -> Result<String, Diagnostic> {
    let mut text = source.to_vec();
    let mut position = if source.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    text[..position].fill(b' ');
    while let Some(skipped) =
        source[position..].iter().position(|byte| matches!(byte, b';' | b'/' | b'#' | b'"'))
    {
        let start = position + skipped;
        let rest = &source[start..];
        let line = || &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        let (length, is_comment) = match rest {
            [b'/', b'*', ..] => {
                let end = memchr::memmem::find(&rest[2..], b"*/");
                (
                    end.ok_or_else(|| {
                        Diagnostic::new(Location(start as u32), "unterminated comment")
                    })? + 4,
                    true,
                )
            }
            [b';' | b'#', ..] | [b'/', b'/', ..] => (line().len(), true),
            [b'"', ..] => (string_length(rest), false),
            _ => (1, false),
        };
        position = start + length;
        if is_comment {
            text[start..position].fill(b' ');
        }
    }
    String::from_utf8(text).map_err(|error| {
        Diagnostic::new(
            Location(error.utf8_error().valid_up_to() as u32),
            "assembly must be UTF-8 text",
        )
    })
}

/// Up to the closing quote, or the end of the line if there is none.
fn string_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length).filter(|&&byte| byte != b'\n') {
        length += if byte == b'\\' { 2 } else { 1 };
        if byte == b'"' {
            break;
        }
    }
    length.min(text.len())
}

/// Part of the source, and where it starts.
#[derive(Clone, Copy, Default)]
pub struct Line<'a> {
    pub text: &'a str,
    pub offset: usize,
}

impl<'a> Line<'a> {
    pub fn part(self, span: Range<usize>) -> Line<'a> {
        Line { offset: self.offset + span.start, text: &self.text[span] }
    }

    pub fn locate(self, error: SyntaxError) -> Diagnostic {
        Diagnostic::new(Location((self.offset + error.span.start) as u32), error.message)
    }
}

pub struct Lines<'a>(Line<'a>);

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Lines(Line { text, offset: 0 })
    }

    /// Takes the lines before one that holds just `end`, and skips that.
    pub fn until(&mut self, end: &str) -> Option<Line<'a>> {
        let all = self.0;
        let last = self.find(|line| line.text.trim_start() == end)?;
        Some(all.part(0..last.offset - all.offset))
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let Lines(rest) = self;
        let end = memchr::memchr(b'\n', rest.text.as_bytes())
            .map_or(rest.text.len(), |newline| newline + 1);
        let line = rest.part(0..rest.text[..end].trim_ascii_end().len());
        *rest = rest.part(end..rest.text.len());
        (end > 0).then_some(line)
    }
}
