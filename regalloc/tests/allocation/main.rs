//! Allocation with its checker on.

mod generate;

use rgcn_isa::Target;
use rgcn_mir::{Code, DeadCode, Limits, Liveness, text};
use rgcn_regalloc::Allocator;

use generate::Generator;

/// `RGCN_SEEDS` asks for a longer run.
#[test]
fn random_functions_keep_their_values_within_their_limits() {
    let seeds = std::env::var("RGCN_SEEDS").map_or(180, |seeds| seeds.parse().unwrap());
    let (mut allocator, mut liveness, mut dead_code) =
        (Allocator::default(), Liveness::default(), DeadCode::default());
    let mut scheduler = rgcn_sched::Scheduler::default();
    let (mut spilled_sgprs, mut spilled_vgprs) = (0, 0);
    for seed in 0..seeds {
        let target = Target::new(["gfx803", "gfx900", "gfx1010", "gfx1100"][seed % 4]).unwrap();
        let limits = Limits {
            sgprs: [32, 48, 100][seed / 4 % 3],
            vgprs: [24, 40, 256][seed / 12 % 3],
            waves: 10,
        };
        let mut function = Generator::new(target, limits, seed as u64).finish();
        if seed % 7 == 0 && limits.sgprs > 64 {
            function.interface.stage = rgcn_mir::Stage::Callable;
            function.interface.callee =
                rgcn_mir::Callee { is_graphics: seed % 2 == 0, scratch_descriptor: 4 };
        }
        function.verify().unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{function}"));
        dead_code.remove(&mut function);
        liveness.compute(&function);
        if seed % 5 > 0 {
            scheduler.run(&mut function, &mut liveness);
            function.verify().unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{function}"));
        }

        let mut code = Code::new(target);
        let run = std::panic::AssertUnwindSafe(|| {
            allocator.allocate(&mut function, &liveness, &mut code, true)
        });
        let outcome = std::panic::catch_unwind(run);
        assert!(matches!(outcome, Ok(Ok(()))), "seed {seed}: {outcome:?}\n{function}");
        assert!(
            code.usage.sgprs <= limits.sgprs && code.usage.vgprs <= limits.vgprs,
            "seed {seed}"
        );
        spilled_sgprs += code.usage.spilled_sgprs;
        spilled_vgprs += code.usage.spilled_vgprs;
    }
    assert!(spilled_sgprs > 0 && spilled_vgprs > 0);
}

#[test]
fn printed_functions_read_back() {
    let read = |text: &str, target| {
        let listings = text::parse(text).unwrap();
        listings[0]
            .to_function(target)
            .unwrap_or_else(|error| panic!("{}\n{text}", error.render("mir", text.as_bytes())))
    };
    for seed in 0..24 {
        let target = Target::new(["gfx803", "gfx1100"][seed % 2]).unwrap();
        let function =
            Generator::new(target, Limits { sgprs: 48, vgprs: 32, waves: 8 }, seed as u64).finish();
        // Reading numbers the values afresh, so the second printing is the one that repeats.
        let second = text::document("f", read(&text::document("f", &function), target));
        let mut again = read(&second, target);
        assert_eq!(text::document("f", &again), second);
        let count = |function: &rgcn_mir::Function| {
            function
                .blocks
                .values()
                .flat_map(|block| &block.insts)
                .filter_map(|inst| inst.op())
                .count()
        };
        assert_eq!(count(&again), count(&function));

        let (mut liveness, mut code) = (Liveness::default(), Code::new(target));
        liveness.compute(&again);
        Allocator::default().allocate(&mut again, &liveness, &mut code, true).unwrap();
        let printed = text::document("f", &code);
        let (reread, _) = text::parse(&printed).unwrap()[0]
            .to_code(target)
            .unwrap_or_else(|error| panic!("{}", error.render("mir", printed.as_bytes())));
        assert_eq!(text::document("f", &reread), printed);
    }
}

#[test]
fn a_crowd_of_values_is_left_out_of_the_live_sets() {
    let target = Target::new("gfx900").unwrap();
    let mut function =
        Generator::new(target, Limits { sgprs: 100, vgprs: 256, waves: 10 }, 1).crowd().finish();
    let mut liveness = Liveness::default();
    liveness.compute(&function);
    assert!(liveness.stranded().len() > 500);
    Allocator::default().allocate(&mut function, &liveness, &mut Code::new(target), true).unwrap();
}
