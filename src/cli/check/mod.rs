//! `rgcn check`: runs the RUN lines of test files.

mod tools;

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use rgcn_check::bless::{self, Sample};
use rgcn_check::script::{self, Command, Destination, Paths, Pipeline, Run};

use self::tools::Verdict;
use crate::sandbox::Sandbox;
use crate::{Status, batch, files};

#[derive(Args)]
pub struct Arguments {
    /// Test files, or folders to search for .ll, .mir and .s files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// First rewrite the checks from today's output
    #[arg(long)]
    bless: bool,
    /// Fail if a RUN line cannot be honoured
    #[arg(long)]
    no_skips: bool,
    /// How many files to run at once [default: one for each core]
    #[arg(short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let tests = find_tests(&arguments.paths)?;
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    let work = |(): &mut (), index: usize| {
        let verdicts = run_file(&tests[index], arguments.bless);
        (index, verdicts.unwrap_or_else(|error| vec![(1, Verdict::Failed(format!("{error:#}\n")))]))
    };
    batch::run(tests.len(), arguments.jobs, work, |(index, verdicts), progress| {
        for (line, verdict) in verdicts {
            let place = format!("{}:{line}", tests[index].path.display());
            let (count, report) = match verdict {
                Verdict::Passed => (&mut passed, String::new()),
                Verdict::Failed(log) => (&mut failed, format!("FAIL {place}\n{log}")),
                Verdict::Skipped(reason) => (&mut skipped, format!("SKIP {place}: {reason}\n")),
            };
            *count += 1;
            if !report.is_empty() {
                progress.hide();
                files::print(report.as_bytes())?;
            }
        }
        Ok(())
    })?;
    if passed + failed == 0 {
        files::complain("rgcn: error: no RUN line ran\n");
    }
    files::print(format!("{passed} passed, {failed} failed, {skipped} skipped\n").as_bytes())?;
    let is_good = passed > 0 && failed == 0 && !(arguments.no_skips && skipped > 0);
    Ok(if is_good { Status::Done } else { Status::Failed })
}

struct Test {
    path: PathBuf,
    /// A file that was only found in a folder may be an input of other tests.
    is_named: bool,
}

fn find_tests(paths: &[PathBuf]) -> Result<Vec<Test>> {
    let (mut folders, named): (Vec<PathBuf>, Vec<PathBuf>) =
        paths.iter().cloned().partition(|path| path.is_dir());
    let mut tests: Vec<Test> =
        named.into_iter().map(|path| Test { path, is_named: true }).collect();
    while let Some(folder) = folders.pop() {
        for entry in
            folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?
        {
            let entry = entry?;
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                folders.push(path);
            } else if path
                .extension()
                .is_some_and(|extension| ["ll", "mir", "s"].iter().any(|known| extension == *known))
            {
                tests.push(Test { path, is_named: false });
            }
        }
    }
    tests.sort_by(|a, b| a.path.cmp(&b.path));
    tests.dedup_by(|a, b| a.path == b.path);
    Ok(tests)
}

/// The verdict on each RUN line, with its number.
fn run_file(test: &Test, bless: bool) -> Result<Vec<(usize, Verdict)>> {
    if bless {
        bless_file(&test.path)?;
    }
    let runs = read_runs(&test.path, &String::from_utf8_lossy(&files::read(&test.path)?));
    if runs.is_empty() && test.is_named {
        return Ok(vec![(1, Verdict::Skipped("the file has no RUN line".to_owned()))]);
    }
    let mut sandbox = Sandbox::default();
    let judge = |run: Run| match run.pipelines {
        Ok(pipelines) => (run.line, run_line(&pipelines, &mut sandbox)),
        Err(reason) => (run.line, Verdict::Skipped(reason)),
    };
    Ok(runs.into_iter().map(judge).collect())
}

fn read_runs(path: &Path, text: &str) -> Vec<Run> {
    let file = path.to_string_lossy();
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    script::runs(
        text,
        &Paths {
            file: &file,
            folder: &folder.to_string_lossy(),
            temporary: &format!("{file}.tmp"),
        },
    )
}

fn run_line(pipelines: &[Pipeline], sandbox: &mut Sandbox) -> Verdict {
    let mut verdicts = pipelines.iter().map(|pipeline| run_pipeline(pipeline, sandbox));
    verdicts.find(|verdict| *verdict != Verdict::Passed).unwrap_or(Verdict::Passed)
}

/// Leaves the output of the last command in the sandbox.
fn run_pipeline(commands: &[Command], sandbox: &mut Sandbox) -> Verdict {
    sandbox.output.clear();
    for command in commands {
        sandbox.input = std::mem::take(&mut sandbox.output);
        sandbox.errors.clear();
        let joins_pipe = command.errors == Destination::Pipe;
        sandbox.merges_errors = match &command.output {
            Destination::File(_) => command.errors == command.output,
            _ => joins_pipe,
        };
        let verdict = tools::run(command, sandbox);
        if verdict != Verdict::Passed {
            return verdict;
        }
        if let Destination::File(path) = &command.errors {
            sandbox.files.insert(path.into(), std::mem::take(&mut sandbox.errors));
        }
        if let Destination::File(path) = &command.output {
            sandbox.files.insert(path.into(), std::mem::take(&mut sandbox.output));
        }
        if joins_pipe {
            sandbox.output.append(&mut sandbox.errors);
        }
    }
    Verdict::Passed
}

/// Rewrites the checks of the lines that pipe a successful compile into FileCheck. Checks on
/// errors, and those that other lines share, are the author's.
fn bless_file(path: &Path) -> Result<()> {
    let text = String::from_utf8(files::read(path)?).context("only a UTF-8 file can be blessed")?;
    let (mut samples, mut reserved, mut sandbox) = (Vec::new(), Vec::new(), Sandbox::default());
    for pipeline in
        read_runs(path, &text).into_iter().filter_map(|run| run.pipelines.ok()).flatten()
    {
        let Some((flags, sources)) = tools::split_file_check(&pipeline) else {
            run_pipeline(&pipeline, &mut sandbox);
            continue;
        };
        let is_plain = pipeline
            .iter()
            .all(|command| !command.is_negated && command.errors != Destination::Pipe);
        let reads_pipe = !sources.is_empty()
            && flags.input_file.is_none()
            && Path::new(&flags.check_file) == path;
        if is_plain && reads_pipe && run_pipeline(sources, &mut sandbox) == Verdict::Passed {
            let output = String::from_utf8_lossy(&sandbox.output).into_owned();
            samples.push(Sample { prefixes: flags.prefixes, output });
        } else {
            reserved.extend(flags.prefixes);
        }
    }
    while let Some(index) = samples
        .iter()
        .position(|sample| sample.prefixes.iter().any(|prefix| reserved.contains(prefix)))
    {
        reserved.extend(samples.remove(index).prefixes);
    }
    let comment =
        if path.extension().is_some_and(|extension| extension == "mir") { "#" } else { ";" };
    let blessed = bless::rewrite(&text, &samples, comment).map_err(|reason| anyhow!(reason))?;
    if samples.is_empty() || blessed == text {
        Ok(())
    } else {
        files::write(path, blessed.as_bytes())
    }
}
