//! The register or the constant that an argument becomes as a source.

use super::Parser;
use super::arguments::{Argument, Kind};
use crate::syntax::cursor::Parsed;
use crate::{File, Format, Op, Operand, Slot, Type};

impl Parser<'_> {
    /// Takes a source that can have no modifiers.
    pub(super) fn plain_source(&mut self, slot: Slot) -> Parsed<Operand> {
        let argument = self.take()?;
        if argument.is_modified() || argument.half.is_some() {
            return Err(argument.error("this operand takes no modifiers"));
        }
        self.source(&argument, slot, false)
    }

    /// The operand for the argument just taken. With `folds_signs`, a constant absorbs its `neg` and `abs`.
    pub(super) fn source(
        &mut self,
        argument: &Argument,
        slot: Slot,
        folds_signs: bool,
    ) -> Parsed<Operand> {
        let operand = match argument.kind {
            Kind::Register(register) => register,
            Kind::Integer(_) | Kind::Float(_) => self.constant(argument, slot, folds_signs)?,
            Kind::Unresolved
                if self.unresolved.is_none()
                    && self.literal.is_none()
                    && !argument.is_modified() =>
            {
                self.unresolved = Some(argument.span.clone());
                Operand::LITERAL
            }
            _ => return Err(argument.error("invalid operand for instruction")),
        };
        self.arguments[self.next - 1].became = operand;
        Ok(operand)
    }

    fn constant(&mut self, argument: &Argument, slot: Slot, folds_signs: bool) -> Parsed<Operand> {
        // A 16-bit integer is matched against the 32-bit constants, and a matrix takes those too.
        let ty = if matches!(slot.ty, Type::B16 | Type::Any | Type::Mask | Type::B128) {
            Type::B32
        } else {
            slot.ty
        };
        let is_raw = argument.is_forced_literal
            && slot.ty.is_16_bit()
            && matches!(argument.kind, Kind::Integer(0x10000..));
        let mut bits = constant_bits(argument.kind, if is_raw { Type::B32 } else { slot.ty })
            .ok_or_else(|| argument.error("the constant does not fit the operand"))?;
        if folds_signs {
            let sign = 1 << (if ty.is_packed() { 15 } else { ty.constant_bits(self.target) - 1 });
            bits = (if argument.abs { bits & !sign } else { bits })
                ^ if argument.neg { sign } else { 0 };
        }
        let inline = match self.op {
            // From gfx11 this one repeats a constant in both halves.
            Op::VPkFmacF16
                if self.target.has_true16_encoding()
                    && Operand::int(bits as i32 as i64).is_none() =>
            {
                Operand::inline(bits, Type::F16, self.target)
                    .filter(|_| bits >> 16 == bits & 0xffff)
            }
            // LLVM does not know a half by its bits here.
            op if op.format() == Format::Sopc
                && ty == Type::F16
                && matches!(argument.kind, Kind::Integer(_)) =>
            {
                Operand::int(bits as i16 as i64)
            }
            _ => Operand::inline(bits, ty, self.target),
        };
        if let Some(inline) =
            inline.filter(|_| slot.file != File::Literal && !argument.is_forced_literal)
        {
            return Ok(inline);
        }
        let fits_32 = i32::try_from(bits as i64).is_ok() || u32::try_from(bits).is_ok();
        let literal = match (ty, argument.kind) {
            (Type::F64, Kind::Float(_)) => {
                if bits as u32 != 0 {
                    self.warning = Some(argument.error(
                        "a literal holds only the high half of a double; the low half will be zero",
                    ));
                }
                bits >> 32
            }
            (Type::F64, _) if !fits_32 && bits as u32 == 0 => bits >> 32,
            (Type::B64 | Type::I64, Kind::Float(_)) => {
                return Err(argument.error("an integer operand takes no float literal"));
            }
            _ if ty.is_64_bit() && !fits_32 => {
                return Err(argument.error("the constant does not fit a 32-bit literal"));
            }
            _ => bits,
        } as u32;
        if self.literal.replace(literal).is_some_and(|other| other != literal)
            || self.unresolved.is_some()
        {
            return Err(argument.error("only one unique literal operand is allowed"));
        }
        Ok(Operand::LITERAL)
    }
}

/// The bits of a number in an operand of type `ty`, unless it overflows.
fn constant_bits(kind: Kind, ty: Type) -> Option<u64> {
    let fits = |value: i64, bits: u32| (-(1 << (bits - 1))..1 << bits).contains(&value);
    match (kind, ty) {
        (Kind::Integer(value), _) if ty.is_64_bit() => Some(value as u64),
        (Kind::Integer(value), Type::F16 | Type::Bf16) => {
            fits(value, 16).then_some(value as u16 as u64)
        }
        (Kind::Integer(value), _) => {
            fits(value, if ty.is_16_bit() { 16 } else { 32 }).then_some(value as u32 as u64)
        }
        (Kind::Float(value), _) if ty.is_64_bit() => Some(value.to_bits()),
        (Kind::Float(value), Type::F16 | Type::PackedF16) => Some(half::f16::from_f64(value))
            .filter(|half| half.is_finite())
            .map(|half| half.to_bits().into()),
        // LLVM truncates 1/(2 pi), and rounds everything else.
        (Kind::Float(value), Type::Bf16 | Type::PackedBf16)
            if value as f32 == f32::from_bits(0x3e22_f983) =>
        {
            Some(0x3e22)
        }
        (Kind::Float(value), Type::Bf16 | Type::PackedBf16) => {
            Some(half::bf16::from_f64(value).to_bits().into())
        }
        (Kind::Float(value), _) => Some(value as f32)
            .filter(|single| single.is_finite())
            .map(|single| single.to_bits().into()),
        _ => None,
    }
}
