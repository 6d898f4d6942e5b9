//! Named modifiers such as `glc` and `offset:16`.

use std::ops::Range;

use super::Parser;
use crate::Generation::Gfx10;
use crate::syntax::cursor::{Parsed, SyntaxError};
use crate::syntax::names::{self, BufferFormat};

#[rustfmt::skip]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Offset, Offset0, Offset1, Gds, Offen, Idxen, Addr64, Lds, Tfe, Format, DataFormat, NumberFormat,
    Glc, Slc, Dlc, Hint, Scope,
    Dmask, Dim, Unorm, Da, R128, A16, D16, Lwe,
    Done, Compressed, ValidMask, Row,
    Clamp, Omod, High, OpSel, OpSelHi, NegLo, NegHi, ByteSelect, SparseIndex,
    DstSelect, DstUnused, Src0Select, Src1Select,
    DppControl, Dpp8, RowMask, BankMask, BoundCtrl, FetchInactive,
    WaitExp, WaitValu, WaitVmem,
}

/// Modifiers that stand alone. `no` before one turns it off.
#[rustfmt::skip]
fn flag(word: &str) -> Option<Key> {
    Some(match word {
        "gds" => Key::Gds, "offen" => Key::Offen, "idxen" => Key::Idxen, "addr64" => Key::Addr64, "lds" => Key::Lds,
        "tfe" => Key::Tfe, "glc" => Key::Glc, "slc" => Key::Slc, "dlc" => Key::Dlc, "unorm" => Key::Unorm,
        "da" => Key::Da, "r128" => Key::R128, "a16" => Key::A16, "d16" => Key::D16, "lwe" => Key::Lwe,
        "done" => Key::Done, "compr" => Key::Compressed, "vm" => Key::ValidMask, "row_en" => Key::Row,
        "clamp" => Key::Clamp, "high" => Key::High,
        _ => return None,
    })
}

/// Modifiers that take a number from zero to a limit.
#[rustfmt::skip]
fn numeric(word: &str) -> Option<(Key, i64)> {
    Some(match word {
        "offset0" => (Key::Offset0, 255), "offset1" => (Key::Offset1, 255),
        "dfmt" => (Key::DataFormat, 15), "nfmt" => (Key::NumberFormat, 7), "dmask" => (Key::Dmask, 15),
        "byte_sel" => (Key::ByteSelect, 3), "index_key" => (Key::SparseIndex, 3),
        "row_mask" => (Key::RowMask, 15), "bank_mask" => (Key::BankMask, 15),
        "bound_ctrl" => (Key::BoundCtrl, 1), "fi" => (Key::FetchInactive, 1),
        "wait_exp" => (Key::WaitExp, 7), "wait_vdst" | "wait_va_vdst" => (Key::WaitValu, 15),
        "wait_vm_vsrc" => (Key::WaitVmem, 1),
        _ => return None,
    })
}

#[derive(Default)]
pub struct Modifiers {
    written: Vec<(Key, i64, Range<usize>)>,
    /// A bit for each key that the instruction's format has asked for.
    taken: u64,
}

impl Modifiers {
    fn find(&self, key: Key) -> Option<&(Key, i64, Range<usize>)> {
        self.written.iter().find(|modifier| modifier.0 == key)
    }

    pub fn has(&self, key: Key) -> bool {
        self.find(key).is_some()
    }

    pub fn span(&self, key: Key) -> Option<Range<usize>> {
        self.find(key).map(|modifier| modifier.2.clone())
    }

    pub fn take(&mut self, key: Key) -> Option<i64> {
        self.taken |= 1 << key as u32;
        self.find(key).map(|modifier| modifier.1)
    }

    pub fn byte(&mut self, key: Key) -> u8 {
        self.take(key).unwrap_or(0) as u8
    }

    pub fn flag(&mut self, key: Key) -> bool {
        self.byte(key) != 0
    }

    pub fn put_back(&mut self) {
        self.taken = 0;
    }

    pub fn expect_all_taken(&self) -> Parsed<()> {
        match self.written.iter().find(|modifier| self.taken >> modifier.0 as u32 & 1 == 0) {
            Some((.., span)) => {
                Err(SyntaxError::new(span.clone(), "this modifier is not valid here"))
            }
            None => Ok(()),
        }
    }
}

impl Parser<'_> {
    /// Reads a modifier, if one comes next.
    pub(super) fn read_modifier(&mut self) -> Parsed<bool> {
        let before = self.cursor;
        let word = self.cursor.word();
        let (key, value) = if self.cursor.peek() == b':' && self.cursor.peek_at(1) != b':' {
            self.cursor.advance(1);
            self.modifier_value(word)?.ok_or_else(|| before.error("unknown modifier"))?
        } else if let Some(key) = flag(word.strip_prefix("no").unwrap_or(word)) {
            (key, i64::from(!word.starts_with("no")))
        } else if let Some(&(_, control, _)) =
            names::DPP_CONTROLS.iter().find(|(name, _, amount)| amount.is_none() && *name == word)
        {
            (Key::DppControl, control.into())
        } else {
            self.cursor = before;
            return Ok(false);
        };
        let span = self.cursor.span_from(before.position());
        if self.modifiers.has(key) {
            return Err(SyntaxError::new(span, "duplicate modifier"));
        }
        self.modifiers.written.push((key, value, span));
        Ok(true)
    }

    fn modifier_value(&mut self, name: &str) -> Parsed<Option<(Key, i64)>> {
        if let Some((key, largest)) = numeric(name) {
            return Ok(Some((key, self.cursor.number_in(0..=largest, self.symbols)?)));
        }
        Ok(Some(match name {
            "offset" if self.cursor.eat_call("swizzle") => (Key::Offset, self.swizzle()?.into()),
            "offset" | "inst_offset" => (
                Key::Offset,
                self.cursor.number_in(i32::MIN.into()..=i32::MAX.into(), self.symbols)?,
            ),
            "format" => (Key::Format, self.buffer_format()?),
            "th" => (Key::Hint, self.temporal_hint()?),
            "scope" => (Key::Scope, self.choice(&names::SCOPES)?),
            "dim" => (
                Key::Dim,
                self.name_among("SQ_RSRC_IMG_", &names::DIMS)
                    .ok_or_else(|| self.cursor.error("invalid dim value"))?,
            ),
            "mul" | "div" => (Key::Omod, self.output_modifier(name)?),
            "op_sel" => (Key::OpSel, self.list(1, 1..=4)?),
            "op_sel_hi" => (Key::OpSelHi, self.list(1, 1..=4)?),
            "neg_lo" => (Key::NegLo, self.list(1, 1..=4)?),
            "neg_hi" => (Key::NegHi, self.list(1, 1..=4)?),
            "dst_sel" => (Key::DstSelect, self.choice(&names::SELECTS)?),
            "dst_unused" => (Key::DstUnused, self.choice(&names::UNUSED)?),
            "src0_sel" => (Key::Src0Select, self.choice(&names::SELECTS)?),
            "src1_sel" => (Key::Src1Select, self.choice(&names::SELECTS)?),
            "quad_perm" => (Key::DppControl, self.list(2, 4..=4)?),
            "dpp8" => (Key::Dpp8, self.list(3, 8..=8)?),
            _ if names::DPP_CONTROLS.iter().any(|control| control.0 == name) => {
                (Key::DppControl, self.dpp_control(name)?)
            }
            _ => return Ok(None),
        }))
    }

    /// Reads one of `names`, with or without `prefix`, and gives its index.
    pub(super) fn name_among(&mut self, prefix: &str, names: &[&str]) -> Option<i64> {
        let word = self.cursor.peek_word();
        let index = names.iter().position(|&name| {
            !name.is_empty() && name == word.strip_prefix(prefix).unwrap_or(word)
        })?;
        self.cursor.word();
        Some(index as i64)
    }

    /// One of `names`, or its index.
    pub(super) fn choice(&mut self, names: &[&str]) -> Parsed<i64> {
        match self.name_among("", names) {
            Some(index) => Ok(index),
            None => self.cursor.number_in(0..=names.len() as i64 - 1, self.symbols),
        }
    }

    /// Numbers of `width` bits each, in square brackets.
    fn list(&mut self, width: u32, lengths: std::ops::RangeInclusive<u32>) -> Parsed<i64> {
        self.cursor.expect("[")?;
        let (mut bits, mut length) = (0, 0);
        while length == 0 || (length < *lengths.end() && self.cursor.eat(",")) {
            bits |= self.cursor.number_in(0..=(1 << width) - 1, self.symbols)? << (width * length);
            length += 1;
        }
        self.cursor.expect(if lengths.contains(&length) { "]" } else { "," })?;
        Ok(bits)
    }

    fn output_modifier(&mut self, name: &str) -> Parsed<i64> {
        let before = self.cursor;
        match (name, self.cursor.number(self.symbols)?) {
            (_, 1) => Ok(0),
            ("mul", factor @ (2 | 4)) => Ok(factor / 2),
            ("div", 2) => Ok(3),
            _ => Err(before.error("expected mul:2, mul:4 or div:2")),
        }
    }

    fn dpp_control(&mut self, name: &str) -> Parsed<i64> {
        let (before, amount) = (self.cursor, self.cursor.number(self.symbols)?);
        let control = names::DPP_CONTROLS.iter().filter(|control| control.0 == name).find_map(
            |&(_, first, least)| match least? {
                0 if (0..16).contains(&amount) => Some(i64::from(first) + amount),
                only => (only != 0 && i64::from(only) == amount).then_some(first.into()),
            },
        );
        control.ok_or_else(|| before.error("invalid amount for this DPP control"))
    }

    fn temporal_hint(&mut self) -> Parsed<i64> {
        let alias = match self.cursor.peek_word() {
            "TH_DEFAULT" => Some(0),
            "TH_ATOMIC_RT_RETURN" => Some(1),
            "TH_LOAD_BYPASS" | "TH_STORE_BYPASS" => Some(3),
            _ => None,
        };
        let named = alias
            .inspect(|_| _ = self.cursor.word())
            .or_else(|| self.name_among("TH_LOAD_", &names::LOAD_HINTS))
            .or_else(|| self.name_among("TH_STORE_", &names::STORE_HINTS))
            .or_else(|| self.name_among("TH_ATOMIC_", &names::ATOMIC_HINTS));
        named.map_or_else(|| self.cursor.number_in(0..=7, self.symbols), Ok)
    }

    fn buffer_format(&mut self) -> Parsed<i64> {
        if !self.cursor.eat("[") {
            return self.cursor.number_in(0..=127, self.symbols);
        }
        let start = self.cursor.position();
        let index = |names: &[&str], name: &str| {
            names.iter().position(|&known| known == name).map(|index| index as u8)
        };
        let mut format = BufferFormat { data: 1, number: 0 };
        loop {
            let word = self.cursor.peek_word().replace("SNORM_OGL", "RESERVED_6");
            let parts = if let Some(name) = word.strip_prefix("BUF_DATA_FORMAT_") {
                index(&names::DATA_FORMATS, name).zip(Some(format.number))
            } else if let Some(name) = word.strip_prefix("BUF_NUM_FORMAT_") {
                Some(format.data).zip(index(&names::NUMBER_FORMATS, name))
            } else {
                word.strip_prefix("BUF_FMT_").filter(|_| self.target.since(Gfx10)).and_then(
                    |name| {
                        let (data, number) = name.rsplit_once('_').unwrap_or((name, "UNORM"));
                        index(&names::DATA_FORMATS, data).zip(index(&names::NUMBER_FORMATS, number))
                    },
                )
            };
            (format.data, format.number) =
                parts.ok_or_else(|| self.cursor.error("unsupported format"))?;
            self.cursor.word();
            if !self.cursor.eat(",") {
                break;
            }
        }
        let code = format
            .pack(self.target)
            .ok_or_else(|| SyntaxError::new(self.cursor.span_from(start), "unsupported format"))?;
        self.cursor.expect("]").map(|()| code.into())
    }
}
