//! One pattern: text, `{{regular expressions}}` and `[[variables]]`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::Flags;
use crate::number::{self, Format, Number};
use crate::regex::Regex;

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Expression(String),
    Use(String),
    Define {
        name: String,
        expression: String,
    },
    /// Without an expression it matches any number.
    Number {
        format: Option<Format>,
        name: Option<String>,
        expression: String,
    },
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pieces: Vec<Piece>,
    line: usize,
    ignore_case: bool,
}

#[derive(Default)]
pub struct Variables {
    texts: FxHashMap<String, String>,
    numbers: FxHashMap<String, Number>,
}

impl Variables {
    /// Takes what follows `-D`.
    pub fn define(&mut self, definition: &str) -> Result<(), String> {
        let (name, value) =
            definition.split_once('=').ok_or(format!("`-D{definition}` has no `=`"))?;
        match name.strip_prefix('#') {
            Some(name) => {
                let (format, name) = split_format(name)?;
                let (value, implied) =
                    number::evaluate(value, &|name| self.numbers.get(name).copied())?;
                self.numbers.insert(name.trim().to_owned(), (value, format.or(implied)));
            }
            None => drop(self.texts.insert(name.to_owned(), value.to_owned())),
        }
        Ok(())
    }

    /// Forgets those whose names do not start with `$`.
    pub fn clear_local(&mut self) {
        self.texts.retain(|name, _| name.starts_with('$'));
        self.numbers.retain(|name, _| name.starts_with('$'));
    }
}

/// A variable that a match will define: its name, its group, and its format if it is a number.
type Capture<'a> = (&'a str, usize, Option<Format>);

impl Pattern {
    pub fn parse(
        text: &str,
        is_literal: bool,
        whole_line: bool,
        line: usize,
        flags: &Flags,
    ) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let (piece, length) = if is_literal {
                (Piece::Text(text.to_owned()), text.len())
            } else {
                next_piece(rest)?
            };
            pieces.push(piece);
            rest = &rest[length..];
        }
        if whole_line {
            let blanks = if flags.strict_whitespace { "" } else { " *" };
            pieces.insert(0, Piece::Expression(format!("^{blanks}")));
            pieces.push(Piece::Expression(format!("{blanks}$")));
        }
        for piece in &pieces {
            if let Piece::Expression(expression) | Piece::Define { expression, .. } = piece {
                Regex::default().push_expression(expression)?;
            }
        }
        Ok(Self { pieces, line, ignore_case: flags.ignore_case })
    }

    /// The end of a line, and then a line with nothing in it.
    pub fn empty_line(line: usize) -> Self {
        Self { pieces: vec![Piece::Expression("\n$".to_owned())], line, ignore_case: false }
    }

    pub fn has_variables(&self) -> bool {
        self.pieces.iter().any(|piece| !matches!(piece, Piece::Text(_) | Piece::Expression(_)))
    }

    /// The first match within a range of `input`. It defines the pattern's variables.
    pub fn find(
        &self,
        input: &str,
        within: Range<usize>,
        variables: &mut Variables,
    ) -> Result<Option<Range<usize>>, String> {
        let start = within.start;
        if let ([Piece::Text(wanted)], Some(text), false) =
            (&self.pieces[..], input.get(within.clone()), self.ignore_case)
        {
            return Ok(text.find(wanted).map(|at| start + at..start + at + wanted.len()));
        }
        let (regex, captures) = self.compile(variables)?;
        let text = &input.as_bytes()[within];
        let Some(found) = regex.find(text)? else { return Ok(None) };
        for (name, group, format) in captures {
            let value = String::from_utf8_lossy(&text[found.group(group)]).into_owned();
            match format {
                Some(format) => {
                    let number = format.read(&value).ok_or(format!("`{value}` is too large"))?;
                    variables.numbers.insert(name.to_owned(), (number, Some(format)));
                }
                None => drop(variables.texts.insert(name.to_owned(), value)),
            }
        }
        Ok(Some(start + found.range.start..start + found.range.end))
    }

    /// The values of the variables that the pattern uses, for a message.
    pub fn substitutions(&self, variables: &Variables) -> Vec<String> {
        let describe = |piece: &Piece| match piece {
            Piece::Use(name) => Some(format!("{name} = {}", variables.texts.get(name)?)),
            Piece::Number { expression, .. } => {
                Some(format!("{expression} = {}", self.evaluate(expression, variables).ok()?.0))
            }
            _ => None,
        };
        self.pieces.iter().filter_map(describe).collect()
    }

    fn evaluate(&self, expression: &str, variables: &Variables) -> Result<Number, String> {
        number::evaluate(expression, &|name| match name {
            "@LINE" => Some((self.line as i128, None)),
            _ => variables.numbers.get(name).copied(),
        })
    }

    fn compile(&self, variables: &Variables) -> Result<(Regex, Vec<Capture<'_>>), String> {
        let mut regex = Regex::default();
        regex.ignore_case = self.ignore_case;
        let mut captures: Vec<Capture> = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => regex.push_text(text),
                Piece::Expression(expression) => regex.push_expression(expression)?,
                Piece::Define { name, expression } => {
                    captures.push((
                        name,
                        regex.push_group(|regex| regex.push_expression(expression))?,
                        None,
                    ));
                }
                Piece::Use(name) => match captures.iter().rfind(|capture| capture.0 == name) {
                    Some(capture) => regex.push_back_reference(capture.1),
                    None => regex.push_text(
                        variables
                            .texts
                            .get(name)
                            .ok_or(format!("the variable `{name}` is not defined"))?,
                    ),
                },
                Piece::Number { format, name, expression } => {
                    let value = (!expression.is_empty())
                        .then(|| self.evaluate(expression, variables))
                        .transpose()?;
                    let format = format.or(value.and_then(|value| value.1)).unwrap_or_default();
                    let group = regex.push_group(|regex| match value {
                        Some((value, _)) => format.write(value).map(|text| regex.push_text(&text)),
                        None => regex.push_expression(&format.wildcard()),
                    })?;
                    captures.extend(name.as_deref().map(|name| (name, group, Some(format))));
                }
            }
        }
        Ok((regex, captures))
    }
}

/// The first piece of `text`, and its length.
fn next_piece(text: &str) -> Result<(Piece, usize), String> {
    if let Some(inside) = text.strip_prefix("{{") {
        let end = inside.find("}}").ok_or("a `{{` has no `}}`")?;
        return Ok((Piece::Expression(inside[..end].to_owned()), end + 4));
    }
    if let Some(inside) = text.strip_prefix("[[").filter(|inside| !inside.starts_with('[')) {
        let end = variable_end(inside).ok_or("a `[[` has no `]]`")?;
        return Ok((variable(&inside[..end])?, end + 4));
    }
    let starts_piece =
        |&at: &usize| matches!(&text.as_bytes()[at..], [b'{', b'{', ..] | [b'[', b'[', ..]);
    let end = (1..text.len()).find(starts_piece).unwrap_or(text.len());
    Ok((Piece::Text(text[..end].to_owned()), end))
}

/// Where the `]]` is that no bracket of a regular expression accounts for.
fn variable_end(text: &str) -> Option<usize> {
    let (mut at, mut depth) = (0, 0u32);
    loop {
        match text.as_bytes().get(at..)? {
            [b']', b']', ..] if depth == 0 => return Some(at),
            [b'\\', ..] => at += 1,
            [b'[', ..] => depth += 1,
            [b']', ..] => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
}

fn variable(text: &str) -> Result<Piece, String> {
    let checked = |name: &str| {
        let bare = name.strip_prefix('$').unwrap_or(name);
        let is_valid = bare.starts_with(|c: char| !c.is_ascii_digit())
            && bare.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_valid {
            Ok(name.to_owned())
        } else {
            Err(format!("`{name}` is not the name of a variable"))
        }
    };
    if let Some(number) = text.strip_prefix('#').or(text.starts_with("@LINE").then_some(text)) {
        let (format, rest) = split_format(number)?;
        let (name, expression) =
            rest.split_once(':').map_or((None, rest), |(name, rest)| (Some(name.trim()), rest));
        let expression = expression.trim().trim_start_matches("==").trim().to_owned();
        return Ok(Piece::Number { format, name: name.map(checked).transpose()?, expression });
    }
    match text.split_once(':') {
        Some((name, expression)) => {
            Ok(Piece::Define { name: checked(name)?, expression: expression.to_owned() })
        }
        None => checked(text).map(Piece::Use),
    }
}

fn split_format(text: &str) -> Result<(Option<Format>, &str), String> {
    let Some(rest) = text.trim_start().strip_prefix('%') else { return Ok((None, text)) };
    let (format, rest) = rest.split_once(',').unwrap_or((rest, ""));
    Ok((Some(Format::parse(format.trim()).ok_or(format!("`%{format}` is not a format"))?), rest))
}
