//! Assembling a whole file: one pass over its lines, and then whatever referred ahead.

mod data;
mod directives;
mod fixups;
mod kernel;
mod metadata;
mod source;
mod symbols;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use rgcn_frontend::{Diagnostic, Location};
use rgcn_isa::{Cursor, Props, Statement, SyntaxError, parse_instruction};

pub use self::directives::TargetId;
use self::fixups::{Fixup, Use};
use self::source::{Line, Lines, without_comments};
use self::symbols::Table;
use crate::elf::{Section, SectionKind};
use crate::text::show_encoding;
use crate::{Format, NOP, Settings};

/// After this many errors the rest of the file is left unread.
const MAX_ERRORS: usize = 10_000;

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
    loop {
        let padded_before = padded_branches.len();
        let mut assembler = Assembler {
            settings,
            lines: Lines::new(&text),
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
}

type Parsed<T = ()> = Result<T, SyntaxError>;

struct Assembler<'a> {
    settings: Settings,
    lines: Lines<'a>,
    line: Line<'a>,
    table: Table,
    fixups: Vec<Fixup<'a>>,
    /// The source offsets of the targets of the branches that need an `s_nop` after them.
    padded_branches: &'a mut BTreeSet<usize>,
    done: Assembled,
}

impl<'a> Assembler<'a> {
    fn next_line(&mut self) -> bool {
        self.lines.next().map(|line| self.line = line).is_some()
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
            if let Err(error) = self.statement() {
                self.done.errors.push(self.line.locate(error));
            }
        }
    }

    fn statement(&mut self) -> Parsed {
        let mut cursor = Cursor::new(self.line.text);
        loop {
            let (start, mut after) = (cursor, cursor);
            if cursor.is_done() {
                return Ok(());
            }
            let name = after.symbol()?;
            if after.eat(":") {
                self.table.define_label(name).map_err(|message| start.error(message))?;
                self.list("", &self.line.text[after.span_from(start.position())]);
                cursor = after;
            } else if after.eat("=") {
                self.list("", start.rest());
                return self.assign(name, after);
            } else if name.starts_with('.') {
                self.list("\t", start.rest());
                return self.directive(name, start, &mut after).and_then(|()| after.expect_end());
            } else {
                self.line = self.line.part(start.position()..self.line.text.len());
                return self.instruction();
            }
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
        if statement
            .unresolved
            .is_some_and(|span| self.padded_branches.contains(&self.line.part(span).offset))
        {
            self.section().data.extend(NOP.to_le_bytes());
        }
        self.done.warnings.extend(statement.warning.map(|warning| self.line.locate(warning)));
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
        done.errors.sort_by_key(Diagnostic::location);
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
