//! The immediates that have a symbolic form.

use super::Parser;
use crate::Generation::{Gfx9, Gfx11};
use crate::syntax::cursor::Parsed;
use crate::syntax::expression::Value;
use crate::syntax::names::{self, Named};
use crate::{Export, Op, Props, Waitcnt};

impl Parser<'_> {
    pub(super) fn immediate(&mut self, op: Op) -> Parsed<u16> {
        let mut ahead = self.cursor;
        let is_call = !ahead.word().is_empty() && ahead.peek() == b'(';
        match op {
            Op::SWaitcnt if is_call => self.waitcnt(),
            Op::SWaitcntDepctr if is_call => self.dependency_wait(),
            Op::SDelayAlu if is_call => self.delay(),
            Op::SGetregB32 | Op::SSetregB32 | Op::SSetregImm32B32
                if is_call || ahead.peek() == b'{' =>
            {
                self.hardware_register()
            }
            Op::SSendmsg | Op::SSendmsghalt | Op::SSendmsgRtnB32 | Op::SSendmsgRtnB64
                if self.cursor.eat_call("sendmsg") =>
            {
                self.message()
            }
            Op::SSetGprIdxOn | Op::SSetGprIdxMode if self.cursor.eat_call("gpr_idx") => {
                self.index_modes()
            }
            _ => {
                let (start, mut ahead) = (self.cursor.position(), self.cursor);
                if op.is(Props::BRANCH)
                    && !matches!(ahead.expression(self.symbols)?, Value::Number(_))
                {
                    self.cursor = ahead;
                    self.unresolved = Some(ahead.span_from(start));
                    return Ok(0);
                }
                Ok(self.cursor.number_in(-0x8000..=0xffff, self.symbols)? as u16)
            }
        }
    }

    fn field(&mut self, largest: u16) -> Parsed<u16> {
        Ok(self.cursor.number_in(0..=largest.into(), self.symbols)? as u16)
    }

    /// Reads `name(value)` up to the end. `read` gets each name, reads its value and says whether it knew the name.
    fn each_call(&mut self, mut read: impl FnMut(&mut Self, &str) -> Parsed<bool>) -> Parsed<()> {
        while !self.cursor.is_done() {
            let (before, name) = (self.cursor, self.cursor.word());
            self.cursor.expect("(")?;
            if !read(self, name)? {
                return Err(before.error("invalid counter or field name"));
            }
            self.cursor.expect(")")?;
            if ["&", ",", "|"].iter().any(|separator| self.cursor.eat(separator))
                && self.cursor.is_done()
            {
                return Err(self.cursor.error("expected a counter name"));
            }
        }
        Ok(())
    }

    fn waitcnt(&mut self) -> Parsed<u16> {
        let most = Waitcnt::none(self.target);
        let mut counts = most;
        self.each_call(|parser, name| {
            let (count, largest) = match name.strip_suffix("_sat").unwrap_or(name) {
                "vmcnt" => (&mut counts.vm, most.vm),
                "expcnt" => (&mut counts.exp, most.exp),
                "lgkmcnt" => (&mut counts.lgkm, most.lgkm),
                _ => return Ok(false),
            };
            *count = match name.ends_with("_sat") {
                true => (parser.cursor.number(parser.symbols)? as u64).min(largest.into()) as u8,
                false => parser.field(largest.into())? as u8,
            };
            Ok(true)
        })?;
        Ok(counts.pack(self.target))
    }

    fn dependency_wait(&mut self) -> Parsed<u16> {
        let counters = |parser: &Self| names::available(names::DEPENDENCY_COUNTERS, parser.target);
        let mut imm = counters(self).fold(0, |mask, counter| mask | counter.number);
        self.each_call(|parser, name| {
            let Some(mask) =
                counters(parser).find(|counter| counter.name == name).map(|counter| counter.number)
            else {
                return Ok(false);
            };
            imm =
                imm & !mask | parser.field(mask >> mask.trailing_zeros())? << mask.trailing_zeros();
            Ok(true)
        })?;
        Ok(imm)
    }

    fn delay(&mut self) -> Parsed<u16> {
        let mut imm = 0;
        self.each_call(|parser, name| {
            let Some(&(_, mask, values)) = names::DELAY_FIELDS.iter().find(|field| field.0 == name)
            else {
                return Ok(false);
            };
            imm = imm & !mask | (parser.choice(values)? as u16) << mask.trailing_zeros();
            Ok(true)
        })?;
        Ok(imm)
    }

    /// A name from `table`, perhaps after one of `prefixes`, or else a number.
    fn named(&mut self, table: &[Named], prefixes: &[&str], largest: u16) -> Parsed<u16> {
        let word = self.cursor.peek_word();
        let name = prefixes.iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word);
        match names::available(table, self.target).find(|entry| entry.name == name) {
            Some(entry) => {
                self.cursor.word();
                Ok(entry.number)
            }
            None if table.iter().any(|entry| entry.name == name) => {
                Err(self.cursor.error("not supported on this GPU"))
            }
            None => self.field(largest),
        }
    }

    fn hardware_register(&mut self) -> Parsed<u16> {
        let id = |parser: &mut Self| {
            parser.named(names::HARDWARE_REGISTERS, &["HW_REG_WAVE_", "HW_REG_"], 63)
        };
        let size = |parser: &mut Self| {
            parser.cursor.number_in(1..=32, parser.symbols).map(|size| size as u16)
        };
        let mut fields = [0, 0, 32];
        if self.cursor.eat_call("hwreg") {
            fields[0] = id(self)?;
            if self.cursor.eat(",") {
                fields[1] = self.field(31)?;
                self.cursor.expect(",")?;
                fields[2] = size(self)?;
            }
            self.cursor.expect(")")?;
        } else {
            self.cursor.expect("{")?;
            while !self.cursor.eat("}") {
                let which = self
                    .name_among("", &["id", "offset", "size"])
                    .ok_or_else(|| self.cursor.error("unknown field"))?;
                self.cursor.expect(":")?;
                fields[which as usize] = match which {
                    0 => id(self),
                    1 => self.field(31),
                    _ => size(self),
                }?;
                self.cursor.eat(",");
            }
        }
        Ok(fields[0] | fields[1] << 6 | (fields[2] - 1) << 11)
    }

    fn message(&mut self) -> Parsed<u16> {
        let mut imm =
            self.named(names::MESSAGES, &[], if self.target.since(Gfx11) { 255 } else { 15 })?;
        if self.cursor.eat(",") {
            let is_system = self.cursor.peek_word().starts_with("SYSMSG");
            imm |= self.named(
                if is_system { names::SYSTEM_OPERATIONS } else { names::GEOMETRY_OPERATIONS },
                &[],
                7,
            )? << 4;
        }
        if self.cursor.eat(",") {
            imm |= self.field(3)? << 8;
        }
        self.cursor.expect(")").map(|()| imm)
    }

    fn index_modes(&mut self) -> Parsed<u16> {
        let mut imm = 0;
        while !self.cursor.eat(")") {
            imm |= 1
                << self
                    .name_among("", &names::INDEX_MODES)
                    .ok_or_else(|| self.cursor.error("expected a VGPR index mode"))?;
            self.cursor.eat(",");
        }
        Ok(imm)
    }

    fn next_field(&mut self, largest: u16) -> Parsed<u16> {
        self.cursor.expect(",")?;
        self.field(largest)
    }

    fn group_size(&mut self, least: u16, largest: u16) -> Parsed<u16> {
        let (before, size) = (self.cursor, self.next_field(largest)?);
        if size >= least && size.is_power_of_two() {
            Ok(size)
        } else {
            Err(before.error("invalid group size"))
        }
    }

    /// What follows `swizzle(`.
    pub(super) fn swizzle(&mut self) -> Parsed<u16> {
        let masks = |and: u16, or: u16, xor: u16| and | or << 5 | xor << 10;
        let before = self.cursor;
        let pattern = match self.cursor.word() {
            "QUAD_PERM" => (0..4).try_fold(0x8000, |pattern, lane| {
                Ok(pattern | self.next_field(3)? << (2 * lane))
            })?,
            "SWAP" => masks(31, 0, self.group_size(1, 16)?),
            "REVERSE" => masks(31, 0, self.group_size(2, 32)? - 1),
            "BROADCAST" => {
                let size = self.group_size(2, 32)?;
                masks(32 - size, self.next_field(size - 1)?, 0)
            }
            "BITMASK_PERM" => {
                self.cursor.expect(",")?;
                let (at, letters) = (self.cursor, self.cursor.quoted()?);
                if letters.len() != 5 || !letters.bytes().all(|letter| b"01pi".contains(&letter)) {
                    return Err(at.error("expected five of the letters 0, 1, p and i"));
                }
                let mask = |wanted: &[u8]| {
                    letters
                        .bytes()
                        .fold(0, |mask, letter| mask << 1 | u16::from(wanted.contains(&letter)))
                };
                masks(mask(b"pi"), mask(b"1"), mask(b"i"))
            }
            "FFT" if self.target.since(Gfx9) => 0xe000 | self.next_field(31)?,
            "ROTATE" if self.target.since(Gfx9) => {
                0xc000 | self.next_field(1)? << 10 | self.next_field(31)? << 5
            }
            _ => return Err(before.error("expected a swizzle mode")),
        };
        self.cursor.expect(")").map(|()| pattern)
    }

    pub(super) fn export_target(&mut self) -> Parsed<u8> {
        let word = self.cursor.peek_word();
        let found = names::EXPORT_TARGETS.iter().find_map(|&(name, first, count)| {
            match word.strip_prefix(name)? {
                "" => (count == 0).then_some(first),
                digits => digits
                    .parse()
                    .ok()
                    .filter(|&index: &u8| index < count)
                    .map(|index| first + index),
            }
        });
        let number = found.ok_or_else(|| self.cursor.error("invalid exp target"))?;
        if !Export::is_target(number, self.target) {
            return Err(self.cursor.error("exp target is not supported on this GPU"));
        }
        self.cursor.word();
        self.cursor.eat(",");
        Ok(number)
    }
}
