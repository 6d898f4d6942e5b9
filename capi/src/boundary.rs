//! Turns C's pointers into Rust's values, and Rust's failures into C's.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Error, Status};

pub struct Failure {
    status: Status,
    message: String,
    position: Option<rgcn::Position>,
}

impl Failure {
    pub fn misuse(message: &str) -> Self {
        Self { status: Status::Misuse, message: message.to_owned(), position: None }
    }
}

impl From<rgcn::Error> for Failure {
    fn from(error: rgcn::Error) -> Self {
        let status = match error.kind() {
            rgcn::ErrorKind::Options => Status::Misuse,
            rgcn::ErrorKind::Internal => Status::Bug,
            _ => Status::BadInput,
        };
        Self { status, message: error.message().to_owned(), position: error.position() }
    }
}

impl Drop for Error {
    fn drop(&mut self) {
        // SAFETY: `guard` made it.
        drop(unsafe { CString::from_raw(self.message) });
    }
}

/// Runs `work`, and reports its failure or its panic through `error` unless that is null.
pub unsafe fn guard(error: *mut *mut Error, work: impl FnOnce() -> Result<(), Failure>) -> Status {
    let panicked =
        |_| Err(Failure { status: Status::Bug, ..Failure::misuse("this is a bug in rgcn") });
    let Err(failure) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked) else {
        return Status::Ok;
    };
    if !error.is_null() {
        let (line, column) =
            failure.position.map_or((0, 0), |position| (position.line, position.column));
        let message = c_string(&failure.message).into_raw();
        unsafe { error.write(Box::into_raw(Box::new(Error { message, line, column }))) };
    }
    failure.status
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

pub fn required<T>(pointer: Option<T>) -> Result<T, Failure> {
    pointer.ok_or_else(|| Failure::misuse("a pointer that is needed is null"))
}

pub unsafe fn bytes<'a>(start: *const c_char, length: usize) -> Result<&'a [u8], Failure> {
    required(
        (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length) }),
    )
}

pub unsafe fn optional_text<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

/// Hands a value over as a handle.
pub unsafe fn store<T>(place: *mut *mut T, value: T) -> Result<(), Failure> {
    required((!place.is_null()).then(|| unsafe { place.write(Box::into_raw(Box::new(value))) }))
}

pub unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        drop(unsafe { Box::from_raw(handle) });
    }
}

/// A copy that C can `free`.
#[cfg(feature = "llvm")]
pub fn copy_to_heap(bytes: &[u8]) -> Result<*mut c_char, Failure> {
    // SAFETY: the block is as long as the copy.
    let block = unsafe { libc::malloc(bytes.len().max(1)) }.cast::<u8>();
    if block.is_null() {
        return Err(Failure::misuse("there is no memory for the output"));
    }
    unsafe { block.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Ok(block.cast())
}
