//! Matches checks against an input, in order.

use std::fmt::Write;
use std::ops::Range;

use crate::directive::{Check, Kind};
use crate::pattern::{Pattern, Variables};
use crate::{Failure, Flags};

/// How many lines of the input a failure shows, before its place and from it.
const LINES_BEFORE: usize = 3;
const LINES_AFTER: usize = 6;
const LONGEST_LINE: usize = 200;

struct Matcher<'a> {
    input: &'a str,
    implicit_nots: &'a [Check],
    variables: Variables,
}

pub fn run(checks: &[Check], input: &str, flags: &Flags) -> Result<(), Failure> {
    let of_flags = |message| Failure { line: None, message };
    let mut implicit_nots = Vec::new();
    for text in &flags.implicit_nots {
        let pattern = Pattern::parse(text.trim(), false, false, 0, flags).map_err(of_flags)?;
        implicit_nots.push(Check {
            kind: Kind::Not,
            pattern,
            line: None,
            text: format!("--implicit-check-not={text}"),
        });
    }
    let mut matcher =
        Matcher { input, implicit_nots: &implicit_nots, variables: Variables::default() };
    flags
        .definitions
        .iter()
        .try_for_each(|definition| matcher.variables.define(definition))
        .map_err(of_flags)?;

    // Labels are found first, and keep the checks between them to the input between them.
    let (mut start, mut rest) = (0, checks);
    loop {
        let label = rest.iter().position(|check| check.kind == Kind::Label);
        let Some(label) = label else { return matcher.section(rest, start..input.len(), true) };
        let end = matcher.expect(&rest[label], start..input.len())?.end;
        matcher.section(&rest[..=label], start..end, false)?;
        (start, rest) = (end, &rest[label + 1..]);
        if flags.enable_var_scope {
            matcher.variables.clear_local();
        }
    }
}

impl<'a> Matcher<'a> {
    fn section(
        &mut self,
        mut checks: &'a [Check],
        within: Range<usize>,
        is_last: bool,
    ) -> Result<(), Failure> {
        let Range { mut start, end } = within;
        let mut forbidden: Vec<&Check> = self.implicit_nots.iter().collect();
        while let Some(check) = checks.first() {
            let count = checks.iter().take_while(|check| check.kind == Kind::Dag).count().max(1);
            let group;
            (group, checks) = checks.split_at(count);
            let found = match check.kind {
                Kind::Not => {
                    forbidden.push(check);
                    continue;
                }
                Kind::Dag => self.in_any_order(group, start..end)?,
                _ => self.in_order(check, start..end)?,
            };
            forbidden.drain(..).try_for_each(|check| self.forbid(check, start..found.start))?;
            if check.kind != Kind::Dag {
                forbidden.extend(self.implicit_nots);
            }
            start = found.end;
        }
        forbidden
            .into_iter()
            .filter(|_| is_last)
            .try_for_each(|check| self.forbid(check, start..end))
    }

    fn in_order(&mut self, check: &Check, within: Range<usize>) -> Result<Range<usize>, Failure> {
        let lines_wanted = match check.kind {
            Kind::Next | Kind::Empty => Some(1),
            Kind::Same => Some(0),
            _ => None,
        };
        let mut found = self.expect(check, within.clone())?;
        found.start += usize::from(check.kind == Kind::Empty);
        let skipped = &self.input.as_bytes()[within.start..found.start];
        if lines_wanted
            .is_some_and(|lines| lines != skipped.iter().filter(|&&byte| byte == b'\n').count())
        {
            let fault =
                format!("it matches only on line {} of the input", self.line_of(found.start) + 1);
            return Err(self.failure(check, &fault, within.start));
        }
        if let Kind::Plain(count) = check.kind {
            for _ in 1..count {
                let before = found.end;
                found.end = self.expect(check, found.end..within.end)?.end;
                if found.end == before {
                    break;
                }
            }
        }
        Ok(found)
    }

    /// The matches may not overlap. Gives the range from the first to the last.
    fn in_any_order(
        &mut self,
        group: &[Check],
        within: Range<usize>,
    ) -> Result<Range<usize>, Failure> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for check in group {
            let mut found = self.expect(check, within.clone())?;
            while let Some(other) =
                taken.iter().find(|other| found.start < other.end && other.start < found.end)
            {
                found = self.expect(check, other.end..within.end)?;
            }
            taken.insert(taken.partition_point(|other| other.start < found.start), found);
        }
        Ok(taken
            .into_iter()
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .unwrap_or(within))
    }

    fn find(
        &mut self,
        check: &Check,
        within: Range<usize>,
    ) -> Result<Option<Range<usize>>, Failure> {
        let found = check.pattern.find(self.input, within, &mut self.variables);
        found.map_err(|message| Failure { line: check.line, message })
    }

    fn expect(&mut self, check: &Check, within: Range<usize>) -> Result<Range<usize>, Failure> {
        self.find(check, within.clone())?
            .ok_or_else(|| self.failure(check, "nothing matches", within.start))
    }

    fn forbid(&mut self, check: &Check, within: Range<usize>) -> Result<(), Failure> {
        match self.find(check, within)? {
            Some(found) => {
                Err(self.failure(check, "something that is excluded matches", found.start))
            }
            None => Ok(()),
        }
    }

    /// Counted from 0.
    fn line_of(&self, position: usize) -> usize {
        self.input.as_bytes()[..position].iter().filter(|&&byte| byte == b'\n').count()
    }

    fn failure(&self, check: &Check, fault: &str, position: usize) -> Failure {
        let mut message = format!("{fault}\n  expected: {}", check.text);
        for substitution in check.pattern.substitutions(&self.variables) {
            message += &format!("\n      with: {substitution}");
        }
        let is_at_line_end =
            self.input.as_bytes().get(position) == Some(&b'\n') && check.kind != Kind::Same;
        let marked = self.line_of(position)
            + usize::from(is_at_line_end || matches!(check.kind, Kind::Next | Kind::Empty));
        let shown = self
            .input
            .lines()
            .enumerate()
            .take(marked + LINES_AFTER)
            .skip(marked.saturating_sub(LINES_BEFORE));
        for (index, line) in shown {
            let label = if index == marked { "got:" } else { "" };
            write!(message, "\n{label:>11} {:4} | {line:.LONGEST_LINE$}", index + 1)
                .expect("a string can grow");
        }
        Failure { line: check.line, message }
    }
}
