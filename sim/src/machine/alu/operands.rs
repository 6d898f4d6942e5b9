//! Reading a vector instruction's sources through their modifiers, and writing its result.

use rgcn_isa::{DppFlags, Mods, Operand, Select, Type, Unused};

use crate::machine::wave::Wave;
use crate::model::bits::{mask, signed};
use crate::model::float::Format;
use crate::model::lanes::{self, LANES, PerLane, has};

/// The bits of an operand of this type.
pub fn width(ty: Type) -> u32 {
    match ty {
        Type::B16 | Type::F16 | Type::Bf16 => 16,
        Type::B64 | Type::I64 | Type::F64 => 64,
        _ => 32,
    }
}

pub fn format(ty: Type) -> Option<Format> {
    match ty {
        Type::F16 => Some(Format::Half),
        Type::Bf16 => Some(Format::Brain),
        Type::F32 => Some(Format::Single),
        Type::F64 => Some(Format::Double),
        _ => None,
    }
}

/// A source, and what is done to its bits on the way in.
#[derive(Clone, Copy)]
pub struct Source {
    pub operand: Operand,
    /// The type by which a constant is expanded.
    pub constant_type: Type,
    /// The type of what the operation sees.
    pub ty: Type,
    /// The first bit and the width of the part that is read.
    pub part: (u32, u32),
    pub sign_extend: bool,
    /// The bits that `abs` clears and `neg` then flips.
    pub clear: u64,
    pub flip: u64,
}

impl Source {
    pub fn plain(operand: Operand, ty: Type) -> Source {
        Source {
            operand,
            constant_type: ty,
            ty,
            part: (0, width(ty)),
            sign_extend: false,
            clear: 0,
            flip: 0,
        }
    }

    #[must_use]
    pub fn with_signs(self, abs: bool, neg: bool) -> Source {
        let sign = 1 << (width(self.ty) - 1);
        Source { clear: if abs { sign } else { 0 }, flip: if neg { sign } else { 0 }, ..self }
    }

    #[must_use]
    pub fn with_half(self, high: bool) -> Source {
        Source { part: (if high { 16 } else { 0 }, 16), ..self }
    }

    /// The registers' or the constant's bits, in every lane.
    pub fn fetch(&self, wave: &Wave, literal: u32) -> PerLane<u64> {
        match self.operand {
            operand if operand.is_off() => [0; LANES],
            operand if self.ty == Type::Mask => {
                let mask = wave.lane_mask(operand, literal);
                std::array::from_fn(|lane| mask >> lane & 1)
            }
            operand if operand.is_vgpr() => wave.vector(operand),
            operand => [wave.scalar(operand, self.constant_type, literal); LANES],
        }
    }

    pub fn modify(&self, values: &mut [u64]) {
        let (shift, bits) = self.part;
        let keep = mask(width(self.ty)) & !self.clear;
        if self.sign_extend {
            values
                .iter_mut()
                .for_each(|value| *value = signed(*value >> shift, bits) as u64 & keep);
        } else {
            let keep = keep & mask(bits);
            values.iter_mut().for_each(|value| *value = *value >> shift & keep ^ self.flip);
        }
    }
}

/// Applies a DPP control to source 0. Returns the lanes that go on to write.
pub fn shuffle(mods: Mods, wave: &Wave, values: &mut PerLane<u64>) -> u64 {
    let (exec, original) = (wave.exec(), *values);
    let mut writing = exec;
    for lane in lanes::each(exec) {
        let (source, fetch_inactive, reads_zero) = match mods {
            Mods::Dpp(_, dpp) => (
                lanes::dpp_source(dpp.control.into(), lane, wave.size),
                dpp.flags.contains(DppFlags::FETCH_INACTIVE),
                dpp.flags.contains(DppFlags::BOUND_CTRL),
            ),
            Mods::Dpp8(_, dpp) => {
                (Some(lanes::dpp8_source(dpp.lanes(), lane)), dpp.fetch_inactive, true)
            }
            _ => return exec,
        };
        match source.filter(|&source| fetch_inactive || has(exec, source)) {
            Some(source) => values[lane] = original[source],
            None if reads_zero => values[lane] = 0,
            None => writing &= !(1 << lane),
        }
    }
    match mods {
        Mods::Dpp(_, dpp) => {
            writing & lanes::dpp_enabled(dpp.row_mask().into(), dpp.bank_mask().into())
        }
        _ => writing,
    }
}

/// Where a result goes.
#[derive(Clone, Copy)]
pub struct Destination {
    pub operand: Operand,
    pub ty: Type,
    pub part: Select,
    pub unused: Unused,
}

impl Destination {
    pub fn write(&self, wave: &mut Wave, lanes: u64, values: &PerLane<u64>) {
        if !self.operand.is_vgpr() {
            return wave.set_scalar(self.operand, values[0]);
        }
        if self.part == Select::Dword {
            return wave.set_vector(self.operand, lanes, values);
        }
        let (shift, bits) = self.part.bits();
        let register = wave.vgpr_mut(self.operand.number());
        for lane in lanes::each(lanes) {
            let part = (values[lane] & mask(bits)) << shift;
            register[lane] = match self.unused {
                Unused::Pad => part,
                Unused::SignExtend => signed(part, shift + bits) as u64,
                Unused::Preserve => u64::from(register[lane]) & !(mask(bits) << shift) | part,
            } as u32;
        }
    }
}
