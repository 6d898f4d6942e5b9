//! Pointer arithmetic and casts between address spaces.

use rgcn_frontend::{self as ir, AddressSpace, Value};
use rgcn_isa::Condition;

use super::{Builder, Result};
use crate::dag::{Flags, Kind, NodeId, Nodes, Space};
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
            let (index, steps) = self.split_index(index);
            constant = constant.wrapping_add(steps.wrapping_mul(stride));
            let stride = self.dag.constant64(stride);
            let term = self.dag.int64(Kind::Mul, index, stride);
            address = self.dag.int64(Kind::Add, address, term);
        }
        Ok(self.dag.add64_imm(address, constant))
    }

    fn split_index(&mut self, index: NodeId) -> (NodeId, u64) {
        for (signed, needed) in [(false, Flags::NO_UNSIGNED_WRAP), (true, Flags::NO_SIGNED_WRAP)] {
            if let Some(narrow) = self.dag.narrowed(index, signed) {
                let (rest, constant) = self.dag.split_constant(narrow, needed);
                let constant = if signed { constant as i32 as u64 } else { constant.into() };
                return (self.dag.widen(rest, signed), constant);
            }
        }
        self.dag.split_constant64(index)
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
        self.map_lanes(value, |builder, [address, mask]| {
            let mut dwords = builder.dag.dwords(address);
            for (dword, mask) in dwords.iter_mut().zip(builder.dag.dwords(mask)) {
                *dword = builder.dag.int(Kind::And, *dword, mask);
            }
            Ok(builder.dag.join(&dwords))
        })
    }
}
