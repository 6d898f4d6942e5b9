//! The addresses of buffer, flat, global and scratch instructions.

use rgcn_isa::{Addressing, Delivery, Format, Generation, Inst, Operand};

use super::transfer::{Data, Transfer};
use super::{Context, lds, refuse_helpers};
use crate::machine::wave::Wave;
use crate::machine::{Problem, Registers, SCRATCH_BASE};
use crate::model::buffer::{BufferAddress, Descriptor};
use crate::model::lanes;
use crate::model::memory::{PRIVATE_APERTURE, Place, SHARED_APERTURE};

/// Where one lane's access goes.
#[derive(Clone, Copy)]
enum Address {
    Global(u64),
    Buffer(Descriptor, BufferAddress),
    Lds(u32),
    Private(u32),
}

pub fn execute(
    transfer: &Transfer,
    inst: &Inst,
    wave: &mut Wave,
    context: &mut Context,
) -> Result<(), Problem> {
    for lane in lanes::each(wave.exec()) {
        let address = match inst.op.format() {
            Format::Flat => flat(inst, lane, wave)?,
            Format::Global => global(inst, lane, wave),
            Format::Scratch => scratch(inst, lane, wave)?,
            _ => buffer(inst, lane, wave)?,
        };
        if transfer.writes_memory() {
            check_write(address, transfer.bytes(), lane, wave, context)?;
        }
        let (group, thread) = (wave.group, wave.thread(lane));
        let locate = |offset: u32, bytes| match address {
            Address::Global(address) => Some(Place::global(address).plus(offset.into())),
            Address::Buffer(descriptor, address) => descriptor.locate(address.plus(offset), bytes),
            Address::Lds(address) => Some(Place::lds(group, address.wrapping_add(offset))),
            Address::Private(address) => Some(Place::private(thread, address.wrapping_add(offset))),
        };
        if inst.mods.memory().delivery == Delivery::Lds {
            fill_lds(transfer, locate(0, transfer.bytes()), inst, lane, wave, context)?;
            continue;
        }
        transfer.apply(Data::of(inst, lane, transfer), wave, context, locate);
        if inst.mods.memory().delivery == Delivery::Tfe {
            wave.set_lane_value(inst.def(0), inst.def(0).dwords() - 1, 1, lane, 0);
        }
    }
    Ok(())
}

/// A lane's part of a load to LDS: one dword, however little was read.
fn fill_lds(
    transfer: &Transfer,
    source: Option<Place>,
    inst: &Inst,
    lane: usize,
    wave: &Wave,
    context: &mut Context,
) -> Result<(), Problem> {
    let Transfer::Load { bytes: bytes @ ..=4, is_signed: false, .. } = *transfer else {
        return Err(Problem::Unsupported);
    };
    let address = wave.m0().wrapping_add(immediate(inst) as u32).wrapping_add(4 * lane as u32);
    check_write(Address::Lds(address), 4, lane, wave, context)?;
    let (origin, memory) = (wave.origin(context.site, lane), &mut context.world.memory);
    let value = source.map_or(0, |at| memory.load(at, bytes));
    memory.store(Place::lds(wave.group, address), 4, value, origin);
    Ok(())
}

fn check_write(
    address: Address,
    bytes: u32,
    lane: usize,
    wave: &Wave,
    context: &Context,
) -> Result<(), Problem> {
    let size = context.resources.scratch_bytes;
    match address {
        Address::Private(address) if u64::from(address) + u64::from(bytes) > size.into() => {
            return Problem::rule(format!(
                "it writes to scratch at {address:#x}, beyond the {size} bytes declared"
            ));
        }
        Address::Private(_) => return Ok(()),
        Address::Lds(address) => lds::check_range(address, bytes, context)?,
        _ => {}
    }
    refuse_helpers(wave, 1 << lane)
}

fn immediate(inst: &Inst) -> i64 {
    inst.mods.memory().offset.into()
}

fn wave_scratch_base(wave: &Wave) -> u64 {
    SCRATCH_BASE + u64::from(Registers::scratch_offset(wave.index))
}

fn global(inst: &Inst, lane: usize, wave: &Wave) -> Address {
    let address = match inst.src(2) {
        base if base.is_scalar_register() => {
            wave.pair(base).wrapping_add(wave.lane_value(inst.src(1), 0, 1, lane))
        }
        _ => wave.lane_value(inst.src(1), 0, 2, lane),
    };
    Address::Global(address.wrapping_add_signed(immediate(inst)))
}

/// The aperture follows from the register alone, before the offset is added.
fn flat(inst: &Inst, lane: usize, wave: &Wave) -> Result<Address, Problem> {
    let register = wave.lane_value(inst.src(1), 0, 2, lane);
    let offset = if wave.target.generation() == Generation::Gfx10 { 0 } else { immediate(inst) };
    let address = register.wrapping_add_signed(offset);
    Ok(match register >> 32 << 32 {
        SHARED_APERTURE => Address::Lds(address as u32),
        PRIVATE_APERTURE => {
            check_flat_scratch(wave)?;
            Address::Private(address as u32)
        }
        _ => Address::Global(address),
    })
}

fn check_flat_scratch(wave: &Wave) -> Result<(), Problem> {
    let register = wave.pair(Operand::FLAT_SCRATCH);
    let is_set = match wave.target {
        target if target.has_architected_scratch() => true,
        target if target.since(Generation::Gfx9) => register == wave_scratch_base(wave),
        _ => register >> 32 == u64::from(wave_scratch_base(wave) as u32 >> 8),
    };
    if is_set {
        Ok(())
    } else {
        Problem::rule("FLAT_SCRATCH does not point to the wave's scratch memory")
    }
}

fn scratch(inst: &Inst, lane: usize, wave: &Wave) -> Result<Address, Problem> {
    check_flat_scratch(wave)?;
    let vector = if inst.src(1).is_vgpr() { wave.lane_dword(inst.src(1), 0, lane) } else { 0 };
    let (scalar, offset) = (wave.dword(inst.src(2)), immediate(inst) as u32);
    let generation = wave.target.generation();

    if ((vector | scalar) as i32) < 0 && generation != Generation::Gfx12 {
        return Problem::rule("a register of a scratch address is negative");
    }
    let negative_offset_fails =
        generation == Generation::Gfx9 || (generation == Generation::Gfx10 && offset % 4 != 0);
    if (offset as i32) < 0 && negative_offset_fails {
        return Problem::rule("this negative scratch offset does not work");
    }
    let has_both = inst.src(1).is_vgpr() && inst.src(2).is_scalar_register();
    if has_both
        && generation != Generation::Gfx12
        && vector % 4 + scalar.wrapping_add(offset) % 4 >= 4
    {
        return Problem::rule("the parts of a scratch address carry out of bit 1");
    }
    Ok(Address::Private(vector.wrapping_add(scalar).wrapping_add(offset)))
}

fn buffer(inst: &Inst, lane: usize, wave: &Wave) -> Result<Address, Problem> {
    let (addressing, registers) = (inst.mods.memory().addressing, inst.src(1));
    let (descriptor, scalar_offset) =
        (Descriptor(wave.words(inst.src(2))), wave.dword(inst.src(3)));
    if addressing == Addressing::Addr64 {
        let address = descriptor.base().wrapping_add(wave.lane_value(registers, 0, 2, lane));
        return Ok(Address::Global(
            address.wrapping_add(scalar_offset.into()).wrapping_add_signed(immediate(inst)),
        ));
    }
    let index = addressing.idxen().then(|| wave.lane_dword(registers, 0, lane));
    let vector = if addressing.offen() {
        wave.lane_dword(registers, addressing.idxen().into(), lane)
    } else {
        0
    };
    let offset = vector.wrapping_add(immediate(inst) as u32);
    if descriptor.base().wrapping_sub(SCRATCH_BASE) >> 32 != 0 {
        return Ok(Address::Buffer(descriptor, BufferAddress { index, offset, scalar_offset }));
    }

    // Scratch interleaves the lanes' dwords, so the wave's part of the address counts whole rows.
    let row = wave.size as u64;
    let is_swizzled =
        descriptor.0[1] >> 30 != 0 && descriptor.adds_lane() && descriptor.index_stride() == row;
    let Some(start) =
        (descriptor.base() + u64::from(scalar_offset)).checked_sub(wave_scratch_base(wave))
    else {
        return Problem::rule("the scratch descriptor lacks the wave's offset");
    };
    if !is_swizzled || descriptor.records() != u32::MAX.into() || start % (4 * row) != 0 {
        return Problem::rule(
            "the scratch descriptor does not interleave the lanes of this wave size",
        );
    }
    if (vector as i32) < 0 && !wave.target.since(Generation::Gfx9) {
        return Problem::rule("a private address with a negative base is out of range before gfx9");
    }
    Ok(Address::Private(((start / row) as u32).wrapping_add(offset)))
}
