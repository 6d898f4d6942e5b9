//! Gives every operand a register, in one walk over the blocks in layout order.
//!
//! A value keeps its name while it moves between registers and its spill slot. Each block starts
//! from a predecessor's registers, and copies on the other edges make those agree (Traub,
//! Holloway and Smith, PLDI 1998). The walk only writes locations into operands and lists
//! [`Edits`], so it can be run again.

mod edges;
mod results;
mod sources;
mod spill;

use rgcn_mir::{BlockId, Function, Inst, Liveness, Location, Opcode, Operand, OperandFlags, Reg};

use crate::budget::Budget;
use crate::edit::{Edits, Phase, Place, Source};
use crate::plan::Plan;
use crate::registers::{Class, PerLocation, RegSet};
use crate::survey::Survey;
use crate::value::{Position, Traits, Values};

/// An instruction needs more registers of a class at once than there are.
#[derive(Clone, Copy, Debug)]
pub struct Shortage {
    pub class: Class,
    pub source: u32,
}

/// What it costs to wait for a load early, in quarters of a copy.
const STALL: u32 = 40;

type Outcome<T = ()> = Result<T, Class>;

/// What assignment keeps between functions.
pub struct Buffers {
    /// The value that each occupied register holds, or that a shadow still does.
    holders: PerLocation<Reg>,
    next_claims: PerLocation<Position>,
    /// Until when each free register had better not be written.
    resting_until: PerLocation<Position>,
    edges: edges::Records,
    next_uses: spill::NextUses,
    wanted: Vec<sources::Wanted>,
    displaced: Vec<(Reg, Location)>,
    /// The values that have spill slots.
    pub spilled: Vec<Reg>,
    /// Every register that has held a value.
    pub used: RegSet,
}

impl Default for Buffers {
    fn default() -> Self {
        Self {
            holders: PerLocation::filled(Reg::from_u32(0)),
            next_claims: PerLocation::default(),
            resting_until: PerLocation::default(),
            edges: edges::Records::default(),
            next_uses: spill::NextUses::default(),
            wanted: Vec::new(),
            displaced: Vec::new(),
            spilled: Vec::new(),
            used: RegSet::EMPTY,
        }
    }
}

/// The results of the passes before assignment.
#[derive(Clone, Copy)]
pub struct Analyses<'a> {
    pub liveness: &'a Liveness,
    pub survey: &'a Survey,
    pub plan: &'a Plan,
}

pub struct Assigner<'a> {
    function: &'a mut Function,
    liveness: &'a Liveness,
    survey: &'a Survey,
    plan: &'a Plan,
    budget: &'a mut Budget,
    values: &'a mut Values,
    edits: &'a mut Edits,
    buffers: &'a mut Buffers,

    block: BlockId,
    now: Position,
    /// The first claim that has not passed.
    next_claim: usize,
    occupied: RegSet,
    /// Free registers that still hold a copy made for an earlier tuple.
    shadows: RegSet,
    /// Registers that the current instruction reads as part of a tuple, or pinned or tied.
    locked: RegSet,
    /// Those of them that hold a copy made only for it.
    borrowed: RegSet,
}

impl<'a> Assigner<'a> {
    pub fn new(
        function: &'a mut Function,
        Analyses { liveness, survey, plan }: Analyses<'a>,
        budget: &'a mut Budget,
        values: &'a mut Values,
        edits: &'a mut Edits,
        buffers: &'a mut Buffers,
    ) -> Self {
        edits.clear();
        buffers.next_claims.clone_from(&plan.first_claims);
        buffers.resting_until.fill(0);
        buffers.edges.reset(function);
        buffers.next_uses.reset();
        buffers.spilled.clear();
        buffers.used = RegSet::EMPTY;
        Self {
            function,
            liveness,
            survey,
            plan,
            budget,
            values,
            edits,
            buffers,
            block: BlockId::from_u32(0),
            now: 0,
            next_claim: 0,
            occupied: RegSet::EMPTY,
            shadows: RegSet::EMPTY,
            locked: RegSet::EMPTY,
            borrowed: RegSet::EMPTY,
        }
    }

    #[inline(never)]
    pub fn run(mut self) -> Result<(), Shortage> {
        for block in self.function.blocks.keys() {
            self.block = block;
            let head = self.survey.head(block);
            self.advance(head);
            self.enter_block().map_err(|class| Shortage { class, source: u32::MAX })?;

            self.body(head)?;
            self.advance(self.survey.end(block));
            self.leave_block().map_err(|class| Shortage { class, source: u32::MAX })?;
        }
        self.reconcile_edges();
        self.edits.sort();
        Ok(())
    }

    #[inline(never)]
    fn body(&mut self, head: Position) -> Result<(), Shortage> {
        let block = &self.function.blocks[self.block];
        for index in block.phis().len()..block.insts.len() {
            let inst = self.function.blocks[self.block].insts[index];
            self.advance(head + 1 + index as Position);
            self.inst(&inst).map_err(|class| Shortage { class, source: inst.source })?;
        }
        Ok(())
    }

    #[inline]
    fn advance(&mut self, now: Position) {
        self.now = now;
        while let Some(claim) = self.plan.claims.get(self.next_claim)
            && claim.position < now
        {
            self.buffers.next_claims[claim.location] = claim.next;
            self.next_claim += 1;
        }
    }

    #[inline(always)]
    fn inst(&mut self, inst: &Inst) -> Outcome {
        let flags = self.place_sources(inst)?;
        if flags.contains(OperandFlags::LAST) {
            self.release_last(inst.use_range());
        }
        let is_constrained = flags.intersects(sources::CONSTRAINTS);
        if is_constrained {
            self.return_borrowed();
        }

        let may_be_dead = self.place_results(inst, flags.contains(OperandFlags::TIED))?;
        if matches!(inst.opcode, Opcode::Copy) {
            self.perform_copy(inst);
        }
        if may_be_dead {
            self.release_last(inst.def_range());
        }
        if is_constrained {
            self.locked = RegSet::EMPTY;
        }
        Ok(())
    }

    #[inline(never)]
    fn perform_copy(&mut self, inst: &Inst) {
        for (def, source) in self.function.defs(inst).iter().zip(self.function.uses(inst)) {
            let Some(reg) = def.as_reg() else { continue };
            if def.has(OperandFlags::LAST) || source.is_undef() {
                continue;
            }
            let from = match source.as_reg() {
                Some(_) => Source::register(source.location),
                None => Source::Given(*source),
            };
            let lanes = if inst.lanes == rgcn_mir::Lanes::Any {
                self.values[reg].lanes()
            } else {
                inst.lanes
            };
            self.edits.add(def.location, from, lanes);
        }
        self.edits.flush((self.now, Phase::Perform));
    }

    /// Where the steps go that prepare for the current instruction.
    fn before(&self) -> (Position, Phase) {
        (self.now, Phase::Prepare)
    }

    #[inline(always)]
    fn take(&mut self, reg: Reg, location: Location) {
        self.occupied.insert(location);
        self.buffers.used.insert(location);
        self.shadows.remove(location);
        self.buffers.holders[location] = reg;
        self.values[reg].location = location;
    }

    /// Frees the register of `reg`, and returns it.
    #[inline]
    fn vacate(&mut self, reg: Reg) -> Location {
        let location = std::mem::replace(&mut self.values[reg].location, Location::NONE);
        self.occupied.remove(location);
        location
    }

    /// Frees the registers of those of these operands that die here.
    #[inline(always)]
    fn release_last(&mut self, operands: std::ops::Range<usize>) {
        let (values, resting_until) =
            (self.values.values_mut().into_slice(), &mut self.buffers.resting_until);
        for operand in &self.function.operands[operands] {
            if operand.has(OperandFlags::LAST)
                && let Some(value) = values.get_mut(operand.reg_index())
                && value.location != Location::NONE
            {
                let location = std::mem::replace(&mut value.location, Location::NONE);
                self.occupied.remove(location);
                resting_until[location] = value.end;
            }
        }
    }

    /// The copies made for an instruction stay where they are, in case another wants them there.
    #[inline(never)]
    fn return_borrowed(&mut self) {
        if self.borrowed.is_empty() {
            return;
        }
        for location in std::mem::take(&mut self.borrowed).iter() {
            self.occupied.remove(location);
            self.shadows.insert(location);
            self.buffers.resting_until[location] = self.values[self.buffers.holders[location]].end;
        }
    }

    /// Where a value can be had from, if it is at `location`, which may be none.
    fn source_of(&self, reg: Reg, location: Location) -> Source {
        let value = &self.values[reg];
        let is_near = location != Location::NONE;
        if value.is(Traits::CONSTANT) && !(is_near && needs_literal(value.literal)) {
            Source::Given(Operand::literal(value.literal))
        } else if is_near {
            Source::register(location)
        } else {
            Source::Place(Place::Slot(reg))
        }
    }

    #[inline]
    fn free(&self, class: Class) -> RegSet {
        *self.budget.allowed(class) - self.occupied
    }

    /// Quarters of a copy that moving the value in an occupied register costs beyond the copy.
    #[inline]
    fn stall_cost(&self, location: Location) -> u32 {
        if self.values[self.buffers.holders[location]].arrival > self.now { STALL } else { 0 }
    }

    /// The best of `choices` for a value that would like to stay until `until`: the lowest that
    /// nobody claims meanwhile, or else the one claimed last.
    #[inline(always)]
    fn choose(&self, choices: impl Iterator<Item = Location>, until: Position) -> Option<Location> {
        let mut best = None;
        for location in choices {
            let stay = self.buffers.next_claims[location].min(until);
            let rested = self.buffers.resting_until[location].max(self.now);
            if stay == until && rested == self.now {
                return Some(location);
            }
            let merit = (stay, !rested);
            if best.is_none_or(|(best, _)| merit > best) {
                best = Some((merit, location));
            }
        }
        best.map(|(_, location)| location)
    }

    /// A free register for `reg` that is not `excluded`, from a larger budget if need be.
    fn find_free(&mut self, reg: Reg, excluded: RegSet) -> Option<Location> {
        let value = self.values[reg];
        loop {
            let choices = self.free(value.class) - excluded;
            if choices.contains(value.home) && self.buffers.next_claims[value.home] >= value.end {
                return Some(value.home);
            }
            if let Some(location) = self.choose(choices.iter(), value.end) {
                return Some(location);
            }
            if !self.budget.grow(value.class) {
                return None;
            }
        }
    }
}

/// Whether a constant is likely to take a literal, which makes a move from a register shorter.
fn needs_literal(bits: u32) -> bool {
    rgcn_isa::Operand::int((bits as i32).into()).is_none()
}
