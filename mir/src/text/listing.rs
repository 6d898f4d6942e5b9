//! The functions and blocks of a MIR file.

use std::collections::HashMap;
use std::fmt::{self, Formatter};

use rgcn_frontend::Location;

use super::line::{Line, Term, leading_number, split_outside_quotes};
use super::{Read, error, register};
use crate::{Bank, Stage};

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
    /// Where its name is.
    pub fn location(&self) -> Location {
        Location(self.offset)
    }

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

    pub(super) fn block_indices(&self) -> Read<HashMap<u32, usize>> {
        let mut index = HashMap::new();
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

/// Lists successors as equally likely. An empty list is only needed to stop one being implied.
pub fn write_successors(
    f: &mut Formatter,
    numbers: impl ExactSizeIterator<Item = u32>,
    even_if_empty: bool,
) -> fmt::Result {
    let share = (1u64 << 31) / numbers.len().max(1) as u64;
    let list: Vec<String> = numbers.map(|number| format!(" %bb.{number}({share:#010x})")).collect();
    if list.is_empty() && !even_if_empty {
        Ok(())
    } else {
        writeln!(f, "    successors:{}", list.join(","))
    }
}
