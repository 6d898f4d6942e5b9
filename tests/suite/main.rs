mod api;
mod command;
mod execution;
mod manual;
mod shapes;
mod spills;

use std::path::Path;
use std::process::{Command, Output};

/// Runs the command in `folder`.
fn rgcn(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rgcn"));
    command.current_dir(folder).args(arguments.split_whitespace()).output().unwrap()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[test]
fn every_run_line_under_tests_passes() {
    let output = rgcn(Path::new(env!("CARGO_MANIFEST_DIR")), "check --no-skips tests");
    assert!(output.status.success(), "{}{}", text(&output.stdout), text(&output.stderr));
}
