//! What a function needs of the hardware, and the registers that ask for it.

use rgcn_frontend::{Diagnostic, Location};
use rgcn_isa::Generation::{Gfx10, Gfx11, Gfx12};
use rgcn_isa::Target;
use rgcn_mir::{Code, Stage, SystemValues};

use crate::layout::Layout;

/// What keeps more waves from running at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Nothing that the code could change: every slot is taken.
    Hardware,
    Vgprs,
    Sgprs,
    Lds,
    WorkgroupSize,
}

impl Limit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hardware => "hardware",
            Self::Vgprs => "vgprs",
            Self::Sgprs => "sgprs",
            Self::Lds => "lds",
            Self::WorkgroupSize => "workgroup size",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    pub instructions: u32,
    pub code_bytes: u32,
    /// With `vcc` and the others that count against a wave.
    pub sgprs: u32,
    pub vgprs: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    /// For each lane.
    pub scratch_bytes: u32,
    /// For each workgroup, with what the driver allocates for external variables.
    pub lds_bytes: u32,
    pub wave_size: u32,
    /// Waves for each SIMD.
    pub occupancy: u32,
    pub limit: Limit,
}

/// Register addresses in bytes.
pub(crate) mod register {
    pub const COMPUTE_SCRATCH: u32 = 0xb860;
    pub const GRAPHICS_SCRATCH: u32 = 0x286e8;
    pub const PS_INPUT_ENA: u32 = 0x286cc;
    pub const PS_INPUT_ADDR: u32 = 0x286d0;
    /// Not registers: Mesa reads statistics from these.
    pub const SPILLED_SGPRS: u32 = 4;
    pub const SPILLED_VGPRS: u32 = 8;
}

/// The address of a stage's `RSRC1`. Its `RSRC2` comes next.
pub(crate) fn rsrc1_address(stage: Stage) -> u32 {
    match stage {
        Stage::Pixel => 0xb028,
        Stage::Vertex => 0xb128,
        Stage::Geometry => 0xb228,
        Stage::Export => 0xb328,
        Stage::Hull => 0xb428,
        Stage::Local => 0xb528,
        Stage::Compute | Stage::Kernel | Stage::Callable => 0xb848,
    }
}

pub(crate) fn is_compute(stage: Stage) -> bool {
    matches!(stage, Stage::Compute | Stage::Kernel | Stage::Callable)
}

/// The SGPRs from s0 that the code or the hardware writes.
pub(crate) fn numbered_sgprs(code: &Code) -> u32 {
    code.usage.sgprs.max(code.interface.input_sgprs(&code.target)).into()
}

/// The low ten bits of `RSRC1`.
pub(crate) fn register_blocks(target: &Target, vgprs: u32, sgprs: u32) -> u32 {
    let sgpr_blocks = if target.since(Gfx10) { 0 } else { sgprs.max(1).div_ceil(8) - 1 };
    (vgprs.max(1).div_ceil(target.vgpr_encoding_step()) - 1) | sgpr_blocks << 6
}

/// The bytes in one unit of a wave's scratch size, and the most units.
fn scratch_units(target: &Target) -> (u32, u32) {
    match target.generation() {
        Gfx12 => (256, (1 << 18) - 1),
        _ if target.since(Gfx11) => (256, (1 << 15) - 1),
        _ => (1024, (1 << 13) - 1),
    }
}

impl Resources {
    pub(crate) fn of(code: &Code, layout: &Layout) -> Self {
        let Code { target, interface, usage, .. } = code;
        let extras = target.extra_sgprs(usage.uses_vcc, usage.uses_flat_scratch);
        let sgprs = (numbered_sgprs(code) + extras).max(target.fixed_sgpr_count().unwrap_or(0));
        let vgprs = usage.vgprs.max(interface.argument_vgprs).into();
        let lds_bytes = interface.lds_bytes.saturating_add(interface.external_lds_bytes);
        let with_lds = |bytes| target.waves_with_workgroup(bytes, interface.max_workgroup_size);
        let limits = [
            (target.max_waves(), Limit::Hardware),
            (with_lds(0), Limit::WorkgroupSize),
            (with_lds(lds_bytes), Limit::Lds),
            (target.waves_with_vgprs(vgprs), Limit::Vgprs),
            (target.waves_with_sgprs(sgprs), Limit::Sgprs),
        ];
        let tightest = limits.into_iter().min_by_key(|limit| limit.0);
        let (occupancy, limit) = tightest.expect("the list is not empty");
        Self {
            instructions: layout.instruction_count() as u32,
            code_bytes: layout.bytes.len() as u32,
            sgprs,
            vgprs,
            spilled_sgprs: usage.spilled_sgprs,
            spilled_vgprs: usage.spilled_vgprs,
            scratch_bytes: usage.scratch_bytes,
            lds_bytes,
            wave_size: target.wave_size(),
            occupancy,
            limit,
        }
    }

    pub(crate) fn check_limits(&self, target: &Target) -> Result<(), Diagnostic> {
        let (unit, most_units) = scratch_units(target);
        let needs = [
            ("bytes of LDS", self.lds_bytes, target.max_lds_bytes()),
            ("bytes of scratch a lane", self.scratch_bytes, unit * most_units / self.wave_size),
            ("VGPRs", self.vgprs, Target::ADDRESSABLE_VGPRS),
        ];
        let Some((what, need, most)) = needs.into_iter().find(|(_, need, most)| need > most) else {
            return Ok(());
        };
        let (excess, cpu) = (need - most, target.name());
        let message = format!("this function needs {need} {what}, {excess} more than {cpu} has");
        Err(Diagnostic::new(Location::NONE, message))
    }

    /// `RSRC1` with the float mode, and the bits that each stage keeps in its own place.
    pub(crate) fn rsrc1(&self, code: &Code) -> u32 {
        let (target, mode) = (&code.target, code.interface.float_mode);
        let mut bits = register_blocks(target, self.vgprs, self.sgprs) | float_mode(code) << 12;
        if !target.since(Gfx12) {
            bits |= u32::from(mode.dx10_clamp) << 21 | u32::from(mode.ieee) << 23;
        }
        if target.since(Gfx10) {
            let wgp = u32::from(target.is_wgp_mode());
            // Each has its memory accesses kept in order; compute also makes forward progress.
            bits |= match code.interface.stage {
                Stage::Pixel => 1 << 25,
                Stage::Vertex => 1 << 27,
                Stage::Geometry => 1 << 25 | wgp << 27,
                Stage::Hull => 1 << 24 | wgp << 26,
                Stage::Export | Stage::Local => 0,
                Stage::Compute | Stage::Kernel | Stage::Callable => wgp << 29 | 3 << 30,
            };
        }
        bits
    }

    /// The dispatcher of HSA fills in the LDS size itself.
    pub(crate) fn compute_rsrc2(&self, code: &Code, with_lds: bool) -> u32 {
        let interface = &code.interface;
        let has_scratch = self.scratch_bytes != 0
            || interface.system_values.contains(SystemValues::SCRATCH_WAVE_OFFSET);
        let ids = interface.system_values - SystemValues::USER - SystemValues::SCRATCH_WAVE_OFFSET;
        let lds_units = interface.lds_bytes.div_ceil(code.target.lds_step());
        u32::from(has_scratch)
            | (u32::from(interface.user_sgprs(&code.target)) & 31) << 1
            | u32::from(ids.bits())
            | u32::from(interface.workitem_dimensions.saturating_sub(1)) << 11
            | if with_lds { lds_units << 15 } else { 0 }
    }

    /// The LDS size in a pixel shader's `RSRC2`.
    pub(crate) fn pixel_lds(&self, code: &Code) -> u32 {
        let step = code.target.lds_step() << u32::from(code.target.since(Gfx11));
        code.interface.lds_bytes.div_ceil(step) << 8
    }

    /// The registers and values of `.AMDGPU.config`.
    pub(crate) fn mesa_config(&self, code: &Code) -> Vec<(u32, u32)> {
        let (stage, inputs) = (code.interface.stage, code.interface.pixel_inputs);
        let rsrc1 = rsrc1_address(stage);
        let scratch = (self.scratch_bytes * self.wave_size).div_ceil(scratch_units(&code.target).0);
        let mut config = Vec::with_capacity(8);
        if is_compute(stage) {
            config.push((rsrc1, self.rsrc1(code)));
            config.push((rsrc1 + 4, self.compute_rsrc2(code, true)));
            config.push((register::COMPUTE_SCRATCH, scratch << 12));
        } else {
            config.push((rsrc1, register_blocks(&code.target, self.vgprs, self.sgprs)));
            config.push((register::GRAPHICS_SCRATCH, scratch << 12));
        }
        if stage == Stage::Pixel {
            config.push((rsrc1 + 4, self.pixel_lds(code)));
            config.push((register::PS_INPUT_ENA, inputs.loaded));
            config.push((register::PS_INPUT_ADDR, inputs.laid_out));
        }
        config.push((register::SPILLED_SGPRS, self.spilled_sgprs));
        config.push((register::SPILLED_VGPRS, self.spilled_vgprs));
        config
    }
}

/// Rounding to nearest, and which denormals are kept.
pub(crate) fn float_mode(code: &Code) -> u32 {
    let mode = code.interface.float_mode;
    u32::from(mode.f32_denormals) * 0x30 + u32::from(mode.f16_f64_denormals) * 0xc0
}
