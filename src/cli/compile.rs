//! `rgcn FILE...`

use std::collections::HashMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use rgcn::{Compiler, Format, Options, Pass, Timings};

use crate::flags::{CodeFlags, FileType};
use crate::stats::{self, Outcome, Record};
use crate::{Status, UsageError, batch, files};

#[derive(Clone, Copy, ValueEnum)]
enum StatsForm {
    Table,
    Json,
}

#[derive(Args)]
pub struct Arguments {
    /// LLVM IR; none, or -, is standard input
    #[arg(value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub inputs: Vec<PathBuf>,
    /// Where to write [default: standard output]
    #[arg(short, value_name = "OUT", conflicts_with = "out_dir")]
    pub output: Option<PathBuf>,
    /// Write NAME.s, NAME.o and so on into this folder
    #[arg(long, value_name = "DIR")]
    pub out_dir: Option<PathBuf>,
    /// Assembly, a relocatable object, a loadable code object, the bare code, or nothing
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    filetype: FileType,
    /// How many files to compile at once [default: one for each core]
    #[arg(short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Report each function's size, registers and occupancy
    #[arg(long, value_name = "FORM", num_args = 0..=1, require_equals = true, default_missing_value = "table")]
    stats: Option<StatsForm>,
    /// Report the time spent in each pass
    #[arg(long)]
    time_passes: bool,
    /// Show each instruction's bytes in the assembly
    #[arg(long)]
    show_mc_encoding: bool,
    /// Read machine IR, run only these passes, and print machine IR
    #[arg(long, value_name = "PASSES", value_delimiter = ',', conflicts_with_all = ["stop_after", "filetype"])]
    run_pass: Vec<Pass>,
    /// Print the machine IR as this pass leaves it, in place of code
    #[arg(long, value_name = "PASS", conflicts_with = "filetype")]
    stop_after: Option<Pass>,
    /// Print the machine IR after every pass, on standard error
    #[arg(long)]
    print_after_all: bool,
    #[command(flatten)]
    code: CodeFlags,
}

impl Arguments {
    pub fn options(&self) -> Result<Options, rgcn::Error> {
        let mut options = self.code.options()?;
        options.format = self.file_type().0;
        options.run_passes.clone_from(&self.run_pass);
        options.stop_after = self.stop_after;
        options.print_after_all = self.print_after_all;
        options.time_passes = self.time_passes;
        options.show_encoding = self.show_mc_encoding;
        Ok(options)
    }

    /// The format, and the extension of its files.
    fn file_type(&self) -> (Format, &'static str) {
        let is_machine_ir = self.stop_after.is_some() || !self.run_pass.is_empty();
        if is_machine_ir { (Format::Assembly, "mir") } else { self.filetype.format() }
    }

    /// The file to write for each input. There are none if the output goes to a stream.
    fn output_files(&self) -> Result<Vec<PathBuf>> {
        let usage = |message: &str| bail!(UsageError(message.to_owned()));
        let is_text = self.filetype == FileType::Asm;
        match (&self.out_dir, self.output.as_ref().filter(|path| !files::is_standard(path))) {
            _ if self.filetype == FileType::Null => Ok(Vec::new()),
            (Some(folder), _) => self.files_in(folder),
            (None, output) if self.inputs.len() > 1 && (output.is_some() || !is_text) => {
                usage("several inputs need --out-dir")
            }
            (None, Some(path)) => {
                files::protect_inputs(&self.inputs, [path.as_path()])?;
                Ok(vec![path.clone()])
            }
            (None, None) if !is_text => files::refuse_terminal(Path::new("-")).map(|()| Vec::new()),
            (None, None) => Ok(Vec::new()),
        }
    }

    fn files_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut sources = HashMap::with_capacity(self.inputs.len());
        let mut outputs = Vec::with_capacity(self.inputs.len());
        for input in &self.inputs {
            let stem = input
                .file_stem()
                .filter(|_| !files::is_standard(input))
                .unwrap_or("stdin".as_ref());
            let output = folder.join(stem).with_added_extension(self.file_type().1);
            if let Some(other) = sources.insert(stem, input) {
                let [other, input, output] = [other, input, &output].map(|path| path.display());
                bail!(UsageError(format!("{other} and {input} would both be written to {output}")));
            }
            outputs.push(output);
        }
        files::create_folder(folder)?;
        if !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            files::protect_inputs(&self.inputs, outputs.iter().map(PathBuf::as_path))?;
        }
        Ok(outputs)
    }
}

/// Small files are read, compiled and written this many at a time, and only up to this many bytes.
/// The operating system and the compiler then push each other out of the caches less often.
const GROUP_FILES: usize = 8;
const GROUP_BYTES: usize = 64 << 10;

#[derive(Default)]
struct Worker {
    compiler: Compiler,
    sources: [Vec<u8>; GROUP_FILES],
}

/// What is left to print of one input.
struct Report {
    status: Status,
    output: Vec<u8>,
    messages: String,
    outcomes: Vec<Outcome>,
}

impl Report {
    fn failure(status: Status, messages: String, error: String) -> Self {
        Self { status, output: Vec::new(), messages, outcomes: vec![Outcome::Failed { error }] }
    }

    /// Moves the output, if there is one, into a file.
    fn write_to(&mut self, file: &Path) {
        if self.status == Status::Done
            && let Err(error) = files::write(file, &std::mem::take(&mut self.output))
        {
            *self = Self::from(error);
        }
    }
}

impl From<anyhow::Error> for Report {
    fn from(error: anyhow::Error) -> Self {
        Self::failure(Status::Failed, format!("rgcn: error: {error:#}\n"), format!("{error:#}"))
    }
}

impl Worker {
    fn compile_group(
        &mut self,
        jobs: &mut batch::Jobs,
        inputs: &[PathBuf],
        options: &Options,
    ) -> Vec<(usize, Report)> {
        let (mut read, mut bytes) = (Vec::with_capacity(GROUP_FILES), 0);
        for (source, index) in self.sources.iter_mut().zip(jobs) {
            read.push((index, files::read_into(&inputs[index], source)));
            bytes += source.len();
            if bytes >= GROUP_BYTES {
                break;
            }
        }
        let compile = |((index, read), source): ((usize, Result<()>), &Vec<u8>)| match read {
            Ok(()) => (index, compile(&mut self.compiler, &inputs[index], source, options)),
            Err(error) => (index, Report::from(error)),
        };
        read.into_iter().zip(&self.sources).map(compile).collect()
    }
}

fn compile(compiler: &mut Compiler, input: &Path, source: &[u8], options: &Options) -> Report {
    let output = match compiler.compile(source, options) {
        Ok(output) => output,
        Err(error) => {
            let message = error.render(&files::name(input), source);
            return Report::failure(Status::from(&error), message, error.to_string());
        }
    };
    let warning = |text| format!("{}: warning: {text}\n", files::name(input));
    Report {
        status: Status::Done,
        output: output.bytes,
        messages: output.warnings.iter().map(warning).chain([output.dumps]).collect(),
        outcomes: output.functions.into_iter().map(Outcome::Compiled).collect(),
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (inputs, options) = (&arguments.inputs, arguments.options()?);
    let outputs = arguments.output_files()?;
    let (mut status, mut records) = (Status::Done, Vec::new());
    let work = |worker: &mut Worker, jobs: &mut batch::Jobs| {
        let mut reports = worker.compile_group(jobs, inputs, &options);
        for (index, report) in &mut reports {
            if let Some(file) = outputs.get(*index) {
                report.write_to(file);
            }
        }
        reports
    };
    let workers = batch::run_in_groups(inputs.len(), arguments.jobs, work, |report, progress| {
        status = status.max(report.status);
        if arguments.stats.is_some() {
            let record = |outcome| Record {
                file: files::name(&inputs[progress.done()]).into_owned(),
                outcome,
            };
            records.extend(report.outcomes.into_iter().map(record));
        }
        if report.messages.is_empty() && report.output.is_empty() {
            return Ok(());
        }
        progress.hide();
        files::complain(&report.messages);
        files::print(&report.output)
    })?;

    if let Some(form) = arguments.stats {
        let text = match form {
            StatsForm::Table => stats::table(&records)?,
            StatsForm::Json => stats::json(&records)?,
        };
        // Statistics keep out of the way of code on standard output.
        match outputs.is_empty() && options.format != Format::Null {
            true => files::complain(&text),
            false => files::print(text.as_bytes())?,
        }
    }
    if arguments.time_passes {
        let mut timings = Timings::default();
        workers.iter().for_each(|worker| timings.merge(worker.compiler.timings()));
        files::complain(&timings.to_string());
    }
    Ok(status)
}
