//! What the integer operations compute, by the stem of their name.
//!
//! Operands arrive extended to 64 bits as the name's type says, and the result is cut or saturated
//! afterwards. A carry or a borrow is whatever lies above the result's width.

use crate::model::bits::{self, field, mask, saturate, signed};
use crate::model::lanes::whole_quads;

/// Takes three operands and the width in bits.
pub type IntegerFn = fn(i64, i64, i64, u32) -> i64;

fn amount(shift: i64, bits: u32) -> u32 {
    shift as u32 & (bits - 1)
}

fn shift_left(value: i64, shift: i64, _: i64, bits: u32) -> i64 {
    value << amount(shift, bits)
}

fn shift_right(value: i64, shift: i64, _: i64, bits: u32) -> i64 {
    (value as u64 >> amount(shift, bits)) as i64
}

fn shift_right_signed(value: i64, shift: i64, _: i64, bits: u32) -> i64 {
    value >> amount(shift, bits)
}

fn product_of_signed_24(a: i64, b: i64) -> i64 {
    signed(a as u64, 24) * signed(b as u64, 24)
}

fn product_of_unsigned_24(a: i64, b: i64) -> i64 {
    (a & 0xff_ffff) * (b & 0xff_ffff)
}

fn pack(low: i64, high: i64) -> i64 {
    low & 0xffff | high << 16
}

fn pack_saturated(low: i64, high: i64, is_signed: bool) -> i64 {
    pack(saturate(low.into(), 16, is_signed) as i64, saturate(high.into(), 16, is_signed) as i64)
}

/// Operations whose stem is not enough to tell them apart.
fn by_whole_name(name: &str) -> Option<IntegerFn> {
    Some(match name {
        "mul_i32_i24" | "mad_i32_i24" => |a, b, c, _| product_of_signed_24(a, b) + c,
        "mul_u32_u24" | "mad_u32_u24" => |a, b, c, _| product_of_unsigned_24(a, b) + c,
        "mul_hi_i32_i24" => |a, b, _, _| product_of_signed_24(a, b) >> 32,
        "mul_hi_u32_u24" => |a, b, _, _| product_of_unsigned_24(a, b) >> 32,
        "bfe_u32" => {
            |a, b, c, _| bits::extract(a as u64, b as u64 & 31, c as u64 & 31, false) as i64
        }
        "bfe_i32" => {
            |a, b, c, _| bits::extract(a as u64, b as u64 & 31, c as u64 & 31, true) as i64
        }
        "ffbh_i32" | "flbit_i32" | "flbit_i32_i64" => {
            |a, _, _, n| bits::leading_sign_bits(a as u64, n) as i64
        }
        "sext_i32_i8" => |a, _, _, _| signed(a as u64, 8),
        "sext_i32_i16" => |a, _, _, _| signed(a as u64, 16),
        "cvt_i32_i16" | "cvt_u32_u16" => |a, _, _, _| a,
        "cvt_pk_i16_i32" => |a, b, _, _| pack_saturated(a, b, true),
        "cvt_pk_u16_u32" => |a, b, _, _| pack_saturated(a, b, false),
        "sat_pk_u8_i16" => |a, _, _, _| {
            signed(a as u64, 16).clamp(0, 255) | signed(a as u64 >> 16, 16).clamp(0, 255) << 8
        },
        "sad_u8" => |a, b, c, _| bits::differences(a as u64, b as u64, 8) as i64 + c,
        "sad_u16" => |a, b, c, _| bits::differences(a as u64, b as u64, 16) as i64 + c,
        "sad_u32" => |a, b, c, _| (a - b).abs() + c,
        _ => return None,
    })
}

/// `name` lacks the unit's prefix, and `stem` the types as well.
pub fn lookup(name: &str, stem: &str) -> Option<IntegerFn> {
    by_whole_name(name).or_else(|| arithmetic(stem)).or_else(|| bitwise(stem))
}

fn arithmetic(stem: &str) -> Option<IntegerFn> {
    Some(match stem {
        "add" | "add_nc" | "add_co" | "add_co_ci" | "addc" | "add3" => {
            |a, b, c, _| a.wrapping_add(b) + c
        }
        "sub" | "sub_nc" | "sub_co" | "sub_co_ci" | "subb" => |a, b, c, _| a.wrapping_sub(b) - c,
        "subrev" | "subrev_nc" | "subrev_co" | "subrev_co_ci" => |a, b, c, _| b - a - c,
        "mul" | "mul_lo" | "mad" | "mad_legacy" => |a, b, c, _| a.wrapping_mul(b).wrapping_add(c),
        "mul_hi" => |a, b, _, _| a.wrapping_mul(b) >> 32,
        "abs" => |a, _, _, _| a.abs(),
        "absdiff" => |a, b, _, _| signed((a - b) as u64, 32).abs(),
        "min" => |a, b, _, _| a.min(b),
        "max" => |a, b, _, _| a.max(b),
        "min3" => |a, b, c, _| a.min(b).min(c),
        "max3" => |a, b, c, _| a.max(b).max(c),
        "med3" => |a, b, c, _| a.min(b).max(a.max(b).min(c)),
        "minmax" => |a, b, c, _| a.min(b).max(c),
        "maxmin" => |a, b, c, _| a.max(b).min(c),
        "xad" => |a, b, c, _| (a ^ b) + c,
        "lshl_add" => |a, b, c, n| shift_left(a, b, 0, n).wrapping_add(c),
        "add_lshl" => |a, b, c, n| shift_left(a + b, c, 0, n),
        "lshl1_add" => |a, b, _, _| (a << 1) + b,
        "lshl2_add" => |a, b, _, _| (a << 2) + b,
        "lshl3_add" => |a, b, _, _| (a << 3) + b,
        "lshl4_add" => |a, b, _, _| (a << 4) + b,
        "lerp" => |a, b, c, _| bits::average_bytes(a as u64, b as u64, c as u64) as i64,
        "sad_hi" => |a, b, c, _| ((bits::differences(a as u64, b as u64, 8) as i64) << 16) + c,
        "msad" => |a, b, c, _| bits::masked_differences(a as u64, b as u64) as i64 + c,
        "qsad_pk" => |a, b, c, _| {
            bits::quad_differences(a as u64, b as u64, c as u64, |a, b| bits::differences(a, b, 8))
                as i64
        },
        "mqsad_pk" => |a, b, c, _| {
            bits::quad_differences(a as u64, b as u64, c as u64, bits::masked_differences) as i64
        },
        _ => return None,
    })
}

fn bitwise(stem: &str) -> Option<IntegerFn> {
    Some(match stem {
        "mov" => |a, _, _, _| a,
        "cndmask" => |a, b, c, _| if c != 0 { b } else { a },
        "cselect" | "cmov" => |a, b, c, _| if c != 0 { a } else { b },
        "not" => |a, _, _, _| !a,
        "and" => |a, b, _, _| a & b,
        "or" | "or3" => |a, b, c, _| a | b | c,
        "xor" | "xor3" => |a, b, c, _| a ^ b ^ c,
        "andn1" => |a, b, _, _| !a & b,
        "andn2" => |a, b, _, _| a & !b,
        "orn1" => |a, b, _, _| !a | b,
        "orn2" => |a, b, _, _| a | !b,
        "nand" => |a, b, _, _| !(a & b),
        "nor" => |a, b, _, _| !(a | b),
        "xnor" => |a, b, _, _| !(a ^ b),
        "and_or" => |a, b, c, _| a & b | c,
        "lshl" | "lshl_or" => |a, b, c, n| shift_left(a, b, 0, n) | c,
        "lshr" => shift_right,
        "ashr" => shift_right_signed,
        "lshlrev" => |a, b, c, n| shift_left(b, a, c, n),
        "lshrrev" => |a, b, c, n| shift_right(b, a, c, n),
        "ashrrev" => |a, b, c, n| shift_right_signed(b, a, c, n),
        "bfi" => |a, b, c, _| a & b | !a & c,
        "bfm" => |a, b, _, n| (mask(amount(a, n)) << amount(b, n)) as i64,
        "bitset0" => |a, old, _, n| old & !(1 << amount(a, n)),
        "bitset1" => |a, old, _, n| old | 1 << amount(a, n),
        "bitcmp0" => |a, b, _, n| !a >> amount(b, n) & 1,
        "bitcmp1" => |a, b, _, n| a >> amount(b, n) & 1,
        "alignbit" => |a, b, c, _| (a << 32 | b) >> (c & 31),
        "alignbyte" => |a, b, c, _| bits::align_bytes(a as u64, b as u64, c as u64) as i64,
        "perm" => |a, b, c, _| bits::permute_bytes(a as u64, b as u64, c as u64) as i64,
        "bfrev" | "brev" => |a, _, _, n| ((a as u64).reverse_bits() >> (64 - n)) as i64,
        "bcnt" | "bcnt1" => |a, b, _, _| i64::from(a.count_ones()) + b,
        "bcnt0" => |a, _, _, n| (n - a.count_ones()).into(),
        "ffbh" | "flbit" => |a, _, _, n| bits::leading_zeros(a as u64, n) as i64,
        "ffbl" | "ff1" => |a, _, _, _| bits::trailing_zeros(a as u64) as i64,
        "ff0" => |a, _, _, n| bits::trailing_zeros(!a as u64 & mask(n)) as i64,
        "wqm" => |a, _, _, _| whole_quads(a as u64) as i64,
        "quadmask" => |a, _, _, _| bits::quad_mask(a as u64) as i64,
        "bitreplicate" => |a, _, _, _| bits::replicate_bits(a as u64) as i64,
        "pack" | "pack_ll" => |a, b, _, _| pack(a, b),
        "pack_lh" => |a, b, _, _| pack(a, b >> 16),
        "pack_hl" => |a, b, _, _| pack(a >> 16, b),
        "pack_hh" => |a, b, _, _| pack(a >> 16, b >> 16),
        _ => return None,
    })
}

/// `s_bfe`, which takes the offset and the width from one operand.
pub fn scalar_extract(is_signed: bool) -> IntegerFn {
    fn extract(value: i64, control: i64, bits: u32, is_signed: bool) -> i64 {
        let width = field(control as u64, 1, 16) & 127;
        bits::extract(value as u64, amount(control, bits).into(), width, is_signed) as i64
    }
    if is_signed {
        |a, b, _, n| extract(a, b, n, true)
    } else {
        |a, b, _, n| extract(a, b, n, false)
    }
}
