//! Small versions of the benchmark's hostile programs must compute the right thing.

#[path = "../../benches/speed/shapes.rs"]
mod generators;

use std::path::Path;

use crate::{rgcn, text};

#[test]
fn hostile_shapes_verify() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shapes");
    std::fs::create_dir_all(&folder).unwrap();
    let mut files = String::new();
    for shape in generators::SHAPES {
        std::fs::write(folder.join(shape.name), (shape.generate)(150)).unwrap();
        files.extend([shape.name, " "]);
    }
    for cpu in ["gfx900", "gfx1100"] {
        let output = rgcn(&folder, &format!("verify {files} -mcpu={cpu}"));
        assert!(
            text(&output.stdout).ends_with(" 0 failed, 0 skipped\n"),
            "{}{}",
            text(&output.stdout),
            text(&output.stderr)
        );
    }
}
