//! Pointer arithmetic and casts between address spaces.

use rgcn_frontend::{self as ir, AddressSpace, Value};
use rgcn_isa::Condition;

use super::{Builder, Result};
use crate::dag::{Flags, Kind, NodeId, Nodes, Space, low_ones};
use crate::expand::Width;

impl Builder<'_> {
    pub(super) fn gep(&mut self, value: Value) -> Result {
        let ty = self.function.ty(value);
        let space = self.types.address_space(ty).expect("it gives a pointer");
        let mut lanes = Nodes::new();
        for lane in 0..self.types.lanes(ty) as usize {
            let base = self.part(self.function.gep(value).base, lane)?;
            lanes.push(match (space.pointer_bits(), space.index_bits()) {
                (64, 64) => self.offset64(value, lane, base)?,
                (_, 32) => {
                    // A buffer pointer is its offset, then its descriptor.
                    let mut dwords = self.dag.dwords(base);
                    dwords[0] = self.offset32(value, lane, dwords[0])?;
                    self.dag.join(&dwords)
                }
                _ => {
                    return self.unsupported(format_args!(
                        "pointer arithmetic in address space {}",
                        space.0
                    ));
                }
            });
        }
        self.define_parts(value, &lanes)
    }

    fn index(&mut self, index: Value, lane: usize, width: Width) -> Result<NodeId> {
        let node = self.part(index, lane)?;
        Ok(self.dag.resize(node, self.width(self.function.ty(index))?, width, true))
    }

    fn offset32(&mut self, value: Value, lane: usize, mut address: NodeId) -> Result<NodeId> {
        let (gep, given) = (self.function.gep(value), self.function[value].flags);
        // An object does not wrap round, so a step forwards within it does not either.
        let flags = |is_forwards: bool| match given.contains(ir::Flags::NUW)
            || (is_forwards && given.contains(ir::Flags::INBOUNDS))
        {
            true => Flags::NO_UNSIGNED_WRAP,
            false => Flags::NONE,
        };
        let extent = match self.function[gep.base].op {
            ir::Op::Argument(index) => self.function.params[index as usize].dereferenceable,
            _ => 0,
        };
        if gep.indices.is_empty()
            && u64::try_from(gep.offset).is_ok_and(|offset| offset < extent.min(1 << 31))
        {
            return Ok(self.dag.add_with(address, gep.offset as u32, Flags::NO_UNSIGNED_WRAP));
        }

        let mut all_forwards = gep.offset >= 0;
        for (index, stride) in gep.terms() {
            let (index, stride) =
                (self.index(index, lane, Width::DWORD)?, self.dag.constant(stride as u32));
            all_forwards &= self.dag.fits(index, 31);
            let term = self.dag.int_with(Kind::Mul, index, stride, flags(all_forwards));
            address = self.dag.int_with(Kind::Add, address, term, flags(all_forwards));
        }
        Ok(self.dag.add_with(address, gep.offset as u32, flags(all_forwards)))
    }

    /// Gathers every constant into one that is added last, where an access can fold it.
    fn offset64(&mut self, value: Value, lane: usize, base: NodeId) -> Result<NodeId> {
        let gep = self.function.gep(value);
        let (mut address, base_constant) = self.dag.split_constant64(base);
        let mut constant = base_constant.wrapping_add_signed(gep.offset);
        for (index, stride) in gep.terms() {
            let index = self.index(index, lane, Width::QWORD)?;
            let (terms, steps) = self.split_index(index);
            constant = constant.wrapping_add(steps.wrapping_mul(stride));
            for term in terms {
                let stride = self.dag.constant64(stride);
                let bytes = self.dag.int64(Kind::Mul, term, stride);
                address = self.dag.int64(Kind::Add, address, bytes);
            }
        }
        Ok(self.dag.add64_imm(address, constant))
    }

    /// An index as the sum of some 64-bit terms and a constant.
    fn split_index(&mut self, index: NodeId) -> (Nodes, u64) {
        let signed = self.dag.narrowed(index, false).is_none();
        let Some(narrow) = self.dag.narrowed(index, signed) else {
            let (rest, constant) = self.dag.split_constant64(index);
            return (Nodes::from_elem(rest, 1), constant);
        };

        let mut terms = Nodes::new();
        let constant = if signed {
            self.split_signed(narrow, 3, &mut terms) as u64
        } else {
            let (rest, constant) = self.dag.split_constant(narrow, Flags::NO_UNSIGNED_WRAP);
            terms.push(self.dag.widen(rest, false));
            constant.into()
        };
        if constant != 0 {
            return (terms, constant);
        }

        // What only fills low bits that are zero carries nowhere.
        let (rest, constant) = self.dag.split_constant(narrow, Flags::NONE);
        let low = constant & low_ones(self.dag.trailing_zeros(rest).min(16));
        if low == 0 {
            return (terms, 0);
        }
        let aligned = self.dag.int_imm(Kind::Add, rest, constant - low);
        (Nodes::from_elem(self.dag.widen(aligned, signed), 1), low.into())
    }

    /// Extends the terms of a sum one by one, since what is left of it without its constant may
    /// wrap although the whole does not.
    fn split_signed(&mut self, sum: NodeId, depth: u32, terms: &mut Nodes) -> i64 {
        let (node, first) = (self.dag[sum], terms.len());
        let adds =
            node.kind == Kind::Add || (node.kind == Kind::Or && node.flags == Flags::NO_WRAP);
        let constant = match self.dag.as_constant(sum) {
            Some(constant) => return (constant as i32).into(),
            None if adds && depth > 0 && node.flags.contains(Flags::NO_SIGNED_WRAP) => {
                self.split_signed(node.args[0], depth - 1, terms)
                    + self.split_signed(node.args[1], depth - 1, terms)
            }
            None => 0,
        };
        if constant == 0 {
            terms.truncate(first);
            terms.push(self.dag.widen(sum, true));
        }
        constant
    }

    pub(super) fn cast_address(
        &mut self,
        address: NodeId,
        from: AddressSpace,
        to: AddressSpace,
    ) -> Result<NodeId> {
        let window = |space: AddressSpace| match space {
            AddressSpace::LOCAL => Some(Space::Lds),
            AddressSpace::PRIVATE => Some(Space::Private),
            _ => None,
        };
        // The null of LDS and of private memory is all ones, since 0 is a valid address there.
        let (flat_null, window_null) = (self.dag.constant64(0), self.dag.constant(u32::MAX));
        Ok(match (from, to, window(from), window(to)) {
            (_, AddressSpace::FLAT, Some(space), _) => {
                self.out.interface.flat_reaches_private |= space == Space::Private;
                let (aperture, is_valid) =
                    (self.aperture(space)?, self.dag.compare_imm(Condition::Lg, address, u32::MAX));
                let flat = self.dag.pair(address, aperture);
                self.dag.select(is_valid, flat, flat_null)
            }
            (AddressSpace::FLAT, _, _, Some(_)) => {
                let is_valid = self.dag.compare_integers(
                    Condition::Lg,
                    false,
                    Width::QWORD,
                    address,
                    flat_null,
                );
                let offset = self.dag.dword(address, 0);
                self.dag.select(is_valid, offset, window_null)
            }
            (AddressSpace::BUFFER_RESOURCE, AddressSpace::BUFFER_FAT, ..) => {
                self.dag.join(&[NodeId::ZERO, address])
            }
            (AddressSpace::CONSTANT_32BIT, ..) if to.pointer_bits() == 64 => {
                self.widen_address(address)
            }
            (_, AddressSpace::CONSTANT_32BIT, ..) if from.pointer_bits() == 64 => {
                self.dag.dword(address, 0)
            }
            _ if from.pointer_bits() == 64 && to.pointer_bits() == 64 => address,
            _ => return self.error(format!("address space {} cannot be cast to {}", from.0, to.0)),
        })
    }

    /// A 32-bit constant address as a whole one.
    pub(super) fn widen_address(&mut self, address: NodeId) -> NodeId {
        let high = self.dag.constant(self.function.attributes.address_high_bits);
        self.dag.pair(address, high)
    }

    pub(super) fn is_in_aperture(&mut self, value: Value, space: Space) -> Result {
        let (address, aperture) = (self.operand(value, 0)?, self.aperture(space)?);
        if self.dag[address].dwords != 2 {
            return self.error("this needs a flat pointer");
        }
        let high = self.dag.dword(address, 1);
        let is_within =
            self.dag.compare_integers(Condition::Eq, false, Width::DWORD, high, aperture);
        self.define(value, is_within)
    }

    pub(super) fn mask_pointer(&mut self, value: Value) -> Result {
        // A buffer resource has a mask of 48 bits, and keeps the bits above those.
        let bits = self.types.scalar_bits(self.function.ty(self.function.operands(value)[1]));
        self.map_lanes(value, |builder, [address, mask]| {
            let (mut dwords, mut masks) = (builder.dag.dwords(address), builder.dag.dwords(mask));
            if let Some(last) = masks.last_mut().filter(|_| !bits.is_multiple_of(32)) {
                let kept = builder.dag.constant(u32::MAX << (bits % 32));
                *last = builder.dag.int(Kind::Or, *last, kept);
            }
            for (dword, mask) in dwords.iter_mut().zip(masks) {
                *dword = builder.dag.int(Kind::And, *dword, mask);
            }
            Ok(builder.dag.join(&dwords))
        })
    }
}
