//! Register pressure.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use crate::Bank;

/// Registers in use at one program point, or a change in them. It is `vgprs * 2^32 + sgprs`, so
/// that both counts are added at once, and it is ordered by VGPRs first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd)]
pub struct Pressure(i64);

impl Pressure {
    pub const NONE: Self = Self(0);

    #[inline]
    pub const fn new(sgprs: i32, vgprs: i32) -> Self {
        Self(((vgprs as i64) << 32) + sgprs as i64)
    }

    /// What one value of `bank` takes.
    #[inline]
    pub fn of(bank: Bank) -> Self {
        if bank == Bank::Scalar { Self::new(1, 0) } else { Self::new(0, 1) }
    }

    #[inline]
    pub fn sgprs(self) -> i32 {
        self.0 as i32
    }

    #[inline]
    pub fn vgprs(self) -> i32 {
        ((self.0 - i64::from(self.sgprs())) >> 32) as i32
    }

    /// Itself or nothing, without a branch.
    #[inline]
    pub fn only_if(self, condition: bool) -> Self {
        std::hint::select_unpredictable(condition, self, Self::NONE)
    }

    /// Whether either count is below zero.
    #[inline]
    pub fn is_short(self) -> bool {
        self.0 as u64 & (1 << 63 | 1 << 31) != 0
    }

    #[inline]
    pub fn is_within(self, limit: Self) -> bool {
        !(limit - self).is_short()
    }

    /// The greater of each count.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        if other.is_within(self) {
            return self;
        }
        Self::new(self.sgprs().max(other.sgprs()), self.vgprs().max(other.vgprs()))
    }

    /// The lesser of each count.
    #[inline]
    pub fn min(self, other: Self) -> Self {
        Self::new(self.sgprs().min(other.sgprs()), self.vgprs().min(other.vgprs()))
    }
}

impl fmt::Debug for Pressure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} SGPRs and {} VGPRs", self.sgprs(), self.vgprs())
    }
}

impl Add for Pressure {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Pressure {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl AddAssign for Pressure {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Pressure {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_count_keeps_its_own_sign() {
        for (sgprs, vgprs) in [(0, 0), (-1, 0), (0, -1), (-3, 2), (3, -2), (70_000, 70_000)] {
            let pressure = Pressure::new(sgprs, 0) + Pressure::new(0, vgprs);
            assert_eq!((pressure.sgprs(), pressure.vgprs()), (sgprs, vgprs));
            assert_eq!(pressure.is_short(), sgprs < 0 || vgprs < 0);
            assert_eq!(pressure.max(Pressure::NONE), Pressure::new(sgprs.max(0), vgprs.max(0)));
            assert_eq!(pressure < Pressure::NONE, (vgprs, sgprs) < (0, 0));
        }
    }
}
