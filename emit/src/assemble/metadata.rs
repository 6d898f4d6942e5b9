//! The YAML of `.amdgpu_metadata` and `.amdgpu_pal_metadata`.

use rgcn_isa::{Cursor, SyntaxError};
use saphyr_parser::{Event, Parser, ScalarStyle};

use super::{Assembler, Parsed};
use crate::document::{MAX_DEPTH, Metadata, Node};

impl<'a> Assembler<'a> {
    pub(super) fn metadata(&mut self, end: &str, at: &Cursor) -> Parsed {
        let mut lines = Vec::new();
        loop {
            let line = self.input.next_line_of_body();
            match line.ok_or_else(|| at.error(format!("expected {end}")))? {
                line if line.text.trim_start() == end => break,
                line => lines.push(line),
            }
        }
        let yaml: String = lines.iter().flat_map(|line| [line.text, "\n"]).collect();
        self.list("", &[&yaml, "\t", end].concat());
        match read(&yaml) {
            Ok(document) => self.table.object.add_metadata(&Metadata::Document(document)),
            Err(SyntaxError { span, message }) => {
                let before = &yaml[..span.start];
                let column = before.rsplit('\n').next().unwrap_or_default().len();
                let Some(line) = lines.get(before.matches('\n').count()) else {
                    return Err(at.error(message));
                };
                self.done.errors.push(line.locate(SyntaxError::new(column..column, message)));
            }
        }
        Ok(())
    }

    /// `.amd_amdgpu_pal_metadata KEY, VALUE, ...`
    pub(super) fn pal_pairs(&mut self, cursor: &mut Cursor<'a>) -> Parsed {
        let (at, mut words) = (*cursor, Vec::new());
        while words.is_empty() || cursor.eat(",") {
            words.push(cursor.number_in(0..=u32::MAX.into(), &mut self.table)? as u32);
        }
        if words.len() % 2 != 0 {
            return Err(at.error("expected a value for each key"));
        }
        self.table.object.add_metadata(&Metadata::Pairs(words));
        Ok(())
    }
}

fn scalar(text: &str, is_plain: bool) -> Node {
    // PAL's register numbers are followed by their names in brackets.
    let digits = text
        .split_once(" (")
        .filter(|(_, name)| name.ends_with(')'))
        .map_or(text, |(digits, _)| digits);
    let number = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    match (text, number) {
        (_, Ok(number)) if is_plain || digits != text => Node::Number(number),
        ("true" | "false", _) if is_plain => Node::Bool(text == "true"),
        ("~", _) if is_plain => Node::Nil,
        _ if is_plain && let Ok(number) = text.parse() => Node::Negative(number),
        _ if is_plain && let Ok(number) = text.parse() => Node::Float(number),
        _ => text.to_owned().into(),
    }
}

fn read(yaml: &str) -> Result<Node, SyntaxError> {
    let error = |character: usize, message: String| {
        let offset = yaml.char_indices().nth(character).map_or(yaml.len(), |(offset, _)| offset);
        SyntaxError::new(offset..offset, message)
    };
    // The items of each list or map that is open, inside a list for the document itself.
    let mut open = vec![Vec::new()];
    for event in Parser::new_from_str(yaml) {
        let (event, span) = event.map_err(|fault| {
            error(fault.marker().index(), format!("invalid metadata: {}", fault.info()))
        })?;
        let node = match event {
            Event::Scalar(text, style, _, tag) => scalar(
                &text,
                style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str"),
            ),
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() < MAX_DEPTH => {
                open.push(Vec::new());
                continue;
            }
            Event::SequenceEnd => Node::List(open.pop().unwrap_or_default()),
            Event::MappingEnd => {
                let mut items = open.pop().unwrap_or_default().into_iter();
                Node::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect())
            }
            Event::Alias(_) | Event::SequenceStart(..) | Event::MappingStart(..) => {
                return Err(error(
                    span.start.index(),
                    "metadata cannot have aliases, or be nested this deeply".into(),
                ));
            }
            _ => continue,
        };
        open.last_mut().expect("every end has a start").push(node);
    }
    match <[Node; 1]>::try_from(open.swap_remove(0)) {
        Ok([document @ Node::Map(_)]) => Ok(document),
        _ => Err(error(0, "the metadata must be one YAML map".into())),
    }
}
