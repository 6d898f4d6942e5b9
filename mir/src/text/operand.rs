//! The operands that are not registers: constants and symbols.

use cranelift_entity::PrimaryMap;
use rgcn_isa::{self as isa, Op, Target, Type};

use super::line::{Term, Token};
use crate::{Relocation, SymbolId, SymbolUse};

/// The type of the constant that source `index` would be.
fn constant_type(op: Op, index: usize) -> Type {
    op.uses().get(index).filter(|_| op.is_valu() || op.is_salu()).map_or(Type::B32, |slot| slot.ty)
}

/// A constant source as an inline constant, or else as the bits of a literal.
pub fn read_constant(
    op: Op,
    index: usize,
    number: i64,
    target: &Target,
) -> Result<isa::Operand, u32> {
    let ty = constant_type(op, index);
    let must_be_literal = op.uses().get(index).is_some_and(|slot| slot.file == isa::File::Literal);
    let inline = isa::Operand::inline(number as u64, ty, target).filter(|_| !must_be_literal);
    inline.ok_or(ty.literal_for(number as u64, target).unwrap_or(number as u32))
}

/// A source that is not a virtual register. `literal` is the instruction's.
pub fn write_fixed(op: Op, index: usize, operand: isa::Operand, literal: u32) -> Token {
    let ty = constant_type(op, index);
    let bits = match operand.inline_bits(ty) {
        Some(bits) => bits,
        None if operand.is_literal() && ty == Type::F64 => u64::from(literal) << 32,
        None if operand.is_literal() => literal.into(),
        None => return operand.into(),
    };
    Term::Number(if ty.is_64_bit() { bits as i64 } else { (bits as i32).into() }).into()
}

const RELOCATIONS: [(Relocation, &str); 8] = [
    (Relocation::Abs32Lo, "abs32-lo"),
    (Relocation::Abs32Hi, "abs32-hi"),
    (Relocation::Rel32Lo, "rel32-lo"),
    (Relocation::Rel32Hi, "rel32-hi"),
    (Relocation::GotPcRel32Lo, "gotprel32-lo"),
    (Relocation::GotPcRel32Hi, "gotprel32-hi"),
    (Relocation::ScratchWord0, "scratch-word0"),
    (Relocation::ScratchWord1, "scratch-word1"),
];

/// Globals go by their numbers, since machine code does not know their names.
pub fn write_symbol(symbol: SymbolUse) -> Token {
    let (_, flag) = RELOCATIONS
        .iter()
        .find(|(relocation, _)| *relocation == symbol.relocation)
        .expect("all are listed");
    Term::Other(format!(
        "target-flags(amdgpu-{flag}) @{} + {}",
        symbol.global.unwrap_or(0),
        symbol.addend
    ))
    .into()
}

pub fn read_symbol(text: &str, symbols: &mut PrimaryMap<SymbolId, SymbolUse>) -> Option<SymbolId> {
    let (flag, rest) = text.strip_prefix("target-flags(amdgpu-")?.split_once(") @")?;
    let &(relocation, _) = RELOCATIONS.iter().find(|(_, name)| *name == flag)?;
    let (name, addend) = rest.split_once(" + ").unwrap_or((rest, "0"));
    let global = (!flag.starts_with("scratch")).then(|| name.parse().unwrap_or(0));
    Some(symbols.push(SymbolUse { global, relocation, addend: addend.parse().ok()? }))
}
