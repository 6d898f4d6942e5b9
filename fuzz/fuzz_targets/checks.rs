//! A test file: its RUN lines, and its checks held against the file itself.
#![no_main]

use rgcn_check::{Flags, check, script};

libfuzzer_sys::fuzz_target!(|text: &str| {
    script::runs(text, &script::Paths { file: "test.ll", folder: ".", temporary: "test.tmp" });
    let arguments = ["--check-prefixes=CHECK,GCN", "--allow-unused-prefixes"];
    drop(check(text, text, &Flags::parse(arguments).expect("the flags are valid")));
});
