//! Hard clauses: `s_clause` keeps other waves from coming between accesses that are likely to share cache lines.

use rgcn_isa::{Format, Generation, Inst, Mods, Op, Operand, Props, Target};
use rgcn_mir::{Code, InstFlags, MachineInst};

use super::flow::Edits;

/// What the members of one clause have in common.
#[derive(PartialEq)]
struct Kind {
    format: Format,
    direction: Props,
    base: Operand,
}

fn kind(machine: &MachineInst, target: &Target) -> Option<Kind> {
    let (inst, op) = (&machine.inst, machine.inst.op);
    let allowed =
        if target.since(Generation::Gfx11) { Props::LOADS | Props::STORES } else { Props::LOADS };
    if !op.is(allowed) || machine.flags.contains(InstFlags::VERBATIM) {
        return None;
    }
    let (format, base) = match op.format() {
        // Loads from different pointers tend to be descriptors from one table.
        Format::Smem => {
            (Format::Smem, if inst.src(0).dwords() == 4 { inst.src(0) } else { Operand::OFF })
        }
        Format::Buffer | Format::Tbuffer => (Format::Buffer, inst.src(2)),
        Format::Image
            if target.generation() == Generation::Gfx10 && inst.image_addresses().len() > 1 =>
        {
            return None;
        }
        Format::Image if op.is_bvh() || op == Op::ImageMsaaLoad => return None,
        Format::Image => (Format::Image, inst.src(1)),
        format @ (Format::Flat | Format::Global | Format::Scratch) => (format, Operand::OFF),
        _ => return None,
    };
    Some(Kind {
        format,
        direction: op.props() & (Props::LOADS | Props::STORES | Props::SAMPLES),
        base,
    })
}

/// Run it after waits and hazard remedies are in place: each of them ends a clause.
pub fn form(code: &mut Code, edits: &mut Edits) {
    let target = code.target;
    if !target.has_clauses() {
        return;
    }
    let longest = if target.since(Generation::Gfx11) { 32 } else { 63 };
    for block in code.blocks.values_mut() {
        let mut start = 0;
        while start < block.insts.len() {
            let Some(first) = kind(&block.insts[start], &target) else {
                start += 1;
                continue;
            };
            let members = block.insts[start..].iter().take(longest);
            let length =
                members.take_while(|member| kind(member, &target).as_ref() == Some(&first)).count();
            if length > 1 {
                let clause = Inst::with_imm(Op::SClause, length as u16 - 1);
                match block.insts[..start].last_mut().filter(|before| is_spacer(before)) {
                    Some(spacer) => spacer.inst = clause,
                    None => edits.insert(start, clause),
                }
            }
            start += length;
        }
        edits.apply(&mut block.insts);
    }
}

/// Whether it is only there to keep two instructions apart, which `s_clause` does as well.
fn is_spacer(machine: &MachineInst) -> bool {
    machine.inst.op == Op::SNop
        && machine.inst.mods == Mods::Imm(0)
        && machine.order == rgcn_mir::Order::FREE
        && machine.flags.is_empty()
}
