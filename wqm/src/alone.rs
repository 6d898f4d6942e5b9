//! The passes on code that did not come through [`Masks`](crate::Masks), such as a test's.

use rgcn_isa::{self as isa, Format, ImageKind, ImageParts, Props};
use rgcn_mir::{BlockId, Code, Lanes, MachineInst, Reserved, Spaces, Stage};

use crate::Tidier;
use crate::modes::{QuadRegion, needs_helpers, switch_modes};

/// Gives unmarked instructions the lanes that their operations need, finds registers for the masks
/// and the end of whole quad mode, and then puts in the switches.
pub fn switch_modes_alone(code: &mut Code) -> Result<(), &'static str> {
    if code.interface.stage == Stage::Pixel {
        let insts = code.blocks.values_mut().flat_map(|block| &mut block.insts);
        insts
            .filter(|inst| inst.lanes == Lanes::Any)
            .for_each(|inst| inst.lanes = usual_lanes(inst));
    }
    let region = end_of_quads(code).map(|last| QuadRegion { last });

    let sgprs =
        code.insts().flat_map(|inst| inst.inst.operands()).filter(|operand| operand.is_sgpr());
    let end = sgprs.map(|operand| operand.indices().end as u32).max().unwrap_or(0);
    let first = end.max(code.interface.argument_sgprs.into()).next_multiple_of(2);
    if first + 4 > code.target.addressable_sgprs() {
        return Err("no SGPRs are left to save `exec` in");
    }
    let mask = |first| isa::Operand::sgpr(first, code.target.mask_dwords());
    code.reserved[Reserved::LiveMask as usize] = region.map(|_| mask(first));
    code.reserved[Reserved::SavedExec as usize] = Some(mask(first + 2));
    switch_modes(code, region);
    Ok(())
}

/// Takes out the jumps, which tidying puts back, and then tidies.
pub fn tidy_alone(code: &mut Code) -> Result<(), &'static str> {
    for (id, block) in &mut code.blocks {
        block.insts.pop_if(|last| last.inst.op == isa::Op::SBranch);
        let mut insts = block.insts.iter().map(|inst| inst.inst.op);
        let forks = block.edges.succs.len() > 1;
        let has_condition =
            !forks || insts.next_back().and_then(isa::Op::opposite_branch).is_some();
        if block.edges.succs.len() > 2 || !has_condition || insts.any(|op| op.is(Props::BRANCH)) {
            return Err(
                "`tidy` needs each block's branches to come last, and to match its successors",
            );
        }
        if id.as_u32() > 0 && block.edges.preds.iter().all(|&pred| pred >= id) {
            return Err("`tidy` needs each block to be reached from an earlier one");
        }
    }
    Tidier::default().tidy(code);
    Ok(())
}

fn usual_lanes(inst: &MachineInst) -> Lanes {
    let op = inst.inst.op;
    let writes_memory =
        op.is(Props::STORES | Props::ATOMIC) && inst.order.writes != Spaces::PRIVATE;
    if writes_memory || op.format() == Format::Export {
        Lanes::Exact
    } else if op.as_image().is_some_and(takes_derivatives) {
        Lanes::QuadOperands
    } else {
        Lanes::Any
    }
}

fn takes_derivatives((kind, parts): (ImageKind, ImageParts)) -> bool {
    let has_level =
        parts.intersects(ImageParts::L | ImageParts::LZ | ImageParts::D | ImageParts::CD);
    matches!(kind, ImageKind::Sample | ImageKind::Gather4 | ImageKind::GetLod) && !has_level
}

/// The first block, from the last that needs helpers on, that is outside all branches and loops.
fn end_of_quads(code: &Code) -> Option<BlockId> {
    let has_need =
        |id: &BlockId| code.blocks[*id].insts.iter().any(|inst| needs_helpers(inst.lanes));
    let last = code.blocks.keys().rev().find(has_need)?;
    let mut reach = BlockId::from_u32(0);
    let found = code.blocks.iter().find(|&(id, block)| {
        let is_in_loop = block.edges.preds.iter().any(|&pred| pred >= id);
        let is_enclosed = reach > id || is_in_loop;
        let after_latches =
            block.edges.preds.iter().map(|pred| BlockId::from_u32(pred.as_u32() + 1));
        reach = block.edges.succs.iter().copied().chain(after_latches).fold(reach, Ord::max);
        id >= last && !is_enclosed
    });
    found.map(|(id, _)| id).or(code.blocks.keys().next_back())
}
