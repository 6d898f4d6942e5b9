//! Reordering in a small window, so that the wave has something to issue while a result is on its
//! way, and pairing instructions for dual issue.
//!
//! The oldest instruction that would not stall goes first, so code without stalls keeps its order.
//! Everything that is not arithmetic keeps its order among itself.

use rgcn_isa::{Format, Op, Operand, Props, Target};
use rgcn_mir::{Code, InstFlags, Link, MachineInst, Spaces};

use super::latency::{Cost, cost};
use super::pairing::{may_pair, pair};

/// A set of instructions in the window. Each has the bit of its serial number, modulo the size.
type Slots = u32;
const WINDOW: u32 = Slots::BITS;

/// The cycles that an instruction may be held back for a partner.
const PAIRING_PATIENCE: u32 = 1;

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
    after: Slots,
    /// Those that must follow it, and those among them that wait for its result.
    followers: Slots,
    consumers: Slots,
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

/// Nothing moves across it.
#[inline(always)]
fn is_wall(machine: &MachineInst) -> bool {
    let op = machine.inst.op;
    let orders_only_memory = || {
        matches!(op, Op::SWaitcnt | Op::SWaitcntVscnt | Op::SBarrier | Op::SSendmsg)
            || op.format() > Format::Vinterp
    };
    op.is(Props::BRANCH | Props::JUMPS)
        || (op.is(Props::EFFECTS) && !orders_only_memory())
        || machine.order.writes.contains(Spaces::STATE)
        || machine.flags.contains(InstFlags::VERBATIM)
}

impl Reorderer {
    pub fn run(&mut self, code: &mut Code, pairs: bool) {
        let target = code.target;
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
            pairs: pairs && target.has_vopd(),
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
            self.output.clear();
            let mut rest = &block.insts[..];
            while !rest.is_empty() {
                let (stretch, after) =
                    rest.split_at(rest.iter().position(is_wall).unwrap_or(rest.len()));
                window.schedule(stretch, &mut self.output);
                self.output.extend(after.first());
                rest = after.get(1..).unwrap_or_default();
            }
            std::mem::swap(&mut block.insts, &mut self.output);
        }
    }
}

struct Window<'a> {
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
        let serial = (rest != 0).then(|| oldest + rest.trailing_zeros());
        rest &= rest.wrapping_sub(1);
        serial
    })
}

impl Window<'_> {
    #[inline(always)]
    fn node(&mut self, serial: u32) -> &mut Node {
        &mut self.nodes[(serial % WINDOW) as usize]
    }

    fn schedule(&mut self, insts: &[MachineInst], output: &mut Vec<MachineInst>) {
        let first = self.next;
        let end = first + insts.len() as u32;
        let at = |serial: u32| &insts[(serial - first) as usize];
        let mut previous = None;
        while self.oldest < end {
            while self.next < end.min(self.oldest + WINDOW) {
                self.admit(at(self.next));
            }
            let continues_run = |&serial: &u32| {
                serial < self.next
                    && self.free & bit(serial) != 0
                    && at(serial).inst.op.format() == at(serial - 1).inst.op.format()
            };
            let chosen = previous
                .map(|serial| serial + 1)
                .filter(continues_run)
                .unwrap_or_else(|| self.choose());
            let machine = at(chosen);
            let cost = cost(machine.inst.op, self.target);
            self.clock = self.clock.max(self.node(chosen).earliest);
            let partner = (self.pairable & bit(chosen) != 0).then(|| {
                let mut candidates = members(self.free & self.pairable & !bit(chosen), self.oldest);
                candidates.find_map(|serial| {
                    let is_ready = self.nodes[(serial % WINDOW) as usize].earliest
                        <= self.clock + PAIRING_PATIENCE;
                    Some((
                        serial,
                        is_ready.then(|| pair(&machine.inst, &at(serial).inst, self.target))??,
                    ))
                })
            });
            match partner.flatten() {
                Some((serial, inst)) => {
                    self.clock = self.clock.max(self.node(serial).earliest);
                    self.issue(serial, cost);
                    output.push(MachineInst { inst, ..*machine });
                }
                None => output.push(*machine),
            }
            // Memory instructions that stand together stay together, to share a clause and a wait.
            previous = Some(chosen).filter(|_| !self.node(chosen).is_alu);
            self.issue(chosen, cost);
            self.clock += u32::from(cost.issue);
            self.oldest = members(self.waiting, self.oldest).next().unwrap_or(self.next);
        }
    }

    /// The oldest that would not stall, or else the one that would stall least.
    #[inline(always)]
    fn choose(&self) -> u32 {
        let mut best = (u32::MAX, self.oldest);
        for serial in members(self.free, self.oldest) {
            let earliest = self.nodes[(serial % WINDOW) as usize].earliest;
            if earliest <= self.clock {
                return serial;
            }
            best = best.min((earliest, serial));
        }
        best.1
    }

    #[inline(always)]
    fn admit(&mut self, machine: &MachineInst) {
        let (serial, inst, op) = (self.next, &machine.inst, machine.inst.op);
        let is_alu = op.format() <= Format::Vinterp && !op.is_smem() && !op.is(Props::EFFECTS);
        let (oldest, users, arrivals) = (self.oldest, &mut *self.users, &*self.arrivals);
        let slot_of = |other: u32| if other >= oldest { bit(other) } else { 0 };
        let (mut producers, mut others, mut earliest) = (0, 0, 0);
        inst.for_each_read(self.target, |registers| {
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
            self.node(other).consumers |= if producers & bit(other) != 0 { bit(serial) } else { 0 };
        }
        *self.node(serial) = Node { after, followers: 0, consumers: 0, earliest, is_alu };
        self.waiting |= bit(serial);
        self.free |= if after == 0 { bit(serial) } else { 0 };
        if self.pairs && may_pair(inst) && machine.link == Link::None {
            self.pairable |= bit(serial);
        }
        self.next += 1;
    }

    #[inline(always)]
    fn issue(&mut self, serial: u32, cost: Cost) {
        let Node { followers, consumers, is_alu, .. } = *self.node(serial);
        let arrival = self.clock + u32::from(cost.issue + cost.result);
        // A memory instruction is not held back for the sake of an ALU result, which it gets soon enough.
        let arrivals = [arrival, if is_alu { 0 } else { arrival }];
        self.arrivals[serial as usize] = arrivals;
        self.waiting &= !bit(serial);
        self.free &= !bit(serial);
        self.pairable &= !bit(serial);
        for follower in members(followers, serial) {
            let node = self.node(follower);
            node.after &= !bit(serial);
            if consumers & bit(follower) != 0 {
                node.earliest = node.earliest.max(arrivals[usize::from(!node.is_alu)]);
            }
            let is_free = node.after == 0;
            self.free |= if is_free { bit(follower) } else { 0 };
        }
    }
}
