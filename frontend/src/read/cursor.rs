//! Lexing in place. The cursor always stands at the start of a token.

use std::borrow::Cow;

use super::Result;
use super::keywords::Keywords;
use crate::{Diagnostic, Location};

const NAME: u8 = 1;
const BLANK: u8 = 2;
const BRACKET: u8 = 4;

/// Has no branch, so that it can test many bytes at once.
#[inline(always)]
const fn fits_name(byte: u8) -> bool {
    let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
    is_letter
        | (byte.wrapping_sub(b'0') < 10)
        | (byte.wrapping_sub(b'-') < 2)
        | (byte == b'_')
        | (byte == b'$')
}

/// The length of the name that `text` starts with.
#[inline]
pub(super) fn name_length(text: &[u8]) -> usize {
    let (chunks, rest) = text.as_chunks::<16>();
    for (index, chunk) in chunks.iter().enumerate() {
        let others = u128::from_le_bytes(std::array::from_fn(|at| {
            if fits_name(chunk[at]) { 0 } else { u8::MAX }
        }));
        if others != 0 {
            return 16 * index + others.trailing_zeros() as usize / 8;
        }
    }
    16 * chunks.len() + rest.iter().take_while(|&&byte| is_name_byte(byte)).count()
}

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            _ if fits_name(byte) => NAME,
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'/' => BLANK,
            b'(' | b')' | b'{' | b'}' | b'"' => BRACKET,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
pub(super) fn is_name_byte(byte: u8) -> bool {
    CLASSES[byte as usize] == NAME
}

/// Whether a word before this byte is only the start of a name or of a label.
#[inline(always)]
pub(super) fn continues_word(byte: u8) -> bool {
    is_name_byte(byte) || byte == b':'
}

/// A piece of the text.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    length: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(start: u32, length: usize) -> Self {
        Self { start, length: length as u32 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a [u8],
    text: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let rest = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        Self { rest: skip_blanks(rest), text }
    }

    #[inline(always)]
    pub fn location(&self) -> Location {
        Location((self.text.len() - self.rest.len()) as u32)
    }

    pub fn text(&self) -> &'a [u8] {
        self.text
    }

    pub fn at(&self, location: Location) -> Self {
        Self { rest: &self.text[location.0 as usize..], text: self.text }
    }

    #[inline(always)]
    pub fn bytes(&self, span: Span) -> &'a [u8] {
        &self.text[span.start as usize..][..span.length as usize]
    }

    /// The next `length` bytes.
    #[inline(always)]
    pub fn span(&self, length: usize) -> Span {
        Span::new(self.location().0, length)
    }

    /// The next byte, or 0 at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline(always)]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.rest.get(distance).copied().unwrap_or(0)
    }

    /// Steps over a token of this length, and the blanks after it.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.resume(&self.rest[length..]);
    }

    /// Goes on from the end of a token.
    #[inline(always)]
    pub fn resume(&mut self, rest: &'a [u8]) {
        let is_token = |byte: &u8| CLASSES[*byte as usize] != BLANK;
        self.rest = match rest {
            [b' ', next, ..] if is_token(next) => &rest[1..],
            [next, ..] if is_token(next) => rest,
            _ => skip_blanks(rest),
        };
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        match self.rest {
            [first, rest @ ..] if *first == byte => self.resume(rest),
            _ => return false,
        }
        true
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        match self.rest.strip_prefix(word.as_bytes()) {
            Some(rest) if !rest.first().is_some_and(|&b| continues_word(b)) => self.resume(rest),
            _ => return false,
        }
        true
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    #[inline(always)]
    pub fn keyword<T: Copy>(&mut self, table: &Keywords<T>) -> Option<T> {
        let (meaning, length) = table.find(self.rest)?;
        self.advance(length);
        Some(meaning)
    }

    #[inline(always)]
    pub fn name_length(&self) -> usize {
        name_length(self.rest)
    }

    /// A name, without any quotes round it.
    #[inline]
    pub fn name(&mut self) -> Result<Span> {
        let span = self.span(self.name_length());
        match span.length {
            0 if self.peek() == b'"' => return self.quoted(),
            0 => return Err(self.expected("a name")),
            length => self.advance(length as usize),
        }
        Ok(span)
    }

    /// A name after `%`, `@` or `!`.
    #[inline]
    pub fn name_after_sigil(&mut self) -> Result<Span> {
        self.rest = &self.rest[1..];
        self.name()
    }

    pub fn quoted(&mut self) -> Result<Span> {
        let inside = self.rest.strip_prefix(b"\"").ok_or_else(|| self.expected("a string"))?;
        let length = memchr::memchr(b'"', inside);
        let length = length.ok_or_else(|| self.error("this string is never closed"))?;
        let span = Span { start: self.location().0 + 1, length: length as u32 };
        self.advance(length + 2);
        Ok(span)
    }

    pub fn string(&mut self) -> Result<Cow<'a, str>> {
        self.quoted().map(|span| self.decode(span))
    }

    /// The text of a name or a string, with its escapes undone.
    pub fn decode(&self, span: Span) -> Cow<'a, str> {
        let bytes = self.bytes(span);
        match std::str::from_utf8(bytes) {
            Ok(text) if !bytes.contains(&b'\\') => text.into(),
            _ => String::from_utf8_lossy(&unescape(bytes)).into_owned().into(),
        }
    }

    #[inline]
    pub fn unsigned(&mut self) -> Result<u64> {
        let (mut number, length) = digits(self.rest);
        if length == 0 {
            return Err(self.expected("a number"));
        }
        if length > MAX_EXACT_DIGITS {
            let parsed = self.decode(self.span(length)).parse();
            number = parsed.map_err(|_| self.error("this number is too large"))?;
        }
        self.advance(length);
        Ok(number)
    }

    pub fn unsigned_up_to(&mut self, limit: u32, what: &str) -> Result<u32> {
        let location = self.location();
        match u32::try_from(self.unsigned()?) {
            Ok(number) if number <= limit => Ok(number),
            _ => Err(Diagnostic::new(location, format!("{what} can be at most {limit}"))),
        }
    }

    /// The number after `align`.
    #[inline]
    pub fn alignment(&mut self) -> Result<u32> {
        let location = self.location();
        match u32::try_from(self.unsigned()?) {
            Ok(align) if align.is_power_of_two() => Ok(align),
            _ => Err(Diagnostic::new(location, "an alignment is a power of two, up to 2^31")),
        }
    }

    /// Steps over everything from an opening bracket to its partner.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let start = *self;
        if !matches!(self.peek(), b'(' | b'{') {
            return Err(self.expected("`(` or `{`"));
        }
        let mut depth = 0u32;
        let stops = |&byte: &u8| CLASSES[byte as usize] == BRACKET || byte == b';';
        while let Some(distance) = self.rest.iter().position(stops) {
            self.rest = &self.rest[distance..];
            match self.peek() {
                b'"' => drop(self.quoted()?),
                b';' => self.advance(0),
                bracket => {
                    self.advance(1);
                    depth = if matches!(bracket, b'(' | b'{') { depth + 1 } else { depth - 1 };
                    if depth == 0 {
                        return Ok(());
                    }
                }
            }
        }
        Err(start.error("this bracket is never closed"))
    }

    /// Steps over the rest of the line if it has no comment and `is_whole` accepts it.
    pub fn skip_line_if(&mut self, is_whole: impl FnOnce(&[u8]) -> bool) -> bool {
        let end =
            memchr::memchr3(b'\n', b'\r', b';', self.rest).filter(|&end| self.rest[end] == b'\n');
        end.filter(|&end| is_whole(&self.rest[..end])).map(|end| self.advance(end)).is_some()
    }

    pub fn skip_line(&mut self) {
        self.advance(memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len()));
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.location(), message)
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Diagnostic {
        self.expected(&format!("`{}`", byte as char))
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = &self.rest[..self.name_length().clamp(1, 40).min(self.rest.len())];
        match found {
            [] => self.error(format!("expected {what}, but the input ends here")),
            _ => self.error(format!("expected {what}, found `{}`", found.escape_ascii())),
        }
    }
}

/// So many decimal digits always fit in 64 bits.
pub(super) const MAX_EXACT_DIGITS: usize = 19;

/// The value, modulo 2^64, and the length of the digits that `text` starts with.
#[inline(always)]
pub(super) fn digits(text: &[u8]) -> (u64, usize) {
    let (mut number, mut length) = (0u64, 0);
    while let Some(digit @ 0..=9) = text.get(length).map(|byte| byte.wrapping_sub(b'0')) {
        number = number.wrapping_mul(10).wrapping_add(digit.into());
        length += 1;
    }
    (number, length)
}

/// The value and the length of the one to seven digits that `text` starts with.
#[inline(always)]
pub(super) fn short_number(text: &[u8]) -> Option<(u32, usize)> {
    const ONES: u64 = u64::MAX / 0xff;
    let values = super::keywords::head(text) ^ (ONES * u64::from(b'0'));
    let others = (values.wrapping_add(ONES * (0x80 - 10)) | values) & (ONES * 0x80);
    let length = others.trailing_zeros() / 8;
    if !(1..8).contains(&length) {
        return None;
    }
    // Neighbours are joined into pairs of digits, then fours, then all eight.
    let digits = values << (64 - 8 * length);
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, length as usize))
}

fn skip_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        let length = match text {
            _ if text.starts_with(b"        ") => 8,
            [b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
            [b';', ..] => memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()),
            [b'/', b'*', inside @ ..] => match block_comment_length(inside) {
                Some(length) => length,
                None => return text,
            },
            _ => return text,
        };
        text = &text[length..];
    }
}

#[cold]
#[inline(never)]
fn block_comment_length(inside: &[u8]) -> Option<usize> {
    memchr::memmem::find(inside, b"*/").map(|end| end + 4)
}

/// Undoes `\\` and `\` with two hex digits.
pub(super) fn unescape(mut text: &[u8]) -> Vec<u8> {
    let hex = |digit: &u8| (*digit as char).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, length) = match text {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match hex(high).zip(hex(low)) {
                Some((high, low)) => ((high << 4 | low) as u8, 3),
                None => (b'\\', 1),
            },
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
}
