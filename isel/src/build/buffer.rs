//! The buffer intrinsics.

use rgcn_frontend::intrinsic::BufferOp;
use rgcn_frontend::{self as ir, AtomicOp, Buffer, Type, Value};
use rgcn_isa::{
    self as isa, Access, Addressing, BufferFormat, Cache, Delivery, Format, Generation, Memory, Op,
};
use rgcn_mir::{Lanes, Order, Spaces};

use super::memory::Pointer;
use super::{Builder, Result, atomics};
use crate::dag::{Kind, NodeId, Nodes, Output, Place, Space, Template};
use crate::expand::Width;
use crate::select::{DWORD_FORMATS, immediate_part, offset_range};

pub const OFF: (NodeId, Place) = (NodeId::UNDEF, Place::Fixed(isa::Operand::OFF));

/// The number formats that every count of dwords has: unsigned, signed and float.
const DWORD_NUMBERS: [u8; 3] = [4, 5, 7];

/// The formatted accesses by whether they store, by whether they take halves, and by channels.
const FORMATTED: [[[Access; 4]; 2]; 2] = {
    use Access::*;
    [
        [
            [LoadFormatX, LoadFormatXy, LoadFormatXyz, LoadFormatXyzw],
            [LoadFormatD16X, LoadFormatD16Xy, LoadFormatD16Xyz, LoadFormatD16Xyzw],
        ],
        [
            [StoreFormatX, StoreFormatXy, StoreFormatXyz, StoreFormatXyzw],
            [StoreFormatD16X, StoreFormatD16Xy, StoreFormatD16Xyz, StoreFormatD16Xyzw],
        ],
    ]
};

/// The address of a buffer operation.
#[derive(Clone, Copy)]
struct Site {
    descriptor: NodeId,
    index: Option<NodeId>,
    offset: NodeId,
    scalar_offset: NodeId,
    mods: Memory,
    is_volatile: bool,
}

impl Builder<'_> {
    pub(super) fn buffer(&mut self, value: Value, buffer: Buffer) -> Result {
        let places = buffer.operands();
        let policy = self.function.immediate(value, places.cache_policy);
        let is_load = matches!(
            buffer.op,
            BufferOp::Load | BufferOp::AtomicLoad | BufferOp::LoadFormat | BufferOp::LoadTyped
        );
        let format = places.format.map_or(0, |place| self.function.immediate(value, place));
        let site = Site {
            descriptor: self.packed_operand(value, places.resource)?,
            index: places.index.map(|place| self.operand(value, place)).transpose()?,
            offset: self.operand(value, places.offset)?,
            scalar_offset: self.operand(value, places.scalar_offset)?,
            mods: Memory {
                cache: self.cache_operand(policy, !is_load),
                format: format as u8 & 0x7f,
                ..Memory::default()
            },
            is_volatile: self.function[value].flags.contains(ir::Flags::VOLATILE)
                || buffer.op == BufferOp::AtomicLoad,
        };
        let swizzle_bit = if self.target.since(Generation::Gfx12) { 6 } else { 3 };
        let is_linear = policy >> swizzle_bit & 1 == 0;
        match buffer.op {
            BufferOp::Load if self.types.is_aggregate(self.function.ty(value)) => {
                self.load_with_status(value, site)
            }
            BufferOp::Atomic(op) => self.buffer_atomic(value, op, site),
            BufferOp::Load | BufferOp::AtomicLoad | BufferOp::Store if is_linear => {
                self.linear_access(value, site, is_load, None)
            }
            BufferOp::Load | BufferOp::AtomicLoad | BufferOp::Store => {
                self.plain_access(value, site, is_load)
            }
            BufferOp::LoadTyped
                if is_linear && let Some(format) = self.dword_format(value, site) =>
            {
                self.linear_access(value, site, true, Some(format))
            }
            BufferOp::LoadFormat | BufferOp::StoreFormat => {
                self.formatted_access(value, site, Format::Buffer, is_load)
            }
            BufferOp::LoadTyped | BufferOp::StoreTyped => {
                self.formatted_access(value, site, Format::Tbuffer, is_load)
            }
        }
    }

    /// The type that a load gives or a store takes, and the dwords of what is stored.
    fn plain_data(&mut self, value: Value, is_load: bool) -> Result<(Type, Nodes)> {
        let ty = if is_load { self.function.ty(value) } else { self.operand_type(value, 0) };
        self.width(ty)?;
        Ok((
            ty,
            if is_load { Nodes::new() } else { self.dwords_of(self.function.operands(value)[0])? },
        ))
    }

    /// The format of a typed load each of whose channels is a dword in memory.
    fn dword_format(&self, value: Value, site: Site) -> Option<BufferFormat> {
        let (ty, format) =
            (self.function.ty(value), BufferFormat::unpack(site.mods.format, &self.target)?);
        let channels = DWORD_FORMATS.iter().position(|&data| data == format.data)? + 1;
        let has_every_width = DWORD_NUMBERS.contains(&format.number);
        (self.types.scalar_bits(ty) == 32
            && self.types.lanes(ty) as usize <= channels
            && has_every_width)
            .then_some(format)
    }

    fn buffer_pointer(&mut self, site: Site) -> Pointer {
        let base = self.dag.join(&[site.descriptor, site.scalar_offset]);
        let mut pointer = Pointer {
            offset: site.offset,
            index: site.index,
            ..Pointer::new(Space::Buffer, base, 4)
        };
        (pointer.access.cache, pointer.access.volatile) = (site.mods.cache, site.is_volatile);
        pointer
    }

    /// An access at a byte offset, which can be merged with its neighbours like any other.
    fn linear_access(
        &mut self,
        value: Value,
        site: Site,
        is_load: bool,
        format: Option<BufferFormat>,
    ) -> Result {
        let mut pointer = self.buffer_pointer(site);
        pointer.access.format = format;
        pointer.access.invariant =
            is_load && self.function[value].flags.contains(ir::Flags::INVARIANT);
        let (ty, data) = self.plain_data(value, is_load)?;
        if is_load {
            return self.define_loaded(value, pointer);
        }
        let pointer = self.fold_offset(pointer);
        self.store_bytes(pointer, self.types.store_size(ty) as u32, &data);
        Ok(())
    }

    pub(super) fn constant_buffer_load(&mut self, value: Value) -> Result {
        let (descriptor, offset) = (self.packed_operand(value, 0)?, self.operand(value, 1)?);
        let mut pointer = Pointer { offset, ..Pointer::new(Space::ConstantBuffer, descriptor, 4) };
        let policy = self.cache_operand(self.function.immediate(value, 2), false);
        pointer.access.cache = match self.target.generation() {
            // The scalar cache has only the first four temporal hints.
            Generation::Gfx12 => policy - Cache::SLC - Cache::DLC,
            generation if generation >= Generation::Gfx8 => policy - Cache::SLC,
            _ => Cache::empty(),
        };
        pointer.access.invariant = true;
        self.define_loaded(value, pointer)
    }

    /// The size, the load and the store that cover the most of these bytes.
    fn widest_access(&self, bytes: u32) -> Result<(u32, Access, Access)> {
        use Access::*;
        Ok(match bytes {
            1 => (1, LoadUbyte, StoreByte),
            2 => (2, LoadUshort, StoreShort),
            3 => return self.unsupported("a buffer access that ends in three bytes"),
            16.. => (16, LoadDwordx4, StoreDwordx4),
            12.. if self.target.has_dwordx3() => (12, LoadDwordx3, StoreDwordx3),
            8.. => (8, LoadDwordx2, StoreDwordx2),
            _ => (4, LoadDword, StoreDword),
        })
    }

    fn plain_access(&mut self, value: Value, site: Site, is_load: bool) -> Result {
        let (ty, mut dwords) = self.plain_data(value, is_load)?;
        let bytes = self.types.store_size(ty) as u32;
        let mut done = 0;
        while done < bytes {
            let (size, load, store) = self.widest_access(bytes - done)?;
            let op = self.buffer_op(Format::Buffer, if is_load { load } else { store })?;
            let site = Site { offset: self.dag.int_imm(Kind::Add, site.offset, done), ..site };
            let count = size_in_dwords(size);
            if is_load {
                let loaded = self.buffer_instruction(op, site, OFF, count);
                dwords.extend(self.dag.dwords(loaded));
            } else {
                let data = self.dag.join(&dwords[done as usize / 4..][..count.into()]);
                self.buffer_instruction(op, site, (data, Place::Vector), 0);
            }
            done += size;
        }
        let parts = if is_load { self.unpack(ty, &dwords)? } else { Nodes::new() };
        self.define_parts(value, &parts)
    }

    /// A load that also tells whether its page is resident.
    fn load_with_status(&mut self, value: Value, mut site: Site) -> Result {
        let ty = self.function.ty(value);
        let (data, (size, access, _)) = match self.types.fields(ty) {
            [data, status] if status.ty == Type::I32 => {
                (data.ty, self.widest_access(self.types.store_size(data.ty) as u32)?)
            }
            _ => {
                return self
                    .unsupported(format_args!("a buffer load of `{}`", self.types.display(ty)));
            }
        };
        if u64::from(size) != self.types.store_size(data) {
            return self.not_on_target("such load with a status");
        }
        site.mods.delivery = Delivery::Tfe;
        let dwords = size_in_dwords(size) + 1;
        let zeros = self.dag.integer(Width(32 * u32::from(dwords)), 0);
        let loaded = self.buffer_instruction(
            self.buffer_op(Format::Buffer, access)?,
            site,
            (zeros, Place::Tied),
            dwords,
        );
        let dwords = self.dag.dwords(loaded);
        let mut parts = self.unpack(data, &dwords)?;
        parts.push(dwords[dwords.len() - 1]);
        self.define_parts(value, &parts)
    }

    fn formatted_access(
        &mut self,
        value: Value,
        mut site: Site,
        format: Format,
        is_load: bool,
    ) -> Result {
        let whole = if is_load { self.function.ty(value) } else { self.operand_type(value, 0) };
        let has_status = self.types.is_aggregate(whole);
        let ty = if has_status {
            self.types.fields(whole).first().map_or(whole, |field| field.ty)
        } else {
            whole
        };
        let (channels, dwords) = self.channel_layout(ty)?;
        let is_half = self.width(ty)? == Width(16);
        let op = self.buffer_op(
            format,
            FORMATTED[usize::from(!is_load)][usize::from(is_half)][channels - 1],
        )?;
        if !is_load {
            let data = self.channel_data(self.function.operands(value)[0], channels)?;
            self.buffer_instruction(op, site, (data, Place::Vector), 0);
            return Ok(());
        }

        let dwords = dwords + u8::from(has_status);
        let start = if has_status {
            (self.dag.integer(Width(32 * u32::from(dwords)), 0), Place::Tied)
        } else {
            OFF
        };
        site.mods.delivery = if has_status { Delivery::Tfe } else { Delivery::Registers };
        let loaded = self.buffer_instruction(op, site, start, dwords);
        self.define_channels(value, ty, loaded, has_status)
    }

    fn buffer_atomic(&mut self, value: Value, op: AtomicOp, mut site: Site) -> Result {
        let ty = self.function.ty(value);
        let Some((_, access)) = atomics::instructions(op, ty, self.types.bits(ty)) else {
            return self
                .unsupported(format_args!("this buffer atomic on `{}`", self.types.display(ty)));
        };
        let instruction = self.buffer_op(Format::Buffer, access)?;
        site.mods.cache -= Cache::GLC;
        let (data, dwords) = self.atomic_data(value, op)?;
        let mut pointer = self.buffer_pointer(site);
        pointer.access.atomic = Some(instruction);
        let old = self.push_atomic(pointer, data, dwords);
        self.define_packed(value, old)
    }

    /// The data of a buffer or image atomic, and the size of its result.
    pub(super) fn atomic_data(&mut self, value: Value, op: AtomicOp) -> Result<(NodeId, u8)> {
        let data = self.packed_operand(value, 0)?;
        let expected =
            if op == AtomicOp::CmpSwap { Some(self.packed_operand(value, 1)?) } else { None };
        Ok((
            expected.map_or(data, |expected| self.dag.join(&[data, expected])),
            self.dag[data].dwords,
        ))
    }

    fn buffer_op(&self, format: Format, access: Access) -> Result<Op> {
        match Op::with_access(format, access) {
            Some(op) => self.require(op),
            None => self.not_on_target("such buffer instruction"),
        }
    }

    fn buffer_instruction(
        &mut self,
        op: Op,
        site: Site,
        data: (NodeId, Place),
        dwords: u8,
    ) -> NodeId {
        let (rest, constant) = self.dag.split_constant(site.offset, Default::default());
        let immediate = if constant >> 30 == 0 {
            immediate_part(constant.into(), &offset_range(Space::Buffer, &self.target)) as u32
        } else {
            0
        };
        let offset = if immediate == 0 {
            site.offset
        } else {
            self.dag.int_imm(Kind::Add, rest, constant - immediate)
        };
        let offset = Some(offset).filter(|&offset| offset != NodeId::ZERO);
        let address: Nodes = site.index.into_iter().chain(offset).collect();
        let address =
            if address.is_empty() { OFF } else { (self.dag.join(&address), Place::Vector) };

        let addressing = Addressing::new(site.index.is_some(), offset.is_some());
        let template =
            Template::new(op, Memory { offset: immediate as i32, addressing, ..site.mods });
        let template = self.order_resource_access(template, op, site.is_volatile);
        self.dag.machine(
            template,
            dwords,
            &[
                data,
                address,
                (site.descriptor, Place::Descriptor),
                (site.scalar_offset, Place::BufferOffset),
            ],
        )
    }

    /// Gives a buffer or image instruction its order and its lanes.
    pub(super) fn order_resource_access(
        &mut self,
        template: Template,
        op: Op,
        is_volatile: bool,
    ) -> Template {
        if !op.is(isa::Props::STORES | isa::Props::ATOMIC) && !is_volatile {
            self.history.note_read(Spaces::GLOBAL);
            return template.ordered(Order::reading(Spaces::GLOBAL));
        }
        self.history.note_barrier(Spaces::GLOBAL);
        let template = template.ordered(Order::writing(Spaces::GLOBAL));
        if !op.is(isa::Props::STORES | isa::Props::ATOMIC) {
            return template;
        }
        self.note_clobber(None);
        template.with_lanes(Lanes::Exact).giving(Output::Optional)
    }

    pub(super) fn make_descriptor(&mut self, value: Value) -> Result {
        let (address, stride, records, flags) = (
            self.operand(value, 0)?,
            self.operand(value, 1)?,
            self.operand(value, 2)?,
            self.operand(value, 3)?,
        );
        if self.dag[address].dwords != 2 {
            return self.unsupported("a buffer descriptor for this kind of pointer");
        }
        let (low, high) = self.dag.halves(address);
        let mut dwords = Nodes::from_slice(&[
            low,
            self.dag.pack(high, stride),
            self.dag.dword(records, 0),
            flags,
        ]);
        if self.width(self.function.ty(value))?.dwords() == 5 {
            dwords.insert(0, NodeId::ZERO);
        }
        let descriptor = self.dag.join(&dwords);
        self.define(value, descriptor)
    }
}

fn size_in_dwords(bytes: u32) -> u8 {
    bytes.div_ceil(4) as u8
}
