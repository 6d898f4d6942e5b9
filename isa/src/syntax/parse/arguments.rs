//! Operands as they are written.

use std::ops::Range;

use super::Parser;
use crate::syntax::cursor::{Parsed, SyntaxError};
use crate::syntax::expression::Value;
use crate::syntax::names;
use crate::{Format, Inst, Operand};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Register(Operand),
    Integer(i64),
    Float(f64),
    Unresolved,
    /// That many of the following arguments stood together in square brackets.
    List(usize),
    Attribute {
        number: u8,
        channel: u8,
    },
    Parameter(u8),
}

#[derive(Clone)]
pub struct Argument {
    pub kind: Kind,
    pub span: Range<usize>,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    /// `lit(...)`: it must not become an inline constant.
    pub is_forced_literal: bool,
    /// Whether `.h` or `.l` follows.
    pub half: Option<bool>,
    /// The operand that was made of it, so that a complaint about that can point here.
    pub became: Operand,
}

impl Argument {
    fn new(kind: Kind, span: Range<usize>) -> Argument {
        let became = if let Kind::Register(register) = kind { register } else { Operand::OFF };
        Argument {
            kind,
            span,
            neg: false,
            abs: false,
            sext: false,
            is_forced_literal: false,
            half: None,
            became,
        }
    }

    pub fn error(&self, message: &'static str) -> SyntaxError {
        SyntaxError::new(self.span.clone(), message)
    }

    pub fn is_modified(&self) -> bool {
        self.neg || self.abs || self.sext
    }
}

/// The register files that are named by number: prefix, first register and size.
const FILES: [(&str, Operand, i64); 3] = [
    ("v", Operand::vgpr(0, 1), 256),
    ("s", Operand::sgpr(0, 1), 106),
    ("ttmp", Operand::ttmp(0, 1), 16),
];

fn special_register(word: &str) -> Option<Operand> {
    let single = names::SINGLE_OPERANDS
        .iter()
        .find(|(name, _)| *name == word || name.strip_prefix("src_") == Some(word));
    single.map(|&(_, operand)| operand).or_else(|| {
        names::REGISTER_PAIRS.iter().find_map(|&(name, pair)| match word.strip_prefix(name)? {
            "" => Some(pair),
            "_lo" => Some(pair.dword(0)),
            "_hi" => Some(pair.dword(1)),
            _ => None,
        })
    })
}

impl Parser<'_> {
    /// Reads operands and modifiers up to the end, or to the `::` of a dual instruction.
    pub(super) fn read_arguments(&mut self) -> Parsed<()> {
        while !self.cursor.is_done() && self.cursor.peek() != b':' {
            if self.cursor.is_at_relocation() || !self.read_modifier()? {
                self.read_argument()?;
            }
            self.cursor.eat(",");
        }
        Ok(())
    }

    pub(super) fn read_argument(&mut self) -> Parsed<()> {
        let start = self.cursor.position();
        if self.cursor.is_done() {
            return Err(self.cursor.error("too few operands for instruction"));
        }
        if self.cursor.eat("[") {
            return self.read_list(start);
        }
        let mut argument = Argument::new(Kind::Unresolved, start..start);
        let mut brackets = 0;
        let mut call = |parser: &mut Self, name| {
            let found = parser.cursor.eat_call(name);
            brackets += usize::from(found);
            found
        };
        argument.sext = call(self, "sext");
        argument.neg = call(self, "neg") || self.eat_negation();
        let has_bars = self.cursor.eat("|");
        argument.abs = has_bars || call(self, "abs");
        argument.is_forced_literal = self.cursor.eat_call("lit");
        (argument.kind, argument.half) =
            self.read_value(has_bars && !argument.is_forced_literal)?;
        if argument.is_forced_literal {
            self.cursor.expect(")")?;
        }
        if has_bars {
            self.cursor.expect("|")?;
        }
        (0..brackets).try_for_each(|_| self.cursor.expect(")"))?;
        argument.span = self.cursor.span_from(start);
        argument.became = Argument::new(argument.kind, 0..0).became;
        self.arguments.push(argument);
        Ok(())
    }

    /// A minus before a number is part of the number; before anything else it is a modifier.
    fn eat_negation(&mut self) -> bool {
        let before = self.cursor;
        if !self.cursor.eat("-") {
            return false;
        }
        let after = self.cursor;
        let is_modifier = after.peek() == b'|'
            || self.cursor.eat_call("abs")
            || !matches!(self.read_register(), Ok(None));
        self.cursor = if is_modifier { after } else { before };
        is_modifier
    }

    fn read_value(&mut self, is_between_bars: bool) -> Parsed<(Kind, Option<bool>)> {
        if self.cursor.is_at_relocation() {
            return Ok((self.read_expression(is_between_bars)?, None));
        }
        if let Some((register, half)) = self.read_register()? {
            return Ok((Kind::Register(register), half));
        }
        if let Some(float) = self.cursor.float() {
            return Ok((Kind::Float(float), None));
        }
        let word = self.cursor.peek_word();
        let kind = if let Some(parameter) = names::PARAMETERS.iter().position(|&name| name == word)
        {
            Kind::Parameter(parameter as u8)
        } else if let Some((number, channel)) =
            word.strip_prefix("attr").and_then(|rest| rest.split_once('.'))
        {
            let number = number.parse().ok().filter(|&number| number < 64);
            let found = number.zip(names::CHANNELS.iter().position(|&name| name == channel));
            let (number, channel) =
                found.ok_or_else(|| self.cursor.error("invalid interpolation attribute"))?;
            Kind::Attribute { number, channel: channel as u8 }
        } else {
            return Ok((self.read_expression(is_between_bars)?, None));
        };
        self.cursor.word();
        Ok((kind, None))
    }

    fn read_expression(&mut self, is_between_bars: bool) -> Parsed<Kind> {
        let value = match is_between_bars {
            true => self.cursor.term(self.symbols, 0)?,
            false => self.cursor.expression(self.symbols)?,
        };
        Ok(if let Value::Number(number) = value { Kind::Integer(number) } else { Kind::Unresolved })
    }

    fn read_register(&mut self) -> Parsed<Option<(Operand, Option<bool>)>> {
        let (start, word) = (self.cursor.position(), self.cursor.peek_word());
        let half = |suffix: &str| {
            [".l", ".h"].iter().position(|&name| name == suffix).map(|index| index == 1)
        };
        for (prefix, base, size) in FILES {
            let Some(rest) = word.strip_prefix(prefix) else { continue };
            let (digits, suffix) =
                rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            let (first, last, half) = if !digits.is_empty()
                && (suffix.is_empty() || half(suffix).is_some())
            {
                self.cursor.advance(word.len());
                let number = digits.parse().unwrap_or(i64::MAX);
                (number, number, half(suffix))
            } else if rest.is_empty() && self.cursor.peek_at(word.len()) == b'[' {
                self.cursor.advance(word.len() + 1);
                let first = self.cursor.number(self.symbols)?;
                let last =
                    if self.cursor.eat(":") { self.cursor.number(self.symbols)? } else { first };
                self.cursor.expect("]")?;
                (first, last, half(self.cursor.peek_word()).inspect(|_| self.cursor.advance(2)))
            } else {
                continue;
            };
            if first < 0 || last < first || last >= size || last - first >= 32 {
                return Err(SyntaxError::new(
                    self.cursor.span_from(start),
                    "register index is out of range",
                ));
            }
            return Ok(Some((
                base.dword(first as u32).with_dwords((last - first + 1) as u32),
                half,
            )));
        }
        Ok(special_register(word)
            .map(|register| (register, None))
            .inspect(|_| self.cursor.advance(word.len())))
    }

    /// Registers in square brackets: an image's separate addresses, or another way to write a range.
    fn read_list(&mut self, start: usize) -> Parsed<()> {
        let head = self.arguments.len();
        self.arguments.push(Argument::new(Kind::List(0), start..start));
        loop {
            let item = self.cursor.position();
            let (register, _) =
                self.read_register()?.ok_or_else(|| self.cursor.error("expected a register"))?;
            self.arguments
                .push(Argument::new(Kind::Register(register), self.cursor.span_from(item)));
            if !self.cursor.eat(",") {
                break;
            }
        }
        self.cursor.expect("]")?;
        let (span, items) = (self.cursor.span_from(start), &self.arguments[head + 1..]);
        let is_image_address = self.op.format() == Format::Image && head == 1;
        if items.len() > Inst::MAX_OPERANDS - 4 + 2 * usize::from(!is_image_address) {
            return Err(SyntaxError::new(span, "too many registers in the list"));
        }
        if is_image_address {
            self.arguments[head] = Argument::new(Kind::List(items.len()), span);
            return Ok(());
        }
        let first = items[0].became;
        let is_next = |(index, item): (usize, &Argument)| {
            item.became.index() == first.index() + index as u32 && item.became.dwords() == 1
        };
        if !items.iter().enumerate().all(is_next) {
            return Err(SyntaxError::new(
                span,
                "registers in a list must have consecutive indices",
            ));
        }
        let range = first.with_dwords(items.len() as u32);
        self.arguments.truncate(head);
        self.arguments.push(Argument::new(Kind::Register(range), span));
        Ok(())
    }
}
