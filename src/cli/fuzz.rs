//! `rgcn fuzz`: verifies generated programs, and shrinks those that fail.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rgcn::{Compiler, Format, FpContract, Options};
use rgcn_frontend::{Attributes, Location, Module};
use rgcn_sim::Object;
use rgcn_sim::generate::Program;
use rgcn_sim::verify::{self, Verdict, Verifier};

use crate::flags::CodeFlags;
use crate::{Status, batch, files};

/// Without `-mcpu`, each seed picks one of these processors and wave sizes.
const TARGETS: [(&str, u32); 17] = [
    ("gfx600", 64),
    ("gfx704", 64),
    ("gfx803", 64),
    ("gfx810", 64),
    ("gfx900", 64),
    ("gfx906", 64),
    ("gfx1010", 32),
    ("gfx1010", 64),
    ("gfx1030", 32),
    ("gfx1030", 64),
    ("gfx1100", 32),
    ("gfx1100", 64),
    ("gfx1102", 32),
    ("gfx1150", 32),
    ("gfx1150", 64),
    ("gfx1200", 32),
    ("gfx1200", 64),
];

#[derive(Args)]
pub struct Arguments {
    /// How many programs
    #[arg(long, value_name = "N", default_value_t = 1000)]
    count: usize,
    /// The seed of the first. Each later one has the next
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write each failing program here, as SEED.ll
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Report failures as they are, which is much quicker
    #[arg(long)]
    no_shrink: bool,
    /// Only print the programs
    #[arg(long)]
    print: bool,
    /// How many programs to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    code: CodeFlags,
}

/// One seed, and what it is compiled for.
struct Case {
    seed: u64,
    options: Options,
    target: rgcn_isa::Target,
}

impl Case {
    fn new(seed: u64, mut options: Options) -> Result<Case> {
        if options.target.cpu().is_none() {
            let (cpu, lanes) = TARGETS[(seed % TARGETS.len() as u64) as usize];
            options.target = options
                .target
                .with_fallback_cpu(cpu)?
                .with_features(&format!("+wavefrontsize{lanes}"));
        }
        let target = options.target.resolve(
            &Module::default(),
            &Attributes::default(),
            Location::NONE,
            &mut Vec::new(),
        )?;
        Ok(Case { seed, options, target })
    }

    /// The program as a test that `rgcn check` can run.
    fn as_test(&self, program: &Program) -> String {
        let (cpu, lanes) = (self.target.name(), self.target.wave_size());
        format!("; RUN: rgcn verify %s -mcpu={cpu} -mattr=+wavefrontsize{lanes}\n{program}")
    }

    fn verify(&self, compiler: &mut Compiler, program: &Program) -> Result<Verdict> {
        let source = self.as_test(program);
        let object = Object::load(&compiler.compile(&source, &self.options)?.bytes)?;
        let module = rgcn_frontend::parse(source.as_bytes())?;
        let contracts = self.options.fp_contract == FpContract::Fast;
        let options = verify::Options { contracts, trials: 2, attempts: 5, ..Default::default() };
        let verifier =
            Verifier { module: &module, source: source.as_bytes(), object: &object, options };
        let id = module.definitions().next().expect("a program has a function");
        let target = self.options.target.resolve(
            &module,
            &module[id].attributes,
            Location::NONE,
            &mut Vec::new(),
        )?;
        Ok(verifier.verify(id, target).verdict)
    }

    fn judge(&self, compiler: &mut Compiler, program: &Program) -> Verdict {
        self.verify(compiler, program)
            .unwrap_or_else(|error| Verdict::Failed(format!("it does not compile: {error:#}")))
    }

    /// The verdict, and the smallest program that fails in the same way.
    fn run(&self, compiler: &mut Compiler, shrinks: bool) -> (Verdict, Program) {
        let program = Program::generate(self.seed, &self.target);
        let verdict = self.judge(compiler, &program);
        let Verdict::Failed(message) = &verdict else { return (verdict, program) };
        if !shrinks {
            return (verdict, program);
        }
        let is_wrong_value = |message: &str| message.contains("\n  in lane");
        let kind = |message: &str| {
            if is_wrong_value(message) {
                String::new()
            } else {
                message.chars().filter(|c| !c.is_ascii_digit()).take(32).collect()
            }
        };
        let program = program.shrink(|smaller| matches!(self.judge(compiler, smaller), Verdict::Failed(new) if kind(&new) == kind(message)));
        (self.judge(compiler, &program), program)
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let mut options = arguments.code.options()?;
    (options.format, options.verify_machine_code, options.verify_allocation) =
        (Format::Object, true, true);
    let case = |index: usize| Case::new(arguments.seed.wrapping_add(index as u64), options.clone());
    if arguments.print {
        for case in (0..arguments.count).map(case) {
            let case = case?;
            files::print(case.as_test(&Program::generate(case.seed, &case.target)).as_bytes())?;
        }
        return Ok(Status::Done);
    }

    let [mut passed, mut failed, mut skipped] = [0; 3];
    let work = |compiler: &mut Compiler, index| {
        case(index).map(|case| (case.run(compiler, !arguments.no_shrink), case))
    };
    batch::run(arguments.count, arguments.jobs, work, |outcome, progress| {
        let ((verdict, program), case) = outcome?;
        match verdict {
            Verdict::Passed => passed += 1,
            Verdict::Skipped(_) => skipped += 1,
            Verdict::Failed(message) => {
                failed += 1;
                progress.hide();
                files::print(
                    format!(
                        "FAIL seed {}, {} wave{}: {message}\n",
                        case.seed,
                        case.target.name(),
                        case.target.wave_size()
                    )
                    .as_bytes(),
                )?;
                match &arguments.out_dir {
                    Some(folder) => {
                        std::fs::create_dir_all(folder)?;
                        files::write(
                            &folder.join(format!("{}.ll", case.seed)),
                            case.as_test(&program).as_bytes(),
                        )?;
                    }
                    None if !arguments.no_shrink => {
                        files::print(case.as_test(&program).as_bytes())?
                    }
                    None => {}
                }
            }
        }
        Ok(())
    })?;
    files::print(format!("{passed} passed, {failed} failed, {skipped} skipped\n").as_bytes())?;
    Ok(if failed > 0 { Status::Failed } else { Status::Done })
}
