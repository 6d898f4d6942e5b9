//! Scheduling before register allocation: first for occupancy, then for latency within it.
//!
//! Instructions stay in their blocks. A block is cut into regions at whatever nothing may cross.
//! The regions that set the function's pressure are reordered to lower it; that fixes how many
//! registers the function gets; and every region then spends what it has to spare on hiding
//! latency.

mod build;
mod conduct;
mod graph;
mod hoist;
mod latency;
mod occupancy;
mod orders;
mod pressure;
mod window;

use rgcn_mir::{Function, Inst, Liveness, Pressure};

use graph::{Graph, NodeId, Region};
use pressure::PressurePass;

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Scheduler {
    hoister: hoist::Hoister,
    builder: build::Builder,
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
        self.builder.build(&mut self.graph, function, liveness);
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
            .sort_unstable_by_key(|&index| (std::cmp::Reverse(regions[index].peak.vgprs()), index));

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
                    free.vgprs().max(harmless),
                ));
                free = occupancy::free_of_charge(function, needed);
            }
        }
        needed
    }

    #[inline(never)]
    fn write_back(&mut self, function: &mut Function, region: &Region) {
        if self.placed.is_sorted() {
            return;
        }
        let first = self.graph.nodes[region.end as usize - 1].first_inst as usize;
        let insts = &mut function.blocks[region.block].insts[first..region.end_inst as usize];
        self.insts.clear();
        self.insts.extend_from_slice(insts);

        let mut slots = insts.iter_mut().rev();
        for &id in &self.placed {
            let run = self.graph.insts_of(id, region);
            for (inst, slot) in
                self.insts[run.start - first..run.end - first].iter().rev().zip(&mut slots)
            {
                *slot = *inst;
            }
        }
    }
}
