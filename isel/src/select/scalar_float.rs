//! Selection of arithmetic on singles on the scalar unit, which has it from gfx11.5, without modifiers.

use rgcn_isa::{Mods, Op};
use rgcn_mir::{Bank, Operand, OperandFlags};

use super::Selector;
use super::operands::is_literal;
use crate::dag::{Kind, NodeId, Ty};

impl Selector<'_> {
    pub(super) fn select_scalar_float(&mut self, id: NodeId) {
        let [a, b, c] = self.dag[id].args;
        let fuses = |term: NodeId| self.fusion(id, term).is_some();
        let (op, args) = match self.dag[id].kind {
            Kind::Fma => return self.scalar_fma(id, a, b, c),
            Kind::FAdd if fuses(a) || fuses(b) => {
                let (product, addend) = if fuses(b) { (b, a) } else { (a, b) };
                let [x, y, _] = self.dag[product].args;
                return self.scalar_fma(id, x, y, addend);
            }
            Kind::FAdd => match (self.unsigned(a, Ty::F32), self.unsigned(b, Ty::F32)) {
                (_, (b, true)) => (Op::SSubF32, [a, b]),
                ((a, true), _) => (Op::SSubF32, [b, a]),
                _ => (Op::SAddF32, [a, b]),
            },
            Kind::FMul => (Op::SMulF32, [a, b]),
            Kind::FMin => (Op::SMinF32, [a, b]),
            Kind::FMax => (Op::SMaxF32, [a, b]),
            kind => unreachable!("{kind:?} is not scalar float arithmetic"),
        };
        self.salu_for(id, op, &args);
    }

    fn scalar_fma(&mut self, id: NodeId, a: NodeId, b: NodeId, addend: NodeId) {
        let (result, factors) = (self.result(id, 0), [self.value(a, 0), self.value(b, 0)]);
        let (mut uses, addend) = (self.scalar_sources(&factors), self.value(addend, 0));
        let op = if is_literal(addend) && !uses.iter().any(|&factor| is_literal(factor)) {
            uses.push(addend);
            Op::SFmaakF32
        } else {
            let addend = if addend.is_undef() { Operand::literal(0) } else { addend };
            uses.push(
                self.in_bank(addend, Bank::Scalar)
                    .with(OperandFlags::TIED | OperandFlags::IMPLICIT),
            );
            Op::SFmacF32
        };
        self.emit(op, &[result], &uses, Mods::None);
    }
}
