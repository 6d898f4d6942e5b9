//! Selection of integer arithmetic on the scalar unit.

use rgcn_isa::{Mods, Op, Type};
use rgcn_mir::{Bank, Operand};
use smallvec::smallvec;

use super::operands::{is_literal, joined};
use super::{Operands, Selector};
use crate::analysis::scalar_twin;
use crate::dag::{Field, Kind, NodeId, Ty};

fn scalar_op(kind: Kind) -> Op {
    match kind {
        Kind::Add => Op::SAddI32,
        Kind::Sub => Op::SSubI32,
        Kind::Mul => Op::SMulI32,
        Kind::MulHiU => Op::SMulHiU32,
        Kind::MulHiS => Op::SMulHiI32,
        Kind::And => Op::SAndB32,
        Kind::Or => Op::SOrB32,
        Kind::Xor => Op::SXorB32,
        Kind::Shl => Op::SLshlB32,
        Kind::LShr => Op::SLshrB32,
        Kind::AShr => Op::SAshrI32,
        Kind::UMin => Op::SMinU32,
        Kind::UMax => Op::SMaxU32,
        Kind::SMin => Op::SMinI32,
        Kind::SMax => Op::SMaxI32,
        _ => unreachable!("{kind:?} is not one scalar instruction"),
    }
}

impl Selector<'_> {
    /// A scalar instruction on dwords.
    pub(super) fn salu(&mut self, op: Op, result: Operand, sources: &[Operand]) {
        let sources = self.scalar_sources(sources);
        self.emit(op, &[result], &sources, Mods::None);
    }

    pub(super) fn scalar_sources(&mut self, sources: &[Operand]) -> Operands {
        let mut legal = Operands::new();
        for &source in sources {
            let has_literal = legal.iter().any(|&earlier| is_literal(earlier) && earlier != source);
            legal.push(match has_literal {
                true => self.scalar_register_or_inline(source),
                false => self.scalar_source(source),
            });
        }
        legal
    }

    pub(super) fn salu_temporary(&mut self, op: Op, sources: &[Operand]) -> Operand {
        let result = self.temporary(Bank::Scalar);
        self.salu(op, result, sources);
        result
    }

    pub(super) fn salu_for(&mut self, id: NodeId, op: Op, args: &[NodeId]) {
        let sources: Operands = args.iter().map(|&arg| self.value(arg, 0)).collect();
        let result = self.result(id, 0);
        self.salu(op, result, &sources);
    }

    /// A 64-bit source, which is never a literal.
    pub(super) fn scalar_source64(&mut self, id: NodeId) -> Operands {
        match self.dag.constant_bits(id).and_then(|bits| self.immediate(bits, Type::B64)) {
            Some(inline) if !is_literal(inline) => smallvec![inline],
            _ => self.tuple_of(id, 0..2, Bank::Scalar),
        }
    }

    /// The value that a node is the complement of, if that can be folded.
    pub(super) fn complemented(&self, id: NodeId) -> Option<NodeId> {
        let (value, mask) = self.dag.with_constant(id, Kind::Xor)?;
        (mask == u32::MAX && self.can_fold(id)).then_some(value)
    }

    pub(super) fn select_scalar(&mut self, id: NodeId) {
        let node = &self.dag[id];
        let [a, b, _] = node.args;
        match node.kind {
            Kind::Valu(op, _) => self.select_scalar_twin(id, op),
            _ if node.ty == Ty::I64 => self.select_scalar64(id),
            Kind::Field(field) => self.select_scalar_field(id, field),
            Kind::Pack => self.select_scalar_pack(id),
            Kind::Xor if self.dag.as_constant(b) == Some(u32::MAX) => {
                self.salu_for(id, Op::SNotB32, &[a])
            }
            Kind::SMax
                if self
                    .dag
                    .matches(b, Kind::Sub)
                    .is_some_and(|args| args[..2] == [NodeId::ZERO, a]) =>
            {
                self.salu_for(id, Op::SAbsI32, &[a]);
            }
            kind => {
                let fused =
                    self.scalar_fusion(kind, a, b).or_else(|| self.scalar_fusion(kind, b, a));
                let (op, args) = fused.unwrap_or((scalar_op(kind), [a, b]));
                self.salu_for(id, op, &args);
            }
        }
    }

    /// An instruction that does the work of the second argument too.
    fn scalar_fusion(&self, kind: Kind, a: NodeId, b: NodeId) -> Option<(Op, [NodeId; 2])> {
        const SHIFT_ADDS: [Op; 4] =
            [Op::SLshl1AddU32, Op::SLshl2AddU32, Op::SLshl3AddU32, Op::SLshl4AddU32];
        match kind {
            Kind::And => Some((Op::SAndn2B32, [a, self.complemented(b)?])),
            Kind::Or => Some((Op::SOrn2B32, [a, self.complemented(b)?])),
            Kind::Add => {
                let (value, amount) = self.dag.with_constant(b, Kind::Shl)?;
                let op = *SHIFT_ADDS.get(amount as usize - 1)?;
                (self.target.has(op) && self.can_fold(b)).then_some((op, [value, a]))
            }
            _ => None,
        }
    }

    fn select_scalar_field(&mut self, id: NodeId, field: Field) {
        let value = self.dag[id].args[0];
        match field {
            Field { offset: 0, width: 8, signed: true } => {
                self.salu_for(id, Op::SSextI32I8, &[value])
            }
            Field { offset: 0, width: 16, signed: true } => {
                self.salu_for(id, Op::SSextI32I16, &[value])
            }
            Field { offset, width, signed } => {
                let control = Operand::literal(u32::from(width) << 16 | u32::from(offset));
                let (result, value) = (self.result(id, 0), self.value(value, 0));
                self.salu(
                    if signed { Op::SBfeI32 } else { Op::SBfeU32 },
                    result,
                    &[value, control],
                );
            }
        }
    }

    fn select_scalar_pack(&mut self, id: NodeId) {
        let [low, high, _] = self.dag[id].args;
        if self.target.has(Op::SPackLlB32B16) {
            return match (self.half(low), self.half(high)) {
                ((low, true), (high, true)) => self.salu_for(id, Op::SPackHhB32B16, &[low, high]),
                (_, (high, true)) => self.salu_for(id, Op::SPackLhB32B16, &[low, high]),
                _ => self.salu_for(id, Op::SPackLlB32B16, &[low, high]),
            };
        }
        let (result, low, high) = (self.result(id, 0), self.value(low, 0), self.value(high, 0));
        let low = self.salu_temporary(Op::SAndB32, &[low, Operand::literal(0xffff)]);
        let high = self.salu_temporary(Op::SLshlB32, &[high, Operand::literal(16)]);
        self.salu(Op::SOrB32, result, &[low, high]);
    }

    /// What a vector instruction does, in scalar ones.
    fn select_scalar_twin(&mut self, id: NodeId, op: Op) {
        let args = self.dag.args(id);
        if let Some(twin) = scalar_twin(op) {
            return self.salu_for(id, twin, args);
        }
        let result = self.result(id, 0);
        let [a, b] = [self.value(args[0], 0), self.value(args[1], 0)];
        match op {
            Op::VBcntU32B32 if args[1] == NodeId::ZERO => self.salu(Op::SBcnt1I32B32, result, &[a]),
            Op::VBcntU32B32 => {
                let count = self.salu_temporary(Op::SBcnt1I32B32, &[a]);
                self.salu(Op::SAddI32, result, &[count, b]);
            }
            Op::VBfiB32 => {
                let clear = self.value(args[2], 0);
                let set = self.salu_temporary(Op::SAndB32, &[b, a]);
                let clear = self.salu_temporary(Op::SAndn2B32, &[clear, a]);
                self.salu(Op::SOrB32, result, &[set, clear]);
            }
            Op::VAlignbitB32 => {
                let amount = match (self.dag.as_constant(args[2]), self.value(args[2], 0)) {
                    (Some(amount), _) => Operand::literal(amount % 32),
                    (None, amount) => {
                        self.salu_temporary(Op::SAndB32, &[amount, Operand::literal(31)])
                    }
                };
                let mut uses =
                    joined(smallvec![self.in_bank(b, Bank::Scalar), self.in_bank(a, Bank::Scalar)]);
                uses.push(self.scalar_source(amount));
                let defs = joined(smallvec![result, self.temporary(Bank::Scalar)]);
                self.emit(Op::SLshrB64, &defs, &uses, Mods::None);
            }
            _ => {
                self.salu(Op::SMulI32, result, &[a, b]);
                let high = self.result(id, 1);
                self.salu(
                    if op == Op::VMadI64I32 { Op::SMulHiI32 } else { Op::SMulHiU32 },
                    high,
                    &[a, b],
                );
            }
        }
    }

    fn select_scalar64(&mut self, id: NodeId) {
        let node = &self.dag[id];
        let [a, b, _] = node.args;
        let op = match node.kind {
            Kind::Add | Kind::Sub if self.state(id).wanted == 1 => {
                return self.salu_for(id, scalar_op(node.kind), &[a, b]);
            }
            Kind::Add | Kind::Sub => {
                let results = [self.result(id, 0), self.result(id, 1)];
                let (a, b) =
                    ([self.value(a, 0), self.value(a, 1)], [self.value(b, 0), self.value(b, 1)]);
                return self.scalar_add64(node.kind, results, a, b);
            }
            Kind::Shl => Op::SLshlB64,
            Kind::LShr => Op::SLshrB64,
            _ => Op::SAshrI64,
        };
        let mut uses = self.scalar_source64(a);
        let amount = self.value(b, 0);
        uses.push(self.scalar_source(amount));
        let results = self.results(id);
        self.emit(op, &results, &uses, Mods::None);
    }

    pub(super) fn scalar_add64(
        &mut self,
        kind: Kind,
        results: [Operand; 2],
        a: [Operand; 2],
        b: [Operand; 2],
    ) {
        let (low, high) = if kind == Kind::Add {
            (Op::SAddU32, Op::SAddcU32)
        } else {
            (Op::SSubU32, Op::SSubbU32)
        };
        self.salu(low, results[0], &[a[0], b[0]]);
        self.salu(high, results[1], &[a[1], b[1]]);
        self.glue();
    }

    pub(super) fn select_symbol(&mut self, id: NodeId) {
        let symbol = match self.dag[id].kind {
            Kind::PcRelative(symbol) => symbol,
            Kind::Symbol(symbol) => {
                let result = self.result(id, 0);
                return self.salu(Op::SMovB32, result, &[Operand::symbol(symbol)]);
            }
            kind => unreachable!("{kind:?} is no symbol"),
        };

        let mut here = [self.temporary(Bank::Scalar), self.temporary(Bank::Scalar)];
        self.emit(Op::SGetpcB64, &joined(here[..].into()), &[], Mods::None);
        if self.target.has_architected_sgprs() {
            here[1] = self.salu_temporary(Op::SSextI32I16, &[here[1]]);
            self.glue();
        }
        let results = [self.result(id, 0), self.result(id, 1)];
        self.salu(Op::SAddU32, results[0], &[here[0], Operand::symbol(symbol)]);
        self.glue();
        let high = Operand::symbol(rgcn_mir::SymbolId::from_u32(symbol.as_u32() + 1));
        self.salu(Op::SAddcU32, results[1], &[here[1], high]);
        self.glue();
    }
}
