//! One call of a function: its values, and the lanes that wait at each of its blocks.

use std::rc::Rc;

use rgcn_frontend::{Block, EntityRef, Function, FunctionId, Op, Value};

use super::analysis::Analysis;
use super::flow::WaveState;
use super::word::Words;
use super::{Computed, Interpreter, Run};
use crate::model::lanes;

pub struct Frame<'a> {
    pub function: &'a Function,
    pub analysis: &'a Analysis,
    pub values: Vec<Words>,
    /// By the position of a block, the lanes that will run it next.
    pub waiting: Vec<u64>,
    pub block: Block,
    /// The index of the next instruction in the block.
    pub next: usize,
    pub active: u64,
    pub result: Words,
    /// How many allocas existed before the call.
    pub allocas: usize,
}

pub fn blend(old: &mut Words, new: Words, lanes: u64) {
    if old.is_empty() {
        *old = new;
    } else {
        old.iter_mut().zip(&new).for_each(|(old, new)| Rc::make_mut(old).blend(new, lanes));
    }
}

impl<'a> Frame<'a> {
    pub fn new(
        interpreter: &'a Interpreter,
        id: FunctionId,
        arguments: Vec<Words>,
        active: u64,
        allocas: usize,
    ) -> Self {
        let (function, analysis) = (&interpreter.module[id], interpreter.analysis(id));
        let mut values = arguments;
        values.resize(function.value_count(), Words::new());
        let waiting = vec![0; analysis.cfg.order().len()];
        Frame {
            function,
            analysis,
            values,
            waiting,
            block: Block::ENTRY,
            next: 0,
            active,
            result: Words::new(),
            allocas,
        }
    }

    pub fn get(&self, interpreter: &Interpreter, value: Value) -> Words {
        match &self.values[value.index()] {
            words if !words.is_empty() => words.clone(),
            _ => self.analysis.constants[value.index()]
                .get_or_init(|| interpreter.constant(self.function, value))
                .clone(),
        }
    }

    /// Lanes that have left a loop, or have yet to come, keep their own value.
    pub fn set(&mut self, value: Value, words: Words, lanes: u64, running: u64) {
        let slot = &mut self.values[value.index()];
        if self.analysis.last_use[value.index()].is_some() || running & !lanes == 0 {
            *slot = words;
        } else {
            blend(slot, words, lanes);
        }
    }

    pub fn trace(
        &self,
        interpreter: &Interpreter,
        value: Value,
        operands: &[Value],
        result: &Words,
        lanes: u64,
        run: &mut Run,
    ) {
        let inst = &self.function[value];
        for lane in lanes::each(lanes) {
            let words = result
                .iter()
                .zip(interpreter.shapes.of(inst.ty))
                .map(|(word, leaf)| Some((word.get(lane)?, leaf.bits)));
            run.trace.push(Computed {
                value,
                location: inst.location,
                is_address: matches!(inst.op, Op::Gep),
                operands: operands.to_vec(),
                words: words.collect(),
            });
        }
    }

    pub fn take_edge(
        &mut self,
        interpreter: &Interpreter,
        target: Block,
        lanes: u64,
        wave: &WaveState,
        run: &mut Run,
    ) {
        if lanes == 0 {
            return;
        }
        let phis = self.function.phis(target);
        let source = |&phi: &Value| {
            self.function.phi_input(phi, self.block).expect("a phi covers each edge")
        };
        let inputs: Vec<(Value, Words)> =
            phis.iter().map(source).map(|input| (input, self.get(interpreter, input))).collect();
        for (&phi, (input, words)) in phis.iter().zip(inputs) {
            self.trace(interpreter, phi, &[input], &words, wave.traced & lanes, run);
            self.set(phi, words, lanes, wave.running);
        }
        self.waiting[self.analysis.cfg.position(target) as usize] |= lanes;
    }

    /// Moves on to the next block that lanes wait at. False if there is none.
    pub fn advance(&mut self) -> bool {
        let cfg = &self.analysis.cfg;
        let (mut from, mut enclosing) = (cfg.position(self.block) + 1, cfg.loop_of(self.block));
        let position = loop {
            let region = enclosing.map(|id| &cfg.loops()[id.index()]);
            let range =
                region.map_or(0..self.waiting.len() as u32, |region| region.positions.clone());
            // Lanes that went back into an irreducible region go first, so that those after it wait.
            let start = if cfg.is_reducible() { from } else { range.start + 1 };
            let found = (start..range.end)
                .chain([range.start])
                .find(|&position| self.waiting[position as usize] != 0);
            match (found, region) {
                (Some(position), _) => break position as usize,
                (None, Some(region)) => (from, enclosing) = (range.end, region.parent),
                (None, None) => return false,
            }
        };
        self.block = cfg.order()[position];
        self.next = self.function.phis(self.block).len();
        self.active = std::mem::take(&mut self.waiting[position]);
        true
    }
}
