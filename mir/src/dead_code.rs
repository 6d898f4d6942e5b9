//! Removes instructions whose results nothing needs, cycles of phis included.

use cranelift_entity::EntityRef;

use crate::{BlockId, Function, Inst, InstFlags, Kind, Opcode};

#[derive(Default)]
pub struct DeadCode {
    needed: Vec<bool>,
    /// For each result of an instruction that seemed dead, its index in `doubtful`.
    doubt: Vec<u32>,
    /// Instructions that seemed dead when the sweep passed them: a back edge may yet need them.
    doubtful: Vec<(BlockId, u32, Verdict)>,
    revived: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Dead,
    Needed,
}

const NO_DOUBT: u32 = u32::MAX;

impl DeadCode {
    pub fn remove(&mut self, function: &mut Function) {
        self.needed.clear();
        self.needed.resize(function.banks.len(), false);
        self.doubt.clear();
        self.doubtful.clear();

        for (id, block) in function.blocks.iter().rev() {
            let mut holds_glue = false;
            for (index, inst) in block.insts.iter().enumerate().rev() {
                if holds_glue || self.is_needed(function, inst) {
                    self.need_uses(function, inst);
                    holds_glue = inst.flags.contains(InstFlags::GLUED);
                } else {
                    self.add_doubt(function, id, index);
                }
            }
        }
        while let Some(doubt) = self.revived.pop() {
            self.revive(function, doubt as usize);
        }
        self.sweep(function);
    }

    #[inline]
    fn is_needed(&self, function: &Function, inst: &Inst) -> bool {
        let defs = function.defs(inst);
        let has_needed_result = defs.iter().any(|def| match def.kind() {
            Kind::Reg(reg) => self.needed[reg.index()],
            Kind::Fixed(operand) => operand.is_register(),
            Kind::Reserved(_) => true,
            _ => false,
        });
        has_needed_result || has_effects(inst)
    }

    #[inline]
    fn need_uses(&mut self, function: &Function, inst: &Inst) {
        for reg in function.uses(inst).iter().filter_map(|operand| operand.as_reg()) {
            self.needed[reg.index()] = true;
            if let Some(&doubt) = self.doubt.get(reg.index())
                && doubt != NO_DOUBT
            {
                self.revived.push(doubt);
            }
        }
    }

    fn add_doubt(&mut self, function: &Function, block: BlockId, index: usize) {
        self.doubt.resize(function.banks.len(), NO_DOUBT);
        let inst = &function.blocks[block].insts[index];
        for reg in function.defs(inst).iter().filter_map(|operand| operand.as_reg()) {
            self.doubt[reg.index()] = self.doubtful.len() as u32;
        }
        self.doubtful.push((block, index as u32, Verdict::Dead));
    }

    fn revive(&mut self, function: &Function, doubt: usize) {
        let (block, index, verdict) = self.doubtful[doubt];
        if verdict == Verdict::Needed {
            return;
        }
        self.doubtful[doubt].2 = Verdict::Needed;
        let inst = &function.blocks[block].insts[index as usize];
        self.need_uses(function, inst);

        let before = self.doubtful.get(doubt + 1).map(|&(block, index, _)| (block, index + 1));
        if inst.flags.contains(InstFlags::GLUED) && before == Some((block, index)) {
            self.revived.push(doubt as u32 + 1);
        }
    }

    fn sweep(&mut self, function: &mut Function) {
        self.doubtful.retain(|&(_, _, verdict)| verdict == Verdict::Dead);
        for dead in self.doubtful.chunk_by(|a, b| a.0 == b.0) {
            let mut indices = dead.iter().rev().map(|&(_, index, _)| index).peekable();
            let mut count = 0;
            function.blocks[dead[0].0].insts.retain(|_| {
                count += 1;
                indices.next_if_eq(&(count - 1)).is_none()
            });
        }
    }
}

/// Whether it stays even if nothing reads its results.
fn has_effects(inst: &Inst) -> bool {
    use rgcn_isa::Props;
    const VISIBLE: Props = Props::WRITES_EXEC
        .union(Props::WRITES_M0)
        .union(Props::STORES)
        .union(Props::ATOMIC)
        .union(Props::BRANCH)
        .union(Props::JUMPS)
        .union(Props::EFFECTS);

    let is_structural = match inst.opcode {
        Opcode::Entry | Opcode::Fork | Opcode::Return => true,
        // A scalar compare has no result but SCC, which only a glued instruction reads.
        Opcode::Hardware(op) => {
            op.is(VISIBLE) || (inst.def_count == 0 && !op.is(Props::WRITES_SCC))
        }
        _ => inst.def_count == 0,
    };
    is_structural || !inst.order.writes.is_empty()
}
