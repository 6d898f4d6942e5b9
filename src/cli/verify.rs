//! `rgcn verify`: compiles IR, runs both the IR and the code, and compares.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use rgcn::{Compiler, Format, FpContract, Options};
use rgcn_frontend::{FunctionId, Module};
use rgcn_sim::Object;
use rgcn_sim::machine::Strictness;
use rgcn_sim::verify::{self, Report, Verdict, Verifier};

use crate::flags::CodeFlags;
use crate::{Status, UsageError, batch, files};

#[derive(Args)]
pub struct Arguments {
    /// LLVM IR, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    /// Judge another compiler's object instead; for several files, a folder with NAME.o for each
    #[arg(long, value_name = "PATH")]
    object: Option<PathBuf>,
    /// Chooses the invented inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many inputs to compare at least
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    trials: u16,
    /// Only the function of this name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// With a failure, list all that the failing lane computed on each side
    #[arg(long)]
    trace: bool,
    /// Print a line for each function that passes, too
    #[arg(short, long)]
    verbose: bool,
    /// How many files to verify at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    code: CodeFlags,
}

/// The functions of one file, or the message and the status of what kept it from being judged.
type Judged = Result<Vec<(String, Report)>, (String, Status)>;

#[derive(Default)]
struct Totals {
    passed: usize,
    failed: usize,
    skipped: usize,
    blocks: usize,
    blocks_run: usize,
    instructions: u64,
    alu_instructions: u64,
    /// For each rule, how many functions break it, and the first place.
    warnings: BTreeMap<&'static str, (usize, String)>,
}

impl Totals {
    /// Counts a function, and writes what there is to say about it.
    fn add(
        &mut self,
        name: &str,
        report: &Report,
        is_verbose: bool,
        text: &mut String,
    ) -> std::fmt::Result {
        self.blocks += report.blocks;
        self.blocks_run += report.blocks_run;
        self.instructions += report.instructions;
        self.alu_instructions += report.alu_instructions;
        for warning in &report.warnings {
            self.warnings
                .entry(warning.rule)
                .or_insert_with(|| (0, format!("{name} at {}", warning.instruction)))
                .0 += 1;
        }
        match &report.verdict {
            Verdict::Passed => {
                self.passed += 1;
                let Report { trials, blocks_run, blocks, instructions, .. } = report;
                if is_verbose {
                    writeln!(
                        text,
                        "PASS {name}: {trials} inputs, {blocks_run} of {blocks} blocks, {instructions} instructions"
                    )?;
                }
                Ok(())
            }
            Verdict::Failed(message) => {
                self.failed += 1;
                writeln!(text, "FAIL {name}: {message}")
            }
            Verdict::Skipped(reason) => {
                self.skipped += 1;
                writeln!(text, "SKIP {name}: {reason}")
            }
        }
    }
}

impl std::fmt::Display for Totals {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        for (rule, (count, first)) in &self.warnings {
            writeln!(f, "warning: {rule}\n  in {count} of the functions, first in {first}")?;
        }
        let share = 100.0 * self.blocks_run as f64 / self.blocks.max(1) as f64;
        writeln!(f, "{} of {} blocks ran ({share:.1}%)", self.blocks_run, self.blocks)?;
        writeln!(
            f,
            "{} instructions executed, {} of them arithmetic",
            self.instructions, self.alu_instructions
        )?;
        writeln!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

impl Arguments {
    fn object_path(&self, input: &Path) -> Option<PathBuf> {
        let path = self.object.as_ref()?;
        Some(if path.is_dir() {
            path.join(input.with_extension("o").file_name()?)
        } else {
            path.clone()
        })
    }

    /// Helpers are judged as part of the functions that they are inlined into.
    fn selects(&self, module: &Module, id: FunctionId) -> bool {
        let function = &module[id];
        match &self.function {
            Some(name) => function.name == *name,
            None => !function.is_helper(),
        }
    }

    fn judge(
        &self,
        compiler: &mut Compiler,
        input: &Path,
        source: &[u8],
        options: &Options,
    ) -> Result<Vec<(String, Report)>> {
        let object = match self.object_path(input) {
            Some(path) => Object::load(&files::read(&path)?)
                .with_context(|| files::name(&path).into_owned())?,
            None => Object::load(&compiler.compile(source, options)?.bytes)?,
        };
        let mut target = options.target.clone();
        if let (Some(declared), true) = (object.target(), self.object.is_some()) {
            if target.cpu().is_some_and(|cpu| cpu != declared.name()) {
                bail!("the object is for {}", declared.name());
            }
            target =
                target.with_fallback_cpu(declared.name())?.with_triple(declared.os().triple())?;
        }

        let mut module = rgcn_frontend::parse(source)
            .map_err(|error| anyhow::anyhow!(error.render(&files::name(input), source)))?;
        for (key, value) in &options.attributes {
            module
                .functions
                .iter_mut()
                .for_each(|function| _ = function.attributes.set(key, value));
        }
        let settings = verify::Options {
            seed: self.seed,
            strictness: if self.object.is_some() { Strictness::Llvm } else { Strictness::All },
            contracts: options.fp_contract == FpContract::Fast,
            trace: self.trace,
            trials: self.trials.into(),
            attempts: 1000 * usize::from(self.trials),
        };
        let verifier = Verifier { module: &module, source, object: &object, options: settings };
        let judge = |id: FunctionId| {
            let function = &module[id];
            let target = target.resolve(
                &module,
                &function.attributes,
                function.location,
                &mut Vec::new(),
            )?;
            Ok((function.name.clone(), verifier.verify(id, target)))
        };
        module.definitions().filter(|&id| self.selects(&module, id)).map(judge).collect()
    }

    fn judge_file(&self, compiler: &mut Compiler, input: &Path, options: &Options) -> Judged {
        let name = files::name(input);
        let source =
            files::read(input).map_err(|error| (format!("{error:#}\n"), Status::Failed))?;
        self.judge(compiler, input, &source, options).map_err(|error| {
            match error.downcast_ref::<rgcn::Error>() {
                Some(error) => (error.render(&name, &source), error.into()),
                None => (format!("{name}: {error:#}\n"), Status::Failed),
            }
        })
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (inputs, mut options) = (&arguments.inputs, arguments.code.options()?);
    options.format = Format::Object;
    if inputs.len() > 1 && arguments.object.as_ref().is_some_and(|path| !path.is_dir()) {
        bail!(UsageError("with several files, --object must name a folder".into()));
    }

    let (mut totals, mut status) = (Totals::default(), Status::Done);
    let work = |compiler: &mut Compiler, index: usize| {
        (index, arguments.judge_file(compiler, &inputs[index], &options))
    };
    batch::run(inputs.len(), arguments.jobs, work, |(index, judged), progress| {
        let mut text = String::new();
        match judged {
            Ok(functions) => {
                for (function, report) in functions {
                    totals.add(
                        &format!("{} @{function}", files::name(&inputs[index])),
                        &report,
                        arguments.verbose,
                        &mut text,
                    )?;
                }
            }
            Err((message, worse)) => {
                (totals.failed, status) = (totals.failed + 1, status.max(worse));
                writeln!(text, "FAIL {}", message.trim_end())?;
            }
        }
        if !text.is_empty() {
            progress.hide();
        }
        files::print(text.as_bytes())
    })?;

    if let Some(name) =
        arguments.function.as_ref().filter(|_| totals.passed + totals.failed + totals.skipped == 0)
    {
        bail!("no function is called '{name}'");
    }
    files::print(totals.to_string().as_bytes())?;
    Ok(if totals.failed > 0 { status.max(Status::Failed) } else { status })
}
