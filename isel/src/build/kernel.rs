//! A kernel's arguments, and the values that the dispatcher gives each wave.

use rgcn_frontend::{self as ir, AddressSpace, Intrinsic, ParamFlags, Unused};
use rgcn_isa::{self as isa, Op, Os};
use rgcn_mir::{Input, Location, Stage, SystemValues};

use super::memory::Pointer;
use super::{Builder, Result, callee};
use crate::dag::{Kind, NodeId, Nodes, Output, Place, Space, Template};

/// With no operating system, the arguments follow the sizes of the grid.
const GRID_SIZE_BYTES: u64 = 36;
const MAX_ARGUMENT_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Kernel {
    system_values: Vec<(SystemValues, NodeId)>,
    workitem_ids: Nodes,
    /// Where the private memory of a function that is called begins.
    pub frame: Option<NodeId>,
    /// The registers that inline assembly names.
    pub named_registers: Vec<rgcn_mir::Location>,
    pub gds_bytes: u32,
    pub implicit_buffer: Option<[NodeId; 2]>,
    /// The arguments that point to global memory, and what is promised of each.
    pub pointers: Vec<(NodeId, ParamFlags)>,
}

impl Builder<'_> {
    pub(super) fn receive_kernel_arguments(&mut self) -> Result {
        self.out.interface.system_values = SystemValues::WORKGROUP_ID_X;
        self.receive_workitem_ids();

        let mut next = if self.target.os() == Os::None { GRID_SIZE_BYTES } else { 0 };
        let (first, mut largest_align) = (next, 4);
        for (index, param) in self.function.params.iter().enumerate() {
            let pointee = param.pointee.filter(|_| param.flags.contains(ParamFlags::BYREF));
            let ty = pointee.unwrap_or(param.ty);
            let align = pointee.and(param.align).unwrap_or(self.types.align(ty));
            let offset = first + (next - first).next_multiple_of(align.into());
            (next, largest_align) =
                (offset.saturating_add(self.types.size(ty)), largest_align.max(align));
            if next > MAX_ARGUMENT_BYTES {
                return self
                    .error(format!("a kernel's arguments must fit in {MAX_ARGUMENT_BYTES} bytes"));
            }
            self.out.interface.kernel_arguments.offsets.push(offset as u32);

            let segment = self.system_value(SystemValues::KERNARG_PTR)?;
            let address = self.dag.add64_imm(segment, offset);
            let parts = match pointee {
                Some(_) if self.types.size(param.ty) != 8 => {
                    return self.error("a kernel's `byref` argument needs a 64-bit pointer");
                }
                Some(_) => Nodes::from_slice(&[address]),
                None => self.load_value(
                    Pointer::constant(address, 1 << (offset | 16).trailing_zeros()),
                    ty,
                )?,
            };
            if matches!(
                self.types.kind(param.ty),
                ir::TypeKind::Pointer(AddressSpace::GLOBAL | AddressSpace::FLAT)
            ) {
                self.kernel.pointers.push((parts[0], param.flags));
            }
            self.define_parts(self.function.argument(index), &parts)?;
        }

        let hidden_bytes = self.hidden_argument_bytes();
        let hidden_align = if self.target.os() == Os::AmdHsa { 8 } else { 4 };
        let arguments = &mut self.out.interface.kernel_arguments;
        arguments.hidden_offset =
            (hidden_bytes > 0).then(|| next.next_multiple_of(hidden_align) as u32);
        arguments.bytes = arguments
            .hidden_offset
            .map_or(next as u32, |offset| offset + hidden_bytes)
            .next_multiple_of(4);
        arguments.align = largest_align.max(if hidden_bytes > 0 { 8 } else { 4 });
        Ok(())
    }

    fn hidden_argument_bytes(&self) -> u32 {
        let attributes = &self.function.attributes;
        match self.target.os() {
            _ if attributes.unused.contains(Unused::IMPLICITARG_PTR) => 0,
            Os::Mesa3d => 16,
            _ => attributes
                .implicitarg_num_bytes
                .unwrap_or(self.all_hidden_argument_bytes())
                .min(1 << 16),
        }
    }

    fn all_hidden_argument_bytes(&self) -> u32 {
        if self.module.code_object_version == Some(4) { 56 } else { 256 }
    }

    pub(super) fn receive_workitem_ids(&mut self) {
        let dimension = |inst: &ir::Inst| match inst.op {
            ir::Op::Intrinsic(Intrinsic::WorkitemIdY) => 2,
            ir::Op::Intrinsic(Intrinsic::WorkitemIdZ) => 3,
            _ => 1,
        };
        let dimensions = self.all_values().map(dimension).max().unwrap_or(1);
        let is_called = self.out.interface.stage == Stage::Callable;
        let is_packed = self.target.has_packed_work_item_ids() || is_called;
        self.out.interface.workitem_dimensions = dimensions;
        self.out.interface.argument_vgprs = if is_packed { 1 } else { dimensions.into() };

        let first = self.dag.input(Input::At(if is_called {
            callee::WORKITEM_IDS
        } else {
            Location::vgpr(0)
        }));
        for dimension in 0..dimensions {
            let required = self
                .function
                .attributes
                .reqd_work_group_size
                .map(|sizes| sizes[usize::from(dimension)]);
            let size = required.unwrap_or(self.out.interface.max_workgroup_size);
            let id = match dimension {
                _ if size <= 1 => NodeId::ZERO,
                _ if is_called || (is_packed && dimensions > 1) => {
                    self.dag.field(first, 10 * u32::from(dimension), 10, false)
                }
                0 => first,
                _ => self.dag.input(Input::At(Location::vgpr(dimension.into()))),
            };
            self.dag.assume_at_most(id, size.saturating_sub(1));
            self.kernel.workitem_ids.push(id);
        }
    }

    fn require_kernel(&self) -> Result {
        match self.function.call_conv {
            ir::CallConv::Kernel | ir::CallConv::C => Ok(()),
            _ => self.error("only a kernel is given this value; a shader takes it as an argument"),
        }
    }

    pub(super) fn workitem_id(&self, dimension: usize) -> Result<NodeId> {
        self.require_kernel()?;
        Ok(self.kernel.workitem_ids[dimension])
    }

    pub(super) fn workgroup_id(&mut self, dimension: usize) -> Result<NodeId> {
        if !self.target.has_architected_sgprs() {
            return self.system_value(
                [
                    SystemValues::WORKGROUP_ID_X,
                    SystemValues::WORKGROUP_ID_Y,
                    SystemValues::WORKGROUP_ID_Z,
                ][dimension],
            );
        }
        self.out.interface.system_values |=
            SystemValues::from_bits_retain(SystemValues::WORKGROUP_ID_X.bits() << dimension);
        let register =
            self.special_register(isa::Operand::ttmp(if dimension == 0 { 9 } else { 7 }, 1));
        Ok(if dimension == 0 {
            register
        } else {
            self.dag.field(register, 16 * (dimension as u32 - 1), 16, false)
        })
    }

    pub(super) fn special_register(&mut self, register: isa::Operand) -> NodeId {
        let op = if register.dwords() == 2 { Op::SMovB64 } else { Op::SMovB32 };
        let args = [(NodeId::UNDEF, Place::Fixed(register))];
        self.dag.machine(Template::bare(op).giving(Output::Scalar), register.dwords() as u8, &args)
    }

    pub(super) fn system_value(&mut self, value: SystemValues) -> Result<NodeId> {
        self.require_kernel()?;
        if let Some(known) = self.kernel.system_values.iter().find(|known| known.0 == value) {
            return Ok(known.1);
        }
        let block = std::mem::replace(&mut self.dag.block, 0);
        let is_called = self.out.interface.stage == Stage::Callable;
        let input = if is_called { callee::launch_input } else { Input::System };
        let dwords: Nodes =
            (0..value.dwords() as u8).map(|dword| self.dag.input(input(value, dword))).collect();
        if value.intersects(
            SystemValues::KERNARG_PTR | SystemValues::DISPATCH_PTR | SystemValues::QUEUE_PTR,
        ) {
            self.dag.nodes[dwords[0]].zeros = if is_called { 3 } else { 15 };
        }
        let node = self.dag.join(&dwords);
        self.dag.block = block;
        self.kernel.system_values.push((value, node));
        Ok(node)
    }

    pub(super) fn hidden_arguments(&mut self) -> Result<NodeId> {
        let segment = self.system_value(SystemValues::KERNARG_PTR)?;
        let bytes = self.all_hidden_argument_bytes();
        let arguments = &mut self.out.interface.kernel_arguments;
        if arguments.hidden_offset.is_none() && self.out.interface.stage == Stage::Kernel {
            let offset = arguments.bytes.next_multiple_of(8);
            (arguments.hidden_offset, arguments.bytes) = (Some(offset), offset + bytes);
        }
        Ok(self.dag.add64_imm(segment, arguments.hidden_offset.unwrap_or(0).into()))
    }

    /// The high half of the flat addresses of LDS or of private memory.
    pub(super) fn aperture(&mut self, space: Space) -> Result<NodeId> {
        let (register, offset) = match space {
            Space::Lds => (isa::Operand::SHARED_BASE, 196),
            _ => (isa::Operand::PRIVATE_BASE, 192),
        };
        if !self.target.has_flat() {
            return self.not_on_target("flat addresses");
        }
        if self.target.has_global() {
            let base = self.special_register(register.with_dwords(2));
            return Ok(self.dag.dword(base, 1));
        }
        if self.module.code_object_version == Some(4) {
            return self.not_on_target("flat addresses of LDS or private memory in code object 4");
        }
        let hidden = self.hidden_arguments()?;
        let address = self.dag.add64_imm(hidden, offset);
        Ok(self.load_value(Pointer::constant(address, 4), ir::Type::I32)?[0])
    }

    /// The argument that an address is an offset from.
    pub(super) fn root_argument(&self, mut address: NodeId) -> Option<usize> {
        for _ in 0..8 {
            address = self.dag.matches(address, Kind::Add).map_or(address, |args| args[0]);
        }
        self.kernel.pointers.iter().position(|pointer| pointer.0 == address)
    }
}
