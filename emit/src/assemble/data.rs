//! The directives that put bytes in a section.

use rgcn_isa::{Cursor, SyntaxError, Value};

use super::fixups::{Use, bytes_of};
use super::{Assembler, Parsed};
use crate::NOP;
use crate::elf::SectionKind;

const MAX_OBJECT_BYTES: u64 = 512 << 20;

/// The bytes that the inside of a string stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    let (mut out, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\') {
        out.extend(plain.bytes());
        let number = |skip: usize, radix: u32, most: usize| {
            let digits =
                escape[skip..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
            (u32::from_str_radix(&escape[skip..skip + digits], radix).unwrap_or(0), skip + digits)
        };
        let (code, length) = match escape.as_bytes() {
            [b'0'..=b'7', ..] => number(0, 8, 3),
            [b'x', ..] => number(1, 16, 2),
            [b'u', b'{', ..] => number(2, 16, 6),
            [b'n', ..] => (0x0a, 1),
            [b'r', ..] => (0x0d, 1),
            [b't', ..] => (0x09, 1),
            [b'b', ..] => (0x08, 1),
            [b'f', ..] => (0x0c, 1),
            [other, ..] if other.is_ascii() => ((*other).into(), 1),
            _ => (b'\\'.into(), 0),
        };
        rest = &escape[length..];
        match char::from_u32(code).zip(rest.strip_prefix('}')).filter(|_| escape.starts_with('u')) {
            Some((character, after)) => {
                out.extend(character.encode_utf8(&mut [0; 4]).bytes());
                rest = after;
            }
            None => out.push(code as u8),
        }
    }
    out.extend(rest.bytes());
    out
}

impl<'a> Assembler<'a> {
    /// Appends `pattern` `count` times.
    fn repeat(&mut self, pattern: &[u8], count: u64, at: &Cursor) -> Parsed {
        let added = count.saturating_mul(pattern.len() as u64);
        let sections = self.table.object.sections.iter();
        let total: u64 = sections.map(|section| section.size() + section.align).sum();
        let section = self.section();
        if total.saturating_add(added) > MAX_OBJECT_BYTES {
            return Err(at.error("the object would be larger than 512 MiB"));
        } else if pattern.iter().all(|&byte| byte == 0) {
            section.grow_to(section.size() + added);
        } else if section.kind == SectionKind::Zeroed {
            return Err(at.error("this section can hold only zeros"));
        } else {
            let (start, end) = (section.data.len(), section.data.len() + added as usize);
            section.data.extend(&pattern[..pattern.len().min(added as usize)]);
            while section.data.len() < end {
                let length = section.data.len();
                section.data.extend_from_within(start..length.min(start + end - length));
            }
        }
        Ok(())
    }

    /// Calls `item` for each of a list that may be empty.
    pub(super) fn each(
        &mut self,
        cursor: &mut Cursor<'a>,
        mut item: impl FnMut(&mut Self, &mut Cursor<'a>) -> Parsed,
    ) -> Parsed {
        let mut has_more = !cursor.is_done();
        while has_more {
            item(self, cursor)?;
            has_more = cursor.eat(",");
        }
        Ok(())
    }

    pub(super) fn integers(&mut self, size: usize, cursor: &mut Cursor<'a>) -> Parsed {
        self.each(cursor, |assembler, cursor| {
            let at = *cursor;
            let bytes = match assembler.expression(cursor)? {
                (_, Value::Number(number)) => {
                    bytes_of(number, size).map_err(|message| at.error(message))?
                }
                _ if assembler.section().kind == SectionKind::Zeroed => {
                    return Err(at.error("this section can hold only zeros"));
                }
                (expression, _) => {
                    assembler.defer(expression, Use::Data(size), 0);
                    [0; 8]
                }
            };
            assembler.repeat(&bytes[..size], 1, &at)
        })
    }

    pub(super) fn floats(&mut self, is_double: bool, cursor: &mut Cursor<'a>) -> Parsed {
        self.each(cursor, |assembler, cursor| {
            let value = match cursor.float() {
                Some(value) => value,
                None => cursor.number(&mut assembler.table)? as f64,
            };
            let (double, single) = (value.to_le_bytes(), (value as f32).to_le_bytes());
            assembler.repeat(if is_double { &double } else { &single }, 1, cursor)
        })
    }

    pub(super) fn strings(&mut self, ending: &[u8], cursor: &mut Cursor<'a>) -> Parsed {
        self.each(cursor, |assembler, cursor| {
            let bytes = [&unescape(cursor.quoted()?), ending].concat();
            assembler.repeat(&bytes, 1, cursor)
        })
    }

    fn optional_number(&mut self, cursor: &mut Cursor) -> Parsed<Option<i64>> {
        (cursor.eat(",") && cursor.peek() != b',')
            .then(|| cursor.number(&mut self.table))
            .transpose()
    }

    /// `.fill count, size, value`; or without the size, `.zero count, value`.
    pub(super) fn fill(&mut self, has_size: bool, cursor: &mut Cursor) -> Parsed {
        let (at, count) = (*cursor, cursor.number_in(0..=i64::MAX, &mut self.table)?);
        let size = if has_size && cursor.eat(",") {
            cursor.number_in(0..=8, &mut self.table)?
        } else {
            1
        };
        let value = self.optional_number(cursor)?.unwrap_or(0);
        self.repeat(&value.to_le_bytes()[..size as usize], count as u64, &at)
    }

    /// Pads with a filler of `size` bytes. Code is padded with `s_nop` unless one is given.
    pub(super) fn align(&mut self, is_exponent: bool, size: usize, cursor: &mut Cursor) -> Parsed {
        let (at, amount) = (
            *cursor,
            cursor.number_in(0..=if is_exponent { 24 } else { 1 << 24 }, &mut self.table)?,
        );
        let align = if is_exponent { 1 << amount } else { amount.max(1) as u64 };
        if !align.is_power_of_two() {
            return Err(SyntaxError::new(
                cursor.span_from(at.position()),
                "alignment must be a power of 2",
            ));
        }
        let (filler, most) = (self.optional_number(cursor)?, self.optional_number(cursor)?);
        let section = self.section();
        let (filler, size) = match filler {
            None | Some(0) if section.kind == SectionKind::Code => (NOP.into(), 4),
            filler => (filler.unwrap_or(0), size as u64),
        };
        section.align = section.align.max(align);
        let padding = section.size().next_multiple_of(align) - section.size();
        let padding = if most.is_some_and(|most| padding as i64 > most) { 0 } else { padding };
        self.repeat(&[0], padding % size, &at)?;
        self.repeat(&filler.to_le_bytes()[..size as usize], padding / size, &at)
    }
}
