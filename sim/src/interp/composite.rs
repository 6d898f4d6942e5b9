//! The generic intrinsics that work on whole vectors, or give two results.

use rgcn_frontend::Intrinsic;

use super::address::Address;
use super::operation::{Evaluated, Operation};
use super::shape::format_of;
use super::word::{Word, Words};
use crate::model::float::Rounding;
use crate::model::lanes::LANES;
use crate::model::math::Transcendental;

impl Operation<'_, '_, '_> {
    pub fn composite_intrinsic(&mut self, intrinsic: Intrinsic) -> Option<Evaluated> {
        use Intrinsic::*;
        let pair = |mut first: Words, second: Words| {
            first.extend(second);
            first
        };
        Some(Ok(match intrinsic {
            SinCos => pair(
                self.trigonometric(Transcendental::Sin),
                self.trigonometric(Transcendental::Cos),
            ),
            Modf => {
                let fraction =
                    |a: f64, _, _| (if a.is_infinite() { 0.0 } else { a.fract() }).copysign(a);
                pair(self.floats(&fraction), self.floats(&|a, _, _| a.trunc()))
            }
            FpTruncRound => {
                use Rounding::*;
                let rounding = [TowardZero, NearestEven, Up, Down][self.immediate(1) as usize];
                let format = format_of(self.types(), self.inst.ty)?;
                let flushes = self.arithmetic_of(format).denormals.flush_outputs;
                self.floats_to_bits(format.bits(), &|a, _, _| {
                    let is_open = flushes && a.abs() < format.smallest_normal();
                    (!is_open).then(|| format.encode(format.round(a, rounding)).into())
                })
            }
            VectorInsert => {
                let (mut whole, part) = (self.arguments[0].clone(), &self.arguments[1]);
                let start = (self.immediate(2) as usize).saturating_mul(self.element_words(0));
                match whole.get_mut(start..).and_then(|rest| rest.get_mut(..part.len())) {
                    Some(place) => place.clone_from_slice(part),
                    None => whole = self.undefined_result(),
                }
                whole
            }
            Deinterleave => {
                let elements = self.arguments[0].chunks(self.element_words(0));
                elements
                    .clone()
                    .step_by(2)
                    .chain(elements.skip(1).step_by(2))
                    .flatten()
                    .cloned()
                    .collect()
            }
            _ if intrinsic.is_masked() => return Some(self.masked_access()),
            _ => return None,
        }))
    }

    fn element_words(&self, operand: usize) -> usize {
        self.arguments[operand].len() / self.types().lanes(self.operand_type(operand)) as usize
    }

    fn masked_access(&mut self) -> Evaluated {
        let is_load = self.inst.ty != rgcn_frontend::Type::VOID;
        let [pointers, mask, data] = if is_load { [0, 1, 2] } else { [1, 2, 0] };
        let (ty, align) =
            (self.operand_type(data), self.function.copy_alignments(self.value)[pointers]);
        let (all_pointers, size) =
            (self.arguments[pointers].clone(), self.types().size(self.types().scalar(ty)));
        if size > 8 || self.space(pointers).pointer_bits() > 64 {
            return self.unsupported("a masked access with such wide elements or pointers");
        }
        let mut values = self.arguments[data].clone();
        for (index, value) in values.iter_mut().enumerate() {
            let (condition, offset) = (self.arguments[mask][index].clone(), index as u64 * size);
            if condition.undefined & self.lanes != 0 {
                return self.undefined("an access under an undefined mask");
            }
            let lanes = condition.truth(if is_load { self.lanes } else { self.writers(pointers) });
            let (pointer, align) = match &all_pointers[..] {
                [base] if index > 0 => {
                    (Word::build(lanes, |lane| Some(base.get(lane)?.wrapping_add(offset))), 1)
                }
                _ => (Word::clone(&all_pointers[index]), align),
            };
            self.arguments[pointers] = pointer.alone();
            let addresses: [Address; LANES] = self.addresses(pointers, lanes, align, |_| size)?;
            if is_load {
                let loaded = self.load_value(self.types().scalar(ty), &addresses);
                std::rc::Rc::make_mut(value).blend(&loaded[0], lanes);
            } else {
                self.store_words(
                    self.types().scalar(ty),
                    &Words::from_elem(value.clone(), 1),
                    &addresses,
                    lanes,
                );
            }
        }
        Ok(if is_load { values } else { Words::new() })
    }
}
