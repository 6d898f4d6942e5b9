//! The memory model: cache bits, and the waits and invalidations round atomics and fences.

use rgcn_frontend::{self as ir, Ordering, Scope, Value};
use rgcn_isa::{Cache, Generation, Memory, Mods, Op, Os, Waitcnt};
use rgcn_mir::{InstFlags, Opcode, Order, Spaces};

use super::{Builder, Result};
use crate::dag::{NodeId, Place, Space, Template};

impl Builder<'_> {
    /// A workgroup of one wave needs no more than a wave does.
    fn effective_scope(&self, scope: Scope) -> Scope {
        let is_one_wave = self.out.interface.max_workgroup_size <= self.target.wave_size()
            && self.function.attributes.flat_work_group_size.is_some();
        if scope == Scope::Workgroup && is_one_wave { Scope::Wavefront } else { scope }
    }

    /// Whether waves in a scope may see global memory through different caches.
    fn spans_caches(&self, scope: Scope) -> bool {
        scope > Scope::Workgroup || (scope == Scope::Workgroup && self.target.is_wgp_mode())
    }

    pub(super) fn scope_bits(&self, scope: Scope) -> Cache {
        match scope {
            _ if !self.target.since(Generation::Gfx12) || !self.spans_caches(scope) => {
                Cache::empty()
            }
            Scope::Workgroup => Cache::SCOPE_SE,
            Scope::Agent => Cache::SCOPE_DEV,
            _ => Cache::SCOPE_SYS,
        }
    }

    pub(super) fn cache_policy(
        &self,
        inst: Value,
        access: ir::Access,
        space: Space,
        is_store: bool,
    ) -> Cache {
        use Generation::*;
        let flags = self.function[inst].flags;
        let is_volatile = flags.contains(ir::Flags::VOLATILE) && !access.is_atomic();
        let scope = if is_volatile { Scope::System } else { self.effective_scope(access.scope) };
        let must_be_seen = is_volatile
            || (!matches!(access.ordering, Ordering::NotAtomic | Ordering::Unordered)
                && self.spans_caches(scope));
        match (self.target.generation(), is_store) {
            _ if space == Space::Lds || (space == Space::Private && must_be_seen) => Cache::empty(),
            (Gfx12, _) if must_be_seen => self.scope_bits(scope),
            (Gfx11 | Gfx11_5, _) if is_volatile => {
                if is_store {
                    Cache::DLC
                } else {
                    Cache::GLC | Cache::DLC
                }
            }
            (Gfx10 | Gfx10_3, false) if must_be_seen && scope > Scope::Workgroup => {
                Cache::GLC | Cache::DLC
            }
            (_, false) if must_be_seen => Cache::GLC,
            _ if must_be_seen || !flags.contains(ir::Flags::NONTEMPORAL) => Cache::empty(),
            (Gfx12, _) => Cache::TH_NT,
            (Gfx11 | Gfx11_5, false) => Cache::SLC | Cache::DLC,
            (Gfx11 | Gfx11_5, true) => Cache::GLC | Cache::SLC | Cache::DLC,
            (Gfx10 | Gfx10_3, false) => Cache::SLC,
            _ => Cache::GLC | Cache::SLC,
        }
    }

    /// An instruction that no memory access passes.
    pub(super) fn barrier(&mut self, template: Template, args: &[(NodeId, Place)]) {
        self.history.note_barrier(Spaces::all());
        let order = if template.order == Order::WALL { Order::WALL } else { Order::FENCE };
        self.dag.machine(template.ordered(order), 0, args);
    }

    /// Keeps memory accesses in order, and emits nothing.
    pub(super) fn compiler_barrier(&mut self, order: Order) {
        self.barrier(
            Template { opcode: Opcode::Copy, ..Template::bare(Op::SNop).ordered(order) },
            &[],
        );
    }

    fn soft_wait(&mut self, op: Op, count: u16) {
        let null = [(NodeId::UNDEF, Place::Fixed(rgcn_isa::Operand::NULL))];
        let template =
            Template { flags: InstFlags::SOFT_WAIT, ..Template::new(op, Mods::Imm(count)) };
        self.barrier(template, if op == Op::SWaitcntVscnt { &null } else { &[] });
    }

    /// Waits until all earlier accesses to global memory, to LDS, or to both are done.
    fn drain(&mut self, global: bool, lds: bool) {
        if self.target.has_split_counters() {
            let of_global =
                [Op::SWaitBvhcnt, Op::SWaitSamplecnt, Op::SWaitStorecnt, Op::SWaitLoadcnt];
            let waits =
                of_global.into_iter().filter(|_| global).chain(lds.then_some(Op::SWaitDscnt));
            return waits.for_each(|op| self.soft_wait(op, 0));
        }
        let none = Waitcnt::none(&self.target);
        let wait = Waitcnt {
            vm: if global { 0 } else { none.vm },
            lgkm: if lds { 0 } else { none.lgkm },
            ..none
        };
        self.soft_wait(Op::SWaitcnt, wait.pack(&self.target));
        if global && self.target.has_store_counter() {
            self.soft_wait(Op::SWaitcntVscnt, 0);
        }
    }

    fn cache_control(&mut self, op: Op, scope: Scope) {
        let mods = Memory { cache: self.scope_bits(scope), ..Memory::default() };
        self.barrier(Template::new(op, mods), &[]);
    }

    /// Completes earlier accesses, as far as a scope can tell.
    fn complete(&mut self, scope: Scope, global: bool, lds: bool) {
        // Before gfx10 the waves of a workgroup share one queue to memory, which keeps its order.
        let is_reordered = scope > Scope::Workgroup || self.target.since(Generation::Gfx10);
        match scope {
            Scope::SingleThread | Scope::Wavefront => self.compiler_barrier(Order::FENCE),
            _ => self.drain(global && is_reordered, lds),
        }
    }

    fn release(&mut self, scope: Scope, global: bool, lds: bool) {
        if global && scope == Scope::System && self.target.has(Op::GlobalWb) {
            self.cache_control(Op::GlobalWb, scope);
        }
        self.complete(scope, global, lds);
    }

    fn invalidate(&mut self, scope: Scope) {
        self.note_clobber(None);
        let ops: &[Op] = match self.target.generation() {
            _ if !self.spans_caches(scope) => &[],
            Generation::Gfx12 => &[Op::GlobalInv],
            _ if scope == Scope::Workgroup => &[Op::BufferGl0Inv],
            generation if generation >= Generation::Gfx10 => &[Op::BufferGl1Inv, Op::BufferGl0Inv],
            _ if self.target.os() == Os::AmdHsa && self.target.has_flat() => {
                &[Op::BufferWbinvl1Vol]
            }
            _ => &[Op::BufferWbinvl1],
        };
        ops.iter().for_each(|&op| self.cache_control(op, scope));
    }

    /// Whether an atomic orders global memory, and whether LDS.
    fn ordered_spaces(access: ir::Access, space: Space) -> (bool, bool) {
        let ordered = if access.one_address_space { space.spaces() } else { Spaces::all() };
        (ordered.contains(Spaces::GLOBAL), ordered.contains(Spaces::LDS))
    }

    pub(super) fn before_access(&mut self, access: ir::Access, space: Space, writes: bool) {
        if access.ordering.releases() && space != Space::Private {
            let ((global, lds), scope) =
                (Self::ordered_spaces(access, space), self.effective_scope(access.scope));
            match () {
                // LDS keeps its own order.
                _ if !global => self.compiler_barrier(Order::FENCE),
                _ if writes => self.release(scope, global, lds),
                _ => self.complete(scope, global, lds),
            }
        }
    }

    pub(super) fn after_access(&mut self, inst: Value, access: ir::Access, space: Space) {
        let (global, _) = Self::ordered_spaces(access, space);
        let reached = space.spaces();
        let is_store = matches!(self.function[inst].op, ir::Op::Store(_));
        if access.ordering.acquires() && !is_store && space != Space::Private {
            if !global {
                return self.compiler_barrier(Order::FENCE);
            }
            let scope = self.effective_scope(access.scope);
            self.complete(scope, reached.contains(Spaces::GLOBAL), reached.contains(Spaces::LDS));
            self.invalidate(scope);
        } else if self.function[inst].flags.contains(ir::Flags::VOLATILE)
            && !access.is_atomic()
            && reached.contains(Spaces::GLOBAL)
        {
            self.drain(true, false);
        }
    }

    pub(super) fn fence(&mut self, access: ir::Access) -> Result {
        let scope = self.effective_scope(access.scope);
        match access.ordering.releases() {
            true => self.release(scope, true, true),
            false => self.complete(scope, true, true),
        }
        if access.ordering.acquires() {
            self.invalidate(scope);
        }
        Ok(())
    }
}
