//! Scheduling before register allocation: first for occupancy, then for latency within it.
//!
//! Instructions stay in their blocks. A block is cut into regions at whatever nothing may cross.
//! The regions that set the function's pressure are reordered to lower it; that fixes how many
//! registers the function gets; and every region then spends what it has to spare on hiding
//! latency.

mod graph;
mod latency;
mod occupancy;
mod pressure;

use rgcn_mir::{Function, Inst, Liveness, Pressure};

use graph::{Graph, Region};
use latency::LatencyPass;
use pressure::PressurePass;

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Scheduler {
    graph: Graph,
    pressure: PressurePass,
    allowance: occupancy::Allowance,
    latency: LatencyPass,
    by_peak: Vec<usize>,
    insts: Vec<Inst>,
}

impl Scheduler {
    pub fn run(&mut self, function: &mut Function, liveness: &Liveness) {
        self.graph.build(function, liveness);
        let needed = self.lower_pressure(function);
        let limit = self.allowance.choose(function, &self.graph, needed);
        for index in 0..self.graph.regions.len() {
            let region = self.graph.regions[index];
            self.latency.run(&mut self.graph, &region, limit);
            self.write_back(function, &region);
        }
    }

    /// Works on the worst regions until the rest no longer matter, and returns the new peak.
    fn lower_pressure(&mut self, function: &Function) -> Pressure {
        let regions = &self.graph.regions;
        self.by_peak.clear();
        self.by_peak.extend(0..regions.len());
        self.by_peak
            .sort_unstable_by_key(|&index| (std::cmp::Reverse(regions[index].peak.vgprs), index));

        let mut needed = self.graph.fixed_peak;
        for &index in &self.by_peak {
            let region = self.graph.regions[index];
            let mut peak = region.peak;
            if !peak.is_within(occupancy::free_of_charge(function, needed)) {
                peak = self.pressure.run(&mut self.graph, &region);
            }
            needed = needed.max(peak);
        }
        needed
    }

    fn write_back(&mut self, function: &mut Function, region: &Region) {
        let order = &self.graph.order[region.nodes()];
        let insts = &mut function.blocks[region.block].insts;
        self.insts.clear();
        for node in order.iter().map(|&node| &self.graph.nodes[node as usize]) {
            for index in node.first_inst..node.first_inst + node.inst_count {
                self.insts.push(insts[index as usize]);
            }
        }
        let first = self.graph.nodes[region.first as usize].first_inst as usize;
        insts[first..first + self.insts.len()].copy_from_slice(&self.insts);
    }
}
