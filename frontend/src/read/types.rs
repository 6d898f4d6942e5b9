//! Types. A typed pointer is read as an opaque one.

use smallvec::SmallVec;

use super::cursor::{digits, is_name_byte};
use super::names::Names;
use super::{Parser, Result};
use crate::{AddressSpace, Diagnostic, Location, Type, TypeKind, Types};

#[derive(Clone, Copy)]
enum Named {
    /// Defined at this place, which has not been read yet.
    At(Location),
    /// Being read, so only a pointer may refer to it.
    Open,
    Known(Type),
}

#[derive(Default)]
pub(super) struct NamedTypes {
    names: Names<Named>,
    /// Whether the text has been searched for definitions that come after their use.
    searched: bool,
}

impl NamedTypes {
    pub fn clear(&mut self) {
        self.names.clear();
        self.searched = false;
    }
}

impl Parser<'_> {
    /// A type that has a size.
    pub(super) fn sized_type(&mut self) -> Result<Type> {
        let start = self.text;
        let ty = self.ty()?;
        match self.module.types.kind(ty) {
            TypeKind::Void | TypeKind::Opaque => Err(start.error("this type has no size")),
            _ => Ok(ty),
        }
    }

    /// Of a function type, which only a call can have, this gives the result.
    pub(super) fn ty(&mut self) -> Result<Type> {
        let mut ty = self.base_type()?;
        loop {
            let space = match self.text.peek() {
                b'*' => AddressSpace::FLAT,
                b'(' => {
                    self.text.skip_brackets()?;
                    continue;
                }
                b'a' if self.text.eat_word("addrspace") => self.address_space()?,
                _ => return Ok(ty),
            };
            self.text.expect(b'*')?;
            ty = self.module.types.pointer(space);
        }
    }

    /// The `(N)` after `addrspace`.
    pub(super) fn address_space(&mut self) -> Result<AddressSpace> {
        if let [b'(', digit @ b'0'..=b'9', b')', rest @ ..] = self.text.rest {
            self.text.resume(rest);
            return Ok(AddressSpace((digit - b'0').into()));
        }
        self.text.expect(b'(')?;
        let space = match self.text.peek() {
            b'"' => match &*self.text.string()? {
                "A" => AddressSpace::PRIVATE,
                "G" => AddressSpace::GLOBAL,
                "P" => AddressSpace::FLAT,
                _ => return Err(self.text.error("unknown address space")),
            },
            _ => AddressSpace(self.text.unsigned_up_to((1 << 24) - 1, "an address space")?),
        };
        self.text.expect(b')')?;
        Ok(space)
    }

    #[inline(always)]
    fn base_type(&mut self) -> Result<Type> {
        Ok(match self.text.peek() {
            b'i' => self.int_type()?,
            b'f' if self.text.eat_word("float") => Type::F32,
            b'h' if self.text.eat_word("half") => Type::F16,
            b'd' if self.text.eat_word("double") => Type::F64,
            b'b' if self.text.eat_word("bfloat") => Type::BF16,
            b'v' if self.text.eat_word("void") => Type::VOID,
            b'p' if self.text.eat_word("ptr") => match self.text.eat_word("addrspace") {
                true => self.address_space().map(|space| self.module.types.pointer(space))?,
                false => Type::pointer(AddressSpace::FLAT),
            },
            _ => self.nested(Self::compound_type)?,
        })
    }

    #[inline(always)]
    fn int_type(&mut self) -> Result<Type> {
        let (bits, length) = digits(&self.text.rest[1..]);
        if length == 0 || is_name_byte(self.text.peek_at(length + 1)) {
            return Err(self.text.expected("a type"));
        }
        let limit = Types::MAX_INT_BITS;
        let ty = match bits {
            _ if bits == 0 || length > 8 || bits > limit.into() => {
                return Err(self.text.error(format!("an integer has 1 to {limit} bits")));
            }
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            _ => self.module.types.int(bits as u32),
        };
        self.text.advance(length + 1);
        Ok(ty)
    }

    fn compound_type(&mut self) -> Result<Type> {
        let start = self.text;
        let ty = if self.text.eat(b'<') {
            let packed = self.text.eat(b'{');
            let ty = if packed { self.struct_type(true)? } else { self.vector_type()? };
            self.text.expect(b'>')?;
            ty
        } else if self.text.eat(b'[') {
            let length = self.text.unsigned_up_to(u32::MAX, "the length of an array")?;
            self.text.expect(b'x')?;
            let element = self.sized_type()?;
            self.text.expect(b']')?;
            self.module.types.array(element, length)
        } else if self.text.eat(b'{') {
            self.struct_type(false)?
        } else if self.text.peek() == b'%' {
            self.named_type()?
        } else if ["metadata", "token", "opaque"].iter().any(|word| self.text.eat_word(word)) {
            self.module.types.intern(TypeKind::Opaque)
        } else {
            let word = self.text.decode(self.text.span(self.text.name_length()));
            return Err(match &*word {
                "fp128" | "x86_fp80" | "ppc_fp128" | "x86_mmx" | "x86_amx" | "target" => {
                    self.text.error(format!("the type `{word}` is not supported"))
                }
                _ => self.text.expected("a type"),
            });
        };
        if self.module.types.depth(ty) > Types::MAX_DEPTH {
            let limit = Types::MAX_DEPTH;
            return Err(start.error(format!("this is nested more than {limit} levels deep")));
        }
        Ok(ty)
    }

    fn vector_type(&mut self) -> Result<Type> {
        let start = self.text;
        let length = self.text.unsigned_up_to(Types::MAX_LANES, "the length of a vector")?;
        self.text.expect(b'x')?;
        let element = self.ty()?;
        let types = &mut self.module.types;
        if length == 0 || types.bits(element) == 0 || types.is_vector(element) {
            return Err(start.error("a vector holds one or more integers, floats or pointers"));
        }
        Ok(types.vector(element, length))
    }

    fn struct_type(&mut self, packed: bool) -> Result<Type> {
        let mut members = SmallVec::<[Type; 8]>::new();
        self.list(b'}', |parser| parser.sized_type().map(|member| members.push(member)))?;
        Ok(self.module.types.structure(&members, packed))
    }

    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let (start, name) = (self.text, self.text.name_after_sigil()?);
        self.text.expect(b'=')?;
        self.text.expect_word("type")?;
        let (names, body) = (&mut self.tables.named_types.names, self.text.location());
        let index = names.find_or_add(&self.text, name, || Named::At(body));
        let earlier = names.entries[index];
        let ty = self.read_named_type(index)?;
        match earlier {
            Named::Known(other) if other != ty => Err(start.error("this type is already defined")),
            _ => Ok(()),
        }
    }

    fn read_named_type(&mut self, index: usize) -> Result<Type> {
        self.tables.named_types.names.entries[index] = Named::Open;
        let ty = self.ty()?;
        self.tables.named_types.names.entries[index] = Named::Known(ty);
        Ok(ty)
    }

    fn named_type(&mut self) -> Result<Type> {
        let location = self.text.location();
        let span = self.text.name_after_sigil()?;
        if self.text.peek() == b'*' || self.text.rest.starts_with(b"addrspace(") {
            // What a pointer points to does not matter, and may be the type that holds it.
            return Ok(Type::I8);
        }
        self.tables.sightings.is_particular = true;
        let name = self.text.bytes(span);
        if self.tables.named_types.names.find(&self.text, name).is_none() {
            self.search_for_type_definitions();
        }
        let fault = |what| format!("the type `%{}` {what}", name.escape_ascii());
        let names = &self.tables.named_types.names;
        match names.find(&self.text, name).map(|index| (index, names.entries[index])) {
            Some((_, Named::Known(ty))) => Ok(ty),
            Some((index, Named::At(body))) => self.elsewhere(body, |p| p.read_named_type(index)),
            Some((_, Named::Open)) => Err(Diagnostic::new(location, fault("contains itself"))),
            None => Err(Diagnostic::new(location, fault("is not defined"))),
        }
    }

    fn search_for_type_definitions(&mut self) {
        let types = &mut self.tables.named_types;
        if std::mem::replace(&mut types.searched, true) {
            return;
        }
        let mut line = super::Cursor::new(self.text.text());
        while !line.rest.is_empty() {
            let mut text = line;
            if text.peek() == b'%'
                && let Ok(name) = text.name_after_sigil()
                && text.eat(b'=')
                && text.eat_word("type")
            {
                types.names.find_or_add(&text, name, || Named::At(text.location()));
            }
            line.skip_line();
        }
    }
}
