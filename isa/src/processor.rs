//! The processors that rgcn knows, and what sets each apart from its generation.

use bitflags::bitflags;

/// A family of processors with one instruction set. Later generations compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    /// gfx101x.
    Gfx10,
    Gfx10_3,
    /// gfx110x.
    Gfx11,
    Gfx11_5,
    Gfx12,
}

use Generation::*;

impl Generation {
    pub const COUNT: usize = 9;
    pub const ALL: [Generation; Self::COUNT] =
        [Gfx6, Gfx7, Gfx8, Gfx9, Gfx10, Gfx10_3, Gfx11, Gfx11_5, Gfx12];
}

bitflags! {
    /// What only some processors of a generation have.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Traits: u32 {
        const XNACK = 1 << 0;
        const SRAM_ECC = 1 << 1;
        /// Full-rate `v_fma_f32` before gfx9.
        const FAST_FMA = 1 << 2;
        const LDS_16_BANKS = 1 << 3;
        const SGPR_INIT_BUG = 1 << 4;
        const UNPACKED_D16 = 1 << 5;
        /// Half as many VGPRs again.
        const BIG_VGPR_FILE = 1 << 6;
        const USER_SGPR_INIT_BUG = 1 << 7;
        const POINT_SAMPLE_ACCELERATION = 1 << 8;
        /// Runs on every processor of a family.
        const GENERIC = 1 << 9;

        // Instructions that are optional on gfx9 and gfx10.1. The opcode tables name them.
        const MAD_MIX = 1 << 10;
        const FMA_MIX = 1 << 11;
        const FMAC = 1 << 12;
        const DOT = 1 << 13;
        const RAY_TRACING = 1 << 14;
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Processor {
    pub name: &'static str,
    /// Product names that also select it.
    pub aliases: &'static [&'static str],
    pub generation: Generation,
    /// The low byte of an ELF file's `e_flags`.
    pub elf_machine: u8,
    pub traits: Traits,
}

const fn processor(
    name: &'static str,
    aliases: &'static [&'static str],
    generation: Generation,
    elf_machine: u8,
    traits: &[Traits],
) -> Processor {
    let mut all = Traits::empty();
    let mut index = 0;
    while index < traits.len() {
        all = all.union(traits[index]);
        index += 1;
    }
    Processor { name, aliases, generation, elf_machine, traits: all }
}

use Traits as T;

/// What every gfx10.1 processor has.
const NAVI: Traits = T::XNACK.union(T::FMA_MIX).union(T::FMAC);

#[rustfmt::skip]
pub static PROCESSORS: &[Processor] = &[
    processor("gfx600", &["tahiti"], Gfx6, 0x20, &[T::FAST_FMA]),
    processor("gfx601", &["pitcairn", "verde"], Gfx6, 0x21, &[]),
    processor("gfx602", &["hainan", "oland"], Gfx6, 0x3a, &[]),
    processor("gfx700", &["kaveri"], Gfx7, 0x22, &[]),
    processor("gfx701", &["hawaii"], Gfx7, 0x23, &[T::FAST_FMA]),
    processor("gfx702", &[], Gfx7, 0x24, &[T::FAST_FMA, T::LDS_16_BANKS]),
    processor("gfx703", &["kabini", "mullins"], Gfx7, 0x25, &[T::LDS_16_BANKS]),
    processor("gfx704", &["bonaire"], Gfx7, 0x26, &[]),
    processor("gfx705", &[], Gfx7, 0x3b, &[T::LDS_16_BANKS]),
    processor("gfx801", &["carrizo"], Gfx8, 0x28, &[T::XNACK, T::FAST_FMA, T::UNPACKED_D16]),
    processor("gfx802", &["iceland", "tonga"], Gfx8, 0x29, &[T::SGPR_INIT_BUG, T::UNPACKED_D16]),
    processor("gfx803", &["fiji", "polaris10", "polaris11"], Gfx8, 0x2a, &[T::UNPACKED_D16]),
    processor("gfx805", &["tongapro"], Gfx8, 0x3c, &[T::SGPR_INIT_BUG, T::UNPACKED_D16]),
    processor("gfx810", &["stoney"], Gfx8, 0x2b, &[T::XNACK, T::LDS_16_BANKS]),
    processor("gfx900", &[], Gfx9, 0x2c, &[T::XNACK, T::MAD_MIX]),
    processor("gfx902", &[], Gfx9, 0x2d, &[T::XNACK, T::MAD_MIX]),
    processor("gfx904", &[], Gfx9, 0x2e, &[T::XNACK, T::FMA_MIX]),
    processor("gfx906", &[], Gfx9, 0x2f, &[T::XNACK, T::SRAM_ECC, T::FMA_MIX, T::FMAC, T::DOT]),
    processor("gfx909", &[], Gfx9, 0x31, &[T::XNACK, T::MAD_MIX]),
    processor("gfx90c", &[], Gfx9, 0x32, &[T::XNACK, T::MAD_MIX]),
    processor("gfx9-generic", &[], Gfx9, 0x51, &[T::XNACK, T::GENERIC]),
    processor("gfx1010", &[], Gfx10, 0x33, &[NAVI]),
    processor("gfx1011", &[], Gfx10, 0x34, &[NAVI, T::DOT]),
    processor("gfx1012", &[], Gfx10, 0x35, &[NAVI, T::DOT]),
    processor("gfx1013", &[], Gfx10, 0x42, &[NAVI, T::RAY_TRACING]),
    processor("gfx10-1-generic", &[], Gfx10, 0x52, &[NAVI, T::GENERIC]),
    processor("gfx1030", &[], Gfx10_3, 0x36, &[]),
    processor("gfx1031", &[], Gfx10_3, 0x37, &[]),
    processor("gfx1032", &[], Gfx10_3, 0x38, &[]),
    processor("gfx1033", &[], Gfx10_3, 0x39, &[]),
    processor("gfx1034", &[], Gfx10_3, 0x3e, &[]),
    processor("gfx1035", &[], Gfx10_3, 0x3d, &[]),
    processor("gfx1036", &[], Gfx10_3, 0x45, &[]),
    processor("gfx10-3-generic", &[], Gfx10_3, 0x53, &[T::GENERIC]),
    processor("gfx1100", &[], Gfx11, 0x41, &[T::BIG_VGPR_FILE, T::USER_SGPR_INIT_BUG]),
    processor("gfx1101", &[], Gfx11, 0x46, &[T::BIG_VGPR_FILE]),
    processor("gfx1102", &[], Gfx11, 0x47, &[T::USER_SGPR_INIT_BUG]),
    processor("gfx1103", &[], Gfx11, 0x44, &[]),
    processor("gfx11-generic", &[], Gfx11, 0x54, &[T::GENERIC, T::USER_SGPR_INIT_BUG, T::POINT_SAMPLE_ACCELERATION]),
    processor("gfx1150", &[], Gfx11_5, 0x43, &[T::POINT_SAMPLE_ACCELERATION]),
    processor("gfx1151", &[], Gfx11_5, 0x4a, &[T::BIG_VGPR_FILE, T::POINT_SAMPLE_ACCELERATION]),
    processor("gfx1152", &[], Gfx11_5, 0x55, &[T::POINT_SAMPLE_ACCELERATION]),
    processor("gfx1153", &[], Gfx11_5, 0x58, &[]),
    processor("gfx1200", &[], Gfx12, 0x48, &[T::BIG_VGPR_FILE]),
    processor("gfx1201", &[], Gfx12, 0x4e, &[T::BIG_VGPR_FILE]),
    processor("gfx12-generic", &[], Gfx12, 0x59, &[T::BIG_VGPR_FILE, T::GENERIC]),
];

/// Compute accelerators, whose instruction sets rgcn does not cover.
const ACCELERATORS: &[&str] = &[
    "gfx908",
    "gfx90a",
    "gfx940",
    "gfx941",
    "gfx942",
    "gfx950",
    "gfx9-4-generic",
    "gfx1250",
    "gfx1251",
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProcessorError {
    #[error(
        "'{0}' is a compute accelerator; rgcn supports the graphics processors from gfx600 to gfx1201"
    )]
    Unsupported(String),
    #[error("unknown processor '{name}'{}", suggestion.map(|s| format!("; did you mean '{s}'?")).unwrap_or_default())]
    Unknown { name: String, suggestion: Option<&'static str> },
}

impl Processor {
    pub fn named(name: &str) -> Result<&'static Processor, ProcessorError> {
        let wanted = match name {
            "generic" => "gfx600",
            "generic-hsa" => "gfx700",
            _ => name,
        };
        if let Some(found) =
            PROCESSORS.iter().find(|processor| processor.names().any(|known| known == wanted))
        {
            return Ok(found);
        }
        if ACCELERATORS.contains(&name) {
            return Err(ProcessorError::Unsupported(name.to_owned()));
        }
        let suggestion = closest(name, PROCESSORS.iter().flat_map(Processor::names));
        Err(ProcessorError::Unknown { name: name.to_owned(), suggestion })
    }

    pub fn with_elf_machine(machine: u8) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|processor| processor.elf_machine == machine)
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }
}

/// The candidate that `misspelt` most likely stands for, if any is near.
pub(crate) fn closest(
    misspelt: &str,
    candidates: impl Iterator<Item = &'static str>,
) -> Option<&'static str> {
    const MOST_EDITS: usize = 2;
    let misspelt = misspelt.to_ascii_lowercase();
    // An edit brings in at most one character and drops at most one, which is quick to test.
    let characters = |name: &str| name.bytes().fold(0_u64, |set, byte| set | 1 << (byte % 61));
    let given = characters(&misspelt);
    let is_near = |other: u64| {
        (given & !other).count_ones().max((other & !given).count_ones()) as usize <= MOST_EDITS
    };
    candidates
        .filter(|candidate| candidate.len().abs_diff(misspelt.len()) <= MOST_EDITS)
        .filter(|candidate| is_near(characters(candidate)))
        .map(|candidate| (strsim::osa_distance(&misspelt, candidate), candidate))
        .min_by_key(|&(edits, _)| edits)
        .and_then(|(edits, candidate)| (edits <= MOST_EDITS).then_some(candidate))
}
