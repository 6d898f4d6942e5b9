//! Wait counters: no register may be touched while an operation that uses it may be in flight.

use rgcn_isa::{Format, Generation, Op, Operand, Props, Target};

use super::register_name;
use crate::machine::step::{Step, fills_lds};
use crate::machine::wave::Wave;
use crate::machine::{Problem, Program};
use crate::model::lanes;
use crate::model::memory::SHARED_APERTURE;
use crate::model::waitcnt::{AtBarrier, Counter, Thresholds};

/// Operations that complete in order among themselves, unless [`Stream::is_ordered`] says not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Load,
    Sample,
    Store,
    Lds,
    Gds,
    Scalar,
    Message,
    /// The two halves of a flat access before gfx10.
    FlatMemory,
    FlatLds,
    /// Those that have yet to read their registers.
    Position,
    Parameter,
    Colour,
    GdsData,
    StoreData,
    ParameterLoad,
}

use Stream::*;

const STREAMS: usize = ParameterLoad as usize + 1;

impl Stream {
    fn counter(self, target: &Target) -> Counter {
        match self {
            Load | FlatMemory => Counter::Load,
            Sample => Counter::Sample,
            Store => Counter::Store,
            Scalar | Message if target.has_split_counters() => Counter::Scalar,
            Lds | Gds | FlatLds | Scalar | Message => Counter::Lds,
            Position | Parameter | Colour | GdsData | StoreData | ParameterLoad => Counter::Export,
        }
    }

    fn is_ordered(self) -> bool {
        !matches!(self, Scalar | Message | FlatMemory | FlatLds)
    }
}

/// Registers that an operation in flight will write, or has yet to read.
struct Pending {
    stream: Stream,
    /// How many operations of the stream must complete to free them.
    number: u64,
    registers: Operand,
    lanes: u64,
    is_write: bool,
    format: Format,
    samples: bool,
    cause: u32,
}

pub struct Waits {
    issued: [u64; STREAMS],
    completed: [u64; STREAMS],
    /// Each stream that has been used, with its last instruction.
    latest: [Option<(Stream, u32)>; STREAMS],
    pending: Vec<Pending>,
    /// The number in its stream and the offset of the last store to each memory.
    last_stores: AtBarrier<(u64, u32)>,
    /// The same for the last load to LDS.
    last_fill: (u64, u32),
    /// Whether the instruction before added to the export counter.
    was_export_counted: bool,
    /// For each register, how many entries of `pending` name it.
    busy: Box<[u32; Operand::INDICES]>,
}

impl Default for Waits {
    fn default() -> Self {
        let (issued, completed, latest, pending, last_stores) = Default::default();
        Waits {
            issued,
            completed,
            latest,
            pending,
            last_stores,
            last_fill: (0, 0),
            was_export_counted: false,
            busy: Box::new([0; Operand::INDICES]),
        }
    }
}

fn uses_sampler(op: Op) -> bool {
    op.is(Props::SAMPLES) || op == Op::ImageMsaaLoad
}

/// The streams on which an instruction counts until its result has arrived.
fn result_streams(step: &Step, target: &Target) -> &'static [Stream] {
    let (op, returns) = (step.op(), !step.inst.defs().is_empty() || fills_lds(&step.inst));
    let stores = (op.is(Props::STORES | Props::ATOMIC) && !returns)
        || op == Op::GlobalWb
        || op == Op::GlobalWbinv;
    let is_store = stores && target.has_store_counter();
    match op.format() {
        Format::Smem if returns => &[Scalar],
        Format::Ds if op == Op::DsNop => &[],
        Format::Ds if step.inst.mods.ds().gds => &[Gds],
        Format::Ds => &[Lds],
        Format::Ldsdir => &[ParameterLoad],
        Format::Flat if !target.since(Generation::Gfx10) => &[FlatMemory, FlatLds],
        Format::Flat if is_store => &[Store, Lds],
        Format::Flat => &[Load, Lds],
        _ if op.is_vmem() && is_store => &[Store],
        _ if op.is_vmem()
            && !returns
            && !stores
            && op != Op::GlobalInv
            && !op.is(Props::SAMPLES) =>
        {
            &[]
        }
        Format::Image if uses_sampler(op) && target.has_split_counters() => &[Sample],
        _ if op.is_vmem() => &[Load],
        _ if matches!(
            op,
            Op::SSendmsg | Op::SSendmsghalt | Op::SSendmsgRtnB32 | Op::SSendmsgRtnB64
        ) =>
        {
            &[Message]
        }
        _ => &[],
    }
}

/// Whether no lane of a flat access goes to LDS, so that it completes in order.
fn is_all_global(step: &Step, wave: &Wave) -> bool {
    let high_half = |lane| u64::from(wave.lane_dword(step.inst.src(1), 1, lane)) << 32;
    lanes::each(wave.exec()).all(|lane| high_half(lane) != SHARED_APERTURE)
}

/// The stream on which an instruction counts until it has read its data, if it reads that late.
fn data_stream(step: &Step, target: &Target) -> Option<Stream> {
    let op = step.op();
    match op.format() {
        Format::Export => Some(match step.inst.mods.export().target {
            12..=20 => Position,
            32.. => Parameter,
            _ => Colour,
        }),
        Format::Ds if step.inst.mods.ds().gds => Some(GdsData),
        _ if op.is_vmem()
            && op.is(Props::STORES | Props::ATOMIC)
            && target.generation() == Generation::Gfx6 =>
        {
            Some(StoreData)
        }
        _ => None,
    }
}

impl Waits {
    /// The last instruction of a stream, if any of it may be in flight.
    pub fn in_flight(&self, stream: Stream) -> Option<u32> {
        let index = stream as usize;
        self.latest[index]
            .filter(|_| self.completed[index] < self.issued[index])
            .map(|latest| latest.1)
    }

    /// A store to each memory that may still be in flight.
    pub fn open_stores(&self) -> AtBarrier<Option<u32>> {
        let open = |(number, cause): (u64, u32), stream: Stream| {
            (number > self.completed[stream as usize]).then_some(cause)
        };
        AtBarrier {
            lds: open(self.last_stores.lds, Lds),
            global: open(self.last_stores.global, Store),
        }
    }

    pub fn check(&mut self, step: &Step, wave: &Wave, program: &Program) -> Result<(), Problem> {
        let target = &wave.target;
        if let Some(thresholds) = Thresholds::of(&step.inst, target) {
            self.wait(thresholds, target);
        }
        if self.was_export_counted {
            self.wait(Thresholds::FULL_EXPORT_COUNTER, target);
        }
        self.was_export_counted = matches!(step.op().format(), Format::Export | Format::Ldsdir)
            || data_stream(step, target).is_some();
        self.check_drained(step, target, program)?;

        let streams = match result_streams(step, target) {
            [FlatMemory, _] if is_all_global(step, wave) => &[Load],
            streams => streams,
        };
        let touches_all_lanes =
            !step.op().reads_exec() || step.inst.mods.is_dpp() || target.since(Generation::Gfx11);
        let lanes = if touches_all_lanes { u64::MAX } else { wave.exec() };
        let reads = step.read_registers().map(|index| (index, false));
        for (index, is_write) in reads.chain(step.written_registers().map(|index| (index, true))) {
            if self.busy[index] == 0 {
                continue;
            }
            // Loads of one kind write their results in the order of their issue.
            let stays_in_order = |pending: &Pending| match pending.stream {
                Lds => streams == [Lds] && pending.format == Format::Ds,
                Load => {
                    streams == [Load]
                        && pending.samples == uses_sampler(step.op())
                        && !target.has_split_counters()
                }
                _ => false,
            };
            let conflict = self.pending.iter().find(|pending| {
                let is_ordered =
                    if pending.is_write { is_write && stays_in_order(pending) } else { !is_write };
                let shares_lanes = pending.lanes & lanes != 0 || !pending.registers.is_vgpr();
                pending.registers.indices().contains(&index) && shares_lanes && !is_ordered
            });
            if let Some(pending) = conflict {
                let (verb, register) =
                    (if is_write { "overwrites" } else { "reads" }, register_name(index));
                return Problem::rule(format!(
                    "missing wait: it {verb} {register} before a wait on {} for\n  {}",
                    pending.stream.counter(target).name(target),
                    program.describe(pending.cause)
                ));
            }
        }

        for &stream in streams {
            self.issue(stream, step, wave.exec(), step.inst.defs(), true);
        }
        if fills_lds(&step.inst) {
            self.last_fill = (self.issued[Load as usize], step.offset);
        }
        // A buffer store may be a spill, which no fence orders.
        let may_be_private = step.op().format() == Format::Scratch
            || (step.op().format() == Format::Buffer && program.resources.scratch_bytes > 0);
        match streams {
            _ if !step.op().is(Props::STORES | Props::ATOMIC) || may_be_private => {}
            [Lds] => self.last_stores.lds = (self.issued[Lds as usize], step.offset),
            [Store] => self.last_stores.global = (self.issued[Store as usize], step.offset),
            _ => {}
        }
        match data_stream(step, target) {
            Some(StoreData) => {
                self.issue(StoreData, step, wave.exec(), &step.inst.uses()[..1], false)
            }
            Some(stream) => {
                let registers: Vec<Operand> = step
                    .reads
                    .iter()
                    .copied()
                    .filter(|read| read.is_vgpr())
                    .chain([target.exec()])
                    .collect();
                self.issue(stream, step, wave.exec(), &registers, false);
            }
            None => {}
        }
        Ok(())
    }

    fn issue(
        &mut self,
        stream: Stream,
        step: &Step,
        lanes: u64,
        operands: &[Operand],
        is_write: bool,
    ) {
        self.issued[stream as usize] += 1;
        self.latest[stream as usize] = Some((stream, step.offset));
        let (number, format, samples) =
            (self.issued[stream as usize], step.op().format(), uses_sampler(step.op()));
        for &registers in operands.iter().filter(|operand| operand.is_register()) {
            registers.indices().for_each(|index| self.busy[index] += 1);
            self.pending.push(Pending {
                stream,
                number,
                registers,
                lanes,
                is_write,
                format,
                samples,
                cause: step.offset,
            });
        }
    }

    /// An operation is known to be complete if so many of its stream came after it that the
    /// counter could not be this low otherwise.
    fn wait(&mut self, thresholds: Thresholds, target: &Target) {
        for &(stream, _) in self.latest.iter().flatten() {
            let index = stream as usize;
            match thresholds.get(stream.counter(target)) {
                Some(allowed) if allowed == 0 || stream.is_ordered() => {
                    self.completed[index] = self.completed[index]
                        .max(self.issued[index].saturating_sub(allowed.into()));
                }
                _ => {}
            }
        }
        self.pending.retain(|pending| {
            let is_done = pending.number <= self.completed[pending.stream as usize];
            if is_done {
                pending.registers.indices().for_each(|index| self.busy[index] -= 1);
            }
            !is_done
        });
    }

    /// Some instructions need whole counters at zero.
    fn check_drained(
        &self,
        step: &Step,
        target: &Target,
        program: &Program,
    ) -> Result<(), Problem> {
        if step.op().is_ds()
            && step.op().accesses_memory()
            && self.last_fill.0 > self.completed[Load as usize]
        {
            let cause = program.describe(self.last_fill.1);
            return Problem::rule(format!("missing wait: LDS is still being filled by\n  {cause}"));
        }
        let is_geometry_done = step.inst.mods.imm() & 15 == 3 && !target.since(Generation::Gfx11);
        let (streams, what): (&[Stream], _) = match step.op() {
            Op::SBarrier if !target.since(Generation::Gfx10) => {
                (&[Load, Lds, Gds, FlatMemory], "a barrier")
            }
            Op::SSendmsg if is_geometry_done => (&[Load], "the end of a geometry shader"),
            Op::BufferWbinvl1
            | Op::BufferWbinvl1Sc
            | Op::BufferWbinvl1Vol
            | Op::BufferGl0Inv
            | Op::BufferGl1Inv => (&[Load, FlatMemory], "a cache invalidation"),
            _ => return Ok(()),
        };
        match streams.iter().find_map(|&stream| self.in_flight(stream)) {
            Some(cause) => Problem::rule(format!(
                "missing wait: {what} must wait for\n  {}",
                program.describe(cause)
            )),
            None => Ok(()),
        }
    }

    pub fn leave(&self, program: &Program) -> Result<(), Problem> {
        match self.pending.iter().find(|pending| pending.is_write) {
            Some(pending) => Problem::rule(format!(
                "missing wait: it returns before the result of\n  {}",
                program.describe(pending.cause)
            )),
            None => Ok(()),
        }
    }
}
