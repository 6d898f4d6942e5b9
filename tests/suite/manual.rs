//! Runs the commands and the test files that the manual shows. Its Rust is run as doctests.

use std::fs;
use std::path::Path;

use crate::{rgcn, text};

/// The contents of each fenced block of a language.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn every_command_in_the_manual_works() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual");
    for inputs in ["examples", "tests/emit"] {
        fs::create_dir_all(folder.join(inputs)).unwrap();
        for file in
            fs::read_dir(root.join(inputs)).unwrap().flatten().filter(|file| file.path().is_file())
        {
            fs::copy(file.path(), folder.join(inputs).join(file.file_name())).unwrap();
        }
    }
    let mut count = 0;
    for path in fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root.join("README.md")])
    {
        let page = text(&fs::read(&path).unwrap());
        let commands = blocks(&page, "console")
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("$ rgcn "));
        for command in commands {
            let (arguments, file) = command.split_once(" > ").unwrap_or((command, "output"));
            let output = rgcn(&folder, arguments);
            assert!(output.status.success(), "{}: rgcn {command}: {output:?}", path.display());
            fs::write(folder.join(file), output.stdout).unwrap();
            count += 1;
        }
        for test in blocks(&page, "llvm").filter(|block| block.contains("RUN:")) {
            fs::write(folder.join("shown.ll"), test).unwrap();
            let output = rgcn(&folder, "check --no-skips shown.ll");
            assert!(output.status.success(), "{}: {output:?}", path.display());
        }
    }
    assert!(count >= 7);
}
