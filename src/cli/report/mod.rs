//! `rgcn report`: one self-contained page for someone tuning a shader.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rgcn::{Annotated, Compiler, Format, Statistics};
use serde_json::{Value, json};

use crate::flags::CodeFlags;
use crate::{Status, files};

const SCRIPT: &str = concat!(
    include_str!("elements.js"),
    include_str!("shader.js"),
    include_str!("summary.js"),
    include_str!("plot.js"),
    include_str!("lists.js"),
    include_str!("panel.js"),
    include_str!("page.js"),
);

#[derive(Args)]
pub struct Arguments {
    /// LLVM IR, or - for standard input
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// The page to write, or - for standard output
    #[arg(short, value_name = "PAGE.html", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    code: CodeFlags,
}

fn function(statistics: &Statistics, annotated: &Annotated, line_ends: &[usize]) -> Value {
    let row = |inst: &rgcn::AnnotatedInstruction| {
        let line = inst.source_offset.map(|offset| line_ends.partition_point(|&end| end < offset));
        let kind = match (inst.is_spill, inst.is_wait) {
            (true, _) => "spill",
            (_, true) => "wait",
            _ => "",
        };
        json!([
            inst.text,
            inst.block,
            line,
            inst.live_vgprs,
            inst.live_sgprs,
            kind,
            inst.unit,
            inst.reads,
            inst.writes
        ])
    };
    let block = |block: &rgcn::AnnotatedBlock| json!({ "successors": block.successors, "depth": block.loop_depth, "liveOut": block.live_out });
    json!({
        "statistics": statistics,
        "steps": {
            "vgprs": annotated.vgpr_steps,
            "sgprs": annotated.sgpr_steps,
            "lds": annotated.lds_steps,
        },
        "extraSgprs": annotated.extra_sgprs,
        "blocks": annotated.blocks.iter().map(block).collect::<Vec<_>>(),
        "rows": annotated.instructions.iter().map(row).collect::<Vec<_>>(),
    })
}

fn page(file: &str, source: &[u8], output: &rgcn::Output) -> String {
    let line_ends: Vec<usize> =
        (0..source.len()).filter(|&offset| source[offset] == b'\n').collect();
    let functions = output
        .functions
        .iter()
        .zip(&output.annotated)
        .map(|(statistics, annotated)| function(statistics, annotated, &line_ends));
    let source = String::from_utf8_lossy(source);
    let (lines, functions): (Vec<_>, Vec<_>) = (source.lines().collect(), functions.collect());
    let data = json!({ "file": file, "source": lines, "functions": functions });
    // With no `<` in it, the user's text cannot end the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    include_str!("page.html")
        .replace("/*style*/", include_str!("page.css"))
        .replace("/*script*/", SCRIPT)
        .replacen("/*data*/", &data, 1)
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    files::refuse_terminal(&arguments.output)?;
    files::protect_inputs(std::slice::from_ref(&arguments.input), [arguments.output.as_path()])?;
    let (name, source, mut options) =
        (files::name(&arguments.input), files::read(&arguments.input)?, arguments.code.options()?);
    (options.format, options.annotate) = (Format::Null, true);
    let output = match Compiler::new().compile(&source[..], &options) {
        Ok(output) => output,
        Err(error) => {
            files::complain(&error.render(&name, &source));
            return Ok((&error).into());
        }
    };
    for warning in &output.warnings {
        files::complain(&format!("{name}: warning: {warning}\n"));
    }
    anyhow::ensure!(!output.functions.is_empty(), "{name} defines no function");

    files::write(&arguments.output, page(&name, &source, &output).as_bytes())?;
    Ok(Status::Done)
}
