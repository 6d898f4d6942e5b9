//! Atomic read-modify-write operations, and which of them the hardware has.

use rgcn_frontend::{self as ir, AddressSpace, AtomicOp, Type, Value};
use rgcn_isa::{Access, Condition, Generation, Op, Target};
use rgcn_mir::Stage;

use super::memory::Pointer;
use super::{Builder, Result};
use crate::dag::{Kind, NodeId, Space};
use crate::expand::Width;
use crate::select::family;

/// Each operation's LDS instructions and vector memory accesses, for 32 and for 64 bits.
#[rustfmt::skip]
const ATOMICS: [(AtomicOp, [Op; 2], [Access; 2]); 15] = [
    (AtomicOp::Swap,    [Op::DsWrxchgRtnB32, Op::DsWrxchgRtnB64], [Access::AtomicSwap,    Access::AtomicSwapX2]),
    (AtomicOp::CmpSwap, [Op::DsCmpstRtnB32,  Op::DsCmpstRtnB64],  [Access::AtomicCmpswap, Access::AtomicCmpswapX2]),
    (AtomicOp::Add,     [Op::DsAddRtnU32,    Op::DsAddRtnU64],    [Access::AtomicAdd,     Access::AtomicAddX2]),
    (AtomicOp::Sub,     [Op::DsSubRtnU32,    Op::DsSubRtnU64],    [Access::AtomicSub,     Access::AtomicSubX2]),
    (AtomicOp::And,     [Op::DsAndRtnB32,    Op::DsAndRtnB64],    [Access::AtomicAnd,     Access::AtomicAndX2]),
    (AtomicOp::Or,      [Op::DsOrRtnB32,     Op::DsOrRtnB64],     [Access::AtomicOr,      Access::AtomicOrX2]),
    (AtomicOp::Xor,     [Op::DsXorRtnB32,    Op::DsXorRtnB64],    [Access::AtomicXor,     Access::AtomicXorX2]),
    (AtomicOp::SMax,    [Op::DsMaxRtnI32,    Op::DsMaxRtnI64],    [Access::AtomicSmax,    Access::AtomicSmaxX2]),
    (AtomicOp::SMin,    [Op::DsMinRtnI32,    Op::DsMinRtnI64],    [Access::AtomicSmin,    Access::AtomicSminX2]),
    (AtomicOp::UMax,    [Op::DsMaxRtnU32,    Op::DsMaxRtnU64],    [Access::AtomicUmax,    Access::AtomicUmaxX2]),
    (AtomicOp::UMin,    [Op::DsMinRtnU32,    Op::DsMinRtnU64],    [Access::AtomicUmin,    Access::AtomicUminX2]),
    (AtomicOp::Inc,     [Op::DsIncRtnU32,    Op::DsIncRtnU64],    [Access::AtomicInc,     Access::AtomicIncX2]),
    (AtomicOp::Dec,     [Op::DsDecRtnU32,    Op::DsDecRtnU64],    [Access::AtomicDec,     Access::AtomicDecX2]),
    (AtomicOp::FMax,    [Op::DsMaxRtnF32,    Op::DsMaxRtnF64],    [Access::AtomicFmax,    Access::AtomicFmaxX2]),
    (AtomicOp::FMin,    [Op::DsMinRtnF32,    Op::DsMinRtnF64],    [Access::AtomicFmin,    Access::AtomicFminX2]),
];

/// The LDS instruction and the vector memory access for an operation on a type of this many bits.
pub fn instructions(op: AtomicOp, ty: Type, bits: u32) -> Option<(Op, Access)> {
    match (op, ty, bits) {
        (AtomicOp::FAdd, Type::F32, _) => Some((Op::DsAddRtnF32, Access::AtomicAddF32)),
        (AtomicOp::FAdd, Type::V2F16, _) => Some((Op::DsPkAddRtnF16, Access::AtomicPkAddF16)),
        (AtomicOp::CondSub, _, 32) => Some((Op::DsCondSubRtnU32, Access::AtomicCondSubU32)),
        (AtomicOp::SubSat, _, 32) => Some((Op::DsSubClampRtnU32, Access::AtomicCsub)),
        _ if op.is_float() && !matches!(ty, Type::F32 | Type::F64) => None,
        (_, _, 32 | 64) => {
            let row = ATOMICS.iter().find(|row| row.0 == op)?;
            Some((row.1[bits as usize / 64], row.2[bits as usize / 64]))
        }
        _ => None,
    }
}

pub fn instruction(target: &Target, op: AtomicOp, ty: Type, bits: u32, space: Space) -> Option<Op> {
    let (lds, access) = instructions(op, ty, bits)?;
    let op = match (family(space, target), lds) {
        _ if space == Space::Private => return None,
        (Some(family), _) => Op::memory(family, access)?,
        (None, Op::DsCmpstRtnB32) if target.since(Generation::Gfx11) => Op::DsCmpstoreRtnB32,
        (None, Op::DsCmpstRtnB64) if target.since(Generation::Gfx11) => Op::DsCmpstoreRtnB64,
        (None, _) => lds,
    };
    target.has(op).then_some(op)
}

/// Whether an atomic is one instruction. Any other must have become a loop before selection.
pub fn has_atomic(
    target: &Target,
    op: AtomicOp,
    ty: Type,
    space: AddressSpace,
    flags: ir::Flags,
) -> bool {
    let pointee = (0..=AddressSpace::CONSTANT_32BIT.0)
        .map(AddressSpace)
        .find(|&space| Type::pointer(space) == ty);
    let bits = match ty {
        Type::I32 | Type::F32 | Type::V2F16 | Type::V2I16 => 32,
        Type::I64 | Type::F64 | Type::V2I32 | Type::V2F32 => 64,
        _ => pointee.map_or(0, AddressSpace::pointer_bits),
    };
    let space = match space {
        AddressSpace::LOCAL | AddressSpace::REGION => Space::Lds,
        AddressSpace::PRIVATE => Space::Private,
        AddressSpace::FLAT => Space::Flat,
        AddressSpace::BUFFER_FAT => Space::Buffer,
        _ => Space::Global,
    };
    // Float atomics are lost on their way to fine-grained memory, which may be across a bus.
    let is_reliable = !op.is_float()
        || space == Space::Lds
        || target.since(Generation::Gfx12)
        || flags.contains(ir::Flags::NO_FINE_GRAINED_MEMORY);
    is_reliable && instruction(target, op, ty, bits, space).is_some()
}

impl Builder<'_> {
    /// Lanes that add different amounts to one place in memory sum them first, since the memory
    /// would serve them one by one. Each gets what it would have if they had taken turns in order.
    pub(super) fn push_atomic(&mut self, mut pointer: Pointer, data: NodeId, dwords: u8) -> NodeId {
        let kind = match pointer.access.atomic.and_then(Op::access) {
            Some(Access::AtomicAdd) if self.should_total(pointer, data) => Kind::Add,
            Some(Access::AtomicSub) if self.should_total(pointer, data) => Kind::Sub,
            _ => return self.push_plain_atomic(pointer, data, dwords),
        };
        pointer.access.is_total = true;
        let (so_far, total) = self.dag.running_sum(data);
        let old = self.push_plain_atomic(pointer, total, dwords);
        let earlier = self.dag.int(Kind::Sub, so_far, data);
        self.dag.int(kind, old, earlier)
    }

    fn should_total(&self, pointer: Pointer, amount: NodeId) -> bool {
        let mut address = [pointer.base, pointer.offset].into_iter().chain(pointer.index);
        // A pixel shader's helper lanes would be counted.
        self.out.interface.stage != Stage::Pixel
            && self.target.has(Op::VAddNcU32)
            && matches!(pointer.access.space, Space::Global | Space::Buffer)
            && address.all(|part| self.dag.is_surely_uniform(part))
            && !self.dag.looks_uniform(amount)
    }

    fn push_plain_atomic(&mut self, pointer: Pointer, data: NodeId, dwords: u8) -> NodeId {
        let (pointer, space) = (self.fold_offset(pointer), pointer.access.space);
        if space != Space::Lds {
            self.note_clobber((space == Space::Global).then_some(pointer.base));
        }
        let epoch = self.history.note_barrier(space.spaces());
        let kind = Kind::Atomic(self.push_access(pointer, 4 * u32::from(dwords), epoch));
        let offset = self.indexed_offset(pointer);
        self.dag.push_effect(kind, dwords, &[pointer.base, offset, data])
    }

    /// Adds the high dword if the low one is equal, which counts the waves that have had their turn.
    pub(super) fn ordered_add(&mut self, value: Value) -> Result {
        let mut pointer = self.pointer(value, ir::Access::plain(8))?;
        if pointer.access.space != Space::Global {
            return self.error("an ordered add is on global memory");
        }
        pointer.access.atomic = Some(self.require(Op::GlobalAtomicOrderedAddB64)?);
        let data = self.packed_operand(value, 1)?;
        let old = self.push_atomic(pointer, data, 2);
        self.define(value, old)
    }

    pub(super) fn atomic(&mut self, value: Value, op: AtomicOp, access: ir::Access) -> Result {
        let mut pointer = self.pointer(value, access)?;
        let (space, ty) = (pointer.access.space, self.operand_type(value, 1));
        let bits = self.types.bits(ty);
        pointer.access.atomic = instruction(&self.target, op, ty, bits, space)
            .filter(|_| access.align() * 8 >= bits.into());
        if pointer.access.atomic.is_none() {
            return self.not_on_target(format_args!(
                "such atomic on `{}` at this alignment and in this address space",
                self.types.display(ty)
            ));
        }
        pointer.access.cache = self.scope_bits(access.scope);

        let first = self.packed_operand(value, 1)?;
        let data = match op {
            AtomicOp::CmpSwap => {
                let new = self.packed_operand(value, 2)?;
                self.dag.join(&[new, first])
            }
            _ => first,
        };
        self.before_access(access, space, true);
        let old = self.push_atomic(pointer, data, (bits / 32) as u8);
        self.after_access(value, access, space);

        if op != AtomicOp::CmpSwap {
            return self.define_packed(value, old);
        }
        let succeeded = self.dag.compare_integers(Condition::Eq, false, Width(bits), old, first);
        self.define_parts(value, &[old, succeeded])
    }
}
