//! The matrix instructions, and the 8-bit floats that came with those of gfx12.

use rgcn_frontend::{AddressSpace, Intrinsic, Value};
use rgcn_isa::{Memory, Op, Valu};
use smallvec::SmallVec;

use super::buffer::OFF;
use super::{Builder, Result};
use crate::dag::{NodeId, Output, Place, Template};
use crate::expand::Width;

fn product(intrinsic: Intrinsic) -> Option<Op> {
    use {Intrinsic::*, Op::*};
    Some(match intrinsic {
        WmmaF32F16 => VWmmaF3216x16x16F16,
        WmmaF32Bf16 => VWmmaF3216x16x16Bf16,
        WmmaF16F16 | WmmaF16F16Tied => VWmmaF1616x16x16F16,
        WmmaBf16Bf16 | WmmaBf16Bf16Tied => VWmmaBf1616x16x16Bf16,
        WmmaI32Iu8 => VWmmaI3216x16x16Iu8,
        WmmaI32Iu4 => VWmmaI3216x16x16Iu4,
        WmmaI32Iu4K32 => VWmmaI3216x16x32Iu4,
        WmmaFp8Fp8 => VWmmaF3216x16x16Fp8Fp8,
        WmmaFp8Bf8 => VWmmaF3216x16x16Fp8Bf8,
        WmmaBf8Fp8 => VWmmaF3216x16x16Bf8Fp8,
        WmmaBf8Bf8 => VWmmaF3216x16x16Bf8Bf8,
        SparseF32F16 => VSwmmacF3216x16x32F16,
        SparseF32Bf16 => VSwmmacF3216x16x32Bf16,
        SparseF16F16 => VSwmmacF1616x16x32F16,
        SparseBf16Bf16 => VSwmmacBf1616x16x32Bf16,
        SparseFp8Fp8 => VSwmmacF3216x16x32Fp8Fp8,
        SparseFp8Bf8 => VSwmmacF3216x16x32Fp8Bf8,
        SparseBf8Fp8 => VSwmmacF3216x16x32Bf8Fp8,
        SparseBf8Bf8 => VSwmmacF3216x16x32Bf8Bf8,
        SparseIu8 => VSwmmacI3216x16x32Iu8,
        SparseIu4 => VSwmmacI3216x16x32Iu4,
        SparseIu4K64 => VSwmmacI3216x16x64Iu4,
        _ => return None,
    })
}

impl Builder<'_> {
    /// `None` if this is not such an intrinsic.
    pub(super) fn matrix_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
    ) -> Option<Result> {
        use Intrinsic::*;
        let result = match intrinsic {
            CvtF32Fp8 => self.widen_byte(value, Op::VCvtF32Fp8),
            CvtF32Bf8 => self.widen_byte(value, Op::VCvtF32Bf8),
            CvtPkF32Fp8 => self.widen_two_bytes(value, Op::VCvtPkF32Fp8),
            CvtPkF32Bf8 => self.widen_two_bytes(value, Op::VCvtPkF32Bf8),
            CvtPkFp8F32 => self.narrow_to_two_bytes(value, Op::VCvtPkFp8F32),
            CvtPkBf8F32 => self.narrow_to_two_bytes(value, Op::VCvtPkBf8F32),
            CvtSrFp8F32 => self.narrow_stochastically(value, Op::VCvtSrFp8F32),
            CvtSrBf8F32 => self.narrow_stochastically(value, Op::VCvtSrBf8F32),
            GlobalLoadTr64 => self.load_transposed(value, Op::GlobalLoadTrB64, 2),
            GlobalLoadTr128 => self.load_transposed(value, Op::GlobalLoadTrB128, 4),
            _ => self.multiply_matrices(value, product(intrinsic)?),
        };
        Some(result.and_then(|node| self.define_packed(value, node)))
    }

    /// The sum is made in place, and so overlaps no other source.
    fn multiply_matrices(&mut self, value: Value, op: Op) -> Result<NodeId> {
        let is_sparse = op.name().starts_with("v_swmmac");
        let count = self.function.operands(value).len();
        let flag = |index: usize| u8::from(self.function.immediate(value, index) != 0);
        let ([a, b, sum], mods) = match count - usize::from(is_sparse) {
            3 => ([0, 1, 2], Valu::NONE),
            4 => ([0, 1, 2], Valu::NONE.with_op_sel(4 * flag(3))),
            _ => ([1, 3, 4], self.signs_and_clamp(value)),
        };
        let wanted = self.require(op)?.matrix_dwords(&self.target);
        let given =
            [sum, a, b].map(|index| self.types.bits(self.operand_type(value, index)).div_ceil(32));
        if given != wanted[..3] {
            let (cpu, lanes, [sum, a, b, _]) =
                (self.target.name(), self.target.wave_size(), wanted);
            return self.error(format!(
                "on {cpu} with {lanes} lanes, this takes factors of {a} and {b} dwords and a sum of {sum}"
            ));
        }
        let mut places = SmallVec::<[_; 4]>::from_slice(&[(a, Place::Vector), (b, Place::Vector)]);
        places.extend(is_sparse.then_some((sum + 1, Place::Vector)));
        places.push((sum, if is_sparse { Place::TiedUnseen } else { Place::Tied }));
        self.separate_instruction(value, Template::new(op, mods), &places)
    }

    /// An instruction on tuples whose result overlaps no source that is not tied to it.
    pub(super) fn separate_instruction(
        &mut self,
        value: Value,
        template: Template,
        places: &[(usize, Place)],
    ) -> Result<NodeId> {
        let mut args = SmallVec::<[_; 4]>::new();
        for &(operand, place) in places {
            args.push((self.packed_operand(value, operand)?, place));
        }
        let dwords = Width(self.types.bits(self.function.ty(value))).dwords() as u8;
        Ok(self.dag.machine(
            Template { separate: true, ..template.giving(Output::PerLane) },
            dwords,
            &args,
        ))
    }

    fn convert_bytes(
        &mut self,
        op: Op,
        op_sel: u8,
        dwords: u8,
        args: &[(NodeId, Place)],
    ) -> Result<NodeId> {
        let template = Template::new(self.require(op)?, Valu::NONE.with_op_sel(op_sel));
        Ok(self.dag.machine(template, dwords, args))
    }

    fn widen_byte(&mut self, value: Value, op: Op) -> Result<NodeId> {
        let (bytes, which) = (self.operand(value, 0)?, self.function.immediate(value, 1) as u8 & 3);
        self.convert_bytes(op, which >> 1 | (which & 1) << 1, 1, &[(bytes, Place::Vector)])
    }

    fn widen_two_bytes(&mut self, value: Value, op: Op) -> Result<NodeId> {
        let (bytes, is_high) = (self.operand(value, 0)?, self.function.immediate(value, 1) != 0);
        let bytes = self.dag.bits_from(bytes, 16 * u32::from(is_high));
        self.convert_bytes(op, 0, 2, &[(bytes, Place::Vector)])
    }

    fn narrow_to_two_bytes(&mut self, value: Value, op: Op) -> Result<NodeId> {
        let args =
            [(self.operand(value, 0)?, Place::Vector), (self.operand(value, 1)?, Place::Vector)];
        let (new, old) = (self.convert_bytes(op, 0, 1, &args)?, self.operand(value, 2)?);
        if self.function.immediate(value, 3) != 0 {
            return Ok(self.dag.pack(old, new));
        }
        let kept = self.dag.bits_from(old, 16);
        Ok(self.dag.pack(new, kept))
    }

    fn narrow_stochastically(&mut self, value: Value, op: Op) -> Result<NodeId> {
        let args = [
            (self.operand(value, 0)?, Place::Vector),
            (self.operand(value, 1)?, Place::Vector),
            (self.operand(value, 2)?, Place::TiedUnseen),
        ];
        self.convert_bytes(op, (self.function.immediate(value, 3) as u8 & 3) << 2, 1, &args)
    }

    /// `dwords` is the size of the result in a wave of 32 lanes.
    fn load_transposed(&mut self, value: Value, op: Op, dwords: u32) -> Result<NodeId> {
        let dwords = dwords * 32 / self.target.wave_size();
        if self.types.address_space(self.operand_type(value, 0)) != Some(AddressSpace::GLOBAL)
            || self.types.bits(self.function.ty(value)) != 32 * dwords
        {
            return self.error(format!("this loads {dwords} dwords from global memory"));
        }
        let template = Template::new(self.require(op)?, Memory::default()).giving(Output::PerLane);
        let (template, address) =
            (self.order_resource_access(template, op, false), self.operand(value, 0)?);
        Ok(self.dag.machine(template, dwords as u8, &[OFF, (address, Place::Vector), OFF]))
    }
}
