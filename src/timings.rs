//! The time that each pass takes.

use std::fmt;
use std::time::{Duration, Instant};

/// Total times by pass, in the order that the passes first ran. It displays as a table.
#[derive(Clone, Debug, Default)]
pub struct Timings {
    passes: Vec<(&'static str, Duration)>,
    /// When the running pass began, if passes are being timed.
    since: Option<Instant>,
}

impl Timings {
    pub(crate) fn start(&mut self, enabled: bool) {
        self.since = enabled.then(Instant::now);
    }

    /// Charges the time since the last lap to `pass`.
    #[inline]
    pub(crate) fn lap(&mut self, pass: &'static str) {
        if let Some(since) = self.since {
            let now = Instant::now();
            self.since = Some(now);
            self.add(pass, now - since);
        }
    }

    fn add(&mut self, pass: &'static str, time: Duration) {
        match self.passes.iter_mut().find(|entry| entry.0 == pass) {
            Some(entry) => entry.1 += time,
            None => self.passes.push((pass, time)),
        }
    }

    /// Each pass with its total.
    pub fn passes(&self) -> &[(&'static str, Duration)] {
        &self.passes
    }

    /// Adds the times of another compiler to these.
    pub fn merge(&mut self, other: &Self) {
        other.passes.iter().for_each(|&(pass, time)| self.add(pass, time));
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total: Duration = self.passes.iter().map(|entry| entry.1).sum();
        for (pass, time) in self.passes.iter().chain([&("total", total)]) {
            let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
            writeln!(f, "{:10.3} ms {share:5.1}%  {pass}", time.as_secs_f64() * 1e3)?;
        }
        Ok(())
    }
}
