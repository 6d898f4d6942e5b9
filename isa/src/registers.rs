//! The registers that an instruction reads and writes, named or not.

use crate::{Delivery, Format, Inst, Mods, Op, Operand, Props, Target, Unused, Valu};

impl crate::Op {
    /// Whether, with these modifiers, it reads `m0` without naming it.
    #[inline]
    pub fn reads_m0(self, mods: Mods, target: &Target) -> bool {
        self.is(Props::READS_M0)
            || match mods {
                Mods::Memory(memory) => memory.delivery == Delivery::Lds,
                Mods::Export(export) => export.row,
                _ => {
                    self.is_ds()
                        && (mods.ds().gds || (target.lds_needs_m0() && self.accesses_memory()))
                }
            }
    }
}

impl Inst {
    /// Whether the old value of its first result matters, beyond the lanes that are off.
    #[inline]
    pub fn merges(&self) -> bool {
        match self.mods {
            Mods::None => self.op.is(Props::MERGES),
            Mods::Sdwa(_, sdwa) => sdwa.unused == Unused::Preserve && self.def(0).is_vgpr(),
            Mods::Dpp(..) | Mods::Dpp8(..) => self.def(0).is_vgpr(),
            mods => self.op.is(Props::MERGES) || mods.valu().op_sel() & Valu::DST_HIGH != 0,
        }
    }

    /// Whether it reads `m0` without naming it.
    #[inline]
    pub fn reads_m0(&self, target: &Target) -> bool {
        self.op.reads_m0(self.mods, target)
    }

    /// Calls `visit` with each range of registers that it reads, perhaps twice.
    #[inline(always)]
    pub fn for_each_read(&self, target: &Target, mut visit: impl FnMut(Operand)) {
        self.for_each_input(target, &mut visit);
        if self.op.reads_exec() {
            visit(target.exec());
        }
    }

    /// Like [`for_each_read`](Self::for_each_read), but gives `exec` only where it is named.
    #[inline(always)]
    pub fn for_each_input(&self, target: &Target, mut visit: impl FnMut(Operand)) {
        if let Some((_, sources)) = self.as_plain() {
            for source in sources {
                if source.is_register() {
                    visit(source.dword(0));
                }
            }
            return;
        }
        for &source in self.uses() {
            if source.is_register() {
                visit(source);
            }
        }
        let op = self.op;
        if self.merges() && self.def(0).is_register() {
            visit(self.def(0));
        }
        if op.is(Props::READS_SCC) {
            visit(Operand::SCC);
        }
        if op.is(Props::READS_VCC) {
            visit(target.vcc());
        }
        if self.reads_m0(target) {
            visit(Operand::M0);
        }
        if matches!(op.format(), Format::Flat | Format::Scratch) {
            visit(Operand::FLAT_SCRATCH);
        }
    }

    /// Calls `visit` with each range of registers that it writes.
    #[inline(always)]
    pub fn for_each_write(&self, target: &Target, mut visit: impl FnMut(Operand)) {
        if let Some((result, _)) = self.as_plain() {
            return visit(result.dword(0));
        }
        for &def in self.defs() {
            if def.is_register() {
                visit(def);
            }
        }
        let op = self.op;
        if op.is(Props::WRITES_SCC) {
            visit(Operand::SCC);
        }
        if op.is(Props::WRITES_EXEC) {
            visit(target.exec());
        }
        if op.is(Props::WRITES_M0) {
            visit(Operand::M0);
        }
        if let Some(source) = self.swapped() {
            visit(source);
        }
    }

    /// The source that a swap also writes.
    #[inline(always)]
    pub fn swapped(&self) -> Option<Operand> {
        matches!(self.op, Op::VSwapB32 | Op::VSwapB16).then(|| self.src(0))
    }

    /// The first source of a VALU instruction for which the constant bus has no room.
    pub fn constant_bus_excess(&self, target: &Target) -> Option<Operand> {
        let is_wide_shift = matches!(self.op, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64);
        let limit = if is_wide_shift { 1 } else { target.constant_bus_limit() as usize };
        let implicit = match self.op {
            op if op.is(Props::READS_VCC) => target.vcc(),
            op if op.is(Props::READS_M0) => Operand::M0,
            _ => Operand::OFF,
        };
        let (mut carried, mut count) = ([Operand::OFF; 2], 0);
        for source in std::iter::once(implicit).chain(self.uses().iter().copied()) {
            // The lane select of `v_writelane` has a way of its own from m0.
            let is_free = !source.uses_constant_bus()
                || (self.op == Op::VWritelaneB32 && source == Operand::M0);
            if !is_free && !carried.contains(&source) {
                if count == limit {
                    return Some(source);
                }
                carried[count] = source;
                count += 1;
            }
        }
        None
    }
}
