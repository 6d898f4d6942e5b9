//! Which registers may be used: as few as the pressure allows, and more when that proves too few.

use rgcn_mir::{Function, Location, Reserved, SystemValues};

use crate::frame::Frame;
use crate::registers::{Class, RegSet};
use crate::survey::Survey;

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
        let excess = scalar.saturating_sub(function.limits.sgprs.into());
        if excess > 0 {
            let lanes = (excess + 2 * SGPR_SLACK).div_ceil(function.target.wave_size());
            self.sgprs = self.sgprs.max(2);
            self.vgprs = self.vgprs.max(lanes.min(8) as u16);
        }
        // Constants are not stored, so a small excess may need no memory.
        vector + shielded > u32::from(function.limits.vgprs) + survey.vector_constants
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
    pub reserved: [Option<rgcn_isa::Operand>; Reserved::ALL.len()],
    /// The end of the inputs and the reserved registers.
    pub fixed_sgprs: u16,
}

impl Budget {
    pub fn new(function: &Function, survey: &Survey, withheld: Withheld) -> Self {
        let (target, interface) = (&function.target, &function.interface);
        let inputs = function.defs(function.entry()).iter().map(|input| input.location);
        let pinned: RegSet =
            survey.pins.iter().map(|&(_, location)| location).chain(inputs).collect();
        let end_of = |set: RegSet| set.last().map_or(0, |last| last.0 % 256 + 1);

        let mut budget = Self {
            fixed_sgprs: interface
                .input_sgprs(target)
                .max(end_of(pinned & RegSet::range(0..Location::VCC.0))),
            ..Self::default()
        };
        let reserved = budget.reserve(function);

        let [scalar, vector, shielded] = survey.peak.map(|count| count.min(1 << 12) as u16);
        let shielded = if shielded > 0 { shielded + withheld.shielded } else { 0 };
        let pinned_vgprs = end_of(pinned & RegSet::VGPRS).max(interface.argument_vgprs);
        let most_vgprs = function
            .limits
            .vgprs
            .saturating_sub(withheld.vgprs)
            .max(pinned_vgprs + shielded)
            .min(256);
        let ordinary = vector.min(most_vgprs.saturating_sub(shielded)).max(pinned_vgprs);
        let step = target.vgpr_step() as u16;
        let vgprs =
            (ordinary + shielded + withheld.vgprs).max(1).next_multiple_of(step) - withheld.vgprs;
        let shield = RegSet::range(256 + ordinary..256 + (ordinary + shielded).min(most_vgprs));
        budget.open(Class::Shielded, shield, 512, 0);
        budget.open(
            Class::Vector,
            RegSet::range(256..256 + most_vgprs) - shield,
            256 + vgprs,
            step,
        );

        let most_sgprs =
            function.limits.sgprs.saturating_sub(withheld.sgprs).max(budget.fixed_sgprs);
        let extras = target.extra_sgprs(true, interface.flat_reaches_private);
        let needed = u32::from(scalar) + reserved.len() as u32 + SGPR_SLACK;
        let waves = target
            .waves_with_vgprs(vgprs.into())
            .min(target.waves_with_sgprs(needed + extras))
            .min(function.limits.waves.max(1).into());
        let sgprs = (target.sgprs_for_waves(waves, extras) as u16).max(budget.fixed_sgprs);
        budget.open(Class::Scalar, RegSet::range(0..most_sgprs) - reserved, sgprs, 8);
        budget
    }

    /// Places the reserved registers after the inputs.
    fn reserve(&mut self, function: &Function) -> RegSet {
        let mut taken = RegSet::EMPTY;
        for which in Reserved::ALL.into_iter().filter(|&which| function.reserved[which as usize]) {
            let is_descriptor = which == Reserved::ScratchDescriptor;
            let dwords = if is_descriptor { 4 } else { function.mask_dwords() as u16 };
            let given = SystemValues::SCRATCH_DESCRIPTOR;
            let first = if is_descriptor && function.interface.system_values.contains(given) {
                function.interface.location(rgcn_mir::Input::System(given, 0), &function.target).0
            } else {
                self.fixed_sgprs.next_multiple_of(dwords)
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
