//! Loads that go straight to LDS. Each lane has a dword there, counted from the address in `m0`.

use rgcn_frontend::{AddressSpace, Intrinsic, Value};
use rgcn_isa::{Access, Addressing, Delivery, Format, Generation, Memory, MemoryFamily, Op};
use rgcn_mir::{Lanes, Order, Spaces};

use super::buffer::OFF;
use super::{Builder, Result};
use crate::dag::{Kind, NodeId, Nodes, Place, Template};

/// Where the data comes from, but for the offset that moves both ends.
enum Source {
    Global(NodeId),
    Buffer { descriptor: NodeId, index: Option<NodeId>, offset: NodeId, scalar_offset: NodeId },
}

impl Builder<'_> {
    /// The operands are the source, the place in LDS and the size; for a buffer, the parts of its
    /// address; and then the offset and the cache policy.
    pub(super) fn load_to_lds(&mut self, value: Value, intrinsic: Intrinsic) -> Result {
        let last = self.function.operands(value).len() - 1;
        let access = match self.function.immediate(value, 2) {
            1 => Access::LoadUbyte,
            2 => Access::LoadUshort,
            4 => Access::LoadDword,
            bytes => return self.not_on_target(format_args!("load of {bytes} bytes to LDS")),
        };
        let source = self.direct_source(value, intrinsic)?;
        let (format, family, is_there) = match source {
            Source::Global(_) => (Format::Global, MemoryFamily::Global, self.target.has_global()),
            Source::Buffer { .. } => (Format::Buffer, MemoryFamily::Buffer, true),
        };
        let op = Op::with_access(format, access)
            .filter(|_| is_there && !self.target.since(Generation::Gfx11));
        let Some(op) = op else { return self.not_on_target("such load to LDS") };

        let offset = self.function.immediate(value, last - 1) as i32;
        let fits = self.target.memory_offsets(family).contains(&offset.into());
        let (immediate, rest) = if fits { (offset, 0) } else { (0, offset) };
        let cache = self.cache_operand(self.function.immediate(value, last), false);
        let mut mods =
            Memory { offset: immediate, cache, delivery: Delivery::Lds, ..Memory::default() };
        let mut args = match source {
            Source::Global(address) => {
                vec![OFF, (self.dag.add64_imm(address, rest as u64), Place::Vector), OFF]
            }
            Source::Buffer { descriptor, index, offset, scalar_offset } => {
                let offset = Some(self.dag.int_imm(Kind::Add, offset, rest as u32))
                    .filter(|&offset| offset != NodeId::ZERO);
                mods.addressing = Addressing::new(index.is_some(), offset.is_some());
                let address: Nodes = index.into_iter().chain(offset).collect();
                let address =
                    if address.is_empty() { OFF } else { (self.dag.join(&address), Place::Vector) };
                vec![
                    OFF,
                    address,
                    (descriptor, Place::Descriptor),
                    (scalar_offset, Place::BufferOffset),
                ]
            }
        };
        let base = self.operand(value, 1)?;
        args.push((self.dag.int_imm(Kind::Add, base, rest as u32), Place::M0));

        self.history.note_read(Spaces::GLOBAL);
        self.history.note_barrier(Spaces::LDS);
        let order = Order { reads: Spaces::GLOBAL | Spaces::LDS, writes: Spaces::LDS };
        self.dag.machine(Template::new(op, mods).ordered(order).with_lanes(Lanes::Exact), 0, &args);
        Ok(())
    }

    fn direct_source(&mut self, value: Value, intrinsic: Intrinsic) -> Result<Source> {
        let space = |operand| self.types.address_space(self.operand_type(value, operand));
        let (from, to) = (space(0), space(1));
        let source = self.packed_operand(value, 0)?;
        Ok(match (intrinsic, from) {
            _ if to != Some(AddressSpace::LOCAL) => {
                return self.error("the second operand must point to LDS");
            }
            (Intrinsic::LoadToLds, Some(AddressSpace::GLOBAL | AddressSpace::CONSTANT)) => {
                Source::Global(source)
            }
            (Intrinsic::LoadToLds, Some(AddressSpace::BUFFER_FAT)) => {
                let dwords = self.dag.dwords(source);
                Source::Buffer {
                    descriptor: self.dag.join(&dwords[1..]),
                    index: None,
                    offset: dwords[0],
                    scalar_offset: NodeId::ZERO,
                }
            }
            (Intrinsic::LoadToLds, _) => {
                return self.unsupported("a load to LDS from this address space");
            }
            _ => {
                let is_indexed = intrinsic == Intrinsic::StructBufferLoadLds;
                let first = 3 + usize::from(is_indexed);
                Source::Buffer {
                    descriptor: source,
                    index: is_indexed.then(|| self.operand(value, 3)).transpose()?,
                    offset: self.operand(value, first)?,
                    scalar_offset: self.operand(value, first + 1)?,
                }
            }
        })
    }
}
