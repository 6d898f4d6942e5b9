//! LLVM's text IR, through the reader and the whole pipeline.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let result = rgcn::Compiler::new().compile(input, &rgcn_fuzz::options(input));
    rgcn_fuzz::expect_no_bug(result, input);
});
