//! The intrinsics that each name one vector ALU instruction.

use rgcn_frontend::{Intrinsic, Type, Value};
use rgcn_isa::{Generation, Op, Valu};

use super::{Builder, Result};
use crate::dag::{Kind, NodeId, Nodes, Place, Template, Ty};
use crate::expand::Float;

/// The instructions for a half, a single and a double.
fn by_float(intrinsic: Intrinsic) -> Option<[Option<Op>; 3]> {
    use Op::*;
    Some(match intrinsic {
        Intrinsic::Rcp => [Some(VRcpF16), Some(VRcpF32), Some(VRcpF64)],
        Intrinsic::Rsq => [Some(VRsqF16), Some(VRsqF32), Some(VRsqF64)],
        Intrinsic::HwSqrt => [Some(VSqrtF16), Some(VSqrtF32), Some(VSqrtF64)],
        Intrinsic::Fract => [Some(VFractF16), Some(VFractF32), Some(VFractF64)],
        Intrinsic::FrexpMant => [Some(VFrexpMantF16), Some(VFrexpMantF32), Some(VFrexpMantF64)],
        Intrinsic::DivFixup => [Some(VDivFixupF16), Some(VDivFixupF32), Some(VDivFixupF64)],
        Intrinsic::HwSin => [Some(VSinF16), Some(VSinF32), None],
        Intrinsic::HwCos => [Some(VCosF16), Some(VCosF32), None],
        Intrinsic::HwLog => [Some(VLogF16), Some(VLogF32), None],
        Intrinsic::HwExp2 => [Some(VExpF16), Some(VExpF32), None],
        Intrinsic::FMed3 => [Some(VMed3F16), Some(VMed3F32), None],
        Intrinsic::FMadFtz => [Some(VMadF16), Some(VMadF32), None],
        Intrinsic::LogClamp => [None, Some(VLogClampF32), None],
        _ => return None,
    })
}

/// The instruction of an intrinsic whose operands are its sources, then perhaps a clamp.
fn single(intrinsic: Intrinsic) -> Option<Op> {
    use Op::*;
    Some(match intrinsic {
        Intrinsic::RcpLegacy => VRcpLegacyF32,
        Intrinsic::RsqLegacy => VRsqLegacyF32,
        Intrinsic::FMulLegacy => VMulLegacyF32,
        Intrinsic::FmaLegacy => VFmaLegacyF32,
        Intrinsic::TrigPreop => VTrigPreopF64,
        Intrinsic::CubeId => VCubeidF32,
        Intrinsic::CubeMa => VCubemaF32,
        Intrinsic::CubeSc => VCubescF32,
        Intrinsic::CubeTc => VCubetcF32,
        Intrinsic::CvtPkRtz => VCvtPkrtzF16F32,
        Intrinsic::CvtPkNormI16 => VCvtPknormI16F32,
        Intrinsic::CvtPkNormU16 => VCvtPknormU16F32,
        Intrinsic::CvtPkI16 => VCvtPkI16I32,
        Intrinsic::CvtPkU16 => VCvtPkU16U32,
        Intrinsic::CvtPkU8F32 => VCvtPkU8F32,
        Intrinsic::CvtOffF32I4 => VCvtOffF32I4,
        Intrinsic::SFfbh => VFfbhI32,
        Intrinsic::MulHiI24 => VMulHiI32I24,
        Intrinsic::MulHiU24 => VMulHiU32U24,
        Intrinsic::AlignByte => VAlignbyteB32,
        Intrinsic::Perm => VPermB32,
        Intrinsic::Lerp => VLerpU8,
        Intrinsic::SadU8 => VSadU8,
        Intrinsic::SadHiU8 => VSadHiU8,
        Intrinsic::SadU16 => VSadU16,
        Intrinsic::MsadU8 => VMsadU8,
        Intrinsic::QsadPkU16U8 => VQsadPkU16U8,
        Intrinsic::MqsadPkU16U8 => VMqsadPkU16U8,
        Intrinsic::MbcntLo => VMbcntLoU32B32,
        Intrinsic::MbcntHi => VMbcntHiU32B32,
        Intrinsic::FDot2 => VDot2F32F16,
        Intrinsic::FDot2F16 => VDot2F16F16,
        Intrinsic::FDot2Bf16 => VDot2Bf16Bf16,
        Intrinsic::FDot2F32Bf16 => VDot2F32Bf16,
        Intrinsic::Dot4Fp8Fp8 => VDot4F32Fp8Fp8,
        Intrinsic::Dot4Fp8Bf8 => VDot4F32Fp8Bf8,
        Intrinsic::Dot4Bf8Fp8 => VDot4F32Bf8Fp8,
        Intrinsic::Dot4Bf8Bf8 => VDot4F32Bf8Bf8,
        Intrinsic::SDot2 => VDot2I32I16,
        Intrinsic::UDot2 => VDot2U32U16,
        Intrinsic::SDot4 => VDot4I32I8,
        Intrinsic::UDot4 => VDot4U32U8,
        Intrinsic::SDot8 => VDot8I32I4,
        Intrinsic::UDot8 => VDot8U32U4,
        _ => return None,
    })
}

impl Builder<'_> {
    /// `None` if this is not such an intrinsic.
    pub(super) fn hardware_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
    ) -> Option<Result> {
        use Intrinsic::*;
        if let Some(ops) = by_float(intrinsic) {
            return Some(self.float_instruction(value, intrinsic, ops));
        }
        if let Some(op) = single(intrinsic) {
            return Some(self.single_instruction(value, op));
        }
        Some(match intrinsic {
            FrexpExp => self.frexp_exponent(value),
            RsqClamp => self.map_floats(value, |dag, ty, [a]| {
                let (op, largest) = if ty == Ty::F64 {
                    (Op::VRsqF64, f64::MAX)
                } else {
                    (Op::VRsqF32, f32::MAX.into())
                };
                let root = dag.valu(if ty == Ty::F16 { Op::VRsqF16 } else { op }, &[a]);
                [(Kind::FMin, largest), (Kind::FMax, -largest)].into_iter().fold(
                    root,
                    |bounded, (kind, bound)| {
                        let bound = dag.float_constant(ty, bound);
                        dag.float(kind, ty, bounded, bound, Default::default())
                    },
                )
            }),
            FDivFast => self.map_floats(value, |dag, _, [a, b]| dag.fast_quotient(a, b)),
            DivScale | DivFmas => self.division_step(value, intrinsic),
            MulI24 | MulU24 => self.multiply24(value, intrinsic == MulI24),
            SUDot4 => self.mixed_dot(value, Op::VDot4I32Iu8),
            SUDot8 => self.mixed_dot(value, Op::VDot8I32Iu4),
            MqsadU32U8 => self.quad_differences(value),
            _ => return None,
        })
    }

    fn float_instruction(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
        [half, single, double]: [Option<Op>; 3],
    ) -> Result {
        let stored = self.float_of(self.function.ty(value));
        let (op, working) = match stored {
            Float::Double => (double, stored),
            Float::Half if half.is_some_and(|op| self.target.has(op)) => (half, stored),
            _ => (single, Float::Single),
        };
        let Some(op) = op.filter(|&op| self.target.has(op)) else {
            return self
                .not_on_target(format_args!("instruction for this `llvm.{}`", intrinsic.name()));
        };

        let mut args = [NodeId::UNDEF; 3];
        for (index, arg) in args.iter_mut().enumerate().take(op.uses().len()) {
            let operand = self.operand(value, index)?;
            *arg = self.dag.convert(operand, stored, working);
        }
        let result = match intrinsic {
            Intrinsic::FMed3 => self.dag.median(op, args),
            _ => self.dag.valu(op, &args[..op.uses().len()]),
        };
        let result = self.dag.convert(result, working, stored);
        self.define(value, result)
    }

    fn single_instruction(&mut self, value: Value, op: Op) -> Result {
        // From gfx11 the signed products take the signedness of each source from its `neg` bit.
        let (op, is_signed) = match op {
            Op::VDot4I32I8 if self.target.has(Op::VDot4I32Iu8) => (Op::VDot4I32Iu8, true),
            Op::VDot8I32I4 if self.target.has(Op::VDot8I32Iu4) => (Op::VDot8I32Iu4, true),
            _ => (op, false),
        };
        let count = self.require(op)?.uses().len();
        let mut args = Nodes::new();
        for index in 0..count {
            args.push(self.packed_operand(value, index)?);
        }
        let clamps = self.function.operands(value).len() > count
            && self.function.immediate(value, count) != 0;
        let result = match op {
            Op::VMbcntHiU32B32 if !self.target.is_wave64() => args[1],
            _ => self.dag.valu_with(
                op,
                Valu::NONE.with_clamp(clamps).with_neg(3 * u8::from(is_signed)),
                &args,
            ),
        };
        self.define_packed(value, result)
    }

    fn frexp_exponent(&mut self, value: Value) -> Result {
        let (operand, stored) =
            (self.operand(value, 0)?, self.float_of(self.operand_type(value, 0)));
        let working = self.dag.working(stored);
        let operand = self.dag.convert(operand, stored, working);
        let (_, exponent) = self.dag.raw_frexp(working.storage(), operand);
        self.define(value, exponent)
    }

    fn division_step(&mut self, value: Value, intrinsic: Intrinsic) -> Result {
        let ty = match self.operand_type(value, 0) {
            Type::F32 => Ty::F32,
            Type::F64 => Ty::F64,
            _ => return self.unsupported(format_args!("`llvm.{}` on 16 bits", intrinsic.name())),
        };
        if intrinsic == Intrinsic::DivFmas {
            return self.map_lanes(value, |builder, args| Ok(builder.dag.div_fmas(ty, args)));
        }
        let (a, b) = (self.operand(value, 0)?, self.operand(value, 1)?);
        let (scaled, flag) = self.dag.div_scale(
            ty,
            if self.function.immediate(value, 2) != 0 { a } else { b },
            a,
            b,
        );
        self.define_parts(value, &[scaled, flag])
    }

    fn multiply24(&mut self, value: Value, signed: bool) -> Result {
        let args = [self.operand(value, 0)?, self.operand(value, 1)?];
        let ops = if signed {
            [Op::VMulI32I24, Op::VMulHiI32I24]
        } else {
            [Op::VMulU32U24, Op::VMulHiU32U24]
        };
        let count = self.width(self.function.ty(value))?.dwords();
        let dwords: Nodes = ops[..count].iter().map(|&op| self.dag.valu(op, &args)).collect();
        let product = self.dag.join(&dwords);
        self.define(value, product)
    }

    /// The modifiers of an intrinsic whose operands are a sign and a source, twice, and whose last is a clamp.
    pub(super) fn signs_and_clamp(&self, value: Value) -> Valu {
        let flag = |index: usize| u8::from(self.function.immediate(value, index) != 0);
        Valu::NONE
            .with_neg(flag(0) | flag(2) << 1)
            .with_clamp(flag(self.function.operands(value).len() - 1) == 1)
    }

    fn mixed_dot(&mut self, value: Value, op: Op) -> Result {
        if !self.target.since(Generation::Gfx11) {
            return self.not_on_target("dot products of mixed signs");
        }
        let args = [self.operand(value, 1)?, self.operand(value, 3)?, self.operand(value, 4)?];
        let result = self.dag.valu_with(op, self.signs_and_clamp(value), &args);
        self.define(value, result)
    }

    fn quad_differences(&mut self, value: Value) -> Result {
        let template = Template::new(self.require(Op::VMqsadU32U8)?, Valu::NONE);
        let sums = self.separate_instruction(
            value,
            template,
            &[0, 1, 2].map(|operand| (operand, Place::Vector)),
        )?;
        self.define_packed(value, sums)
    }
}
