//! The C interface. Its comments become those of `include/rgcn.h`.
//!
//! Every pointer must be null or valid for its stated use, and a handle may be freed only once.
//! A null pointer where one is needed is an error and not a crash. No panic leaves a function.

#![allow(clippy::missing_safety_doc, reason = "one rule holds for all, and is stated above")]

mod boundary;
mod shader;

use std::ffi::{CString, c_char};

use crate::boundary::{Failure, bytes, free, guard, optional_text, required, store};

/// How a call ended. The numbers are the exit statuses of the command.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok = 0,
    /// The input is malformed or not supported.
    BadInput = 1,
    /// An option or an argument is wrong.
    Misuse = 2,
    /// A bug in rgcn.
    Bug = 70,
}

/// What a compile makes.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum Format {
    /// A relocatable ELF file.
    Object = 0,
    Assembly = 1,
    /// A code object that an HSA runtime can load.
    SharedObject = 2,
    /// The code and nothing else.
    Binary = 3,
}

/// How to compile. All zeros are the defaults, which leave the target to the input.
#[repr(C)]
pub struct Options {
    /// Such as "gfx1010", or null.
    pub cpu: *const c_char,
    /// Such as "amdgcn-mesa-mesa3d", or null.
    pub triple: *const c_char,
    /// Such as "+wavefrontsize64", or null.
    pub features: *const c_char,
    /// An `rgcn_format`.
    pub format: u32,
    /// As `-O0`.
    pub no_optimisation: bool,
    /// As `-fp-contract=fast`.
    pub fast_contraction: bool,
    /// Whether to check the machine code between passes.
    pub verify: bool,
}

/// Why a call failed. Free it with `rgcn_error_free`.
#[repr(C)]
pub struct Error {
    /// UTF-8, ended by a zero.
    pub message: *mut c_char,
    /// Counted from 1, or 0 if no one place is to blame.
    pub line: usize,
    pub column: usize,
}

/// The size of a function and what it needs of the hardware.
#[repr(C)]
#[derive(Default)]
pub struct Statistics {
    pub wave_size: u32,
    pub instructions: u32,
    pub code_bytes: u32,
    pub sgprs: u32,
    pub vgprs: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    /// For each lane.
    pub scratch_bytes: u32,
    pub lds_bytes: u32,
    /// Waves for each SIMD.
    pub occupancy: u32,
}

/// Keeps its buffers from one compile to the next. Use it on one thread at a time.
pub struct Compiler(rgcn::Compiler);

/// A compiled file.
pub struct Output {
    inner: rgcn::Output,
    names: Vec<CString>,
}

impl From<&rgcn::Statistics> for Statistics {
    fn from(from: &rgcn::Statistics) -> Self {
        Self {
            wave_size: from.wave_size,
            instructions: from.instructions,
            code_bytes: from.code_bytes,
            sgprs: from.sgprs,
            vgprs: from.vgprs,
            spilled_sgprs: from.spilled_sgprs,
            spilled_vgprs: from.spilled_vgprs,
            scratch_bytes: from.scratch_bytes,
            lds_bytes: from.lds_bytes,
            occupancy: from.occupancy,
        }
    }
}

unsafe fn options_from(given: *const Options) -> Result<rgcn::Options, Failure> {
    let Some(given) = (unsafe { given.as_ref() }) else { return Ok(rgcn::Options::default()) };
    let mut target = unsafe { optional_text(given.cpu) }
        .map(|cpu| rgcn::Target::new(&cpu))
        .transpose()?
        .unwrap_or_default();
    if let Some(triple) = unsafe { optional_text(given.triple) } {
        target = target.with_triple(&triple)?;
    }
    if let Some(features) = unsafe { optional_text(given.features) } {
        target = target.with_features(&features);
    }
    let mut options = rgcn::Options::new(target);
    let formats = [
        (Format::Object, rgcn::Format::Object),
        (Format::Assembly, rgcn::Format::Assembly),
        (Format::SharedObject, rgcn::Format::SharedObject),
        (Format::Binary, rgcn::Format::Binary),
    ];
    let format = formats.into_iter().find(|pair| pair.0 as u32 == given.format);
    options.format = format.ok_or_else(|| Failure::misuse("the format is not an rgcn_format"))?.1;
    if given.no_optimisation {
        options.opt_level = rgcn::OptLevel::None;
    }
    if given.fast_contraction {
        options.fp_contract = rgcn::FpContract::Fast;
    }
    (options.verify_machine_code, options.verify_allocation) = (given.verify, given.verify);
    Ok(options)
}

/// Such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn rgcn_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn rgcn_compiler_new() -> *mut Compiler {
    Box::into_raw(Box::new(Compiler(rgcn::Compiler::new())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_compiler_free(compiler: *mut Compiler) {
    unsafe { free(compiler) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_error_free(error: *mut Error) {
    unsafe { free(error) }
}

/// Compiles LLVM IR. On success sets `*output`; otherwise sets `*error`, unless `error` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_compile(
    compiler: *mut Compiler,
    options: *const Options,
    source: *const c_char,
    length: usize,
    output: *mut *mut Output,
    error: *mut *mut Error,
) -> Status {
    let work = || unsafe {
        let inner = required(compiler.as_mut())?
            .0
            .compile(bytes(source, length)?, &options_from(options)?)?;
        let names =
            inner.functions.iter().map(|function| boundary::c_string(&function.name)).collect();
        store(output, Output { inner, names })
    };
    unsafe { guard(error, work) }
}

/// The file, which lives as long as `output`. A listing does not end in a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_output_bytes(output: *const Output, size: *mut usize) -> *const u8 {
    let bytes = unsafe { output.as_ref() }.map_or(&[][..], |output| &output.inner.bytes);
    if let Some(size) = unsafe { size.as_mut() } {
        *size = bytes.len();
    }
    bytes.as_ptr()
}

/// The name of a function, or null past the last. Fills in `*statistics` unless that is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_output_function(
    output: *const Output,
    index: usize,
    statistics: *mut Statistics,
) -> *const c_char {
    let Some(output) = unsafe { output.as_ref() }.filter(|output| index < output.names.len())
    else {
        return std::ptr::null();
    };
    if !statistics.is_null() {
        unsafe { statistics.write((&output.inner.functions[index]).into()) };
    }
    output.names[index].as_ptr()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_output_free(output: *mut Output) {
    unsafe { free(output) }
}

/// Writes 32 bytes that depend on the source, the options and the version of rgcn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_cache_key(
    options: *const Options,
    source: *const c_char,
    length: usize,
    key: *mut u8,
) -> Status {
    let work = || unsafe {
        *required(key.cast::<[u8; 32]>().as_mut())? =
            options_from(options)?.cache_key(bytes(source, length)?);
        Ok(())
    };
    unsafe { guard(std::ptr::null_mut(), work) }
}

#[cfg(feature = "llvm")]
type LlvmModule = std::ffi::c_void;

/// Compiles an `LLVMModuleRef` of LLVM 22, which is left as it was. On success `*file` is a
/// block of `*size` bytes from `malloc`, which the caller frees with `free`.
#[cfg(feature = "llvm")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_compile_llvm(
    compiler: *mut Compiler,
    options: *const Options,
    module: *mut LlvmModule,
    file: *mut *mut c_char,
    size: *mut usize,
    error: *mut *mut Error,
) -> Status {
    let work = || unsafe {
        let (file, size) = (required(file.as_mut())?, required(size.as_mut())?);
        let module =
            rgcn::Module::from_llvm(required(std::ptr::NonNull::new(module))?.as_ptr().cast())?;
        let bytes = required(compiler.as_mut())?.0.compile(module, &options_from(options)?)?.bytes;
        (*file, *size) = (boundary::copy_to_heap(&bytes)?, bytes.len());
        Ok(())
    };
    unsafe { guard(error, work) }
}
