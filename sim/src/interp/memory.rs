//! Loads, stores and atomics through pointers, and the bookkeeping behind every access.
//!
//! The lanes of a wave need not see each other's writes in any order until something synchronises
//! them. What two of them race for is undefined.

use rgcn_frontend::{Access, AtomicOp, EntityRef, Flags, FunctionId, Intrinsic, ParamFlags, Type};

use super::address::{Address, Addresses};
use super::operation::{Evaluated, Operation};
use super::pointer::is_movable_pointer;
use super::scout::Source;
use super::shape::{Leaf, format_of, integers, recut};
use super::word::{Word, Words, gather};
use super::{Interpreter, Layout, Run, Stop};
use crate::launch::{KERNEL_ARGUMENTS, KernelArguments};
use crate::model::atomic::{Atomic, FloatAtomic};
use crate::model::bits::{field, mask};
use crate::model::float::Format;
use crate::model::lanes::{self};
use crate::model::memory::{Memory, PRIVATE_APERTURE, Place, SHARED_APERTURE, Space};

/// In a cell's record of writers: no lane, and more than one.
const NOBODY: u8 = 0xff;
const SEVERAL: u8 = 0xfe;

pub fn atomic_of(op: AtomicOp, format: Option<Format>) -> Atomic {
    let float = |operation| Atomic::Float(operation, format.unwrap_or(Format::Single));
    match op {
        AtomicOp::Swap => Atomic::Swap,
        AtomicOp::CmpSwap => Atomic::CompareSwap,
        AtomicOp::Add => Atomic::Add,
        AtomicOp::Sub => Atomic::Sub,
        AtomicOp::And => Atomic::And,
        AtomicOp::Nand => Atomic::Nand,
        AtomicOp::Or => Atomic::Or,
        AtomicOp::Xor => Atomic::Xor,
        AtomicOp::SMax => Atomic::SignedMax,
        AtomicOp::SMin => Atomic::SignedMin,
        AtomicOp::UMax => Atomic::UnsignedMax,
        AtomicOp::UMin => Atomic::UnsignedMin,
        AtomicOp::Inc => Atomic::Increment,
        AtomicOp::Dec => Atomic::Decrement,
        AtomicOp::CondSub => Atomic::ConditionalSub,
        AtomicOp::SubSat => Atomic::SaturatingSub,
        AtomicOp::FAdd => float(FloatAtomic::Add),
        AtomicOp::FSub => float(FloatAtomic::Sub),
        AtomicOp::FMax => float(FloatAtomic::Max),
        AtomicOp::FMin => float(FloatAtomic::Min),
        AtomicOp::FMaximum => float(FloatAtomic::Maximum),
        AtomicOp::FMinimum => float(FloatAtomic::Minimum),
    }
}

/// The leaves by which a value is moved to and from memory: its own, unless they split bytes.
fn transferred(leaves: &[Leaf]) -> std::borrow::Cow<'_, [Leaf]> {
    match leaves.last() {
        Some(last) if leaves.iter().any(|leaf| leaf.offset % 8 != 0) => {
            integers((last.offset + u64::from(last.bits)).div_ceil(8) as usize, 8).into()
        }
        _ => leaves.into(),
    }
}

impl Interpreter<'_> {
    pub(super) fn kernel_argument(&self, id: FunctionId, position: usize, run: &mut Run) -> Words {
        let (function, memory) = (&self.module[id], &mut run.world.memory);
        let address = KERNEL_ARGUMENTS
            + KernelArguments::of(function, &self.module.types, &self.target).offsets[position];
        if function.params[position].flags.contains(ParamFlags::BYREF) {
            return Word::splat(address).alone();
        }
        let leaves = self.shapes.of(function.params[position].ty);
        let parts = transferred(leaves);
        let load = |leaf: &Leaf| {
            Word::splat(
                memory.load(Place::global(address + leaf.offset / 8), leaf.bytes())
                    & mask(leaf.bits),
            )
        };
        recut(&gather(parts.iter().map(load)), &parts, leaves)
    }
}

impl Operation<'_, '_, '_> {
    /// Reads up to 8 bytes, which become byte `byte` and on of the result.
    pub fn read(&mut self, at: Place, bytes: u32, byte: usize, lane: usize) -> Option<u64> {
        let is_invariant = self.inst.flags.intersects(Flags::INVARIANT)
            || !self.inst.effects().contains(rgcn_frontend::Effects::READS);
        let starts_undefined = at.space() != Space::Global && Layout::is_movable(at);
        let (inventor, epoch, roles, value) =
            (self.run.inventor, self.run.epoch, &self.analysis.roles, self.value);
        let mut result = Some(0);
        for piece in at.pieces(bytes) {
            let invent = || match &inventor {
                Some(inventor) if !starts_undefined => inventor.pinned(
                    piece.dword,
                    inventor.invent(piece.dword.key(), roles, value, byte + piece.done as usize),
                ),
                _ => Memory::background(piece.dword),
            };
            let cell = self.run.world.memory.cell_or(piece.dword, invent);
            let written = cell.written & piece.byte_mask();
            let is_foreign =
                |index: u32| ![NOBODY, SEVERAL, lane as u8].contains(&cell.writers[index as usize]);
            let is_racy = written != 0
                && (is_invariant
                    || (cell.epoch == epoch
                        && (piece.start..piece.start + piece.bytes).any(is_foreign)));
            let is_defined = cell.undefined & piece.byte_mask() == 0
                && !is_racy
                && (!starts_undefined || written == piece.byte_mask());
            result = result.filter(|_| is_defined).map(|bits| bits | piece.read(cell.value));
        }
        result
    }

    /// Writes up to 8 bytes. Atomic writes take effect in the order of the lanes.
    pub fn write(
        &mut self,
        at: Place,
        bytes: u32,
        value: Option<u64>,
        lane: usize,
        is_atomic: bool,
    ) {
        let (origin, epoch) = (self.origin(lane), self.run.epoch);
        match at.space() {
            Space::Lds => self.wave.released.lds = false,
            Space::Private => {}
            _ => self.wave.released.global = false,
        }
        for piece in at.pieces(bytes) {
            let cell = self.run.world.memory.cell(piece.dword);
            if cell.epoch != epoch {
                (cell.epoch, cell.writers) = (epoch, [NOBODY; 4]);
            }
            let new = piece.write(cell.value, value.unwrap_or(0));
            for index in piece.start..piece.start + piece.bytes {
                let (writer, bit) = (&mut cell.writers[index as usize], 1 << index);
                let is_contested =
                    ![NOBODY, lane as u8].contains(writer) && (!is_atomic || *writer == SEVERAL);
                let differs =
                    field((new ^ cell.value).into(), index, 8) != 0 || cell.undefined & bit != 0;
                cell.undefined = if value.is_none() || (is_contested && differs) {
                    cell.undefined | bit
                } else {
                    cell.undefined & !bit
                };
                *writer = match () {
                    () if is_contested => SEVERAL,
                    () if is_atomic => NOBODY,
                    () => lane as u8,
                };
            }
            (cell.value, cell.origin) = (new, origin);
            cell.written |= piece.byte_mask();
        }
    }

    pub fn load_value(&mut self, ty: Type, addresses: &Addresses) -> Words {
        let leaves = self.leaves(ty);
        let parts = transferred(leaves);
        let words = gather(parts.iter().map(|leaf| {
            let offset = (leaf.offset / 8) as u32;
            let scout =
                self.run.scout.as_ref().and_then(|scout| scout.lane(self.wave.index, self.lanes));
            let source = scout.and_then(|lane| {
                let place = addresses[lane].part(offset, leaf.bytes())?;
                (place.space() == Space::Global).then_some(Source {
                    lane,
                    place,
                    bytes: leaf.bytes(),
                })
            });
            let word =
                Word::build(self.lanes, |lane| match addresses[lane].part(offset, leaf.bytes()) {
                    // An integer that is not whole bytes must have been stored as one.
                    Some(at) => self
                        .read(at, leaf.bytes(), offset as usize, lane)
                        .filter(|&bits| bits <= mask(leaf.bits)),
                    None => matches!(addresses[lane], Address::Buffer(..)).then_some(0),
                });
            Word { source, ..word }
        }));
        recut(&words, &parts, leaves)
    }

    pub fn store_value(&mut self, operand: usize, addresses: &Addresses, lanes: u64) {
        self.store_words(
            self.operand_type(operand),
            &self.arguments[operand].clone(),
            addresses,
            lanes,
        );
    }

    pub fn store_words(&mut self, ty: Type, words: &Words, addresses: &Addresses, lanes: u64) {
        let leaves = self.leaves(ty);
        let parts = transferred(leaves);
        let has_padding = parts.len() != leaves.len()
            && leaves.iter().map(|leaf| leaf.bits).sum::<u32>() % 8 != 0;
        for (index, (leaf, word)) in parts.iter().zip(recut(words, leaves, &parts)).enumerate() {
            let is_padded = has_padding && index + 1 == parts.len();
            for lane in lanes::each(lanes) {
                let Some(at) = addresses[lane].part((leaf.offset / 8) as u32, leaf.bytes()) else {
                    continue;
                };
                let escapes = |&bits: &u64| {
                    !Layout::is_movable(at)
                        && leaf.space.is_some_and(|space| is_movable_pointer(space, bits))
                };
                let value = word.get(lane).filter(|bits| !escapes(bits) && !is_padded);
                self.write(at, leaf.bytes(), value, lane, false);
            }
        }
    }

    pub fn load(&mut self, access: Access) -> Evaluated {
        let size = self.types().store_size(self.inst.ty);
        let addresses = self.addresses(0, self.lanes, access.align(), |_| size)?;
        if access.is_atomic() {
            self.synchronise();
        }
        Ok(self.load_value(self.inst.ty, &addresses))
    }

    pub fn store(&mut self, access: Access) -> Evaluated {
        let (size, lanes) = (self.types().store_size(self.operand_type(1)), self.writers(0));
        let addresses = self.addresses(0, lanes, access.align(), |_| size)?;
        self.store_value(1, &addresses, lanes);
        Ok(Words::new())
    }

    /// Either arm of a branch may run first, which shows in what their atomics return.
    fn note_turn(&mut self, at: Place, lanes: u64) {
        let is_read = self.analysis.last_use[self.value.index()] != Some(self.value);
        if is_read
            && let Some((other, others)) =
                self.run.last_atomics.insert((self.wave.index, at), (self.value, lanes))
        {
            self.run.order_was_open |= other != self.value && others & lanes == 0;
        }
    }

    /// Applies an atomic in each of `lanes`, lowest first, and gives the old values.
    pub fn update(
        &mut self,
        op: AtomicOp,
        addresses: &Addresses,
        lanes: u64,
        data: usize,
        expected: Option<usize>,
    ) -> Evaluated {
        let ty = self.operand_type(data);
        let (atomic, bits) = (atomic_of(op, format_of(self.types(), ty)), self.types().bits(ty));
        if bits > 64 {
            return self.unsupported("an atomic of more than 64 bits");
        }
        let (operand, expected) = (
            self.cut(data, 64),
            expected.map_or(Word::splat(0).alone(), |operand| self.cut(operand, 64)),
        );
        let old = Word::build(lanes, |lane| {
            let Some(at) = addresses[lane].part(0, bits / 8) else { return Some(0) };
            self.note_turn(at, lanes);
            let old = self.read(at, bits / 8, 0, lane);
            let known_old = if op == AtomicOp::Swap { Some(0) } else { old };
            let new = known_old.zip(operand[0].get(lane)).zip(expected[0].get(lane));
            self.write(
                at,
                bits / 8,
                new.map(|((old, operand), expected)| atomic.apply(bits, old, operand, expected)),
                lane,
                true,
            );
            old
        });
        Ok(recut(&old.alone(), &integers(1, 64), self.leaves(ty)))
    }

    pub fn read_modify_write(&mut self, op: AtomicOp, access: Access) -> Evaluated {
        let (size, lanes) = (self.types().store_size(self.inst.ty), self.writers(0));
        let addresses = self.addresses(0, lanes, access.align(), |_| size)?;
        self.update(op, &addresses, lanes, 1, None)
    }

    pub fn compare_exchange(&mut self, access: Access) -> Evaluated {
        let (size, lanes) = (self.types().store_size(self.operand_type(1)), self.writers(0));
        let addresses = self.addresses(0, lanes, access.align(), |_| size)?;
        let mut result = self.update(AtomicOp::CmpSwap, &addresses, lanes, 2, Some(1))?;
        result.extend(
            Word::build(lanes, |lane| {
                Some((result[0].get(lane)? == self.word(1).get(lane)?).into())
            })
            .alone(),
        );
        Ok(result)
    }

    fn copy_or_fill(&mut self, is_fill: bool) -> Evaluated {
        const MOST_BYTES: u64 = 1 << 16;
        let (lanes, lengths) = (self.writers(0), self.word(2).clone());
        if lanes::each(lanes).any(|lane| lengths.get(lane).is_none_or(|length| length > MOST_BYTES))
        {
            return self.undefined("a copy or a fill that is too long");
        }
        let (lanes, [to_align, from_align]) =
            (lengths.truth(lanes), self.function.copy_alignments(self.value));
        let targets = self.addresses(0, lanes, to_align.max(1), |lane| lengths.bits[lane])?;
        let sources = if is_fill {
            targets
        } else {
            self.addresses(1, lanes, from_align.max(1), |lane| lengths.bits[lane])?
        };
        for lane in lanes::each(lanes) {
            let length = lengths.bits[lane] as u32;
            self.run.budget =
                self.run.budget.checked_sub((length / 64).into()).ok_or(Stop::TooLong)?;
            let mut byte = |offset| {
                if is_fill {
                    self.word(1).get(lane)
                } else {
                    self.read(sources[lane].part(offset, 1)?, 1, 0, lane)
                }
            };
            let bytes: Vec<Option<u64>> = (0..length).map(&mut byte).collect();
            for (offset, byte) in (0..).zip(bytes) {
                targets[lane].part(offset, 1).inspect(|&at| self.write(at, 1, byte, lane, false));
            }
        }
        Ok(Words::new())
    }

    /// A copy, for a callee to change, of what an operand points to.
    pub fn copy_by_value(&mut self, operand: usize, size: u64) -> Evaluated {
        let sources = self.addresses(operand, self.lanes, 1, |_| size)?;
        let copy = self.new_alloca(size, self.operand_type(operand))?;
        for lane in lanes::each(self.lanes) {
            let target = Place::private(self.thread(lane), copy[0].bits[lane] as u32);
            for offset in 0..size as u32 {
                let byte = sources[lane].part(offset, 1).and_then(|at| self.read(at, 1, 0, lane));
                self.write(target.plus(offset.into()), 1, byte, lane, false);
            }
        }
        Ok(copy)
    }

    pub fn memory_intrinsic(&mut self, intrinsic: Intrinsic) -> Option<Evaluated> {
        use Intrinsic::*;
        let is_in = |aperture: u64| {
            self.integers(&|address, _, _| Some((address as u64 >> 32 << 32 == aperture).into()))
        };
        Some(match intrinsic {
            IsShared => is_in(SHARED_APERTURE),
            IsPrivate => is_in(PRIVATE_APERTURE),
            MemCpy | MemCpyInline | MemMove => self.copy_or_fill(false),
            MemSet | MemSetInline => self.copy_or_fill(true),
            MakeBufferRsrc => Ok(self.make_descriptor()),
            SBufferLoad => Ok(self.scalar_buffer_load()),
            _ => return None,
        })
    }
}
