//! The dependences within each region, and what each instruction does to the pressure.
//!
//! It is built backwards, so nodes are numbered from the end of the function.

use std::ops::Range;

use rgcn_mir::{BlockId, Pressure};

use super::conduct::Unit;

/// An index into [`Graph::nodes`].
pub type NodeId = u32;

pub const NONE: u32 = u32::MAX;

/// One instruction, or a run that has to stay together.
#[derive(Clone, Copy)]
pub struct Node {
    /// It ends where the node numbered before it starts.
    pub first_inst: u32,
    pub first_read: u32,
    pub end_read: u32,
    /// A list in [`Graph::orders`] of the nodes that it must follow although it reads nothing of theirs.
    pub first_order: u32,
    /// How many reads and orders lead to it, of nodes that have not been placed.
    pub users: u32,
    /// From when on it can be placed without a stall, in cycles from the end of its region.
    pub due: u32,
    /// Its results that something reads, and those that nothing does.
    pub results: Pressure,
    pub dead_results: Pressure,
    /// Cycles that it takes to issue, and from then until its results can be read.
    pub cost: u16,
    pub latency: u16,
    pub unit: Unit,
    /// Its place in the latency pass's window, if it is waiting there.
    pub slot: Option<u8>,
}

impl Node {
    #[inline]
    pub fn reads(&self) -> Range<usize> {
        self.first_read as usize..self.end_read as usize
    }

    /// How the pressure changes from after it to before it, at this point of a walk.
    #[inline(always)]
    pub fn change(&self, reads: &[Read], values: &[Value], walk: u32) -> Pressure {
        let mut change = Pressure::NONE - self.results;
        for read in &reads[self.reads()] {
            change += read.frees.only_if(values[read.value as usize].seen != walk);
        }
        change
    }
}

/// A value that a node reads.
#[derive(Clone, Copy)]
pub struct Read {
    pub value: u32,
    /// Whether this is its last read, in source order.
    pub is_last: bool,
    /// What that read frees: nothing if it outlives the region.
    pub frees: Pressure,
}

/// Two or more nodes between walls.
#[derive(Clone, Copy)]
pub struct Region {
    pub block: BlockId,
    pub end_inst: u32,
    pub first: NodeId,
    pub end: NodeId,
    pub live_out: Pressure,
    /// In source order.
    pub peak: Pressure,
    /// The cycles that its nodes take to issue, and the longest chain of waits for loads.
    pub issue_cycles: u32,
    pub least_wait: u32,
    /// The latencies of its ALU nodes, added up.
    pub alu_latency: u32,
    pub has_vector_loads: bool,
    /// A node that only sets `m0`, and nothing before it in the region touches that.
    pub m0_setter: Option<NodeId>,
}

impl Region {
    #[inline]
    pub fn nodes(&self) -> Range<usize> {
        self.first as usize..self.end as usize
    }
}

#[derive(Clone, Copy)]
pub struct Value {
    /// A node of an earlier region has a number past the end of a later one.
    pub producer: NodeId,
    /// The latest walk that has found it live.
    pub seen: u32,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub reads: Vec<Read>,
    /// Linked lists of an earlier node and the next item.
    pub orders: Vec<(NodeId, u32)>,
    /// By virtual register.
    pub values: Vec<Value>,
    pub regions: Vec<Region>,
    /// The nodes as they are now ordered, from the bottom up, and the pressure at each.
    pub order: Vec<NodeId>,
    pub profile: Vec<Pressure>,
    /// The most that is live at walls and at the ends of regions, which no order changes.
    pub fixed_peak: Pressure,
    /// The most registers of each bank that one load defines.
    pub widest_results: Pressure,
    /// Counts the walks over regions.
    pub walk: u32,
}

impl Graph {
    #[inline]
    pub fn producer(&self, value: u32) -> NodeId {
        self.values[value as usize].producer
    }

    /// Where a node's instructions lie in their block.
    #[inline]
    pub fn insts_of(&self, id: NodeId, region: &Region) -> Range<usize> {
        let end = match id == region.first {
            true => region.end_inst,
            false => self.nodes[id as usize - 1].first_inst,
        };
        self.nodes[id as usize].first_inst as usize..end as usize
    }

    pub fn add_order(&mut self, earlier: NodeId, later: NodeId) {
        let first = &mut self.nodes[later as usize].first_order;
        self.orders.push((earlier, std::mem::replace(first, self.orders.len() as u32)));
        self.nodes[earlier as usize].users += 1;
    }

    /// The nodes that `node` must follow although it reads nothing of theirs.
    #[inline]
    pub fn ordered_before(&self, node: &Node) -> impl Iterator<Item = NodeId> {
        let first = self.orders.get(node.first_order as usize);
        std::iter::successors(first, |&&(_, next)| self.orders.get(next as usize))
            .map(|&(earlier, _)| earlier)
    }
}
