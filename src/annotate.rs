//! A function's instructions with what someone tuning it wants to know about each.

use std::ops::Range;

use rgcn_frontend::EntityRef;
use rgcn_isa::{Format, Op, Operand, Props, Target};
use rgcn_mir::{Code, InstFlags, Link, MachineInst, Stage};

/// The code of one function, from [`Options::annotate`](crate::Options::annotate).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotated {
    /// In the order of the listing.
    pub instructions: Vec<AnnotatedInstruction>,
    /// In the order of the listing.
    pub blocks: Vec<AnnotatedBlock>,
    /// For one wave on each SIMD, then two and so on, the most VGPRs that allow it.
    pub vgpr_steps: Vec<u32>,
    /// The same for SGPRs, apart from `vcc` and its kin.
    pub sgpr_steps: Vec<u32>,
    /// The same for bytes of LDS. It ends where the size of the workgroup allows no more waves.
    pub lds_steps: Vec<u32>,
    /// `vcc` and its kin, which [`Statistics::sgprs`](crate::Statistics::sgprs) counts.
    pub extra_sgprs: u32,
}

/// A block of an [`Annotated`] function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AnnotatedBlock {
    /// The numbers of the blocks that the wave may run next.
    pub successors: Vec<usize>,
    /// How many loops it is in.
    pub loop_depth: u32,
    /// The registers that hold a value at its end, numbered as in [`AnnotatedInstruction::reads`].
    pub live_out: Vec<u32>,
}

/// One line of an [`Annotated`] function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AnnotatedInstruction {
    /// Its assembly. A branch names its target as `BB` and the block's number.
    pub text: String,
    /// The number of its block.
    pub block: usize,
    /// What runs it: `vector ALU`, `scalar ALU`, `vector memory`, `scalar memory`, `LDS`, `export`
    /// or `control`.
    pub unit: &'static str,
    /// The registers that it reads. SGPRs are numbered from 0, and VGPRs from 256.
    pub reads: Vec<u32>,
    /// The registers that it writes.
    pub writes: Vec<u32>,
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

const SGPR_WORDS: Range<usize> = 0..2;
const VGPR_WORDS: Range<usize> = 4..8;

/// One bit for each register index.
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

    fn intersection(self, other: &Registers) -> Registers {
        Registers(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    /// Turns what is live after an instruction into what is live before it.
    fn step_back(&mut self, machine: &MachineInst, target: &Target) {
        machine.inst.for_each_write(target, |written| self.set(written, false));
        machine.inst.for_each_read(target, |read| self.set(read, true));
    }

    fn numbers(self) -> Vec<u32> {
        let bits = |(first, mut word): (u32, u64)| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros())?;
                word &= word - 1;
                Some(first + bit)
            })
        };
        (0..).step_by(64).zip(self.0).flat_map(bits).collect()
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

/// For each instruction, the registers that may have been given a value by its end. Without this
/// a loop's variable that starts undefined would seem live from the start of the function.
fn touched(code: &Code) -> Vec<Registers> {
    const WORK_ITEM_IDS: u32 = 3;
    let inputs = match code.interface.stage {
        Stage::Callable => Target::ADDRESSABLE_VGPRS,
        _ => WORK_ITEM_IDS.max(code.interface.argument_vgprs.into()),
    };
    let (mut so_far, mut all) = (Registers::default(), Vec::new());
    so_far.0[SGPR_WORDS].fill(u64::MAX);
    (0..inputs).for_each(|number| so_far.set(Operand::vgpr(number, 1), true));
    let mut outside_loops = 0;
    for block in code.blocks.values() {
        for machine in &block.insts {
            if block.loop_depth == 0 {
                all[outside_loops..].fill(so_far);
                outside_loops = all.len() + 1;
            }
            machine.inst.for_each_write(&code.target, |written| so_far.set(written, true));
            all.push(so_far);
        }
    }
    all[outside_loops..].fill(so_far);
    all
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

fn unit(op: Op) -> &'static str {
    match op.format() {
        Format::Sopp => "control",
        Format::Export => "export",
        Format::Ds | Format::Ldsdir => "LDS",
        _ if op.is_vmem() => "vector memory",
        _ if op.is_smem() => "scalar memory",
        _ if op.is_salu() => "scalar ALU",
        _ => "vector ALU",
    }
}

fn lds_steps(code: &Code) -> Vec<u32> {
    let target = &code.target;
    let waves_with = |bytes| target.waves_with_workgroup(bytes, code.interface.max_workgroup_size);
    let sizes = (0..=target.max_lds_bytes() / target.lds_step()).map(|n| n * target.lds_step());
    let most_for = |waves| sizes.clone().rfind(|&bytes| waves_with(bytes) >= waves);
    (1..=target.max_waves()).map_while(most_for).collect()
}

impl AnnotatedInstruction {
    /// Also turns `live` from what is live after the instruction into what is live before it.
    fn new(machine: &MachineInst, block: usize, live: &mut Registers, target: &Target) -> Self {
        let (mut reads, mut writes) = (Registers::default(), Registers::default());
        machine.inst.for_each_read(target, |read| reads.set(read, true));
        machine.inst.for_each_write(target, |written| writes.set(written, true));
        let occupied = live.union(&writes);
        live.step_back(machine, target);
        let most = |words: Range<usize>| {
            Registers::count(&occupied.0[words.clone()]).max(Registers::count(&live.0[words]))
        };
        let op = machine.inst.op;
        let is_wait =
            op.is(Props::EFFECTS) && op.name().starts_with("s_wait") && op != Op::SWaitcntDepctr;
        Self {
            text: text(machine, target),
            block,
            unit: if is_wait { "control" } else { unit(op) },
            reads: reads.numbers(),
            writes: writes.numbers(),
            source_offset: (![0, u32::MAX].contains(&machine.source))
                .then_some(machine.source as usize),
            live_sgprs: most(SGPR_WORDS),
            live_vgprs: most(VGPR_WORDS),
            is_spill: machine.flags.contains(InstFlags::SPILL),
            is_wait,
        }
    }
}

impl Annotated {
    pub(crate) fn new(code: &Code) -> Self {
        let (target, mut instructions, mut blocks) = (&code.target, Vec::new(), Vec::new());
        let touched = touched(code);
        for ((id, block), mut live) in code.blocks.iter().zip(live_out(code)) {
            let (first, end) = (instructions.len(), instructions.len() + block.insts.len());
            live = touched[..end].last().map_or(live, |touched| live.intersection(touched));
            blocks.push(AnnotatedBlock {
                successors: block.edges.succs.iter().map(|next| next.index()).collect(),
                loop_depth: block.loop_depth.into(),
                live_out: live.numbers(),
            });
            for (machine, touched) in block.insts.iter().zip(&touched[first..end]).rev() {
                live = live.intersection(touched);
                instructions.push(AnnotatedInstruction::new(
                    machine,
                    id.index(),
                    &mut live,
                    target,
                ));
            }
            instructions[first..].reverse();
        }

        let extra_sgprs = target.extra_sgprs(code.usage.uses_vcc, code.usage.uses_flat_scratch);
        let waves = 1..=target.max_waves();
        Self {
            instructions,
            blocks,
            vgpr_steps: waves.clone().map(|waves| target.vgprs_for_waves(waves)).collect(),
            sgpr_steps: waves.map(|waves| target.sgprs_for_waves(waves, extra_sgprs)).collect(),
            lds_steps: lds_steps(code),
            extra_sgprs,
        }
    }
}
