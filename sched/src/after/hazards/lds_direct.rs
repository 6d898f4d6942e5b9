//! From gfx11, a parameter load can write its VGPR while an earlier instruction still uses it.

use rgcn_isa::{Format, Generation, Inst, Op, Operand, Props, Target, depctr};
use rgcn_mir::{BlockId, Code, InstFlags};

use super::{dependency_wait, drains};
use crate::after::flow::Edits;

/// The largest `wait_vdst`, which waits for nothing.
const NO_VALU_WAIT: u8 = 15;
/// On gfx12, the bit that spares the wait for vector memory reads.
const NO_VMEM_WAIT: u8 = 16;
/// How many instructions and blocks one search may pass before it assumes the worst.
const BUDGET: u32 = 200;

pub fn run(code: &mut Code, edits: &mut Edits) {
    for block in code.blocks.keys() {
        for index in 0..code.blocks[block].insts.len() {
            let machine = &code.blocks[block].insts[index];
            if machine.inst.op.format() != Format::Ldsdir
                || machine.flags.contains(InstFlags::VERBATIM)
            {
                continue;
            }
            let mut search = Search {
                code,
                vgpr: machine.inst.def(0),
                budget: BUDGET,
                valu_wait: NO_VALU_WAIT,
                vmem_is_reading: false,
            };
            search.back_from(
                block,
                index,
                Path { valus: 0, has_trans: false, valus_are_open: true, vmem_is_open: true },
            );
            let Search { valu_wait, vmem_is_reading, .. } = search;
            let mut interp = machine.inst.mods.interp();
            interp.wait = valu_wait;
            match (code.target.since(Generation::Gfx12), vmem_is_reading) {
                (true, false) => interp.wait |= NO_VMEM_WAIT,
                (false, true) => edits.insert(index, dependency_wait(depctr::VM_VSRC)),
                _ => {}
            }
            code.blocks[block].insts[index].inst.mods = interp.into();
        }
        edits.apply(&mut code.blocks[block].insts);
    }
}

/// What lies between the load and the place that a search has reached.
#[derive(Clone, Copy)]
struct Path {
    valus: u8,
    /// Transcendental operations finish out of order, so that counting does not work.
    has_trans: bool,
    valus_are_open: bool,
    vmem_is_open: bool,
}

struct Search<'a> {
    code: &'a Code,
    vgpr: Operand,
    budget: u32,
    valu_wait: u8,
    vmem_is_reading: bool,
}

impl Search<'_> {
    fn back_from(&mut self, block: BlockId, end: usize, mut path: Path) {
        let code = self.code;
        for machine in code.blocks[block].insts[..end].iter().rev() {
            if !self.spend(path) || !self.pass(&machine.inst, &code.target, &mut path) {
                return;
            }
        }
        for &predecessor in &code.blocks[block].edges.preds {
            if self.spend(path) {
                self.back_from(predecessor, code.blocks[predecessor].insts.len(), path);
            }
        }
    }

    fn spend(&mut self, path: Path) -> bool {
        if self.budget == 0 {
            self.valu_wait = if path.valus_are_open { 0 } else { self.valu_wait };
            self.vmem_is_reading |= path.vmem_is_open;
            return false;
        }
        self.budget -= 1;
        true
    }

    /// Goes back over an instruction, and says whether anything before it can matter.
    #[inline]
    fn pass(&mut self, inst: &Inst, target: &Target, path: &mut Path) -> bool {
        let op = inst.op;
        let uses_vgpr = || inst.operands().iter().any(|operand| operand.overlaps(self.vgpr));
        if op.is_valu() {
            path.has_trans |= op.is(Props::TRANS);
            if path.valus_are_open && uses_vgpr() {
                self.valu_wait = self.valu_wait.min(if path.has_trans { 0 } else { path.valus });
                path.valus_are_open = false;
            }
            path.valus += 1;
            path.valus_are_open &= path.valus < NO_VALU_WAIT;
            path.vmem_is_open = false;
        } else if op.is_vmem() || op.is_ds() {
            self.vmem_is_reading |= path.vmem_is_open && uses_vgpr();
            path.valus_are_open = false;
        } else if op.format() == Format::Ldsdir {
            path.vmem_is_open &=
                !target.since(Generation::Gfx12) || inst.mods.interp().wait & NO_VMEM_WAIT != 0;
        } else {
            let is_full_wait = op == Op::SWaitcnt && inst.mods.imm() == 0;
            path.valus_are_open &= op != Op::Exp && !drains(inst, depctr::VA_VDST);
            path.vmem_is_open &= op != Op::Exp && !is_full_wait && !drains(inst, depctr::VM_VSRC);
        }
        path.valus_are_open || path.vmem_is_open
    }
}
