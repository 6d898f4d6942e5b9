//! Allocation with its checker on.

mod generate;

use rgcn_isa::Target;
use rgcn_mir::{Code, DeadCode, Limits, Liveness};
use rgcn_regalloc::Allocator;

use generate::Generator;

/// `RGCN_SEEDS` asks for a longer run.
#[test]
fn random_functions_keep_their_values_within_their_limits() {
    let seeds = std::env::var("RGCN_SEEDS").map_or(400, |seeds| seeds.parse().unwrap());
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
        function.verify().unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{function}"));
        dead_code.remove(&mut function);
        liveness.compute(&function);
        if seed % 5 > 0 {
            scheduler.run(&mut function, &liveness);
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
