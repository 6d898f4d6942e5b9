//! Rewrites a test's checks from the output of its RUN lines.

use crate::directive;

/// What one RUN line gave to FileCheck.
pub struct Sample {
    pub prefixes: Vec<String>,
    pub output: String,
}

/// The part of an output that belongs to one function, or all of an output that has none.
#[derive(PartialEq)]
struct Body<'a> {
    name: &'a str,
    label: Option<String>,
    lines: Vec<&'a str>,
}

/// Where the checks of a function go, and what each starts with.
struct Anchor {
    name: String,
    after_line: usize,
    comment: String,
}

const UNUSED_NOTE: &str = "NOTE: These prefixes have no checks of their own.";

/// Gives `text` with new checks for the samples' prefixes, shared wherever the outputs agree.
/// `comment` starts a comment at the top level of the file.
pub fn rewrite(text: &str, samples: &[Sample], comment: &str) -> Result<String, String> {
    let mut prefixes: Vec<String> =
        samples.iter().flat_map(|sample| sample.prefixes.clone()).collect();
    prefixes.sort();
    prefixes.dedup();
    let lines = without_checks(text, &prefixes);
    let bodies: Vec<Vec<Body>> = samples.iter().map(|sample| bodies(&sample.output)).collect();
    let mut anchors = anchors(&lines);
    anchors.push(Anchor {
        name: String::new(),
        after_line: lines.len(),
        comment: comment.to_owned(),
    });

    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (mut result, mut copied, mut unused) = (String::new(), 0, prefixes.clone());
    for anchor in &anchors {
        result.extend(lines[copied..anchor.after_line].iter().copied());
        copied = anchor.after_line;
        let of_function: Vec<_> =
            bodies.iter().map(|all| all.iter().find(|body| body.name == anchor.name)).collect();
        let mut checks = Vec::new();
        for (prefix, body) in share(samples, &of_function, &anchor.name)? {
            unused.retain(|other| other != prefix);
            checks.extend((!checks.is_empty()).then(String::new));
            checks.extend(write_checks(prefix, body));
        }
        if anchor.name.is_empty() && !unused.is_empty() {
            checks.push(format!(" {UNUSED_NOTE}"));
            checks.extend(unused.iter().map(|prefix| format!(" {prefix}: {{{{.*}}}}")));
        }
        if !checks.is_empty() && !result.is_empty() && !result.ends_with('\n') {
            result.push_str(newline);
        }
        result.extend(checks.iter().flat_map(|check| [&anchor.comment, check, newline]));
    }
    Ok(result)
}

/// The lines, with their ends, but for the checks and the empty comments between them.
fn without_checks<'a>(text: &'a str, prefixes: &[String]) -> Vec<&'a str> {
    let is_comment_start =
        |text: &str| !text.trim().is_empty() && text.chars().all(|c| ";#/ \t\r\n".contains(c));
    let comments = ["COM".to_owned(), "RUN".to_owned()];
    let is_check = |line: &str| {
        line.contains(UNUSED_NOTE)
            || directive::find(line, prefixes, &comments)
                .is_some_and(|found| is_comment_start(&line[..found.start]))
    };
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let is_separator = |index: usize| {
        let neighbours = [index.checked_sub(1), Some(index + 1)].map(|at| lines.get(at?));
        is_comment_start(lines[index])
            && neighbours.iter().all(|line| line.is_some_and(|line| is_check(line)))
    };
    (0..lines.len())
        .filter(|&index| !is_check(lines[index]) && !is_separator(index))
        .map(|index| lines[index])
        .collect()
}

/// The definitions of an IR file, or the bodies of a MIR file.
fn anchors(lines: &[&str]) -> Vec<Anchor> {
    let is_mir = lines.iter().any(|line| line.starts_with("body:"));
    let (mut anchors, mut open) = (Vec::new(), None);
    for (index, line) in lines.iter().enumerate() {
        let code = line.split(';').next().unwrap_or_default().trim_end();
        let (name, is_end, comment) = match is_mir {
            true => (line.strip_prefix("name:").map(str::trim), line.starts_with("body:"), "    ;"),
            false => (defined_name(line), code.ends_with(['{', '}']), ";"),
        };
        open = name.or(open);
        if let Some(name) = open.take_if(|_| is_end) {
            anchors.push(Anchor {
                name: name.to_owned(),
                after_line: index + 1,
                comment: comment.to_owned(),
            });
        }
    }
    anchors
}

fn defined_name(line: &str) -> Option<&str> {
    let (_, rest) = line
        .trim_start_matches(['\u{feff}', ' ', '\t'])
        .strip_prefix("define ")?
        .split_once('@')?;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(['(', ' ']).next(),
    }
}

fn bodies(output: &str) -> Vec<Body<'_>> {
    let mut bodies = Vec::new();
    let mut lines = output.lines();
    while let Some(line) = lines.next() {
        if let Some(name) = line.strip_prefix("name:").map(str::trim) {
            let body = lines.by_ref().skip_while(|line| !line.starts_with("body:")).skip(1);
            let lines = body.take_while(|line| !line.starts_with("...")).collect();
            bodies.push(Body { name, label: Some(format!("name: {name}")), lines });
        } else if let Some((label, name)) =
            line.split_once("; @").filter(|(label, _)| label.trim_end().ends_with(':'))
        {
            let is_code =
                |line: &&str| !line.starts_with(".Lfunc_end") && !line.starts_with("\t.section");
            let lines = lines.by_ref().take_while(is_code).collect();
            bodies.push(Body { name, label: Some(label.trim_end().to_owned()), lines });
        }
    }
    if bodies.is_empty() {
        bodies.push(Body { name: "", label: None, lines: output.lines().collect() });
    }
    bodies
}

/// Gives each sample that has a body one prefix: the most widely shared that is right for all of its users.
fn share<'a>(
    samples: &'a [Sample],
    bodies: &[Option<&'a Body>],
    name: &str,
) -> Result<Vec<(&'a str, &'a Body<'a>)>, String> {
    let users = |prefix: &'a String| {
        (0..samples.len()).filter(move |&index| samples[index].prefixes.contains(prefix))
    };
    let mut is_covered = vec![false; samples.len()];
    let mut chosen = Vec::new();
    for (index, sample) in samples.iter().enumerate() {
        let Some(body) = bodies[index].filter(|_| !is_covered[index]) else { continue };
        let fits = |prefix: &&'a String| {
            users(prefix).all(|user| !is_covered[user] && bodies[user] == Some(body))
        };
        let Some(prefix) =
            sample.prefixes.iter().rev().filter(fits).max_by_key(|prefix| users(prefix).count())
        else {
            let prefixes = sample.prefixes.join(", ");
            return Err(format!(
                "the RUN lines that share {prefixes} differ in `{name}`: give each a prefix of its own too"
            ));
        };
        users(prefix).for_each(|user| is_covered[user] = true);
        chosen.push((prefix.as_str(), body));
    }
    Ok(chosen)
}

fn write_checks(prefix: &str, body: &Body) -> Vec<String> {
    let check = |suffix: &str, indent: &str, text: &str| {
        let literal = if text.contains("{{") || text.contains("[[") { "{LITERAL}" } else { "" };
        let directive = format!("{suffix}{literal}:");
        format!(" {prefix}{directive:6} {indent}{text}")
    };
    let mut checks: Vec<String> =
        body.label.iter().map(|label| check("-LABEL", "", label)).collect();
    let mut follows = false;
    for line in &body.lines {
        let text = line.split_whitespace().collect::<Vec<_>>().join(" ");
        if !text.is_empty() {
            let indent = if line.starts_with(['\t', ' ']) { "   " } else { " " };
            checks.push(check(if follows { "-NEXT" } else { "" }, indent, &text));
        }
        follows = !text.is_empty();
    }
    checks
}
