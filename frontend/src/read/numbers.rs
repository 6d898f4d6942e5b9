//! Integer and floating-point literals.

use half::{bf16, f16};

use super::Result;
use super::cursor::{Cursor, digits, is_name_byte, short_number};
use crate::Type;

/// The value of eight hex digits, or `None` if any byte is something else.
#[inline(always)]
fn eight_hex_digits(text: [u8; 8]) -> Option<u64> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let bytes = u64::from_be_bytes(text);
    let at_least = |bytes: u64, low: u8| bytes.wrapping_add(ONES * u64::from(0x80 - low));
    let within = |bytes, low, high: u8| at_least(bytes, low) & !at_least(bytes, high + 1);
    let valid = within(bytes, b'0', b'9') | within(bytes | (ONES * 0x20), b'a', b'f');
    if valid & !bytes & (ONES * 0x80) != ONES * 0x80 {
        return None;
    }
    let nibbles = (bytes & (ONES * 0xf)) + (bytes >> 6 & ONES) * 9;
    let pairs = (nibbles | nibbles >> 4) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs | pairs >> 8) & 0x0000_ffff_0000_ffff;
    Some((quads | quads >> 16) & 0xffff_ffff)
}

/// The two forms that LLVM prints, with their lengths: 16 hex digits, and `d.dddddde+dd`.
#[inline(always)]
fn printed_double(text: &[u8]) -> Option<(f64, usize)> {
    const POWERS: [f64; 13] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12];
    if let Some(hex) = text.strip_prefix(b"0x") {
        let (high, rest) = hex.split_first_chunk()?;
        let bits = eight_hex_digits(*high)? << 32 | eight_hex_digits(*rest.first_chunk()?)?;
        return Some((f64::from_bits(bits), 18));
    }
    let sign_length = usize::from(text.first() == Some(&b'-'));
    let &[unit @ b'0'..=b'9', b'.', ref fraction @ .., b'e', sign, b'0', exponent @ b'0'..=b'6'] =
        text[sign_length..].first_chunk::<12>()?
    else {
        return None;
    };
    let (fraction, 6) = digits(fraction) else { return None };
    let exponent = usize::from(exponent - b'0');
    let scale = match sign {
        b'+' => POWERS[6 - exponent],
        b'-' => POWERS[6 + exponent],
        _ => return None,
    };
    // Both numbers are exact, so their quotient is correctly rounded.
    let magnitude = (u64::from(unit - b'0') * 1_000_000 + fraction) as f64 / scale;
    Some((if sign_length == 0 { magnitude } else { -magnitude }, sign_length + 12))
}

/// The bits of a float type, and those of its fraction.
fn layout(ty: Type) -> (u32, u32) {
    match ty {
        Type::F16 => (16, 10),
        Type::BF16 => (16, 7),
        Type::F32 => (32, 23),
        _ => (64, 52),
    }
}

/// From version 23 on, LLVM prints decimals that are exact only once rounded to their type.
fn rounded_decimal(token: &str, ty: Type) -> Option<u64> {
    Some(match ty {
        Type::F16 => f16::from_f64(token.parse().ok()?).to_bits().into(),
        Type::BF16 => bf16::from_f64(token.parse().ok()?).to_bits().into(),
        Type::F32 => token.parse::<f32>().ok()?.to_bits().into(),
        _ => token.parse::<f64>().ok()?.to_bits(),
    })
}

/// The bits of `number` in a float type that can hold it exactly.
#[inline(always)]
pub(crate) fn narrow(number: f64, ty: Type) -> Option<u64> {
    if number.is_nan() {
        let (width, fraction) = layout(ty);
        // A cast would make a signalling NaN quiet.
        let bits = number.to_bits();
        let magnitude = bits >> (52 - fraction) & (u64::MAX >> (65 - width));
        let is_exact = bits.trailing_zeros() >= 52 - fraction;
        return is_exact.then_some(bits >> 63 << (width - 1) | magnitude);
    }
    let (bits, widened) = match ty {
        Type::F32 => ((number as f32).to_bits().into(), (number as f32).into()),
        Type::F16 => (f16::from_f64(number).to_bits().into(), f16::from_f64(number).to_f64()),
        Type::BF16 => (bf16::from_f64(number).to_bits().into(), bf16::from_f64(number).to_f64()),
        _ => (number.to_bits(), number),
    };
    (widened == number).then_some(bits)
}

fn ends_token(text: &[u8], length: usize) -> bool {
    !text.get(length).is_some_and(|&byte| is_name_byte(byte))
}

/// The bits and the length of a float in one of the forms that LLVM prints.
#[inline(always)]
pub(super) fn printed_float(text: &[u8], ty: Type) -> Option<(u64, usize)> {
    let (number, length) = printed_double(text).filter(|&(_, length)| ends_token(text, length))?;
    Some((narrow(number, ty)?, length))
}

/// The value, modulo 2^64, and the length of a decimal integer.
#[inline(always)]
pub(super) fn decimal_integer(text: &[u8]) -> Option<(u64, usize)> {
    let numerals = text.strip_prefix(b"-").unwrap_or(text);
    let (magnitude, length) = match short_number(numerals) {
        Some((magnitude, length)) => (magnitude.into(), length),
        None => Some(digits(numerals)).filter(|&(_, length)| length != 0)?,
    };
    let sign_length = text.len() - numerals.len();
    let value = if sign_length == 0 { magnitude } else { magnitude.wrapping_neg() };
    ends_token(numerals, length).then_some((value, sign_length + length))
}

impl Cursor<'_> {
    /// Reads a literal of a scalar float type, and gives its bits.
    pub(super) fn float(&mut self, ty: Type) -> Result<u64> {
        let ends = |&byte: &u8| !is_name_byte(byte) && byte != b'+';
        let length = self.rest.iter().position(ends).unwrap_or(self.rest.len());
        let token = std::str::from_utf8(&self.rest[..length]).expect("the token is ASCII");
        let short = |hex, wanted| u16::from_str_radix(hex, 16).map(|b| (ty == wanted).then_some(b));
        let bits = match token.as_bytes() {
            [b'0', b'x', b'H', ..] => short(&token[3..], Type::F16).ok().map(|b| b.map(u64::from)),
            [b'0', b'x', b'R', ..] => short(&token[3..], Type::BF16).ok().map(|b| b.map(u64::from)),
            [b'0', b'x', ..] => {
                u64::from_str_radix(&token[2..], 16).ok().map(|b| narrow(f64::from_bits(b), ty))
            }
            [b'f', b'0', b'x', digits @ ..] if 4 * digits.len() as u32 == layout(ty).0 => {
                u64::from_str_radix(&token[3..], 16).ok().map(Some)
            }
            [b'+' | b'-', b'a'..=b'z', ..] => return self.named_float(token, ty),
            _ if token.contains(['.', 'e']) => rounded_decimal(token, ty).map(Some),
            _ => None,
        };
        let bits = bits.ok_or_else(|| self.expected("a floating-point number"))?;
        let bits = bits.ok_or_else(|| self.error("the type cannot hold this number exactly"))?;
        self.advance(length);
        Ok(bits)
    }

    /// Reads `+inf`, `-qnan`, `+nan(0x1)`, `+snan(0x1)` and their kin, whose first word is `token`.
    fn named_float(&mut self, token: &str, ty: Type) -> Result<u64> {
        let (start, (width, fraction)) = (*self, layout(ty));
        let quiet = 1 << (fraction - 1);
        self.advance(token.len());
        let bits = match &token[1..] {
            "inf" => Some(0),
            "qnan" => Some(quiet),
            "nan" => {
                self.payload().filter(|&payload| payload < quiet).map(|payload| quiet | payload)
            }
            "snan" => self.payload().filter(|payload| (1..quiet).contains(payload)),
            _ => None,
        };
        let infinity = (u64::MAX >> (65 - width)) >> fraction << fraction;
        let sign = u64::from(token.starts_with('-')) << (width - 1);
        Ok(sign | infinity | bits.ok_or_else(|| start.expected("a floating-point number"))?)
    }

    fn payload(&mut self) -> Option<u64> {
        self.expect(b'(').ok()?;
        let name = self.name().ok()?;
        self.expect(b')').ok()?;
        u64::from_str_radix(self.decode(name).strip_prefix("0x")?, 16).ok()
    }

    /// Reads a decimal integer, modulo 2^64.
    pub(super) fn integer(&mut self) -> Result<u64> {
        let (value, length) =
            decimal_integer(self.rest).ok_or_else(|| self.expected("an integer"))?;
        self.advance(length);
        Ok(value)
    }

    /// Reads an integer of any width, in decimal or after `u0x` or `s0x`.
    pub(super) fn wide_integer(&mut self, bits: u32) -> Result<Vec<u64>> {
        let length = self.name_length();
        let (radix, is_negative, numerals) = match &self.rest[..length] {
            [b'u' | b's', b'0', b'x', numerals @ ..] => (16, false, numerals),
            [b'-', numerals @ ..] => (10, true, numerals),
            numerals => (10, false, numerals),
        };
        if numerals.is_empty() || numerals.len() > bits as usize + 64 {
            return Err(self.expected("an integer"));
        }
        let mut words = vec![0u64; bits.div_ceil(64) as usize];
        for &numeral in numerals {
            let digit = (numeral as char).to_digit(radix);
            let mut carry = digit.ok_or_else(|| self.expected("an integer"))?.into();
            for word in &mut words {
                (*word, carry) = word.carrying_mul(radix.into(), carry);
            }
        }
        if is_negative {
            let mut borrow = false;
            for word in &mut words {
                (*word, borrow) = 0u64.borrowing_sub(*word, borrow);
            }
        }
        words[(bits as usize - 1) / 64] &= u64::MAX >> (bits.wrapping_neg() % 64);
        self.advance(length);
        Ok(words)
    }
}
