//! Integer operations that exist both as an instruction and as an intrinsic.

/// The low `bits` bits set.
#[inline]
pub const fn mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// The low `bits` bits as a signed number.
#[inline]
pub const fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// The `index`th field of `bits` bits.
#[inline]
pub const fn field(value: u64, index: u32, bits: u32) -> u64 {
    (value >> (index * bits)) & mask(bits)
}

/// The number nearest to `value` that fits in `bits` bits.
pub fn saturate(value: i128, bits: u32, is_signed: bool) -> u64 {
    let (least, most) = if is_signed {
        (-(1i128 << (bits - 1)), (1i128 << (bits - 1)) - 1)
    } else {
        (0, mask(bits).into())
    };
    value.clamp(least, most) as u64 & mask(bits)
}

/// A bit field of a value that has been extended to 64 bits as `is_signed` says.
pub fn extract(value: u64, offset: u64, width: u64, is_signed: bool) -> u64 {
    match width.min(64) as u32 {
        0 => 0,
        width if is_signed => signed((value as i64 >> offset) as u64, width) as u64,
        width => (value >> offset) & mask(width),
    }
}

/// How many bits from the top equal the sign, or -1 if all do.
pub fn leading_sign_bits(value: u64, bits: u32) -> u64 {
    let value = signed(value, bits);
    leading_zeros((value ^ (value >> 63)) as u64, bits)
}

/// How many bits from the top are zero, or -1 if all are.
pub fn leading_zeros(value: u64, bits: u32) -> u64 {
    if value == 0 { u64::MAX } else { (value.leading_zeros() - (64 - bits)).into() }
}

pub fn trailing_zeros(value: u64) -> u64 {
    if value == 0 { u64::MAX } else { value.trailing_zeros().into() }
}

/// `v_perm_b32`: each byte of the selector picks a byte of `high:low`, a sign, or a constant.
pub fn permute_bytes(high: u64, low: u64, selector: u64) -> u64 {
    let bytes = high << 32 | low;
    let select = |choice: u64| match choice as u32 {
        choice @ 0..8 => field(bytes, choice, 8),
        choice @ 8..12 => (field(bytes, choice - 8, 16) >> 15) * 0xff,
        12 => 0,
        _ => 0xff,
    };
    (0..4).map(|index| select(field(selector, index, 8)) << (8 * index)).sum()
}

pub fn align_bytes(high: u64, low: u64, amount: u64) -> u64 {
    (high << 32 | low) >> (8 * (amount & 3))
}

/// The average of each byte, rounded up where the byte of `rounding` is odd.
pub fn average_bytes(a: u64, b: u64, rounding: u64) -> u64 {
    let average = |i| (field(a, i, 8) + field(b, i, 8) + (field(rounding, i, 8) & 1)) >> 1;
    (0..4).map(|index| average(index) << (8 * index)).sum()
}

/// The sum of the absolute differences of the fields of two dwords.
pub fn differences(a: u64, b: u64, bits: u32) -> u64 {
    (0..32 / bits).map(|index| field(a, index, bits).abs_diff(field(b, index, bits))).sum()
}

/// The same for bytes, leaving out those where the reference is zero.
pub fn masked_differences(a: u64, reference: u64) -> u64 {
    let counted = (0..4).filter(|&index| field(reference, index, 8) != 0);
    counted.map(|index| field(a, index, 8).abs_diff(field(reference, index, 8))).sum()
}

/// Four sums of differences at successive byte offsets, each added to 16 bits of `sums`.
pub fn quad_differences(bytes: u64, reference: u64, sums: u64, sum: fn(u64, u64) -> u64) -> u64 {
    let one = |i: u32| (sum(bytes >> (8 * i), reference) + field(sums, i, 16)) & 0xffff;
    (0..4).map(|index| one(index) << (16 * index)).sum()
}

/// The dot product of the fields of two dwords.
pub fn dot(a: u64, b: u64, bits: u32, is_signed: [bool; 2]) -> i64 {
    let element = |word, index, is_signed| {
        let value = field(word, index, bits);
        if is_signed { signed(value, bits) } else { value as i64 }
    };
    (0..32 / bits).map(|i| element(a, i, is_signed[0]) * element(b, i, is_signed[1])).sum()
}

/// Replaces one byte of `old` by a float converted with saturation.
pub fn insert_byte(value: f64, index: u64, old: u64) -> u64 {
    let shift = 8 * (index & 3);
    old & !(0xff << shift) | u64::from(value as u8) << shift
}

/// One bit for each group of four that has any set.
pub fn quad_mask(value: u64) -> u64 {
    (0..16).map(|quad| u64::from(field(value, quad, 4) != 0) << quad).sum()
}

/// Each of the low 32 bits, twice.
pub fn replicate_bits(value: u64) -> u64 {
    (0..32).map(|bit| (field(value, bit, 1) * 3) << (2 * bit)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_selectors_reach_signs_and_constants() {
        assert_eq!(permute_bytes(0x8877_6655, 0x4433_2211, 0x0007_0403), 0x1188_5544);
        assert_eq!(permute_bytes(0x8877_6655, 0x4433_2211, 0x0d0c_0b08), 0xff00_ff00);
    }

    #[test]
    fn a_signed_field_past_the_top_keeps_the_sign() {
        assert_eq!(extract(signed(0x8000_0000, 32) as u64, 28, 8, true) as i64, -8);
        assert_eq!(extract(0x8000_0000, 28, 8, false), 8);
    }
}
