//! Metadata, and the other names that LLVM gives numbers to.

use std::ops::Range;
use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::declarations::AttributeKinds;
use super::{Walker, bytes, text};
use crate::{AddressSpace, Flags, Location, OpenClArgument, PalMetadata, Type, Value};

const ATTACHMENTS: [&str; 19] = [
    "invariant.load",
    "amdgpu.uniform",
    "amdgpu.noclobber",
    "nontemporal",
    "amdgpu.no.fine.grained.memory",
    "amdgpu.no.remote.memory",
    "amdgpu.ignore.denormal.mode",
    "fpmath",
    "range",
    "noalias.addrspace",
    "reqd_work_group_size",
    "work_group_size_hint",
    "vec_type_hint",
    "absolute_symbol",
    "kernel_arg_name",
    "kernel_arg_type",
    "kernel_arg_base_type",
    "kernel_arg_access_qual",
    "kernel_arg_type_qual",
];

const SCOPES: [&str; 12] = [
    "",
    "one-as",
    "agent",
    "agent-one-as",
    "cluster",
    "cluster-one-as",
    "workgroup",
    "workgroup-one-as",
    "wavefront",
    "wavefront-one-as",
    "singlethread",
    "singlethread-one-as",
];

pub struct Kinds {
    attachments: [(u32, &'static str); ATTACHMENTS.len()],
    pub scopes: [(u32, &'static str); SCOPES.len()],
    pub attributes: AttributeKinds,
}

impl Kinds {
    pub fn new(context: LLVMContextRef) -> Self {
        let attachment = |name: &str| unsafe {
            LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32)
        };
        let scope =
            |name: &str| unsafe { LLVMGetSyncScopeID(context, name.as_ptr().cast(), name.len()) };
        Self {
            attachments: ATTACHMENTS.map(|name| (attachment(name), name)),
            scopes: SCOPES.map(|name| (scope(name), name)),
            attributes: AttributeKinds::new(),
        }
    }
}

type Getter = unsafe extern "C" fn(LLVMValueRef, *mut usize) -> *mut LLVMValueMetadataEntry;

fn elements(node: LLVMValueRef) -> Vec<LLVMValueRef> {
    if node.is_null() || unsafe { LLVMIsAMDNode(node) }.is_null() {
        return Vec::new();
    }
    let mut elements = vec![null_mut(); unsafe { LLVMGetMDNodeNumOperands(node) } as usize];
    unsafe { LLVMGetMDNodeOperands(node, elements.as_mut_ptr()) };
    elements
}

fn integer(element: LLVMValueRef) -> Option<u64> {
    let is_narrow = || unsafe { LLVMGetIntTypeWidth(LLVMTypeOf(element)) <= 64 };
    unsafe {
        (!LLVMIsAConstantInt(element).is_null() && is_narrow())
            .then(|| LLVMConstIntGetZExtValue(element))
    }
}

/// Empty for anything but a string.
fn string<'a>(element: LLVMValueRef) -> &'a [u8] {
    if element.is_null() {
        return &[];
    }
    let mut length = 0;
    bytes(unsafe { LLVMGetMDString(element, &mut length) }, length as usize)
}

fn numbers<const N: usize>(node: LLVMValueRef) -> Option<[u32; N]> {
    let numbers =
        elements(node).into_iter().take(N).map(|element| integer(element)?.try_into().ok());
    numbers.collect::<Option<Vec<u32>>>()?.try_into().ok()
}

fn first_range(elements: &[LLVMValueRef]) -> Option<Range<u64>> {
    Some(integer(*elements.first()?)?..integer(*elements.get(1)?)?)
        .filter(|range| !range.is_empty())
}

impl Walker {
    /// Those that rgcn knows, by name.
    fn attachments(&self, owner: LLVMValueRef, get: Getter) -> Vec<(&'static str, LLVMValueRef)> {
        let mut count = 0;
        let entries = unsafe { get(owner, &mut count) };
        let known = (0..count as u32).filter_map(|index| unsafe {
            let kind = LLVMValueMetadataEntriesGetKind(entries, index);
            let &(_, name) = self.kinds.attachments.iter().find(|known| known.0 == kind)?;
            Some((
                name,
                LLVMMetadataAsValue(
                    self.context,
                    LLVMValueMetadataEntriesGetMetadata(entries, index),
                ),
            ))
        });
        let known = known.collect();
        unsafe { LLVMDisposeValueMetadataEntries(entries) };
        known
    }

    pub(super) fn instruction_metadata(&mut self, source: LLVMValueRef, inst: Value) {
        if unsafe { LLVMHasMetadata(source) } == 0 {
            return;
        }
        for (name, node) in self.attachments(source, LLVMInstructionGetAllMetadataOtherThanDebugLoc)
        {
            match (name, &elements(node)[..]) {
                ("fpmath", &[ulp]) if !unsafe { LLVMIsAConstantFP(ulp) }.is_null() => {
                    self.function[inst].flags |=
                        Flags::for_accuracy(unsafe { LLVMConstRealGetDouble(ulp, &mut 0) } as f32);
                }
                ("range", bounds @ [_, _]) => first_range(bounds)
                    .into_iter()
                    .for_each(|range| self.function.set_range(inst, range)),
                ("noalias.addrspace", bounds) => {
                    let excludes_private = first_range(bounds)
                        .is_some_and(|spaces| spaces.contains(&AddressSpace::PRIVATE.0.into()));
                    self.function[inst].flags.set(Flags::NOT_PRIVATE, excludes_private);
                }
                _ => self.function[inst].flags |= Flags::for_metadata(name.as_bytes()),
            }
        }
    }

    /// The place in `Notes::names` of a string, or of the one that a node holds.
    pub(super) fn name_operand(&mut self, operand: LLVMValueRef) -> Value {
        let name = string(elements(operand).first().copied().unwrap_or(operand));
        let names = &mut self.module.notes.names;
        names.push(String::from_utf8_lossy(name).into_owned());
        self.function.add_constant(Type::I32, names.len() as u64 - 1)
    }

    pub(super) fn fixed_address(&self, global: LLVMValueRef) -> Option<u32> {
        let attachments = self.attachments(global, LLVMGlobalCopyAllMetadata);
        let &(_, node) = attachments.iter().find(|known| known.0 == "absolute_symbol")?;
        let only = first_range(&elements(node)).filter(|range| range.end - range.start == 1)?;
        only.start.try_into().ok()
    }

    fn vector_type_hint(&mut self, node: LLVMValueRef) -> Option<(Type, bool)> {
        let [model, signed] = elements(node)[..] else { return None };
        let ty = self.type_of(Some(model).filter(|model| !model.is_null())?).ok()?;
        Some((ty, integer(signed)? != 0))
    }

    pub(super) fn function_metadata(&mut self, source: LLVMValueRef) {
        for (name, node) in self.attachments(source, LLVMGlobalCopyAllMetadata) {
            let attributes = &mut self.function.attributes;
            if name == "reqd_work_group_size" {
                attributes.reqd_work_group_size = numbers(node);
            } else if name == "work_group_size_hint" {
                attributes.work_group_size_hint = numbers(node);
            } else if name == "vec_type_hint" {
                self.function.attributes.vec_type_hint = self.vector_type_hint(node);
            } else if let Some(field) = OpenClArgument::field(name.as_bytes()) {
                attributes
                    .opencl_arguments
                    .resize_with(self.function.params.len(), Default::default);
                for (argument, element) in
                    attributes.opencl_arguments.iter_mut().zip(elements(node))
                {
                    if !element.is_null() {
                        *field(argument) =
                            text(|length| unsafe { LLVMGetMDString(element, length) }).into_owned();
                    }
                }
            }
        }
    }

    pub(super) fn module_metadata(&mut self, source: LLVMModuleRef) {
        let named = |name: &std::ffi::CStr| unsafe {
            let mut nodes =
                vec![null_mut(); LLVMGetNamedMetadataNumOperands(source, name.as_ptr()) as usize];
            LLVMGetNamedMetadataOperands(source, name.as_ptr(), nodes.as_mut_ptr());
            nodes
        };
        self.module.opencl_version =
            named(c"opencl.ocl.version").first().and_then(|&node| numbers(node));
        let text_of = |&node: &LLVMValueRef| elements(node).first().map(|&first| string(first));
        let formats = named(c"llvm.printf.fmts");
        self.module.notes.printf_formats = formats
            .iter()
            .filter_map(text_of)
            .map(|format| String::from_utf8_lossy(format).into_owned())
            .collect();
        let document = named(c"amdgpu.pal.metadata.msgpack").first().and_then(text_of);
        let registers = named(c"amdgpu.pal.metadata").first().map(|&node| {
            elements(node).into_iter().filter_map(integer).map(|word| word as u32).collect()
        });
        let pal = document.map(|bytes| PalMetadata::MessagePack(bytes.to_vec()));
        self.module.notes.pal =
            pal.or(registers.map(PalMetadata::Legacy)).map(|pal| (pal, Location::NONE));
        for flag in named(c"llvm.module.flags") {
            if let [_, key, value] = elements(flag)[..]
                && let b"amdhsa_code_object_version" | b"amdgpu_code_object_version" = string(key)
            {
                self.module.code_object_version =
                    integer(value).map(|version| (version / 100) as u32);
            }
        }
    }
}
