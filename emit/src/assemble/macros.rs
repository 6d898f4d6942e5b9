//! `.macro`, `.rept`, `.irp` and `.irpc`.

use std::rc::Rc;

use rgcn_isa::Cursor;
use rustc_hash::FxHashMap;

use super::input::Expansion;
use super::source::Line;
use super::{Assembler, Parsed};

const MAX_PARAMETERS: usize = 256;

/// The directives that open a kind of body, and those that close it.
struct Brackets(&'static [&'static str], &'static [&'static str]);

const DEFINITION: Brackets = Brackets(&[".macro"], &[".endm", ".endmacro"]);
const REPETITION: Brackets = Brackets(&[".rept", ".rep", ".irp", ".irpc"], &[".endr"]);

#[derive(Default)]
pub struct Macros<'a> {
    by_name: FxHashMap<&'a str, Macro<'a>>,
    /// How many have been expanded.
    uses: usize,
}

impl Macros<'_> {
    pub fn has(&self, name: &str) -> bool {
        !self.by_name.is_empty() && self.by_name.contains_key(name)
    }
}

struct Macro<'a> {
    parameters: Vec<Parameter<'a>>,
    body: Rc<[Line<'a>]>,
    uses: usize,
}

struct Parameter<'a> {
    name: &'a str,
    default: &'a str,
    is_required: bool,
    /// It takes the rest of the line.
    is_variadic: bool,
}

impl<'a> Assembler<'a> {
    /// Takes the lines up to the directive that closes the one at `at`.
    fn body(&mut self, Brackets(opens, closes): Brackets, at: &Cursor) -> Parsed<Rc<[Line<'a>]>> {
        let (mut lines, mut depth) = (Vec::new(), 1);
        while let Some(line) = self.input.next_line_of_body() {
            let word = Cursor::new(line.text).peek_word();
            depth += i32::from(opens.contains(&word)) - i32::from(closes.contains(&word));
            if depth == 0 {
                return Ok(lines.into());
            }
            lines.extend((!line.text.is_empty()).then_some(line));
        }
        Err(at.error(format!("this has no {}", closes[0])))
    }

    /// `.macro NAME [PARAMETER[:req|:vararg][=DEFAULT]]...`
    pub(super) fn define_macro(&mut self, at: &Cursor, cursor: &mut Cursor<'a>) -> Parsed {
        let body = self.body(DEFINITION, at)?;
        let (at, name) = (*cursor, cursor.symbol()?);
        let mut parameters = Vec::<Parameter>::new();
        cursor.eat(",");
        while !cursor.is_done() {
            let (at, parameter) = (*cursor, parameter(cursor)?);
            if parameters.iter().any(|other| other.name == parameter.name || other.is_variadic) {
                return Err(at.error("a parameter needs a new name, and cannot follow a vararg"));
            } else if parameters.len() == MAX_PARAMETERS {
                return Err(at.error(format!("a macro has at most {MAX_PARAMETERS} parameters")));
            }
            parameters.push(parameter);
            cursor.eat(",");
        }
        if self.macros.has(name) {
            return Err(at.error(format!("macro '{name}' is already defined")));
        }
        self.macros.by_name.insert(name, Macro { parameters, body, uses: 0 });
        Ok(())
    }

    pub(super) fn purge_macro(&mut self, cursor: &mut Cursor) -> Parsed {
        let (at, name) = (*cursor, cursor.symbol()?);
        let removed = self.macros.by_name.remove(name);
        removed.map(drop).ok_or_else(|| at.error(format!("macro '{name}' is not defined")))
    }

    pub(super) fn use_macro(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Parsed {
        let used = self.macros.by_name.get_mut(name).expect("the caller has looked");
        self.input.expand(Expansion {
            body: used.body.clone(),
            parameters: used.parameters.iter().map(|parameter| parameter.name).collect(),
            arguments: arguments(&used.parameters, cursor)?,
            rounds: 1,
            first_round: used.uses,
            serial: Some(self.macros.uses),
            conditionals: self.conditionals.len(),
        });
        used.uses += 1;
        self.macros.uses += 1;
        Ok(())
    }

    pub(super) fn exit_macro(&mut self, at: &Cursor) -> Parsed {
        let expansion = self.input.leave().ok_or_else(|| at.error("this is not in a macro"))?;
        self.conditionals.truncate(expansion.conditionals);
        Ok(())
    }

    /// `.rept COUNT`, `.irp NAME, VALUE...` or `.irpc NAME, CHARACTERS`
    pub(super) fn repetition(
        &mut self,
        kind: &str,
        at: &Cursor,
        cursor: &mut Cursor<'a>,
    ) -> Parsed {
        let mut expansion = Expansion {
            body: self.body(REPETITION, at)?,
            parameters: Vec::new(),
            arguments: Vec::new(),
            rounds: 0,
            first_round: 0,
            serial: None,
            conditionals: self.conditionals.len(),
        };
        if kind.starts_with(".rep") {
            let count = cursor.number_in(0..=i64::MAX, &mut self.table)?;
            expansion.rounds = count.try_into().unwrap_or(usize::MAX);
        } else {
            expansion.parameters.push(cursor.symbol()?);
            cursor.expect(",")?;
            while !cursor.is_done() {
                match (kind, argument(cursor)?) {
                    (".irp", value) => expansion.arguments.push(value),
                    (_, characters) => expansion.arguments.extend(characters.matches(|_| true)),
                }
                cursor.eat(",");
            }
            (expansion.rounds, expansion.serial) =
                (expansion.arguments.len(), Some(self.macros.uses));
        }
        cursor.expect_end().map(|()| self.input.expand(expansion))
    }
}

fn parameter<'a>(cursor: &mut Cursor<'a>) -> Parsed<Parameter<'a>> {
    let name = cursor.symbol()?;
    let (at, qualifier) = (*cursor, if cursor.eat(":") { cursor.word() } else { "" });
    if !matches!(qualifier, "" | "req" | "vararg") {
        return Err(at.error("expected :req or :vararg"));
    }
    let default = if cursor.eat("=") { argument(cursor)? } else { "" };
    Ok(Parameter {
        name,
        default,
        is_required: qualifier == "req",
        is_variadic: qualifier == "vararg",
    })
}

/// What stands for each parameter: first those in order, then those written as `NAME=VALUE`.
fn arguments<'a>(parameters: &[Parameter<'a>], cursor: &mut Cursor<'a>) -> Parsed<Vec<&'a str>> {
    let mut values = vec![""; parameters.len()];
    let mut next = 0;
    while !cursor.is_done() {
        let (at, mut ahead) = (*cursor, *cursor);
        let name = ahead.word();
        let index = if !name.is_empty() && ahead.eat("=") && ahead.peek() != b'=' {
            (*cursor, next) = (ahead, parameters.len());
            let named = parameters.iter().position(|parameter| parameter.name == name);
            named.ok_or_else(|| at.error(format!("the macro has no parameter '{name}'")))?
        } else if next < parameters.len() {
            next += 1;
            next - 1
        } else {
            return Err(at.error("too many arguments, or one without a name after a named one"));
        };
        values[index] =
            if parameters[index].is_variadic { cursor.take_rest() } else { argument(cursor)? };
        cursor.eat(",");
    }
    let filled = |(value, parameter): (&'a str, &Parameter<'a>)| match value {
        "" if parameter.is_required => {
            Err(cursor.error(format!("'{}' needs a value", parameter.name)))
        }
        "" => Ok(parameter.default),
        _ => Ok(value),
    };
    values.into_iter().zip(parameters).map(filled).collect()
}

/// A string without its quotes, or the text up to a comma or a space outside brackets. A space
/// next to an operator does not end it.
fn argument<'a>(cursor: &mut Cursor<'a>) -> Parsed<&'a str> {
    if cursor.peek() == b'"' {
        return cursor.quoted();
    }
    let is_operator = |byte: &u8| b"+-*/%~&|^!<>=".contains(byte);
    let (text, bytes) = (cursor.rest(), cursor.rest().as_bytes());
    let (mut end, mut depth) = (0, 0_usize);
    while let Some(byte) = bytes.get(end) {
        let spaces = bytes.len() - end - bytes[end..].trim_ascii_start().len();
        let is_joined =
            || is_operator(&bytes[end - 1]) || bytes.get(end + spaces).is_some_and(is_operator);
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && (*byte == b',' || (spaces > 0 && !is_joined())) => break,
            _ => {}
        }
        end += spaces.max(1);
    }
    cursor.advance(end);
    Ok(&text[..end])
}
