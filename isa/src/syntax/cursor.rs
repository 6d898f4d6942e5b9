//! Reading the words and numbers of one statement.

use std::borrow::Cow;
use std::ops::Range;

/// What is wrong with a statement, and at which bytes of it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub span: Range<usize>,
    pub message: Cow<'static, str>,
}

impl SyntaxError {
    #[cold]
    pub fn new(span: Range<usize>, message: impl Into<Cow<'static, str>>) -> SyntaxError {
        SyntaxError { span, message: message.into() }
    }
}

pub type Parsed<T> = Result<T, SyntaxError>;

/// A place in a statement that has no comments. It always rests on something other than white space.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    text: &'a str,
    position: usize,
    /// Where the last thing read ends.
    end: usize,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$') || !byte.is_ascii()
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Cursor<'a> {
        let mut cursor = Cursor { text, position: 0, end: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// From `start` to the end of the last thing read.
    pub fn span_from(&self, start: usize) -> Range<usize> {
        start..self.end.max(start)
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    pub fn take_rest(&mut self) -> &'a str {
        let rest = self.rest();
        self.advance(rest.len());
        rest
    }

    /// The next byte, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.position + ahead).copied().unwrap_or(0)
    }

    pub fn is_done(&self) -> bool {
        self.position == self.text.len()
    }

    #[inline]
    pub fn advance(&mut self, bytes: usize) {
        self.position += bytes;
        self.end = self.position;
        while self.peek().is_ascii_whitespace() {
            self.position += 1;
        }
    }

    #[inline]
    pub fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.text.as_bytes()[self.position..].starts_with(punctuation.as_bytes());
        if found {
            self.advance(punctuation.len());
        }
        found
    }

    pub fn expect(&mut self, punctuation: &str) -> Parsed<()> {
        if self.eat(punctuation) {
            Ok(())
        } else {
            Err(self.error(format!("expected '{punctuation}'")))
        }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.is_done() { Ok(()) } else { Err(self.error("expected the end of the statement")) }
    }

    /// An error about what comes next.
    pub fn error(&self, message: impl Into<Cow<'static, str>>) -> SyntaxError {
        let length = self.peek_word().len().max(usize::from(!self.is_done()));
        SyntaxError::new(self.position..self.position + length, message)
    }

    /// The letters, digits and dots that come next; perhaps none.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(rest.len())]
    }

    #[inline]
    pub fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Whether a name with a relocation's suffix comes next. That is a symbol even if it is `v0`.
    pub fn is_at_relocation(&self) -> bool {
        self.peek_at(self.peek_word().len()) == b'@'
    }

    /// Reads `name(`, if that comes next.
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = self.rest().starts_with(name) && ahead.word() == name && ahead.eat("(");
        if found {
            *self = ahead;
        }
        found
    }

    /// What stands between double quotes, with its escapes as they are.
    pub fn quoted(&mut self) -> Parsed<&'a str> {
        let body = self.rest().strip_prefix('"').ok_or_else(|| self.error("expected a string"))?;
        let mut is_escaped = false;
        let length = body.bytes().position(|byte| {
            let ends = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            ends
        });
        let length = length.ok_or_else(|| self.error("unterminated string"))?;
        self.advance(length + 2);
        Ok(&body[..length])
    }

    /// A symbol's name, in quotes or not.
    pub fn symbol(&mut self) -> Parsed<&'a str> {
        match self.peek() {
            b'"' => self.quoted(),
            byte if is_word_byte(byte) && !byte.is_ascii_digit() => Ok(self.word()),
            _ => Err(self.error("expected a symbol")),
        }
    }

    /// Reads a number with a point or an exponent, and its sign, if one comes next.
    pub fn float(&mut self) -> Option<f64> {
        let mut ahead = *self;
        let is_negative = ahead.eat("-");
        if !(ahead.peek().is_ascii_digit()
            || (ahead.peek() == b'.' && ahead.peek_at(1).is_ascii_digit()))
        {
            return None;
        }
        let (rest, mut word) = (ahead.rest(), ahead.peek_word());
        if word.starts_with("0x") || word.starts_with("0X") || !word.contains(['.', 'e', 'E']) {
            return None;
        }
        if word.ends_with(['e', 'E']) && matches!(ahead.peek_at(word.len()), b'+' | b'-') {
            let digits = rest[word.len() + 1..].bytes().take_while(u8::is_ascii_digit).count();
            word = &rest[..word.len() + 1 + digits];
        }
        let value: f64 = word.parse().ok()?;
        ahead.advance(word.len());
        *self = ahead;
        Some(if is_negative { -value } else { value })
    }
}
