//! The vocabulary of the builder.

use rgcn_frontend::{
    self as ir, AddressSpace, AtomicOp, CallConv, FloatPredicate, IntPredicate, Op, Types,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Scalar {
    Fixed(ir::Type),
    Int(u32),
}

/// A scalar, or a vector of scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    scalar: Scalar,
    lanes: Option<u32>,
}

impl Type {
    /// The result of an intrinsic that has none.
    pub const VOID: Self = Self::fixed(ir::Type::VOID);
    /// `i1`
    pub const BOOL: Self = Self::int(1);
    /// `i8`
    pub const I8: Self = Self::int(8);
    /// `i16`
    pub const I16: Self = Self::int(16);
    /// `i32`
    pub const I32: Self = Self::int(32);
    /// `i64`
    pub const I64: Self = Self::int(64);
    /// `half`
    pub const F16: Self = Self::fixed(ir::Type::F16);
    /// `bfloat`
    pub const BF16: Self = Self::fixed(ir::Type::BF16);
    /// `float`
    pub const F32: Self = Self::fixed(ir::Type::F32);
    /// `double`
    pub const F64: Self = Self::fixed(ir::Type::F64);

    const fn fixed(ty: ir::Type) -> Self {
        Self { scalar: Scalar::Fixed(ty), lanes: None }
    }

    /// An integer of any width.
    pub const fn int(bits: u32) -> Self {
        Self { scalar: Scalar::Int(bits), lanes: None }
    }

    /// A pointer into a space.
    pub const fn pointer(space: Space) -> Self {
        Self::fixed(ir::Type::pointer(AddressSpace(space as u32)))
    }

    /// A vector of this scalar.
    pub const fn vector(self, lanes: u32) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    /// `None` if a width or a length is out of range.
    pub(super) fn intern(self, types: &mut Types) -> Option<ir::Type> {
        let scalar = match self.scalar {
            Scalar::Fixed(ty) => ty,
            Scalar::Int(bits @ 1..=Types::MAX_INT_BITS) => types.int(bits),
            Scalar::Int(_) => return None,
        };
        match self.lanes {
            None => Some(scalar),
            Some(lanes @ 1..=Types::MAX_LANES) if scalar != ir::Type::VOID => {
                Some(types.vector(scalar, lanes))
            }
            Some(_) => None,
        }
    }
}

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Global, local or private memory, told apart by the address.
    Flat = 0,
    /// The GPU's memory.
    Global = 1,
    /// LDS, which a workgroup shares.
    Local = 3,
    /// Global memory that does not change while the shader runs.
    Constant = 4,
    /// Each lane's own.
    Private = 5,
    /// Constant memory, with the high half of its address in `amdgpu-32bit-address-high-bits`.
    Constant32Bit = 6,
    /// A buffer descriptor.
    BufferResource = 8,
}

/// The hardware stage that runs a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// `amdgpu_vs`
    Vertex,
    /// `amdgpu_ls`
    Local,
    /// `amdgpu_hs`
    Hull,
    /// `amdgpu_es`
    Export,
    /// `amdgpu_gs`, which is also the vertex stage of NGG.
    Geometry,
    /// `amdgpu_ps`
    Pixel,
    /// `amdgpu_cs`, whose arguments come in registers.
    Compute,
    /// `amdgpu_kernel`, whose arguments come in memory.
    Kernel,
}

impl Stage {
    pub(super) fn call_conv(self) -> CallConv {
        match self {
            Self::Vertex => CallConv::Vertex,
            Self::Local => CallConv::Local,
            Self::Hull => CallConv::Hull,
            Self::Export => CallConv::Export,
            Self::Geometry => CallConv::Geometry,
            Self::Pixel => CallConv::Pixel,
            Self::Compute => CallConv::Compute,
            Self::Kernel => CallConv::Kernel,
        }
    }
}

/// A comparison. One of floats is false if either is NaN, except for [`Compare::NotEqual`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`, of floats or signed integers.
    Less,
    /// `<=`, of floats or signed integers.
    LessOrEqual,
    /// `>`, of floats or signed integers.
    Greater,
    /// `>=`, of floats or signed integers.
    GreaterOrEqual,
    /// `<`, of unsigned integers.
    Below,
    /// `<=`, of unsigned integers.
    BelowOrEqual,
    /// `>`, of unsigned integers.
    Above,
    /// `>=`, of unsigned integers.
    AboveOrEqual,
}

impl Compare {
    pub(super) fn op(self, of_floats: bool) -> Op {
        let (int, float) = match self {
            Self::Equal => (IntPredicate::Eq, Some(FloatPredicate::Oeq)),
            Self::NotEqual => (IntPredicate::Ne, Some(FloatPredicate::Une)),
            Self::Less => (IntPredicate::Slt, Some(FloatPredicate::Olt)),
            Self::LessOrEqual => (IntPredicate::Sle, Some(FloatPredicate::Ole)),
            Self::Greater => (IntPredicate::Sgt, Some(FloatPredicate::Ogt)),
            Self::GreaterOrEqual => (IntPredicate::Sge, Some(FloatPredicate::Oge)),
            Self::Below => (IntPredicate::Ult, None),
            Self::BelowOrEqual => (IntPredicate::Ule, None),
            Self::Above => (IntPredicate::Ugt, None),
            Self::AboveOrEqual => (IntPredicate::Uge, None),
        };
        float.filter(|_| of_floats).map_or(Op::ICmp(int), Op::FCmp)
    }
}

/// What an atomic does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// Stores the value.
    Swap,
    /// Adds an integer or a float.
    Add,
    /// Subtracts an integer or a float.
    Sub,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// The lesser float or signed integer.
    Min,
    /// The greater float or signed integer.
    Max,
    /// The lesser unsigned integer.
    UnsignedMin,
    /// The greater unsigned integer.
    UnsignedMax,
}

impl Atomic {
    pub(super) fn op(self, of_floats: bool) -> AtomicOp {
        match self {
            Self::Add if of_floats => AtomicOp::FAdd,
            Self::Sub if of_floats => AtomicOp::FSub,
            Self::Min if of_floats => AtomicOp::FMin,
            Self::Max if of_floats => AtomicOp::FMax,
            Self::Swap => AtomicOp::Swap,
            Self::Add => AtomicOp::Add,
            Self::Sub => AtomicOp::Sub,
            Self::And => AtomicOp::And,
            Self::Or => AtomicOp::Or,
            Self::Xor => AtomicOp::Xor,
            Self::Min => AtomicOp::SMin,
            Self::Max => AtomicOp::SMax,
            Self::UnsignedMin => AtomicOp::UMin,
            Self::UnsignedMax => AtomicOp::UMax,
        }
    }
}

/// Who an atomic or a fence synchronises with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// The lanes of one wave.
    Wave,
    /// The waves of one workgroup.
    Workgroup,
    /// Everything on the GPU.
    Device,
    /// The host and other devices too.
    System,
}

impl Scope {
    pub(super) fn access(self, ordering: ir::Ordering, align: u64) -> ir::Access {
        let scope = match self {
            Self::Wave => ir::Scope::Wavefront,
            Self::Workgroup => ir::Scope::Workgroup,
            Self::Device => ir::Scope::Agent,
            Self::System => ir::Scope::System,
        };
        ir::Access { ordering, scope, ..ir::Access::plain(align) }
    }
}
