//! Floating-point instructions and generic intrinsics.

use std::f64::consts::E;

use rgcn_frontend::{self as ir, BinaryOp, FloatPredicate, Intrinsic, Type, Value};
use rgcn_isa::{Condition, Op};

use super::{Builder, Result};
use crate::dag::{Dag, Flags, Kind, NodeId, Nodes, Ty};
use crate::expand::{Accuracy, Float, Rounding, Width};

/// The IR numbers equal, greater and less from bit 0; the hardware less, equal and greater.
pub fn condition(predicate: FloatPredicate) -> Condition {
    let bits = predicate as u8;
    Condition::from_bits(bits & 8 | (bits & 3) << 1 | (bits & 4) >> 2)
}

impl Builder<'_> {
    #[inline]
    fn float_flags(&self, value: Value) -> Flags {
        let given = self.function[value].flags | self.fast_math;
        let mut flags = Flags::NONE;
        flags.set(
            Flags::CONTRACT,
            given.contains(ir::Flags::CONTRACT) && !self.options.never_contract,
        );
        flags.set(Flags::NO_NANS, given.contains(ir::Flags::NNAN));
        flags.set(Flags::NO_SIGNED_ZEROS, given.contains(ir::Flags::NSZ));
        flags
    }

    fn accuracy(&self, value: Value) -> Accuracy {
        let flags = self.function[value].flags | self.fast_math;
        let steps = [(ir::Flags::ULP_2_5, 2.5), (ir::Flags::ULP_2, 2.0), (ir::Flags::ULP_1, 1.0)];
        Accuracy {
            ulps: steps.into_iter().find(|step| flags.contains(step.0)).map_or(0.0, |step| step.1),
            approximate: flags.contains(ir::Flags::AFN),
            reciprocals: flags.contains(ir::Flags::ARCP),
        }
    }

    /// Applies an operation lane by lane in the given float, converting to and from it.
    fn map_in<const N: usize>(
        &mut self,
        value: Value,
        working: Float,
        operation: impl Fn(&mut Dag, Ty, [NodeId; N]) -> NodeId,
    ) -> Result {
        let stored = self.float_of(self.function.ty(value));
        self.map_lanes(value, |builder, args| {
            let args = args.map(|arg| builder.dag.convert(arg, stored, working));
            let result = operation(builder.dag, working.storage(), args);
            Ok(builder.dag.convert(result, working, stored))
        })
    }

    /// As [`Self::map_in`], in the float that the hardware computes the value's own in.
    pub(super) fn map_floats<const N: usize>(
        &mut self,
        value: Value,
        operation: impl Fn(&mut Dag, Ty, [NodeId; N]) -> NodeId,
    ) -> Result {
        self.map_in(value, self.dag.working(self.float_of(self.function.ty(value))), operation)
    }

    fn has_pairs(&self, ty: Type) -> bool {
        self.types.scalar(ty) == Type::F16
            && self.types.lanes(ty) > 1
            && self.target.has_packed_math()
    }

    /// As [`Self::map_floats`], for an operation that can work on two halves at once.
    fn map_pairs<const N: usize>(
        &mut self,
        value: Value,
        operation: impl Fn(&mut Dag, Ty, [NodeId; N]) -> NodeId,
    ) -> Result {
        match self.has_pairs(self.function.ty(value)) {
            true => self.map_packed(value, |builder, args| operation(builder.dag, Ty::F16x2, args)),
            false => self.map_floats(value, operation),
        }
    }

    /// As [`Self::map_in`] singles, for a function that there is no expansion of for doubles.
    fn map_singles<const N: usize>(
        &mut self,
        value: Value,
        operation: impl Fn(&mut Dag, [NodeId; N], Accuracy) -> NodeId,
    ) -> Result {
        let mut accuracy = self.accuracy(value);
        match self.float_of(self.function.ty(value)) {
            Float::Double => return self.unsupported("this function of a `double`"),
            Float::Half => accuracy.approximate = true,
            _ => {}
        }
        self.map_in(value, Float::Single, |dag, _, args| operation(dag, args, accuracy))
    }

    #[inline]
    pub(super) fn float_binary(&mut self, value: Value, op: BinaryOp) -> Result {
        let flags = self.float_flags(value);
        let operation = |dag: &mut Dag, ty: Ty, [a, b]: [NodeId; 2]| match op {
            BinaryOp::FSub => dag.fsub(ty, a, b, flags),
            _ => dag.float(
                if op == BinaryOp::FAdd { Kind::FAdd } else { Kind::FMul },
                ty,
                a,
                b,
                flags,
            ),
        };
        match op {
            BinaryOp::FDiv | BinaryOp::FRem => self.float_division(value, op, flags),
            _ if self.function.ty(value) == Type::F32 => {
                let args = [self.operand(value, 0)?, self.operand(value, 1)?];
                let node = operation(self.dag, Ty::F32, args);
                self.define(value, node)
            }
            _ => self.map_pairs(value, operation),
        }
    }

    fn float_division(&mut self, value: Value, op: BinaryOp, flags: Flags) -> Result {
        let accuracy = self.accuracy(value);
        if op == BinaryOp::FDiv && self.divides_by_root(value, accuracy) {
            let root = self.function.operands(value)[1];
            let (a, square) = (self.operand(value, 0)?, self.operand(root, 0)?);
            let inverse = self.dag.inverse_root(square, self.accuracy(root).approximate);
            let quotient = self.dag.float(Kind::FMul, Ty::F32, inverse, a, flags);
            return self.define(value, quotient);
        }
        // A quotient just short of a whole number would leave a remainder as large as the divisor.
        let accuracy = if op == BinaryOp::FRem { Default::default() } else { accuracy };
        self.map_floats(value, |dag, ty, [a, b]| {
            let quotient = dag.fdiv(ty, a, b, accuracy, flags);
            if op == BinaryOp::FDiv {
                return quotient;
            }
            let whole = dag.round(Rounding::Truncate, ty, quotient);
            let negated = dag.fneg(ty, whole);
            dag.fma(ty, negated, b, a)
        })
    }

    /// Whether a division of singles may become a product with an inverse root.
    fn divides_by_root(&self, division: Value, accuracy: Accuracy) -> bool {
        let root = self.function.operands(division)[1];
        let may_contract = |value| self.float_flags(value).contains(Flags::CONTRACT);
        let is_loose = || accuracy.ulps >= 2.5 && may_contract(division) && may_contract(root);
        self.function[root].op == ir::Op::Intrinsic(Intrinsic::Sqrt)
            && self.function.ty(division) == Type::F32
            && (accuracy.approximate || is_loose())
    }

    /// A negation or an absolute value, which only touch the sign bit.
    pub(super) fn float_sign(&mut self, value: Value, kind: Kind) -> Result {
        let operation = |dag: &mut Dag, ty, a| {
            if kind == Kind::FNeg { dag.fneg(ty, a) } else { dag.fabs(ty, a) }
        };
        let ty = self.function.ty(value);
        if self.has_pairs(ty) {
            return self.map_packed(value, |builder, [a]| operation(builder.dag, Ty::F16x2, a));
        }
        let storage = self.float_of(ty).storage();
        self.map_lanes(value, |builder, [a]| Ok(operation(builder.dag, storage, a)))
    }

    pub(super) fn compare_floats(
        &mut self,
        ty: Type,
        predicate: FloatPredicate,
        args: [NodeId; 2],
    ) -> NodeId {
        let stored = self.float_of(ty);
        let working = self.dag.working(stored);
        let [a, b] = args.map(|arg| self.dag.convert(arg, stored, working));
        self.dag.compare_floats(working.storage(), condition(predicate), a, b)
    }

    pub(super) fn float_compare(&mut self, value: Value, predicate: FloatPredicate) -> Result {
        let ty = self.operand_type(value, 0);
        self.map_lanes(value, |builder, args| Ok(builder.compare_floats(ty, predicate, args)))
    }

    /// The generic intrinsics on floats. `None` if this is not one.
    pub(super) fn float_intrinsic(&mut self, value: Value, intrinsic: Intrinsic) -> Option<Result> {
        use Intrinsic::*;
        let (flags, ty) = (self.float_flags(value), self.function.ty(value));
        let extreme =
            if matches!(intrinsic, MinNum | MinimumNum | Minimum | ReduceFMin | ReduceFMinimum) {
                Kind::FMin
            } else {
                Kind::FMax
            };
        let is_native_half = self.types.scalar(ty) == Type::F16 && self.target.has_16_bit_alu();
        Some(match intrinsic {
            FAbs => self.float_sign(value, Kind::FAbs),
            Fma => self.fma(value),
            FMulAdd => self.multiply_add(value, flags),
            MinNum | MaxNum | MinimumNum | MaximumNum => self
                .map_pairs(value, |dag, ty, [a, b]| dag.extreme_number(extreme, ty, a, b, flags)),
            Minimum | Maximum => self
                .map_floats(value, |dag, ty, [a, b]| dag.extreme_or_nan(extreme, ty, a, b, flags)),
            Canonicalize => self.map_pairs(value, |dag, ty, [a]| dag.canonicalize(ty, a)),
            CopySign => {
                let storage = self.float_of(ty).storage();
                self.map_lanes(value, |builder, [size, sign]| {
                    Ok(builder.dag.copy_sign(storage, size, sign))
                })
            }
            ArithmeticFence => self.map_lanes(value, |builder, [a]| {
                Ok(builder.dag.map_dwords([a], |dag, [dword]| dag.valu(Op::VMovB32, &[dword])))
            }),
            Sqrt => {
                let accuracy = self.accuracy(value);
                self.map_floats(value, |dag, ty, [a]| dag.sqrt(ty, a, accuracy))
            }
            Floor => self.round(value, Rounding::Floor),
            Ceil => self.round(value, Rounding::Ceiling),
            Trunc => self.round(value, Rounding::Truncate),
            Rint | NearbyInt | RoundEven => self.round(value, Rounding::NearestEven),
            Round => self.round(value, Rounding::NearestAway),
            LRint | LLRint => self.float_to_integer(value, true, |dag, ty, a| {
                dag.round(Rounding::NearestEven, ty, a)
            }),
            LRound | LLRound => self.float_to_integer(value, true, |dag, ty, a| {
                dag.round(Rounding::NearestAway, ty, a)
            }),
            FpToSiSat | FpToUiSat => {
                self.float_to_integer_saturating(value, intrinsic == FpToSiSat)
            }
            Exp2 if is_native_half => {
                self.map_floats(value, |dag, _, [a]| dag.valu(Op::VExpF16, &[a]))
            }
            Log2 if is_native_half => {
                self.map_floats(value, |dag, _, [a]| dag.valu(Op::VLogF16, &[a]))
            }
            Exp2 => self.map_singles(value, |dag, [a], accuracy| dag.exp2(a, accuracy)),
            Log2 => self.map_singles(value, |dag, [a], accuracy| dag.log2(a, accuracy)),
            Exp | Exp10 => self.map_singles(value, |dag, [a], accuracy| {
                dag.exp(if intrinsic == Exp { E } else { 10.0 }, a, accuracy)
            }),
            Log | Log10 => self.map_singles(value, |dag, [a], accuracy| {
                dag.log(if intrinsic == Log { E } else { 10.0 }, a, accuracy)
            }),
            Pow => self.map_singles(value, |dag, [a, b], accuracy| dag.pow(a, b, accuracy)),
            PowI => self.integer_power(value),
            Sin => self.map_singles(value, |dag, [a], _| dag.trigonometric(Op::VSinF32, a)),
            Cos => self.map_singles(value, |dag, [a], _| dag.trigonometric(Op::VCosF32, a)),
            Ldexp => self.ldexp(value),
            Frexp => self.frexp(value),
            IsFpClass | Class => self.class_test(value),
            ConvertFromFp16 => self.convert_floats(value, Float::Half, self.float_of(ty)),
            ConvertToFp16 => {
                self.convert_floats(value, self.float_of(self.operand_type(value, 0)), Float::Half)
            }
            ReduceFAdd => {
                self.reduce_floats(value, |dag, ty, a, b| dag.float(Kind::FAdd, ty, a, b, flags))
            }
            ReduceFMul => {
                self.reduce_floats(value, |dag, ty, a, b| dag.float(Kind::FMul, ty, a, b, flags))
            }
            ReduceFMin | ReduceFMax => self
                .reduce_floats(value, |dag, ty, a, b| dag.extreme_number(extreme, ty, a, b, flags)),
            ReduceFMinimum | ReduceFMaximum => self
                .reduce_floats(value, |dag, ty, a, b| dag.extreme_or_nan(extreme, ty, a, b, flags)),
            _ => return None,
        })
    }

    fn fma(&mut self, value: Value) -> Result {
        let stored = self.float_of(self.function.ty(value));
        let operation = |dag: &mut Dag, ty, [a, b, c]: [NodeId; 3]| dag.fma(ty, a, b, c);
        // In a single, the sum would be rounded twice.
        if self.dag.working(stored) == stored {
            self.map_pairs(value, operation)
        } else {
            self.map_in(value, Float::Double, operation)
        }
    }

    fn multiply_add(&mut self, value: Value, flags: Flags) -> Result {
        let may_fuse = !self.options.never_contract;
        self.map_pairs(value, |dag, ty, [a, b, c]| {
            let has_mad = !dag.keeps_denormals(ty) && dag.target.has(Op::VMadF32);
            if may_fuse && (ty != Ty::F32 || (dag.target.has_fast_fma() && !has_mad)) {
                return dag.fma(ty, a, b, c);
            }
            let product = dag.float(Kind::FMul, ty, a, b, flags);
            dag.float(Kind::FAdd, ty, product, c, flags)
        })
    }

    fn round(&mut self, value: Value, rounding: Rounding) -> Result {
        self.map_floats(value, |dag, ty, [a]| dag.round(rounding, ty, a))
    }

    /// An exponent of any width as a dword that has the same effect.
    fn exponent(&mut self, node: NodeId, width: Width) -> NodeId {
        let mut exponent = node;
        for (kind, bound) in
            [(Kind::SMax, -4096), (Kind::SMin, 4096)].into_iter().filter(|_| width > Width::DWORD)
        {
            let bound = self.dag.integer(width, bound);
            exponent = self.dag.arithmetic(kind, width, exponent, bound);
        }
        self.dag.resize(exponent, width, Width::DWORD, true)
    }

    fn ldexp(&mut self, value: Value) -> Result {
        let (stored, width) =
            (self.float_of(self.function.ty(value)), self.width(self.operand_type(value, 1))?);
        let working = self.dag.working(stored);
        self.map_lanes(value, |builder, [a, exponent]| {
            let (a, exponent) =
                (builder.dag.convert(a, stored, working), builder.exponent(exponent, width));
            let result = builder.dag.ldexp(working.storage(), a, exponent);
            Ok(builder.dag.convert(result, working, stored))
        })
    }

    fn frexp(&mut self, value: Value) -> Result {
        let fields = self.types.fields(self.function.ty(value));
        let (stored, width) = (self.float_of(fields[0].ty), self.width(fields[1].ty)?);
        let working = self.dag.working(stored);
        let lanes = self.parts(self.function.operands(value)[0])?.into_iter().map(|lane| {
            let lane = self.dag.convert(lane, stored, working);
            let (mantissa, exponent) = self.dag.frexp(working.storage(), lane);
            (
                self.dag.convert(mantissa, working, stored),
                self.dag.resize(exponent, Width::DWORD, width, true),
            )
        });
        let (mut parts, exponents): (Nodes, Nodes) = lanes.unzip();
        parts.extend(exponents);
        self.define_parts(value, &parts)
    }

    /// Squares and multiplies, over all the bits of the exponent if it is not a constant.
    fn integer_power(&mut self, value: Value) -> Result {
        let exponent = self.operand(value, 1)?;
        let exponent =
            self.dag.resize(exponent, self.width(self.operand_type(value, 1))?, Width::DWORD, true);
        let (size, is_negative) = (
            self.dag.absolute(Width::DWORD, exponent),
            self.dag.is_negative(Width::DWORD, exponent),
        );
        let accuracy = self.accuracy(value);
        self.map_floats(value, |dag, ty, [mut square]| {
            let one = dag.float_constant(ty, 1.0);
            let mut power = one;
            for bit in 0..64 - dag.limit(size).leading_zeros() {
                let is_set = dag.unpack_element(&[size], Width::BOOL, bit);
                let product = dag.fmul(ty, power, square);
                (power, square) =
                    (dag.select(is_set, product, power), dag.fmul(ty, square, square));
            }
            let inverse = dag.fdiv(ty, one, power, accuracy, Flags::NONE);
            dag.select(is_negative, inverse, power)
        })
    }

    fn class_test(&mut self, value: Value) -> Result {
        let float = self.float_of(self.operand_type(value, 0));
        self.map_lanes(value, |builder, [a, classes]| match builder.dag.as_constant(classes) {
            _ if builder.dag.working(float) == float => {
                Ok(builder.dag.is_class(float.storage(), a, classes))
            }
            Some(classes) => Ok(builder.dag.is_class_by_bits(float, a, classes)),
            None => builder.not_on_target("class test for this type"),
        })
    }

    /// Combines all the lanes of all the operands in order.
    fn reduce_floats(
        &mut self,
        value: Value,
        operation: impl Fn(&mut Dag, Ty, NodeId, NodeId) -> NodeId,
    ) -> Result {
        let stored = self.float_of(self.function.ty(value));
        let working = self.dag.working(stored);
        let mut lanes = Nodes::new();
        for &operand in self.function.operands(value) {
            lanes.extend(self.parts(operand)?);
        }
        let result = lanes.into_iter().reduce(|a, b| {
            let [a, b] = [a, b].map(|lane| self.dag.convert(lane, stored, working));
            let result = operation(self.dag, working.storage(), a, b);
            self.dag.convert(result, working, stored)
        });
        self.define(value, result.unwrap_or(NodeId::UNDEF))
    }
}
