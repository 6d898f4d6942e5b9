//! Lays out the spill slots, and finds the registers that spill code itself needs.
//!
//! A spilled SGPR has a lane of a VGPR that is set aside for the whole function, and a spilled VGPR
//! a dword of private memory after the function's variables.

use cranelift_entity::SecondaryMap;
use rgcn_isa::MemoryFamily;
use rgcn_mir::{Function, Location, Reg, Stage};

use crate::budget::Budget;
use crate::callee;
use crate::edit::{Edit, Place, SPARE_SGPR, Source, Step};
use crate::registers::{Class, RegSet};
use crate::slots;
use crate::value::Values;

/// A branch reaches 32K dwords, and an instruction with its waits and fixes takes at most about
/// this many.
const DWORDS_PER_INSTRUCTION: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Slot {
    #[default]
    None,
    /// Counted through all the VGPRs that hold SGPRs.
    Lane(u32),
    /// A byte offset in private memory.
    Memory(u32),
}

#[derive(Default)]
pub struct Frame {
    pub slots: SecondaryMap<Reg, Slot>,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    pub scratch_bytes: u32,
    /// The first VGPR whose lanes hold SGPRs, and one that holds nothing.
    pub first_lane_vgpr: u16,
    pub spare_vgpr: u16,
    /// Whether rows of lanes beyond a quarter of the VGPRs are in memory, and the first one's offset.
    pub has_far_rows: bool,
    pub first_far_row: u32,
    /// An SGPR that holds nothing; the first of such a pair if there may be long branches.
    pub spare_sgpr: u16,
    /// The VGPRs that a callee saves in all lanes, and the offset of the first.
    pub saved: RegSet,
    pub first_saved: u32,
    pub may_branch_far: bool,
    pub uses_vcc: bool,
    /// How many registers the function uses, and how many of those the frame added.
    pub sgprs: u16,
    pub vgprs: u16,
    pub extra_sgprs: u16,
    pub extra_vgprs: u16,
}

impl Frame {
    pub fn lay_out(
        &mut self,
        function: &Function,
        values: &Values,
        spilled: &[Reg],
        edits: &[Edit],
        budget: &Budget,
        used: RegSet,
    ) {
        let lanes = self.number_slots(function, values, spilled, edits);
        let vgprs = (used & RegSet::VGPRS).end().max(function.interface.argument_vgprs);
        self.first_lane_vgpr = vgprs;
        let rows = lanes.div_ceil(function.target.wave_size());
        let near_rows = rows.min(u32::from(function.limits.vgprs).div_ceil(4));
        self.spare_vgpr = vgprs + near_rows as u16;
        (self.first_far_row, self.has_far_rows) = (self.scratch_bytes, rows > near_rows);
        self.scratch_bytes += 4 * (rows - near_rows);
        let (needs_sgpr, needs_vgpr) = self.spares_needed(edits);
        let needs_vgpr = needs_vgpr || self.has_far_rows;
        self.vgprs = self.spare_vgpr + u16::from(needs_vgpr);
        self.extra_vgprs = self.vgprs - vgprs;

        self.saved = RegSet::EMPTY;
        if function.blocks.values().any(|block| callee::returns(function, block)) {
            self.saved = (used & *budget.allowed(Class::Shielded))
                | RegSet::range(256 + vgprs..256 + self.vgprs);
        }
        self.first_saved = self.scratch_bytes;
        self.scratch_bytes += 4 * self.saved.len() as u32;

        let instructions =
            function.blocks.values().map(|block| block.insts.len() + 1).sum::<usize>()
                + edits.len();
        // A directive can make any amount of code.
        let length = |text: &String| {
            if text.lines().any(|line| line.starts_with('.')) { 1 << 15 } else { text.len() }
        };
        let assembly = function.assembly.iter().map(length).sum::<usize>();
        self.may_branch_far = function.blocks.len() > 1
            && (instructions + assembly) * DWORDS_PER_INSTRUCTION >= 1 << 15;
        let is_far = self.has_memory_slots() && !is_near(function, self.scratch_bytes - 4);
        let spares = match self.saved.is_empty() && !self.has_far_rows {
            // Either takes a pair for `exec`, after the one that reaches far slots.
            false => 4,
            true if self.may_branch_far => 2,
            true => u16::from(needs_sgpr || is_far),
        };
        let sgprs = (used & RegSet::SGPRS).end().max(budget.fixed_sgprs);
        self.spare_sgpr = if spares == 0 { sgprs } else { budget.preserved.gap(sgprs, spares) };
        self.sgprs = self.spare_sgpr + spares;
        // Alignment depends on where the next attempt ends, so ask for the most it can cost.
        self.extra_sgprs = (2 * spares).saturating_sub(1);
        self.uses_vcc = used.contains(Location::VCC) || used.contains(Location::VCC.offset(1));
    }

    pub fn has_memory_slots(&self) -> bool {
        self.spilled_vgprs > 0 || self.has_far_rows || !self.saved.is_empty()
    }

    /// Returns how many lanes hold SGPRs.
    fn number_slots(
        &mut self,
        function: &Function,
        values: &Values,
        spilled: &[Reg],
        edits: &[Edit],
    ) -> u32 {
        self.slots.clear();
        (self.spilled_sgprs, self.spilled_vgprs) = (0, 0);
        let base = function.private_bytes.next_multiple_of(4);
        let [lanes, dwords] = slots::number(function, values, spilled, edits, |reg, number| {
            self.slots[reg] = if values[reg].class == Class::Scalar {
                self.spilled_sgprs += 1;
                Slot::Lane(number)
            } else {
                self.spilled_vgprs += 1;
                Slot::Memory(base + 4 * number)
            };
        });
        self.scratch_bytes = base + 4 * dwords;
        lanes
    }

    /// Whether a step copies a slot to itself.
    pub fn is_idle(&self, step: Step) -> bool {
        matches!(step, Step::Move { to: Place::Slot(to), from: Source::Place(Place::Slot(from)) } if self.slots[to] == self.slots[from])
    }

    /// Whether the steps need a spare SGPR, and a spare VGPR.
    fn spares_needed(&self, edits: &[Edit]) -> (bool, bool) {
        let (mut sgpr, mut vgpr) = (false, false);
        for edit in edits.iter().filter(|edit| !self.is_idle(edit.step)) {
            let Step::Move { to, from } = edit.step else { continue };
            sgpr |= to == Place::Register(SPARE_SGPR);
            if let Place::Slot(reg) = to
                && !matches!(from, Source::Place(Place::Register(_)))
            {
                *if matches!(self.slots[reg], Slot::Lane(_)) { &mut sgpr } else { &mut vgpr } =
                    true;
            }
        }
        (sgpr, vgpr)
    }
}

/// Whether an instruction can reach this offset in private memory without an SGPR.
pub fn is_near(function: &Function, offset: u32) -> bool {
    let target = &function.target;
    let family =
        if target.uses_flat_scratch() { MemoryFamily::Scratch } else { MemoryFamily::Buffer };
    let has_base = function.interface.stage == Stage::Callable;
    let can_address =
        family == MemoryFamily::Buffer || has_base || target.has_scratch_without_register();
    can_address && target.memory_offsets(family).contains(&offset.into())
}
