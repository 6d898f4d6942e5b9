//! Puts the selected instructions in order and cuts them into the blocks of the lanes' graph.

use std::ops::Range;

use rgcn_isa::{Format, Op, Props};
use rgcn_mir::{Block, BlockId, Function, Inst, Opcode, Operand, OperandFlags, Order};

use super::machine::M0;
use super::{Buffers, Item, Operands, Selector, SharedCopy};
use crate::analysis::Class;
use crate::dag::{Exit, Kind};

/// Fills blocks in layout order.
struct Layout<'a> {
    function: &'a mut Function,
    insts: Vec<Inst>,
    /// What `m0` is known to hold.
    m0: Option<Operand>,
    /// Whether it was set once and for all.
    m0_is_fixed: bool,
    /// Whether a loop or a conditional within one node's instructions is open.
    is_in_detour: bool,
}

impl Layout<'_> {
    /// Closes the block being filled.
    fn close(&mut self) -> BlockId {
        let insts = std::mem::take(&mut self.insts);
        self.function.blocks.push(Block { insts, ..Block::default() })
    }

    /// Closes the block being filled, with edges to the blocks that many places after it.
    fn close_to(&mut self, distances: &[i32]) {
        let id = self.close();
        let succs = distances
            .iter()
            .map(|&distance| BlockId::from_u32(id.as_u32().wrapping_add_signed(distance)));
        self.function.blocks[id].lanes.succs = succs.collect();
    }

    /// Has the last instruction write `m0` itself, if this move is the only use of its result.
    fn redirect_to_m0(&mut self, write: &Inst) -> bool {
        let value = self.function.uses(write)[0];
        let Some(last) = self.insts.last().filter(|last| last.op().is_some_and(Op::is_salu)) else {
            return false;
        };
        let is_only_use =
            value.has(OperandFlags::LAST) && self.function.defs(last) == [value.plain()];
        if is_only_use {
            self.function.operands[last.def_range().start] = M0;
        }
        is_only_use
    }

    /// Whether the last instructions are the same comparison and selects that read it.
    fn scc_holds(&self, compare: &Inst) -> bool {
        let is_select = |inst: &&Inst| matches!(inst.op(), Some(Op::SCselectB32 | Op::SCselectB64));
        let earlier = self.insts.iter().rev().take(8).find(|inst| !is_select(inst));
        earlier.is_some_and(|earlier| {
            earlier.opcode == compare.opcode
                && earlier.lanes == compare.lanes
                && self.function.uses(earlier) == self.function.uses(compare)
        })
    }

    /// Adds the runs of a block, each after the copies that it needs. Gives the other copies.
    #[inline(never)]
    fn add_runs<'c>(
        &mut self,
        buffers: &Buffers,
        runs: Range<u32>,
        mut copies: &'c [SharedCopy],
    ) -> &'c [SharedCopy] {
        let (items, ends) = (&buffers.items[..], &buffers.run_ends[..runs.end as usize]);
        let mut end = ends.last().map_or(0, |&end| end as usize);
        for run in runs.rev() {
            while let [copy, rest @ ..] = copies
                && copy.before == run
            {
                self.insts.push(copy.inst);
                copies = rest;
            }
            let start = ends.get((run as usize).wrapping_sub(1)).map_or(0, |&start| start as usize);
            items[start..end].iter().for_each(|item| self.add(item));
            end = start;
        }
        copies
    }

    #[inline(always)]
    fn add(&mut self, item: &Item) {
        match item {
            // Only scalar and pseudo-instructions bear on `m0`, SCC or the ends of blocks.
            Item::Inst(inst) if inst.op().is_some_and(|op| !op.is_salu()) => self.insts.push(*inst),
            _ => self.add_control(*item),
        }
    }

    #[inline(never)]
    fn add_control(&mut self, item: Item) {
        let inst = match item {
            Item::Inst(inst) => inst,
            Item::LoopStart | Item::IfStart => {
                if matches!(item, Item::LoopStart) {
                    self.close_to(&[1]);
                }
                (self.is_in_detour, self.m0) = (true, None);
                return;
            }
            Item::LoopEnd | Item::IfEnd => {
                let jumps: &[i32] = if matches!(item, Item::LoopEnd) { &[2, -2] } else { &[1] };
                jumps.iter().for_each(|&distance| self.close_to(&[distance]));
                (self.is_in_detour, self.m0) = (false, None);
                return;
            }
        };
        if inst.op() == Some(Op::SMovB32) && self.function.defs(&inst)[0] == M0 {
            let value = Some(self.function.uses(&inst)[0]);
            if self.m0_is_fixed
                || std::mem::replace(&mut self.m0, value) == value
                || self.redirect_to_m0(&inst)
            {
                return;
            }
        }
        if inst.op().is_some_and(|op| op.format() == Format::Sopc) && self.scc_holds(&inst) {
            return;
        }

        self.insts.push(inst);
        match inst.opcode {
            Opcode::Hardware(op) if !op.is(Props::WRITES_M0) => {}
            Opcode::Hardware(_) | Opcode::Assembly(_) => self.m0 = None,
            Opcode::Kill | Opcode::Demote => self.close_to(&[1]),
            Opcode::Fork if self.is_in_detour => self.close_to(&[1, 2]),
            _ => {}
        }
    }
}

impl Selector<'_> {
    #[inline(never)]
    pub(super) fn assemble_blocks(&mut self) {
        let entry = self.make_entry();
        let exits: Vec<_> = (0..self.dag.blocks.len()).map(|block| self.exits_of(block)).collect();
        let only_m0 = self.only_m0_write(&entry);
        let buffers = &mut *self.buffers;
        buffers.copies.sort_by_key(|copy| std::cmp::Reverse(copy.before));
        let mut copies = &buffers.copies[..];
        let mut phis = buffers
            .phi_nodes
            .iter()
            .map(|id| buffers.states[id.as_u32() as usize].link as usize)
            .peekable();

        let mut layout = Layout {
            function: self.function,
            insts: Vec::new(),
            m0: None,
            m0_is_fixed: only_m0.is_some(),
            is_in_detour: false,
        };
        let mut firsts = Vec::with_capacity(exits.len());
        let mut edges = Vec::new();
        for (index, exits) in exits.into_iter().enumerate() {
            firsts.push(layout.function.blocks.next_key());
            // A node has about one instruction.
            let nodes = buffers.block_runs[index].len() + buffers.block_phis[index].len();
            layout.insts = layout.function.lists.take(nodes + nodes / 8);
            if index == 0 {
                layout.insts.extend(std::iter::once(entry).chain(only_m0));
            }
            let follows_only_pred =
                self.dag.blocks[index].preds[..] == [(index as u32).wrapping_sub(1)];
            if !follows_only_pred || self.facts.route.stops[index].has_waiters {
                layout.m0 = None;
            }
            for _ in buffers.block_phis[index].clone() {
                let start = phis.next().expect("each node has its phis");
                let end = phis.peek().copied().unwrap_or(buffers.phis.len());
                layout.insts.extend(&buffers.phis[start..end]);
            }
            copies = layout.add_runs(buffers, buffers.block_runs[index].clone(), copies);

            let last = layout.close();
            layout.function.blocks[last].lanes.succs.resize(exits.len(), last);
            // The block on a back edge must come last, and that on an edge to the next block may.
            let mut exits: smallvec::SmallVec<[_; 2]> = exits.into_iter().enumerate().collect();
            exits.sort_by_key(|(_, (succ, _))| std::cmp::Reverse(*succ));
            for (slot, (succ, needs_block)) in exits {
                if needs_block {
                    let between = layout.function.blocks.next_key();
                    layout.close_to(&[0]);
                    layout.function.blocks[last].lanes.succs[slot] = between;
                    edges.push((between, 0, succ));
                } else {
                    edges.push((last, slot, succ));
                }
            }
        }

        for (from, slot, succ) in edges {
            self.function.blocks[from].lanes.succs[slot] = firsts[succ as usize];
        }
        for (&first, block) in firsts.iter().zip(&self.dag.blocks) {
            self.function.blocks[first].origin = block.origin;
        }
        link_blocks(self.function);
    }

    /// The write of `m0` that can serve the whole function from its start.
    fn only_m0_write(&self, entry: &Inst) -> Option<Inst> {
        let (first, value) = self.first_m0_write?;
        let is_known_at_entry =
            value.as_reg().is_none() || self.function.defs(entry).contains(&value);
        let is_alone = !self.m0_varies && self.dag.assemblies.is_empty();
        // `exec` may not be set yet, and its write must come first.
        (is_known_at_entry
            && is_alone
            && self.dag.templates.first().is_none_or(|first| first.writes.is_none()))
        .then_some(first)
    }

    /// Each successor of a block, and whether the edge needs a block of its own.
    fn exits_of(&self, block: usize) -> smallvec::SmallVec<[(u32, bool); 2]> {
        match self.dag.blocks[block].exit {
            Exit::End | Exit::Return(_) => Default::default(),
            Exit::Jump(succ) => smallvec::smallvec![(succ, false)],
            Exit::Branch(condition, targets) => {
                let (condition, targets) = self.branch_of(condition, targets);
                let is_uniform = self.facts[condition].class != Class::Divergent;
                let is_shared = |succ: usize| {
                    self.dag.blocks[succ].preds.len() > 1
                        || self.facts.route.stops[succ].has_waiters
                };
                targets
                    .into_iter()
                    .map(|succ| (succ, is_uniform && is_shared(succ as usize)))
                    .collect()
            }
        }
    }

    fn make_entry(&mut self) -> Inst {
        let mut defs = Operands::new();
        for &id in &self.facts.order[self.facts.nodes_of(0)] {
            if let Kind::Input(index) = self.dag[id].kind
                && self.state(id).wanted != 0
            {
                defs.push(self.result(id, 0));
                self.function.inputs.push(self.dag.inputs[index as usize]);
            }
        }
        Inst { order: Order::WALL, ..self.function.new_inst(Opcode::Entry, &defs, &[]) }
    }
}

/// Works out predecessors and loops from the successors.
fn link_blocks(function: &mut Function) {
    for id in function.blocks.keys() {
        for succ in function.blocks[id].lanes.succs.clone() {
            function.blocks[succ].lanes.preds.push(id);
            if succ <= id {
                function.blocks[succ].loop_end = Some(BlockId::from_u32(id.as_u32() + 1));
            }
        }
    }

    let mut open_loops: Vec<BlockId> = Vec::new();
    for (id, block) in function.blocks.iter_mut() {
        while open_loops.pop_if(|end| *end <= id).is_some() {}
        open_loops.extend(block.loop_end);
        block.loop_depth = open_loops.len() as u16;
    }
}
