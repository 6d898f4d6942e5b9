use std::fs;
use std::path::Path;

use crate::{folder_with, rgcn, text};

const SQUARE: &str =
    "define amdgpu_ps float @main(float %x) {\n  %y = fmul float %x, %x\n  ret float %y\n}\n";
const BROKEN: &str = "define amdgpu_ps float @main(float %x) {\n  ret float %nothing\n}\n";

fn status(folder: &Path, arguments: &str) -> i32 {
    rgcn(folder, arguments).status.code().unwrap()
}

fn read(folder: &Path, name: &str) -> String {
    text(&fs::read(folder.join(name)).unwrap())
}

#[test]
fn flags_take_one_dash_or_two_and_a_space_or_an_equals_sign() {
    let folder = folder_with("flags", &[("a.ll", SQUARE)]);
    let expected = rgcn(&folder, "a.ll -mcpu=gfx1010 -mattr=-xnack").stdout;
    assert!(text(&expected).contains("v_mul_f32"));
    assert_eq!(rgcn(&folder, "--mcpu gfx1010 -mattr -xnack -O3 a.ll -o -").stdout, expected);
}

#[test]
fn the_exit_status_tells_input_from_usage() {
    let folder = folder_with("status", &[("a.ll", SQUARE), ("broken.ll", BROKEN)]);
    assert_eq!(status(&folder, "a.ll -mcpu=gfx900"), 0);
    assert_eq!(status(&folder, "broken.ll -mcpu=gfx900"), 1);
    assert_eq!(status(&folder, "missing.ll -mcpu=gfx900"), 1);
    assert_eq!(status(&folder, "a.ll"), 2);
    assert_eq!(status(&folder, "a.ll -mcpu=gfx9999"), 2);
    assert_eq!(status(&folder, "a.ll -mcpu=gfx900 -frobnicate"), 2);
}

#[test]
fn a_failed_compile_leaves_the_output_alone() {
    let folder = folder_with("untouched", &[("broken.ll", BROKEN), ("old.s", "precious")]);
    assert_eq!(status(&folder, "broken.ll -mcpu=gfx900 -o old.s"), 1);
    assert_eq!(status(&folder, "broken.ll -mcpu=gfx900 -o new.s"), 1);
    assert_eq!(read(&folder, "old.s"), "precious");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn nothing_is_overwritten_by_accident() {
    let folder = folder_with("clashes", &[("a.ll", SQUARE), ("b/a.ll", SQUARE), ("c.s", SQUARE)]);
    assert_eq!(status(&folder, "a.ll -mcpu=gfx900 -o b/../a.ll"), 2);
    assert_eq!(status(&folder, "c.s -mcpu=gfx900 --out-dir ."), 2);
    assert_eq!(status(&folder, "a.ll b/a.ll -mcpu=gfx900 --out-dir out"), 2);
    assert_eq!(status(&folder, "a.ll c.s -mcpu=gfx900 -o out.s"), 2);
    assert_eq!(status(&folder, "as c.s -mcpu=gfx900 -o c.s"), 2);
    assert_eq!(status(&folder, "report a.ll -mcpu=gfx900 -o ./a.ll"), 2);
    assert_eq!([read(&folder, "a.ll"), read(&folder, "c.s")], [SQUARE, SQUARE]);
}

#[cfg(target_os = "linux")]
#[test]
fn nor_is_the_file_on_standard_input() {
    let folder = folder_with("redirected", &[("a.ll", SQUARE)]);
    let output = crate::rgcn_after("true", &folder, "-mcpu=gfx900 -o a.ll < a.ll");
    assert_eq!((output.status.code(), read(&folder, "a.ll").as_str()), (Some(2), SQUARE));
}

#[test]
fn one_bad_file_does_not_stop_a_batch() {
    let folder = folder_with("batch", &[("a.ll", SQUARE), ("b.ll", BROKEN), ("c.ll", SQUARE)]);
    let output = rgcn(&folder, "a.ll b.ll c.ll -mcpu=gfx1100 -filetype=obj -j2 --out-dir out");
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).starts_with("b.ll:2:13: error: `%nothing` is not defined\n"));
    assert_eq!(read(&folder, "out/a.o"), read(&folder, "out/c.o"));
    assert!(!folder.join("out/b.o").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let output = rgcn(&folder_with("full", &[("a.ll", SQUARE)]), "a.ll -mcpu=gfx900 -o /dev/full");
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("cannot write /dev/full"));
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_status_of_the_work() {
    let failing = format!("; RUN: llc < %s | FileCheck %s\n; CHECK: v_sin\n{SQUARE}");
    let folder = folder_with("pipe", &[("a.ll", &failing)]);
    for (arguments, expected) in [(["a.ll", "-mcpu=gfx900"], 0), (["check", "a.ll"], 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_rgcn"));
        let output = command.current_dir(&folder).args(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(expected), String::new()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_fails_half_way_leaves_the_old_file_and_no_other() {
    let folder = folder_with("quota", &[("a.ll", SQUARE), ("old.s", "precious")]);
    for name in ["old.s", "new.s"] {
        let arguments = format!("a.ll -mcpu=gfx900 -o {name}");
        let output = crate::rgcn_after("trap '' XFSZ; ulimit -f 1", &folder, &arguments);
        assert_eq!(output.status.code(), Some(1));
        assert!(text(&output.stderr).contains(&format!("cannot write {name}")));
    }
    assert_eq!(read(&folder, "old.s"), "precious");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_place_that_cannot_be_written_is_named() {
    let files = [("a.ll", SQUARE), ("b.ll", SQUARE), ("a.s", "s_endpgm"), ("out/a.s/x", "")];
    let folder = folder_with("unwritable", &files);
    for (arguments, expected) in [
        ("a.ll -o missing/a.s", "cannot write missing/a.s"),
        ("a.ll --out-dir a.ll/out", "cannot create a.ll/out"),
        ("a.ll b.ll --out-dir out", "cannot write out/a.s"),
        ("as a.s -o out", "cannot write out"),
        ("report a.ll -o missing/a.html", "cannot write missing/a.html"),
    ] {
        let output = rgcn(&folder, &format!("{arguments} -mcpu=gfx900"));
        assert_eq!(output.status.code(), Some(1));
        assert!(text(&output.stderr).contains(expected), "{output:?}");
    }
    assert!(read(&folder, "out/b.s").contains("v_mul_f32"));
}

#[test]
fn every_subcommand_has_help_with_examples_and_is_completed() {
    let folder = Path::new(".");
    let scripts =
        ["bash", "zsh", "fish"].map(|shell| rgcn(folder, &format!("completions {shell}")));
    for name in ["", "as", "dis", "check", "diff", "run", "verify", "fuzz", "report", "completions"]
    {
        let help = text(&rgcn(folder, &format!("{name} --help")).stdout);
        assert!(help.split_once("Examples:").unwrap().1.contains(&format!("rgcn {name}")));
        assert!(scripts.iter().all(|script| text(&script.stdout).contains(name)));
    }
    assert_eq!(text(&rgcn(folder, "--version").stdout), format!("rgcn {}\n", rgcn::VERSION));
}

#[test]
fn diff_reports_what_got_worse() {
    let folder = folder_with("diff", &[("a.ll", SQUARE)]);
    let record = |name: &str, source: &str| {
        fs::write(folder.join("a.ll"), source).unwrap();
        fs::write(
            folder.join(name),
            rgcn(&folder, "a.ll -mcpu=gfx900 -filetype=null --stats=json").stdout,
        )
        .unwrap();
    };
    record("short.json", SQUARE);
    record("long.json", &SQUARE.replace("fmul float %x,", "fdiv float 3.0,"));
    record("broken.json", BROKEN);
    assert!(
        text(&rgcn(&folder, "diff short.json long.json").stdout)
            .contains("worst for instructions:\n  1 -> ")
    );
    assert!(
        text(&rgcn(&folder, "diff short.json broken.json").stdout)
            .contains("newly failing:\n  a.ll: 2:13")
    );
    assert_eq!(status(&folder, "diff short.json long.json"), 0);
    assert_eq!(status(&folder, "diff short.json long.json --threshold 5"), 1);
    assert_eq!(status(&folder, "diff long.json short.json --threshold 0"), 0);
    assert_eq!(status(&folder, "diff short.json broken.json --threshold 100"), 1);
}

#[test]
fn check_fails_when_nothing_ran_or_on_request_when_anything_was_skipped() {
    let skipped = "; RUN: opt -S %s | FileCheck %s\n";
    let mixed = format!(
        "{skipped}; RUN: llc -global-isel=0 < %s | FileCheck %s\n; CHECK: v_mul_f32\n{SQUARE}"
    );
    let folder = folder_with("skips", &[("skipped.ll", skipped), ("mixed.ll", &mixed)]);
    assert_eq!(status(&folder, "check skipped.ll"), 1);
    assert!(
        text(&rgcn(&folder, "check mixed.ll").stdout).ends_with("1 passed, 0 failed, 1 skipped\n")
    );
    assert_eq!(
        [status(&folder, "check mixed.ll"), status(&folder, "check --no-skips mixed.ll")],
        [0, 1]
    );
}

#[test]
fn bless_shares_checks_and_touches_nothing_else() {
    let runs = [
        "gfx900 < %s | FileCheck %s -check-prefixes=ALL,OLD",
        "gfx1010 < %s | FileCheck %s -check-prefixes=ALL,NEW",
    ];
    let plain = format!(
        "; RUN: llc -mcpu={}\n; RUN: llc -mcpu={}\n; A remark.\n{SQUARE}",
        runs[0], runs[1]
    ) + "define amdgpu_ps float @mask(float %x) {\n  %c = fcmp olt float %x, 1.0\n  %y = select i1 %c, float 4.0, float %x\n  ret float %y\n}\n";
    let folder = folder_with(
        "bless",
        &[("t.ll", &plain.replace("  %y = fmul", "; ALL: stale\n  %y = fmul"))],
    );
    assert_eq!([status(&folder, "check t.ll"), status(&folder, "check --bless t.ll")], [1, 0]);
    let blessed = read(&folder, "t.ll");
    assert!(
        ["; ALL-LABEL: main:", "; OLD-LABEL: mask:", "; NEW-LABEL: mask:"]
            .iter()
            .all(|label| blessed.contains(label))
    );
    let is_check = |line: &&str| {
        *line == ";" || ["; ALL", "; OLD", "; NEW"].iter().any(|start| line.starts_with(start))
    };
    assert!(blessed.lines().filter(|line| !is_check(line)).eq(plain.lines()));
    assert_eq!(status(&folder, "check --bless t.ll"), 0);
    assert_eq!(read(&folder, "t.ll"), blessed);
}
