//! Hides latency within a limit on the pressure.
//!
//! A region is scheduled from the bottom up, starting from an order that is within the limit.
//! Nodes enter a window in that order and wait there until their results have had time to arrive,
//! while others overtake them. Each waiting node knows how many registers it would have to spare if
//! the window were emptied in order, and none may be overtaken by a node that would take more. So
//! the oldest can always be placed, and the limit is never exceeded.

use std::slice::Iter;

use rgcn_mir::Pressure;

use super::conduct::Unit;
use super::graph::{Graph, Node, NodeId, Read, Region, Value};
use super::window::{SLOTS, Slots, Window, members, only};

/// Enough waiting nodes to interleave chains of arithmetic.
const SHORT_WINDOW: usize = 40;

/// Closing fewer gaps in the window than this is not worth its time.
const FEWEST_GAPS: usize = 10;

/// How many cycles early a load may be placed to share a clause with another.
const CLAUSE_SLACK: u32 = 48;

struct Walk<'a> {
    /// Up to the end of the region.
    nodes: &'a mut [Node],
    reads: &'a [Read],
    orders: &'a [(NodeId, u32)],
    values: &'a mut [Value],
    walk: u32,
    placed: &'a mut Vec<NodeId>,
    limit: Pressure,
    live: Pressure,
    /// Cycles from the end of the region.
    clock: u32,
    /// The nodes that have yet to enter, and the pressure at each in the starting order.
    entering: std::iter::Zip<Iter<'a, NodeId>, Iter<'a, Pressure>>,
    window: Window,
    /// By unit, the waiting nodes whose users have all been placed, and when each is due.
    ready: [Slots; 4],
    dues: [u32; SLOTS],
    /// No load into VGPRs is due before this.
    loads_due: u32,
    /// Those that did not fit, since registers were last freed.
    refused: Slots,
    /// Whether a node has been refused for want of SGPRs since the last was placed.
    lacks_sgprs: bool,
}

/// Lists the region's nodes in `placed`, from the bottom up.
#[inline(never)]
pub fn schedule(graph: &mut Graph, region: &Region, limit: Pressure, placed: &mut Vec<NodeId>) {
    placed.clear();
    graph.walk += 1;
    let mut walk = Walk {
        nodes: &mut graph.nodes[..region.end as usize],
        reads: &graph.reads,
        orders: &graph.orders,
        values: &mut graph.values,
        walk: graph.walk,
        placed,
        limit,
        live: region.live_out,
        clock: 0,
        entering: graph.order[region.nodes()].iter().zip(&graph.profile[region.nodes()]),
        window: Window::new(),
        ready: [0; 4],
        dues: [0; SLOTS],
        loads_due: u32::MAX,
        refused: 0,
        lacks_sgprs: false,
    };
    while walk.placed.len() < region.nodes().len() {
        if !(walk.place_due() || walk.admit_until_one_is_placed()) {
            walk.stall();
        }
    }

    // Setting `m0` first frees the argument that it is set from, which is often in the way.
    let is_free = |id: &NodeId| {
        let reads = &graph.reads[graph.nodes[*id as usize].reads()];
        reads.iter().all(|read| graph.values[read.value as usize].producer >= region.end)
    };
    if let Some(at) = region
        .m0_setter
        .filter(is_free)
        .and_then(|id| placed.iter().rposition(|&other| other == id))
    {
        placed[at..].rotate_left(1);
    }
}

impl Walk<'_> {
    #[inline]
    fn node(&self, slot: usize) -> &Node {
        &self.nodes[self.window.nodes[slot % SLOTS] as usize]
    }

    #[inline]
    fn vector_loads(&self) -> Slots {
        self.ready[Unit::Lds as usize] | self.ready[Unit::VectorMemory as usize]
    }

    /// Places the oldest node that causes no stall, if there is one.
    #[inline]
    fn place_due(&mut self) -> bool {
        let mut candidates = self.ready[Unit::Alu as usize];
        if self.loads_due <= self.clock {
            self.loads_due =
                members(self.vector_loads()).map(|slot| self.dues[slot]).min().unwrap_or(u32::MAX);
            candidates |= self.vector_loads();
        }
        members(candidates & !self.refused)
            .any(|slot| self.dues[slot] <= self.clock && self.try_with_clause(slot))
    }

    #[inline]
    fn admit_until_one_is_placed(&mut self) -> bool {
        while self.entering.len() != 0 && self.has_free_slot() {
            let Some((&id, &pressure)) = self.entering.next() else { break };
            let node = &self.nodes[id as usize];
            let is_due =
                node.users == 0 && node.due <= self.clock && node.unit != Unit::ScalarMemory;
            if is_due
                && let Some(change) = self.claim_room(id, self.window.end, self.window.end != 0)
            {
                self.place(id, change);
                return true;
            }

            let slot = self.window.push(id, self.limit - pressure);
            let node = &mut self.nodes[id as usize];
            node.slot = Some(slot as u8);
            self.refused =
                if is_due { self.refused | only(slot) } else { self.refused & !only(slot) };
            if node.users == 0 {
                let (unit, due) = (node.unit, node.due);
                self.make_ready(slot, unit, due);
            }
        }
        false
    }

    #[inline]
    fn make_ready(&mut self, slot: usize, unit: Unit, due: u32) {
        self.ready[unit as usize] |= only(slot);
        self.dues[slot % SLOTS] = due;
        if matches!(unit, Unit::Lds | Unit::VectorMemory) {
            self.loads_due = self.loads_due.min(due);
        }
    }

    /// Only a load into VGPRs is worth looking far ahead for.
    #[inline]
    fn has_free_slot(&mut self) -> bool {
        let slots = if self.vector_loads() == 0 { SHORT_WINDOW } else { SLOTS };
        self.window.end < slots
            || (self.window.waiting.count_ones() as usize + FEWEST_GAPS <= slots && self.compact())
    }

    #[inline(never)]
    fn compact(&mut self) -> bool {
        let was_ready = self.ready.iter().fold(0, |all, ready| all | ready);
        (self.ready, self.refused) = ([0; 4], 0);
        self.window.compact(|id, old, new| {
            let node = &mut self.nodes[id as usize];
            node.slot = Some(new as u8);
            self.ready[node.unit as usize] |= (was_ready >> old & 1) << new;
            self.dues[new] = self.dues[old];
        });
        true
    }

    /// Places whatever stalls least, since nothing else can be done.
    #[inline(never)]
    fn stall(&mut self) {
        if std::mem::take(&mut self.lacks_sgprs) && self.place_scalar_loads(true) {
            return;
        }
        for candidates in [self.ready[Unit::Alu as usize], self.vector_loads()] {
            while let Some(slot) =
                members(candidates & !self.refused).min_by_key(|&slot| self.dues[slot])
            {
                if self.try_with_clause(slot) {
                    return;
                }
            }
        }
        let is_forced = self.entering.len() != 0 || self.refused & self.window.waiting != 0;
        let oldest = self.window.waiting.trailing_zeros() as usize;
        let has_placed = self.place_scalar_loads(is_forced) || self.try_waiting(oldest);
        assert!(has_placed, "the oldest waiting node can always be placed");
    }

    /// Scalar loads return in any order, so reading one waits for all. They go in batches, as far
    /// up as the SGPRs allow: those that have had their time, or else those that others feed.
    fn place_scalar_loads(&mut self, is_forced: bool) -> bool {
        let loads = self.ready[Unit::ScalarMemory as usize];
        let is_fed = |slot: usize| {
            self.reads[self.node(slot).reads()].iter().any(|read| {
                let producer = self.values[read.value as usize].producer;
                self.nodes
                    .get(producer as usize)
                    .is_some_and(|node| node.unit == Unit::ScalarMemory)
            })
        };
        let is_first =
            |&slot: &usize| if is_forced { self.dues[slot] <= self.clock } else { is_fed(slot) };
        let first = members(loads).filter(is_first).fold(0, |set: Slots, slot| set | only(slot));
        let before = self.placed.len();
        for slot in members(if first != 0 { first } else { loads }) {
            self.try_waiting(slot);
        }
        self.placed.len() > before
    }

    /// With a load go the others of its unit that are nearly due, those needed last first.
    #[inline]
    fn try_with_clause(&mut self, slot: usize) -> bool {
        let unit = self.node(slot).unit;
        let is_placed = self.try_waiting(slot);
        if is_placed && unit != Unit::Alu {
            self.extend_clause(unit);
        }
        is_placed
    }

    fn extend_clause(&mut self, unit: Unit) {
        let horizon =
            self.clock + if unit == Unit::VectorMemory { CLAUSE_SLACK } else { CLAUSE_SLACK / 4 };
        while let Some(slot) =
            members(self.ready[unit as usize]).min_by_key(|&slot| self.dues[slot])
            && self.dues[slot] <= horizon
            && self.try_waiting(slot)
        {}
    }

    fn try_waiting(&mut self, slot: usize) -> bool {
        let (slot, id) = (slot % SLOTS, self.window.nodes[slot % SLOTS]);
        let overtakes = self.window.has_older(slot);
        let Some(change) = self.claim_room(id, slot, overtakes) else {
            self.refused |= only(slot);
            return false;
        };
        if !overtakes {
            self.refused = 0;
        }
        self.window.remove(slot);
        self.ready[self.nodes[id as usize].unit as usize] &= !only(slot);
        self.clock = self.clock.max(self.dues[slot]);
        self.place(id, change);
        true
    }

    /// The node's effect on the pressure, if it may go before those that wait before `slot`.
    #[inline(always)]
    fn claim_room(&mut self, id: NodeId, slot: usize, overtakes: bool) -> Option<Pressure> {
        let node = &self.nodes[id as usize];
        let change = node.change(self.reads, self.values, self.walk);
        let is_neutral = change == Pressure::NONE && node.dead_results == Pressure::NONE;
        let dead_results = node.dead_results;
        (!overtakes || is_neutral || self.overtake(slot, change, dead_results)).then_some(change)
    }

    /// Charges a change to the nodes before `slot`, if they can bear it.
    #[inline(never)]
    fn overtake(&mut self, slot: usize, change: Pressure, dead_results: Pressure) -> bool {
        let (during, room) = (change.max(dead_results), self.limit - self.live);
        let fits = |bank, change, during, room| {
            during <= 0 || (during <= room && self.window.can_spare(slot, bank, change))
        };
        let has_sgprs = fits(0, change.sgprs(), during.sgprs(), room.sgprs());
        let has_room = has_sgprs && fits(1, change.vgprs(), during.vgprs(), room.vgprs());
        self.lacks_sgprs |= !has_sgprs;
        if has_room {
            self.window.charge(slot, 0, change.sgprs());
            self.window.charge(slot, 1, change.vgprs());
        }
        has_room
    }

    #[inline(always)]
    fn place(&mut self, id: NodeId, change: Pressure) {
        if change.is_short() {
            (self.refused, self.lacks_sgprs) = (0, false);
        }
        self.live += change;
        self.placed.push(id);

        let node = &self.nodes[id as usize];
        let (reads, mut order) = (&self.reads[node.reads()], node.first_order);
        self.clock += u32::from(node.cost);
        for read in reads {
            let value = &mut self.values[read.value as usize];
            value.seen = self.walk;
            let producer = value.producer;
            self.release(producer, true);
        }
        while let Some(&(earlier, next)) = self.orders.get(order as usize) {
            self.release(earlier, false);
            order = next;
        }
    }

    /// Does nothing for a node outside the region.
    #[inline(always)]
    fn release(&mut self, id: NodeId, is_read: bool) {
        let Some(node) = self.nodes.get_mut(id as usize) else { return };
        node.users -= 1;
        if is_read {
            node.due = self.clock + u32::from(node.latency);
        }
        if node.users == 0
            && let Some(slot) = node.slot
        {
            let (unit, due) = (node.unit, node.due);
            self.make_ready(slot.into(), unit, due);
        }
    }
}
