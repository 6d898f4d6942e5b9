//! What a function needs of the hardware, and the registers that ask for it.

use rgcn_frontend::{Diagnostic, Location};
use rgcn_isa::Generation::{Gfx10, Gfx11, Gfx12};
use rgcn_isa::Target;
use rgcn_mir::{Code, PixelInputs, Stage, SystemValues};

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
    pub launch: Launch,
}

/// What a driver programs to start a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    pub stage: Stage,
    pub rsrc1: u32,
    pub rsrc2: u32,
    pub pixel_inputs: PixelInputs,
    /// The LDS that `rsrc2` asks for.
    pub declared_lds_bytes: u32,
    /// Whether the code runs on into another part.
    pub falls_through: bool,
}

/// The register counts in `RSRC1`.
pub(crate) const REGISTER_BLOCKS: u32 = 0x3ff;
/// The LDS size in a compute `RSRC2`.
pub(crate) const COMPUTE_LDS: u32 = 0x1ff << 15;
const SCRATCH_ENABLE: u32 = 1;

impl Launch {
    pub(crate) fn has_scratch(&self) -> bool {
        self.rsrc2 & SCRATCH_ENABLE != 0
    }

    /// Rounding to nearest, and which denormals are kept.
    pub(crate) fn float_mode(&self) -> u32 {
        self.rsrc1 >> 12 & 0xff
    }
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
            launch: Launch {
                stage: interface.stage,
                rsrc1: register_blocks(target, vgprs, sgprs) | modes(code),
                rsrc2: rsrc2(code),
                pixel_inputs: interface.pixel_inputs,
                declared_lds_bytes: interface.lds_bytes,
                falls_through: interface.returns_values,
            },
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

    pub fn scratch_bytes_per_wave(&self, target: &Target) -> u32 {
        (self.scratch_bytes * self.wave_size).next_multiple_of(scratch_units(target).0)
    }

    /// The needs of this part and another after it, launched as this one is.
    pub(crate) fn followed_by(&self, next: &Self, target: &Target) -> Self {
        let (sgprs, vgprs) = (self.sgprs.max(next.sgprs), self.vgprs.max(next.vgprs));
        let tighter = if next.occupancy < self.occupancy { next } else { self };
        let mut launch = self.launch;
        launch.rsrc1 = launch.rsrc1 & !REGISTER_BLOCKS | register_blocks(target, vgprs, sgprs);
        launch.rsrc2 |= next.launch.rsrc2 & SCRATCH_ENABLE
            | lds_field(target, launch.stage, next.launch.declared_lds_bytes);
        launch.declared_lds_bytes |= next.launch.declared_lds_bytes;
        launch.falls_through = next.launch.falls_through;
        Self {
            instructions: self.instructions + next.instructions,
            code_bytes: self.code_bytes + next.code_bytes,
            sgprs,
            vgprs,
            spilled_sgprs: self.spilled_sgprs + next.spilled_sgprs,
            spilled_vgprs: self.spilled_vgprs + next.spilled_vgprs,
            scratch_bytes: self.scratch_bytes.max(next.scratch_bytes),
            lds_bytes: self.lds_bytes.max(next.lds_bytes),
            launch,
            ..*tighter
        }
    }

    /// The registers and values of `.AMDGPU.config`.
    pub(crate) fn mesa_config(&self, target: &Target) -> Vec<(u32, u32)> {
        let Launch { stage, rsrc1, rsrc2, pixel_inputs, .. } = self.launch;
        let address = rsrc1_address(stage);
        let scratch = (self.scratch_bytes_per_wave(target) / scratch_units(target).0) << 12;
        let mut config = Vec::with_capacity(8);
        if is_compute(stage) {
            config.extend([
                (address, rsrc1),
                (address + 4, rsrc2),
                (register::COMPUTE_SCRATCH, scratch),
            ]);
        } else {
            config.extend([
                (address, rsrc1 & REGISTER_BLOCKS),
                (register::GRAPHICS_SCRATCH, scratch),
            ]);
        }
        if stage == Stage::Pixel {
            config.push((address + 4, rsrc2 & !SCRATCH_ENABLE));
            config.push((register::PS_INPUT_ENA, pixel_inputs.loaded));
            config.push((register::PS_INPUT_ADDR, pixel_inputs.laid_out));
        }
        config.push((register::SPILLED_SGPRS, self.spilled_sgprs));
        config.push((register::SPILLED_VGPRS, self.spilled_vgprs));
        config
    }
}

/// The rest of `RSRC1`: the float mode, and the bits that each stage keeps in its own place.
fn modes(code: &Code) -> u32 {
    let (target, mode) = (&code.target, code.interface.float_mode);
    let mut bits =
        (3 * u32::from(mode.f32_denormals)) << 16 | (3 * u32::from(mode.f16_f64_denormals)) << 18;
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

fn rsrc2(code: &Code) -> u32 {
    let Code { target, interface, usage, .. } = code;
    let has_scratch = usage.scratch_bytes != 0
        || interface.system_values.contains(SystemValues::SCRATCH_WAVE_OFFSET);
    let mut bits = u32::from(has_scratch) | lds_field(target, interface.stage, interface.lds_bytes);
    if is_compute(interface.stage) {
        let ids = interface.system_values - SystemValues::USER - SystemValues::SCRATCH_WAVE_OFFSET;
        bits |= (u32::from(interface.user_sgprs(target)) & 31) << 1
            | u32::from(ids.bits())
            | u32::from(interface.workitem_dimensions.saturating_sub(1)) << 11;
    }
    bits
}

fn lds_field(target: &Target, stage: Stage, bytes: u32) -> u32 {
    match stage {
        Stage::Pixel => bytes.div_ceil(target.lds_step() << u32::from(target.since(Gfx11))) << 8,
        _ if is_compute(stage) => bytes.div_ceil(target.lds_step()) << 15,
        _ => 0,
    }
}
