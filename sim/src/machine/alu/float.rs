//! What the floating-point operations compute, by the stem of their name.
//!
//! Integer operands and results pass through as numbers, which an `f64` holds exactly. So every
//! plain conversion is the identity, and the operand types do the rest.

use crate::model::bits::{self, field, saturate, signed};
use crate::model::float::{Arithmetic, Format, frexp, ldexp};
use crate::model::math::{
    self, Transcendental::*, legacy_factors, max, maximum, min, minimum, normalise,
};

/// Takes the arithmetic of the first operand, and three operands.
pub type FloatFn = fn(Arithmetic, f64, f64, f64) -> f64;

/// Whether the operation flushes denormals in every mode. Its product is rounded too.
pub fn is_unfused(stem: &str) -> bool {
    matches!(stem, "mad" | "mac" | "madak" | "madmk" | "mad_legacy" | "mac_legacy")
}

/// Whether the operation returns one of its operands.
pub fn is_selection(stem: &str) -> bool {
    matches!(
        stem,
        "min"
            | "max"
            | "min3"
            | "max3"
            | "med3"
            | "minmax"
            | "maxmin"
            | "min_legacy"
            | "max_legacy"
    )
}

pub fn lookup(name: &str, stem: &str) -> Option<FloatFn> {
    conversion(name).or_else(|| arithmetic(name, stem)).or_else(|| transcendental(stem))
}

fn arithmetic(name: &str, stem: &str) -> Option<FloatFn> {
    Some(match stem {
        "add" => |_, a, b, _| a + b,
        "sub" => |_, a, b, _| a - b,
        "subrev" => |_, a, b, _| b - a,
        "mul" => |_, a, b, _| a * b,
        "mul_legacy" => |_, a, b, _| {
            let (a, b) = legacy_factors(a, b);
            a * b
        },
        "mad_legacy" | "mac_legacy" if name.ends_with("f32") => |f, a, b, c| {
            let (a, b) = legacy_factors(a, b);
            f.settle(a * b) + c
        },
        "fma_legacy" | "fmac_legacy" if name.ends_with("f32") => |f, a, b, c| {
            let (a, b) = legacy_factors(a, b);
            f.format.fma(a, b, c)
        },
        _ if is_unfused(stem) => |f, a, b, c| f.settle(a * b) + c,
        "fma" | "fmac" | "fmaak" | "fmamk" | "fma_legacy" => |f, a, b, c| f.format.fma(a, b, c),
        "min" => |_, a, b, _| min(a, b),
        "max" => |_, a, b, _| max(a, b),
        "min3" => |_, a, b, c| min(min(a, b), c),
        "max3" => |_, a, b, c| max(max(a, b), c),
        "med3" => |_, a, b, c| math::median(a, b, c),
        "minmax" => |_, a, b, c| max(min(a, b), c),
        "maxmin" => |_, a, b, c| min(max(a, b), c),
        "minimum" => |_, a, b, _| minimum(a, b),
        "maximum" => |_, a, b, _| maximum(a, b),
        "minimum3" => |_, a, b, c| minimum(minimum(a, b), c),
        "maximum3" => |_, a, b, c| maximum(maximum(a, b), c),
        "minimummaximum" => |_, a, b, c| maximum(minimum(a, b), c),
        "maximumminimum" => |_, a, b, c| minimum(maximum(a, b), c),
        "min_legacy" => |_, a, b, _| if a < b { a } else { b },
        "max_legacy" => |_, a, b, _| if a >= b { a } else { b },
        "trunc" => |_, a, _, _| a.trunc(),
        "ceil" => |_, a, _, _| a.ceil(),
        "floor" => |_, a, _, _| a.floor(),
        "rndne" => |_, a, _, _| a.round_ties_even(),
        "fract" => |f, a, _, _| math::fract(f.format, a),
        "ldexp" => |_, a, b, _| ldexp(a, b as i32),
        "frexp_mant" => |_, a, _, _| frexp(a).0,
        "frexp_exp" => |_, a, _, _| frexp(a).1.into(),
        "cubeid" => |_, x, y, z| math::cube_face(x, y, z).id,
        "cubesc" => |_, x, y, z| math::cube_face(x, y, z).s,
        "cubetc" => |_, x, y, z| math::cube_face(x, y, z).t,
        "cubema" => |_, x, y, z| math::cube_face(x, y, z).major,
        "div_fixup" | "div_fixup_legacy" => |f, a, b, c| math::div_fixup(f.format, a, b, c),
        "trig_preop" => |_, a, b, _| math::trig_preop(a, b as i64 as u64),
        "dot2" | "dot2c" | "dot2acc" if name.ends_with("bf16") => {
            |_, a, b, c| math::dot2(Format::Brain, a as u64, b as u64, c)
        }
        "dot2" | "dot2c" => |_, a, b, c| math::dot2(Format::Half, a as u64, b as u64, c),
        _ => return None,
    })
}

fn transcendental(stem: &str) -> Option<FloatFn> {
    Some(match stem {
        "rcp" | "rcp_iflag" => |f, a, _, _| Rcp.hardware(f, a),
        "rsq" => |f, a, _, _| Rsq.hardware(f, a),
        "sqrt" => |f, a, _, _| Sqrt.hardware(f, a),
        "exp" | "exp_legacy" => |f, a, _, _| Exp2.hardware(f, a),
        "log" | "log_legacy" => |f, a, _, _| Log2.hardware(f, a),
        "sin" => |f, a, _, _| Sin.hardware(f, a),
        "cos" => |f, a, _, _| Cos.hardware(f, a),
        "rcp_legacy" => |f, a, _, _| math::zero_if_infinite(Rcp.hardware(f, a)),
        "rsq_legacy" => |f, a, _, _| math::zero_if_infinite(Rsq.hardware(f, a)),
        "rcp_clamp" => |f, a, _, _| math::finite(f.format, Rcp.hardware(f, a)),
        "rsq_clamp" => |f, a, _, _| math::finite(f.format, Rsq.hardware(f, a)),
        "log_clamp" => |f, a, _, _| math::finite(f.format, Log2.hardware(f, a)),
        _ => return None,
    })
}

/// Before gfx9, sine and cosine take only angles of up to 256 revolutions.
pub fn with_narrow_domain(stem: &str) -> Option<FloatFn> {
    Some(match stem {
        "sin" => |f, a, _, _| Sin.hardware(f, math::narrow_angle(a)),
        "cos" => |f, a, _, _| Cos.hardware(f, math::narrow_angle(a)),
        _ => return None,
    })
}

fn byte(value: f64, index: u32) -> f64 {
    field(value as i64 as u64, index, 8) as f64
}

fn pack(low: u64, high: u64) -> f64 {
    (low | high << 16) as f64
}

fn conversion(name: &str) -> Option<FloatFn> {
    Some(match name.strip_prefix("cvt_")? {
        "f32_ubyte0" => |_, a, _, _| byte(a, 0),
        "f32_ubyte1" => |_, a, _, _| byte(a, 1),
        "f32_ubyte2" => |_, a, _, _| byte(a, 2),
        "f32_ubyte3" => |_, a, _, _| byte(a, 3),
        "hi_f32_f16" => |_, a, _, _| Format::Half.decode(a as u64 >> 16),
        "rpi_i32_f32" => |_, a, _, _| (a + 0.5).floor(),
        "flr_i32_f32" => |_, a, _, _| a.floor(),
        "off_f32_i4" => |_, a, _, _| signed(a as i64 as u64, 4) as f64 / 16.0,
        "pkrtz_f16_f32" | "pk_rtz_f16_f32" => |_, a, b, _| math::pack_toward_zero(a, b) as f64,
        "norm_i16_f16" => |_, a, _, _| normalise(a, 16, true) as f64,
        "norm_u16_f16" => |_, a, _, _| normalise(a, 16, false) as f64,
        "pknorm_i16_f32" | "pknorm_i16_f16" => {
            |_, a, b, _| pack(normalise(a, 16, true), normalise(b, 16, true))
        }
        "pknorm_u16_f32" | "pknorm_u16_f16" => {
            |_, a, b, _| pack(normalise(a, 16, false), normalise(b, 16, false))
        }
        "pk_i16_f32" => {
            |_, a, b, _| pack(saturate(a as i128, 16, true), saturate(b as i128, 16, true))
        }
        "pk_u16_f32" => {
            |_, a, b, _| pack(saturate(a as i128, 16, false), saturate(b as i128, 16, false))
        }
        "pk_u8_f32" => |_, a, b, c| bits::insert_byte(a, b as u64, c as u64) as f64,
        types if types.len() == "f32_i32".len() && !types.contains('8') => |_, a, _, _| a,
        _ => return None,
    })
}
