//! The inputs of one trial: a workgroup, its arguments, and the tastes by which memory is invented.

use rgcn_frontend::{CallConv, Function, FunctionId, ParamFlags};

use super::search::Plan;
use crate::interp::{Interpreter, Inventor};
use crate::launch::{Grid, KERNEL_ARGUMENTS, KernelArguments, WaveInput, Workgroup};
use crate::model::World;
use crate::model::bits::{mask, signed};
use crate::model::lanes::{PerLane, whole_quads};
use crate::model::memory::Place;
use crate::model::random::{Random, combine};

pub struct Trial {
    inventor: Inventor,
    pub group: Workgroup,
}

/// A workgroup size that the function allows, in up to three dimensions.
fn group_size(function: &Function, wave_size: u32, random: &mut Random) -> [u32; 3] {
    let attributes = &function.attributes;
    if let Some(size) = attributes.reqd_work_group_size {
        return size.map(|side| side.clamp(1, 1024));
    }
    let (least, most) = attributes
        .flat_work_group_size
        .as_ref()
        .map_or((1, 1024), |range| (*range.start(), *range.end()));
    let most = most.clamp(1, 1024);
    let items = match function.call_conv {
        CallConv::Kernel if least < most && most <= 256 && random.chance(50) => most,
        CallConv::Kernel if least < most => {
            random.pick(&[1, 1, 7, 32, 64, 64, 100, 128]).clamp(least.min(most), most)
        }
        CallConv::Kernel => most,
        CallConv::Compute if attributes.flat_work_group_size.is_some() => most,
        CallConv::Geometry | CallConv::Hull => most.min(2 * wave_size).max(wave_size),
        _ => wave_size,
    };
    // A kernel that promises not to read an id may still be given that dimension, but need not be.
    let is_flat = attributes.unused.contains(rgcn_frontend::Unused::WORKITEM_ID_Y);
    match random.pick(&[items, items, 8, 16, 32]) {
        width if items % width == 0 && !is_flat => [width, items / width, 1],
        _ => [items, 1, 1],
    }
}

/// Which lanes a shader's wave starts with.
fn coverage(convention: CallConv, all: u64, random: &mut Random) -> u64 {
    let lanes = match (convention, random.below(4)) {
        (_, 0) => all,
        (CallConv::Compute, 2) => all,
        (CallConv::Pixel, 1) => whole_quads(random.bits() & random.bits()),
        (CallConv::Pixel | CallConv::C | CallConv::Gfx, 2) => random.bits() & random.bits(),
        (CallConv::Pixel | CallConv::C | CallConv::Gfx, _) => random.bits() | random.bits(),
        (_, 1) => all,
        _ => mask(1 + random.below(all.count_ones() as usize) as u32),
    };
    (lanes & all).max(1)
}

impl Trial {
    /// Invents a launch, and puts what it needs into `world`.
    pub fn new(interpreter: &Interpreter, id: FunctionId, plan: &Plan, world: &mut World) -> Trial {
        let (function, target, random) =
            (&interpreter.module[id], &interpreter.target, &mut Random::new(plan.launch));
        let size = group_size(function, target.wave_size(), random);
        let groups = [4, 2, 2].map(|most| 1 + random.below(most) as u32);
        let group_id = groups
            .map(|count| if random.chance(50) { 0 } else { random.below(count as usize) as u32 });
        let mut trial = Trial {
            inventor: plan.inventor.clone(),
            group: Workgroup::new(group_id, size, target),
        };

        if function.call_conv == CallConv::Kernel {
            let layout = KernelArguments::of(function, &interpreter.module.types, target);
            Grid { groups, group_size: size }.upload(target.os(), layout.hidden, &mut world.memory);
            for (position, (&offset, &size)) in layout.offsets.iter().zip(&layout.sizes).enumerate()
            {
                let size = size.min(1 << 12) as usize;
                let dword = |byte: usize| {
                    interpreter.invent_argument(
                        &trial.inventor,
                        offset + byte as u64,
                        id,
                        position,
                        byte,
                    )
                };
                let mut bytes: Vec<u8> = (0..size)
                    .step_by(4)
                    .flat_map(|byte| dword(byte).to_le_bytes())
                    .take(size)
                    .collect();
                if let [leaf] = interpreter.shapes.of(function.params[position].ty)
                    && leaf.bits < 8
                {
                    bytes[0] &= mask(leaf.bits) as u8;
                }
                world.memory.upload(Place::global(KERNEL_ARGUMENTS + offset), &bytes);
            }
        } else {
            // Neighbouring pixels that get the same inputs stay together through every branch.
            let sharing = random.pick(if function.call_conv == CallConv::Pixel {
                &[1, 1, 4, 64]
            } else {
                &[1]
            });
            // Part of a workgroup is enough where LDS that nobody wrote can be invented.
            if !interpreter.layout.has_movable_lds() {
                trial.group.waves.truncate(random.pick(&[1, 1, 1, 2, 2, usize::MAX]));
            }
            for index in 0..trial.group.waves.len() {
                let arguments = (0..function.params.len())
                    .map(|position| trial.argument(interpreter, id, position, index, sharing))
                    .collect();
                let full = trial.group.waves[index].exec;
                let exec = if function.call_conv == CallConv::Compute
                    && index + 1 < trial.group.waves.len()
                {
                    full
                } else {
                    coverage(function.call_conv, full, random)
                };
                trial.group.waves[index] = WaveInput { exec, arguments };
            }
        }
        trial
    }

    /// The registers of one argument. Each `sharing` lanes get the same value.
    fn argument(
        &self,
        interpreter: &Interpreter,
        id: FunctionId,
        position: usize,
        wave: usize,
        sharing: usize,
    ) -> Vec<PerLane<u32>> {
        let (function, first) =
            (&interpreter.module[id], wave * interpreter.target.wave_size() as usize);
        let param = &function.params[position];
        let (leaves, dwords) = interpreter.shapes.in_registers(param.ty);
        let is_only_vector = function.params.iter().filter(|param| !param.is_inreg()).count() == 1;
        let is_work_item = function.call_conv == CallConv::Compute
            && function.attributes.flat_work_group_size.is_some()
            && !param.is_inreg()
            && is_only_vector;

        // Where in memory the part of the argument lies that a register holds.
        let byte = |dword: usize| {
            let leaf =
                leaves.iter().rposition(|leaf| leaf.offset <= 32 * dword as u64).unwrap_or(0);
            (interpreter.shapes.of(param.ty)[leaf].offset + 32 * dword as u64 - leaves[leaf].offset)
                as usize
                / 8
        };
        let value = |dword: usize, lane: usize| {
            let [x, y, z] = self.group.work_item(first + lane);
            let thread = if param.is_inreg() { 0 } else { 1 + (first + lane) / sharing };
            let key = combine(combine(position as u64, dword as u64), thread as u64);
            let invented =
                || interpreter.invent_argument(&self.inventor, key, id, position, byte(dword));
            match (dwords, leaves[0].bits) {
                (1, 32) if is_work_item && leaves[0].format.is_none() => x | y << 10 | z << 20,
                (3, 32) if is_work_item && leaves[0].format.is_none() => [x, y, z][dword],
                (1, bits) if param.flags.contains(ParamFlags::SIGNEXT) => {
                    signed(invented().into(), bits) as u32
                }
                (1, bits) if param.flags.contains(ParamFlags::ZEROEXT) => {
                    invented() & mask(bits) as u32
                }
                _ => invented(),
            }
        };
        (0..dwords).map(|dword| std::array::from_fn(|lane| value(dword, lane))).collect()
    }
}
