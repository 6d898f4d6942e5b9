//! Hides latency within a limit on the pressure.
//!
//! A region is scheduled from the bottom up, starting from an order that is within the limit.
//! Nodes enter a window in that order and wait there until their results have had time to arrive,
//! while others overtake them. Each waiting node knows how many registers it would have to spare if
//! the window were emptied in order, and none may be overtaken by a node that would take more. So
//! the oldest can always be placed, and the limit is never exceeded.

use rgcn_mir::Pressure;

use super::graph::{Graph, LinkKind, NodeId, OUTSIDE, Region, Unit};

/// How many nodes may wait at once.
const WINDOW: usize = 96;

/// How many cycles early a load may be placed to share a clause with another.
const CLAUSE_SLACK: u32 = 48;

/// SGPRs and VGPRs to spare, small so that a window's worth is a few vector operations.
type Slack = [i16; 2];

#[inline]
fn narrow(pressure: Pressure) -> Slack {
    [pressure.sgprs, pressure.vgprs].map(|count| count.clamp(-1000, 1000) as i16)
}

#[derive(Clone, Copy)]
struct Progress {
    /// How many links to it have not been placed.
    users: u32,
    /// From when on it can be placed without a stall.
    due: u32,
    /// Its index in the starting order.
    rank: u32,
}

/// A node in the window whose users have all been placed.
#[derive(Clone, Copy)]
struct Ready {
    id: NodeId,
    rank: u32,
    due: u32,
    depth: u32,
    unit: Unit,
}

#[derive(Default)]
pub struct LatencyPass {
    progress: Vec<Progress>,
    /// The greatest depth among the first so many nodes of the starting order.
    deepest: Vec<u32>,
    /// The ranks of the waiting nodes, falling, and what each has to spare.
    window: Vec<u32>,
    slacks: Vec<Slack>,
    /// By falling rank.
    ready: Vec<Ready>,
    ready_scalar_loads: Vec<Ready>,
    batch: Vec<Ready>,
    placed: Vec<NodeId>,
}

struct Walk<'a> {
    pass: &'a mut LatencyPass,
    graph: &'a mut Graph,
    first: NodeId,
    limit: Pressure,
    live: Pressure,
    /// Cycles from the end of the region.
    clock: u32,
    /// How many nodes have not entered the window.
    outside: usize,
    /// Whether a node has been refused for want of SGPRs since the last was placed.
    lacks_sgprs: bool,
}

impl LatencyPass {
    pub fn run(&mut self, graph: &mut Graph, region: &Region, limit: Pressure) {
        let range = region.nodes();
        self.progress.clear();
        // What outlives the region may be read at once.
        let start = |node: &super::graph::Node| Progress {
            users: node.users,
            due: if node.users == 0 { node.latency.into() } else { 0 },
            rank: 0,
        };
        self.progress.extend(graph.nodes[range.clone()].iter().map(start));
        self.deepest.clear();
        self.deepest.push(0);
        let mut deepest = 0;
        for (&id, rank) in graph.order[range.clone()].iter().zip(0..) {
            self.progress[(id - region.first) as usize].rank = rank;
            deepest = graph.nodes[id as usize].depth.max(deepest);
            self.deepest.push(deepest);
        }

        self.placed.clear();
        graph.start_walk();
        let (first, live, outside) = (region.first, region.live_out, range.len());
        Walk { pass: self, graph, first, limit, live, clock: 0, outside, lacks_sgprs: false }.run();
        self.placed.reverse();
        // Setting `m0` first frees the argument that it is set from, which is often in the way.
        if let Some(at) = self.placed.iter().position(|&id| graph.nodes[id as usize].is_preamble) {
            self.placed[..=at].rotate_right(1);
        }
        graph.order[range].copy_from_slice(&self.placed);
    }
}

impl Walk<'_> {
    fn run(mut self) {
        while self.outside > 0 || !self.pass.window.is_empty() {
            if !(self.place_due() || self.admit_until_one_is_placed()) {
                self.stall();
            }
        }
    }

    /// Whether the node is better kept to fill the wait for a load that is still to be met.
    #[inline]
    fn is_filler(&self, ready: &Ready) -> bool {
        ready.unit == Unit::Alu && ready.depth < self.pass.deepest[self.outside]
    }

    /// Places the oldest node that causes no stall, if there is one.
    #[inline]
    fn place_due(&mut self) -> bool {
        for index in 0..self.pass.ready.len() {
            let ready = self.pass.ready[index];
            if ready.due <= self.clock && !self.is_filler(&ready) && self.try_ready(index) {
                return true;
            }
        }
        false
    }

    #[inline]
    fn admit_until_one_is_placed(&mut self) -> bool {
        while self.outside > 0 && self.pass.window.len() < WINDOW {
            self.outside -= 1;
            let index = self.first as usize + self.outside;
            let id = self.graph.order[index];
            let progress = self.pass.progress[(id - self.first) as usize];
            if progress.users == 0 {
                let ready = self.describe(id, progress);
                let is_wanted = ready.unit != Unit::ScalarMemory
                    && ready.due <= self.clock
                    && !self.is_filler(&ready);
                if is_wanted && self.try_overtaking(id, self.pass.window.len()) {
                    return true;
                }
                self.list_of(ready.unit).push(ready);
            }
            self.pass.window.push(progress.rank);
            self.pass.slacks.push(narrow(self.limit - self.graph.profile[index]));
            // Fillers are free to go once the deepest node has been met.
            if self.pass.deepest[self.outside] < self.pass.deepest[self.outside + 1] {
                return true;
            }
        }
        false
    }

    #[inline]
    fn describe(&self, id: NodeId, progress: Progress) -> Ready {
        let node = &self.graph.nodes[id as usize];
        Ready { id, rank: progress.rank, due: progress.due, depth: node.depth, unit: node.unit }
    }

    #[inline]
    fn list_of(&mut self, unit: Unit) -> &mut Vec<Ready> {
        if unit == Unit::ScalarMemory {
            &mut self.pass.ready_scalar_loads
        } else {
            &mut self.pass.ready
        }
    }

    /// Places whatever stalls least, since nothing else can be done.
    fn stall(&mut self) {
        if std::mem::take(&mut self.lacks_sgprs) && self.place_scalar_loads(true) {
            return;
        }
        let mut tried = 0u128;
        loop {
            let untried =
                self.pass.ready.iter().enumerate().filter(|(index, _)| tried >> index & 1 == 0);
            let soonest = untried
                .min_by_key(|(_, ready)| (ready.unit != Unit::Alu, ready.due.max(self.clock)));
            let Some((index, _)) = soonest else { break };
            if self.try_ready(index) {
                return;
            }
            tried |= 1 << index;
        }
        let is_forced = self.outside > 0 || !self.pass.ready.is_empty();
        let has_placed = self.place_scalar_loads(is_forced)
            || self.try_scalar_load(self.pass.ready_scalar_loads[0]);
        assert!(has_placed, "the oldest waiting node can always be placed");
    }

    /// Scalar loads return in any order, so reading one waits for all. They go in batches, as far
    /// up as the SGPRs allow: those that have had their time, or else those that others feed.
    fn place_scalar_loads(&mut self, is_forced: bool) -> bool {
        let loads = &self.pass.ready_scalar_loads;
        let some_are_due = is_forced && loads.iter().any(|load| load.due <= self.clock);
        let deepest = loads.iter().map(|load| load.depth).max().unwrap_or(0);
        let (clock, before) = (self.clock, self.pass.placed.len());
        let is_chosen = |load: &Ready| {
            if some_are_due { load.due <= clock } else { is_forced || load.depth == deepest }
        };
        // A load that these make ready belongs to the next batch.
        let mut batch = std::mem::take(&mut self.pass.batch);
        batch.extend(self.pass.ready_scalar_loads.iter().copied().filter(is_chosen));
        for load in batch.drain(..) {
            self.try_scalar_load(load);
        }
        self.pass.batch = batch;
        self.pass.placed.len() > before
    }

    fn try_scalar_load(&mut self, load: Ready) -> bool {
        let Some((place, change)) = self.room_for(load) else { return false };
        self.pass.ready_scalar_loads.retain(|other| other.id != load.id);
        self.place_waiting(load, place, change);
        true
    }

    #[inline]
    fn try_ready(&mut self, index: usize) -> bool {
        let ready = self.pass.ready[index];
        let Some((place, change)) = self.room_for(ready) else { return false };
        self.pass.ready.remove(index);
        self.place_waiting(ready, place, change);
        if ready.unit != Unit::Alu {
            self.extend_clause(ready.unit);
        }
        true
    }

    /// Places the other loads of a unit that are nearly due, those needed last first.
    fn extend_clause(&mut self, unit: Unit) {
        let horizon =
            self.clock + if unit == Unit::VectorMemory { CLAUSE_SLACK } else { CLAUSE_SLACK / 4 };
        loop {
            let loads = self
                .pass
                .ready
                .iter()
                .enumerate()
                .filter(|(_, load)| load.unit == unit && load.due <= horizon);
            let Some((index, &load)) = loads.min_by_key(|(_, load)| load.due) else { return };
            let Some((place, change)) = self.room_for(load) else { return };
            self.pass.ready.remove(index);
            self.place_waiting(load, place, change);
        }
    }

    /// Its place in the window and its effect on the pressure, if it may overtake those before it.
    #[inline]
    fn room_for(&mut self, ready: Ready) -> Option<(usize, Pressure)> {
        let place = self.pass.window.partition_point(|&rank| rank > ready.rank);
        let change = self.graph.change(ready.id);
        self.may_overtake(ready.id, place, change).then_some((place, change))
    }

    #[inline]
    fn place_waiting(&mut self, ready: Ready, place: usize, change: Pressure) {
        self.pass.window.remove(place);
        self.pass.slacks.remove(place);
        self.clock = self.clock.max(ready.due);
        self.place(ready.id, place, change);
    }

    #[inline]
    fn try_overtaking(&mut self, id: NodeId, overtaken: usize) -> bool {
        let change = self.graph.change(id);
        let may = self.may_overtake(id, overtaken, change);
        if may {
            self.place(id, overtaken, change);
        }
        may
    }

    #[inline]
    fn may_overtake(&mut self, id: NodeId, overtaken: usize, change: Pressure) -> bool {
        let during = change.max(self.graph.nodes[id as usize].dead_results);
        if overtaken == 0 || during.is_within(Pressure::NONE) {
            return true;
        }
        let least = |least: Slack, slack: &Slack| [least[0].min(slack[0]), least[1].min(slack[1])];
        let [sgprs, vgprs] =
            self.pass.slacks[..overtaken].iter().fold([i16::MAX; 2], least).map(i32::from);
        let room = (self.limit - self.live).max(Pressure::NONE);
        let has_sgprs = change.sgprs <= sgprs.max(0) && during.sgprs <= room.sgprs;
        self.lacks_sgprs |= !has_sgprs;
        has_sgprs && change.vgprs <= vgprs.max(0) && during.vgprs <= room.vgprs
    }

    #[inline]
    fn place(&mut self, id: NodeId, overtaken: usize, change: Pressure) {
        if change != Pressure::NONE {
            let [sgprs, vgprs] = narrow(change);
            for slack in &mut self.pass.slacks[..overtaken] {
                *slack = [slack[0].saturating_sub(sgprs), slack[1].saturating_sub(vgprs)];
            }
            self.live += change;
        }
        self.lacks_sgprs = false;
        self.pass.placed.push(id);
        self.graph.pass(id);
        self.clock += u32::from(self.graph.nodes[id as usize].cost);

        for index in 0..self.graph.links(id).len() {
            let link = self.graph.links(id)[index];
            if link.from == OUTSIDE {
                continue;
            }
            let progress = &mut self.pass.progress[(link.from - self.first) as usize];
            progress.users -= 1;
            if link.kind != LinkKind::Order {
                progress.due = self.clock + u32::from(self.graph.nodes[link.from as usize].latency);
            }
            if progress.users == 0 && progress.rank as usize >= self.outside {
                let ready =
                    self.describe(link.from, self.pass.progress[(link.from - self.first) as usize]);
                let list = self.list_of(ready.unit);
                list.insert(list.partition_point(|other| other.rank > ready.rank), ready);
            }
        }
    }
}
