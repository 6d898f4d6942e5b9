//! Constants, and the operations that only move words about.

use std::rc::Rc;

use rgcn_frontend::{Function, Op, Symbol, Value};

use super::Interpreter;
use super::operation::Operation;
use super::word::{Word, Words, gather};
use crate::model::lanes;

impl Interpreter<'_> {
    /// The words of a constant. Any other value is one that no lane has computed.
    pub(super) fn constant(&self, function: &Function, value: Value) -> Words {
        let leaves = self.shapes.of(function.ty(value));
        let address = |symbol| {
            let address =
                self.layout.address(symbol).wrapping_add_signed(function.symbol_offset(value));
            Word::splat(address).truncated(leaves[0].bits).alone()
        };
        match function[value].op {
            Op::Const => {
                let words = function.constant_words(value);
                gather(
                    (0..leaves.len())
                        .map(|index| Word::splat(words.get(index).copied().unwrap_or(0))),
                )
            }
            Op::Aggregate => function
                .operands(value)
                .iter()
                .flat_map(|&member| self.constant(function, member))
                .collect(),
            Op::Global(id) => address(Symbol::Global(id)),
            Op::Function(id) => address(Symbol::Function(id)),
            Op::Zero => Words::from_elem(Rc::new(Word::splat(0)), leaves.len()),
            _ => Words::from_elem(Rc::new(Word::UNDEFINED), leaves.len()),
        }
    }
}

impl Operation<'_, '_, '_> {
    pub fn select(&self) -> Words {
        let [conditions, first, second] = &self.arguments[..] else {
            unreachable!("a select has three operands")
        };
        let per_condition = (first.len() / conditions.len()).max(1);
        let choose = |index: usize| {
            let condition = &conditions[index / per_condition];
            let mut word = Word::clone(&second[index]);
            word.blend(&first[index], condition.truth(self.lanes));
            word.undefined |= condition.undefined;
            word
        };
        gather((0..first.len()).map(choose))
    }

    /// The lanes in which an index operand has a given value.
    fn lanes_with_index(&self, operand: usize, index: usize) -> u64 {
        let word = self.word(operand);
        lanes::filter(self.lanes, |lane| word.get(lane) == Some(index as u64))
    }

    pub fn rearrange(&self) -> Words {
        let (whole, ty) = (&self.arguments[0], self.operand_type(0));
        let length = self.types().lanes(ty) as usize;
        let size = whole.len() / length.max(1);
        let element = |index: usize| index * size..(index + 1) * size;
        let constant_index = |operand: usize| {
            self.word(operand)
                .uniform(self.lanes)
                .map(|index| index as usize)
                .filter(|&index| index < length)
        };
        let member = || self.interpreter.shapes.member(ty, self.function.member_path(self.value));
        let replaced = |range: std::ops::Range<usize>| {
            let mut result = whole.clone();
            result[range].clone_from_slice(&self.arguments[1]);
            result
        };

        match self.inst.op {
            Op::ExtractValue => whole[member()].into(),
            Op::InsertValue => replaced(member()),
            Op::ExtractElement if let Some(index) = constant_index(1) => {
                whole[element(index)].into()
            }
            Op::InsertElement if let Some(index) = constant_index(2) => replaced(element(index)),
            Op::ExtractElement => gather((0..size).map(|part| {
                let mut word = Word::UNDEFINED;
                (0..length).for_each(|index| {
                    word.blend(&whole[index * size + part], self.lanes_with_index(1, index))
                });
                word
            })),
            Op::InsertElement => {
                let in_range = lanes::filter(self.lanes, |lane| {
                    self.word(2).get(lane).is_some_and(|index| index < length as u64)
                });
                gather(whole.iter().enumerate().map(|(position, old)| {
                    let mut word = Word::clone(old);
                    word.blend(
                        &self.arguments[1][position % size],
                        self.lanes_with_index(2, position / size),
                    );
                    word.undefined |= !in_range;
                    word
                }))
            }
            _ => {
                let pick = |source: Option<u32>| match source.map(|source| source as usize) {
                    Some(source) => {
                        self.arguments[source / length][element(source % length)].into()
                    }
                    None => Words::from_elem(Rc::new(Word::UNDEFINED), size),
                };
                self.function.shuffle_mask(self.value).flat_map(pick).collect()
            }
        }
    }
}
