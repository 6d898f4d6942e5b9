//! Runs the commands and the test files that the manual shows. Its Rust is run as doctests, and
//! its `sh` blocks, which need other tools, by `.ci/checks/manual.sh`.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{folder_with, rgcn, text};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(Path::new(ROOT).join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
}

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let paths = ["", "docs"].into_iter().flat_map(files_in);
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

/// Runs each line that starts with `$`. The lines after it must come in its output, in order.
fn run_console(block: &str, folder: &Path) {
    let programs = Path::new(env!("CARGO_BIN_EXE_rgcn")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    for session in format!("\n{block}").split("\n$ ").skip(1) {
        let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
        let mut shell = Command::new("sh");
        let output = shell.args(["-c", command]).env("PATH", &path).current_dir(folder).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{command}: {output:?}");
        let printed = text(&output.stdout);
        let mut lines = printed.lines().map(words);
        for expected in shown.lines().map(words).filter(|line| line != "...") {
            assert!(lines.any(|line| line == expected), "{command}: no `{expected}` in\n{printed}");
        }
    }
}

#[test]
fn every_block_of_the_manual_works() {
    let folder = folder_with("manual", &[]);
    for inputs in ["examples", "tests/emit"] {
        fs::create_dir_all(folder.join(inputs)).unwrap();
        for file in files_in(inputs) {
            fs::copy(&file, folder.join(inputs).join(file.file_name().unwrap())).unwrap();
        }
    }
    let mut count = 0;
    for (path, page) in pages() {
        assert!(!page.contains("\n\n    "), "{}: an indented block is not run", path.display());
        for block in page.split("```").skip(1).step_by(2) {
            match block.split_once('\n').unwrap() {
                ("console", commands) => run_console(commands, &folder),
                ("llvm" | "asm", test) => {
                    fs::write(folder.join("shown"), test).unwrap();
                    let output = rgcn(&folder, "check --no-skips shown");
                    assert!(output.status.success(), "{}: {output:?}", path.display());
                }
                ("rust", _) if path.ends_with("embedding.md") || path.ends_with("README.md") => {}
                ("sh" | "text", _) => {}
                (language, _) => panic!("{}: nothing runs a `{language}` block", path.display()),
            }
            count += 1;
        }
    }
    assert!(count >= 15);
}

#[test]
fn every_link_and_every_path_in_the_manual_leads_somewhere() {
    for (path, page) in pages() {
        let links = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.contains("://")) {
            assert!(path.with_file_name(link).exists(), "{}: {link}", path.display());
        }
        let is_in_tree = |word: &&str| {
            let top = word.split_once('/').map_or("..", |(top, _)| top);
            !["..", "", "target"].contains(&top)
                && !word.contains([' ', '*', '{'])
                && Path::new(ROOT).join(top).is_dir()
        };
        for word in page.split('`').filter(is_in_tree) {
            assert!(Path::new(ROOT).join(word).exists(), "{}: {word}", path.display());
        }
    }
}
