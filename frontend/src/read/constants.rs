//! Constants. A constant expression becomes an instruction, unless it is only an address.

use cranelift_entity::EntityRef;

use super::body::{OPCODES, Opcode};
use super::cursor::unescape;
use super::{Parser, Result};
use crate::{Block, Diagnostic, GlobalId, Location, Op, Symbol, Type, TypeKind, Value};

/// What the constant that is being read belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site {
    Global,
    Phi,
    Instruction,
}

pub(super) struct Recent(Box<[Value; 256]>);

impl Default for Recent {
    fn default() -> Self {
        Self(Box::new([Value::new(0); 256]))
    }
}

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        if !matches!(self.text.peek(), b'0'..=b'9' | b'-' | b'+') {
            return self.other_constant(ty);
        }
        let bits = match self.module.types.kind(ty) {
            TypeKind::Int(width @ ..=64) => self.text.integer()? & (u64::MAX >> (64 - width)),
            TypeKind::Int(width) => return self.wide_constant(ty, width),
            TypeKind::Half | TypeKind::BFloat | TypeKind::Float | TypeKind::Double => {
                self.text.float(ty)?
            }
            _ => return Err(self.not_of_type(ty, self.text.location())),
        };
        Ok(self.scalar(ty, bits))
    }

    /// A scalar constant, shared with earlier uses where that is easy.
    #[inline(always)]
    pub(super) fn scalar(&mut self, ty: Type, bits: u64) -> Value {
        let hash =
            bits.wrapping_add(u64::from(ty.as_u32()) << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let recent = &mut self.tables.recent_constants.0[(hash >> 56) as usize];
        let function = &mut self.function;
        let is_same = function.values.get(recent.index()).is_some_and(|inst| {
            let words = || &function.words[inst.extra as usize..][..2];
            matches!(inst.op, Op::Const) && inst.ty == ty && words() == [1, bits]
        });
        if !is_same {
            *recent = function.add_constant(ty, bits);
        }
        *recent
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
        let op = match self.text.peek() {
            _ if matches!(kind, TypeKind::Void | TypeKind::Opaque) => {
                return Err(self.not_of_type(ty, location));
            }
            b'u' if self.text.eat_word("undef") => Op::Undef,
            b'p' if self.text.eat_word("poison") => Op::Poison,
            b't' if ty == Type::I1 && self.text.eat_word("true") => return Ok(self.scalar(ty, 1)),
            b'f' if ty == Type::I1 && self.text.eat_word("false") => return Ok(self.scalar(ty, 0)),
            b'n' if is_pointer && self.text.eat_word("null") => return Ok(self.scalar(ty, 0)),
            b'z' if self.text.eat_word("zeroinitializer") => match is_compound {
                true => Op::Zero,
                false => return Ok(self.scalar(ty, 0)),
            },
            b'@' if is_pointer => {
                let symbol = Symbol::Global(GlobalId::new(self.symbol()?));
                self.note_symbol_use();
                let address = self.function.add_address(symbol, ty, 0);
                self.function[address].location = location;
                return Ok(address);
            }
            b'u' | b's' if self.text.rest[1..].starts_with(b"0x") => match kind {
                TypeKind::Int(width) => return self.wide_constant(ty, width),
                _ => return Err(self.not_of_type(ty, location)),
            },
            b'<' | b'[' | b'{' | b'c' if is_compound => return self.nested(|p| p.aggregate(ty)),
            b's' if self.text.eat_word("splat") => return self.nested(|p| p.splat(ty)),
            _ => return self.nested(|p| p.expression(ty)),
        };
        Ok(self.function.add(op, ty, &[], Location::NONE))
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
        self.tables.stack.resize(first + self.module.types.lanes(ty) as usize, element);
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
        let flags = self.flags();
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
