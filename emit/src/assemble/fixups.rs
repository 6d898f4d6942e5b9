//! Expressions that are evaluated once every label has its place.

use std::borrow::Cow;

use rgcn_isa::{Address, Cursor, Value};

use super::source::Line;
use super::symbols::HERE;
use super::{Assembler, MAX_ERRORS, Parsed};
use crate::elf::{Relocation, RelocationKind};

/// What an expression is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Branch,
    Literal,
    /// Data of this many bytes.
    Data(usize),
    /// The value that a symbol has from a time on the table's clock.
    Value {
        symbol: usize,
        since: usize,
    },
    /// The size of the symbol with this index.
    Size(usize),
}

#[derive(Clone, Copy)]
pub struct Fixup<'a> {
    expression: Line<'a>,
    kind: Use,
    section: usize,
    /// Where its statement starts, and how far into that its bytes are.
    start: u64,
    offset: usize,
    /// The table's clock, which decides the meaning of a symbol that is set more than once.
    clock: usize,
}

/// How long a chain of symbols may be in which each is set from one that is set later.
const MAX_FORWARD_CHAIN: usize = 64;

type Failure = Cow<'static, str>;

impl<'a> Assembler<'a> {
    /// Notes an expression for bytes `offset` ahead of the current place.
    pub(super) fn defer(&mut self, expression: Line<'a>, kind: Use, offset: usize) {
        self.fixups.push(Fixup {
            expression,
            kind,
            section: self.table.section,
            start: self.table.here(),
            offset,
            clock: self.table.clock,
        });
    }

    /// Reads an expression, and gives it with its value so far.
    pub(super) fn expression(&mut self, cursor: &mut Cursor<'a>) -> Parsed<(Line<'a>, Value)> {
        let (start, value) = (cursor.position(), cursor.expression(&mut self.table)?);
        Ok((self.line.part(cursor.span_from(start)), value))
    }

    pub(super) fn assign(&mut self, name: &str, mut cursor: Cursor<'a>) -> Parsed {
        let (at, symbol, clock) = (cursor, self.table.index(name), self.table.clock);
        let (expression, value) = self.expression(&mut cursor)?;
        self.table.reset(symbol).map_err(|message| at.error(message))?;
        if !self.table.assign(symbol, value) {
            self.defer(expression, Use::Value { symbol, since: self.table.clock }, 0);
            self.fixups.last_mut().expect("one was just added").clock = clock;
        }
        cursor.expect_end()
    }

    pub(super) fn resolve(&mut self) {
        let (mut values, others): (Vec<_>, Vec<_>) = (0..self.fixups.len())
            .partition(|&index| matches!(self.fixups[index].kind, Use::Value { .. }));
        for _ in 0..MAX_FORWARD_CHAIN {
            let before = values.len();
            values.retain(|&index| self.apply(index).is_err());
            if values.len() == before {
                break;
            }
        }
        for index in values.into_iter().chain(others) {
            if let Err(message) = self.apply(index)
                && self.done.errors.len() < MAX_ERRORS
            {
                self.done.errors.push(self.fixups[index].expression.error(message));
            }
        }
    }

    fn apply(&mut self, index: usize) -> Result<(), Failure> {
        let fixup = self.fixups[index];
        self.table.clock = fixup.clock;
        (self.table.section, self.table.offset) = (fixup.section, Some(fixup.start));
        let value = Cursor::new(fixup.expression.text)
            .expression(&mut self.table)
            .map_err(|error| error.message)?;
        let (size, number) = match (fixup.kind, value) {
            (Use::Value { symbol, since }, _)
                if self.table.assign(self.table.as_of(symbol, since), value) =>
            {
                return Ok(());
            }
            (Use::Size(index), Value::Number(size)) => {
                self.table.object.symbols[index].size = size as u64;
                return Ok(());
            }
            (Use::Branch, Value::Address(address)) => {
                let offset = branch_offset(address, &fixup)?;
                if self.settings.target.is_broken_branch_offset(offset) {
                    self.padded_branches.insert(index);
                }
                (2, offset)
            }
            (Use::Branch, Value::Number(number)) => (2, number),
            (Use::Literal, Value::Number(number)) => (4, number),
            (Use::Data(size), Value::Number(number)) => (size, number),
            (Use::Literal | Use::Data(_), Value::Address(address)) => {
                return self.relocate(address, &fixup);
            }
            _ => return Err("the expression has no value that can be used here".into()),
        };
        let place = &mut self.section().data[fixup.start as usize + fixup.offset..][..size];
        place.copy_from_slice(&bytes_of(number, size)?[..size]);
        Ok(())
    }

    fn relocate(&mut self, address: Address, fixup: &Fixup) -> Result<(), Failure> {
        use RelocationKind::*;
        if address.symbol == HERE {
            return Err("only a named symbol can be relocated".into());
        }
        let name = &self.table.object.symbols[address.symbol as usize].name;
        if name.starts_with(".L") && address.home.is_none() {
            return Err(format!("undefined label in '{}'", fixup.expression.text).into());
        }
        let named = [
            Abs32Lo,
            Abs32Hi,
            Abs64,
            Rel64,
            GotPcRel,
            GotPcRel32Lo,
            GotPcRel32Hi,
            Rel32Lo,
            Rel32Hi,
        ];
        let kind = match (
            named.into_iter().find(|&kind| Some(kind as u32) == address.relocation),
            fixup.kind,
        ) {
            (Some(kind), _) => kind,
            (None, Use::Literal) if name.starts_with("SCRATCH_RSRC_DWORD") => Abs32Lo,
            (None, Use::Literal) => Rel32,
            (None, Use::Data(8)) => Abs64,
            (None, _) => Abs32,
        };
        let size = if let Use::Data(size) = fixup.kind { size } else { 4 };
        if size != if matches!(kind, Abs64 | Rel64) { 8 } else { 4 } {
            return Err("there is no such relocation for a field of this size".into());
        }
        let (offset, symbol) = (fixup.start + fixup.offset as u64, address.symbol as usize);
        self.section().relocations.push(Relocation {
            offset,
            kind,
            symbol,
            addend: address.addend,
        });
        Ok(())
    }
}

/// A number that must fit `size` bytes, signed or not.
pub fn bytes_of(number: i64, size: usize) -> Result<[u8; 8], &'static str> {
    let fits = size == 8 || (-(1 << (8 * size - 1))..1 << (8 * size)).contains(&number);
    fits.then(|| number.to_le_bytes()).ok_or("the value is out of range")
}

fn branch_offset(target: Address, fixup: &Fixup) -> Result<i64, Failure> {
    let (section, offset) =
        target.home.ok_or_else(|| format!("undefined label '{}'", fixup.expression.text))?;
    let distance = offset.wrapping_add(target.addend).wrapping_sub(fixup.start as i64 + 4);
    if section as usize != fixup.section || distance % 4 != 0 {
        return Err("a branch must go to an instruction in its own section".into());
    }
    i16::try_from(distance / 4)
        .map(i64::from)
        .map_err(|_| "the branch target is too far away".into())
}
