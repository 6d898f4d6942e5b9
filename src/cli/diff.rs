//! `rgcn diff`: compares two runs of `--stats=json`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::Value;

use crate::stats::{METRICS, Metric};
use crate::{Status, files};

const WORST_CASES: usize = 5;

#[derive(Args)]
pub struct Arguments {
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// Exit with 1 if a total gets worse by more than this, or if a function is lost
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    threshold: Option<f64>,
}

fn percentage(text: &str) -> Result<f64> {
    let value: f64 = text.trim_end_matches('%').parse()?;
    ensure!(value >= 0.0, "it must be a number that is not negative");
    Ok(value)
}

#[derive(Default)]
struct Results {
    /// By file and function.
    functions: BTreeMap<(String, String), [u64; METRICS.len()]>,
    /// By file.
    errors: BTreeMap<String, String>,
}

impl Results {
    fn read(path: &Path) -> Result<Self> {
        let bytes = files::read(path)?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let fault = || format!("{} is not the output of --stats=json", path.display());
        let records: Vec<Value> = serde_json::from_slice(json).with_context(fault)?;
        let mut results = Self::default();
        for (number, record) in (1..).zip(&records) {
            results.add(record).with_context(|| format!("{}: record {number}", fault()))?;
        }
        Ok(results)
    }

    fn add(&mut self, record: &Value) -> Result<()> {
        let text = |key| {
            record[key].as_str().map(str::to_owned).with_context(|| format!("`{key}` is not text"))
        };
        if let Ok(error) = text("error") {
            self.errors.insert(text("file")?, error);
            return Ok(());
        }
        let mut figures = [0; METRICS.len()];
        for (figure, (key, ..)) in figures.iter_mut().zip(METRICS) {
            let count = record[key].as_u64().filter(|&count| count <= u32::MAX.into());
            *figure = count.with_context(|| format!("`{key}` is not a count"))?;
        }
        self.functions.insert((text("file")?, text("function")?), figures);
        Ok(())
    }
}

/// A figure of one function, or its total.
#[derive(Clone, Copy, Default)]
struct Change {
    old: u64,
    new: u64,
}

impl Change {
    fn percent(self) -> f64 {
        if self.old == self.new { 0.0 } else { 100.0 * (self.new as f64 / self.old as f64 - 1.0) }
    }

    /// By how many percent it got worse.
    fn harm(self, metric: &Metric) -> f64 {
        if metric.0 == "occupancy" { -self.percent() } else { self.percent() }
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (old, new) = (Results::read(&arguments.old)?, Results::read(&arguments.new)?);
    let common: Vec<_> = old
        .functions
        .iter()
        .filter_map(|(key, before)| Some((key, before, new.functions.get(key)?)))
        .collect();
    let mut table = format!("{} functions in both\n\n", common.len());
    writeln!(
        table,
        "{:14}{:>12}{:>12}{:>10}{:>8}{:>8}",
        "", "old", "new", "change", "helped", "hurt"
    )?;
    let (mut details, mut worst_harm) = (String::new(), 0.0f64);
    for (index, metric @ (name, ..)) in METRICS.iter().enumerate() {
        let changes = common
            .iter()
            .map(|&(key, old, new)| (key, Change { old: old[index], new: new[index] }));
        let total = changes.clone().fold(Change::default(), |sum, (_, each)| Change {
            old: sum.old + each.old,
            new: sum.new + each.new,
        });
        let helped = changes.clone().filter(|(_, change)| change.harm(metric) < 0.0).count();
        let mut hurt: Vec<_> = changes.filter(|(_, change)| change.harm(metric) > 0.0).collect();
        hurt.sort_by(|a, b| b.1.harm(metric).total_cmp(&a.1.harm(metric)));
        worst_harm = worst_harm.max(total.harm(metric));
        writeln!(
            table,
            "{name:14}{:12}{:12}{:+9.2}%{helped:8}{:8}",
            total.old,
            total.new,
            total.percent(),
            hurt.len()
        )?;
        if !hurt.is_empty() {
            writeln!(details, "\nworst for {name}:")?;
        }
        for ((file, function), change) in hurt.into_iter().take(WORST_CASES) {
            writeln!(
                details,
                "  {} -> {} ({:+.2}%)  {file}: {function:?}",
                change.old,
                change.new,
                change.percent()
            )?;
        }
    }
    let has_losses = list_losses_and_gains(&old, &new, &mut details)?;
    files::print((table + &details).as_bytes())?;
    let is_past = arguments.threshold.is_some_and(|threshold| worst_harm > threshold || has_losses);
    Ok(if is_past { Status::Failed } else { Status::Done })
}

/// Tells whether anything fails or is missing that was not before.
fn list_losses_and_gains(old: &Results, new: &Results, text: &mut String) -> Result<bool> {
    let errors_only_in = |these: &Results, those: &Results| -> Vec<String> {
        let errors = these.errors.iter().filter(|(file, _)| !those.errors.contains_key(*file));
        errors.map(|(file, error)| format!("{file}: {error}")).collect()
    };
    let functions_only_in = |these: &Results, those: &Results| -> Vec<String> {
        let keys = these
            .functions
            .keys()
            .filter(|key| !those.functions.contains_key(key) && !those.errors.contains_key(&key.0));
        keys.map(|(file, function)| format!("{file}: {function:?}")).collect()
    };
    let lists = [
        ("newly failing", errors_only_in(new, old)),
        ("only in the old run", functions_only_in(old, new)),
        ("no longer failing", errors_only_in(old, new)),
        ("only in the new run", functions_only_in(new, old)),
    ];
    for (title, items) in lists.iter().filter(|list| !list.1.is_empty()) {
        writeln!(text, "\n{title}:\n  {}", items.join("\n  "))?;
    }
    Ok(lists[..2].iter().any(|list| !list.1.is_empty()))
}
