//! What a wait instruction waits for.

use rgcn_isa::{Format, Generation, Inst, Op, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Load,
    Sample,
    Store,
    /// Before gfx12 it counts scalar loads and messages too.
    Lds,
    Scalar,
    Export,
}

impl Counter {
    pub fn name(self, target: &Target) -> &'static str {
        let names = match target.has_split_counters() {
            true => ["loadcnt", "samplecnt", "storecnt", "dscnt", "kmcnt", "expcnt"],
            false => ["vmcnt", "vmcnt", "vscnt", "lgkmcnt", "lgkmcnt", "expcnt"],
        };
        names[self as usize]
    }
}

/// For each counter, how many operations may still be in flight afterwards.
#[derive(Clone, Copy, Debug, Default)]
pub struct Thresholds([Option<u16>; 6]);

impl Thresholds {
    /// The wave stalls rather than count past seven, and LLVM relies on that.
    pub const FULL_EXPORT_COUNTER: Self = Thresholds([None, None, None, None, None, Some(7)]);
    pub fn get(self, counter: Counter) -> Option<u16> {
        self.0[counter as usize]
    }

    /// A field's largest value means no wait.
    fn with(mut self, counter: Counter, field: u16, largest: u16) -> Self {
        self.0[counter as usize] = Some(field & largest).filter(|&count| count != largest);
        self
    }

    /// From the immediate of `s_waitcnt`.
    pub fn combined(bits: u16, target: &Target) -> Self {
        let none = Thresholds::default();
        if target.since(Generation::Gfx11) {
            return none.with(Counter::Export, bits, 7).with(Counter::Lds, bits >> 4, 63).with(
                Counter::Load,
                bits >> 10,
                63,
            );
        }
        let most_loads = if target.since(Generation::Gfx9) { 63 } else { 15 };
        none.with(Counter::Load, bits & 15 | bits >> 14 << 4, most_loads)
            .with(Counter::Export, bits >> 4, 7)
            .with(Counter::Lds, bits >> 8, if target.since(Generation::Gfx10) { 63 } else { 15 })
    }

    pub fn of(inst: &Inst, target: &Target) -> Option<Self> {
        let (none, bits) = (Thresholds::default(), inst.mods.imm());
        Some(match inst.op {
            Op::SWaitcnt => Self::combined(bits, target),
            Op::SWaitIdle => Thresholds([Some(0); 6]),
            Op::SWaitcntVmcnt | Op::SWaitLoadcnt => none.with(Counter::Load, bits, 63),
            Op::SWaitcntVscnt | Op::SWaitStorecnt => none.with(Counter::Store, bits, 63),
            Op::SWaitcntLgkmcnt | Op::SWaitDscnt => none.with(Counter::Lds, bits, 63),
            Op::SWaitcntExpcnt | Op::SWaitExpcnt => none.with(Counter::Export, bits, 7),
            Op::SWaitSamplecnt => none.with(Counter::Sample, bits, 63),
            Op::SWaitKmcnt => none.with(Counter::Scalar, bits, 31),
            Op::SWaitLoadcntDscnt => {
                none.with(Counter::Lds, bits, 63).with(Counter::Load, bits >> 8, 63)
            }
            Op::SWaitStorecntDscnt => {
                none.with(Counter::Lds, bits, 63).with(Counter::Store, bits >> 8, 63)
            }
            op if op.format() == Format::Vinterp => {
                none.with(Counter::Export, inst.mods.interp().wait.into(), 7)
            }
            _ => return None,
        })
    }
}

/// For one barrier, something about the wave's earlier stores to LDS and to global memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AtBarrier<T> {
    pub lds: T,
    pub global: T,
}
