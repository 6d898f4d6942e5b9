mod api;
mod command;
mod execution;
mod inputs;
mod limits;
mod manual;
mod names;
mod shapes;
mod spills;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Runs the command in `folder`.
fn rgcn(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rgcn"));
    command.current_dir(folder).args(arguments.split_whitespace()).output().unwrap()
}

/// Runs the command from a shell that has first run `setup`, such as a `ulimit`.
#[cfg(target_os = "linux")]
fn rgcn_after(setup: &str, folder: &Path, arguments: &str) -> Output {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{setup}; exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_rgcn")]);
    shell.current_dir(folder).output().unwrap()
}

fn folder_with(name: &str, files: &[(&str, &str)]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    for (name, contents) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), contents).unwrap();
    }
    folder
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[test]
fn every_run_line_under_tests_passes() {
    let output = rgcn(Path::new(env!("CARGO_MANIFEST_DIR")), "check --no-skips tests");
    assert!(output.status.success(), "{}{}", text(&output.stdout), text(&output.stderr));
}
