//! The `rgcn` command. Each subcommand has a file of its own.

mod assemble;
mod batch;
mod check;
mod compile;
mod diff;
mod disassemble;
mod files;
mod flags;
mod fuzz;
mod report;
mod run;
mod sandbox;
mod stats;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  rgcn shader.ll -mcpu=gfx1010                              print assembly
  rgcn kernel.ll -mcpu=gfx1100 -filetype=so -o kernel.hsaco make a loadable code object
  rgcn *.ll -mcpu=gfx1030 -filetype=obj --out-dir out -j8   compile many files
  rgcn *.ll -mcpu=gfx1030 -filetype=null --stats            show registers and occupancy

A long flag takes one dash or two. Exit status: 0 done, 1 bad input or a failed check,
2 wrong usage, 70 a bug in rgcn.";

/// Compiles LLVM IR for AMD GCN and RDNA graphics processors.
#[derive(Parser)]
#[command(name = "rgcn", version, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compile: compile::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Assemble text in LLVM's syntax
    #[command(after_help = "Examples:
  rgcn as kernel.s -mcpu=gfx1010 -show-encoding
  rgcn as kernel.s -filetype=so -o kernel.hsaco")]
    As(assemble::Arguments),
    /// Disassemble an object or bytes
    #[command(after_help = "Examples:
  rgcn dis shader.o
  rgcn dis --raw shader.bin -mcpu=gfx1010")]
    Dis(disassemble::Arguments),
    /// Run the RUN lines of test files, and hold their output against their checks
    #[command(after_help = "Examples:
  rgcn check tests
  rgcn check --bless tests/select/float.ll")]
    Check(check::Arguments),
    /// Compare two runs of --stats=json
    #[command(after_help = "Examples:
  rgcn *.ll -mcpu=gfx1010 -filetype=null --stats=json > new.json
  rgcn diff old.json new.json --threshold 1")]
    Diff(diff::Arguments),
    /// Run a compute kernel on the simulator
    #[command(after_help = "Examples:
  rgcn run scale.ll -mcpu=gfx1100 --group-size 64 --arg out:256:result.bin --arg f32:1.5")]
    Run(run::Arguments),
    /// Compare compiled code with its IR, by running both on invented inputs
    #[command(after_help = "Examples:
  rgcn verify *.ll -mcpu=gfx1010
  rgcn verify shader.ll --object from-llc.o")]
    Verify(verify::Arguments),
    /// Verify generated programs, and shrink those that fail
    #[command(after_help = "Examples:
  rgcn fuzz --count 1000 --out-dir failures")]
    Fuzz(fuzz::Arguments),
    /// Write a page that shows a shader's registers, spills and waits along its code
    #[command(after_help = "Examples:
  rgcn report shader.ll -mcpu=gfx1030 -o shader.html")]
    Report(report::Arguments),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Examples:
  source <(rgcn completions bash)
  rgcn completions fish > ~/.config/fish/completions/rgcn.fish")]
    Completions { shell: clap_complete::Shell },
}

/// How a command ended. The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Bug = 70,
}

impl From<&rgcn::Error> for Status {
    fn from(error: &rgcn::Error) -> Self {
        match error.kind() {
            rgcn::ErrorKind::Options => Self::Usage,
            rgcn::ErrorKind::Internal => Self::Bug,
            _ => Self::Failed,
        }
    }
}

/// An error that ends the command with [`Status::Usage`].
#[derive(Debug)]
struct UsageError(String);

impl std::fmt::Display for UsageError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

fn run(cli: Cli) -> anyhow::Result<Status> {
    match cli.command {
        None => compile::run(&cli.compile),
        Some(Command::Check(arguments)) => check::run(&arguments),
        Some(Command::Diff(arguments)) => diff::run(&arguments),
        Some(Command::Run(arguments)) => run::run(&arguments),
        Some(Command::Verify(arguments)) => verify::run(&arguments),
        Some(Command::As(arguments)) => assemble::run(&arguments),
        Some(Command::Dis(arguments)) => disassemble::run(&arguments),
        Some(Command::Fuzz(arguments)) => fuzz::run(&arguments),
        Some(Command::Report(arguments)) => report::run(&arguments),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rgcn", &mut script);
            files::print(&script).map(|()| Status::Done)
        }
    }
}

fn report(error: &anyhow::Error) -> Status {
    files::complain(&format!("rgcn: error: {error:#}\n"));
    match error.downcast_ref::<rgcn::Error>() {
        Some(error) => error.into(),
        None if error.is::<UsageError>() => Status::Usage,
        None => Status::Failed,
    }
}

fn status_of(cli: Cli) -> Status {
    match std::panic::catch_unwind(|| run(cli)) {
        Ok(result) => result.unwrap_or_else(|error| report(&error)),
        Err(_) => Status::Bug,
    }
}

/// Describing every subcommand takes longer than a small compile, so first try with none.
fn plain_compile(arguments: &[OsString]) -> Option<Cli> {
    if arguments
        .get(1)?
        .to_str()
        .is_some_and(|first| first == "help" || Command::has_subcommand(first))
    {
        return None;
    }
    let command = compile::Arguments::augment_args(clap::Command::new("rgcn"));
    let mut matches = command.args_override_self(true).try_get_matches_from(arguments).ok()?;
    Some(Cli { command: None, compile: FromArgMatches::from_arg_matches_mut(&mut matches).ok()? })
}

fn main() -> ExitCode {
    let arguments: Vec<OsString> = flags::with_two_dashes(std::env::args_os()).collect();
    let cli = plain_compile(&arguments).unwrap_or_else(|| Cli::parse_from(arguments));
    ExitCode::from(status_of(cli) as u8)
}
