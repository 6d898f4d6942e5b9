//! Which virtual registers are live into each block, along the graph that their bank follows.
//!
//! Each register is traced backwards from its uses to its definition (Brandner et al., "Computing
//! Liveness Sets for SSA-Form Programs", 2011), so the work is proportional to the sets' size.

mod stranding;

use std::ops::Range;

use cranelift_entity::EntityRef;

use crate::{Bank, Block, BlockId, Edges, Function, Inst, Opcode, Operand, Reg};

/// One of a function's two control-flow graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Graph {
    Wave,
    Lanes,
}

impl Graph {
    pub const BOTH: [Graph; 2] = [Graph::Wave, Graph::Lanes];
}

impl Bank {
    #[inline]
    pub fn graph(self) -> Graph {
        if self == Bank::Vector { Graph::Lanes } else { Graph::Wave }
    }
}

impl Block {
    #[inline]
    pub fn edges(&self, graph: Graph) -> &Edges {
        match graph {
            Graph::Wave => &self.wave,
            Graph::Lanes => &self.lanes,
        }
    }

    #[inline]
    pub fn edges_mut(&mut self, graph: Graph) -> &mut Edges {
        match graph {
            Graph::Wave => &mut self.wave,
            Graph::Lanes => &mut self.lanes,
        }
    }

    #[inline]
    pub fn phis(&self) -> &[Inst] {
        let count = self.insts.iter().take_while(|inst| inst.opcode == Opcode::Phi).count();
        &self.insts[..count]
    }
}

impl Function {
    /// The register that a phi defines.
    #[inline]
    pub fn phi_result(&self, phi: &Inst) -> Reg {
        self.operands[phi.first_operand as usize].as_reg().expect("a phi defines a register")
    }

    /// For each phi that takes a value along `edge`, its result and the index of that operand.
    #[inline]
    pub fn phi_operands(&self, edge: Edge) -> impl Iterator<Item = (Reg, usize)> {
        let phis = self.blocks[edge.to].insts.iter().take_while(|inst| inst.opcode == Opcode::Phi);
        phis.map(move |phi| (self.phi_result(phi), phi.use_range().start + edge.index as usize))
            .filter(move |&(result, _)| self.banks[result].graph() == edge.graph)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub graph: Graph,
    pub to: BlockId,
    /// Its place among the predecessors of `to`.
    pub index: u32,
}

/// Many lists in one vector.
#[derive(Clone, Debug)]
pub struct Buckets<T> {
    items: Vec<T>,
    starts: Vec<u32>,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self { items: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> Buckets<T> {
    /// Sorts `entries` into `count` lists by their keys, keeping their order.
    pub fn fill(&mut self, count: usize, entries: &[(u32, T)]) {
        self.starts.clear();
        self.starts.resize(count + 1, 0);
        let starts = &mut self.starts[..];
        for &(key, _) in entries {
            starts[key as usize] += 1;
        }
        let mut total = 0;
        for end in &mut *starts {
            total += *end;
            *end = total;
        }

        match entries.first() {
            Some(&(_, any)) => self.items.resize(entries.len(), any),
            None => self.items.clear(),
        }
        let items = &mut self.items[..];
        for &(key, item) in entries.iter().rev() {
            let start = &mut starts[key as usize];
            *start -= 1;
            items[*start as usize] = item;
        }
    }

    /// Where a list lies among all the items, for side tables.
    #[inline]
    pub fn range(&self, key: usize) -> Range<usize> {
        self.starts[key] as usize..self.starts[key + 1] as usize
    }

    #[inline]
    pub fn get(&self, key: usize) -> &[T] {
        &self.items[self.range(key)]
    }

    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }
}

/// Stays valid when instructions are reordered within their blocks.
#[derive(Default)]
pub struct Liveness {
    /// By block and graph. A block's own phis are not in its lists.
    live_in: Buckets<Reg>,
    edges_out: Buckets<Edge>,
    stranded: Vec<stranding::Stranded>,

    homes: Vec<Home>,
    /// Linked lists of the blocks, other than its own, that use a register.
    far_uses: Vec<(BlockId, u32)>,
    crossing: Vec<Reg>,
    steps: Vec<Step>,
    other_preds: Vec<u32>,
    stack: Vec<u32>,
    found: Vec<(u32, Reg)>,
    edges: Vec<(u32, Edge)>,
}

#[derive(Clone, Copy)]
struct Home {
    block: BlockId,
    last_user: BlockId,
    last_far_use: u32,
}

/// A block in one graph, as tracing sees it. Blocks are named by [`key`].
#[derive(Clone, Copy)]
struct Step {
    /// The last register that was traced through it.
    visitor: u32,
    first_pred: u32,
    /// A range of `Liveness::other_preds`.
    others: (u32, u32),
}

const NONE: u32 = u32::MAX;

#[inline]
fn key(block: BlockId, graph: Graph) -> usize {
    2 * block.index() + graph as usize
}

impl Liveness {
    #[inline(never)]
    pub fn compute(&mut self, function: &Function) {
        self.found.clear();
        self.stranded.clear();
        self.find_edges(function);
        if function.blocks.len() > 1 {
            self.find_far_uses(function);
            self.strand(function);
            for index in 0..self.crossing.len() {
                let reg = self.crossing[index];
                self.trace(reg, function.banks[reg].graph());
            }
        }
        self.live_in.fill(2 * function.blocks.len(), &self.found);
    }

    #[inline]
    pub fn live_in(&self, block: BlockId, graph: Graph) -> &[Reg] {
        self.live_in.get(key(block, graph))
    }

    #[inline]
    pub fn edges_out(&self, block: BlockId) -> &[Edge] {
        self.edges_out.get(block.index())
    }

    /// Visits what is live at the end of `block`, phi operands included, some of it twice.
    #[inline(always)]
    pub fn for_each_live_out(
        &self,
        function: &Function,
        block: BlockId,
        mut visit: impl FnMut(Reg),
    ) {
        self.stranded_in(block).iter().for_each(|span| visit(span.reg));
        for &edge in self.edges_out(block) {
            self.live_in(edge.to, edge.graph).iter().copied().for_each(&mut visit);
            let operands = function.phi_operands(edge).map(|(_, index)| function.operands[index]);
            operands.filter_map(Operand::as_reg).for_each(&mut visit);
        }
    }

    fn find_edges(&mut self, function: &Function) {
        self.edges.clear();
        self.steps.clear();
        self.other_preds.clear();
        for (to, block) in &function.blocks {
            for graph in Graph::BOTH {
                let (start, mut first_pred) = (self.other_preds.len() as u32, NONE);
                for (&from, index) in block.edges(graph).preds.iter().zip(0..) {
                    self.edges.push((from.as_u32(), Edge { graph, to, index }));
                    match index {
                        0 => first_pred = key(from, graph) as u32,
                        _ => self.other_preds.push(key(from, graph) as u32),
                    }
                }
                let others = (start, self.other_preds.len() as u32);
                self.steps.push(Step { visitor: NONE, first_pred, others });
            }
        }
        self.edges_out.fill(function.blocks.len(), &self.edges);
    }

    #[inline(never)]
    fn find_far_uses(&mut self, function: &Function) {
        self.homes.clear();
        let entry = BlockId::new(0);
        let home = Home { block: entry, last_user: entry, last_far_use: NONE };
        self.homes.resize(function.banks.len(), home);
        self.far_uses.clear();
        self.crossing.clear();

        let (homes, pool) = (&mut self.homes[..], &function.operands[..]);
        let mut far = FarUses { list: &mut self.far_uses, crossing: &mut self.crossing };
        // Everything that the entry block uses, it defines.
        for (id, block) in function.blocks.iter().skip(1) {
            let phis = block.phis().len();
            for (index, inst) in block.insts.iter().enumerate() {
                let (defs, uses) = inst.operands_in(pool);
                for operand in if index < phis { &[] } else { uses } {
                    far.add(homes, *operand, id);
                }
                for def in defs {
                    if let Some(home) = homes.get_mut(def.reg_index()) {
                        (home.block, home.last_user) = (id, id);
                    }
                }
            }
            for &edge in self.edges_out.get(id.index()) {
                function.phi_operands(edge).for_each(|(_, index)| far.add(homes, pool[index], id));
            }
        }
    }

    /// Lists `reg` in every block on a path from its definition to a use.
    fn trace(&mut self, reg: Reg, graph: Graph) {
        let home = self.homes[reg.index()];
        let mut link = home.last_far_use;
        self.steps[key(home.block, graph)].visitor = reg.as_u32();
        while let Some(&(block, next)) = self.far_uses.get(link as usize) {
            link = next;
            let mut at = key(block, graph) as u32;
            loop {
                while let Some(step) = self.steps.get_mut(at as usize)
                    && step.visitor != reg.as_u32()
                {
                    step.visitor = reg.as_u32();
                    self.found.push((at, reg));
                    at = step.first_pred;
                    for &other in &self.other_preds[step.others.0 as usize..step.others.1 as usize]
                    {
                        self.stack.push(other);
                    }
                }
                let Some(next) = self.stack.pop() else { break };
                at = next;
            }
        }
    }
}

struct FarUses<'a> {
    list: &'a mut Vec<(BlockId, u32)>,
    crossing: &'a mut Vec<Reg>,
}

impl FarUses<'_> {
    #[inline(always)]
    fn add(&mut self, homes: &mut [Home], operand: Operand, block: BlockId) {
        if let Some(home) = homes.get_mut(operand.reg_index())
            && home.last_user != block
        {
            if home.last_far_use == NONE {
                self.crossing.push(Reg::new(operand.reg_index()));
            }
            self.list.push((block, home.last_far_use));
            (home.last_user, home.last_far_use) = (block, self.list.len() as u32 - 1);
        }
    }
}

impl Function {
    /// For each block, whether some lanes may be waiting elsewhere with live VGPRs while it runs.
    pub fn lanes_may_wait(&self) -> impl Iterator<Item = bool> {
        let forks =
            |block: &Block| block.insts.last().is_some_and(|inst| inst.opcode == Opcode::Fork);
        let has_fork = self.blocks.values().any(forks);
        let has_caller = self.interface.stage == crate::Stage::Callable;
        // The furthest block that an edge seen so far leads to, or that ends a loop.
        let mut reach = BlockId::new(0);
        self.blocks.iter().map(move |(id, block)| {
            reach = reach.max(block.loop_end.unwrap_or(id));
            let is_bypassed = reach > id;
            reach = block.lanes.succs.iter().fold(reach, |reach, &next| reach.max(next));
            has_caller || (has_fork && is_bypassed)
        })
    }
}
