//! Register files and LDS: how many waves fit a SIMD, and what a wave may use to let them.

use crate::Generation::*;
use crate::{Target, Traits};

/// The most SGPRs, extras included, that allow 10 waves, 9 waves and so on.
const SGPR_STEPS_GFX6: &[u32] = &[48, 56, 64, 72, 80];
const SGPR_STEPS_GFX8: &[u32] = &[80, 88, 100];

impl Target {
    pub const ADDRESSABLE_VGPRS: u32 = 256;

    pub fn max_waves(&self) -> u32 {
        match self.generation() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => 10,
            Gfx10 => 20,
            _ => 16,
        }
    }

    /// How many SGPRs from s0 a program can name. `vcc` is not among them.
    pub fn addressable_sgprs(&self) -> u32 {
        match self.generation() {
            Gfx6 | Gfx7 => 104,
            Gfx8 | Gfx9 => 102,
            _ => 106,
        }
    }

    /// The SGPRs that count against a wave beside those that it names.
    pub fn extra_sgprs(&self, uses_vcc: bool, uses_flat_scratch: bool) -> u32 {
        match self.generation() {
            Gfx7 if uses_flat_scratch => 4,
            Gfx8 | Gfx9 if uses_flat_scratch => 6,
            Gfx8 | Gfx9 if self.may_replay() => 4,
            _ => 2 * u32::from(uses_vcc),
        }
    }

    /// The SGPR count that every program must declare, on processors that need a fixed one.
    pub fn fixed_sgpr_count(&self) -> Option<u32> {
        self.has_trait(Traits::SGPR_INIT_BUG).then_some(96)
    }

    /// VGPRs for each lane of a SIMD.
    pub fn vgpr_file(&self) -> u32 {
        match self.generation() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => 256,
            _ if self.has_trait(Traits::BIG_VGPR_FILE) => 1536 / self.mask_dwords(),
            _ => 1024 / self.mask_dwords(),
        }
    }

    /// VGPRs are given to a wave in multiples of this.
    pub fn vgpr_step(&self) -> u32 {
        match self.generation() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 => self.vgpr_encoding_step(),
            _ if self.has_trait(Traits::BIG_VGPR_FILE) => 24 / self.mask_dwords(),
            _ => 16 / self.mask_dwords(),
        }
    }

    /// The unit of the VGPR count in a program's resource registers.
    pub fn vgpr_encoding_step(&self) -> u32 {
        8 / self.mask_dwords()
    }

    /// The most LDS bytes that one workgroup can have.
    pub fn max_lds_bytes(&self) -> u32 {
        if self.since(Gfx7) { 65536 } else { 32768 }
    }

    /// LDS is given to a workgroup in multiples of this many bytes.
    pub fn lds_step(&self) -> u32 {
        if self.since(Gfx7) { 512 } else { 256 }
    }

    pub fn waves_with_vgprs(&self, vgprs: u32) -> u32 {
        (self.vgpr_file() / vgprs.max(1).next_multiple_of(self.vgpr_step()))
            .clamp(1, self.max_waves())
    }

    /// The most VGPRs that still allow `waves`.
    pub fn vgprs_for_waves(&self, waves: u32) -> u32 {
        let share = self.vgpr_file() / waves.clamp(1, self.max_waves());
        (share - share % self.vgpr_step()).min(Self::ADDRESSABLE_VGPRS)
    }

    fn sgpr_steps(&self) -> &'static [u32] {
        match self.generation() {
            Gfx6 | Gfx7 => SGPR_STEPS_GFX6,
            Gfx8 | Gfx9 => SGPR_STEPS_GFX8,
            _ => &[],
        }
    }

    /// `sgprs` includes the [extras](Self::extra_sgprs).
    pub fn waves_with_sgprs(&self, sgprs: u32) -> u32 {
        self.max_waves() - self.sgpr_steps().iter().filter(|&&step| sgprs > step).count() as u32
    }

    /// The most SGPRs from s0 that still allow `waves`, given that many [extras](Self::extra_sgprs).
    pub fn sgprs_for_waves(&self, waves: u32, extras: u32) -> u32 {
        let step = self.sgpr_steps().get(self.max_waves().saturating_sub(waves) as usize).copied();
        let whole_file = if self.since(Gfx8) { u32::MAX } else { self.addressable_sgprs() };
        let total = step.unwrap_or(whole_file).min(self.fixed_sgpr_count().unwrap_or(u32::MAX));
        (total - extras).min(self.addressable_sgprs())
    }

    /// How many SIMDs share a workgroup's waves and its LDS.
    fn simds_per_workgroup(&self) -> u32 {
        if self.since(Gfx10) && !self.is_wgp_mode() { 2 } else { 4 }
    }

    /// The waves that each SIMD must hold for one workgroup to run at all. This caps its registers.
    pub fn min_waves_for_workgroup(&self, work_items: u32) -> u32 {
        work_items.max(1).div_ceil(self.wave_size()).div_ceil(self.simds_per_workgroup())
    }

    /// The waves that LDS and barrier slots allow, for workgroups of this size.
    pub fn waves_with_workgroup(&self, lds_bytes: u32, work_items: u32) -> u32 {
        let (lds, barriers) = if self.is_wgp_mode() { (131072, 32) } else { (65536, 16) };
        let simds = self.simds_per_workgroup();
        let waves_per_group = work_items.max(1).div_ceil(self.wave_size());
        let mut groups = self.max_waves() * simds / waves_per_group;
        if waves_per_group > 1 {
            groups = groups.min(barriers);
        }
        if lds_bytes > 0 {
            groups = groups.min(lds / lds_bytes.min(lds).next_multiple_of(self.lds_step()));
        }
        (groups * waves_per_group).div_ceil(simds).clamp(1, self.max_waves())
    }
}
