//! The metadata of HSA and PAL: a tree that is MessagePack in an object and YAML in a listing.

use std::borrow::Cow;

use rmp::encode::{self, ByteBuf};

use crate::text::put;

/// How deeply lists and maps may be nested.
pub(crate) const MAX_DEPTH: usize = 64;

/// What a runtime is told of a file.
pub enum Metadata {
    Document(Node),
    /// PAL's oldest form: keys and values in turn.
    Pairs(Vec<u32>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Nil,
    Bool(bool),
    Number(u64),
    Negative(i64),
    Float(f64),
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

    pub(crate) fn from_message_pack(mut bytes: &[u8]) -> Result<Self, String> {
        let value = rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH);
        Self::from_value(value.map_err(|_| "it is not MessagePack, or is cut short")?)
    }

    fn from_value(value: rmpv::Value) -> Result<Self, String> {
        use rmpv::Value;
        Ok(match value {
            Value::Nil => Self::Nil,
            Value::Boolean(value) => Self::Bool(value),
            Value::Integer(value) => match value.as_u64() {
                Some(value) => Self::Number(value),
                None => Self::Negative(value.as_i64().expect("an integer fits one or the other")),
            },
            Value::F32(value) => Self::Float(value.into()),
            Value::F64(value) => Self::Float(value),
            Value::String(text) => text.into_str().ok_or("a string is not UTF-8")?.into(),
            Value::Array(items) => {
                Self::List(items.into_iter().map(Self::from_value).collect::<Result<_, _>>()?)
            }
            Value::Map(entries) => {
                let entry = |(key, value)| match Self::from_value(key)? {
                    key @ (Self::Number(_) | Self::Text(_)) => Ok((key, Self::from_value(value)?)),
                    _ => Err("a key is neither a number nor a string".to_owned()),
                };
                Self::Map(entries.into_iter().map(entry).collect::<Result<_, _>>()?)
            }
            Value::Binary(_) | Value::Ext(..) => return Err("binary data is not supported".into()),
        })
    }

    /// The value for a key, if this is a map that has one.
    pub(crate) fn get(&self, key: impl Into<Self>) -> Option<&Self> {
        let (Self::Map(entries), key) = (self, key.into()) else { return None };
        entries.iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    /// The value for a key, which is added as nil if it is missing. What is no map becomes one.
    pub(crate) fn entry(&mut self, key: impl Into<Self>) -> &mut Self {
        let Self::Map(entries) = self else {
            *self = Self::Map(Vec::new());
            return self.entry(key);
        };
        let key = key.into();
        let index = entries.iter().position(|entry| entry.0 == key).unwrap_or_else(|| {
            let index = entries.iter().take_while(|entry| entry.0.precedes(&key)).count();
            entries.insert(index, (key, Self::Nil));
            index
        });
        &mut entries[index].1
    }

    fn precedes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(first), Self::Text(second)) => first < second,
            _ => self.number() < other.number(),
        }
    }

    /// The first item, which is added as nil if there is none. What is no list becomes one.
    pub(crate) fn first(&mut self) -> &mut Self {
        if !matches!(self, Self::List(items) if !items.is_empty()) {
            *self = Self::List(vec![Self::Nil]);
        }
        let Self::List(items) = self else { unreachable!("it has been made a list") };
        &mut items[0]
    }

    /// Zero for anything but a number.
    pub(crate) fn number(&self) -> u64 {
        if let Self::Number(value) = *self { value } else { 0 }
    }

    pub fn to_message_pack(&self) -> Vec<u8> {
        let mut out = ByteBuf::with_capacity(2048);
        self.pack(&mut out);
        out.into_vec()
    }

    fn pack(&self, out: &mut ByteBuf) {
        let is_written = match self {
            Self::Nil => encode::write_nil(out).is_ok(),
            Self::Negative(value) => encode::write_sint(out, *value).is_ok(),
            Self::Float(value) if f64::from(*value as f32) == *value => {
                encode::write_f32(out, *value as f32).is_ok()
            }
            Self::Float(value) => encode::write_f64(out, *value).is_ok(),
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
            Self::Nil => put!(out, "~"),
            Self::Negative(value) => put!(out, "{value}"),
            Self::Float(value) => put!(out, "{value:?}"),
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
