//! The lines of an assembly file.

use std::borrow::Cow;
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
        let line = || &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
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
    while let Some(&byte) = text.get(length).filter(|&&byte| byte != b'\n' && byte != b'\r') {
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
    offset: usize,
    /// Arguments have been put into it, so its parts have no places of their own in the source.
    is_rewritten: bool,
}

impl<'a> Line<'a> {
    pub fn part(self, span: Range<usize>) -> Line<'a> {
        Line { offset: self.offset_of(span.start), text: &self.text[span], ..self }
    }

    pub fn rewritten(self, text: &'a str) -> Line<'a> {
        let indent = self.text.len() - self.text.trim_ascii_start().len();
        Line { text: text.trim_ascii_end(), offset: self.offset_of(indent), is_rewritten: true }
    }

    fn offset_of(self, position: usize) -> usize {
        self.offset + if self.is_rewritten { 0 } else { position }
    }

    pub fn locate(self, SyntaxError { span, message }: SyntaxError) -> Diagnostic {
        let location = Location(self.offset_of(span.start) as u32);
        match self.is_rewritten {
            true => Diagnostic::new(location, format!("{message}, in `{:.120}`", self.text.trim())),
            false => Diagnostic::new(location, message),
        }
    }

    pub fn error(self, message: impl Into<Cow<'static, str>>) -> Diagnostic {
        self.locate(SyntaxError::new(0..0, message))
    }
}

pub struct Lines<'a>(Line<'a>);

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Lines(Line { text, ..Line::default() })
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        let Lines(rest) = self;
        let end = memchr::memchr2(b'\n', b'\r', rest.text.as_bytes())
            .map_or(rest.text.len(), |end| {
                end + 1 + usize::from(rest.text[end..].starts_with("\r\n"))
            });
        let line = rest.part(0..rest.text[..end].trim_ascii_end().len());
        *rest = rest.part(end..rest.text.len());
        (end > 0).then_some(line)
    }
}
