//! Finds inputs that chance never would, such as the digest that a kernel holds its hash against.
//!
//! A scouting run follows one lane. From a chosen block on, the lane is pushed into every block that
//! no trial has reached. Wherever it compares a computed value with one straight from memory, that
//! memory is pinned to the computed value, and a bitmap that it tests is pinned to ones. Such a run
//! proves nothing, but an honest run with those pins often goes the same way, even through early
//! exits that test the same equation in parts.

use std::rc::Rc;

use rgcn_frontend::{BinaryOp, Block, EntityRef, Function, IntPredicate, Intrinsic, Op, Value};
use rustc_hash::FxHashMap;

use super::word::{Word, Words};
use crate::model::bits::mask;
use crate::model::lanes::{LANES, has};
use crate::model::memory::Place;

/// A value below this may well be a count, which an ordered comparison should not get as its bound.
const LEAST_HASH: u64 = 1 << 20;

pub struct Scout {
    /// 64 times the wave plus the lane.
    thread: usize,
    start: Block,
    has_started: bool,
    /// For each block of the entry function, whether a trial or the scout has been there.
    reached: Vec<bool>,
    /// What the bytes at each place must be: how many, and their value.
    pub pins: FxHashMap<Place, (u32, u64)>,
}

/// The memory that one lane of a word is a copy of.
#[derive(Clone, Copy)]
pub struct Source {
    pub lane: usize,
    pub place: Place,
    pub bytes: u32,
}

impl Scout {
    pub fn new(thread: usize, start: Block, reached: Vec<bool>) -> Self {
        Self { thread, start, has_started: false, reached, pins: FxHashMap::default() }
    }

    /// Its lane, if that is one of `lanes` in this wave.
    pub(super) fn lane(&self, wave: usize, lanes: u64) -> Option<usize> {
        Some(self.thread % LANES).filter(|&lane| self.thread / LANES == wave && has(lanes, lane))
    }

    pub(super) fn enter(&mut self, block: Block) {
        self.has_started |= block == self.start;
        self.reached[block.index()] = true;
    }

    /// Whether to take a branch, if only one of its sides is new.
    pub(super) fn decide(&self, targets: &[Block]) -> Option<bool> {
        let [first, second] = [0, 1].map(|side| self.reached[targets[side].index()]);
        (self.has_started && first != second).then_some(second)
    }

    /// Changes the operands of an instruction that is about to run in `lane`, so that a test succeeds.
    pub(super) fn prepare(
        &mut self,
        function: &Function,
        test: Value,
        lane: usize,
        values: &mut [Words],
    ) {
        let (&[left, right], true) = (function.operands(test), self.has_started) else { return };
        // A compiler that has seen two values to be equal goes on with the earlier one.
        let mut pair = [left, right];
        pair.sort_by_key(|&operand| function[operand].location);
        let Ok([earlier, later]) = values.get_disjoint_mut(pair.map(Value::index)) else { return };
        for (earlier, later) in earlier.iter_mut().zip(later) {
            match function[test].op {
                Op::ICmp(predicate) => self.equate(earlier, later, predicate, lane),
                Op::Intrinsic(Intrinsic::UCmp | Intrinsic::SCmp) => {
                    self.equate(earlier, later, IntPredicate::Ult, lane)
                }
                _ if let Some(bitmap) = tested_bitmap(function, test) => {
                    self.pin(if bitmap == pair[0] { earlier } else { later }, u64::MAX, lane);
                }
                _ => {}
            }
        }
    }

    fn equate(
        &mut self,
        earlier: &mut Rc<Word>,
        later: &mut Rc<Word>,
        predicate: IntPredicate,
        lane: usize,
    ) {
        let (changed, kept) = if earlier.source.is_none() && later.source.is_some() {
            (later, earlier)
        } else {
            (earlier, later)
        };
        let Some(value) = kept.get(lane) else { return };
        let (is_equation, is_hash) =
            (matches!(predicate, IntPredicate::Eq | IntPredicate::Ne), value >= LEAST_HASH);
        match changed.source {
            Some(_) if is_equation || is_hash => self.pin(changed, value, lane),
            None if is_equation && is_hash => Rc::make_mut(changed).set(lane, Some(value)),
            _ => {}
        }
    }

    /// The first value that a place is pinned to stays.
    fn pin(&mut self, copy: &mut Rc<Word>, value: u64, lane: usize) {
        if let Some(Source { place, bytes, .. }) = copy.source {
            let pinned = self.pins.entry(place).or_insert((bytes, value & mask(8 * bytes))).1;
            Rc::make_mut(copy).set(lane, Some(pinned));
        }
    }
}

/// The operand that a shift or a mask takes a variable bit of.
fn tested_bitmap(function: &Function, test: Value) -> Option<Value> {
    let is_bit = |value: Value| {
        function[value].op == Op::Binary(BinaryOp::Shl)
            && function.constant(function.operands(value)[0]) == Some(1)
    };
    match (function[test].op, function.operands(test)) {
        (Op::Binary(BinaryOp::LShr), &[bitmap, _]) => Some(bitmap),
        (Op::Binary(BinaryOp::And), &[bitmap, bit] | &[bit, bitmap]) if is_bit(bit) => Some(bitmap),
        _ => None,
    }
}
