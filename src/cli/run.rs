//! `rgcn run`: runs a compute kernel on the simulator.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use clap::Args;
use rgcn::{Compiler, Format};
use rgcn_isa::Os;
use rgcn_sim::machine::{self, Strictness};
use rgcn_sim::model::float::Format as Float;
use rgcn_sim::{Argument, Dispatch, DispatchError, Object};

use crate::flags::CodeFlags;
use crate::{Status, UsageError, files};

/// The simulator keeps the history of every dword, which takes several times its size.
const LARGEST_BUFFER: usize = 1 << 28;

#[derive(Args)]
pub struct Arguments {
    /// LLVM IR or an HSA code object, or - for standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The kernel to run [default: the only one]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// How many workgroups
    #[arg(long, value_name = "X[,Y,Z]", default_value = "1", value_parser = extent)]
    groups: [u32; 3],
    /// How many work-items in each
    #[arg(long, value_name = "X[,Y,Z]", value_parser = extent)]
    group_size: [u32; 3],
    /// The next argument: in:FILE, out:BYTES:FILE, inout:FILE, or a scalar such as u32:7 or f32:1.5
    #[arg(long = "arg", value_name = "ARG")]
    arguments: Vec<Given>,
    /// Bytes of LDS for a variable of no fixed size
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    dynamic_lds: u32,
    /// Give up after this many instructions
    #[arg(long, value_name = "N", default_value_t = 200_000_000)]
    max_instructions: u64,
    /// Say how many instructions were executed
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    code: CodeFlags,
}

fn extent(text: &str) -> Result<[u32; 3], String> {
    let mut sides = [1; 3];
    for (axis, side) in text.split(',').enumerate() {
        let side = side.trim().parse().ok().filter(|&side| side > 0);
        *sides.get_mut(axis).ok_or("there are at most three dimensions")? =
            side.ok_or("each must be a positive number")?;
    }
    Ok(sides)
}

/// An argument as the command line gives it.
#[derive(Clone)]
enum Given {
    In(PathBuf),
    Out(usize, PathBuf),
    InOut(PathBuf),
    Scalar(Vec<u8>),
}

fn integer(text: &str, bits: u32, is_signed: bool) -> Option<u64> {
    let value = match text.strip_prefix("0x") {
        Some(digits) => {
            return u64::from_str_radix(digits, 16)
                .ok()
                .filter(|value| value.unbounded_shr(bits) == 0);
        }
        None => text.parse::<i128>().ok()?,
    };
    let range = if is_signed { -(1 << (bits - 1))..1 << (bits - 1) } else { 0..1 << bits };
    range.contains(&value).then_some(value as u64)
}

impl FromStr for Given {
    type Err = String;

    fn from_str(text: &str) -> Result<Given, String> {
        const FORMS: &str =
            "expected in:FILE, out:BYTES:FILE, inout:FILE, or a scalar such as u32:7 or f32:1.5";
        let (kind, rest) = text.split_once(':').ok_or(FORMS)?;
        let float =
            |format: Float| (rest.parse().ok().map(|value| format.encode(value)), format.bits());
        let (value, bits) = match kind {
            "in" => return Ok(Given::In(rest.into())),
            "inout" => return Ok(Given::InOut(rest.into())),
            "out" => {
                let (bytes, path) = rest.split_once(':').ok_or(FORMS)?;
                return Ok(Given::Out(bytes.parse().map_err(|_| FORMS)?, path.into()));
            }
            "f16" => float(Float::Half),
            "bf16" => float(Float::Brain),
            "f32" => (rest.parse::<f32>().ok().map(|value| value.to_bits().into()), 32),
            "f64" => float(Float::Double),
            "u8" | "u16" | "u32" | "u64" | "i8" | "i16" | "i32" | "i64" => {
                let bits = kind[1..].parse().expect("the name ends in a width");
                (integer(rest, bits, kind.starts_with('i')), bits)
            }
            _ => return Err(FORMS.into()),
        };
        let value = value.ok_or(format!("'{rest}' is not a value of type {kind}"))?;
        Ok(Given::Scalar(value.to_le_bytes()[..bits as usize / 8].to_vec()))
    }
}

impl Given {
    fn load(&self) -> Result<Argument> {
        let too_large = || UsageError(format!("a buffer may have at most {LARGEST_BUFFER} bytes"));
        Ok(match self {
            Given::Scalar(bytes) => Argument::Scalar(bytes.clone()),
            Given::Out(bytes, _) if *bytes > LARGEST_BUFFER => bail!(too_large()),
            Given::Out(bytes, _) => Argument::Buffer(vec![0; *bytes]),
            Given::In(path) | Given::InOut(path) => Argument::Buffer(
                Some(files::read(path)?)
                    .filter(|bytes| bytes.len() <= LARGEST_BUFFER)
                    .ok_or_else(too_large)?,
            ),
        })
    }

    fn output(&self) -> Option<&Path> {
        match self {
            Given::Out(_, path) | Given::InOut(path) => Some(path),
            _ => None,
        }
    }
}

impl Arguments {
    fn choose_kernel<'a>(&'a self, object: &'a Object) -> Result<&'a str> {
        let kernels: Vec<&str> = object.kernels().collect();
        match (self.kernel.as_deref(), &kernels[..]) {
            (_, []) => bail!("there is no amdgpu_kernel for {}", Os::AmdHsa.triple()),
            (Some(name), _) if kernels.contains(&name) => Ok(name),
            (Some(name), _) => {
                bail!("no kernel is called '{name}'; there are: {}", kernels.join(", "))
            }
            (None, [only]) => Ok(only),
            (None, _) => {
                bail!(UsageError(format!("choose a kernel with --kernel: {}", kernels.join(", "))))
            }
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let inputs = arguments
        .arguments
        .iter()
        .filter_map(|given| if let Given::In(path) = given { Some(path.clone()) } else { None });
    let inputs: Vec<PathBuf> = inputs.chain([arguments.input.clone()]).collect();
    files::protect_inputs(&inputs, arguments.arguments.iter().filter_map(Given::output))?;

    let (source, mut options) = (files::read(&arguments.input)?, arguments.code.options()?);
    let is_object = source.starts_with(b"\x7fELF");
    let object = if is_object {
        Object::load(&source)?
    } else {
        (options.format, options.target) =
            (Format::Object, options.target.with_triple(Os::AmdHsa.triple())?);
        match Compiler::new().compile(&source, &options) {
            Ok(output) => Object::load(&output.bytes)?,
            Err(error) => {
                files::complain(&error.render(&files::name(&arguments.input), &source));
                return Ok((&error).into());
            }
        }
    };

    let strictness = if is_object { Strictness::Llvm } else { Strictness::All };
    let dispatch = Dispatch {
        kernel: arguments.choose_kernel(&object)?,
        target: object.target().context("the object is for an unknown processor")?,
        groups: arguments.groups,
        group_size: arguments.group_size,
        dynamic_lds: arguments.dynamic_lds,
        options: machine::Options {
            strictness,
            limit: arguments.max_instructions,
            ..Default::default()
        },
    };
    let mut values = arguments.arguments.iter().map(Given::load).collect::<Result<Vec<_>>>()?;
    let report = match dispatch.run(&object, &mut values) {
        Err(DispatchError::Arguments(message)) => bail!(UsageError(message)),
        outcome => outcome?,
    };

    for warning in &report.warnings {
        files::complain(&format!("warning: {}\n  at {}\n", warning.rule, warning.instruction));
    }
    for (given, value) in arguments.arguments.iter().zip(&values) {
        match (given.output(), value) {
            (Some(path), Argument::Buffer(bytes)) if files::is_standard(path) => {
                files::print(bytes)?
            }
            (Some(path), Argument::Buffer(bytes)) => files::write(path, bytes)?,
            _ => {}
        }
    }
    if arguments.stats {
        files::complain(&format!(
            "{} instructions executed, {} of them arithmetic\n",
            report.instructions, report.alu_instructions
        ));
    }
    Ok(Status::Done)
}
