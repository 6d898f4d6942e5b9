//! Each generation's numbers for scalar operands and for operations.

use crate::Generation::{self, *};
use crate::op::OPCODES;
use crate::{Format, Op, Opcode, Operand, Target};

/// A code that no generation gives to an operand.
const NONE: u8 = 220;

/// The hardware's code for the scalar operand with this index.
const fn code_of(index: u8, generation: Generation) -> u8 {
    let level = generation as u8;
    let (is_gcn, is_old_gcn) = (level <= Gfx9 as u8, level <= Gfx8 as u8);
    let since_gfx11 = level >= Gfx11 as u8;
    let (code, exists) = match index {
        102 | 103 => (index, !matches!(generation, Gfx8 | Gfx9)),
        104 | 105 => (index, !is_gcn),
        108..=123 if is_old_gcn => (index + 4, index < 120),
        // gfx11 exchanges m0 and null.
        124 | 125 if since_gfx11 => (index ^ 1, true),
        125 => (index, !is_gcn),
        0..=208 | 240..=247 | 253 | 255 => (index, true),
        // flat_scratch and xnack_mask follow the SGPRs; tba and tma precede the trap temporaries.
        210 | 211 if matches!(generation, Gfx7) => (index - 106, true),
        210..=213 => (index - 108, matches!(generation, Gfx8 | Gfx9)),
        214..=217 => (index - 106, is_old_gcn),
        235..=238 => (index, !is_old_gcn),
        239 => (index, !is_old_gcn && !since_gfx11),
        248 => (index, level >= Gfx8 as u8),
        251 | 252 | 254 => (index, !since_gfx11),
        _ => (index, false),
    };
    if exists { code } else { NONE }
}

struct Scalars {
    codes: [u8; 256],
    indices: [u8; 256],
}

static SCALARS: [Scalars; Generation::COUNT] = {
    let mut tables =
        [const { Scalars { codes: [NONE; 256], indices: [NONE; 256] } }; Generation::COUNT];
    let mut cell = 0;
    while cell < 256 * Generation::COUNT {
        let (generation, index) = (cell / 256, cell % 256);
        let code = code_of(index as u8, Generation::ALL[generation]);
        if code != NONE {
            tables[generation].codes[index] = code;
            tables[generation].indices[code as usize] = index as u8;
        }
        cell += 1;
    }
    tables
};

/// The code of the scalar operand with this [index](Operand::index).
#[inline(always)]
pub fn code(index: u32, generation: Generation) -> Option<u32> {
    SCALARS[generation as usize]
        .codes
        .get(index as usize)
        .filter(|&&code| code != NONE)
        .map(|&code| code.into())
}

/// The [index](Operand::index) of the operand with this nine-bit code.
pub fn index(code: u32, generation: Generation) -> Option<u32> {
    match SCALARS[generation as usize].indices.get(code as usize) {
        Some(&NONE) => None,
        Some(&index) => Some(index.into()),
        None => Some(code),
    }
}

/// Whether the last of several scalar registers exists, and is of the same kind as the first.
#[inline]
pub fn is_whole_range(range: Operand, generation: Generation) -> bool {
    let last = range.dword(range.dwords() - 1);
    let is_one_kind = last.is_sgpr()
        || (range.is_ttmp() && last.is_ttmp())
        || (range.dwords() == 2 && !range.is_sgpr() && last.is_scalar_register());
    is_one_kind && code(last.index(), generation).is_some()
}

pub fn null_code(generation: Generation) -> u32 {
    code(Operand::NULL.index(), generation).unwrap_or(0)
}

const FORMATS: usize = Format::Export as usize + 1;
const KEYS: usize = FORMATS * 256 + 1024;

/// VOP3 has 1024 opcodes, which come last; no other format has more than 256.
const fn key(opcode: Opcode) -> usize {
    let row = if matches!(opcode.format, Format::Vop3) { FORMATS } else { opcode.format as usize };
    row * 256 + opcode.number as usize
}

static OPS: [[Option<Op>; KEYS]; Generation::COUNT] = {
    let mut tables = [[None; KEYS]; Generation::COUNT];
    let mut cell = 0;
    while cell < Op::COUNT * Generation::COUNT {
        let (op, generation) = (cell / Generation::COUNT, cell % Generation::COUNT);
        if let Some(opcode) = OPCODES[op][generation] {
            tables[generation][key(opcode)] = Some(Op::ALL[op]);
        }
        cell += 1;
    }
    tables
};

pub fn op(opcode: Opcode, target: &Target) -> Option<Op> {
    let op = (*OPS[target.generation() as usize].get(key(opcode))?)?;
    if target.has(op) {
        return Some(op);
    }
    // Processors of one generation may give an opcode different meanings.
    Op::ALL
        .iter()
        .copied()
        .find(|&other| other.opcode(target.generation()) == Some(opcode) && target.has(other))
}
