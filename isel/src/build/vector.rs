//! Instructions that only move the scalars of vectors and aggregates about.

use std::ops::Range;

use rgcn_frontend::{TypeKind, Value};
use rgcn_isa::{Condition, Op};

use super::{Builder, Result};
use crate::dag::{Kind, NodeId, Nodes, Place, Template, Ty};
use crate::expand::Width;

/// For a shorter vector, selects are as quick and constrain the registers less.
const MIN_INDEXED_DWORDS: u32 = 5;

impl Builder<'_> {
    pub(super) fn select(&mut self, value: Value) -> Result {
        let ty = self.function.ty(value);
        let has_one_condition = !self.types.is_vector(self.operand_type(value, 0));
        if has_one_condition
            && self.types.lanes(ty) > 1
            && matches!(self.types.scalar_bits(ty), 8 | 16)
        {
            let (condition, a, b) = (
                self.operand(value, 0)?,
                self.packed_operand(value, 1)?,
                self.packed_operand(value, 2)?,
            );
            let chosen = self.dag.select(condition, a, b);
            return self.define_packed(value, chosen);
        }
        if !self.types.is_aggregate(ty) {
            return self.map_lanes(value, |builder, [condition, a, b]| {
                Ok(builder.dag.select(condition, a, b))
            });
        }
        let (operands, condition) = (self.function.operands(value), self.operand(value, 0)?);
        let pairs = self.parts(operands[1])?.into_iter().zip(self.parts(operands[2])?);
        let parts: Nodes = pairs.map(|(a, b)| self.dag.select(condition, a, b)).collect();
        self.define_parts(value, &parts)
    }

    /// A register holds one value anyway; only `undef` may differ from use to use.
    pub(super) fn freeze(&mut self, value: Value) -> Result {
        let mut parts = self.parts(self.function.operands(value)[0])?;
        for (part, width) in parts.iter_mut().zip(self.part_widths(self.function.ty(value))?) {
            let zero = if width == Width::BOOL { NodeId::FALSE } else { NodeId::ZERO };
            *part = self.dag.map_dwords(
                [*part],
                |_, [dword]| if dword == NodeId::UNDEF { zero } else { dword },
            );
        }
        self.define_parts(value, &parts)
    }

    fn variable_index(&mut self, inst: Value, operand: usize) -> Result<NodeId> {
        let index = self.operand(inst, operand)?;
        Ok(self.dag.resize(
            index,
            self.width(self.operand_type(inst, operand))?,
            Width::DWORD,
            false,
        ))
    }

    /// Whether to address a vector's registers through `m0`. That needs a loop if lanes disagree
    /// on the index, so it is only for one that looks uniform.
    fn can_index_registers(&self, index: NodeId, lanes: u32, width: Width) -> bool {
        let dwords = lanes * width.dwords() as u32;
        width == width.stored()
            && (MIN_INDEXED_DWORDS..=32).contains(&dwords)
            && self.dag.as_constant(index).is_none()
            && self.dag.looks_uniform(index)
    }

    /// An index out of range must not reach other registers.
    fn register_index(
        &mut self,
        index: NodeId,
        lanes: u32,
        width: Width,
        dword: u32,
    ) -> (NodeId, Place) {
        let lane = self.dag.int_imm(Kind::UMin, index, lanes - 1);
        let first = self.dag.int_imm(Kind::Mul, lane, width.dwords() as u32);
        let index = self.dag.int_imm(Kind::Add, first, dword);
        if self.target.has(Op::VMovrelsB32) {
            return (index, Place::Index);
        }
        // Indexing mode sets more bits of `m0`, so no other use may share this value.
        let last = self.dag.constant(lanes * width.dwords() as u32 - 1);
        let unbounded = self.dag.matches(index, Kind::UMin).filter(|args| args[1] == last);
        let args = [unbounded.map_or(index, |args| args[0]), last];
        (self.dag.push(Kind::UMin, Ty::I32, 1, &args), Place::Index)
    }

    pub(super) fn extract_element(&mut self, value: Value) -> Result {
        let operands = self.function.operands(value);
        let lanes = self.types.lanes(self.function.ty(operands[0]));
        if let Some(index) = self.function.constant(operands[1]) {
            let element = self.part(operands[0], index.min(u64::from(lanes) - 1) as usize)?;
            return self.define(value, element);
        }

        let (index, width) = (self.variable_index(value, 1)?, self.width(self.function.ty(value))?);
        if matches!(width.0, 8 | 16) && lanes * width.0 <= 64 {
            let packed = self.packed_operand(value, 0)?;
            let amount = self.dag.int_imm(Kind::Mul, index, width.0);
            let shifted = self.dag.shift(Kind::LShr, packed, amount);
            let element = self.dag.dword(shifted, 0);
            return self.define(value, element);
        }

        if self.can_index_registers(index, lanes, width) {
            let vector = self.packed_operand(value, 0)?;
            let dwords: Nodes = (0..width.dwords() as u32)
                .map(|dword| {
                    let args =
                        [(vector, Place::Vector), self.register_index(index, lanes, width, dword)];
                    self.dag.machine(Template::bare(Op::VMovrelsB32), 1, &args)
                })
                .collect();
            let element = self.dag.join(&dwords);
            return self.define(value, element);
        }

        // A tree of selects needs one comparison for each bit of the index.
        let mut choices = self.parts(operands[0])?;
        for bit in 0..lanes.next_power_of_two().trailing_zeros() {
            let is_set = self.dag.unpack_element(&[index], Width::BOOL, bit);
            choices = choices
                .chunks(2)
                .map(|pair| self.dag.select(is_set, pair[pair.len() - 1], pair[0]))
                .collect();
        }
        self.define(value, choices[0])
    }

    pub(super) fn insert_element(&mut self, value: Value) -> Result {
        let operands = self.function.operands(value);
        let (mut parts, element) = (self.parts(operands[0])?, self.node(operands[1])?);
        if let Some(index) = self.function.constant(operands[2]) {
            if let Some(part) = parts.get_mut(index as usize) {
                *part = element;
            }
        } else {
            let (index, width) =
                (self.variable_index(value, 2)?, self.width(self.function.ty(value))?);
            if self.can_index_registers(index, parts.len() as u32, width) {
                let mut vector = self.packed_operand(value, 0)?;
                for (dword, data) in (0..).zip(self.dag.dwords(element)) {
                    let is_inline = self.dag.as_constant(data).is_some_and(|bits| bits <= 64);
                    let args = [
                        (data, if is_inline { Place::Scalar } else { Place::Vector }),
                        (vector, Place::TiedUnseen),
                        self.register_index(index, parts.len() as u32, width, dword),
                    ];
                    vector = self.dag.machine(
                        Template::bare(Op::VMovreldB32),
                        self.dag[vector].dwords,
                        &args,
                    );
                }
                return self.define_packed(value, vector);
            }
            for (lane, part) in (0..).zip(&mut parts) {
                let is_here = self.dag.compare_imm(Condition::Eq, index, lane);
                *part = self.dag.select(is_here, element, *part);
            }
        }
        self.define_parts(value, &parts)
    }

    pub(super) fn shuffle(&mut self, value: Value) -> Result {
        let operands = self.function.operands(value);
        let (lanes, width) =
            (self.types.lanes(self.function.ty(operands[0])), self.width(self.function.ty(value))?);
        let parts = self.function.shuffle_mask(value).map(|lane| match lane {
            Some(lane) => self.part(operands[(lane / lanes) as usize], (lane % lanes) as usize),
            None => Ok(self.undefined(width)),
        });
        let parts = parts.collect::<Result<Nodes>>()?;
        self.define_parts(value, &parts)
    }

    /// Where the member that an instruction names lies among the parts of its aggregate.
    fn member_parts(&self, inst: Value) -> Result<Range<usize>> {
        let (mut ty, mut start) = (self.operand_type(inst, 0), 0);
        for &index in self.function.member_path(inst) {
            let member = self.types.member(ty, index).expect("the path is checked").ty;
            start += match self.types.kind(ty) {
                TypeKind::Array(..) => index as usize * self.part_count(member)?,
                _ => self.types.fields(ty)[..index as usize]
                    .iter()
                    .map(|field| self.part_count(field.ty))
                    .sum::<Result<usize>>()?,
            };
            ty = member;
        }
        Ok(start..start + self.part_count(ty)?)
    }

    pub(super) fn extract_member(&mut self, value: Value) -> Result {
        let aggregate = self.function.operands(value)[0];
        let parts = self
            .member_parts(value)?
            .map(|index| self.part(aggregate, index))
            .collect::<Result<Nodes>>()?;
        self.define_parts(value, &parts)
    }

    pub(super) fn insert_member(&mut self, value: Value) -> Result {
        let operands = self.function.operands(value);
        let mut parts = self.parts(operands[0])?;
        parts[self.member_parts(value)?].copy_from_slice(&self.parts(operands[1])?);
        self.define_parts(value, &parts)
    }
}
