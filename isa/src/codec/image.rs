//! The image formats.

use super::memory::{CacheLayout, returns};
use super::{ABSENT, Field, Reader, TAG, Writer, bit, bits};
use crate::Generation::*;
use crate::shape::Addresses;
use crate::{Dim, Format, Image, ImageFlags, Inst, Op, Operand, Props, Target};

struct Layout {
    tag: u32,
    op: Field,
    op_high: Field,
    dmask: Field,
    dim: Field,
    is_layered: Field,
    /// In the order of [`ImageFlags`].
    flags: [Field; 6],
    cache: CacheLayout,
    /// How many dwords of further addresses follow.
    extra_dwords: Field,
    data: Field,
    descriptor: Field,
    sampler: Field,
}

const GFX6: Layout = Layout {
    tag: 0x3c,
    op: bits(18, 24),
    op_high: ABSENT,
    dmask: bits(8, 11),
    dim: ABSENT,
    is_layered: bit(14),
    flags: [bit(12), ABSENT, ABSENT, bit(16), bit(17), bit(15)],
    cache: CacheLayout::new(bit(13), bit(25), ABSENT),
    extra_dwords: ABSENT,
    data: bits(40, 47),
    descriptor: bits(48, 52),
    sampler: bits(53, 57),
};
const GFX8: Layout =
    Layout { flags: [bit(12), ABSENT, bit(63), bit(16), bit(17), bit(15)], ..GFX6 };
const GFX9: Layout =
    Layout { flags: [bit(12), bit(15), bit(63), bit(16), bit(17), ABSENT], ..GFX6 };
const GFX10: Layout = Layout {
    op_high: bit(0),
    dim: bits(3, 5),
    is_layered: ABSENT,
    flags: [bit(12), bit(62), bit(63), bit(16), bit(17), bit(15)],
    cache: CacheLayout::new(bit(13), bit(25), bit(7)),
    extra_dwords: bits(1, 2),
    ..GFX6
};
const GFX11: Layout = Layout {
    op: bits(18, 25),
    op_high: ABSENT,
    dim: bits(2, 4),
    flags: [bit(7), bit(16), bit(17), bit(53), bit(54), bit(15)],
    cache: CacheLayout::new(bit(14), bit(12), bit(13)),
    extra_dwords: bit(0),
    sampler: bits(58, 62),
    ..GFX10
};
const GFX12: Layout = Layout {
    tag: 0x34,
    op: bits(14, 21),
    dmask: bits(22, 25),
    dim: bits(0, 2),
    flags: [ABSENT, bit(6), bit(5), bit(55), ABSENT, bit(4)],
    cache: CacheLayout::GFX12,
    extra_dwords: ABSENT,
    data: bits(32, 39),
    descriptor: bits(41, 49),
    sampler: ABSENT,
    ..GFX11
};
const GFX12_SAMPLE: Layout = Layout {
    tag: 0x39,
    flags: [bit(13), bit(6), bit(5), bit(3), bit(40), bit(4)],
    sampler: bits(55, 63),
    ..GFX12
};

fn layout(target: &Target, uses_sampler_format: bool) -> &'static Layout {
    match target.generation() {
        Gfx6 | Gfx7 => &GFX6,
        Gfx8 => &GFX8,
        Gfx9 => &GFX9,
        Gfx10 | Gfx10_3 => &GFX10,
        Gfx11 | Gfx11_5 => &GFX11,
        Gfx12 if uses_sampler_format => &GFX12_SAMPLE,
        Gfx12 => &GFX12,
    }
}

fn address_field(index: usize, target: &Target) -> Field {
    let first = match (target.since(Gfx12), index as u8) {
        (true, 4) => 56,
        (true, index) => 64 + 8 * index,
        (false, 0) => 32,
        (false, index) => 56 + 8 * index,
    };
    bits(first, first + 7)
}

pub fn dwords(inst: &Inst, target: &Target) -> u32 {
    if target.since(Gfx12) {
        3
    } else {
        2 + inst.image_addresses().len().saturating_sub(1).div_ceil(4) as u32
    }
}

pub fn encode(w: &mut Writer, number: u32) {
    let (inst, op, mut image) = (w.inst, w.inst.op, w.inst.mods.image());
    let layout = layout(w.target, op.uses_sampler_format());
    if op.is_bvh() {
        w.require(
            !image.flags.intersects(ImageFlags::D16 | ImageFlags::TFE),
            "a ray query takes no d16 or tfe",
        );
        image.dmask = 15;
        image.flags |= if w.target.since(Gfx12) {
            ImageFlags::R128
        } else {
            ImageFlags::R128 | ImageFlags::UNORM
        };
    }
    w.out.dwords = dwords(inst, w.target) as usize;
    w.put(TAG, layout.tag);
    w.put(layout.op, number & layout.op.mask());
    w.put(layout.op_high, number >> layout.op.width);
    w.put(layout.dmask, image.dmask);
    if layout.dim.exists() {
        w.put(layout.dim, image.dim as u8);
    } else {
        w.put(layout.is_layered, image.dim.is_layered());
    }
    for (index, &field) in layout.flags.iter().enumerate() {
        w.put(field, image.flags.bits() >> index & 1);
    }
    layout.cache.write(w);

    let data = if op.uses().is_empty() { inst.def(0) } else { inst.src(0) };
    if data.dwords() < op.image_data_dwords(image, w.target) {
        w.reject(data, "image data size does not match dmask, d16 and tfe");
    }
    let data = w.shared_data(None, None);
    w.put(layout.data, data);
    w.put_descriptor(
        layout.descriptor,
        inst.src(1),
        (!image.flags.contains(ImageFlags::R128)).then_some(8),
    );
    if op.is(Props::SAMPLES) {
        w.put_descriptor(layout.sampler, inst.src(2), Some(4));
    }
    encode_addresses(w, layout, image);
}

fn encode_addresses(w: &mut Writer, layout: &Layout, image: Image) {
    let (op, addresses) = (w.inst.op, Addresses::of(w.inst, w.target));
    let Some(&last) = addresses.last() else {
        return w.require(false, "an image instruction needs an address");
    };
    if w.target.since(Gfx10) {
        let total: u32 = addresses.iter().map(|address| address.dwords()).sum();
        if total < op.image_address_dwords(image, w.target) {
            w.reject(last, "image address size does not match dim and a16");
        }
    }
    // gfx10.1 encodes as many as gfx10.3, although only five work.
    let limit = match w.target.generation() {
        Gfx10 | Gfx10_3 => 13,
        Gfx12 if op.uses_sampler_format() => 4,
        Gfx11 | Gfx11_5 | Gfx12 => 5,
        _ => 1,
    };
    if addresses.len() > limit {
        return w.reject(last, "too many separate addresses for this GPU");
    }
    if layout.extra_dwords.exists() {
        w.put(layout.extra_dwords, w.out.dwords as u32 - 2);
    }
    for (index, &address) in addresses.iter().enumerate() {
        let may_be_range =
            addresses.len() == 1 || (w.target.since(Gfx11) && (index + 1 == limit || op.is_bvh()));
        let number = w.vgpr(address, (!may_be_range).then_some(1));
        w.put(address_field(index, w.target), number);
    }
}

pub fn decode(r: &mut Reader) -> Option<Inst> {
    let layout = Some(layout(r.target, r.get(TAG) == GFX12_SAMPLE.tag))
        .filter(|layout| layout.tag == r.get(TAG))?;
    r.dwords = if r.target.since(Gfx12) { 3 } else { 2 + r.get(layout.extra_dwords) as usize };
    let op = r.op(Format::Image, r.get(layout.op) | r.get(layout.op_high) << layout.op.width)?;
    let flags = layout.flags.iter().rev().fold(0, |flags, &field| flags << 1 | r.get(field));
    let image = Image {
        dmask: r.get(layout.dmask) as u8,
        dim: if r.flag(layout.is_layered) {
            Dim::D1Array
        } else {
            Dim::ALL[r.get(layout.dim) as usize]
        },
        cache: layout.cache.read(r),
        flags: ImageFlags::from_bits_retain(flags as u8),
    };
    let mut inst = Inst::bare(op, image.into());
    let data = r.vgpr(layout.data, op.image_data_dwords(image, r.target));
    if returns(op, image.cache) {
        inst.push_def(data);
    }
    inst.push_use(if op.uses().is_empty() { Operand::OFF } else { data });
    inst.push_use(r.descriptor(layout.descriptor, if op.is_bvh() { 4 } else { 8 })?);
    inst.push_use(if op.is(Props::SAMPLES) {
        r.descriptor(layout.sampler, 4)?
    } else {
        Operand::OFF
    });
    decode_addresses(r, op, image, &mut inst);
    Some(inst)
}

fn decode_addresses(r: &Reader, op: Op, image: Image, inst: &mut Inst) {
    let fields = match r.target.generation() {
        Gfx12 => r.target.nsa_limit(op.uses_sampler_format()) as u32,
        _ => 1 + 4 * (r.dwords as u32 - 2),
    };
    if op.is_bvh() && r.target.since(Gfx11) && fields > 1 {
        for (index, &dwords) in op.bvh_address_groups(image).iter().enumerate() {
            inst.push_use(r.vgpr(address_field(index, r.target), dwords));
        }
        return;
    }
    let mut total = op.image_address_dwords(image, r.target);
    if !r.target.since(Gfx10) {
        total = op.image_address_dwords(Image { dim: Dim::D1, ..image }, r.target);
    }
    let count = total.min(fields);
    for index in 0..count {
        let dwords = if index + 1 == count { total - index } else { 1 };
        inst.push_use(r.vgpr(address_field(index as usize, r.target), dwords));
    }
}
