//! Reads the statements whose forms are known.
//!
//! An attempt that fails leaves behind only what the parser then asks for in the same order:
//! constants, labels and placeholders. So a module does not depend on what the cache holds.

use smallvec::SmallVec;

use super::tokens::{Expected, Token};
use super::{Forms, Model, ROOT_BYTES, Then, root};
use crate::check::Doubt;
use crate::read::body::starts_statement;
use crate::read::cursor::short_number;
use crate::read::{Parser, Result};
use crate::{Block, Location, Op, Type, Value};

/// The longest statement that is tried.
const REACH: usize = 512;

/// The text from the start of a statement. Its length is fixed, to spare checks of bounds.
#[derive(Clone, Copy)]
struct Window<'a>(&'a [u8; REACH + ROOT_BYTES]);

impl<'a> Window<'a> {
    /// Past [`REACH`] this wraps round, and whatever then matches is thrown away.
    #[inline(always)]
    fn bytes<const N: usize>(self, at: usize) -> &'a [u8; N] {
        self.0[at % REACH..].first_chunk().expect("the window has a margin")
    }

    #[inline(always)]
    fn word(self, at: usize) -> u64 {
        u64::from_le_bytes(*self.bytes(at))
    }
}

impl<'a> Parser<'a> {
    /// Reads statements into `block` until one has no known form. Tells whether the block has ended.
    pub(in crate::read) fn recall_statements(
        &mut self,
        forms: &Forms,
        block: Block,
    ) -> Result<bool> {
        while let Some(window) = self.text.rest.first_chunk().map(Window) {
            let (mut name, mut start) = (None, 0);
            if window.0[0] == b'%' {
                let Some((local, length)) = self.bare_local(&self.text.rest[1..]) else { break };
                (name, start) = (Some(local), 1 + length + " = ".len());
                if window.bytes(1 + length) != b" = " {
                    break;
                }
            }

            let (operands, targets) = (self.function.operands.len(), self.function.targets.len());
            self.reaches_far = false;
            let found = self.match_form(forms, window, start);
            let Some((&Model { op, ty, flags }, end)) =
                found.filter(|(model, _)| name.is_some() == (model.ty != Type::VOID))
            else {
                self.function.operands.truncate(operands);
                self.function.targets.truncate(targets);
                break;
            };
            let mut inst = self.function.add_pooled(op, ty, flags, operands, self.text.location());
            self.text.rest = &self.text.rest[end..];
            if !matches!(op, Op::Binary(_) | Op::Intrinsic(_) | Op::Cast(_)) {
                inst = self.complete(inst, targets)?;
            }

            if let Some(name) = name {
                inst = self.define_value(name, inst)?;
                if let Some(expected) = Expected::new(ty, false).filter(|_| !matches!(op, Op::Gep))
                {
                    let token = Token::at_start_of(window.word(0));
                    self.tables.tokens.set(token, start - " = ".len(), expected, inst);
                }
            }
            self.function.append(block, inst);
            if self.reaches_far {
                self.tables.doubts.push(inst, Doubt::Dominance);
            }
            if matches!(op, Op::Jump | Op::Branch) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives the last value, whose operands are as they were written, its stored form.
    #[inline(never)]
    fn complete(&mut self, inst: Value, first_target: usize) -> Result<Value> {
        match self.function[inst].op {
            op @ (Op::Phi | Op::Jump | Op::Branch) => {
                self.function[inst].extra = first_target as u32;
                self.reaches_far |= matches!(op, Op::Phi);
            }
            Op::Store(_) => self.function.operands_mut(inst).reverse(),
            Op::Buffer(_) => self.function.note_buffer_policy(inst),
            Op::Gep => {
                let operands = SmallVec::<[Value; 4]>::from_slice(self.function.operands(inst));
                let written = self.function.values.pop().expect("it has just been added");
                let (types, at) = (&mut self.module.types, written.location);
                self.function.add_gep(types, written.ty, operands[0], &operands[1..], at)?;
                self.function[inst].flags = written.flags;
            }
            _ => {}
        }
        Ok(inst)
    }

    /// Adds the operands and the targets of a statement to their pools, and gives its end.
    #[inline(never)]
    fn match_form<'f>(
        &mut self,
        forms: &'f Forms,
        window: Window,
        mut at: usize,
    ) -> Option<(&'f Model, usize)> {
        let mut id = forms.roots[root(window.bytes(at))];
        loop {
            let step = forms.steps.get(usize::from(id))?;
            let (piece, text) = (&step.piece, window.bytes::<16>(at).as_chunks().0);
            let differs = |half: usize| {
                (u64::from_le_bytes(text[half]) ^ piece.text[half]) & piece.mask[half]
            };
            id = step.otherwise;
            if differs(0) != 0 || differs(1) != 0 {
                continue;
            }

            let mut end = at + usize::from(piece.length);
            if let Then::Operand(expected) = piece.then
                && let token = Token::at_start_of(window.word(end))
                && let Some(known) = self.tables.tokens.get(token, expected)
            {
                self.reaches_far |= known.is_local & !self.tables.locals.is_near(known.value);
                self.function.operands.push(known.value);
                end += token.length;
            } else if let Then::End(model) = &piece.then {
                if end < REACH && starts_statement(&window.0[end..]) {
                    return Some((model, end));
                }
                continue;
            } else if !matches!(piece.then, Then::MoreText) {
                let Some(length) = self.fill_gap(&piece.then, end.min(REACH)) else { continue };
                end += length;
            }
            (at, id) = (end, step.next);
        }
    }

    /// Adds what stands `distance` bytes ahead to its pool, and gives its length.
    #[inline(never)]
    fn fill_gap(&mut self, gap: &Then, distance: usize) -> Option<usize> {
        let text = self.text.rest.get(distance..).filter(|_| distance < REACH)?;
        let location = Location(self.text.location().0 + distance as u32);
        let expected = match *gap {
            Then::Operand(expected) => expected,
            Then::Label => {
                let (local, length) = self.bare_local(text.strip_prefix(b"%")?)?;
                let label = self.use_label(local, location).ok()?;
                self.function.targets.push(label);
                return Some(1 + length);
            }
            _ => return short_number(text).map(|(_, length)| length),
        };

        let (value, length) = match text.strip_prefix(b"%") {
            Some(_) if expected.is_immediate() => return None,
            Some(name) => {
                let (local, length) = self.bare_local(name)?;
                let Some(value) = self.defined_value(local, expected.ty()) else {
                    let placeholder = self.unusual_value(local, expected.ty(), location).ok()?;
                    self.function.operands.push(placeholder);
                    self.reaches_far = true;
                    return Some(1 + length);
                };
                self.reaches_far |= !self.tables.locals.is_near(value);
                (value, 1 + length)
            }
            None => self.literal(text, expected.ty()).filter(|&(value, _)| {
                !expected.is_immediate() || matches!(self.function[value].op, Op::Const)
            })?,
        };
        let token = Token::at_start_of(crate::read::keywords::head(text));
        self.tables.tokens.set(token, length, expected, value);
        self.function.operands.push(value);
        Some(length)
    }

    /// The length of what stands in a gap, if a form can take it.
    pub(super) fn gap_length(&mut self, gap: Then, location: Location) -> Option<usize> {
        let (operands, targets) = (self.function.operands.len(), self.function.targets.len());
        let length = self.elsewhere(location, |parser| Ok(parser.fill_gap(&gap, 0))).ok()?;
        self.function.operands.truncate(operands);
        self.function.targets.truncate(targets);
        length
    }
}
