//! Integer expressions over numbers and symbols, with the precedence of the GNU assembler.

use super::cursor::{Cursor, Parsed, SyntaxError};

/// A place that only the linker, or the end of layout, can turn into a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub symbol: u32,
    /// The symbol's section and its offset there, if it is defined.
    pub home: Option<(u32, i64)>,
    pub addend: i64,
    /// The ELF relocation that a suffix such as `@rel32@lo` asks for.
    pub relocation: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Number(i64),
    Address(Address),
    /// It depends on a symbol that has no value yet, or on addresses in a way that no relocation expresses.
    Unknown,
}

/// Gives the values of symbols. `.` is the current place.
pub trait Symbols {
    fn value(&mut self, name: &str) -> Value;

    /// `1b` is the last label `1:` before this place, and `1f` the next after it.
    fn numbered_label(&mut self, _reference: &str) -> Value {
        Value::Unknown
    }
}

/// For text that stands alone.
pub struct NoSymbols;

impl Symbols for NoSymbols {
    fn value(&mut self, _: &str) -> Value {
        Value::Unknown
    }
}

const PREDEFINED: &[(&str, i64)] = &[
    ("UC_VERSION_GFX7", 0),
    ("UC_VERSION_GFX10", 4),
    ("UC_VERSION_GFX11", 6),
    ("UC_VERSION_GFX12", 9),
    ("UC_VERSION_W64_BIT", 0x2000),
    ("UC_VERSION_W32_BIT", 0x4000),
    ("UC_VERSION_MDP_BIT", 0x8000),
];

/// The longer of two that start alike comes first.
const RELOCATION_SUFFIXES: &[(&str, u32)] = &[
    ("@abs32@lo", 1),
    ("@abs32@hi", 2),
    ("@abs64", 3),
    ("@rel64", 5),
    ("@gotpcrel32@lo", 8),
    ("@gotpcrel32@hi", 9),
    ("@gotpcrel", 7),
    ("@rel32@lo", 10),
    ("@rel32@hi", 11),
];

/// How an expression asks for this ELF relocation.
pub fn relocation_suffix(relocation: u32) -> Option<&'static str> {
    RELOCATION_SUFFIXES.iter().find(|entry| entry.1 == relocation).map(|entry| entry.0)
}

type Operation = fn(i64, i64) -> Option<i64>;

/// Spelling, precedence and meaning. A comparison that holds gives -1.
const BINARY_OPERATORS: &[(&str, u8, Operation)] = &[
    ("||", 1, |a, b| Some((a != 0 || b != 0).into())),
    ("&&", 2, |a, b| Some((a != 0 && b != 0).into())),
    ("<<", 6, |a, b| a.checked_shl(b.try_into().ok()?)),
    (">>", 6, |a, b| Some((a as u64).checked_shr(b.try_into().ok()?)? as i64)),
    ("==", 3, |a, b| Some(-i64::from(a == b))),
    ("!=", 3, |a, b| Some(-i64::from(a != b))),
    ("<=", 3, |a, b| Some(-i64::from(a <= b))),
    (">=", 3, |a, b| Some(-i64::from(a >= b))),
    ("<", 3, |a, b| Some(-i64::from(a < b))),
    (">", 3, |a, b| Some(-i64::from(a > b))),
    ("+", 4, |a, b| Some(a.wrapping_add(b))),
    ("-", 4, |a, b| Some(a.wrapping_sub(b))),
    ("|", 5, |a, b| Some(a | b)),
    ("^", 5, |a, b| Some(a ^ b)),
    ("&", 5, |a, b| Some(a & b)),
    ("*", 6, |a, b| Some(a.wrapping_mul(b))),
    ("/", 6, i64::checked_div),
    ("%", 6, i64::checked_rem),
];

const MAX_DEPTH: u32 = 100;

impl Cursor<'_> {
    pub fn expression(&mut self, symbols: &mut dyn Symbols) -> Parsed<Value> {
        self.binary(symbols, 0, 0)
    }

    /// An expression whose value must be known here.
    pub fn number(&mut self, symbols: &mut dyn Symbols) -> Parsed<i64> {
        let start = self.position();
        match self.expression(symbols)? {
            Value::Number(number) => Ok(number),
            _ => Err(SyntaxError::new(self.span_from(start), "expected an absolute expression")),
        }
    }

    pub fn number_in(
        &mut self,
        range: std::ops::RangeInclusive<i64>,
        symbols: &mut dyn Symbols,
    ) -> Parsed<i64> {
        let (start, number) = (self.position(), self.number(symbols)?);
        let message = || format!("expected a value from {} to {}", range.start(), range.end());
        if range.contains(&number) {
            Ok(number)
        } else {
            Err(SyntaxError::new(self.span_from(start), message()))
        }
    }

    fn binary(&mut self, symbols: &mut dyn Symbols, weakest: u8, depth: u32) -> Parsed<Value> {
        let start = self.position();
        let mut left = self.term(symbols, depth)?;
        while self.peek().is_ascii_punctuation() && self.peek() != b',' {
            let found =
                BINARY_OPERATORS.iter().find(|(spelling, ..)| self.rest().starts_with(spelling));
            let Some(&(spelling, precedence, apply)) = found.filter(|found| found.1 > weakest)
            else {
                break;
            };
            self.advance(spelling.len());
            let right = self.binary(symbols, precedence, depth + 1)?;
            left = match (left, spelling, right) {
                (Value::Number(a), _, Value::Number(b)) => {
                    Value::Number(apply(a, b).ok_or_else(|| {
                        SyntaxError::new(self.span_from(start), "this has no value")
                    })?)
                }
                (Value::Address(address), "+" | "-", Value::Number(n))
                | (Value::Number(n), "+", Value::Address(address)) => Value::Address(Address {
                    addend: apply(address.addend, n).unwrap_or(0),
                    ..address
                }),
                (Value::Address(a), "-", Value::Address(b)) => {
                    distance(a, b).map_or(Value::Unknown, Value::Number)
                }
                _ => Value::Unknown,
            };
        }
        Ok(left)
    }

    /// A number, a symbol or an expression in brackets, with any prefix operators.
    pub(super) fn term(&mut self, symbols: &mut dyn Symbols, depth: u32) -> Parsed<Value> {
        if depth > MAX_DEPTH {
            return Err(self.error("the expression is nested too deeply"));
        }
        match self.peek() {
            b'0'..=b'9' if is_numbered_label(self.peek_word()) => {
                Ok(symbols.numbered_label(self.word()))
            }
            b'0'..=b'9' => self.integer().map(Value::Number),
            b'(' => {
                self.advance(1);
                let value = self.binary(symbols, 0, depth + 1)?;
                self.expect(")").map(|()| value)
            }
            operator @ (b'-' | b'+' | b'~' | b'!') => {
                self.advance(1);
                Ok(match (operator, self.term(symbols, depth + 1)?) {
                    (b'+', value) => value,
                    (b'-', Value::Number(number)) => Value::Number(number.wrapping_neg()),
                    (b'~', Value::Number(number)) => Value::Number(!number),
                    (_, Value::Number(number)) => Value::Number((number == 0).into()),
                    _ => Value::Unknown,
                })
            }
            _ => self.named_term(symbols, depth),
        }
    }

    fn named_term(&mut self, symbols: &mut dyn Symbols, depth: u32) -> Parsed<Value> {
        let name = self.symbol().map_err(|_| self.error("expected an expression"))?;
        if matches!(name, "max" | "or") && self.eat("(") {
            let mut result = self.binary(symbols, 0, depth + 1)?;
            while self.eat(",") {
                result = match (result, self.binary(symbols, 0, depth + 1)?) {
                    (Value::Number(a), Value::Number(b)) => {
                        Value::Number(if name == "max" { a.max(b) } else { a | b })
                    }
                    _ => Value::Unknown,
                };
            }
            return self.expect(")").map(|()| result);
        }
        if let Some(&(_, number)) = PREDEFINED.iter().find(|(known, _)| *known == name) {
            return Ok(Value::Number(number));
        }
        let mut value = symbols.value(name);
        if self.peek() == b'@' {
            let found = RELOCATION_SUFFIXES.iter().find(|(suffix, _)| self.eat(suffix));
            let &(_, relocation) = found.ok_or_else(|| self.error("unknown relocation"))?;
            match &mut value {
                Value::Address(address) => address.relocation = Some(relocation),
                Value::Number(number) if relocation == 1 => *number &= 0xffff_ffff,
                Value::Number(number) if relocation == 2 => *number = (*number as u64 >> 32) as i64,
                _ => value = Value::Unknown,
            }
        }
        Ok(value)
    }

    fn integer(&mut self) -> Parsed<i64> {
        let word = self.peek_word();
        let (digits, radix) = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&word[2..], 16),
            [.., b'h' | b'H'] => (&word[..word.len() - 1], 16),
            [b'0', b'b' | b'B', ..] => (&word[2..], 2),
            [b'0', _, ..] => (&word[1..], 8),
            _ => (word, 10),
        };
        let number =
            u64::from_str_radix(digits, radix).map_err(|_| self.error("invalid integer"))?;
        self.advance(word.len());
        Ok(number as i64)
    }
}

fn is_numbered_label(word: &str) -> bool {
    word.strip_suffix(['b', 'f']).is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_digit()))
}

fn distance(to: Address, from: Address) -> Option<i64> {
    let ((section, end), (other_section, start)) = (to.home?, from.home?);
    let is_plain = to.relocation.is_none() && from.relocation.is_none();
    (section == other_section && is_plain)
        .then(|| end.wrapping_add(to.addend).wrapping_sub(start).wrapping_sub(from.addend))
}
