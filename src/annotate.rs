//! A function's instructions with what someone tuning it wants to know about each.

use rgcn_frontend::EntityRef;
use rgcn_isa::{Op, Operand, Props, Target};
use rgcn_mir::{Code, InstFlags, Link, MachineInst};

/// The code of one function, from [`Options::annotate`](crate::Options::annotate).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotated {
    /// In the order of the listing.
    pub instructions: Vec<AnnotatedInstruction>,
    /// For one wave on each SIMD, then two and so on, the most VGPRs that allow it.
    pub vgpr_steps: Vec<u32>,
    /// The same for SGPRs, apart from `vcc` and its kin.
    pub sgpr_steps: Vec<u32>,
}

/// One line of an [`Annotated`] function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AnnotatedInstruction {
    /// Its assembly. A branch names its target as `BB` and the block's number.
    pub text: String,
    /// The number of its block.
    pub block: usize,
    /// How many loops it is in.
    pub loop_depth: u32,
    /// The offset in the IR's text of what it was made from, if it has one such origin.
    pub source_offset: Option<usize>,
    /// The VGPRs that it writes or that hold a value which is read later.
    pub live_vgprs: u32,
    /// The same for SGPRs.
    pub live_sgprs: u32,
    /// Whether it moves a value to or from a spill slot.
    pub is_spill: bool,
    /// Whether it waits for memory.
    pub is_wait: bool,
}

/// One bit for each register index, SGPRs in the first two words and VGPRs in the last four.
#[derive(Clone, Copy, Default, PartialEq)]
struct Registers([u64; Operand::INDICES / 64]);

impl Registers {
    fn set(&mut self, operand: Operand, is_live: bool) {
        for index in operand.indices().filter(|_| operand.is_vgpr() || operand.is_sgpr()) {
            let word = &mut self.0[index / 64];
            *word = *word & !(1 << (index % 64)) | u64::from(is_live) << (index % 64);
        }
    }

    fn union(self, other: &Registers) -> Registers {
        Registers(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// Turns what is live after an instruction into what is live before it.
    fn step_back(&mut self, machine: &MachineInst, target: &Target) {
        machine.inst.for_each_write(target, |written| self.set(written, false));
        machine.inst.for_each_read(target, |read| self.set(read, true));
    }

    fn count(words: &[u64]) -> u32 {
        words.iter().map(|word| word.count_ones()).sum()
    }
}

/// What is live at the end of each block, along the paths that the wave takes.
fn live_out(code: &Code) -> Vec<Registers> {
    let mut live_in = vec![Registers::default(); code.blocks.len()];
    let mut live_out = live_in.clone();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (id, block) in code.blocks.iter().rev() {
            let mut live = block
                .edges
                .succs
                .iter()
                .fold(Registers::default(), |live, next| live.union(&live_in[next.index()]));
            live_out[id.index()] = live;
            block.insts.iter().rev().for_each(|machine| live.step_back(machine, &code.target));
            has_changed |= std::mem::replace(&mut live_in[id.index()], live) != live;
        }
    }
    live_out
}

fn text(machine: &MachineInst, target: &Target) -> String {
    let symbol = match machine.link {
        Link::None => return machine.inst.to_text(target),
        Link::Block(block) => format!("BB{}", block.index()),
        Link::Symbol(_) => "<address>".into(),
    };
    let mut text = Vec::new();
    machine.inst.print_with_symbol(target, symbol.as_bytes(), &mut text);
    String::from_utf8_lossy(&text).into_owned()
}

impl Annotated {
    pub(crate) fn new(code: &Code) -> Annotated {
        let (target, mut instructions) = (&code.target, Vec::new());
        for ((id, block), mut live) in code.blocks.iter().zip(live_out(code)).rev() {
            for machine in block.insts.iter().rev() {
                let (mut occupied, op) = (live, machine.inst.op);
                machine.inst.for_each_write(target, |written| occupied.set(written, true));
                live.step_back(machine, target);
                let most = |words: std::ops::Range<usize>| {
                    Registers::count(&occupied.0[words.clone()])
                        .max(Registers::count(&live.0[words]))
                };
                instructions.push(AnnotatedInstruction {
                    text: text(machine, target),
                    block: id.index(),
                    loop_depth: block.loop_depth.into(),
                    source_offset: Some(machine.source)
                        .filter(|offset| ![0, u32::MAX].contains(offset))
                        .map(|offset| offset as usize),
                    live_sgprs: most(0..2),
                    live_vgprs: most(4..8),
                    is_spill: machine.flags.contains(InstFlags::SPILL),
                    is_wait: op.is(Props::EFFECTS)
                        && op.name().starts_with("s_wait")
                        && op != Op::SWaitcntDepctr,
                });
            }
        }
        instructions.reverse();

        let extra_sgprs = target.extra_sgprs(code.usage.uses_vcc, code.usage.uses_flat_scratch);
        Annotated {
            instructions,
            vgpr_steps: (1..=target.max_waves())
                .map(|waves| target.vgprs_for_waves(waves))
                .collect(),
            sgpr_steps: (1..=target.max_waves())
                .map(|waves| target.sgprs_for_waves(waves, extra_sgprs))
                .collect(),
        }
    }
}
