//! `cargo bench [FILTER]` times each way into rgcn, and checks that hostile programs scale linearly.
//! With `-- --write FOLDER` it only writes those programs out.
//! inkwell is timed with the feature `llvm`, and C if `pkg-config` finds the library.

mod service;
mod shapes;
mod ways;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use peak_alloc::PeakAlloc;
use rgcn::{Compiler, Options, Target};

use crate::shapes::{SHAPES, Shape};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const CPU: &str = "gfx1010";
const SIZES: [usize; 3] = [3_000, 30_000, 300_000];
/// The most that ten times the input should cost.
const MOST_GROWTH: f64 = 13.0;

/// The shortest of several runs, which is the one least disturbed.
fn best_time(mut run: impl FnMut() -> Result<()>) -> Result<Duration> {
    let (begun, mut best, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < 2 || begun.elapsed() < Duration::from_millis(300) {
        let start = Instant::now();
        run()?;
        (best, runs) = (best.min(start.elapsed()), runs + 1);
    }
    Ok(best)
}

/// Milliseconds and MiB of heap, for a fresh compiler.
fn cost(source: &str, options: &Options) -> Result<[f64; 2]> {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    let time = best_time(|| Ok(Compiler::new().compile(source, options).map(drop)?))?;
    Ok([time.as_secs_f64() * 1e3, (HEAP.peak_usage() - before) as f64 / f64::from(1 << 20)])
}

fn scaling(shape: &Shape, options: &Options) -> Result<()> {
    let costs = SIZES
        .iter()
        .map(|&size| cost(&(shape.generate)(size), options))
        .collect::<Result<Vec<_>>>()?;
    let growth = |which: usize| {
        costs.windows(2).map(|pair| pair[1][which] / pair[0][which]).fold(0.0, f64::max)
    };
    let cells: String =
        costs.iter().map(|[time, memory]| format!("{time:9.1} ms{memory:7.1} MiB")).collect();
    let verdict = if growth(0).max(growth(1)) > MOST_GROWTH { "  too steep" } else { "" };
    println!("{:20}{cells}{:8.1}x{:6.1}x{verdict}", shape.name, growth(0), growth(1));
    Ok(())
}

fn write_shapes(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    for (shape, size) in SHAPES.iter().flat_map(|shape| SIZES.map(|size| (shape, size))) {
        std::fs::write(folder.join(format!("{}-{size}.ll", shape.name)), (shape.generate)(size))?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let filter = match &arguments[..] {
        [flag, folder] if flag == "--write" => return write_shapes(Path::new(folder)),
        other => other.first().map_or("", String::as_str),
    };
    let options = Options::new(Target::new(CPU)?);
    ways::run(filter, &options)?;
    if "threads".contains(filter) {
        service::threads(&options)?;
    }
    if "endurance".contains(filter) {
        service::endurance(&options)?;
    }
    println!(
        "\nTime and peak heap for about {SIZES:?} instructions, and their steepest growth for ten times the input"
    );
    SHAPES
        .iter()
        .filter(|shape| shape.name.contains(filter))
        .try_for_each(|shape| scaling(shape, &options))
}
