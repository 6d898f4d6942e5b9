//! The type rules of each instruction.

use smallvec::SmallVec;

use super::{Result, error};
use crate::derive::member_type;
use crate::intrinsic::{Kind, Signature};
use crate::{
    AddressSpace, AtomicOp, CastOp, Function, Module, Op, Ordering, Type, TypeKind, Types, Value,
};

/// A call that has been checked, with a bit for each operand that must be a constant.
#[derive(Clone, Copy)]
struct CheckedCall {
    call: Value,
    immediates: u32,
}

const REMEMBERED_CALLS: usize = 64;

pub(super) struct TypeChecker {
    /// Most calls have the types of an earlier one, which is quicker to compare with.
    recent: [Option<CheckedCall>; REMEMBERED_CALLS],
}

impl Default for TypeChecker {
    fn default() -> Self {
        Self { recent: [None; REMEMBERED_CALLS] }
    }
}

impl TypeChecker {
    pub fn forget_calls(&mut self) {
        *self = Self::default();
    }

    #[inline(never)]
    pub fn check(
        &mut self,
        module: &Module,
        function: &Function,
        inst: Value,
        terminator: Value,
    ) -> Result<()> {
        let (types, ty, operands) = (&module.types, function.ty(inst), function.operands(inst));
        let of = |value: Value| function.ty(value);
        let is_pointer = |value| matches!(types.kind(of(value)), TypeKind::Pointer(_));
        let is_index = |value| matches!(types.kind(of(value)), TypeKind::Int(_));
        let is_bools = |ty, shape| types.scalar(ty) == Type::I1 && types.same_shape(ty, shape);
        let is_valid = match (function[inst].op, operands) {
            (Op::Binary(op), &[a, b]) => {
                let is_class = match op.is_float() {
                    true => ty == Type::F32 || types.is_float(ty),
                    false => ty == Type::I32 || types.is_int(ty),
                };
                is_class && of(a) == ty && of(b) == ty
            }
            (Op::Intrinsic(intrinsic), _) => {
                return self
                    .call(types, function, inst, intrinsic as usize, || intrinsic.signature());
            }
            (Op::Image(image), _) => {
                return self.call(types, function, inst, operands.len(), || image.signature());
            }
            (Op::Buffer(buffer), _) => {
                return self.call(types, function, inst, operands.len(), || buffer.signature());
            }
            (Op::FNeg, &[a]) => types.is_float(ty) && of(a) == ty,
            (Op::Freeze, &[a]) => of(a) == ty,
            (Op::Cast(cast), &[a]) => is_valid_cast(types, cast, of(a), ty),
            (Op::ICmp(_), &[a, b]) => {
                let is_class = types.is_int(of(a)) || types.address_space(of(a)).is_some();
                is_class && of(a) == of(b) && is_bools(ty, of(a))
            }
            (Op::FCmp(_), &[a, b]) => {
                types.is_float(of(a)) && of(a) == of(b) && is_bools(ty, of(a))
            }
            (Op::Select, &[condition, a, b]) => {
                (of(condition) == Type::I1 || is_bools(of(condition), ty))
                    && of(a) == ty
                    && of(b) == ty
            }
            (Op::ExtractElement, &[vector, index]) => {
                types.is_vector(of(vector)) && types.scalar(of(vector)) == ty && is_index(index)
            }
            (Op::InsertElement, &[vector, element, index]) => {
                let fits = types.is_vector(ty) && types.scalar(ty) == of(element);
                fits && of(vector) == ty && is_index(index)
            }
            (Op::Shuffle, &[a, b]) => {
                let mut lanes = function.shuffle_mask(inst).flatten();
                of(a) == of(b) && lanes.all(|lane| lane < 2 * types.lanes(of(a)))
            }
            (Op::ExtractValue, &[whole]) => {
                member_type(types, of(whole), function.member_path(inst)) == Some(ty)
            }
            (Op::InsertValue, &[whole, member]) => {
                of(whole) == ty
                    && member_type(types, ty, function.member_path(inst)) == Some(of(member))
            }
            (Op::Gep, &[base, ref indices @ ..]) => {
                let fits = |&v: &Value| !types.is_vector(of(v)) || types.same_shape(of(v), ty);
                types.address_space(ty).is_some()
                    && types.scalar(of(base)) == types.scalar(ty)
                    && operands.iter().all(fits)
                    && indices.iter().all(|&index| types.is_int(of(index)))
            }
            (Op::Alloca { .. }, &[count]) => is_index(count),
            (Op::Load(access), &[pointer]) => {
                is_pointer(pointer)
                    && is_data(types, ty)
                    && (!access.is_atomic() || is_word(types, ty))
            }
            (Op::Store(access), &[pointer, value]) => {
                is_pointer(pointer) && (!access.is_atomic() || is_word(types, of(value)))
            }
            (Op::AtomicRmw(op, _), &[pointer, value]) => {
                let is_class = if op.is_float() { types.is_float(ty) } else { is_index(value) };
                let fits = (is_class || op == AtomicOp::Swap) && is_word(types, ty);
                is_pointer(pointer) && of(value) == ty && fits && op != AtomicOp::CmpSwap
            }
            (Op::CmpXchg(_), &[pointer, expected, new]) => {
                let fits = (is_index(new) || is_pointer(new)) && is_word(types, of(new));
                is_pointer(pointer) && of(expected) == of(new) && fits
            }
            (Op::Fence(access), []) => access.ordering != Ordering::NotAtomic,
            (Op::Call(callee), _) => {
                let callee = &module[callee];
                let params = callee.params.iter().map(|param| param.ty);
                let count = if callee.is_variadic { params.len() } else { usize::MAX };
                let arguments = operands.iter().take(count).map(|&argument| of(argument));
                // Device libraries from another release of clang may put a handle in another space.
                let is_handle =
                    |ty| matches!(types.kind(ty), TypeKind::Pointer(_)) && types.bits(ty) <= 64;
                let fits =
                    |given, wanted| given == wanted || (is_handle(given) && is_handle(wanted));
                callee.is_declaration()
                    || (fits(callee.return_type, ty)
                        && arguments.len() == params.len()
                        && arguments.zip(params).all(|(given, wanted)| fits(given, wanted)))
            }
            (Op::CallIndirect, &[callee, ..]) => is_pointer(callee),
            (Op::Asm(_), _) => true,
            (Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable, _)
                if inst != terminator =>
            {
                return Err(error(function, inst, "a terminator must end its block"));
            }
            (Op::Jump | Op::Unreachable, []) => true,
            (Op::Branch, &[condition]) => of(condition) == Type::I1,
            (Op::Switch, &[value, ref cases @ ..]) => {
                return check_switch(function, inst, is_index(value), of(value), cases);
            }
            (Op::Return, []) => function.return_type == Type::VOID,
            (Op::Return, &[value]) => function.return_type == of(value),
            _ => false,
        };
        if is_valid { Ok(()) } else { Err(mismatch(module, function, inst)) }
    }

    /// `hint` is any number that tends to differ between intrinsics.
    #[inline(always)]
    fn call(
        &mut self,
        types: &Types,
        function: &Function,
        call: Value,
        hint: usize,
        signature: impl FnOnce() -> Signature,
    ) -> Result<()> {
        let (inst, operands) = (&function[call], function.operands(call));
        let recent = &mut self.recent[(hint + 7 * inst.ty.as_u32() as usize) % REMEMBERED_CALLS];
        let is_alike = |other: &CheckedCall| {
            let (model, models) = (&function[other.call], function.operands(other.call));
            (model.op, model.ty, models.len()) == (inst.op, inst.ty, operands.len())
                && models.iter().zip(operands).all(|(&a, &b)| function.ty(a) == function.ty(b))
        };
        let mut immediates = match recent.filter(is_alike) {
            Some(checked) => checked.immediates,
            None => recent.insert(check_signature(types, function, call, &signature())?).immediates,
        };
        while immediates != 0 {
            let index = immediates.trailing_zeros() as usize;
            if !matches!(function[operands[index]].op, Op::Const) {
                let message = format!("operand {} of this intrinsic must be a constant", index + 1);
                return Err(error(function, call, message));
            }
            immediates &= immediates - 1;
        }
        Ok(())
    }
}

fn check_signature(
    types: &Types,
    function: &Function,
    call: Value,
    signature: &Signature,
) -> Result<CheckedCall> {
    let operands = function.operands(call).iter().map(|&operand| function.ty(operand));
    let operands: SmallVec<[Type; 20]> = operands.collect();
    let checked = signature.check(types, function.ty(call), &operands);
    checked.map_err(|fault| error(function, call, format!("this intrinsic {fault}")))?;
    let kinds = signature.operands().iter().enumerate();
    let immediates = kinds.map(|(index, &kind)| u32::from(kind == Kind::Imm) << index).sum();
    Ok(CheckedCall { call, immediates })
}

fn check_switch(
    function: &Function,
    switch: Value,
    is_integer: bool,
    ty: Type,
    cases: &[Value],
) -> Result<()> {
    let is_case = |&case: &Value| function[case].op == Op::Const && function.ty(case) == ty;
    if !is_integer || !cases.iter().all(is_case) {
        return Err(error(function, switch, "a switch takes an integer and constants of its type"));
    }
    let mut sorted: SmallVec<[&[u64]; 16]> =
        cases.iter().map(|&case| function.words(case)).collect();
    sorted.sort_unstable();
    if sorted.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(error(function, switch, "this switch has the same case twice"));
    }
    Ok(())
}

pub(super) fn check_address(module: &Module, function: &Function, address: Value) -> Result<()> {
    let space = match function[address].op {
        Op::Global(id) => module[id].space,
        _ => AddressSpace::FLAT,
    };
    if module.types.address_space(function.ty(address)) == Some(space) {
        return Ok(());
    }
    Err(error(function, address, format!("this symbol is in address space {}", space.0)))
}

fn is_data(types: &Types, ty: Type) -> bool {
    !matches!(types.kind(ty), TypeKind::Void | TypeKind::Opaque)
}

/// What an atomic can access.
fn is_word(types: &Types, ty: Type) -> bool {
    types.bits(ty) >= 8 && types.bits(ty).is_power_of_two()
}

fn is_valid_cast(types: &Types, cast: CastOp, from: Type, to: Type) -> bool {
    let (from_space, to_space) = (types.address_space(from), types.address_space(to));
    let (from_bits, to_bits) = (types.bits(from), types.bits(to));
    let are_ints = || types.is_int(from) && types.is_int(to);
    let are_floats = || types.is_float(from) && types.is_float(to);
    let is_valid = match cast {
        CastOp::Bitcast => return from_bits == to_bits && to_bits != 0 && from_space == to_space,
        CastOp::Trunc => are_ints() && to_bits < from_bits,
        CastOp::ZExt | CastOp::SExt => are_ints() && to_bits > from_bits,
        CastOp::FpTrunc => are_floats() && to_bits < from_bits,
        CastOp::FpExt => are_floats() && to_bits > from_bits,
        CastOp::FpToUi | CastOp::FpToSi => types.is_float(from) && types.is_int(to),
        CastOp::UiToFp | CastOp::SiToFp => types.is_int(from) && types.is_float(to),
        CastOp::PtrToInt => from_space.is_some() && types.is_int(to),
        CastOp::IntToPtr => types.is_int(from) && to_space.is_some(),
        CastOp::AddrSpaceCast => {
            from_space.is_some() && to_space.is_some() && from_space != to_space
        }
    };
    is_valid && types.same_shape(from, to)
}

#[cold]
fn mismatch(module: &Module, function: &Function, inst: Value) -> crate::Diagnostic {
    let name = |ty| module.types.display(ty).to_string();
    let operands: Vec<_> = function.operands(inst).iter().map(|&v| name(function.ty(v))).collect();
    let operands = operands.join(", ");
    let message = match function[inst].op {
        Op::Return => format!("this function returns {}", name(function.return_type)),
        Op::Call(callee) => {
            format!("this call does not match the type of `@{}`", module[callee].name)
        }
        _ if function.ty(inst) == Type::VOID => {
            format!("this instruction cannot take ({operands})")
        }
        _ => format!(
            "this instruction cannot take ({operands}) and give {}",
            name(function.ty(inst))
        ),
    };
    error(function, inst, message)
}
