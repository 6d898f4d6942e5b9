//! `.if` and its kin.

use rgcn_isa::Cursor;

use super::source::Line;
use super::{Assembler, Parsed};

/// An `.if` whose `.endif` has not come yet.
pub struct Conditional<'a> {
    pub opening: Line<'a>,
    state: State,
    has_else: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// No condition has held so far.
    Seeking,
    Assembling,
    /// An arm has been assembled, or none is to be.
    Finished,
}

pub fn is_conditional(word: &str) -> bool {
    word.starts_with(".if") || matches!(word, ".elseif" | ".else" | ".endif")
}

impl<'a> Assembler<'a> {
    pub(super) fn is_skipping(&self) -> bool {
        self.conditionals.last().is_some_and(|last| last.state != State::Assembling)
    }

    pub(super) fn conditional(&mut self, mut cursor: Cursor) -> Parsed {
        let (at, name) = (cursor, cursor.word());
        let mut open = if name.starts_with(".if") {
            let state = if self.is_skipping() { State::Finished } else { State::Seeking };
            Conditional {
                opening: self.line.part(at.position()..self.line.text.len()),
                state,
                has_else: false,
            }
        } else {
            self.conditionals.pop().ok_or_else(|| at.error("this has no .if"))?
        };
        let holds = match name {
            ".endif" => return cursor.expect_end(),
            _ if open.has_else => Err(at.error("this follows an .else")),
            _ if open.state != State::Seeking => Ok(false),
            _ => self
                .holds(name, &at, &mut cursor)
                .and_then(|holds| cursor.expect_end().map(|()| holds)),
        };
        open.has_else |= name == ".else";
        open.state = match (open.state, &holds) {
            (State::Seeking, Ok(true)) => State::Assembling,
            (State::Seeking, Ok(false)) => State::Seeking,
            _ => State::Finished,
        };
        self.conditionals.push(open);
        holds.map(drop)
    }

    fn holds(&mut self, name: &str, at: &Cursor, cursor: &mut Cursor) -> Parsed<bool> {
        let mut number = || cursor.number(&mut self.table);
        Ok(match name {
            ".else" => true,
            ".if" | ".elseif" | ".ifne" => number()? != 0,
            ".ifeq" => number()? == 0,
            ".ifgt" => number()? > 0,
            ".ifge" => number()? >= 0,
            ".iflt" => number()? < 0,
            ".ifle" => number()? <= 0,
            ".ifdef" => self.table.is_defined(cursor.symbol()?),
            ".ifndef" | ".ifnotdef" => !self.table.is_defined(cursor.symbol()?),
            ".ifb" => cursor.take_rest().is_empty(),
            ".ifnb" => !cursor.take_rest().is_empty(),
            ".ifc" | ".ifnc" => {
                let pair = cursor.take_rest().split_once(',');
                let (left, right) = pair.ok_or_else(|| cursor.error("expected ','"))?;
                (left.trim() == right.trim()) == (name == ".ifc")
            }
            ".ifeqs" | ".ifnes" => {
                let left = cursor.quoted()?;
                cursor.expect(",")?;
                (left == cursor.quoted()?) == (name == ".ifeqs")
            }
            _ => return Err(at.error("unknown directive")),
        })
    }
}
