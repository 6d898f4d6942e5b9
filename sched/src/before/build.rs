//! Makes the [`Graph`] of a function, from its end to its start.

use cranelift_entity::EntityRef;
use rgcn_mir::{BlockId, Function, Inst, Liveness, Operand, Pressure};

use super::conduct::{Conduct, Unit, stay_together};
use super::graph::{Graph, NONE, Node, NodeId, Read, Region, Value};
use super::orders::Orders;

/// What is known of a value from the instructions that have been passed.
#[derive(Clone, Copy)]
struct Uses {
    size: Pressure,
    /// The stretch in which it was found to be live.
    since: u32,
    /// One more than the nearest node that reads it, and how many of that region do.
    reader: NodeId,
    readers: u32,
    /// The waits for loads along the longest path from it to the end of that region.
    wait: u32,
}

#[derive(Default)]
pub struct Builder {
    uses: Vec<Uses>,
    orders: Orders,
    /// Counts regions and the ends of blocks, and was `block_stretch` at the end of this block.
    stretch: u32,
    block_stretch: u32,
    live: Pressure,
}

impl Builder {
    #[inline(never)]
    pub fn build(&mut self, graph: &mut Graph, function: &Function, liveness: &Liveness) {
        graph.nodes.clear();
        graph.orders.clear();
        graph.regions.clear();
        graph.profile.clear();
        graph.values.clear();
        graph.values.resize(function.banks.len(), Value { producer: NONE, seen: 0 });
        graph.reads.clear();
        (graph.walk, graph.fixed_peak, graph.widest_results) = Default::default();
        self.uses.clear();
        self.uses.extend(function.banks.values().map(|&bank| Uses {
            size: Pressure::of(bank),
            since: 0,
            reader: 0,
            readers: 0,
            wait: 0,
        }));
        self.stretch = 0;

        // What is live through a block with nothing to reorder is also live in one that has.
        for (id, block) in function.blocks.iter().rev() {
            if !block.wave_only && block.insts.len() > 1 {
                self.add_block(graph, function, liveness, id);
            }
        }
        graph.order.clear();
        graph.order.extend(0..graph.nodes.len() as NodeId);
    }

    fn add_block(
        &mut self,
        graph: &mut Graph,
        function: &Function,
        liveness: &Liveness,
        id: BlockId,
    ) {
        self.find_live_out(function, liveness, id);
        let block = &function.blocks[id];
        let (phis, mut insts) = (block.phis().len(), &block.insts[..]);
        while insts.len() > phis {
            let mut region = self.cut_region(graph, function, id, insts, phis);
            self.stretch += 1;
            self.trace_values(graph, &function.operands, insts, &mut region);
            if region.nodes().len() == 1 {
                self.orders.pending.clear();
                graph.fixed_peak = graph.fixed_peak.max(region.peak);
            } else {
                self.orders.add(graph, function, insts, &mut region);
                graph.fixed_peak = graph.fixed_peak.max(region.live_out).max(self.live);
                graph.regions.push(region);
            }
            insts = &insts[..graph.nodes[region.end as usize - 1].first_inst as usize];
        }
    }

    #[inline(never)]
    fn find_live_out(&mut self, function: &Function, liveness: &Liveness, block: BlockId) {
        self.stretch += 1;
        let (all_uses, stretch, mut live) = (&mut self.uses[..], self.stretch, Pressure::NONE);
        liveness.for_each_live_out(function, block, |reg| {
            let uses = &mut all_uses[reg.index()];
            live += uses.size.only_if(std::mem::replace(&mut uses.since, stretch) != stretch);
        });
        (self.live, self.block_stretch) = (live, stretch);
    }

    /// Adds the nodes from the end of `insts` back to a wall or the phis. A wall stands alone.
    #[inline(never)]
    fn cut_region(
        &mut self,
        graph: &mut Graph,
        function: &Function,
        block: BlockId,
        insts: &[Inst],
        phis: usize,
    ) -> Region {
        let first = graph.nodes.len();
        let (mut issue_cycles, mut alu_latency, mut has_vector_loads) = (0, 0, false);
        let mut rest = &insts[phis..];
        while let [before @ .., last] = rest {
            let mut conduct = Conduct::of(function, last);
            rest = before;
            if before.last().is_some_and(|previous| stay_together(previous, last)) {
                (rest, conduct) = extend_run(function, before, last, conduct);
            }
            if conduct.is_wall && graph.nodes.len() > first {
                break;
            }
            if conduct.reads | conduct.writes != 0 || conduct.has_address_tuple {
                self.orders.pending.push((graph.nodes.len() as NodeId, conduct));
            }
            issue_cycles += u32::from(conduct.cost);
            match conduct.unit {
                Unit::Alu => alu_latency += u32::from(conduct.latency),
                unit => has_vector_loads |= unit != Unit::ScalarMemory,
            }
            graph.nodes.push(Node {
                first_inst: (phis + rest.len()) as u32,
                first_read: 0,
                end_read: 0,
                first_order: NONE,
                users: 0,
                // What outlives the region may be read at once.
                due: conduct.latency.into(),
                results: Pressure::NONE,
                dead_results: Pressure::NONE,
                cost: conduct.cost,
                latency: conduct.latency,
                unit: conduct.unit,
                slot: None,
            });
            if conduct.is_wall {
                break;
            }
        }
        Region {
            block,
            end_inst: insts.len() as u32,
            first: first as NodeId,
            end: graph.nodes.len() as NodeId,
            live_out: self.live,
            peak: self.live,
            issue_cycles,
            least_wait: 0,
            alu_latency,
            has_vector_loads,
            m0_setter: None,
        }
    }

    /// Fills in what the region's nodes read and define.
    #[inline(never)]
    fn trace_values(
        &mut self,
        graph: &mut Graph,
        pool: &[Operand],
        mut insts: &[Inst],
        region: &mut Region,
    ) {
        let mut trace = Trace {
            uses: &mut self.uses,
            values: &mut graph.values,
            reads: &mut graph.reads,
            live: self.live,
            first: region.first,
            stretch: self.stretch,
            block_stretch: self.block_stretch,
        };
        for (node, id) in graph.nodes[region.nodes()].iter_mut().zip(region.first..) {
            let (after, run);
            (after, (insts, run)) = (trace.live, insts.split_at(node.first_inst as usize));
            node.first_read = trace.reads.len() as u32;
            let wait = match run {
                [inst] => trace.step(pool, inst, node, id, 0),
                _ => trace.run(pool, run, node, id),
            };
            node.end_read = trace.reads.len() as u32;
            if node.unit != Unit::Alu {
                region.least_wait = region.least_wait.max(wait);
                if run.len() == 1 {
                    graph.widest_results =
                        graph.widest_results.max(node.results + node.dead_results);
                }
            }
            let during = (after + node.dead_results).max(trace.live);
            region.peak = region.peak.max(during);
            graph.profile.push(during);
        }
        self.live = trace.live;
    }
}

/// Takes from the end of `before` all that stays with `last`.
#[cold]
fn extend_run<'a>(
    function: &Function,
    mut before: &'a [Inst],
    mut last: &'a Inst,
    mut conduct: Conduct,
) -> (&'a [Inst], Conduct) {
    while let [rest @ .., previous] = before
        && stay_together(previous, last)
    {
        (before, last, conduct) = (rest, previous, conduct.and(Conduct::of(function, previous)));
    }
    (before, conduct)
}

struct Trace<'a> {
    uses: &'a mut [Uses],
    values: &'a mut [Value],
    reads: &'a mut Vec<Read>,
    live: Pressure,
    /// The region's first node.
    first: NodeId,
    stretch: u32,
    block_stretch: u32,
}

impl Trace<'_> {
    /// Passes one instruction of `node`. Gives the waits that follow it, which are at least `wait`.
    #[inline(always)]
    fn step(
        &mut self,
        pool: &[Operand],
        inst: &Inst,
        node: &mut Node,
        id: NodeId,
        wait: u32,
    ) -> u32 {
        let (defs, sources) = inst.operands_in(pool);
        let mut later_wait = 0;
        for def in defs {
            let Some(uses) = self.uses.get_mut(def.reg_index()) else { continue };
            if uses.since < self.block_stretch {
                node.dead_results += uses.size;
                continue;
            }
            self.live -= uses.size;
            node.results += uses.size;
            self.values[def.reg_index()].producer = id;
            if uses.reader > self.first {
                node.users += uses.readers;
                later_wait = later_wait.max(uses.wait);
            }
        }
        let wait =
            wait.max(later_wait + if node.unit == Unit::Alu { 0 } else { node.latency.into() });

        for source in sources {
            let Some(uses) = self.uses.get_mut(source.reg_index()) else { continue };
            if uses.reader == id + 1 {
                continue;
            }
            if uses.reader <= self.first {
                (uses.readers, uses.wait) = (0, 0);
            }
            (uses.reader, uses.readers, uses.wait) =
                (id + 1, uses.readers + 1, uses.wait.max(wait));
            let is_last = uses.since < self.block_stretch;
            uses.since = if is_last { self.stretch } else { uses.since };
            self.live += uses.size.only_if(is_last);
            let frees = uses.size.only_if(uses.since == self.stretch);
            self.reads.push(Read { value: source.reg_index() as u32, is_last, frees });
        }
        wait
    }

    /// Passes a node of several instructions, whose own values are no dependence of it.
    #[cold]
    fn run(&mut self, pool: &[Operand], run: &[Inst], node: &mut Node, id: NodeId) -> u32 {
        let wait = run.iter().rev().fold(0, |wait, inst| self.step(pool, inst, node, id, wait));
        let mut kept = node.first_read as usize;
        for index in node.first_read as usize..self.reads.len() {
            let read = self.reads[index];
            if self.values[read.value as usize].producer != id {
                self.reads[kept] = read;
                kept += 1;
                continue;
            }
            node.users -= 1;
            node.results -= read.frees.only_if(read.is_last);
            node.dead_results += read.frees.only_if(read.is_last);
        }
        self.reads.truncate(kept);
        // What it keeps to itself is not all live at once.
        node.dead_results = node.dead_results.min(Pressure::new(2, 2));
        wait
    }
}
