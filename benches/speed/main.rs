//! `cargo bench -- [FILTER [CPU]]` times each way into rgcn, and checks that hostile programs scale
//! linearly on the processor. With `-- --write FOLDER` it only writes those programs out.
//! inkwell is timed with the feature `llvm`, and C if `pkg-config` finds the library.

mod service;
mod shapes;
mod ways;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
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

/// Prints the milliseconds and the MiB of heap that one compile of a shape takes.
fn compile_once(name: &str, size: usize, options: &Options) -> Result<()> {
    let shape = SHAPES.iter().find(|shape| shape.name == name).context("no such shape")?;
    let source = (shape.generate)(size);
    let (before, start) = (HEAP.current_usage(), Instant::now());
    HEAP.reset_peak_usage();
    Compiler::new().compile(source, options)?;
    let mebibytes = (HEAP.peak_usage() - before) as f64 / f64::from(1 << 20);
    println!("{} {mebibytes}", start.elapsed().as_secs_f64() * 1e3);
    Ok(())
}

/// The best of three compiles. Each has a process of its own, so that every size pays for its pages.
fn cost(shape: &Shape, size: usize, cpu: &str) -> Result<[f64; 2]> {
    let mut best = [f64::MAX; 2];
    for _ in 0..3 {
        let mut command = Command::new(std::env::current_exe()?);
        let output = command.args(["--once", shape.name, &size.to_string(), cpu]).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        for (best, figure) in
            best.iter_mut().zip(str::from_utf8(&output.stdout)?.split_whitespace())
        {
            *best = best.min(figure.parse()?);
        }
    }
    Ok(best)
}

fn scaling(shape: &Shape, cpu: &str) -> Result<()> {
    let costs = SIZES.iter().map(|&size| cost(shape, size, cpu)).collect::<Result<Vec<_>>>()?;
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
        [flag, name, size, cpu] if flag == "--once" => {
            return compile_once(name, size.parse()?, &Options::new(Target::new(cpu)?));
        }
        other => other.first().map_or("", String::as_str),
    };
    let scaling_cpu = arguments.get(1).map_or(CPU, String::as_str);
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
        .try_for_each(|shape| scaling(shape, scaling_cpu))
}
