//! One quick look at every value, to tell which steps have anything to do.

use rgcn_frontend::{AddressSpace, Function, Op, Type, Types};

#[derive(Clone, Copy, Default)]
pub struct Census {
    pub calls: bool,
    pub allocas: bool,
    pub flat_pointers: bool,
    pub copies: bool,
    pub wide_divisions: bool,
    pub atomics: bool,
}

impl Census {
    pub fn of(function: &Function, types: &Types) -> Self {
        let mut census = Self::default();
        for inst in function.definitions() {
            census.flat_pointers |= inst.ty == Type::pointer(AddressSpace::FLAT);
            match inst.op {
                Op::Binary(op) if op.is_int_division() => {
                    census.wide_divisions |= types.scalar_bits(inst.ty) > 64;
                }
                Op::Intrinsic(intrinsic) => census.copies |= intrinsic.is_copy_or_fill(),
                Op::Call(_) | Op::CallIndirect => census.calls = true,
                Op::Alloca { .. } => census.allocas = true,
                Op::AtomicRmw(..) | Op::CmpXchg(_) => census.atomics = true,
                _ => {}
            }
        }
        census
    }
}
