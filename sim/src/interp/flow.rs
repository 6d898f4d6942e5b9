//! Control flow: which lanes run which block next, calls and returns.
//!
//! Lanes wait at the start of a block. The wave sweeps through the blocks in their order, and goes
//! round a loop until no lane is left in it.

use std::rc::Rc;

use rgcn_frontend::{CallConv, EntityRef, Function, FunctionId, Op, Value};
use smallvec::SmallVec;

use super::analysis::Reach;
use super::frame::{Frame, blend};
use super::operation::Operation;
use super::shape::{MAX_LEAVES, integers, recut};
use super::word::{Word, Words, gather};
use super::{Interpreter, Run, Scout, Stop};
use crate::launch::Workgroup;
use crate::model::bits::mask;
use crate::model::lanes::{self, LANES};
use crate::model::waitcnt::AtBarrier;

const MAX_CALL_DEPTH: usize = 64;

/// What a wave keeps across calls.
pub struct WaveState<'a> {
    pub index: usize,
    pub group: &'a Workgroup,
    pub entry: &'a Function,
    pub all: u64,
    /// The lanes that have not ended, helpers included, and those whose effects count.
    pub running: u64,
    pub live: u64,
    /// Lanes that were killed in a quad that goes on. They may come back as helpers.
    pub killed: u64,
    pub lost: u64,
    /// The lane that is traced, if it is in this wave.
    pub traced: u64,
    pub needs_helpers: bool,
    pub writes_memory: bool,
    /// The sizes of the allocas that exist.
    pub allocas: Vec<u64>,
    /// The most that all those which are not part of a frame can take.
    pub dynamic_stack_bytes: u64,
    pub rounding: u64,
    /// Whether a fence or a wait has followed the last store, now and at each barrier so far.
    pub released: AtBarrier<bool>,
    pub barriers: Vec<AtBarrier<bool>>,
    /// Set by an instruction, for the wave to act on.
    pub at_barrier: bool,
    pub new_exec: Option<u64>,
}

impl WaveState<'_> {
    /// Gives up on lanes whose way on depends on an undefined value.
    pub fn lose(&mut self, lanes: u64) -> Result<(), &'static str> {
        if lanes & self.live != 0 && (self.writes_memory || self.entry.call_conv != CallConv::Pixel)
        {
            return Err("a branch on an undefined value");
        }
        self.lost |= lanes;
        self.running &= !lanes;
        Ok(())
    }
}

pub struct Wave<'a> {
    pub state: WaveState<'a>,
    frames: Vec<Frame<'a>>,
}

impl<'a> Wave<'a> {
    pub fn start(
        interpreter: &'a Interpreter,
        id: FunctionId,
        group: &'a Workgroup,
        index: usize,
        run: &mut Run,
    ) -> Result<Self, Stop> {
        let (entry, analysis, input) =
            (&interpreter.module[id], interpreter.analysis(id), &group.waves[index]);
        let running =
            if analysis.needs_helpers { lanes::whole_quads(input.exec) } else { input.exec };
        let state = WaveState {
            index,
            group,
            entry,
            all: mask(interpreter.target.wave_size()),
            running,
            live: input.exec,
            killed: 0,
            lost: 0,
            traced: run
                .traced
                .filter(|thread| thread / LANES == index)
                .map_or(0, |thread| 1 << (thread % LANES)),
            needs_helpers: analysis.needs_helpers,
            writes_memory: analysis.writes_memory,
            allocas: Vec::new(),
            dynamic_stack_bytes: 0,
            rounding: super::system::TO_NEAREST,
            released: AtBarrier::default(),
            barriers: Vec::new(),
            at_barrier: false,
            new_exec: None,
        };
        let mut arguments = Vec::new();
        for (position, param) in entry.params.iter().enumerate() {
            if interpreter.shapes.of(param.ty).len() >= MAX_LEAVES {
                return Err(Stop::Unsupported("so large an argument".into(), entry.location));
            }
            arguments.push(if entry.call_conv == CallConv::Kernel {
                interpreter.kernel_argument(id, position, run)
            } else {
                let (leaves, dwords) = interpreter.shapes.in_registers(param.ty);
                let registers = gather(
                    input.arguments[position]
                        .iter()
                        .map(|dword| Word::build(u64::MAX, |lane| Some(dword[lane].into()))),
                );
                recut(&registers, &integers(dwords, 32), &leaves)
            });
        }
        Ok(Wave { state, frames: vec![Frame::new(interpreter, id, arguments, running, 0)] })
    }

    pub fn has_ended(&self) -> bool {
        self.frames.is_empty()
    }

    /// Runs until the wave ends or reaches a barrier.
    pub fn resume(&mut self, interpreter: &'a Interpreter, run: &mut Run) -> Result<(), Stop> {
        self.state.at_barrier = false;
        while !self.state.at_barrier {
            let is_entry = self.frames.len() == 1;
            let Some(frame) = self.frames.last_mut() else { break };
            frame.active &= self.state.running;
            let next =
                frame.function.insts(frame.block).get(frame.next).filter(|_| frame.active != 0);
            let Some(&value) = next else {
                if !frame.advance() {
                    self.leave(interpreter, run);
                }
                continue;
            };
            if is_entry {
                run.blocks[frame.block.index()] |= frame.active & self.state.live != 0;
                run.position = (frame.block, value);
                let is_here =
                    |scout: &&mut Scout| scout.lane(self.state.index, frame.active).is_some();
                if let Some(scout) = run.scout.as_mut().filter(is_here) {
                    scout.enter(frame.block);
                }
            }
            run.budget = run
                .budget
                .checked_sub((1 + frame.active.count_ones() / 16).into())
                .ok_or(Stop::TooLong)?;
            frame.next += 1;
            self.execute(interpreter, value, run)?;
        }
        Ok(())
    }

    fn execute(
        &mut self,
        interpreter: &'a Interpreter,
        value: Value,
        run: &mut Run,
    ) -> Result<(), Stop> {
        let depth = self.frames.len();
        let (frame, wave) = (&mut self.frames[depth - 1], &mut self.state);
        let (function, analysis, active) = (frame.function, frame.analysis, frame.active);
        let (inst, operands) = (&function[value], function.operands(value));
        if let Some(scout) = &mut run.scout
            && let Some(lane) = scout.lane(wave.index, active)
        {
            scout.prepare(function, value, lane, &mut frame.values);
        }
        let arguments: SmallVec<[Words; 4]> =
            operands.iter().map(|&operand| frame.get(interpreter, operand)).collect();
        if interpreter.shapes.of(inst.ty).len() >= MAX_LEAVES
            || arguments.iter().any(|words| words.len() >= MAX_LEAVES)
        {
            return Err(Stop::Unsupported("so large a value".into(), inst.location));
        }
        let factors =
            super::inexact::fusable_products(interpreter, function, value, run, |factor| {
                frame.get(interpreter, factor)
            });
        for operand in
            operands.iter().filter(|operand| analysis.last_use[operand.index()] == Some(value))
        {
            frame.values[operand.index()].clear();
        }

        match inst.op {
            Op::Jump | Op::Branch | Op::Switch => {
                return branch(interpreter, frame, &arguments, wave, run)
                    .map_err(|reason| Stop::Undefined(reason, inst.location));
            }
            Op::Return => {
                blend(&mut frame.result, arguments.into_iter().next().unwrap_or_default(), active);
                return Ok(());
            }
            Op::Unreachable => {
                return Err(Stop::Undefined("it reaches 'unreachable'", inst.location));
            }
            _ => {}
        }

        let reach = analysis.reach[value.index()];
        let lanes = match reach {
            Reach::WholeWave => wave.all,
            Reach::WholeQuads => lanes::whole_quads(active),
            _ => active,
        };
        // In the lanes that a strict mode adds, only values of that mode and scalars are right.
        let covers = |operand: &Value| match function[*operand].op {
            Op::Argument(index) => {
                function.params[index as usize].is_inreg() || function.call_conv == CallConv::Kernel
            }
            op => op.is_constant() || analysis.reach[operand.index()] >= reach,
        };
        let mut arguments = arguments;
        for (operand, words) in operands.iter().zip(&mut arguments).filter(|_| lanes != active) {
            if !covers(operand) {
                words.iter_mut().for_each(|word| Rc::make_mut(word).undefined |= !active);
            }
        }

        let mut operation = Operation {
            interpreter,
            function,
            analysis,
            value,
            inst,
            arguments,
            factors,
            active,
            lanes,
            wave,
            run,
        };
        if let Op::Call(callee) = inst.op
            && !interpreter.module[callee].is_declaration()
            && depth < MAX_CALL_DEPTH
        {
            let allocas = operation.wave.allocas.len();
            let arguments = operation.call_arguments(&interpreter.module[callee])?;
            self.frames.push(Frame::new(interpreter, callee, arguments, active, allocas));
            return Ok(());
        }
        let result = operation.evaluate()?;
        frame.trace(interpreter, value, operands, &result, wave.traced & lanes, run);
        frame.set(value, result, lanes, wave.running | lanes);
        if let Some(exec) = wave.new_exec.take() {
            (frame.active, wave.running, wave.live) = (exec, exec, exec);
        }
        Ok(())
    }

    fn leave(&mut self, interpreter: &Interpreter, run: &mut Run) {
        let frame = self.frames.pop().expect("a frame is running");
        self.state.allocas.truncate(frame.allocas);
        match self.frames.last_mut() {
            Some(caller) => {
                let call = caller.function.insts(caller.block)[caller.next - 1];
                caller.set(call, frame.result, caller.active, self.state.running);
            }
            None => super::pixel::finish(interpreter, &self.state, &frame.result, run),
        }
    }
}

fn branch(
    interpreter: &Interpreter,
    frame: &mut Frame,
    arguments: &[Words],
    wave: &mut WaveState,
    run: &mut Run,
) -> Result<(), &'static str> {
    let targets = frame.function.successors(frame.block);
    let mut rest = frame.active;
    if let Some(condition) = arguments.first() {
        let undefined = condition.iter().fold(0, |lanes, word| lanes | word.undefined) & rest;
        wave.lose(undefined)?;
        rest &= !undefined;
    }
    let mut others = targets[0];
    if let Op::Branch = frame.function[frame.function.terminator(frame.block)].op {
        let mut taken = arguments[0][0].truth(rest);
        if let Some(scout) = run.scout.as_ref().filter(|_| std::ptr::eq(frame.function, wave.entry))
            && let Some((lane, is_taken)) = scout.lane(wave.index, rest).zip(scout.decide(targets))
        {
            taken = taken & !(1 << lane) | u64::from(is_taken) << lane;
        }
        frame.take_edge(interpreter, targets[0], taken, wave, run);
        (others, rest) = (targets[1], rest & !taken);
    }
    for (case, &target) in arguments.iter().zip(targets).skip(1) {
        let matches = |lane: usize| {
            arguments[0].iter().zip(case).all(|(word, case)| word.bits[lane] == case.bits[lane])
        };
        let taken = lanes::filter(rest, matches);
        frame.take_edge(interpreter, target, taken, wave, run);
        rest &= !taken;
    }
    frame.take_edge(interpreter, others, rest, wave, run);
    Ok(())
}
