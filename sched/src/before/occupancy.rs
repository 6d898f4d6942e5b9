//! How many registers a function may spend on hiding latency.
//!
//! More registers let more loads and more arithmetic be in flight at once, and allow fewer waves. Each possible count
//! is priced by a rough estimate of one wave's cycles, and by what it takes from the other waves.

use rgcn_isa::Generation;
use rgcn_mir::{Function, Pressure};

use super::conduct::Unit;
use super::graph::{Graph, Region};

/// SGPRs that alignment, copies and reserved masks are likely to take.
const SGPR_MARGIN: i32 = 8;

/// A load in flight also holds addresses, and its neighbours do not all start at the best time.
const LOAD_OVERHEAD: f32 = 1.6;

/// The powers with which fewer cycles count against more VGPRs, and the fewer waves that they may
/// mean. VGPRs have a price even where they cost no waves: other shaders share the file.
const PRICE_OF_CYCLES: i32 = 10;
const PRICE_OF_VGPRS: i32 = 4;
/// On GCN most VGPRs cost waves as well.
const PRICE_OF_GCN_VGPRS: i32 = 3;
const PRICE_OF_WAVES: i32 = 7;

/// What it takes to keep one more chain of arithmetic going.
const VGPRS_PER_CHAIN: f32 = 3.3;

/// A region that can lose fewer cycles than this has no say.
const LEAST_STALLS: f32 = 32.0;

const MOST_EXTRA_VGPRS: i32 = 48;

fn waves(function: &Function, vgprs: i32) -> u32 {
    function.target.waves_with_vgprs(vgprs as u32).min(function.limits.waves.max(1).into())
}

fn sgprs_for(function: &Function, waves: u32) -> i32 {
    let target = &function.target;
    let sgprs = target.sgprs_for_waves(waves, target.extra_sgprs(true, false));
    sgprs.min(function.limits.sgprs.into()) as i32 - SGPR_MARGIN
}

fn round_up(function: &Function, vgprs: i32) -> i32 {
    let vgprs = (vgprs as u32).max(function.interface.argument_vgprs.into()).max(1);
    vgprs.next_multiple_of(function.target.vgpr_step()).min(function.limits.vgprs.into()) as i32
}

/// The pressure that costs nothing more once `needed` has been paid for.
pub fn free_of_charge(function: &Function, needed: Pressure) -> Pressure {
    let vgprs = round_up(function, needed.vgprs());
    Pressure::new(sgprs_for(function, waves(function, vgprs)), vgprs)
}

/// What a region's time depends on.
struct Workload {
    /// How often it is likely to run.
    trips: f32,
    issue_cycles: f32,
    /// How long its vector ALU would stall if each instruction needed the one before.
    chain_stalls: f32,
    /// The mean of the VGPRs in use.
    mean: f32,
    /// The wait that its longest chain of loads takes in any case.
    least_wait: f32,
    /// Each load's latency times its VGPRs. Divided by the VGPRs to spare, this is the wait.
    register_cycles: f32,
    /// The VGPRs that are typically in use besides those of loads.
    base: f32,
}

impl Workload {
    fn of(function: &Function, graph: &Graph, region: &Region) -> Self {
        let (mut register_cycles, mut base) = (0.0, 0.0);
        let places = if region.has_vector_loads { region.nodes() } else { 0..0 };
        for (&id, pressure) in graph.order[places.clone()].iter().zip(&graph.profile[places]) {
            let node = &graph.nodes[id as usize];
            if matches!(node.unit, Unit::VectorMemory | Unit::Lds) {
                let weight = f32::from(node.latency) * node.results.vgprs() as f32;
                register_cycles += weight;
                base += weight * (pressure.vgprs() - node.results.vgprs()) as f32;
            }
        }
        Self {
            trips: (1 << (3 * function.blocks[region.block].loop_depth.min(3))) as f32,
            issue_cycles: region.issue_cycles as f32,
            chain_stalls: region.alu_latency as f32,
            mean: graph.profile[region.nodes()].iter().map(|pressure| pressure.vgprs()).sum::<i32>()
                as f32
                / region.nodes().len() as f32,
            least_wait: region.least_wait as f32,
            register_cycles,
            base: base / register_cycles.max(1.0),
        }
    }

    fn cycles(&self, vgprs: i32) -> f32 {
        let wait = self.register_cycles * LOAD_OVERHEAD / (vgprs as f32 - self.base).max(1.0);
        let chains = 1.0 + (vgprs as f32 - self.mean).max(0.0) / VGPRS_PER_CHAIN;
        let alu = self.issue_cycles.max((self.issue_cycles + self.chain_stalls) / chains);
        self.trips * (alu + wait.max(self.least_wait))
    }
}

#[derive(Default)]
pub struct Allowance {
    workloads: Vec<Workload>,
}

impl Allowance {
    /// The pressure to schedule for, given the least that the function can do with.
    #[inline(never)]
    pub fn choose(&mut self, function: &Function, graph: &Graph, needed: Pressure) -> Pressure {
        let vgprs = self.vgprs(function, graph, needed.vgprs());
        let extras = function.target.extra_sgprs(true, false);
        let by_sgprs =
            function.target.waves_with_sgprs((needed.sgprs() + SGPR_MARGIN) as u32 + extras);
        let sgprs = sgprs_for(function, waves(function, vgprs).min(by_sgprs));
        // Wide results need adjacent registers, which a full file does not have.
        let gaps = graph.widest_results;
        Pressure::new(
            sgprs - gaps.sgprs(),
            (vgprs - gaps.vgprs() / 3).max(needed.vgprs().min(vgprs)),
        )
    }

    fn vgprs(&mut self, function: &Function, graph: &Graph, needed: i32) -> i32 {
        self.workloads.clear();
        let mut fixed_cycles = 1.0;
        for region in &graph.regions {
            let workload = Workload::of(function, graph, region);
            if workload.register_cycles == 0.0 && workload.chain_stalls < LEAST_STALLS {
                fixed_cycles += workload.cycles(256);
            } else {
                self.workloads.push(workload);
            }
        }

        let price_of_vgprs = if function.target.since(Generation::Gfx10) {
            PRICE_OF_VGPRS
        } else {
            PRICE_OF_GCN_VGPRS
        };
        let price = |vgprs: i32| {
            let cycles = fixed_cycles
                + self.workloads.iter().map(|workload| workload.cycles(vgprs)).sum::<f32>();
            f64::from(cycles).powi(PRICE_OF_CYCLES) * f64::from(vgprs).powi(price_of_vgprs)
                / f64::from(waves(function, vgprs)).powi(PRICE_OF_WAVES)
        };
        let least = round_up(function, needed);
        let extra = if self.workloads.is_empty() { 0 } else { MOST_EXTRA_VGPRS };
        let most = (least + extra).min(function.limits.vgprs.into());
        let counts = (least..=most).step_by(function.target.vgpr_step() as usize);
        counts
            .map(|vgprs| (price(vgprs), vgprs))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(least, |(_, vgprs)| vgprs)
    }
}
