//! The vector ALU formats, and the rules that they share.

use crate::codec::Writer;
use crate::{File, Mods, Omod, Op, Operand, Props, Slot, Type, Valu};

pub mod dual;
mod extensions;
pub mod long;
pub mod short;
pub mod vintrp;

/// Whether the operand has a field in the short encodings. The others are `vcc`, the literal or the result again.
#[inline(always)]
fn has_short_field(op: Op, index: usize, slot: Slot) -> bool {
    slot.file != File::Literal
        && slot.ty != Type::Mask
        && !(index == 2 && op.is(Props::ACCUMULATES))
}

/// The encoders are compiled twice. With `PLAIN`, for [plain](crate::Inst::as_plain) instructions, these two
/// give constants, and all that deals with other operands and modifiers drops out.
#[inline(always)]
fn narrow_slot<const PLAIN: bool>(slot: Slot, file: File) -> Slot {
    if PLAIN { Slot { ty: Type::B32, file } } else { slot }
}

#[inline(always)]
fn narrow_mods<const PLAIN: bool>(mods: Mods) -> Mods {
    match mods {
        Mods::Valu(valu) if PLAIN => Mods::Valu(valu.with_op_sel(0)),
        _ if PLAIN => Mods::None,
        _ => mods,
    }
}

impl Writer<'_> {
    #[inline(always)]
    fn check_constant_bus(&mut self) {
        let inst = self.inst;
        let scalars: usize =
            [0, 1, 2].map(|index| usize::from(inst.src(index).uses_constant_bus())).iter().sum();
        if scalars + usize::from(inst.op.is(Props::READS_VCC | Props::READS_M0)) > 1
            && let Some(excess) = inst.constant_bus_excess(self.target)
        {
            self.reject(excess, "invalid operand (violates constant bus restrictions)");
        }
    }

    /// Checks what the modifiers and the operands of any VALU encoding must keep to.
    #[inline(always)]
    fn check_valu(&mut self, valu: Valu) {
        let (inst, op) = (self.inst, self.inst.op);
        self.check_constant_bus();
        if op.is(Props::ACCUMULATES) && inst.src(2) != inst.def(0) {
            self.reject(inst.src(2), "the accumulator must be the destination");
        }
        if valu != Valu::NONE {
            let is_sdwa = matches!(inst.mods, Mods::Sdwa(..));
            self.require(
                !valu.clamp() || op.is(Props::CLAMP) || is_sdwa,
                "this instruction takes no clamp",
            );
            self.require(
                valu.op_sel() & !op.op_sel_mask(self.target) == 0,
                "this operand has no high half to select",
            );
            self.require(
                valu.omod() == Omod::None || op.is(Props::OMOD),
                "this instruction takes no output modifier",
            );
        }
    }

    #[inline(always)]
    fn require_vcc(&mut self, operand: Operand) {
        if operand != self.target.vcc() {
            self.reject(operand, "this encoding has only vcc for a lane mask");
        }
    }
}
