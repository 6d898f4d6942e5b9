//! Moves allocas into registers.
//!
//! An alloca whose address goes nowhere but into loads and stores is cut into slices at the edges
//! of those accesses, and each slice becomes a variable in SSA form. A small array with variable
//! indices becomes one variable of a vector type.

mod layout;
mod ssa;

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{BinaryOp, CastOp, EntityRef, Op, Type, Value};

use self::layout::{Layout, Pointer, Slice, Survey};
use self::ssa::Variables;
use crate::edit::{Editor, List};
use crate::rewrite::Fate;

/// Which allocas to promote, by the indices that they are accessed with.
#[derive(Clone, Copy, PartialEq)]
pub enum Indices {
    Constant,
    Variable,
}

/// Tells whether there were any.
pub fn allocas(editor: &mut Editor, cfg: &Cfg, indices: Indices) -> bool {
    let survey = Survey::of(editor, cfg, indices);
    if survey.layouts.iter().all(Option::is_none) {
        return false;
    }
    ssa::construct(editor, cfg, &survey.variables, |editor, variables, inst| {
        let promoted = |value: Value| {
            let pointer = survey.pointers.get(value.index()).copied().flatten()?;
            Some((pointer, survey.layouts[pointer.alloca].as_ref()?))
        };
        let address = match editor[inst].op {
            Op::Load(_) | Op::Store(_) => editor.operands(inst)[0],
            // Addresses stay until they are dead, since variable indices are read from them.
            _ => return Fate::Keep,
        };
        let Some((pointer, layout)) = promoted(address) else { return Fate::Keep };
        let stored = editor.operands(inst).get(1).copied();
        let ty = editor.ty(stored.unwrap_or(inst));
        let mut memory = Memory { editor, variables };
        match (layout, stored) {
            (Layout::Slices(slices), None) => {
                Fate::Become(memory.read(slices, ty, pointer.offset as u64))
            }
            (Layout::Slices(slices), Some(value)) => {
                memory.write(slices, value, pointer.offset as u64);
                Fate::Remove
            }
            (&Layout::Vector(variable), _) => {
                memory.access_lanes(variable, address, pointer, ty, stored)
            }
        }
    });
    true
}

struct Memory<'a, 'f> {
    editor: &'a mut Editor<'f>,
    variables: &'a mut Variables,
}

impl Memory<'_, '_> {
    fn covered<'s>(&self, slices: &'s [Slice], ty: Type, offset: u64) -> &'s [Slice] {
        let end = offset + self.editor.types.store_size(ty);
        &slices[slices.partition_point(|slice| slice.offset < offset)
            ..slices.partition_point(|slice| slice.offset < end)]
    }

    fn is_by_members(&self, ty: Type, covered: &[Slice]) -> bool {
        let types = &self.editor.types;
        types.is_aggregate(ty) || (covered.len() > 1 && layout::has_byte_lanes(types, ty))
    }

    fn read(&mut self, slices: &[Slice], ty: Type, offset: u64) -> Value {
        let covered = self.covered(slices, ty, offset);
        if self.is_by_members(ty, covered) {
            let mut whole = self.editor.poison(ty);
            for index in 0..self.editor.types.member_count(ty).into() {
                let field = self.editor.types.member(ty, index).expect("the index is in range");
                let member = self.read(slices, field.ty, offset + field.offset);
                whole = self.editor.insert(whole, member, index);
            }
            return whole;
        }
        if let [only] = covered {
            return self.editor.reinterpret(self.variables.get(only.variable), ty);
        }
        let wide = self.editor.types.int(8 * self.editor.types.store_size(ty) as u32);
        let mut bits = self.editor.int(wide, 0);
        for slice in covered {
            // One piece that was never written must not spoil the others.
            let piece = self.variables.get(slice.variable);
            if self.editor[piece].op != Op::Undef {
                let piece = self.editor.reinterpret(piece, wide);
                let piece =
                    self.editor.binary_with(BinaryOp::Shl, piece, 8 * (slice.offset - offset));
                bits = self.editor.binary(BinaryOp::Or, bits, piece);
            }
        }
        self.editor.reinterpret(bits, ty)
    }

    fn write(&mut self, slices: &[Slice], value: Value, offset: u64) {
        let ty = self.editor.ty(value);
        let covered = self.covered(slices, ty, offset);
        if self.is_by_members(ty, covered) {
            for index in 0..self.editor.types.member_count(ty).into() {
                let field = self.editor.types.member(ty, index).expect("the index is in range");
                let member = self.editor.extract(value, index);
                self.write(slices, member, offset + field.offset);
            }
        } else if let [only] = covered {
            self.set(only.variable, value);
        } else {
            let wide = self.editor.types.int(8 * self.editor.types.store_size(ty) as u32);
            let bits = self.editor.reinterpret(value, wide);
            for slice in covered {
                let piece =
                    self.editor.binary_with(BinaryOp::LShr, bits, 8 * (slice.offset - offset));
                self.set(slice.variable, piece);
            }
        }
    }

    fn set(&mut self, variable: usize, value: Value) {
        let ty = self.editor.ty(self.variables.get(variable));
        self.variables.set(variable, self.editor.reinterpret(value, ty));
    }

    /// Loads a value of type `ty` from consecutive lanes of a vector, or stores one there.
    fn access_lanes(
        &mut self,
        variable: usize,
        address: Value,
        pointer: Pointer,
        ty: Type,
        stored: Option<Value>,
    ) -> Fate {
        let editor = &mut *self.editor;
        let mut vector = self.variables.get(variable);
        let (vector_type, element) = (editor.ty(vector), editor.types.scalar(editor.ty(vector)));
        let element_size = editor.types.size(element);
        let count = editor.types.store_size(ty) / element_size;
        let lanes_type =
            if count == 1 { element } else { editor.types.vector(element, count as u32) };
        let variable_part = lane_of(editor, address, element_size);
        let mut lanes = match stored {
            Some(value) => editor.reinterpret(value, lanes_type),
            None => editor.poison(lanes_type),
        };
        for lane in 0..count {
            let mut index =
                editor.int(Type::I32, (pointer.offset / element_size as i64 + lane as i64) as u64);
            if let Some(variable_part) = variable_part {
                index = editor.binary(BinaryOp::Add, variable_part, index);
            }
            if stored.is_some() {
                let value = if count == 1 { lanes } else { editor.extract(lanes, lane) };
                vector = editor.emit(Op::InsertElement, vector_type, &[vector, value, index]);
            } else {
                let value = editor.emit(Op::ExtractElement, element, &[vector, index]);
                lanes = if count == 1 { value } else { editor.insert(lanes, value, lane) };
            }
        }
        if stored.is_none() {
            return Fate::Become(editor.reinterpret(lanes, ty));
        }
        self.variables.set(variable, vector);
        Fate::Remove
    }
}

/// The sum of the variable indices between an alloca and `address`, in elements.
fn lane_of(editor: &mut Editor, mut address: Value, element_size: u64) -> Option<Value> {
    let mut terms = List::new();
    while !matches!(editor[address].op, Op::Alloca { .. }) {
        if editor[address].op == Op::Gep {
            terms.extend(editor.gep(address).terms());
        }
        address = editor.operands(address)[0];
    }
    let mut sum = None;
    for (index, stride) in terms {
        let cast =
            if editor.types.bits(editor.ty(index)) < 32 { CastOp::SExt } else { CastOp::Trunc };
        let index = editor.cast(cast, index, Type::I32);
        let term = editor.binary_with(BinaryOp::Mul, index, stride / element_size);
        sum = Some(sum.map_or(term, |sum| editor.binary(BinaryOp::Add, sum, term)));
    }
    sum
}
