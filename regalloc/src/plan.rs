//! Chooses registers ahead of time for the values that are hard to place.
//!
//! Values that a phi, a tie or a copy connects form a *web*, which wants one register. Webs that
//! are pinned, wanted in `vcc`, in a tuple or round a phi get a *home*, by first fit on their
//! extents in the layout. Each home is *claimed* wherever a member is defined, so that assignment
//! can keep other values out of the way. All this is only advice: assignment is right without it.

use rgcn_mir::{Function, Liveness, Location, Operand, Reg};

use crate::budget::Budget;
use crate::registers::{Class, PerLocation, RegSet, window};
use crate::survey::{Role, Survey, Tuple};
use crate::value::{NEVER, Position, Traits, Values, class_of};

const MOST_LIVE_SEARCHED: usize = 256;

/// A register that the plan wants free at some position.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub position: Position,
    pub location: Location,
    /// The position of the next claim to the same register.
    pub next: Position,
}

/// The stretch of the layout in which a register has not been promised.
#[derive(Clone, Copy, Default)]
struct Vacancy {
    from: Position,
    to: Position,
}

/// A member of a tuple, by its web.
#[derive(Clone, Copy)]
struct Slot {
    web: Option<Reg>,
    home: Location,
    start: Position,
    until: Position,
}

impl Slot {
    /// An undefined member, which can be anywhere.
    const EMPTY: Self = Self { web: None, home: Location::NONE, start: NEVER, until: 0 };
}

#[derive(Default)]
pub struct Plan {
    /// In order of position.
    pub claims: Vec<Claim>,
    pub first_claims: PerLocation<Position>,

    vacancies: PerLocation<Vacancy>,
    /// The values that have been looked at.
    members: Vec<Reg>,
    /// Each phi, in order of position.
    phis: Vec<Reg>,
    /// The ends of blocks where a phi's operand will be copied to it.
    edge_copies: Vec<(Position, Reg)>,
    /// The members of the tuple being placed.
    slots: Vec<Slot>,
    /// Those that need placing, in order of position.
    tuples: Vec<Tuple>,
    masks: Vec<(Position, u32, u32)>,
}

fn find(values: &mut Values, mut reg: Reg) -> Reg {
    while values[reg].parent != reg {
        let grandparent = values[values[reg].parent].parent;
        values[reg].parent = grandparent;
        reg = grandparent;
    }
    reg
}

impl Plan {
    #[inline(never)]
    pub fn run(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        survey: &Survey,
        budget: &Budget,
        values: &mut Values,
    ) {
        self.claims.clear();
        self.members.clear();
        self.phis.clear();
        self.edge_copies.clear();
        self.vacancies.fill(Vacancy { from: 0, to: NEVER });

        for tie in &survey.ties {
            self.unite(values, tie.from, tie.to);
        }
        self.unite_phis(function, liveness, survey, values);
        self.place_pinned(function, survey, values);
        self.place_masks(function, survey, values);
        self.place_in_order(function, survey, budget, values);
        self.publish(survey, values);
    }

    /// The value that stands for the web of `reg`.
    #[inline]
    fn web(&mut self, values: &mut Values, reg: Reg) -> Reg {
        if !values[reg].is(Traits::PLANNED) {
            values[reg].traits |= Traits::PLANNED;
            self.members.push(reg);
        }
        find(values, reg)
    }

    fn unite(&mut self, values: &mut Values, a: Reg, b: Reg) {
        let (a, b) = (self.web(values, a), self.web(values, b));
        let absorbed = values[a];
        values[a].parent = b;
        values[b].web_start = values[b].web_start.min(absorbed.web_start);
        values[b].until = values[b].until.max(absorbed.until);
    }

    fn unite_phis(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        survey: &Survey,
        values: &mut Values,
    ) {
        for (id, block) in &function.blocks {
            for phi in block.phis() {
                let result = function.phi_result(phi);
                self.phis.push(result);
                self.web(values, result);
                let graph = function.banks[result].graph();
                let (preds, live_in) = (&block.edges(graph).preds, liveness.live_in(id, graph));
                for (operand, &pred) in function.uses(phi).iter().zip(preds) {
                    let is_back_edge = pred >= id;
                    match operand.as_reg() {
                        Some(reg) if may_join(values, reg, result, is_back_edge, live_in) => {
                            values[reg].traits.set(Traits::FEEDS_PHI, !is_back_edge);
                            self.unite(values, reg, result);
                            if is_back_edge {
                                self.unite_chain(survey, values, reg, result);
                            }
                        }
                        _ if operand.is_undef() => {}
                        _ => self.edge_copies.push((survey.end(pred) - 1, result)),
                    }
                    let web = find(values, result);
                    values[web].web_start = values[web].web_start.min(survey.end(pred));
                    values[web].until = values[web].until.max(survey.end(pred));
                }
            }
        }
    }

    /// Joins to a loop's phi the values that each take over from the one before, between its death
    /// and its `next` value. Tuples would otherwise need room of their own beside its register.
    fn unite_chain(&mut self, survey: &Survey, values: &mut Values, mut next: Reg, phi: Reg) {
        loop {
            let start = values[next].start;
            let here = &survey.addends
                [survey.addends.partition_point(|step| values[step.to].start > start)..];
            let step = here
                .iter()
                .take_while(|step| values[step.to].start == start)
                .find(|step| step.to == next);
            match step.map(|step| step.from) {
                Some(from)
                    if values[from].start >= values[phi].end
                        && !values[from].is(Traits::PLANNED) =>
                {
                    next = from
                }
                _ => return,
            }
            self.unite(values, next, phi);
        }
    }

    #[inline]
    fn fits(&self, values: &Values, web: Reg, location: Location) -> bool {
        let vacancy = self.vacancies[location];
        vacancy.from <= values[web].web_start && values[web].until <= vacancy.to
    }

    fn settle(&mut self, values: &mut Values, web: Reg, location: Location) {
        values[web].home = location;
        let vacancy = &mut self.vacancies[location];
        vacancy.from = vacancy.from.max(values[web].until);
    }

    /// Inputs hold their registers from the start, and other pinned values mostly to the end.
    fn place_pinned(&mut self, function: &Function, survey: &Survey, values: &mut Values) {
        for input in function.defs(function.entry()) {
            let Some(reg) = input.as_reg() else { continue };
            let web = self.web(values, reg);
            if values[web].home == Location::NONE {
                self.settle(values, web, input.location);
            } else {
                self.vacancies[input.location].from = values[reg].end;
            }
        }
        for &(reg, location) in &survey.pins {
            let web = self.web(values, reg);
            if values[web].home == Location::NONE && self.fits(values, web, location) {
                values[web].home = location;
                self.vacancies[location].to = values[web].web_start;
            }
        }
    }

    /// Gives `vcc` to as many masks as it can: of two that overlap, to the one that ends first.
    fn place_masks(&mut self, function: &Function, survey: &Survey, values: &mut Values) {
        let first_member = |start: u32| function.operands[start as usize].as_reg().expect("a mask");
        self.masks.clear();
        for mask in &survey.masks {
            let web = self.web(values, first_member(mask.start));
            self.masks.push((values[web].web_start, mask.start, mask.end));
        }
        self.masks.sort_unstable();

        let mut holder: Option<(&[Operand], bool, Position)> = None;
        for index in 0..self.masks.len() {
            let (start, first, end) = self.masks[index];
            let is_optional = !values[first_member(first)].is(Traits::NEEDS_VCC);
            let web = find(values, first_member(first));
            let until = values[web].until;
            if values[web].home != Location::NONE {
                continue;
            }
            if let Some((rival, rival_is_optional, rival_until)) = holder
                && rival_until > start
            {
                if (rival_is_optional, rival_until) <= (is_optional, until) {
                    continue;
                }
                self.set_homes(values, rival, None);
            }
            let mask = &function.operands[first as usize..end as usize];
            self.set_homes(values, mask, Some(Location::VCC));
            holder = Some((mask, is_optional, until));
        }
    }

    fn set_homes(&mut self, values: &mut Values, tuple: &[Operand], base: Option<Location>) {
        for (member, offset) in tuple.iter().zip(0..) {
            if let Some(reg) = member.as_reg() {
                let web = self.web(values, reg);
                values[web].home = base.map_or(Location::NONE, |base| base.offset(offset));
            }
        }
    }

    /// Each web is placed at a position inside it, in order of those positions. A register is then
    /// vacant for a web exactly when all that it was promised to has ended before the web starts.
    fn place_in_order(
        &mut self,
        function: &Function,
        survey: &Survey,
        budget: &Budget,
        values: &mut Values,
    ) {
        let members = |tuple: &Tuple| {
            &function.operands[tuple.operands.start as usize..tuple.operands.end as usize]
        };
        let mut tuples = std::mem::take(&mut self.tuples);
        tuples.clear();
        for tuple in survey.tuples.iter().rev() {
            if tuple.role == Role::Used && is_part_of_result(members(tuple), values) {
                continue;
            }
            tuples.push(tuple.clone());
            for reg in members(tuple)
                .iter()
                .filter_map(|member| member.as_reg())
                .filter(|_| tuple.role != Role::Optional)
            {
                let web = self.web(values, reg);
                values[web].traits |= Traits::IN_TUPLE;
                if tuple.role == Role::Defined {
                    values[reg].traits |= Traits::IN_RESULT;
                }
            }
        }

        let mut next_phi = 0;
        for tuple in &tuples {
            next_phi = self.place_phis(budget, values, next_phi, tuple.position);
            self.place_tuple(tuple, members(tuple), budget, values);
        }
        self.tuples = tuples;
        self.place_phis(budget, values, next_phi, NEVER);
    }

    /// Places the phis from `next` on that come before `end`, and returns the first that does not.
    fn place_phis(
        &mut self,
        budget: &Budget,
        values: &mut Values,
        mut next: usize,
        end: Position,
    ) -> usize {
        while let Some(&phi) = self.phis.get(next)
            && values[phi].start < end
        {
            next += 1;
            let web = find(values, phi);
            if values[web].home == Location::NONE && !values[web].is(Traits::IN_TUPLE) {
                let mut choices = budget.allowed(values[web].class).iter();
                if let Some(location) = choices.find(|&location| self.fits(values, web, location)) {
                    self.settle(values, web, location);
                }
            }
        }
        next
    }

    #[inline(never)]
    fn place_tuple(
        &mut self,
        tuple: &Tuple,
        members: &[Operand],
        budget: &Budget,
        values: &mut Values,
    ) {
        let Some(class) = class_of(values, members) else { return };
        self.slots.clear();
        for member in members {
            let slot = member.as_reg().map_or(Slot::EMPTY, |reg| {
                let web = self.web(values, reg);
                let value = &values[web];
                Slot {
                    web: Some(web),
                    home: value.home,
                    start: value.web_start,
                    until: value.until,
                }
            });
            self.slots.push(slot);
        }
        let Some((cost, base)) = self.cheapest_base(tuple, class, budget) else { return };
        if cost > 0 && tuple.role == Role::Optional {
            return;
        }

        for (index, location) in window(base, members.len()).enumerate() {
            let Some(web) = self.slots[index].web else { continue };
            if values[web].home == Location::NONE && self.fits(values, web, location) {
                self.settle(values, web, location);
            } else if values[web].home != location {
                let position = tuple.position - Position::from(tuple.role == Role::Used);
                self.claims.push(Claim { position, location, next: NEVER });
                let vacancy = &mut self.vacancies[location];
                vacancy.from = vacancy.from.max(position + 1);
            }
        }
    }

    /// The place for the tuple in `slots` that needs the fewest copies, and how many those are.
    fn cheapest_base(
        &self,
        tuple: &Tuple,
        class: Class,
        budget: &Budget,
    ) -> Option<(u32, Location)> {
        let allowed = budget.allowed(class);
        let alignment = class.alignment(self.slots.len());
        let homes = self.slots.iter().zip(0..).filter(|(slot, _)| slot.home != Location::NONE);
        let homed = homes.clone().count() as u32;
        if homed == 0
            && let Some(base) = self.first_fit(allowed, alignment)
        {
            return Some((0, base));
        }

        // First where its members are already; any other place costs a copy for each of those.
        let implied = homes
            .filter_map(|(slot, offset)| slot.home.0.checked_sub(offset))
            .map(|base| (0, Location(base)));
        let others = allowed
            .iter()
            .take_while(|_| tuple.role != Role::Optional)
            .map(|base| (homed.max(1), base));
        let mut best: Option<(u32, Location)> = None;
        for (least, base) in implied.chain(others).filter(|(_, base)| base.0 & (alignment - 1) == 0)
        {
            let bound = best.map_or(u32::MAX, |(cost, _)| cost);
            if bound <= least {
                break;
            }
            best = self.copies_at(base, tuple, allowed, bound).map(|cost| (cost, base)).or(best);
        }
        best
    }

    #[inline]
    fn has_room(&self, slot: &Slot, location: Location) -> bool {
        let vacancy = self.vacancies[location];
        vacancy.from <= slot.start && slot.until <= vacancy.to
    }

    /// The lowest place where every member can stay throughout.
    fn first_fit(&self, allowed: &RegSet, alignment: u16) -> Option<Location> {
        let (first, last) = (allowed.first()?.0, allowed.last()?.0);
        let mut base = first.next_multiple_of(alignment);
        while base < last {
            let mut slots = self.slots.iter().zip((base..).map(Location));
            if slots
                .all(|(slot, location)| self.has_room(slot, location) && allowed.contains(location))
            {
                return Some(Location(base));
            }
            base += alignment;
        }
        None
    }

    /// How many copies the tuple needs at `base`, if that is fewer than `bound`.
    #[inline]
    fn copies_at(
        &self,
        base: Location,
        tuple: &Tuple,
        allowed: &RegSet,
        bound: u32,
    ) -> Option<u32> {
        let needed_from = tuple.position + u32::from(tuple.role == Role::Defined);
        self.slots.iter().zip((base.0..).map(Location)).try_fold(0, |copies, (slot, location)| {
            let more = match slot.home {
                home if home == location => 0,
                _ if !allowed.contains(location) => return None,
                Location::NONE if self.has_room(slot, location) => 0,
                _ if self.vacancies[location].from < needed_from => 1,
                _ => 2,
            };
            Some(copies + more).filter(|&copies| copies < bound)
        })
    }

    /// Tells each member its web's home, and lists the claims.
    #[inline(never)]
    fn publish(&mut self, survey: &Survey, values: &mut Values) {
        for &reg in &self.members {
            let web = find(values, reg);
            let shared = values[web];
            let value = &mut values[reg];
            (value.parent, value.home, value.until) = (web, shared.home, shared.until);
            value.traits |= shared.traits & Traits::IN_TUPLE;
            if shared.home == Location::NONE {
                value.traits -= Traits::PLANNED;
            } else if value.start > 1 {
                self.claims.push(Claim {
                    position: value.start,
                    location: shared.home,
                    next: NEVER,
                });
            }
        }
        for &(position, phi) in &self.edge_copies {
            if values[phi].home != Location::NONE {
                self.claims.push(Claim { position, location: values[phi].home, next: NEVER });
            }
        }
        for addend in &survey.addends {
            let sum = values[addend.to];
            let value = &mut values[addend.from];
            if value.home == Location::NONE {
                (value.home, value.until) = (sum.home, value.until.max(sum.until));
            }
        }

        self.claims.sort_unstable_by_key(|claim| claim.position);
        self.first_claims.fill(NEVER);
        for claim in self.claims.iter_mut().rev() {
            claim.next = std::mem::replace(&mut self.first_claims[claim.location], claim.position);
        }
    }
}

/// Whether `operand` is likely to be able to share the register of `phi`.
fn may_join(
    values: &mut Values,
    operand: Reg,
    phi: Reg,
    is_back_edge: bool,
    live_in: &[Reg],
) -> bool {
    if find(values, operand) == find(values, phi) {
        return true;
    }
    // Its later uses may all be on another way.
    let is_dead = || live_in.len() <= MOST_LIVE_SEARCHED && !live_in.contains(&operand);
    let (operand, phi) = (&values[operand], &values[phi]);
    if is_back_edge {
        operand.start > phi.start
    } else {
        !operand.is(Traits::FEEDS_PHI) && (operand.end <= phi.start || is_dead())
    }
}

/// Whether a tuple is a stretch of one instruction's result, and so in place if that is.
#[inline]
fn is_part_of_result(members: &[Operand], values: &Values) -> bool {
    let Some(first) = members[0].as_reg().filter(|&first| values[first].is(Traits::IN_RESULT))
    else {
        return false;
    };
    let mut regs = (first.as_u32()..).map(Reg::from_u32);
    members.iter().all(|member| member.as_reg() == regs.next())
        && members[members.len() - 1]
            .as_reg()
            .is_some_and(|last| values[last].start == values[first].start)
}
