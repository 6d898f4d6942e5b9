//! One backward walk that finds each value's extent and last uses, the pressure, and everything
//! that relates one value's register to another's.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rgcn_isa::{Format, Op, Props};
use rgcn_mir::{
    Bank, BlockId, Function, Graph, Inst, Kind, Liveness, Location, Opcode, Operand, OperandFlags,
    Reg,
};

use crate::registers::Class;
use crate::value::{Groups, NEVER, Position, Traits, Value, Values};

/// How many values of each class are live at once.
pub type Demand = [u32; Class::COUNT];

/// How many instructions an export is likely to hold on to its registers for. Writing one sooner
/// costs a wait.
const LINGER: Position = 24;

/// The operands of an image instruction that come before its addresses.
const IMAGE_ADDRESSES_FROM: usize = 3;

/// Operands that should have adjacent registers.
#[derive(Clone, Debug)]
pub struct Tuple {
    pub position: Position,
    pub operands: Range<u32>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Defined,
    Used,
    /// An image's separate addresses, which have a shorter encoding when adjacent.
    Optional,
}

/// A value that dies where another is defined.
#[derive(Clone, Copy, Debug)]
pub struct Handover {
    pub from: Reg,
    pub to: Reg,
}

/// Lists are in reverse order of position.
#[derive(Default)]
pub struct Survey {
    /// The position of each block's head, and then one past the last block's end.
    pub heads: Vec<Position>,
    pub peak: Demand,
    /// How many constants are put in VGPRs.
    pub vector_constants: u32,
    pub block_peaks: Vec<Demand>,
    pub tuples: Vec<Tuple>,
    /// Those that save a copy if both values have one register.
    pub ties: Vec<Handover>,
    /// Those that only allow a shorter encoding.
    pub addends: Vec<Handover>,
    /// Values that some instruction needs in a given register, other than `vcc`.
    pub pins: Vec<(Reg, Location)>,
    /// Lane masks that are wanted in `vcc`.
    pub masks: Vec<Range<u32>>,

    /// The last use of each value that the walk has met. It is live if that is in this block.
    next_uses: Vec<Position>,
    block_end: Position,
    live: Demand,
    /// Where the run of loads that the walk is in ends.
    clause_end: Option<Position>,
}

impl Survey {
    #[inline]
    pub fn head(&self, block: BlockId) -> Position {
        self.heads[block.index()]
    }

    #[inline]
    pub fn end(&self, block: BlockId) -> Position {
        self.heads[block.index() + 1] - 1
    }

    pub fn run(&mut self, function: &mut Function, liveness: &Liveness, values: &mut Values) {
        self.reset(function);
        values.clear();
        values.reserve(function.banks.len());
        for (reg, &bank) in &function.banks {
            values.push(Value::new(reg, bank));
        }
        if function.banks.values().any(|&bank| bank == Bank::WholeWave) {
            shield_whole_wave_values(function, liveness, values);
        }
        for span in liveness.stranded() {
            values[span.reg].end = self.end(span.last);
        }
        for block in function.blocks.keys().rev() {
            self.block(function, liveness, values, block);
        }
    }

    fn reset(&mut self, function: &Function) {
        self.heads.clear();
        self.heads.push(0);
        let mut position = 0;
        for block in function.blocks.values() {
            position += block.insts.len() as Position + 2;
            self.heads.push(position);
        }
        self.peak = Demand::default();
        self.vector_constants = 0;
        self.block_peaks.clear();
        self.block_peaks.resize(function.blocks.len(), Demand::default());
        self.tuples.clear();
        self.ties.clear();
        self.addends.clear();
        self.pins.clear();
        self.masks.clear();
        self.next_uses.clear();
        self.next_uses.resize(function.banks.len(), NEVER);
    }

    fn block(
        &mut self,
        function: &mut Function,
        liveness: &Liveness,
        values: &mut Values,
        id: BlockId,
    ) {
        let (head, end) = (self.head(id), self.end(id));
        self.block_end = end;
        self.live = Demand::default();
        self.clause_end = None;
        liveness.for_each_live_out(function, id, |reg| self.make_live(values, reg, end, end));

        let Function { blocks, operands, target, .. } = function;
        let block = &blocks[id];
        let phi_count = block.phis().len();
        let mut peak = self.live;
        for (index, inst) in block.insts.iter().enumerate().skip(phi_count).rev() {
            let position = head + 1 + index as Position;
            let mut held_until = position;
            if let Some(op) = inst.op()
                && !op.is_valu()
            {
                let before = index.checked_sub(1).and_then(|index| block.insts[index].op());
                if target.may_replay() {
                    held_until = self.replay_end(op, before, inst, operands, position);
                }
                if op.format() == Format::Export {
                    held_until += LINGER;
                }
            } else {
                self.clause_end = None;
            }
            self.inst(inst, operands, values, position, held_until, &mut peak);
        }
        for phi in &block.insts[..phi_count] {
            self.define(&mut operands[phi.def_range()], values, head, head + 1);
        }

        self.block_peaks[id.index()] = peak;
        raise(&mut self.peak, peak);
    }

    /// A run of loads may be replayed, so none of it should overwrite what any of it reads.
    fn replay_end(
        &mut self,
        op: Op,
        before: Option<Op>,
        inst: &Inst,
        operands: &mut [Operand],
        position: Position,
    ) -> Position {
        let is_load = |op: Op| op.is(Props::LOADS) && (op.is_smem() || op.is_vmem());
        if !is_load(op) {
            self.clause_end = None;
            return position;
        }
        if op.is_smem() && inst.def_count > 1 {
            operands[inst.first_operand as usize].flags |= OperandFlags::EARLY;
        }
        let continues =
            before.is_some_and(|before| is_load(before) && before.is_smem() == op.is_smem());
        let end = self.clause_end.unwrap_or(position + Position::from(continues));
        self.clause_end = continues.then_some(end);
        end
    }

    #[inline]
    fn inst(
        &mut self,
        inst: &Inst,
        operands: &mut [Operand],
        values: &mut Values,
        position: Position,
        mut held_until: Position,
        peak: &mut Demand,
    ) {
        let (defs, uses) = (inst.def_range(), inst.use_range());
        let is_separate =
            inst.opcode == Opcode::Fork || inst.op().is_some_and(|op| op.is(Props::SEPARATE));
        if is_separate && !defs.is_empty() {
            operands[defs.start].flags |= OperandFlags::EARLY;
        }
        let is_load = inst.op().is_some_and(|op| op.is(Props::LOADS));
        let dead_until =
            if is_load { self.note_arrival(&operands[defs.clone()], values) } else { position + 1 };

        let after = self.live;
        let (def_flags, dead) =
            self.define(&mut operands[defs.clone()], values, position, dead_until);
        let mut during: Demand = std::array::from_fn(|class| after[class] + dead[class]);
        let is_early = def_flags.contains(OperandFlags::EARLY);
        if is_early {
            held_until = held_until.max(position + 1);
        }

        let through = self.live;
        let mut flags = def_flags;
        for operand in &mut operands[uses.clone()] {
            if let Some(reg) = operand.as_reg() {
                operand.flags.set(OperandFlags::LAST, self.next_uses[reg.index()] > self.block_end);
            }
            flags |= operand.flags;
        }
        for reg in operands[uses].iter().filter_map(|operand| operand.as_reg()) {
            self.make_live(values, reg, position, held_until);
        }
        if is_early {
            during = std::array::from_fn(|class| during[class] + self.live[class] - through[class]);
        }
        let mut before = self.live;
        if flags.contains(OperandFlags::JOINED) {
            before[Class::Vector as usize] += repeated_vgprs(&operands[inst.use_range()], values);
        }
        raise(peak, during);
        raise(peak, before);

        if flags.intersects(!OperandFlags::LAST) {
            self.note_constraints(inst, operands, values, position);
        }
        match inst.opcode {
            Opcode::Copy => self.note_copy(inst, operands, values),
            Opcode::Hardware(op) if is_multiply_add(op) => {
                let addend = operands[inst.use_range().end - 1];
                self.addends.extend(handover(addend, operands[defs.start], values));
            }
            _ => {}
        }
    }

    #[inline]
    fn make_live(&mut self, values: &mut Values, reg: Reg, position: Position, until: Position) {
        if std::mem::replace(&mut self.next_uses[reg.index()], position) > self.block_end {
            let value = &mut values[reg];
            self.live[value.class as usize] += 1;
            value.end = value.end.max(until);
        }
    }

    /// Returns the definitions' flags and how many are dead.
    #[inline]
    fn define(
        &mut self,
        defs: &mut [Operand],
        values: &mut Values,
        position: Position,
        dead_until: Position,
    ) -> (OperandFlags, Demand) {
        let mut flags = OperandFlags::empty();
        let mut dead = Demand::default();
        for def in defs {
            let Some(reg) = def.as_reg() else { continue };
            let value = &mut values[reg];
            let is_live = self.next_uses[reg.index()] <= self.block_end;
            def.flags.set(OperandFlags::LAST, !is_live);
            flags |= def.flags;
            if is_live {
                self.live[value.class as usize] -= 1;
            } else {
                dead[value.class as usize] += 1;
                value.end = value.end.max(dead_until);
            }
            (value.start, value.web_start, value.until) = (position, position, value.end);
        }
        (flags, dead)
    }

    /// Finds where the results of a load are first needed, by when all of them have arrived.
    fn note_arrival(&self, results: &[Operand], values: &mut Values) -> Position {
        let results = results.iter().filter_map(|result| result.as_reg());
        let arrival =
            results.clone().map(|reg| self.next_uses[reg.index()]).fold(self.block_end, Ord::min);
        results.for_each(|reg| values[reg].arrival = arrival);
        arrival
    }

    fn note_copy(&mut self, inst: &Inst, operands: &[Operand], values: &mut Values) {
        for (&def, &source) in operands[inst.def_range()].iter().zip(&operands[inst.use_range()]) {
            if let (Some(reg), Kind::Literal(bits)) = (def.as_reg(), source.kind()) {
                values[reg].literal = bits;
                values[reg].traits |= Traits::CONSTANT;
                self.vector_constants += u32::from(values[reg].class != Class::Scalar);
            }
            self.ties.extend(handover(source, def, values));
        }
    }

    fn note_constraints(
        &mut self,
        inst: &Inst,
        operands: &[Operand],
        values: &mut Values,
        position: Position,
    ) {
        if inst.opcode == Opcode::Entry {
            return;
        }
        self.note_groups(inst.def_range(), operands, values, position, Role::Defined);
        self.note_groups(inst.use_range(), operands, values, position, Role::Used);

        let tied =
            operands[inst.use_range()].iter().filter(|operand| operand.has(OperandFlags::TIED));
        for (&source, &def) in tied.zip(&operands[inst.def_range()]) {
            self.ties.extend(handover(source, def, values));
        }

        if inst.op().is_some_and(|op| op.format() == Format::Image) {
            let mut groups = Groups(inst.use_range());
            for _ in 0..IMAGE_ADDRESSES_FROM {
                groups.next(operands);
            }
            let addresses = groups.0;
            if addresses.len() > 1 && !operands[addresses.start + 1].has(OperandFlags::JOINED) {
                self.tuples.push(Tuple {
                    position,
                    operands: narrow(addresses),
                    role: Role::Optional,
                });
            }
        }
    }

    fn note_groups(
        &mut self,
        range: Range<usize>,
        operands: &[Operand],
        values: &mut Values,
        position: Position,
        role: Role,
    ) {
        let mut groups = Groups(range);
        while let Some(group) = groups.next(operands) {
            let first = operands[group.start];
            let needs_vcc = first.has(OperandFlags::PINNED) && first.location == Location::VCC;
            if let Some(reg) = first.as_reg()
                && (needs_vcc || first.has(OperandFlags::PREFERS_VCC))
            {
                let value = &mut values[reg];
                if !value.is(Traits::WANTS_VCC) {
                    self.masks.push(narrow(group.clone()));
                }
                value.traits |= Traits::WANTS_VCC;
                if needs_vcc {
                    value.traits |= Traits::NEEDS_VCC;
                }
            } else if first.has(OperandFlags::PINNED) {
                let members = operands[group.clone()].iter().zip(0..);
                self.pins.extend(members.filter_map(|(member, offset)| {
                    Some((member.as_reg()?, first.location.offset(offset)))
                }));
            }
            if group.len() > 1 {
                self.tuples.push(Tuple { position, operands: narrow(group), role });
            }
        }
    }
}

/// Whether it has a shorter encoding when its result replaces its last source.
#[inline]
pub fn is_multiply_add(op: Op) -> bool {
    matches!(op, Op::VMadF32 | Op::VFmaF32 | Op::VFmaF16 | Op::VMadLegacyF32 | Op::VFmaLegacyF32)
}

/// How many copies a value's coming twice in a tuple takes.
fn repeated_vgprs(uses: &[Operand], values: &Values) -> u32 {
    let is_vector =
        |member: &Operand| member.as_reg().is_some_and(|reg| values[reg].class == Class::Vector);
    let repeats = |tuple: &[Operand]| {
        (1..tuple.len())
            .filter(|&at| {
                is_vector(&tuple[at])
                    && tuple[..at].iter().any(|earlier| earlier.same_as(tuple[at]))
            })
            .count()
    };
    Operand::groups(uses).map(repeats).sum::<usize>() as u32
}

fn narrow(range: Range<usize>) -> Range<u32> {
    range.start as u32..range.end as u32
}

#[inline]
pub fn raise(peak: &mut Demand, demand: Demand) {
    *peak = std::array::from_fn(|class| peak[class].max(demand[class]));
}

#[inline]
fn handover(source: Operand, def: Operand, values: &Values) -> Option<Handover> {
    let (from, to) = (source.as_reg()?, def.as_reg()?);
    (source.has(OperandFlags::LAST) && values[from].class == values[to].class)
        .then_some(Handover { from, to })
}

/// A whole-wave value may take any VGPR only if it stays within a block where no lane waits.
fn shield_whole_wave_values(function: &Function, liveness: &Liveness, values: &mut Values) {
    let mut shield = |reg: Reg| {
        if function.banks[reg] == Bank::WholeWave {
            values[reg].class = Class::Shielded;
        }
    };
    for ((id, block), lanes_may_wait) in function.blocks.iter().zip(function.lanes_may_wait()) {
        liveness.live_in(id, Graph::Wave).iter().copied().for_each(&mut shield);
        for inst in if lanes_may_wait { &block.insts } else { block.phis() } {
            let operands = &function.operands[inst.def_range().start..inst.use_range().end];
            operands.iter().filter_map(|operand| operand.as_reg()).for_each(&mut shield);
        }
    }
}
