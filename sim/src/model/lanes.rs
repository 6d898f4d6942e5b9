//! Lane masks, and which lane each cross-lane operation reads.

/// The most lanes a wave has.
pub const LANES: usize = 64;

/// One value for each lane.
pub type PerLane<T> = [T; LANES];

/// The lanes of a mask, lowest first.
#[inline]
pub fn each(mask: u64) -> impl Iterator<Item = usize> {
    let mut rest = mask;
    std::iter::from_fn(move || {
        let lane = rest.trailing_zeros() as usize;
        rest &= rest.wrapping_sub(1);
        (lane < LANES).then_some(lane)
    })
}

#[inline]
pub const fn has(mask: u64, lane: usize) -> bool {
    (mask >> lane) & 1 != 0
}

/// The lanes of `mask` for which `test` holds.
#[inline]
pub fn filter(mask: u64, mut test: impl FnMut(usize) -> bool) -> u64 {
    each(mask).fold(0, |passed, lane| passed | u64::from(test(lane)) << lane)
}

/// Every lane of each quad that has a lane in `mask`.
pub const fn whole_quads(mask: u64) -> u64 {
    let pairs = mask | mask >> 1;
    ((pairs | pairs >> 2) & 0x1111_1111_1111_1111) * 0xf
}

/// How many lanes below `lane` are set in one half of a mask.
pub fn count_below(half_mask: u64, high: bool, lane: usize) -> u64 {
    let mask = if high { half_mask << 32 } else { half_mask };
    (mask & ((1 << lane) - 1)).count_ones().into()
}

/// The lane that a DPP16 control makes `lane` read, if there is one.
pub fn dpp_source(control: u32, lane: usize, wave_size: usize) -> Option<usize> {
    let (row, column) = (lane & !15, lane & 15);
    let amount = control as usize & 15;
    let in_row = |column: usize| (column < 16).then(|| row + column);
    match control {
        0..=0xff => Some(quad_source(control, lane)),
        0x101..=0x10f => in_row(column + amount),
        0x111..=0x11f => in_row(column.wrapping_sub(amount)),
        0x121..=0x12f => in_row(column.wrapping_sub(amount) & 15),
        0x130 => Some(lane + 1).filter(|&source| source < wave_size),
        0x134 => Some((lane + 1) % wave_size),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + wave_size - 1) % wave_size),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => in_row(amount),
        0x160..=0x16f => in_row(column ^ amount),
        _ => None,
    }
}

/// The lanes that DPP's row and bank masks let write.
pub fn dpp_enabled(row_mask: u32, bank_mask: u32) -> u64 {
    filter(u64::MAX, |lane| has(row_mask.into(), lane / 16) && has(bank_mask.into(), lane / 4 % 4))
}

pub fn dpp8_source(selector: u32, lane: usize) -> usize {
    lane & !7 | (selector >> (3 * (lane & 7))) as usize & 7
}

fn quad_source(selector: u32, lane: usize) -> usize {
    lane & !3 | (selector >> (2 * (lane & 3))) as usize & 3
}

/// The lane that `ds_swizzle_b32` reads. The rotate and FFT modes came with gfx9.
pub fn swizzle_source(pattern: u32, lane: usize, has_rotate: bool) -> usize {
    let part = |shift: u32| (pattern >> shift) as usize & 31;
    let within_half = match pattern {
        0xe000.. if has_rotate => {
            let reversed = (lane as u8).reverse_bits() as usize >> 3;
            reversed >> part(0).count_ones() | lane & part(0)
        }
        0xc000.. if has_rotate => {
            let amount = if pattern & 0x400 == 0 { part(5) } else { 32 - part(5) };
            lane & part(0) | (lane + amount) & !part(0)
        }
        0x8000.. => quad_source(pattern, lane),
        _ => (lane & part(0) | part(5)) ^ part(10),
    };
    lane & 32 | within_half & 31
}

/// The lane that `v_permlane16` reads, or with `cross` `v_permlanex16`, given its 4-bit choice.
pub fn row_source(choice: u64, lane: usize, cross: bool) -> usize {
    (lane & !15 ^ if cross { 16 } else { 0 }) | choice as usize & 15
}

/// The lane that a byte address names for `ds_permute` and `ds_bpermute`, within `span` lanes.
pub fn permute_partner(address: u64, lane: usize, span: usize) -> usize {
    lane & !(span - 1) | (address as usize / 4) & (span - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn row_shifts_stop_at_the_row() {
        assert_eq!(dpp_source(0x111, 17, 64), Some(16));
        assert_eq!(dpp_source(0x111, 16, 64), None);
        assert_eq!(dpp_source(0x101, 15, 64), None);
        assert_eq!(dpp_source(0x121, 16, 64), Some(31));
    }

    #[test]
    fn quads_fill_up() {
        assert_eq!(whole_quads(0x8000_0000_0000_0402), 0xf000_0000_0000_0f0f);
    }
}
