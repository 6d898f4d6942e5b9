//! Decides which spilled values share a slot.
//!
//! A phi that lives in memory takes the slot of its operands where it can, which saves a load and a
//! store on each edge. After that, groups whose extents in the layout do not overlap share too.

use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use cranelift_entity::{EntityRef, SecondaryMap};
use rgcn_mir::{Function, Reg};

use crate::edit::{Edit, Place, Source, Step};
use crate::registers::Class;
use crate::value::{NEVER, Position, Traits, Values, quad_of};

/// How often to group again without the values that spoiled an attempt.
const ATTEMPTS: usize = 3;

/// Values that have one slot.
#[derive(Default)]
struct Group {
    members: Vec<Reg>,
    /// The end of each member's extent, by its start. They do not overlap.
    extents: BTreeMap<Position, Position>,
}

impl Group {
    fn overlaps(&self, start: Position, end: Position) -> bool {
        self.extents.range(..end).next_back().is_some_and(|(_, &other_end)| other_end > start)
    }
}

struct Grouping {
    groups: Vec<Group>,
    group_of: SecondaryMap<Reg, usize>,
}

impl Grouping {
    fn new(values: &Values, spilled: &[Reg]) -> Self {
        let mut group_of = SecondaryMap::new();
        let alone = spilled.iter().enumerate().map(|(index, &reg)| {
            group_of[reg] = index;
            let value = &values[reg];
            Group {
                members: vec![reg],
                extents: BTreeMap::from([(value.start, value.end.max(value.start + 1))]),
            }
        });
        Self { groups: alone.collect(), group_of }
    }

    fn try_to_merge(&mut self, a: Reg, b: Reg) {
        let mut pair = [self.group_of[a], self.group_of[b]];
        pair.sort_by_key(|&group| self.groups[group].members.len());
        let Ok([small, large]) = self.groups.get_disjoint_mut(pair) else { return };
        if small.extents.iter().any(|(&start, &end)| large.overlaps(start, end)) {
            return;
        }
        small.members.iter().for_each(|&member| self.group_of[member] = pair[1]);
        large.members.append(&mut small.members);
        large.extents.extend(std::mem::take(&mut small.extents));
    }

    /// The values that an edge would read after it has given their slot to another.
    fn overwritten(&self, edits: &[Edit]) -> Vec<Reg> {
        let mut victims = Vec::new();
        for edge in edits.chunk_by(|a, b| (a.position, a.phase) == (b.position, b.phase)) {
            let mut written = BTreeMap::new();
            for (to, from) in edge.iter().map(slots_of) {
                let [to_group, from_group] =
                    [to, from].map(|reg| reg.map(|reg| self.group_of[reg]));
                if from_group
                    .and_then(|group| written.get(&group))
                    .is_some_and(|&writer| Some(writer) != from)
                {
                    victims.extend(from);
                }
                if to_group != from_group {
                    written.extend(to_group.zip(to));
                }
            }
        }
        victims
    }
}

/// The values whose slots an edit writes and reads.
fn slots_of(edit: &Edit) -> (Option<Reg>, Option<Reg>) {
    let slot = |place| if let Place::Slot(reg) = place { Some(reg) } else { None };
    match edit.step {
        Step::Move { to, from: Source::Place(from) } => (slot(to), slot(from)),
        Step::Move { to, .. } => (slot(to), None),
        _ => (None, None),
    }
}

/// Each spilled phi with each of its operands that is spilled too.
fn spilled_joins(function: &Function, values: &Values) -> impl Iterator<Item = (Reg, Reg)> {
    let phis = function.blocks.values().flat_map(|block| block.phis());
    let joins = phis.flat_map(|phi| {
        let operands = function.uses(phi).iter().filter_map(|operand| operand.as_reg());
        operands.map(|operand| (function.phi_result(phi), operand))
    });
    joins.filter(|&(phi, operand)| {
        values[phi].is(Traits::STORED) && values[operand].is(Traits::STORED)
    })
}

fn group(function: &Function, values: &Values, spilled: &[Reg], edits: &[Edit]) -> Grouping {
    let mut loners = BTreeSet::new();
    for _ in 0..ATTEMPTS {
        let mut grouping = Grouping::new(values, spilled);
        let copies = edits.iter().map(slots_of).filter_map(|(to, from)| to.zip(from));
        for (to, from) in copies.chain(spilled_joins(function, values)) {
            // The values beyond the function's own are stand-ins.
            if [to, from]
                .iter()
                .all(|reg| reg.index() < function.banks.len() && !loners.contains(reg))
            {
                grouping.try_to_merge(to, from);
            }
        }
        let victims = grouping.overwritten(edits);
        if victims.is_empty() {
            return grouping;
        }
        loners.extend(victims);
    }
    Grouping::new(values, spilled)
}

/// Hands out numbers to extents that come in order of their starts.
#[derive(Default)]
struct Pool {
    in_use: BinaryHeap<Reverse<(Position, u32)>>,
}

impl Pool {
    fn take(&mut self, start: Position, end: Position) -> u32 {
        let count = self.in_use.len() as u32;
        let expired = self.in_use.peek_mut().filter(|first| first.0.0 < start);
        let number = expired.map_or(count, |first| PeekMut::pop(first).0.1);
        self.in_use.push(Reverse((end, number)));
        number
    }
}

/// Tells `assign` each spilled value's slot, numbered within its bank, and returns how many scalar
/// and vector slots there are.
pub fn number(
    function: &Function,
    values: &Values,
    spilled: &[Reg],
    edits: &[Edit],
    mut assign: impl FnMut(Reg, u32),
) -> [u32; 2] {
    if spilled.is_empty() {
        return [0, 0];
    }
    let grouping = group(function, values, spilled, edits);

    // A phi's slot is also written on its edges, before it begins or after it ends.
    let mut extents = vec![(NEVER, 0); grouping.groups.len()];
    let writes =
        edits.iter().filter_map(|edit| Some((slots_of(edit).0?, edit.position, edit.position + 1)));
    for (reg, from, to) in
        spilled.iter().map(|&reg| (reg, values[reg].start, values[reg].end)).chain(writes)
    {
        let (start, end) = &mut extents[grouping.group_of[reg]];
        (*start, *end) = (from.min(*start), to.max(*end));
    }
    let mut order: Vec<usize> =
        (0..extents.len()).filter(|&group| !grouping.groups[group].members.is_empty()).collect();
    order.sort_unstable_by_key(|&group| (extents[group], group));

    // Quads come first, so that each has four slots in a row.
    let is_alone = |reg: Reg| {
        values[reg].is(Traits::STORED) && grouping.groups[grouping.group_of[reg]].members == [reg]
    };
    let whole_quad = |group: usize| {
        quad_of(function, values, grouping.groups[group].members[0])
            .filter(|quad| quad.iter().copied().all(is_alone))
    };
    let mut quads = Pool::default();
    for &group in &order {
        if let Some(quad) = whole_quad(group).filter(|quad| grouping.group_of[quad[0]] == group) {
            let spans = quad.map(|member| extents[grouping.group_of[member]]);
            let end = spans.iter().fold(0, |end, span| span.1.max(end));
            let first = 4 * quads.take(extents[group].0, end);
            quad.into_iter().zip(first..).for_each(|(member, number)| assign(member, number));
        }
    }

    let firsts = [0, 4 * quads.in_use.len() as u32];
    let mut pools = [Pool::default(), Pool::default()];
    for group in order.into_iter().filter(|&group| whole_quad(group).is_none()) {
        let (members, (start, end)) = (&grouping.groups[group].members, extents[group]);
        let bank = usize::from(values[members[0]].class != Class::Scalar);
        let number = firsts[bank] + pools[bank].take(start, end);
        members.iter().for_each(|&member| assign(member, number));
    }
    [0, 1].map(|bank| firsts[bank] + pools[bank].in_use.len() as u32)
}
