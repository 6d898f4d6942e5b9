//! One backward walk that finds each value's extent and last uses, the pressure, and everything
//! that relates one value's register to another's.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rgcn_isa::{Format, Op, Props, Target};
use rgcn_mir::{
    Bank, BlockId, Edge, Function, Graph, Inst, Kind, Liveness, Location, Opcode, Operand,
    OperandFlags, Reg,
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

/// A use's position, and whether the value dies there.
#[derive(Clone, Copy)]
struct NextUse(u32);

impl NextUse {
    fn new(position: Position, is_last: bool) -> Self {
        Self(position << 1 | u32::from(is_last))
    }

    fn position(self) -> Position {
        self.0 >> 1
    }

    fn is_last(self) -> bool {
        self.0 & 1 != 0
    }
}

/// An instruction's position, and until when its dying sources and its dead results had better
/// keep their registers.
#[derive(Clone, Copy)]
struct Spans {
    position: Position,
    held_until: Position,
    dead_until: Position,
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
    /// Those that only allow a shorter encoding, or keep a loop's value in one place.
    pub addends: Vec<Handover>,
    /// Values that some instruction needs in a given register, other than `vcc`.
    pub pins: Vec<(Reg, Location)>,
    /// Lane masks that are wanted in `vcc`.
    pub masks: Vec<Range<u32>>,

    /// The last use of each value that the walk has met. It is live if that is in this block.
    next_uses: Vec<NextUse>,
    block_peak: Demand,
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

    #[inline(never)]
    pub fn run(&mut self, function: &mut Function, liveness: &Liveness, values: &mut Values) {
        self.reset(function);
        let mut storage = Vec::from(std::mem::take(values));
        storage.clear();
        storage.extend(function.banks.iter().map(|(reg, &bank)| Value::new(reg, bank)));
        *values = storage.into();
        if function.banks.values().fold(false, |any, &bank| any | (bank == Bank::WholeWave)) {
            shield_whole_wave_values(function, liveness, values);
        }
        for span in liveness.stranded() {
            values[span.reg].end = self.end(span.last);
            values[span.reg].traits |= Traits::STRANDED;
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
        self.next_uses.resize(function.banks.len(), NextUse(NEVER));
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
        let passes_through =
            |edge: &Edge| edge.to > id && function.blocks[edge.to].phis().is_empty();
        if function.blocks[id].insts.is_empty() && liveness.edges_out(id).iter().all(passes_through)
        {
            return;
        }
        let mut walk = self.walk(values);
        liveness.for_each_live_out(function, id, |reg| _ = walk.make_live(reg.index(), end, end));
        self.block_peak = self.live;

        let Function { blocks, operands, target, .. } = function;
        let block = &blocks[id];
        let phi_count = block.phis().len();
        self.body(&block.insts[phi_count..], end, target, operands, values);
        raise(&mut self.block_peak, self.live);
        for phi in &block.insts[..phi_count] {
            self.walk(values).define(&mut operands[phi.def_range()], head, head + 1);
        }

        self.block_peaks[id.index()] = self.block_peak;
        raise(&mut self.peak, self.block_peak);
    }

    #[inline(always)]
    fn walk<'a>(&'a mut self, values: &'a mut Values) -> Walk<'a> {
        let values = values.values_mut().into_slice();
        Walk {
            next_uses: &mut self.next_uses[..values.len()],
            values,
            live: &mut self.live,
            peak: &mut self.block_peak,
            block_end: self.block_end,
        }
    }

    #[inline(never)]
    fn body(
        &mut self,
        mut insts: &[Inst],
        mut position: Position,
        target: &Target,
        operands: &mut [Operand],
        values: &mut Values,
    ) {
        while let [before @ .., inst] = insts {
            (insts, position) = (before, position - 1);
            let mut spans = Spans { position, held_until: position, dead_until: position + 1 };
            match inst.opcode {
                Opcode::Hardware(op) if op.is_valu() && !op.is(Props::SEPARATE) => {
                    self.clause_end = None
                }
                _ => {
                    let before = before.last().and_then(Inst::op);
                    spans = self.allow_for_hardware(inst, before, target, operands, values, spans);
                }
            }
            self.inst(inst, operands, values, spans);
        }
    }

    /// Finds out whether an instruction holds on to its registers for longer than its place.
    #[inline(never)]
    fn allow_for_hardware(
        &mut self,
        inst: &Inst,
        before: Option<Op>,
        target: &Target,
        operands: &mut [Operand],
        values: &mut Values,
        mut spans: Spans,
    ) -> Spans {
        let is_separate =
            inst.opcode == Opcode::Fork || inst.op().is_some_and(|op| op.is(Props::SEPARATE));
        if is_separate && inst.def_count > 0 {
            operands[inst.first_operand as usize].flags |= OperandFlags::EARLY;
        }
        let Some(op) = inst.op() else {
            self.clause_end = None;
            return spans;
        };
        if target.may_replay() {
            spans.held_until = self.replay_end(op, before, inst, operands, spans.position);
        }
        if op.format() == Format::Export {
            spans.held_until += LINGER;
        } else if op.is(Props::LOADS) {
            spans.dead_until = self.note_arrival(&operands[inst.def_range()], values);
        }
        spans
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

    #[inline(always)]
    fn inst(&mut self, inst: &Inst, operands: &mut [Operand], values: &mut Values, spans: Spans) {
        let Spans { position, held_until, dead_until } = spans;
        let (defs, uses) = inst.operands_in_mut(operands);
        let mut walk = self.walk(values);
        let mut flags = walk.define(defs, position, dead_until);
        let held_until =
            held_until.max(position + Position::from(flags.contains(OperandFlags::EARLY)));
        for operand in &mut *uses {
            if let Some(is_last) = walk.make_live(operand.reg_index(), position, held_until) {
                operand.flags.set(OperandFlags::LAST, is_last);
            }
            flags |= operand.flags;
        }

        if flags.contains(OperandFlags::EARLY | OperandFlags::TIED) {
            keep_apart_from_result(uses);
        }

        match inst.opcode {
            Opcode::Copy => self.note_copy(defs, uses, values),
            Opcode::Hardware(op) if is_multiply_add(op) => {
                self.addends.extend(handover(uses[2], defs[0], values))
            }
            _ => {}
        }
        if flags.intersects(!OperandFlags::LAST) && inst.opcode != Opcode::Entry {
            self.note_constraints(inst, operands, values, position, flags);
        }
    }

    /// Finds where the results of a load are first needed, by when all of them have arrived.
    fn note_arrival(&self, results: &[Operand], values: &mut Values) -> Position {
        let results = results.iter().filter_map(|result| result.as_reg());
        let arrival = results
            .clone()
            .map(|reg| self.next_uses[reg.index()].position())
            .fold(self.block_end, Ord::min);
        results.for_each(|reg| values[reg].arrival = arrival);
        arrival
    }

    #[inline(never)]
    fn note_copy(&mut self, defs: &[Operand], uses: &[Operand], values: &mut Values) {
        for (&def, &source) in defs.iter().zip(uses) {
            if let (Some(reg), Kind::Literal(bits)) = (def.as_reg(), source.kind()) {
                values[reg].literal = bits;
                values[reg].traits |= Traits::CONSTANT;
                self.vector_constants += u32::from(values[reg].class != Class::Scalar);
            }
            self.ties.extend(handover(source, def, values));
        }
    }

    #[inline(never)]
    fn note_constraints(
        &mut self,
        inst: &Inst,
        operands: &[Operand],
        values: &mut Values,
        position: Position,
        flags: OperandFlags,
    ) {
        let (defs, uses) = (&operands[inst.def_range()], &operands[inst.use_range()]);
        if flags.contains(OperandFlags::EARLY) {
            let mut during = self.live;
            defs.iter()
                .filter_map(|def| def.as_reg())
                .for_each(|reg| during[values[reg].class as usize] += 1);
            raise(&mut self.block_peak, during);
        }
        if flags.contains(OperandFlags::TIED) {
            let tied = uses.iter().filter(|operand| operand.has(OperandFlags::TIED));
            self.ties
                .extend(tied.zip(defs).filter_map(|(&source, &def)| handover(source, def, values)));
        }
        if !flags
            .intersects(OperandFlags::JOINED | OperandFlags::PINNED | OperandFlags::PREFERS_VCC)
        {
            return;
        }
        if inst.def_count > 1 || defs.iter().any(|def| def.has(!OperandFlags::LAST)) {
            self.note_groups(inst.def_range(), operands, values, position, Role::Defined);
        }
        self.note_groups(inst.use_range(), operands, values, position, Role::Used);

        match inst.op() {
            Some(op) if op.format() == Format::Image => {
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
            Some(op) if op.is_valu() => self.note_wide_handover(defs, uses, values),
            _ => {}
        }
    }

    /// A wide result, such as a sum of doubles, may take over from a source of its width.
    fn note_wide_handover(&mut self, defs: &[Operand], uses: &[Operand], values: &Values) {
        let Some(result) = Operand::groups(defs).next().filter(|result| result.len() > 1) else {
            return;
        };
        let can_hand_over = |source: &&[Operand]| {
            source.len() == result.len()
                && source
                    .iter()
                    .zip(result)
                    .all(|(&from, &to)| handover(from, to, values).is_some())
        };
        if let Some(source) = Operand::groups(uses).filter(can_hand_over).last() {
            self.addends.extend(
                source.iter().zip(result).filter_map(|(&from, &to)| handover(from, to, values)),
            );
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
                if role == Role::Used
                    && first.as_reg().is_some_and(|reg| values[reg].class == Class::Vector)
                {
                    let class = Class::Vector as usize;
                    self.block_peak[class] = self.block_peak[class]
                        .max(self.live[class] + repeats(&operands[group.clone()]));
                }
                self.tuples.push(Tuple { position, operands: narrow(group), role });
            }
        }
    }
}

/// What changes from one instruction to the one before.
struct Walk<'a> {
    next_uses: &'a mut [NextUse],
    values: &'a mut [Value],
    live: &'a mut Demand,
    peak: &'a mut Demand,
    block_end: Position,
}

impl Walk<'_> {
    /// Returns whether the value dies at `position`, if `index` is that of a register.
    #[inline(always)]
    fn make_live(&mut self, index: usize, position: Position, until: Position) -> Option<bool> {
        let next = self.next_uses.get_mut(index)?;
        if next.position() > self.block_end {
            let value = &mut self.values[index];
            self.live[value.class as usize] += 1;
            value.end = value.end.max(until);
            *next = NextUse::new(position, true);
        } else if next.position() != position {
            *next = NextUse::new(position, false);
        }
        Some(next.is_last())
    }

    /// Returns the definitions' flags. The pressure peaks just after some definition.
    #[inline(always)]
    fn define(
        &mut self,
        defs: &mut [Operand],
        position: Position,
        dead_until: Position,
    ) -> OperandFlags {
        let mut flags = OperandFlags::empty();
        let mut during = *self.live;
        for def in defs {
            let Some(value) = self.values.get_mut(def.reg_index()) else { continue };
            let class = value.class as usize;
            if self.next_uses[def.reg_index()].position() <= self.block_end {
                def.flags -= OperandFlags::LAST;
                self.live[class] -= 1;
            } else {
                def.flags |= OperandFlags::LAST;
                during[class] += 1;
                value.end = value.end.max(dead_until);
            }
            flags |= def.flags;
            self.peak[class] = self.peak[class].max(during[class]);
            (value.start, value.web_start, value.until) = (position, position, value.end);
        }
        flags
    }
}

/// Whether it has a shorter encoding when its result replaces its last source.
#[inline]
pub fn is_multiply_add(op: Op) -> bool {
    matches!(op, Op::VMadF32 | Op::VFmaF32 | Op::VFmaF16 | Op::VMadLegacyF32 | Op::VFmaLegacyF32)
}

/// A result that may overlap no source but its tied one needs a copy of any value that is both.
#[cold]
fn keep_apart_from_result(uses: &mut [Operand]) {
    let filler = uses
        .iter()
        .filter(|source| source.has(OperandFlags::TIED))
        .find_map(|source| source.as_reg());
    for index in 0..uses.len() {
        // An undefined member would be given any register, even that of another source.
        if let Some(filler) =
            filler.filter(|_| uses[index].has(OperandFlags::TIED) && uses[index].is_undef())
        {
            uses[index].set_reg(filler);
        }
        let tied = uses[index];
        let is_other_use = |other: &Operand| !other.has(OperandFlags::TIED) && other.same_as(tied);
        if tied.has(OperandFlags::TIED) && uses.iter().any(is_other_use) {
            uses[index].flags -= OperandFlags::LAST;
        }
    }
}

/// How many copies it takes that values come more than once in a tuple.
fn repeats(tuple: &[Operand]) -> u32 {
    let is_repeat = |&at: &usize| {
        !tuple[at].is_undef() && tuple[..at].iter().any(|earlier| earlier.same_as(tuple[at]))
    };
    (1..tuple.len()).filter(is_repeat).count() as u32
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
