//! Reading inputs, and writing outputs so that a failure loses nothing.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::{UsageError, sandbox};

const MAX_INPUT_BYTES: u64 = 1 << 30;

/// Whether a path stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What to call an input in messages.
pub fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    if is_standard(path) { "<stdin>".into() } else { path.to_string_lossy() }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut contents = Vec::new();
    read_into(path, &mut contents).map(|()| contents)
}

/// Replaces the contents of `buffer` with those of a file, or of standard input for `-`.
pub fn read_into(path: &Path, buffer: &mut Vec<u8>) -> Result<()> {
    let held = sandbox::with_active(|sandbox| match is_standard(path) {
        true => Some(std::mem::take(&mut sandbox.input)),
        false => sandbox.files.get(path).cloned(),
    });
    if let Some(contents) = held.flatten() {
        *buffer = contents;
        return Ok(());
    }
    buffer.clear();
    let length = match is_standard(path) {
        true => io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(buffer),
        false => {
            File::open(path).and_then(|file| file.take(MAX_INPUT_BYTES + 1).read_to_end(buffer))
        }
    };
    let length = length.with_context(|| format!("cannot read {}", name(path)))?;
    ensure!(length as u64 <= MAX_INPUT_BYTES, "{} is larger than 1 GiB", name(path));
    Ok(())
}

pub fn print(bytes: &[u8]) -> Result<()> {
    if sandbox::with_active(|sandbox| sandbox.output.extend_from_slice(bytes)).is_some() {
        return Ok(());
    }
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        // Whoever closes a pipe has seen enough, but the exit status must still tell the outcome.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes to standard error. If that fails, there is nobody left to tell.
pub fn complain(text: &str) {
    let held = sandbox::with_active(|sandbox| {
        let stream = if sandbox.merges_errors { &mut sandbox.output } else { &mut sandbox.errors };
        stream.extend_from_slice(text.as_bytes());
    });
    if held.is_none() {
        let _ = io::stderr().write_all(text.as_bytes());
    }
}

/// For an output that nobody would want on their screen.
pub fn refuse_terminal(output: &Path) -> Result<()> {
    let is_terminal = is_standard(output) && !sandbox::is_active() && io::stdout().is_terminal();
    ensure!(!is_terminal, UsageError("this is not for a terminal: name a file with -o".to_owned()));
    Ok(())
}

pub fn create_folder(path: &Path) -> Result<()> {
    let created = if sandbox::is_active() { Ok(()) } else { fs::create_dir_all(path) };
    created.with_context(|| format!("cannot create {}", path.display()))
}

/// Writes a file, or standard output for `-`. After a failure the path is as it was before.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard(path) {
        return print(bytes);
    }
    if sandbox::with_active(|sandbox| sandbox.files.insert(path.into(), bytes.into())).is_some() {
        return Ok(());
    }
    let written = match write_new(path, bytes) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => replace(path, bytes),
        written => written,
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    File::create_new(path)?.write_all(bytes).inspect_err(|_| drop(fs::remove_file(path)))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Some(old) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
        // A device, a pipe or a dangling link has no contents to lose.
        return fs::write(path, bytes);
    };
    let path = fs::canonicalize(path)?;
    let temporary = path.with_added_extension(format!("{}.tmp", std::process::id()));
    write_new(&temporary, bytes)?;
    let moved = fs::set_permissions(&temporary, old.permissions())
        .and_then(|()| fs::rename(&temporary, path));
    moved.inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// Refuses to go on if an output is one of the inputs, under any name.
pub fn protect_inputs<'a>(
    inputs: &[PathBuf],
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let real = |path: &Path| {
        (!is_standard(path) && path.is_file()).then(|| fs::canonicalize(path).ok())?
    };
    let mut existing = outputs.into_iter().filter_map(real).peekable();
    if existing.peek().is_none() {
        return Ok(());
    }
    // Standard input may be a file too, which Unix can name.
    let named =
        inputs.iter().map(|path| if is_standard(path) { Path::new("/dev/stdin") } else { path });
    let inputs: HashSet<PathBuf> = named.filter_map(real).collect();
    match existing.find(|output| inputs.contains(output)) {
        Some(both) => bail!(UsageError(format!("the output {} is also an input", both.display()))),
        None => Ok(()),
    }
}
