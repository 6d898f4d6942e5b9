//! Finds out how each alloca is used, and which variables can take its place.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, CastOp, EntityRef, Flags, Op, Type, Types, Value};

use super::Indices;
use super::ssa::Variable;
use crate::edit::Editor;

/// Beyond this an alloca would only be spilled again.
const MOST_SLICES: usize = 1024;
const LARGEST_SLICED_ACCESS: u64 = 4096;
const LARGEST_VECTOR_BYTES: u64 = 128;
const MOST_VECTOR_LANES: u64 = 32;
/// An access with a variable index touches every lane. This bounds their product.
const MOST_LANE_ACCESSES: u64 = 1024;

/// An address within an alloca.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub alloca: usize,
    pub offset: i64,
    /// All the strides of its variable indices, ORed together.
    strides: u64,
}

#[derive(Clone, Copy)]
pub struct Slice {
    pub offset: u64,
    pub variable: usize,
}

pub enum Layout {
    /// In order. Any access covers whole slices.
    Slices(Vec<Slice>),
    Vector(usize),
}

#[derive(Clone, Copy)]
struct Use {
    pointer: Pointer,
    ty: Type,
    /// The block of a store.
    written_in: Option<Block>,
}

struct Alloca {
    size: u64,
    escapes: bool,
    uses: Vec<Use>,
}

pub struct Survey {
    /// For each value.
    pub pointers: Vec<Option<Pointer>>,
    /// For each alloca. It stays in memory if it has none.
    pub layouts: Vec<Option<Layout>>,
    pub variables: Vec<Variable>,
}

impl Survey {
    pub fn of(editor: &mut Editor, cfg: &Cfg, indices: Indices) -> Self {
        let pointers = vec![None; editor.value_count()];
        let mut survey = Self { pointers, layouts: Vec::new(), variables: Vec::new() };
        for alloca in survey.find_uses(editor, cfg) {
            let is_indexed = alloca.uses.iter().any(|each| each.pointer.strides != 0);
            let layout = match (is_indexed, indices) {
                _ if alloca.escapes || alloca.uses.is_empty() => None,
                (false, _) => survey.slice(editor.types, &alloca),
                (true, Indices::Variable) => survey.vector(editor.types, &alloca),
                (true, Indices::Constant) => None,
            };
            survey.layouts.push(layout);
        }
        survey
    }

    fn find_uses(&mut self, editor: &Editor, cfg: &Cfg) -> Vec<Alloca> {
        let mut allocas = Vec::new();
        let insts = || {
            cfg.order()
                .iter()
                .flat_map(|&block| editor.insts(block).iter().map(move |&inst| (block, inst)))
        };
        for (_, inst) in insts() {
            self.pointers[inst.index()] = self.derive(editor, inst, &mut allocas);
        }
        if allocas.is_empty() {
            return allocas;
        }
        for (block, inst) in insts().filter(|(_, inst)| self.pointers[inst.index()].is_none()) {
            let operands = editor.operands(inst);
            for (position, operand) in operands.iter().enumerate() {
                let Some(pointer) = self.pointers[operand.index()] else { continue };
                let alloca = &mut allocas[pointer.alloca];
                match editor[inst].op {
                    _ if position != 0 || editor[inst].flags.contains(Flags::VOLATILE) => {
                        alloca.escapes = true
                    }
                    Op::Load(_) => {
                        alloca.uses.push(Use { pointer, ty: editor.ty(inst), written_in: None })
                    }
                    Op::Store(_) => alloca.uses.push(Use {
                        pointer,
                        ty: editor.ty(operands[1]),
                        written_in: Some(block),
                    }),
                    _ => alloca.escapes = true,
                }
            }
        }
        allocas
    }

    fn derive(&self, editor: &Editor, inst: Value, allocas: &mut Vec<Alloca>) -> Option<Pointer> {
        let first = *editor.operands(inst).first()?;
        match editor[inst].op {
            Op::Alloca { .. } => {
                let size = editor.alloca_size(inst).checked_mul(editor.constant(first)?)?;
                allocas.push(Alloca { size, escapes: false, uses: Vec::new() });
                Some(Pointer { alloca: allocas.len() - 1, offset: 0, strides: 0 })
            }
            Op::Cast(CastOp::Bitcast) => self.pointers[first.index()],
            Op::Gep if editor.ty(inst) == editor.ty(first) => {
                let (base, gep) = (self.pointers[first.index()]?, editor.gep(inst));
                // Private addresses have 32 bits.
                let offset = (base.offset.wrapping_add(gep.offset) as i32).into();
                Some(Pointer {
                    offset,
                    strides: gep.strides.iter().fold(base.strides, |all, one| all | one),
                    ..base
                })
            }
            _ => None,
        }
    }

    fn slice(&mut self, types: &mut Types, alloca: &Alloca) -> Option<Layout> {
        let mut leaves = Vec::new();
        for each in &alloca.uses {
            let (offset, size) =
                (u64::try_from(each.pointer.offset).ok()?, types.store_size(each.ty));
            if size > LARGEST_SLICED_ACCESS || offset + size > alloca.size {
                return None;
            }
            add_leaves(
                types,
                Leaf { offset, ty: each.ty, written_in: each.written_in },
                &mut leaves,
            )?;
        }
        let edges = cut(types, &mut leaves);
        if edges.len() > MOST_SLICES {
            return None;
        }
        let first = self.variables.len();
        let mut chosen: Vec<Option<Type>> = vec![None; edges.len()];
        let mut writers = vec![Vec::new(); edges.len()];
        for leaf in &leaves {
            let covered = leaf.covered(types, &edges);
            if covered.len() == 1 {
                // The widest type loses no bits, and a pointer keeps its provenance plain to see.
                let rank = |ty: Type| (types.bits(ty), types.address_space(ty).is_some());
                let best = chosen[covered.start].filter(|&ty| rank(ty) >= rank(leaf.ty));
                chosen[covered.start] = best.or(Some(leaf.ty));
            }
            writers[covered].iter_mut().for_each(|blocks| blocks.extend(leaf.written_in));
        }
        for leaf in leaves.iter().filter(|leaf| leaf.covered(types, &edges).len() > 1) {
            for slot in &mut chosen[leaf.covered(types, &edges)] {
                *slot = slot.filter(|&ty| types.bits(ty).is_multiple_of(8));
            }
        }
        for ((pair, ty), written_in) in edges.windows(2).zip(chosen).zip(writers) {
            // A gap between accesses may be long, but nothing uses its variable.
            let ty = ty.unwrap_or_else(|| {
                types.int(8 * (pair[1] - pair[0]).min(LARGEST_SLICED_ACCESS) as u32)
            });
            self.variables.push(Variable { ty, written_in });
        }
        let slices = (first..self.variables.len())
            .zip(edges)
            .map(|(variable, offset)| Slice { offset, variable });
        Some(Layout::Slices(slices.collect()))
    }

    fn vector(&mut self, types: &mut Types, alloca: &Alloca) -> Option<Layout> {
        let element = alloca
            .uses
            .iter()
            .map(|each| types.scalar(each.ty))
            .min_by_key(|&ty| types.bits(ty))?;
        let size = types.size(element);
        let fits = |each: &Use| {
            let is_whole = u64::from(types.bits(each.ty)) == 8 * types.store_size(each.ty)
                || each.ty == element && size == 1;
            let all = each.pointer.offset as u64 | each.pointer.strides | types.store_size(each.ty);
            is_whole && all.is_multiple_of(size) && types.store_size(each.ty) <= alloca.size
        };
        if types.bits(element) == 0 || !size.is_power_of_two() || !alloca.uses.iter().all(fits) {
            return None;
        }
        let lanes = alloca.size.div_ceil(size);
        let indexed = alloca.uses.iter().filter(|each| each.pointer.strides != 0);
        let accesses: u64 = indexed.map(|each| types.store_size(each.ty) / size).sum();
        if alloca.size > LARGEST_VECTOR_BYTES
            || lanes > MOST_VECTOR_LANES
            || accesses * lanes > MOST_LANE_ACCESSES
        {
            return None;
        }
        let written_in = alloca.uses.iter().filter_map(|each| each.written_in).collect();
        self.variables.push(Variable { ty: types.vector(element, lanes as u32), written_in });
        Some(Layout::Vector(self.variables.len() - 1))
    }
}

/// An access, or a part of one, that is not of a struct or an array.
#[derive(Clone, Copy)]
struct Leaf {
    offset: u64,
    ty: Type,
    written_in: Option<Block>,
}

impl Leaf {
    fn end(&self, types: &Types) -> u64 {
        self.offset + types.store_size(self.ty)
    }

    fn covered(&self, types: &Types, edges: &[u64]) -> std::ops::Range<usize> {
        edges.partition_point(|&edge| edge < self.offset)
            ..edges.partition_point(|&edge| edge < self.end(types))
    }

    fn members(self, types: &Types) -> impl Iterator<Item = Self> + '_ {
        let fields = (0..).map_while(move |index| types.member(self.ty, index));
        fields.map(move |field| Self { offset: self.offset + field.offset, ty: field.ty, ..self })
    }
}

/// Gives up on an aggregate that has members without a size, of which there may be any number.
fn add_leaves(types: &Types, leaf: Leaf, leaves: &mut Vec<Leaf>) -> Option<()> {
    match types.store_size(leaf.ty) {
        0 => return None,
        _ if types.is_aggregate(leaf.ty) => {
            leaf.members(types).try_for_each(|member| add_leaves(types, member, leaves))?
        }
        _ => leaves.push(leaf),
    }
    Some(())
}

pub fn has_byte_lanes(types: &Types, ty: Type) -> bool {
    types.is_vector(ty) && types.scalar_bits(ty).is_multiple_of(8)
}

/// The edges of all leaves, in order, after each vector that an edge runs through is split.
fn cut(types: &Types, leaves: &mut Vec<Leaf>) -> Vec<u64> {
    loop {
        let mut edges: Vec<u64> =
            leaves.iter().flat_map(|leaf| [leaf.offset, leaf.end(types)]).collect();
        edges.sort_unstable();
        edges.dedup();
        let is_cut = |leaf: &mut Leaf| {
            has_byte_lanes(types, leaf.ty) && leaf.covered(types, &edges).len() > 1
        };
        let lanes: Vec<Leaf> =
            leaves.extract_if(.., is_cut).flat_map(|leaf| leaf.members(types)).collect();
        if lanes.is_empty() {
            return edges;
        }
        leaves.extend(lanes);
    }
}
