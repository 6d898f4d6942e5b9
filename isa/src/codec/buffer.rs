//! The formats for buffers, typed or not.

use super::memory::{CacheLayout, delivery, optional_vgpr, returns};
use crate::Generation::*;
use crate::codec::{ABSENT, Field, Reader, TAG, Writer, bit, bits};
use crate::{Addressing, Delivery, Format, Inst, Memory, Op, Opcode, Operand, Props, Target};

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

pub fn encode(w: &mut Writer, opcode: Opcode) {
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
    w.require(memory.delivery != Delivery::Tfe || !is_typed, "a typed access takes no tfe");
    w.require(
        op != Op::BufferStoreLdsDword || memory.addressing == Addressing::None,
        "this store takes no address",
    );
    w.put_lds(layout.lds);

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

pub fn decode(r: &mut Reader) -> Option<Inst> {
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
