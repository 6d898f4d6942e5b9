//! Builds the wave's graph from the lanes', with every change of `exec` that control flow needs.
//!
//! Each block may get a block before it, which rebuilds `exec`, and one after it, which parts the
//! lanes. These are outside the lanes' graph. Any stretch that may run with no lanes gets a branch
//! round it; those that turn out not to pay go after allocation.

use cranelift_entity::PrimaryMap;
use rgcn_isa::Op;
use rgcn_mir::{
    Bank, Block, BlockId, Function, Inst, InstFlags, LaneMask, MaskOp, Opcode, Order, Route, Step,
};
use smallvec::SmallVec;

use crate::arrival::{Arrival, BlockPlan, plan_blocks};
use crate::modes::QuadRegion;
use crate::variables::{MaskWriter, Role, Variable, Variables};

/// The pass, with the buffers that it keeps from one function to the next.
#[derive(Default)]
pub struct Masks {
    route: Route,
    plans: Vec<BlockPlan>,
    /// The blocks as selection left them. They are named by their index here throughout.
    selected: PrimaryMap<BlockId, Block>,
    states: Vec<BlockState>,
}

/// An edge of the wave's graph whose target is not built yet.
pub(crate) struct OpenEdge {
    pub from: BlockId,
    /// Its place among the successors of `from`.
    pub slot: usize,
    pub variables: Variables,
}

#[derive(Default)]
struct BlockState {
    arriving: SmallVec<[OpenEdge; 2]>,
    placed: Option<BlockId>,
    saved_exec: Option<LaneMask>,
    /// On a header, the variables that the loop changes, each with the first dword's phi.
    carried: Vec<(Variable, usize)>,
}

impl Masks {
    /// Returns the part of a pixel shader that needs helper lanes, if any does.
    pub fn lower(&mut self, function: &mut Function) -> Option<QuadRegion> {
        self.route.start(function.blocks.values().map(step));
        self.route.plan();
        plan_blocks(function, &self.route, &mut self.plans);
        let exact_from = crate::modes::reserve_registers(function, &self.route, &self.plans);

        std::mem::swap(&mut function.blocks, &mut self.selected);
        function.blocks.clear();
        self.states.clear();
        self.states.resize_with(self.selected.len(), BlockState::default);
        let mut lowering = Lowering {
            function,
            route: &self.route,
            plans: &self.plans,
            selected: &mut self.selected,
            states: &mut self.states,
            exact_from,
            early_ends: Vec::new(),
            variables: Variables::default(),
            current: BlockId::from_u32(0),
            loop_depth: 0,
        };
        lowering.run();
        exact_from.map(|block| QuadRegion { last: lowering.placed(block) })
    }
}

fn step(block: &Block) -> Step {
    let succ = |slot: usize| block.lanes.succs.get(slot).map(|succ| succ.as_u32());
    Step {
        succs: [succ(0), succ(1)],
        divergent: block.insts.last().is_some_and(|last| last.opcode == Opcode::Fork),
        loop_end: block.loop_end.map(BlockId::as_u32),
    }
}

pub(crate) struct Lowering<'a> {
    pub function: &'a mut Function,
    pub route: &'a Route,
    plans: &'a [BlockPlan],
    selected: &'a mut PrimaryMap<BlockId, Block>,
    states: &'a mut [BlockState],
    /// The block in which whole quad mode ends.
    pub exact_from: Option<u32>,
    /// The edges that are taken when no lane is left alive.
    pub early_ends: Vec<OpenEdge>,
    variables: Variables,
    /// The block being built.
    pub current: BlockId,
    pub loop_depth: u16,
}

impl Lowering<'_> {
    fn run(&mut self) {
        for block in 0..self.selected.len() as u32 {
            self.enter(block);
            self.leave(block);
        }
        self.end_early();

        for block in 0..self.selected.len() as u32 {
            let mut lanes = std::mem::take(&mut self.selected[BlockId::from_u32(block)].lanes);
            for neighbour in lanes.preds.iter_mut().chain(&mut lanes.succs) {
                *neighbour = self.placed(neighbour.as_u32());
            }
            let placed = self.placed(block);
            self.function.blocks[placed].lanes = lanes;
        }
    }

    fn placed(&self, block: u32) -> BlockId {
        self.states[block as usize].placed.expect("the block is built")
    }

    /// Runs `write` to append mask instructions to the current block.
    pub fn write<T>(&mut self, write: impl FnOnce(&mut MaskWriter) -> T) -> T {
        let mut insts = std::mem::take(&mut self.function.blocks[self.current].insts);
        if insts.capacity() == 0 {
            insts = self.function.lists.take(1);
        }
        let result = write(&mut MaskWriter { function: self.function, insts: &mut insts });
        self.function.blocks[self.current].insts = insts;
        result
    }

    /// Starts a block outside the lanes' graph, where the given edges meet.
    pub fn start_block(&mut self, edges: impl IntoIterator<Item = OpenEdge>) {
        let block = Block { wave_only: true, loop_depth: self.loop_depth, ..Block::default() };
        self.current = self.function.blocks.push(block);

        let mut incoming: SmallVec<[Variables; 2]> = SmallVec::new();
        for edge in edges {
            self.connect(edge.from, edge.slot, self.current);
            incoming.push(edge.variables);
        }
        let mut phis = self.function.lists.take(incoming.len().saturating_sub(1));
        self.variables = match incoming.len() {
            1 => incoming.remove(0),
            _ => Variables::merge(self.function, &incoming, &mut phis),
        };
        self.function.blocks[self.current].insts = phis;
    }

    fn connect(&mut self, from: BlockId, slot: usize, to: BlockId) {
        let succs = &mut self.function.blocks[from].wave.succs;
        if succs.len() <= slot {
            succs.resize(slot + 1, to);
        }
        succs[slot] = to;
        self.function.blocks[to].wave.preds.push(from);
    }

    pub fn edge(&self, slot: usize) -> OpenEdge {
        OpenEdge { from: self.current, slot, variables: self.variables.clone() }
    }

    /// Goes on outside the lanes' graph, where `exec` may change.
    pub fn step_aside(&mut self) {
        if !self.function.blocks[self.current].wave_only {
            self.start_block([self.edge(0)]);
        }
    }

    /// Ends the current block with a branch. Returns the edge for when it is taken, already split,
    /// and the one for when it is not.
    pub fn branch(&mut self, op: Op) -> (OpenEdge, OpenEdge) {
        let inst = self.function.new_inst(Opcode::Hardware(op), &[], &[]);
        let flags = if op == Op::SCbranchScc0 { InstFlags::GLUED } else { InstFlags::empty() };
        self.write(|out| out.insts.push(Inst { order: Order::WALL, flags, ..inst }));

        let not_taken = self.edge(1);
        self.start_block([self.edge(0)]);
        (self.edge(0), not_taken)
    }

    /// Ends the current block, with a branch to `waiting` for when no lane is active.
    pub fn skip_if_empty(&mut self, waiting: Option<u32>) -> OpenEdge {
        let Some(waiting) = waiting else { return self.edge(0) };
        let (skip, onwards) = self.branch(Op::SCbranchExecz);
        self.arrive(waiting, skip);
        onwards
    }

    pub fn arrive(&mut self, block: u32, edge: OpenEdge) {
        self.states[block as usize].arriving.push(edge);
    }

    /// Places a block, after one that rebuilds `exec` if lanes wait at it.
    fn enter(&mut self, block: u32) {
        let id = BlockId::from_u32(block);
        let stop = self.route.stops[block as usize];
        let mut arriving = std::mem::take(&mut self.states[block as usize].arriving);
        self.loop_depth = self.selected[id].loop_depth;
        if stop.has_waiters {
            self.start_block(arriving.drain(..));
            self.finish_boolean_phis(block);
            arriving.push(self.rebuild_exec(block));
        }

        self.start_block(arriving);
        let Function { blocks, lists, .. } = &mut *self.function;
        let (placed, selected) = (&mut blocks[self.current], &mut self.selected[id]);
        let mut phis = std::mem::replace(&mut placed.insts, std::mem::take(&mut selected.insts));
        if !phis.is_empty() {
            placed.insts.splice(..0, phis.drain(..));
        }
        lists.give_back(phis);
        placed.wave_only = false;
        placed.origin = selected.origin;
        self.states[block as usize].placed = Some(self.current);

        if stop.divergent_loop {
            self.carry_variables(block);
        }
    }

    fn rebuild_exec(&mut self, block: u32) -> OpenEdge {
        let exec = self.function.exec();
        let waiters = self.variables.get(Variable::waiters(block)).unwrap_or(LaneMask::NONE);
        self.variables.forget(block);

        let saved = |by: u32| self.states[by as usize].saved_exec.expect("the plan asked for it");
        let (op, sources): (_, &[LaneMask]) = match self.plans[block as usize].arrival {
            Arrival::AsIs => return self.edge(0),
            Arrival::Restore(head) => {
                let saved = saved(head);
                self.write(|out| out.assign(exec, MaskOp::Move, &[saved]));
                return self.edge(0);
            }
            Arrival::Rest(fork) => (MaskOp::AndNot, &[saved(fork), exec]),
            Arrival::Join => (MaskOp::Or, &[exec, waiters]),
            Arrival::Replace => (MaskOp::Move, &[waiters]),
        };
        self.write(|out| out.assign(exec, op, sources));
        self.skip_if_empty(self.route.stops[block as usize].next_waiting)
    }

    /// The phis of a block where lanes wait that are lane masks, with their places.
    fn boolean_phis(&self, block: u32) -> SmallVec<[(Variable, Inst); 2]> {
        if !self.route.stops[block as usize].has_waiters {
            return SmallVec::new();
        }
        let insts = &self.selected[BlockId::from_u32(block)].insts;
        let phis = insts.iter().take_while(|inst| inst.opcode == Opcode::Phi);
        (0..)
            .zip(phis)
            .filter(|(_, phi)| is_scalar(self.function, phi))
            .map(|(place, phi)| (Variable { block, role: Role::Phi(place) }, *phi))
            .collect()
    }

    fn finish_boolean_phis(&mut self, block: u32) {
        let phis = self.boolean_phis(block);
        for &(variable, phi) in &phis {
            let result = LaneMask::from_operands(self.function.defs(&phi));
            let value = self.variables.get(variable).unwrap_or(LaneMask::NONE);
            let dwords = self.function.mask_dwords();
            let sources: SmallVec<[_; 2]> = (0..dwords).map(|dword| value.dword(dword)).collect();
            let copy = self.function.new_inst(Opcode::Copy, result.operands(), &sources);
            self.write(|out| out.insts.push(copy));
        }
        if !phis.is_empty() {
            let insts = &mut self.selected[BlockId::from_u32(block)].insts;
            insts.retain(|inst| inst.opcode != Opcode::Phi || !is_scalar(self.function, inst));
        }
    }

    /// Gives the boolean phis of `succ` their bits for the active lanes. Lanes that turn out to go
    /// elsewhere get theirs again if they come by another edge.
    fn feed_boolean_phis(&mut self, block: u32, succ: u32) {
        let phis = self.boolean_phis(succ);
        if phis.is_empty() {
            return;
        }
        let preds = &self.selected[BlockId::from_u32(succ)].lanes.preds;
        let edge = preds.binary_search(&BlockId::from_u32(block)).expect("edges are paired");
        let dwords = self.function.mask_dwords();
        self.step_aside();
        for (variable, phi) in phis {
            let uses = &self.function.uses(&phi)[edge * dwords..][..dwords];
            let new = match uses[0].kind() {
                rgcn_mir::Kind::Undef(_) => continue,
                rgcn_mir::Kind::Literal(0) => LaneMask::NONE,
                rgcn_mir::Kind::Literal(_) => LaneMask::ALL,
                _ => LaneMask::from_operands(uses),
            };
            let old = self.variables.get(variable);
            let value = self.write(|out| out.blend(old, new));
            self.variables.set(variable, value);
        }
    }

    /// Gives a loop's header a phi for each variable of its exits.
    fn carry_variables(&mut self, header: u32) {
        let mut phis = Vec::new();
        let mut carried = Vec::new();
        for exit in self.route.exits_of(header) {
            let collects = self.plans[exit as usize].arrival.collects_lanes();
            let booleans = self.boolean_phis(exit).into_iter().map(|(variable, _)| variable);
            for variable in booleans.chain(collects.then_some(Variable::waiters(exit))) {
                let result = self.function.new_mask();
                carried.push((variable, phis.len()));
                for dword in 0..self.function.mask_dwords() {
                    let uses = [self.variables.phi_use(variable, dword); 2];
                    phis.push(self.function.new_inst(Opcode::Phi, &[result.dword(dword)], &uses));
                }
                self.variables.set(variable, result);
            }
        }
        self.function.blocks[self.current].insts.splice(..0, phis);
        self.states[header as usize].carried = carried;
    }

    fn close_loop(&mut self, header: u32, edge: OpenEdge) {
        let placed = self.placed(header);
        self.connect(edge.from, edge.slot, placed);
        self.function.blocks[placed].loop_end = Some(self.function.blocks.next_key());
        for &(variable, first) in &self.states[header as usize].carried {
            for dword in 0..self.function.mask_dwords() {
                let phi = self.function.blocks[placed].insts[first + dword];
                let back_edge = phi.use_range().start + 1;
                self.function.operands[back_edge] = edge.variables.phi_use(variable, dword);
            }
        }
    }

    fn leave(&mut self, block: u32) {
        let step = self.route.steps[block as usize];
        let last = self.function.blocks[self.current].insts.last().copied();
        if let Some(kill) = last.filter(|last| matches!(last.opcode, Opcode::Kill | Opcode::Demote))
        {
            self.function.blocks[self.current].insts.pop();
            return self.lower_kill(block, kill);
        }

        match step.succs {
            [Some(first), Some(second)] if step.divergent => {
                self.fork(block, last.expect("a fork"), first, second);
            }
            [Some(first), Some(second)] => {
                if self.plans[block as usize].saves_exec {
                    self.save_exec_before_branch(block);
                }
                self.arrive(first, self.edge(0));
                self.arrive(second, self.edge(1));
            }
            [Some(succ), None] => self.jump(block, succ),
            _ => {}
        }
    }

    fn save_exec_before_branch(&mut self, block: u32) {
        let (saved, exec) = (self.function.new_mask(), self.function.exec());
        let save = self.function.new_mask_inst(MaskOp::Move, saved, &[exec]);
        // It is glued to the branch, so that it stays behind a switch to exact mode.
        let insts = &mut self.function.blocks[self.current].insts;
        let place = insts.iter().rposition(|inst| !inst.flags.contains(InstFlags::GLUED));
        let place = place.expect("a branch ends the block");
        insts.insert(place, Inst { order: Order::WALL, ..save });
        self.states[block as usize].saved_exec = Some(saved);
    }

    fn save_exec(&mut self, block: u32) {
        if self.plans[block as usize].saves_exec {
            self.step_aside();
            let exec = self.function.exec();
            let saved = self.write(|out| out.compute(MaskOp::Move, &[exec]));
            self.states[block as usize].saved_exec = Some(saved);
        }
    }

    /// Whether the lanes on an edge go into their target's mask of waiters.
    fn joins_waiters(&self, block: u32, succ: u32) -> bool {
        match self.plans[succ as usize].arrival {
            Arrival::Join => self.route.lanes_wait(block, succ),
            arrival => arrival == Arrival::Replace,
        }
    }

    fn add_waiters(&mut self, block: u32, mut lanes: LaneMask) {
        self.step_aside();
        let variable = Variable::waiters(block);
        if let Some(earlier) = self.variables.get(variable) {
            lanes = self.write(|out| out.compute(MaskOp::Or, &[earlier, lanes]));
        } else if !lanes.is_register() {
            lanes = self.write(|out| out.compute(MaskOp::Move, &[lanes]));
        }
        self.variables.set(variable, lanes);
    }

    /// Where the wave goes when the active lanes are bound for `succ`.
    fn wave_target(&self, block: u32, succ: u32) -> u32 {
        self.route.stops[block as usize].next_waiting.map_or(succ, |next| next.min(succ))
    }

    fn jump(&mut self, block: u32, succ: u32) {
        if succ <= block {
            return self.close_loop(succ, self.edge(0));
        }
        self.save_exec(block);
        self.feed_boolean_phis(block, succ);
        if self.joins_waiters(block, succ) {
            self.add_waiters(succ, self.function.exec());
        }
        self.arrive(self.wave_target(block, succ), self.edge(0));
    }

    fn fork(&mut self, block: u32, fork: Inst, first: u32, second: u32) {
        let (near, far) = (first.min(second), first.max(second));
        self.step_aside();
        self.feed_boolean_phis(block, near);
        self.feed_boolean_phis(block, far);
        self.part_lanes(block, fork, first == near, far);

        let waiting = self.wave_target(block, far);
        if near <= block {
            let (again, done) = self.branch(Op::SCbranchExecnz);
            self.close_loop(near, again);
            self.loop_depth -= 1;
            self.start_block([done]);
            return self.arrive(waiting, self.edge(0));
        }

        if self.joins_waiters(block, near) {
            self.add_waiters(near, self.function.exec());
        }
        let target = self.wave_target(block, near);
        if self.route.stops[target as usize].has_waiters {
            return self.arrive(target, self.edge(0));
        }
        let mut onwards = self.skip_if_empty(Some(waiting));
        if self.selected[BlockId::from_u32(near)].lanes.preds.len() > 1 {
            self.start_block([onwards]);
            onwards = self.edge(0);
        }
        self.arrive(near, onwards);
    }

    /// Leaves in `exec` the lanes that do not go to `far`: those in the fork's mask, or those not.
    fn part_lanes(&mut self, block: u32, fork: Inst, mask_stays: bool, far: u32) {
        let exec = self.function.exec();
        let mask = LaneMask::from_operands(self.function.uses(&fork));
        let (staying, leaving, saving) = match mask_stays {
            true => (MaskOp::And, MaskOp::AndNot, MaskOp::AndSaveExec),
            false => (MaskOp::AndNot, MaskOp::And, MaskOp::AndNotSaveExec),
        };

        if self.joins_waiters(block, far) {
            let is_clean = fork.flags.contains(InstFlags::CLEAN_MASK);
            let lanes = match is_clean && !mask_stays {
                true => mask,
                false => self.write(|out| out.compute(leaving, &[exec, mask])),
            };
            self.add_waiters(far, lanes);
        }

        let target = self.function.target;
        if self.plans[block as usize].saves_exec && target.has(saving.for_target(&target)) {
            let saved = self.write(|out| out.compute(saving, &[mask]));
            self.states[block as usize].saved_exec = Some(saved);
        } else {
            self.save_exec(block);
            self.write(|out| out.assign(exec, staying, &[exec, mask]));
        }
    }
}

fn is_scalar(function: &Function, phi: &Inst) -> bool {
    function.defs(phi)[0].as_reg().is_some_and(|reg| function.banks[reg] == Bank::Scalar)
}
