//! The lines and operands of MIR, before any of them is given a meaning.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use rgcn_isa as isa;

use super::register::{self, display_class, display_numbered, display_physical};
use super::{Read, error};
use crate::Bank;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    Physical(isa::Operand),
    /// `%name.sub0_sub1:class`.
    Virtual {
        name: String,
        part: Option<Range<u32>>,
        class: Option<(Bank, u32)>,
    },
    Number(i64),
    Block(u32),
    /// A symbol, a stack slot or anything else, as written.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub term: Term,
    pub is_undef: bool,
    pub is_early: bool,
    pub is_tied: bool,
}

impl From<Term> for Token {
    fn from(term: Term) -> Self {
        Self { term, is_undef: false, is_early: false, is_tied: false }
    }
}

impl From<isa::Operand> for Token {
    fn from(operand: isa::Operand) -> Self {
        Term::Physical(operand).into()
    }
}

impl Token {
    pub fn is_off(&self) -> bool {
        self.term == Term::Physical(isa::Operand::OFF)
    }
}

/// One instruction, or the brace that ends a bundle.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// Where it is in the file.
    pub offset: u32,
    pub text: String,
    pub results: Vec<Token>,
    pub opcode: String,
    pub operands: Vec<Token>,
    pub implicit_results: Vec<Token>,
    pub implicit_operands: Vec<Token>,
    /// The words of its `; rgcn:` comment.
    pub notes: Vec<String>,
}

pub fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

pub fn split_outside_quotes(text: &str, separator: char) -> (&str, &str) {
    let (mut is_quoted, mut depth) = (false, 0i32);
    for (at, c) in text.char_indices() {
        match c {
            '"' | '`' => is_quoted = !is_quoted,
            '(' if !is_quoted => depth += 1,
            ')' if !is_quoted => depth -= 1,
            _ if c == separator && !is_quoted && depth <= 0 => {
                return (&text[..at], &text[at + 1..]);
            }
            _ => {}
        }
    }
    (text, "")
}

fn items(mut list: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (item, rest) = split_outside_quotes(list, ',');
        (!std::mem::replace(&mut list, rest).trim().is_empty()).then_some(item.trim())
    })
}

impl Line {
    pub fn new(results: Vec<Token>, opcode: &str, operands: Vec<Token>) -> Self {
        Self { results, opcode: opcode.to_owned(), operands, ..Self::default() }
    }

    pub fn parse(text: &str, offset: u32) -> Read<Self> {
        let mut line = Self { offset, text: text.to_owned(), ..Self::default() };
        if text == "}" {
            line.opcode = line.text.clone();
            return Ok(line);
        }
        let code = text.split(" :: ").next().unwrap_or_default().trim_end_matches('{');
        let (results, rest) = match split_outside_quotes(code, '=') {
            (all, "") => ("", all),
            halves => halves,
        };
        // Flags such as `nofpexcept` come first, in lower case.
        let start = rest
            .find(|c: char| c.is_ascii_uppercase())
            .ok_or_else(|| error(offset, "expected an instruction"))?;
        let (opcode, operands) =
            rest[start..].split_once(char::is_whitespace).unwrap_or((&rest[start..], ""));
        line.opcode = opcode.to_owned();

        let is_implicit = |item: &str| item.starts_with("implicit");
        for item in items(results) {
            if is_implicit(item) { &mut line.implicit_results } else { &mut line.results }
                .push(Token::parse(item, offset)?);
        }
        for item in items(operands) {
            let list = match item.starts_with("implicit-def") {
                true => &mut line.implicit_results,
                false if is_implicit(item) => &mut line.implicit_operands,
                false => &mut line.operands,
            };
            list.push(Token::parse(item, offset)?);
        }
        Ok(line)
    }
}

impl Token {
    fn parse(text: &str, offset: u32) -> Read<Self> {
        const FLAGS: [&str; 9] = [
            "implicit",
            "implicit-def",
            "def",
            "dead",
            "killed",
            "undef",
            "renamable",
            "internal",
            "early-clobber",
        ];
        let (mut rest, mut flags) = (text, Vec::new());
        while let Some((word, after)) =
            rest.split_once(' ').filter(|(word, _)| FLAGS.contains(word))
        {
            flags.push(word);
            rest = after.trim_start();
        }
        let word = rest.split(['(', ' ']).next().unwrap_or_default();
        let term = if let Some(number) = word.strip_prefix("%bb.").and_then(leading_number) {
            Term::Block(number)
        } else if let Some(physical) = word.strip_prefix('$').and_then(register::parse_physical) {
            Term::Physical(physical)
        } else if let Some(name) = word
            .strip_prefix('%')
            .filter(|name| !name.starts_with("subreg.") && !name.starts_with("stack."))
        {
            Self::parse_virtual(name)
                .ok_or_else(|| error(offset, format!("rgcn has no such register as '{word}'")))?
        } else {
            word.parse().map_or_else(|_| Term::Other(rest.to_owned()), Term::Number)
        };
        Ok(Self {
            term,
            is_undef: flags.contains(&"undef"),
            is_early: flags.contains(&"early-clobber"),
            is_tied: rest.contains("(tied-def"),
        })
    }

    fn parse_virtual(text: &str) -> Option<Term> {
        let (register, class) = match text.split_once(':') {
            Some((register, class)) => (register, Some(register::parse_class(class)?)),
            None => (text, None),
        };
        let (name, part) = match register.split_once('.') {
            Some((name, part)) => (name, Some(register::numbered(part, "sub")?)),
            None => (register, None),
        };
        Some(Term::Virtual { name: name.to_owned(), part, class })
    }
}

impl Display for Token {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(if self.is_undef { "undef " } else { "" })?;
        f.write_str(if self.is_early { "early-clobber " } else { "" })?;
        match &self.term {
            Term::Physical(operand) => display_physical(*operand).fmt(f)?,
            Term::Virtual { name, part, class } => {
                write!(f, "%{name}")?;
                part.iter()
                    .try_for_each(|part| write!(f, ".{}", display_numbered("sub", part.clone())))?;
                class.iter().try_for_each(|&(bank, dwords)| {
                    write!(f, ":{}", display_class(bank, dwords))
                })?;
            }
            Term::Number(number) => number.fmt(f)?,
            Term::Block(number) => write!(f, "%bb.{number}")?,
            Term::Other(text) => text.fmt(f)?,
        }
        f.write_str(if self.is_tied { "(tied-def 0)" } else { "" })
    }
}

impl Display for Line {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (index, result) in self.results.iter().enumerate() {
            write!(f, "{result}{}", if index + 1 < self.results.len() { ", " } else { " = " })?;
        }
        f.write_str(&self.opcode)?;
        let lists = [
            ("", &self.operands),
            ("implicit-def ", &self.implicit_results),
            ("implicit ", &self.implicit_operands),
        ];
        let all = lists
            .into_iter()
            .flat_map(|(prefix, list)| list.iter().map(move |token| (prefix, token)));
        for (index, (prefix, token)) in all.enumerate() {
            write!(f, "{} {prefix}{token}", if index > 0 { "," } else { "" })?;
        }
        super::notes::display(&self.notes).fmt(f)
    }
}
