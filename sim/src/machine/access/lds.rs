//! LDS and GDS accesses.

use rgcn_isa::{Generation, Inst, Operand};

use super::transfer::{Data, Part, Transfer, atomic};
use super::{Context, refuse_helpers};
use crate::machine::Problem;
use crate::machine::name::Name;
use crate::machine::wave::Wave;
use crate::model::atomic::{Atomic, FloatAtomic};
use crate::model::float::Format;
use crate::model::lanes::{self, LANES};
use crate::model::memory::{Place, Space};

#[derive(Clone, Copy)]
enum Form {
    Single,
    /// Two addresses, with offsets in units of this many elements.
    Pair(u32),
    /// `ds_cmpst` has the compared value first.
    CompareFirst,
    /// Adds or subtracts the number of active lanes, once.
    Count(Atomic),
}

pub struct LdsAccess {
    transfer: Transfer,
    form: Form,
}

fn atomic_operation(stem: &str, name: Name) -> Option<Atomic> {
    let format = match name.last_type {
        "f16" => Some(Format::Half),
        "bf16" => Some(Format::Brain),
        "f32" => Some(Format::Single),
        "f64" => Some(Format::Double),
        _ => None,
    };
    Some(match (stem, format) {
        ("cmpst" | "cmpstore", _) => Atomic::CompareSwap,
        ("wrxchg", _) => Atomic::Swap,
        ("add" | "pk_add", Some(format)) => Atomic::Float(FloatAtomic::Add, format),
        ("min", Some(format)) => Atomic::Float(FloatAtomic::Min, format),
        ("max", Some(format)) => Atomic::Float(FloatAtomic::Max, format),
        ("min" | "max", None) => {
            atomic(&format!("{}{stem}", if name.is_signed() { 's' } else { 'u' }))?.0
        }
        _ => atomic(stem)?.0,
    })
}

/// Fails if a write to LDS goes beyond what the workgroup has.
pub fn check_range(address: u32, bytes: u32, context: &Context) -> Result<(), Problem> {
    let size = context.resources.lds_bytes;
    if u64::from(address) + u64::from(bytes) > size.into() {
        return Problem::rule(format!(
            "it writes to LDS at {address:#x}, beyond the {size} bytes declared"
        ));
    }
    Ok(())
}

impl LdsAccess {
    pub fn new(inst: &Inst) -> Option<LdsAccess> {
        let mnemonic = inst.op.name().strip_prefix("ds_")?;
        let name = Name::new(mnemonic.split("_d16").next()?);
        let (bytes, part) = (name.bits() / 8, Part::of(mnemonic));
        let stem = name.stem.trim_end_matches("_rtn");
        let (stem, form) = match stem {
            "append" => ("add", Form::Count(Atomic::Add)),
            "consume" => ("sub", Form::Count(Atomic::Sub)),
            "cmpst" => (stem, Form::CompareFirst),
            "read2" | "write2" => (stem.trim_end_matches('2'), Form::Pair(1)),
            "read2st64" | "write2st64" => (stem.trim_end_matches("2st64"), Form::Pair(64)),
            _ => (stem, Form::Single),
        };
        let transfer = match stem {
            "read" => Transfer::Load { bytes, is_signed: name.is_signed(), part },
            "write" => Transfer::Store { bytes, part },
            _ => Transfer::Atomic { operation: atomic_operation(stem, name)?, bytes: bytes.max(4) },
        };
        Some(LdsAccess { transfer, form })
    }

    /// Checks one address and finds its place.
    fn locate(
        &self,
        inst: &Inst,
        base: u32,
        offset: u32,
        wave: &Wave,
        context: &Context,
    ) -> Result<Place, Problem> {
        let (address, bytes, target) =
            (base.wrapping_add(offset), self.transfer.bytes(), &wave.target);
        if inst.mods.ds().gds {
            return Ok(Place::new(Space::Gds, address.wrapping_add(wave.m0() >> 16).into()));
        }
        if offset != 0 && (base as i32) < 0 && !target.lds_base_may_be_negative() {
            return Problem::rule("an LDS access with a negative base fails on gfx6");
        }
        if target.lds_needs_m0() && u64::from(address) + u64::from(bytes) > wave.m0().into() {
            return Problem::rule(format!(
                "the LDS address {address:#x} is beyond the limit in m0"
            ));
        }
        // In WGP mode, gfx10.1 mishandles only what is wider than a dword.
        let unaligned_mode = target.has_unaligned_access() && target.since(Generation::Gfx9);
        let may_be_unaligned = target.has_unaligned_lds() || (unaligned_mode && bytes <= 4);
        if !address.is_multiple_of(bytes.next_power_of_two()) && !may_be_unaligned {
            return Problem::rule(format!(
                "the LDS address {address:#x} is not aligned for {bytes} bytes"
            ));
        }
        if self.transfer.writes_memory() {
            check_range(address, bytes, context)?;
        }
        Ok(Place::lds(wave.group, address))
    }

    pub fn execute(
        &self,
        inst: &Inst,
        wave: &mut Wave,
        context: &mut Context,
    ) -> Result<(), Problem> {
        let (exec, modifiers, bytes) = (wave.exec(), inst.mods.ds(), self.transfer.bytes());
        if self.transfer.writes_memory() {
            refuse_helpers(wave, exec)?;
        }
        let (result, first, second) = (inst.def(0), inst.src(1), inst.src(2));
        let whole = u32::from(modifiers.offset);
        let parts: &[(u32, Operand, Operand, Operand)] = match self.form {
            Form::Count(operation) => return count(operation, inst, wave, context),
            Form::Single => &[(whole, result, first, second)],
            Form::CompareFirst => &[(whole, result, second, first)],
            Form::Pair(unit) => {
                let [low, high] =
                    modifiers.offsets().map(|offset| u32::from(offset) * unit * bytes);
                let upper = if result.is_off() { result } else { result.dword(bytes / 4) };
                &[(low, result, first, Operand::OFF), (high, upper, second, Operand::OFF)]
            }
        };

        let bases = *wave.vgpr(inst.src(0).number());
        for &(offset, result, stored, expected) in parts {
            for lane in lanes::each(exec) {
                let at = self.locate(inst, bases[lane], offset, wave, context)?;
                let data = Data { lane, result, stored, expected };
                self.transfer.apply(data, wave, context, |offset, _| Some(at.plus(offset.into())));
            }
        }
        Ok(())
    }
}

fn count(
    operation: Atomic,
    inst: &Inst,
    wave: &mut Wave,
    context: &mut Context,
) -> Result<(), Problem> {
    let (exec, modifiers) = (wave.exec(), inst.mods.ds());
    let address = (wave.m0() & 0xffff) + u32::from(modifiers.offset);
    let at = if modifiers.gds {
        Place::new(Space::Gds, address.into())
    } else {
        Place::lds(wave.group, address)
    };
    let old = context.world.memory.load(at, 4);
    let new = operation.apply(32, old, exec.count_ones().into(), 0);
    context.world.memory.store(at, 4, new, wave.origin(context.site, 0));
    wave.set_vector(inst.def(0), exec, &[old; LANES]);
    Ok(())
}
