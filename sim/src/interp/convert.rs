//! Conversions from and to floats.

use rgcn_frontend::{CastOp, Flags};

use super::integer::Width;
use super::operation::{Evaluated, Operation};
use super::shape::format_of;
use crate::model::float::{Format, ldexp};

impl Operation<'_, '_, '_> {
    /// Rounds with `round`. A result that does not fit is poison, or with `saturates` the nearest.
    pub fn to_integer(&self, is_signed: bool, saturates: bool, round: fn(f64) -> f64) -> Evaluated {
        let bits = self.types().scalar_bits(self.inst.ty);
        if bits > 128 {
            return self.unsupported("arithmetic on more than 128 bits");
        }
        let end = ldexp(1.0, bits as i32 - i32::from(is_signed));
        let (least, most) =
            if is_signed { (-end, Width(bits).mask() >> 1) } else { (0.0, Width(bits).mask()) };
        Ok(self.floats_to_bits(bits, &|value, _, _| match round(value) {
            value if value >= least && value < end => {
                Some(if is_signed { value as i128 as u128 } else { value as u128 })
            }
            _ if !saturates => None,
            value if value >= end => Some(most),
            value => Some(if value.is_nan() { 0 } else { least as i128 as u128 }),
        }))
    }

    pub fn convert(&mut self, op: CastOp) -> Evaluated {
        match op {
            CastOp::FpToSi | CastOp::FpToUi => {
                self.to_integer(op == CastOp::FpToSi, false, f64::trunc)
            }
            CastOp::SiToFp | CastOp::UiToFp => {
                let (format, width) = (
                    format_of(self.types(), self.inst.ty).expect("the result is a float"),
                    self.width(0),
                );
                let must_be_positive = self.inst.flags.contains(Flags::NNEG);
                self.integers(&|a, _, _| {
                    let is_negative =
                        width.signed(a) < 0 && (op == CastOp::SiToFp || must_be_positive);
                    let magnitude = if is_negative { width.signed(a).unsigned_abs() } else { a };
                    let value = if matches!(format, Format::Single | Format::Brain) {
                        f64::from(magnitude as f32)
                    } else {
                        magnitude as f64
                    };
                    (!(is_negative && must_be_positive))
                        .then(|| format.encode(if is_negative { -value } else { value }).into())
                })
            }
            // Between bfloat and single precision only bits move or are rounded off.
            _ if self.format() == Format::Brain => {
                let format = format_of(self.types(), self.inst.ty).expect("the result is a float");
                self.integers(&|a, _, _| {
                    Some(if format == Format::Single {
                        a << 16
                    } else {
                        format.encode(Format::Brain.decode(a as u64)).into()
                    })
                })
            }
            _ if self.format() == Format::Double && self.has(Flags::AFN) => {
                Ok(self.approximate(&[&|a, _, _| a, &|a, _, _| f64::from(a as f32)], None))
            }
            _ => Ok(self.floats(&|a, _, _| a)),
        }
    }
}
