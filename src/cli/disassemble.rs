//! `rgcn dis`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use crate::flags::TargetFlags;
use crate::{Status, files};

#[derive(Args)]
pub struct Arguments {
    /// An ELF file, text such as 0x01,0x02,0x00,0xbf, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Take the file as bare code, as -filetype=bin writes it
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    target: TargetFlags,
}

/// Bytes written as numbers, with commas, spaces or square brackets between them, and comments.
fn parse_bytes(text: &[u8], name: &str) -> Result<Vec<u8>> {
    let text = std::str::from_utf8(text).ok().filter(|text| !text.contains('\0'));
    let text = text.with_context(|| {
        format!("{name} is neither an ELF file nor UTF-8 text; pass --raw for bare code")
    })?;
    let mut bytes = Vec::new();
    for (index, line) in
        text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\r', '\n']).enumerate()
    {
        let line = line.split(['#', ';', '/']).next().unwrap_or_default();
        for word in line
            .split(|c: char| c.is_whitespace() || ",[]".contains(c))
            .filter(|word| !word.is_empty())
        {
            let byte = word
                .strip_prefix("0x")
                .or(word.strip_prefix("0X"))
                .map_or_else(|| word.parse(), |hex| u8::from_str_radix(hex, 16));
            bytes.push(byte.ok().with_context(|| {
                format!("{name}:{}: expected a byte such as 0xbf, not {word:.40?}", index + 1)
            })?);
        }
    }
    Ok(bytes)
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let target = arguments.target.target()?;
    let (mut bytes, name) = (files::read(&arguments.file)?, files::name(&arguments.file));
    if !arguments.raw && !bytes.starts_with(b"\x7fELF") {
        bytes = parse_bytes(&bytes, &name)?;
    }
    let listing = rgcn::disassemble(&bytes, &target)?;
    listing
        .warnings
        .iter()
        .for_each(|warning| files::complain(&format!("{name}: warning: {warning}\n")));
    files::print(listing.text.as_bytes())?;
    let Some(first) = listing.invalid.first() else { return Ok(Status::Done) };
    let count = listing.invalid.len();
    files::complain(&format!(
        "{name}: error: invalid instruction encoding at offset {first:#x} ({count} in all, shown as data)\n"
    ));
    Ok(Status::Failed)
}
