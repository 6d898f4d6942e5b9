//! The rules that the hardware does not enforce itself, checked along the path that a wave takes.

mod clauses;
mod gfx10;
mod gfx11;
mod gfx6;
mod waits;

use rgcn_isa::{Form, Generation, Inst, Op, Operand, Props, Target};

use super::step::Step;
use super::wave::Wave;
use super::{Problem, Program};
use crate::model::waitcnt::AtBarrier;

#[derive(Debug)]
pub struct Rule {
    pub text: &'static str,
    pub is_kept_by_llvm: bool,
}

const fn rule(text: &'static str) -> Rule {
    Rule { text, is_kept_by_llvm: true }
}

/// A rule that ACO keeps and LLVM does not.
const fn strict_rule(text: &'static str) -> Rule {
    Rule { text, is_kept_by_llvm: false }
}

/// A broken rule, and the offset of the earlier instruction that is involved.
pub struct Hazard {
    pub rule: Rule,
    pub cause: u32,
}

#[derive(Default)]
struct Found(Vec<Hazard>);

impl Found {
    fn report(&mut self, rule: Rule, cause: Option<u32>) {
        if let Some(cause) = cause {
            self.0.push(Hazard { rule, cause });
        }
    }
}

/// A set of scalar registers, each with the offset of the instruction that put it there.
#[derive(Clone)]
struct ScalarSet {
    members: u128,
    causes: [u32; 128],
}

impl Default for ScalarSet {
    fn default() -> Self {
        ScalarSet { members: 0, causes: [0; 128] }
    }
}

impl ScalarSet {
    /// The scalar registers among some operands, one bit each.
    fn bits(operands: &[Operand]) -> u128 {
        let scalars = operands.iter().filter(|operand| operand.index() < 128 && !operand.is_null());
        scalars.fold(0, |bits, operand| bits | ((1u128 << operand.dwords()) - 1) << operand.index())
    }

    fn add(&mut self, mut bits: u128, cause: u32) {
        self.members |= bits;
        while bits != 0 {
            self.causes[bits.trailing_zeros() as usize] = cause;
            bits &= bits - 1;
        }
    }

    fn find(&self, bits: u128) -> Option<u32> {
        self.causes.get((self.members & bits).trailing_zeros() as usize).copied()
    }
}

const EXEC_BITS: u128 = 3 << Operand::EXEC.index();
const VCC_BITS: u128 = 3 << Operand::VCC.index();

/// Which fields of a dependency wait are zero.
#[derive(Clone, Copy, Default)]
struct Drained {
    va_vdst: bool,
    va_sdst: bool,
    vm_vsrc: bool,
    va_vcc: bool,
    sa_sdst: bool,
}

impl Drained {
    fn by(inst: &Inst) -> Drained {
        let is_zero = |field: u16| inst.op == Op::SWaitcntDepctr && inst.mods.imm() & field == 0;
        let implies_va_vdst = inst.op.is_vmem() || inst.op.is_ds() || inst.op == Op::Exp;
        Drained {
            va_vdst: is_zero(0xf000) || implies_va_vdst,
            va_sdst: is_zero(0x0e00),
            vm_vsrc: is_zero(0x001c),
            va_vcc: is_zero(0x0002),
            sa_sdst: is_zero(0x0001),
        }
    }
}

enum Hazards {
    Gfx6(Box<gfx6::WaitStates>),
    Gfx10(Box<gfx10::Windows>),
    Gfx11(Box<gfx11::Windows>),
}

pub struct Checks {
    waits: waits::Waits,
    hazards: Hazards,
    clauses: clauses::Clauses,
    found: Found,
    /// One more than the highest SGPR used, and the special registers allocated after them.
    sgprs: u32,
    extra_sgprs: u32,
}

impl Checks {
    pub fn new(target: &Target) -> Checks {
        let hazards = match target {
            _ if target.since(Generation::Gfx11) => Hazards::Gfx11(Box::default()),
            _ if target.since(Generation::Gfx10) => Hazards::Gfx10(Box::default()),
            _ => Hazards::Gfx6(Box::default()),
        };
        let (waits, clauses, found) = Default::default();
        Checks { waits, hazards, clauses, found, sgprs: 0, extra_sgprs: 0 }
    }

    /// Checks an instruction that is about to run, and notes what it starts.
    pub fn check(&mut self, step: &Step, wave: &Wave, program: &Program) -> Result<(), Problem> {
        self.check_registers(step, program)?;
        self.waits.check(step, wave, program)?;
        self.clauses.check(step, &wave.target, &mut self.found);
        match &mut self.hazards {
            Hazards::Gfx6(states) => states.check(step, &wave.target, &self.waits, &mut self.found),
            Hazards::Gfx10(windows) => {
                windows.check(step, &wave.target, &self.waits, &mut self.found)
            }
            Hazards::Gfx11(windows) => {
                windows.check(step, &wave.target, &self.waits, &mut self.found)
            }
        }
        Ok(())
    }

    pub fn open_stores(&self) -> AtBarrier<Option<u32>> {
        self.waits.open_stores()
    }

    pub fn take_hazards(&mut self) -> Vec<Hazard> {
        std::mem::take(&mut self.found.0)
    }

    /// Checks the end of a shader part or a function.
    pub fn leave(&self, program: &Program) -> Result<(), Problem> {
        self.waits.leave(program)
    }

    fn check_registers(&mut self, step: &Step, program: &Program) -> Result<(), Problem> {
        let resources = &program.resources;
        for operand in step.reads.iter().chain(&step.writes) {
            let end = operand.number() + operand.dwords();
            if operand.is_vgpr() && end > resources.vgprs {
                return Problem::rule(format!(
                    "v{} is beyond the {} VGPRs declared",
                    end - 1,
                    resources.vgprs
                ));
            }
            if operand.is_sgpr() {
                self.sgprs = self.sgprs.max(end);
            } else if !operand.is_vgpr() {
                let (vcc, flat_scratch) =
                    (operand.overlaps(Operand::VCC), operand.overlaps(Operand::FLAT_SCRATCH));
                self.extra_sgprs =
                    self.extra_sgprs.max(if flat_scratch { 4 } else { 2 * u32::from(vcc) });
            }
        }
        match resources.sgprs {
            Some(declared) if self.sgprs + self.extra_sgprs > declared => Problem::rule(format!(
                "{} SGPRs and {} special registers are beyond the {declared} declared",
                self.sgprs, self.extra_sgprs
            )),
            _ => Ok(()),
        }
    }
}

pub fn register_name(index: usize) -> String {
    match Operand::at(index as u32, 1) {
        register if register.is_vgpr() => format!("v{}", register.number()),
        register if register.is_sgpr() => format!("s{index}"),
        Operand::VCC_LO => "vcc_lo".into(),
        Operand::VCC_HI => "vcc_hi".into(),
        Operand::EXEC_LO => "exec_lo".into(),
        Operand::EXEC_HI => "exec_hi".into(),
        Operand::M0 => "m0".into(),
        _ => format!("special register {index}"),
    }
}

/// Whether a 64-bit multiply-add writes its low half before it has read all its sources.
pub fn is_early_wide_mad(op: Op, target: &Target) -> bool {
    matches!(op, Op::VMadU64U32 | Op::VMadI64I32) && target.generation() == Generation::Gfx11
}

/// Checks the limits on one instruction's operands that its encoding does not enforce.
pub fn operands(inst: &Inst, target: &Target) -> Result<(), Problem> {
    let op = inst.op;
    if !target.has(op) {
        return Problem::rule(format!("{} lacks this instruction", target.name()));
    }
    let is_misaligned = |operand: &Operand| {
        operand.is_sgpr()
            && !operand.number().is_multiple_of(operand.dwords().next_power_of_two().min(4))
    };
    if inst.operands().iter().any(is_misaligned) {
        return Problem::rule("a range of SGPRs is not aligned");
    }
    if !op.is_valu() {
        return Ok(());
    }

    let mut scalars: Vec<u32> = inst
        .uses()
        .iter()
        .filter(|source| source.uses_constant_bus())
        .map(|source| source.index())
        .collect();
    scalars.extend(op.is(Props::READS_VCC).then_some(Operand::VCC.index()));
    scalars.sort_unstable();
    scalars.dedup();
    let is_wide_shift = matches!(op, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64);
    let limit = if is_wide_shift { 1 } else { target.constant_bus_limit() as usize };
    let selects_lane_by_m0 = op == Op::VWritelaneB32 && inst.src(1) == Operand::M0;
    if scalars.len() > limit && !selects_lane_by_m0 {
        return Problem::rule(format!(
            "it reads {} values over a constant bus that carries {limit}",
            scalars.len()
        ));
    }

    let result = inst.def(0);
    // Where only the addend's high half is overwritten, only the result's high half is wrong.
    let is_wide_mad = is_early_wide_mad(op, target);
    let needed = |source: &Operand| if is_wide_mad { source.with_dwords(1) } else { *source };
    let separate_sources = if op.is(Props::MATRIX) { 2 } else { 3 };
    if (op.is(Props::SEPARATE) || is_wide_mad)
        && inst.uses().iter().take(separate_sources).any(|source| needed(source).overlaps(result))
    {
        return Problem::rule("its result must not overlap a source");
    }
    if op == Op::VInterpP1F32
        && target.has_trait(rgcn_isa::Traits::LDS_16_BANKS)
        && result == inst.src(0)
    {
        return Problem::rule("with 16 LDS banks its result must not overlap the coordinate");
    }
    if let Form::Dual(second) = inst.form {
        return dual_issue(inst, second, target);
    }
    Ok(())
}

fn dual_issue(inst: &Inst, second: Op, target: &Target) -> Result<(), Problem> {
    let are_moves =
        inst.op == Op::VMovB32 && second == Op::VMovB32 && target.since(Generation::Gfx12);
    for (index, banks) in [(0, 4), (1, 4), (2, 2)] {
        let (x, y) = (inst.src(index), inst.src(3 + index));
        if x.is_vgpr() && y.is_vgpr() && x.number() % banks == y.number() % banks && !are_moves {
            return Problem::rule(format!("both halves read source {index} from the same bank"));
        }
    }
    if target.is_wave64() {
        return Problem::rule("dual issue needs wave32");
    }
    Ok(())
}
