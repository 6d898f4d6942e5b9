//! Loads and stores, cut into the pieces that their alignment allows.

use rgcn_frontend::{self as ir, AddressSpace, Type, Value};
use rgcn_isa::{Cache, Generation};
use rgcn_mir::Spaces;

use super::history::NarrowLoad;
use super::{Builder, Result};
use crate::dag::{Access, Field, Flags, Kind, NodeId, Nodes, Space, Ty};
use crate::expand::Width;
use crate::select::{immediate_part, offset_range};

/// The most that one node loads or stores.
const MAX_BYTES: u32 = 64;
/// How many narrow loads back to look for one in the same dword.
const NARROW_REACH: usize = 16;

/// A place in memory, and how it is to be accessed.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub base: NodeId,
    pub offset: NodeId,
    pub index: Option<NodeId>,
    pub access: Access,
}

impl Pointer {
    pub fn new(space: Space, base: NodeId, align: u32) -> Self {
        Self { base, offset: NodeId::ZERO, index: None, access: Access::new(space, 0, align) }
    }

    /// Into global memory that never changes.
    pub fn constant(address: NodeId, align: u32) -> Self {
        let mut pointer = Self::new(Space::Global, address, align);
        pointer.access.invariant = true;
        pointer
    }

    fn plus(mut self, bytes: u32) -> Self {
        self.access.offset = self.access.offset.wrapping_add(bytes as i32);
        self.access.align = 1 << (u32::from(self.access.align) | bytes).trailing_zeros();
        self
    }
}

impl Builder<'_> {
    /// Where the first operand of a load, a store or an atomic points.
    pub(super) fn pointer(&mut self, inst: Value, access: ir::Access) -> Result<Pointer> {
        let (address, align) = (self.operand(inst, 0)?, access.align().min(64) as u32);
        let space = self.types.address_space(self.operand_type(inst, 0)).expect("it is a pointer");
        let mut pointer = match space {
            AddressSpace::GLOBAL => Pointer::new(Space::Global, address, align),
            AddressSpace::CONSTANT => Pointer::constant(address, align),
            AddressSpace::CONSTANT_32BIT => {
                let (base, offset) = self.dag.split_constant(address, Flags::NO_UNSIGNED_WRAP);
                let base = self.widen_address(base);
                Pointer::constant(self.dag.add64_imm(base, offset.into()), align)
            }
            AddressSpace::FLAT if self.target.has_flat() => {
                Pointer::new(Space::Flat, address, align)
            }
            AddressSpace::FLAT => return self.not_on_target("flat addresses"),
            AddressSpace::LOCAL => Pointer::new(Space::Lds, address, align),
            AddressSpace::PRIVATE => Pointer::new(Space::Private, address, align),
            AddressSpace::BUFFER_FAT => {
                let mut dwords = self.dag.dwords(address);
                let offset = dwords.remove(0);
                dwords.push(NodeId::ZERO);
                Pointer { offset, ..Pointer::new(Space::Buffer, self.dag.join(&dwords), align) }
            }
            _ => return self.unsupported(format_args!("an access to address space {}", space.0)),
        };
        let flags = self.function[inst].flags;
        pointer.access.volatile = flags.contains(ir::Flags::VOLATILE) || access.is_atomic();
        pointer.access.invariant = (pointer.access.invariant
            || flags.contains(ir::Flags::INVARIANT))
            && !pointer.access.volatile;
        pointer.access.unclobbered = flags.contains(ir::Flags::NOCLOBBER);
        Ok(pointer)
    }

    /// Moves what constant it can from the address to the offset.
    pub(super) fn fold_offset(&mut self, mut pointer: Pointer) -> Pointer {
        let space = pointer.access.space;
        let range = offset_range(space, &self.target);
        let (constant, variable) = if matches!(space, Space::Global | Space::Flat) {
            let (base, constant) = self.dag.split_constant64(pointer.base);
            // What a vector access cannot hold is added here, where neighbours can share the sum.
            let is_whole = (pointer.access.invariant || *range.end() == 0)
                && (constant as i64).unsigned_abs() < 1 << 30;
            let kept =
                if is_whole { constant as i64 } else { immediate_part(constant as i64, &range) };
            pointer.base = self.dag.add64_imm(base, constant.wrapping_sub(kept as u64));
            (kept as i32, pointer.base)
        } else {
            let address = if matches!(space, Space::Lds | Space::Private) {
                &mut pointer.base
            } else {
                &mut pointer.offset
            };
            let needed = if self.base_may_be_negative(space) {
                Flags::NONE
            } else {
                Flags::NO_UNSIGNED_WRAP
            };
            let (rest, constant) = self.dag.split_constant(*address, needed);
            let kept = match constant {
                // Neighbours below a base can still share a lower one.
                0x4000_0000.. if space == Space::Lds && needed.is_empty() => constant % 1024,
                0x4000_0000.. => 0,
                _ if space == Space::ConstantBuffer || rest == NodeId::ZERO => constant,
                _ => immediate_part(constant.into(), &range) as u32,
            };
            pointer.access.offset_is_safe = space == Space::ConstantBuffer
                && (rest == NodeId::ZERO
                    || self.dag.split_constant(*address, Flags::NO_UNSIGNED_WRAP).1 == constant);
            if kept != 0 {
                *address = if constant == kept {
                    rest
                } else {
                    self.dag.int_imm(Kind::Add, rest, constant - kept)
                };
            }
            (kept as i32, *address)
        };

        let known = self.dag.trailing_zeros(variable).min(constant.trailing_zeros()).min(6);
        pointer.access.align =
            pointer.access.align.max(if space == Space::Buffer { 1 } else { 1 << known });
        pointer.access.offset = constant;
        pointer
    }

    /// Whether an access works if its register is negative and its offset makes up for that.
    fn base_may_be_negative(&self, space: Space) -> bool {
        match space {
            Space::Lds => self.target.lds_base_may_be_negative(),
            Space::Private if self.target.uses_flat_scratch() => {
                self.target.since(Generation::Gfx12)
            }
            Space::Private => self.target.since(Generation::Gfx9),
            _ => true,
        }
    }

    /// The most bytes that one access may take from here, up to a dword.
    fn unit(&self, access: &Access) -> u32 {
        let ignores_alignment = match access.space {
            Space::Global | Space::Buffer => self.target.has_unaligned_access(),
            Space::Lds | Space::Flat => self.target.has_unaligned_lds(),
            Space::Private | Space::ConstantBuffer => false,
        };
        if ignores_alignment { 4 } else { u32::from(access.align).min(4) }
    }

    /// The offset and the size of each piece of an access.
    fn pieces(&self, access: &Access, bytes: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let unit = self.unit(access);
        let size_at = move |offset: u32| match bytes - offset {
            left @ 4.. if unit == 4 => (left & !3).min(MAX_BYTES),
            left => left.min(unit).min(2),
        };
        let offsets = std::iter::successors(Some(0), move |&offset| {
            Some(offset + size_at(offset)).filter(|&next| next < bytes)
        });
        offsets.map(move |offset| (offset, size_at(offset)))
    }

    pub(super) fn push_access(&mut self, pointer: Pointer, bytes: u32, epoch: u32) -> u32 {
        self.dag.accesses.push(Access {
            bytes: bytes as u8,
            epoch,
            is_indexed: pointer.index.is_some(),
            ..pointer.access
        });
        self.dag.accesses.len() as u32 - 1
    }

    pub(super) fn indexed_offset(&mut self, pointer: Pointer) -> NodeId {
        pointer.index.map_or(pointer.offset, |index| self.dag.pair(index, pointer.offset))
    }

    /// Loads a byte or two. Once a second load falls in the same dword, both take it from one.
    fn load_narrow(&mut self, pointer: Pointer, bytes: u32) -> NodeId {
        let Access { space, offset, volatile, align, .. } = pointer.access;
        let place = offset as u32 % 4;
        let is_aligned = self.dag.trailing_zeros(pointer.base) >= 2 || (align >= 4 && place == 0);
        if volatile
            || !matches!(space, Space::Lds | Space::Global | Space::Private)
            || place + bytes > 4
        {
            return self.load_piece(pointer, bytes);
        }

        let site = (
            pointer.base,
            offset & !3,
            space,
            self.dag.block,
            self.history.note_read(space.spaces()),
        );
        if let Some(earlier) =
            self.history.narrow_loads.iter().rev().take(NARROW_REACH).find(|load| {
                load.site == site
                    && (load.is_aligned
                        || (bytes == 2 && u32::from(load.field.offset) + 8 * place == 16))
            })
        {
            let node = &mut self.dag.nodes[earlier.narrow];
            (node.kind, node.ty, node.arity) = (Kind::Field(earlier.field), Ty::I32, 1);
            node.args = [earlier.whole, NodeId::UNDEF, NodeId::UNDEF];
            return self.dag.bits_from(earlier.whole, 8 * place);
        }
        let may_pair = bytes == 2 && place.is_multiple_of(2) && self.unit(&pointer.access) == 4;
        if !is_aligned && !may_pair {
            return self.load_piece(pointer, bytes);
        }
        let whole = self.load_piece(
            Pointer {
                access: Access {
                    offset: site.1,
                    align: if is_aligned { align.max(4) } else { align.min(2) },
                    ..pointer.access
                },
                ..pointer
            },
            4,
        );
        let narrow = self.load_piece(pointer, bytes);
        let field = Field { offset: 8 * place as u8, width: 8 * bytes as u8, signed: false };
        self.history.narrow_loads.push(NarrowLoad { site, whole, narrow, field, is_aligned });
        narrow
    }

    fn load_piece(&mut self, mut pointer: Pointer, bytes: u32) -> NodeId {
        let Access { space, invariant, volatile, .. } = pointer.access;
        let epoch = match (invariant, volatile) {
            (true, _) => 0,
            (_, true) => self.history.note_barrier(space.spaces()),
            _ => self.history.note_read(space.spaces()),
        };
        if space == Space::Global && !invariant {
            pointer.access.unclobbered |= !self.history.has_clobbered;
            let argument = self.root_argument(pointer.base);
            self.history.global_loads.push((self.dag.accesses.len(), self.dag.block, argument));
        }
        let kind = Kind::Load(self.push_access(pointer, bytes, epoch));
        let offset = self.indexed_offset(pointer);
        let node = self.dag.push(kind, Ty::Bits, bytes.div_ceil(4) as u8, &[pointer.base, offset]);
        self.dag.nodes[node].flags.set(Flags::EFFECT, volatile);
        self.dag.nodes[node].zeros = !crate::dag::low_ones(8 * bytes);
        node
    }

    /// The scalar unit loads only whole dwords, so take the one round a smaller constant.
    fn load_within_dword(&mut self, mut pointer: Pointer, bytes: u32) -> Option<NodeId> {
        let access = &mut pointer.access;
        let skipped = if access.align >= 4 { 0 } else { access.offset & 3 };
        let is_aligned = access.align >= 4 || self.dag.trailing_zeros(pointer.base) >= 2;
        if !access.invariant
            || access.space != Space::Global
            || !is_aligned
            || skipped as u32 + bytes > 4
        {
            return None;
        }
        (access.offset, access.align) = (access.offset - skipped, access.align.max(4));
        let dword = self.load_piece(pointer, 4);
        Some(self.dag.bits_from(dword, 8 * skipped as u32))
    }

    pub(super) fn load_bytes(&mut self, pointer: Pointer, bytes: u32) -> Nodes {
        let mut dwords = Nodes::new();
        for (offset, size) in self.pieces(&pointer.access, bytes) {
            let here = pointer.plus(offset);
            let piece = match size {
                4.. => self.load_piece(here, size),
                _ => self
                    .load_within_dword(here, size)
                    .unwrap_or_else(|| self.load_narrow(here, size)),
            };
            match (offset % 4 * 8, dwords.last_mut()) {
                (place @ 1.., Some(last)) => {
                    let (low, high) = (
                        self.dag.extend(*last, place, false),
                        self.dag.int_imm(Kind::Shl, piece, place),
                    );
                    *last = self.dag.int(Kind::Or, low, high);
                }
                _ => dwords.extend(self.dag.dwords(piece)),
            }
        }
        dwords
    }

    pub(super) fn store_bytes(&mut self, pointer: Pointer, bytes: u32, dwords: &[NodeId]) {
        let Access { space, volatile, .. } = pointer.access;
        if space.spaces().contains(Spaces::GLOBAL) {
            self.note_clobber((space == Space::Global).then_some(pointer.base));
        }
        let register = self.indexed_offset(pointer);
        for (offset, size) in self.pieces(&pointer.access, bytes) {
            let data = &dwords[offset as usize / 4..];
            let data = match size {
                4.. => self.dag.join(&data[..size as usize / 4]),
                _ => {
                    let bits = self.dag.bits_from(data[0], offset % 4 * 8);
                    self.dag.low_bits(bits, 8 * size)
                }
            };
            let is_plain = !volatile
                && size >= 4
                && pointer.access.offset % 4 == 0
                && pointer.access.cache.is_empty();
            let epoch = self
                .history
                .note_store(space.spaces(), is_plain.then_some((pointer.base, register)));
            let kind = Kind::Store(self.push_access(pointer.plus(offset), size, epoch));
            self.dag.push_effect(kind, 0, &[pointer.base, register, data]);
        }
    }

    pub(super) fn load_value(&mut self, pointer: Pointer, ty: Type) -> Result<Nodes> {
        let pointer = self.fold_offset(pointer);
        let mut parts = Nodes::new();
        for leaf in self.leaves(ty)? {
            self.width(leaf.ty)?;
            let dwords = self.load_bytes(
                pointer.plus(leaf.offset as u32),
                self.types.store_size(leaf.ty) as u32,
            );
            parts.extend(self.unpack(leaf.ty, &dwords)?);
        }
        Ok(parts)
    }

    /// Defines a value as what is at a place in memory.
    pub(super) fn define_loaded(&mut self, value: Value, pointer: Pointer) -> Result {
        let ty = self.function.ty(value);
        let bytes = self.types.bits(ty) / 8;
        if self.types.scalar_bits(ty) == 32 && bytes <= MAX_BYTES && pointer.access.align >= 4 {
            // One node, which stays whole unless it is taken apart.
            let pointer = self.fold_offset(pointer);
            let loaded = self.load_piece(pointer, bytes);
            return self.define_packed(value, loaded);
        }
        let parts = self.load_value(pointer, ty)?;
        self.define_parts(value, &parts)
    }

    pub(super) fn load(&mut self, value: Value, access: ir::Access) -> Result {
        let mut pointer = self.pointer(value, access)?;
        pointer.access.cache = self.cache_policy(value, access, pointer.access.space, false);
        self.before_access(access, pointer.access.space, false);
        self.define_loaded(value, pointer)?;
        self.after_access(value, access, pointer.access.space);
        if let (Some(range), Type::I32, 4..) =
            (self.function.range(value), self.function.ty(value), pointer.access.align)
        {
            let node = self.node(value)?;
            self.assume_range(node, range);
        }
        Ok(())
    }

    pub(super) fn assume_range(&mut self, node: NodeId, range: std::ops::Range<u64>) {
        if range.start < range.end {
            self.dag.assume_at_most(node, (range.end - 1).min(u32::MAX.into()) as u32);
        }
    }

    pub(super) fn store(&mut self, value: Value, access: ir::Access) -> Result {
        let mut pointer = self.pointer(value, access)?;
        pointer.access.invariant = false;
        pointer.access.cache = self.cache_policy(value, access, pointer.access.space, true);
        let (pointer, data) = (self.fold_offset(pointer), self.function.operands(value)[1]);
        let parts = self.parts(data)?;

        self.before_access(access, pointer.access.space, true);
        let mut rest = &parts[..];
        for leaf in self.leaves(self.function.ty(data))? {
            let parts = rest
                .split_off(..self.types.lanes(leaf.ty) as usize)
                .expect("each leaf has its parts");
            let mut dwords = self.dag.pack_elements(parts, self.width(leaf.ty)?);
            let (bits, top) = (Width(self.types.bits(leaf.ty)), dwords.len() - 1);
            if !bits.0.is_multiple_of(8) {
                dwords[top] = self.dag.extend(dwords[top], bits.0 % 32, false);
            }
            self.store_bytes(
                pointer.plus(leaf.offset as u32),
                self.types.store_size(leaf.ty) as u32,
                &dwords,
            );
        }
        self.after_access(value, access, pointer.access.space);
        Ok(())
    }

    /// The bits of an intrinsic's cache policy that this processor has.
    pub(super) fn cache_operand(&self, policy: u64, writes: bool) -> Cache {
        let valid = match self.target.generation() {
            Generation::Gfx12 => 0x1f,
            // `dlc` on a store can hang gfx10.
            Generation::Gfx10 | Generation::Gfx10_3 if writes => 3,
            generation if generation >= Generation::Gfx10 => 7,
            _ => 3,
        };
        Cache::from_bits_retain(policy as u8 & valid)
    }
}
