//! Carries registers from block to block, and adds the copies that make the edges agree.

use cranelift_entity::EntityRef;
use rgcn_mir::{BlockId, Edge, Function, Graph, Inst, Lanes, Location, Opcode, OperandFlags, Reg};

use super::{Assigner, Outcome};
use crate::edit::{Phase, Place, Source, Step};
use crate::registers::{Class, RegSet};
use crate::value::{Position, Traits};

/// How many copies may be made on a way that does not need them, to save a jump on one that does.
const MOST_SPECULATED_COPIES: usize = 2;

/// Where each block's live values are on entry to it, and at the end of each predecessor.
#[derive(Default)]
pub struct Records {
    /// Lists that run parallel to the live-in lists.
    locations: Vec<Location>,
    /// For each block and graph, its first item of `starts`.
    firsts: Vec<u32>,
    /// The start of the block's own list, then of each predecessor's.
    starts: Vec<u32>,
    /// For each block, the registers of its live-in values.
    inherited: Vec<RegSet>,
    transfers: Vec<Transfer>,
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Place,
    from: Source,
    lanes: Lanes,
}

impl Records {
    pub fn reset(&mut self, function: &Function) {
        self.locations.clear();
        self.firsts.clear();
        self.inherited.clear();
        let mut count = 0;
        for block in function.blocks.values() {
            for graph in Graph::BOTH {
                self.firsts.push(count);
                count += 1 + block.edges(graph).preds.len() as u32;
            }
        }
        self.starts.clear();
        self.starts.resize(count as usize, 0);
    }

    fn entry(&self, block: BlockId, graph: Graph) -> usize {
        self.firsts[2 * block.index() + graph as usize] as usize
    }

    fn edge(&self, edge: Edge) -> usize {
        self.entry(edge.to, edge.graph) + 1 + edge.index as usize
    }

    fn list(&self, which: usize, length: usize) -> &[Location] {
        &self.locations[self.starts[which] as usize..][..length]
    }
}

fn fork(function: &Function, block: BlockId) -> Option<&Inst> {
    function.blocks[block].insts.last().filter(|inst| inst.opcode == Opcode::Fork)
}

impl Assigner<'_> {
    pub(super) fn enter_block(&mut self) -> Outcome {
        let block = &self.function.blocks[self.block];
        let (has_lanes, has_phis) = (!block.wave_only, !block.phis().is_empty());
        self.shadows = RegSet::EMPTY;
        let leaders = Graph::BOTH.map(|graph| self.leading_pred(graph));
        for graph in Graph::BOTH.into_iter().filter(|&graph| has_lanes || graph == Graph::Wave) {
            self.inherit(Edge { graph, to: self.block, index: leaders[graph as usize] as u32 });
        }
        self.buffers.edges.inherited.push(self.occupied);

        if has_phis {
            self.place_phis(leaders)?;
        }
        if has_lanes && self.function.blocks[self.block].loop_end.is_some() {
            self.prepare_loop();
        }
        if has_phis {
            self.confirm_phis();
        }
        for graph in Graph::BOTH {
            if self.function.blocks[self.block].edges(graph).preds.len() > 1 {
                self.record(self.buffers.edges.entry(self.block, graph), self.block, graph);
            }
        }
        Ok(())
    }

    /// Whether the edge is the only way into the next block of its graph, whose values are then
    /// still where they are.
    fn flows_on(&self, from: BlockId, edge: Edge) -> bool {
        let blocks = &self.function.blocks;
        let mut between = (from.index() + 1..edge.to.index()).map(BlockId::new);
        edge.to > from
            && blocks[edge.to].edges(edge.graph).preds.len() == 1
            && between.all(|block| edge.graph == Graph::Lanes && blocks[block].wave_only)
    }

    /// The predecessor whose registers the block adopts: the one where copies would cost most.
    fn leading_pred(&self, graph: Graph) -> usize {
        let block = &self.function.blocks[self.block];
        let preds = &block.edges(graph).preds;
        if graph == Graph::Wave || preds.len() < 2 || block.loop_end.is_some() {
            return 0;
        }
        preds.iter().position(|&pred| fork(self.function, pred).is_some()).unwrap_or(0)
    }

    fn inherit(&mut self, leader: Edge) {
        let live_in = self.liveness.live_in(self.block, leader.graph);
        let of_wave = RegSet::SCALAR | *self.budget.allowed(Class::Shielded);
        let own = if leader.graph == Graph::Wave {
            self.occupied & of_wave
        } else {
            self.occupied - of_wave
        };
        self.occupied = self.occupied - own;
        // Other values are read again only in blocks whose lists give them a place.
        if !self.liveness.stranded().is_empty() {
            let is_stranded = |reg: &Reg| self.values[*reg].is(Traits::STRANDED);
            let stranded: Vec<Reg> = own
                .iter()
                .map(|location| self.buffers.holders[location])
                .filter(is_stranded)
                .collect();
            stranded.into_iter().for_each(|reg| self.values[reg].location = Location::NONE);
        }
        if live_in.is_empty() {
            return;
        }

        let pred =
            self.function.blocks[self.block].edges(leader.graph).preds[leader.index as usize];
        if self.flows_on(pred, leader) {
            let locations = live_in.iter().map(|&reg| self.values[reg].location);
            locations
                .filter(|&location| location != Location::NONE)
                .for_each(|location| self.occupied.insert(location));
            return;
        }
        let records = &self.buffers.edges;
        for (&reg, &location) in
            live_in.iter().zip(records.list(records.edge(leader), live_in.len()))
        {
            self.values[reg].location = location;
            if location != Location::NONE {
                self.occupied.insert(location);
                self.buffers.holders[location] = reg;
            }
        }

        // What one way here has spilled stays spilled: it may not be needed for a long time.
        let block = &self.function.blocks[self.block];
        if self.buffers.next_uses.evictions == 0 || block.loop_end.is_some() {
            return;
        }
        for index in 0..block.edges(leader.graph).preds.len() as u32 {
            let start =
                self.buffers.edges.starts[self.buffers.edges.edge(Edge { index, ..leader })];
            for (&reg, index) in live_in.iter().zip(start as usize..) {
                if self.buffers.edges.locations[index] == Location::NONE
                    && self.values[reg].location != Location::NONE
                {
                    self.vacate(reg);
                }
            }
        }
    }

    /// Places first the phis that can be where they most want to, so that no other takes that.
    fn place_phis(&mut self, leaders: [usize; 2]) -> Outcome {
        let count = self.function.blocks[self.block].phis().len();
        for is_last_chance in [false, true] {
            for index in 0..count {
                let phi = self.function.blocks[self.block].insts[index];
                let reg = self.function.phi_result(&phi);
                if self.values[reg].birthplace != Location::NONE {
                    continue;
                }
                let leader = leaders[self.function.banks[reg].graph() as usize];
                let location = match self.phi_choice(&phi, reg, leader, is_last_chance) {
                    Some(location) => location,
                    None if is_last_chance => self.obtain(reg, RegSet::EMPTY)?,
                    None => continue,
                };
                self.define(phi.first_operand as usize, reg, location);
            }
        }
        Ok(())
    }

    /// Notes which phis have lost their registers already, and frees those of dead ones.
    fn confirm_phis(&mut self) {
        for index in 0..self.function.blocks[self.block].phis().len() {
            let phi = self.function.blocks[self.block].insts[index];
            let location = self.values[self.function.phi_result(&phi)].location;
            self.function.operands[phi.first_operand as usize].location = location;
            self.release_last(phi.def_range());
        }
    }

    fn phi_choice(
        &self,
        phi: &Inst,
        reg: Reg,
        leader: usize,
        is_last_chance: bool,
    ) -> Option<Location> {
        let value = &self.values[reg];
        let allowed = self.budget.allowed(value.class);
        let is_free = |location: &Location| {
            let is_vcc = *location == value.home && location.0 & !1 == Location::VCC.0;
            (allowed.contains(*location) || is_vcc) && !self.occupied.contains(*location)
        };
        let block = &self.function.blocks[self.block];
        let is_header = block.loop_end.is_some();
        let operands = self.function.uses(phi);
        let known = if is_header { &operands[..1] } else { operands };
        let mut arrivals = known
            .iter()
            .filter(|operand| operand.as_reg().is_some())
            .map(|operand| operand.location);
        let home = Some(value.home).filter(|_| value.is(Traits::PLANNED)).filter(is_free);

        // A copy into a loop is paid once, and one on an edge out of a fork may need a mask.
        let from_leader =
            operands[leader].as_reg().map(|_| operands[leader].location).filter(is_free);
        let preds = &block.edges(self.function.banks[reg].graph()).preds;
        let is_critical =
            value.class == Class::Vector && fork(self.function, preds[leader]).is_some();
        if is_header && home.is_some() {
            home
        } else if is_critical && from_leader.is_some() {
            from_leader
        } else if home
            .is_some_and(|home| value.is(Traits::IN_TUPLE) || arrivals.clone().any(|at| at == home))
        {
            home
        } else if is_last_chance {
            arrivals.find(is_free).or(home)
        } else {
            from_leader.filter(|_| home.is_none())
        }
    }

    fn record(&mut self, which: usize, block: BlockId, graph: Graph) {
        let records = &mut self.buffers.edges;
        records.starts[which] = records.locations.len() as u32;
        let live_in = self.liveness.live_in(block, graph);
        records.locations.extend(live_in.iter().map(|&reg| self.values[reg].location));
    }

    pub(super) fn leave_block(&mut self) -> Outcome {
        for span in self.liveness.stranded_in(self.block) {
            self.store(span.reg, self.values[span.reg].location)?;
        }
        for &edge in self.liveness.edges_out(self.block) {
            if !self.flows_on(self.block, edge) {
                self.record(self.buffers.edges.edge(edge), edge.to, edge.graph);
            }
            let Function { blocks, operands, banks, .. } = &mut *self.function;
            for phi in blocks[edge.to].phis() {
                let result = operands[phi.first_operand as usize]
                    .as_reg()
                    .expect("a phi defines a register");
                if banks[result].graph() == edge.graph {
                    let operand = &mut operands[phi.use_range().start + edge.index as usize];
                    operand.location =
                        operand.as_reg().map_or(Location::NONE, |reg| self.values[reg].location);
                }
            }
        }
        Ok(())
    }

    pub(super) fn reconcile_edges(&mut self) {
        for block in self.function.blocks.keys() {
            for &edge in self.liveness.edges_out(block) {
                self.list_transfers(edge);
                if !self.buffers.edges.transfers.is_empty() {
                    self.reconcile(block, edge);
                }
            }
        }
    }

    fn list_transfers(&mut self, edge: Edge) {
        let mut transfers = std::mem::take(&mut self.buffers.edges.transfers);
        transfers.clear();
        let records = &self.buffers.edges;
        let is_join = self.function.blocks[edge.to].edges(edge.graph).preds.len() > 1;
        let live_in = if is_join { self.liveness.live_in(edge.to, edge.graph) } else { &[] };
        let wanted = records.list(records.entry(edge.to, edge.graph), live_in.len());
        let present = records.list(records.edge(edge), live_in.len());
        if wanted != present {
            for ((&reg, &to), &from) in live_in.iter().zip(wanted).zip(present) {
                if to != from && to != Location::NONE {
                    let lanes = self.values[reg].lanes();
                    transfers.push(Transfer {
                        to: Place::Register(to),
                        from: self.source_of(reg, from),
                        lanes,
                    });
                }
            }
        }

        for (reg, index) in self.function.phi_operands(edge) {
            let result = self.function.operands[index - edge.index as usize - 1];
            let operand = self.function.operands[index];
            let to = match result.location {
                Location::NONE => Place::Slot(reg),
                location => Place::Register(location),
            };
            let from = match operand.as_reg() {
                Some(_) if to == Place::Register(operand.location) => continue,
                Some(source) => self.source_of(source, operand.location),
                None => Source::Given(operand),
            };
            if !operand.is_undef() && !result.has(OperandFlags::LAST) && from != Source::Place(to) {
                transfers.push(Transfer { to, from, lanes: self.values[reg].lanes() });
            }
        }
        self.buffers.edges.transfers = transfers;
    }

    fn reconcile(&mut self, from: BlockId, edge: Edge) {
        let block = &self.function.blocks[from];
        let end = self.survey.end(from);
        let succs = &block.edges(edge.graph).succs;
        if succs.len() == 1 {
            if let Some(branch) = self.branch_to_precede(from, edge) {
                return self.transfer((branch, Phase::Perform), edge);
            }
            let before_branch = end - Position::from(block.wave.succs.len() > 1);
            let at = if edge.graph == Graph::Wave {
                (end, Phase::Leave)
            } else {
                (before_branch, Phase::Perform)
            };
            return self.transfer(at, edge);
        }
        if self.function.blocks[edge.to].edges(edge.graph).preds.len() == 1 {
            return self.transfer((self.survey.head(edge.to), Phase::Perform), edge);
        }

        assert!(
            edge.graph == Graph::Lanes && fork(self.function, from).is_some(),
            "{from} has a critical edge"
        );
        let at = (end - 1, Phase::Perform);
        let other = self.sibling(from, edge).expect("a fork has two edges");
        let side = if other.to == edge.to { edge.index > other.index } else { succs[1] == edge.to };
        let harms_others = self.would_overwrite(self.registers_on(other));
        if harms_others {
            self.edits.push(at, Lanes::Any, Step::Narrow(side.into()));
        }
        self.transfer(at, edge);
        if harms_others {
            self.edits.push(at, Lanes::Any, Step::Widen);
        }
    }

    /// The other edge out of `from` in the same graph.
    fn sibling(&self, from: BlockId, edge: Edge) -> Option<Edge> {
        self.liveness
            .edges_out(from)
            .iter()
            .copied()
            .find(|&other| other.graph == edge.graph && other != edge)
    }

    fn would_overwrite(&self, registers: RegSet) -> bool {
        self.buffers.edges.transfers.iter().any(|transfer| match transfer.to {
            Place::Register(location) => registers.contains(location),
            Place::Slot(_) => true,
        })
    }

    /// If `from` only splits an edge, the position of the branch into it, provided that the copies
    /// can be made before that. The block then stays empty, and needs no jump of its own.
    fn branch_to_precede(&self, from: BlockId, edge: Edge) -> Option<Position> {
        let block = &self.function.blocks[from];
        let is_worthwhile =
            edge.to <= from || self.buffers.edges.transfers.len() <= MOST_SPECULATED_COPIES;
        let (&[pred], &[wave_pred]) = (&block.edges(edge.graph).preds[..], &block.wave.preds[..])
        else {
            return None;
        };
        let top = &self.function.blocks[pred];
        if !is_worthwhile
            || !block.insts.is_empty()
            || pred != wave_pred
            || top.wave.succs.len() != 2
        {
            return None;
        }
        let other = self.sibling(pred, Edge { to: from, index: 0, ..edge })?;
        let read =
            self.function.uses(top.insts.last()?).iter().filter(|source| source.as_reg().is_some());
        let in_use = self.registers_on(other) | read.map(|source| source.location).collect();
        // Of two empty ways, only the first may do this: each would overwrite the other's copies.
        let is_second = other.to < from && self.function.blocks[other.to].insts.is_empty();
        (!is_second && !self.would_overwrite(in_use)).then(|| self.survey.end(pred) - 1)
    }

    /// The registers that matter to the lanes that take `edge`, before its copies or after.
    fn registers_on(&self, edge: Edge) -> RegSet {
        let (records, operands) = (&self.buffers.edges, &self.function.operands);
        let mut locations: Vec<Location> =
            self.function.phi_operands(edge).map(|(_, index)| operands[index].location).collect();
        if self.function.blocks[edge.to].edges(edge.graph).preds.len() > 1 {
            let length = self.liveness.live_in(edge.to, edge.graph).len();
            locations.extend(records.list(records.edge(edge), length));
            locations.extend(records.list(records.entry(edge.to, edge.graph), length));
            let results =
                self.function.phi_operands(edge).map(|(_, index)| index - edge.index as usize - 1);
            locations.extend(results.map(|index| operands[index].location));
        }
        let listed: RegSet =
            locations.into_iter().filter(|&location| location != Location::NONE).collect();
        listed | records.inherited[edge.to.index()]
    }

    /// Performs the listed transfers as if all at once.
    fn transfer(&mut self, at: (Position, Phase), edge: Edge) {
        let mut transfers = std::mem::take(&mut self.buffers.edges.transfers);
        let head = self.survey.head(edge.to);
        for transfer in &mut transfers {
            let Source::Place(Place::Slot(reg)) = transfer.from else { continue };
            // The slot of one of a loop's own phis may be about to be overwritten.
            if self.values[reg].start == head {
                let mut stand_in = self.values[reg];
                (stand_in.start, stand_in.end) = (at.0, at.0 + 1);
                let stand_in = self.values.push(stand_in);
                self.buffers.spilled.push(stand_in);
                self.edits.push(
                    at,
                    transfer.lanes,
                    Step::Move { to: Place::Slot(stand_in), from: transfer.from },
                );
                transfer.from = Source::Place(Place::Slot(stand_in));
            }
        }
        for &Transfer { to, from, lanes } in &transfers {
            match to {
                Place::Register(location) => self.edits.add(location, from, lanes),
                Place::Slot(_) => self.edits.push(at, lanes, Step::Move { to, from }),
            }
        }
        self.edits.flush(at);
        self.buffers.edges.transfers = transfers;
    }
}
