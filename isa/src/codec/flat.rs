//! The format for flat, global and scratch memory.

use super::memory::{CacheLayout, delivery, optional_vgpr, returns};
use crate::Generation::*;
use crate::codec::{ABSENT, Field, Reader, TAG, Writer, bit, bits, numbering};
use crate::{Delivery, Format, Inst, Memory, Opcode, Operand, Target};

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

pub fn encode(w: &mut Writer, opcode: Opcode) {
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
    w.put_lds(layout.lds);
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

pub fn decode(r: &mut Reader) -> Option<Inst> {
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
