//! Runs the waves of a workgroup.

use rgcn_isa::{Op, Operand};

use super::access::Context;
use super::check::Checks;
use super::control::Flow;
use super::step::{Action, Step};
use super::wave::{Noise, Wave};
use super::{Fault, Problem, Program};
use crate::model::World;
use crate::model::lanes::{LANES, PerLane, has};
use crate::model::output::{Output, Port};
use crate::model::waitcnt::AtBarrier;
use crate::model::witness::WaveWitness;

/// Where the scratch memory of all waves starts.
pub const SCRATCH_BASE: u64 = 0x7a00_0010_0000;

/// Which hazard rules the code must keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strictness {
    #[default]
    All,
    /// Rules that LLVM is known not to keep give a warning instead.
    Llvm,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub strictness: Strictness,
    pub noise: Noise,
    /// The most instructions that all waves together may run.
    pub limit: u64,
    /// The lane to trace: 64 times its wave plus its number.
    pub trace: Option<usize>,
    /// Whether to keep every float result.
    pub witness: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            strictness: Strictness::All,
            noise: Noise::default(),
            limit: u64::MAX,
            trace: None,
            witness: false,
        }
    }
}

/// A broken rule that was let pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub rule: &'static str,
    pub instruction: String,
}

/// An instruction that the traced lane's wave ran.
#[derive(Clone, Debug)]
pub struct Traced {
    pub offset: u32,
    pub exec: u64,
    /// The registers that it wrote, with their new values in the traced lane.
    pub results: Vec<(String, u32)>,
}

/// What a machine has seen so far.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub instructions: u64,
    /// Those of the scalar and vector arithmetic units.
    pub alu_instructions: u64,
    /// The first case of each rule.
    pub warnings: Vec<Warning>,
    pub trace: Vec<Traced>,
    pub(crate) witnesses: Vec<WaveWitness>,
    pub(crate) barriers: Vec<Barrier>,
}

/// A wave's arrival at a barrier, and the offsets of stores that it had not waited for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Barrier {
    pub wave: usize,
    pub offset: u32,
    pub open_stores: AtBarrier<Option<u32>>,
}

/// The state in which a wave starts, and what is taken from it when it returns.
#[derive(Clone, Debug, Default)]
pub struct Registers {
    pub exec: u64,
    /// Whether the lanes outside `exec` are helper pixels, which must have no effect.
    pub has_helpers: bool,
    pub scalars: Vec<(Operand, u32)>,
    pub vectors: Vec<(u32, PerLane<u32>)>,
    pub results: Vec<Port>,
    /// Registers that must have their first value again on return.
    pub preserved: Vec<Operand>,
    /// Whether the wave leaves by a jump to [`Registers::RETURN_ADDRESS`], and not past its end.
    pub is_called: bool,
}

impl Registers {
    pub const RETURN_ADDRESS: u64 = 0x7b00_1234_5678;

    /// How far a wave's scratch memory lies from [`SCRATCH_BASE`].
    pub fn scratch_offset(wave: usize) -> u32 {
        (wave as u32 % 64 + 1) << 24
    }
}

pub struct Machine<'a> {
    program: &'a Program,
    pub world: &'a mut World,
    options: Options,
    pub report: Report,
    groups: usize,
    waves: usize,
}

struct Running<'a> {
    wave: Wave,
    checks: Checks,
    start: &'a Registers,
    saved: Vec<PerLane<u32>>,
    /// All VGPRs of a function that is called, whose inactive lanes are its caller's.
    first_vgprs: Vec<PerLane<u32>>,
    /// The offset of the instruction that runs, or ran last.
    site: u32,
    flow: Flow,
}

fn contents(wave: &Wave, register: Operand) -> PerLane<u32> {
    match register.number() {
        _ if !register.is_vgpr() => [wave.dword(register); LANES],
        number if number < wave.vgpr_count() => *wave.vgpr(number),
        _ => [0; LANES],
    }
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, world: &'a mut World, options: Options) -> Self {
        Machine { program, world, options, report: Report::default(), groups: 0, waves: 0 }
    }

    /// The number that the next wave to start will have.
    pub fn next_wave(&self) -> usize {
        self.waves
    }

    /// Runs one workgroup to its end.
    pub fn run(&mut self, waves: &[Registers]) -> Result<(), Fault> {
        let mut running: Vec<Running> = waves.iter().map(|start| self.start(start)).collect();
        self.groups += 1;
        while running.iter().any(|wave| wave.flow != Flow::End) {
            for wave in running.iter_mut().filter(|wave| wave.flow != Flow::End) {
                self.resume(wave).map_err(|problem| Fault {
                    problem,
                    wave: wave.wave.index,
                    instruction: self.program.describe(wave.site),
                })?;
            }
        }
        for mut witness in running.into_iter().filter_map(|wave| wave.wave.witnessed) {
            witness.sort();
            self.report.witnesses.push(witness);
        }
        Ok(())
    }

    fn start<'r>(&mut self, start: &'r Registers) -> Running<'r> {
        let Program { target, resources, .. } = *self.program;
        let mut wave = Wave::new(target, resources.vgprs, resources.mode, self.options.noise);
        (wave.index, wave.group, wave.pc) = (self.waves, self.groups, self.program.entry);
        self.waves += 1;

        wave.set_scalar(Operand::EXEC, start.exec);
        wave.real_lanes = if start.has_helpers { start.exec } else { u64::MAX };
        wave.witnessed = self.options.witness.then(WaveWitness::default);
        for &(register, value) in &start.scalars {
            wave.set_scalar(register, value.into());
        }
        for (number, values) in start.vectors.iter().filter(|input| input.0 < resources.vgprs) {
            *wave.vgpr_mut(*number) = *values;
        }
        let saved = start.preserved.iter().map(|&register| contents(&wave, register)).collect();
        let count = if start.is_called { wave.vgpr_count() } else { 0 };
        let first_vgprs = (0..count).map(|number| *wave.vgpr(number)).collect();
        Running {
            wave,
            checks: Checks::new(&target),
            start,
            saved,
            first_vgprs,
            site: 0,
            flow: Flow::Next,
        }
    }

    /// Runs a wave until it ends or waits at a barrier.
    fn resume(&mut self, running: &mut Running) -> Result<(), Problem> {
        let program = self.program;
        let exit = if running.start.is_called { Registers::RETURN_ADDRESS } else { program.end };
        running.flow = Flow::Next;
        while running.flow == Flow::Next {
            if running.wave.pc == exit {
                return self.leave(running);
            }
            let before = std::mem::replace(&mut running.site, program.offset_of(running.wave.pc));
            let step = program.step(running.wave.pc).inspect_err(|_| {
                if !(program.entry..program.end).contains(&running.wave.pc) {
                    running.site = before;
                }
            })?;
            if self.report.instructions >= self.options.limit {
                return Err(Problem::TooLong);
            }
            self.report.instructions += 1;
            self.report.alu_instructions +=
                u64::from(!matches!(step.action, Action::Access(_) | Action::Control(_)));
            running.wave.pc += u64::from(step.size);

            let exec = running.wave.exec();
            running.flow = self.execute_indexed(step, running)?;
            if let Some(thread) =
                self.options.trace.filter(|thread| thread / LANES == running.wave.index)
            {
                self.trace(step, exec, &running.wave, thread % LANES);
            }
        }
        Ok(())
    }

    /// Resolves the operands that m0 chooses.
    fn execute_indexed(&mut self, step: &Step, running: &mut Running) -> Result<Flow, Problem> {
        let wave = &running.wave;
        let (op, selection, index) = match step.action {
            Action::Relative { source, destination } => {
                let scalar_move =
                    if step.inst.def(0).dwords() == 2 { Op::SMovB64 } else { Op::SMovB32 };
                let op = if step.op().is_valu() { Op::VMovB32 } else { scalar_move };
                (op, u8::from(source) | u8::from(destination) << 3, wave.m0())
            }
            _ if wave.indexed_operands != 0 && step.op().is_valu() => {
                (step.op(), wave.indexed_operands, wave.m0() & 0xff)
            }
            _ => return self.execute(step, running),
        };
        let last = if op.is_valu() {
            Operand::vgpr(wave.vgpr_count() - 1, 1)
        } else {
            Operand::sgpr(101, 1)
        };
        // An index out of range makes the IR's result poison.
        let Some(inst) = step.indexed(op, selection, index, last) else { return Ok(Flow::Next) };
        let mut resolved = Step::new(inst, step.offset, step.size, &wave.target)?;
        resolved.reads.push(Operand::M0);
        self.execute(&resolved, running)
    }

    fn execute(&mut self, step: &Step, running: &mut Running) -> Result<Flow, Problem> {
        let (inst, wave) = (&step.inst, &mut running.wave);
        running.checks.check(step, wave, self.program)?;
        for hazard in running.checks.take_hazards() {
            if hazard.rule.is_kept_by_llvm || self.options.strictness == Strictness::All {
                let cause = self.program.describe(hazard.cause);
                return Problem::rule(format!(
                    "open hazard: {}\n  opened by {cause}",
                    hazard.rule.text
                ));
            }
            if self.report.warnings.iter().all(|warning| warning.rule != hazard.rule.text) {
                self.report.warnings.push(Warning {
                    rule: hazard.rule.text,
                    instruction: self.program.describe(step.offset),
                });
            }
        }

        if matches!(inst.op, Op::SBarrier | Op::SBarrierSignal) {
            self.report.barriers.push(Barrier {
                wave: wave.index,
                offset: step.offset,
                open_stores: running.checks.open_stores(),
            });
        }
        let mut context =
            Context { world: self.world, resources: &self.program.resources, site: step.offset };
        match &step.action {
            Action::Scalar(scalar) => scalar.execute(inst, wave),
            Action::Vector(vector) => vector.commit(&vector.evaluate(inst, wave), wave),
            Action::Dual(halves) => {
                let outcomes = [0, 1].map(|half| halves[half].evaluate(inst, wave));
                halves.iter().zip(&outcomes).for_each(|(half, outcome)| half.commit(outcome, wave));
            }
            Action::CrossLane(cross_lane) => cross_lane.execute(inst, wave),
            Action::Access(access) => access.execute(inst, wave, &mut context)?,
            Action::Control(control) => return control.execute(inst, wave, &mut context),
            Action::Relative { .. } => unreachable!("its operands have been resolved"),
        }
        Ok(Flow::Next)
    }

    /// Hands on the results of a shader part or a function.
    fn leave(&mut self, running: &mut Running) -> Result<(), Problem> {
        let (wave, start) = (&running.wave, running.start);
        if start.results.is_empty() && !start.is_called {
            return Problem::rule("it runs past its end without s_endpgm");
        }
        running.checks.leave(self.program)?;
        for (&register, saved) in start.preserved.iter().zip(&running.saved) {
            if contents(wave, register)[..wave.size] != saved[..wave.size] {
                let name = super::register_name(register.index() as usize);
                return Problem::rule(format!("it returns without restoring {name}"));
            }
        }
        for (number, first) in (0..).zip(&running.first_vgprs) {
            let is_changed =
                |&lane: &usize| !has(start.exec, lane) && wave.vgpr(number)[lane] != first[lane];
            if let Some(lane) = (0..wave.size).find(is_changed) {
                return Problem::rule(format!(
                    "it returns without restoring v{number} in the inactive lane {lane}"
                ));
            }
        }
        for &port in &start.results {
            let (register, lanes) = match port {
                Port::ReturnedSgpr(number) => (Operand::sgpr(number.into(), 1), 1),
                Port::ReturnedVgpr(number) => (Operand::vgpr(number.into(), 1), wave.exec()),
                _ => unreachable!("only registers are returned"),
            };
            let values = contents(wave, register);
            self.world.outputs.push(Output {
                wave: wave.index,
                port,
                lanes,
                values,
                undefined: [0; 2],
                site: running.site,
            });
        }
        running.flow = Flow::End;
        Ok(())
    }

    fn trace(&mut self, step: &Step, exec: u64, wave: &Wave, lane: usize) {
        let result = |index| {
            (super::register_name(index), contents(wave, Operand::at(index as u32, 1))[lane])
        };
        self.report.trace.push(Traced {
            offset: step.offset,
            exec,
            results: step.written_registers().map(result).collect(),
        });
    }
}
