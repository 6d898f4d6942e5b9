//! The start of a shader's waves, and the call of an ordinary function.

use rgcn_frontend::{Block, CallConv, Function, Intrinsic, Op, Param, ParamFlags};
use rgcn_isa::{Generation, Operand, Os};

use super::{DRIVER_TABLE, Declared, LaunchError, Workgroup, implicit_buffer, scratch_descriptor};
use crate::interp::Shapes;
use crate::machine::{Registers, SCRATCH_BASE};
use crate::model::float::Format;
use crate::model::memory::{Memory, Place};
use crate::model::output::Port;

/// How many of a pixel shader's vector arguments the hardware provides.
const PIXEL_INPUTS: usize = 16;

/// The stack pointer of a called function, in bytes of one lane.
const STACK_START: u32 = 64;

/// Where each dword of a function's result goes. A shader returns integers in SGPRs.
pub fn result_ports(function: &Function, shapes: &Shapes) -> Vec<Port> {
    let (leaves, dwords) = shapes.in_registers(function.return_type);
    let (mut sgprs, mut vgprs) = (0.., 0..);
    let port = |dword: usize| {
        let leaf = leaves
            .iter()
            .rfind(|leaf| leaf.offset <= 32 * dword as u64)
            .expect("a leaf starts each result");
        match function.call_conv.is_shader() && leaf.format.is_none() {
            true => sgprs.next().map(Port::ReturnedSgpr),
            false => vgprs.next().map(Port::ReturnedVgpr),
        }
    };
    (0..dwords).filter_map(port).collect()
}

fn is_used(function: &Function, position: usize) -> bool {
    let mut instructions = function.blocks().flat_map(|block| function.insts(block));
    instructions.any(|&value| function.operands(value).contains(&function.argument(position)))
}

pub struct Shader<'a> {
    declared: &'a Declared,
    function: &'a Function,
    /// The first register of each argument, or `None` for a pixel input that is not loaded.
    places: Vec<Option<Operand>>,
    /// For each argument, the format of each dword that is passed widened to a single.
    widened: Vec<Vec<Option<Format>>>,
    /// The SGPR in which the wave's scratch offset arrives.
    scratch_offset: Operand,
    results: Vec<Port>,
    /// Whether it is two stages in one, which have some registers of their own.
    is_merged: bool,
    sets_exec: bool,
}

impl<'a> Shader<'a> {
    pub fn new(
        declared: &'a Declared,
        function: &'a Function,
        shapes: &Shapes,
    ) -> Result<Self, LaunchError> {
        let (target, convention) = (&declared.target, function.call_conv);
        let (mut sgpr, vgpr_limit) = match convention {
            CallConv::Chain | CallConv::ChainPreserve => {
                return Err(LaunchError::Unsupported("a chain function"));
            }
            CallConv::C if function.params.iter().any(|param| param.is_inreg()) => {
                return Err(LaunchError::Unsupported("an ordinary function with scalar arguments"));
            }
            CallConv::C => (0, 31),
            CallConv::Gfx => (4, 32),
            _ => (if target.os() == Os::Mesa3d { 2 } else { 0 }, 256),
        };
        let [loaded, placed] = declared.pixel_inputs;
        let is_pixel = convention == CallConv::Pixel;
        let (mut vgpr, mut input, mut places) = (0, 0, Vec::new());
        for (position, param) in function.params.iter().enumerate() {
            let dwords = shapes.in_registers(param.ty).1 as u32;
            if param.flags.intersects(ParamFlags::BYVAL | ParamFlags::BYREF | ParamFlags::SRET)
                || sgpr + dwords > 100
                || vgpr + dwords > vgpr_limit
            {
                return Err(LaunchError::Unsupported("a function with arguments in memory"));
            }
            if param.is_inreg() {
                places.push(Some(Operand::sgpr(sgpr, 1)));
                sgpr += dwords;
                continue;
            }
            let is_input = is_pixel && input < PIXEL_INPUTS;
            // The first input is turned on if no barycentric one is used, and then has its true size.
            let is_forced =
                is_input && input == 0 && placed & 0x7f == 1 && !is_used(function, position);
            let dwords = if is_forced && function.attributes.initial_ps_input_addr & 1 == 0 {
                2
            } else {
                dwords
            };
            let has = |bits: u32| !is_input || bits >> input & 1 != 0;
            places.push((has(loaded) && has(placed)).then(|| Operand::vgpr(vgpr, 1)));
            vgpr += if has(placed) { dwords } else { 0 };
            input += 1;
        }
        let results = result_ports(function, shapes);
        if results.len() > 32 && !convention.is_shader() {
            return Err(LaunchError::Unsupported("a function with a result in memory"));
        }
        let is_merged = matches!(convention, CallConv::Hull | CallConv::Geometry)
            && target.since(Generation::Gfx9);
        let is_init = |&value| {
            matches!(
                function[value].op,
                Op::Intrinsic(Intrinsic::InitExec | Intrinsic::InitExecFromInput)
            )
        };
        let sets_exec = function.insts(Block::ENTRY).iter().any(is_init);
        let widened = |param: &Param| {
            let (leaves, dwords) = shapes.in_registers(param.ty);
            (0..dwords as u64)
                .map(|dword| shapes.widened(leaves.iter().find(|leaf| leaf.offset == 32 * dword)?))
                .collect()
        };
        let widened = function.params.iter().map(widened).collect();
        Ok(Shader {
            declared,
            function,
            places,
            widened,
            scratch_offset: Operand::sgpr(if is_merged { 5 } else { sgpr }, 1),
            results,
            is_merged,
            sets_exec,
        })
    }

    fn uses_scratch_offset(&self) -> bool {
        self.declared.resources.scratch_bytes > 0
            && !self.declared.target.has_architected_scratch()
            && self.function.call_conv.is_shader()
    }

    /// Makes the arguments and memory agree with what the driver provides for scratch.
    pub fn prepare(&self, group: &mut Workgroup, memory: &mut Memory) {
        if !self.uses_scratch_offset() {
            return;
        }
        for (index, wave) in group.waves.iter_mut().enumerate() {
            for (place, dwords) in self.places.iter().zip(&mut wave.arguments) {
                for (register, dword) in place
                    .iter()
                    .flat_map(|first| (0..).map(|offset| first.dword(offset)))
                    .zip(dwords.iter_mut())
                {
                    if let Some(&(_, value)) =
                        self.system_scalars(index).iter().find(|scalar| scalar.0 == register)
                    {
                        dword.fill(value);
                    }
                }
            }
        }
        let descriptor = scratch_descriptor(&self.declared.target);
        if self.declared.target.os() == Os::AmdPal {
            let high =
                self.function.attributes.git_ptr_high.map_or(self.declared.entry >> 32, u64::from);
            let offset = if self.function.call_conv == CallConv::Compute { 16 } else { 0 };
            // The driver always describes 64 lanes.
            let words = [descriptor[0], descriptor[1], descriptor[2], descriptor[3] | 1 << 21];
            for high in [high, high + 1] {
                memory.upload_words(
                    Place::global(high << 32 | DRIVER_TABLE & 0xffff_ffff).plus(offset),
                    &words,
                );
            }
        } else {
            memory.upload_words(Place::global(DRIVER_TABLE), &descriptor[..2]);
        }
    }

    /// The scalar registers that are set whatever the signature says.
    fn system_scalars(&self, wave: usize) -> Vec<(Operand, u32)> {
        let (target, convention) = (&self.declared.target, self.function.call_conv);
        let pair = |first: Operand, value: u64| {
            [(first.dword(0), value as u32), (first.dword(1), (value >> 32) as u32)]
        };
        let mut scalars = Vec::new();
        if !convention.is_shader() {
            let (base, mut descriptor) = (
                SCRATCH_BASE + u64::from(Registers::scratch_offset(wave)),
                scratch_descriptor(target),
            );
            descriptor[0] = base as u32;
            scalars.extend((0..).map(|number| Operand::sgpr(number, 1)).zip(descriptor));
            scalars.extend(pair(Operand::sgpr(30, 1), Registers::RETURN_ADDRESS));
            scalars.push((
                Operand::sgpr(32, 1),
                STACK_START * if target.uses_flat_scratch() { 1 } else { target.wave_size() },
            ));
            scalars.extend(pair(
                Operand::FLAT_SCRATCH,
                if target.since(Generation::Gfx9) {
                    base
                } else {
                    u64::from(base as u32 >> 8) << 32
                },
            ));
        } else if target.os() == Os::Mesa3d {
            scalars.extend(pair(Operand::sgpr(0, 1), implicit_buffer(convention)));
        }
        if self.uses_scratch_offset() {
            let is_pal = target.os() == Os::AmdPal;
            let table = Operand::sgpr(if self.is_merged { 8 } else { 0 }, 1);
            scalars.extend(is_pal.then_some((table, DRIVER_TABLE as u32)));
            let offset = if is_pal && self.scratch_offset == table {
                table.dword(1)
            } else {
                self.scratch_offset
            };
            scalars.push((offset, Registers::scratch_offset(wave)));
        }
        scalars
    }

    /// The registers that a callee must keep.
    fn preserved(&self) -> Vec<Operand> {
        let keeps_sgpr = |number: &u32| match self.function.call_conv {
            CallConv::Gfx => matches!(number, 4..=33 | 64..=101),
            _ => matches!(number, 32..=39 | 48..=55 | 64..=71 | 80..=87 | 96..=101),
        };
        let sgprs = (0..102)
            .filter(keeps_sgpr)
            .filter(|number| !matches!(number, 30 | 31))
            .map(|number| Operand::sgpr(number, 1));
        let vgprs =
            (40..256).filter(|number| number / 8 % 2 == 1).map(|number| Operand::vgpr(number, 1));
        sgprs.chain(vgprs).collect()
    }

    pub fn registers(&self, group: &Workgroup) -> Vec<Registers> {
        let is_called = !self.function.call_conv.is_shader();
        let start = |(index, input): (usize, &super::WaveInput)| {
            let mut registers = Registers {
                exec: input.exec,
                has_helpers: self.function.call_conv == CallConv::Pixel && !self.sets_exec,
                scalars: self.system_scalars(index),
                vectors: Vec::new(),
                results: self.results.clone(),
                preserved: if is_called { self.preserved() } else { Vec::new() },
                is_called,
            };
            if self.function.call_conv == CallConv::C {
                let first = index * self.declared.target.wave_size() as usize;
                let packed = |lane| {
                    group
                        .work_item(first + lane)
                        .into_iter()
                        .rfold(0, |packed, id| packed << 10 | id)
                };
                registers.vectors.push((31, std::array::from_fn(packed)));
            }
            for ((place, dwords), formats) in
                self.places.iter().zip(&input.arguments).zip(&self.widened)
            {
                let Some(first) = place else { continue };
                for ((offset, values), format) in (0..).zip(dwords).zip(formats) {
                    let widen = |bits: u32| {
                        format.map_or(bits, |format| {
                            Format::Single.encode(format.decode(bits.into())) as u32
                        })
                    };
                    let (register, values) = (first.dword(offset), values.map(widen));
                    match register.is_vgpr() {
                        true => registers.vectors.push((register.number(), values)),
                        false => registers.scalars.push((register, values[0])),
                    }
                }
            }
            registers
        };
        group.waves.iter().enumerate().map(start).collect()
    }
}
