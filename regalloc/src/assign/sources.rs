//! Brings an instruction's sources to where it can read them.

use std::ops::Range;

use rgcn_mir::{Inst, Kind, Location, Operand, OperandFlags, Reg};

use super::{Assigner, Outcome};
use crate::edit::Source;
use crate::registers::{Class, RegSet, window};
use crate::value::{Groups, Position, Traits, class_of};

/// The flags that keep a source from being read wherever it is.
pub const CONSTRAINTS: OperandFlags =
    OperandFlags::JOINED.union(OperandFlags::PINNED).union(OperandFlags::TIED);

/// A value that is to be brought to a register.
#[derive(Clone, Copy)]
pub struct Wanted {
    reg: Reg,
    location: Location,
    is_last: bool,
    /// The instruction overwrites the register, and the value must live on elsewhere.
    is_sacrificed: bool,
}

/// Whether a result overwrites this operand while its value is still needed.
fn is_sacrificed(operand: Operand) -> bool {
    operand.has(OperandFlags::TIED) && !operand.has(OperandFlags::LAST)
}

impl Assigner<'_> {
    /// Sets the location of each source, and returns all their flags.
    #[inline(always)]
    pub(super) fn place_sources(&mut self, inst: &Inst) -> Outcome<OperandFlags> {
        let (values, mut flags, mut highest) =
            (self.values.as_values_slice(), OperandFlags::empty(), 0);
        for operand in &mut self.function.operands[inst.use_range()] {
            flags |= operand.flags;
            if let Some(value) = values.get(operand.reg_index())
                && !operand.has(OperandFlags::PINNED)
            {
                operand.location = value.location;
                highest |= value.location.0;
            }
        }
        let all_present = Location(highest) != Location::NONE;
        let has_moved = flags.intersects(CONSTRAINTS)
            && self.place_constrained(inst, flags.contains(OperandFlags::PINNED))?;
        if has_moved || !all_present {
            self.place_free_sources(inst)?;
        }
        Ok(flags)
    }

    /// Reloads the sources that may be anywhere, and finds them again after any moves.
    #[inline(never)]
    fn place_free_sources(&mut self, inst: &Inst) -> Outcome {
        let mut groups = Groups(inst.use_range());
        while let Some(group) = groups.next(&self.function.operands) {
            let operand = self.function.operands[group.start];
            let Some(reg) = operand.as_reg() else { continue };
            if group.len() > 1 || operand.has(CONSTRAINTS) {
                continue;
            }
            if self.values[reg].location == Location::NONE && !self.reload_quad(reg) {
                let location = self.obtain(reg, RegSet::EMPTY)?;
                self.edits.add(
                    location,
                    self.source_of(reg, Location::NONE),
                    self.values[reg].lanes(),
                );
                self.edits.flush(self.before());
                self.take(reg, location);
            }
            self.function.operands[group.start].location = self.values[reg].location;
        }
        Ok(())
    }

    /// Places pinned sources, then tuples and tied ones. Returns whether anything may have moved.
    #[inline(never)]
    fn place_constrained(&mut self, inst: &Inst, has_pins: bool) -> Outcome<bool> {
        if has_pins {
            self.place_pinned(inst)?;
        }

        // Tuples that are in place go first, so that no other displaces them.
        let mut overwritten = RegSet::EMPTY;
        let mut misplaced = smallvec::SmallVec::<[(Range<usize>, Class); 4]>::new();
        let mut tied_results = inst.def_range();
        let mut groups = Groups(inst.use_range());
        while let Some(group) = groups.next(&self.function.operands) {
            let members = &self.function.operands[group.clone()];
            if members.len() == 1 && !members[0].has(OperandFlags::TIED) {
                continue;
            }
            if !has_pins && self.lock_if_plain(group.clone()) {
                continue;
            }
            let members = &self.function.operands[group.clone()];
            let tied = members.iter().filter(|member| member.has(OperandFlags::TIED)).count();
            let results = &self.function.operands[tied_results.start..][..tied];
            tied_results.start += tied;
            if members[0].has(OperandFlags::PINNED) {
                continue;
            }
            let Some(class) = class_of(self.values, members) else {
                self.function.operands[group]
                    .iter_mut()
                    .for_each(|member| member.location = Location::NONE);
                continue;
            };
            let class = class_of(self.values, results).unwrap_or(class);
            match self.present_base(members, class, &overwritten) {
                Some(base) => self.lock(group, base, &mut overwritten),
                None => misplaced.push((group, class)),
            }
        }

        let may_move = has_pins || !misplaced.is_empty();
        for (group, class) in misplaced {
            let base = self.make_window(inst, group.clone(), class, &overwritten)?;
            self.want(group.clone(), base);
            self.fetch_wanted()?;
            self.lock(group, base, &mut overwritten);
        }
        Ok(may_move)
    }

    fn place_pinned(&mut self, inst: &Inst) -> Outcome {
        let mut groups = Groups(inst.use_range());
        while let Some(group) = groups.next(&self.function.operands) {
            let first = self.function.operands[group.start];
            if first.has(OperandFlags::PINNED) {
                self.want(group, first.location);
            }
        }
        // Two operands may pin one value to one register, which is still only one copy.
        let mut seen = RegSet::EMPTY;
        self.buffers.wanted.retain(|want| {
            let is_new = !seen.contains(want.location) || want.is_sacrificed;
            seen.insert(want.location);
            is_new
        });
        self.fetch_wanted()
    }

    /// Locks a tuple that is neither tied nor pinned, if its values were found in a row.
    #[inline]
    fn lock_if_plain(&mut self, group: Range<usize>) -> bool {
        let members = &self.function.operands[group];
        let base = members[0].location;
        let class = if base.is_vgpr() { Class::Vector } else { Class::Scalar };
        let is_plain = |(member, index): (&Operand, u32)| {
            u32::from(member.location.0) == index
                && member.as_reg().is_some()
                && !member.has(OperandFlags::TIED | OperandFlags::PINNED)
        };
        let is_in_place = base != Location::NONE
            && base.0 & (class.alignment(members.len()) - 1) == 0
            && members.iter().zip(u32::from(base.0)..).all(is_plain);
        if is_in_place {
            self.locked.insert_window(base, members.len());
        }
        is_in_place
    }

    /// Where the tuple begins, if all its members are in a row already.
    #[inline]
    fn present_base(
        &self,
        members: &[Operand],
        class: Class,
        overwritten: &RegSet,
    ) -> Option<Location> {
        let (first, offset) = members
            .iter()
            .zip(0..)
            .find_map(|(member, offset)| Some((member.as_reg()?, offset)))?;
        let base = Location(self.values[first].location.0.checked_sub(offset)?);
        if self.values[first].location == Location::NONE
            || base.0 & (class.alignment(members.len()) - 1) != 0
        {
            return None;
        }
        let allowed = self.budget.allowed(class);
        let in_place = members.iter().zip(window(base, members.len())).all(|(member, location)| {
            let Some(reg) = member.as_reg() else { return allowed.contains(location) };
            let may_overwrite = || {
                member.has(OperandFlags::LAST)
                    && allowed.contains(location)
                    && !overwritten.contains(location)
            };
            self.values[reg].location == location
                && (!member.has(OperandFlags::TIED) || may_overwrite())
        });
        in_place.then_some(base)
    }

    #[inline]
    fn lock(&mut self, group: Range<usize>, base: Location, overwritten: &mut RegSet) {
        for (member, location) in
            self.function.operands[group].iter_mut().zip((base.0..).map(Location))
        {
            member.location = location;
            if member.has(OperandFlags::TIED) {
                overwritten.insert(location);
            }
            self.buffers.used.insert(location);
            if !member.is_undef() {
                self.locked.insert(location);
            }
        }
    }

    /// Whether `location` holds `reg`, as its own register or as a copy.
    fn holds(&self, location: Location, reg: Reg) -> bool {
        self.buffers.holders[location] == reg
            && (self.occupied.contains(location) || self.shadows.contains(location))
    }

    /// Chooses where to assemble a tuple.
    #[inline(never)]
    fn make_window(
        &mut self,
        inst: &Inst,
        group: Range<usize>,
        class: Class,
        overwritten: &RegSet,
    ) -> Outcome<Location> {
        let members = &self.function.operands[group.clone()];
        let is_absent = |reg: &Reg| self.values[*reg].location == Location::NONE;
        let absent = members.iter().filter_map(|member| member.as_reg()).filter(is_absent).count();
        self.make_room(class, absent, RegSet::EMPTY);

        // A tied source had best be where its result belongs.
        let is_tied = self.function.operands[group.start].has(OperandFlags::TIED);
        let result =
            self.function.defs(inst).first().and_then(|def| def.as_reg()).filter(|_| is_tied);
        let (goal, until) = result.map_or((Location::NONE, self.now), |reg| {
            (self.values[reg].home, self.values[reg].end)
        });
        loop {
            let members = &self.function.operands[group.clone()];
            match self.cheapest_window(members, class, overwritten, goal, until) {
                Some((super::STALL.., _)) if self.budget.grow_freely(class) => {}
                Some((_, base)) => return Ok(base),
                None if self.budget.grow(class) => {}
                None => return Err(class),
            }
        }
    }

    /// The best start for a tuple, with its cost. It would like to be at `goal` and stay `until` then.
    fn cheapest_window(
        &self,
        members: &[Operand],
        class: Class,
        overwritten: &RegSet,
        goal: Location,
        until: Position,
    ) -> Option<(u32, Location)> {
        let alignment = class.alignment(members.len());
        // First where its members are already; any other place costs a copy for each of them.
        let values =
            members.iter().zip(0..).filter_map(|(member, offset)| Some((member.as_reg()?, offset)));
        let least_elsewhere = 4 * values.clone().count() as u32;
        let own = values.clone().map(|(reg, offset)| (self.values[reg].location, offset));
        let copies = self.shadows.iter().flat_map(|location| {
            let holder = self.buffers.holders[location];
            let held = values.clone().filter(move |&(reg, _)| reg == holder);
            held.map(move |(_, offset)| (location, offset))
        });
        let allowed = self.budget.allowed(class);
        let implied =
            own.chain(copies).map(|(location, offset)| Location(location.0.wrapping_sub(offset)));
        let implied = implied.filter(|&base| allowed.contains(base)).map(|base| (0, base));
        let others = allowed.iter().map(|base| (least_elsewhere, base));
        let mut best: Option<(u32, Location)> = None;
        for (least, base) in implied.chain(others).filter(|(_, base)| base.0 & (alignment - 1) == 0)
        {
            let bound = best.map_or(u32::MAX, |(cost, _)| cost);
            if bound <= least {
                break;
            }
            let detour = match base == goal {
                true => 0,
                false => {
                    u32::from(goal != Location::NONE)
                        + u32::from(self.buffers.next_claims[base] < until)
                }
            };
            let mut slots = members.iter().zip(window(base, members.len()));
            let cost = slots.try_fold(2 * detour, |cost, (&member, location)| {
                Some(cost + self.slot_cost(member, location, class, overwritten)?)
                    .filter(|&cost| cost < bound)
            });
            best = cost.map(|cost| (cost, base)).or(best);
        }
        best
    }

    /// Quarters of a copy that it takes to have `member` in `location`, if it can be there.
    fn slot_cost(
        &self,
        member: Operand,
        location: Location,
        class: Class,
        overwritten: &RegSet,
    ) -> Option<u32> {
        let is_taken = overwritten.contains(location)
            || (is_sacrificed(member) && self.locked.contains(location));
        if is_taken || !self.budget.allowed(class).contains(location) {
            return None;
        }
        let Kind::Reg(reg) = member.kind() else {
            return Some(
                4 * u32::from(member.has(OperandFlags::TIED) && self.occupied.contains(location)),
            );
        };
        if self.holds(location, reg) {
            let must_be_saved = is_sacrificed(member) && self.values[reg].location == location;
            return Some(if must_be_saved { 7 } else { 0 });
        }
        if self.locked.contains(location) {
            return None;
        }
        Some(match self.occupied.contains(location) {
            true => 9 + self.stall_cost(location),
            false => 4 + 2 * u32::from(self.buffers.resting_until[location] > self.now),
        })
    }

    fn want(&mut self, group: Range<usize>, base: Location) {
        for (member, location) in
            self.function.operands[group].iter_mut().zip((base.0..).map(Location))
        {
            member.location = location;
            self.buffers.used.insert(location);
            if let Some(reg) = member.as_reg() {
                let is_last = member.has(OperandFlags::LAST);
                self.buffers.wanted.push(Wanted {
                    reg,
                    location,
                    is_last,
                    is_sacrificed: is_sacrificed(*member),
                });
            }
        }
    }

    /// Brings the wanted values to their registers in one parallel copy, and rehouses the values
    /// that were there.
    fn fetch_wanted(&mut self) -> Outcome {
        if self.buffers.wanted.is_empty() {
            return Ok(());
        }
        let mut wanted = std::mem::take(&mut self.buffers.wanted);
        for want in &wanted {
            if !self.holds(want.location, want.reg) {
                let value = &self.values[want.reg];
                self.edits.add(
                    want.location,
                    self.source_of(want.reg, value.location),
                    value.lanes(),
                );
            }
        }
        for want in &wanted {
            self.borrow(want);
        }

        let is_crowded = self.buffers.displaced.iter().any(|&(reg, _)| {
            self.free(self.values[reg].class).len() < self.buffers.displaced.len()
        });
        for want in wanted.drain(..).filter(|want| !want.is_sacrificed) {
            self.adopt(want, is_crowded);
        }
        self.rehouse_displaced(RegSet::EMPTY)?;
        self.edits.flush(self.before());
        self.buffers.wanted = wanted;
        Ok(())
    }

    fn borrow(&mut self, want: &Wanted) {
        let location = want.location;
        self.locked.insert(location);
        if self.occupied.contains(location) && !self.borrowed.contains(location) {
            let holder = self.buffers.holders[location];
            if holder == want.reg && !want.is_sacrificed {
                return;
            }
            self.vacate(holder);
            self.buffers.displaced.push((holder, location));
        }
        self.occupied.insert(location);
        self.borrowed.insert(location);
        self.shadows.remove(location);
        self.buffers.holders[location] = want.reg;
    }

    /// Makes the copy the value's own register, where there is no point in keeping the old one.
    fn adopt(&mut self, want: Wanted, is_crowded: bool) {
        let value = self.values[want.reg];
        let has_register = value.location != Location::NONE;
        let should_stay =
            has_register && (self.locked.contains(value.location) || !(want.is_last || is_crowded));
        let is_foreign = !self.budget.allowed(value.class).contains(want.location) && !want.is_last;
        if should_stay || (is_foreign && value.class != Class::Scalar) {
            return;
        }
        if has_register {
            self.vacate(want.reg);
        }
        self.borrowed.remove(want.location);
        self.take(want.reg, want.location);
    }

    /// Adds to the parallel copy a move for each displaced value that has no register yet, or
    /// spills it if there is none to be had.
    pub(super) fn rehouse_displaced(&mut self, excluded: RegSet) -> Outcome {
        let mut displaced = std::mem::take(&mut self.buffers.displaced);
        displaced.retain(|&(reg, _)| self.values[reg].location == Location::NONE);
        let mut rest = &displaced[..];
        while let Some(&(reg, old)) = rest.first() {
            let (count, found) = match self.free_pair_for(rest, excluded) {
                Some(base) => (2, Some(base)),
                None => (1, self.find_free(reg, excluded)),
            };
            match found {
                Some(base) => {
                    for (&(reg, old), location) in rest.iter().zip(window(base, count)) {
                        self.edits.add(location, Source::register(old), self.values[reg].lanes());
                        self.take(reg, location);
                    }
                }
                None => self.store(reg, old)?,
            }
            rest = &rest[count..];
        }
        displaced.clear();
        self.buffers.displaced = displaced;
        Ok(())
    }

    /// Keeps the halves of a lane mask or a pointer together.
    fn free_pair_for(&self, displaced: &[(Reg, Location)], excluded: RegSet) -> Option<Location> {
        let [(low, at), (high, next), ..] = *displaced else { return None };
        let is_pair = !at.is_vgpr() && at.0 % 2 == 0 && next == at.offset(1);
        if !is_pair || !self.values[low].is(Traits::IN_TUPLE) {
            return None;
        }
        let free = self.free(Class::Scalar) - excluded;
        let pairs = free.iter().filter(|&base| base.0 % 2 == 0 && free.contains(base.offset(1)));
        self.choose(pairs, self.values[high].end)
    }
}
