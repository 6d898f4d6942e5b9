//! The floating-point environment, and the other registers of a wave that the IR can name.

use rgcn_frontend::{Intrinsic, Value};
use rgcn_isa::{self as isa, Condition, Generation, Mods, Op};
use rgcn_mir::Order;

use super::{Builder, Result};
use crate::dag::{Kind, NodeId, Output, Place, Template};

/// The low bits of a hardware register, as `s_getreg` names them.
const fn low_bits(register: u16, count: u16) -> Mods {
    Mods::Imm(register | (count - 1) << 11)
}

const ROUNDING: Mods = low_bits(1, 4);
const MODE: Mods = low_bits(1, 23);
const WHOLE_MODE: Mods = low_bits(1, 24);
const TRAP_STATUS: Mods = low_bits(3, 5);
/// Rounding, denormals, clamping, IEEE mode and the exceptions that trap.
const FLOAT_BITS: u32 = 0x7_f3ff;
const HALF_OVERFLOW: u32 = 1 << 23;

/// The number that `llvm.get.rounding` has for the hardware's four bits, which hold the rounding of
/// single precision and then that of the rest. Where the two agree, C has a number for it.
const fn rounding_number(bits: u64) -> u64 {
    const IN_C: [u64; 4] = [1, 2, 3, 0];
    let (single, rest) = (bits & 3, bits >> 2);
    if single == rest {
        IN_C[single as usize]
    } else {
        8 + 3 * single + rest - (rest > single) as u64
    }
}

/// Two tables of 16 nibbles: the number for each setting, without the gap from 4 to 7, and back.
const ROUNDING_TABLES: [u64; 2] = {
    let (mut tables, mut bits) = ([0; 2], 0);
    while bits < 16 {
        let number = rounding_number(bits);
        let number = if number >= 8 { number - 4 } else { number };
        tables[0] |= number << (4 * bits);
        tables[1] |= bits << (4 * number);
        bits += 1;
    }
    tables
};

impl Builder<'_> {
    /// `None` if this is not such an intrinsic.
    pub(super) fn environment_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
    ) -> Option<Result> {
        let result = match intrinsic {
            Intrinsic::GetFpMode => self.float_mode(),
            Intrinsic::GetFpEnv => self.float_environment(),
            Intrinsic::GetRounding => self.rounding(),
            Intrinsic::ReadRegister => self.named_register(value),
            Intrinsic::PopsExitingWaveId
                if self.target.since(Generation::Gfx9) && !self.target.since(Generation::Gfx11) =>
            {
                Ok(self.changing_register(isa::Operand::POPS_EXITING_WAVE_ID))
            }
            Intrinsic::SetFpEnv => return Some(self.set_float_environment(value)),
            Intrinsic::SetRounding => return Some(self.set_rounding(value)),
            _ => return None,
        };
        Some(result.and_then(|node| self.define(value, node)))
    }

    fn float_mode(&mut self) -> Result<NodeId> {
        let mode = self.read_state(Op::SGetregB32, WHOLE_MODE, 1)?;
        let overflow = if self.target.since(Generation::Gfx9) { HALF_OVERFLOW } else { 0 };
        Ok(self.dag.int_imm(Kind::And, mode, FLOAT_BITS | overflow))
    }

    fn float_environment(&mut self) -> Result<NodeId> {
        let mode = self.read_state(Op::SGetregB32, MODE, 1)?;
        let status = self.read_state(Op::SGetregB32, TRAP_STATUS, 1)?;
        Ok(self.dag.pair(mode, status))
    }

    fn set_float_environment(&mut self, value: Value) -> Result {
        let environment = self.operand(value, 0)?;
        let (mode, status) = self.dag.halves(environment);
        self.action(Op::SSetregB32, MODE, &[(mode, Place::ScalarRegister)])?;
        self.action(Op::SSetregB32, TRAP_STATUS, &[(status, Place::ScalarRegister)])
    }

    fn nibble(&mut self, table: u64, index: NodeId) -> NodeId {
        let (table, amount) = (self.dag.constant64(table), self.dag.int_imm(Kind::Shl, index, 2));
        let shifted = self.dag.shift(Kind::LShr, table, amount);
        let low = self.dag.dword(shifted, 0);
        self.dag.int_imm(Kind::And, low, 15)
    }

    fn rounding(&mut self) -> Result<NodeId> {
        let bits = self.read_state(Op::SGetregB32, ROUNDING, 1)?;
        let number = self.nibble(ROUNDING_TABLES[0], bits);
        let (is_in_c, past_gap) = (
            self.dag.compare_imm(Condition::Lt, number, 4),
            self.dag.int_imm(Kind::Add, number, 4),
        );
        Ok(self.dag.select(is_in_c, number, past_gap))
    }

    fn set_rounding(&mut self, value: Value) -> Result {
        let number = self.operand(value, 0)?;
        let without_gap = self.dag.int_imm(Kind::Add, number, 4u32.wrapping_neg());
        let index = self.dag.int(Kind::UMin, number, without_gap);
        let bits = self.nibble(ROUNDING_TABLES[1], index);
        self.action(Op::SSetregB32, ROUNDING, &[(bits, Place::ScalarRegister)])
    }

    fn named_register(&mut self, value: Value) -> Result<NodeId> {
        use isa::Operand as O;
        let name = self.module.notes.name(self.function.immediate(value, 0));
        let has_flat_scratch = self.target.has_flat() && !self.target.since(Generation::Gfx10);
        let register = match name {
            "m0" => O::M0,
            "exec" => O::EXEC,
            "exec_lo" => O::EXEC.dword(0),
            "exec_hi" => O::EXEC.dword(1),
            "flat_scratch" if has_flat_scratch => O::FLAT_SCRATCH,
            "flat_scratch_lo" if has_flat_scratch => O::FLAT_SCRATCH.dword(0),
            "flat_scratch_hi" if has_flat_scratch => O::FLAT_SCRATCH.dword(1),
            _ => return self.not_on_target(format_args!("register `{name}` to read")),
        };
        if 32 * register.dwords() != self.types.bits(self.function.ty(value)) {
            return self.error(format!("`{name}` has {} bits", 32 * register.dwords()));
        }
        Ok(self.changing_register(register))
    }

    fn changing_register(&mut self, register: isa::Operand) -> NodeId {
        let op = if register.dwords() == 2 { Op::SMovB64 } else { Op::SMovB32 };
        let template = Template::bare(op).giving(Output::Scalar).ordered(Order::WALL);
        self.dag.machine(
            template,
            register.dwords() as u8,
            &[(NodeId::UNDEF, Place::Fixed(register))],
        )
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn rounding_is_numbered_as_in_llvm() {
        assert_eq!(super::ROUNDING_TABLES, [0x0c96_f385_eb24_da71, 0xb73e_62d9_1c84_a50f]);
    }
}
