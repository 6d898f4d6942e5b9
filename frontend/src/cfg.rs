//! The control-flow graph of a function: edges, dominators, loops and the order of blocks.
//!
//! The order decides where lanes rejoin, so the compiler and the interpreter share it. It is a
//! walk of the dominator tree that takes children in reverse postorder (source order where the
//! edges leave a choice), and puts off those outside the current loop until that loop ends. So
//! every edge but a loop's back edge goes forwards, and each loop is a range of positions.
//! In an irreducible graph other edges go backwards too, and only natural loops are found.

use std::ops::Range;

use cranelift_entity::{EntityRef, entity_impl};
use smallvec::SmallVec;

use crate::{Block, Function};

/// An index into [`Cfg::loops`]. Loops are numbered in the order of their headers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// Its part of [`Cfg::order`]. The header is the first.
    pub positions: Range<u32>,
}

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    position: u32,
    /// The number in reverse postorder.
    rank: u32,
    dominator: u32,
    innermost: u32,
    first_predecessor: u32,
    predecessor_count: u32,
    /// The subtree of the dominator tree is `preorder..preorder + subtree_size`.
    preorder: u32,
    subtree_size: u32,
    /// Links of the lists that the walk of the dominator tree takes blocks from.
    first_child: u32,
    next: u32,
}

const UNREACHED: Node = Node {
    position: NONE,
    rank: NONE,
    dominator: NONE,
    innermost: NONE,
    first_predecessor: 0,
    predecessor_count: 0,
    preorder: NONE,
    subtree_size: 0,
    first_child: NONE,
    next: NONE,
};

/// Facts about the blocks that the entry reaches. Successors are in [`Function::successors`].
#[derive(Clone, Default)]
pub struct Cfg {
    nodes: Vec<Node>,
    order: Vec<Block>,
    reverse_postorder: Vec<Block>,
    predecessors: Vec<Block>,
    loops: Vec<Loop>,
    is_irreducible: bool,
    stack: Vec<u32>,
    scratch: Vec<u32>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let mut cfg = Self::default();
        cfg.compute(function);
        cfg
    }

    /// Analyses `function`, reusing the buffers.
    pub fn compute(&mut self, function: &Function) {
        self.compute_dominators(function);
        self.find_loops();
        self.lay_out();
    }

    /// The part of [`Self::compute`] that finds edges and dominators, but no loops and no order.
    pub fn compute_dominators(&mut self, function: &Function) {
        self.nodes.clear();
        self.nodes.resize(function.block_count(), UNREACHED);
        self.search(function);
        self.link_predecessors(function);
        self.find_dominators();
    }

    /// The reachable blocks, in the order that this module describes.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Makes a block that has no successor the last in the order.
    pub fn move_to_end(&mut self, block: Block) {
        let position = self.position(block);
        self.order[position as usize..].rotate_left(1);
        for later in position..self.order.len() as u32 {
            self.nodes[self.order[later as usize].index()].position = later;
        }
        for each in self.loops.iter_mut().filter(|each| each.positions.start > position) {
            each.positions = each.positions.start - 1..each.positions.end - 1;
        }
    }

    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The index of a reachable block in [`Self::order`].
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.node(block).position
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.node(block).rank != NONE
    }

    /// The reachable predecessors, each once, in reverse postorder.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let node = self.node(block);
        &self.predecessors[node.first_predecessor as usize..][..node.predecessor_count as usize]
    }

    #[inline]
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        let dominator = self.node(block).dominator;
        (dominator != NONE).then(|| Block::from_u32(dominator))
    }

    /// Whether every path from the entry to `b` passes `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (self.node(a), self.node(b));
        b.preorder.wrapping_sub(a.preorder) < a.subtree_size
    }

    /// The last block that dominates both.
    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.node(a).rank > self.node(b).rank { &mut a } else { &mut b };
            *later = Block::from_u32(self.node(*later).dominator);
        }
        a
    }

    /// Whether every cycle has a single entry.
    pub fn is_reducible(&self) -> bool {
        !self.is_irreducible
    }

    #[inline]
    pub fn loops(&self) -> &[Loop] {
        &self.loops
    }

    /// The innermost loop that holds a block.
    #[inline]
    pub fn loop_of(&self, block: Block) -> Option<LoopId> {
        let innermost = self.node(block).innermost;
        (innermost != NONE).then_some(LoopId(innermost))
    }

    /// The loop whose header is this block.
    #[inline]
    pub fn loop_headed_by(&self, block: Block) -> Option<LoopId> {
        self.loop_of(block).filter(|&id| self[id].header == block)
    }

    pub fn loop_depth(&self, block: Block) -> u32 {
        self.loop_of(block).map_or(0, |id| self[id].depth)
    }

    #[inline]
    pub fn loop_contains(&self, id: LoopId, block: Block) -> bool {
        self[id].positions.contains(&self.position(block))
    }

    pub fn loop_blocks(&self, id: LoopId) -> &[Block] {
        let Range { start, end } = self[id].positions;
        &self.order[start as usize..end as usize]
    }

    #[inline]
    fn node(&self, block: Block) -> &Node {
        &self.nodes[block.index()]
    }

    #[inline]
    fn node_mut(&mut self, block: Block) -> &mut Node {
        &mut self.nodes[block.index()]
    }

    /// Finds the reverse postorder. Searching the latest successor first puts it last.
    fn search(&mut self, function: &Function) {
        const FINISH: u32 = 1 << 31;
        self.reverse_postorder.clear();
        self.stack.push(Block::ENTRY.as_u32());
        while let Some(entry) = self.stack.pop() {
            let block = Block::from_u32(entry & !FINISH);
            if entry & FINISH != 0 {
                self.reverse_postorder.push(block);
            } else if !self.is_reachable(block) {
                self.node_mut(block).rank = 0;
                self.stack.push(entry | FINISH);
                let first = self.stack.len();
                for &successor in function.successors(block) {
                    self.node_mut(successor).predecessor_count += 1;
                    self.stack.push(successor.as_u32());
                }
                self.stack[first..].sort_unstable();
            }
        }
        self.reverse_postorder.reverse();
    }

    fn link_predecessors(&mut self, function: &Function) {
        let mut total = 0;
        for (rank, block) in self.reverse_postorder.iter().enumerate() {
            let node = &mut self.nodes[block.index()];
            node.rank = rank as u32;
            node.first_predecessor = total;
            total += std::mem::take(&mut node.predecessor_count);
        }
        self.predecessors.clear();
        self.predecessors.resize(total as usize, Block::ENTRY);
        for &block in &self.reverse_postorder {
            for successor in function.successors(block) {
                let node = &mut self.nodes[successor.index()];
                let end = (node.first_predecessor + node.predecessor_count) as usize;
                if node.predecessor_count == 0 || self.predecessors[end - 1] != block {
                    self.predecessors[end] = block;
                    node.predecessor_count += 1;
                }
            }
        }
    }

    /// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". One round is exact for
    /// a reducible graph, which shows in that every edge that goes backwards goes to a dominator.
    fn find_dominators(&mut self) {
        self.refine_dominators();
        self.number_dominator_tree();
        self.is_irreducible = self.reverse_postorder.iter().any(|&block| {
            self.backward_predecessors(block).any(|source| !self.dominates(block, source))
        });
        if self.is_irreducible {
            while self.refine_dominators() {}
            self.number_dominator_tree();
        }
    }

    fn backward_predecessors(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let rank = self.node(block).rank;
        let latest_first = self.predecessors(block).iter().rev().copied();
        latest_first.take_while(move |&source| self.node(source).rank >= rank)
    }

    fn refine_dominators(&mut self) -> bool {
        let mut changed = false;
        for rank in 1..self.reverse_postorder.len() {
            let block = self.reverse_postorder[rank];
            let is_known = |&p: &Block| p == Block::ENTRY || self.node(p).dominator != NONE;
            // Latest first, so that a chain of predecessors is climbed only once.
            let known = self.predecessors(block).iter().rev().copied().filter(is_known);
            let dominator = known.reduce(|a, b| self.common_dominator(a, b));
            let dominator = dominator.expect("the search came from an earlier block").as_u32();
            changed |= self.node(block).dominator != dominator;
            self.node_mut(block).dominator = dominator;
        }
        changed
    }

    fn number_dominator_tree(&mut self) {
        for block in &self.reverse_postorder {
            self.nodes[block.index()].subtree_size = 1;
        }
        // Until the second walk, `preorder` is relative to the dominator's.
        for block in self.reverse_postorder[1..].iter().rev() {
            let Node { dominator, subtree_size, .. } = self.nodes[block.index()];
            self.nodes[block.index()].preorder = self.nodes[dominator as usize].subtree_size;
            self.nodes[dominator as usize].subtree_size += subtree_size;
        }
        self.nodes[0].preorder = 0;
        for block in &self.reverse_postorder[1..] {
            let dominator = self.nodes[block.index()].dominator;
            self.nodes[block.index()].preorder += self.nodes[dominator as usize].preorder;
        }
    }

    /// Finds the natural loops, inner ones first, by walking backwards from their latches.
    fn find_loops(&mut self) {
        self.loops.clear();
        let mut stack = std::mem::take(&mut self.stack);
        // For each loop, one that is known to hold it, or else itself: a union-find forest.
        let mut outermost = std::mem::take(&mut self.scratch);
        outermost.clear();
        for rank in (0..self.reverse_postorder.len()).rev() {
            let header = self.reverse_postorder[rank];
            let latches = self.backward_predecessors(header).filter(|&p| self.dominates(header, p));
            stack.extend(latches.map(Block::as_u32));
            if stack.is_empty() {
                continue;
            }
            let id = self.loops.len() as u32;
            self.loops.push(Loop { header, parent: None, depth: 0, positions: 0..0 });
            outermost.push(id);
            self.node_mut(header).innermost = id;
            while let Some(block) = stack.pop() {
                let mut block = Block::from_u32(block);
                let mut inner = self.node(block).innermost;
                if inner == NONE {
                    self.node_mut(block).innermost = id;
                } else {
                    while outermost[inner as usize] != inner {
                        inner = std::mem::replace(&mut outermost[inner as usize], id);
                    }
                    if inner == id {
                        continue;
                    }
                    outermost[inner as usize] = id;
                    self.loops[inner as usize].parent = Some(LoopId(id));
                    block = self.loops[inner as usize].header;
                }
                stack.extend(self.predecessors(block).iter().map(|p| p.as_u32()));
            }
        }
        (self.stack, self.scratch) = (stack, outermost);
    }

    /// The loop in whose body a block counts as one step: for a header, the loop round its own.
    fn enclosing_loop(&self, block: Block) -> Option<LoopId> {
        match self.loop_headed_by(block) {
            Some(id) => self[id].parent,
            None => self.loop_of(block),
        }
    }

    /// Puts the blocks in order. A block that leaves loops is made a child of the header of the
    /// outermost of them, to be taken when that loop has ended.
    fn lay_out(&mut self) {
        const LEAVE: u32 = 1 << 31;
        let mut first_exits: SmallVec<[u32; 16]> = smallvec::smallvec![NONE; self.loops.len()];
        // Each list ends up with the latest block first, which is how a stack wants them.
        for rank in 1..self.reverse_postorder.len() {
            let block = self.reverse_postorder[rank];
            let dominator = Block::from_u32(self.node(block).dominator);
            let enclosing = self.enclosing_loop(block);
            let around = std::iter::successors(self.loop_of(dominator), |&id| self[id].parent);
            let list = match around.take_while(|&id| Some(id) != enclosing).last() {
                Some(left) => &mut first_exits[left.index()],
                None => &mut self.node_mut(dominator).first_child,
            };
            let next = std::mem::replace(list, block.as_u32());
            self.node_mut(block).next = next;
        }

        self.order.clear();
        self.stack.push(Block::ENTRY.as_u32());
        while let Some(entry) = self.stack.pop() {
            let position = self.order.len() as u32;
            let mut next = if entry & LEAVE != 0 {
                let left = (entry & !LEAVE) as usize;
                self.loops[left].positions.end = position;
                first_exits[left]
            } else {
                let block = Block::from_u32(entry);
                self.order.push(block);
                self.node_mut(block).position = position;
                if let Some(id) = self.loop_headed_by(block) {
                    self.loops[id.index()].positions.start = position;
                    self.stack.push(id.0 | LEAVE);
                }
                self.node(block).first_child
            };
            while next != NONE {
                self.stack.push(next);
                next = self.nodes[next as usize].next;
            }
        }
        self.renumber_loops();
    }

    fn renumber_loops(&mut self) {
        if self.loops.is_empty() {
            return;
        }
        self.loops.sort_unstable_by_key(|each| each.positions.start);
        let renumbered = &mut self.scratch;
        for (new, each) in self.loops.iter().enumerate() {
            renumbered[self.nodes[each.header.index()].innermost as usize] = new as u32;
        }
        for node in self.nodes.iter_mut().filter(|node| node.innermost != NONE) {
            node.innermost = renumbered[node.innermost as usize];
        }
        for index in 0..self.loops.len() {
            let parent = self.loops[index].parent.map(|old| LoopId(renumbered[old.index()]));
            self.loops[index].parent = parent;
            self.loops[index].depth = parent.map_or(0, |id| self.loops[id.index()].depth) + 1;
        }
    }
}

impl std::ops::Index<LoopId> for Cfg {
    type Output = Loop;

    #[inline]
    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.index()]
    }
}
