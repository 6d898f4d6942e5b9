//! Lowers a region's pressure with two kinds of move, neither of which can raise it anywhere.
//!
//! A node that frees at least as many registers as it takes rises as far as it still frees them.
//! Then a node that takes at least as many as it frees sinks to its first user.
//!
//! Values with several readers can stop both. So where the pressure still costs waves, a
//! depth-first order is tried too, in which every node sinks.

use rgcn_mir::{Buckets, Pressure};

use super::graph::{Graph, NodeId, Region};

#[derive(Default)]
pub struct PressurePass {
    /// For each node in source order, the one that it will come directly after, counted from 1.
    anchors: Vec<(u32, NodeId)>,
    /// For each value, the latest anchor of the nodes that have read it, counted on from the
    /// regions before so that it needs no clearing.
    last_readers: Vec<u32>,
    anchors_before: u32,
    risen: Buckets<NodeId>,
    /// How many reads and orders lead to each node from those that have not been placed.
    users: Vec<u32>,
    candidates: Vec<NodeId>,
    order: Vec<NodeId>,
    profile: Vec<Pressure>,
}

const PLACED: u32 = u32::MAX;

/// Whether a change leaves no more registers in use. VGPRs matter most.
#[inline]
fn is_no_worse(change: Pressure) -> bool {
    change <= Pressure::NONE
}

impl PressurePass {
    pub fn reset(&mut self) {
        self.last_readers.clear();
        self.anchors_before = 0;
    }

    /// Reorders a region that is still in source order, if that helps, and returns its peak. It
    /// tries harder if that has more than `harmless` VGPRs.
    pub fn run(&mut self, graph: &mut Graph, region: &Region, harmless: i32) -> Pressure {
        self.raise(graph, region);
        let mut best = region.peak;
        for sinks_all in [false, true] {
            let peak = self.sink(graph, region, sinks_all);
            if peak < best {
                best = peak;
                graph.order[region.nodes()].copy_from_slice(&self.order);
                graph.profile[region.nodes()].copy_from_slice(&self.profile);
            }
            if best.vgprs() <= harmless {
                break;
            }
        }
        best
    }

    #[inline(never)]
    fn raise(&mut self, graph: &Graph, region: &Region) {
        self.anchors.clear();
        self.last_readers.resize(graph.values.len(), 0);
        for (id, own) in (region.first..region.end).rev().zip(1..) {
            let node = &graph.nodes[id as usize];
            let anchor_of = |earlier: NodeId| self.anchors[(region.end - 1 - earlier) as usize].0;
            let mut earliest = graph.ordered_before(node).map(anchor_of).max().unwrap_or(0);
            let mut change = node.results;
            for read in &graph.reads[node.reads()] {
                let producer = graph.values[read.value as usize].producer;
                if producer < region.end {
                    earliest = earliest.max(anchor_of(producer));
                }
                if read.is_last {
                    change -= read.frees;
                    earliest = earliest.max(
                        self.last_readers[read.value as usize].saturating_sub(self.anchors_before),
                    );
                }
            }
            // A store that frees nothing has nothing to gain.
            let gains =
                is_no_worse(change) && (change != Pressure::NONE || node.results != Pressure::NONE);
            let anchor = if gains { earliest } else { own };
            self.anchors.push((anchor, id));
            for read in &graph.reads[node.reads()] {
                let latest = &mut self.last_readers[read.value as usize];
                *latest = (self.anchors_before + anchor).max(*latest);
            }
        }
        self.anchors_before += self.anchors.len() as u32;
        self.risen.fill(self.anchors.len() + 1, &self.anchors);
    }

    /// Lists the nodes from the bottom up, and returns the peak.
    #[inline(never)]
    fn sink(&mut self, graph: &mut Graph, region: &Region, sinks_all: bool) -> Pressure {
        self.users.clear();
        self.users.extend(graph.nodes[region.nodes()].iter().map(|node| node.users));
        self.order.clear();
        self.profile.clear();
        graph.walk += 1;

        let (mut live, mut peak) = (region.live_out, region.live_out);
        for &next in self.risen.items().iter().rev() {
            if self.users[(next - region.first) as usize] == PLACED {
                continue;
            }
            self.candidates.push(next);
            while let Some(id) = self.candidates.pop() {
                let node = &graph.nodes[id as usize];
                let change = node.change(&graph.reads, &graph.values, graph.walk);
                if id != next && !sinks_all && !is_no_worse(change) {
                    continue;
                }
                let during = (live + node.dead_results).max(live + change);
                (live, peak) = (live + change, peak.max(during));
                self.order.push(id);
                self.profile.push(during);
                self.users[(id - region.first) as usize] = PLACED;

                let start = self.candidates.len();
                let mut release = |earlier: NodeId| {
                    let Some(users) = self.users.get_mut((earlier - region.first) as usize) else {
                        return;
                    };
                    *users -= 1;
                    if *users == 0 {
                        self.candidates.push(earlier);
                    }
                };
                graph.ordered_before(node).for_each(&mut release);
                for read in &graph.reads[node.reads()] {
                    let value = &mut graph.values[read.value as usize];
                    value.seen = graph.walk;
                    release(value.producer);
                }
                // Source order breaks ties.
                if self.candidates.len() > start + 1 {
                    self.candidates[start..].sort_unstable_by_key(|&id| std::cmp::Reverse(id));
                }
            }
        }
        peak
    }
}
