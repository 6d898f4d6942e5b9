//! Assembly text, to each kind of output.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut options = rgcn_fuzz::options(input);
    options.show_encoding = true;
    rgcn_fuzz::expect_no_bug(rgcn::assemble(input, &options), input);
});
