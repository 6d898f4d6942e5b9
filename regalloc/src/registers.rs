//! Sets of physical registers, and the classes that values choose from.

use std::ops::{BitAnd, BitOr, Range, Sub};

use rgcn_mir::Location;

/// How many locations there are.
pub const LOCATIONS: usize = 512;

/// The registers that a value may be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Scalar,
    Vector,
    /// VGPRs that no ordinary value ever has. They hold the whole-wave values that are live while
    /// some lanes wait elsewhere with values of their own.
    Shielded,
}

impl Class {
    pub const COUNT: usize = 3;

    /// What the first register of a tuple must be a multiple of.
    #[inline]
    pub fn alignment(self, dwords: usize) -> u16 {
        match (self, dwords) {
            (Class::Scalar, 2) => 2,
            (Class::Scalar, 3..) => 4,
            _ => 1,
        }
    }
}

/// A table with an entry for each location.
#[derive(Clone)]
pub struct PerLocation<T>([T; LOCATIONS]);

impl<T: Copy> PerLocation<T> {
    pub fn filled(value: T) -> Self {
        Self([value; LOCATIONS])
    }

    pub fn fill(&mut self, value: T) {
        self.0.fill(value);
    }
}

impl<T: Copy + Default> Default for PerLocation<T> {
    fn default() -> Self {
        Self::filled(T::default())
    }
}

impl<T> std::ops::Index<Location> for PerLocation<T> {
    type Output = T;

    #[inline]
    fn index(&self, location: Location) -> &T {
        &self.0[location.0 as usize % LOCATIONS]
    }
}

impl<T> std::ops::IndexMut<Location> for PerLocation<T> {
    #[inline]
    fn index_mut(&mut self, location: Location) -> &mut T {
        &mut self.0[location.0 as usize % LOCATIONS]
    }
}

/// `dwords` locations from `base`.
#[inline]
pub fn window(base: Location, dwords: usize) -> impl Iterator<Item = Location> + Clone {
    (base.0..base.0 + dwords as u16).map(Location)
}

const WORDS: usize = LOCATIONS / 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet([u64; WORDS]);

impl RegSet {
    pub const EMPTY: Self = Self([0; WORDS]);
    pub const SCALAR: Self = Self([!0, !0, 0, 0, 0, 0, 0, 0]);
    /// Without `vcc`.
    pub const SGPRS: Self = Self([!0, (1 << (Location::VCC.0 - 64)) - 1, 0, 0, 0, 0, 0, 0]);
    pub const VGPRS: Self = Self([0, 0, 0, 0, !0, !0, !0, !0]);

    pub fn range(locations: Range<u16>) -> Self {
        let below = |end: u16, word: usize| match usize::from(end).saturating_sub(64 * word) {
            bits @ 0..64 => (1 << bits) - 1,
            _ => u64::MAX,
        };
        Self(std::array::from_fn(|word| below(locations.end, word) & !below(locations.start, word)))
    }

    #[inline]
    pub fn contains(&self, location: Location) -> bool {
        self.0.get(location.0 as usize / 64).is_some_and(|word| word >> (location.0 % 64) & 1 != 0)
    }

    #[inline]
    pub fn insert(&mut self, location: Location) {
        self.0[location.0 as usize / 64 % WORDS] |= 1 << (location.0 % 64);
    }

    /// Adds `dwords` locations from `base`.
    #[inline]
    pub fn insert_window(&mut self, base: Location, dwords: usize) {
        match usize::from(base.0 % 64) {
            bit if bit + dwords < 64 => {
                self.0[base.0 as usize / 64 % WORDS] |= ((1 << dwords) - 1) << bit
            }
            _ => window(base, dwords).for_each(|location| self.insert(location)),
        }
    }

    #[inline]
    pub fn remove(&mut self, location: Location) {
        self.0[location.0 as usize / 64 % WORDS] &= !(1 << (location.0 % 64));
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.iter().filter(|&&word| word != 0).map(|word| word.count_ones() as usize).sum()
    }

    /// Its members, lowest first.
    #[inline]
    pub fn iter(self) -> Members {
        Members { set: self, word: 0, bits: self.0[0] }
    }

    /// Its members that are in neither of two other sets, lowest first, within the bank of `class`.
    #[inline]
    pub fn without<'a>(
        &'a self,
        class: Class,
        [first, second]: [&'a Self; 2],
    ) -> impl Iterator<Item = Location> {
        let mut words = if class == Class::Scalar { 0..2 } else { 4..WORDS };
        let (mut base, mut bits) = (0, 0u64);
        std::iter::from_fn(move || {
            while bits == 0 {
                let word = words.next()?;
                (base, bits) = (64 * word as u16, self.0[word] & !(first.0[word] | second.0[word]));
            }
            let location = Location(base + bits.trailing_zeros() as u16);
            bits &= bits - 1;
            Some(location)
        })
    }

    #[inline]
    pub fn first(self) -> Option<Location> {
        self.iter().next()
    }

    pub fn last(&self) -> Option<Location> {
        let word = self.0.iter().rposition(|&word| word != 0)?;
        Some(Location((64 * word) as u16 + self.0[word].ilog2() as u16))
    }

    /// The members that start a run of `dwords` members.
    pub fn window_bases(self, dwords: usize) -> Self {
        let lowered = |set: Self| {
            let above = |word: usize| set.0.get(word + 1).map_or(0, |next| next << 63);
            Self(std::array::from_fn(|word| set.0[word] >> 1 | above(word)))
        };
        (1..dwords).fold(self, |bases, _| bases & lowered(bases))
    }

    /// One more than the number, within its bank, of its highest member.
    pub fn end(&self) -> u16 {
        self.last().map_or(0, |last| last.0 % 256 + 1)
    }

    /// The first aligned run of `dwords` SGPRs from `start` on that has no member.
    pub fn gap(&self, start: u16, dwords: u16) -> u16 {
        let mut firsts = (start.next_multiple_of(dwords)..).step_by(dwords.into());
        firsts
            .find(|&first| (*self & Self::range(first..first + dwords)).is_empty())
            .expect("the set is finite")
    }

    #[inline]
    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|word| combine(self.0[word], other.0[word])))
    }
}

pub struct Members {
    set: RegSet,
    word: usize,
    bits: u64,
}

impl Iterator for Members {
    type Item = Location;

    #[inline]
    fn next(&mut self) -> Option<Location> {
        while self.bits == 0 {
            self.word += 1;
            self.bits = *self.set.0.get(self.word)?;
        }
        let bit = self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(Location((64 * self.word + bit) as u16))
    }
}

impl FromIterator<Location> for RegSet {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Location>>(locations: I) -> Self {
        let mut set = Self::EMPTY;
        locations.into_iter().for_each(|location| set.insert(location));
        set
    }
}

impl BitAnd for RegSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }
}

impl BitOr for RegSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }
}

impl Sub for RegSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_may_span_words() {
        let set = RegSet::range(62..130);
        assert!(set.iter().map(|location| location.0).eq(62..130));
        assert_eq!((set.len(), set.last()), (68, Some(Location(129))));
        assert!(!set.contains(Location::NONE));
        assert_eq!(RegSet::range(256..512), RegSet::VGPRS);
    }

    #[test]
    fn a_window_may_span_words() {
        let set = RegSet::range(3..6) | RegSet::range(62..67) | RegSet::range(508..512);
        assert!(set.window_bases(4).iter().map(|location| location.0).eq([62, 63, 508]));
        assert_eq!(set.window_bases(1), set);
    }
}
