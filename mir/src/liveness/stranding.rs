//! Keeps the live-in lists linear in the size of the function.
//!
//! Thousands of values live across thousands of blocks would make them quadratic. Nearly all such
//! values have to be spilled anyway, so those that reach furthest are *stranded*: left out of the
//! lists, stored where they are defined and reloaded in each block that reads them.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;

use super::Liveness;
use crate::{Bank, BlockId, Function, Reg};

/// How many list entries each instruction pays for.
const ENTRIES_PER_INSTRUCTION: usize = 128;

/// How many scalar and vector values may cross a block, once there are too many entries.
const MOST_CROSSING: [usize; 2] = [96, 256];

#[derive(Clone, Copy, Debug)]
pub struct Stranded {
    pub reg: Reg,
    /// The block that defines it, and the last in which it can be live.
    pub first: BlockId,
    pub last: BlockId,
}

impl Liveness {
    /// Moves values from `crossing` to `stranded`, which is in order of definition.
    pub(super) fn strand(&mut self, function: &Function) {
        let allowance = ENTRIES_PER_INSTRUCTION
            * function.blocks.values().map(|block| block.insts.len() + 1).sum::<usize>();
        if self.crossing.len() <= MOST_CROSSING[0]
            || self.crossing.len() * function.blocks.len() <= allowance
        {
            return;
        }
        let mut spans = self.spans(function);
        if spans.iter().map(|span| span.last.index() - span.first.index()).sum::<usize>()
            <= allowance
        {
            return;
        }

        spans.sort_unstable_by_key(|span| (span.first, span.reg));
        let mut open = [BTreeSet::new(), BTreeSet::new()];
        for span in spans.into_iter().filter(|span| function.banks[span.reg] != Bank::WholeWave) {
            let bank = usize::from(function.banks[span.reg] == Bank::Vector);
            let open = &mut open[bank];
            while open.first().is_some_and(|&(last, _, _)| last <= span.first) {
                open.pop_first();
            }
            open.insert((span.last, span.first, span.reg));
            if open.len() > MOST_CROSSING[bank] {
                self.stranded.extend(open.pop_last().map(|(last, first, reg)| Stranded {
                    reg,
                    first,
                    last,
                }));
            }
        }
        self.stranded.sort_unstable_by_key(|span| (span.first, span.reg));
        for span in &self.stranded {
            self.homes[span.reg.index()].last_far_use = super::NONE;
        }
    }

    /// A value is live no further than its last use, or the end of the outermost loop that has that
    /// use and not its definition.
    fn spans(&self, function: &Function) -> Vec<Stranded> {
        let span = |&reg: &Reg| {
            let home = self.homes[reg.index()];
            Stranded { reg, first: home.block, last: self.far_uses[home.last_far_use as usize].0 }
        };
        let mut spans: Vec<Stranded> = self.crossing.iter().map(span).collect();
        spans.sort_unstable_by_key(|span| span.last);

        let mut loops: Vec<(BlockId, BlockId)> = Vec::new();
        let mut rest = spans.iter_mut().peekable();
        for (id, block) in &function.blocks {
            while loops.pop_if(|(_, end)| *end <= id).is_some() {}
            loops.extend(block.loop_end.map(|end| (id, end)));
            while let Some(span) = rest.next_if(|span| span.last == id) {
                if let Some((_, end)) =
                    loops.get(loops.partition_point(|&(header, _)| header <= span.first))
                {
                    span.last = BlockId::new(end.index() - 1);
                }
            }
        }
        spans
    }

    pub fn stranded(&self) -> &[Stranded] {
        &self.stranded
    }

    /// The stranded values that `block` defines.
    #[inline]
    pub fn stranded_in(&self, block: BlockId) -> &[Stranded] {
        let from = &self.stranded[self.stranded.partition_point(|span| span.first < block)..];
        &from[..from.partition_point(|span| span.first == block)]
    }
}
