//! [`Code`] as text, and back.

mod read;
mod write;

use std::collections::HashMap;

use rgcn_isa::{self as isa, Op, Props, Target};

use crate::text::line::{Line, Term};
use crate::text::operation::Operation;

/// The text that code was read from, so that what a pass leaves alone is printed as it was written.
#[derive(Default)]
pub struct Originals {
    /// By source offset: an instruction's text, and what that was read as.
    lines: HashMap<u32, (String, isa::Inst)>,
    blocks: Vec<OriginalBlock>,
}

struct OriginalBlock {
    number: u32,
    label: String,
    live_ins: Option<String>,
    /// The lines that are no instructions, with their offsets.
    markers: Vec<(u32, String)>,
}

/// A spill is printed as LLVM's pseudo-instruction, followed by the operands of the real one.
fn write_spill(mut line: Line, inst: &isa::Inst) -> Line {
    let (bank, is_save, slot) = match inst.op {
        Op::VWritelaneB32 | Op::VReadlaneB32 => {
            ('S', inst.op == Op::VWritelaneB32, inst.src(1).as_int().unwrap_or(0))
        }
        op => ('V', op.is(Props::STORES), i64::from(inst.mods.memory().offset / 4)),
    };
    line.opcode = format!("SI_SPILL_{bank}32_{}", if is_save { "SAVE" } else { "RESTORE" });
    line.operands.insert(usize::from(is_save), Term::Other(format!("%stack.{slot}")).into());
    line
}

fn read_spill(name: &str, line: &Line, target: &Target) -> Option<Operation> {
    let mut real = line.clone();
    real.operands
        .retain(|token| !matches!(&token.term, Term::Other(text) if text.starts_with("%stack.")));
    let has_base = real
        .operands
        .iter()
        .any(|token| matches!(token.term, Term::Physical(base) if base.is_sgpr()));
    let (family, addressing) = match target.uses_flat_scratch() {
        true => ("SCRATCH", if has_base { "SADDR" } else { "ST" }),
        false => ("BUFFER", "OFFSET"),
    };
    real.opcode = match name.strip_prefix("SI_SPILL_")? {
        "S32_SAVE" => "V_WRITELANE_B32".to_owned(),
        "S32_RESTORE" => "V_READLANE_B32".to_owned(),
        "V32_SAVE" => format!("{family}_STORE_DWORD_{addressing}"),
        "V32_RESTORE" => format!("{family}_LOAD_DWORD_{addressing}"),
        _ => return None,
    };
    Operation::read(&real, target).ok()?
}
