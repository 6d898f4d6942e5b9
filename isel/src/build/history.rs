//! What a function has done to memory so far, which decides what may merge and what is constant.

use rgcn_frontend::ParamFlags;
use rgcn_mir::Spaces;

use super::Builder;
use crate::dag::{Field, NodeId, Space};

/// A load of part of a dword, and the load of all of it that can take its place.
pub struct NarrowLoad {
    /// The base, the dword's offset, the space, the block and the epoch.
    pub site: (NodeId, i32, Space, u32, u32),
    pub whole: NodeId,
    pub narrow: NodeId,
    pub field: Field,
    /// Otherwise the dword may be loaded only if all of it is asked for.
    pub is_aligned: bool,
}

#[derive(Default)]
pub struct History {
    clock: u32,
    pub narrow_loads: Vec<NarrowLoad>,
    /// When loads from each of global, LDS and private memory last had to stay in order.
    load_epochs: [u32; 3],
    /// The same for stores, with the place that the current run of stores is near.
    store_epochs: [(u32, Option<(NodeId, NodeId)>); 3],
    /// Whether global memory may have been written.
    pub has_clobbered: bool,
    /// The kernel's pointer arguments that are written through, as bits.
    written_arguments: u128,
    /// Each load from global memory, with its block and the argument that it is based on.
    pub global_loads: Vec<(usize, u32, Option<usize>)>,
}

impl History {
    pub fn start_block(&mut self) {
        self.store_epochs = [(0, None); 3];
    }

    fn places(spaces: Spaces) -> impl Iterator<Item = usize> {
        (0..3).filter(move |place| spaces.bits() >> place & 1 == 1)
    }

    pub fn note_read(&mut self, spaces: Spaces) -> u32 {
        Self::places(spaces).for_each(|place| self.store_epochs[place].1 = None);
        Self::places(spaces).map(|place| self.load_epochs[place]).max().unwrap_or(0)
    }

    /// Keeps every later access to these spaces from merging with an earlier one.
    pub fn note_barrier(&mut self, spaces: Spaces) -> u32 {
        self.note_store(spaces, None)
    }

    pub fn note_store(&mut self, spaces: Spaces, near: Option<(NodeId, NodeId)>) -> u32 {
        self.clock += 1;
        let mut epoch = 0;
        for place in Self::places(spaces) {
            self.load_epochs[place] = self.clock;
            if near.is_none() || self.store_epochs[place].1 != near {
                self.store_epochs[place] = (self.clock, near);
            }
            epoch = epoch.max(self.store_epochs[place].0);
        }
        epoch
    }
}

impl Builder<'_> {
    /// Notes a write to global memory, through the given address if it is known.
    pub(super) fn note_clobber(&mut self, address: Option<NodeId>) {
        if !self.history.has_clobbered {
            self.note_first_clobber();
        }
        let argument = address
            .and_then(|address| self.root_argument(address))
            .filter(|&argument| argument < 128);
        self.history.written_arguments |= argument.map_or(u128::MAX, |argument| 1 << argument);
    }

    /// In a loop, a write also comes before the loads that stand ahead of it.
    fn note_first_clobber(&mut self) {
        let mut first = self.dag.block;
        let innermost = self.cfg.loop_of(self.cfg.order()[first as usize]);
        let mut enclosing = innermost;
        while let Some(id) = enclosing {
            (first, enclosing) = (self.cfg[id].positions.start, self.cfg[id].parent);
        }
        if innermost.is_some() {
            let earlier = self.history.global_loads.iter().rev().take_while(|load| load.1 >= first);
            earlier.for_each(|load| self.dag.accesses[load.0].unclobbered = false);
        }
        self.history.has_clobbered = true;
    }

    /// Memory behind a `noalias` argument that is never written through does not change.
    pub(super) fn settle_clobbers(&mut self) {
        for &(access, _, argument) in &self.history.global_loads {
            let Some(argument) = argument.filter(|&argument| argument < 128) else { continue };
            let promised = self.kernel.pointers[argument].1;
            let is_unwritten = promised.contains(ParamFlags::NO_WRITES)
                || self.history.written_arguments >> argument & 1 == 0;
            let access = &mut self.dag.accesses[access];
            access.invariant |=
                promised.contains(ParamFlags::NOALIAS) && is_unwritten && !access.volatile;
        }
    }
}
