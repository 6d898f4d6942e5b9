//! Lane masks, and the scalar operations on them in either wave size.

use rgcn_isa::{self as isa, Op, Target};

use crate::{Bank, Function, Inst, Opcode, Operand, OperandFlags};

/// One bit for each lane: a single operand, or in wave64 a pair of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneMask {
    parts: [Operand; 2],
    len: u8,
}

impl LaneMask {
    pub const NONE: Self = Self::whole(Operand::fixed(isa::Operand::ZERO));
    pub const ALL: Self = Self::whole(Operand::fixed(isa::Operand::int(-1).unwrap()));

    /// A mask that is one operand in any wave size: `exec`, a constant, a reserved register.
    pub const fn whole(operand: Operand) -> Self {
        Self { parts: [operand; 2], len: 1 }
    }

    /// The mask that an instruction's operands spell. Their flags are dropped.
    pub fn from_operands(operands: &[Operand]) -> Self {
        let first = operands[0].plain();
        match operands.get(1) {
            None => Self::whole(first),
            Some(second) => {
                Self { parts: [first, second.plain().with(OperandFlags::JOINED)], len: 2 }
            }
        }
    }

    #[inline]
    pub fn operands(&self) -> &[Operand] {
        &self.parts[..self.len as usize]
    }

    pub fn is_register(self) -> bool {
        self.parts[0].as_reg().is_some()
    }

    /// One dword of a register or a constant, as a phi or a copy takes it.
    pub fn dword(self, index: usize) -> Operand {
        match self {
            Self::NONE => Operand::literal(0),
            Self::ALL => Operand::literal(u32::MAX),
            _ => self.parts[index].plain(),
        }
    }

    pub fn with(mut self, flags: OperandFlags) -> Self {
        self.parts = self.parts.map(|part| part.with(flags));
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaskOp {
    Move,
    Not,
    And,
    /// The first source without the second.
    AndNot,
    Or,
    /// The first source or the inverse of the second.
    OrNot,
    Xor,
    Nand,
    Nor,
    /// The first source if SCC is set, else the second.
    Select,
    WholeQuads,
    AndSaveExec,
    OrSaveExec,
    /// Saves `exec` and takes the source away from it.
    AndNotSaveExec,
}

impl MaskOp {
    pub fn for_target(self, target: &Target) -> Op {
        let (wave32, wave64) = match self {
            Self::Move => (Op::SMovB32, Op::SMovB64),
            Self::Not => (Op::SNotB32, Op::SNotB64),
            Self::And => (Op::SAndB32, Op::SAndB64),
            Self::AndNot => (Op::SAndn2B32, Op::SAndn2B64),
            Self::Or => (Op::SOrB32, Op::SOrB64),
            Self::OrNot => (Op::SOrn2B32, Op::SOrn2B64),
            Self::Xor => (Op::SXorB32, Op::SXorB64),
            Self::Nand => (Op::SNandB32, Op::SNandB64),
            Self::Nor => (Op::SNorB32, Op::SNorB64),
            Self::Select => (Op::SCselectB32, Op::SCselectB64),
            Self::WholeQuads => (Op::SWqmB32, Op::SWqmB64),
            Self::AndSaveExec => (Op::SAndSaveexecB32, Op::SAndSaveexecB64),
            Self::OrSaveExec => (Op::SOrSaveexecB32, Op::SOrSaveexecB64),
            Self::AndNotSaveExec => (Op::SAndn1SaveexecB32, Op::SAndn1SaveexecB64),
        };
        if target.wave_size() == 32 { wave32 } else { wave64 }
    }
}

impl Function {
    #[inline]
    pub fn new_mask(&mut self) -> LaneMask {
        let low = Operand::reg(self.new_reg(Bank::Scalar));
        if self.mask_dwords() == 1 {
            return LaneMask::whole(low);
        }
        let high = Operand::reg(self.new_reg(Bank::Scalar));
        LaneMask { parts: [low, high.with(OperandFlags::JOINED)], len: 2 }
    }

    /// `exec`, or `exec_lo` in wave32.
    pub fn exec(&self) -> LaneMask {
        LaneMask::whole(Operand::fixed(self.target.exec()))
    }

    pub fn new_mask_inst(&mut self, op: MaskOp, result: LaneMask, sources: &[LaneMask]) -> Inst {
        let opcode = Opcode::Hardware(op.for_target(&self.target));
        let mut inst = self.new_inst(opcode, result.operands(), &[]);
        for source in sources {
            self.operands.extend_from_slice(source.operands());
            inst.use_count += u16::from(source.len);
        }
        inst
    }
}
