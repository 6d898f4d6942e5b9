//! Shaders that are ready to upload.

use std::ffi::{c_char, c_void};

use crate::boundary::{Failure, bytes, c_string, free, guard, required, store};
use crate::{Compiler, Error, Options, Statistics, Status, options_from};

/// One entry point with its constant data. Threads may share it.
pub struct Shader(rgcn::Shader);

/// What a driver needs to place and launch a shader.
#[repr(C)]
#[derive(Default)]
pub struct Registers {
    /// The bytes that `rgcn_shader_upload` writes.
    pub image_size: usize,
    /// What their address must be a multiple of.
    pub alignment: u64,
    /// Where an HSA kernel's descriptor is among them, or else 0.
    pub descriptor_offset: u64,
    pub rsrc1: u32,
    /// For a graphics stage the driver adds its count of user SGPRs.
    pub rsrc2: u32,
    pub ps_input_ena: u32,
    pub ps_input_addr: u32,
    pub scratch_bytes_per_wave: u32,
}

/// Sets `*value` to the value of an outside symbol, or returns false.
pub type Resolver =
    Option<unsafe extern "C" fn(user: *mut c_void, name: *const c_char, value: *mut u64) -> bool>;

/// Compiles a module of one entry point. On success sets `*shader`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_compile_shader(
    compiler: *mut Compiler,
    options: *const Options,
    source: *const c_char,
    length: usize,
    shader: *mut *mut Shader,
    error: *mut *mut Error,
) -> Status {
    let work = || unsafe {
        let compiled = required(compiler.as_mut())?
            .0
            .compile_shader(bytes(source, length)?, &options_from(options)?)?;
        store(shader, Shader(compiled))
    };
    unsafe { guard(error, work) }
}

/// Joins parts, such as a prolog, a main part and an epilog. On success sets `*whole`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_shader_join(
    parts: *const *const Shader,
    count: usize,
    whole: *mut *mut Shader,
    error: *mut *mut Error,
) -> Status {
    let work = || unsafe {
        required(parts.as_ref())?;
        let parts = std::slice::from_raw_parts(parts, count)
            .iter()
            .map(|part| Ok(&required(part.as_ref())?.0));
        store(whole, Shader(rgcn::Shader::join(parts.collect::<Result<Vec<_>, Failure>>()?)?))
    };
    unsafe { guard(error, work) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_shader_registers(shader: *const Shader) -> Registers {
    let Some(Shader(shader)) = (unsafe { shader.as_ref() }) else { return Registers::default() };
    let registers = shader.registers();
    Registers {
        image_size: shader.image().len(),
        alignment: shader.alignment(),
        descriptor_offset: shader.descriptor_offset().unwrap_or(0),
        rsrc1: registers.rsrc1,
        rsrc2: registers.rsrc2,
        ps_input_ena: registers.ps_input_ena,
        ps_input_addr: registers.ps_input_addr,
        scratch_bytes_per_wave: registers.scratch_bytes_per_wave,
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_shader_statistics(shader: *const Shader) -> Statistics {
    unsafe { shader.as_ref() }.map(|shader| shader.0.statistics().into()).unwrap_or_default()
}

/// Writes the shader, relocated for the GPU address `address`, to `destination`. `resolve` may be
/// null if the shader refers to nothing outside.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_shader_upload(
    shader: *const Shader,
    address: u64,
    resolve: Resolver,
    user: *mut c_void,
    destination: *mut c_void,
    capacity: usize,
    error: *mut *mut Error,
) -> Status {
    let lookup = |name: &str| {
        let mut value = 0;
        unsafe { resolve?(user, c_string(name).as_ptr(), &mut value) }.then_some(value)
    };
    let work = || unsafe {
        let image = required(shader.as_ref())?.0.upload(address, lookup)?;
        if destination.is_null() || capacity < image.len() {
            return Err(Failure::misuse("the destination is smaller than the image"));
        }
        destination.cast::<u8>().copy_from_nonoverlapping(image.as_ptr(), image.len());
        Ok(())
    };
    unsafe { guard(error, work) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rgcn_shader_free(shader: *mut Shader) {
    unsafe { free(shader) }
}
