//! Chooses registers ahead of time for the values that are hard to place.
//!
//! Values that a phi, a tie or a copy connects form a *web*, which wants one register. Webs that
//! are pinned, wanted in `vcc`, in a tuple or round a phi get a *home*, by first fit on their
//! extents in the layout. Each home is *claimed* wherever a member is defined, so that assignment
//! can keep other values out of the way. All this is only advice: assignment is right without it.

use rgcn_mir::{Function, Location, Operand, Reg};

use crate::budget::Budget;
use crate::registers::{Class, PerLocation, window};
use crate::survey::{Role, Survey, Tuple};
use crate::value::{NEVER, Position, Traits, Values, class_of};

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
    /// The web of each member of the tuple being placed.
    slots: Vec<Option<Reg>>,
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
    pub fn run(
        &mut self,
        function: &Function,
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
        self.unite_phis(function, survey, values);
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

    fn unite_phis(&mut self, function: &Function, survey: &Survey, values: &mut Values) {
        for (id, block) in &function.blocks {
            for phi in block.phis() {
                let result = function.phi_result(phi);
                self.phis.push(result);
                self.web(values, result);
                let preds = &block.edges(function.banks[result].graph()).preds;
                for (operand, &pred) in function.uses(phi).iter().zip(preds) {
                    let is_back_edge = pred >= id;
                    match operand.as_reg() {
                        Some(reg) if may_join(values, reg, result, is_back_edge) => {
                            values[reg].traits.set(Traits::FEEDS_PHI, !is_back_edge);
                            self.unite(values, reg, result);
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
        for tuple in survey.tuples.iter().filter(|tuple| tuple.role != Role::Optional) {
            for reg in members(tuple).iter().filter_map(|member| member.as_reg()) {
                let web = self.web(values, reg);
                values[web].traits |= Traits::IN_TUPLE;
            }
        }

        let mut next_phi = 0;
        for tuple in survey.tuples.iter().rev() {
            next_phi = self.place_phis(budget, values, next_phi, tuple.position);
            self.place_tuple(tuple, members(tuple), budget, values);
        }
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
            let web = member.as_reg().map(|reg| self.web(values, reg));
            self.slots.push(web);
        }
        let Some((cost, base)) = self.cheapest_base(tuple, class, budget, values) else { return };
        if cost > 0 && tuple.role == Role::Optional {
            return;
        }

        for (index, location) in window(base, members.len()).enumerate() {
            let Some(web) = self.slots[index] else { continue };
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
        values: &Values,
    ) -> Option<(u32, Location)> {
        let allowed = budget.allowed(class);
        let alignment = class.alignment(self.slots.len());
        let mut best: Option<(u32, Location)> = None;
        let mut consider = |base: Location| {
            let bound = best.map_or(u32::MAX, |(cost, _)| cost);
            let mut cost = 0;
            for (slot, location) in self.slots.iter().zip(window(base, self.slots.len())) {
                cost += match *slot {
                    Some(web) if values[web].home == location => 0,
                    _ if !allowed.contains(location) => return bound,
                    None => 0,
                    Some(web)
                        if values[web].home == Location::NONE
                            && self.fits(values, web, location) =>
                    {
                        0
                    }
                    _ if self.vacancies[location].from
                        < tuple.position + u32::from(tuple.role == Role::Defined) =>
                    {
                        1
                    }
                    _ => 2,
                };
                if cost >= bound {
                    return bound;
                }
            }
            best = Some((cost, base));
            cost
        };

        // First where its members are already; any other place costs a copy for each of those.
        let mut homed = 0;
        let mut least = u32::MAX;
        for (slot, offset) in self.slots.iter().zip(0..) {
            let home = slot.map_or(Location::NONE, |web| values[web].home);
            if home != Location::NONE && least > 0 {
                homed += 1;
                if home.0 >= offset && (home.0 - offset).is_multiple_of(alignment) {
                    least = consider(Location(home.0 - offset));
                }
            }
        }
        for base in allowed.iter().filter(|base| base.0 & (alignment - 1) == 0) {
            if least <= homed {
                break;
            }
            least = consider(base);
        }
        best
    }

    /// Tells each member its web's home, and lists the claims.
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
fn may_join(values: &mut Values, operand: Reg, phi: Reg, is_back_edge: bool) -> bool {
    if find(values, operand) == find(values, phi) {
        return true;
    }
    let (operand, phi) = (&values[operand], &values[phi]);
    if is_back_edge {
        operand.start > phi.start
    } else {
        operand.end <= phi.start && !operand.is(Traits::FEEDS_PHI)
    }
}
