//! Which registers may be used: as few as the pressure allows, and more when that proves too few.

use rgcn_mir::{Function, Input, Reserved, Stage, SystemValues};

use crate::callee;
use crate::frame::Frame;
use crate::registers::{Class, RegSet};
use crate::survey::{Demand, Survey};

/// Registers that an attempt at assignment must leave alone, because an earlier one ran out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Withheld {
    /// For swaps, far spill slots and long branches.
    pub sgprs: u16,
    /// For spilled SGPRs, and for copies between spill slots.
    pub vgprs: u16,
    /// More than the pressure suggests.
    pub shielded: u16,
}

impl Withheld {
    /// Sets aside what the pressure shows will be needed, which saves an attempt. Returns whether
    /// VGPRs will be spilled.
    pub fn foresee(&mut self, function: &Function, survey: &Survey) -> bool {
        let [scalar, vector, shielded] = survey.peak;
        let (sgprs, vgprs) = (u32::from(function.limits.sgprs), u32::from(function.limits.vgprs));
        let mut lanes = 0;
        if scalar > sgprs {
            lanes = (scalar - sgprs + 2 * SGPR_SLACK).div_ceil(function.target.wave_size());
            self.sgprs = self.sgprs.max(3);
        }
        // Constants are not stored, so a small excess may need no memory.
        let excess = (vector + shielded).saturating_sub(vgprs + survey.vector_constants);
        // With both files spilled, some edge will copy from slot to slot.
        let spare = u32::from(excess > 0 && lanes > 0 && function.blocks.len() > 1);
        self.vgprs = self.vgprs.max((lanes.min(vgprs / 4) + spare) as u16);
        excess > 0
    }

    /// Whether the frame's own registers are within the limits. If not, withholds enough.
    pub fn make_fit(&mut self, function: &Function, frame: &Frame) -> Result<bool, Class> {
        let sgprs_fit = frame.extra_sgprs == 0 || frame.sgprs <= function.limits.sgprs;
        let vgprs_fit = frame.extra_vgprs == 0 || frame.vgprs <= function.limits.vgprs;
        if !sgprs_fit {
            if self.sgprs >= frame.extra_sgprs {
                return Err(Class::Scalar);
            }
            self.sgprs = frame.extra_sgprs;
        }
        if !vgprs_fit {
            if self.vgprs >= frame.extra_vgprs || frame.extra_vgprs >= function.limits.vgprs {
                return Err(Class::Vector);
            }
            self.vgprs = frame.extra_vgprs;
        }
        Ok(sgprs_fit && vgprs_fit)
    }
}

/// Room for alignment, since SGPRs are cheap.
const SGPR_SLACK: u32 = 8;

#[derive(Default)]
pub struct Budget {
    allowed: [RegSet; Class::COUNT],
    /// What each class may grow to.
    possible: [RegSet; Class::COUNT],
    /// The end of each class's allowed registers, and how much it grows by.
    ends: [u16; Class::COUNT],
    steps: [u16; Class::COUNT],
    /// The end of the VGPRs that allow as many waves as those first allowed.
    free_end: u16,
    pub reserved: [Option<rgcn_isa::Operand>; Reserved::ALL.len()],
    /// What a caller relies on.
    pub preserved: RegSet,
    /// The end of the inputs and the reserved registers.
    pub fixed_sgprs: u16,
}

impl Budget {
    pub fn new(function: &Function, survey: &Survey, withheld: Withheld) -> Self {
        let inputs = function.defs(function.entry()).iter().map(|input| input.location);
        let pinned: RegSet =
            survey.pins.iter().map(|&(_, location)| location).chain(inputs).collect();
        let mut budget = Self { preserved: callee::preserved(function), ..Self::default() };
        budget.open_vgprs(function, survey.peak, pinned, withheld);
        budget.open_sgprs(function, survey.peak, pinned, withheld);
        budget
    }

    fn open_vgprs(
        &mut self,
        function: &Function,
        peak: Demand,
        pinned: RegSet,
        withheld: Withheld,
    ) {
        let [_, vector, shielded] = peak.map(|count| count as usize);
        let shielded = if shielded > 0 { shielded + usize::from(withheld.shielded) } else { 0 };
        let pinned = (pinned & RegSet::VGPRS).end().max(function.interface.argument_vgprs);
        let most = function.limits.vgprs.saturating_sub(withheld.vgprs).max(pinned);
        let usable = RegSet::range(256..256 + most) - self.preserved;

        // The shielded ones come after as many ordinary ones as there should need to be.
        let ordinary = usable.iter().take(vector.min(usable.len().saturating_sub(shielded))).last();
        let ordinary_end = ordinary.map_or(256, |last| last.0 + 1).max(256 + pinned);
        let shield: RegSet =
            (usable - RegSet::range(0..ordinary_end)).iter().take(shielded).collect();
        self.open(Class::Shielded, shield, 512, 0);

        let step = function.target.vgpr_step() as u16;
        let count = (ordinary_end - 256).max(shield.end()).max(1) + withheld.vgprs;
        self.open(
            Class::Vector,
            usable - shield,
            256 + count.next_multiple_of(step) - withheld.vgprs,
            step,
        );
        let waves =
            function.target.waves_with_vgprs(count.into()).min(function.limits.waves.max(1).into());
        self.free_end = 256 + function.target.vgprs_for_waves(waves) as u16 - withheld.vgprs;
    }

    fn open_sgprs(
        &mut self,
        function: &Function,
        peak: Demand,
        pinned: RegSet,
        withheld: Withheld,
    ) {
        let (target, interface) = (&function.target, &function.interface);
        self.fixed_sgprs = interface.input_sgprs(target).max((pinned & RegSet::SGPRS).end());
        let reserved = self.reserve(function);
        let all = RegSet::range(0..function.limits.sgprs.max(self.fixed_sgprs)) - self.preserved;
        let most = all
            .iter()
            .nth(all.len().saturating_sub(withheld.sgprs.into()))
            .map_or(all.end(), |first| first.0);
        let usable = RegSet::range(0..most.max(self.fixed_sgprs)) - self.preserved - reserved;

        let extras = target.extra_sgprs(true, interface.flat_reaches_private);
        let last_needed = usable.iter().nth((peak[Class::Scalar as usize] + SGPR_SLACK) as usize);
        let waves = target
            .waves_with_vgprs((self.ends[Class::Vector as usize] - 256).into())
            .min(
                target
                    .waves_with_sgprs(u32::from(last_needed.map_or(most, |last| last.0)) + extras),
            )
            .min(function.limits.waves.max(1).into());
        let end = (target.sgprs_for_waves(waves, extras) as u16).max(self.fixed_sgprs);
        self.open(Class::Scalar, usable, end, 8);
    }

    /// Places the reserved registers after the inputs, unless they are inputs.
    fn reserve(&mut self, function: &Function) -> RegSet {
        let (interface, given) = (&function.interface, SystemValues::SCRATCH_DESCRIPTOR);
        let mut taken = RegSet::EMPTY;
        for which in Reserved::ALL.into_iter().filter(|&which| function.reserved[which as usize]) {
            let is_descriptor = which == Reserved::ScratchDescriptor;
            let dwords = if is_descriptor { 4 } else { function.mask_dwords() as u16 };
            let first = if is_descriptor && interface.stage == Stage::Callable {
                interface.callee.scratch_descriptor
            } else if is_descriptor && interface.system_values.contains(given) {
                interface.location(Input::System(given, 0), &function.target).0
            } else {
                self.preserved.gap(self.fixed_sgprs, dwords)
            };
            self.reserved[which as usize] =
                Some(rgcn_isa::Operand::sgpr(first.into(), dwords.into()));
            self.fixed_sgprs = self.fixed_sgprs.max(first + dwords);
            taken = taken | RegSet::range(first..first + dwords);
        }
        taken
    }

    fn open(&mut self, class: Class, possible: RegSet, end: u16, step: u16) {
        let index = class as usize;
        (self.possible[index], self.ends[index], self.steps[index]) = (possible, end, step);
        self.allowed[index] = possible & RegSet::range(0..end);
    }

    #[inline]
    pub fn allowed(&self, class: Class) -> &RegSet {
        &self.allowed[class as usize]
    }

    /// How many registers the class can ever have.
    pub fn capacity(&self, class: Class) -> u32 {
        self.possible[class as usize].len() as u32
    }

    /// As [`grow`](Self::grow), but only if that costs no waves.
    pub fn grow_freely(&mut self, class: Class) -> bool {
        class == Class::Vector && self.ends[class as usize] < self.free_end && self.grow(class)
    }

    /// Allows one more step of registers, if there are any.
    pub fn grow(&mut self, class: Class) -> bool {
        let index = class as usize;
        let can_grow = self.allowed[index] != self.possible[index];
        if can_grow {
            self.open(
                class,
                self.possible[index],
                self.ends[index] + self.steps[index],
                self.steps[index],
            );
        }
        can_grow
    }
}
