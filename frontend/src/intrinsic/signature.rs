//! What the operands and the result of an intrinsic must be.

use crate::{AddressSpace, Type, TypeKind, Types};

/// A class of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Void,
    I1,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    V2I16,
    V2F16,
    V2F32,
    V4I32,
    I16OrI32,
    I32OrI64,
    F16OrF32,
    /// An integer or a vector of them.
    Int,
    /// A float or a vector of them.
    Float,
    ScalarInt,
    ScalarFloat,
    Vector,
    IntVector,
    FloatVector,
    /// A vector whose elements lie in memory as those of an array do.
    Bytes,
    /// A vector of the result's elements.
    Subvector,
    Ptr,
    /// A pointer of 64 bits.
    Ptr64,
    /// A pointer for each lane of the result, or of the first operand if there is none.
    Pointers,
    /// A scalar or a vector.
    Plain,
    /// Any type that has a value.
    Any,
    /// 32 bits, or 16.
    Word,
    /// An integer constant.
    Imm,
    /// The type of the result.
    Same,
    /// The type of the operand before.
    Previous,
    /// An integer, or a vector of them as long as the result.
    Exponent,
    /// One to four components of 16 or 32 bits.
    Texel,
    /// A texel, or `{ texel, i32 }`.
    TexelAndStatus,
    /// `<4 x i32>` or `ptr addrspace(8)`.
    BufferResource,
    /// `<8 x i32>` or `<4 x i32>`.
    ImageResource,
    // These describe a result by the first operand, of type `T`.
    /// `i1` for each lane of `T`.
    Bools,
    /// An integer for each lane of `T`.
    Ints,
    /// A lane of `T`, or of the vector after it.
    Element,
    /// `{ T, i1 for each lane }`
    WithFlag,
    /// `{ T, an integer for each lane }`
    WithExponent,
    /// `{ T, T }`
    Pair,
    /// Two vectors, each with half the lanes of `T`.
    Halves,
    /// A narrower float for each lane of `T`.
    Narrower,
}

const MAX_OPERANDS: usize = 20;

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub result: Kind,
    operands: [Kind; MAX_OPERANDS],
    count: u8,
}

impl Signature {
    pub(super) fn new(result: Kind, operands: &[Kind]) -> Self {
        let mut all = [Kind::Void; MAX_OPERANDS];
        all[..operands.len()].copy_from_slice(operands);
        Self { result, operands: all, count: operands.len() as u8 }
    }

    pub(super) fn push(&mut self, kind: Kind, count: usize) {
        self.operands[self.count as usize..][..count].fill(kind);
        self.count += count as u8;
    }

    /// Adds operands that all have one type.
    pub(super) fn push_alike(&mut self, kind: Kind, count: usize) {
        self.push(kind, count.min(1));
        self.push(Kind::Previous, count.saturating_sub(1));
    }

    pub fn operands(&self) -> &[Kind] {
        &self.operands[..self.count as usize]
    }

    /// Checks the types of a call. That immediates are constants is left to the caller.
    pub fn check(&self, types: &Types, result: Type, operands: &[Type]) -> Result<(), String> {
        if operands.len() != self.count as usize {
            return Err(format!("takes {} operands, not {}", self.count, operands.len()));
        }
        let mut previous = Type::VOID;
        let whole =
            operands.first().filter(|_| result == Type::VOID).map_or(result, |&first| first);
        for (index, (&kind, &ty)) in self.operands().iter().zip(operands).enumerate() {
            if !kind.admits(types, ty, if kind == Kind::Previous { previous } else { whole }) {
                return Err(format!("cannot take {} as operand {}", types.display(ty), index + 1));
            }
            previous = ty;
        }
        let model = if self.result == Kind::Element { operands.last() } else { operands.first() };
        if !self.result.admits(types, result, model.copied().unwrap_or(Type::VOID)) {
            return Err(format!("cannot return {}", types.display(result)));
        }
        Ok(())
    }
}

impl Kind {
    /// `other` is the type that this kind is relative to, if it is.
    fn admits(self, types: &Types, ty: Type, other: Type) -> bool {
        let is_vector = types.is_vector(ty);
        let pair = |second: Kind| match types.fields(ty) {
            [a, b] => a.ty == other && second.admits(types, b.ty, other),
            _ => false,
        };
        match self {
            Self::Void => ty == Type::VOID,
            Self::I1 => ty == Type::I1,
            Self::I16 => ty == Type::I16,
            Self::I32 => ty == Type::I32,
            Self::I64 => ty == Type::I64,
            Self::F16 => ty == Type::F16,
            Self::F32 => ty == Type::F32,
            Self::F64 => ty == Type::F64,
            Self::V2I16 => ty == Type::V2I16,
            Self::V2F16 => ty == Type::V2F16,
            Self::V4I32 => ty == Type::V4I32,
            Self::I16OrI32 => ty == Type::I16 || ty == Type::I32,
            Self::I32OrI64 => ty == Type::I32 || ty == Type::I64,
            Self::F16OrF32 => ty == Type::F16 || ty == Type::F32,
            Self::Int => types.is_int(ty),
            Self::Float => types.is_float(ty),
            Self::ScalarInt | Self::Imm => types.is_int(ty) && !is_vector,
            Self::ScalarFloat => types.is_float(ty) && !is_vector,
            Self::Vector => is_vector,
            Self::IntVector => types.is_int(ty) && is_vector,
            Self::FloatVector => types.is_float(ty) && is_vector,
            Self::V2F32 => types.kind(ty) == TypeKind::Vector(Type::F32, 2),
            Self::Bytes => {
                is_vector && u64::from(types.scalar_bits(ty)) == 8 * types.size(types.scalar(ty))
            }
            Self::Subvector => is_vector && types.scalar(ty) == types.scalar(other),
            Self::Pointers => types.address_space(ty).is_some() && types.same_shape(ty, other),
            Self::Halves => {
                matches!(types.fields(ty), [a, b] if a.ty == b.ty && Self::Subvector.admits(types, a.ty, other) && 2 * types.lanes(a.ty) == types.lanes(other))
            }
            Self::Narrower => {
                types.is_float(ty)
                    && types.same_shape(ty, other)
                    && types.bits(ty) < types.bits(other)
            }
            Self::Ptr => matches!(types.kind(ty), TypeKind::Pointer(_)),
            Self::Ptr64 => matches!(types.kind(ty), TypeKind::Pointer(_)) && types.bits(ty) == 64,
            Self::Plain => types.bits(ty) != 0,
            Self::Any => types.bits(ty) != 0 || types.is_aggregate(ty),
            Self::Word => matches!(types.bits(ty), 16 | 32),
            Self::Same | Self::Previous => ty == other,
            Self::Exponent => types.is_int(ty) && (!is_vector || types.same_shape(ty, other)),
            Self::Texel => matches!(types.scalar_bits(ty), 16 | 32) && types.lanes(ty) <= 4,
            Self::TexelAndStatus => match types.fields(ty) {
                [data, status] => {
                    Self::Texel.admits(types, data.ty, other) && status.ty == Type::I32
                }
                _ => Self::Texel.admits(types, ty, other),
            },
            Self::BufferResource => {
                ty == Type::V4I32 || ty == Type::pointer(AddressSpace::BUFFER_RESOURCE)
            }
            Self::ImageResource => ty == Type::V8I32 || ty == Type::V4I32,
            Self::Bools => types.scalar(ty) == Type::I1 && types.same_shape(ty, other),
            Self::Ints => types.is_int(ty) && types.same_shape(ty, other),
            Self::Element => ty == types.scalar(other),
            Self::WithFlag => pair(Self::Bools),
            Self::WithExponent => pair(Self::Ints),
            Self::Pair => pair(Self::Same),
        }
    }
}
