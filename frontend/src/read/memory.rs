//! The instructions that compute addresses and access memory.

use super::keywords::Keywords;
use super::{Parser, Result};
use crate::{Access, AddressSpace, AtomicOp, CastOp, Flags, Location, Op, Ordering, Type, Value};

static ORDERINGS: Keywords<Ordering> = Keywords::new(&[
    ("unordered", Ordering::Unordered),
    ("monotonic", Ordering::Monotonic),
    ("acquire", Ordering::Acquire),
    ("release", Ordering::Release),
    ("acq_rel", Ordering::AcqRel),
    ("seq_cst", Ordering::SeqCst),
]);

static ATOMIC_OPS: Keywords<AtomicOp> = Keywords::new(&[
    ("add", AtomicOp::Add),
    ("sub", AtomicOp::Sub),
    ("and", AtomicOp::And),
    ("nand", AtomicOp::Nand),
    ("or", AtomicOp::Or),
    ("xor", AtomicOp::Xor),
    ("umax", AtomicOp::UMax),
    ("umin", AtomicOp::UMin),
    ("fadd", AtomicOp::FAdd),
    ("fsub", AtomicOp::FSub),
    ("fmax", AtomicOp::FMax),
    ("fmin", AtomicOp::FMin),
    ("fmaximum", AtomicOp::FMaximum),
    ("fminimum", AtomicOp::FMinimum),
    ("xchg", AtomicOp::Swap),
    ("max", AtomicOp::SMax),
    ("min", AtomicOp::SMin),
    ("uinc_wrap", AtomicOp::Inc),
    ("udec_wrap", AtomicOp::Dec),
    ("usub_cond", AtomicOp::CondSub),
    ("usub_sat", AtomicOp::SubSat),
]);

impl Parser<'_> {
    pub(super) fn gep(&mut self, at: Location) -> Result<Value> {
        let element = self.ty()?;
        self.text.expect(b',')?;
        let base = self.typed_value()?;
        let first = self.tables.stack.len();
        while self.more() {
            let index = self.typed_value()?;
            self.tables.stack.push(index);
        }
        self.tables.sightings.element = Some(element);
        let indices = &self.tables.stack[first..];
        let gep = self.function.add_gep(&mut self.module.types, element, base, indices, at);
        self.tables.stack.truncate(first);
        gep
    }

    pub(super) fn alloca(&mut self, at: Location) -> Result<Value> {
        let ty = self.sized_type()?;
        let mut align = self.module.types.align(ty);
        let mut count = self.scalar(Type::I32, 1);
        let mut space = AddressSpace::FLAT;
        while self.more() {
            if self.text.eat_word("align") {
                align = self.text.alignment()?;
            } else if self.text.eat_word("addrspace") {
                space = self.address_space()?;
            } else {
                count = self.typed_value()?;
            }
        }
        let alloca = self.function.add_alloca(self.module.types.size(ty), align.into(), count, at);
        if space == AddressSpace::PRIVATE {
            return Ok(alloca);
        }
        self.place(alloca);
        let pointer = self.module.types.pointer(space);
        Ok(self.function.add(Op::Cast(CastOp::AddrSpaceCast), pointer, &[alloca], at))
    }

    /// `[syncscope("name")] ordering`
    fn atomicity(&mut self) -> Result<Access> {
        let mut access = Access::plain(1);
        if self.text.eat_word("syncscope") {
            self.text.expect(b'(')?;
            let (start, name) = (self.text, self.text.string()?);
            access = access.with_scope(&name).ok_or_else(|| start.error("unknown scope"))?;
            self.text.expect(b')')?;
        }
        Ok(Access { ordering: self.ordering()?, ..access })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.text.keyword(&ORDERINGS).ok_or_else(|| self.text.expected("an ordering"))
    }

    /// `[, align N]`
    fn aligned(&mut self, access: Access, default: u64) -> Result<Access> {
        let mut align = default;
        if self.more() {
            self.text.expect_word("align")?;
            align = self.text.alignment()?.into();
        }
        Ok(Access { align_log2: align.trailing_zeros() as u8, ..access })
    }

    /// Whether the access is atomic, and the flags after that word.
    fn atomic_prefix(&mut self) -> (bool, Flags) {
        if self.text.eat_word("atomic") { (true, self.flags()) } else { (false, Flags::empty()) }
    }

    fn load_or_store_access(&mut self, is_atomic: bool, ty: Type) -> Result<Access> {
        let access = if is_atomic { self.atomicity()? } else { Access::plain(1) };
        self.aligned(access, self.module.types.align(ty).into())
    }

    pub(super) fn load(&mut self, at: Location) -> Result<Value> {
        let (is_atomic, flags) = self.atomic_prefix();
        let ty = self.ty()?;
        self.text.expect(b',')?;
        let pointer = self.typed_value()?;
        let access = self.load_or_store_access(is_atomic, ty)?;
        let load = self.function.add(Op::Load(access), ty, &[pointer], at);
        self.function[load].flags = flags;
        Ok(load)
    }

    pub(super) fn store(&mut self, at: Location) -> Result<Value> {
        let (is_atomic, flags) = self.atomic_prefix();
        let [value, pointer] = self.operands()?;
        let access = self.load_or_store_access(is_atomic, self.function.ty(value))?;
        let store = self.function.add(Op::Store(access), Type::VOID, &[pointer, value], at);
        self.function[store].flags = flags;
        Ok(store)
    }

    fn natural_alignment(&self, value: Value) -> u64 {
        self.module.types.store_size(self.function.ty(value)).min(1 << 31).next_power_of_two()
    }

    pub(super) fn atomic_rmw(&mut self, at: Location) -> Result<Value> {
        let op =
            self.text.keyword(&ATOMIC_OPS).ok_or_else(|| self.text.expected("an operation"))?;
        let operands @ [_, value] = self.operands()?;
        let access = self.atomicity()?;
        let access = self.aligned(access, self.natural_alignment(value))?;
        Ok(self.function.add(Op::AtomicRmw(op, access), self.function.ty(value), &operands, at))
    }

    pub(super) fn compare_exchange(&mut self, at: Location) -> Result<Value> {
        let operands @ [_, _, value] = self.operands()?;
        let mut access = self.atomicity()?;
        access.ordering = access.ordering.with_failure(self.ordering()?);
        let access = self.aligned(access, self.natural_alignment(value))?;
        let ty = self.module.types.structure(&[self.function.ty(value), Type::I1], false);
        Ok(self.function.add(Op::CmpXchg(access), ty, &operands, at))
    }

    pub(super) fn fence(&mut self, at: Location) -> Result<Value> {
        self.atomicity().map(|access| self.function.add(Op::Fence(access), Type::VOID, &[], at))
    }
}
