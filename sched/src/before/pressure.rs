//! Lowers a region's pressure with two kinds of move, neither of which can raise it anywhere.
//!
//! A node that frees at least as many registers as it takes rises as far as it still frees them.
//! Then a node that takes at least as many as it frees sinks to its first user.

use cranelift_entity::EntityRef;
use rgcn_mir::{Buckets, Pressure};

use super::graph::{Graph, LinkKind, NodeId, OUTSIDE, Region};

#[derive(Default)]
pub struct PressurePass {
    /// For each node of the region, the one that it will come directly after, counted from 1.
    anchors: Vec<(u32, NodeId)>,
    /// For each value, the latest anchor of the nodes that have read it, as a node's number.
    last_readers: Vec<NodeId>,
    risen: Buckets<NodeId>,
    /// How many links to each node have not been placed.
    users: Vec<u32>,
    candidates: Vec<NodeId>,
    order: Vec<NodeId>,
    profile: Vec<Pressure>,
}

const PLACED: u32 = u32::MAX;

/// Whether a change leaves no more registers in use. VGPRs matter most.
#[inline]
fn is_no_worse(change: Pressure) -> bool {
    (change.vgprs, change.sgprs) <= (0, 0)
}

impl PressurePass {
    /// Reorders a region that is still in source order, if that helps, and returns its peak.
    pub fn run(&mut self, graph: &mut Graph, region: &Region) -> Pressure {
        self.raise(graph, region);
        let peak = self.sink(graph, region);
        if (peak.vgprs, peak.sgprs) >= (region.peak.vgprs, region.peak.sgprs) {
            return region.peak;
        }
        self.order.reverse();
        self.profile.reverse();
        graph.order[region.nodes()].copy_from_slice(&self.order);
        graph.profile[region.nodes()].copy_from_slice(&self.profile);
        peak
    }

    fn raise(&mut self, graph: &Graph, region: &Region) {
        self.anchors.clear();
        self.last_readers.resize(graph.value_count(), 0);
        for id in region.nodes() {
            for link in graph.links(id as NodeId) {
                self.last_readers[link.reg.index()] = 0;
            }
        }

        for (id, own) in (region.first..).zip(1..=region.nodes().len() as u32) {
            let mut change = graph.nodes[id as usize].results;
            let mut earliest = 0;
            for link in graph.links(id) {
                if link.from != OUTSIDE {
                    earliest = earliest.max(self.anchors[(link.from - region.first) as usize].0);
                }
                if link.is_last {
                    change -= link.kind.pressure();
                    earliest = earliest.max(self.last_readers[link.reg.index()]);
                }
            }
            // A store that frees nothing has nothing to gain.
            let gains = is_no_worse(change)
                && (change != Pressure::NONE || graph.nodes[id as usize].results != Pressure::NONE);
            let anchor = if gains { earliest } else { own };
            self.anchors.push((anchor, id));
            for link in graph.links(id).iter().filter(|link| link.kind != LinkKind::Order) {
                let latest = &mut self.last_readers[link.reg.index()];
                *latest = anchor.max(*latest);
            }
        }
        self.risen.fill(self.anchors.len() + 1, &self.anchors);
    }

    /// Lists the nodes from the bottom up, and returns the peak.
    fn sink(&mut self, graph: &mut Graph, region: &Region) -> Pressure {
        self.users.clear();
        self.users.extend(graph.nodes[region.nodes()].iter().map(|node| node.users));
        self.order.clear();
        self.profile.clear();
        graph.start_walk();

        let (mut live, mut peak) = (region.live_out, region.live_out);
        for &next in self.risen.items().iter().rev() {
            if self.users[(next - region.first) as usize] == PLACED {
                continue;
            }
            self.candidates.push(next);
            while let Some(id) = self.candidates.pop() {
                let change = graph.change(id);
                if id != next && !is_no_worse(change) {
                    continue;
                }
                let during = (live + graph.nodes[id as usize].dead_results).max(live + change);
                (live, peak) = (live + change, peak.max(during));
                self.order.push(id);
                self.profile.push(during);
                self.users[(id - region.first) as usize] = PLACED;
                graph.pass(id);

                let start = self.candidates.len();
                for link in graph.links(id).iter().filter(|link| link.from != OUTSIDE) {
                    let users = &mut self.users[(link.from - region.first) as usize];
                    *users -= 1;
                    if *users == 0 {
                        self.candidates.push(link.from);
                    }
                }
                self.candidates[start..].sort_unstable();
            }
        }
        peak
    }
}
