//! LLVM's names for physical registers, register classes and subregisters.

use std::fmt::{self, Display};
use std::ops::Range;

use rgcn_isa::Operand;

use crate::Bank;

const SPECIAL: [(&str, Operand); 21] = [
    ("vcc", Operand::VCC),
    ("vcc_lo", Operand::VCC_LO),
    ("vcc_hi", Operand::VCC_HI),
    ("exec", Operand::EXEC),
    ("exec_lo", Operand::EXEC_LO),
    ("exec_hi", Operand::EXEC_HI),
    ("m0", Operand::M0),
    ("scc", Operand::SCC),
    ("sgpr_null", Operand::NULL),
    ("sgpr_null64", Operand::NULL),
    ("noreg", Operand::OFF),
    ("flat_scr", Operand::FLAT_SCRATCH),
    ("flat_scr_lo", Operand::FLAT_SCRATCH.dword(0)),
    ("flat_scr_hi", Operand::FLAT_SCRATCH.dword(1)),
    ("src_shared_base", Operand::SHARED_BASE),
    ("src_shared_limit", Operand::SHARED_LIMIT),
    ("src_private_base", Operand::PRIVATE_BASE),
    ("src_private_limit", Operand::PRIVATE_LIMIT),
    ("src_vccz", Operand::VCCZ),
    ("src_execz", Operand::EXECZ),
    ("lds_direct", Operand::LDS_DIRECT),
];

/// Each file's prefix, first register and size.
const FILES: [(&str, Operand, u32); 3] = [
    ("sgpr", Operand::sgpr(0, 1), 106),
    ("vgpr", Operand::vgpr(0, 1), 256),
    ("ttmp", Operand::ttmp(0, 1), 16),
];

/// The numbers in `sub2_sub3` or `vgpr4_vgpr5`, which must be consecutive.
pub fn numbered(text: &str, prefix: &str) -> Option<Range<u32>> {
    let mut numbers =
        text.split('_').map(|part| part.strip_prefix(prefix)?.parse::<u16>().ok().map(u32::from));
    let first = numbers.next()??;
    numbers.try_fold(first..first + 1, |range, next| {
        (next? == range.end).then_some(first..range.end + 1)
    })
}

pub fn display_numbered(prefix: &str, numbers: Range<u32>) -> impl Display {
    fmt::from_fn(move |f| {
        numbers.clone().try_for_each(|number| {
            write!(f, "{}{prefix}{number}", if number > numbers.start { "_" } else { "" })
        })
    })
}

pub fn parse_physical(name: &str) -> Option<Operand> {
    if let Some(&(_, special)) = SPECIAL.iter().find(|(known, _)| *known == name) {
        return Some(special);
    }
    let whole = name.trim_end_matches("_lo16").trim_end_matches("_hi16");
    FILES.iter().find_map(|&(prefix, first, count)| {
        let range =
            numbered(whole, prefix).filter(|range| range.end <= count && range.len() <= 32)?;
        Some(first.dword(range.start).with_dwords(range.len() as u32))
    })
}

pub fn display_physical(operand: Operand) -> impl Display {
    fmt::from_fn(move |f| {
        let exact = SPECIAL.iter().find(|(_, special)| *special == operand);
        if let Some((name, _)) =
            exact.or(SPECIAL.iter().find(|(_, special)| special.index() == operand.index()))
        {
            return write!(f, "${name}");
        }
        let is_in = |&&(_, first, count): &&(&str, Operand, u32)| {
            first.with_dwords(1).index() <= operand.index()
                && operand.index() < first.index() + count
        };
        match FILES.iter().find(is_in) {
            Some(&(prefix, first, _)) => {
                let start = operand.index() - first.index();
                write!(f, "${}", display_numbered(prefix, start..start + operand.dwords()))
            }
            None => write!(f, "$register{}", operand.index()),
        }
    })
}

/// The bank and the dwords of a class such as `sreg_64_xexec`.
pub fn parse_class(name: &str) -> Option<(Bank, u32)> {
    let mut words = name.trim_start_matches("ccr_").split('_');
    let bank = match words.next()? {
        "sgpr" | "sreg" => Bank::Scalar,
        "vgpr" | "vreg" => Bank::Vector,
        "wwm" => Bank::WholeWave,
        _ => return None,
    };
    let bits: u32 = words.next()?.parse().ok().filter(|bits| (16..=1024).contains(bits))?;
    Some((bank, bits.div_ceil(32)))
}

pub fn display_class(bank: Bank, dwords: u32) -> impl Display {
    let prefix = match bank {
        Bank::Scalar => "sgpr",
        Bank::Vector if dwords == 1 => "vgpr",
        Bank::Vector => "vreg",
        Bank::WholeWave => "wwm",
    };
    fmt::from_fn(move |f| write!(f, "{prefix}_{}", 32 * dwords))
}
