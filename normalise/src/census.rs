//! One quick look at every value, to tell which steps have anything to do.

use rgcn_frontend::{AddressSpace, Function, Intrinsic, Location, Op, Type, Types};

use crate::expand::{is_composite, is_long_division};

#[derive(Clone, Copy, Default)]
pub struct Census {
    pub calls: bool,
    pub allocas: bool,
    pub flat_pointers: bool,
    /// Or any other intrinsic that is expanded.
    pub copies: bool,
    pub long_divisions: bool,
    pub atomics: bool,
    /// Whole wave or strict quad mode, whose values cannot be shared with ordinary code.
    pub strict_modes: bool,
    pub mode_change: Option<Location>,
}

impl Census {
    pub fn of(function: &Function, types: &Types) -> Self {
        let mut census = Self::default();
        for inst in function.definitions() {
            census.flat_pointers |= inst.ty == Type::pointer(AddressSpace::FLAT);
            match inst.op {
                Op::Binary(_) if is_long_division(inst, types) => census.long_divisions = true,
                Op::Intrinsic(Intrinsic::StackSave | Intrinsic::StackRestore) => {
                    census.allocas = true
                }
                Op::Intrinsic(
                    Intrinsic::SSetReg | Intrinsic::SetRounding | Intrinsic::SetFpEnv,
                ) => census.mode_change = Some(inst.location),
                Op::Intrinsic(Intrinsic::StrictWwm | Intrinsic::StrictWqm) => {
                    census.strict_modes = true
                }
                Op::Intrinsic(intrinsic) => {
                    census.copies |= intrinsic.is_copy_or_fill() || is_composite(intrinsic)
                }
                Op::Call(_) | Op::CallIndirect => census.calls = true,
                Op::Alloca { .. } => census.allocas = true,
                Op::AtomicRmw(..) | Op::CmpXchg(_) => census.atomics = true,
                _ => {}
            }
        }
        census
    }
}
