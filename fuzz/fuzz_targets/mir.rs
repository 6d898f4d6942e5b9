//! Machine IR, through its reader and one pass.
#![no_main]

use rgcn::Pass;

const PASSES: [Pass; 11] = [
    Pass::DeadCode,
    Pass::Modes,
    Pass::Tidy,
    Pass::Allocate,
    Pass::Waits,
    Pass::Hazards,
    Pass::Allocate,
    Pass::Reorder,
    Pass::Schedule,
    Pass::Clauses,
    Pass::Delays,
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut options = rgcn_fuzz::options(input);
    options.format = rgcn::Format::Assembly;
    options.run_passes = vec![PASSES[input.len() % PASSES.len()]];
    rgcn_fuzz::expect_no_bug(rgcn::Compiler::new().compile(input, &options), input);
});
