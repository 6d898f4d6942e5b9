//! Conversions between floats, and between floats and integers.

use rgcn_isa::{CompareType, Condition, Op};

use super::{Rounding, Width};
use crate::dag::{Dag, Flags, Kind, NodeId, Ty};

/// A float as the IR stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    Half,
    Brain,
    Single,
    Double,
}

impl Float {
    /// The type whose sign bit is where this one's is.
    pub fn storage(self) -> Ty {
        match self {
            Self::Half | Self::Brain => Ty::F16,
            Self::Single => Ty::F32,
            Self::Double => Ty::F64,
        }
    }
}

impl Dag {
    /// The float in which the hardware computes with this one.
    pub fn working(&self, float: Float) -> Float {
        match float {
            Float::Half if self.target.has_16_bit_alu() => float,
            Float::Half | Float::Brain => Float::Single,
            _ => float,
        }
    }

    pub fn convert(&mut self, value: NodeId, from: Float, to: Float) -> NodeId {
        match (from, to) {
            _ if from == to => value,
            (Float::Half, Float::Single) => match self.as_float(Ty::F16, value) {
                Some(constant) if constant.abs() >= 1e-4 => self.float_constant(Ty::F32, constant),
                _ => self.valu(Op::VCvtF32F16, &[value]),
            },
            (Float::Brain, Float::Single) => self.int_imm(Kind::Shl, value, 16),
            (Float::Single, Float::Half) => self.valu(Op::VCvtF16F32, &[value]),
            (Float::Single, Float::Brain) => self.round_to_brain(value),
            (Float::Single, Float::Double) => self.valu(Op::VCvtF64F32, &[value]),
            (Float::Double, Float::Single) => self.valu(Op::VCvtF32F64, &[value]),
            _ => {
                let single = match from {
                    Float::Double => self.round_to_odd(value),
                    _ => self.convert(value, from, Float::Single),
                };
                self.convert(single, Float::Single, to)
            }
        }
    }

    fn round_to_brain(&mut self, value: NodeId) -> NodeId {
        let is_odd = self.field(value, 16, 1, false);
        let rounded = self.int(Kind::Add, value, is_odd);
        let rounded = self.int_imm(Kind::Add, rounded, 0x7fff);
        let quiet = self.int_imm(Kind::Or, value, 1 << 22);
        let is_nan = self.compare(CompareType::F32, Condition::U, value, value);
        let bits = self.select(is_nan, quiet, rounded);
        self.int_imm(Kind::LShr, bits, 16)
    }

    /// A double as a single whose last bit is set if any was lost, so that it can be rounded again.
    fn round_to_odd(&mut self, value: NodeId) -> NodeId {
        let nearest = self.valu(Op::VCvtF32F64, &[value]);
        let back = self.valu(Op::VCvtF64F32, &[nearest]);
        let is_inexact = self.compare(CompareType::F64, Condition::Lg, back, value);
        let (size, size_back) = (self.fabs(Ty::F64, value), self.fabs(Ty::F64, back));
        let went_up = self.compare(CompareType::F64, Condition::Gt, size_back, size);
        let (excess, sticky) = (self.flag_value(went_up, 1), self.flag_value(is_inexact, 1));
        let truncated = self.int(Kind::Sub, nearest, excess);
        self.int(Kind::Or, truncated, sticky)
    }

    /// From an integer of at most 64 bits.
    pub fn integer_to_float(
        &mut self,
        value: NodeId,
        width: Width,
        signed: bool,
        to: Float,
    ) -> NodeId {
        let mut value = self.clean(value, width, signed);
        if let Some(narrow) = self.narrowed(value, signed) {
            value = narrow;
        }
        if let (Some([condition, set, NodeId::ZERO]), Float::Single) =
            (self.matches(value, Kind::Select), to)
            && self.as_constant(set).is_some()
        {
            let set = self.integer_to_float(set, Width::DWORD, signed, to);
            return self.select(condition, set, NodeId::ZERO);
        }

        if let (Some(bits), Float::Single) = (self.as_constant(value), to) {
            return self.constant(if signed { bits as i32 as f32 } else { bits as f32 }.to_bits());
        }

        // The unsigned conversion has more ways to fold its source.
        let signed = signed && !(self[value].dwords == 1 && self.fits(value, 31));
        // What a single cannot hold exactly is infinite as a half.
        let needs_double = to == Float::Double || (to == Float::Brain && width.0 > 24);
        let (result, from) = match (self[value].dwords, needs_double) {
            (1, false) => (
                self.valu(if signed { Op::VCvtF32I32 } else { Op::VCvtF32U32 }, &[value]),
                Float::Single,
            ),
            (1, true) => (
                self.valu(if signed { Op::VCvtF64I32 } else { Op::VCvtF64U32 }, &[value]),
                Float::Double,
            ),
            _ if to == Float::Double => (self.qword_to_double(value, signed), to),
            _ => (self.qword_to_single(value, signed, to == Float::Brain), Float::Single),
        };
        self.convert(result, from, to)
    }

    fn qword_to_double(&mut self, value: NodeId, signed: bool) -> NodeId {
        let (low, high) = self.halves(value);
        let high = self.valu(if signed { Op::VCvtF64I32 } else { Op::VCvtF64U32 }, &[high]);
        let (low, scale) =
            (self.valu(Op::VCvtF64U32, &[low]), self.float_constant(Ty::F64, 2f64.powi(32)));
        self.fma(Ty::F64, high, scale, low)
    }

    /// Moves the leading bits into one dword, with a sticky bit for the rest. If the result is to
    /// be rounded again, it keeps few enough to be exact.
    fn qword_to_single(&mut self, value: NodeId, signed: bool, rounds_again: bool) -> NodeId {
        let size = if signed { self.absolute(Width::QWORD, value) } else { value };
        let top = self.dword(size, 1);
        let mut zeros = self.count_zeros(true, Width::DWORD, top, false);
        if rounds_again {
            let all = self.count_zeros(true, Width::QWORD, size, false);
            zeros = self.dword(all, 0);
        }
        let shifted = self.int64(Kind::Shl, size, zeros);
        let (mut lost, mut kept) = self.halves(shifted);
        let mut exponent = self.constant(32);
        if rounds_again {
            let more = self.int_imm(Kind::And, kept, 0xff);
            (lost, kept, exponent) = (
                self.int(Kind::Or, lost, more),
                self.int_imm(Kind::LShr, kept, 8),
                self.constant(40),
            );
        }
        let sticky = self.int_imm(Kind::UMin, lost, 1);
        let kept = self.int(Kind::Or, kept, sticky);
        let (float, exponent) =
            (self.valu(Op::VCvtF32U32, &[kept]), self.int(Kind::Sub, exponent, zeros));
        let result = self.valu(Op::VLdexpF32, &[float, exponent]);
        if !signed {
            return result;
        }
        let sign = self.dword(value, 1);
        self.blend(0x7fff_ffff, result, sign)
    }

    /// From a single or a double to an integer of at most 64 bits.
    pub fn float_to_integer(
        &mut self,
        ty: Ty,
        value: NodeId,
        width: Width,
        signed: bool,
    ) -> NodeId {
        let to_dword = |signed: bool| match (ty, signed) {
            (Ty::F64, true) => Op::VCvtI32F64,
            (Ty::F64, false) => Op::VCvtU32F64,
            (_, true) => Op::VCvtI32F32,
            (_, false) => Op::VCvtU32F32,
        };
        if width <= Width::DWORD {
            let dword = self.valu(to_dword(signed), &[value]);
            return self.resize(dword, Width::DWORD, width, signed);
        }

        // A single's low dword is not exact for a negative value, so that goes by its size.
        let by_size = signed && ty == Ty::F32;
        let whole = self.round(Rounding::Truncate, ty, value);
        let whole = if by_size { self.fabs(ty, whole) } else { whole };
        let (down, up) =
            (self.float_constant(ty, 2f64.powi(-32)), self.float_constant(ty, -2f64.powi(32)));
        let scaled = self.float(Kind::FMul, ty, whole, down, Flags::NONE);
        let high = self.round(Rounding::Floor, ty, scaled);
        let low = self.fma(ty, high, up, whole);
        let (low, high) =
            (self.valu(to_dword(false), &[low]), self.valu(to_dword(signed && !by_size), &[high]));
        let result = self.pair(low, high);
        if !by_size {
            return result;
        }
        let sign = self.int_imm(Kind::AShr, value, 31);
        let sign = self.pair(sign, sign);
        self.negate_if(Width::QWORD, result, sign)
    }

    /// As [`Self::float_to_integer`], but stops at the ends of the range and gives 0 for NaN.
    pub fn float_to_integer_saturating(
        &mut self,
        ty: Ty,
        value: NodeId,
        width: Width,
        signed: bool,
    ) -> NodeId {
        let mut result = self.float_to_integer(ty, value, width, signed);
        if width == Width::DWORD {
            return result;
        }
        let top = 2f64.powi((width.0 - u32::from(signed)) as i32);
        for (condition, bound, largest) in
            [(Condition::Ge, top, true), (Condition::Le, if signed { -top } else { 0.0 }, false)]
        {
            let (is_past, limit) = (
                self.compare_float_imm(ty, condition, value, bound),
                self.extreme(width, signed, largest),
            );
            result = self.select(is_past, limit, result);
        }
        let (is_nan, zero) =
            (self.compare_floats(ty, Condition::U, value, value), self.integer(width, 0));
        self.select(is_nan, zero, result)
    }
}
