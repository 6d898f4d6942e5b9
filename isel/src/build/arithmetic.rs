//! Integer instructions and intrinsics.

use rgcn_frontend::{self as ir, BinaryOp, IntPredicate, Intrinsic, Type, Value};
use rgcn_isa::{Condition, Op, Valu};

use super::{Builder, Result};
use crate::dag::{Flags, Kind, NodeId, Nodes};
use crate::expand::Width;

/// A predicate's condition, and whether it is signed.
pub fn condition(predicate: IntPredicate) -> (Condition, bool) {
    match predicate {
        IntPredicate::Eq => (Condition::Eq, false),
        IntPredicate::Ne => (Condition::Lg, false),
        IntPredicate::Ugt => (Condition::Gt, false),
        IntPredicate::Uge => (Condition::Ge, false),
        IntPredicate::Ult => (Condition::Lt, false),
        IntPredicate::Ule => (Condition::Le, false),
        IntPredicate::Sgt => (Condition::Gt, true),
        IntPredicate::Sge => (Condition::Ge, true),
        IntPredicate::Slt => (Condition::Lt, true),
        IntPredicate::Sle => (Condition::Le, true),
    }
}

/// The instruction for two 16-bit integers at once, and whether it takes its sources reversed.
fn packed_op(kind: Kind) -> Option<(Op, bool)> {
    Some(match kind {
        Kind::Add => (Op::VPkAddU16, false),
        Kind::Sub => (Op::VPkSubU16, false),
        Kind::Mul => (Op::VPkMulLoU16, false),
        Kind::UMin => (Op::VPkMinU16, false),
        Kind::UMax => (Op::VPkMaxU16, false),
        Kind::SMin => (Op::VPkMinI16, false),
        Kind::SMax => (Op::VPkMaxI16, false),
        Kind::Shl => (Op::VPkLshlrevB16, true),
        Kind::LShr => (Op::VPkLshrrevB16, true),
        Kind::AShr => (Op::VPkAshrrevI16, true),
        _ => return None,
    })
}

fn wrap_flags(flags: ir::Flags) -> Flags {
    let mut kept = Flags::NONE;
    kept.set(Flags::NO_UNSIGNED_WRAP, flags.intersects(ir::Flags::NUW | ir::Flags::DISJOINT));
    kept.set(Flags::NO_SIGNED_WRAP, flags.intersects(ir::Flags::NSW | ir::Flags::DISJOINT));
    kept
}

impl Builder<'_> {
    pub(super) fn integer_binary(&mut self, value: Value, op: BinaryOp) -> Result {
        let kind = match op {
            BinaryOp::Add => Kind::Add,
            BinaryOp::Sub => Kind::Sub,
            BinaryOp::Mul => Kind::Mul,
            BinaryOp::Shl => Kind::Shl,
            BinaryOp::LShr => Kind::LShr,
            BinaryOp::AShr => Kind::AShr,
            BinaryOp::And => Kind::And,
            BinaryOp::Or => Kind::Or,
            BinaryOp::Xor => Kind::Xor,
            _ => return self.division(value, op),
        };
        self.integer_operation(value, kind)
    }

    #[inline]
    fn integer_operation(&mut self, value: Value, kind: Kind) -> Result {
        let inst = &self.function[value];
        if inst.ty == Type::I32 {
            let (a, b) = (self.operand(value, 0)?, self.operand(value, 1)?);
            let node = self.dag.int_with(kind, a, b, wrap_flags(inst.flags));
            return self.define(value, node);
        }

        let width = self.width(inst.ty)?;
        let is_narrow_vector = self.types.lanes(inst.ty) > 1 && matches!(width.0, 8 | 16);
        if is_narrow_vector && matches!(kind, Kind::And | Kind::Or | Kind::Xor) {
            return self.map_packed(value, |builder, [a, b]| builder.dag.int(kind, a, b));
        }
        match packed_op(kind)
            .filter(|_| is_narrow_vector && width.0 == 16 && self.target.has_packed_math())
        {
            Some((op, false)) => {
                self.map_packed(value, |builder, [a, b]| builder.dag.valu(op, &[a, b]))
            }
            Some((op, true)) => {
                self.map_packed(value, |builder, [a, b]| builder.dag.valu(op, &[b, a]))
            }
            None => self
                .map_lanes(value, |builder, [a, b]| Ok(builder.dag.arithmetic(kind, width, a, b))),
        }
    }

    /// Defines a vector of narrow elements dword by dword.
    pub(super) fn map_packed<const N: usize>(
        &mut self,
        value: Value,
        mut operation: impl FnMut(&mut Self, [NodeId; N]) -> NodeId,
    ) -> Result {
        let mut operands = [const { Nodes::new_const() }; N];
        for (dwords, &operand) in operands.iter_mut().zip(self.function.operands(value)) {
            *dwords = self.dwords_of(operand)?;
        }
        let results: Nodes = (0..operands[0].len())
            .map(|index| operation(self, operands.each_ref().map(|dwords| dwords[index])))
            .collect();
        let parts = self.unpack(self.function.ty(value), &results)?;
        self.define_parts(value, &parts)
    }

    fn division(&mut self, value: Value, op: BinaryOp) -> Result {
        let width = self.width(self.function.ty(value))?;
        if width > Width::QWORD {
            return self.unsupported("a division of more than 64 bits");
        }
        self.map_lanes(value, |builder, [a, b]| {
            let (quotient, remainder) =
                builder.dag.divide(matches!(op, BinaryOp::SDiv | BinaryOp::SRem), width, a, b);
            Ok(if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) { quotient } else { remainder })
        })
    }

    pub(super) fn integer_compare(&mut self, value: Value, predicate: IntPredicate) -> Result {
        let ((condition, signed), width) =
            (condition(predicate), self.width(self.operand_type(value, 0))?);
        self.map_lanes(value, |builder, [a, b]| {
            Ok(builder.dag.compare_integers(condition, signed, width, a, b))
        })
    }

    /// The generic intrinsics on integers. `None` if this is not one.
    pub(super) fn integer_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
    ) -> Option<Result> {
        use Intrinsic::*;
        Some(match intrinsic {
            SMin => self.integer_operation(value, Kind::SMin),
            SMax => self.integer_operation(value, Kind::SMax),
            UMin => self.integer_operation(value, Kind::UMin),
            UMax => self.integer_operation(value, Kind::UMax),
            Abs => self.map_integers(value, |dag, width, [a]| dag.absolute(width, a)),
            Expect => self.map_integers(value, |_, _, [a]| a),
            CtPop => self.map_integers(value, |dag, width, [a]| dag.count_ones(width, a)),
            Ctlz | Cttz => self.map_integers(value, |dag, width, [a, poison]| {
                dag.count_zeros(intrinsic == Ctlz, width, a, poison == NodeId::TRUE)
            }),
            BitReverse | BSwap => self
                .map_integers(value, |dag, width, [a]| dag.reverse(intrinsic == BSwap, width, a)),
            FShl | FShr => self.funnel_shift(value, intrinsic == FShl),
            SAddSat | UAddSat => self.saturating(value, Kind::Add, intrinsic == SAddSat),
            SSubSat | USubSat => self.saturating(value, Kind::Sub, intrinsic == SSubSat),
            SShlSat | UShlSat => self.saturating(value, Kind::Shl, intrinsic == SShlSat),
            SAddOverflow | UAddOverflow => {
                self.with_overflow(value, Kind::Add, intrinsic == SAddOverflow)
            }
            SSubOverflow | USubOverflow => {
                self.with_overflow(value, Kind::Sub, intrinsic == SSubOverflow)
            }
            SMulOverflow | UMulOverflow => {
                self.with_overflow(value, Kind::Mul, intrinsic == SMulOverflow)
            }
            SCmp | UCmp => self.three_way(value, intrinsic == SCmp),
            UBfe | SBfe if self.function.ty(value) == Type::I32 => {
                self.map_integers(value, |dag, _, args| dag.extract_bits(intrinsic == SBfe, args))
            }
            ReduceAdd => self.reduce_integers(value, Kind::Add),
            ReduceMul => self.reduce_integers(value, Kind::Mul),
            ReduceAnd => self.reduce_integers(value, Kind::And),
            ReduceOr => self.reduce_integers(value, Kind::Or),
            ReduceXor => self.reduce_integers(value, Kind::Xor),
            ReduceSMin => self.reduce_integers(value, Kind::SMin),
            ReduceSMax => self.reduce_integers(value, Kind::SMax),
            ReduceUMin => self.reduce_integers(value, Kind::UMin),
            ReduceUMax => self.reduce_integers(value, Kind::UMax),
            _ => return None,
        })
    }

    /// Applies an operation lane by lane, with the width of the first operand.
    fn map_integers<const N: usize>(
        &mut self,
        value: Value,
        operation: impl Fn(&mut crate::dag::Dag, Width, [NodeId; N]) -> NodeId,
    ) -> Result {
        let width = self.width(self.operand_type(value, 0))?;
        self.map_lanes(value, |builder, args| Ok(operation(builder.dag, width, args)))
    }

    fn funnel_shift(&mut self, value: Value, left: bool) -> Result {
        let width = self.width(self.function.ty(value))?;
        if width > Width::QWORD && !width.0.is_power_of_two() {
            return self.unsupported(format_args!("a funnel shift of {} bits", width.0));
        }
        self.map_integers(value, |dag, width, args| dag.funnel(left, width, args))
    }

    fn saturating(&mut self, value: Value, kind: Kind, signed: bool) -> Result {
        let op = match (kind, signed) {
            (Kind::Add, false) => Some(Op::VPkAddU16),
            (Kind::Sub, false) => Some(Op::VPkSubU16),
            (Kind::Add, true) => Some(Op::VPkAddI16),
            (Kind::Sub, true) => Some(Op::VPkSubI16),
            _ => None,
        };
        if let Some(op) = op.filter(|&op| {
            self.types.scalar_bits(self.function.ty(value)) == 16 && self.target.has(op)
        }) {
            return self.map_packed(value, |builder, args: [NodeId; 2]| {
                builder.dag.valu_with(op, Valu::NONE.with_clamp(true), &args)
            });
        }
        self.map_integers(value, |dag, width, [a, b]| dag.saturating(kind, signed, width, a, b))
    }

    fn three_way(&mut self, value: Value, signed: bool) -> Result {
        let result = self.width(self.function.ty(value))?;
        self.map_integers(value, |dag, width, [a, b]| {
            let order = dag.three_way(signed, width, a, b);
            dag.resize(order, Width::DWORD, result, true)
        })
    }

    fn with_overflow(&mut self, value: Value, kind: Kind, signed: bool) -> Result {
        let (operands, width) =
            (self.function.operands(value), self.width(self.operand_type(value, 0))?);
        let lanes = self.parts(operands[0])?.into_iter().zip(self.parts(operands[1])?);
        let (mut results, flags): (Nodes, Nodes) =
            lanes.map(|(a, b)| self.dag.checked(kind, signed, width, a, b)).unzip();
        results.extend(flags);
        self.define_parts(value, &results)
    }

    fn reduce_integers(&mut self, value: Value, kind: Kind) -> Result {
        let (width, lanes) =
            (self.width(self.function.ty(value))?, self.parts(self.function.operands(value)[0])?);
        let result = lanes.into_iter().reduce(|a, b| self.dag.arithmetic(kind, width, a, b));
        self.define(value, result.unwrap_or(NodeId::UNDEF))
    }
}
