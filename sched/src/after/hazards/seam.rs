//! Closing every hazard that one part of a shader can leave open for the next.

use rgcn_isa::Generation::*;
use rgcn_isa::{Inst, Mods, Op, Operand, Target, depctr};

use super::{dependency_wait, idle_move, nop};

/// The instructions to put between two parts. They change no register, and need only v0 and s0 to exist.
pub fn seam(target: &Target) -> Vec<Inst> {
    let (v0, s0) = (Operand::vgpr(0, 1), Operand::sgpr(0, 1));
    let all_writes =
        depctr::VA_VDST | depctr::VA_SDST | depctr::VA_VCC | depctr::SA_SDST | depctr::VM_VSRC;
    match target.generation() {
        Gfx6 | Gfx7 | Gfx8 | Gfx9 => vec![nop(5)],
        Gfx10 => vec![
            idle_move(v0),
            Inst::new(Op::SMovB32, &[Operand::NULL], &[Operand::ZERO], Mods::None),
            dependency_wait(depctr::SA_SDST),
            Inst::new(Op::SWaitcntVscnt, &[], &[Operand::NULL], Mods::Imm(0)),
        ],
        Gfx10_3 => vec![nop(3)],
        // A VALU that reads an SGPR pushes the last lane mask out of the forwarding path.
        Gfx11 | Gfx11_5 => vec![
            dependency_wait(all_writes),
            Inst::new(Op::VXor3B32, &[v0], &[v0, s0, s0], Mods::None),
            dependency_wait(depctr::VA_VDST),
        ],
        // Only a run of `ds_nop` makes the hardware forget which SGPRs a VALU has read.
        Gfx12 => {
            let forget = std::iter::repeat_n(
                Inst::bare(Op::DsNop, Mods::None),
                4 * target.mask_dwords() as usize,
            );
            [idle_move(v0), dependency_wait(all_writes)].into_iter().chain(forget).collect()
        }
    }
}
