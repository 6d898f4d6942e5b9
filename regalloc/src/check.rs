//! Checks an assignment by following every value through the registers and the spill slots.
//!
//! It knows nothing of liveness or of how registers were chosen: it runs the edits symbolically
//! along both graphs, to a fixed point, and then asks whether each operand's register holds that
//! operand's value. Ordinary VGPRs are followed along the lanes' graph. SGPRs, and what VGPRs hold
//! in all their lanes, are followed along the wave's.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use rgcn_mir::{
    Bank, BlockId, Edge, Function, Graph, Inst, Kind, Lanes, Location, Opcode, Operand,
    OperandFlags, Reg,
};

use crate::budget::Budget;
use crate::edit::{Edit, Phase, Place, SPARE_SGPR, Source, Step};
use crate::frame::{Frame, Slot};
use crate::registers::{LOCATIONS, RegSet};
use crate::value::{Groups, Position};

type Verdict = Result<(), String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Content {
    Unknown,
    Value(Reg),
    Constant(u32),
    /// Whatever a symbol or an unallocated register gave.
    Given,
}

/// What each register holds, and then each spill slot.
type Contents = Vec<Content>;

/// The contents as seen along each graph.
type State = [Contents; 2];

pub fn check(
    function: &Function,
    heads: &[Position],
    edits: &[Edit],
    frame: &Frame,
    budget: &Budget,
) -> Verdict {
    let mut checker = Checker::new(function, heads, edits, frame);
    checker.check_registers(budget)?;
    // Contents only ever become less known, so a fault on any round is a fault.
    while checker.round()? {}
    Ok(())
}

struct Checker<'a> {
    function: &'a Function,
    heads: &'a [Position],
    edits: &'a [Edit],
    frame: &'a Frame,
    constants: SecondaryMap<Reg, Option<u32>>,
    /// The number of registers and slots, and where the slots in memory begin among them.
    cells: usize,
    first_memory_cell: usize,
    /// The meet of the edges into each block so far. Only loop headers keep theirs.
    entries: Vec<[Option<Contents>; 2]>,
    lanes_may_wait: Vec<bool>,
    /// The VGPRs that are written in all lanes while some may be waiting.
    trampled: RegSet,
}

impl<'a> Checker<'a> {
    fn new(
        function: &'a Function,
        heads: &'a [Position],
        edits: &'a [Edit],
        frame: &'a Frame,
    ) -> Self {
        let mut constants = SecondaryMap::new();
        for inst in function
            .blocks
            .values()
            .flat_map(|block| &block.insts)
            .filter(|inst| inst.opcode == Opcode::Copy)
        {
            for (def, source) in function.defs(inst).iter().zip(function.uses(inst)) {
                if let (Some(reg), Kind::Literal(bits)) = (def.as_reg(), source.kind()) {
                    constants[reg] = Some(bits);
                }
            }
        }
        let first_memory_cell = LOCATIONS
            + frame
                .slots
                .values()
                .map(|slot| match slot {
                    Slot::Lane(lane) => *lane as usize + 1,
                    _ => 0,
                })
                .max()
                .unwrap_or(0);
        let memory_cells = (frame.scratch_bytes - function.private_bytes / 4 * 4) as usize / 4;
        Self {
            function,
            heads,
            edits,
            frame,
            constants,
            cells: first_memory_cell + memory_cells,
            first_memory_cell,
            entries: vec![[None, None]; function.blocks.len()],
            lanes_may_wait: function.lanes_may_wait().collect(),
            trampled: RegSet::EMPTY,
        }
    }

    /// Checks what does not depend on the flow of values: tuples, ties, banks and limits.
    fn check_registers(&mut self, budget: &Budget) -> Verdict {
        let function = self.function;
        let reserved: RegSet = budget
            .reserved
            .iter()
            .flatten()
            .flat_map(|operand| operand.indices())
            .map(|index| Location(index as u16))
            .collect();
        let sgprs = (RegSet::range(0..self.frame.spare_sgpr) - reserved) | RegSet::range(106..108);
        let vgprs = RegSet::range(256..256 + self.frame.first_lane_vgpr);
        let unpinned = |def: &&Operand| def.as_reg().is_some() && !def.has(OperandFlags::PINNED);
        let results = function
            .blocks
            .values()
            .flat_map(|block| &block.insts)
            .flat_map(|inst| function.defs(inst));
        if let Some(def) =
            results.filter(unpinned).find(|def| budget.preserved.contains(def.location))
        {
            return Err(format!("{:?} belongs to the caller", def.location));
        }
        for (id, block) in &function.blocks {
            for inst in block
                .insts
                .iter()
                .filter(|inst| !matches!(inst.opcode, Opcode::Phi | Opcode::Entry))
            {
                let context = |fault| format!("{fault} in {id}, {:?}", inst.opcode);
                self.check_shape(inst.def_range(), sgprs, vgprs).map_err(context)?;
                self.check_shape(inst.use_range(), sgprs, vgprs).map_err(context)?;
                self.check_overlaps(inst).map_err(context)?;
            }
        }
        Ok(())
    }

    fn check_shape(&self, range: Range<usize>, sgprs: RegSet, vgprs: RegSet) -> Verdict {
        let mut groups = Groups(range);
        while let Some(group) = groups.next(&self.function.operands) {
            let members = &self.function.operands[group];
            let base = members[0].location;
            for (member, offset) in members.iter().zip(0..) {
                let Some(reg) = member.as_reg() else { continue };
                let is_scalar = self.function.banks[reg] == Bank::Scalar;
                if !if is_scalar { sgprs } else { vgprs }.contains(member.location) {
                    return Err(format!(
                        "{reg} is in {:?}, which it may not have",
                        member.location
                    ));
                }
                let alignment =
                    if is_scalar { members.len().next_power_of_two().min(4) } else { 1 };
                if member.location != base.offset(offset)
                    || !usize::from(base.0).is_multiple_of(alignment)
                {
                    return Err(format!("{reg} is out of place in its tuple"));
                }
            }
        }
        Ok(())
    }

    fn check_overlaps(&self, inst: &Inst) -> Verdict {
        let (defs, uses) = (self.function.defs(inst), self.function.uses(inst));
        let tied = uses.iter().filter(|source| source.has(OperandFlags::TIED));
        if !tied.clone().zip(defs).all(|(source, def)| source.location == def.location) {
            return Err("a tied source is not with its result".into());
        }
        let read: RegSet = uses
            .iter()
            .filter(|source| source.as_reg().is_some() && !source.has(OperandFlags::TIED))
            .map(|source| source.location)
            .collect();
        let is_early = defs.iter().any(|def| def.has(OperandFlags::EARLY));
        let mut written = RegSet::EMPTY;
        for def in defs.iter().filter(|def| def.as_reg().is_some()) {
            let is_free = !def.has(OperandFlags::PINNED);
            if written.contains(def.location)
                || (is_early && is_free && read.contains(def.location))
            {
                return Err(format!("a result overlaps another operand in {:?}", def.location));
            }
            written.insert(def.location);
        }
        Ok(())
    }

    /// Runs every block once, and returns whether that has to be done again.
    fn round(&mut self) -> Result<bool, String> {
        let trampled = self.trampled;
        let mut changed = false;
        let mut edges: Vec<Vec<Edge>> = vec![Vec::new(); self.function.blocks.len()];
        for (to, block) in &self.function.blocks {
            for graph in Graph::BOTH {
                for (pred, index) in block.edges(graph).preds.iter().zip(0..) {
                    edges[pred.index()].push(Edge { graph, to, index });
                }
            }
        }

        for (id, block) in &self.function.blocks {
            let entry = &mut self.entries[id.index()];
            let entry =
                if block.loop_end.is_some() { entry.clone() } else { std::mem::take(entry) };
            let mut state = entry
                .map(|contents| contents.unwrap_or_else(|| vec![Content::Unknown; self.cells]));
            self.run_block(id, &mut state).map_err(|fault| format!("{fault} in {id}"))?;
            for &edge in &edges[id.index()] {
                let lost = self
                    .follow(id, edge, &state)
                    .map_err(|fault| format!("{fault} from {id} to {}", edge.to))?;
                changed |= lost && edge.to <= id;
            }
        }
        Ok(changed || self.trampled != trampled)
    }

    fn edits_at(&self, position: Position) -> &'a [Edit] {
        let start = self.edits.partition_point(|edit| edit.position < position);
        let count = self.edits[start..].iter().take_while(|edit| edit.position == position).count();
        &self.edits[start..start + count]
    }

    fn run_block(&mut self, id: BlockId, state: &mut State) -> Verdict {
        let block = &self.function.blocks[id];
        let head = self.heads[id.index()];
        for (inst, position) in block.insts.iter().zip(head + 1..) {
            let edits = self.edits_at(position);
            let (before, during) =
                edits.split_at(edits.partition_point(|edit| edit.phase < Phase::Perform));
            before.iter().for_each(|edit| self.apply(id, edit, state));
            if inst.opcode != Opcode::Phi {
                self.run_inst(id, inst, during, state)?;
            }
        }
        for edit in self.edits_at(self.heads[id.index() + 1] - 1) {
            self.apply(id, edit, state);
        }
        Ok(())
    }

    fn run_inst(
        &mut self,
        id: BlockId,
        inst: &Inst,
        during: &[Edit],
        state: &mut State,
    ) -> Verdict {
        let (defs, uses) = (self.function.defs(inst), self.function.uses(inst));
        for (index, source) in uses.iter().enumerate() {
            let Some(reg) = source.as_reg() else { continue };
            let graph = self.function.banks[reg].graph();
            self.expect_operand(state[graph as usize][usize::from(source.location.0)], *source)
                .map_err(|fault| format!("{fault} at source {index} of {:?}", inst.opcode))?;
        }
        // The steps at a fork belong to its edges.
        if inst.opcode != Opcode::Fork {
            during.iter().for_each(|edit| self.apply(id, edit, state));
        }

        for (index, def) in defs.iter().enumerate() {
            let Some(reg) = def.as_reg() else { continue };
            let bank = self.function.banks[reg];
            if inst.opcode == Opcode::Copy && !def.has(OperandFlags::LAST) {
                let [_, active] = self.read(def.location.0.into(), state);
                self.expect_operand(active, uses[index])?;
            }
            self.write(
                id,
                def.location.0.into(),
                [self.content(reg); 2],
                bank == Bank::WholeWave,
                state,
            );
        }
        Ok(())
    }

    fn content(&self, reg: Reg) -> Content {
        self.constants[reg].map_or(Content::Value(reg), Content::Constant)
    }

    fn expect_operand(&self, found: Content, operand: Operand) -> Verdict {
        let expected = match operand.kind() {
            Kind::Undef(_) => return Ok(()),
            Kind::Reg(reg) => self.content(reg),
            Kind::Literal(bits) => Content::Constant(bits),
            _ => Content::Given,
        };
        if found == expected {
            Ok(())
        } else {
            Err(format!("found {found:?} instead of {expected:?}"))
        }
    }

    fn cell(&self, place: Place) -> usize {
        match place {
            Place::Register(location) => location.0.into(),
            Place::Slot(reg) => match self.frame.slots[reg] {
                Slot::Lane(lane) => LOCATIONS + lane as usize,
                Slot::Memory(offset) => {
                    self.first_memory_cell + (offset / 4 - self.function.private_bytes / 4) as usize
                }
                // Nothing ever writes this one.
                Slot::None => usize::from(SPARE_SGPR.0) + 1,
            },
        }
    }

    fn is_scalar(&self, cell: usize) -> bool {
        cell < 256 || (LOCATIONS..self.first_memory_cell).contains(&cell)
    }

    fn read(&self, cell: usize, state: &State) -> [Content; 2] {
        let [wave, lanes] = state;
        // What all lanes hold, the active ones do.
        [wave[cell], if lanes[cell] == Content::Unknown { wave[cell] } else { lanes[cell] }]
    }

    fn write(
        &mut self,
        id: BlockId,
        cell: usize,
        [all, active]: [Content; 2],
        is_whole_wave: bool,
        state: &mut State,
    ) {
        let [wave, lanes] = state;
        if self.is_scalar(cell) {
            wave[cell] = all;
            return;
        }
        wave[cell] = if is_whole_wave { all } else { Content::Unknown };
        lanes[cell] = active;
        if is_whole_wave && self.lanes_may_wait[id.index()] && cell < LOCATIONS {
            self.trampled.insert(Location(cell as u16));
        }
    }

    fn apply(&mut self, id: BlockId, edit: &Edit, state: &mut State) {
        let is_whole_wave =
            !matches!(edit.lanes, Lanes::Any | Lanes::Exact | Lanes::Quad | Lanes::QuadOperands);
        match edit.step {
            Step::Move { to, from } => {
                let content = match from {
                    Source::Place(place) => self.read(self.cell(place), state),
                    Source::Given(operand) => match operand.kind() {
                        Kind::Literal(bits) => [Content::Constant(bits); 2],
                        _ => [Content::Given; 2],
                    },
                };
                self.write(id, self.cell(to), content, is_whole_wave, state);
            }
            Step::Swap(a, b) => {
                let (a, b) = (a.0.into(), b.0.into());
                let (in_a, in_b) = (self.read(a, state), self.read(b, state));
                self.write(id, a, in_b, is_whole_wave, state);
                self.write(id, b, in_a, is_whole_wave, state);
            }
            Step::Narrow(_) | Step::Widen => {}
        }
    }

    /// Takes `state` along an edge, and returns whether less is now known at its end.
    fn follow(&mut self, from: BlockId, edge: Edge, state: &State) -> Result<bool, String> {
        let mut state = state.clone();
        let block = &self.function.blocks[from];
        if edge.graph == Graph::Lanes
            && block.insts.last().is_some_and(|inst| inst.opcode == Opcode::Fork)
        {
            let is_repeat =
                self.function.blocks[edge.to].lanes.preds[..edge.index as usize].contains(&from);
            let side = u8::from(block.lanes.succs[0] != edge.to || is_repeat);
            let mut is_active = true;
            for edit in self
                .edits_at(self.heads[from.index() + 1] - 2)
                .iter()
                .filter(|edit| edit.phase == Phase::Perform)
            {
                match edit.step {
                    Step::Narrow(only) => is_active = only == side,
                    Step::Widen => is_active = true,
                    _ if is_active => self.apply(from, edit, &mut state),
                    _ => {}
                }
            }
        }
        for edit in self.edits_at(self.heads[edge.to.index()]) {
            self.apply(edge.to, edit, &mut state);
        }

        let mut contents = std::mem::take(&mut state[edge.graph as usize]);
        if edge.graph == Graph::Lanes {
            self.trampled
                .iter()
                .for_each(|location| contents[usize::from(location.0)] = Content::Unknown);
        }
        self.take_phis(edge, &mut contents)?;

        let Some(known) = &mut self.entries[edge.to.index()][edge.graph as usize] else {
            self.entries[edge.to.index()][edge.graph as usize] = Some(contents);
            return Ok(true);
        };
        let mut lost = false;
        for (known, arriving) in known.iter_mut().zip(contents) {
            if *known != arriving && *known != Content::Unknown {
                *known = Content::Unknown;
                lost = true;
            }
        }
        Ok(lost)
    }

    fn take_phis(&self, edge: Edge, contents: &mut Contents) -> Verdict {
        let mut results = Vec::new();
        for (reg, index) in self.function.phi_operands(edge) {
            let result = self.function.operands[index - edge.index as usize - 1];
            if !result.has(OperandFlags::LAST) {
                let place = if result.location == Location::NONE {
                    Place::Slot(reg)
                } else {
                    Place::Register(result.location)
                };
                self.expect_operand(contents[self.cell(place)], self.function.operands[index])?;
                results.push((self.cell(place), reg));
            }
        }
        for (cell, reg) in results {
            contents[cell] = Content::Value(reg);
        }
        Ok(())
    }
}
