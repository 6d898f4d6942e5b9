//! The buffer intrinsics.

use std::rc::Rc;

use rgcn_frontend::intrinsic::BufferOp;
use rgcn_frontend::{AtomicOp, Buffer, Type};

use super::address::{Address, Addresses};
use super::operation::{Evaluated, Operation};
use super::word::{Word, Words, gather};
use crate::model::bits::mask;
use crate::model::buffer::{BufferAddress, Descriptor, ElementFormat, Numbering};
use crate::model::lanes::{self, LANES};

impl Operation<'_, '_, '_> {
    pub fn make_descriptor(&self) -> Words {
        let part = |operand: usize, lane| self.word(operand).get(lane);
        let low =
            Word::build(self.lanes, |lane| Some(part(0, lane)? & mask(48) | part(1, lane)? << 48));
        let high =
            Word::build(self.lanes, |lane| Some(part(2, lane)? & mask(32) | part(3, lane)? << 32));
        let descriptor = gather([low, high]);
        if self.leaves(self.inst.ty).len() > 2 { self.fat_pointer(&descriptor) } else { descriptor }
    }

    /// It may become a scalar or a vector load, which check the range differently. So only what is
    /// well within the buffer is defined.
    pub fn scalar_buffer_load(&mut self) -> Words {
        let (dwords, size) = (self.cut(0, 32), self.types().store_size(self.inst.ty));
        let addresses: Addresses = std::array::from_fn(|lane| {
            let place = Self::descriptor(&dwords, lane)
                .map(Descriptor)
                .zip(self.word(1).get(lane))
                .and_then(|(descriptor, offset)| {
                    let is_plain = offset + size <= descriptor.records()
                        && (descriptor.base() | offset).is_multiple_of(size.min(4));
                    descriptor.locate_scalar(offset).filter(|_| is_plain)
                });
            place.map_or(Address::Nowhere, Address::Plain)
        });
        self.load_value(self.inst.ty, &addresses)
    }

    pub fn buffer(&mut self, buffer: Buffer) -> Evaluated {
        let at = buffer.operands();
        let (dwords, mut addresses) = (self.cut(at.resource, 32), [Address::Nowhere; LANES]);
        let writes = at.resource > 0;
        let lanes = if writes { self.live() } else { self.lanes };
        for lane in lanes::each(lanes) {
            let operand = |index: usize| Some(self.word(index).get(lane)? as u32);
            let address = || {
                let index = at.index.map_or(Some(None), |index| operand(index).map(Some))?;
                let address = BufferAddress {
                    index,
                    offset: operand(at.offset)?,
                    scalar_offset: operand(at.scalar_offset)?,
                };
                Some(Address::Buffer(Descriptor(Self::descriptor(&dwords, lane)?), address))
            };
            match address() {
                Some(address) => addresses[lane] = address,
                None if writes => return self.undefined("a store to an undefined address"),
                None => {}
            }
        }

        let format = match at.format {
            Some(operand) => ElementFormat::from_code(
                self.immediate(operand),
                Numbering::of(&self.interpreter.target),
            ),
            None => ElementFormat::OF_DESCRIPTOR,
        };
        match buffer.op {
            BufferOp::Load | BufferOp::AtomicLoad => {
                let data = self.load_value(self.texel_type(), &addresses);
                return Ok(self.with_status(data));
            }
            BufferOp::LoadFormat | BufferOp::LoadTyped => {
                return Ok(self.load_formatted(format, &addresses));
            }
            BufferOp::Atomic(op) => {
                return self.update(
                    op,
                    &addresses,
                    lanes,
                    0,
                    (op == AtomicOp::CmpSwap).then_some(1),
                );
            }
            BufferOp::Store => self.store_value(0, &addresses, lanes),
            BufferOp::StoreFormat | BufferOp::StoreTyped => {
                self.store_formatted(format, &addresses, lanes)
            }
        }
        Ok(Words::new())
    }

    /// The type of a texel, which a status dword may follow.
    pub fn texel_type(&self) -> Type {
        self.types().fields(self.inst.ty).first().map_or(self.inst.ty, |field| field.ty)
    }

    /// Adds the status, which says that the fetch succeeded, if the result has one.
    pub fn with_status(&self, mut texel: Words) -> Words {
        texel.resize(self.leaves(self.inst.ty).len(), Rc::new(Word::splat(0)));
        texel
    }

    fn load_formatted(&mut self, format: ElementFormat, addresses: &Addresses) -> Words {
        let leaves = self.leaves(self.texel_type());
        let texel = gather(leaves.iter().enumerate().map(|(index, leaf)| {
            Word::build(self.lanes, |lane| {
                let Address::Buffer(descriptor, address) = addresses[lane] else { return None };
                let Some(channel) = format.channel(index) else {
                    return Some(format.missing(index, leaf.bits == 16));
                };
                let bytes = match descriptor.locate(address.plus(channel.offset), channel.bytes) {
                    Some(at) => self.read(at, channel.bytes, leaf.offset as usize / 8, lane)?,
                    None => 0,
                };
                Some(format.unpack(channel, bytes, leaf.bits == 16))
            })
        }));
        self.with_status(texel)
    }

    fn store_formatted(&mut self, format: ElementFormat, addresses: &Addresses, lanes: u64) {
        let d16 = self.width(0).0 == 16;
        for (word, channel) in
            self.arguments[0].clone().iter().zip((0..).map_while(|index| format.channel(index)))
        {
            for lane in lanes::each(lanes) {
                let Address::Buffer(descriptor, address) = addresses[lane] else { continue };
                let Some(at) = descriptor.locate(address.plus(channel.offset), channel.bytes)
                else {
                    continue;
                };
                let old = if channel.width % 8 == 0 {
                    Some(0)
                } else {
                    self.read(at, channel.bytes, 0, lane)
                };
                let new = old
                    .zip(word.get(lane))
                    .map(|(old, value)| format.pack(channel, old, value, d16));
                self.write(at, channel.bytes, new, lane, false);
            }
        }
    }
}
