//! The scalar formats: SOP1, SOP2, SOPK, SOPC, SOPP and SMEM.

use super::{ABSENT, Field, Reader, TAG, Writer, bit, bits, numbering};
use crate::Generation::*;
use crate::{
    Addressing, Cache, File, Format, Inst, Memory, Mods, Op, Opcode, Operand, Props, Target, Type,
};

const RESULT: Field = bits(16, 22);
const SRC0: Field = bits(0, 7);
const SRC1: Field = bits(8, 15);
const IMM16: Field = bits(0, 15);

struct AluLayout {
    format: Format,
    tag: Field,
    tag_value: u32,
    op: Field,
    /// An immediate takes the place of the first source that the operation lacks.
    sources: [Field; 2],
}

/// In the order in which they must be tried: each tag is an unused opcode of the next.
const ALU_LAYOUTS: [AluLayout; 5] = [
    AluLayout {
        format: Format::Sop1,
        tag: bits(23, 31),
        tag_value: 0x17d,
        op: bits(8, 15),
        sources: [SRC0, ABSENT],
    },
    AluLayout {
        format: Format::Sopc,
        tag: bits(23, 31),
        tag_value: 0x17e,
        op: bits(16, 22),
        sources: [SRC0, SRC1],
    },
    AluLayout {
        format: Format::Sopp,
        tag: bits(23, 31),
        tag_value: 0x17f,
        op: bits(16, 22),
        sources: [IMM16, ABSENT],
    },
    AluLayout {
        format: Format::Sopk,
        tag: bits(28, 31),
        tag_value: 0xb,
        op: bits(23, 27),
        sources: [RESULT, IMM16],
    },
    AluLayout {
        format: Format::Sop2,
        tag: bits(30, 31),
        tag_value: 2,
        op: bits(23, 29),
        sources: [SRC0, SRC1],
    },
];

fn immediate_field(layout: &AluLayout, op: Op) -> Field {
    match layout.format {
        Format::Sopk | Format::Sopp if op.is(Props::IMM | Props::BRANCH) || op == Op::SEndpgm => {
            IMM16
        }
        _ if op.is(Props::IMM) => layout.sources[op.uses().len()],
        _ => ABSENT,
    }
}

pub fn encode_alu(w: &mut Writer, opcode: Opcode) {
    match opcode.format {
        Format::Sop1 => encode_alu_in(w, &ALU_LAYOUTS[0], opcode.number),
        Format::Sopc => encode_alu_in(w, &ALU_LAYOUTS[1], opcode.number),
        Format::Sopp => encode_alu_in(w, &ALU_LAYOUTS[2], opcode.number),
        Format::Sopk => encode_alu_in(w, &ALU_LAYOUTS[3], opcode.number),
        _ => encode_alu_in(w, &ALU_LAYOUTS[4], opcode.number),
    }
}

#[inline(always)]
fn encode_alu_in(w: &mut Writer, layout: &AluLayout, number: u16) {
    let (inst, op) = (w.inst, w.inst.op);
    w.put(layout.tag, layout.tag_value);
    w.put(layout.op, number);
    if let Some(&slot) = op.defs().first() {
        let code = w.result(inst.def(0), slot);
        w.put(RESULT, code);
    }
    let mut fields = layout.sources.into_iter();
    for (index, &slot) in op.uses().iter().enumerate() {
        let code = w.source(inst.src(index), slot);
        if slot.file != File::Literal {
            w.put(fields.next().unwrap_or(ABSENT), code);
        }
    }
    w.put(immediate_field(layout, op), inst.mods.imm());
}

pub fn decode_alu(r: &mut Reader) -> Option<Inst> {
    let layout = ALU_LAYOUTS.iter().find(|layout| r.get(layout.tag) == layout.tag_value)?;
    let op = r.op(layout.format, r.get(layout.op))?;
    let immediate = immediate_field(layout, op);
    let has_immediate = op.is(Props::IMM | Props::BRANCH) || r.flag(immediate);
    let mut inst =
        Inst::bare(op, if has_immediate { Mods::Imm(r.get(immediate) as u16) } else { Mods::None });
    if let Some(&slot) = op.defs().first() {
        inst.push_def(r.result(r.get(RESULT), slot)?);
    }
    let mut fields = layout.sources.into_iter();
    for &slot in op.uses() {
        inst.push_use(if slot.file == File::Literal {
            Operand::LITERAL
        } else {
            r.source(r.get(fields.next()?), slot)?
        });
    }
    Some(inst)
}

struct MemoryLayout {
    tag: Field,
    tag_value: u32,
    op: Field,
    base: Field,
    data: Field,
    offset: Field,
    /// Before gfx10: `offset` is a number, not an SGPR.
    is_immediate: Field,
    /// On gfx9: `soffset` counts.
    has_soffset: Field,
    soffset: Field,
    glc: Field,
    dlc: Field,
    hint: Field,
    scope: Field,
}

const SMEM_GFX8: MemoryLayout = MemoryLayout {
    tag: TAG,
    tag_value: 0x30,
    op: bits(18, 25),
    base: bits(0, 5),
    data: bits(6, 12),
    offset: bits(32, 51),
    is_immediate: bit(17),
    has_soffset: ABSENT,
    soffset: ABSENT,
    glc: bit(16),
    dlc: ABSENT,
    hint: ABSENT,
    scope: ABSENT,
};
const SMEM_GFX6: MemoryLayout = MemoryLayout {
    tag: bits(27, 31),
    tag_value: 0x18,
    op: bits(22, 26),
    base: bits(9, 14),
    data: bits(15, 21),
    offset: bits(0, 7),
    is_immediate: bit(8),
    glc: ABSENT,
    ..SMEM_GFX8
};
const SMEM_GFX9: MemoryLayout =
    MemoryLayout { offset: bits(32, 52), has_soffset: bit(14), soffset: bits(57, 63), ..SMEM_GFX8 };
const SMEM_GFX10: MemoryLayout = MemoryLayout {
    tag_value: 0x3d,
    is_immediate: ABSENT,
    has_soffset: ABSENT,
    dlc: bit(14),
    ..SMEM_GFX9
};
const SMEM_GFX11: MemoryLayout = MemoryLayout { glc: bit(14), dlc: bit(13), ..SMEM_GFX10 };
const SMEM_GFX12: MemoryLayout = MemoryLayout {
    op: bits(13, 18),
    offset: bits(32, 55),
    glc: ABSENT,
    dlc: ABSENT,
    hint: bits(23, 24),
    scope: bits(21, 22),
    ..SMEM_GFX10
};

fn memory_layout(target: &Target) -> &'static MemoryLayout {
    match target.generation() {
        Gfx6 | Gfx7 => &SMEM_GFX6,
        Gfx8 => &SMEM_GFX8,
        Gfx9 => &SMEM_GFX9,
        Gfx10 | Gfx10_3 => &SMEM_GFX10,
        Gfx11 | Gfx11_5 => &SMEM_GFX11,
        Gfx12 => &SMEM_GFX12,
    }
}

pub fn encode_memory(w: &mut Writer, number: u32) {
    let (inst, op, layout) = (w.inst, w.inst.op, memory_layout(w.target));
    let memory = inst.mods.memory();
    w.out.dwords = if w.target.since(Gfx8) { 2 } else { 1 };
    w.put(layout.tag, layout.tag_value);
    w.put(layout.op, number);
    let data = match (op.uses().get(2), op.defs().first()) {
        (Some(&slot), _) => w.result(inst.src(2), slot),
        (None, Some(&slot)) => w.result(inst.def(0), slot),
        (None, None) => memory.format.into(),
    };
    w.put(layout.data, data);
    let cache = inst.cache();
    if layout.hint.exists() {
        w.put(layout.hint, cache.temporal_hint());
        w.put(layout.scope, cache.scope());
    } else {
        w.put(layout.glc, cache.contains(Cache::GLC));
        w.put(layout.dlc, cache.contains(Cache::DLC));
    }
    let Some(&base) = op.uses().first() else { return };
    if base.file != File::None {
        let code = w.result(inst.src(0), base);
        w.put(layout.base, code / 2);
    }
    w.require(memory.offset >= 0 || base.ty != Type::B128, "the offset is out of range");
    encode_offsets(w, layout, memory);
}

fn encode_offsets(w: &mut Writer, layout: &MemoryLayout, memory: Memory) {
    let (soffset, generation) = (w.inst.src(1), w.target.generation());
    if generation == Gfx7 && soffset.is_literal() {
        w.has_literal = true;
        return w.put(layout.offset, 0xffu8);
    }
    let register = (!soffset.is_off()).then(|| w.sgpr(soffset, Some(1)));
    let has_both = memory.offset != 0 || memory.addressing == Addressing::Offen;
    match register {
        _ if generation >= Gfx10 => {
            w.put(layout.soffset, register.unwrap_or(numbering::null_code(generation)))
        }
        Some(code) if !has_both => return w.put(layout.offset, code),
        Some(code) => {
            w.require(
                layout.soffset.exists(),
                "this GPU takes an SGPR offset or an immediate one, not both",
            );
            w.put(layout.has_soffset, true);
            w.put(layout.soffset, code);
        }
        None => {}
    }
    let mut offset = memory.offset;
    if generation <= Gfx7 {
        w.require(offset % 4 == 0, "the offset must be a multiple of 4");
        offset /= 4;
    }
    if generation == Gfx7 && offset > 0xff {
        w.put(layout.offset, 0xffu8);
        return w.append(offset as u32);
    }
    w.put(layout.is_immediate, layout.is_immediate.exists());
    w.put_offset(layout.offset, offset, generation >= Gfx9);
}

pub fn decode_memory(r: &mut Reader) -> Option<Inst> {
    let layout = memory_layout(r.target);
    r.dwords = if r.target.since(Gfx8) { 2 } else { 1 };
    let op =
        r.op(Format::Smem, r.get(layout.op)).filter(|_| r.get(layout.tag) == layout.tag_value)?;
    let cache =
        r.get(layout.glc) | r.get(layout.dlc) << 2 | r.get(layout.hint) | r.get(layout.scope) << 3;
    let mut memory = Memory { cache: Cache::from_bits_retain(cache as u8), ..Memory::default() };
    let mut inst = Inst::bare(op, Mods::None);
    let data = r.get(layout.data);
    if op.is(Props::IMM) {
        memory.format = data as u8;
    }
    if let Some(&slot) = op.defs().first().filter(|_| !op.is(Props::ATOMIC) || cache & 1 != 0) {
        inst.push_def(r.result(data, slot)?);
    }
    if let Some(&base) = op.uses().first() {
        inst.push_use(if base.file == File::None {
            Operand::OFF
        } else {
            r.source(2 * r.get(layout.base), base)?
        });
        inst.push_use(decode_offsets(r, layout, &mut memory)?);
    }
    if let Some(&slot) = op.uses().get(2) {
        inst.push_use(r.source(data, slot)?);
    }
    inst.mods = memory.into();
    Some(inst)
}

/// Fills in the immediate offset and returns the SGPR one.
fn decode_offsets(r: &mut Reader, layout: &MemoryLayout, memory: &mut Memory) -> Option<Operand> {
    let generation = r.target.generation();
    if generation < Gfx10 && !r.flag(layout.is_immediate) {
        let register = r.operand(
            r.get(if r.flag(layout.has_soffset) { layout.soffset } else { layout.offset }),
            1,
        )?;
        if register.is_literal() && (0x100..1 << 29).contains(&r.words[1]) {
            memory.offset = 4 * r.next_word() as i32;
            return Some(Operand::OFF);
        }
        return Some(register);
    }
    memory.offset = match generation {
        Gfx6 | Gfx7 => 4 * r.get(layout.offset) as i32,
        Gfx8 => r.get(layout.offset) as i32,
        _ => r.signed(layout.offset),
    };
    if r.flag(layout.has_soffset) && memory.offset == 0 {
        memory.addressing = Addressing::Offen;
    }
    if generation < Gfx10 && !r.flag(layout.has_soffset) {
        return Some(Operand::OFF);
    }
    r.operand(r.get(layout.soffset), 1)
        .map(|register| if register.is_null() { Operand::OFF } else { register })
}
