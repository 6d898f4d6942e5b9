//! The hazards of gfx10.1, and the one that gfx10.3 keeps.

use bitflags::bitflags;
use rgcn_isa::{
    Access, Format, Generation, Inst, Mods, Op, Operand, Props, Target, Waitcnt, depctr,
};

use super::replay::Run;
use super::{Context, Hazards, dependency_wait, drains, idle_move, is_permlane, nop, wait_states};
use crate::after::flow::{State, absorb};
use crate::after::registers::{Scalars, scalars, scalars_read, scalars_written};

bitflags! {
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Open: u8 {
        /// Something other than a VALU has read `exec`, so a VALU may not write it yet.
        const EXEC_READ = 1 << 0;
        /// A VALU has written `exec`, so a `v_permlane` may not follow.
        const EXEC_COMPARED = 1 << 1;
        /// LDS and vector memory may not follow each other across a branch.
        const LDS = 1 << 2;
        const VMEM = 1 << 3;
        const LDS_THEN_BRANCH = 1 << 4;
        const VMEM_THEN_BRANCH = 1 << 5;
        /// What the last instruction was.
        const LONG_NSA = 1 << 6;
        const WRITELANE = 1 << 7;
    }
}

const BRANCH_HAZARD: Open =
    Open::LDS.union(Open::VMEM).union(Open::LDS_THEN_BRANCH).union(Open::VMEM_THEN_BRANCH);
const FLOAT_ATOMIC_STATES: u8 = 3;

#[derive(Default)]
pub struct Rdna1 {
    open: Open,
    /// What vector memory and LDS instructions may have yet to read. No scalar instruction may write it.
    read_by_vmem: Scalars,
    /// What scalar loads may have yet to read. No VALU may write it.
    read_by_smem: Scalars,
    /// The wait states until `s_denorm_mode` may follow a float atomic.
    float_atomic: u8,
    run: Run,
}

impl State for Rdna1 {
    fn join(&mut self, other: &Rdna1) -> bool {
        let is_later = other.float_atomic > self.float_atomic;
        self.float_atomic = self.float_atomic.max(other.float_atomic);
        is_later
            | absorb(&mut self.open, other.open)
            | absorb(&mut self.read_by_vmem, other.read_by_vmem)
            | absorb(&mut self.read_by_smem, other.read_by_smem)
            | self.run.join(&other.run)
    }
}

impl Hazards for Rdna1 {
    #[inline(always)]
    fn step(&mut self, inst: &Inst, context: &Context, insert: &mut impl FnMut(Inst)) {
        let target = &context.target;
        self.float_atomic_to_denorm_mode(inst, insert);
        if target.generation() != Generation::Gfx10 {
            return;
        }
        if inst.op.is_valu() {
            self.valu(inst, target, insert);
        } else if inst.op.is_salu() {
            self.salu(inst, target, insert);
        } else {
            self.memory(inst, target, insert);
        }
    }
}

impl Rdna1 {
    #[inline(always)]
    fn float_atomic_to_denorm_mode(&mut self, inst: &Inst, insert: &mut impl FnMut(Inst)) {
        use {Access::*, Op::*};
        if self.float_atomic > 0 {
            let is_wait = matches!(
                inst.op,
                SWaitcnt
                    | SWaitcntVscnt
                    | SWaitcntVmcnt
                    | SWaitcntExpcnt
                    | SWaitcntLgkmcnt
                    | SWaitIdle
            );
            if inst.op == SDenormMode {
                insert(nop(self.float_atomic));
            }
            let ends = is_wait || inst.op.is_valu() || inst.op == SDenormMode;
            self.float_atomic =
                if ends { 0 } else { self.float_atomic.saturating_sub(wait_states(inst)) };
        }
        if inst.op.is(Props::ATOMIC)
            && let Some(
                AtomicFmin | AtomicFmax | AtomicFcmpswap | AtomicFminX2 | AtomicFmaxX2
                | AtomicFcmpswapX2,
            ) = inst.op.access()
        {
            self.float_atomic = FLOAT_ATOMIC_STATES;
        }
    }

    #[inline(always)]
    fn valu(&mut self, inst: &Inst, target: &Target, insert: &mut impl FnMut(Inst)) {
        let op = inst.op;
        if self.open.contains(Open::EXEC_COMPARED) && is_permlane(op) {
            insert(idle_move(inst.src(0)));
        }
        self.open -= Open::LONG_NSA
            | Open::WRITELANE
            | if op == Op::VNop { Open::empty() } else { Open::EXEC_COMPARED };
        self.open.set(Open::WRITELANE, op == Op::VWritelaneB32);
        self.read_by_vmem = 0;
        self.run.end();
        if inst.defs().len() == 1 && inst.def(0).is_vgpr() {
            return;
        }
        let written = scalars_written(inst, target);
        if written & self.read_by_smem != 0 {
            insert(Inst::new(Op::SMovB32, &[Operand::NULL], &[Operand::ZERO], Mods::None));
            self.read_by_smem = 0;
        }
        if written & scalars(Operand::EXEC) != 0 {
            if self.open.contains(Open::EXEC_READ) {
                insert(dependency_wait(depctr::SA_SDST));
            }
            self.open.set(Open::EXEC_COMPARED, op.format() == Format::Vopc);
        }
        if written != 0 {
            self.open -= Open::EXEC_READ;
        }
    }

    /// Lets a scalar instruction write its results. Says whether that took a remedy.
    #[inline(always)]
    fn scalar_write(
        &mut self,
        inst: &Inst,
        target: &Target,
        insert: &mut impl FnMut(Inst),
    ) -> bool {
        let is_hazard =
            self.read_by_vmem != 0 && self.read_by_vmem & scalars_written(inst, target) != 0;
        if is_hazard {
            insert(dependency_wait(depctr::VM_VSRC));
            self.read_by_vmem = 0;
        }
        is_hazard
    }

    #[inline(always)]
    fn salu(&mut self, inst: &Inst, target: &Target, insert: &mut impl FnMut(Inst)) {
        use Op::*;
        let (op, imm) = (inst.op, inst.mods.imm());
        self.scalar_write(inst, target, insert);
        self.open -= Open::LONG_NSA | Open::WRITELANE;
        self.run.end();
        if op.reads_exec() || inst.uses().iter().any(|source| source.overlaps(Operand::EXEC)) {
            self.open |= Open::EXEC_READ;
        }
        let is_zero_wait = imm == 0 && inst.src(0).is_null();
        match op {
            SWaitcnt => {
                let counts = Waitcnt::unpack(imm, target);
                if counts.lgkm == 0 {
                    self.read_by_smem = 0;
                }
                if counts == (Waitcnt { vm: 0, exp: 0, lgkm: 0 }) {
                    self.read_by_vmem = 0;
                }
            }
            SWaitcntDepctr => {
                if drains(inst, depctr::VM_VSRC) {
                    self.read_by_vmem = 0;
                }
                if drains(inst, depctr::SA_SDST) {
                    self.open -= Open::EXEC_READ;
                }
            }
            SWaitcntVscnt if is_zero_wait => self.open -= BRANCH_HAZARD,
            SWaitcntLgkmcnt if is_zero_wait => self.read_by_smem = 0,
            SWaitcntVscnt | SWaitcntVmcnt | SWaitcntExpcnt | SWaitcntLgkmcnt | SSetvskip
            | SVersion => {}

            _ if op.is(Props::BRANCH) || matches!(op, SSetpcB64 | SSwappcB64) => {
                self.open |=
                    Open::from_bits_retain((self.open & (Open::LDS | Open::VMEM)).bits() << 2);
            }
            _ if op.format() != Format::Sopp => self.read_by_smem = 0,
            _ => {}
        }
    }

    fn memory(&mut self, inst: &Inst, target: &Target, insert: &mut impl FnMut(Inst)) {
        let op = inst.op;
        let (kind, conflict) = match op.format() {
            Format::Ds => (Open::LDS, Open::VMEM_THEN_BRANCH),
            Format::Smem | Format::Export => (Open::empty(), Open::empty()),
            _ => (Open::VMEM, Open::LDS_THEN_BRANCH),
        };
        let mut is_apart = op.is_smem() && self.scalar_write(inst, target, insert);
        if self.open.intersects(conflict) {
            insert(Inst::new(Op::SWaitcntVscnt, &[], &[Operand::NULL], Mods::Imm(0)));
            self.open -= BRANCH_HAZARD;
            is_apart = true;
        }
        let addresses = if op.format() == Format::Image { inst.image_addresses().len() } else { 0 };
        let is_odd_buffer = matches!(op.format(), Format::Buffer | Format::Tbuffer)
            && inst.mods.memory().offset & 6 != 0;
        let is_too_close = (addresses > 1 && self.open.contains(Open::WRITELANE))
            || (is_odd_buffer && self.open.contains(Open::LONG_NSA));
        if is_apart || is_too_close {
            self.run.end();
        }
        if self.run.must_cut_before(inst, target) || (is_too_close && !is_apart) {
            insert(nop(1));
        }
        self.open = (self.open | kind) - Open::WRITELANE;
        self.open.set(Open::LONG_NSA, addresses > 5);
        let read = scalars_read(inst, target);
        if read & scalars(Operand::EXEC) != 0 {
            self.open |= Open::EXEC_READ;
        }
        match op.format() {
            Format::Smem => self.read_by_smem |= read,
            Format::Export => {}
            Format::Ds => self.read_by_vmem |= read | scalars(Operand::M0),
            _ => self.read_by_vmem |= read,
        }
    }
}
