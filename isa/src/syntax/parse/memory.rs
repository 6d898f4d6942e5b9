//! Memory instructions and exports.

use super::Parser;
use super::arguments::Kind;
use super::modifiers::Key;
use crate::Generation::*;
use crate::syntax::cursor::{Parsed, SyntaxError};
use crate::{
    Addressing, Cache, Delivery, Dim, Ds, Export, File, Format, Image, ImageFlags, Inst, Memory,
    Mods, Op, Operand, Props, Slot, Type,
};

const OFF: Operand = Operand::OFF;

impl Parser<'_> {
    fn cache(&mut self) -> Cache {
        let modifiers = &mut self.modifiers;
        Cache::from_bits_retain(match self.target.since(Gfx12) {
            true => modifiers.byte(Key::Hint) | modifiers.byte(Key::Scope) << 3,
            false => {
                modifiers.byte(Key::Glc)
                    | modifiers.byte(Key::Slc) << 1
                    | modifiers.byte(Key::Dlc) << 2
            }
        })
    }

    fn offset(&mut self) -> i32 {
        self.modifiers.take(Key::Offset).unwrap_or(0) as i32
    }

    fn integer(&mut self, least: i64, most: i64) -> Parsed<i64> {
        let argument = self.take()?;
        match argument.kind {
            Kind::Integer(value) if (least..=most).contains(&value) => Ok(value),
            Kind::Integer(_) => Err(argument.error("the value is out of range")),
            _ => Err(argument.error("expected an integer")),
        }
    }

    /// An instruction whose one data operand is loaded, stored, or both.
    fn with_data(op: Op, data: Operand, cache: Cache, mods: Mods) -> Inst {
        let mut inst = Inst::bare(op, mods);
        match op.defs().first() {
            Some(_) if !op.is(Props::ATOMIC) && !data.is_off() => inst.push_def(data),
            Some(slot) if op.is(Props::ATOMIC) && cache.contains(Cache::GLC) => {
                let is_compare_swap =
                    slot.ty != op.uses().last().map_or(slot.ty, |stored| stored.ty);
                inst.push_def(if is_compare_swap {
                    data.with_dwords(data.dwords().div_ceil(2))
                } else {
                    data
                });
            }
            _ => {}
        }
        inst
    }

    pub(super) fn scalar_memory(&mut self, op: Op) -> Parsed<Inst> {
        let mut memory = Memory { cache: self.cache(), ..Memory::default() };
        let is_probe = matches!(op, Op::SAtcProbe | Op::SAtcProbeBuffer);
        if is_probe {
            memory.format = self.integer(0, 127)? as u8;
        }
        let data = if op.defs().is_empty() && op.uses().len() < 3 { OFF } else { self.register()? };
        let mut inst = Self::with_data(op, data, memory.cache, Mods::None);
        if let Some(base) = op.uses().first() {
            inst.push_use(if base.file == File::None { OFF } else { self.register()? });
            let mut soffset = self.scalar_offsets(&mut memory)?;
            if op.is(Props::IMM) && !is_probe {
                soffset = self.register()?;
                memory.format = self.integer(0, 127)? as u8;
            }
            inst.push_use(if soffset.is_null() && self.target.has_null_register() {
                OFF
            } else {
                soffset
            });
        }
        if op.uses().len() > 2 {
            inst.push_use(data);
        }
        inst.mods = memory.into();
        Ok(inst)
    }

    /// Fills in a scalar access's immediate offset, and returns the SGPR one.
    fn scalar_offsets(&mut self, memory: &mut Memory) -> Parsed<Operand> {
        match self.arguments.get(self.next).map(|argument| argument.kind) {
            None => {}
            Some(Kind::Register(_)) => {
                memory.offset = self.offset();
                if self.modifiers.has(Key::Offset)
                    && memory.offset == 0
                    && !self.target.since(Gfx10)
                {
                    memory.addressing = Addressing::Offen;
                }
                return self.register();
            }
            Some(_) if self.target.since(Gfx8) => {
                memory.offset = self.integer(i32::MIN.into(), i32::MAX.into())? as i32
            }
            Some(_) => {
                // These count dwords, and gfx7 has room for more than an offset in bytes can hold.
                let dwords =
                    self.integer(0, if self.target.since(Gfx7) { u32::MAX.into() } else { 255 })?;
                let Ok(bytes) = i32::try_from(4 * dwords) else {
                    self.literal = Some(dwords as u32);
                    return Ok(Operand::LITERAL);
                };
                memory.offset = bytes;
            }
        }
        Ok(OFF)
    }

    pub(super) fn ds(&mut self, op: Op) -> Parsed<Inst> {
        let mut ds = match op.is(Props::PAIR) {
            true => Ds::pair(self.modifiers.byte(Key::Offset0), self.modifiers.byte(Key::Offset1)),
            false => Ds::at(
                u16::try_from(self.offset())
                    .map_err(|_| self.modifier_error(Key::Offset, "the offset is out of range"))?,
            ),
        };
        ds.gds = self.modifiers.flag(Key::Gds) || op.is(Props::GDS);
        let mut inst = Inst::bare(op, ds.into());
        for _ in op.defs() {
            inst.push_def(self.register()?);
        }
        for slot in op.uses() {
            inst.push_use(if slot.file == File::None { OFF } else { self.register()? });
        }
        Ok(inst)
    }

    pub(super) fn modifier_error(&self, key: Key, message: &'static str) -> SyntaxError {
        SyntaxError::new(self.modifiers.span(key).unwrap_or(self.mnemonic.clone()), message)
    }

    fn delivery(&mut self, op: Op) -> Delivery {
        let reaches_lds = op.is(Props::LOADS) || op == Op::BufferStoreLdsDword;
        if reaches_lds && self.modifiers.flag(Key::Lds) {
            Delivery::Lds
        } else if op.format() == Format::Buffer && self.modifiers.flag(Key::Tfe) {
            Delivery::Tfe
        } else {
            Delivery::Registers
        }
    }

    pub(super) fn buffer(&mut self, op: Op) -> Parsed<Inst> {
        if !op.accesses_memory() {
            return Ok(Inst::bare(op, Memory::default().into()));
        }
        let mut memory = Memory {
            offset: self.offset(),
            cache: self.cache(),
            delivery: self.delivery(op),
            ..Memory::default()
        };
        memory.addressing =
            Addressing::new(self.modifiers.flag(Key::Idxen), self.modifiers.flag(Key::Offen));
        if memory.addressing == Addressing::None && self.modifiers.flag(Key::Addr64) {
            memory.addressing = Addressing::Addr64;
        }
        if op.format() == Format::Tbuffer {
            memory.format = match self.modifiers.take(Key::Format) {
                Some(format) => format as u8,
                None if self.target.since(Gfx10) => 1,
                None => {
                    self.modifiers.take(Key::DataFormat).unwrap_or(1) as u8
                        | self.modifiers.byte(Key::NumberFormat) << 4
                }
            };
        }
        let data = if memory.delivery == Delivery::Lds { OFF } else { self.register()? };
        let mut inst = Self::with_data(op, data, memory.cache, memory.into());
        inst.push_use(if op.uses().is_empty() { OFF } else { data });
        inst.push_use(if op == Op::BufferStoreLdsDword { OFF } else { self.register()? });
        inst.push_use(self.register()?);
        let mut soffset = self.plain_source(Slot { ty: Type::B32, file: File::Scalar })?;
        if soffset == Operand::SCC && !self.target.has_constant_buffer_soffset() {
            let message =
                "this field has no room for scc; as in LLVM, what is left of its code means m0";
            (soffset, self.warning) =
                (Operand::M0, Some(self.arguments[self.next - 1].error(message)));
        }
        inst.push_use(soffset);
        Ok(inst)
    }

    pub(super) fn flat(&mut self, op: Op) -> Parsed<Inst> {
        let memory = Memory {
            offset: self.offset(),
            cache: self.cache(),
            delivery: self.delivery(op),
            ..Memory::default()
        };
        let mut inst = Inst::bare(op, memory.into());
        if !op.accesses_memory() {
            return Ok(inst);
        }
        let has_base = op.format() != Format::Flat;
        let returns = if op.is(Props::ATOMIC) {
            memory.cache.contains(Cache::GLC)
        } else {
            op.is(Props::LOADS)
        };
        if op.is(Props::ATOMIC)
            && self.remaining() == 2 + usize::from(has_base) + usize::from(!returns)
        {
            return Err(self.fault(
                "an atomic has a result exactly when glc or th:TH_ATOMIC_RETURN asks for one",
            ));
        }
        if returns && memory.delivery != Delivery::Lds {
            inst.push_def(self.register()?);
        }
        let address = if op.has_vector_address() { self.register()? } else { OFF };
        inst.push_use(if op.uses().is_empty() { OFF } else { self.register()? });
        inst.push_use(address);
        let base = if has_base { self.register()? } else { OFF };
        inst.push_use(if base.is_null() { OFF } else { base });
        Ok(inst)
    }

    pub(super) fn image(&mut self, op: Op) -> Parsed<Inst> {
        let dim = match self.target.since(Gfx10) {
            true if op.is_bvh() => Dim::D1,
            true => {
                Dim::ALL[self
                    .modifiers
                    .take(Key::Dim)
                    .ok_or_else(|| self.fault("missing dim operand"))?
                    as usize]
            }
            false if self.modifiers.flag(Key::Da) => Dim::D1Array,
            false => Dim::D1,
        };
        let keys = [Key::Unorm, Key::A16, Key::D16, Key::Tfe, Key::Lwe, Key::R128];
        let flags = ImageFlags::from_bits_retain(
            keys.iter().rev().fold(0, |flags, &key| flags << 1 | self.modifiers.byte(key)),
        );
        let image =
            Image { dmask: self.modifiers.byte(Key::Dmask), dim, cache: self.cache(), flags };
        let data = self.register()?;
        let mut inst = Self::with_data(op, data, image.cache, image.into());
        let mut count = 1;
        if let Some(Kind::List(length)) =
            self.arguments.get(self.next).map(|argument| argument.kind)
        {
            (count, self.next) = (length, self.next + 1);
        }
        let mut addresses = [OFF; Inst::MAX_OPERANDS];
        for address in &mut addresses[..count] {
            *address = self.register()?;
        }
        inst.push_use(if op.uses().is_empty() { OFF } else { data });
        inst.push_use(self.register()?);
        inst.push_use(if op.is(Props::SAMPLES) { self.register()? } else { OFF });
        addresses[..count].iter().for_each(|&address| inst.push_use(address));
        Ok(inst)
    }

    pub(super) fn export(&mut self, target: u8) -> Parsed<Inst> {
        let mut sources = [OFF; 4];
        let mut export = Export {
            target,
            enable: 0,
            done: self.modifiers.flag(Key::Done),
            compressed: self.modifiers.flag(Key::Compressed),
            valid_mask: self.modifiers.flag(Key::ValidMask),
            row: self.modifiers.flag(Key::Row),
        };
        for (channel, source) in sources.iter_mut().enumerate() {
            *source = self.register()?;
            export.enable |= u8::from(!source.is_off()) << channel;
        }
        if export.compressed {
            sources = [sources[0], sources[2], OFF, OFF];
            export.enable = (export.enable & 0b0101) * 3;
        }
        Ok(Inst::new(Op::Exp, &[], &sources, export.into()))
    }
}
