//! The flags that say how to compile, which several subcommands share. They keep `llc`'s spelling.

use std::ffi::OsString;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use rgcn::{Format, FpContract, OptLevel, Options, Target};

/// Rewrites `-mcpu` as `--mcpu`, and leaves short flags such as `-O2` and `-j8` alone.
pub fn with_two_dashes(
    arguments: impl Iterator<Item = OsString>,
) -> impl Iterator<Item = OsString> {
    let mut are_operands = false;
    arguments.map(move |argument| {
        are_operands |= argument == "--";
        match argument.as_encoded_bytes() {
            [b'-', b'o', rest @ ..]
                if !rest.starts_with(b"ut-dir") && !rest.starts_with(b"bject") =>
            {
                argument
            }
            [b'-', b'a'..=b'z', b'a'..=b'z', ..] if !are_operands => {
                let mut long = OsString::from("-");
                long.push(argument);
                long
            }
            _ => argument,
        }
    })
}

#[derive(Clone, Copy, ValueEnum)]
enum Contract {
    Fast,
    On,
    Off,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FileType {
    Asm,
    Obj,
    So,
    Bin,
    Null,
}

impl FileType {
    /// The format, and the extension of its files.
    pub fn format(self) -> (Format, &'static str) {
        match self {
            Self::Asm => (Format::Assembly, "s"),
            Self::Obj => (Format::Object, "o"),
            Self::So => (Format::SharedObject, "so"),
            Self::Bin => (Format::Binary, "bin"),
            Self::Null => (Format::Null, ""),
        }
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Target")]
pub struct TargetFlags {
    /// The processor, such as gfx1010 [default: the input's]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// The processor for an input that names none
    #[arg(long, value_name = "CPU", hide = true)]
    fallback_cpu: Option<String>,
    /// amdgcn--, amdgcn-mesa-mesa3d, amdgcn--amdpal or amdgcn-amd-amdhsa [default: the input's]
    #[arg(long, alias = "triple", value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// Accepted for the sake of llc and llvm-mc
    #[arg(long, alias = "arch", value_parser = ["amdgcn"])]
    march: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64,-xnack
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
}

impl TargetFlags {
    pub fn target(&self) -> Result<Target, rgcn::Error> {
        let mut target = self.mcpu.as_deref().map(Target::new).transpose()?.unwrap_or_default();
        if let Some(cpu) = &self.fallback_cpu {
            target = target.with_fallback_cpu(cpu)?;
        }
        if let Some(triple) = &self.mtriple {
            target = target.with_triple(triple)?;
        }
        Ok(self.mattr.iter().fold(target, |target, features| target.with_features(features)))
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Code generation")]
pub struct CodeFlags {
    /// 0 does only what correct code needs; 1, 2 and 3 are alike
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// When to fuse a multiplication and an addition
    #[arg(long, value_name = "WHEN", default_value = "on")]
    fp_contract: Contract,
    /// The denormal mode of every function, such as ieee or preserve-sign
    #[arg(long, value_name = "MODE")]
    denormal_fp_math: Option<String>,
    /// The same for f32 alone
    #[arg(long, value_name = "MODE")]
    denormal_fp_math_f32: Option<String>,
    /// For a module that gives none [default: 6]
    #[arg(long, value_name = "4|5|6")]
    amdhsa_code_object_version: Option<u32>,
    /// The fewest image addresses that may lie in separate registers
    #[arg(long, value_name = "N")]
    amdgpu_nsa_threshold: Option<u32>,
    /// Whether to emit s_delay_alu [default: 1]
    #[arg(long, value_name = "0|1", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    amdgpu_enable_delay_alu: Option<bool>,
    /// Whether to pair instructions for dual issue [default: 1]
    #[arg(long, value_name = "0|1", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    amdgpu_enable_vopd: Option<bool>,
    /// Check the machine IR between passes
    #[arg(long)]
    verify_machineinstrs: bool,
    /// Check register allocation
    #[arg(long)]
    verify_regalloc: bool,
    #[command(flatten)]
    target: TargetFlags,
}

impl CodeFlags {
    /// The options for making an object file.
    pub fn options(&self) -> Result<Options, rgcn::Error> {
        let mut options = Options::new(self.target.target()?);
        if self.amdgpu_enable_vopd == Some(false) {
            options.target = options.target.with_features("-vopd");
        }
        options.opt_level = if self.level == 0 { OptLevel::None } else { OptLevel::Full };
        options.fp_contract = match self.fp_contract {
            Contract::Fast => FpContract::Fast,
            Contract::On => FpContract::On,
            Contract::Off => FpContract::Off,
        };
        let attributes = [
            ("denormal-fp-math", self.denormal_fp_math.clone()),
            ("denormal-fp-math-f32", self.denormal_fp_math_f32.clone()),
            ("amdgpu-nsa-threshold", self.amdgpu_nsa_threshold.map(|count| count.to_string())),
        ];
        let given =
            attributes.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        options.attributes = given.collect();
        options.code_object_version = self.amdhsa_code_object_version;
        options.no_delay_alu = self.amdgpu_enable_delay_alu == Some(false);
        options.verify_machine_code = self.verify_machineinstrs;
        options.verify_allocation = self.verify_regalloc;
        Ok(options)
    }
}
