//! Operands: constants, and values that the walk has or has not yet come to.

use llvm_sys::LLVMValueKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Result, Site, Walker, operand, operand_count, unsupported};
use crate::{Location, Op, Type, Value};

impl Walker {
    pub(super) fn operands(
        &mut self,
        user: LLVMValueRef,
        count: u32,
    ) -> Result<smallvec::SmallVec<[Value; 8]>> {
        (0..count).map(|index| self.value(operand(user, index))).collect()
    }

    pub(super) fn value(&mut self, source: LLVMValueRef) -> Result<Value> {
        if let Some(&value) = self.values.get(&source) {
            return Ok(value);
        }
        let ty = self.type_of(source)?;
        let mut plain = |op| self.function.add(op, ty, &[], Location::NONE);
        let value = match unsafe { LLVMGetValueKind(source) } {
            // A placeholder, which the definition replaces.
            LLVMInstructionValueKind => plain(Op::Unreachable),
            LLVMUndefValueValueKind => plain(Op::Undef),
            LLVMPoisonValueKind => plain(Op::Poison),
            LLVMConstantAggregateZeroValueKind => plain(Op::Zero),
            LLVMConstantPointerNullValueKind => self.function.add_constant(ty, 0),
            LLVMConstantIntValueKind | LLVMConstantFPValueKind
                if !self.module.types.is_vector(ty) =>
            {
                self.scalar(source, ty)
            }
            LLVMGlobalVariableValueKind | LLVMFunctionValueKind | LLVMGlobalAliasValueKind
                if self.symbols.contains_key(&source) =>
            {
                self.function.add_address(self.symbols[&source], ty, 0)
            }
            LLVMConstantExprValueKind => self.nested(|walker| walker.expression(source))?,
            LLVMConstantArrayValueKind
            | LLVMConstantStructValueKind
            | LLVMConstantVectorValueKind
            | LLVMConstantDataArrayValueKind
            | LLVMConstantDataVectorValueKind
            | LLVMConstantIntValueKind
            | LLVMConstantFPValueKind => self.nested(|walker| walker.aggregate(source, ty))?,
            other => return unsupported(&format!("this operand ({other:?})")),
        };
        // An instruction that was made of a constant need not dominate the constant's next use.
        if self.function[value].op.is_constant() || self.function[value].op == Op::Unreachable {
            self.values.insert(source, value);
        }
        Ok(value)
    }

    /// The C API gives bits only of integers, and only 64 at a time.
    fn scalar(&mut self, source: LLVMValueRef, ty: Type) -> Value {
        let bits = self.module.types.bits(ty);
        unsafe {
            if bits <= 64 {
                let integer = LLVMConstBitCast(source, LLVMIntTypeInContext(self.context, bits));
                return self.function.add_constant(ty, LLVMConstIntGetZExtValue(integer));
            }
            let printed = LLVMPrintValueToString(source);
            let words =
                crate::read::wide_integer(std::ffi::CStr::from_ptr(printed).to_bytes(), bits);
            LLVMDisposeMessage(printed);
            let value = self.function.add(Op::Const, ty, &[], Location::NONE);
            self.function.set_words(value, &words);
            value
        }
    }

    fn aggregate(&mut self, source: LLVMValueRef, ty: Type) -> Result<Value> {
        let members = (0..self.module.types.member_count(ty))
            .map(|index| self.value(unsafe { LLVMGetAggregateElement(source, index) }));
        let members = members.collect::<Result<Vec<_>>>()?;
        if self.site == Site::Global
            || members.iter().all(|&member| self.function[member].op.is_constant())
        {
            return Ok(self.function.add(Op::Aggregate, ty, &members, Location::NONE));
        }
        let steps =
            self.function.add_member_by_member(&self.module.types, ty, &members, Location::NONE);
        Ok(steps.into_iter().map(|step| self.place(step)).last().expect("a member is not constant"))
    }

    fn expression(&mut self, source: LLVMValueRef) -> Result<Value> {
        let value =
            self.operation(source, unsafe { LLVMGetConstOpcode(source) }, operand_count(source))?;
        Ok(self.function.fold_address(value).unwrap_or_else(|| self.place(value)))
    }

    pub(super) fn place(&mut self, value: Value) -> Value {
        match self.site {
            Site::Global => {}
            Site::Phi => self.hoisted.push(value),
            Site::Block(block) => self.function.append(block, value),
        }
        value
    }
}
