//! Global variables, and functions with their attributes and blocks.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex, LLVMLinkage, LLVMVisibility};

use super::{Result, Site, Walker, chain, name, text, unsupported};
use crate::{
    AddressSpace, Block, CallConv, Diagnostic, Global, Linkage, Location, Param, ParamFlags, Type,
    Visibility,
};

const PARAM_FLAGS: [(&str, ParamFlags); 11] = [
    ("inreg", ParamFlags::INREG),
    ("noalias", ParamFlags::NOALIAS),
    ("readonly", ParamFlags::NO_WRITES),
    ("writeonly", ParamFlags::NO_READS),
    ("readnone", ParamFlags::NO_WRITES.union(ParamFlags::NO_READS)),
    ("zeroext", ParamFlags::ZEROEXT),
    ("signext", ParamFlags::SIGNEXT),
    ("nonnull", ParamFlags::NONNULL),
    ("byref", ParamFlags::BYREF),
    ("byval", ParamFlags::BYVAL),
    ("sret", ParamFlags::SRET),
];

/// LLVM's numbers for the attributes of parameters.
pub struct AttributeKinds {
    flags: [(u32, ParamFlags); PARAM_FLAGS.len()],
    pub align: u32,
    dereferenceable: u32,
}

impl AttributeKinds {
    pub fn new() -> Self {
        let kind = |name: &str| unsafe {
            LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len())
        };
        let flags = PARAM_FLAGS.map(|(name, flags)| (kind(name), flags));
        Self { flags, align: kind("align"), dereferenceable: kind("dereferenceable") }
    }
}

fn linkage(symbol: LLVMValueRef) -> Linkage {
    use LLVMLinkage::*;
    match unsafe { LLVMGetLinkage(symbol) } {
        LLVMInternalLinkage | LLVMPrivateLinkage | LLVMAppendingLinkage => Linkage::Internal,
        LLVMWeakAnyLinkage | LLVMWeakODRLinkage | LLVMCommonLinkage | LLVMExternalWeakLinkage => {
            Linkage::Weak
        }
        LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage | LLVMAvailableExternallyLinkage => {
            Linkage::LinkOnce
        }
        _ => Linkage::External,
    }
}

fn visibility(symbol: LLVMValueRef) -> Visibility {
    match unsafe { LLVMGetVisibility(symbol) } {
        LLVMVisibility::LLVMDefaultVisibility => Visibility::Default,
        LLVMVisibility::LLVMHiddenVisibility => Visibility::Hidden,
        LLVMVisibility::LLVMProtectedVisibility => Visibility::Protected,
    }
}

fn section(symbol: LLVMValueRef) -> String {
    let name = unsafe { LLVMGetSection(symbol) };
    if name.is_null() {
        return String::new();
    }
    unsafe { std::ffi::CStr::from_ptr(name) }.to_string_lossy().into_owned()
}

fn call_conv(function: LLVMValueRef) -> Result<CallConv> {
    Ok(match unsafe { LLVMGetFunctionCallConv(function) } {
        0 | 8 | 9 | 75 => CallConv::C,
        76 | 91 => CallConv::Kernel,
        87 => CallConv::Vertex,
        88 => CallConv::Geometry,
        89 => CallConv::Pixel,
        90 => CallConv::Compute,
        93 => CallConv::Hull,
        95 => CallConv::Local,
        96 => CallConv::Export,
        100 => CallConv::Gfx,
        104 => CallConv::Chain,
        105 => CallConv::ChainPreserve,
        other => return unsupported(&format!("calling convention {other}")),
    })
}

fn attributes(function: LLVMValueRef, index: u32) -> Vec<LLVMAttributeRef> {
    let mut attributes =
        vec![null_mut(); unsafe { LLVMGetAttributeCountAtIndex(function, index) } as usize];
    unsafe { LLVMGetAttributesAtIndex(function, index, attributes.as_mut_ptr()) };
    attributes
}

impl Walker {
    pub(super) fn global(&mut self, source: LLVMValueRef) -> Result<()> {
        let (ty, initial) =
            unsafe { (self.ty(LLVMGlobalGetValueType(source))?, LLVMGetInitializer(source)) };
        if unsafe { LLVMIsThreadLocal(source) } != 0 {
            return unsupported("a thread-local variable");
        }
        let space = AddressSpace(unsafe { LLVMGetPointerAddressSpace(LLVMTypeOf(source)) });
        let mut global = Global {
            name: name(source).into_owned(),
            is_constant: unsafe {
                LLVMIsGlobalConstant(source) != 0 && LLVMIsExternallyInitialized(source) == 0
            },
            is_external: initial.is_null(),
            section: section(source),
            fixed_address: self.fixed_address(source),
            linkage: linkage(source),
            visibility: visibility(source),
            ..Global::new(&self.module.types, space, ty)
        };
        if let align @ 1.. = unsafe { LLVMGetAlignment(source) } {
            global.align = align;
        }
        if global.name.is_empty() {
            global.name = self.module.globals.len().to_string();
        }
        if !initial.is_null() {
            let value = self.value(initial)?;
            let stored = global.initialise(&self.module.types, &self.function, value);
            stored.map_err(|message| Diagnostic::new(Location::NONE, message))?;
        }
        if unsafe { LLVMGetLinkage(source) } == LLVMLinkage::LLVMAvailableExternallyLinkage {
            global.forget_copy();
        }
        self.module.globals.push(global);
        Ok(())
    }

    /// `source` is among the symbols already, as what it names.
    pub(super) fn alias(&mut self, source: LLVMValueRef) -> Result<()> {
        let mut alias = Global {
            name: name(source).into_owned(),
            linkage: linkage(source),
            visibility: visibility(source),
            ..Global::new(&self.module.types, AddressSpace::FLAT, Type::I8)
        };
        let value = self.value(source)?;
        let named = alias.alias(&self.function, value);
        named.map_err(|message| Diagnostic::new(Location::NONE, message))?;
        self.module.globals.push(alias);
        Ok(())
    }

    pub(super) fn function(&mut self, source: LLVMValueRef) -> Result<()> {
        self.values.clear();
        self.function = Default::default();
        let signature = unsafe { LLVMGlobalGetValueType(source) };
        self.function.name = name(source).into_owned();
        self.function.call_conv = call_conv(source)?;
        (self.function.linkage, self.function.visibility) = (linkage(source), visibility(source));
        self.function.align = Some(unsafe { LLVMGetAlignment(source) }).filter(|&align| align != 0);
        self.function.is_variadic = unsafe { LLVMIsFunctionVarArg(signature) } != 0;
        self.function.return_type = self.ty(unsafe { LLVMGetReturnType(signature) })?;
        self.function.return_flags =
            self.param(source, LLVMAttributeReturnIndex, Type::VOID)?.flags;
        for (index, argument) in
            (1..).zip(unsafe { chain(LLVMGetFirstParam(source), LLVMGetNextParam) })
        {
            let ty = self.type_of(argument)?;
            let param = Param {
                name: self.function.add_name(&name(argument)),
                ..self.param(source, index, ty)?
            };
            self.values.insert(argument, self.function.add_param(param));
        }
        self.function.attributes.section = section(source);
        self.function_attributes(source)?;
        self.function_metadata(source);
        self.body(source)?;
        self.module.functions.push(std::mem::take(&mut self.function));
        Ok(())
    }

    fn param(&mut self, function: LLVMValueRef, index: u32, ty: Type) -> Result<Param> {
        let mut param = Param::new(ty);
        for attribute in attributes(function, index)
            .into_iter()
            .filter(|&each| unsafe { LLVMIsStringAttribute(each) } == 0)
        {
            let (kinds, kind) =
                (&self.kinds.attributes, unsafe { LLVMGetEnumAttributeKind(attribute) });
            if kind == kinds.align {
                param.align = unsafe { LLVMGetEnumAttributeValue(attribute) }.try_into().ok();
            } else if kind == kinds.dereferenceable {
                param.dereferenceable = unsafe { LLVMGetEnumAttributeValue(attribute) };
            } else if let Some(&(_, flags)) = kinds.flags.iter().find(|known| known.0 == kind) {
                param.flags |= flags;
                if unsafe { LLVMIsTypeAttribute(attribute) } != 0 {
                    param.pointee = Some(self.ty(unsafe { LLVMGetTypeAttributeValue(attribute) })?);
                }
            }
        }
        Ok(param)
    }

    fn function_attributes(&mut self, function: LLVMValueRef) -> Result<()> {
        let all = attributes(function, LLVMAttributeFunctionIndex);
        for attribute in all.into_iter().filter(|&each| unsafe { LLVMIsStringAttribute(each) } != 0)
        {
            let key = text(|length| unsafe { LLVMGetStringAttributeKind(attribute, length) });
            let value = text(|length| unsafe { LLVMGetStringAttributeValue(attribute, length) });
            if self.function.attributes.set(&key, &value).is_none() {
                return unsupported(&format!("the value \"{value}\" for \"{key}\""));
            }
        }
        Ok(())
    }

    fn body(&mut self, function: LLVMValueRef) -> Result<()> {
        let blocks = || unsafe { chain(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock) };
        self.blocks.clear();
        for block in blocks() {
            self.blocks.insert(
                block,
                self.function.add_block(&name(unsafe { LLVMBasicBlockAsValue(block) })),
            );
        }
        for block in blocks() {
            for inst in unsafe { chain(LLVMGetFirstInstruction(block), LLVMGetNextInstruction) } {
                self.site = Site::Block(self.blocks[&block]);
                self.instruction(inst)?;
            }
        }
        self.site = Site::Global;
        if !self.hoisted.is_empty() {
            self.hoisted.extend_from_slice(self.function.insts(Block::ENTRY));
            self.function.set_insts(Block::ENTRY, &std::mem::take(&mut self.hoisted));
        }
        self.function.ranges.sort_by_key(|entry| entry.0);
        Ok(())
    }
}
