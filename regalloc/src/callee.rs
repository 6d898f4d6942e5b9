//! What a function that is called has to leave as it found it.
//!
//! It calls nothing itself, so it simply keeps out of the registers that its caller relies on. Only
//! the VGPRs that it writes in inactive lanes are saved and restored.

use rgcn_isa::Op;
use rgcn_mir::{Block, Callee, Function, Location, Opcode, Stage};

use crate::registers::RegSet;

/// Whether the block ends by going back to the caller.
pub fn returns(function: &Function, block: &Block) -> bool {
    let is_return = |opcode| matches!(opcode, Opcode::Return | Opcode::Hardware(Op::SSetpcB64));
    function.interface.stage == Stage::Callable
        && block.insts.last().is_some_and(|last| is_return(last.opcode))
}

/// The registers that no value may be put in.
pub fn preserved(function: &Function) -> RegSet {
    if function.interface.stage != Stage::Callable {
        return RegSet::EMPTY;
    }
    let callee = function.interface.callee;
    let stack = RegSet::from_iter([Location(Callee::STACK_POINTER.index() as u16)]);
    let descriptor = match function.target.uses_flat_scratch() {
        true => RegSet::EMPTY,
        false => RegSet::range(callee.scratch_descriptor..callee.scratch_descriptor + 4),
    };
    if !function.blocks.values().any(|block| returns(function, block)) {
        return stack | descriptor;
    }

    (0..Location::vgpr(256).0)
        .map(Location)
        .filter(|&location| callee.keeps(location))
        .collect::<RegSet>()
        | descriptor
}
