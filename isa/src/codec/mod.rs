//! Instructions to bytes and back. Each format's bit layout is written once and serves both ways.

mod buffer;
mod export;
mod flat;
mod image;
mod lds;
mod memory;
mod numbering;
mod scalar;
mod vector;

use self::vector::{dual, long, short, vintrp};
use crate::{File, Form, Format, Generation, Inst, Mods, Op, Opcode, Operand, Slot, Target};

/// Why an instruction cannot be encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Illegal {
    pub reason: &'static str,
    /// The operand at fault, or `OFF`.
    pub operand: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the instruction is cut short")]
    Truncated,
    #[error("invalid instruction encoding")]
    Invalid,
}

/// Some bits of an instruction, all in one dword. A generation that lacks a field has one of no width.
#[derive(Clone, Copy)]
struct Field {
    first: u8,
    width: u8,
}

const fn bits(first: u8, last: u8) -> Field {
    Field { first, width: last - first + 1 }
}

const fn bit(index: u8) -> Field {
    bits(index, index)
}

const ABSENT: Field = Field { first: 0, width: 0 };

/// The top bits of the first dword, which tell the format.
const TAG: Field = bits(26, 31);

impl Field {
    const fn mask(self) -> u32 {
        ((1u64 << self.width) - 1) as u32
    }

    const fn exists(self) -> bool {
        self.width != 0
    }
}

/// Room for the longest instruction, rounded up so that a field's dword needs no bounds check.
type Words = [u32; 8];

/// The bytes of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded {
    words: Words,
    dwords: usize,
}

impl Encoded {
    pub fn words(&self) -> &[u32] {
        &self.words[..self.dwords]
    }

    #[inline(always)]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        for word in self.words() {
            out.extend_from_slice(&word.to_le_bytes());
        }
    }
}

/// Fills in fields. It remembers the first fault and carries on, so that a format reads as a plain list of them.
struct Writer<'a> {
    target: &'a Target,
    inst: &'a Inst,
    out: Encoded,
    has_literal: bool,
    /// The bits that did not fit their fields.
    overflow: u64,
    fault: Option<Illegal>,
}

impl Writer<'_> {
    #[inline(never)]
    fn any_format(&mut self, opcode: Opcode) {
        let w = self;
        let number = u32::from(opcode.number);
        match opcode.format {
            _ if matches!(w.inst.form, Form::Dual(_)) => dual::encode(w),
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => {
                scalar::encode_alu(w, opcode)
            }
            Format::Smem => scalar::encode_memory(w, number),
            Format::Vintrp => vintrp::encode(w, number),
            Format::Vop3 if w.inst.op.format() == Format::Vintrp => vintrp::encode_long(w, number),
            Format::Vop1 | Format::Vop2 | Format::Vopc if w.inst.form == Form::Native => {
                short::encode::<false>(w, opcode)
            }
            Format::Vop1
            | Format::Vop2
            | Format::Vopc
            | Format::Vop3
            | Format::Vop3p
            | Format::Vinterp => {
                long::encode::<false>(w, opcode);
            }
            Format::Ldsdir => lds::encode_direct(w, number),
            Format::Ds => lds::encode_ds(w, number),
            Format::Buffer | Format::Tbuffer => buffer::encode(w, opcode),
            Format::Flat | Format::Global | Format::Scratch => flat::encode(w, opcode),
            Format::Image => image::encode(w, number),
            Format::Export => export::encode(w),
        }
    }

    #[inline(always)]
    fn reject(&mut self, operand: Operand, reason: &'static str) {
        std::hint::cold_path();
        self.fault.get_or_insert(Illegal { reason, operand });
    }

    #[inline(always)]
    fn require(&mut self, holds: bool, reason: &'static str) {
        if !holds {
            self.reject(Operand::OFF, reason);
        }
    }

    #[inline(always)]
    fn put(&mut self, field: Field, value: impl Into<u32>) {
        let value = value.into();
        self.overflow |= u64::from(value) >> field.width;
        self.out.words[field.first as usize / 32] |= value << (field.first % 32);
    }

    fn put_offset(&mut self, field: Field, offset: i32, signed: bool) {
        let half = (field.mask() / 2) as i32;
        let fits = if signed {
            (-half - 1..=half).contains(&offset)
        } else {
            offset as u32 <= field.mask()
        };
        self.require(fits, "the offset is out of range");
        self.put(field, offset as u32 & field.mask());
    }

    #[inline(always)]
    fn append(&mut self, word: u32) {
        self.out.words[self.out.dwords % 8] = word;
        self.out.dwords += 1;
    }

    /// The number of the first VGPR of a range of `dwords`.
    #[inline(always)]
    fn vgpr(&mut self, operand: Operand, dwords: Option<u32>) -> u32 {
        if !operand.is_vgpr() {
            self.reject(operand, "expected a VGPR");
        } else if dwords.is_some_and(|dwords| dwords != operand.dwords()) {
            self.reject(operand, "the register range has the wrong size");
        } else if operand.indices().end > Operand::INDICES {
            self.reject(operand, "register index is out of range");
        }
        operand.number()
    }

    /// The hardware's number for a scalar register or a constant.
    #[inline(always)]
    fn scalar(&mut self, operand: Operand, dwords: Option<u32>) -> u32 {
        let generation = self.target.generation();
        let Some(code) = numbering::code(operand.index(), generation) else {
            let is_other_kind = operand.is_vgpr() || operand.is_off();
            self.reject(
                operand,
                if is_other_kind {
                    "expected a scalar operand"
                } else {
                    "not available on this GPU"
                },
            );
            return 0;
        };
        if operand.is_scalar_register() {
            let size = operand.dwords();
            if dwords.is_some_and(|dwords| dwords != size) {
                self.reject(operand, "the register range has the wrong size");
            } else if size > 1 && code % size.next_power_of_two().min(4) != 0 {
                self.reject(operand, "invalid register alignment");
            } else if size > 1 && !numbering::is_whole_range(operand, generation) {
                self.reject(operand, "register index is out of range");
            }
        }
        self.has_literal |= operand.is_literal();
        code
    }

    /// Like [`scalar`](Self::scalar), where constants cannot stand.
    #[inline(always)]
    fn sgpr(&mut self, operand: Operand, dwords: Option<u32>) -> u32 {
        let code = self.scalar(operand, dwords);
        if code >= 128 {
            self.reject(operand, "expected a scalar register");
        }
        code % 128
    }

    /// The nine-bit code of a source.
    #[inline(always)]
    fn source(&mut self, operand: Operand, slot: Slot) -> u32 {
        let dwords = slot.ty.dwords(self.target);
        match slot.file {
            File::Any | File::Vector if operand.is_vgpr() => 256 + self.vgpr(operand, dwords),
            File::Vector if operand != Operand::LDS_DIRECT => self.vgpr(operand, dwords),
            File::Literal if !operand.is_literal() => {
                self.reject(operand, "expected a literal");
                0
            }
            _ => self.scalar(operand, dwords),
        }
    }

    /// The eight-bit code of a result.
    #[inline(always)]
    fn result(&mut self, operand: Operand, slot: Slot) -> u32 {
        let dwords = slot.ty.dwords(self.target);
        if slot.file == File::Vector {
            self.vgpr(operand, dwords)
        } else {
            self.sgpr(operand, dwords)
        }
    }
}

struct Reader<'a> {
    target: &'a Target,
    words: Words,
    dwords: usize,
}

impl Reader<'_> {
    #[inline(always)]
    fn get(&self, field: Field) -> u32 {
        self.words[field.first as usize / 32] >> (field.first % 32) & field.mask()
    }

    fn flag(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    fn signed(&self, field: Field) -> i32 {
        let unused = 32 - u32::from(field.width);
        (self.get(field) << unused) as i32 >> unused
    }

    fn next_word(&mut self) -> u32 {
        self.dwords += 1;
        self.words[self.dwords - 1]
    }

    fn op(&self, format: Format, number: u32) -> Option<Op> {
        numbering::op(Opcode { format, number: number as u16 }, self.target)
    }

    fn vgpr(&self, field: Field, dwords: u32) -> Operand {
        Operand::vgpr(self.get(field), dwords)
    }

    /// The operand with a nine-bit code. Only storage takes the size.
    fn operand(&self, code: u32, dwords: u32) -> Option<Operand> {
        let index = numbering::index(code, self.target.generation());
        let operand = Operand::at(index.filter(|&index| (index as usize) < Operand::INDICES)?, 1);
        Some(if operand.is_vgpr() || operand.is_scalar_register() {
            operand.with_dwords(dwords)
        } else {
            operand
        })
    }

    fn source(&self, code: u32, slot: Slot) -> Option<Operand> {
        self.operand(code, slot.ty.dwords(self.target).unwrap_or(1))
    }

    fn result(&self, code: u32, slot: Slot) -> Option<Operand> {
        self.source(if slot.file == File::Vector { 256 + code } else { code }, slot)
    }

    fn inst(&mut self) -> Option<Inst> {
        use Generation::*;
        match (self.get(TAG), self.target.generation()) {
            (0x00..=0x1f, _) => short::decode(self),
            (0x20..=0x2f, _) => scalar::decode_alu(self),
            (0x30 | 0x31, Gfx6 | Gfx7) | (0x30, Gfx8 | Gfx9) | (0x3d, _) => {
                scalar::decode_memory(self)
            }
            (0x31, Gfx8 | Gfx9) | (0x3e, _) => export::decode(self),
            (0x32, Gfx11 | Gfx11_5 | Gfx12) => dual::decode(self),
            (0x35, Gfx8 | Gfx9) | (0x32, _) => vintrp::decode(self),
            (0x34 | 0x39, Gfx12) | (0x3c, _) => image::decode(self),
            (0x33..=0x35, _) => long::decode(self),
            (0x36, _) => lds::decode_ds(self),
            (0x37 | 0x3b, _) => flat::decode(self),
            (0x31 | 0x38 | 0x3a, _) => buffer::decode(self),
            _ => None,
        }
    }
}

/// The instruction at the start of `bytes`, and its size.
///
/// Before gfx10 the encoding does not say how many addresses an image instruction has: it gets the fewest possible.
pub fn decode(bytes: &[u8], target: &Target) -> Result<(Inst, usize), DecodeError> {
    let mut reader = Reader { target, words: [0; 8], dwords: 1 };
    for (word, chunk) in reader.words.iter_mut().zip(bytes.as_chunks().0) {
        *word = u32::from_le_bytes(*chunk);
    }
    let mut inst = reader.inst();
    if let Some(inst) = inst.as_mut().filter(|inst| inst.has_literal()) {
        inst.literal = reader.next_word();
    }
    if 4 * reader.dwords > bytes.len() {
        return Err(DecodeError::Truncated);
    }
    // What the encoder refuses, or would write at another length, is no instruction.
    let is_legal =
        |inst: &Inst| inst.encoded(target).is_ok_and(|again| again.dwords == reader.dwords);
    inst.filter(is_legal).map(|inst| (inst, 4 * reader.dwords)).ok_or(DecodeError::Invalid)
}

impl Inst {
    /// Appends the instruction's bytes, after checking that the target can encode it.
    #[inline]
    pub fn encode(&self, target: &Target, out: &mut Vec<u8>) -> Result<(), Illegal> {
        self.encode_into(
            target,
            #[inline(always)]
            |encoded| encoded.append_to(out),
        )
    }

    pub fn encoded(&self, target: &Target) -> Result<Encoded, Illegal> {
        self.encode_into(target, |encoded| *encoded)
    }

    #[inline(always)]
    fn encode_into<T>(
        &self,
        target: &Target,
        take: impl FnOnce(&Encoded) -> T,
    ) -> Result<T, Illegal> {
        let opcode = match self.op.opcode(target.generation()) {
            Some(opcode) if target.has(self.op) => opcode,
            // An operation may exist only as half of a pair.
            _ if matches!(self.form, Form::Dual(_)) => Opcode { format: Format::Vop2, number: 0 },
            _ => {
                return Err(Illegal {
                    reason: "instruction not supported on this GPU",
                    operand: Operand::OFF,
                });
            }
        };
        match (
            self.as_plain().is_some(),
            self.form == Form::Native && opcode.format != Format::Vop3,
        ) {
            (true, true) => self.write(
                target,
                take,
                #[inline(always)]
                |w| short::encode::<true>(w, opcode),
            ),
            (true, false) => self.write(
                target,
                take,
                #[inline(always)]
                |w| long::encode::<true>(w, opcode),
            ),
            (false, _) => self.write(target, take, |w| w.any_format(opcode)),
        }
    }

    #[inline(always)]
    fn write<T>(
        &self,
        target: &Target,
        take: impl FnOnce(&Encoded) -> T,
        fill: impl FnOnce(&mut Writer),
    ) -> Result<T, Illegal> {
        let out = Encoded { words: [0; 8], dwords: 1 };
        let w =
            &mut Writer { target, inst: self, out, has_literal: false, overflow: 0, fault: None };
        fill(w);
        w.require(
            w.overflow == 0,
            "a modifier or operand is out of range, or not supported on this GPU",
        );
        if w.has_literal {
            w.append(self.literal);
        }
        match w.fault {
            None => Ok(take(&w.out)),
            Some(fault) => Err(fault),
        }
    }

    /// The size in bytes of a legal instruction. A literal is its last dword.
    #[inline]
    pub fn size(&self, target: &Target) -> u32 {
        let format =
            self.op.opcode(target.generation()).map_or(self.op.format(), |opcode| opcode.format);
        let dwords = match format {
            Format::Sop1
            | Format::Sop2
            | Format::Sopk
            | Format::Sopc
            | Format::Sopp
            | Format::Ldsdir => 1,
            Format::Smem if !target.since(Generation::Gfx8) => {
                1 + u32::from(self.mods.memory().offset >= 1024)
            }
            Format::Vop1 | Format::Vop2 | Format::Vopc if self.form == Form::Native => 1,
            Format::Vintrp if !vintrp::is_long(self) => 1,
            Format::Image => image::dwords(self, target),
            _ if self.op.is_vmem() && target.since(Generation::Gfx12) => 3,
            _ => 2,
        };
        let has_extra = self.has_literal()
            || matches!(self.mods, Mods::Sdwa(..) | Mods::Dpp(..) | Mods::Dpp8(..));
        4 * (dwords + u32::from(has_extra))
    }
}
