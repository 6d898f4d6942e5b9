//! Register pressure.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use crate::Bank;

/// Registers in use at one program point, or a change in them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub sgprs: i32,
    pub vgprs: i32,
}

impl Pressure {
    pub const NONE: Self = Self { sgprs: 0, vgprs: 0 };

    /// What one value of `bank` takes.
    #[inline]
    pub fn of(bank: Bank) -> Self {
        Self { sgprs: i32::from(bank == Bank::Scalar), vgprs: i32::from(bank != Bank::Scalar) }
    }

    #[inline]
    pub fn is_within(self, limit: Self) -> bool {
        self.sgprs <= limit.sgprs && self.vgprs <= limit.vgprs
    }

    /// The greater of each count.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self { sgprs: self.sgprs.max(other.sgprs), vgprs: self.vgprs.max(other.vgprs) }
    }

    /// The lesser of each count.
    #[inline]
    pub fn min(self, other: Self) -> Self {
        Self { sgprs: self.sgprs.min(other.sgprs), vgprs: self.vgprs.min(other.vgprs) }
    }
}

impl Add for Pressure {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { sgprs: self.sgprs + other.sgprs, vgprs: self.vgprs + other.vgprs }
    }
}

impl Sub for Pressure {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { sgprs: self.sgprs - other.sgprs, vgprs: self.vgprs - other.vgprs }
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
