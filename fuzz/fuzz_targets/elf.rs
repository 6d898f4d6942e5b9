//! Objects and bare code, through the disassembler and the simulator's loader.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    rgcn_fuzz::expect_no_bug(rgcn::disassemble(input, &rgcn_fuzz::options(input).target), input);
    drop(rgcn_sim::Object::load(input));
});
