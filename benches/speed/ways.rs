//! One pixel shader, small and large, through each way in and out of the library and the command.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use rgcn::builder::{Builder, Stage, Type};
use rgcn::{Compiler, Format, Module, Options};

use crate::{CPU, best_time};

/// The steps of the small and the large shader. Each takes about five instructions.
const STEPS: [u32; 2] = [10, 2_000];

pub fn shader_text(steps: u32) -> Result<String> {
    let mut text = String::from(
        "declare float @llvm.sqrt.f32(float)\ndeclare float @llvm.maxnum.f32(float, float)\n",
    );
    writeln!(text, "define amdgpu_ps float @main(float inreg %scale, float %x0, float %y0) {{")?;
    for (i, next) in (0..steps).zip(1..) {
        writeln!(
            text,
            "  %a{i} = fmul fast float %x{i}, %scale\n  %b{i} = fadd fast float %a{i}, %y{i}"
        )?;
        writeln!(text, "  %c{i} = call fast float @llvm.maxnum.f32(float %b{i}, float {i}.0)")?;
        writeln!(
            text,
            "  %x{next} = call fast float @llvm.sqrt.f32(float %c{i})\n  %y{next} = fmul fast float %b{i}, %x{i}"
        )?;
    }
    writeln!(text, "  ret float %x{steps}\n}}")?;
    Ok(text)
}

fn shader_module(steps: u32) -> Result<Module> {
    let mut builder = Builder::new(Stage::Pixel, "main");
    builder.set_fast_math(true);
    let scale = builder.uniform_parameter(Type::F32);
    let (mut x, mut y) = (builder.parameter(Type::F32), builder.parameter(Type::F32));
    for step in 0..steps {
        let a = builder.fmul(x, scale);
        let (b, floor) = (builder.fadd(a, y), builder.f32(step as f32));
        let c = builder.intrinsic("llvm.maxnum", Type::F32, &[b, floor]);
        (x, y) = (builder.intrinsic("llvm.sqrt", Type::F32, &[c]), builder.fmul(b, x));
    }
    builder.ret(&[x]);
    Ok(builder.finish()?)
}

fn command(arguments: &[&str], file: &Path) -> Result<()> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rgcn"));
    let status = command.args(arguments).arg(file).stdout(Stdio::null()).status()?;
    ensure!(status.success(), "rgcn {arguments:?} failed");
    Ok(())
}

/// The microseconds that a C program takes, if the C library is installed.
fn through_c(file: &Path) -> Result<Option<f64>> {
    let query = Command::new("pkg-config").args(["--cflags", "--libs", "rgcn"]).output();
    let Some(flags) = query.ok().filter(|answer| answer.status.success()) else { return Ok(None) };
    let (source, program) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/time.c"), file.with_extension(""));
    let mut build = Command::new("cc");
    build.args([source, "-O2", "-o"]).arg(&program);
    ensure!(build.args(str::from_utf8(&flags.stdout)?.split_whitespace()).status()?.success());
    let printed = Command::new(program).arg(CPU).arg(file).output()?.stdout;
    Ok(Some(str::from_utf8(&printed)?.parse()?))
}

#[cfg(feature = "llvm")]
fn through_inkwell(file: &Path, options: &Options) -> Result<f64> {
    let complain = |fault: inkwell::support::LLVMString| anyhow::anyhow!("{fault}");
    let (context, mut compiler) = (inkwell::context::Context::create(), Compiler::new());
    let buffer = inkwell::memory_buffer::MemoryBuffer::create_from_file(file).map_err(complain)?;
    let module = context.create_module_from_ir(buffer).map_err(complain)?;
    let compile = || Ok(compiler.compile(Module::from_inkwell(&module)?, options).map(drop)?);
    Ok(best_time(compile)?.as_secs_f64() * 1e6)
}

type Way<'a> = (&'static str, &'a mut dyn FnMut(&mut Compiler) -> Result<()>);

/// The microseconds that each way takes.
fn measure(steps: u32, filter: &str, object: &Options) -> Result<Vec<(&'static str, f64)>> {
    let (mut assembly, mut dumping, mut compiler) =
        (object.clone(), object.clone(), Compiler::new());
    assembly.format = Format::Assembly;
    dumping.target = object.target.clone().with_features("+DumpCode");
    let text = shader_text(steps)?;
    let (listing, elf) =
        (compiler.compile(&*text, &assembly)?.bytes, compiler.compile(&*text, object)?.bytes);
    let (file, cpu) =
        (Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench.ll"), format!("-mcpu={CPU}"));
    std::fs::write(
        &file,
        format!("; RUN: llc {cpu} < %s | FileCheck %s\n; CHECK: v_sqrt_f32\n{text}"),
    )?;

    let ways: [Way; 9] = [
        ("text to object", &mut |compiler| Ok(compiler.compile(&*text, object).map(drop)?)),
        ("text to assembly", &mut |compiler| Ok(compiler.compile(&*text, &assembly).map(drop)?)),
        ("text to +DumpCode", &mut |compiler| Ok(compiler.compile(&*text, &dumping).map(drop)?)),
        ("builder to shader", &mut |compiler| {
            Ok(compiler.compile_shader(shader_module(steps)?, object).map(drop)?)
        }),
        ("assemble", &mut |_| Ok(rgcn::assemble(&listing, object).map(drop)?)),
        ("disassemble", &mut |_| Ok(rgcn::disassemble(&elf, &object.target).map(drop)?)),
        ("command", &mut |_| command(&[&cpu, "-filetype=obj"], &file)),
        ("command: check", &mut |_| command(&["check"], &file)),
        ("command: verify", &mut |_| command(&["verify", &cpu], &file)),
    ];
    let wanted = ways.into_iter().filter(|(name, _)| name.contains(filter));
    let mut times = wanted
        .map(|(name, way)| Ok((name, best_time(|| way(&mut compiler))?.as_secs_f64() * 1e6)))
        .collect::<Result<Vec<_>>>()?;
    #[cfg(feature = "llvm")]
    if "inkwell to object".contains(filter) {
        times.push(("inkwell to object", through_inkwell(&file, object)?));
    }
    if "C to object".contains(filter) {
        times.extend(through_c(&file)?.map(|time| ("C to object", time)));
    }
    Ok(times)
}

pub fn run(filter: &str, options: &Options) -> Result<()> {
    println!("Microseconds for a shader of {STEPS:?} steps on {CPU}");
    let [small, large] = STEPS.map(|steps| measure(steps, filter, options));
    for ((name, small), (_, large)) in small?.into_iter().zip(large?) {
        println!("{name:20}{small:12.1}{large:12.1}");
    }
    Ok(())
}
