//! The addresses of global variables and of allocas.

use rgcn_frontend::{self as ir, AddressSpace, GlobalId, Linkage, Value, Visibility};
use rgcn_isa::Os;
use rgcn_mir::{Relocation, Stage, SymbolId, SymbolUse};

use super::memory::Pointer;
use super::{Builder, Result};
use crate::dag::{Flags, Kind, NodeId, Ty};

/// An external LDS variable with this alignment can only be at address 0.
const WHOLE_LDS: u32 = 1 << 16;
const GDS_BYTES: u64 = 1 << 16;
/// A wave's private memory must fit the field that describes it.
const MAX_PRIVATE_BYTES: u64 = (1 << 17) - 1024;
/// What a function may assume of the stack pointer.
const STACK_ALIGN: u64 = 16;

impl Builder<'_> {
    /// Places the LDS and GDS variables that the function names, after what its attributes reserve:
    /// the most aligned first, and those that the runtime sizes after all others.
    pub(super) fn lay_out_lds(&mut self) -> Result {
        let (module, attributes) = (self.module, &self.function.attributes);
        let is_shared = |global: &ir::Global| {
            matches!(global.space, AddressSpace::LOCAL | AddressSpace::REGION)
        };
        if attributes.lds_size | attributes.gds_size == 0 && !module.globals.iter().any(is_shared) {
            return Ok(());
        }
        let named = self
            .all_values()
            .filter_map(|inst| if let ir::Op::Global(id) = inst.op { Some(id) } else { None });
        let mut variables: Vec<GlobalId> = named.filter(|&id| is_shared(&module[id])).collect();
        variables.sort_unstable_by_key(|&id| {
            let global = &module[id];
            let is_dynamic = global.is_external && global.size == 0;
            (
                global.fixed_address.is_none(),
                is_dynamic,
                std::cmp::Reverse(global.align),
                id.as_u32(),
            )
        });
        variables.dedup();

        let (mut end, mut gds_end) =
            (u64::from(attributes.lds_size), u64::from(attributes.gds_size));
        let mut external = 0u64;
        for id in variables {
            let global = &module[id];
            if global.is_initialised {
                let message = "an LDS or GDS variable cannot have an initial value";
                return Err(ir::Diagnostic::new(global.location, message));
            }
            if self.is_placed_by_loader(global) {
                external = external.saturating_add(global.size);
                self.lds_addresses.extend((global.align >= WHOLE_LDS).then_some((id, 0)));
            } else if global.fixed_address.is_some() || self.function.call_conv != ir::CallConv::C {
                let end = if global.space == AddressSpace::LOCAL { &mut end } else { &mut gds_end };
                let address = global
                    .fixed_address
                    .map_or(end.next_multiple_of(global.align.into()), u64::from);
                *end = address.saturating_add(global.size).clamp(*end, u32::MAX.into());
                self.lds_addresses.push((id, address as u32));
            } else {
                self.out.interface.lacks_lds = true;
            }
        }
        if gds_end > GDS_BYTES {
            return self
                .error(format!("{gds_end} bytes of GDS are needed, but there are {GDS_BYTES}"));
        }

        self.kernel.gds_bytes = gds_end as u32;

        let (total, most) = (end.saturating_add(external), self.target.max_lds_bytes());
        if total > most.into() {
            return self.error(format!(
                "{total} bytes of LDS are needed, {} more than the {most} there are",
                total - u64::from(most)
            ));
        }
        (self.out.interface.lds_bytes, self.out.interface.external_lds_bytes) =
            (end as u32, external as u32);
        Ok(())
    }

    fn is_placed_by_loader(&self, global: &ir::Global) -> bool {
        global.is_external
            && global.space == AddressSpace::LOCAL
            && global.fixed_address.is_none()
            && matches!(self.target.os(), Os::None | Os::Mesa3d)
    }

    fn symbol(&mut self, id: GlobalId, relocation: Relocation) -> SymbolId {
        self.out.symbols.push(SymbolUse { global: Some(id.as_u32()), relocation, addend: 0 })
    }

    fn absolute(&mut self, id: GlobalId, relocation: Relocation) -> NodeId {
        let symbol = self.symbol(id, relocation);
        self.dag.push(Kind::Symbol(symbol), Ty::I32, 1, &[])
    }

    pub(super) fn global_address(&mut self, id: GlobalId, offset: i64) -> Result<NodeId> {
        let global = &self.module[id];
        let known = self.global_addresses.iter().find(|known| known.0 == id).map(|known| known.1);
        let address = match known {
            Some(address) => address,
            None => self.first_address(id)?,
        };
        self.global_addresses.extend(known.is_none().then_some((id, address)));
        Ok(match global.space.pointer_bits() {
            32 => self.dag.add_with(
                address,
                offset as u32,
                if offset >= 0 { Flags::NO_WRAP } else { Flags::NONE },
            ),
            _ => self.dag.add64_imm(address, offset as u64),
        })
    }

    fn first_address(&mut self, id: GlobalId) -> Result<NodeId> {
        let global = &self.module[id];
        let is_local =
            global.linkage == Linkage::Internal || global.visibility != Visibility::Default;
        let address = match global.space {
            AddressSpace::LOCAL | AddressSpace::REGION => {
                match self.lds_addresses.iter().find(|placed| placed.0 == id) {
                    Some(&(_, address)) => self.dag.constant(address),
                    None if self.is_placed_by_loader(global) => {
                        self.absolute(id, Relocation::Abs32Lo)
                    }
                    None => NodeId::ZERO,
                }
            }
            AddressSpace::CONSTANT_32BIT => self.absolute(id, Relocation::Abs32Lo),
            AddressSpace::GLOBAL | AddressSpace::CONSTANT | AddressSpace::FLAT => {
                match self.target.os() {
                    Os::Mesa3d | Os::AmdPal => {
                        let (low, high) = (
                            self.absolute(id, Relocation::Abs32Lo),
                            self.absolute(id, Relocation::Abs32Hi),
                        );
                        self.dag.pair(low, high)
                    }
                    Os::AmdHsa if !is_local => {
                        let entry =
                            self.relative(id, [Relocation::GotPcRel32Lo, Relocation::GotPcRel32Hi]);
                        self.load_value(Pointer::constant(entry, 8), ir::Type::I64)?[0]
                    }
                    _ => self.relative(id, [Relocation::Rel32Lo, Relocation::Rel32Hi]),
                }
            }
            space => {
                return self.unsupported(format_args!("a variable in address space {}", space.0));
            }
        };
        Ok(address)
    }

    fn relative(&mut self, id: GlobalId, relocations: [Relocation; 2]) -> NodeId {
        let [low, _] = relocations.map(|relocation| self.symbol(id, relocation));
        self.dag.push(Kind::PcRelative(low), Ty::I64, 2, &[])
    }

    pub(super) fn alloca(&mut self, value: Value, align: u64) -> Result {
        let count = self.function.immediate(value, 0);
        let address =
            self.reserve_private(count.saturating_mul(self.function.alloca_size(value)), align)?;
        self.define(value, address)
    }

    pub(super) fn reserve_private(&mut self, bytes: u64, align: u64) -> Result<NodeId> {
        let offset = u64::from(self.out.private_bytes).next_multiple_of(align.max(4));
        let is_called = self.out.interface.stage == Stage::Callable;
        let padding = if is_called && align > STACK_ALIGN { align } else { 0 };
        let end = offset.saturating_add(bytes).saturating_add(padding);
        if end > MAX_PRIVATE_BYTES {
            let excess = end - MAX_PRIVATE_BYTES;
            return self.error(format!(
                "{end} bytes of private memory are needed, {excess} more than a lane can have"
            ));
        }
        self.out.private_bytes = (end as u32).next_multiple_of(4);
        if !is_called {
            return Ok(self.dag.constant(offset as u32));
        }
        let slack = padding.saturating_sub(1) as u32;
        let address = self.frame_address(offset as u32 + slack);
        Ok(self.dag.int_imm(Kind::And, address, !slack))
    }
}
