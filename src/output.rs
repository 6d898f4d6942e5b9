//! What a compile gives back.

use rgcn_emit::Resources;

/// The result of compiling a module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The file, in the [`Format`](crate::Format) that was asked for.
    pub bytes: Vec<u8>,
    /// One for each function in it.
    pub functions: Vec<Statistics>,
    /// What was ignored, such as an unknown feature.
    pub warnings: Vec<String>,
    /// What [`Options::print_after_all`](crate::Options::print_after_all) asks for.
    pub dumps: String,
    /// With [`Options::annotate`](crate::Options::annotate), one for each function.
    pub annotated: Vec<crate::Annotated>,
}

/// The size of a function and what it needs of the hardware.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Statistics {
    /// The function's name.
    #[cfg_attr(feature = "serde", serde(rename = "function"))]
    pub name: String,
    /// The processor that it was compiled for.
    pub cpu: &'static str,
    /// Lanes in a wave: 32 or 64.
    pub wave_size: u32,
    /// Machine instructions, waits and hints included.
    pub instructions: u32,
    /// The size of the code.
    pub code_bytes: u32,
    /// Scalar registers, with `vcc` and the others that count against a wave.
    pub sgprs: u32,
    /// Vector registers.
    pub vgprs: u32,
    /// Scalar values that did not fit in registers.
    pub spilled_sgprs: u32,
    /// Vector values that did not fit in registers.
    pub spilled_vgprs: u32,
    /// Private memory for each lane.
    pub scratch_bytes: u32,
    /// LDS for each workgroup.
    pub lds_bytes: u32,
    /// How many waves fit on a SIMD.
    pub occupancy: u32,
    /// What keeps more from fitting: `vgprs`, `sgprs`, `lds`, `workgroup size` or `hardware`.
    pub limited_by: &'static str,
}

impl Statistics {
    pub(crate) fn new(name: &str, cpu: &'static str, resources: &Resources) -> Self {
        Self {
            name: name.to_owned(),
            cpu,
            wave_size: resources.wave_size,
            instructions: resources.instructions,
            code_bytes: resources.code_bytes,
            sgprs: resources.sgprs,
            vgprs: resources.vgprs,
            spilled_sgprs: resources.spilled_sgprs,
            spilled_vgprs: resources.spilled_vgprs,
            scratch_bytes: resources.scratch_bytes,
            lds_bytes: resources.lds_bytes,
            occupancy: resources.occupancy,
            limited_by: resources.limit.name(),
        }
    }
}
