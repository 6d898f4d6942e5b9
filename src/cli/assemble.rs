//! `rgcn as`. Its flags keep the spelling of `llvm-mc`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rgcn::Options;

use crate::flags::{FileType, TargetFlags};
use crate::{Status, files};

#[derive(Args)]
pub struct Arguments {
    /// Assembly text, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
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
    #[arg(long, value_name = "4|5|6", value_parser = clap::value_parser!(u32).range(4..=6))]
    amdhsa_code_object_version: Option<u32>,
    #[command(flatten)]
    target: TargetFlags,
}

impl Arguments {
    pub fn options(&self) -> Result<Options, rgcn::Error> {
        let mut options = Options::new(self.target.target()?);
        options.show_encoding = self.show_encoding;
        options.code_object_version = self.amdhsa_code_object_version;
        options.format = self.filetype.format().0;
        Ok(options)
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (options, output) = (arguments.options()?, arguments.output.as_path());
    files::protect_inputs(std::slice::from_ref(&arguments.file), [output])?;
    if !matches!(arguments.filetype, FileType::Asm | FileType::Null) {
        files::refuse_terminal(output)?;
    }
    let (source, name) = (files::read(&arguments.file)?, files::name(&arguments.file));
    let assembly = rgcn::assemble_leniently(&source, &options)?;
    let warnings =
        assembly.warnings.iter().map(|warning| warning.render_as_warning(&name, &source));
    let errors = assembly.errors.iter().map(|error| error.render(&name, &source));
    files::complain(&warnings.chain(errors).collect::<String>());
    let is_written = arguments.filetype != FileType::Null;
    if is_written && (assembly.errors.is_empty() || files::is_standard(output)) {
        files::write(output, &assembly.bytes)?;
    }
    Ok(if assembly.errors.is_empty() { Status::Done } else { Status::Failed })
}
