//! Runs jobs on several threads, and hands over their results in order.

use std::collections::BTreeMap;
use std::io::{IsTerminal, stderr};
use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::files::complain;
use crate::sandbox;

/// Calls `work` for each index below `count`, and `take` with each result in turn. Every thread
/// has a state of its own, and the states are returned. An error from `take` ends the batch.
pub fn run<State: Default + Send, T: Send>(
    count: usize,
    threads: Option<NonZero<usize>>,
    work: impl Fn(&mut State, usize) -> T + Sync,
    take: impl FnMut(T, &mut Progress) -> Result<()> + Send,
) -> Result<Vec<State>> {
    let work_on_one = |state: &mut State, jobs: &mut Jobs| {
        jobs.take(1).map(|index| (index, work(state, index))).collect()
    };
    run_in_groups(count, threads, work_on_one, take)
}

/// The indices that no thread has begun yet.
pub type Jobs<'a> = dyn Iterator<Item = usize> + 'a;

/// As [`run`], but `work` does as many jobs at a time as it likes, and at least one while any are left.
pub fn run_in_groups<State: Default + Send, T: Send>(
    count: usize,
    threads: Option<NonZero<usize>>,
    work: impl Fn(&mut State, &mut Jobs) -> Vec<(usize, T)> + Sync,
    take: impl FnMut(T, &mut Progress) -> Result<()> + Send,
) -> Result<Vec<State>> {
    let threads = match threads {
        _ if count <= 1 || sandbox::is_active() => 1,
        Some(threads) => threads.get(),
        None => std::thread::available_parallelism().map_or(1, NonZero::get),
    };
    let next = AtomicUsize::new(0);
    let queue = Mutex::new((BTreeMap::new(), Progress::new(count), take));
    let worker = || -> Result<State> {
        let mut state = State::default();
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count);
        while let results = work(&mut state, &mut std::iter::from_fn(claim))
            && !results.is_empty()
        {
            let (waiting, progress, take) = &mut *queue.lock().expect("no thread has panicked");
            waiting.extend(results);
            while let Some(result) = waiting.remove(&progress.done) {
                take(result, progress).inspect_err(|_| next.store(count, Ordering::Relaxed))?;
                progress.advance();
            }
        }
        Ok(state)
    };
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..threads.min(count)).map_while(spawn).collect();
        let own = worker();
        let others =
            others.into_iter().map(|thread| thread.join().expect("no thread has panicked"));
        others.chain([own]).collect()
    })
}

/// A bar on the terminal, for a batch that takes long enough to need one.
pub struct Progress {
    done: usize,
    total: usize,
    /// When to draw next. `None` if there is no terminal.
    due: Option<Instant>,
    is_shown: bool,
}

impl Progress {
    const INTERVAL: Duration = Duration::from_millis(100);
    const WIDTH: usize = 30;

    fn new(total: usize) -> Self {
        let due = (total > 1 && !sandbox::is_active() && stderr().is_terminal())
            .then(|| Instant::now() + Self::INTERVAL);
        Self { done: 0, total, due, is_shown: false }
    }

    /// How many results have been taken, which is the index of the next.
    pub fn done(&self) -> usize {
        self.done
    }

    fn advance(&mut self) {
        self.done += 1;
        if self.due.is_some_and(|due| due <= Instant::now()) {
            let bar = "=".repeat(Self::WIDTH * self.done / self.total);
            complain(&format!("\r[{bar:0$}] {1}/{2}", Self::WIDTH, self.done, self.total));
            (self.due, self.is_shown) = (Some(Instant::now() + Self::INTERVAL), true);
        }
    }

    /// Clears the bar's line, so that something else can be printed.
    pub fn hide(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            complain("\r\x1b[K");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.hide();
    }
}
