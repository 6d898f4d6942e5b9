//! The names and numbers of values and blocks within a function.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::cursor::{Span, is_name_byte, name_length, short_number};
use super::forms::Gap;
use super::names::Names;
use super::{Parser, Result};
use crate::{Block, Diagnostic, Location, Op, Type, Value};

#[derive(Clone, Copy)]
enum Slot {
    Unseen,
    Value(Value, Type),
    /// Used but not yet defined. The value is a placeholder, which the definition replaces.
    Forward(Value),
    /// An index into [`Locals::labels`].
    Label(u32),
}

/// How the text refers to a value or a block.
#[derive(Clone, Copy)]
pub(super) enum Local {
    Number(u32),
    Name(Span),
}

struct Label {
    block: Option<Block>,
    first_use: Location,
}

#[derive(Default)]
pub(super) struct Locals {
    numbered: Vec<Slot>,
    /// Numbers far beyond those in use, which would make `numbered` huge.
    far: FxHashMap<u32, Slot>,
    named: Names<Slot>,
    /// Until the function ends, branches and phis hold indices into this, in place of blocks.
    labels: Vec<Label>,
    next_number: u32,
    forward_count: u32,
    /// The values that were added while other blocks were read, but for the entry.
    elsewhere: Range<u32>,
    /// The instructions made from constant expressions in phis, bound for the entry block.
    pub hoisted: Vec<Value>,
}

impl Locals {
    pub fn clear(&mut self) {
        self.numbered.clear();
        self.far = FxHashMap::default();
        self.named.clear();
        self.labels.clear();
        self.hoisted.clear();
        self.next_number = 0;
        self.forward_count = 0;
        self.elsewhere = 0..0;
    }

    #[inline(never)]
    fn new_or_far(&mut self, number: u32, value_count: usize) -> &mut Slot {
        let index = number as usize;
        let is_far = index >= self.numbered.len()
            && index > 2 * (value_count + self.labels.len()) + (1 << 14);
        if is_far || self.far.contains_key(&number) {
            return self.far.entry(number).or_insert(Slot::Unseen);
        }
        if index >= self.numbered.len() {
            self.numbered.resize(index + 256, Slot::Unseen);
        }
        &mut self.numbered[index]
    }

    /// Whether a value that has been defined is sure to dominate what is being read.
    #[inline(always)]
    pub fn is_near(&self, value: Value) -> bool {
        let Range { start, end } = self.elsewhere;
        value.as_u32().wrapping_sub(start) >= end - start
    }

    /// What a value or a block without a name is called.
    pub fn unnamed(&self) -> Local {
        Local::Number(self.next_number)
    }
}

impl Parser<'_> {
    /// The unquoted name or number that a part of the text starts with, and its length. More than
    /// seven digits count as a name.
    #[inline(always)]
    pub(super) fn bare_local(&self, text: &[u8]) -> Option<(Local, usize)> {
        match short_number(text) {
            Some((number, length)) if !text.get(length).is_some_and(|&byte| is_name_byte(byte)) => {
                Some((Local::Number(number), length))
            }
            _ => {
                let (start, length) = (self.text.text().len() - text.len(), name_length(text));
                (length != 0).then_some((Local::Name(Span::new(start as u32, length)), length))
            }
        }
    }

    /// Reads a name or a number that starts `skip` bytes ahead.
    pub(super) fn local(&mut self, skip: usize) -> Result<Local> {
        self.text.rest = &self.text.rest[skip..];
        let Some((local, length)) = self.bare_local(self.text.rest) else {
            return self.text.name().map(Local::Name);
        };
        self.text.advance(length);
        Ok(local)
    }

    #[inline(always)]
    fn slot(&mut self, local: Local) -> &mut Slot {
        let Locals { numbered, far, .. } = &self.tables.locals;
        match local {
            Local::Number(number) if (number as usize) < numbered.len() && far.is_empty() => {
                &mut self.tables.locals.numbered[number as usize]
            }
            Local::Number(number) => {
                self.tables.locals.new_or_far(number, self.function.value_count())
            }
            Local::Name(name) => self.named_slot(name),
        }
    }

    #[inline(never)]
    fn named_slot(&mut self, name: Span) -> &mut Slot {
        let named = &mut self.tables.locals.named;
        let index = named.find_or_add(&self.text, name, || Slot::Unseen);
        &mut named.entries[index]
    }

    #[cold]
    fn local_error(&self, local: Local, location: Location, fault: &str) -> Diagnostic {
        let name = match local {
            Local::Number(number) => number.to_string().into(),
            Local::Name(name) => self.text.decode(name),
        };
        Diagnostic::new(location, format!("`%{name}` {fault}"))
    }

    /// Reads a value of the given type.
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        let location = self.text.location();
        self.tables.sightings.gap(location, Gap::Value(ty));
        if self.text.peek() != b'%' {
            return self.constant(ty);
        }
        let local = self.local(1)?;
        self.defined_value(local, ty).map_or_else(|| self.unusual_value(local, ty, location), Ok)
    }

    /// The value of this name, if it is defined and has this type.
    #[inline(always)]
    pub(super) fn defined_value(&mut self, local: Local, ty: Type) -> Option<Value> {
        match *self.slot(local) {
            Slot::Value(value, its_type) if its_type == ty => Some(value),
            _ => None,
        }
    }

    /// A placeholder for a value that is defined later, or else an error.
    pub(super) fn unusual_value(
        &mut self,
        local: Local,
        ty: Type,
        location: Location,
    ) -> Result<Value> {
        let slot = *self.slot(local);
        match slot {
            Slot::Unseen => {
                let placeholder = self.function.add(Op::Poison, ty, &[], location);
                *self.slot(local) = Slot::Forward(placeholder);
                self.tables.locals.forward_count += 1;
                Ok(placeholder)
            }
            Slot::Forward(value) if self.function.ty(value) == ty => Ok(value),
            Slot::Value(value, _) | Slot::Forward(value) => {
                Err(self.wrong_type(local, location, self.function.ty(value), ty))
            }
            Slot::Label(_) => Err(self.local_error(local, location, "is a block, not a value")),
        }
    }

    #[cold]
    fn wrong_type(&self, local: Local, location: Location, is: Type, used: Type) -> Diagnostic {
        let (is, used) = (self.module.types.display(is), self.module.types.display(used));
        self.local_error(local, location, &format!("has the type {is}, not {used}"))
    }

    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// Names the value that was added last, and gives the index that it ends up with.
    #[inline(always)]
    pub(super) fn define_value(&mut self, local: Local, value: Value) -> Result<Value> {
        self.count(local);
        let ty = self.function.ty(value);
        let slot = self.slot(local);
        match *slot {
            Slot::Unseen => {
                *slot = Slot::Value(value, ty);
                Ok(value)
            }
            _ => self.define_used_value(local, value),
        }
    }

    #[inline(never)]
    fn define_used_value(&mut self, local: Local, value: Value) -> Result<Value> {
        let inst = self.function[value];
        let Slot::Forward(placeholder) = *self.slot(local) else {
            return Err(self.local_error(local, inst.location, "is already defined"));
        };
        let used = self.function[placeholder];
        if used.ty != inst.ty {
            return Err(self.wrong_type(local, used.location, inst.ty, used.ty));
        }
        debug_assert_eq!(value.index() + 1, self.function.value_count());
        self.function[placeholder] = inst;
        self.function.values.pop();
        self.tables.locals.forward_count -= 1;
        *self.slot(local) = Slot::Value(placeholder, inst.ty);
        Ok(placeholder)
    }

    #[inline(always)]
    fn count(&mut self, defined: Local) {
        if let Local::Number(number) = defined {
            self.tables.locals.next_number = number + 1;
        }
    }

    fn label_index(&mut self, local: Local, location: Location) -> Result<usize> {
        let next = self.tables.locals.labels.len();
        let slot = self.slot(local);
        match *slot {
            Slot::Label(index) => Ok(index as usize),
            Slot::Unseen => {
                *slot = Slot::Label(next as u32);
                self.tables.locals.labels.push(Label { block: None, first_use: location });
                Ok(next)
            }
            _ => Err(self.local_error(local, location, "is a value, not a block")),
        }
    }

    /// Reads a reference to a block.
    pub(super) fn label(&mut self) -> Result<Block> {
        let location = self.text.location();
        if self.text.peek() != b'%' {
            return Err(self.text.expected("a block"));
        }
        self.tables.sightings.gap(location, Gap::Label);
        let local = self.local(1)?;
        self.use_label(local, location)
    }

    pub(super) fn use_label(&mut self, local: Local, location: Location) -> Result<Block> {
        self.label_index(local, location).map(Block::new)
    }

    pub(super) fn define_block(&mut self, local: Local, location: Location) -> Result<Block> {
        self.count(local);
        let block = match local {
            Local::Number(_) => self.function.add_block(""),
            Local::Name(name) => self.function.add_block(&self.text.decode(name)),
        };
        let locals = &mut self.tables.locals;
        if block != Block::ENTRY {
            locals.elsewhere.end = self.function.value_count() as u32;
        }
        if block.index() == 1 && locals.forward_count == 0 {
            locals.elsewhere.start = locals.elsewhere.end;
        }
        let index = self.label_index(local, location)?;
        match self.tables.locals.labels[index].block.replace(block) {
            Some(_) => Err(self.local_error(local, location, "is already defined")),
            None => Ok(block),
        }
    }

    /// Ends a function: all that it uses must be defined by now.
    pub(super) fn settle_locals(&mut self) -> Result<()> {
        let locals = &mut self.tables.locals;
        let mut undefined = locals.labels.iter().find(|l| l.block.is_none()).map(|l| l.first_use);
        if locals.forward_count != 0 {
            let slots =
                locals.numbered.iter().chain(locals.far.values()).chain(&locals.named.entries);
            let first_uses = slots.filter_map(|slot| match slot {
                Slot::Forward(value) => Some(self.function[*value].location),
                _ => None,
            });
            undefined = first_uses.min();
        }
        if let Some(location) = undefined {
            let local = self.elsewhere(location, |parser| parser.local(1))?;
            return Err(self.local_error(local, location, "is not defined"));
        }
        for target in &mut self.function.targets {
            *target = locals.labels[target.index()].block.expect("every label is defined");
        }
        if !locals.hoisted.is_empty() {
            locals.hoisted.extend_from_slice(self.function.insts(Block::ENTRY));
            self.function.set_insts(Block::ENTRY, &locals.hoisted);
        }
        Ok(())
    }
}
