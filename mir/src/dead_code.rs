//! Removes instructions whose results nothing needs, cycles of phis included.

use crate::{BlockId, Function, Inst, InstFlags, Kind, Opcode, Operand};

#[derive(Default)]
pub struct DeadCode {
    /// For each register: [`UNREAD`], [`NEEDED`], or the index in `doubtful` of its definition.
    states: Vec<u32>,
    /// Instructions that seemed dead when the sweep passed them: a back edge may yet need them.
    doubtful: Vec<(BlockId, u32, Verdict)>,
    revived: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Dead,
    Needed,
}

const UNREAD: u32 = u32::MAX - 1;
const NEEDED: u32 = u32::MAX;

#[inline(always)]
fn need(uses: &[Operand], states: &mut [u32], revived: &mut Vec<u32>) {
    for source in uses {
        if let Some(state) = states.get_mut(source.reg_index())
            && let doubt @ ..UNREAD = std::mem::replace(state, NEEDED)
        {
            std::hint::cold_path();
            revived.push(doubt);
        }
    }
}

impl DeadCode {
    #[inline(never)]
    pub fn remove(&mut self, function: &mut Function) {
        self.states.clear();
        self.states.resize(function.banks.len(), UNREAD);
        self.doubtful.clear();

        let (states, pool) = (&mut self.states[..], &function.operands[..]);
        for (id, block) in function.blocks.iter().rev() {
            let mut holds_glue = false;
            for (index, inst) in block.insts.iter().enumerate().rev() {
                let (defs, uses) = inst.operands_in(pool);
                let is_read = |def: &Operand| states.get(def.reg_index()) == Some(&NEEDED);
                if defs.iter().any(is_read) || holds_glue || has_effects(inst, defs) {
                    need(uses, states, &mut self.revived);
                    holds_glue = inst.flags.contains(InstFlags::GLUED);
                    continue;
                }
                for def in defs {
                    if let Some(state) = states.get_mut(def.reg_index()) {
                        *state = self.doubtful.len() as u32;
                    }
                }
                self.doubtful.push((id, index as u32, Verdict::Dead));
            }
        }
        while let Some(doubt) = self.revived.pop() {
            self.revive(function, doubt as usize);
        }
        self.sweep(function);
    }

    fn revive(&mut self, function: &Function, doubt: usize) {
        let (block, index, verdict) = self.doubtful[doubt];
        if verdict == Verdict::Needed {
            return;
        }
        self.doubtful[doubt].2 = Verdict::Needed;
        let inst = &function.blocks[block].insts[index as usize];
        need(function.uses(inst), &mut self.states, &mut self.revived);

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
#[inline(never)]
fn has_effects(inst: &Inst, defs: &[Operand]) -> bool {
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
    let writes_state = |def: &Operand| match def.kind() {
        Kind::Fixed(operand) => operand.is_register(),
        kind => matches!(kind, Kind::Reserved(_)),
    };
    is_structural || defs.iter().any(writes_state) || !inst.order.writes.is_empty()
}
