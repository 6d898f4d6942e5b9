//! Finds registers for an instruction's results, moving other values out of the way.

use std::ops::Range;

use rgcn_mir::{Inst, Location, Opcode, OperandFlags, Reg};

use super::{Assigner, Outcome};
use crate::edit::Source;
use crate::registers::{Class, RegSet, window};
use crate::survey::is_multiply_add;
use crate::value::{Groups, Traits, class_of};

/// The registers that are spoken for while an instruction's results are placed.
#[derive(Clone, Copy)]
struct Surroundings {
    /// What it reads. Nothing may be moved into these.
    read: RegSet,
    /// What its results may not have.
    barred: RegSet,
}

impl Assigner<'_> {
    #[inline]
    pub(super) fn place_results(&mut self, inst: &Inst, has_ties: bool) -> Outcome {
        match *self.function.defs(inst) {
            [] => return Ok(()),
            [def] if !has_ties && !def.has(OperandFlags::PINNED | OperandFlags::EARLY) => {
                let Some(reg) = def.as_reg() else { return Ok(()) };
                if let Some(location) = self.best_free(
                    reg,
                    self.inheritance(inst, 0),
                    self.free(self.values[reg].class),
                ) {
                    self.define(inst.first_operand as usize, reg, location);
                    return Ok(());
                }
            }
            _ => {}
        }
        self.place_constrained_results(inst)
    }

    /// The register of the source that result `index` would best replace.
    #[inline]
    fn inheritance(&self, inst: &Inst, index: usize) -> Location {
        match inst.opcode {
            Opcode::Copy => self.function.uses(inst)[index].location,
            Opcode::Hardware(op) if is_multiply_add(op) => self.function.uses(inst)[2].location,
            _ => Location::NONE,
        }
    }

    /// The best of the `free` registers for a lone result, unless it is worth making room.
    #[inline]
    pub(super) fn best_free(
        &self,
        reg: Reg,
        inheritance: Location,
        free: RegSet,
    ) -> Option<Location> {
        let value = &self.values[reg];
        let is_unclaimed =
            |location| free.contains(location) && self.buffers.next_claims[location] >= value.end;
        let home =
            if value.is(Traits::PLANNED) { value.home } else { self.values[value.parent].home };
        if value.is(Traits::PLANNED) {
            if free.contains(home) || (home == Location::VCC && !self.occupied.contains(home)) {
                return Some(home);
            }
            if self.should_evict_squatter(reg) {
                return None;
            }
        } else if value.parent != reg && is_unclaimed(home) {
            return Some(home);
        }
        if is_unclaimed(inheritance) {
            return Some(inheritance);
        }
        if is_unclaimed(value.home) {
            return Some(value.home);
        }
        self.choose(free, value.until)
    }

    /// One copy now is better than two when the tuple is assembled.
    fn should_evict_squatter(&self, reg: Reg) -> bool {
        let value = &self.values[reg];
        if !self.occupied.contains(value.home) {
            return false;
        }
        let squatter = &self.values[self.buffers.holders[value.home]];
        value.is(Traits::IN_TUPLE)
            && value.start != self.survey.head(self.block)
            && self.budget.allowed(value.class).contains(value.home)
            && squatter.start != self.now
            && squatter.arrival <= self.now
            && !(squatter.is(Traits::PLANNED) && squatter.home == value.home)
            && squatter.end > value.end
    }

    #[inline]
    pub(super) fn define(&mut self, operand: usize, reg: Reg, location: Location) {
        self.take(reg, location);
        self.function.operands[operand].location = location;
        let value = &mut self.values[reg];
        value.birthplace = location;
        // A web that the plan could not place follows its latest member.
        if !value.is(Traits::PLANNED) {
            let web = value.parent;
            self.values[web].home = location;
        }
    }

    fn place_constrained_results(&mut self, inst: &Inst) -> Outcome {
        let uses = self.function.uses(inst).iter().filter(|operand| operand.as_reg().is_some());
        let read: RegSet = uses.map(|operand| operand.location).collect();
        let is_early = self.function.defs(inst).iter().any(|def| def.has(OperandFlags::EARLY));
        let mut around = Surroundings { read, barred: if is_early { read } else { RegSet::EMPTY } };

        // First those that have no choice.
        for has_choice in [false, true] {
            let mut groups = Groups(inst.def_range());
            while let Some(group) = groups.next(&self.function.operands) {
                let Some(class) = class_of(self.values, &self.function.operands[group.clone()])
                else {
                    continue;
                };
                let base = match self.forced_base(inst, group.start) {
                    Some(base) if !has_choice => base,
                    None if has_choice => self.choose_base(inst, group.clone(), class, around)?,
                    _ => continue,
                };
                self.clear_window(inst, base, group.len(), &mut around)?;
                self.define_group(inst, group, base);
            }
        }
        Ok(())
    }

    /// The index of the source that the result at `operand` is tied to.
    fn tied_source(&self, inst: &Inst, operand: usize) -> Option<usize> {
        let mut tied =
            inst.use_range().filter(|&index| self.function.operands[index].has(OperandFlags::TIED));
        tied.nth(operand - inst.first_operand as usize)
    }

    fn forced_base(&self, inst: &Inst, operand: usize) -> Option<Location> {
        let operands = &self.function.operands;
        if operands[operand].has(OperandFlags::PINNED) {
            return Some(operands[operand].location);
        }
        let source = self.tied_source(inst, operand)?;
        let rest = crate::value::group_at(operands, source, inst.use_range().end);
        class_of(self.values, &operands[rest]).map(|_| operands[source].location)
    }

    fn define_group(&mut self, inst: &Inst, group: Range<usize>, base: Location) {
        // An undefined tied source is wherever its result is.
        if let Some(source) = self.tied_source(inst, group.start) {
            let rest =
                crate::value::group_at(&self.function.operands, source, inst.use_range().end);
            for (index, location) in rest.zip((base.0..).map(Location)) {
                self.function.operands[index].location = location;
            }
        }
        for (index, location) in group.zip((base.0..).map(Location)) {
            self.buffers.used.insert(location);
            match self.function.operands[index].as_reg() {
                Some(reg) => self.define(index, reg, location),
                None => self.function.operands[index].location = location,
            }
        }
    }

    fn choose_base(
        &mut self,
        inst: &Inst,
        group: Range<usize>,
        class: Class,
        around: Surroundings,
    ) -> Outcome<Location> {
        if let Some(base) = self.planned_base(group.clone(), class, around) {
            return Ok(base);
        }
        self.make_room(class, group.len(), around.barred);
        if let [def] = self.function.operands[group.clone()]
            && let Some(reg) = def.as_reg()
        {
            let inheritance = self.inheritance(inst, group.start - inst.first_operand as usize);
            let best = self.best_free(reg, inheritance, self.free(class) - around.barred);
            if let Some(location) = best.filter(|&location| !around.barred.contains(location)) {
                return Ok(location);
            }
            let has_refuge = !(self.free(class) - around.read).is_empty();
            let home = self.values[reg].home;
            if has_refuge
                && self.budget.allowed(class).contains(home)
                && !around.barred.contains(home)
            {
                return Ok(home);
            }
        }
        loop {
            match self.cheapest_base(group.clone(), class, around) {
                // Two copies are worth more than VGPRs that cost no waves.
                Some((8.., _)) if self.budget.grow_freely(class) => {}
                Some((_, base)) => return Ok(base),
                None if self.budget.grow(class) => {}
                None => return Err(class),
            }
        }
    }

    /// Where the plan has all the members, if that is free.
    #[inline]
    fn planned_base(
        &self,
        group: Range<usize>,
        class: Class,
        around: Surroundings,
    ) -> Option<Location> {
        let members = &self.function.operands[group];
        let base = self.values[members[0].as_reg()?].home;
        if base == Location::NONE || base.0 & (class.alignment(members.len()) - 1) != 0 {
            return None;
        }
        let is_home = members.iter().zip(window(base, members.len())).all(|(member, location)| {
            member.as_reg().is_some_and(|reg| {
                self.values[reg].home == location && self.values[reg].is(Traits::PLANNED)
            }) && !self.occupied.contains(location)
                && !around.barred.contains(location)
                && (base == Location::VCC || self.budget.allowed(class).contains(location))
        });
        is_home.then_some(base)
    }

    fn cheapest_base(
        &self,
        group: Range<usize>,
        class: Class,
        around: Surroundings,
    ) -> Option<(u32, Location)> {
        let members = &self.function.operands[group];
        let alignment = class.alignment(members.len());
        let possible = *self.budget.allowed(class) - around.barred;
        // In quarters of a copy.
        let slot_cost = |reg: Option<Reg>, location: Location| {
            let eviction = match self.occupied.contains(location) {
                true if self.locked.contains(location) => 6 + self.stall_cost(location),
                true => {
                    4 + self.stall_cost(location)
                        + u32::from(self.values[self.buffers.holders[location]].is(Traits::PLANNED))
                }
                false => u32::from(self.buffers.resting_until[location] > self.now),
            };
            let misfit = reg
                .map(|reg| &self.values[reg])
                .filter(|value| value.home != location)
                .map_or(0, |value| {
                    u32::from(value.is(Traits::PLANNED))
                        + 3 * u32::from(self.buffers.next_claims[location] < value.end)
                });
            possible.contains(location).then_some(eviction + misfit)
        };

        let mut best: Option<(u32, Location)> = None;
        for base in possible.iter().filter(|base| base.0 & (alignment - 1) == 0) {
            let bound = best.map_or(u32::MAX, |(cost, _)| cost);
            if bound == 0 {
                break;
            }
            let mut slots = members.iter().zip(window(base, members.len()));
            let cost = slots.try_fold(0, |cost, (member, location)| {
                Some(cost + slot_cost(member.as_reg(), location)?).filter(|&cost| cost < bound)
            });
            best = cost.map(|cost| (cost, base)).or(best);
        }
        best
    }

    /// Moves the values in a window elsewhere before the instruction, which can still read them
    /// in the window.
    fn clear_window(
        &mut self,
        inst: &Inst,
        base: Location,
        dwords: usize,
        around: &mut Surroundings,
    ) -> Outcome {
        window(base, dwords).for_each(|location| around.barred.insert(location));
        if !window(base, dwords).any(|location| self.occupied.contains(location)) {
            return Ok(());
        }
        let excluded = around.read | around.barred;
        let mut refuges = None;
        for location in window(base, dwords) {
            if !self.occupied.contains(location) {
                continue;
            }
            let reg = self.buffers.holders[location];
            let refuges =
                refuges.get_or_insert_with(|| (self.free(self.values[reg].class) - excluded).len());
            self.vacate(reg);
            if *refuges > 0 || !self.swap_with_source(inst, reg, location, around) {
                *refuges = refuges.saturating_sub(1);
                self.buffers.displaced.push((reg, location));
            }
        }
        self.rehouse_displaced(excluded | around.read)?;
        self.edits.flush(self.before());
        Ok(())
    }

    /// With no register to spare, trades places with a lone source that dies here.
    fn swap_with_source(
        &mut self,
        inst: &Inst,
        reg: Reg,
        location: Location,
        around: &mut Surroundings,
    ) -> bool {
        let dying = (self.free(self.values[reg].class) & around.read) - self.locked - around.barred;
        let is_pinned = self.function.defs(inst).iter().any(|def| def.has(OperandFlags::EARLY));
        let Some(other) = dying.first().filter(|_| !is_pinned && !self.locked.contains(location))
        else {
            return false;
        };
        let source = self.buffers.holders[other];
        self.edits.add(other, Source::register(location), self.values[reg].lanes());
        self.edits.add(location, Source::register(other), self.values[source].lanes());
        for operand in &mut self.function.operands[inst.use_range()] {
            if operand.as_reg().is_some()
                && (operand.location == location || operand.location == other)
            {
                operand.location = if operand.location == other { location } else { other };
            }
        }
        around.read.insert(location);
        self.take(reg, other);
        self.buffers.holders[location] = source;
        true
    }
}
