//! Reordering in a small window, so that the wave has something to issue while a result is on its
//! way, and pairing instructions for dual issue.
//!
//! The oldest instruction that would not stall goes first, so code without stalls keeps its order.
//! Everything that is not arithmetic keeps its order among itself.

use rgcn_isa::{Format, Generation, Inst, Op, Operand, Props, Target};
use rgcn_mir::{Code, InstFlags, Link, MachineInst, Spaces};

use super::latency::{Cost, Costs};
use super::pairing::{may_pair, pair};
use super::registers::writes_exec;

/// A set of instructions in the window. Each has the bit of its serial number, modulo the size.
type Slots = u32;
const WINDOW: u32 = Slots::BITS;

/// The cycles that an instruction may be held back for a partner.
const PAIRING_PATIENCE: u32 = 4;

/// Who last used a register, by serial number.
#[derive(Clone, Copy, Default)]
struct Users {
    writer: u32,
    last_reader: u32,
    /// Those that have read it since it was written. The top bit is `last_reader`, and the others came before.
    readers: u32,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// Those that it must follow, and those whose results it reads.
    after: Slots,
    producers: Slots,
    followers: Slots,
    /// The first cycle at which it would not stall, as far as is known.
    earliest: u32,
    is_alu: bool,
}

#[derive(Default)]
pub struct Reorderer {
    users: Vec<Users>,
    /// By serial number: when an issued instruction's result arrives for an ALU, and for others.
    arrivals: Vec<[u32; 2]>,
    output: Vec<MachineInst>,
}

/// Nothing moves across it. Taking writes of `exec` as such saves tracking its many readers.
#[inline(always)]
fn is_wall(machine: &MachineInst) -> bool {
    let op = machine.inst.op;
    if op.is_plain() && machine.flags.is_empty() && machine.order.writes.is_empty() {
        return false;
    }
    let orders_only_memory = || {
        matches!(op, Op::SWaitcnt | Op::SWaitcntVscnt | Op::SBarrier | Op::SSendmsg)
            || op.format() > Format::Vinterp
    };
    op.is(Props::BRANCH | Props::JUMPS)
        || writes_exec(&machine.inst)
        || (op.is(Props::EFFECTS) && !orders_only_memory())
        || machine.order.writes.contains(Spaces::STATE)
        || machine.flags.contains(InstFlags::VERBATIM)
}

/// How far to look where there is no pairing. The scheduler before allocation leaves few stalls.
const SHORT_REACH: u32 = 8;

/// Longer ones are cut, so that their copy stays in the cache.
const LONGEST_STRETCH: usize = 1024;

impl Reorderer {
    #[inline(never)]
    pub fn run(&mut self, code: &mut Code, pairs: bool) {
        let (target, pairs) = (code.target, pairs && code.target.has_vopd());
        // GCN's ALU never stalls.
        if !target.since(Generation::Gfx10) {
            return;
        }
        self.users.clear();
        self.users.resize(Operand::INDICES, Users::default());
        // Serial numbers start a window in, so that zero is always long ago.
        self.arrivals.clear();
        self.arrivals.resize(
            WINDOW as usize + code.blocks.values().map(|block| block.insts.len()).sum::<usize>(),
            [0; 2],
        );
        let mut window = Window {
            target: &target,
            costs: Costs::new(&target),
            reach: if pairs { WINDOW } else { SHORT_REACH },
            pairs,
            users: self.users.first_chunk_mut().expect("it has just been sized"),
            arrivals: &mut self.arrivals,
            nodes: Default::default(),
            waiting: 0,
            free: 0,
            pairable: 0,
            oldest: WINDOW,
            next: WINDOW,
            last_ordered: 0,
            clock: 0,
        };
        for block in code.blocks.values_mut() {
            let (mut start, mut length) = (0, 0);
            while start < block.insts.len() {
                let rest = &block.insts[start..];
                let rest = &rest[..rest.len().min(LONGEST_STRETCH)];
                let wall = rest.iter().position(is_wall);
                self.output.clear();
                window.schedule(&rest[..wall.unwrap_or(rest.len())], &mut self.output);
                self.output.extend(wall.map(|wall| rest[wall]));
                start += wall.map_or(rest.len(), |wall| wall + 1);
                block.insts[length..][..self.output.len()].copy_from_slice(&self.output);
                length += self.output.len();
            }
            block.insts.truncate(length);
        }
    }
}

#[inline(always)]
fn is_alu(op: Op) -> bool {
    op.format() <= Format::Vinterp && !op.is_smem() && !op.is(Props::EFFECTS)
}

/// The instructions between two walls.
#[derive(Clone, Copy)]
struct Stretch<'a> {
    insts: &'a [MachineInst],
    /// The serial number of the first.
    first: u32,
}

impl<'a> Stretch<'a> {
    #[inline(always)]
    fn at(self, serial: u32) -> &'a MachineInst {
        &self.insts[(serial - self.first) as usize]
    }

    #[inline(always)]
    fn end(self) -> u32 {
        self.first + self.insts.len() as u32
    }
}

struct Window<'a> {
    costs: Costs,
    /// How far past the oldest instruction to look.
    reach: u32,
    target: &'a Target,
    pairs: bool,
    users: &'a mut [Users; Operand::INDICES],
    arrivals: &'a mut [[u32; 2]],
    nodes: [Node; WINDOW as usize],
    /// Those not issued yet; those among them that follow none of the others; and those that could be half of a pair.
    waiting: Slots,
    free: Slots,
    pairable: Slots,
    /// The serial numbers of the first that is waiting, and of the next to come in.
    oldest: u32,
    next: u32,
    last_ordered: u32,
    clock: u32,
}

#[inline(always)]
fn bit(serial: u32) -> Slots {
    1 << (serial % WINDOW)
}

/// The serial numbers of `slots`, in order, given that none is before `oldest`.
#[inline(always)]
fn members(slots: Slots, oldest: u32) -> impl Iterator<Item = u32> {
    let mut rest = slots.rotate_right(oldest % WINDOW);
    std::iter::from_fn(move || {
        let next = std::num::NonZero::new(rest)?.trailing_zeros();
        rest &= rest - 1;
        Some(oldest + next)
    })
}

impl Window<'_> {
    #[inline(always)]
    fn node(&mut self, serial: u32) -> &mut Node {
        &mut self.nodes[(serial % WINDOW) as usize]
    }

    /// Instructions come into the window only while nothing in it can issue.
    fn schedule(&mut self, insts: &[MachineInst], output: &mut Vec<MachineInst>) {
        let stretch = Stretch { insts, first: self.next };
        let mut last_access = None;
        while self.oldest < stretch.end() {
            if self.waiting == 0 && self.pass_through(stretch.at(self.next)) {
                output.push(*stretch.at(self.next - 1));
                last_access = None;
                continue;
            }
            let chosen = last_access
                .and_then(|last| self.continuation(last, stretch))
                .unwrap_or_else(|| self.choose(stretch));
            let cost = self.costs.of(stretch.at(chosen).inst.op);
            self.clock = self.clock.max(self.node(chosen).earliest);
            output.push(*stretch.at(chosen));
            if self.pairable & bit(chosen) != 0
                && let Some((partner, dual)) = self.partner(chosen, stretch)
            {
                self.clock = self.clock.max(self.node(partner).earliest);
                self.issue(partner, cost);
                output.last_mut().expect("it has just been pushed").inst = dual;
            }
            last_access = Some(chosen).filter(|_| !self.node(chosen).is_alu);
            self.issue(chosen, cost);
            self.clock += u32::from(cost.issue);
            self.oldest = self.next.min(
                self.oldest + self.waiting.rotate_right(self.oldest % WINDOW).trailing_zeros(),
            );
        }
    }

    /// Issues the next instruction past the empty window, if it would neither stall nor find a partner.
    #[inline(always)]
    fn pass_through(&mut self, machine: &MachineInst) -> bool {
        let (serial, inst, is_alu) = (self.next, &machine.inst, is_alu(machine.inst.op));
        let mut earliest = 0;
        inst.for_each_input(self.target, |registers| {
            let writer = self.users[registers.indices().end - 1].writer;
            earliest = earliest.max(self.arrivals[writer as usize][usize::from(!is_alu)]);
        });
        if earliest > self.clock || (self.pairs && may_pair(inst)) {
            return false;
        }
        inst.for_each_write(self.target, |registers| {
            self.users[registers.indices()].iter_mut().for_each(|user| user.writer = serial)
        });
        let cost = self.costs.of(inst.op);
        self.record_arrival(serial, cost, is_alu);
        self.clock += u32::from(cost.issue);
        (self.oldest, self.next) = (serial + 1, serial + 1);
        true
    }

    /// Takes one more instruction into the window, if there is room, and gives its serial number.
    #[inline(never)]
    fn look_further(&mut self, stretch: Stretch) -> Option<u32> {
        (self.next < stretch.end().min(self.oldest + self.reach)).then(|| {
            self.admit(stretch.at(self.next));
            self.next - 1
        })
    }

    /// Memory instructions that stand together stay together, to share a clause and a wait.
    fn continuation(&mut self, last: u32, stretch: Stretch) -> Option<u32> {
        let serial = last + 1;
        if serial == stretch.end()
            || stretch.at(serial).inst.op.format() != stretch.at(last).inst.op.format()
        {
            return None;
        }
        if serial == self.next {
            self.look_further(stretch)?;
        }
        (serial >= self.oldest && self.free & bit(serial) != 0).then_some(serial)
    }

    /// The oldest that can issue together with `chosen`, and the instruction that they make.
    fn partner(&mut self, chosen: u32, stretch: Stretch) -> Option<(u32, Inst)> {
        let mut candidates = self.free & self.pairable & !bit(chosen);
        loop {
            for serial in members(candidates, self.oldest) {
                if self.node(serial).earliest <= self.clock + PAIRING_PATIENCE
                    && let Some(dual) =
                        pair(&stretch.at(chosen).inst, &stretch.at(serial).inst, self.target)
                {
                    return Some((serial, dual));
                }
            }
            candidates = bit(self.look_further(stretch)?) & self.free & self.pairable;
        }
    }

    /// The oldest that would not stall, or else the one that would stall least.
    #[inline(always)]
    fn choose(&mut self, stretch: Stretch) -> u32 {
        let (mut best, mut candidates) = ((u32::MAX, self.oldest), self.free);
        loop {
            for serial in members(candidates, self.oldest) {
                let earliest = self.node(serial).earliest;
                if earliest <= self.clock {
                    return serial;
                }
                if earliest < best.0 {
                    best = (earliest, serial);
                }
            }
            match self.look_further(stretch) {
                Some(serial) => candidates = bit(serial) & self.free,
                None => return best.1,
            }
        }
    }

    #[inline(always)]
    fn record_arrival(&mut self, serial: u32, cost: Cost, is_alu: bool) -> [u32; 2] {
        let arrival = self.clock + u32::from(cost.issue + cost.result);
        // A memory instruction is not held back for the sake of an ALU result, which it gets soon enough.
        self.arrivals[serial as usize] = [arrival, if is_alu { 0 } else { arrival }];
        self.arrivals[serial as usize]
    }

    #[inline(always)]
    fn admit(&mut self, machine: &MachineInst) {
        let (serial, inst, op) = (self.next, &machine.inst, machine.inst.op);
        let is_alu = is_alu(op);
        let (oldest, users, arrivals) = (self.oldest, &mut *self.users, &*self.arrivals);
        let slot_of = |other: u32| if other >= oldest { bit(other) } else { 0 };
        let (mut producers, mut others, mut earliest) = (0, 0, 0);
        inst.for_each_input(self.target, |registers| {
            for user in &mut users[registers.indices()] {
                producers |= slot_of(user.writer);
                earliest = earliest.max(arrivals[user.writer as usize][usize::from(!is_alu)]);
                user.readers = user.readers.checked_shr(serial - user.last_reader).unwrap_or(0)
                    | 1 << (WINDOW - 1);
                user.last_reader = serial;
            }
        });
        inst.for_each_write(self.target, |registers| {
            for user in &mut users[registers.indices()] {
                if user.last_reader >= oldest {
                    let in_window =
                        user.readers & Slots::MAX << (WINDOW - 1 - (user.last_reader - oldest));
                    others |= in_window.rotate_left((user.last_reader + 1) % WINDOW);
                }
                others |= slot_of(user.writer);
                earliest = earliest.max(arrivals[user.writer as usize][1]);
                *user = Users { writer: serial, ..Users::default() };
            }
        });
        if !is_alu || !machine.order.reads.is_empty() {
            others |= slot_of(std::mem::replace(&mut self.last_ordered, serial));
        }
        let after = (producers | others) & self.waiting;
        for other in members(after, oldest) {
            self.node(other).followers |= bit(serial);
        }
        *self.node(serial) =
            Node { after, producers: producers & after, followers: 0, earliest, is_alu };
        self.waiting |= bit(serial);
        self.free |= if after == 0 { bit(serial) } else { 0 };
        if self.pairs && may_pair(inst) && machine.link == Link::None {
            self.pairable |= bit(serial);
        }
        self.next += 1;
    }

    #[inline(always)]
    fn issue(&mut self, serial: u32, cost: Cost) {
        let Node { followers, is_alu, .. } = *self.node(serial);
        let arrivals = self.record_arrival(serial, cost, is_alu);
        self.waiting &= !bit(serial);
        self.free &= !bit(serial);
        self.pairable &= !bit(serial);
        for follower in members(followers, serial) {
            let node = self.node(follower);
            node.after &= !bit(serial);
            if node.producers & bit(serial) != 0 {
                node.earliest = node.earliest.max(arrivals[usize::from(!node.is_alu)]);
            }
            let is_free = node.after == 0;
            self.free |= if is_free { bit(follower) } else { 0 };
        }
    }
}
