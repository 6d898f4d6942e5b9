//! The nodes that stand for each IR value: one for each scalar in it, in order.

use rgcn_frontend::{self as ir, EntityRef, Type, TypeKind, Value};

use super::{Builder, Result};
use crate::dag::{Dag, Kind, NodeId, Nodes, Ty};
use crate::expand::{Float, Width};

/// The widest scalar, which must leave room for the product of two.
const MAX_BITS: u32 = 2048;
const MAX_PARTS: usize = 1 << 16;
/// The most nodes of a function, and the most scalars in all of its vectors and aggregates.
const MAX_NODES: usize = 4_000_000;

/// The nodes of a value.
#[derive(Clone, Copy)]
pub enum Parts {
    /// A constant that has not been needed yet.
    Unset,
    Scalar(NodeId),
    /// A vector whose elements are the dwords of one node.
    Dwords(NodeId),
    /// A range of the pool of nodes.
    Listed {
        first: u32,
        len: u32,
    },
}

impl Builder<'_> {
    #[inline]
    pub(super) fn define(&mut self, value: Value, node: NodeId) -> Result {
        self.buffers.parts[value.index()] = Parts::Scalar(node);
        Ok(())
    }

    pub(super) fn define_parts(&mut self, value: Value, nodes: &[NodeId]) -> Result {
        if let [only] = nodes {
            return self.define(value, *only);
        }
        self.check_size(self.buffers.part_pool.len())?;
        let first = self.buffers.part_pool.len() as u32;
        self.buffers.part_pool.extend_from_slice(nodes);
        self.buffers.parts[value.index()] = Parts::Listed { first, len: nodes.len() as u32 };
        Ok(())
    }

    /// One short line of IR can stand for thousands of operations.
    #[inline]
    pub(super) fn check_size(&self, count: usize) -> Result {
        match count > MAX_NODES {
            true => self
                .unsupported(format_args!("a function of more than {MAX_NODES} scalar operations")),
            false => Ok(()),
        }
    }

    fn lookup(&mut self, value: Value) -> Result<Parts> {
        if let Parts::Unset = self.buffers.parts[value.index()] {
            self.make_constant(value)?;
        }
        Ok(self.buffers.parts[value.index()])
    }

    #[inline(always)]
    fn in_scope(&mut self, node: NodeId) -> NodeId {
        let has_escaped =
            self.has_left_loop && !self.dag.blocks[self.dag[node].block as usize].in_scope;
        if has_escaped { self.escape(node) } else { node }
    }

    /// One scalar of a value. A value that is a scalar serves for every index.
    #[inline(always)]
    pub(super) fn part(&mut self, value: Value, index: usize) -> Result<NodeId> {
        let node = match self.buffers.parts[value.index()] {
            Parts::Scalar(node) => node,
            _ => self.element(value, index)?,
        };
        Ok(self.in_scope(node))
    }

    #[inline(never)]
    fn element(&mut self, value: Value, index: usize) -> Result<NodeId> {
        Ok(match self.lookup(value)? {
            Parts::Scalar(node) => node,
            Parts::Dwords(node) => self.dag.dword(node, index as u8),
            Parts::Listed { first, .. } => self.buffers.part_pool[first as usize + index],
            Parts::Unset => unreachable!("it has been looked up"),
        })
    }

    #[inline(always)]
    pub(super) fn node(&mut self, value: Value) -> Result<NodeId> {
        self.part(value, 0)
    }

    pub(super) fn parts(&mut self, value: Value) -> Result<Nodes> {
        let mut nodes = Nodes::new();
        let count = match self.lookup(value)? {
            Parts::Dwords(node) => self.dag[node].dwords.into(),
            Parts::Listed { len, .. } => len as usize,
            _ => 1,
        };
        for index in 0..count {
            nodes.push(self.part(value, index)?);
        }
        Ok(nodes)
    }

    /// An operand of an instruction, which must be a scalar.
    #[inline(always)]
    pub(super) fn operand(&mut self, inst: Value, index: usize) -> Result<NodeId> {
        self.node(self.function.operands(inst)[index])
    }

    /// An operand of an instruction as one node, packed as in memory.
    pub(super) fn packed_operand(&mut self, inst: Value, index: usize) -> Result<NodeId> {
        let value = self.function.operands(inst)[index];
        match self.lookup(value)? {
            Parts::Scalar(node) | Parts::Dwords(node)
                if self.types.scalar_bits(self.function.ty(value)) > 1 =>
            {
                return Ok(self.in_scope(node));
            }
            _ => {}
        }
        let dwords = self.dwords_of(value)?;
        if dwords.len() > 32 {
            return self.unsupported("an operand of more than 32 dwords");
        }
        Ok(self.dag.join(&dwords))
    }

    pub(super) fn operand_type(&self, inst: Value, index: usize) -> Type {
        self.function.ty(self.function.operands(inst)[index])
    }

    /// A scalar or a vector, packed as in memory.
    pub(super) fn dwords_of(&mut self, value: Value) -> Result<Nodes> {
        let parts = self.parts(value)?;
        Ok(self.dag.pack_elements(&parts, self.width(self.function.ty(value))?))
    }

    pub(super) fn unpack(&mut self, ty: Type, dwords: &[NodeId]) -> Result<Nodes> {
        let width = self.width(ty)?;
        let mut parts = Nodes::new();
        for index in 0..self.types.lanes(ty) {
            parts.push(self.dag.unpack_element(dwords, width, index));
        }
        Ok(parts)
    }

    /// Defines a scalar or a vector from a node that holds it as in memory.
    pub(super) fn define_packed(&mut self, value: Value, node: NodeId) -> Result {
        let ty = self.function.ty(value);
        if self.types.scalar_bits(ty) == 32 && self.types.lanes(ty) == self.dag[node].dwords.into()
        {
            self.buffers.parts[value.index()] =
                if self.dag[node].dwords == 1 { Parts::Scalar(node) } else { Parts::Dwords(node) };
            return Ok(());
        }
        let dwords = self.dag.dwords(node);
        let parts = self.unpack(ty, &dwords)?;
        self.define_parts(value, &parts)
    }

    /// Defines a value as another that has the same scalars.
    pub(super) fn define_alias(&mut self, value: Value, same: Value) -> Result {
        self.buffers.parts[value.index()] = self.lookup(same)?;
        Ok(())
    }

    /// Defines a value lane by lane from the first operands of its instruction.
    #[inline]
    pub(super) fn map_lanes<const N: usize>(
        &mut self,
        value: Value,
        mut operation: impl FnMut(&mut Self, [NodeId; N]) -> Result<NodeId>,
    ) -> Result {
        let operands = self.function.operands(value);
        let mut lane = |builder: &mut Self, index: usize| {
            let mut args = [NodeId::UNDEF; N];
            for (arg, &operand) in args.iter_mut().zip(operands) {
                *arg = builder.part(operand, index)?;
            }
            operation(builder, args)
        };
        let lanes = self.types.lanes(self.function.ty(value)) as usize;
        if lanes == 1 {
            let node = lane(self, 0)?;
            return self.define(value, node);
        }
        let checked =
            |index| self.check_size(self.dag.nodes.len()).and_then(|()| lane(self, index));
        let nodes = (0..lanes).map(checked).collect::<Result<Nodes>>()?;
        self.define_parts(value, &nodes)
    }

    /// The width of a scalar type, or of a vector's elements.
    #[inline]
    pub(super) fn width(&self, ty: Type) -> Result<Width> {
        match self.types.scalar_bits(ty) {
            bits @ 1..=MAX_BITS => Ok(Width(bits)),
            _ => self.unsupported(format_args!("the type `{}`", self.types.display(ty))),
        }
    }

    #[inline]
    pub(super) fn float_of(&self, ty: Type) -> Float {
        match self.types.scalar(ty) {
            Type::F16 => Float::Half,
            Type::BF16 => Float::Brain,
            Type::F64 => Float::Double,
            _ => Float::Single,
        }
    }

    /// The scalars and vectors in a type, with their offsets.
    pub(super) fn leaves(&self, ty: Type) -> Result<smallvec::SmallVec<[ir::Field; 2]>> {
        self.part_count(ty)?;
        let mut leaves = smallvec::SmallVec::new();
        self.collect_leaves(ir::Field { ty, offset: 0 }, &mut leaves);
        Ok(leaves)
    }

    fn collect_leaves(&self, field: ir::Field, leaves: &mut smallvec::SmallVec<[ir::Field; 2]>) {
        if !self.types.is_aggregate(field.ty) {
            return leaves.push(field);
        }
        let count =
            if self.types.size(field.ty) == 0 { 0 } else { self.types.member_count(field.ty) };
        for member in (0..count).filter_map(|index| self.types.member(field.ty, index.into())) {
            self.collect_leaves(
                ir::Field { ty: member.ty, offset: field.offset + member.offset },
                leaves,
            );
        }
    }

    pub(super) fn part_count(&self, ty: Type) -> Result<usize> {
        let count = match self.types.kind(ty) {
            _ if self.types.is_aggregate(ty) && self.types.size(ty) == 0 => 0,
            TypeKind::Array(element, length) => self.part_count(element)? * length as usize,
            TypeKind::Struct { .. } => self
                .types
                .fields(ty)
                .iter()
                .map(|field| self.part_count(field.ty))
                .sum::<Result<_>>()?,
            _ => self.types.lanes(ty) as usize,
        };
        if count > MAX_PARTS {
            return self.unsupported(format_args!("a value with more than {MAX_PARTS} scalars"));
        }
        Ok(count)
    }

    /// The width of each scalar in a type.
    pub(super) fn part_widths(&self, ty: Type) -> Result<smallvec::SmallVec<[Width; 8]>> {
        let mut widths = smallvec::SmallVec::new();
        for leaf in self.leaves(ty)? {
            widths.extend(std::iter::repeat_n(
                self.width(leaf.ty)?,
                self.types.lanes(leaf.ty) as usize,
            ));
        }
        Ok(widths)
    }

    pub(super) fn undefined(&mut self, width: Width) -> NodeId {
        self.dag.join(&Nodes::from_elem(NodeId::UNDEF, width.dwords()))
    }

    /// A constant belongs to the entry block, so that it is in scope wherever it is used.
    fn make_constant(&mut self, value: Value) -> Result {
        let inst = &self.function[value];
        if let (ir::Op::Const, Type::F32 | Type::I32) = (inst.op, inst.ty) {
            let node = self.dag.constant(self.function.constant(value).unwrap_or(0) as u32);
            return self.define(value, node);
        }
        let block = std::mem::replace(&mut self.dag.block, 0);
        let parts = self.constant_parts(value);
        self.dag.block = block;
        self.define_parts(value, &parts?)
    }

    fn constant_parts(&mut self, value: Value) -> Result<Nodes> {
        let inst = &self.function[value];
        let mut parts = Nodes::new();
        match inst.op {
            ir::Op::Const => {
                let (width, words) = (self.width(inst.ty)?, self.function.constant_words(value));
                let dword = |index: usize| {
                    words.get(index / 2).map_or(0, |word| (word >> (32 * (index % 2))) as u32)
                };
                let dwords: Nodes =
                    (0..width.dwords()).map(|index| self.dag.constant(dword(index))).collect();
                parts.push(if width == Width::BOOL {
                    Dag::boolean(dword(0) == 1)
                } else {
                    self.dag.join(&dwords)
                });
            }
            ir::Op::Zero => parts.extend(
                self.part_widths(inst.ty)?.into_iter().map(|width| self.dag.integer(width, 0)),
            ),
            ir::Op::Undef | ir::Op::Poison => parts
                .extend(self.part_widths(inst.ty)?.into_iter().map(|width| self.undefined(width))),
            ir::Op::Aggregate => {
                self.part_count(inst.ty)?;
                for &member in self.function.operands(value) {
                    parts.extend(self.parts(member)?);
                }
            }
            ir::Op::Global(id) => {
                parts.push(self.global_address(id, self.function.symbol_offset(value))?)
            }
            ir::Op::Function(id) => {
                return self.unsupported(format_args!(
                    "the address of the function `{}`",
                    self.module[id].name
                ));
            }
            op => unreachable!("{op:?} is used before it is defined"),
        }
        Ok(parts)
    }

    /// A node of a loop that has ended, as each lane left it.
    #[cold]
    fn escape(&mut self, node: NodeId) -> NodeId {
        if self.dag[node].dwords > 1 {
            let dwords: Nodes =
                self.dag.dwords(node).into_iter().map(|dword| self.escape(dword)).collect();
            return self.dag.join(&dwords);
        }
        let (inside, here) = (self.dag[node].block, self.dag.block);
        if self.dag.blocks[inside as usize].in_scope {
            return node;
        }

        let mut left = self.cfg.loop_of(self.cfg.order()[inside as usize]).map(|id| &self.cfg[id]);
        let mut end = here;
        while let Some(ended) = left.filter(|candidate| !candidate.positions.contains(&here)) {
            (end, left) = (ended.positions.end, ended.parent.map(|id| &self.cfg[id]));
        }
        let escape = *self.buffers.escapes.entry((node, end)).or_insert_with(|| {
            let escape = self.dag.push(Kind::Escape(here), Ty::I32, 1, &[node]);
            self.dag.nodes[escape].block = inside;
            self.dag.nodes[escape].zeros =
                if self.dag[node].ty == Ty::Bool { 0 } else { self.dag[node].zeros };
            escape
        });
        if self.dag[node].ty == Ty::Bool {
            self.dag.pure(Kind::Escaped, Ty::Bool, &[escape], Default::default())
        } else {
            escape
        }
    }
}
