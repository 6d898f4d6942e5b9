//! Values: lists of words of at most 64 bits, each held for every lane of the wave.

use std::rc::Rc;

use smallvec::SmallVec;

use super::scout::Source;
use crate::model::bits::mask;
use crate::model::lanes::{self, LANES, PerLane, has};

#[derive(Clone)]
pub struct Word {
    /// Nothing is set above the width of the word.
    pub bits: PerLane<u64>,
    /// The lanes in which the IR allows any value.
    pub undefined: u64,
    /// For a float, how far the machine's result may lie from this one.
    pub slack: Option<Box<PerLane<f64>>>,
    /// Kept only for the lane of a scout.
    pub source: Option<Source>,
}

/// One word for each [`Leaf`](super::shape::Leaf) of a type.
pub type Words = SmallVec<[Rc<Word>; 4]>;

impl Word {
    pub const UNDEFINED: Word =
        Word { bits: [0; LANES], undefined: u64::MAX, slack: None, source: None };

    pub fn splat(bits: u64) -> Word {
        Word { bits: [bits; LANES], undefined: 0, slack: None, source: None }
    }

    /// Computes each of `lanes`. The others, and those that give `None`, are undefined.
    #[inline]
    pub fn build(lanes: u64, mut compute: impl FnMut(usize) -> Option<u64>) -> Word {
        let mut word = Word { undefined: !lanes, ..Word::UNDEFINED };
        for lane in lanes::each(lanes) {
            match compute(lane) {
                Some(bits) => word.bits[lane] = bits,
                None => word.undefined |= 1 << lane,
            }
        }
        word
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Option<u64> {
        (!has(self.undefined, lane)).then(|| self.bits[lane])
    }

    pub fn set(&mut self, lane: usize, bits: Option<u64>) {
        self.bits[lane] = bits.unwrap_or(0);
        self.undefined = self.undefined & !(1 << lane) | u64::from(bits.is_none()) << lane;
    }

    #[inline]
    pub fn slack(&self, lane: usize) -> f64 {
        self.slack.as_ref().map_or(0.0, |slack| slack[lane])
    }

    /// Those of `lanes` in which the word is defined and not zero.
    pub fn truth(&self, lanes: u64) -> u64 {
        lanes::filter(lanes & !self.undefined, |lane| self.bits[lane] != 0)
    }

    /// The value that all of `lanes` share, if they do.
    pub fn uniform(&self, lanes: u64) -> Option<u64> {
        let first = self.get(lanes::each(lanes).next()?)?;
        lanes::each(lanes).all(|lane| self.get(lane) == Some(first)).then_some(first)
    }

    /// Takes `lanes` from another word.
    pub fn blend(&mut self, other: &Word, lanes: u64) {
        lanes::each(lanes).for_each(|lane| self.bits[lane] = other.bits[lane]);
        self.undefined = self.undefined & !lanes | other.undefined & lanes;
        let is_taken = |source: &Source| has(lanes, source.lane);
        self.source =
            other.source.filter(is_taken).or(self.source.filter(|source| !is_taken(source)));
        if self.slack.is_some() || other.slack.is_some() {
            let slack = self.slack.get_or_insert_with(|| Box::new([0.0; LANES]));
            lanes::each(lanes).for_each(|lane| slack[lane] = other.slack(lane));
        }
    }

    #[must_use]
    pub fn truncated(mut self, bits: u32) -> Word {
        self.bits.iter_mut().for_each(|value| *value &= mask(bits));
        self
    }

    /// The value that has only this word.
    pub fn alone(self) -> Words {
        smallvec::smallvec![Rc::new(self)]
    }
}

pub fn gather(words: impl IntoIterator<Item = Word>) -> Words {
    words.into_iter().map(Rc::new).collect()
}
