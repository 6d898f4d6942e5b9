//! How `exec` is rebuilt at each block where lanes wait.
//!
//! In general the waiting lanes are collected in a mask. The shapes of structured code need none:
//!
//! ```text
//! head:  s_and_saveexec saved, condition
//! then:  ...
//! else:  s_andn2 exec, saved, exec        Arrival::Rest
//! join:  s_mov exec, saved                Arrival::Restore
//! ```

use rgcn_isa::Op;
use rgcn_mir::{BlockId, Function, Opcode, Route};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arrival {
    /// No lanes wait, or it does not matter which are active.
    #[default]
    AsIs,
    /// All lanes that ran the given block, and no others, have arrived.
    Restore(u32),
    /// The lanes that ran the given block and not its other arm, which has just ended.
    Rest(u32),
    /// Those in `exec` join those that wait.
    Join,
    /// Those in `exec` are bound for a later block, so all who come here go through the mask.
    Replace,
}

impl Arrival {
    pub fn collects_lanes(self) -> bool {
        matches!(self, Self::Join | Self::Replace)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BlockPlan {
    pub arrival: Arrival,
    /// Whether a later block needs the `exec` that this one ran with.
    pub saves_exec: bool,
    /// Whether every wave runs the block once, with all its lanes.
    pub is_top_level: bool,
    /// The nearest block that all paths here pass, with no edge from before it to after it.
    head: u32,
    /// The earliest block known to run with the same lanes.
    same_lanes_as: u32,
    /// Whether the wave may come with the lanes of another block in `exec`.
    gets_strangers: bool,
}

pub fn plan_blocks(function: &Function, route: &Route, plans: &mut Vec<BlockPlan>) {
    plans.clear();
    plans.resize(route.steps.len(), BlockPlan::default());

    // Forward edges that may reach past the current block, by ascending source.
    let mut open_edges: Vec<(u32, u32)> = Vec::new();
    let mut last_kill = None;
    for (id, block) in function.blocks.iter() {
        let index = id.as_u32();
        let (step, stop) = (route.steps[index as usize], route.stops[index as usize]);
        while open_edges.last().is_some_and(|edge| edge.1 <= index) {
            open_edges.pop();
        }

        let head = find_head(function, route, plans, index);
        let loses_lanes = open_edges.last().map(|edge| edge.0).max(last_kill) >= Some(head);
        let is_closed = index > 0 && step.loop_end.is_none() && !loses_lanes;
        let only_ends = matches!(block.insts[..], [end] if end.op() == Some(Op::SEndpgm));
        let arrival = if !stop.has_waiters || only_ends {
            Arrival::AsIs
        } else if is_closed {
            Arrival::Restore(head)
        } else if is_second_arm(function, route, plans, index) {
            Arrival::Rest(head)
        } else if plans[index as usize].gets_strangers {
            Arrival::Replace
        } else {
            Arrival::Join
        };
        if let Arrival::Restore(saver) | Arrival::Rest(saver) = arrival {
            plans[saver as usize].saves_exec = true;
        }

        let same_lanes_as = if is_closed { plans[head as usize].same_lanes_as } else { index };
        let plan = &mut plans[index as usize];
        let is_top_level = open_edges.is_empty() && stop.in_loop.is_none();
        *plan = BlockPlan { arrival, head, same_lanes_as, is_top_level, ..*plan };

        let mut succs = step.succs.into_iter().flatten();
        open_edges.extend(succs.clone().filter(|&succ| succ > index).map(|succ| (index, succ)));
        if let Some(next) = stop.next_waiting
            && succs.all(|succ| succ > next)
        {
            plans[next as usize].gets_strangers = true;
        }
        if block
            .insts
            .last()
            .is_some_and(|last| matches!(last.opcode, Opcode::Kill | Opcode::Demote))
        {
            last_kill = Some(index);
        }
    }
}

fn find_head(function: &Function, route: &Route, plans: &[BlockPlan], block: u32) -> u32 {
    let Some(first_pred) = function.blocks[BlockId::from_u32(block)].lanes.preds.first() else {
        return block;
    };
    let mut head = block - 1;
    let is_in_finished_loop = |candidate: u32| {
        route.stops[candidate as usize].in_loop.is_some_and(|header| !route.contains(header, block))
    };
    while head > first_pred.as_u32() || is_in_finished_loop(head) {
        head = plans[head as usize].head;
    }
    head
}

/// Whether a block follows a fork's first arm, which ends with the lanes that it began with.
fn is_second_arm(function: &Function, route: &Route, plans: &[BlockPlan], block: u32) -> bool {
    let preds = |index: u32| &function.blocks[BlockId::from_u32(index)].lanes.preds[..];
    let &[fork] = preds(block) else { return false };
    let fork = fork.as_u32();
    let (arm, arm_end) = (fork + 1, block - 1);
    let stop = |index: u32| route.stops[index as usize];
    let jumps_over = matches!(route.steps[arm_end as usize].succs, [Some(to), None] if to > block);

    route.steps[fork as usize].divergent
        && arm < block
        && preds(arm) == [BlockId::from_u32(fork)]
        && stop(fork).in_loop == stop(block).in_loop
        && stop(fork).next_waiting.is_none_or(|next| next > block)
        && plans[arm_end as usize].same_lanes_as == arm
        && jumps_over
}
