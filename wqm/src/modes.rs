//! Whole quad mode and the strict modes.
//!
//! A pixel shader that needs helper lanes turns them on at entry and keeps them up to the last
//! instruction that needs them, or to the first point after it outside all branches and loops:
//!
//! ```text
//! s_mov live, exec
//! s_wqm exec, exec
//! ...
//! s_and_saveexec saved, live      ; round each run of stores, atomics and exports
//! s_mov exec, saved
//! ...
//! s_and exec, exec, live
//! ```
//!
//! So whatever feeds a derivative runs in whole quads, and nothing has to be traced backwards.

use rgcn_isa::{self as isa, Mods, Target};
use rgcn_mir::{
    BlockId, Code, Function, Lanes, MachineInst, MaskOp, Opcode, Order, Reserved, Route, Stage,
};

use crate::arrival::BlockPlan;

/// The blocks, from the first, that run with helper lanes.
#[derive(Clone, Copy, Debug)]
pub struct QuadRegion {
    /// The block in which they are turned off.
    pub last: BlockId,
}

pub(crate) fn needs_helpers(lanes: Lanes) -> bool {
    matches!(lanes, Lanes::Quad | Lanes::QuadOperands)
}

/// Reserves the masks that switches and kills need. Returns the block where whole quad mode ends.
pub(crate) fn reserve_registers(
    function: &mut Function,
    route: &Route,
    plans: &[BlockPlan],
) -> Option<u32> {
    let (mut first_exact, mut last_quad) = (None, None);
    let (mut has_strict, mut kills_in_branch) = (false, false);
    for (id, block) in function.blocks.iter() {
        let index = id.as_u32();
        for inst in block.insts.iter().filter(|inst| inst.lanes != Lanes::Any) {
            match inst.lanes {
                Lanes::Exact => first_exact = first_exact.or(Some(index)),
                Lanes::Quad | Lanes::QuadOperands => last_quad = Some(index),
                _ => has_strict = true,
            }
        }
        let last = block.insts.last().map(|last| last.opcode);
        kills_in_branch |= matches!(last, Some(Opcode::Kill | Opcode::Demote))
            && route.stops[index as usize].next_waiting.is_some();
    }

    let is_pixel_shader = function.interface.stage == Stage::Pixel;
    let exact_from = last_quad.filter(|_| is_pixel_shader).map(|last_quad| {
        let top_level = (last_quad..plans.len() as u32).find(|&at| plans[at as usize].is_top_level);
        top_level.unwrap_or(plans.len() as u32 - 1)
    });
    if exact_from.is_some() || (kills_in_branch && is_pixel_shader) {
        function.reserve(Reserved::LiveMask);
    }
    if has_strict || first_exact.is_some_and(|first| Some(first) <= exact_from) {
        function.reserve(Reserved::SavedExec);
    }
    exact_from
}

/// Puts in every change of mode.
pub fn switch_modes(code: &mut Code, region: Option<QuadRegion>) {
    let [live, saved] =
        [Reserved::LiveMask, Reserved::SavedExec].map(|r| code.reserved[r as usize]);
    let exec = code.target.exec();
    let switcher = Switcher {
        target: code.target,
        exec,
        live: live.unwrap_or(exec),
        saved: saved.unwrap_or(exec),
    };

    let mut end_of_quads = None;
    if let Some(QuadRegion { last }) = region {
        let insts = &mut code.blocks[last].insts;
        let place = insts.iter().rposition(|inst| needs_helpers(inst.lanes));
        let place = place.map_or(0, |at| at + usize::from(insts[at].lanes == Lanes::Quad));
        insts.insert(place, switcher.inst(MaskOp::And, exec, &[exec, switcher.live]));
        end_of_quads = Some((last, place));
    }

    if saved.is_some() {
        let has_mode = |inst: &MachineInst| {
            !matches!(inst.lanes, Lanes::Any | Lanes::Quad | Lanes::QuadOperands)
        };
        for (id, block) in
            code.blocks.iter_mut().filter(|(_, block)| block.insts.iter().any(has_mode))
        {
            let has_helpers = |place: usize| Some((id, place)) < end_of_quads;
            let mut wrapped = code.lists.take(block.insts.len());
            switcher.wrap_runs(&block.insts, has_helpers, &mut wrapped);
            code.lists.give_back(std::mem::replace(&mut block.insts, wrapped));
        }
    }

    if let Some(live) = live {
        let save = switcher.inst(MaskOp::Move, live, &[exec]);
        let widen = region.map(|_| switcher.inst(MaskOp::WholeQuads, exec, &[exec]));
        code.blocks[BlockId::from_u32(0)].insts.splice(..0, [save].into_iter().chain(widen));
    }
}

struct Switcher {
    target: Target,
    exec: isa::Operand,
    live: isa::Operand,
    saved: isa::Operand,
}

impl Switcher {
    fn inst(&self, op: MaskOp, result: isa::Operand, sources: &[isa::Operand]) -> MachineInst {
        let inst = isa::Inst::new(op.for_target(&self.target), &[result], sources, Mods::default());
        MachineInst { order: Order::WALL, ..inst.into() }
    }

    /// Copies a block, with a switch wherever an instruction wants other lanes than the last.
    fn wrap_runs(
        &self,
        insts: &[MachineInst],
        has_helpers: impl Fn(usize) -> bool,
        out: &mut Vec<MachineInst>,
    ) {
        let mut current = Lanes::Any;
        for (place, inst) in insts.iter().enumerate() {
            let wanted = match inst.lanes {
                Lanes::Exact if has_helpers(place) => Lanes::Exact,
                Lanes::StrictQuad | Lanes::WholeWave => inst.lanes,
                _ if inst.order != Order::WALL
                    && !inst.inst.op.reads_exec()
                    && !inst.inst.operands().contains(&self.exec) =>
                {
                    current
                }
                _ => Lanes::Any,
            };
            self.switch(current, wanted, out);
            current = wanted;
            out.push(*inst);
        }
        self.switch(current, Lanes::Any, out);
    }

    /// `Lanes::Any` stands for the block's own lanes, which `saved` holds in any other mode.
    fn switch(&self, from: Lanes, to: Lanes, out: &mut Vec<MachineInst>) {
        let Self { exec, live, saved, .. } = *self;
        let all = isa::Operand::int(-1).expect("an inline constant");
        match (from, to) {
            _ if from == to => {}
            (Lanes::Any, Lanes::Exact) => out.push(self.inst(MaskOp::AndSaveExec, saved, &[live])),
            (Lanes::Any, Lanes::WholeWave) => {
                out.push(self.inst(MaskOp::OrSaveExec, saved, &[all]))
            }
            (Lanes::Any, _) => {
                out.push(self.inst(MaskOp::Move, saved, &[exec]));
                out.push(self.inst(MaskOp::WholeQuads, exec, &[exec]));
            }
            (_, Lanes::Exact) => out.push(self.inst(MaskOp::And, exec, &[saved, live])),
            (_, Lanes::WholeWave) => out.push(self.inst(MaskOp::Move, exec, &[all])),
            (_, Lanes::StrictQuad) => out.push(self.inst(MaskOp::WholeQuads, exec, &[saved])),
            _ => out.push(self.inst(MaskOp::Move, exec, &[saved])),
        }
    }
}
