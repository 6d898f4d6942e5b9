//! `rgcn as`. Its flags keep the spelling of `llvm-mc`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use rgcn::{Format, Options, Target};

use crate::{Status, files};

#[derive(Args)]
pub struct TargetFlags {
    /// The processor, such as gfx1010 [default: the input's]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// amdgcn--, amdgcn-mesa-mesa3d, amdgcn--amdpal or amdgcn-amd-amdhsa [default: the input's]
    #[arg(long, alias = "mtriple", value_name = "TRIPLE")]
    triple: Option<String>,
    /// Accepted for llvm-mc's sake
    #[arg(long, value_parser = ["amdgcn"])]
    arch: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
}

impl TargetFlags {
    pub fn target(&self) -> Result<Target, rgcn::Error> {
        let mut target = self.mcpu.as_deref().map(Target::new).transpose()?.unwrap_or_default();
        if let Some(triple) = &self.triple {
            target = target.with_triple(triple)?;
        }
        Ok(self.mattr.iter().fold(target, |target, features| target.with_features(features)))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum FileType {
    Asm,
    Obj,
    So,
    Bin,
    Null,
}

#[derive(Args)]
pub struct Arguments {
    /// Assembly text, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    target: TargetFlags,
    /// Print the bytes of each instruction after it
    #[arg(long)]
    show_encoding: bool,
    /// A listing, a relocatable ELF file, a loadable code object, the bare code or nothing
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    filetype: FileType,
    /// Where the output goes
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// For a file that gives none [default: 6]
    #[arg(long, value_name = "5|6", value_parser = clap::value_parser!(u32).range(4..=6))]
    amdhsa_code_object_version: Option<u32>,
}

impl Arguments {
    pub fn options(&self) -> Result<Options, rgcn::Error> {
        let mut options = Options::new(self.target.target()?);
        options.show_encoding = self.show_encoding;
        options.code_object_version = self.amdhsa_code_object_version;
        options.format = match self.filetype {
            FileType::Asm => Format::Assembly,
            FileType::Obj => Format::Object,
            FileType::So => Format::SharedObject,
            FileType::Bin => Format::Binary,
            FileType::Null => Format::Null,
        };
        Ok(options)
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (options, output) = (arguments.options()?, arguments.output.as_path());
    files::protect_inputs(std::slice::from_ref(&arguments.file), [output])?;
    let (source, name) = (files::read(&arguments.file)?, files::name(&arguments.file));
    let assembly = rgcn::assemble_leniently(&source, &options)?;
    let warnings = assembly
        .warnings
        .iter()
        .map(|warning| warning.render(&name, &source).replacen(" error: ", " warning: ", 1));
    files::complain(
        &warnings
            .chain(assembly.errors.iter().map(|error| error.render(&name, &source)))
            .collect::<String>(),
    );
    if assembly.errors.is_empty() || files::is_standard(output) {
        files::write(output, &assembly.bytes)?;
    }
    Ok(if assembly.errors.is_empty() { Status::Done } else { Status::Failed })
}
