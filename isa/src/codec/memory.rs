//! The formats for LDS, buffers, flat memory and exports.

use super::{ABSENT, Field, Reader, TAG, Writer, bit, bits, numbering};
use crate::Generation::*;
use crate::{
    Addressing, Cache, Delivery, Ds, Export, File, Format, Inst, Interp, Memory, Op, Opcode,
    Operand, Props, Slot, Target,
};

/// Where a format keeps the cache policy: three flags, or on gfx12 a hint and a scope.
#[derive(Clone, Copy)]
pub struct CacheLayout {
    pub flags: [Field; 3],
    pub scope: Field,
}

impl CacheLayout {
    pub const GFX12: CacheLayout =
        CacheLayout { flags: [bit(52), bit(53), bit(54)], scope: bits(50, 51) };

    pub const fn new(glc: Field, slc: Field, dlc: Field) -> CacheLayout {
        CacheLayout { flags: [glc, slc, dlc], scope: ABSENT }
    }

    pub fn write(&self, w: &mut Writer) {
        let cache = w.inst.cache();
        if !cache.is_empty() {
            for (index, &field) in self.flags.iter().enumerate() {
                w.put(field, cache.bits() >> index & 1);
            }
            w.put(self.scope, cache.scope());
        }
    }

    pub fn read(&self, r: &Reader) -> Cache {
        let [glc, slc, dlc] = self.flags.map(|field| r.get(field));
        Cache::from_bits_retain((glc | slc << 1 | dlc << 2 | r.get(self.scope) << 3) as u8)
    }
}

impl Writer<'_> {
    /// The data register of a format that has one field for both the result and the stored value.
    pub fn shared_data(&mut self, loaded: Option<u32>, stored: Option<u32>) -> u32 {
        let (op, result, data) = (self.inst.op, self.inst.def(0), self.inst.src(0));
        if op.uses().is_empty() {
            return self.vgpr(result, loaded);
        }
        if !result.is_off() && result.index() != data.index() {
            self.reject(result, "an atomic's result must start at its data");
        }
        self.vgpr(data, stored)
    }
}

/// Whether the decoded instruction has a result register.
pub fn returns(op: Op, cache: Cache) -> bool {
    !op.defs().is_empty() && (!op.is(Props::ATOMIC) || cache.contains(Cache::GLC))
}

const DS_OFFSET: Field = bits(0, 15);
const DS_SOURCES: [Field; 3] = [bits(32, 39), bits(40, 47), bits(48, 55)];
const DS_RESULT: Field = bits(56, 63);

/// The fields of the opcode and of `gds`.
fn ds_layout(target: &Target) -> (Field, Field) {
    match target.generation() {
        Gfx8 | Gfx9 => (bits(17, 24), bit(16)),
        Gfx12 => (bits(18, 25), ABSENT),
        _ => (bits(18, 25), bit(17)),
    }
}

pub fn encode_ds(w: &mut Writer, number: u32) {
    let (inst, ds, (op_field, gds)) = (w.inst, w.inst.mods.ds(), ds_layout(w.target));
    w.out.dwords = 2;
    w.put(TAG, 0x36u8);
    w.put(op_field, number);
    w.put(gds, ds.gds || inst.op.is(Props::GDS));
    w.put(DS_OFFSET, ds.offset);
    for (index, (&slot, field)) in inst.op.uses().iter().zip(DS_SOURCES).enumerate() {
        if slot.file != File::None {
            let code = w.result(inst.src(index), slot);
            w.put(field, code);
        }
    }
    if let Some(&slot) = inst.op.defs().first() {
        let code = w.result(inst.def(0), slot);
        w.put(DS_RESULT, code);
    }
}

pub fn decode_ds(r: &mut Reader) -> Option<Inst> {
    let (op_field, gds) = ds_layout(r.target);
    r.dwords = 2;
    let op = r.op(Format::Ds, r.get(op_field))?;
    let mut inst = Inst::bare(op, Ds { offset: r.get(DS_OFFSET) as u16, gds: r.flag(gds) }.into());
    if let Some(&slot) = op.defs().first() {
        inst.push_def(r.result(r.get(DS_RESULT), slot)?);
    }
    for (&slot, field) in op.uses().iter().zip(DS_SOURCES) {
        inst.push_use(if slot == Slot::NONE {
            Operand::OFF
        } else {
            r.result(r.get(field), slot)?
        });
    }
    Some(inst)
}

mod direct {
    use super::*;
    pub const RESULT: Field = bits(0, 7);
    pub const CHANNEL: Field = bits(8, 9);
    pub const ATTRIBUTE: Field = bits(10, 15);
    pub const WAIT_VALU: Field = bits(16, 19);
    pub const OP: Field = bits(20, 21);
    pub const WAIT_VMEM: Field = bit(23);
}

pub fn encode_lds_direct(w: &mut Writer, number: u32) {
    let interp = w.inst.mods.interp();
    let result = w.vgpr(w.inst.def(0), Some(1));
    w.put(bits(24, 31), 0xceu8);
    w.put(direct::OP, number);
    w.put(direct::RESULT, result);
    w.put(direct::CHANNEL, interp.channel);
    w.put(direct::ATTRIBUTE, interp.attribute);
    w.put(direct::WAIT_VALU, interp.wait & 15);
    w.put(if w.target.since(Gfx12) { direct::WAIT_VMEM } else { ABSENT }, interp.wait >> 4);
}

pub fn decode_lds_direct(r: &mut Reader) -> Option<Inst> {
    let interp = Interp {
        attribute: r.get(direct::ATTRIBUTE) as u8,
        channel: r.get(direct::CHANNEL) as u8,
        wait: (r.get(direct::WAIT_VALU) | r.get(direct::WAIT_VMEM) << 4) as u8,
        ..Interp::default()
    };
    Some(Inst::new(
        r.op(Format::Ldsdir, r.get(direct::OP))?,
        &[r.vgpr(direct::RESULT, 1)],
        &[],
        interp.into(),
    ))
}

#[derive(Clone, Copy)]
struct BufferLayout {
    tag: u32,
    op: Field,
    /// The opcode's bits that `op` has no room for.
    op_high: Field,
    offset: Field,
    offen: Field,
    idxen: Field,
    addr64: Field,
    lds: Field,
    tfe: Field,
    format: Field,
    cache: CacheLayout,
    address: Field,
    data: Field,
    /// Counts SGPRs in fours, if it is narrow.
    descriptor: Field,
    soffset: Field,
}

const MUBUF_GFX6: BufferLayout = BufferLayout {
    tag: 0x38,
    op: bits(18, 25),
    op_high: ABSENT,
    offset: bits(0, 11),
    offen: bit(12),
    idxen: bit(13),
    addr64: bit(15),
    lds: bit(16),
    tfe: bit(55),
    format: ABSENT,
    cache: CacheLayout::new(bit(14), bit(54), ABSENT),
    address: bits(32, 39),
    data: bits(40, 47),
    descriptor: bits(48, 52),
    soffset: bits(56, 63),
};
const MUBUF_GFX8: BufferLayout = BufferLayout {
    addr64: ABSENT,
    cache: CacheLayout::new(bit(14), bit(17), ABSENT),
    ..MUBUF_GFX6
};
const MUBUF_GFX10: BufferLayout =
    BufferLayout { cache: CacheLayout::new(bit(14), bit(54), bit(15)), ..MUBUF_GFX8 };
const MUBUF_GFX11: BufferLayout = BufferLayout {
    offen: bit(54),
    idxen: bit(55),
    lds: ABSENT,
    tfe: bit(53),
    cache: CacheLayout::new(bit(14), bit(12), bit(13)),
    ..MUBUF_GFX8
};
/// Typed and untyped accesses share this one; the former have the opcodes from `TYPED_GFX12`.
const BUFFER_GFX12: BufferLayout = BufferLayout {
    tag: 0x31,
    op: bits(14, 21),
    offset: bits(72, 95),
    offen: bit(62),
    idxen: bit(63),
    tfe: bit(22),
    format: bits(55, 61),
    cache: CacheLayout::GFX12,
    address: bits(64, 71),
    data: bits(32, 39),
    descriptor: bits(41, 49),
    soffset: bits(0, 6),
    ..MUBUF_GFX11
};
const TYPED_GFX12: u32 = 0x80;

const fn typed(untyped: BufferLayout, op: Field) -> BufferLayout {
    BufferLayout { tag: 0x3a, op, lds: ABSENT, format: bits(19, 25), ..untyped }
}

fn buffer_layout(target: &Target, is_typed: bool) -> &'static BufferLayout {
    match (target.generation(), is_typed) {
        (Gfx6 | Gfx7, false) => &MUBUF_GFX6,
        (Gfx6 | Gfx7, true) => &const { typed(MUBUF_GFX6, bits(16, 18)) },
        (Gfx8 | Gfx9, false) => &MUBUF_GFX8,
        (Gfx8 | Gfx9, true) => {
            &const { BufferLayout { addr64: ABSENT, ..typed(MUBUF_GFX6, bits(15, 18)) } }
        }
        (Gfx10 | Gfx10_3, false) => &MUBUF_GFX10,
        (Gfx10 | Gfx10_3, true) => {
            &const { BufferLayout { op_high: bit(53), ..typed(MUBUF_GFX10, bits(16, 18)) } }
        }
        (Gfx11 | Gfx11_5, false) => &MUBUF_GFX11,
        (Gfx11 | Gfx11_5, true) => &const { typed(MUBUF_GFX11, bits(15, 18)) },
        (Gfx12, _) => &BUFFER_GFX12,
    }
}

impl Writer<'_> {
    pub fn put_descriptor(&mut self, field: Field, operand: Operand, dwords: Option<u32>) {
        let code = self.sgpr(operand, dwords);
        self.put(field, if field.width == 5 { code / 4 } else { code });
    }
}

impl Reader<'_> {
    pub fn descriptor(&self, field: Field, dwords: u32) -> Option<Operand> {
        self.operand(self.get(field) * if field.width == 5 { 4 } else { 1 }, dwords)
    }
}

pub fn encode_buffer(w: &mut Writer, opcode: Opcode) {
    let (inst, op, memory) = (w.inst, w.inst.op, w.inst.mods.memory());
    let (is_typed, is_gfx12) = (opcode.format == Format::Tbuffer, w.target.since(Gfx12));
    let layout = buffer_layout(w.target, is_typed);
    let number = u32::from(opcode.number) + if is_typed && is_gfx12 { TYPED_GFX12 } else { 0 };
    w.out.dwords = if is_gfx12 { 3 } else { 2 };
    w.put(TAG, layout.tag);
    w.put(layout.op, number & layout.op.mask());
    w.put(layout.op_high, number >> layout.op.width);
    if !op.accesses_memory() {
        return;
    }
    w.require(memory.offset < 1 << 23, "the offset is out of range");
    w.put_offset(layout.offset, memory.offset, false);
    w.put(layout.offen, memory.addressing.offen());
    w.put(layout.idxen, memory.addressing.idxen());
    w.put(layout.addr64, memory.addressing == Addressing::Addr64);
    w.put(layout.lds, memory.delivery == Delivery::Lds);
    w.put(layout.tfe, memory.delivery == Delivery::Tfe);
    w.put(layout.format, if is_typed { memory.format } else { is_gfx12.into() });
    layout.cache.write(w);
    if memory.delivery != Delivery::Lds {
        let dwords = Some(op.data_dwords(w.target) + u32::from(memory.delivery == Delivery::Tfe));
        let data = w.shared_data(dwords, dwords);
        w.put(layout.data, data);
    }
    if memory.addressing != Addressing::None {
        let address = w.vgpr(inst.src(1), Some(memory.addressing.dwords()));
        w.put(layout.address, address);
    } else if !inst.src(1).is_off() {
        w.reject(inst.src(1), "an address needs offen, idxen or addr64");
    }
    w.put_descriptor(layout.descriptor, inst.src(2), Some(4));
    let soffset =
        if is_gfx12 { w.sgpr(inst.src(3), Some(1)) } else { w.scalar(inst.src(3), Some(1)) };
    w.require(!w.has_literal, "literal operands are not supported");
    w.put(layout.soffset, soffset);
}

pub fn decode_buffer(r: &mut Reader) -> Option<Inst> {
    let is_gfx12 = r.target.since(Gfx12);
    let is_typed =
        if is_gfx12 { r.get(BUFFER_GFX12.op) & !15 == TYPED_GFX12 } else { r.get(TAG) == 0x3a };
    let layout =
        Some(buffer_layout(r.target, is_typed)).filter(|layout| layout.tag == r.get(TAG))?;
    r.dwords = if is_gfx12 { 3 } else { 2 };
    let number = r.get(layout.op) | r.get(layout.op_high) << layout.op.width;
    let op = if is_typed {
        r.op(Format::Tbuffer, number % TYPED_GFX12)
    } else {
        r.op(Format::Buffer, number)
    }?;
    if !op.accesses_memory() {
        return Some(Inst::bare(op, Memory::default().into()));
    }
    let memory = Memory {
        offset: r.get(layout.offset) as i32,
        cache: layout.cache.read(r),
        format: if is_typed { r.get(layout.format) as u8 } else { 0 },
        addressing: match r.flag(layout.addr64) {
            true => Addressing::Addr64,
            false => Addressing::new(r.flag(layout.idxen), r.flag(layout.offen)),
        },
        delivery: delivery(r.flag(layout.lds), r.flag(layout.tfe)),
    };
    let mut inst = Inst::bare(op, memory.into());
    let data = r.vgpr(layout.data, op.data_dwords(r.target) + r.get(layout.tfe));
    if returns(op, memory.cache) && memory.delivery != Delivery::Lds {
        inst.push_def(if op.is(Props::ATOMIC) {
            r.result(data.number(), op.defs()[0])?
        } else {
            data
        });
    }
    inst.push_use(if op.uses().is_empty() { Operand::OFF } else { data });
    inst.push_use(optional_vgpr(r, layout.address, memory.addressing.dwords()));
    inst.push_use(r.descriptor(layout.descriptor, 4)?);
    inst.push_use(r.operand(r.get(layout.soffset), 1)?);
    Some(inst)
}

fn delivery(lds: bool, tfe: bool) -> Delivery {
    match (lds, tfe) {
        (true, _) => Delivery::Lds,
        (_, true) => Delivery::Tfe,
        _ => Delivery::Registers,
    }
}

fn optional_vgpr(r: &Reader, field: Field, dwords: u32) -> Operand {
    if dwords == 0 { Operand::OFF } else { r.vgpr(field, dwords) }
}

struct FlatLayout {
    tag: u32,
    op: Field,
    segment: Field,
    offset: Field,
    lds: Field,
    cache: CacheLayout,
    address: Field,
    /// From gfx11: a scratch access has a vector address.
    has_address: Field,
    base: Field,
    data: Field,
    result: Field,
}

const FLAT_GFX7: FlatLayout = FlatLayout {
    tag: 0x37,
    op: bits(18, 24),
    segment: ABSENT,
    offset: ABSENT,
    lds: ABSENT,
    cache: CacheLayout::new(bit(16), bit(17), ABSENT),
    address: bits(32, 39),
    has_address: ABSENT,
    base: ABSENT,
    data: bits(40, 47),
    result: bits(56, 63),
};
const FLAT_GFX9: FlatLayout = FlatLayout {
    segment: bits(14, 15),
    offset: bits(0, 12),
    lds: bit(13),
    base: bits(48, 54),
    ..FLAT_GFX7
};
const FLAT_GFX10: FlatLayout = FlatLayout {
    offset: bits(0, 11),
    cache: CacheLayout::new(bit(16), bit(17), bit(12)),
    ..FLAT_GFX9
};
const FLAT_GFX11: FlatLayout = FlatLayout {
    segment: bits(16, 17),
    lds: ABSENT,
    cache: CacheLayout::new(bit(14), bit(15), bit(13)),
    has_address: bit(55),
    ..FLAT_GFX9
};
const FLAT_GFX12: FlatLayout = FlatLayout {
    tag: 0x3b,
    op: bits(14, 21),
    segment: bits(24, 25),
    offset: bits(72, 95),
    lds: ABSENT,
    cache: CacheLayout::GFX12,
    address: bits(64, 71),
    has_address: bit(49),
    base: bits(0, 6),
    data: bits(55, 62),
    result: bits(32, 39),
};

const SEGMENTS: [Format; 3] = [Format::Flat, Format::Scratch, Format::Global];

/// On gfx9, no scalar address. On gfx10.3, no address at all.
const NO_BASE: u32 = 0x7f;

fn flat_layout(target: &Target) -> &'static FlatLayout {
    match target.generation() {
        Gfx6 | Gfx7 | Gfx8 => &FLAT_GFX7,
        Gfx9 => &FLAT_GFX9,
        Gfx10 | Gfx10_3 => &FLAT_GFX10,
        Gfx11 | Gfx11_5 => &FLAT_GFX11,
        Gfx12 => &FLAT_GFX12,
    }
}

pub fn encode_flat(w: &mut Writer, opcode: Opcode) {
    let (inst, op, memory, layout) =
        (w.inst, w.inst.op, w.inst.mods.memory(), flat_layout(w.target));
    let (address, base, generation) = (inst.src(1), inst.src(2), w.target.generation());
    let is_scratch = opcode.format == Format::Scratch;
    w.out.dwords = if generation == Gfx12 { 3 } else { 2 };
    w.put(TAG, layout.tag);
    w.put(layout.op, opcode.number);
    w.put(
        layout.segment,
        SEGMENTS.iter().position(|&format| format == opcode.format).unwrap_or(0) as u32,
    );
    w.require(
        memory.offset >= 0 || opcode.format != Format::Flat || generation == Gfx12,
        "the offset is out of range",
    );
    w.put_offset(layout.offset, memory.offset, layout.offset.exists());
    w.put(layout.lds, memory.delivery == Delivery::Lds);
    layout.cache.write(w);
    if !op.uses().is_empty() {
        let data = w.vgpr(inst.src(0), Some(op.data_dwords(w.target)));
        w.put(layout.data, data);
    }
    if returns(op, inst.cache()) && memory.delivery != Delivery::Lds {
        let result = w.vgpr(inst.def(0), op.defs()[0].ty.dwords(w.target));
        w.put(layout.result, result);
    }
    if op.has_vector_address() && !(is_scratch && address.is_off()) {
        let number = w.vgpr(address, Some(if is_scratch || !base.is_off() { 1 } else { 2 }));
        w.put(layout.address, number);
        w.put(layout.has_address, is_scratch && layout.has_address.exists());
    }
    if is_scratch && !address.is_off() && !base.is_off() && !w.target.has_scratch_sgpr_plus_vgpr() {
        w.reject(base, "this GPU takes a vector or a scalar scratch address, not both");
    }
    let base = match generation {
        _ if !base.is_off() && opcode.format != Format::Flat => {
            w.sgpr(base, Some(if is_scratch { 1 } else { 2 }))
        }
        Gfx9 if opcode.format != Format::Flat => NO_BASE,
        Gfx10 | Gfx10_3 if is_scratch && address.is_off() => NO_BASE,
        _ => numbering::null_code(generation),
    };
    w.put(layout.base, base);
    let has_no_address =
        is_scratch && address.is_off() && inst.src(2).is_off() && memory.delivery != Delivery::Lds;
    w.require(
        !has_no_address || w.target.has_scratch_without_register(),
        "a scratch access needs an address on this GPU",
    );
}

pub fn decode_flat(r: &mut Reader) -> Option<Inst> {
    let layout = Some(flat_layout(r.target)).filter(|layout| layout.tag == r.get(TAG))?;
    let generation = r.target.generation();
    r.dwords = if generation == Gfx12 { 3 } else { 2 };
    let format = *SEGMENTS.get(r.get(layout.segment) as usize)?;
    let op = r.op(format, r.get(layout.op))?;
    let memory = Memory {
        offset: if layout.offset.exists() { r.signed(layout.offset) } else { 0 },
        cache: layout.cache.read(r),
        delivery: delivery(r.flag(layout.lds), false),
        ..Memory::default()
    };
    let code = r.get(layout.base);
    let is_no_base = code == NO_BASE && generation < Gfx11;
    let has_base = format != Format::Flat
        && !is_no_base
        && (generation == Gfx9 || code != numbering::null_code(generation));
    let address_dwords = match format {
        _ if !op.has_vector_address() => 0,
        Format::Scratch if generation >= Gfx11 => r.get(layout.has_address),
        Format::Scratch => u32::from(!has_base && (!is_no_base || generation == Gfx9)),
        _ => 2 - u32::from(has_base),
    };
    let mut inst = Inst::bare(op, memory.into());
    if returns(op, memory.cache) && memory.delivery != Delivery::Lds {
        inst.push_def(r.vgpr(
            layout.result,
            op.defs()[0].ty.dwords(r.target).unwrap_or(op.data_dwords(r.target)),
        ));
    }
    inst.push_use(if op.uses().is_empty() {
        Operand::OFF
    } else {
        r.vgpr(layout.data, op.data_dwords(r.target))
    });
    inst.push_use(optional_vgpr(r, layout.address, address_dwords));
    inst.push_use(if has_base {
        r.operand(code, if format == Format::Scratch { 1 } else { 2 })?
    } else {
        Operand::OFF
    });
    Some(inst)
}

mod export {
    use super::*;
    pub const ENABLE: Field = bits(0, 3);
    pub const TARGET: Field = bits(4, 9);
    pub const COMPRESSED: Field = bit(10);
    pub const DONE: Field = bit(11);
    pub const VALID_MASK: Field = bit(12);
    pub const ROW: Field = bit(13);
    pub const SOURCES: [Field; 4] = [bits(32, 39), bits(40, 47), bits(48, 55), bits(56, 63)];
}

pub fn encode_export(w: &mut Writer) {
    let (inst, mods) = (w.inst, w.inst.mods.export());
    let is_old = w.target.has_compressed_export();
    w.out.dwords = 2;
    w.require(
        Export::is_target(mods.target, w.target),
        "this export target is not supported on this GPU",
    );
    w.put(TAG, if matches!(w.target.generation(), Gfx8 | Gfx9) { 0x31u8 } else { 0x3e });
    w.put(export::ENABLE, mods.enable);
    w.put(export::TARGET, mods.target);
    w.put(export::DONE, mods.done);
    w.put(if is_old { export::COMPRESSED } else { ABSENT }, mods.compressed);
    w.put(if is_old { export::VALID_MASK } else { ABSENT }, mods.valid_mask);
    w.put(if is_old { ABSENT } else { export::ROW }, mods.row);
    for (&source, field) in
        inst.uses().iter().zip(export::SOURCES).filter(|(source, _)| !source.is_off())
    {
        let number = w.vgpr(source, Some(1));
        w.put(field, number);
    }
}

pub fn decode_export(r: &mut Reader) -> Option<Inst> {
    r.dwords = 2;
    let mods = Export {
        target: r.get(export::TARGET) as u8,
        enable: r.get(export::ENABLE) as u8,
        done: r.flag(export::DONE),
        compressed: r.flag(export::COMPRESSED),
        valid_mask: r.flag(export::VALID_MASK),
        row: r.flag(export::ROW),
    };
    let sources: [Operand; 4] = std::array::from_fn(|index| {
        let channels = if mods.compressed { 3 << (2 * index) } else { 1 << index };
        optional_vgpr(r, export::SOURCES[index], (u32::from(mods.enable) & channels != 0).into())
    });
    Some(Inst::new(Op::Exp, &[], &sources, mods.into()))
}
