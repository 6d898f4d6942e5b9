//! What LLVM's name for an instruction says about it.

use rgcn_isa::{
    self as isa, Addressing, Delivery, Dpp, Dpp8, Export, Format, Generation, Memory, Mods, Op,
    Props, Sdwa, Select, Unused, Valu, ops_named,
};

use super::error;
use super::line::{Line, Token};
use crate::{Order, Spaces};

/// Endings of LLVM's names, which say which variant of an operation is meant.
const SUFFIXES: [&str; 37] = [
    "e32",
    "e64",
    "dpp",
    "dpp8",
    "sdwa",
    "offset",
    "offen",
    "idxen",
    "bothen",
    "addr64",
    "lds",
    "tfe",
    "saddr",
    "svs",
    "st",
    "imm",
    "sgpr",
    "rtn",
    "done",
    "row",
    "nsa",
    "sa",
    "exact",
    "term",
    "soft",
    "return",
    "ci",
    "ec",
    "nosdst",
    "fake16",
    "t16",
    "16bank",
    "twoaddr",
    "threeaddr",
    "w32",
    "w64",
    "inreg",
];

pub const ADDRESSINGS: [&str; 5] = ["offset", "offen", "idxen", "bothen", "addr64"];

/// LLVM's names mostly follow gfx9's.
pub fn base_name(op: Op) -> &'static str {
    if op.opcode(Generation::Gfx9).is_some() { op.name_in(Generation::Gfx9) } else { op.name() }
}

/// The operation that a name begins with, and the words after that.
pub fn split_name(name: &str) -> Option<(Op, Vec<&str>)> {
    let (mut base, mut suffixes) = (name, Vec::new());
    loop {
        if let Some(op) = ops_named(base).min_by_key(|&op| base_name(op) != base) {
            return Some((op, suffixes));
        }
        let (shorter, suffix) = base.rsplit_once('_')?;
        let is_numbered =
            |prefix| suffix.strip_prefix(prefix).is_some_and(|digits| digits.parse::<u8>().is_ok());
        if !(SUFFIXES.contains(&suffix) || is_numbered("gfx") || is_numbered("v")) {
            return None;
        }
        suffixes.push(suffix);
        base = shorter;
    }
}

/// The order that an operation has unless a note says otherwise.
pub fn usual_order(op: Op) -> Order {
    let spaces = match op.format() {
        Format::Export => return Order::writing(Spaces::OUTPUT),
        _ if op.is(Props::EFFECTS | Props::WRITES_EXEC | Props::BRANCH | Props::JUMPS) => {
            return Order::WALL;
        }
        Format::Smem if !op.is(Props::STORES | Props::ATOMIC) => return Order::FREE,
        Format::Ds => Spaces::LDS,
        Format::Scratch => Spaces::PRIVATE,
        Format::Flat => Spaces::GLOBAL | Spaces::LDS | Spaces::PRIVATE,
        _ => Spaces::GLOBAL,
    };
    match op.props() {
        props if props.intersects(Props::STORES | Props::ATOMIC) => Order::writing(spaces),
        props if props.contains(Props::LOADS) && op.format() != Format::Ldsdir => {
            Order::reading(spaces)
        }
        _ => Order::FREE,
    }
}

/// The modifiers that a name's endings imply.
pub fn named_mods(op: Op, has: impl Fn(&str) -> bool) -> Mods {
    if has("sdwa") {
        Mods::Sdwa(
            Valu::NONE,
            Sdwa { dst: Select::Dword, unused: Unused::Pad, src: [Select::Dword; 2] },
        )
    } else if has("dpp") {
        Mods::Dpp(Valu::NONE, Dpp::new(0, 15, 15, false))
    } else if has("dpp8") {
        Mods::Dpp8(Valu::NONE, Dpp8::new(0, false))
    } else if op.format() == Format::Export {
        Export { done: has("done"), row: has("row"), ..Export::default() }.into()
    } else if op.is_vmem() && op.format() != Format::Image {
        const KINDS: [Addressing; 5] = [
            Addressing::None,
            Addressing::Offen,
            Addressing::Idxen,
            Addressing::Both,
            Addressing::Addr64,
        ];
        let addressing = KINDS[ADDRESSINGS.iter().position(|&name| has(name)).unwrap_or(0)];
        let delivery = if has("lds") {
            Delivery::Lds
        } else if has("tfe") {
            Delivery::Tfe
        } else {
            Delivery::Registers
        };
        Memory { addressing, delivery, ..Memory::default() }.into()
    } else if op.is(Props::GDS) {
        isa::Ds { offset: 0, gds: true }.into()
    } else {
        Mods::None
    }
}

/// Pseudo-instructions that emit nothing and mean nothing to rgcn.
pub fn is_marker(line: &Line) -> bool {
    const MARKERS: [&str; 14] = [
        "}",
        "BUNDLE",
        "IMPLICIT_DEF",
        "KILL",
        "DBG_VALUE",
        "DBG_LABEL",
        "CFI_INSTRUCTION",
        "EH_LABEL",
        "GC_LABEL",
        "LIFETIME_START",
        "LIFETIME_END",
        "WAVE_BARRIER",
        "SCHED_BARRIER",
        "SI_MASKED_UNREACHABLE",
    ];
    let is_comment =
        |text: &Token| text.to_string().starts_with("&\";") && !text.to_string().contains("\\0A");
    MARKERS.contains(&line.opcode.as_str())
        || (line.opcode == "INLINEASM" && line.operands.first().is_some_and(is_comment))
}

pub fn unsupported(line: &Line) -> rgcn_frontend::Diagnostic {
    error(line.offset, format!("rgcn has no machine instruction {}", line.opcode))
}
