//! Interned types, with their sizes and alignments in the AMDGPU data layout.

use std::fmt;
use std::hash::BuildHasher;

use cranelift_entity::entity_impl;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// An index into [`Types`]. Equal types have equal indices; named structs are structural.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);
entity_impl!(Type, "type");

impl Type {
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self(1);
    pub const I8: Self = Self(2);
    pub const I16: Self = Self(3);
    pub const I32: Self = Self(4);
    pub const I64: Self = Self(5);
    pub const F16: Self = Self(6);
    pub const BF16: Self = Self(7);
    pub const F32: Self = Self(8);
    pub const F64: Self = Self(9);
    pub const V2I16: Self = Self(10);
    pub const V2F16: Self = Self(11);
    pub const V2I32: Self = Self(12);
    pub const V4I32: Self = Self(13);
    pub const V8I32: Self = Self(14);
    pub const V2F32: Self = Self(15);
    pub const V4F32: Self = Self(16);
    const FIRST_POINTER: u32 = FIXED.len() as u32;
    const FIRST_INTERNED: u32 = Self::FIRST_POINTER + AddressSpace::NAMED;

    /// Whether it is the same type in every module.
    pub(crate) fn is_fixed(self) -> bool {
        self.0 < Self::FIRST_INTERNED
    }

    /// A pointer into one of the address spaces that [`AddressSpace`] names.
    pub const fn pointer(space: AddressSpace) -> Self {
        assert!(space.0 < AddressSpace::NAMED);
        Self(Self::FIRST_POINTER + space.0)
    }
}

/// The types with fixed indices, up to the pointers.
const FIXED: [TypeKind; 29] = [
    TypeKind::Void,
    TypeKind::Int(1),
    TypeKind::Int(8),
    TypeKind::Int(16),
    TypeKind::Int(32),
    TypeKind::Int(64),
    TypeKind::Half,
    TypeKind::BFloat,
    TypeKind::Float,
    TypeKind::Double,
    TypeKind::Vector(Type::I16, 2),
    TypeKind::Vector(Type::F16, 2),
    TypeKind::Vector(Type::I32, 2),
    TypeKind::Vector(Type::I32, 4),
    TypeKind::Vector(Type::I32, 8),
    TypeKind::Vector(Type::F32, 2),
    TypeKind::Vector(Type::F32, 4),
    TypeKind::Vector(Type::F32, 1),
    TypeKind::Vector(Type::F32, 3),
    TypeKind::Vector(Type::F32, 8),
    TypeKind::Vector(Type::I32, 1),
    TypeKind::Vector(Type::I32, 3),
    TypeKind::Vector(Type::F16, 1),
    TypeKind::Vector(Type::F16, 4),
    TypeKind::Vector(Type::F16, 8),
    TypeKind::Vector(Type::I16, 4),
    TypeKind::Vector(Type::I8, 4),
    TypeKind::Vector(Type::I64, 2),
    TypeKind::Vector(Type::F64, 2),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AddressSpace(pub u32);

impl AddressSpace {
    pub const FLAT: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    /// GDS.
    pub const REGION: Self = Self(2);
    /// LDS.
    pub const LOCAL: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const PRIVATE: Self = Self(5);
    pub const CONSTANT_32BIT: Self = Self(6);
    pub const BUFFER_FAT: Self = Self(7);
    pub const BUFFER_RESOURCE: Self = Self(8);
    pub const BUFFER_STRIDED: Self = Self(9);
    const NAMED: u32 = 10;

    pub fn pointer_bits(self) -> u32 {
        match self {
            Self::REGION | Self::LOCAL | Self::PRIVATE | Self::CONSTANT_32BIT => 32,
            Self::BUFFER_FAT => 160,
            Self::BUFFER_RESOURCE => 128,
            Self::BUFFER_STRIDED => 192,
            _ => 64,
        }
    }

    /// The width of the arithmetic in a `getelementptr`.
    pub fn index_bits(self) -> u32 {
        match self {
            Self::BUFFER_FAT | Self::BUFFER_STRIDED => 32,
            Self::BUFFER_RESOURCE => 48,
            _ => self.pointer_bits(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    /// An integer of this many bits.
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    Pointer(AddressSpace),
    /// An element type and a length. The element is an integer, a float or a pointer.
    Vector(Type, u32),
    /// An element type and a length.
    Array(Type, u32),
    /// See [`Types::fields`].
    Struct {
        packed: bool,
    },
    /// A type whose values mean nothing to the machine: `metadata`, `token`, an opaque struct.
    Opaque,
}

/// A member of a struct or an array, or an element of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub ty: Type,
    /// In bytes from the start.
    pub offset: u64,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: TypeKind,
    scalar: Type,
    lanes: u32,
    bits: u32,
    align: u32,
    size: u64,
    depth: u32,
    first_field: u32,
    field_count: u32,
}

/// The types of a module.
#[derive(Clone)]
pub struct Types {
    entries: Vec<Entry>,
    fields: Vec<Field>,
    by_shape: HashTable<(u64, Type)>,
}

impl Default for Types {
    fn default() -> Self {
        let entries = Vec::with_capacity(64);
        let mut types = Self { entries, fields: Vec::new(), by_shape: HashTable::new() };
        let pointers = (0..AddressSpace::NAMED).map(|n| TypeKind::Pointer(AddressSpace(n)));
        for kind in FIXED.into_iter().chain(pointers) {
            types.push(kind, &[]);
        }
        types
    }
}

impl Types {
    /// No type nests deeper than this, so a pass may recurse on types.
    pub const MAX_DEPTH: u32 = 64;
    pub const MAX_INT_BITS: u32 = 1 << 16;
    pub const MAX_LANES: u32 = 1 << 12;

    /// Forgets all but the types with fixed indices.
    pub fn clear(&mut self) {
        self.entries.truncate(Type::FIRST_INTERNED as usize);
        self.fields.clear();
        self.by_shape.clear();
    }

    /// The type of this kind; for structs see [`Self::structure`].
    pub fn intern(&mut self, kind: TypeKind) -> Type {
        match kind {
            TypeKind::Pointer(space) if space.0 < AddressSpace::NAMED => Type::pointer(space),
            _ => match FIXED.iter().position(|&fixed| fixed == kind) {
                Some(index) => Type(index as u32),
                None => self.find_or_push(kind, &[]),
            },
        }
    }

    pub fn int(&mut self, bits: u32) -> Type {
        self.intern(TypeKind::Int(bits))
    }

    pub fn pointer(&mut self, space: AddressSpace) -> Type {
        self.intern(TypeKind::Pointer(space))
    }

    #[inline]
    pub fn vector(&mut self, element: Type, length: u32) -> Type {
        match (element, length) {
            (Type::I32, 4) => Type::V4I32,
            (Type::F32, 4) => Type::V4F32,
            (Type::I32, 8) => Type::V8I32,
            _ => self.intern(TypeKind::Vector(element, length)),
        }
    }

    pub fn array(&mut self, element: Type, length: u32) -> Type {
        self.find_or_push(TypeKind::Array(element, length), &[])
    }

    pub fn structure(&mut self, members: &[Type], packed: bool) -> Type {
        self.find_or_push(TypeKind::Struct { packed }, members)
    }

    /// `scalar`, or a vector of it if `shape` is a vector.
    #[inline]
    pub fn with_shape_of(&mut self, scalar: Type, shape: Type) -> Type {
        match self.kind(shape) {
            TypeKind::Vector(_, length) => self.vector(scalar, length),
            _ => scalar,
        }
    }

    fn find_or_push(&mut self, kind: TypeKind, members: &[Type]) -> Type {
        let hash = FxBuildHasher.hash_one((kind, members));
        let same = |&(_, ty): &(u64, Type)| {
            self.kind(ty) == kind && self.fields(ty).iter().map(|field| &field.ty).eq(members)
        };
        if let Some(&(_, ty)) = self.by_shape.find(hash, same) {
            return ty;
        }
        let ty = self.push(kind, members);
        self.by_shape.insert_unique(hash, (hash, ty), |entry| entry.0);
        ty
    }

    fn push(&mut self, kind: TypeKind, members: &[Type]) -> Type {
        let ty = Type(self.entries.len() as u32);
        let mut entry = Entry {
            kind,
            scalar: ty,
            lanes: 1,
            bits: 0,
            align: 1,
            size: 0,
            depth: 0,
            first_field: self.fields.len() as u32,
            field_count: members.len() as u32,
        };
        match kind {
            TypeKind::Void | TypeKind::Opaque => {}
            TypeKind::Int(bits) => entry.bits = bits,
            TypeKind::Half | TypeKind::BFloat => entry.bits = 16,
            TypeKind::Float => entry.bits = 32,
            TypeKind::Double => entry.bits = 64,
            TypeKind::Pointer(space) => entry.bits = space.pointer_bits(),
            TypeKind::Vector(element, length) => {
                entry.scalar = element;
                entry.lanes = length;
                entry.bits = self.bits(element) * length;
            }
            TypeKind::Array(element, length) => {
                entry.size = self.size(element).saturating_mul(length.into());
                entry.align = self.align(element);
                entry.depth = self.depth(element) + 1;
            }
            TypeKind::Struct { packed } => {
                for &member in members {
                    let align = if packed { 1 } else { self.align(member) };
                    let offset = align_up(entry.size, align);
                    self.fields.push(Field { ty: member, offset });
                    entry.size = offset.saturating_add(self.size(member));
                    entry.align = entry.align.max(align);
                    entry.depth = entry.depth.max(self.depth(member) + 1);
                }
            }
        }
        if entry.bits != 0 {
            let bytes = entry.bits.div_ceil(8);
            let most = if matches!(kind, TypeKind::Int(_)) { 8 } else { u32::MAX };
            entry.size = bytes.into();
            entry.align = bytes.next_power_of_two().min(most);
        }
        entry.size = align_up(entry.size, entry.align);
        self.entries.push(entry);
        ty
    }

    #[inline]
    fn entry(&self, ty: Type) -> &Entry {
        &self.entries[ty.0 as usize]
    }

    /// One more than the highest index.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        self.entry(ty).kind
    }

    /// The element of a vector; any other type is its own scalar.
    #[inline]
    pub fn scalar(&self, ty: Type) -> Type {
        self.entry(ty).scalar
    }

    /// The length of a vector, and 1 for any other type.
    #[inline]
    pub fn lanes(&self, ty: Type) -> u32 {
        self.entry(ty).lanes
    }

    /// The width of a scalar or of a whole vector, and 0 for any other type.
    #[inline]
    pub fn bits(&self, ty: Type) -> u32 {
        self.entry(ty).bits
    }

    #[inline]
    pub fn scalar_bits(&self, ty: Type) -> u32 {
        self.bits(self.scalar(ty))
    }

    /// The distance in bytes between neighbours in an array, padding included.
    #[inline]
    pub fn size(&self, ty: Type) -> u64 {
        self.entry(ty).size
    }

    /// The bytes that a store may write: 12 for `<3 x i32>`, whose [`Self::size`] is 16.
    pub fn store_size(&self, ty: Type) -> u64 {
        match self.bits(ty) {
            0 => self.size(ty),
            bits => bits.div_ceil(8).into(),
        }
    }

    #[inline]
    pub fn align(&self, ty: Type) -> u32 {
        self.entry(ty).align
    }

    /// How deeply arrays and structs nest in this type.
    pub fn depth(&self, ty: Type) -> u32 {
        self.entry(ty).depth
    }

    /// The members of a struct; empty for any other type.
    pub fn fields(&self, ty: Type) -> &[Field] {
        let entry = self.entry(ty);
        &self.fields[entry.first_field as usize..][..entry.field_count as usize]
    }

    /// How many members a struct, an array or a vector has.
    pub fn member_count(&self, ty: Type) -> u32 {
        match self.kind(ty) {
            TypeKind::Vector(_, length) | TypeKind::Array(_, length) => length,
            _ => self.entry(ty).field_count,
        }
    }

    /// A member of a struct, an array or a vector. Vectors are packed to the bit, so the offset
    /// is rounded down for elements that are not whole bytes.
    pub fn member(&self, ty: Type, index: u64) -> Option<Field> {
        if index >= self.member_count(ty).into() {
            return None;
        }
        Some(match self.kind(ty) {
            TypeKind::Vector(ty, _) => Field { ty, offset: index * u64::from(self.bits(ty)) / 8 },
            TypeKind::Array(ty, _) => Field { ty, offset: index.saturating_mul(self.size(ty)) },
            _ => self.fields(ty)[index as usize],
        })
    }

    /// An integer or a vector of them.
    #[inline]
    pub fn is_int(&self, ty: Type) -> bool {
        matches!(self.kind(self.scalar(ty)), TypeKind::Int(_))
    }

    /// A float of any width, or a vector of them.
    #[inline]
    pub fn is_float(&self, ty: Type) -> bool {
        (Type::F16..=Type::F64).contains(&self.scalar(ty))
    }

    /// The address space of a pointer or of a vector of them.
    #[inline]
    pub fn address_space(&self, ty: Type) -> Option<AddressSpace> {
        match self.kind(self.scalar(ty)) {
            TypeKind::Pointer(space) => Some(space),
            _ => None,
        }
    }

    #[inline]
    pub fn is_vector(&self, ty: Type) -> bool {
        self.scalar(ty) != ty
    }

    /// A struct or an array.
    #[inline]
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Array(..) | TypeKind::Struct { .. })
    }

    /// Whether both are scalars, or both vectors of one length.
    #[inline]
    pub fn same_shape(&self, a: Type, b: Type) -> bool {
        self.is_vector(a) == self.is_vector(b) && self.lanes(a) == self.lanes(b)
    }

    /// The type as LLVM spells it. What is nested deeply is left out.
    pub fn display(&self, ty: Type) -> impl fmt::Display + '_ {
        fmt::from_fn(move |f| self.write(f, ty, 3))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, ty: Type, levels: u32) -> fmt::Result {
        let inner = |ty| fmt::from_fn(move |f| self.write(f, ty, levels.saturating_sub(1)));
        match self.kind(ty) {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Opaque => f.write_str("opaque"),
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Half => f.write_str("half"),
            TypeKind::BFloat => f.write_str("bfloat"),
            TypeKind::Float => f.write_str("float"),
            TypeKind::Double => f.write_str("double"),
            TypeKind::Pointer(AddressSpace::FLAT) => f.write_str("ptr"),
            TypeKind::Pointer(space) => write!(f, "ptr addrspace({})", space.0),
            TypeKind::Vector(element, length) => write!(f, "<{length} x {}>", inner(element)),
            TypeKind::Array(element, length) => write!(f, "[{length} x {}]", inner(element)),
            TypeKind::Struct { .. } if levels == 0 => f.write_str("{ ... }"),
            TypeKind::Struct { packed } => {
                f.write_str(if packed { "<{" } else { "{" })?;
                for (index, field) in self.fields(ty).iter().enumerate() {
                    write!(f, "{} {}", if index == 0 { "" } else { "," }, inner(field.ty))?;
                }
                f.write_str(if packed { " }>" } else { " }" })
            }
        }
    }
}

fn align_up(size: u64, align: u32) -> u64 {
    size.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX)
}
