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
        for &(key, _) in entries {
            self.starts[key as usize] += 1;
        }
        let mut total = 0;
        for end in &mut self.starts {
            total += *end;
            *end = total;
        }

        match entries.first() {
            Some(&(_, any)) => self.items.resize(entries.len(), any),
            None => self.items.clear(),
        }
        for &(key, item) in entries.iter().rev() {
            self.starts[key as usize] -= 1;
            self.items[self.starts[key as usize] as usize] = item;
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
    visited: Vec<u32>,
    stack: Vec<BlockId>,
    found: Vec<(u32, Reg)>,
    edges: Vec<(u32, Edge)>,
}

#[derive(Clone, Copy)]
struct Home {
    block: BlockId,
    last_far_use: u32,
}

const NONE: u32 = u32::MAX;

#[inline]
fn key(block: BlockId, graph: Graph) -> usize {
    2 * block.index() + graph as usize
}

impl Liveness {
    pub fn compute(&mut self, function: &Function) {
        self.found.clear();
        self.stranded.clear();
        self.find_edges(function);
        if function.blocks.len() > 1 {
            self.find_far_uses(function);
            self.strand(function);
            self.visited.clear();
            self.visited.resize(function.blocks.len(), NONE);
            for index in 0..self.crossing.len() {
                self.trace(function, self.crossing[index]);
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
        for (to, block) in &function.blocks {
            for graph in Graph::BOTH {
                let preds = block.edges(graph).preds.iter().zip(0..);
                self.edges
                    .extend(preds.map(|(from, index)| (from.as_u32(), Edge { graph, to, index })));
            }
        }
        self.edges_out.fill(function.blocks.len(), &self.edges);
    }

    fn find_far_uses(&mut self, function: &Function) {
        self.homes.clear();
        self.homes
            .resize(function.banks.len(), Home { block: BlockId::new(0), last_far_use: NONE });
        self.far_uses.clear();
        self.crossing.clear();

        for (id, block) in &function.blocks {
            for inst in &block.insts {
                // Everything that the entry block uses, it defines.
                if id.index() == 0 {
                    break;
                }
                if inst.opcode != Opcode::Phi {
                    function.uses(inst).iter().for_each(|&operand| self.add_use(operand, id));
                }
                for reg in function.defs(inst).iter().filter_map(|operand| operand.as_reg()) {
                    self.homes[reg.index()].block = id;
                }
            }
            for index in self.edges_out.range(id.index()) {
                for (_, operand) in function.phi_operands(self.edges_out.items()[index]) {
                    self.add_use(function.operands[operand], id);
                }
            }
        }
    }

    #[inline]
    fn add_use(&mut self, operand: Operand, block: BlockId) {
        let Some(reg) = operand.as_reg() else { return };
        let home = &mut self.homes[reg.index()];
        if home.block == block {
            return;
        }
        match self.far_uses.get(home.last_far_use as usize) {
            Some(&(last, _)) if last == block => return,
            Some(_) => {}
            None => self.crossing.push(reg),
        }
        self.far_uses.push((block, home.last_far_use));
        home.last_far_use = self.far_uses.len() as u32 - 1;
    }

    fn trace(&mut self, function: &Function, reg: Reg) {
        let graph = function.banks[reg].graph();
        let home = self.homes[reg.index()];
        let mut link = home.last_far_use;
        while let Some(&(block, next)) = self.far_uses.get(link as usize) {
            self.stack.push(block);
            link = next;
        }

        self.visited[home.block.index()] = reg.as_u32();
        while let Some(mut block) = self.stack.pop() {
            while std::mem::replace(&mut self.visited[block.index()], reg.as_u32()) != reg.as_u32()
            {
                self.found.push((key(block, graph) as u32, reg));
                let [first, others @ ..] = &function.blocks[block].edges(graph).preds[..] else {
                    break;
                };
                others.iter().for_each(|&other| self.stack.push(other));
                block = *first;
            }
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
