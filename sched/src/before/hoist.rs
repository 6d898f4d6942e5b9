//! Moves arithmetic up to the block of its operands, where that lets fewer values cross blocks.
//!
//! LLVM's optimiser sinks arithmetic towards its uses but cannot sink a sample. It may leave
//! hundreds of texels live across a branch where the source had their one weighted sum. This undoes
//! that, at the price of computing the sum even if the branch is not taken.

use cranelift_entity::EntityRef;
use rgcn_isa::{Format, Op, Props, Type};
use rgcn_mir::{
    Bank, Block, BlockId, Function, Graph, Inst, InstFlags, Kind, Lanes, Liveness, Opcode, Operand,
    Order,
};

/// How many VGPRs are worth computing anything needlessly for, if `most` cross some block.
fn least_gain(most: usize) -> f32 {
    (most as f32 / 4.0).max(8.0)
}

#[derive(Clone, Copy)]
struct Value {
    /// The first block in which it could be computed.
    earliest: BlockId,
    /// Whether it is defined with that block's branch, after which there is no room.
    is_in_branch: bool,
    readers: u32,
    /// Whether it is read after that block by something that stays, or by something that rises.
    is_read_late: bool,
    feeds_riser: bool,
    has_risen: bool,
}

#[derive(Default)]
pub struct Hoister {
    values: Vec<Value>,
    /// The header of the innermost loop round each block, and whether too much is live out of it.
    blocks: Vec<(Option<BlockId>, bool)>,
    risers: Vec<(BlockId, Inst)>,
}

impl Hoister {
    /// Returns whether anything has moved.
    #[inline(never)]
    pub fn run(&mut self, function: &mut Function, liveness: &Liveness) -> bool {
        let crossing = |block| liveness.live_in(block, Graph::Lanes).len();
        let most = function.blocks.keys().map(crossing).max().unwrap_or(0);
        let target = &function.target;
        let harmless = target.vgprs_for_waves(function.limits.waves.into()) as usize;
        if most <= harmless {
            return false;
        }
        self.describe_blocks(function, |block| crossing(block) > harmless);
        if !self.find_earliest(function) {
            return false;
        }
        self.choose_risers(function);
        if !self.keep_worthwhile_blocks(function, most) {
            return false;
        }
        self.find_earliest(function);
        self.choose_risers(function);
        self.move_risers(function);
        true
    }

    fn describe_blocks(&mut self, function: &Function, is_crowded: impl Fn(BlockId) -> bool) {
        self.blocks.clear();
        let mut loops = Vec::new();
        for (id, block) in &function.blocks {
            while loops.pop_if(|(_, end)| *end <= id).is_some() {}
            loops.extend(block.loop_end.map(|end| (id, end)));
            let header = loops.last().map(|&(header, _)| header);
            self.blocks.push((header, block.lanes.succs.iter().any(|&next| is_crowded(next))));
        }
    }

    /// Fails if the float mode changes, since arithmetic then has to stay where it is.
    fn find_earliest(&mut self, function: &Function) -> bool {
        self.values.clear();
        let unread = Value {
            earliest: BlockId::new(0),
            is_in_branch: false,
            readers: 0,
            is_read_late: false,
            feeds_riser: false,
            has_risen: false,
        };
        self.values.resize(function.banks.len(), unread);
        for (id, block) in &function.blocks {
            let body_end = body_end(block);
            for (index, inst) in block.insts.iter().enumerate() {
                if matches!(
                    inst.op(),
                    Some(Op::SSetregB32 | Op::SSetregImm32B32 | Op::SDenormMode | Op::SRoundMode)
                ) {
                    return false;
                }
                let mut earliest = BlockId::new(0);
                for source in function.uses(inst) {
                    let Some(value) = self.values.get_mut(source.reg_index()) else { continue };
                    value.readers += 1;
                    earliest = earliest.max(if value.is_in_branch { id } else { value.earliest });
                }
                let (header, is_crowded) = self.blocks[earliest.index()];
                if !(earliest < id
                    && is_crowded
                    && header == self.blocks[id.index()].0
                    && may_rise(function, inst))
                {
                    earliest = id;
                }
                for def in function.defs(inst) {
                    let Some(value) = self.values.get_mut(def.reg_index()) else { continue };
                    (value.earliest, value.is_in_branch) = (earliest, index >= body_end);
                }
            }
        }
        true
    }

    /// From the last back, picks the instructions that free more than they take, and with them
    /// all that they depend on. A value that several read counts as a share for each.
    fn choose_risers(&mut self, function: &Function) {
        self.risers.clear();
        for (id, block) in function.blocks.iter().rev() {
            for inst in block.insts.iter().rev() {
                let results = function.defs(inst).iter().filter_map(|def| def.as_reg());
                let earliest =
                    results.clone().next().map_or(id, |reg| self.values[reg.index()].earliest);
                let rises = earliest < id
                    && (results.clone().any(|reg| self.values[reg.index()].feeds_riser)
                        || self.freed_by(function, inst) > f32::from(inst.def_count));
                for source in function.uses(inst) {
                    let Some(value) = self.values.get_mut(source.reg_index()) else { continue };
                    value.feeds_riser |= rises;
                    value.is_read_late |= !rises && value.earliest < id;
                }
                if rises {
                    results.for_each(|reg| self.values[reg.index()].has_risen = true);
                    self.risers.push((earliest, *inst));
                }
            }
        }
    }

    /// Its shares of the VGPRs that nothing needs later, other than those of risers.
    fn freed_by(&self, function: &Function, inst: &Inst) -> f32 {
        let sources = function.uses(inst).iter().filter_map(|source| source.as_reg());
        let vectors = sources
            .filter(|&reg| function.banks[reg] == Bank::Vector)
            .map(|reg| &self.values[reg.index()]);
        vectors
            .filter(|value| !value.is_read_late && !value.has_risen)
            .map(|value| 1.0 / value.readers as f32)
            .sum()
    }

    /// Leaves crowded only the blocks whose risers would free a good part of the `most` values
    /// that cross any, and returns whether there are such.
    fn keep_worthwhile_blocks(&mut self, function: &Function, most: usize) -> bool {
        let mut gains = vec![0.0; self.blocks.len()];
        for (block, inst) in &self.risers {
            let results = function.defs(inst).iter().filter_map(|def| def.as_reg());
            let crossing = results.filter(|reg| self.values[reg.index()].is_read_late).count();
            gains[block.index()] += self.freed_by(function, inst) - crossing as f32;
        }
        for ((_, is_crowded), gain) in self.blocks.iter_mut().zip(gains) {
            *is_crowded = gain >= least_gain(most);
        }
        self.blocks.iter().any(|&(_, is_crowded)| is_crowded)
    }

    fn move_risers(&mut self, function: &mut Function) {
        let Function { blocks, operands, .. } = function;
        let has_risen =
            |def: &Operand| def.as_reg().is_some_and(|reg| self.values[reg.index()].has_risen);
        for block in blocks.values_mut() {
            block.insts.retain(|inst| !operands[inst.def_range()].iter().any(has_risen));
        }
        self.risers.reverse();
        self.risers.sort_by_key(|&(block, _)| block);
        for group in self.risers.chunk_by(|a, b| a.0 == b.0) {
            let block = &mut blocks[group[0].0];
            let end = body_end(block);
            block.insts.splice(end..end, group.iter().map(|&(_, inst)| inst));
        }
    }
}

/// Where a block's branch begins, with whatever that is glued to.
fn body_end(block: &Block) -> usize {
    let is_branch = |last: &Inst| {
        last.opcode == Opcode::Fork || last.op().is_some_and(|op| op.is(Props::BRANCH))
    };
    match block.insts.last() {
        Some(last) if is_branch(last) => {
            block.insts.iter().rposition(|inst| !inst.flags.contains(InstFlags::GLUED)).unwrap_or(0)
        }
        _ => block.insts.len(),
    }
}

/// Whether it is arithmetic on each lane's own values, which may run for more lanes than need it.
fn may_rise(function: &Function, inst: &Inst) -> bool {
    let Some(op) = inst.op() else { return false };
    let is_ordinary = |operand: &Operand| function.bank_of(*operand) == Some(Bank::Vector);
    let reads_mask = op.uses().iter().any(|slot| slot.ty == Type::Mask);
    let reads_state = |source: &Operand| match source.kind() {
        Kind::Fixed(fixed) => fixed.is_register(),
        Kind::Reserved(_) => true,
        _ => function.bank_of(*source) == Some(Bank::WholeWave),
    };
    op.is_valu()
        && !op.is(Props::READS_M0
            | Props::READS_VCC
            | Props::IGNORES_EXEC
            | Props::MERGES
            | Props::MATRIX
            | Props::EFFECTS)
        && op.format() != Format::Vinterp
        && !reads_mask
        && !inst.mods.is_dpp()
        && (inst.order, inst.lanes, inst.flags) == (Order::FREE, Lanes::Any, InstFlags::empty())
        && function.defs(inst).iter().all(is_ordinary)
        && !function.uses(inst).iter().any(reads_state)
}
