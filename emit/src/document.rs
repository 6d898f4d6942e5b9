//! The metadata of HSA and PAL: a tree that is MessagePack in an object and YAML in a listing.

use std::borrow::Cow;

use rmp::encode::{self, ByteBuf};

use crate::text::put;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Bool(bool),
    Number(u64),
    Text(Cow<'static, str>),
    List(Vec<Node>),
    /// The keys are numbers or text.
    Map(Vec<(Node, Node)>),
}

impl From<bool> for Node {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<u32> for Node {
    fn from(value: u32) -> Self {
        Self::Number(value.into())
    }
}

impl From<&'static str> for Node {
    fn from(value: &'static str) -> Self {
        Self::Text(value.into())
    }
}

impl From<String> for Node {
    fn from(value: String) -> Self {
        Self::Text(value.into())
    }
}

impl Node {
    /// A map of the entries that have a value.
    pub(crate) fn map<const N: usize>(entries: [(&'static str, Option<Node>); N]) -> Self {
        let mut present = Vec::with_capacity(N);
        present.extend(entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
        Self::Map(present)
    }

    pub(crate) fn numbers(numbers: &[u32]) -> Self {
        Self::List(numbers.iter().map(|&number| number.into()).collect())
    }

    pub fn to_message_pack(&self) -> Vec<u8> {
        let mut out = ByteBuf::with_capacity(2048);
        self.pack(&mut out);
        out.into_vec()
    }

    fn pack(&self, out: &mut ByteBuf) {
        let is_written = match self {
            Self::Bool(value) => encode::write_bool(out, *value).is_ok(),
            Self::Number(value) => encode::write_uint(out, *value).is_ok(),
            Self::Text(text) => encode::write_str(out, text).is_ok(),
            Self::List(items) => encode::write_array_len(out, items.len() as u32).is_ok(),
            Self::Map(entries) => encode::write_map_len(out, entries.len() as u32).is_ok(),
        };
        assert!(is_written, "writing to memory cannot fail");
        match self {
            Self::List(items) => items.iter().for_each(|item| item.pack(out)),
            Self::Map(entries) => {
                entries
                    .iter()
                    .flat_map(|(key, value)| [key, value])
                    .for_each(|node| node.pack(out));
            }
            _ => {}
        }
    }

    fn is_block(&self) -> bool {
        matches!(self, Self::List(items) if !items.is_empty())
            || matches!(self, Self::Map(entries) if !entries.is_empty())
    }

    /// Writes the node as YAML, on a line that is already `indent` deep.
    pub(crate) fn write_yaml(&self, out: &mut Vec<u8>, indent: usize) {
        let separate = |out: &mut Vec<u8>, index| {
            if index != 0 {
                put!(out, "\n{:indent$}", "");
            }
        };
        match self {
            Self::Bool(value) => put!(out, "{value}"),
            Self::Number(value) => put!(out, "{value}"),
            Self::Text(text) => write_yaml_text(out, text),
            Self::List(_) if !self.is_block() => put!(out, "[]"),
            Self::Map(_) if !self.is_block() => put!(out, "{{}}"),
            Self::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    separate(out, index);
                    put!(out, "- ");
                    item.write_yaml(out, indent + 2);
                }
            }
            Self::Map(entries) => {
                for (index, (key, value)) in entries.iter().enumerate() {
                    separate(out, index);
                    key.write_yaml(out, indent);
                    out.push(b':');
                    if value.is_block() {
                        put!(out, "\n{:indent$}  ", "")
                    } else {
                        put!(out, " ")
                    }
                    value.write_yaml(out, indent + 2);
                }
            }
        }
    }
}

fn write_yaml_text(out: &mut Vec<u8>, text: &str) {
    const OTHER_TYPES: [&str; 14] = [
        "true", "false", "yes", "no", "on", "off", "y", "n", "null", "inf", "infinity", "nan",
        ".inf", ".nan",
    ];
    let is_plain =
        text.trim_start_matches('.').starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
            && !OTHER_TYPES.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return out.extend_from_slice(text.as_bytes());
    }
    put!(out, "!str \"");
    for character in text.chars() {
        // The assembler looks for comments and for the end of the block before it reads YAML.
        match character {
            ' ' | '*' | '+' | '-' | '.' | ':' | '_' => out.push(character as u8),
            _ if character.is_ascii_alphanumeric() => out.push(character as u8),
            _ => put!(out, "\\U{:08x}", u32::from(character)),
        }
    }
    out.push(b'"');
}
