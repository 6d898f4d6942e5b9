//! Finds the checks in a file.

use crate::pattern::Pattern;
use crate::{Failure, Flags};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Matches so many times in a row.
    Plain(u32),
    Next,
    Same,
    Empty,
    Label,
    Not,
    Dag,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub kind: Kind,
    pub pattern: Pattern,
    /// `None` for one from the command line.
    pub line: Option<usize>,
    /// As written, from the prefix on.
    pub text: String,
}

/// A directive within a line.
pub struct Found<'a> {
    pub prefix: &'a str,
    /// Where the prefix starts.
    pub start: usize,
    kind: Result<Kind, &'static str>,
    is_literal: bool,
    pattern: &'a str,
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '-' || character == '_'
}

/// The first directive in a line, unless a comment comes before it.
pub fn find<'a>(
    line: &'a str,
    prefixes: &'a [String],
    comment_prefixes: &[String],
) -> Option<Found<'a>> {
    let word_starts =
        line.char_indices().filter(|&(at, c)| is_word(c) && !line[..at].ends_with(is_word));
    for (start, _) in word_starts {
        let rest = &line[start..];
        if comment_prefixes
            .iter()
            .any(|prefix| rest.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(':')))
        {
            return None;
        }
        let candidates = prefixes.iter().filter_map(|prefix| {
            let (suffix, pattern) = rest.strip_prefix(prefix)?.split_once(':')?;
            let bare = suffix.strip_suffix("{LITERAL}");
            Some(Found {
                prefix,
                start,
                kind: kind(bare.unwrap_or(suffix))?,
                is_literal: bare.is_some(),
                pattern,
            })
        });
        if let Some(found) = candidates.max_by_key(|found| found.prefix.len()) {
            return Some(found);
        }
    }
    None
}

fn kind(suffix: &str) -> Option<Result<Kind, &'static str>> {
    let simple = |suffix| match suffix {
        "-NEXT" => Some(Kind::Next),
        "-SAME" => Some(Kind::Same),
        "-EMPTY" => Some(Kind::Empty),
        "-LABEL" => Some(Kind::Label),
        "-NOT" => Some(Kind::Not),
        "-DAG" => Some(Kind::Dag),
        _ => None,
    };
    if let Some(count) = suffix.strip_prefix("-COUNT-") {
        return Some(
            count
                .parse()
                .ok()
                .filter(|&count| count > 0)
                .map(Kind::Plain)
                .ok_or("the count is not a positive number"),
        );
    }
    match suffix.strip_prefix("-NOT").or(suffix.strip_suffix("-NOT")).and_then(simple) {
        Some(_) => Some(Err("-NOT cannot be combined with another suffix")),
        None if suffix.is_empty() => Some(Ok(Kind::Plain(1))),
        None => simple(suffix).map(Ok),
    }
}

pub fn read(text: &str, flags: &Flags) -> Result<Vec<Check>, Failure> {
    let mut checks: Vec<Check> = Vec::new();
    let mut unused: Vec<&String> = flags.prefixes.iter().collect();
    let mut has_anchor = false;
    for (number, line) in (1..).zip(text.lines()) {
        let Some(found) = find(line, &flags.prefixes, &flags.comment_prefixes) else { continue };
        unused.retain(|&prefix| prefix != found.prefix);
        let parsed = parse(&found, number, has_anchor, flags);
        let (kind, pattern) = parsed.map_err(|message| Failure { line: Some(number), message })?;
        has_anchor |= !matches!(kind, Kind::Not | Kind::Dag);
        checks.push(Check {
            kind,
            pattern,
            line: Some(number),
            text: line[found.start..].trim_end().to_owned(),
        });
    }
    let only_implicit = flags.prefixes == ["CHECK"] && !flags.implicit_nots.is_empty();
    match unused.first() {
        Some(prefix) if (checks.is_empty() || !flags.allow_unused_prefixes) && !only_implicit => {
            Err(Failure { line: None, message: format!("no check has the prefix `{prefix}`") })
        }
        _ => Ok(checks),
    }
}

fn parse(
    found: &Found,
    line: usize,
    has_anchor: bool,
    flags: &Flags,
) -> Result<(Kind, Pattern), String> {
    let kind = found.kind?;
    let keeps_blanks = flags.strict_whitespace && flags.match_full_lines;
    let text = if keeps_blanks { found.pattern } else { found.pattern.trim_matches([' ', '\t']) };
    if matches!(kind, Kind::Next | Kind::Same | Kind::Empty) && !has_anchor {
        return Err("this check has no earlier one to follow".to_owned());
    }
    let pattern = match (kind, text) {
        (Kind::Empty, "") => Pattern::empty_line(line),
        (Kind::Empty, _) => return Err("-EMPTY takes no pattern".to_owned()),
        (_, "") => return Err("this check has no pattern".to_owned()),
        _ => Pattern::parse(
            text,
            found.is_literal,
            flags.match_full_lines && kind != Kind::Not,
            line,
            flags,
        )?,
    };
    if kind == Kind::Label && pattern.has_variables() {
        return Err("a label cannot have variables".to_owned());
    }
    Ok((kind, pattern))
}
