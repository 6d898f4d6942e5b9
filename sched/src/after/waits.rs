//! Waiting for memory. Each wait goes directly before the first instruction that needs it, and
//! leaves as much in flight as the order of completion allows. Waits that are close together merge.

use cranelift_entity::EntityRef;
use rgcn_isa::{
    Cache, Delivery, Export, Features, Format, Generation, Inst, Mods, Op, Operand, Props, Target,
    Traits,
};
use rgcn_mir::{Code, CodeBlock, InstFlags, MachineInst, Spaces, Stage};

use super::counters::{Counter, Event, Queues, UNORDERED, Wait};
use super::flow::{Edits, Flow, State, absorb, falls_off};
use super::registers::RegisterSet;

/// Stands for the LDS that a vector memory load is filling.
const FILLED_LDS: Operand = Operand::LDS_DIRECT;

/// A wait joins one that is at most this many instructions before it. That saves an instruction,
/// and loses no more overlap than those few give.
const MERGING_DISTANCE: usize = 8;

const ALL_BUT_STORES: &[Counter] =
    &[Counter::Load, Counter::Sample, Counter::Bvh, Counter::Ds, Counter::Km, Counter::Export];

/// Registers that an unfinished instruction has yet to write, or to read.
#[derive(Clone, Copy)]
struct Held {
    registers: Operand,
    event: Event,
    counter: Counter,
    /// The fewest events that can have followed it on its counter.
    later: u8,
}

#[derive(Default)]
struct InFlight {
    held: Vec<Held>,
    /// All of `held`.
    registers: RegisterSet,
    queues: [Queues; Counter::ALL.len()],
    /// What unfinished scalar loads read, where something may store.
    scalar_reads: Spaces,
    /// `vccz` may disagree with `vcc`.
    is_vccz_stale: bool,
}

impl State for InFlight {
    fn join(&mut self, other: &InFlight) -> bool {
        let mut grew = false;
        let known = self.held.len();
        for new in &other.held {
            match self.held[..known]
                .iter_mut()
                .find(|old| (old.registers, old.event) == (new.registers, new.event))
            {
                Some(old) if old.later <= new.later => continue,
                Some(old) => old.later = new.later,
                None => self.held.push(*new),
            }
            grew = true;
        }
        self.registers.join(&other.registers);
        for (queues, other) in self.queues.iter_mut().zip(other.queues) {
            grew |= absorb(queues, other);
        }
        grew | absorb(&mut self.scalar_reads, other.scalar_reads)
            | absorb(&mut self.is_vccz_stale, other.is_vccz_stale)
    }

    fn clear(&mut self) {
        self.held.clear();
        *self = InFlight { held: std::mem::take(&mut self.held), ..InFlight::default() };
    }
}

impl InFlight {
    fn is_ordered(&self, counter: Counter) -> bool {
        let queues = self.queues[counter as usize];
        queues != UNORDERED && queues.is_power_of_two()
    }

    /// Adds to `wait` what frees those of `registers` that `matters` picks.
    #[inline(never)]
    fn free(
        &self,
        registers: Operand,
        wait: &mut Wait,
        target: &Target,
        matters: impl Fn(Event) -> bool,
    ) {
        for held in self
            .held
            .iter()
            .filter(|held| held.registers.overlaps(registers) && matters(held.event))
        {
            let count = if self.is_ordered(held.counter) {
                held.later.min(held.counter.limit(target) - 1)
            } else {
                0
            };
            wait.limit(held.counter, count);
        }
    }

    /// The wait without the counters that are known to be zero.
    #[inline(always)]
    fn needed(&self, mut wait: Wait) -> Wait {
        if wait == Wait::NONE {
            return wait;
        }
        for counter in
            Counter::ALL.into_iter().filter(|&counter| self.queues[counter as usize] == 0)
        {
            wait.take(counter);
        }
        wait
    }

    fn complete(&mut self, wait: Wait, target: &Target) {
        let is_ordered = Counter::ALL.map(|counter| self.is_ordered(counter));
        let registers = &mut self.registers;
        *registers = RegisterSet::default();
        self.held.retain(|held| {
            let is_done = wait.get(held.counter).is_some_and(|count| {
                count == 0 || (is_ordered[held.counter as usize] && count <= held.later)
            });
            if !is_done {
                registers.insert(held.registers);
            }
            !is_done
        });
        for counter in Counter::ALL.into_iter().filter(|&counter| wait.get(counter) == Some(0)) {
            self.queues[counter as usize] = 0;
        }
        if wait.get(Counter::Km.on(target)) == Some(0) {
            self.scalar_reads = Spaces::empty();
        }
    }

    fn issue(&mut self, inst: &Inst, event: Event, target: &Target) {
        let counter = event.counter(target);
        self.queues[counter as usize] |= event.queue(target);
        for held in &mut self.held {
            held.later = held.later.saturating_add(u8::from(held.counter == counter));
        }
        let mut hold = |registers: Operand| {
            if self.registers.overlaps(registers) {
                self.held.retain(|held| (held.registers, held.event) != (registers, event));
            }
            self.held.push(Held { registers, event, counter, later: 0 });
            self.registers.insert(registers);
        };
        match event {
            Event::StoreRead => inst
                .uses()
                .first()
                .copied()
                .filter(|data| data.is_vgpr())
                .into_iter()
                .for_each(hold),
            _ if event.is_late_read() => inst
                .uses()
                .iter()
                .copied()
                .filter(|source| source.is_vgpr())
                .chain([Operand::EXEC])
                .for_each(hold),
            Event::Load if inst.mods.memory().delivery == Delivery::Lds => hold(FILLED_LDS),
            _ => inst.for_each_write(target, hold),
        }
    }
}

#[derive(Default)]
pub struct WaitInserter {
    flow: Flow<InFlight>,
}

impl WaitInserter {
    pub fn run(&mut self, code: &mut Code) {
        let (target, stage, returns_values) =
            (code.target, code.interface.stage, code.interface.returns_values);
        // Pixels can start at the last position export, unless there are parameters for them to wait for.
        let is_last_geometry_stage = matches!(stage, Stage::Vertex | Stage::Geometry);
        let may_race_pixels =
            is_last_geometry_stage && target.has_store_counter() && target.has_compressed_export();
        let finishes_stores_early = may_race_pixels
            && !code.insts().any(|inst| inst.inst.mods.export().target >= Export::PARAM0);
        self.flow.run(code, |id, block, state, edits| {
            let mut walk = Walk {
                target: &target,
                state,
                edits,
                owed: Wait::NONE,
                finishes_stores_early,
                last_wait: None,
            };
            walk.state.is_vccz_stale |= id.index() == 0 && !target.since(Generation::Gfx10);
            if id.index() == 0 && stage == Stage::Callable {
                walk.state.queues[Counter::Store.on(&target) as usize] |=
                    Event::Store.queue(&target);
                walk.owed = Wait::drain(ALL_BUT_STORES, &target);
            }
            walk.block(block, returns_values && falls_off(block));
        });
    }
}

struct Walk<'a> {
    target: &'a Target,
    state: &'a mut InFlight,
    edits: &'a mut Edits,
    /// What must be waited for before the next instruction, whatever that is.
    owed: Wait,
    finishes_stores_early: bool,
    /// The last wait, if only arithmetic has come since.
    last_wait: Option<Inserted>,
}

#[derive(Clone, Copy)]
struct Inserted {
    index: usize,
    wait: Wait,
    mark: usize,
}

impl Walk<'_> {
    fn block(&mut self, block: &mut CodeBlock, ends_part: bool) {
        let tracks_vccz = !self.target.since(Generation::Gfx10);
        for (index, machine) in block.insts.iter_mut().enumerate() {
            if self.owed == Wait::NONE && self.is_free_to_go(&machine.inst) {
                continue;
            }
            let op = machine.inst.op;
            let is_alu = op.format() < Format::Vinterp
                && !op.is(Props::EFFECTS | Props::JUMPS)
                && !op.is_smem();
            if !is_alu && self.absorb_wait(index, machine) {
                continue;
            }
            let mut wait = self.owed;
            if !self.state.held.is_empty() {
                self.wait_for_operands(&machine.inst, &mut wait);
            }
            if !is_alu {
                wait = wait.and(self.state.needed(self.wait_for_effects(machine)));
                self.use_own_wait_field(machine, &mut wait);
            }
            let repairs_vccz = tracks_vccz
                && self.state.is_vccz_stale
                && matches!(op, Op::SCbranchVccz | Op::SCbranchVccnz);
            if repairs_vccz && self.scalar_load_may_corrupt_vccz() {
                wait.limit(Counter::Ds, 0);
            }
            self.wait(index, wait);
            if repairs_vccz {
                self.edits.insert(
                    index,
                    Inst::new(Op::SMovB64, &[Operand::VCC], &[Operand::VCC], Mods::None),
                );
                self.state.is_vccz_stale = false;
            }
            if !is_alu || repairs_vccz {
                self.last_wait = None;
            }
            if !is_alu {
                self.issue(machine);
            }
            if tracks_vccz {
                self.track_vccz(&machine.inst);
            }
        }
        if ends_part {
            self.owed = self.owed.and(self.state.needed(Wait::drain(ALL_BUT_STORES, self.target)));
        }
        self.wait(block.insts.len(), self.owed);
    }

    /// Whether it is plain arithmetic on registers that nothing holds.
    #[inline(always)]
    fn is_free_to_go(&self, inst: &Inst) -> bool {
        let is_held = |operand: Operand| self.state.registers.overlaps(operand.dword(0));
        inst.as_plain().is_some_and(|(result, [a, b, c])| {
            self.state.held.is_empty() || !(is_held(result) | is_held(a) | is_held(b) | is_held(c))
        })
    }

    #[inline(always)]
    fn wait(&mut self, index: usize, wait: Wait) {
        if wait != Wait::NONE {
            let (place, merged) = match self.last_wait {
                Some(last) if index - last.index <= MERGING_DISTANCE => {
                    self.edits.undo_to(last.mark);
                    (last.index, wait.and(last.wait))
                }
                _ => (index, wait),
            };
            self.last_wait = Some(Inserted { index: place, wait: merged, mark: self.edits.mark() });
            merged.instructions(self.target, |inst| self.edits.insert(place, inst));
            self.state.complete(wait, self.target);
            self.owed = Wait::NONE;
        }
    }

    /// Takes a wait that is already there out of the code, to merge it with what the next instruction needs.
    fn absorb_wait(&mut self, index: usize, machine: &MachineInst) -> bool {
        let is_candidate = matches!(machine.inst.op.format(), Format::Sopp | Format::Sopk);
        let Some(wait) = is_candidate.then(|| Wait::of(&machine.inst, self.target)).flatten()
        else {
            return false;
        };
        self.last_wait = None;
        if machine.flags.contains(InstFlags::VERBATIM)
            || (wait == Wait::NONE && !machine.flags.contains(InstFlags::SOFT_WAIT))
        {
            self.state.complete(wait, self.target);
        } else {
            self.owed = self.owed.and(if machine.flags.contains(InstFlags::SOFT_WAIT) {
                self.state.needed(wait)
            } else {
                wait
            });
            self.edits.remove(index);
        }
        true
    }

    #[inline(always)]
    fn wait_for_operands(&self, inst: &Inst, wait: &mut Wait) {
        let (state, target) = (&*self.state, self.target);
        let mut read = |registers: Operand| {
            if state.registers.overlaps(registers) {
                state.free(registers, wait, target, |event| !event.is_late_read());
            }
        };
        inst.for_each_input(target, &mut read);
        if matches!(inst.op.format(), Format::Ds | Format::Flat | Format::Ldsdir)
            || inst.op == Op::SBarrier
        {
            read(FILLED_LDS);
        }
        inst.for_each_write(target, |registers| {
            if state.registers.overlaps(registers) {
                let own =
                    Event::of(inst, target)[0].filter(|&event| writes_in_order(event, target));
                state.free(registers, wait, target, |event| Some(event) != own);
            }
        });
    }

    /// What an instruction waits for because of what it does, not because of the registers that it names.
    fn wait_for_effects(&self, machine: &MachineInst) -> Wait {
        use Op::*;
        const GS_DONE: u16 = 3;
        let (inst, target) = (&machine.inst, self.target);
        let is_system_store =
            || inst.op.is(Props::STORES) && inst.cache().contains(Cache::SCOPE_SYS);
        let counters: &[Counter] = match inst.op {
            SSetpcB64 | SSwappcB64 | SCallB64 if machine.link == rgcn_mir::Link::None => {
                ALL_BUT_STORES
            }
            SBarrier if !target.has_store_counter() => ALL_BUT_STORES,
            SSendmsg | SSendmsghalt
                if inst.mods.imm() & 15 == GS_DONE && !target.since(Generation::Gfx11) =>
            {
                &[Counter::Load]
            }
            BufferWbinvl1 | BufferWbinvl1Sc | BufferWbinvl1Vol | BufferGl0Inv | BufferGl1Inv => {
                &[Counter::Load]
            }
            Exp if self.finishes_stores_early
                && inst.mods.export().done
                && (12..=16).contains(&inst.mods.export().target) =>
            {
                &[Counter::Load, Counter::Store]
            }
            // These reach registers that they do not name.
            VMovreldB32 | VMovrelsB32 | VMovrelsdB32 | VMovrelsd2B32 | VSwaprelB32
            | SSetGprIdxOn => {
                return self.wait_for_all(Operand::is_vgpr);
            }
            SMovreldB32 | SMovreldB64 | SMovrelsB32 | SMovrelsB64 | SMovrelsd2B32 => {
                return self.wait_for_all(Operand::is_sgpr);
            }
            op if op.is_vmem() && is_system_store() => {
                &[Counter::Load, Counter::Sample, Counter::Bvh, Counter::Km, Counter::Store]
            }
            op if op.is(Props::STORES | Props::ATOMIC)
                && machine.order.writes.intersects(self.state.scalar_reads) =>
            {
                &[Counter::Km]
            }
            _ => return Wait::NONE,
        };
        Wait::drain(counters, target)
    }

    fn wait_for_all(&self, is_wanted: fn(Operand) -> bool) -> Wait {
        let mut wait = Wait::NONE;
        for held in self.state.held.iter().filter(|held| is_wanted(held.registers)) {
            self.state.free(held.registers, &mut wait, self.target, |_| true);
        }
        wait
    }

    /// gfx11's `v_interp` can wait for parameter loads by itself.
    fn use_own_wait_field(&mut self, machine: &mut MachineInst, wait: &mut Wait) {
        if machine.inst.op.format() != Format::Vinterp
            || machine.flags.contains(InstFlags::VERBATIM)
        {
            return;
        }
        let mut interp = machine.inst.mods.interp();
        // Zero is the default, not a request.
        if (1..Counter::Export.limit(self.target)).contains(&interp.wait) {
            wait.limit(Counter::Export, interp.wait);
        }
        let count = wait.take(Counter::Export);
        interp.valu = machine.inst.mods.valu();
        interp.wait = count.unwrap_or(Counter::Export.limit(self.target));
        machine.inst.mods = interp.into();
        if let Some(count) = count {
            let mut own = Wait::NONE;
            own.limit(Counter::Export, count);
            self.state.complete(own, self.target);
            self.owed.take(Counter::Export);
        }
    }

    fn issue(&mut self, machine: &MachineInst) {
        let (inst, target) = (&machine.inst, self.target);
        for event in Event::of(inst, target).into_iter().flatten() {
            self.state.issue(inst, event, target);
            let is_awaited = inst.op.is(Props::GDS)
                || (inst.op.accesses_memory() && target.has_feature(Features::PRECISE_MEMORY));
            if is_awaited && !event.is_late_read() {
                self.owed.limit(event.counter(target), 0);
            }
        }
        if inst.op.is_smem() {
            self.state.scalar_reads |= machine.order.reads;
        }
        if matches!(inst.op, Op::SSwappcB64 | Op::SCallB64) {
            self.state.queues[Counter::Store.on(target) as usize] |= Event::Store.queue(target);
        }
    }

    fn scalar_load_may_corrupt_vccz(&self) -> bool {
        !self.target.since(Generation::Gfx8)
            && self.state.queues[Counter::Ds as usize] & UNORDERED != 0
    }

    #[inline(always)]
    fn track_vccz(&mut self, inst: &Inst) {
        if let Some(&def) = inst.defs().iter().find(|def| def.overlaps(Operand::VCC)) {
            self.state.is_vccz_stale =
                def != Operand::VCC || inst.op.is_smem() || self.scalar_load_may_corrupt_vccz();
        } else if inst.op.is_smem() {
            self.state.is_vccz_stale |= self.scalar_load_may_corrupt_vccz();
        }
    }
}

/// Whether two such loads write one register in the order of their issue.
fn writes_in_order(event: Event, target: &Target) -> bool {
    match event {
        _ if target.has_split_counters() => false,
        // A point-sampled fetch may overtake other samples.
        Event::Sample => !target.has_trait(Traits::POINT_SAMPLE_ACCELERATION),
        _ => matches!(event, Event::Load | Event::Bvh),
    }
}
