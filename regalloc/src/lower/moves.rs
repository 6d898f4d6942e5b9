//! The instructions for moves, swaps, spills and reloads. None of them changes SCC.

use rgcn_isa::{self as isa, Memory, Mods, Op, Type};
use rgcn_mir::{
    Callee, Inst, InstFlags, Lanes, Location, MachineInst, MaskOp, Operand, Order, Reserved,
    Spaces, Stage,
};

use super::Lowering;
use crate::edit::{Edit, Place, SPARE_SGPR, Source, Step};
use crate::frame::{Slot, is_near};

const OFF: isa::Operand = isa::Operand::OFF;

/// A wave's worth of spilled SGPRs, one in each lane.
enum Row {
    Register(isa::Operand),
    Memory(u32),
}

impl Lowering<'_> {
    pub(super) fn step(&mut self, edit: &Edit, next: Option<&Inst>) {
        match edit.step {
            step if self.frame.is_idle(step) => {}
            Step::Move { to: Place::Register(to), from } => self.fill(self.register(to), from),
            Step::Move { to: Place::Slot(reg), from } => self.spill(self.frame.slots[reg], from),
            Step::Swap(a, b) => self.swap(self.register(a), self.register(b)),
            Step::Narrow(side) => self.narrow(next.expect("a fork"), side),
            Step::Widen => {
                let saved = self.saved_exec(next.expect("a fork"));
                let op = MaskOp::Move.for_target(&self.target);
                self.push(op, &[self.target.exec()], &[saved], Mods::None).order = Order::WALL;
            }
        }
        if edit.lanes == Lanes::Any {
            self.join_spills();
        }
    }

    /// Makes one of the last two scratch accesses, if their registers and their slots are adjacent.
    fn join_spills(&mut self) {
        use Op::*;
        const LOADS: [Op; 4] =
            [ScratchLoadDword, ScratchLoadDwordx2, ScratchLoadDwordx3, ScratchLoadDwordx4];
        const STORES: [Op; 4] =
            [ScratchStoreDword, ScratchStoreDwordx2, ScratchStoreDwordx3, ScratchStoreDwordx4];
        let [.., first, last] = &mut self.out[..] else { return };
        let ops = match last.inst.op {
            ScratchLoadDword => LOADS,
            ScratchStoreDword => STORES,
            _ => return,
        };
        let Some(dwords) = (1..4).find(|&dwords| ops[dwords as usize - 1] == first.inst.op) else {
            return;
        };
        let data = |inst: &isa::Inst| if ops == LOADS { inst.def(0) } else { inst.src(0) };
        let is_plain =
            |spill: &MachineInst| spill.flags == InstFlags::SPILL && spill.lanes == Lanes::Any;
        if is_plain(first)
            && is_plain(last)
            && first.inst.uses().last() == last.inst.uses().last()
            && data(&first.inst).index() + dwords == data(&last.inst).index()
            && first.inst.mods.memory().offset + 4 * dwords as i32 == last.inst.mods.memory().offset
        {
            let wider = data(&first.inst).with_dwords(dwords + 1);
            first.inst.op = ops[dwords as usize];
            *if ops == LOADS {
                &mut first.inst.defs_mut()[0]
            } else {
                &mut first.inst.uses_mut()[0]
            } = wider;
            self.out.pop();
        }
    }

    fn push(
        &mut self,
        op: Op,
        defs: &[isa::Operand],
        uses: &[isa::Operand],
        mods: Mods,
    ) -> &mut MachineInst {
        self.out.push_mut(isa::Inst::new(op, defs, uses, mods).into())
    }

    fn register(&self, location: Location) -> isa::Operand {
        let index = if location == SPARE_SGPR { self.frame.spare_sgpr } else { location.0 };
        isa::Operand::at(index.into(), 1)
    }

    fn fill(&mut self, to: isa::Operand, from: Source) {
        match from {
            Source::Place(Place::Register(from)) => self.copy(to, self.register(from), 0),
            Source::Place(Place::Slot(reg)) => self.reload(to, self.frame.slots[reg]),
            Source::Given(given) => self.copy_given(to, given),
        }
    }

    fn copy_given(&mut self, to: isa::Operand, given: Operand) {
        if let rgcn_mir::Kind::Literal(bits) = given.kind() {
            return self.constant(to, bits);
        }
        let op = if to.is_vgpr() { Op::VMovB32 } else { Op::SMovB32 };
        let mut inst = MachineInst::from(isa::Inst::bare(op, Mods::None));
        let from = self.unallocated.operand(given, 1, &[], &mut inst);
        self.push(op, &[to], &[from], Mods::None).link = inst.link;
    }

    fn constant(&mut self, to: isa::Operand, bits: u32) {
        match isa::Operand::inline(bits.into(), Type::B32, &self.target) {
            Some(constant) => self.copy(to, constant, 0),
            None => self.copy(to, isa::Operand::LITERAL, bits),
        }
    }

    fn copy(&mut self, to: isa::Operand, from: isa::Operand, literal: u32) {
        if !to.is_vgpr() && self.join_halves(to, from, literal) {
            return;
        }
        let op = if to.is_vgpr() { Op::VMovB32 } else { Op::SMovB32 };
        let inst = isa::Inst::new(op, &[to], &[from], Mods::None).with_literal(literal);
        self.half_move =
            (!to.is_vgpr()).then_some(HalfMove { index: self.out.len(), to, from, literal });
        self.out.push(inst.into());
    }

    /// Widens the move just before, if this one writes the other half of its pair.
    fn join_halves(&mut self, to: isa::Operand, from: isa::Operand, literal: u32) -> bool {
        let this = HalfMove { index: self.out.len(), to, from, literal };
        let Some(last) = self.half_move.take().filter(|last| last.index + 1 == this.index) else {
            return false;
        };
        let (low, high) = if last.to.index() < to.index() { (last, this) } else { (this, last) };
        let are_pair = |low: isa::Operand, high: isa::Operand| {
            low.index().is_multiple_of(2) && low.index() + 1 == high.index()
        };
        if !are_pair(low.to, high.to) {
            return false;
        }

        let mut inst = isa::Inst::bare(Op::SMovB64, Mods::None);
        inst.push_def(low.to.with_dwords(2));
        if let (Some(low), Some(high)) = (low.bits(), high.bits()) {
            let bits = u64::from(high) << 32 | u64::from(low);
            match (
                isa::Operand::inline(bits, Type::B64, &self.target),
                Type::B64.literal_for(bits, &self.target),
            ) {
                (Some(constant), _) => inst.push_use(constant),
                (None, Some(literal)) => {
                    inst.push_use(isa::Operand::LITERAL);
                    inst.literal = literal;
                }
                (None, None) => return false,
            }
        } else if low.from.is_scalar_register() && are_pair(low.from, high.from) {
            inst.push_use(low.from.with_dwords(2));
        } else {
            return false;
        }
        self.out[last.index].inst = inst;
        true
    }

    fn swap(&mut self, a: isa::Operand, b: isa::Operand) {
        if self.target.has(Op::VSwapB32) {
            self.push(Op::VSwapB32, &[a], &[b], Mods::None);
        } else {
            for to in [a, b, a] {
                self.push(Op::VXorB32, &[to], &[a, b], Mods::None);
            }
        }
    }

    fn spill(&mut self, slot: Slot, from: Source) {
        let from = match from {
            Source::Place(Place::Register(from)) => self.register(from),
            _ => {
                let spare = match slot {
                    Slot::Lane(_) => self.register(SPARE_SGPR),
                    _ => self.spare_vgpr(),
                };
                self.fill(spare, from);
                spare
            }
        };
        let store = match slot {
            Slot::Lane(number) => match self.row(number) {
                (Row::Register(vgpr), lane) => {
                    self.push(Op::VWritelaneB32, &[vgpr], &[from, lane], Mods::None)
                }
                (Row::Memory(offset), lane) => {
                    let carrier = self.spare_vgpr();
                    self.push(Op::VWritelaneB32, &[carrier], &[from, lane], Mods::None);
                    return self.access_lane(lane, offset, &[], carrier);
                }
            },
            Slot::Memory(offset) => self.access(offset, &[], from),
            Slot::None => unreachable!("a stored value has a slot"),
        };
        store.flags |= InstFlags::SPILL;
    }

    fn reload(&mut self, to: isa::Operand, slot: Slot) {
        let load = match slot {
            Slot::Lane(number) => {
                let (row, lane) = self.row(number);
                let vgpr = match row {
                    Row::Register(vgpr) => vgpr,
                    Row::Memory(offset) => {
                        self.access_lane(lane, offset, &[self.spare_vgpr()], OFF);
                        self.spare_vgpr()
                    }
                };
                self.push(Op::VReadlaneB32, &[to], &[vgpr, lane], Mods::None)
            }
            Slot::Memory(offset) => self.access(offset, &[to], OFF),
            Slot::None => unreachable!("a reloaded value has a slot"),
        };
        load.flags |= InstFlags::SPILL;
    }

    fn spare_vgpr(&self) -> isa::Operand {
        isa::Operand::vgpr(self.frame.spare_vgpr.into(), 1)
    }

    /// Where `exec` is kept while the frame's own code changes it.
    fn spare_mask(&self) -> isa::Operand {
        isa::Operand::sgpr(u32::from(self.frame.spare_sgpr) + 2, self.target.mask_dwords())
    }

    /// The row and the lane of a spilled SGPR.
    fn row(&self, number: u32) -> (Row, isa::Operand) {
        let lanes = self.target.wave_size();
        let vgpr = u32::from(self.frame.first_lane_vgpr) + number / lanes;
        let row = match vgpr.checked_sub(self.frame.spare_vgpr.into()) {
            None => Row::Register(isa::Operand::vgpr(vgpr, 1)),
            Some(beyond) => Row::Memory(self.frame.first_far_row + 4 * beyond),
        };
        (row, isa::Operand::int((number % lanes).into()).expect("a lane's number is inline"))
    }

    /// As [`access`](Self::access), for one lane whether it is active or not.
    fn access_lane(
        &mut self,
        lane: isa::Operand,
        offset: u32,
        result: &[isa::Operand],
        data: isa::Operand,
    ) {
        let (exec, saved, copy) =
            (self.target.exec(), self.spare_mask(), MaskOp::Move.for_target(&self.target));
        let one_bit = if self.target.is_wave64() { Op::SBfmB64 } else { Op::SBfmB32 };
        let width = isa::Operand::int(1).expect("an inline constant");
        self.push(copy, &[saved], &[exec], Mods::None);
        self.push(one_bit, &[exec], &[width, lane], Mods::None).order = Order::WALL;
        self.access(offset, result, data);
        self.push(copy, &[exec], &[saved], Mods::None).order = Order::WALL;
    }

    /// Loads a dword of private memory into `result`, or stores `data` if there is no result.
    fn access(
        &mut self,
        mut offset: u32,
        result: &[isa::Operand],
        data: isa::Operand,
    ) -> &mut MachineInst {
        let is_flat = self.target.uses_flat_scratch();
        let is_callee = self.function.interface.stage == Stage::Callable;
        let mut base = if is_callee {
            Callee::STACK_POINTER
        } else if is_flat {
            OFF
        } else {
            isa::Operand::ZERO
        };
        if !is_near(self.function, offset) {
            // A buffer's scalar offset counts the bytes of the whole wave.
            let distance =
                std::mem::take(&mut offset) * if is_flat { 1 } else { self.target.wave_size() };
            base = self.register(SPARE_SGPR);
            if is_callee {
                self.add_keeping_scc(base, Callee::STACK_POINTER, distance);
            } else {
                self.constant(base, distance);
            }
        }

        let mods = Memory::at(offset as i32).into();
        let is_store = result.is_empty();
        let access = if is_flat {
            let op = if is_store { Op::ScratchStoreDword } else { Op::ScratchLoadDword };
            self.push(op, result, &[data, OFF, base], mods)
        } else {
            let descriptor = self.budget.reserved[Reserved::ScratchDescriptor as usize]
                .expect("scratch is enabled");
            let op = if is_store { Op::BufferStoreDword } else { Op::BufferLoadDword };
            self.push(op, result, &[data, OFF, descriptor, base], mods)
        };
        access.order = if is_store {
            Order::writing(Spaces::PRIVATE)
        } else {
            Order::reading(Spaces::PRIVATE)
        };
        access
    }

    /// Adds a multiple of 4 to another: SCC goes into the lowest bit of the sum, and back out.
    fn add_keeping_scc(&mut self, sum: isa::Operand, base: isa::Operand, distance: u32) {
        self.push(Op::SAddcU32, &[sum], &[base, isa::Operand::LITERAL], Mods::None).inst.literal =
            distance;
        self.push(Op::SBitcmp1B32, &[], &[sum, isa::Operand::ZERO], Mods::None);
        self.push(Op::SBitset0B32, &[sum], &[isa::Operand::ZERO], Mods::None);
    }

    /// Stores, or loads again, all lanes of the VGPRs whose inactive lanes a callee overwrites.
    pub(super) fn keep_inactive_lanes(&mut self, is_entry: bool) {
        if self.frame.saved.is_empty() {
            return;
        }
        let exec = self.spare_mask();
        let all = isa::Operand::int(-1).expect("an inline constant");
        self.push(MaskOp::OrSaveExec.for_target(&self.target), &[exec], &[all], Mods::None).order =
            Order::WALL;
        for (location, offset) in self.frame.saved.iter().zip((self.frame.first_saved..).step_by(4))
        {
            let vgpr = self.register(location);
            if is_entry {
                self.access(offset, &[], vgpr)
            } else {
                self.access(offset, &[vgpr], OFF)
            };
        }
        self.push(
            MaskOp::Move.for_target(&self.target),
            &[self.target.exec()],
            &[exec],
            Mods::None,
        )
        .order = Order::WALL;
    }

    fn saved_exec(&self, fork: &Inst) -> isa::Operand {
        self.register(self.function.defs(fork)[0].location).with_dwords(self.target.mask_dwords())
    }

    fn narrow(&mut self, fork: &Inst, side: u8) {
        let (saved, exec) = (self.saved_exec(fork), self.target.exec());
        let uses = self.function.uses(fork);
        let mut carrier = MachineInst::from(isa::Inst::bare(Op::SNop, Mods::None));
        let mask = match uses[0].as_reg() {
            Some(_) => self.register(uses[0].location).with_dwords(self.target.mask_dwords()),
            None => self.unallocated.operand(uses[0], uses.len(), &[], &mut carrier),
        };
        let narrow = if side == 0 {
            self.push(MaskOp::AndSaveExec.for_target(&self.target), &[saved], &[mask], Mods::None)
        } else {
            self.push(MaskOp::Move.for_target(&self.target), &[saved], &[exec], Mods::None);
            self.push(MaskOp::AndNot.for_target(&self.target), &[exec], &[exec, mask], Mods::None)
        };
        narrow.inst.literal = carrier.inst.literal;
        narrow.order = Order::WALL;
    }
}

/// A 32-bit scalar move.
#[derive(Clone, Copy)]
pub struct HalfMove {
    index: usize,
    to: isa::Operand,
    from: isa::Operand,
    literal: u32,
}

impl HalfMove {
    fn bits(self) -> Option<u32> {
        if self.from.is_literal() {
            Some(self.literal)
        } else {
            self.from.inline_bits(Type::B32).map(|bits| bits as u32)
        }
    }
}
