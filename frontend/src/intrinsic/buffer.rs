//! The buffer and typed buffer intrinsics, decoded from the parts of their names.

use super::{Effects, Kind, Parts, Signature};
use crate::AtomicOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BufferOp {
    Load,
    /// A load that may not be merged or moved.
    AtomicLoad,
    Store,
    /// Converts by the format in the descriptor.
    LoadFormat,
    StoreFormat,
    /// `tbuffer`: converts by the format in an operand.
    LoadTyped,
    StoreTyped,
    Atomic(AtomicOp),
}

/// `llvm.amdgcn.{raw,struct}[.ptr].[t]buffer.*`. The descriptor is a `<4 x i32>` or a
/// `ptr addrspace(8)`, whatever the name says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    pub op: BufferOp,
    /// `struct`: there is an index as well as an offset.
    pub is_indexed: bool,
}

/// The positions of the operands. Those before `resource` are data.
#[derive(Clone, Copy, Debug)]
pub struct BufferOperands {
    pub resource: usize,
    pub index: Option<usize>,
    pub offset: usize,
    pub scalar_offset: usize,
    /// An immediate.
    pub format: Option<usize>,
    /// An immediate.
    pub cache_policy: usize,
}

impl Buffer {
    pub(super) fn from_name(name: &str) -> Option<Self> {
        let mut parts = Parts(name);
        let is_indexed = parts.take("struct");
        if !is_indexed && !parts.take("raw") {
            return None;
        }
        parts.take("ptr");
        let op = if parts.take("buffer.load") {
            if parts.take("format") { BufferOp::LoadFormat } else { BufferOp::Load }
        } else if parts.take("buffer.store") {
            if parts.take("format") { BufferOp::StoreFormat } else { BufferOp::Store }
        } else if parts.take("buffer.atomic") {
            BufferOp::Atomic(parts.atomic_op()?)
        } else if parts.take("tbuffer.load") {
            BufferOp::LoadTyped
        } else if parts.take("tbuffer.store") {
            BufferOp::StoreTyped
        } else if parts.take("atomic.buffer.load") {
            BufferOp::AtomicLoad
        } else {
            return None;
        };
        parts.only_types_remain().then_some(Self { op, is_indexed })
    }

    pub fn is_store(self) -> bool {
        matches!(self.op, BufferOp::Store | BufferOp::StoreFormat | BufferOp::StoreTyped)
    }

    #[inline]
    pub fn operands(self) -> BufferOperands {
        let resource = match self.op {
            BufferOp::Atomic(AtomicOp::CmpSwap) => 2,
            BufferOp::Atomic(_) => 1,
            _ => self.is_store().into(),
        };
        let is_typed = matches!(self.op, BufferOp::LoadTyped | BufferOp::StoreTyped);
        let offset = resource + 1 + usize::from(self.is_indexed);
        BufferOperands {
            resource,
            index: self.is_indexed.then_some(resource + 1),
            offset,
            scalar_offset: offset + 1,
            format: is_typed.then_some(offset + 2),
            cache_policy: offset + 2 + usize::from(is_typed),
        }
    }

    pub fn effects(self) -> Effects {
        match self.op {
            BufferOp::Atomic(_) | BufferOp::AtomicLoad => Effects::READS | Effects::WRITES,
            _ if self.is_store() => Effects::WRITES,
            _ => Effects::READS,
        }
    }

    pub fn signature(self) -> Signature {
        let at = self.operands();
        let (result, data) = match self.op {
            BufferOp::Load | BufferOp::AtomicLoad => (Kind::Any, Kind::Any),
            BufferOp::LoadFormat | BufferOp::LoadTyped => (Kind::TexelAndStatus, Kind::Any),
            BufferOp::Store => (Kind::Void, Kind::Any),
            BufferOp::StoreFormat | BufferOp::StoreTyped => (Kind::Void, Kind::Texel),
            BufferOp::Atomic(_) => (Kind::Plain, Kind::Same),
        };
        let mut signature = Signature::new(result, &[]);
        signature.push(data, at.resource);
        signature.push(Kind::BufferResource, 1);
        signature.push(Kind::I32, at.scalar_offset - at.resource);
        signature.push(Kind::Imm, at.cache_policy - at.scalar_offset);
        signature
    }
}
