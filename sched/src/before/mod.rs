//! Scheduling before register allocation: first for occupancy, then for latency within it.
//!
//! Instructions stay in their blocks. A block is cut into regions at whatever nothing may cross.
//! The regions that set the function's pressure are reordered to lower it; that fixes how many
//! registers the function gets; and every region then spends what it has to spare on hiding
//! latency.

mod conduct;
mod graph;
mod hoist;
mod latency;
mod occupancy;
mod pressure;
mod window;

use rgcn_mir::{Function, Inst, Liveness, Pressure};

use graph::{Graph, NodeId, Region};
use pressure::PressurePass;

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Scheduler {
    hoister: hoist::Hoister,
    graph: Graph,
    pressure: PressurePass,
    allowance: occupancy::Allowance,
    placed: Vec<NodeId>,
    by_peak: Vec<usize>,
    insts: Vec<Inst>,
}

impl Scheduler {
    /// Keeps `liveness` up to date.
    pub fn run(&mut self, function: &mut Function, liveness: &mut Liveness) {
        if self.hoister.run(function, liveness) {
            liveness.compute(function);
        }
        self.graph.build(function, liveness);
        let needed = self.lower_pressure(function);
        let limit = self.allowance.choose(function, &self.graph, needed);
        for index in 0..self.graph.regions.len() {
            let region = self.graph.regions[index];
            latency::schedule(&mut self.graph, &region, limit, &mut self.placed);
            self.write_back(function, &region);
        }
    }

    /// Works on the worst regions until the rest no longer matter, and returns the new peak.
    fn lower_pressure(&mut self, function: &Function) -> Pressure {
        self.pressure.reset();
        let regions = &self.graph.regions;
        self.by_peak.clear();
        self.by_peak.extend(0..regions.len());
        self.by_peak
            .sort_unstable_by_key(|&index| (std::cmp::Reverse(regions[index].peak.vgprs), index));

        let mut needed = self.graph.fixed_peak;
        let harmless = function.target.vgprs_for_waves(function.limits.waves.into()) as i32;
        let mut free = occupancy::free_of_charge(function, needed);
        for &index in &self.by_peak {
            let region = self.graph.regions[index];
            if region.peak.is_within(free) {
                needed = needed.max(region.peak);
            } else {
                needed = needed.max(self.pressure.run(
                    &mut self.graph,
                    &region,
                    free.vgprs.max(harmless),
                ));
                free = occupancy::free_of_charge(function, needed);
            }
        }
        needed
    }

    fn write_back(&mut self, function: &mut Function, region: &Region) {
        if self.placed.is_sorted() {
            return;
        }
        let nodes = &self.graph.nodes[region.nodes()];
        let (first, last) = (nodes[nodes.len() - 1].first_inst, &nodes[0]);
        let insts = &mut function.blocks[region.block].insts
            [first as usize..(last.first_inst + last.inst_count) as usize];
        self.insts.clear();
        self.insts.extend_from_slice(insts);

        let mut end = insts.len();
        for node in self.placed.iter().map(|&id| &self.graph.nodes[id as usize]) {
            let run = &self.insts[(node.first_inst - first) as usize..][..node.inst_count as usize];
            end -= run.len();
            match run {
                [only] => insts[end] = *only,
                _ => insts[end..][..run.len()].copy_from_slice(run),
            }
        }
    }
}
