//! The library's one error type.

use std::any::Any;
use std::fmt;
use std::panic::Location;

use rgcn_frontend::Diagnostic;

use crate::source::Callers;

/// How far to look on each side of an error for a character that is to blame.
const NEARBY_BYTES: usize = 200;

/// Who has to act on an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is malformed, or uses something that rgcn or the processor lacks.
    Input,
    /// The processor, the triple or another option is missing or unknown.
    Options,
    /// A bug in rgcn.
    Internal,
}

/// A place in the source text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
}

/// Why there is no output. It displays as `line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    diagnostic: Diagnostic,
    position: Option<Position>,
    caller: Option<&'static Location<'static>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        let diagnostic = Diagnostic::new(Default::default(), message.to_string());
        Self { kind, diagnostic, position: None, caller: None }
    }

    pub(crate) fn from_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Self::new(ErrorKind::Internal, format_args!("this is a bug in rgcn: {text}"))
    }

    pub(crate) fn input(diagnostic: Diagnostic) -> Self {
        Self { kind: ErrorKind::Input, diagnostic, position: None, caller: None }
    }

    pub(crate) fn located_in(mut self, source: &[u8]) -> Self {
        let location = self.diagnostic.location();
        if let Some(what) = unseen_character(source, location.0 as usize) {
            self.diagnostic =
                Diagnostic::new(location, format!("{}; the line has {what}", self.message()));
        }
        let position = self.diagnostic.line_and_column(source);
        Self { position: position.map(|(line, column)| Position { line, column }), ..self }
    }

    pub(crate) fn built_by(self, callers: &Callers) -> Self {
        Self { caller: callers.0.get(self.diagnostic.location().0 as usize).copied(), ..self }
    }

    /// Who has to act on it.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        self.diagnostic.message()
    }

    /// Where it is wrong, if the input was text and one place is to blame.
    pub fn position(&self) -> Option<Position> {
        self.position
    }

    /// The call of a [`Builder`](crate::builder::Builder) method that is to blame, if one is.
    pub fn caller(&self) -> Option<&'static Location<'static>> {
        self.caller
    }

    /// The error as a compiler prints it: `file:line:column: error: message`, then the line of
    /// `source` with a caret under the place.
    pub fn render(&self, file: &str, source: impl AsRef<[u8]>) -> String {
        match self.position {
            Some(_) => self.diagnostic.render(file, source.as_ref()),
            None => format!("{file}: error: {self}\n"),
        }
    }

    /// The same with `warning` in place of `error`, for [`Assembly::warnings`](crate::Assembly::warnings).
    pub fn render_as_warning(&self, file: &str, source: impl AsRef<[u8]>) -> String {
        file.to_owned() + &self.render("", source).replacen("error", "warning", 1)
    }
}

/// Something on the line at `offset` that may be the cause of an error, and that an editor hides.
fn unseen_character(source: &[u8], offset: usize) -> Option<&'static str> {
    const UNSEEN: [(char, &str); 5] = [
        ('\x1b', "a terminal's colour codes"),
        ('\u{a0}', "a no-break space (U+00A0)"),
        ('\u{200b}', "a zero-width space (U+200B)"),
        ('\0', "a zero byte"),
        ('\r', "a carriage return that no line feed follows"),
    ];
    let (before, after) = source.split_at_checked(offset)?;
    let is_in_line = |byte: &&u8| **byte != b'\n';
    let start = offset - before.iter().rev().take(NEARBY_BYTES).take_while(is_in_line).count();
    let end = offset + after.iter().take(NEARBY_BYTES).take_while(is_in_line).count();
    let line = String::from_utf8_lossy(source[start..end].trim_ascii_end());
    UNSEEN.iter().find(|(character, _)| line.contains(*character)).map(|&(_, what)| what)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "{line}:{column}: ")?;
        }
        if let Some(caller) = self.caller {
            write!(f, "{caller}: ")?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
