//! Printing memory instructions and exports.

use super::Printer;
use crate::Generation::*;
use crate::shape::Addresses;
use crate::syntax::{immediates, names};
use crate::{Addressing, Cache, Delivery, Format, ImageFlags, Op, Operand, Props};

use crate::syntax::text::Text;

impl Printer<'_> {
    pub(super) fn scalar_memory(&mut self) {
        let (inst, op, memory) = (self.inst, self.inst.op, self.inst.mods.memory());
        let soffset = inst.src(1);
        let offset = if self.target.since(Gfx8) { memory.offset } else { memory.offset / 4 };
        let is_probe = matches!(op, Op::SAtcProbe | Op::SAtcProbeBuffer);
        if is_probe {
            self.next().decimal(memory.format);
        }
        self.present_operands(&[
            if op.uses().len() > 2 { inst.src(2) } else { inst.def(0) },
            inst.src(0),
        ]);
        if op.is(Props::IMM) && !is_probe {
            self.next().flag(offset < 0, "-").hex(offset.unsigned_abs());
            self.operand(if soffset.is_off() { Operand::NULL } else { soffset });
            self.next().decimal(memory.format);
        } else if soffset.is_literal() {
            self.next().hex(inst.literal);
        } else if !soffset.is_off() {
            self.operand(soffset);
            if offset != 0 || memory.addressing == Addressing::Offen || self.target.since(Gfx10) {
                self.out.str(" offset:").flag(offset < 0, "-").hex(offset.unsigned_abs());
            }
        } else if !op.uses().is_empty() {
            self.next().flag(offset < 0, "-").hex(offset.unsigned_abs());
        }
        self.cache();
    }

    fn cache(&mut self) {
        let (cache, op) = (self.inst.cache(), self.inst.op);
        if cache.is_empty() {
            return;
        }
        if !self.target.since(Gfx12) {
            self.out
                .flag(cache.contains(Cache::GLC), " glc")
                .flag(cache.contains(Cache::SLC), " slc");
            self.out.flag(cache.contains(Cache::DLC), " dlc");
            return;
        }
        let hint = usize::from(cache.temporal_hint());
        let (kind, name) = match op {
            _ if op.is(Props::ATOMIC) => ("ATOMIC_", names::ATOMIC_HINTS[hint]),
            _ if op.is(Props::STORES) => ("STORE_", names::STORE_HINTS[hint]),
            _ => ("LOAD_", names::LOAD_HINTS[hint]),
        };
        let is_bypass = hint == 3 && cache.contains(Cache::SCOPE_SYS) && !op.is(Props::ATOMIC);
        if name.is_empty() {
            self.out.str(" th:").hex(cache.temporal_hint());
        } else if hint != 0 {
            self.out.str(" th:TH_").str(kind).str(if is_bypass { "BYPASS" } else { name });
        }
        if cache.scope() != 0 {
            self.out.str(" scope:").str(names::SCOPES[usize::from(cache.scope())]);
        }
    }

    pub(super) fn ds(&mut self) {
        let (op, ds) = (self.inst.op, self.inst.mods.ds());
        self.present_operands(self.inst.operands());
        if op.is(Props::PAIR) {
            self.out.nonzero(" offset0:", ds.offsets()[0]).nonzero(" offset1:", ds.offsets()[1]);
        } else if op == Op::DsSwizzleB32 && ds.offset != 0 {
            immediates::swizzle(self.out.str(" offset:"), ds.offset, self.target);
        } else {
            self.out.nonzero(" offset:", ds.offset);
        }
        self.out.flag(ds.gds || op.is(Props::GDS), " gds");
    }

    /// The operand of a buffer or image instruction that is both loaded and stored.
    fn shared_data(&self) -> Operand {
        if self.inst.op.uses().is_empty() { self.inst.def(0) } else { self.inst.src(0) }
    }

    pub(super) fn buffer(&mut self) {
        let (inst, op, memory) = (self.inst, self.inst.op, self.inst.mods.memory());
        if !op.accesses_memory() {
            return;
        }
        self.present_operands(&[self.shared_data()]);
        if op != Op::BufferStoreLdsDword {
            self.operand(inst.src(1));
        }
        self.present_operands(&[inst.src(2), inst.src(3)]);
        if op.format() == Format::Tbuffer {
            immediates::buffer_format(self.out, memory.format, self.target);
        }
        self.out
            .flag(memory.addressing.idxen(), " idxen")
            .flag(memory.addressing.offen(), " offen");
        self.out
            .flag(memory.addressing == Addressing::Addr64, " addr64")
            .nonzero(" offset:", memory.offset);
        self.out.flag(op == Op::BufferStoreLdsDword, " lds");
        self.cache();
        self.out.flag(memory.delivery == Delivery::Lds && op != Op::BufferStoreLdsDword, " lds");
        self.out.flag(memory.delivery == Delivery::Tfe, " tfe");
    }

    pub(super) fn flat(&mut self) {
        let (inst, op, memory) = (self.inst, self.inst.op, self.inst.mods.memory());
        self.present_operands(inst.defs());
        if op.has_vector_address() {
            self.operand(inst.src(1));
        }
        if !op.uses().is_empty() {
            self.operand(inst.src(0));
        }
        if op.format() != Format::Flat && op.accesses_memory() {
            self.operand(inst.src(2));
        }
        self.out.nonzero(" offset:", memory.offset);
        self.cache();
        self.out.flag(memory.delivery == Delivery::Lds, " lds");
    }

    pub(super) fn image(&mut self) {
        let (inst, image) = (self.inst, self.inst.mods.image());
        let has = |flag| image.flags.contains(flag);
        self.operand(self.shared_data());
        match *Addresses::of(inst, self.target) {
            [range] => self.operand(range),
            ref separate => {
                self.next().str("[");
                separate
                    .iter()
                    .enumerate()
                    .for_each(|(index, address)| address.print(self.out.flag(index > 0, ", ")));
                self.out.str("]");
            }
        }
        self.present_operands(&[inst.src(1), inst.src(2)]);
        if inst.op.is_bvh() {
            self.out.flag(has(ImageFlags::A16), " a16");
            return;
        }
        if image.dmask != 0 {
            self.out.str(" dmask:").hex(image.dmask);
        }
        if self.target.since(Gfx10) {
            self.out.str(" dim:SQ_RSRC_IMG_").str(names::DIMS[image.dim as usize]);
        }
        self.out.flag(has(ImageFlags::UNORM), " unorm");
        self.cache();
        self.out.flag(has(ImageFlags::R128), " r128").flag(has(ImageFlags::A16), " a16");
        self.out.flag(has(ImageFlags::TFE), " tfe").flag(has(ImageFlags::LWE), " lwe");
        self.out
            .flag(image.dim.is_layered() && !self.target.since(Gfx10), " da")
            .flag(has(ImageFlags::D16), " d16");
    }

    pub(super) fn export(&mut self) {
        let export = self.inst.mods.export();
        let holds = |&&(_, first, count): &&(&str, u8, u8)| {
            (first..first + count.max(1)).contains(&export.target)
        };
        match names::EXPORT_TARGETS.iter().find(holds) {
            Some(&(name, _, 0)) => self.out.str(" ").str(name),
            Some(&(name, first, _)) => self.out.str(" ").str(name).decimal(export.target - first),
            None => self.out.str(" invalid_target_").decimal(export.target),
        };
        for channel in 0..4 {
            let source = self.inst.src(if export.compressed { channel / 2 } else { channel });
            // An enabled channel whose value does not matter is sent from v0.
            let source = if source.is_off() { Operand::vgpr(0, 1) } else { source };
            self.operand(if export.enable >> channel & 1 != 0 { source } else { Operand::OFF });
        }
        self.out.flag(export.done, " done").flag(export.compressed, " compr");
        self.out.flag(export.valid_mask, " vm").flag(export.row, " row_en");
    }
}
