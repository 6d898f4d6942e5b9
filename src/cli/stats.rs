//! The records of `--stats`, as a table or as JSON.

use std::fmt::Write;

use rgcn::Statistics;
use serde::Serialize;

/// One function, or one file that did not compile.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    pub file: String,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Compiled(Statistics),
    Failed { error: String },
}

/// A figure's name in JSON, its heading in a table, and how to get it.
pub type Metric = (&'static str, &'static str, fn(&Statistics) -> u32);

pub const METRICS: [Metric; 9] = [
    ("instructions", "insts", |figures| figures.instructions),
    ("code_bytes", "bytes", |figures| figures.code_bytes),
    ("sgprs", "sgprs", |figures| figures.sgprs),
    ("vgprs", "vgprs", |figures| figures.vgprs),
    ("spilled_sgprs", "s-spill", |figures| figures.spilled_sgprs),
    ("spilled_vgprs", "v-spill", |figures| figures.spilled_vgprs),
    ("scratch_bytes", "scratch", |figures| figures.scratch_bytes),
    ("lds_bytes", "lds", |figures| figures.lds_bytes),
    ("occupancy", "waves", |figures| figures.occupancy),
];

/// An array with one record on each line.
pub fn json(records: &[Record]) -> anyhow::Result<String> {
    let lines = records.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
    Ok(format!("[\n{}\n]\n", lines.join(",\n")))
}

pub fn table(records: &[Record]) -> anyhow::Result<String> {
    let mut text = String::new();
    METRICS.iter().try_for_each(|metric| write!(text, "{:>8}", metric.1))?;
    writeln!(text, "  {:14}  function", "limited by")?;
    for Record { file, outcome } in records {
        if let Outcome::Compiled(figures) = outcome {
            METRICS.iter().try_for_each(|metric| write!(text, " {:7}", metric.2(figures)))?;
            writeln!(text, "  {:14}  {file}: {}", figures.limited_by, figures.name.escape_debug())?;
        }
    }
    Ok(text)
}
