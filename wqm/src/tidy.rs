//! Clears away the scaffolding of the wave's graph once registers are assigned: empty blocks,
//! writes of `exec` that nothing sees, and branches round code that is cheaper to run than to skip.

use cranelift_entity::EntityRef;
use rgcn_isa::{self as isa, Format, Op, Target};
use rgcn_mir::{BlockId, Code, CodeBlock, Lanes, Link, MachineInst, MaskOp, Order};

/// Code that costs no more than this, in simple instructions, runs even with no lane active.
const CHEAPER_THAN_A_BRANCH: u32 = 16;

/// How a block ends. Blocks are named by their index before tidying.
#[derive(Clone, Copy, Default)]
struct Exit {
    /// A conditional branch and its target.
    branch: Option<(Op, usize)>,
    next: Option<usize>,
    source: u32,
    /// The first block from here on that does something.
    effective: usize,
    preds: u32,
    new_id: Option<BlockId>,
}

/// The pass, with the buffers that it keeps from one function to the next.
#[derive(Default)]
pub struct Tidier {
    blocks: Vec<CodeBlock>,
    exits: Vec<Exit>,
    kept: Vec<usize>,
}

impl Tidier {
    pub fn tidy(&mut self, code: &mut Code) {
        if code.blocks.len() == 1 && code.blocks[BlockId::new(0)].edges.succs.is_empty() {
            return;
        }
        self.take_blocks(code);
        for block in (0..self.blocks.len()).rev() {
            self.simplify(block, &code.target);
        }
        self.count_preds();
        self.place_blocks(code);
        self.add_branches(code);
    }

    fn take_blocks(&mut self, code: &mut Code) {
        self.blocks.clear();
        self.blocks.extend(code.blocks.values_mut().map(std::mem::take));
        code.blocks.clear();

        // A shader that returns must fall off its last byte, so its return goes to an empty block.
        let very_end = self.blocks.len();
        self.exits.clear();
        for (index, block) in self.blocks.iter_mut().enumerate() {
            let mut exit = Exit { effective: index, ..Exit::default() };
            match block.edges.succs[..] {
                [taken, next] => {
                    let branch = block.insts.pop().expect("two successors need a branch");
                    exit.branch = Some((branch.inst.op, taken.index()));
                    exit.source = branch.source;
                    exit.next = Some(next.index());
                }
                [next] => exit.next = Some(next.index()),
                _ if block.insts.last().is_some_and(|last| ends_wave(last.inst.op)) => {}
                _ => exit.next = Some(very_end),
            }
            self.exits.push(exit);
        }
        self.blocks.push(CodeBlock::default());
        self.exits.push(Exit { effective: very_end, ..Exit::default() });
    }

    /// Later blocks are simplified already.
    fn simplify(&mut self, block: usize, target: &Target) {
        let Some(next) = self.exits[block].next.map(|next| self.exits[next].effective) else {
            return;
        };
        let branch = self.exits[block].branch.map(|(op, to)| (op, self.exits[to].effective));
        let branch = branch.filter(|&(op, to)| {
            to != next && !(op == Op::SCbranchExecz && self.is_cheap_to_run(next, to))
        });

        let next_ignores_exec = self.blocks[next]
            .insts
            .first()
            .is_some_and(|first| is_exec_move(first, target) || first.inst.op == Op::SEndpgm);
        let insts = &mut self.blocks[block].insts;
        if branch.is_none() && next_ignores_exec {
            insts.pop_if(|last| is_exec_move(last, target));
        }

        let does_nothing = insts.is_empty() && branch.is_none() && block > 0;
        let effective = if does_nothing { next } else { block };
        self.exits[block] = Exit { branch, next: Some(next), effective, ..self.exits[block] };
    }

    /// Whether the wave gets from one block to the other quickly and safely with no lane active.
    fn is_cheap_to_run(&self, mut block: usize, end: usize) -> bool {
        let mut cost = 0;
        while block < end {
            for inst in &self.blocks[block].insts {
                cost += cost_with_no_lanes(inst).unwrap_or(CHEAPER_THAN_A_BRANCH + 1);
                if cost > CHEAPER_THAN_A_BRANCH {
                    return false;
                }
            }
            match self.exits[block] {
                Exit { branch: None, next: Some(next), .. } if next > block => block = next,
                _ => return false,
            }
        }
        block == end
    }

    fn count_preds(&mut self) {
        self.kept.clear();
        self.exits[0].preds = 1;
        for block in 0..self.blocks.len() {
            let mut exit = self.exits[block];
            if exit.preds == 0 {
                continue;
            }
            // A back edge was resolved before its header, which may have turned out empty.
            exit.next = exit.next.map(|next| self.exits[next].effective);
            exit.branch = exit.branch.map(|(op, to)| (op, self.exits[to].effective));
            self.exits[block] = exit;
            for succ in exit.next.into_iter().chain(exit.branch.map(|branch| branch.1)) {
                self.exits[succ].preds += 1;
            }
            self.kept.push(block);
        }
    }

    /// Moves the blocks back, joining each to the one before if that is the only way in.
    fn place_blocks(&mut self, code: &mut Code) {
        let mut previous: Option<usize> = None;
        for &index in &self.kept {
            let mut block = std::mem::take(&mut self.blocks[index]);
            let joined = previous.map(|previous| self.exits[previous]).filter(|exit| {
                exit.branch.is_none() && exit.next == Some(index) && self.exits[index].preds == 1
            });
            self.exits[index].new_id = match joined.and_then(|exit| exit.new_id) {
                Some(id) => {
                    code.blocks[id].insts.append(&mut block.insts);
                    code.lists.give_back(block.insts);
                    Some(id)
                }
                None => Some(code.blocks.push(CodeBlock { edges: Default::default(), ..block })),
            };
            let id = self.exits[index].new_id.expect("it has just been placed");
            merge_exec_writes(&mut code.blocks[id].insts, &code.target);
            previous = Some(index);
        }
        for block in self.blocks.drain(..) {
            code.lists.give_back(block.insts);
        }
    }

    fn add_branches(&self, code: &mut Code) {
        let placed = |block: usize| self.exits[block].new_id.expect("a target is kept");
        for (position, &index) in self.kept.iter().enumerate() {
            let (exit, id) = (self.exits[index], placed(index));
            let following = self.kept.get(position + 1).map(|&block| placed(block));
            let Some(mut next) = exit.next.map(placed).filter(|_| following != Some(id)) else {
                continue;
            };

            if let Some((mut op, to)) = exit.branch {
                let mut to = placed(to);
                // The conditional branch should be the one that is usually all that runs.
                if Some(to) == following || (next <= id && to > id) {
                    (op, to, next) = (op.opposite_branch().expect("it has a condition"), next, to);
                }
                add_edge(code, id, to, Some((op, exit.source)));
            }
            let jump = (Some(next) != following).then_some((Op::SBranch, exit.source));
            add_edge(code, id, next, jump);
        }
    }
}

/// Where `exec` is restored only to be narrowed by the last instruction, that one does both.
fn merge_exec_writes(insts: &mut Vec<MachineInst>, target: &Target) {
    const REACH: usize = 12;
    let Some((last, earlier)) = insts.split_last_mut() else { return };
    let (exec, and) = (target.exec(), MaskOp::And.for_target(target));
    let (mask, saved) = match last.inst.op {
        op if op == and && last.inst.def(0) == exec && last.inst.src(0) == exec => {
            (last.inst.src(1), None)
        }
        op if op == MaskOp::AndSaveExec.for_target(target) => {
            (last.inst.src(0), Some(last.inst.def(0)))
        }
        _ => return,
    };
    let ignores_exec = |inst: &MachineInst| {
        let (op, mut operands) = (inst.inst.op, inst.inst.defs().iter().chain(inst.inst.uses()));
        (op.is_salu() || op.is_smem())
            && op.is_plain()
            && inst.flags.is_empty()
            && !operands.any(|operand| operand.overlaps(exec))
    };
    let between = earlier.iter().rev().take(REACH).take_while(|inst| ignores_exec(inst)).count();
    let [.., restore] = &earlier[..earlier.len() - between] else { return };
    let (place, source) = (earlier.len() - between - 1, restore.inst.src(0));
    let is_kept = |inst: &MachineInst| inst.inst.defs().iter().all(|def| !def.overlaps(source));
    if is_exec_move(restore, target)
        && source.is_register()
        && mask != exec
        && saved.is_none_or(|saved| saved == source)
        && earlier[place + 1..].iter().all(is_kept)
    {
        last.inst = isa::Inst::new(and, &[exec], &[source, mask], isa::Mods::None)
            .with_literal(last.inst.literal);
        insts.remove(place);
    }
}

fn is_exec_move(inst: &MachineInst, target: &Target) -> bool {
    inst.inst.op == MaskOp::Move.for_target(target) && inst.inst.def(0) == target.exec()
}

fn add_edge(code: &mut Code, from: BlockId, to: BlockId, branch: Option<(Op, u32)>) {
    code.blocks[from].edges.succs.push(to);
    code.blocks[to].edges.preds.push(from);
    if let Some((op, source)) = branch {
        let inst = isa::Inst::with_imm(op, 0).into();
        let inst = MachineInst { link: Link::Block(to), source, order: Order::WALL, ..inst };
        code.blocks[from].insts.push(inst);
    }
}

fn ends_wave(op: Op) -> bool {
    matches!(op, Op::SEndpgm | Op::SSetpcB64)
}

/// `None` if the instruction does harm, or keeps the wave waiting, even with no lane active.
fn cost_with_no_lanes(inst: &MachineInst) -> Option<u32> {
    let op = inst.inst.op;
    let reads_a_lane = matches!(op, Op::VReadfirstlaneB32 | Op::VReadlaneB32 | Op::VWritelaneB32);
    let is_verbatim = inst.flags.contains(rgcn_mir::InstFlags::VERBATIM);
    if reads_a_lane || is_verbatim || inst.lanes == Lanes::WholeWave || inst.inst.mods.ds().gds {
        return None;
    }
    match op.format() {
        Format::Sopp | Format::Smem | Format::Export | Format::Image => None,
        Format::Sop1 | Format::Sopk if op.is(isa::Props::EFFECTS) => None,
        Format::Ds | Format::Buffer | Format::Tbuffer => Some(4),
        Format::Flat | Format::Global | Format::Scratch => Some(4),
        _ => Some(1),
    }
}
