//! A short cut for the commonest instructions, written exactly as LLVM prints them.
//!
//! Such a line has single spaces and no comment, and its operands are defined already, so it can
//! be matched within a fixed window with no bounds checks and no errors. A line that differs in
//! any way is left untouched for the general reader, which defines what the text means.

use super::body::{FLAGS, FLOAT_PREDICATES, INT_PREDICATES, OPCODES, Opcode};
use super::cursor::{Span, digits, name_length};
use super::keywords::Keywords;
use super::locals::Local;
use super::numbers::{narrow, printed_double};
use super::{Meaning, Parser, Result};
use crate::intrinsic::Resolved;
use crate::{Access, AddressSpace, BinaryOp, Block, Flags, Location, Op, Type, TypeKind, Value};

/// The longest line that is tried.
const REACH: usize = 512;
/// How far a match looks ahead.
const MARGIN: usize = 32;
const INDENT: &str = "\n  ";
const MOST_OPERANDS: usize = 20;
const ONES: u64 = 0x0101_0101_0101_0101;

static STARTS_STATEMENT: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte as usize] = matches!(byte, b'%' | b'a'..=b'z');
        byte += 1;
    }
    table
};

/// The intrinsics called so far, by a hash of their names.
pub(super) struct Callees([Option<(Span, Op)>; 64]);

impl Default for Callees {
    fn default() -> Self {
        Self([None; 64])
    }
}

struct Line<'a> {
    window: &'a [u8; REACH + MARGIN],
    /// Past [`REACH`] it wraps round, and whatever then matches is thrown away.
    at: usize,
    start: Location,
}

impl<'a> Line<'a> {
    #[inline(always)]
    fn ahead(&self) -> &'a [u8] {
        &self.window[self.at % REACH..][..MARGIN]
    }

    #[inline(always)]
    fn word(&self) -> u64 {
        super::keywords::head(self.ahead())
    }

    #[inline(always)]
    fn eat(&mut self, text: &str) -> bool {
        let matches = self.ahead().starts_with(text.as_bytes());
        self.at += if matches { text.len() } else { 0 };
        matches
    }

    #[inline(always)]
    fn expect(&mut self, text: &str) -> Option<()> {
        self.ahead().starts_with(text.as_bytes()).then(|| self.at += text.len())
    }

    /// A keyword and the space after it.
    #[inline(always)]
    fn keyword<T: Copy>(&mut self, table: &Keywords<T>) -> Option<T> {
        let (meaning, length) = table.find_before(self.ahead(), |next| next == Some(b' '))?;
        self.at += length + 1;
        Some(meaning)
    }

    /// One to seven digits.
    #[inline(always)]
    fn number(&mut self) -> Option<u32> {
        let mut number = 0;
        for (length, &byte) in self.ahead()[..8].iter().enumerate() {
            let digit = u32::from(byte).wrapping_sub(b'0'.into());
            if digit > 9 {
                self.at += length;
                return (length != 0).then_some(number);
            }
            number = 10 * number + digit;
        }
        None
    }

    /// Digits of any number, modulo 2^64.
    #[inline(always)]
    fn integer(&mut self) -> Option<u64> {
        self.number().map(u64::from).or_else(|| {
            let (value, length) = digits(self.ahead());
            self.at += length;
            (length != 0).then_some(value)
        })
    }

    /// What follows `%`. The rest of a name such as `%1a` fails the next match.
    #[inline(always)]
    fn local(&mut self) -> Option<Local> {
        if self.ahead()[0].is_ascii_digit() {
            return self.number().map(Local::Number);
        }
        let length = name_length(&self.window[self.at % REACH..]);
        self.at += length;
        (length != 0 && self.at < REACH).then(|| Local::Name(self.span_before(length)))
    }

    #[inline(always)]
    fn span_before(&self, length: usize) -> Span {
        Span::new(self.start.0 + (self.at - length) as u32, length)
    }

    #[inline(always)]
    fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while !matches!(self.ahead(), [b'f', b'l', ..] | [b'i', b'0'..=b'9', ..] | [b'<', ..])
            && self.at < REACH
            && let Some(flag) = self.keyword(&FLAGS)
        {
            flags |= flag;
        }
        flags
    }

    #[inline(always)]
    fn scalar_type(&mut self) -> Option<Type> {
        Some(match () {
            () if self.expect("float").is_some() => Type::F32,
            () if self.expect("i32").is_some() => Type::I32,
            () if self.expect("i64").is_some() => Type::I64,
            () if self.expect("i16").is_some() => Type::I16,
            () if self.expect("i1").is_some() => Type::I1,
            () if self.expect("i8").is_some() => Type::I8,
            () if self.expect("half").is_some() => Type::F16,
            () if self.expect("double").is_some() => Type::F64,
            () if self.expect("ptr addrspace(").is_some() => {
                let &[digit @ b'0'..=b'9', b')', ..] = self.ahead() else { return None };
                self.at += 2;
                Type::pointer(AddressSpace((digit - b'0').into()))
            }
            () => return None,
        })
    }

    /// Whether the instruction ends here, or has only metadata to come.
    #[inline(always)]
    fn is_at_end(&self) -> bool {
        let ahead = self.ahead();
        // A line that starts with anything else may still belong to this instruction.
        let is_next_indented = ahead.starts_with(INDENT.as_bytes())
            && STARTS_STATEMENT[usize::from(ahead[INDENT.len()])];
        self.at < REACH && (is_next_indented || ahead.starts_with(b", !"))
    }
}

impl Parser<'_> {
    /// Reads instructions into `block` for as long as they are in the printed form.
    pub(super) fn printed_statements(&mut self, block: Block) -> Result<()> {
        while let Some(window) = self.text.rest.first_chunk() {
            let mut line = Line { window, at: 0, start: self.text.location() };
            let Some((name, mut inst)) = self.printed_statement(&mut line) else { break };
            if let Some(name) = name {
                inst = self.define_value(name, inst)?;
            }
            self.function.append(block, inst);
            if line.ahead()[0] == b'\n' {
                self.text.rest = &self.text.rest[line.at + INDENT.len()..];
            } else {
                self.text.advance(line.at);
                self.attachments(Some(inst))?;
            }
        }
        Ok(())
    }

    /// If the line does not match, this adds no more than some constants.
    #[inline(always)]
    fn printed_statement(&mut self, line: &mut Line) -> Option<(Option<Local>, Value)> {
        let mut name = None;
        if line.expect("%").is_some() {
            name = Some(line.local()?);
            line.expect(" = ")?;
        }
        // Half of a shader's lines are one of these.
        let float_op = [
            ("fmul float ", BinaryOp::FMul),
            ("fadd float ", BinaryOp::FAdd),
            ("fsub float ", BinaryOp::FSub),
        ];
        if let Some((_, op)) = float_op.into_iter().find(|each| line.expect(each.0).is_some()) {
            let operands = self.printed_pair(line, Type::F32)?;
            return Some((Some(name?), self.finish(line, Op::Binary(op), Type::F32, &operands)?));
        }
        let is_call = line.expect("call ").or_else(|| line.expect("tail call ")).is_some();
        let opcode = if is_call { Opcode::Call } else { line.keyword(&OPCODES)? };
        let flags = line.flags();
        let inst = match opcode {
            Opcode::Call => self.printed_call(line, name.is_some())?,
            Opcode::Store if name.is_none() => self.printed_store(line)?,
            _ if name.is_none() => return None,
            Opcode::Binary(op) => {
                let ty = self.printed_type(line)?;
                line.expect(" ")?;
                let operands = self.printed_pair(line, ty)?;
                self.finish(line, Op::Binary(op), ty, &operands)?
            }
            _ => self.printed_operation(line, opcode)?,
        };
        if !flags.is_empty() {
            self.function[inst].flags |= flags;
        }
        Some((name, inst))
    }

    #[inline(always)]
    fn printed_operation(&mut self, line: &mut Line, opcode: Opcode) -> Option<Value> {
        if let Opcode::ICmp | Opcode::FCmp = opcode {
            let op = match opcode {
                Opcode::ICmp => Op::ICmp(line.keyword(&INT_PREDICATES)?),
                _ => Op::FCmp(line.keyword(&FLOAT_PREDICATES)?),
            };
            let ty = self.printed_type(line)?;
            line.expect(" ")?;
            let operands = self.printed_pair(line, ty)?;
            let result = self.module.types.with_shape_of(Type::I1, ty);
            return self.finish(line, op, result, &operands);
        }
        let ty = self.printed_type(line)?;
        if let Opcode::Load | Opcode::Gep = opcode {
            return self.printed_access(line, opcode, ty);
        }
        line.expect(" ")?;
        let first = self.printed_value(line, ty)?;
        match opcode {
            Opcode::FNeg => self.finish(line, Op::FNeg, ty, &[first]),
            Opcode::Cast(cast) => {
                line.expect(" to ")?;
                let to = self.printed_type(line)?;
                self.finish(line, Op::Cast(cast), to, &[first])
            }
            Opcode::ExtractElement => {
                let index = self.next_operand(line)?;
                self.finish(line, Op::ExtractElement, self.module.types.scalar(ty), &[first, index])
            }
            Opcode::InsertElement | Opcode::Select => {
                let operands = [first, self.next_operand(line)?, self.next_operand(line)?];
                match opcode {
                    Opcode::Select => {
                        self.finish(line, Op::Select, self.function.ty(operands[1]), &operands)
                    }
                    _ => self.finish(line, Op::InsertElement, ty, &operands),
                }
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn printed_access(&mut self, line: &mut Line, opcode: Opcode, ty: Type) -> Option<Value> {
        let pointer = self.next_operand(line)?;
        if let Opcode::Load = opcode {
            let access = alignment(line)?;
            return self.finish(line, Op::Load(access), ty, &[pointer]);
        }
        let index = self.next_operand(line).filter(|_| line.is_at_end())?;
        self.function.add_gep(&mut self.module.types, ty, pointer, &[index], line.start).ok()
    }

    #[inline(always)]
    fn printed_store(&mut self, line: &mut Line) -> Option<Value> {
        let (value, pointer) = (self.printed_operand(line)?, self.next_operand(line)?);
        let access = alignment(line)?;
        self.finish(line, Op::Store(access), Type::VOID, &[pointer, value])
    }

    #[inline(always)]
    fn printed_call(&mut self, line: &mut Line, is_named: bool) -> Option<Value> {
        let ty = if is_named {
            self.printed_type(line)?
        } else {
            line.expect("void").map(|()| Type::VOID)?
        };
        line.expect(" @")?;
        let op = self.printed_callee(line)?;
        let (mut operands, mut count) = ([Value::from_u32(0); MOST_OPERANDS], 0);
        while line.expect(")").is_none() {
            if count != 0 {
                line.expect(", ")?;
            }
            *operands.get_mut(count)? = self.printed_operand(line)?;
            count += 1;
        }
        if line.expect(" #").is_some() {
            line.number()?;
        }
        let (types, operands) =
            (&self.module.types, operands.get(..count).filter(|_| line.is_at_end())?);
        self.function
            .add_intrinsic(types, Resolved::Op(op), ty, operands, [1; 2], line.start)
            .ok()?
    }

    /// An intrinsic that has been seen before, up to and including `(`.
    #[inline(always)]
    fn printed_callee(&mut self, line: &mut Line) -> Option<Op> {
        let (start, mut hash) = (line.at, 0u64);
        let mut brackets = 0;
        while brackets == 0 && line.at < REACH {
            let differences = line.word() ^ (ONES * u64::from(b'('));
            brackets = differences.wrapping_sub(ONES) & !differences & (ONES * 0x80);
            let before = (brackets & brackets.wrapping_neg()).wrapping_sub(1);
            hash = (hash ^ differences & before).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(6);
            line.at += brackets.trailing_zeros() as usize / 8;
        }
        let (name, span) = (line.window.get(start..line.at)?, line.span_before(line.at - start));
        line.at += 1;
        let recent = &mut self.tables.callees.0[hash as usize % 64];
        if let Some((_, op)) = recent.filter(|recent| self.text.bytes(recent.0) == name) {
            return Some(op);
        }
        let symbols = &self.tables.symbols;
        let Meaning::Intrinsic(Resolved::Op(op)) =
            symbols.entries[symbols.find(&self.text, name)?].meaning
        else {
            return None;
        };
        Some(recent.insert((span, op)).1)
    }

    #[inline(always)]
    fn finish(&mut self, line: &Line, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        line.is_at_end().then(|| self.function.add(op, ty, operands, line.start))
    }

    #[inline(always)]
    fn printed_type(&mut self, line: &mut Line) -> Option<Type> {
        if line.expect("<").is_none() {
            return line.scalar_type();
        }
        let &[length @ b'1'..=b'9', b' ', b'x', b' ', ..] = line.ahead() else { return None };
        line.at += 4;
        let element = line.scalar_type()?;
        line.expect(">").map(|()| self.module.types.vector(element, (length - b'0').into()))
    }

    /// `a, b`
    #[inline(always)]
    fn printed_pair(&mut self, line: &mut Line, ty: Type) -> Option<[Value; 2]> {
        let left = self.printed_value(line, ty)?;
        line.expect(", ")?;
        Some([left, self.printed_value(line, ty)?])
    }

    #[inline(always)]
    fn printed_operand(&mut self, line: &mut Line) -> Option<Value> {
        let ty = self.printed_type(line)?;
        line.expect(" ")?;
        self.printed_value(line, ty)
    }

    #[inline(always)]
    fn next_operand(&mut self, line: &mut Line) -> Option<Value> {
        line.expect(", ")?;
        self.printed_operand(line)
    }

    #[inline(always)]
    fn printed_value(&mut self, line: &mut Line, ty: Type) -> Option<Value> {
        if line.expect("%").is_some() {
            return self.defined_value(line.local()?, ty);
        }
        let (value, length) = self.printed_constant(line.window, line.at, ty)?;
        line.at += length as usize;
        Some(value)
    }

    /// Takes the line in pieces and gives a length, so that the caller's line stays in registers.
    #[inline(never)]
    fn printed_constant(
        &mut self,
        window: &[u8; REACH + MARGIN],
        at: usize,
        ty: Type,
    ) -> Option<(Value, u32)> {
        let mut line = Line { window, at, start: Location::NONE };
        let bits = match (line.ahead()[0], self.module.types.kind(ty)) {
            (b'0'..=b'9' | b'-', TypeKind::Int(width @ ..=64)) => {
                let sign = if line.eat("-") { u64::MAX } else { 1 };
                sign.wrapping_mul(line.integer()?) & (u64::MAX >> (64 - width))
            }
            (b'0'..=b'9' | b'-', TypeKind::Float | TypeKind::Double) => {
                let (number, length) = printed_double(line.ahead())?;
                line.at += length;
                narrow(number, ty)?
            }
            (_, TypeKind::Int(1)) if line.eat("false") => 0,
            (_, TypeKind::Int(1)) if line.eat("true") => 1,
            _ => {
                let (op, word) = [(Op::Undef, "undef"), (Op::Poison, "poison")]
                    .into_iter()
                    .find(|each| line.eat(each.1))?;
                return Some((self.function.add(op, ty, &[], Location::NONE), word.len() as u32));
            }
        };
        Some((self.scalar(ty, bits), (line.at - at) as u32))
    }
}

#[inline(always)]
fn alignment(line: &mut Line) -> Option<Access> {
    line.expect(", align ")?;
    line.number().filter(|align| align.is_power_of_two()).map(|align| Access::plain(align.into()))
}
