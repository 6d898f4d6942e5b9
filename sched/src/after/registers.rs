//! Sets of physical registers.

use rgcn_isa::{Inst, Operand, Target};

use super::flow::absorb;

/// A set of any registers. The last word lets a range's mask spill over without a check.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; Operand::INDICES / 64 + 1]);

#[inline(always)]
fn place(range: Operand) -> (usize, u64, u64) {
    let bits = u128::from(u64::MAX >> (64 - range.dwords().min(64))) << (range.index() % 64);
    (range.index() as usize / 64, bits as u64, (bits >> 64) as u64)
}

impl RegisterSet {
    #[inline(always)]
    pub fn insert(&mut self, range: Operand) {
        let (word, low, high) = place(range);
        self.0[word] |= low;
        self.0[word + 1] |= high;
    }

    #[inline(always)]
    pub fn overlaps(&self, range: Operand) -> bool {
        if range.dwords() == 1 {
            return self.0[range.index() as usize / 64] >> (range.index() % 64) & 1 != 0;
        }
        let (word, low, high) = place(range);
        self.0[word] & low | self.0[word + 1] & high != 0
    }

    pub fn intersects(&self, other: &RegisterSet) -> bool {
        self.0.iter().zip(&other.0).fold(0, |common, (a, b)| common | a & b) != 0
    }

    pub fn join(&mut self, other: &RegisterSet) -> bool {
        self.0.iter_mut().zip(other.0).fold(false, |grew, (word, other)| absorb(word, other) | grew)
    }
}

/// A set of SGPRs, `vcc`, trap temporaries, `m0` and `exec`: a bit for each [index](Operand::index).
pub type Scalars = u128;

#[inline(always)]
pub const fn scalars(range: Operand) -> Scalars {
    if range.index() < 128 && !range.is_null() {
        ((1u64 << (range.dwords() % 64)) as u128 - 1) << range.index()
    } else {
        0
    }
}

#[inline(always)]
pub fn scalars_read(inst: &Inst, target: &Target) -> Scalars {
    let mut set = 0;
    inst.for_each_read(target, |range| set |= scalars(range));
    set
}

#[inline(always)]
pub fn scalars_written(inst: &Inst, target: &Target) -> Scalars {
    let mut set = 0;
    inst.for_each_write(target, |range| set |= scalars(range));
    set
}

#[inline(always)]
pub fn writes_exec(inst: &Inst) -> bool {
    inst.op.is(rgcn_isa::Props::WRITES_EXEC)
        || inst.defs().iter().any(|def| def.overlaps(Operand::EXEC))
}
