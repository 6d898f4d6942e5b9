//! Constants. A constant expression becomes an instruction, unless it is only an address.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::body::{OPCODES, Opcode};
use super::cursor::{continues_word, unescape};
use super::numbers::{decimal_integer, printed_float};
use super::{Parser, Result};
use crate::check::Doubt;
use crate::{Block, Diagnostic, GlobalId, Location, Op, Symbol, Type, TypeKind, Value};

/// Each lane of a splat takes memory, though not in the text.
const MAX_SPLAT_LANES: u32 = 1 << 24;

/// What the constant that is being read belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site {
    Global,
    Phi,
    Instruction,
}

/// The constants of the function being read that are shared between their uses.
#[derive(Default)]
pub(super) struct Known {
    /// The commonest: small `i32`s, by their value.
    small: Vec<Option<Value>>,
    scalars: FxHashMap<(Type, u64), Value>,
    /// Those with no bits of their own: undefined, poison or all zeros.
    blank: FxHashMap<(Type, Op), Value>,
}

const SMALL_INTEGERS: usize = 64;

impl Known {
    pub fn clear(&mut self) {
        self.small.clear();
        self.small.resize(SMALL_INTEGERS, None);
        let used = self.scalars.len();
        self.scalars.clear();
        // A table that a long function left behind would be slow to clear.
        self.scalars.shrink_to(1024.max(16 * used));
        self.blank.clear();
    }
}

impl Parser<'_> {
    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        if let Some((value, length)) = self.literal(self.text.rest, ty) {
            self.text.advance(length);
            return Ok(value);
        }
        if !matches!(self.text.rest, [b'0'..=b'9' | b'-' | b'+', ..] | [b'f', b'0', b'x', ..]) {
            return self.other_constant(ty);
        }
        match self.module.types.kind(ty) {
            TypeKind::Int(width @ 65..) => self.wide_constant(ty, width),
            TypeKind::Int(_) => Err(self.text.expected("an integer")),
            TypeKind::Half | TypeKind::BFloat | TypeKind::Float | TypeKind::Double => {
                self.text.float(ty).map(|bits| self.scalar(ty, bits))
            }
            _ => Err(self.not_of_type(ty, self.text.location())),
        }
    }

    /// The constant of one token that `text` starts with, and its length. Reading it twice gives
    /// the same value.
    #[inline(never)]
    pub(super) fn literal(&mut self, text: &[u8], ty: Type) -> Option<(Value, usize)> {
        let word = |word: &str| {
            let rest = text.strip_prefix(word.as_bytes())?;
            (!rest.first().is_some_and(|&next| continues_word(next))).then_some(word.len())
        };
        let (bits, length) = match (text.first()?, self.module.types.kind(ty)) {
            (..=b'9', TypeKind::Int(width @ ..=64)) => {
                let (value, length) = decimal_integer(text)?;
                (value & (u64::MAX >> (64 - width)), length)
            }
            (..=b'9', TypeKind::Float | TypeKind::Double) => printed_float(text, ty)?,
            (_, TypeKind::Void | TypeKind::Opaque) => return None,
            (b'f', TypeKind::Int(1)) => (0, word("false")?),
            (b't', TypeKind::Int(1)) => (1, word("true")?),
            (b'n', TypeKind::Pointer(_)) => (0, word("null")?),
            (b'z', TypeKind::Vector(..) | TypeKind::Array(..) | TypeKind::Struct { .. }) => {
                return word("zeroinitializer").map(|length| (self.blank(ty, Op::Zero), length));
            }
            (b'z', _) => (0, word("zeroinitializer")?),
            (b'u', _) => {
                return word("undef").map(|length| (self.blank(ty, Op::Undef), length));
            }
            (_, _) => return word("poison").map(|length| (self.blank(ty, Op::Poison), length)),
        };
        Some((self.scalar(ty, bits), length))
    }

    #[inline(always)]
    pub(super) fn scalar(&mut self, ty: Type, bits: u64) -> Value {
        let (known, add) = (&mut self.tables.constants, || self.function.add_constant(ty, bits));
        match known.small.get_mut(bits as usize) {
            Some(small) if ty == Type::I32 => *small.get_or_insert_with(add),
            _ => *known.scalars.entry((ty, bits)).or_insert_with(add),
        }
    }

    fn blank(&mut self, ty: Type, op: Op) -> Value {
        let known = self.tables.constants.blank.entry((ty, op));
        *known.or_insert_with(|| self.function.add(op, ty, &[], Location::NONE))
    }

    #[inline(never)]
    fn wide_constant(&mut self, ty: Type, width: u32) -> Result<Value> {
        let words = self.text.wide_integer(width)?;
        let value = self.function.add(Op::Const, ty, &[], Location::NONE);
        self.function.set_words(value, &words);
        Ok(value)
    }

    #[cold]
    fn not_of_type(&self, ty: Type, location: Location) -> Diagnostic {
        let ty = self.module.types.display(ty);
        Diagnostic::new(location, format!("this is not a constant of the type {ty}"))
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: Type) -> Result<Value> {
        let location = self.text.location();
        let kind = self.module.types.kind(ty);
        let is_pointer = matches!(kind, TypeKind::Pointer(_));
        let is_compound = self.module.types.is_vector(ty) || self.module.types.is_aggregate(ty);
        match self.text.peek() {
            _ if matches!(kind, TypeKind::Void | TypeKind::Opaque) => {
                Err(self.not_of_type(ty, location))
            }
            b'@' if is_pointer => {
                let symbol = Symbol::Global(GlobalId::new(self.symbol()?));
                self.note_symbol_use();
                let address = self.function.add_address(symbol, ty, 0);
                self.function[address].location = location;
                Ok(address)
            }
            b'u' | b's' if self.text.rest[1..].starts_with(b"0x") => match kind {
                TypeKind::Int(width) => self.wide_constant(ty, width),
                _ => Err(self.not_of_type(ty, location)),
            },
            b'<' | b'[' | b'{' | b'c' if is_compound => self.nested(|p| p.aggregate(ty)),
            b's' if self.text.eat_word("splat") => self.nested(|p| p.splat(ty)),
            _ => self.nested(|p| p.expression(ty)),
        }
    }

    pub(super) fn note_symbol_use(&mut self) {
        if let Some(uses_symbols) = self.tables.uses_symbols.last_mut() {
            *uses_symbols |= self.site != Site::Global;
        }
    }

    fn typed_constant(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    fn aggregate(&mut self, ty: Type) -> Result<Value> {
        let (location, first) = (self.text.location(), self.tables.stack.len());
        let members = |parser: &mut Self, open, close| {
            parser.text.expect(open)?;
            parser.list(close, |p| p.typed_constant().map(|member| p.tables.stack.push(member)))
        };
        match self.module.types.kind(ty) {
            TypeKind::Array(..) if self.text.eat(b'c') => {
                let span = self.text.quoted()?;
                for byte in unescape(self.text.bytes(span)) {
                    let member = self.scalar(Type::I8, byte.into());
                    self.tables.stack.push(member);
                }
            }
            TypeKind::Array(..) => members(self, b'[', b']')?,
            TypeKind::Struct { packed: false } => members(self, b'{', b'}')?,
            TypeKind::Struct { packed: true } => {
                self.text.expect(b'<')?;
                members(self, b'{', b'}')?;
                self.text.expect(b'>')?;
            }
            _ => members(self, b'<', b'>')?,
        }
        self.gather(ty, first, location)
    }

    fn splat(&mut self, ty: Type) -> Result<Value> {
        let (location, first) = (self.text.location(), self.tables.stack.len());
        self.text.expect(b'(')?;
        let element = self.typed_constant()?;
        self.text.expect(b')')?;
        let lanes = self.module.types.lanes(ty);
        self.splat_lanes += lanes;
        if self.splat_lanes > MAX_SPLAT_LANES {
            let message =
                format!("the module's splats have more than {MAX_SPLAT_LANES} lanes in all");
            return Err(Diagnostic::new(location, message));
        }
        self.tables.stack.resize(first + lanes as usize, element);
        self.gather(ty, first, location)
    }

    /// Makes one value of the members on the stack from `first`.
    fn gather(&mut self, ty: Type, first: usize, location: Location) -> Result<Value> {
        let (types, members) = (&self.module.types, &self.tables.stack[first..]);
        let fits = |(index, &member): (usize, &Value)| {
            types.member(ty, index as u64).is_some_and(|field| field.ty == self.function.ty(member))
        };
        if members.len() != types.member_count(ty) as usize || !members.iter().enumerate().all(fits)
        {
            return Err(self.not_of_type(ty, location));
        }
        let are_constants = members.iter().all(|&member| self.function[member].op.is_constant());
        let value = if are_constants || self.site == Site::Global {
            self.function.add(Op::Aggregate, ty, members, Location::NONE)
        } else {
            let steps = self.function.add_member_by_member(types, ty, members, location);
            steps.into_iter().map(|step| self.place(step)).last().expect("a member is not constant")
        };
        self.tables.stack.truncate(first);
        Ok(value)
    }

    fn expression(&mut self, ty: Type) -> Result<Value> {
        let location = self.text.location();
        let Some(opcode) = self.text.keyword(&OPCODES) else {
            return Err(self
                .text
                .expected(&format!("a value of the type {}", self.module.types.display(ty))));
        };
        let flags = self.flags_of(opcode)?;
        if self.text.eat_word("inrange") {
            self.text.skip_brackets()?;
        }
        let predicate = match opcode {
            Opcode::ICmp | Opcode::FCmp => Some(self.predicate(opcode)?),
            _ => None,
        };
        self.text.expect(b'(')?;
        let value = match (opcode, predicate) {
            (Opcode::Gep, _) => self.gep(location)?,
            (Opcode::Cast(cast), _) => self.cast(cast, location)?,
            (Opcode::Binary(op), _) => self.operation::<2>(Op::Binary(op), ty, location)?,
            (_, Some(compare)) => self.operation::<2>(compare, ty, location)?,
            (Opcode::Select, _) => self.operation::<3>(Op::Select, ty, location)?,
            (Opcode::ExtractElement, _) => self.operation::<2>(Op::ExtractElement, ty, location)?,
            (Opcode::InsertElement, _) => self.operation::<3>(Op::InsertElement, ty, location)?,
            (Opcode::Shuffle, _) => self.shuffle(location)?,
            _ => return Err(Diagnostic::new(location, "this cannot be a constant expression")),
        };
        self.text.expect(b')')?;
        let operands = self.function.operands(value);
        let has_locals = operands.iter().any(|&operand| {
            let place = self.function[operand].location;
            !self.function[operand].op.is_constant()
                && !(location..self.text.location()).contains(&place)
        });
        if self.function.ty(value) != ty || has_locals {
            return Err(self.not_of_type(ty, location));
        }
        self.function[value].flags = flags;
        Ok(self.function.fold_address(value).unwrap_or_else(|| self.place(value)))
    }

    /// Puts an instruction where it runs before the one that is being read.
    pub(super) fn place(&mut self, value: Value) -> Value {
        if self.site != Site::Global {
            self.tables.doubts.push(value, Doubt::All);
        }
        match self.site {
            Site::Global => {}
            Site::Phi => self.tables.locals.hoisted.push(value),
            Site::Instruction => {
                self.function.append(Block::new(self.function.block_count() - 1), value);
            }
        }
        value
    }
}
