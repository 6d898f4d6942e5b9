//! Gives up the registers of the values that are needed last.
//!
//! This is Belady's rule with loop exits counted as far away (Braun and Hack, CC 2009), applied
//! during assignment instead of before it. A value is stored once, where all its uses are still
//! ahead, and a constant never.

use cranelift_entity::EntityRef;
use rgcn_mir::{Bank, BlockId, Buckets, Function, Lanes, Location, Opcode, Reg};

use super::{Assigner, Outcome};
use crate::edit::{Phase, Place, Source, Step};
use crate::registers::{Class, RegSet, window};
use crate::survey::{Demand, Survey, raise};
use crate::value::{NEVER, Position, Traits, quad_of};

/// What leaving a loop adds to the distance of a use.
const LOOP_EXIT: Position = 1 << 24;

/// Uses beyond this are all as good as never. Every path then gives up the same values, and fewer
/// need slots.
const FAR: Position = 2048;

/// A value may be reloaded this early, to share an instruction with another.
const SOON: Position = 32;

#[derive(Clone, Copy)]
struct Loop {
    start: Position,
    end: Position,
    peak: Demand,
}

/// How far the walk has come through a value's uses.
#[derive(Clone, Copy, Default)]
struct Cursor {
    passed: u32,
    /// The position of the first that had not passed when it was last asked for.
    next: Position,
}

/// Built only for a function that spills.
#[derive(Default)]
pub struct NextUses {
    is_built: bool,
    pub evictions: u32,
    /// The positions that use each value, in order.
    uses: Buckets<Position>,
    cursors: Vec<Cursor>,
    loops: Vec<Loop>,
    /// The innermost loop round each block.
    loop_of: Vec<Option<usize>>,
    entries: Vec<(u32, Position)>,
    /// Where inputs in VGPRs can first be stored: `exec` may be set up before it.
    first_vector_work: Position,
}

impl NextUses {
    pub fn reset(&mut self) {
        self.is_built = false;
        self.evictions = 0;
    }

    #[inline]
    fn prepare(&mut self, function: &Function, liveness: &rgcn_mir::Liveness, survey: &Survey) {
        if !self.is_built {
            self.build(function, liveness, survey);
        }
    }

    #[cold]
    fn build(&mut self, function: &Function, liveness: &rgcn_mir::Liveness, survey: &Survey) {
        self.is_built = true;
        self.entries.clear();
        for (id, block) in &function.blocks {
            let mut add = |operand: &rgcn_mir::Operand, position| {
                self.entries.extend(operand.as_reg().map(|reg| (reg.as_u32(), position)));
            };
            for (inst, position) in block.insts.iter().zip(survey.head(id) + 1..) {
                if inst.opcode != Opcode::Phi {
                    function.uses(inst).iter().for_each(|operand| add(operand, position));
                }
            }
            for &edge in liveness.edges_out(id) {
                function
                    .phi_operands(edge)
                    .for_each(|(_, index)| add(&function.operands[index], survey.end(id)));
            }
        }
        self.uses.fill(function.banks.len(), &self.entries);
        self.cursors.clear();
        self.cursors.resize(function.banks.len(), Cursor::default());
        self.find_loops(function, survey);

        let is_vector_work = |inst: &rgcn_mir::Inst| {
            let operands = &function.operands[inst.def_range().start..inst.use_range().end];
            operands
                .iter()
                .filter_map(|operand| operand.as_reg())
                .any(|reg| function.banks[reg] != Bank::Scalar)
        };
        let entry = &function.blocks[BlockId::new(0)];
        let body = &entry.insts[1..entry.insts.len() - usize::from(entry.wave.succs.len() > 1)];
        self.first_vector_work =
            2 + body.iter().position(is_vector_work).unwrap_or(body.len()) as Position;
    }

    fn find_loops(&mut self, function: &Function, survey: &Survey) {
        self.loops.clear();
        self.loop_of.clear();
        let mut open: Vec<usize> = Vec::new();
        for (id, block) in &function.blocks {
            if let Some(end) = block.loop_end {
                open.push(self.loops.len());
                self.loops.push(Loop {
                    start: survey.head(id),
                    end: survey.head(end),
                    peak: Demand::default(),
                });
            }
            self.loop_of.push(open.last().copied());
            let mut peak = survey.block_peaks[id.index()];
            while let Some(&inner) = open.last() {
                raise(&mut self.loops[inner].peak, peak);
                if self.loops[inner].end > survey.end(id) + 1 {
                    break;
                }
                peak = self.loops[inner].peak;
                open.pop();
            }
        }
    }

    fn innermost(&self, block: BlockId) -> Option<Loop> {
        self.loop_of[block.index()].map(|index| self.loops[index])
    }

    /// How far from `now` the next use is of a value defined at `start`.
    #[inline]
    fn distance(
        &mut self,
        reg: Reg,
        start: Position,
        now: Position,
        within: Option<Loop>,
    ) -> Position {
        let cursor = &mut self.cursors[reg.index()];
        if cursor.next < now {
            let ahead = &self.uses.get(reg.index())[cursor.passed as usize..];
            let passed = ahead.iter().take_while(|&&position| position < now).count();
            cursor.passed += passed as u32;
            cursor.next = ahead.get(passed).copied().unwrap_or(NEVER);
        }
        match within {
            Some(within) if cursor.next >= within.end => {
                let earlier = &self.uses.get(reg.index())[..cursor.passed as usize];
                match earlier.get(earlier.partition_point(|&position| position < within.start)) {
                    Some(&again) if start < within.start => {
                        (within.end - now) + (again - within.start)
                    }
                    _ => (cursor.next - now).saturating_add(LOOP_EXIT),
                }
            }
            _ => cursor.next - now,
        }
    }
}

impl Assigner<'_> {
    fn distance(&mut self, reg: Reg) -> Position {
        let next_uses = &mut self.buffers.next_uses;
        next_uses.prepare(self.function, self.liveness, self.survey);
        next_uses.distance(reg, self.values[reg].start, self.now, next_uses.innermost(self.block))
    }

    /// A register for `reg` that is not `excluded`, whatever it takes.
    pub(super) fn obtain(&mut self, reg: Reg, excluded: RegSet) -> Outcome<Location> {
        let class = self.values[reg].class;
        self.make_room(class, 1, excluded);
        self.find_free(reg, excluded).ok_or(class)
    }

    /// Tries to have `count` free registers that are not `excluded`.
    pub(super) fn make_room(&mut self, class: Class, count: usize, excluded: RegSet) {
        while (self.free(class) - excluded).len() < count {
            if !self.budget.grow(class) && !self.evict_furthest(class, excluded, 1) {
                return;
            }
        }
    }

    /// Evicts the value whose next use is furthest, if that is at least `least` away. One that needs
    /// no new slot counts as further.
    fn evict_furthest(&mut self, class: Class, excluded: RegSet, least: Position) -> bool {
        if class == Class::Shielded {
            return false;
        }
        let is_head = self.now == self.survey.head(self.block);
        self.buffers.next_uses.prepare(self.function, self.liveness, self.survey);
        let within = self.buffers.next_uses.innermost(self.block);
        let mut best = None;
        for location in
            ((*self.budget.allowed(class) & self.occupied) - self.locked - excluded).iter()
        {
            let reg = self.buffers.holders[location];
            let value = &self.values[reg];
            let distance = self.buffers.next_uses.distance(reg, value.start, self.now, within);
            if distance < least || (value.start == self.now && !is_head) {
                continue;
            }
            let weight = match () {
                _ if value.is(Traits::CONSTANT) => 16,
                _ if self.values[value.parent].is(Traits::HAS_SLOT) => 8,
                _ => 1,
            };
            best = best.max(Some((distance.min(FAR) * weight, reg)));
        }
        let Some((_, reg)) = best else { return false };
        let nearest = least.max(self.distance(reg) / 2);
        let quad = quad_of(self.function, self.values, reg);
        for &member in quad.as_ref().map_or(&[reg][..], |quad| quad) {
            let location = self.values[member].location;
            // A value that is not live here may still name the register that it had elsewhere.
            let may_go = (self.occupied - self.locked - excluded).contains(location)
                && self.buffers.holders[location] == member;
            if member == reg || (may_go && self.distance(member) >= nearest) {
                self.vacate(member);
                if self.store(member, location).is_err() {
                    return false;
                }
            }
        }
        true
    }

    /// Reloads a value with the rest of its quad, if they are all needed soon and fit side by side.
    pub(super) fn reload_quad(&mut self, reg: Reg) -> bool {
        let Some(quad) = quad_of(self.function, self.values, reg) else { return false };
        let block_left = self.survey.end(self.block) - self.now;
        for member in quad {
            let value = &self.values[member];
            let is_absent = value.location == Location::NONE && value.is(Traits::STORED);
            if !is_absent || self.distance(member) >= SOON.min(block_left) {
                return false;
            }
        }
        for _ in 0..quad.len() {
            if let Some(base) = self.free(Class::Vector).window_bases(quad.len()).first() {
                for (member, location) in quad.into_iter().zip(window(base, quad.len())) {
                    self.edits.add(location, Source::Place(Place::Slot(member)), Lanes::Any);
                    self.take(member, location);
                }
                self.edits.flush(self.before());
                return true;
            }
            if !self.evict_furthest(Class::Vector, RegSet::EMPTY, SOON) {
                break;
            }
        }
        false
    }

    /// Makes sure that a value which is losing its register, `location`, can be had again.
    pub(super) fn store(&mut self, reg: Reg, location: Location) -> Outcome {
        let value = self.values[reg];
        self.buffers.next_uses.evictions += 1;
        if value.class == Class::Shielded {
            return Err(Class::Shielded);
        }
        if value.is(Traits::CONSTANT | Traits::STORED) {
            return Ok(());
        }
        self.values[reg].traits |= Traits::STORED;
        self.values[value.parent].traits |= Traits::HAS_SLOT;
        self.buffers.spilled.push(reg);

        let head = self.survey.head(self.block);
        let (at, from) = if value.start == head && self.now == head {
            // A phi that never has a register: its edges write the slot.
            return Ok(());
        } else if value.start >= head && self.now < self.survey.end(self.block) {
            (self.before(), location)
        } else if value.start == 1 && value.class == Class::Vector {
            self.buffers.next_uses.prepare(self.function, self.liveness, self.survey);
            ((self.buffers.next_uses.first_vector_work, Phase::Store), value.birthplace)
        } else {
            ((value.start + 1, Phase::Store), value.birthplace)
        };
        self.edits.push(
            at,
            value.lanes(),
            Step::Move { to: Place::Slot(reg), from: Source::register(from) },
        );
        Ok(())
    }

    /// At a loop's header, spills what the loop has no use and no room for, and reloads what it
    /// has both for, so that neither happens on every trip.
    pub(super) fn prepare_loop(&mut self) {
        for class in [Class::Scalar, Class::Vector] {
            let capacity = self.budget.capacity(class);
            if self.survey.peak[class as usize] <= capacity && self.buffers.next_uses.evictions == 0
            {
                continue;
            }
            self.buffers.next_uses.prepare(self.function, self.liveness, self.survey);
            let peak =
                self.buffers.next_uses.innermost(self.block).expect("a loop").peak[class as usize];
            let graph =
                if class == Class::Scalar { rgcn_mir::Graph::Wave } else { rgcn_mir::Graph::Lanes };
            let live_in = self.liveness.live_in(self.block, graph);

            let mut absent: Vec<(Position, Reg)> = Vec::new();
            for &reg in live_in {
                if self.values[reg].location == Location::NONE {
                    absent.push((self.distance(reg), reg));
                }
            }
            // Leave some room for the copies that tuples need.
            let mut excess = i64::from(peak) + 4 - i64::from(capacity) - absent.len() as i64;
            absent.retain(|&(distance, _)| distance < LOOP_EXIT);
            excess += absent.len() as i64;
            while excess > 0 && self.evict_furthest(class, RegSet::EMPTY, LOOP_EXIT) {
                excess -= 1;
            }

            absent.sort_unstable();
            absent.truncate((absent.len() as i64 - excess.max(0)).max(0) as usize);
            for (_, reg) in absent {
                if let Some(location) = self.find_free(reg, RegSet::EMPTY) {
                    self.take(reg, location);
                }
            }
        }
    }
}
