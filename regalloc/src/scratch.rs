//! Sets up private memory: which inputs that takes, and the code that a function begins with.

use rgcn_frontend::Diagnostic;
use rgcn_isa::{self as isa, Generation, Memory, Mods, Op, Operand, Os, Target};
use rgcn_mir::{
    Code, Function, Input, Link, MachineInst, Order, Relocation, Reserved, Stage, SymbolUse,
    SystemValues,
};

pub fn is_used(function: &Function) -> bool {
    function.private_bytes > 0
        || function.interface.flat_reaches_private
        || function.reserved[Reserved::ScratchDescriptor as usize]
}

pub fn is_enabled(function: &Function) -> bool {
    let has_descriptor = function.reserved[Reserved::ScratchDescriptor as usize];
    match needs_no_set_up(function) {
        true => has_descriptor || function.target.uses_flat_scratch(),
        false => function.interface.system_values.contains(SystemValues::SCRATCH_WAVE_OFFSET),
    }
}

fn needs_no_set_up(function: &Function) -> bool {
    function.target.has_architected_scratch() || function.interface.stage == Stage::Callable
}

/// Whether `FLAT_SCRATCH` has to be set.
pub fn needs_flat_scratch(function: &Function) -> bool {
    let target = &function.target;
    let is_read = target.uses_flat_scratch()
        || (function.interface.flat_reaches_private && target.has_flat());
    is_read && is_enabled(function) && !needs_no_set_up(function)
}

/// Asks for the inputs and the registers that private memory needs.
pub fn enable(function: &mut Function) -> Result<(), Diagnostic> {
    if needs_no_set_up(function) {
        function.reserved[Reserved::ScratchDescriptor as usize] =
            !function.target.uses_flat_scratch();
        return Ok(());
    }
    function.interface.system_values |= SystemValues::SCRATCH_WAVE_OFFSET;
    let (target, is_kernel) = (function.target, function.interface.stage == Stage::Kernel);
    if needs_flat_scratch(function) {
        if is_kernel {
            function.interface.system_values |= SystemValues::FLAT_SCRATCH_INIT;
        } else if !target.since(Generation::Gfx9) {
            let message =
                "before gfx9, only a kernel can reach private memory through a flat pointer";
            return Err(Diagnostic::new(rgcn_frontend::Location::NONE, message));
        }
    }
    if !target.uses_flat_scratch() || !is_kernel {
        function.reserve(Reserved::ScratchDescriptor);
        if is_kernel && matches!(target.os(), Os::AmdHsa | Os::Mesa3d) {
            function.interface.system_values |= SystemValues::SCRATCH_DESCRIPTOR;
        }
    }
    Ok(())
}

/// The last word of a descriptor whose lanes are interleaved dword by dword.
fn descriptor_word3(target: &Target) -> u32 {
    const ADD_LANE_ID: u32 = 1 << 23;
    const FOUR_BYTE_ELEMENTS: u32 = 1 << 19;
    let index_stride = if target.is_wave64() { 3 << 21 } else { 2 << 21 };
    let format = match target.generation() {
        Generation::Gfx6 | Generation::Gfx7 => FOUR_BYTE_ELEMENTS | 0xf000,
        Generation::Gfx8 => FOUR_BYTE_ELEMENTS,
        Generation::Gfx9 => 0,
        // 32-bit floats, resource level 1, and only the offset checked against the size.
        _ => 0x3101_6000,
    };
    ADD_LANE_ID | index_stride | format
}

/// Writes the set-up code. It reads only inputs, and writes only registers that no value has yet.
pub struct Prologue<'a> {
    pub function: &'a Function,
    pub code: &'a mut Code,
    pub out: &'a mut Vec<MachineInst>,
}

impl Prologue<'_> {
    pub fn write(mut self) {
        if needs_no_set_up(self.function) || !is_enabled(self.function) {
            return;
        }
        let wave_offset = self.input(SystemValues::SCRATCH_WAVE_OFFSET);
        let descriptor = self.code.reserved[Reserved::ScratchDescriptor as usize];
        if let Some(descriptor) = descriptor {
            self.fetch_descriptor(descriptor);
            self.add_offset(descriptor, descriptor, wave_offset);
        }
        if needs_flat_scratch(self.function) {
            match descriptor.filter(|_| self.function.interface.stage != Stage::Kernel) {
                Some(descriptor) => self.flat_scratch_from_descriptor(descriptor),
                None => self.flat_scratch_from_input(wave_offset),
            }
        }
    }

    fn input(&self, value: SystemValues) -> Operand {
        let location =
            self.function.interface.location(Input::System(value, 0), &self.function.target);
        Operand::at(location.0.into(), 1)
    }

    fn push(&mut self, op: Op, defs: &[Operand], uses: &[Operand], mods: Mods) -> &mut MachineInst {
        self.out.push_mut(isa::Inst::new(op, defs, uses, mods).into())
    }

    fn set(&mut self, to: Operand, bits: u32) -> &mut MachineInst {
        let constant = Operand::int((bits as i32).into()).unwrap_or(Operand::LITERAL);
        let inst = self.push(Op::SMovB32, &[to], &[constant], Mods::None);
        if constant.is_literal() {
            inst.inst.literal = bits;
        }
        inst
    }

    fn add_offset(&mut self, to: Operand, base: Operand, offset: Operand) {
        self.push(Op::SAddU32, &[to.dword(0)], &[base.dword(0), offset], Mods::None);
        self.push(Op::SAddcU32, &[to.dword(1)], &[base.dword(1), Operand::ZERO], Mods::None);
    }

    fn fetch_descriptor(&mut self, descriptor: Operand) {
        let (target, interface) = (&self.function.target, &self.function.interface);
        let base = descriptor.with_dwords(2);
        match target.os() {
            _ if interface.system_values.contains(SystemValues::SCRATCH_DESCRIPTOR) => return,
            Os::AmdPal => return self.load_from_pal_table(descriptor),
            Os::Mesa3d if interface.stage == Stage::Compute => {
                self.push(Op::SMovB64, &[base], &[Operand::sgpr(0, 2)], Mods::None);
            }
            Os::Mesa3d => {
                self.push(
                    Op::SLoadDwordx2,
                    &[base],
                    &[Operand::sgpr(0, 2), Operand::OFF],
                    Memory::at(0).into(),
                );
            }
            _ => {
                for (word, relocation) in
                    [(0, Relocation::ScratchWord0), (1, Relocation::ScratchWord1)]
                {
                    let symbol =
                        self.code.symbols.push(SymbolUse { global: None, relocation, addend: 0 });
                    self.push(
                        Op::SMovB32,
                        &[descriptor.dword(word)],
                        &[Operand::LITERAL],
                        Mods::None,
                    )
                    .link = Link::Symbol(symbol);
                }
            }
        }
        self.set(descriptor.dword(2), u32::MAX);
        self.set(descriptor.dword(3), descriptor_word3(target));
    }

    fn load_from_pal_table(&mut self, descriptor: Operand) {
        let (target, interface) = (&self.function.target, &self.function.interface);
        let table = descriptor.with_dwords(2);
        match interface.pal_table_high {
            Some(high) => self.set(table.dword(1), high),
            None => self.push(Op::SGetpcB64, &[table], &[], Mods::None),
        };
        let is_merged = matches!(interface.stage, Stage::Hull | Stage::Geometry)
            && target.since(Generation::Gfx9);
        self.push(
            Op::SMovB32,
            &[table.dword(0)],
            &[Operand::sgpr(if is_merged { 8 } else { 0 }, 1)],
            Mods::None,
        );
        let offset = if interface.stage == Stage::Compute { 16 } else { 0 };
        self.push(
            Op::SLoadDwordx4,
            &[descriptor],
            &[table, Operand::OFF],
            Memory::at(offset).into(),
        );
        if !target.is_wave64() {
            // The table's index stride is for 64 lanes.
            let stride_bit = Operand::int(21).expect("an inline constant");
            self.push(Op::SBitset0B32, &[descriptor.dword(3)], &[stride_bit], Mods::None);
        }
    }

    fn flat_scratch_from_input(&mut self, wave_offset: Operand) {
        let init = self.input(SystemValues::FLAT_SCRATCH_INIT);
        let flat_scratch = Operand::FLAT_SCRATCH;
        match self.function.target.generation() {
            Generation::Gfx9 => self.add_offset(flat_scratch, init, wave_offset),
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => {
                // The input is an offset and a size; the register is the size and the offset / 256.
                let eight = Operand::int(8).expect("an inline constant");
                self.push(Op::SMovB32, &[flat_scratch.dword(0)], &[init.dword(1)], Mods::None);
                self.push(Op::SAddU32, &[init], &[init, wave_offset], Mods::None);
                self.push(Op::SLshrB32, &[flat_scratch.dword(1)], &[init, eight], Mods::None);
            }
            _ => {
                self.add_offset(init, init, wave_offset);
                self.set_flat_scratch(0, init.dword(0));
                self.set_flat_scratch(1, init.dword(1));
            }
        }
        self.seal();
    }

    /// The descriptor's base address has 48 bits.
    fn flat_scratch_from_descriptor(&mut self, descriptor: Operand) {
        self.set_flat_scratch(0, descriptor.dword(0));
        let size = descriptor.dword(2);
        self.push(Op::SAndB32, &[size], &[descriptor.dword(1), Operand::LITERAL], Mods::None)
            .inst
            .literal = 0xffff;
        self.set_flat_scratch(1, size);
        self.set(size, u32::MAX);
        self.seal();
    }

    fn set_flat_scratch(&mut self, half: u16, from: Operand) {
        const FLAT_SCRATCH_LO: u16 = 20;
        const ALL_32_BITS: u16 = 31 << 11;
        if self.function.target.since(Generation::Gfx10) {
            self.push(
                Op::SSetregB32,
                &[],
                &[from],
                Mods::Imm(ALL_32_BITS | (FLAT_SCRATCH_LO + half)),
            );
        } else {
            self.push(
                Op::SMovB32,
                &[Operand::FLAT_SCRATCH.dword(half.into())],
                &[from],
                Mods::None,
            );
        }
    }

    /// Flat accesses read the register without naming it, so none may move above its set-up.
    fn seal(&mut self) {
        self.out.last_mut().expect("the set-up").order = Order::WALL;
    }
}
