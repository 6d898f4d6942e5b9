//! Assembling a whole file: one pass over its lines, and then whatever referred ahead.

mod conditionals;
mod data;
mod directives;
mod fixups;
mod input;
mod kernel;
mod macros;
mod metadata;
mod source;
mod symbols;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use rgcn_frontend::{Diagnostic, Location};
use rgcn_isa::{Cursor, Props, Statement, SyntaxError, parse_instruction};
use typed_arena::Arena;

use self::conditionals::{Conditional, is_conditional};
pub use self::directives::TargetId;
use self::fixups::{Fixup, Use};
use self::input::{Excess, Input};
use self::macros::Macros;
use self::source::{Line, without_comments};
use self::symbols::Table;
use crate::elf::{Section, SectionKind};
use crate::text::show_encoding;
use crate::{Format, NOP, Settings};

/// After this many errors the rest of the file is left unread.
const MAX_ERRORS: usize = 10_000;
const MAX_PADDING_ROUNDS: usize = 16;

#[derive(Default)]
pub struct Assembled {
    /// A listing has the lines that had no error. Any other format is empty after an error.
    pub bytes: Vec<u8>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

pub fn assemble(source: &[u8], settings: Settings) -> Assembled {
    let text = match without_comments(source) {
        Ok(text) => text,
        Err(error) => return Assembled { errors: vec![error], ..Assembled::default() },
    };
    // An `s_nop` after one branch moves the targets of others, so this may take a few rounds.
    let mut padded_branches = BTreeSet::new();
    for _ in 0..MAX_PADDING_ROUNDS {
        let (padded_before, texts) = (padded_branches.len(), Arena::new());
        let mut assembler = Assembler {
            settings,
            input: Input::new(&text, &texts),
            macros: Macros::default(),
            conditionals: Vec::new(),
            line: Line::default(),
            table: Table::new(settings),
            fixups: Vec::new(),
            padded_branches: &mut padded_branches,
            done: Assembled::default(),
        };
        assembler.statements();
        let done = assembler.finish();
        if padded_branches.len() == padded_before || !done.errors.is_empty() {
            return done;
        }
    }
    let message = "avoiding the branch offset 0x3f keeps moving other branches to it: add an s_nop";
    Assembled { errors: vec![Diagnostic::new(Location::NONE, message)], ..Assembled::default() }
}

type Parsed<T = ()> = Result<T, SyntaxError>;

struct Assembler<'a> {
    settings: Settings,
    input: Input<'a>,
    macros: Macros<'a>,
    conditionals: Vec<Conditional<'a>>,
    line: Line<'a>,
    table: Table,
    fixups: Vec<Fixup<'a>>,
    /// The indices in `fixups` of the branches that need an `s_nop` after them.
    padded_branches: &'a mut BTreeSet<usize>,
    done: Assembled,
}

impl<'a> Assembler<'a> {
    fn next_line(&mut self) -> bool {
        self.input.next_line().map(|line| self.line = line).is_some()
    }

    fn section(&mut self) -> &mut Section {
        &mut self.table.object.sections[self.table.section]
    }

    fn is_listing(&self) -> bool {
        self.settings.format == Format::Assembly
    }

    /// Copies a line that is not an instruction to the listing.
    fn list(&mut self, indent: &str, text: &str) {
        if self.is_listing() {
            self.done.bytes.extend([indent, text, "\n"].iter().flat_map(|part| part.bytes()));
        }
    }

    fn statements(&mut self) {
        while self.done.errors.len() < MAX_ERRORS && self.next_line() {
            // What is cut short by a limit has no fault of its own.
            if let (Err(error), None) = (self.statement(), self.input.excess()) {
                self.done.errors.push(self.line.locate(error));
            }
        }
        if let Some(Excess(message)) = self.input.excess() {
            self.done.errors.push(self.line.locate(Cursor::new(self.line.text).error(message)));
            self.fixups.clear();
        } else if let Some(open) = self.conditionals.last() {
            self.done.errors.push(open.opening.error("this has no .endif"));
        }
    }

    fn statement(&mut self) -> Parsed {
        let mut cursor = Cursor::new(self.line.text);
        loop {
            if cursor.peek() == b'.' && is_conditional(cursor.peek_word()) {
                return self.conditional(cursor);
            } else if cursor.is_done() || self.is_skipping() {
                return Ok(());
            }
            let (start, mut after) = (cursor, cursor);
            let is_numbered = cursor.peek().is_ascii_digit();
            let name = if is_numbered { after.word() } else { after.symbol()? };
            if after.eat(":") {
                match is_numbered {
                    true => self.table.define_numbered_label(name),
                    false => self.table.define_label(name).map_err(|why| start.error(why))?,
                }
                self.list("", &self.line.text[after.span_from(start.position())]);
                cursor = after;
            } else if !is_numbered && after.eat("=") {
                self.list("", start.rest());
                return self.assign(name, after);
            } else if self.macros.has(name) {
                return self.use_macro(name, &mut after);
            } else if name.starts_with('.') {
                return self.directive(name, start, &mut after).and_then(|()| after.expect_end());
            } else {
                self.line = self.line.part(start.position()..self.line.text.len());
                return self.instruction();
            }
        }
    }

    fn warn(&mut self, warning: SyntaxError) {
        if self.done.warnings.len() < MAX_ERRORS {
            self.done.warnings.push(self.line.locate(warning));
        }
    }

    fn instruction(&mut self) -> Parsed {
        let target = self.settings.target;
        let statement = parse_instruction(self.line.text, &target, &mut self.table)?;
        if self.section().kind == SectionKind::Zeroed {
            return Err(SyntaxError::new(0..0, "this section can hold only zeros"));
        }
        if let Some(span) = statement.unresolved.clone() {
            let (kind, offset) = match statement.inst.op.is(Props::BRANCH) {
                true => (Use::Branch, 0),
                false => (Use::Literal, 4 * statement.encoded.words().len() - 4),
            };
            self.defer(self.line.part(span), kind, offset);
        }
        statement.encoded.append_to(&mut self.section().data);
        if self.is_listing() {
            self.list_instruction(&statement);
        }
        if statement.unresolved.is_some() && self.padded_branches.contains(&(self.fixups.len() - 1))
        {
            self.section().data.extend(NOP.to_le_bytes());
        }
        statement.warning.into_iter().for_each(|warning| self.warn(warning));
        Ok(())
    }

    fn list_instruction(&mut self, Statement { inst, encoded, unresolved, .. }: &Statement) {
        let (out, target) = (&mut self.done.bytes, &self.settings.target);
        out.push(b'\t');
        match unresolved {
            Some(span) => {
                inst.print_with_symbol(target, self.line.text[span.clone()].as_bytes(), out)
            }
            None => inst.print(target, out),
        }
        if self.settings.show_encoding {
            let (data, size) =
                (&self.table.object.sections[self.table.section].data, 4 * encoded.words().len());
            let unknown = match unresolved {
                None => 0..0,
                Some(_) if inst.op.is(Props::BRANCH) => 0..2,
                Some(_) => size - 4..size,
            };
            show_encoding(out, &data[data.len() - size..], unknown);
        }
        out.push(b'\n');
    }

    fn finish(mut self) -> Assembled {
        self.resolve();
        let Assembler { settings, table, mut done, .. } = self;
        for messages in [&mut done.errors, &mut done.warnings] {
            messages.sort_by_key(Diagnostic::location);
            messages.dedup();
        }
        if !done.errors.is_empty() {
            return done;
        }
        let mut object = table.into_object();
        let bytes = match settings.format {
            Format::Assembly | Format::Null => return done,
            Format::Object => Ok(object.write_relocatable()),
            Format::SharedObject => object.write_shared(),
            Format::Binary => object.bare_code(),
        };
        match bytes {
            Ok(bytes) => done.bytes = bytes,
            Err(message) => done.errors.push(Diagnostic::new(Location::NONE, message)),
        }
        done
    }
}
