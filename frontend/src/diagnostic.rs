//! Errors that point into the source text.

use std::fmt;

/// A byte offset into the source text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(pub u32);

impl Location {
    /// The place of something that was not read from text.
    pub const NONE: Self = Self(u32::MAX);
}

impl Default for Location {
    fn default() -> Self {
        Self::NONE
    }
}

/// Why an input cannot be compiled, and where. One pointer wide, to keep `Result`s cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<(String, Location)>);

/// How much of a long line is shown on each side of the place.
const CONTEXT_BYTES: usize = 120;

impl Diagnostic {
    #[cold]
    pub fn new(location: Location, message: impl Into<String>) -> Self {
        Self(Box::new((message.into(), location)))
    }

    pub fn message(&self) -> &str {
        &self.0.0
    }

    pub fn location(&self) -> Location {
        self.0.1
    }

    /// Gives a place to an error that has none.
    pub fn or_at(mut self, location: Location) -> Self {
        if self.0.1 == Location::NONE {
            self.0.1 = location;
        }
        self
    }

    /// The line and the column in characters, both counted from 1.
    pub fn line_and_column(&self, source: &[u8]) -> Option<(usize, usize)> {
        let before = source.get(..self.location().0 as usize)?;
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        Some((line, String::from_utf8_lossy(last_line(before)).chars().count() + 1))
    }

    /// `file:line:column: error: message`, then the source line with a caret under the place.
    pub fn render(&self, file: &str, source: &[u8]) -> String {
        let Some((line, column)) = self.line_and_column(source) else {
            return format!("{file}: error: {self}\n");
        };
        let (before, after) = source.split_at(self.location().0 as usize);
        let before = last_line(before);
        let before = printable(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
        let end = memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len());
        let after = printable(&after[..end.min(CONTEXT_BYTES)]);
        let indent = " ".repeat(before.chars().count());
        format!("{file}:{line}:{column}: error: {self}\n{before}{after}\n{indent}^\n")
    }
}

fn last_line(text: &[u8]) -> &[u8] {
    match memchr::memrchr(b'\n', text) {
        Some(newline) => &text[newline + 1..],
        None => text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text),
    }
}

fn printable(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace(char::is_control, " ")
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Diagnostic {}
