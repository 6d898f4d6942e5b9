//! Kill and demote, and the early end of a wave that has no live lane left.

use rgcn_isa::{self as isa, Op};
use rgcn_mir::{Inst, LaneMask, MaskOp, Opcode, Operand, Order, Reserved, Stage};

use crate::masks::Lowering;

impl Lowering<'_> {
    pub(crate) fn lower_kill(&mut self, block: u32, kill: Inst) {
        let exec = self.function.exec();
        let survivors = LaneMask::from_operands(self.function.uses(&kill));
        let waiting = self.route.stops[block as usize].next_waiting;
        let has_helpers = self.exact_from.is_some_and(|exact_from| block < exact_from);
        self.step_aside();

        if self.function.reserved[Reserved::LiveMask as usize] {
            let live = LaneMask::whole(Operand::reserved(Reserved::LiveMask));
            let exec_is_live = waiting.is_none() && !has_helpers;
            self.write(|out| match survivors {
                _ if exec_is_live => out.assign(live, MaskOp::And, &[live, survivors]),
                LaneMask::NONE => out.assign(live, MaskOp::AndNot, &[live, exec]),
                _ => {
                    let killed = out.compute(MaskOp::AndNot, &[exec, survivors]);
                    out.assign(live, MaskOp::AndNot, &[live, killed]);
                }
            });
            self.end_if_none_left();
            self.write(|out| {
                let staying = match kill.opcode == Opcode::Demote && has_helpers {
                    true => out.compute(MaskOp::WholeQuads, &[live]),
                    false => survivors,
                };
                out.assign(exec, MaskOp::And, &[exec, staying]);
            });
        } else {
            self.write(|out| out.assign(exec, MaskOp::And, &[exec, survivors]));
            self.end_if_none_left();
        }

        let onwards = self.skip_if_empty(waiting);
        self.arrive(block + 1, onwards);
    }

    /// Branches on the SCC that the last instruction set from the live lanes.
    fn end_if_none_left(&mut self) {
        if self.function.interface.stage == Stage::Pixel {
            let (none_left, onwards) = self.branch(Op::SCbranchScc0);
            self.early_ends.push(none_left);
            self.start_block([onwards]);
        }
    }

    /// Adds the last block: the null export that tells the hardware that the pixels are done.
    pub(crate) fn end_early(&mut self) {
        let mut edges = std::mem::take(&mut self.early_ends);
        if edges.is_empty() {
            return;
        }
        edges.iter_mut().for_each(|edge| edge.variables = Default::default());
        self.loop_depth = 0;
        self.start_block(edges);

        let exec = self.function.exec();
        let null_export = self.function.interface.null_export;
        self.write(|out| {
            out.assign(exec, MaskOp::Move, &[LaneMask::NONE]);
            if let Some(export) = null_export {
                let off = [Operand::fixed(isa::Operand::OFF); 4];
                let inst = out.function.new_inst(Opcode::Hardware(Op::Exp), &[], &off);
                out.insts.push(Inst { mods: export, order: Order::WALL, ..inst });
            }
            let end = out.function.new_inst(Opcode::Hardware(Op::SEndpgm), &[], &[]);
            out.insts.push(Inst { order: Order::WALL, ..end });
        });
    }
}
