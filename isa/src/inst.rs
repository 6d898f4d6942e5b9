//! One machine instruction with physical operands.
//!
//! # Operand order
//!
//! The order is the same on every generation. `-` is [`Operand::OFF`], which may be left out at the end.
//!
//! | Format | Results | Sources |
//! |---|---|---|
//! | SALU | as in assembly | as in assembly; SCC and a 16-bit immediate are not operands |
//! | SMEM | data | base, SGPR offset or `-`, stored data |
//! | VALU | vdst, then the carry | as in assembly, then the accumulator of a `mac`; `vcc` is always written out |
//! | VALU compare | mask (`v_cmpx` has none from gfx10) | src0, src1 |
//! | `v_interp_*` before gfx11 | vdst | barycentric coordinate, then src2 of the 16-bit forms |
//! | DS | data | address or `-`, data0, data1 |
//! | buffer | data | stored data or `-`, address or `-`, descriptor, scalar offset |
//! | flat, global, scratch | data | stored data or `-`, vector address or `-`, scalar address or `-` |
//! | image | data | stored data or `-`, descriptor, sampler or `-`, then one range of addresses or one operand for each |
//! | export | | four VGPRs or `-`; two when compressed |
//! | dual issue | vdst of X, vdst of Y | three for X, three for Y |
//!
//! A vector memory atomic returns the old value if it has a result. For buffers and images that result starts at the
//! same register as the stored data. A load may name its own result as "stored data", to show that it keeps part of it.
//!
//! Other instructions that keep part of their destination ([`Props::MERGES`](crate::Props::MERGES), DPP, SDWA that preserves) have no
//! operand for its old value. [`Inst::new`] drops one that follows their sources.

use crate::{Mods, Op, Operand};

/// Which of a VALU operation's encodings is used. SDWA and DPP follow from the [`Mods`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// The operation's own encoding: `_e32` if it has two.
    Native,
    /// The VOP3 encoding of an operation that may have a shorter one.
    E64,
    /// VOPD: `op` issues together with this operation.
    Dual(Op),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub form: Form,
    pub mods: Mods,
    /// The value of [`Operand::LITERAL`].
    pub literal: u32,
    def_count: u8,
    count: u8,
    /// Those from `count` on are `OFF`.
    operands: [Operand; Inst::MAX_OPERANDS],
}

const _: () = assert!(size_of::<Inst>() <= 56);

impl Inst {
    pub const MAX_OPERANDS: usize = 18;

    /// An instruction in its most general encoding; [`shrink`](Self::shrink) then picks the shortest.
    #[inline]
    pub fn new(op: Op, defs: &[Operand], uses: &[Operand], mods: Mods) -> Inst {
        let mut inst = Inst::bare(op, mods);
        defs.iter().for_each(|&def| inst.push_def(def));
        uses.iter().take(op.max_uses()).for_each(|&source| inst.push_use(source));
        inst
    }

    /// An instruction with no operands yet.
    #[inline]
    pub fn bare(op: Op, mods: Mods) -> Inst {
        let form =
            if op.has_e64() && !matches!(mods, Mods::Sdwa(..)) { Form::E64 } else { Form::Native };
        Inst {
            op,
            form,
            mods,
            literal: 0,
            def_count: 0,
            count: 0,
            operands: [Operand::OFF; Inst::MAX_OPERANDS],
        }
    }

    /// An instruction such as `s_nop 3`, which has only an immediate.
    #[inline]
    pub fn with_imm(op: Op, imm: u16) -> Inst {
        Inst::bare(op, Mods::Imm(imm))
    }

    #[inline]
    #[must_use]
    pub fn with_literal(self, literal: u32) -> Inst {
        Inst { literal, ..self }
    }

    /// Adds a result. All results come before the first source.
    #[inline]
    pub fn push_def(&mut self, def: Operand) {
        debug_assert_eq!(self.def_count, self.count);
        self.push_use(def);
        self.def_count += 1;
    }

    /// Makes all the operands so far its results.
    #[inline]
    pub fn end_defs(&mut self) {
        self.def_count = self.count;
    }

    #[inline]
    pub fn operand_count(&self) -> usize {
        self.count.into()
    }

    #[inline]
    pub fn push_use(&mut self, source: Operand) {
        self.operands[self.count as usize] = source;
        self.count += 1;
    }

    #[inline]
    pub fn operands(&self) -> &[Operand] {
        &self.operands[..self.count as usize]
    }

    #[inline]
    pub fn operands_mut(&mut self) -> &mut [Operand] {
        &mut self.operands[..self.count as usize]
    }

    #[inline]
    pub fn defs(&self) -> &[Operand] {
        &self.operands[..self.def_count as usize]
    }

    #[inline]
    pub fn uses(&self) -> &[Operand] {
        &self.operands[self.def_count as usize..self.count as usize]
    }

    #[inline]
    pub fn defs_mut(&mut self) -> &mut [Operand] {
        &mut self.operands[..self.def_count as usize]
    }

    #[inline]
    pub fn uses_mut(&mut self) -> &mut [Operand] {
        &mut self.operands[self.def_count as usize..self.count as usize]
    }

    /// Result `index`, or `OFF` if there is none.
    #[inline]
    pub fn def(&self, index: usize) -> Operand {
        if index < self.def_count as usize { self.operands[index] } else { Operand::OFF }
    }

    /// Source `index`, or `OFF` if there is none.
    #[inline]
    pub fn src(&self, index: usize) -> Operand {
        self.operands.get(self.def_count as usize + index).copied().unwrap_or(Operand::OFF)
    }

    /// The result and the sources of a [plain](Op::is_plain) operation that has at most input and output modifiers.
    /// Most instructions are such, and passes take a short cut for them.
    #[inline(always)]
    pub fn as_plain(&self) -> Option<(Operand, [Operand; 3])> {
        let [result, a, b, c, ..] = self.operands;
        if !self.op.is_plain() || self.def_count != 1 {
            return None;
        }
        let has_simple_mods =
            self.mods.is_none() || matches!(self.mods, Mods::Valu(valu) if valu.op_sel() == 0);
        has_simple_mods.then_some((result, [a, b, c]))
    }

    #[inline]
    pub fn has_literal(&self) -> bool {
        self.uses().iter().any(|source| source.is_literal())
    }
}
