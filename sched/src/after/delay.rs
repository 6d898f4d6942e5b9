//! `s_delay_alu`, which from gfx11 lets other waves issue while this one waits for an ALU result.
//!
//! It only affects speed, so the code is taken in layout order as if no branch were taken.

use rgcn_isa::{Format, Inst, Op, Operand, Props, Type, depctr};
use rgcn_mir::{Code, InstFlags};

use super::flow::Edits;

/// Cycles from an instruction's issue to that of one that reads its result.
const SALU_LATENCY: u32 = 2;
const SALU_FLOAT_LATENCY: u32 = 4;
const VALU_LATENCY: u32 = 5;
const TRANS_LATENCY: u32 = 10;

/// How many instructions back, and how far ahead, the fields can point.
const VALU_REACH: u32 = 4;
const TRANS_REACH: u32 = 3;
const SKIP_REACH: usize = 5;

const TRANS_DEP: u16 = 4;
const SALU_CYCLE_1: u16 = 9;

#[derive(Clone, Copy, Default, PartialEq)]
enum Unit {
    #[default]
    Salu,
    Valu,
    Trans,
}

/// The last write of a register.
#[derive(Clone, Copy, Default)]
struct Write {
    ready: u32,
    /// Its place among the instructions of its unit.
    serial: u32,
    unit: Unit,
}

#[derive(Default)]
pub struct DelayHinter {
    writes: Vec<Write>,
    clock: u32,
    /// The cycles that a vector instruction takes to issue: one for each 32 lanes.
    passes: u32,
    issued: [u32; 3],
    /// When the last scalar result of the vector unit arrives.
    mask_ready: u32,
    /// Each hint's place and immediate, for the current block.
    hints: Vec<(usize, u16)>,
}

impl DelayHinter {
    pub fn run(&mut self, code: &mut Code, edits: &mut Edits) {
        if !code.target.has_delay_alu() {
            return;
        }
        self.writes.clear();
        self.writes.resize(Operand::INDICES, Write::default());
        (self.clock, self.mask_ready, self.issued) = (0, 0, [0; 3]);
        self.passes = code.target.mask_dwords();
        for block in code.blocks.values_mut() {
            for (index, machine) in block.insts.iter().enumerate() {
                let imm = self.step(&machine.inst);
                if imm != 0 && !machine.flags.contains(InstFlags::VERBATIM) {
                    self.hint(index, imm);
                }
            }
            self.hints
                .drain(..)
                .for_each(|(index, imm)| edits.insert(index, Inst::with_imm(Op::SDelayAlu, imm)));
            edits.apply(&mut block.insts);
        }
    }

    /// One instruction has room for a second dependency a little further on.
    fn hint(&mut self, index: usize, imm: u16) {
        match self.hints.last_mut() {
            Some((place, earlier)) if *earlier < 16 && imm < 16 && index - *place <= SKIP_REACH => {
                *earlier |= ((index - *place) as u16) << 4 | imm << 7;
            }
            _ => self.hints.push((index, imm)),
        }
    }

    /// Issues the instruction, and gives the hint that it needs, or 0.
    #[inline(always)]
    fn step(&mut self, inst: &Inst) -> u16 {
        let op = inst.op;
        let (unit, latency) = match op.format() {
            _ if op.is(Props::TRANS) => (Unit::Trans, TRANS_LATENCY),
            _ if op.is_valu() => (Unit::Valu, VALU_LATENCY),
            Format::Sop1 | Format::Sop2
                if op.defs().first().is_some_and(|def| def.ty.is_float()) =>
            {
                (Unit::Salu, SALU_FLOAT_LATENCY)
            }
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc => (Unit::Salu, SALU_LATENCY),
            _ => {
                self.clock = self.clock_after(inst);
                return 0;
            }
        };
        let imm = self.dependencies(inst, unit);
        self.issued[unit as usize] += 1;
        let write = Write { ready: self.clock + latency, serial: self.issued[unit as usize], unit };
        for def in inst.defs().iter().filter(|def| def.is_register()) {
            self.writes[def.index() as usize] = write;
            self.writes[def.indices().end - 1] = write;
        }
        if unit != Unit::Salu && inst.defs().iter().any(|def| def.is_scalar_register()) {
            self.mask_ready = write.ready;
        }
        self.clock += if unit == Unit::Salu { 1 } else { self.passes };
        imm
    }

    /// The earliest that the wave can be past an instruction that is no arithmetic.
    #[inline(always)]
    fn clock_after(&self, inst: &Inst) -> u32 {
        let (next, drained) = (self.clock + 1, self.clock + TRANS_LATENCY);
        let awaits = |counter: u16| inst.mods.imm() & counter == 0;
        match inst.op {
            Op::SWaitcntDepctr if awaits(depctr::VA_VDST) => drained,
            Op::SWaitcntDepctr if awaits(depctr::VA_SDST) || awaits(depctr::VA_VCC) => {
                next.max(self.mask_ready)
            }
            Op::SCbranchVccz | Op::SCbranchVccnz => next.max(self.mask_ready),
            // What follows these is reached by a jump, or after other waves.
            Op::SBranch | Op::SEndpgm | Op::SBarrier => drained,
            op if matches!(op.format(), Format::Smem | Format::Sopp) => next,
            // Memory instructions wait for all VALU results.
            _ => drained,
        }
    }

    #[inline(always)]
    fn dependencies(&mut self, inst: &Inst, reader: Unit) -> u16 {
        if inst
            .uses()
            .iter()
            .all(|source| self.writes[source.indices().end - 1].ready <= self.clock)
        {
            return 0;
        }
        // For each unit, the last of its results that is not ready.
        let mut awaited = [Write::default(); 3];
        let mut is_waiting = false;
        for (index, source) in inst.uses().iter().enumerate() {
            let write = self.writes[source.indices().end - 1];
            let is_mask = || inst.op.uses().get(index).is_some_and(|slot| slot.ty == Type::Mask);
            match write.unit {
                _ if write.ready <= self.clock.max(awaited[write.unit as usize].ready) => {}
                // The SALU waits for the VALU by itself, and a lane mask has a fast path.
                Unit::Valu | Unit::Trans if reader == Unit::Salu => self.clock = write.ready,
                Unit::Valu | Unit::Trans if is_mask() => {}
                unit => (awaited[unit as usize], is_waiting) = (write, true),
            }
        }
        if !is_waiting {
            return 0;
        }
        let [salu, valu, trans] = awaited;
        let distance = |write: Write, reach| {
            Some(self.issued[write.unit as usize] - write.serial + 1)
                .filter(|&back| write.ready > 0 && back <= reach)
        };
        let ids = [
            distance(trans, TRANS_REACH).map(|back| TRANS_DEP + back as u16),
            distance(valu, VALU_REACH).map(|back| back as u16),
            (salu.ready > self.clock.max(valu.ready).max(trans.ready))
                .then(|| SALU_CYCLE_1 + (salu.ready - self.clock - 1) as u16),
        ];
        self.clock = self.clock.max(salu.ready).max(valu.ready).max(trans.ready);
        let mut ids = ids.into_iter().flatten();
        ids.next().unwrap_or(0) | ids.next().unwrap_or(0) << 7
    }
}
