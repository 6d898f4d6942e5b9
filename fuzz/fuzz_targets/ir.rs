//! LLVM's text IR, through its reader and checker alone.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Err(diagnostic) = rgcn_frontend::parse(input) {
        diagnostic.render("input", input);
    }
});
