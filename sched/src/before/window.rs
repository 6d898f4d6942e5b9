//! The nodes that are waiting to be placed, oldest first, and the registers that each has to spare.

use rgcn_mir::Pressure;

use super::graph::NodeId;

pub const SLOTS: usize = 128;

/// Most windows are short, so their bytes are worked on this many at a time.
const CHUNK: usize = 32;

/// A set of slots.
pub type Slots = u128;

/// A count of spare registers as a byte, so that a whole window is a few vector operations.
/// Counts below zero are kept too, as far as this.
const BIAS: i32 = 64;

/// From `SLOTS - n` on, the first `n` bytes are set.
const PREFIXES: [u8; 2 * SLOTS] = {
    let mut bytes = [0; 2 * SLOTS];
    bytes.split_at_mut(SLOTS).0.copy_from_slice(&[u8::MAX; SLOTS]);
    bytes
};

#[inline]
fn prefix(slots: usize) -> &'static [u8; SLOTS] {
    PREFIXES[SLOTS - slots..].first_chunk().expect("at most a window")
}

#[inline]
fn prefix_chunks(slots: usize) -> &'static [[u8; CHUNK]] {
    &prefix(slots).as_chunks().0[..slots.div_ceil(CHUNK)]
}

/// The set of one slot. A table is quicker than a shift of 128 bits.
#[inline(always)]
pub fn only(slot: usize) -> Slots {
    static SETS: [Slots; SLOTS] = {
        let mut sets = [0; SLOTS];
        let mut slot = 0;
        while slot < SLOTS {
            sets[slot] = 1 << slot;
            slot += 1;
        }
        sets
    };
    SETS[slot % SLOTS]
}

#[inline]
pub fn members(mut slots: Slots) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let slot = (slots != 0).then_some(slots.trailing_zeros() as usize % SLOTS);
        slots &= slots.wrapping_sub(1);
        slot
    })
}

pub struct Window {
    pub nodes: [NodeId; SLOTS],
    pub waiting: Slots,
    /// One past the youngest slot.
    pub end: usize,
    /// All ones in the slots that are waiting.
    mask: [u8; SLOTS],
    /// For SGPRs and for VGPRs.
    slacks: [[u8; SLOTS]; 2],
}

impl Window {
    pub fn new() -> Self {
        Self { nodes: [0; SLOTS], waiting: 0, end: 0, mask: [0; SLOTS], slacks: [[0; SLOTS]; 2] }
    }

    #[inline]
    pub fn push(&mut self, node: NodeId, slack: Pressure) -> usize {
        let slot = self.end % SLOTS;
        self.end += 1;
        self.waiting |= only(slot);
        (self.nodes[slot], self.mask[slot]) = (node, u8::MAX);
        for (slacks, count) in self.slacks.iter_mut().zip([slack.sgprs(), slack.vgprs()]) {
            slacks[slot] = (count + BIAS).clamp(0, u8::MAX.into()) as u8;
        }
        slot
    }

    #[inline]
    pub fn remove(&mut self, slot: usize) {
        self.waiting &= !only(slot);
        self.mask[slot % SLOTS] = 0;
        self.end = SLOTS - self.waiting.leading_zeros() as usize;
    }

    /// Whether any node waits in a slot before this one.
    #[inline]
    pub fn has_older(&self, slot: usize) -> bool {
        slot >= SLOTS || self.waiting & (only(slot) - 1) != 0
    }

    /// Whether every node before `slot` can spare `count` registers. Bank 0 is SGPRs.
    #[inline]
    pub fn can_spare(&self, slot: usize, bank: usize, count: i32) -> bool {
        let needed = (count + BIAS).min(u8::MAX.into()) as u8;
        let chunks =
            self.slacks[bank].as_chunks::<CHUNK>().0.iter().zip(self.mask.as_chunks::<CHUNK>().0);
        count <= 0
            || chunks.zip(prefix_chunks(slot)).all(|((slacks, waiting), older)| {
                (0..CHUNK).fold(0, |short, at| {
                    short | needed.saturating_sub(slacks[at]) & waiting[at] & older[at]
                }) == 0
            })
    }

    /// Takes `count` registers from every node before `slot`, or gives them if it is negative.
    #[inline]
    pub fn charge(&mut self, slot: usize, bank: usize, count: i32) {
        if count == 0 {
            return;
        }
        let [taken, given] = [count, -count].map(|count| count.clamp(0, u8::MAX.into()) as u8);
        for (slacks, older) in
            self.slacks[bank].as_chunks_mut::<CHUNK>().0.iter_mut().zip(prefix_chunks(slot))
        {
            *slacks = std::array::from_fn(|at| {
                slacks[at].saturating_sub(taken & older[at]).saturating_add(given & older[at])
            });
        }
    }

    /// Closes the gaps, and tells `moved` each node's old and new slot.
    pub fn compact(&mut self, mut moved: impl FnMut(NodeId, usize, usize)) {
        let count = self.waiting.count_ones() as usize;
        for (new, old) in members(self.waiting).enumerate() {
            self.nodes[new] = self.nodes[old];
            self.slacks.iter_mut().for_each(|slacks| slacks[new] = slacks[old]);
            moved(self.nodes[new], old, new);
        }
        (self.mask, self.end) = (*prefix(count), count);
        self.waiting = Slots::MAX.unbounded_shr((SLOTS - count) as u32);
    }
}
