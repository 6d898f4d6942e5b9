//! LLVM's types.

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Result, Walker, unsupported};
use crate::{AddressSpace, Type, TypeKind, Types};

impl Walker {
    pub(super) fn type_of(&mut self, value: LLVMValueRef) -> Result<Type> {
        self.ty(unsafe { LLVMTypeOf(value) })
    }

    pub(super) fn ty(&mut self, source: LLVMTypeRef) -> Result<Type> {
        if let Some(&ty) = self.types.get(&source) {
            return Ok(ty);
        }
        let ty = self.nested(|walker| unsafe { walker.new_type(source) })?;
        if self.module.types.depth(ty) > Types::MAX_DEPTH {
            return unsupported("such deep nesting");
        }
        self.types.insert(source, ty);
        Ok(ty)
    }

    unsafe fn new_type(&mut self, source: LLVMTypeRef) -> Result<Type> {
        let kind = unsafe {
            match LLVMGetTypeKind(source) {
                LLVMVoidTypeKind => TypeKind::Void,
                LLVMHalfTypeKind => TypeKind::Half,
                LLVMBFloatTypeKind => TypeKind::BFloat,
                LLVMFloatTypeKind => TypeKind::Float,
                LLVMDoubleTypeKind => TypeKind::Double,
                LLVMIntegerTypeKind if LLVMGetIntTypeWidth(source) <= Types::MAX_INT_BITS => {
                    TypeKind::Int(LLVMGetIntTypeWidth(source))
                }
                LLVMPointerTypeKind => {
                    TypeKind::Pointer(AddressSpace(LLVMGetPointerAddressSpace(source)))
                }
                LLVMVectorTypeKind if LLVMGetVectorSize(source) <= Types::MAX_LANES => {
                    TypeKind::Vector(
                        self.ty(LLVMGetElementType(source))?,
                        LLVMGetVectorSize(source),
                    )
                }
                LLVMArrayTypeKind if LLVMGetArrayLength2(source) <= u32::MAX.into() => {
                    TypeKind::Array(
                        self.ty(LLVMGetElementType(source))?,
                        LLVMGetArrayLength2(source) as u32,
                    )
                }
                LLVMStructTypeKind if LLVMIsOpaqueStruct(source) == 0 => {
                    let members = (0..LLVMCountStructElementTypes(source))
                        .map(|index| self.ty(LLVMStructGetTypeAtIndex(source, index)));
                    let members = members.collect::<Result<Vec<_>>>()?;
                    return Ok(self
                        .module
                        .types
                        .structure(&members, LLVMIsPackedStruct(source) != 0));
                }
                LLVMStructTypeKind | LLVMMetadataTypeKind | LLVMTokenTypeKind => TypeKind::Opaque,
                other => return unsupported(&format!("this type ({other:?})")),
            }
        };
        Ok(self.module.types.intern(kind))
    }
}
