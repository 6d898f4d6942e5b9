//! The wait counters: what each instruction adds to them, and the instructions that wait on them.

use rgcn_isa::{Format, Generation, Inst, Mods, Op, Operand, Props, Target, Waitcnt};

/// The counters of gfx12. Earlier generations fold some into others; see [`Counter::on`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// `vmcnt`.
    Load,
    /// `lgkmcnt`.
    Ds,
    Export,
    /// `vscnt`.
    Store,
    Sample,
    Bvh,
    Km,
}

impl Counter {
    pub const ALL: [Counter; 7] = [
        Counter::Load,
        Counter::Ds,
        Counter::Export,
        Counter::Store,
        Counter::Sample,
        Counter::Bvh,
        Counter::Km,
    ];

    /// The counter that does this one's job on the target.
    #[inline]
    pub fn on(self, target: &Target) -> Counter {
        match self {
            _ if target.has_split_counters() => self,
            Counter::Store if target.has_store_counter() => self,
            Counter::Store | Counter::Sample | Counter::Bvh => Counter::Load,
            Counter::Km => Counter::Ds,
            _ => self,
        }
    }

    /// Its largest value, which waits for nothing.
    pub fn limit(self, target: &Target) -> u8 {
        match self {
            Counter::Load => Waitcnt::none(target).vm,
            Counter::Ds => Waitcnt::none(target).lgkm,
            Counter::Store | Counter::Sample => 63,
            Counter::Km => 31,
            Counter::Bvh | Counter::Export => 7,
        }
    }

    /// gfx12's instruction that waits on it alone.
    fn op(self) -> Op {
        use Op::*;
        [
            SWaitLoadcnt,
            SWaitDscnt,
            SWaitExpcnt,
            SWaitStorecnt,
            SWaitSamplecnt,
            SWaitBvhcnt,
            SWaitKmcnt,
        ][self as usize]
    }
}

/// Something that a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Load,
    Sample,
    Bvh,
    Store,
    /// A flat access, as the vector memory counters see it.
    FlatLoad,
    FlatStore,
    /// A flat access, as the LDS counter sees it.
    FlatLds,
    Lds,
    Gds,
    Scalar,
    Message,
    ColourExport,
    PositionExport,
    ParameterExport,
    /// A GDS access reads its registers late.
    GdsRead,
    /// So does a store on gfx6.
    StoreRead,
    LdsDirect,
}

/// Events of one queue complete in order. A counter with several can only be waited down to zero.
pub type Queues = u8;

/// The events that complete in any order.
pub const UNORDERED: Queues = 0x80;

impl Event {
    #[inline]
    pub fn counter(self, target: &Target) -> Counter {
        let counter = match self {
            Event::Load | Event::FlatLoad => Counter::Load,
            Event::Sample => Counter::Sample,
            Event::Bvh => Counter::Bvh,
            Event::Store | Event::FlatStore => Counter::Store,
            Event::FlatLds | Event::Lds | Event::Gds => Counter::Ds,
            Event::Scalar | Event::Message => Counter::Km,
            _ => Counter::Export,
        };
        counter.on(target)
    }

    #[inline]
    pub fn queue(self, target: &Target) -> Queues {
        match self {
            Event::Scalar => UNORDERED,
            Event::FlatLoad | Event::FlatStore | Event::FlatLds
                if !target.since(Generation::Gfx10) =>
            {
                UNORDERED
            }
            Event::Gds | Event::PositionExport => 2,
            Event::Message | Event::ParameterExport => 4,
            Event::GdsRead => 8,
            Event::StoreRead => 16,
            Event::LdsDirect => 32,
            _ => 1,
        }
    }

    /// Whether it holds the instruction's sources, not its results.
    pub fn is_late_read(self) -> bool {
        use Event::*;
        matches!(self, ColourExport | PositionExport | ParameterExport | GdsRead | StoreRead)
    }

    /// What an instruction adds to the counters. The first is the one that delivers its result.
    #[inline]
    pub fn of(inst: &Inst, target: &Target) -> [Option<Event>; 2] {
        let op = inst.op;
        let returns = op.is(Props::LOADS) || !inst.defs().is_empty();
        let (first, second) = match op.format() {
            Format::Smem => (Event::Scalar, None),
            Format::Ds if inst.mods.ds().gds || op.is(Props::GDS) => {
                (Event::Gds, Some(Event::GdsRead))
            }
            Format::Ds if op != Op::DsNop => (Event::Lds, None),
            Format::Ldsdir => (Event::LdsDirect, None),
            Format::Flat => {
                (if returns { Event::FlatLoad } else { Event::FlatStore }, Some(Event::FlatLds))
            }
            Format::Export => match inst.mods.export().target {
                12..=16 => (Event::PositionExport, None),
                32.. => (Event::ParameterExport, None),
                _ => (Event::ColourExport, None),
            },
            _ if op.is_vmem() => {
                let event = match op {
                    Op::GlobalInv => Event::Load,
                    Op::GlobalWb | Op::GlobalWbinv => Event::Store,
                    _ if op.format() != Format::Image && !op.accesses_memory() => return [None; 2],
                    _ if op.uses_sampler_format() => Event::Sample,
                    _ if op.is_bvh() => Event::Bvh,
                    _ if returns => Event::Load,
                    _ => Event::Store,
                };
                let reads_late =
                    !target.since(Generation::Gfx7) && op.is(Props::STORES | Props::ATOMIC);
                (event, reads_late.then_some(Event::StoreRead))
            }
            _ if matches!(op, Op::SSendmsg | Op::SSendmsghalt) => (Event::Message, None),
            _ if matches!(op, Op::SSendmsgRtnB32 | Op::SSendmsgRtnB64) => (Event::Message, None),
            _ if matches!(op, Op::SBarrierSignalIsfirst | Op::SGetBarrierState) => {
                (Event::Scalar, None)
            }
            _ => return [None; 2],
        };
        [Some(first), second]
    }
}

/// The value that each counter must have dropped to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait([u8; 8]);

impl Wait {
    const UNLIMITED: u8 = u8::MAX;
    pub const NONE: Wait = Wait([Wait::UNLIMITED; 8]);

    /// Waits for everything on these counters.
    pub fn drain(counters: &[Counter], target: &Target) -> Wait {
        let mut wait = Wait::NONE;
        counters.iter().for_each(|counter| wait.limit(counter.on(target), 0));
        wait
    }

    #[inline]
    pub fn get(self, counter: Counter) -> Option<u8> {
        Some(self.0[counter as usize]).filter(|&count| count != Wait::UNLIMITED)
    }

    #[inline]
    pub fn limit(&mut self, counter: Counter, count: u8) {
        self.0[counter as usize] = self.0[counter as usize].min(count);
    }

    pub fn take(&mut self, counter: Counter) -> Option<u8> {
        self.get(counter).inspect(|_| self.0[counter as usize] = Wait::UNLIMITED)
    }

    #[inline]
    pub fn and(self, other: Wait) -> Wait {
        Wait(std::array::from_fn(|index| self.0[index].min(other.0[index])))
    }

    /// What the instruction waits for, if it does nothing else.
    pub fn of(inst: &Inst, target: &Target) -> Option<Wait> {
        let (mut wait, imm) = (Wait::NONE, inst.mods.imm());
        let mut limit = |counter: Counter, count: u16| {
            if count < counter.limit(target).into() {
                wait.limit(counter, count as u8);
            }
        };
        match inst.op {
            Op::SWaitcnt if !target.has_split_counters() => {
                let counts = Waitcnt::unpack(imm, target);
                limit(Counter::Load, counts.vm.into());
                limit(Counter::Export, counts.exp.into());
                limit(Counter::Ds, counts.lgkm.into());
            }
            Op::SWaitcntVscnt if inst.src(0).is_null() => limit(Counter::Store, imm),
            Op::SWaitLoadcntDscnt | Op::SWaitStorecntDscnt => {
                limit(
                    if inst.op == Op::SWaitLoadcntDscnt { Counter::Load } else { Counter::Store },
                    imm >> 8 & 63,
                );
                limit(Counter::Ds, imm & 63);
            }
            op => limit(Counter::ALL.into_iter().find(|counter| counter.op() == op)?, imm),
        }
        Some(wait)
    }

    /// Gives `emit` the fewest instructions that make this wait.
    pub fn instructions(mut self, target: &Target, mut emit: impl FnMut(Inst)) {
        if !target.has_split_counters() {
            let [vm, exp, lgkm] = [Counter::Load, Counter::Export, Counter::Ds]
                .map(|counter| self.0[counter as usize]);
            if vm & exp & lgkm != Wait::UNLIMITED {
                emit(Inst::with_imm(Op::SWaitcnt, Waitcnt { vm, exp, lgkm }.pack(target)));
            }
            if let Some(count) = self.get(Counter::Store) {
                emit(Inst::new(Op::SWaitcntVscnt, &[], &[Operand::NULL], Mods::Imm(count.into())));
            }
            return;
        }
        for (counter, op) in
            [(Counter::Load, Op::SWaitLoadcntDscnt), (Counter::Store, Op::SWaitStorecntDscnt)]
        {
            if let (Some(count), Some(ds)) = (self.get(counter), self.get(Counter::Ds)) {
                emit(Inst::with_imm(op, u16::from_be_bytes([count, ds])));
                self.take(counter);
                self.take(Counter::Ds);
            }
        }
        for counter in Counter::ALL {
            if let Some(count) = self.get(counter) {
                emit(Inst::with_imm(counter.op(), count.into()));
            }
        }
    }
}
