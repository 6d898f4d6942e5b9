//! Streams and files in memory, for the commands that `rgcn check` runs within its own process.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

#[derive(Default)]
pub struct Sandbox {
    pub input: Vec<u8>,
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    /// Whether errors go to `output`.
    pub merges_errors: bool,
    /// All that has been written. These hide the files on disk, which are never changed.
    pub files: HashMap<PathBuf, Vec<u8>>,
}

thread_local! {
    static ACTIVE: RefCell<Option<Sandbox>> = const { RefCell::new(None) };
}

impl Sandbox {
    /// Runs `work` with all that it does through [`crate::files`] on this thread sent here.
    pub fn enter<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let outer = ACTIVE.replace(Some(std::mem::take(self)));
        let result = work();
        *self = ACTIVE.replace(outer).unwrap_or_default();
        result
    }
}

/// Gives `None` outside of a sandbox.
pub fn with_active<T>(action: impl FnOnce(&mut Sandbox) -> T) -> Option<T> {
    ACTIVE.with_borrow_mut(|active| active.as_mut().map(action))
}

pub fn is_active() -> bool {
    with_active(|_| ()).is_some()
}
