//! The programs that a RUN line can name.

use std::path::Path;

use clap::Parser;
use rgcn_check::Flags;
use rgcn_check::script::Command;

use crate::sandbox::Sandbox;
use crate::{Cli, Status, files, flags};

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Passed,
    /// With the log, which ends in a line break.
    Failed(String),
    Skipped(String),
}

/// Flags that tune or check LLVM's own passes, and that a RUN line may give without effect.
const WITHOUT_EFFECT: &[&str] = &[
    "amdgpu-atomic-optimizer-strategy",
    "amdgpu-codegenprepare-widen-16-bit-ops",
    "amdgpu-codegenprepare-widen-constant-loads",
    "amdgpu-dpp-combine",
    "amdgpu-early-ifcvt",
    "amdgpu-enable-lower-module-lds",
    "amdgpu-load-store-vectorizer",
    "amdgpu-lower-module-lds-strategy",
    "amdgpu-scalarize-global-loads",
    "amdgpu-sdwa-peephole",
    "amdgpu-use-divergent-register-indexing",
    "asm-verbose",
    "disable-promote-alloca-to-lds",
    "disable-promote-alloca-to-vector",
    "enable-misched",
    "enable-new-pm",
    "enable-post-misched",
    "fast-isel",
    "global-isel",
    "global-isel-abort",
    "new-reg-bank-select",
    "simplify-mir",
    "verify-coalescing",
    "verify-misched",
];

pub fn run(command: &Command, sandbox: &mut Sandbox) -> Verdict {
    if let Some(path) = &command.input {
        match sandbox.enter(|| files::read(Path::new(path))) {
            Ok(contents) => sandbox.input = contents,
            Err(error) => return Verdict::Failed(format!("{error:#}\n")),
        }
    }
    let (program, arguments) = (command.words[0].as_str(), &command.words[1..]);
    let status = sandbox.enter(|| match program {
        "FileCheck" => Flags::parse(arguments).map(|flags| outcome(file_check(&flags))),
        "count" => Ok(outcome(count_lines(arguments))),
        "rgcn" | "llc" | "llvm-mc" => rgcn(program, arguments),
        _ => Err(format!("`{program}` is not a program that rgcn has")),
    });
    let log = String::from_utf8_lossy(if sandbox.merges_errors {
        &sandbox.output
    } else {
        &sandbox.errors
    });
    match (status, command.is_negated) {
        (Err(reason), _) => Verdict::Skipped(reason),
        // Another tool's flag or processor is no fault of the test.
        (Ok(Status::Usage), _) if program != "rgcn" => {
            let reason = log.lines().next().unwrap_or_default();
            Verdict::Skipped(
                reason.split_once("error: ").map_or(reason, |parts| parts.1).to_owned(),
            )
        }
        (Ok(Status::Done), false) | (Ok(Status::Failed | Status::Usage), true) => Verdict::Passed,
        (Ok(Status::Done), true) => {
            Verdict::Failed(format!("`{program}` was expected to fail, but did not\n"))
        }
        (Ok(_), _) if log.is_empty() => Verdict::Failed(format!(
            "{}`{program}` failed\n",
            String::from_utf8_lossy(&sandbox.output)
        )),
        (Ok(_), _) => Verdict::Failed(log.into_owned()),
    }
}

/// The flags of the FileCheck that ends a pipeline, and the commands before it.
pub fn split_file_check(pipeline: &[Command]) -> Option<(Flags, &[Command])> {
    let (last, sources) = pipeline.split_last().filter(|(last, _)| last.words[0] == "FileCheck")?;
    Some((Flags::parse(&last.words[1..]).ok()?, sources))
}

fn outcome(result: anyhow::Result<()>) -> Status {
    result
        .inspect_err(|error| files::complain(&format!("{error:#}\n")))
        .map_or(Status::Failed, |()| Status::Done)
}

fn read_text(path: &str) -> anyhow::Result<String> {
    Ok(String::from_utf8_lossy(&files::read(Path::new(path))?).into_owned())
}

fn file_check(flags: &Flags) -> anyhow::Result<()> {
    let input = read_text(flags.input_file.as_deref().unwrap_or("-"))?;
    rgcn_check::check(&read_text(&flags.check_file)?, &input, flags).map_err(|failure| {
        let line = failure.line.map(|line| format!(":{line}")).unwrap_or_default();
        anyhow::anyhow!("{}{line}: error: {}", flags.check_file, failure.message)
    })
}

fn count_lines(arguments: &[String]) -> anyhow::Result<()> {
    let count = read_text("-")?.lines().count().to_string();
    anyhow::ensure!(
        arguments == [count.as_str()],
        "expected {} lines, got {count}",
        arguments.join(" ")
    );
    Ok(())
}

/// The error is a reason to skip the line.
fn rgcn(program: &str, arguments: &[String]) -> Result<Status, String> {
    let name = |argument: &str| {
        Some(argument.strip_prefix('-')?.trim_start_matches('-').split('=').next()?.to_owned())
    };
    let has = |flag: &str| arguments.iter().any(|argument| name(argument).as_deref() == Some(flag));
    let start: &[&str] = match program {
        "llc" => &["rgcn", "--fallback-cpu=gfx600"],
        "llvm-mc" if has("disassemble") => &["rgcn", "dis"],
        "llvm-mc" if has("mcpu") => &["rgcn", "as"],
        "llvm-mc" => &["rgcn", "as", "--mcpu=gfx600"],
        _ => &["rgcn"],
    };
    let is_dropped = |flag: String| match program {
        "llc" => WITHOUT_EFFECT.contains(&flag.as_str()),
        "llvm-mc" => flag == "disassemble" || (flag == "show-encoding" && has("disassemble")),
        _ => false,
    };
    let kept = arguments
        .iter()
        .map(String::as_str)
        .filter(|argument| !name(argument).is_some_and(is_dropped));
    match Cli::try_parse_from(flags::with_two_dashes(
        start.iter().copied().chain(kept).map(Into::into),
    )) {
        Ok(Cli { command: Some(crate::Command::Check(_)), .. }) => {
            Err("a test cannot run `rgcn check`".to_owned())
        }
        Ok(cli) => Ok(crate::status_of(cli)),
        Err(error) => {
            files::complain(&error.to_string());
            Ok(if error.use_stderr() { Status::Usage } else { Status::Done })
        }
    }
}
