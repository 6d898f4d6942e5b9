//! Instructions.

use llvm_sys::LLVMOpcode::{self, *};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMAtomicRMWBinOp};

use super::{Result, Site, Walker, operand, operand_count, text, unsupported};
use crate::intrinsic::Resolved;
use crate::{
    Access, AddressSpace, AsmId, AtomicOp, BinaryOp, Block, CastOp, EntityRef, Flags,
    FloatPredicate, InlineAsm, IntPredicate, Location, Op, Ordering, Symbol, Type, TypeKind, Value,
};

const NOWHERE: Location = Location::NONE;

/// The operations that have nothing but their operands.
fn plain(opcode: LLVMOpcode) -> Option<Op> {
    Some(match opcode {
        LLVMAdd => Op::Binary(BinaryOp::Add),
        LLVMSub => Op::Binary(BinaryOp::Sub),
        LLVMMul => Op::Binary(BinaryOp::Mul),
        LLVMUDiv => Op::Binary(BinaryOp::UDiv),
        LLVMSDiv => Op::Binary(BinaryOp::SDiv),
        LLVMURem => Op::Binary(BinaryOp::URem),
        LLVMSRem => Op::Binary(BinaryOp::SRem),
        LLVMShl => Op::Binary(BinaryOp::Shl),
        LLVMLShr => Op::Binary(BinaryOp::LShr),
        LLVMAShr => Op::Binary(BinaryOp::AShr),
        LLVMAnd => Op::Binary(BinaryOp::And),
        LLVMOr => Op::Binary(BinaryOp::Or),
        LLVMXor => Op::Binary(BinaryOp::Xor),
        LLVMFAdd => Op::Binary(BinaryOp::FAdd),
        LLVMFSub => Op::Binary(BinaryOp::FSub),
        LLVMFMul => Op::Binary(BinaryOp::FMul),
        LLVMFDiv => Op::Binary(BinaryOp::FDiv),
        LLVMFRem => Op::Binary(BinaryOp::FRem),
        LLVMTrunc => Op::Cast(CastOp::Trunc),
        LLVMZExt => Op::Cast(CastOp::ZExt),
        LLVMSExt => Op::Cast(CastOp::SExt),
        LLVMFPTrunc => Op::Cast(CastOp::FpTrunc),
        LLVMFPExt => Op::Cast(CastOp::FpExt),
        LLVMFPToUI => Op::Cast(CastOp::FpToUi),
        LLVMFPToSI => Op::Cast(CastOp::FpToSi),
        LLVMUIToFP => Op::Cast(CastOp::UiToFp),
        LLVMSIToFP => Op::Cast(CastOp::SiToFp),
        LLVMPtrToInt => Op::Cast(CastOp::PtrToInt),
        LLVMIntToPtr => Op::Cast(CastOp::IntToPtr),
        LLVMBitCast => Op::Cast(CastOp::Bitcast),
        LLVMAddrSpaceCast => Op::Cast(CastOp::AddrSpaceCast),
        LLVMPtrToAddr => Op::Cast(CastOp::PtrToInt),
        LLVMFNeg => Op::FNeg,
        LLVMFreeze => Op::Freeze,
        LLVMSelect => Op::Select,
        LLVMExtractElement => Op::ExtractElement,
        LLVMInsertElement => Op::InsertElement,
        LLVMRet => Op::Return,
        LLVMUnreachable => Op::Unreachable,
        _ => return None,
    })
}

fn atomic_op(op: LLVMAtomicRMWBinOp) -> AtomicOp {
    use LLVMAtomicRMWBinOp::*;
    match op {
        LLVMAtomicRMWBinOpXchg => AtomicOp::Swap,
        LLVMAtomicRMWBinOpAdd => AtomicOp::Add,
        LLVMAtomicRMWBinOpSub => AtomicOp::Sub,
        LLVMAtomicRMWBinOpAnd => AtomicOp::And,
        LLVMAtomicRMWBinOpNand => AtomicOp::Nand,
        LLVMAtomicRMWBinOpOr => AtomicOp::Or,
        LLVMAtomicRMWBinOpXor => AtomicOp::Xor,
        LLVMAtomicRMWBinOpMax => AtomicOp::SMax,
        LLVMAtomicRMWBinOpMin => AtomicOp::SMin,
        LLVMAtomicRMWBinOpUMax => AtomicOp::UMax,
        LLVMAtomicRMWBinOpUMin => AtomicOp::UMin,
        LLVMAtomicRMWBinOpFAdd => AtomicOp::FAdd,
        LLVMAtomicRMWBinOpFSub => AtomicOp::FSub,
        LLVMAtomicRMWBinOpFMax => AtomicOp::FMax,
        LLVMAtomicRMWBinOpFMin => AtomicOp::FMin,
        LLVMAtomicRMWBinOpUIncWrap => AtomicOp::Inc,
        LLVMAtomicRMWBinOpUDecWrap => AtomicOp::Dec,
        LLVMAtomicRMWBinOpUSubCond => AtomicOp::CondSub,
        LLVMAtomicRMWBinOpUSubSat => AtomicOp::SubSat,
        LLVMAtomicRMWBinOpFMaximum => AtomicOp::FMaximum,
        LLVMAtomicRMWBinOpFMinimum => AtomicOp::FMinimum,
    }
}

fn ordering(ordering: LLVMAtomicOrdering) -> Ordering {
    use LLVMAtomicOrdering::*;
    match ordering {
        LLVMAtomicOrderingNotAtomic => Ordering::NotAtomic,
        LLVMAtomicOrderingUnordered => Ordering::Unordered,
        LLVMAtomicOrderingMonotonic => Ordering::Monotonic,
        LLVMAtomicOrderingAcquire => Ordering::Acquire,
        LLVMAtomicOrderingRelease => Ordering::Release,
        LLVMAtomicOrderingAcquireRelease => Ordering::AcqRel,
        LLVMAtomicOrderingSequentiallyConsistent => Ordering::SeqCst,
    }
}

/// The flags of an instruction. Each getter may be used only on the opcodes that have its flag.
unsafe fn flags(inst: LLVMValueRef, opcode: LLVMOpcode) -> Flags {
    /// In the order of LLVM's bits.
    const FAST_MATH: [Flags; 7] = [
        Flags::REASSOC,
        Flags::NNAN,
        Flags::NINF,
        Flags::NSZ,
        Flags::ARCP,
        Flags::CONTRACT,
        Flags::AFN,
    ];
    let flag = |get: unsafe extern "C" fn(LLVMValueRef) -> LLVMBool, flag| {
        if unsafe { get(inst) } != 0 { flag } else { Flags::empty() }
    };
    match opcode {
        LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc => {
            flag(LLVMGetNUW, Flags::NUW) | flag(LLVMGetNSW, Flags::NSW)
        }
        LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr => flag(LLVMGetExact, Flags::EXACT),
        LLVMOr => flag(LLVMGetIsDisjoint, Flags::DISJOINT),
        LLVMZExt | LLVMUIToFP => flag(LLVMGetNNeg, Flags::NNEG),
        LLVMICmp => flag(LLVMGetICmpSameSign, Flags::SAMESIGN),
        LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg => {
            flag(LLVMGetVolatile, Flags::VOLATILE)
        }
        _ if unsafe { LLVMCanValueUseFastMathFlags(inst) } != 0 => {
            let bits = unsafe { LLVMGetFastMathFlags(inst) };
            (0..)
                .zip(FAST_MATH)
                .filter(|(bit, _)| bits >> bit & 1 != 0)
                .map(|(_, flag)| flag)
                .collect()
        }
        _ => Flags::empty(),
    }
}

impl Walker {
    pub(super) fn instruction(&mut self, source: LLVMValueRef) -> Result<()> {
        let opcode = unsafe { LLVMGetInstructionOpcode(source) };
        let made = match opcode {
            LLVMCall => self.call(source)?,
            _ => Some(self.operation(source, opcode, operand_count(source))?),
        };
        let Some(mut inst) = made else { return Ok(()) };
        self.function[inst].flags |= unsafe { flags(source, opcode) };
        let placeholder = *self.values.entry(source).or_insert(inst);
        if placeholder != inst {
            self.function[placeholder] = self.function[inst];
            self.function.values.pop();
            inst = placeholder;
        }
        self.instruction_metadata(source, inst);
        self.place(inst);
        Ok(())
    }

    /// Adds an instruction or a constant expression as the last value, in no block.
    pub(super) fn operation(
        &mut self,
        source: LLVMValueRef,
        opcode: LLVMOpcode,
        count: u32,
    ) -> Result<Value> {
        let ty = self.type_of(source)?;
        let op = match opcode {
            LLVMPHI => return self.phi(source, ty),
            LLVMBr | LLVMSwitch => return self.branch(source, opcode),
            LLVMAlloca => return self.alloca(source, ty),
            LLVMGetElementPtr => return self.gep(source, count),
            LLVMShuffleVector | LLVMExtractValue | LLVMInsertValue => {
                return self.with_indices(source, opcode, ty);
            }
            LLVMICmp => IntPredicate::from_code(unsafe { LLVMGetICmpPredicate(source) } as u64)
                .map(Op::ICmp),
            LLVMFCmp => FloatPredicate::from_code(unsafe { LLVMGetFCmpPredicate(source) } as u64)
                .map(Op::FCmp),
            LLVMLoad => Some(Op::Load(self.access(source, opcode)?)),
            LLVMStore => Some(Op::Store(self.access(source, opcode)?)),
            LLVMAtomicRMW => Some(Op::AtomicRmw(
                atomic_op(unsafe { LLVMGetAtomicRMWBinOp(source) }),
                self.access(source, opcode)?,
            )),
            LLVMAtomicCmpXchg => Some(Op::CmpXchg(self.access(source, opcode)?)),
            LLVMFence => Some(Op::Fence(self.access(source, opcode)?)),
            _ => plain(opcode),
        };
        let Some(op) = op else { return unsupported(&format!("this instruction ({opcode:?})")) };
        let mut operands = self.operands(source, count)?;
        if opcode == LLVMStore {
            operands.reverse();
        }
        Ok(self.function.add(op, ty, &operands, NOWHERE))
    }

    fn access(&self, source: LLVMValueRef, opcode: LLVMOpcode) -> Result<Access> {
        let mut access = Access::plain(if opcode == LLVMFence {
            1
        } else {
            unsafe { LLVMGetAlignment(source) }.max(1).into()
        });
        if unsafe { LLVMIsAtomic(source) } == 0 {
            return Ok(access);
        }
        access.ordering = unsafe {
            match opcode {
                LLVMAtomicCmpXchg => ordering(LLVMGetCmpXchgSuccessOrdering(source))
                    .with_failure(ordering(LLVMGetCmpXchgFailureOrdering(source))),
                _ => ordering(LLVMGetOrdering(source)),
            }
        };
        let id = unsafe { LLVMGetAtomicSyncScopeID(source) };
        let scope = self.kinds.scopes.iter().find(|known| known.0 == id);
        scope
            .and_then(|scope| access.with_scope(scope.1))
            .map_or_else(|| unsupported("this synchronisation scope"), Ok)
    }

    fn block(&self, source: LLVMBasicBlockRef) -> Result<Block> {
        self.blocks
            .get(&source)
            .map_or_else(|| unsupported("a block of another function"), |&block| Ok(block))
    }

    fn phi(&mut self, source: LLVMValueRef, ty: Type) -> Result<Value> {
        let site = std::mem::replace(&mut self.site, Site::Phi);
        let count = unsafe { LLVMCountIncoming(source) };
        let values = self.operands(source, count)?;
        self.site = site;
        let blocks =
            (0..count).map(|index| self.block(unsafe { LLVMGetIncomingBlock(source, index) }));
        let blocks = blocks.collect::<Result<Vec<_>>>()?;
        let phi = self.function.add(Op::Phi, ty, &values, NOWHERE);
        self.function.set_targets(phi, &blocks);
        Ok(phi)
    }

    fn branch(&mut self, source: LLVMValueRef, opcode: LLVMOpcode) -> Result<Value> {
        let count = unsafe { LLVMGetNumSuccessors(source) };
        let targets =
            (0..count).map(|index| self.block(unsafe { LLVMGetSuccessor(source, index) }));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        let (op, conditions) = match (opcode, count) {
            (LLVMSwitch, _) => (Op::Switch, 1),
            (_, 1) => (Op::Jump, 0),
            _ => (Op::Branch, 1),
        };
        let mut operands = self.operands(source, conditions)?;
        for index in (1..count).filter(|_| op == Op::Switch) {
            operands.push(self.value(unsafe { LLVMGetSwitchCaseValue(source, index) })?);
        }
        let branch = self.function.add(op, Type::VOID, &operands, NOWHERE);
        self.function.set_targets(branch, &targets);
        Ok(branch)
    }

    fn alloca(&mut self, source: LLVMValueRef, ty: Type) -> Result<Value> {
        let (element, count) =
            (self.ty(unsafe { LLVMGetAllocatedType(source) })?, self.value(operand(source, 0))?);
        let align = unsafe { LLVMGetAlignment(source) }.max(1).into();
        let alloca =
            self.function.add_alloca(self.module.types.size(element), align, count, NOWHERE);
        if ty == Type::pointer(AddressSpace::PRIVATE) {
            return Ok(alloca);
        }
        self.place(alloca);
        Ok(self.function.add(Op::Cast(CastOp::AddrSpaceCast), ty, &[alloca], NOWHERE))
    }

    fn gep(&mut self, source: LLVMValueRef, count: u32) -> Result<Value> {
        let (element, operands) = (
            self.ty(unsafe { LLVMGetGEPSourceElementType(source) })?,
            self.operands(source, count)?,
        );
        let gep = self.function.add_gep(
            &mut self.module.types,
            element,
            operands[0],
            &operands[1..],
            NOWHERE,
        )?;
        let promises = unsafe { LLVMGEPGetNoWrapFlags(source) };
        let flags = &mut self.function[gep].flags;
        flags.set(
            Flags::INBOUNDS,
            promises & (llvm_sys::LLVMGEPFlagInBounds | llvm_sys::LLVMGEPFlagNUSW) != 0,
        );
        flags.set(Flags::NUW, promises & llvm_sys::LLVMGEPFlagNUW != 0);
        Ok(gep)
    }

    fn with_indices(
        &mut self,
        source: LLVMValueRef,
        opcode: LLVMOpcode,
        ty: Type,
    ) -> Result<Value> {
        if unsafe { LLVMIsAInstruction(source) }.is_null() {
            return unsupported("this constant expression");
        }
        let operands = self.operands(source, operand_count(source))?;
        if opcode == LLVMShuffleVector {
            // A lane that is poison is -1.
            let mask = (0..self.module.types.lanes(ty))
                .map(|lane| unsafe { LLVMGetMaskValue(source, lane) } as u64);
            let shuffle = self.function.add(Op::Shuffle, ty, &operands, NOWHERE);
            self.function.set_words(shuffle, &mask.collect::<Vec<_>>());
            return Ok(shuffle);
        }
        let path = unsafe {
            std::slice::from_raw_parts(LLVMGetIndices(source), LLVMGetNumIndices(source) as usize)
        };
        let path: Vec<u64> = path.iter().map(|&index| index.into()).collect();
        self.function.add_member_access(&self.module.types, &operands, &path, NOWHERE)
    }

    fn call(&mut self, source: LLVMValueRef) -> Result<Option<Value>> {
        let (ty, callee) = (self.type_of(source)?, unsafe { LLVMGetCalledValue(source) });
        let mut operands = smallvec::SmallVec::<[Value; 12]>::new();
        let resolved = match (self.intrinsics.get(&callee), self.symbols.get(&callee)) {
            (Some(Resolved::Hint), _) => return Ok(None),
            (Some(&intrinsic), _) => intrinsic,
            (_, Some(&Symbol::Function(id))) => Resolved::Op(Op::Call(id)),
            _ if !unsafe { LLVMIsAInlineAsm(callee) }.is_null() => {
                Resolved::Op(self.inline_asm(callee))
            }
            _ => {
                operands.push(self.value(callee)?);
                Resolved::Op(Op::CallIndirect)
            }
        };
        for argument in
            (0..unsafe { LLVMGetNumArgOperands(source) }).map(|index| operand(source, index))
        {
            let ty = self.type_of(argument)?;
            if self.module.types.kind(ty) != TypeKind::Opaque {
                operands.push(self.value(argument)?);
            } else if resolved.takes_names() {
                operands.push(self.name_operand(argument));
            }
        }
        let is_copy = matches!(resolved, Resolved::Op(Op::Intrinsic(intrinsic)) if intrinsic.is_copy_or_fill() || intrinsic.is_masked());
        let alignments = if is_copy {
            [1, 2].map(|index| self.argument_alignment(source, index))
        } else {
            [1; 2]
        };
        self.function.add_intrinsic(
            &self.module.types,
            resolved,
            ty,
            &operands,
            alignments,
            NOWHERE,
        )
    }

    fn argument_alignment(&self, call: LLVMValueRef, index: u32) -> u64 {
        let attribute =
            unsafe { LLVMGetCallSiteEnumAttribute(call, index, self.kinds.attributes.align) };
        if attribute.is_null() { 1 } else { unsafe { LLVMGetEnumAttributeValue(attribute) } }
    }

    fn inline_asm(&mut self, asm: LLVMValueRef) -> Op {
        self.module.asms.push(InlineAsm {
            text: text(|length| unsafe { LLVMGetInlineAsmAsmString(asm, length) }).into_owned(),
            constraints: text(|length| unsafe { LLVMGetInlineAsmConstraintString(asm, length) })
                .into_owned(),
            has_side_effects: unsafe { LLVMGetInlineAsmHasSideEffects(asm) } != 0,
        });
        Op::Asm(AsmId::new(self.module.asms.len() - 1))
    }
}
