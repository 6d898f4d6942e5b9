//! Runs chosen passes on machine IR in its text form.

use rgcn_frontend::{Attributes, Diagnostic, Location, Module};
use rgcn_isa::Target;
use rgcn_mir::text::{self, Listing, Originals};
use rgcn_mir::{Code, DeadCode, Function, Liveness};
use rgcn_regalloc::Allocator;
use rgcn_sched::{Finisher, Scheduler};

use crate::pass::Dumps;
use crate::{Error, ErrorKind, Options, Output, Pass};

pub fn run(source: &[u8], options: &Options) -> Result<Output, Error> {
    let source = std::str::from_utf8(source).map_err(|error| {
        Error::input(Diagnostic::new(
            Location(error.valid_up_to() as u32),
            "this is not UTF-8 text",
        ))
    })?;
    if options.run_passes.contains(&Pass::Select) {
        return Err(Error::new(
            ErrorKind::Options,
            "`select` reads LLVM IR: stop after it instead",
        ));
    }
    let mut output = Output::default();
    let target = options.target.clone().with_fallback_cpu("gfx600")?;
    let target = target.resolve(
        &Module::default(),
        &Attributes::default(),
        Location::NONE,
        &mut output.warnings,
    )?;

    let mut dumps = Dumps::new(options);
    for listing in text::parse(source).map_err(Error::input)? {
        dumps.begin_function(&listing.name);
        let body = run_on(&listing, target, options, &mut dumps);
        let body = body.map_err(|error| Error::input(error.or_at(listing.location())))?;
        output.bytes.extend(text::document(&listing.name, body).bytes());
    }
    output.dumps = dumps.all;
    Ok(output)
}

/// A function with virtual registers is allocated as soon as a pass needs physical ones.
fn run_on(
    listing: &Listing,
    target: Target,
    options: &Options,
    dumps: &mut Dumps,
) -> Result<String, Diagnostic> {
    let passes = &options.run_passes[..];
    let (early, late) =
        passes.split_at(passes.iter().take_while(|&&pass| pass < Pass::Allocate).count());
    let (mut code, originals) = if passes[0] <= Pass::Allocate || listing.has_virtual_registers() {
        let mut function = listing.to_function(target)?;
        for &pass in early {
            run_early(pass, &mut function);
            _ = dumps.after(pass, &function);
        }
        if late.is_empty() {
            return Ok(function.to_string());
        }
        let mut code = Code::new(target);
        let liveness = liveness_of(&function);
        Allocator::default().allocate(&mut function, &liveness, &mut code, true)?;
        rgcn_emit::inline::expand(&mut code, rgcn_sched::seam)?;
        (code, Originals::default())
    } else {
        listing.to_code(target)?
    };

    for &pass in late {
        run_late(pass, &mut code)?;
        _ = dumps.after(pass, &code);
    }
    Ok(code.display_with(&originals).to_string())
}

fn liveness_of(function: &Function) -> Liveness {
    let mut liveness = Liveness::default();
    liveness.compute(function);
    liveness
}

fn run_early(pass: Pass, function: &mut Function) {
    if pass == Pass::DeadCode {
        DeadCode::default().remove(function);
    } else {
        let mut liveness = liveness_of(function);
        Scheduler::default().run(function, &mut liveness);
    }
}

fn run_late(pass: Pass, code: &mut Code) -> Result<(), Diagnostic> {
    let mut finisher = Finisher::default();
    let refusal = |why: &str| Diagnostic::new(Location::NONE, why);
    match pass {
        Pass::Select | Pass::DeadCode | Pass::Schedule => {
            return Err(Diagnostic::new(
                Location::NONE,
                format!("`{pass}` cannot follow register allocation"),
            ));
        }
        Pass::Allocate => {}
        Pass::Modes => rgcn_wqm::switch_modes_alone(code).map_err(refusal)?,
        Pass::Tidy => rgcn_wqm::tidy_alone(code).map_err(refusal)?,
        Pass::Reorder => finisher.reorder(code, true),
        Pass::Waits => finisher.insert_waits(code),
        Pass::Hazards => finisher.fix_hazards(code),
        Pass::Clauses => finisher.form_clauses(code),
        Pass::Delays => finisher.insert_delays(code),
    }
    Ok(())
}
