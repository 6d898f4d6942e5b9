//! What code is compiled for: a processor, a system and the settings of its features.

use bitflags::bitflags;

use crate::{Generation, Os, Processor, ProcessorError, Traits};

/// A feature that code may require on, require off, or tolerate either way.
/// The values are those of an ELF file's `e_flags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    Unsupported = 0,
    Any = 1,
    Off = 2,
    On = 3,
}

impl Setting {
    pub const fn may_be_on(self) -> bool {
        matches!(self, Setting::Any | Setting::On)
    }

    fn set(&mut self, on: bool) {
        if *self != Setting::Unsupported {
            *self = if on { Setting::On } else { Setting::Off };
        }
    }
}

bitflags! {
    /// The switches of `-mattr` and `"target-features"`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Features: u16 {
        const WAVE64 = 1 << 0;
        const CU_MODE = 1 << 1;
        const REAL_TRUE16 = 1 << 2;
        const DUMP_CODE = 1 << 3;
        const UNALIGNED_ACCESS = 1 << 4;
        const FLAT_SCRATCH = 1 << 5;
        const FLAT_FOR_GLOBAL = 1 << 6;
        const NSA = 1 << 7;
        const PARTIAL_NSA = 1 << 8;
        const VOPD = 1 << 9;
        const PRT_STRICT_NULL = 1 << 10;
        const PRECISE_MEMORY = 1 << 11;
    }
}

const SWITCHES: &[(&str, Features)] = &[
    ("cumode", Features::CU_MODE),
    ("real-true16", Features::REAL_TRUE16),
    ("dumpcode", Features::DUMP_CODE),
    ("DumpCode", Features::DUMP_CODE),
    ("unaligned-access-mode", Features::UNALIGNED_ACCESS),
    ("enable-flat-scratch", Features::FLAT_SCRATCH),
    ("flat-for-global", Features::FLAT_FOR_GLOBAL),
    ("nsa-encoding", Features::NSA),
    ("partial-nsa-encoding", Features::PARTIAL_NSA),
    ("vopd", Features::VOPD),
    ("enable-prt-strict-null", Features::PRT_STRICT_NULL),
    ("precise-memory", Features::PRECISE_MEMORY),
];

/// Features that tune LLVM's own passes, or restate what the processor's name already says.
#[rustfmt::skip]
const WITHOUT_EFFECT: &[&str] = &[
    "promote-alloca", "load-store-opt", "si-scheduler", "enable-ds128", "trap-handler", "unsafe-ds-offset-folding",
    "dpp", "dpp8", "sdwa", "fp64", "fmaf", "fast-fmaf", "gds", "gws", "a16", "g16", "s-memrealtime", "s-memtime-inst",
    "flat-address-space", "architected-sgprs", "architected-flat-scratch", "unaligned-buffer-access",
    "unaligned-ds-access", "unaligned-scratch-access", "max-private-element-size-4", "fp32-denormals",
    "fp64-denormals", "fp64-fp16-denormals", "vgpr-spilling", "wavefrontsize16", "back-off-barrier",
    "atomic-fmin-fmax-global-f32", "atomic-fmin-fmax-global-f64",
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FeatureWarning {
    #[error("'{0}' is not a recognized feature for this target (ignoring feature)")]
    Unknown(String),
    #[error("{processor} does not support '{feature}' (ignoring feature)")]
    Unavailable { processor: &'static str, feature: String },
}

/// Ask it for capabilities rather than comparing generations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    processor: &'static Processor,
    generation: Generation,
    features: Features,
    xnack: Setting,
    sram_ecc: Setting,
    os: Os,
}

impl Target {
    /// The processor called `name` with its default features, and no system.
    pub fn new(name: &str) -> Result<Target, ProcessorError> {
        Processor::named(name).map(Target::of)
    }

    pub fn of(processor: &'static Processor) -> Target {
        let generation = processor.generation;
        let setting = |needs| {
            if processor.traits.contains(needs) { Setting::Any } else { Setting::Unsupported }
        };
        let mut features =
            Features::NSA | Features::PARTIAL_NSA | Features::VOPD | Features::PRT_STRICT_NULL;
        features.set(Features::WAVE64, generation < Generation::Gfx10);
        Target {
            processor,
            generation,
            features,
            xnack: setting(Traits::XNACK),
            sram_ecc: setting(Traits::SRAM_ECC),
            os: Os::None,
        }
    }

    #[must_use]
    pub fn with_os(self, os: Os) -> Target {
        Target { os, ..self }
    }

    /// With waves of 32 or 64 lanes. Before gfx10 they always have 64.
    #[must_use]
    pub fn with_wave_size(mut self, lanes: u32) -> Target {
        self.features.set(Features::WAVE64, lanes == 64 || self.generation < Generation::Gfx10);
        self
    }

    /// Applies a list such as `+xnack,-cumode`, left to right.
    pub fn apply_features(&mut self, list: &str) -> Vec<FeatureWarning> {
        let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
        items.filter_map(|item| self.apply_feature(item).err()).collect()
    }

    fn apply_feature(&mut self, item: &str) -> Result<(), FeatureWarning> {
        let on = !item.starts_with('-');
        let name = item.strip_prefix(['+', '-']).unwrap_or(item);
        let available = match name {
            "wavefrontsize32" | "wavefrontsize64" => {
                let lanes = if (name == "wavefrontsize64") == on { 64 } else { 32 };
                *self = self.with_wave_size(lanes);
                self.wave_size() == lanes
            }
            "xnack" => {
                self.xnack.set(on);
                self.xnack != Setting::Unsupported
            }
            "sramecc" => {
                self.sram_ecc.set(on);
                self.sram_ecc != Setting::Unsupported
            }
            _ => {
                match SWITCHES.iter().find(|(known, _)| *known == name) {
                    Some(&(_, feature)) => self.features.set(feature, on),
                    None if name.ends_with("-insts")
                        || name.ends_with("-inst")
                        || WITHOUT_EFFECT.contains(&name) => {}
                    None => return Err(FeatureWarning::Unknown(item.to_owned())),
                }
                true
            }
        };
        if on && !available {
            return Err(FeatureWarning::Unavailable {
                processor: self.processor.name,
                feature: item.to_owned(),
            });
        }
        Ok(())
    }

    #[inline]
    pub const fn processor(&self) -> &'static Processor {
        self.processor
    }

    #[inline]
    pub const fn name(&self) -> &'static str {
        self.processor.name
    }

    #[inline]
    pub const fn generation(&self) -> Generation {
        self.generation
    }

    #[inline]
    pub const fn os(&self) -> Os {
        self.os
    }

    #[inline]
    pub const fn has_feature(&self, feature: Features) -> bool {
        self.features.contains(feature)
    }

    #[inline]
    pub const fn has_trait(&self, wanted: Traits) -> bool {
        self.processor.traits.contains(wanted)
    }

    #[inline]
    pub const fn is_wave64(&self) -> bool {
        self.has_feature(Features::WAVE64)
    }

    #[inline]
    pub const fn wave_size(&self) -> u32 {
        if self.is_wave64() { 64 } else { 32 }
    }

    /// How many SGPRs hold one bit for each lane.
    #[inline]
    pub const fn mask_dwords(&self) -> u32 {
        self.wave_size() / 32
    }

    pub const fn xnack(&self) -> Setting {
        self.xnack
    }

    pub const fn sram_ecc(&self) -> Setting {
        self.sram_ecc
    }
}
