//! Variables, loads, stores and atomics.

use rgcn_frontend::{
    self as ir, Access, AddressSpace, EntityRef, Global, GlobalId, Linkage, Op, Ordering, Symbol,
};

use super::{Atomic, Builder, Scope, Type, Value, mistake};

/// Memory. An access is taken to be aligned to the size of one lane of its type.
impl Builder {
    /// A pointer to `count` elements of private memory. They go into registers if they can, so
    /// this is also the way to have a variable without writing phis.
    #[track_caller]
    pub fn variable(&mut self, element: Type, count: u32) -> Value {
        self.step(|b| {
            let element = b.sized(element)?;
            let (types, count) =
                (&b.module.types, b.function.add_constant(ir::Type::I32, count.into()));
            let alloca = b.function.add_alloca(
                types.size(element),
                types.align(element).into(),
                count,
                b.here(),
            );
            b.place(alloca)
        })
    }

    /// A pointer to `count` elements of LDS.
    #[track_caller]
    pub fn shared_array(&mut self, element: Type, count: u32) -> Value {
        self.step(|b| {
            let ty = b.sized(element).map(|element| b.module.types.array(element, count))?;
            Ok(b.add_global(Global::new(&b.module.types, AddressSpace::LOCAL, ty)))
        })
    }

    /// A pointer to bytes that are uploaded with the code, aligned to 16.
    #[track_caller]
    pub fn constant_data(&mut self, bytes: &[u8]) -> Value {
        self.step(|b| {
            let Ok(length) = bytes.len().try_into() else {
                return mistake("this data is too large");
            };
            let ty = b.module.types.array(ir::Type::I8, length);
            let empty = Global::new(&b.module.types, AddressSpace::CONSTANT, ty);
            Ok(b.add_global(Global {
                align: 16,
                is_constant: true,
                is_initialised: true,
                data: bytes.to_vec(),
                ..empty
            }))
        })
    }

    fn add_global(&mut self, global: Global) -> ir::Value {
        let (id, pointer) =
            (GlobalId::new(self.module.globals.len()), ir::Type::pointer(global.space));
        let name = format!("{}.data{}", self.function.name, id.index());
        self.module.globals.push(Global {
            name,
            location: self.here(),
            linkage: Linkage::Internal,
            ..global
        });
        self.function.add_address(Symbol::Global(id), pointer, 0)
    }

    /// The address of element `index` of the array that `pointer` points into.
    #[track_caller]
    pub fn element(&mut self, pointer: Value, element: Type, index: Value) -> Value {
        self.step(|b| {
            let (element, pointer, index, here) =
                (b.sized(element)?, b.value(pointer)?, b.value(index)?, b.here());
            let address =
                b.function.add_gep(&mut b.module.types, element, pointer, &[index], here)?;
            b.function[address].flags = ir::Flags::INBOUNDS;
            b.place(address)
        })
    }

    /// Reads memory.
    #[track_caller]
    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        self.step(|b| {
            b.sized(ty).and_then(|ty| b.emit(Op::Load(b.lane_access(ty)), ty, &[b.value(pointer)?]))
        })
    }

    /// Writes memory.
    #[track_caller]
    pub fn store(&mut self, pointer: Value, value: Value) {
        self.attempt(|b| {
            let operands = b.values(&[pointer, value])?;
            b.emit(Op::Store(b.lane_access(b.function.ty(operands[1]))), ir::Type::VOID, &operands)
        });
    }

    /// Changes memory in one step, and gives what it held. It orders no other access.
    #[track_caller]
    pub fn atomic(&mut self, op: Atomic, pointer: Value, value: Value, scope: Scope) -> Value {
        self.step(|b| {
            let operands = b.values(&[pointer, value])?;
            let (ty, access) = b.atomic_access(operands[1], scope);
            b.emit(Op::AtomicRmw(op.op(b.module.types.is_float(ty)), access), ty, &operands)
        })
    }

    /// Stores `new` if memory holds `expected`, in one step, and gives what it held.
    #[track_caller]
    pub fn compare_and_swap(
        &mut self,
        pointer: Value,
        expected: Value,
        new: Value,
        scope: Scope,
    ) -> Value {
        let pair = self.step(|b| {
            let operands = b.values(&[pointer, expected, new])?;
            let (ty, access) = b.atomic_access(operands[2], scope);
            let pair = b.module.types.structure(&[ty, ir::Type::I1], false);
            b.emit(Op::CmpXchg(access), pair, &operands)
        });
        self.extract(pair, 0)
    }

    /// Orders all accesses before it with all after it, as others in the scope see them.
    #[track_caller]
    pub fn fence(&mut self, scope: Scope) {
        self.attempt(|b| b.emit(Op::Fence(scope.access(Ordering::AcqRel, 1)), ir::Type::VOID, &[]));
    }

    fn lane_access(&self, ty: ir::Type) -> Access {
        Access::plain(self.module.types.align(self.module.types.scalar(ty)).into())
    }

    fn atomic_access(&self, value: ir::Value, scope: Scope) -> (ir::Type, Access) {
        let ty = self.function.ty(value);
        (ty, scope.access(Ordering::Monotonic, self.module.types.align(ty).into()))
    }
}
