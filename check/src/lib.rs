//! Regression tests in the style of LLVM's: RUN lines, FileCheck's patterns, and rewriting the
//! patterns from a compiler's output. Nothing here runs a compiler or touches a file.

pub mod bless;
mod directive;
mod flags;
mod matcher;
mod number;
mod pattern;
mod regex;
pub mod script;

pub use flags::Flags;

/// Why an input does not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The line of the check, counted from 1, if one check is to blame.
    pub line: Option<usize>,
    /// May go on for several lines, showing what was expected beside what came.
    pub message: String,
}

/// Holds `input` against the checks in `text`.
pub fn check(text: &str, input: &str, flags: &Flags) -> Result<(), Failure> {
    let checks = directive::read(&canonical(text, flags.strict_whitespace), flags)?;
    if input.is_empty() && !flags.allow_empty {
        return Err(Failure { line: None, message: "the input is empty".to_owned() });
    }
    matcher::run(&checks, &canonical(input, flags.strict_whitespace), flags)
}

/// The text with plain line ends and, unless it is `strict`, one space for each run of blanks.
fn canonical(text: &str, strict: bool) -> String {
    let mut result = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match character {
            ' ' | '\t' if !strict && result.ends_with(' ') => {}
            '\t' if !strict => result.push(' '),
            _ => result.push(character),
        }
    }
    result
}
