//! The lines and operands of MIR, before any of them is given a meaning.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use rgcn_isa as isa;

use super::register::{self, display_class, display_numbered, display_physical};
use super::{Read, error};
use crate::{Bank, Stage};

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

#[derive(Clone, Debug, Default)]
pub struct ListedBlock {
    pub number: u32,
    pub label: String,
    pub offset: u32,
    /// Unless they are left to be implied.
    pub successors: Option<Vec<u32>>,
    pub live_ins: Option<String>,
    pub notes: Vec<String>,
    pub lines: Vec<Line>,
}

/// One function of a MIR file.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub name: String,
    pub(super) offset: u32,
    pub(super) stage: Stage,
    /// The first SGPR of its `scratchRSrcReg`.
    pub(super) scratch_descriptor: u16,
    /// The classes in its `registers:` list.
    pub(super) classes: Vec<(String, (Bank, u32))>,
    pub(super) notes: Vec<String>,
    pub(super) blocks: Vec<ListedBlock>,
}

/// Splits a MIR file into its functions.
pub fn parse(source: &str) -> Read<Vec<Listing>> {
    let mut listings: Vec<Listing> = Vec::new();
    let mut module = String::new();
    let (mut in_module, mut in_body) = (false, false);
    for full in source.trim_start_matches('\u{feff}').lines() {
        let line = full.trim();
        let offset = (line.as_ptr() as usize - source.as_ptr() as usize) as u32;
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if !full.starts_with([' ', '\t']) {
            (in_module, in_body) = (line.starts_with("--- |"), line.starts_with("body:"));
            if let Some(name) = line.strip_prefix("name:") {
                let name = name.trim();
                let name = name
                    .strip_prefix('\'')
                    .and_then(|name| name.strip_suffix('\''))
                    .unwrap_or(name)
                    .replace("''", "'");
                listings.push(Listing {
                    stage: stage_in(&module, &name),
                    name,
                    offset,
                    ..Listing::default()
                });
            } else if in_body && listings.is_empty() {
                return Err(error(offset, "a function needs a name before its body"));
            }
        } else if in_module {
            module.extend([line, "\n"]);
        } else if let Some(listing) = listings.last_mut() {
            if in_body { listing.add_to_body(line, offset)? } else { listing.add_property(line) }
        }
    }
    if listings.is_empty() {
        Err(error(0, "there is no machine function here"))
    } else {
        Ok(listings)
    }
}

/// The stage that the calling convention in the embedded IR gives.
fn stage_in(module: &str, name: &str) -> Stage {
    const CONVENTIONS: [(&str, Stage); 8] = [
        ("amdgpu_vs", Stage::Vertex),
        ("amdgpu_ls", Stage::Local),
        ("amdgpu_hs", Stage::Hull),
        ("amdgpu_es", Stage::Export),
        ("amdgpu_gs", Stage::Geometry),
        ("amdgpu_ps", Stage::Pixel),
        ("amdgpu_cs", Stage::Compute),
        ("amdgpu_kernel", Stage::Kernel),
    ];
    let head = format!("@{name}(");
    let definition = module.lines().find(|line| line.starts_with("define") && line.contains(&head));
    let mut words = definition.into_iter().flat_map(str::split_whitespace);
    let known =
        words.find_map(|word| CONVENTIONS.iter().find(|(convention, _)| *convention == word));
    known.map_or(Stage::Callable, |&(_, stage)| stage)
}

impl Listing {
    fn add_property(&mut self, line: &str) {
        let value_of = |key: &str| Some(line.split_once(key)?.1.split([',', '}']).next()?.trim());
        if value_of("isEntryFunction:") == Some("true") && self.stage == Stage::Callable {
            self.stage = Stage::Kernel;
        }
        let descriptor = value_of("scratchRSrcReg:")
            .and_then(|name| register::parse_physical(name.trim_matches(['\'', '$'])));
        if let Some(descriptor) = descriptor.filter(|first| first.is_sgpr() && first.dwords() == 4)
        {
            self.scratch_descriptor = descriptor.index() as u16;
        }
        if let (Some(id), Some(class)) =
            (value_of("id:"), value_of("class:").and_then(register::parse_class))
        {
            self.classes.push((id.to_owned(), class));
        }
    }

    fn add_to_body(&mut self, line: &str, offset: u32) -> Read<()> {
        let (code, comment) = split_outside_quotes(line, ';');
        let notes = comment.trim().strip_prefix("rgcn:").unwrap_or_default();
        let notes: Vec<String> = notes.split_whitespace().map(str::to_owned).collect();
        let code = code.trim();
        if let Some(number) = code.strip_prefix("bb.") {
            let number =
                leading_number(number).ok_or_else(|| error(offset, "a block needs a number"))?;
            self.blocks.push(ListedBlock {
                number,
                label: code.to_owned(),
                offset,
                notes,
                ..ListedBlock::default()
            });
            return Ok(());
        }
        if code.is_empty() {
            self.notes.extend(notes);
            return Ok(());
        }

        let block =
            self.blocks.last_mut().ok_or_else(|| error(offset, "expected a block's label"))?;
        if let Some(list) = code.strip_prefix("successors:") {
            block
                .successors
                .get_or_insert_default()
                .extend(list.split("%bb.").filter_map(leading_number));
        } else if code.starts_with("liveins:") {
            block.live_ins = Some(code.to_owned());
        } else {
            block.lines.push(Line { notes, ..Line::parse(code, offset)? });
        }
        Ok(())
    }

    /// The index of each block's successors, stated or implied.
    pub(super) fn successors(&self) -> Read<Vec<Vec<usize>>> {
        let index = self.block_indices()?;
        let successors = self.blocks.iter().enumerate().map(|(at, block)| {
            let targets = block
                .lines
                .iter()
                .filter(|line| line.opcode.contains("BRANCH"))
                .flat_map(|line| &line.operands);
            let targets = targets.filter_map(|token| {
                if let Term::Block(number) = token.term { Some(number) } else { None }
            });
            let ends = |line: &Line| {
                ["S_BRANCH", "S_ENDPGM", "S_SETPC", "SI_RETURN", "SI_TCRETURN"]
                    .iter()
                    .any(|end| line.opcode.starts_with(end))
            };
            let falls = block.successors.is_none() && !block.lines.iter().any(ends);
            let next = self.blocks.get(at + 1).filter(|_| falls).map(|next| next.number);

            // A branch's target comes first, whatever the order of the list.
            let mut found = Vec::new();
            for number in targets.chain(block.successors.iter().flatten().copied()).chain(next) {
                let to = *index
                    .get(&number)
                    .ok_or_else(|| error(block.offset, format!("there is no block bb.{number}")))?;
                if !found.contains(&to) {
                    found.push(to);
                }
            }
            Ok(found)
        });
        successors.collect()
    }

    pub(super) fn block_indices(&self) -> Read<std::collections::HashMap<u32, usize>> {
        let mut index = std::collections::HashMap::new();
        for (at, block) in self.blocks.iter().enumerate() {
            if index.insert(block.number, at).is_some() {
                return Err(error(block.offset, format!("bb.{} is defined twice", block.number)));
            }
        }
        if index.is_empty() {
            Err(error(self.offset, "the function has no blocks"))
        } else {
            Ok(index)
        }
    }

    /// Whether any instruction gives a virtual register a value that another reads.
    pub fn has_virtual_registers(&self) -> bool {
        let mut operands =
            self.blocks.iter().flat_map(|block| &block.lines).flat_map(|line| &line.operands);
        operands.any(|token| !token.is_undef && matches!(token.term, Term::Virtual { .. }))
    }
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn split_outside_quotes(text: &str, separator: char) -> (&str, &str) {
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

    fn parse(text: &str, offset: u32) -> Read<Self> {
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
