//! With xnack, a run of adjacent memory instructions is run again after a page fault. So none of
//! it may overwrite what any of it reads, and a store may not join it.

use rgcn_isa::{Inst, Props, Target};

use crate::after::flow::{State, absorb};
use crate::after::registers::RegisterSet;

const SCALAR: u8 = 1;
const VECTOR: u8 = 2;

#[derive(Default)]
pub struct Run {
    /// The kinds of run that may be open.
    kinds: u8,
    read: RegisterSet,
    written: RegisterSet,
}

impl State for Run {
    fn join(&mut self, other: &Run) -> bool {
        if other.kinds != 0 && self.kinds == 0 {
            (self.read, self.written) = Default::default();
        }
        other.kinds != 0
            && (absorb(&mut self.kinds, other.kinds)
                | self.read.join(&other.read)
                | self.written.join(&other.written))
    }
}

impl Run {
    #[inline(always)]
    pub fn end(&mut self) {
        self.kinds = 0;
    }

    /// Adds the instruction, and says whether something must come before it to start a new run.
    #[inline(always)]
    pub fn must_cut_before(&mut self, inst: &Inst, target: &Target) -> bool {
        if (inst.op.is_smem() || inst.op.is_vmem()) && target.may_replay() {
            return self.add(inst, target);
        }
        self.end();
        false
    }

    fn add(&mut self, inst: &Inst, target: &Target) -> bool {
        let kind = if inst.op.is_smem() { SCALAR } else { VECTOR };
        let mut own = Run { kinds: kind, ..Run::default() };
        inst.for_each_read(target, |registers| own.read.insert(registers));
        inst.for_each_write(target, |registers| own.written.insert(registers));
        // Stores alone can be repeated: they overwrite nothing.
        let continues = self.kinds & kind != 0 && self.written != RegisterSet::default();
        if self.kinds & kind != 0 {
            self.kinds = kind;
            self.join(&own);
            let is_late_store = continues && inst.op.is(Props::STORES | Props::ATOMIC);
            if !is_late_store && !self.written.intersects(&self.read) {
                return false;
            }
            *self = own;
            return true;
        }
        *self = own;
        false
    }
}
