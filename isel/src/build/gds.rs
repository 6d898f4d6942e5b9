//! GDS, which all waves share, and the counters and stacks that its unit keeps.

use rgcn_frontend::{self as ir, AddressSpace, AtomicOp, InlineAsm, Value};
use rgcn_isa::{Condition, Ds, Generation, Op};
use rgcn_mir::{Lanes, Order, Spaces, Stage};

use super::buffer::OFF;
use super::{Builder, Result, atomics};
use crate::dag::{Kind, NodeId, Nodes, Output, Place, Space, Template};
use crate::expand::Width;

/// The bound in `m0` for a function that does not say how much it has.
const ALL_OF_GDS: u32 = 0xfffc;

impl Builder<'_> {
    #[inline]
    pub(super) fn is_in_gds(&self, inst: Value) -> bool {
        self.operand_type(inst, 0) == ir::Type::pointer(AddressSpace::REGION)
    }

    /// A load, a store or an atomic. It is ordered as one to global memory is, once it has completed.
    #[cold]
    pub(super) fn gds_access(&mut self, value: Value, access: ir::Access) -> Result {
        let op = self.function[value].op;
        let ty = if let ir::Op::Load(_) = op {
            self.function.ty(value)
        } else {
            self.operand_type(value, 1)
        };
        let (bits, address) = (self.types.bits(ty), self.operand(value, 0)?);
        if bits == 0 || !bits.is_multiple_of(32) || access.align() < 4 {
            return self.unsupported("an access to GDS of anything but aligned dwords");
        }
        self.before_access(access, Space::Global, !matches!(op, ir::Op::Load(_)));
        match op {
            ir::Op::AtomicRmw(op, _) => self.gds_atomic(value, op, address)?,
            ir::Op::CmpXchg(_) => self.gds_atomic(value, AtomicOp::CmpSwap, address)?,
            ir::Op::Store(_) => {
                for (offset, dword) in
                    (0..).step_by(4).zip(self.dwords_of(self.function.operands(value)[1])?)
                {
                    self.gds_instruction(Op::DsWriteB32, offset, 0, &[address, dword])?;
                }
            }
            _ => {
                let offsets = (0..bits / 8).step_by(4);
                let loads = offsets.map(|offset| {
                    self.gds_instruction(Op::DsReadB32, offset as u16, 1, &[address])
                });
                let dwords = loads.collect::<Result<Nodes>>()?;
                let parts = self.unpack(ty, &dwords)?;
                self.define_parts(value, &parts)?;
            }
        }
        if access.ordering.acquires() {
            self.fence(access)?;
        }
        Ok(())
    }

    fn gds_atomic(&mut self, value: Value, op: AtomicOp, address: NodeId) -> Result {
        let (ty, first) = (self.operand_type(value, 1), self.packed_operand(value, 1)?);
        let bits = self.types.bits(ty);
        let Some(instruction) = atomics::instruction(&self.target, op, ty, bits, Space::Lds) else {
            return self.not_on_target("such atomic in GDS");
        };
        let dwords = (bits / 32) as u8;
        if op != AtomicOp::CmpSwap {
            let old = self.gds_instruction(instruction, 0, dwords, &[address, first])?;
            return self.define_packed(value, old);
        }
        let mut args = [address, first, self.packed_operand(value, 2)?];
        if self.target.has(Op::DsCmpstoreB32) {
            args.swap(1, 2);
        }
        let old = self.gds_instruction(instruction, 0, dwords, &args)?;
        let succeeded = self.dag.compare_integers(Condition::Eq, false, Width(bits), old, first);
        self.define_parts(value, &[old, succeeded])
    }

    fn gds_instruction(
        &mut self,
        op: Op,
        offset: u16,
        dwords: u8,
        operands: &[NodeId],
    ) -> Result<NodeId> {
        let bound = if self.kernel.gds_bytes == 0 {
            ALL_OF_GDS
        } else {
            self.kernel.gds_bytes.min(ALL_OF_GDS)
        };
        let mut args: Vec<_> = operands.iter().map(|&operand| (operand, Place::Vector)).collect();
        args.push((self.dag.constant(bound), Place::M0));
        self.shared_counter(op, Ds { offset, gds: true }, dwords, &args)
    }

    fn shared_counter(
        &mut self,
        op: Op,
        mods: Ds,
        dwords: u8,
        args: &[(NodeId, Place)],
    ) -> Result<NodeId> {
        if mods.gds && self.target.since(Generation::Gfx12) {
            return self.not_on_target("GDS");
        }
        self.history.note_barrier(Spaces::all());
        let template =
            Template::new(self.require(op)?, mods).giving(Output::PerLane).ordered(Order::FENCE);
        Ok(self.dag.machine(template.with_lanes(Lanes::Exact), dwords, args))
    }

    pub(super) fn counter(&mut self, value: Value, op: Op) -> Result<NodeId> {
        let gds =
            self.types.address_space(self.operand_type(value, 0)) == Some(AddressSpace::REGION);
        let address = self.operand(value, 0)?;
        let address = self.dag.dword(address, 0);
        self.shared_counter(op, Ds { offset: 0, gds }, 1, &[(address, Place::M0)])
    }

    pub(super) fn ordered_count(&mut self, value: Value, swaps: bool) -> Result<NodeId> {
        let [index, releases, is_done] =
            [5, 6, 7].map(|place| self.function.immediate(value, place) as u32);
        let stage = match self.out.interface.stage {
            _ if self.target.since(Generation::Gfx11) => 0,
            Stage::Pixel => 1,
            Stage::Vertex => 2,
            Stage::Geometry => 3,
            _ => 0,
        };
        let more_dwords = if self.target.since(Generation::Gfx10) {
            (index >> 24).wrapping_sub(1) & 3
        } else {
            0
        };
        let control = releases & 1
            | (is_done & 1) << 1
            | stage << 2
            | u32::from(swaps) << 4
            | more_dwords << 6;
        let mods = Ds { gds: true, ..Ds::pair((index as u8 & 63) << 2, control as u8) };
        let address = self.operand(value, 0)?;
        let args =
            [(self.operand(value, 1)?, Place::Vector), (self.dag.dword(address, 0), Place::M0)];
        self.shared_counter(Op::DsOrderedCount, mods, 1, &args)
    }

    /// Synchronises with waves anywhere on the chip, through the resource in the last operand.
    pub(super) fn wave_sync(&mut self, value: Value, op: Op) -> Result {
        // Earlier processors must retry in a loop after a context switch.
        if !self.target.since(Generation::Gfx9) {
            return self.unsupported("global wave sync before gfx9");
        }
        let operands = self.function.operands(value).len();
        let resource = self.operand(value, operands - 1)?;
        let resource = (self.dag.int_imm(Kind::Shl, resource, 16), Place::M0);
        let args = [(self.operand(value, 0)?, Place::Vector), resource];
        self.shared_counter(op, Ds { offset: 0, gds: true }, 0, &args[2 - operands..]).map(drop)
    }

    /// Pushes and pops nodes of a ray traversal. Its address is a second result, which only the
    /// operands of inline assembly can describe.
    pub(super) fn traversal_stack(&mut self, value: Value, op: Op) -> Result {
        let text = format!("{} $0, $1, $3, $4 offset:$5", self.require(op)?.name());
        self.inline_assembly(
            value,
            &InlineAsm { text, constraints: "=&v,=v,1,v,v,i".to_owned(), has_side_effects: true },
        )
    }

    pub(super) fn stream_register(&mut self, value: Value, op: Op) -> Result<NodeId> {
        let mods = Ds { offset: self.function.immediate(value, 1) as u16, gds: true };
        let args = [OFF, (self.operand(value, 0)?, Place::Vector)];
        let old = self.shared_counter(op, mods, 2, &args)?;
        Ok(if self.types.bits(self.function.ty(value)) == 64 {
            old
        } else {
            self.dag.dword(old, 0)
        })
    }
}
