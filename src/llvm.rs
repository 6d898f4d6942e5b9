//! Modules from LLVM itself: in memory, or as bitcode.

use inkwell::context::Context;
use inkwell::llvm_sys::prelude::LLVMModuleRef;
use inkwell::memory_buffer::MemoryBuffer;

use crate::{Error, ErrorKind, Module};

impl Module {
    /// Walks a module of LLVM 22, which is left as it was.
    ///
    /// ```
    /// let context = inkwell::context::Context::create();
    /// let module = context.create_module("example");
    /// let main = module.add_function("main", context.void_type().fn_type(&[], false), None);
    /// main.set_call_conventions(90); // amdgpu_cs
    /// let builder = context.create_builder();
    /// builder.position_at_end(context.append_basic_block(main, "entry"));
    /// builder.build_return(None)?;
    ///
    /// let options = rgcn::Options::new(rgcn::Target::new("gfx1010")?);
    /// let output = rgcn::Compiler::new().compile(rgcn::Module::from_inkwell(&module)?, &options)?;
    /// assert_eq!(output.functions[0].instructions, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[allow(unsafe_code)]
    pub fn from_inkwell(module: &inkwell::module::Module) -> Result<Self, Error> {
        // SAFETY: the reference keeps the module alive, and inkwell keeps it to one thread.
        unsafe { Self::from_llvm(module.as_mut_ptr()) }
    }

    /// The same for a module from LLVM's C API.
    ///
    /// # Safety
    /// `module` must be a live module of LLVM 22, and no other thread may use its context.
    #[allow(unsafe_code)]
    pub unsafe fn from_llvm(module: LLVMModuleRef) -> Result<Self, Error> {
        // SAFETY: the caller's promise.
        let ir = unsafe { rgcn_frontend::llvm::convert(module) }.map_err(Error::input)?;
        Ok(Self { ir, callers: Default::default() })
    }
}

pub fn read_bitcode(bytes: &[u8]) -> Result<Module, Error> {
    let context = Context::create();
    let buffer = MemoryBuffer::create_from_memory_range_copy(bytes, "bitcode");
    let module = inkwell::module::Module::parse_bitcode_from_buffer(&buffer, &context);
    let module = module.map_err(|fault| {
        Error::new(ErrorKind::Input, format!("bad bitcode: {}", fault.to_string()))
    })?;
    Module::from_inkwell(&module)
}
