//! The calling conventions of functions that other code calls.

use cranelift_entity::EntityRef;
use rgcn_frontend::{self as ir, CallConv, ParamFlags, Type};
use rgcn_mir::{Callee, Input, Location, Stage, SystemValues};

use super::memory::Pointer;
use super::{Builder, Result};
use crate::dag::{Exit, Flags, Kind, NodeId, Nodes, Space};

/// Where a C function is given each launch value. The hidden arguments take the place of all of them.
const LAUNCH_SGPRS: [(SystemValues, u16); 7] = [
    (SystemValues::DISPATCH_PTR, 4),
    (SystemValues::QUEUE_PTR, 6),
    (SystemValues::KERNARG_PTR, 8),
    (SystemValues::DISPATCH_ID, 10),
    (SystemValues::WORKGROUP_ID_X, 12),
    (SystemValues::WORKGROUP_ID_Y, 13),
    (SystemValues::WORKGROUP_ID_Z, 14),
];
pub const WORKITEM_IDS: Location = Location::vgpr(31);

pub fn launch_input(value: SystemValues, dword: u8) -> Input {
    let first = LAUNCH_SGPRS
        .iter()
        .find(|place| place.0 == value)
        .expect("a callee is given all that it can ask for")
        .1;
    Input::At(Location::sgpr(first + u16::from(dword)))
}

impl Builder<'_> {
    pub(super) fn receive_call_arguments(&mut self) -> Result {
        let is_graphics = self.function.call_conv == CallConv::Gfx;
        self.out.interface.callee = Callee { is_graphics, scratch_descriptor: 0 };
        if self.function.is_variadic {
            return self.unsupported("a variadic function");
        }
        if self.out.interface.lacks_lds {
            self.trap()?;
        }
        // The caller may have written anything.
        self.note_clobber(None);
        if !is_graphics {
            self.receive_workitem_ids();
        }

        let below_launch_values =
            if self.target.uses_flat_scratch() && !is_graphics { 0..4 } else { 0..0 };
        let mut sgprs =
            below_launch_values.chain(if is_graphics { 4..30 } else { 16..30 }).map(Location::sgpr);
        let mut vgprs = (0..if is_graphics { 32 } else { 31 }).map(Location::vgpr);
        for (index, param) in self.function.params.iter().enumerate() {
            let mut parts = Nodes::new();
            if let Some(pointee) = param.pointee.filter(|_| param.flags.contains(ParamFlags::BYVAL))
            {
                let align = param.align.unwrap_or(self.types.align(pointee));
                parts.push(self.reserve_private(self.types.size(pointee), align.into())?);
                self.define_parts(self.function.argument(index), &parts)?;
                continue;
            }
            for leaf in self.leaves(param.ty)? {
                let mut dwords = Nodes::new();
                for _ in 0..self.registers_for(leaf.ty)? {
                    let scalar = if param.is_inreg() { sgprs.next() } else { None };
                    dwords.push(match scalar.or_else(|| vgprs.next()) {
                        Some(location) => self.dag.input(Input::At(location)),
                        None => self.stack_argument()?,
                    });
                }
                parts.extend(self.parts_from_registers(leaf.ty, &dwords)?);
            }
            self.define_parts(self.function.argument(index), &parts)?;
        }
        Ok(())
    }

    /// The allocator keeps out of the caller's registers, but inline assembly may name them.
    /// Their values come in as arguments do, and go back as results.
    pub(super) fn restore_named_registers(&mut self) {
        let mut named = std::mem::take(&mut self.kernel.named_registers);
        named.retain(|&location| {
            self.out.interface.stage == Stage::Callable && self.out.interface.callee.keeps(location)
        });
        named.sort_unstable();
        named.dedup();
        for location in named {
            let is_given = |&id: &NodeId| matches!(self.dag[id].kind, Kind::Input(index) if self.dag.inputs[index as usize] == Input::At(location));
            let argument = (0..self.dag.nodes.len()).map(NodeId::new).find(is_given);
            let value = argument.unwrap_or_else(|| self.dag.input(Input::At(location)));
            for block in &mut self.dag.blocks {
                if let Exit::Return(values) = &mut block.exit
                    && values.iter().all(|result| result.1 != location)
                {
                    values.push((value, location));
                }
            }
        }
    }

    fn stack_argument(&mut self) -> Result<NodeId> {
        let address = self.reserve_private(4, 4)?;
        Ok(self.load_value(Pointer::new(Space::Private, address, 4), ir::Type::I32)?[0])
    }

    /// The address in a lane's private memory of a byte of this function's frame.
    pub(super) fn frame_address(&mut self, offset: u32) -> NodeId {
        let base = self.kernel.frame.unwrap_or_else(|| {
            let block = std::mem::replace(&mut self.dag.block, 0);
            let pointer = self.special_register(Callee::STACK_POINTER);
            let scale = if self.target.uses_flat_scratch() {
                0
            } else {
                self.target.wave_size().trailing_zeros()
            };
            let base = self.dag.int_imm(Kind::LShr, pointer, scale);
            self.dag.block = block;
            base
        });
        self.kernel.frame = Some(base);
        self.dag.add_with(base, offset, Flags::NO_WRAP)
    }

    /// The VGPR for each dword of a result.
    pub(super) fn result_register(&self, index: usize, ty: Type) -> Result<Location> {
        match index < if self.out.interface.callee.is_graphics { 136 } else { 32 } {
            true => Ok(Location::vgpr(index as u16)),
            false => {
                self.unsupported(format_args!("a result as large as `{}`", self.types.display(ty)))
            }
        }
    }
}
