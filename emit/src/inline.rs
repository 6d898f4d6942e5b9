//! Assembles inline assembly into the code round it.
//!
//! Later passes see its instructions, and put the waits and hazard fixes that they need between
//! them. They do not see its branches, so a block that has any starts and ends with all settled.

use rgcn_frontend::{Diagnostic, Location};
use rgcn_isa::{Inst, Mods, NoSymbols, Op, Props, Target, parse_instruction};
use rgcn_mir::{Code, InstFlags, Link, MachineInst};

use crate::{Format, Settings};

/// No more is needed for the longest branch.
const MAX_BYTES: usize = 1 << 20;

/// Replaces each placeholder. `close_hazards` gives the instructions that leave none open.
pub fn expand(code: &mut Code, close_hazards: fn(&Target) -> Vec<Inst>) -> Result<(), Diagnostic> {
    let target = code.target;
    for block in code.blocks.values_mut() {
        for machine in std::mem::take(&mut block.insts) {
            if !machine.flags.contains(InstFlags::VERBATIM) {
                block.insts.push(machine);
                continue;
            }
            let refuse = |why| {
                Diagnostic::new(Location(machine.source), format!("in inline assembly: {why}"))
            };
            let mut insts = assemble(&code.assembly[usize::from(machine.inst.mods.imm())], &target)
                .map_err(refuse)?;
            if insts.iter().any(|inst| inst.op.is(Props::BRANCH)) {
                check_branches(&insts, &target).map_err(refuse)?;
                let settled = [wait_for_loads(&target), close_hazards(&target)].concat();
                insts = [&settled[..], &insts, &settled].concat();
            }
            block.insts.extend(insts.into_iter().map(|inst| MachineInst { inst, ..machine }));
        }
    }
    Ok(())
}

fn wait_for_loads(target: &Target) -> Vec<Inst> {
    use Op::*;
    let waits: &[Op] = match target.has_split_counters() {
        true => &[SWaitLoadcntDscnt, SWaitSamplecnt, SWaitBvhcnt, SWaitKmcnt, SWaitExpcnt],
        false => &[SWaitcnt],
    };
    waits.iter().map(|&op| Inst::with_imm(op, 0)).collect()
}

fn assemble(text: &str, target: &Target) -> Result<Vec<Inst>, String> {
    let plain = |line| {
        let statement = parse_instruction(line, target, &mut NoSymbols).ok()?;
        statement.unresolved.is_none().then_some(statement.inst)
    };
    if let Some(insts) = text.lines().map(plain).collect() {
        return Ok(insts);
    }
    // It has labels, directives, macros or mistakes.
    let settings = Settings {
        target: *target,
        format: Format::Binary,
        code_object_version: 6,
        show_encoding: false,
    };
    let done = crate::assemble::assemble(text.as_bytes(), settings);
    if let Some(error) = done.errors.first() {
        let line =
            error.line_and_column(text.as_bytes()).and_then(|(line, _)| text.lines().nth(line - 1));
        return Err(line.map_or(error.to_string(), |line| format!("{error}: '{line}'")));
    }
    if text.lines().any(|line| {
        [".section", ".data", ".rodata", ".bss"].iter().any(|name| line.starts_with(name))
    }) {
        return Err("other sections are not supported".into());
    }
    if done.bytes.len() > MAX_BYTES {
        return Err(format!("more than {MAX_BYTES} bytes are not supported"));
    }
    let (mut rest, mut insts) = (&done.bytes[..], Vec::new());
    while !rest.is_empty() {
        let (inst, size) = rgcn_isa::decode(rest, target)
            .map_err(|_| "data that is no instruction is not supported")?;
        insts.push(inst);
        rest = &rest[size..];
    }
    Ok(insts)
}

/// Where each instruction ends, in dwords, after a first entry of zero.
fn offsets(sizes: impl Iterator<Item = u32>) -> Vec<i64> {
    let ends = sizes.scan(0, |end, size| {
        *end += i64::from(size / 4);
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

/// The index of the instruction that the branch with this index goes to.
fn destination(offsets: &[i64], index: usize, branch: &Inst) -> Option<usize> {
    let wanted = offsets[index + 1] + i64::from(branch.mods.imm() as i16);
    let found = offsets.partition_point(|&offset| offset < wanted);
    (offsets.get(found) == Some(&wanted)).then_some(found)
}

fn check_branches(insts: &[Inst], target: &Target) -> Result<(), String> {
    let offsets = offsets(insts.iter().map(|inst| inst.size(target)));
    let mut branches = insts.iter().enumerate().filter(|(_, inst)| inst.op.is(Props::BRANCH));
    match branches.all(|(index, branch)| destination(&offsets, index, branch).is_some()) {
        true => Ok(()),
        false => Err("a branch must go to an instruction of the same block, or to its end".into()),
    }
}

/// Corrects the branches of inline assembly for what has been put between its instructions.
pub fn aim_branches(code: &mut Code) -> Result<(), Diagnostic> {
    let target = code.target;
    let is_own = |machine: &MachineInst| machine.flags.contains(InstFlags::VERBATIM);
    for block in code.blocks.values_mut() {
        let own_size =
            |machine: &MachineInst| if is_own(machine) { machine.inst.size(&target) } else { 0 };
        let written = offsets(block.insts.iter().map(own_size));
        let branches = block.insts.iter().enumerate().filter(|(_, machine)| {
            is_own(machine) && machine.inst.op.is(Props::BRANCH) && machine.link == Link::None
        });
        let mut jumps: Vec<[usize; 2]> = branches
            .map(|(index, machine)| {
                [index, destination(&written, index, &machine.inst).expect("it was checked")]
            })
            .collect();
        while let Some(broken) = aim(&mut block.insts, &jumps, &target)? {
            block.insts.insert(broken + 1, Inst::with_imm(Op::SNop, 0).into());
            jumps
                .as_flattened_mut()
                .iter_mut()
                .filter(|index| **index > broken)
                .for_each(|index| *index += 1);
        }
    }
    Ok(())
}

/// Sets the distance of each jump from one index to another. Gives a branch whose distance the
/// processor mishandles.
fn aim(
    insts: &mut [MachineInst],
    jumps: &[[usize; 2]],
    target: &Target,
) -> Result<Option<usize>, Diagnostic> {
    let offsets = offsets(insts.iter().map(|machine| machine.inst.size(target)));
    for &[from, to] in jumps {
        let dwords = offsets[to] - offsets[from + 1];
        if target.is_broken_branch_offset(dwords) {
            return Ok(Some(from));
        }
        let too_far = |_| {
            Diagnostic::new(
                Location(insts[from].source),
                "in inline assembly: a branch is too long",
            )
        };
        insts[from].inst.mods = Mods::Imm(i16::try_from(dwords).map_err(too_far)? as u16);
    }
    Ok(None)
}
