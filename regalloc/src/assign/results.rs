//! Finds registers for an instruction's results, moving other values out of the way.

use std::ops::Range;

use rgcn_mir::{Inst, Location, Opcode, OperandFlags, Reg};

use super::{Assigner, Outcome};
use crate::edit::Source;
use crate::registers::{Class, RegSet, window};
use crate::survey::is_multiply_add;
use crate::value::{Groups, Traits, Value, class_of};

/// The registers that are spoken for while an instruction's results are placed.
#[derive(Clone, Copy)]
struct Surroundings {
    /// What it reads. Nothing may be moved into these.
    read: RegSet,
    /// What its results may not have.
    barred: RegSet,
}

impl Assigner<'_> {
    /// Returns whether any may be unused.
    #[inline(always)]
    pub(super) fn place_results(&mut self, inst: &Inst, has_ties: bool) -> Outcome<bool> {
        if let &[result] = self.function.defs(inst)
            && let Some(reg) = result.as_reg()
            && !(has_ties || result.has(OperandFlags::PINNED | OperandFlags::EARLY))
            && let Some(location) = self.best_free(reg, self.inheritance(inst, 0), &RegSet::EMPTY)
        {
            self.define(inst.first_operand as usize, reg, location);
            return Ok(result.has(OperandFlags::LAST));
        }
        self.place_any_results(inst, has_ties).map(|()| true)
    }

    #[inline(never)]
    fn place_any_results(&mut self, inst: &Inst, has_ties: bool) -> Outcome {
        let Some(&first) = self.function.defs(inst).first() else { return Ok(()) };
        // Nothing can be in the way of what a wave starts with.
        if inst.opcode == Opcode::Entry {
            for index in inst.def_range() {
                self.define_group(index..index + 1, self.function.operands[index].location);
            }
            return Ok(());
        }
        let is_free = !has_ties && !first.has(OperandFlags::PINNED);
        let is_placed = match inst.def_count {
            1 => first.as_reg().is_none() && is_free && !first.has(OperandFlags::EARLY),
            _ => is_free && self.define_at_home(inst),
        };
        if is_placed { Ok(()) } else { self.place_constrained_results(inst) }
    }

    /// Defines a lone tuple where the plan has it, if nothing is in the way.
    fn define_at_home(&mut self, inst: &Inst) -> bool {
        let defs = self.function.defs(inst);
        let is_one_tuple = defs[1..].iter().all(|def| def.has(OperandFlags::JOINED));
        let Some(class) = class_of(self.values, defs).filter(|_| is_one_tuple) else {
            return false;
        };
        let Some(base) = self.planned_base(inst.def_range(), class, &RegSet::EMPTY) else {
            return false;
        };
        let overlaps =
            |source: &rgcn_mir::Operand| source.location.0.wrapping_sub(base.0) < inst.def_count;
        if defs[0].has(OperandFlags::EARLY) && self.function.uses(inst).iter().any(overlaps) {
            return false;
        }
        self.define_group(inst.def_range(), base);
        true
    }

    /// The register of the source that result `index` would best replace.
    #[inline(always)]
    fn inheritance(&self, inst: &Inst, index: usize) -> Location {
        match inst.opcode {
            Opcode::Copy => self.function.uses(inst)[index].location,
            Opcode::Hardware(op) if is_multiply_add(op) => self.function.uses(inst)[2].location,
            _ => Location::NONE,
        }
    }

    /// The best free register for a lone result that is not `barred`, unless it is worth making room.
    #[inline(always)]
    fn best_free(&self, reg: Reg, inheritance: Location, barred: &RegSet) -> Option<Location> {
        let value = &self.values[reg];
        let allowed = self.budget.allowed(value.class);
        let is_open = |location| !self.occupied.contains(location) && !barred.contains(location);
        if value.is(Traits::PLANNED) {
            if (allowed.contains(value.home) || value.home == Location::VCC) && is_open(value.home)
            {
                return Some(value.home);
            }
            if self.should_evict_squatter(reg) {
                return None;
            }
        } else if value.parent != reg
            && self.is_unclaimed(self.values[value.parent].home, value, barred)
        {
            return Some(self.values[value.parent].home);
        }
        if self.is_unclaimed(inheritance, value, barred) {
            return Some(inheritance);
        }
        if self.is_unclaimed(value.home, value, barred) {
            return Some(value.home);
        }
        self.choose(allowed.without(value.class, [&self.occupied, barred]), value.until)
    }

    /// Whether `value` could have `location`, which may be none, for as long as it lives.
    #[inline(always)]
    fn is_unclaimed(&self, location: Location, value: &Value, barred: &RegSet) -> bool {
        self.budget.allowed(value.class).contains(location)
            && !self.occupied.contains(location)
            && !barred.contains(location)
            && self.buffers.next_claims[location] >= value.end
    }

    /// One copy now is better than two when the tuple is assembled.
    #[inline(never)]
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

    #[inline(always)]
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

    #[inline(never)]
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
                self.follow_with_tied_source(inst, group.start, base);
                self.define_group(group, base);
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

    /// An undefined tied source is wherever its result is.
    fn follow_with_tied_source(&mut self, inst: &Inst, result: usize, base: Location) {
        if let Some(source) = self.tied_source(inst, result) {
            let rest =
                crate::value::group_at(&self.function.operands, source, inst.use_range().end);
            for (index, location) in rest.zip((base.0..).map(Location)) {
                self.function.operands[index].location = location;
            }
        }
    }

    fn define_group(&mut self, group: Range<usize>, base: Location) {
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
        if let Some(base) = self.planned_base(group.clone(), class, &around.barred) {
            return Ok(base);
        }
        self.make_room(class, group.len(), around.barred);
        if let [def] = self.function.operands[group.clone()]
            && let Some(reg) = def.as_reg()
        {
            let inheritance = self.inheritance(inst, group.start - inst.first_operand as usize);
            let best = self.best_free(reg, inheritance, &around.barred);
            if let Some(location) = best {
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
    fn planned_base(&self, group: Range<usize>, class: Class, barred: &RegSet) -> Option<Location> {
        let members = &self.function.operands[group];
        let base = self.values[members[0].as_reg()?].home;
        if base == Location::NONE || base.0 & (class.alignment(members.len()) - 1) != 0 {
            return None;
        }
        let is_home = members.iter().zip(window(base, members.len())).all(|(member, location)| {
            member.as_reg().is_some_and(|reg| {
                self.values[reg].home == location && self.values[reg].is(Traits::PLANNED)
            }) && !self.occupied.contains(location)
                && !barred.contains(location)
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
            eviction + misfit
        };

        let cheapest = |bases: RegSet, mut best: Option<(u32, Location)>, least: u32| {
            for base in bases.iter().filter(|base| base.0 & (alignment - 1) == 0) {
                // Of two that cost the same, the lower wins.
                let bound = best.map_or(u32::MAX, |(cost, best)| cost + u32::from(base.0 < best.0));
                if bound <= least {
                    break;
                }
                let mut slots = members.iter().zip(window(base, members.len()));
                let cost = slots.try_fold(0, |cost, (member, location)| {
                    Some(cost + slot_cost(member.as_reg(), location)).filter(|&cost| cost < bound)
                });
                best = cost.map(|cost| (cost, base)).or(best);
            }
            best
        };
        // Any place but a free one costs a copy at least.
        let free = (possible - self.occupied).window_bases(members.len());
        cheapest(possible.window_bases(members.len()) - free, cheapest(free, None, 0), 4)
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
