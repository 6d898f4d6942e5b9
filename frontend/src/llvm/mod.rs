//! Walks a module that LLVM holds in memory, through the C API, and makes the IR that the reader
//! would make of its text.
//!
//! Every `unsafe` block here rests on the promise of [`convert`]: each handle comes from a live
//! module, and is passed only to functions that suit its kind, which was tested first.

mod constants;
mod declarations;
mod instructions;
mod metadata;
mod types;

use std::borrow::Cow;
use std::ffi::c_char;

use cranelift_entity::EntityRef;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use rustc_hash::FxHashMap;

use crate::intrinsic::Resolved;
use crate::{
    Block, Checker, Diagnostic, Function, FunctionId, Global, GlobalId, Location, Module, Symbol,
    Type, Value,
};

type Result<T> = std::result::Result<T, Diagnostic>;

/// # Safety
/// `source` must be a live module of LLVM 22, and no other thread may use its context.
pub unsafe fn convert(source: LLVMModuleRef) -> Result<Module> {
    let mut walker = Walker::new(source);
    let globals: Vec<_> = unsafe { chain(LLVMGetFirstGlobal(source), LLVMGetNextGlobal).collect() };
    let mut functions: Vec<_> =
        unsafe { chain(LLVMGetFirstFunction(source), LLVMGetNextFunction).collect() };
    functions.retain(|&function| match crate::intrinsic::resolve(&name(function)) {
        Some(intrinsic) => walker.intrinsics.insert(function, intrinsic).is_some(),
        None => true,
    });
    walker.symbols.extend(
        globals
            .iter()
            .enumerate()
            .map(|(index, &global)| (global, Symbol::Global(GlobalId::new(index)))),
    );
    walker.symbols.extend(
        functions
            .iter()
            .enumerate()
            .map(|(index, &function)| (function, Symbol::Function(FunctionId::new(index)))),
    );

    let aliases: Vec<_> =
        unsafe { chain(LLVMGetFirstGlobalAlias(source), LLVMGetNextGlobalAlias).collect() };
    for &alias in &aliases {
        let next = |&value: &LLVMValueRef| unsafe {
            (!LLVMIsAGlobalAlias(value).is_null()).then(|| LLVMAliasGetAliasee(value))
        };
        let mut named = std::iter::successors(Some(alias), next).take(aliases.len() + 1);
        let symbol = named.find_map(|value| walker.symbols.get(&value).copied());
        let partial =
            || within(&name(alias), &Diagnostic::new(Location::NONE, Global::PARTIAL_ALIAS));
        walker.symbols.insert(alias, symbol.ok_or_else(partial)?);
    }
    if !text(|length| unsafe { LLVMGetModuleInlineAsm(source, length) }).trim().is_empty() {
        return unsupported("module-level assembly");
    }

    walker.module.triple =
        unsafe { std::ffi::CStr::from_ptr(LLVMGetTarget(source)) }.to_string_lossy().into_owned();
    walker.module_metadata(source);
    for global in globals {
        walker.global(global).map_err(|error| within(&name(global), &error))?;
    }
    for alias in aliases {
        walker.alias(alias)?;
    }
    for function in functions {
        walker.function(function).map_err(|error| within(&name(function), &error))?;
    }
    walker.module.link()?;
    let (module, mut checker) = (walker.module, Checker::default());
    for function in module.definitions().map(|id| &module[id]) {
        checker
            .check_function(&module, function)
            .map_err(|error| within(&function.name, &error))?;
    }
    Ok(module)
}

fn within(symbol: &str, error: &Diagnostic) -> Diagnostic {
    Diagnostic::new(Location::NONE, format!("in `@{symbol}`: {error}"))
}

fn unsupported<T>(what: &str) -> Result<T> {
    Err(Diagnostic::new(Location::NONE, format!("{what} is not supported")))
}

/// Where the instructions that are made of constant expressions go.
#[derive(Clone, Copy, PartialEq)]
enum Site {
    Global,
    Phi,
    Block(Block),
}

struct Walker {
    context: LLVMContextRef,
    module: Module,
    function: Function,
    kinds: metadata::Kinds,
    types: FxHashMap<LLVMTypeRef, Type>,
    symbols: FxHashMap<LLVMValueRef, Symbol>,
    intrinsics: FxHashMap<LLVMValueRef, Resolved>,
    /// The arguments, instructions and constants of the function.
    values: FxHashMap<LLVMValueRef, Value>,
    blocks: FxHashMap<LLVMBasicBlockRef, Block>,
    site: Site,
    hoisted: Vec<Value>,
    nesting: u32,
}

impl Walker {
    fn new(source: LLVMModuleRef) -> Self {
        let context = unsafe { LLVMGetModuleContext(source) };
        Self {
            context,
            module: Module::default(),
            function: Function::default(),
            kinds: metadata::Kinds::new(context),
            types: FxHashMap::default(),
            symbols: FxHashMap::default(),
            intrinsics: FxHashMap::default(),
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
            site: Site::Global,
            hoisted: Vec::new(),
            nesting: 0,
        }
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == crate::Types::MAX_DEPTH {
            return unsupported("such deep nesting");
        }
        self.nesting += 1;
        let result = work(self);
        self.nesting -= 1;
        result
    }
}

/// One of LLVM's linked lists.
fn chain<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(unsafe { next(item) }))
}

/// Bytes that LLVM owns. They are used before the module can change.
fn bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// The string from a getter that reports its length through a pointer.
fn text<'a, Length: Default + TryInto<usize>>(
    get: impl FnOnce(&mut Length) -> *const c_char,
) -> Cow<'a, str> {
    let mut length = Length::default();
    let start = get(&mut length);
    String::from_utf8_lossy(bytes(start, length.try_into().unwrap_or(0)))
}

fn name<'a>(value: LLVMValueRef) -> Cow<'a, str> {
    text(|length| unsafe { LLVMGetValueName2(value, length) })
}

fn operand(user: LLVMValueRef, index: u32) -> LLVMValueRef {
    unsafe { LLVMGetOperand(user, index) }
}

fn operand_count(user: LLVMValueRef) -> u32 {
    unsafe { LLVMGetNumOperands(user) as u32 }
}
