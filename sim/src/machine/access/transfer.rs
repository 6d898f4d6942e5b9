//! The data side of a memory instruction: how bytes move between registers and given places.

use rgcn_isa::{Format as Encoding, Inst, Operand, Target};

use super::Context;
use crate::machine::wave::Wave;
use crate::model::atomic::{Atomic, FloatAtomic};
use crate::model::bits::{mask, signed};
use crate::model::buffer::{ElementFormat, Numbering};
use crate::model::float::Format;
use crate::model::memory::Place;

/// Which part of a register holds a value narrower than a dword.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    Low,
    High,
}

impl Part {
    pub fn of(mnemonic: &str) -> Part {
        match mnemonic {
            _ if mnemonic.contains("d16_hi") => Part::High,
            _ if mnemonic.contains("d16") => Part::Low,
            _ => Part::Whole,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Transfer {
    Load { bytes: u32, is_signed: bool, part: Part },
    Store { bytes: u32, part: Part },
    Atomic { operation: Atomic, bytes: u32 },
    Formatted { format: ElementFormat, channels: u32, part: Part, is_store: bool },
}

/// The operation that a word of a mnemonic names, and its size in bytes.
pub fn atomic(word: &str) -> Option<(Atomic, u32)> {
    let (word, bytes, format) = match word.strip_suffix("_x2") {
        Some(word) => (word, 8, Format::Double),
        None => (word, 4, Format::Single),
    };
    let operation = match word {
        "swap" => Atomic::Swap,
        "cmpswap" | "fcmpswap" => Atomic::CompareSwap,
        "add" => Atomic::Add,
        "sub" => Atomic::Sub,
        "rsub" => Atomic::ReverseSub,
        "csub" | "sub_clamp" => Atomic::SaturatingSub,
        "cond_sub" | "cond_sub_u32" => Atomic::ConditionalSub,
        "smin" => Atomic::SignedMin,
        "smax" => Atomic::SignedMax,
        "umin" => Atomic::UnsignedMin,
        "umax" => Atomic::UnsignedMax,
        "and" => Atomic::And,
        "or" => Atomic::Or,
        "xor" => Atomic::Xor,
        "inc" => Atomic::Increment,
        "dec" => Atomic::Decrement,
        "fmin" => Atomic::Float(FloatAtomic::Min, format),
        "fmax" => Atomic::Float(FloatAtomic::Max, format),
        "add_f32" | "add_flt" => Atomic::Float(FloatAtomic::Add, format),
        "pk_add_f16" => Atomic::Float(FloatAtomic::Add, Format::Half),
        "pk_add_bf16" => Atomic::Float(FloatAtomic::Add, Format::Brain),
        _ => return None,
    };
    Some((operation, bytes))
}

/// One lane's registers for a transfer.
#[derive(Clone, Copy)]
pub struct Data {
    pub lane: usize,
    pub result: Operand,
    pub stored: Operand,
    /// What a compare-and-swap compares with.
    pub expected: Operand,
}

impl Data {
    /// The operands of a vector memory instruction, which has the compared value after the data.
    pub fn of(inst: &Inst, lane: usize, transfer: &Transfer) -> Data {
        let expected = match *transfer {
            Transfer::Atomic { operation: Atomic::CompareSwap, bytes } => {
                inst.src(0).dword(bytes / 4)
            }
            _ => Operand::OFF,
        };
        Data { lane, result: inst.def(0), stored: inst.src(0), expected }
    }
}

impl Transfer {
    /// For a buffer, flat, global or scratch instruction.
    pub fn new(inst: &Inst, target: &Target) -> Option<Transfer> {
        let (mnemonic, modifiers) = (inst.op.name(), inst.mods.memory());
        let (direction, rest) = mnemonic.split_once('_')?.1.split_once('_')?;
        let (part, is_store) = (Part::of(rest), direction == "store");
        if rest.ends_with("addtid") {
            return None;
        }
        if direction == "atomic" {
            return atomic(rest).map(|(operation, bytes)| Transfer::Atomic { operation, bytes });
        }
        let bytes = match rest.split('_').next()? {
            "format" => {
                let format = match inst.op.format() {
                    Encoding::Tbuffer => {
                        ElementFormat::from_code(modifiers.format.into(), Numbering::of(target))
                    }
                    _ => ElementFormat::OF_DESCRIPTOR,
                };
                return Some(Transfer::Formatted {
                    format,
                    channels: rest.rsplit('_').next()?.len() as u32,
                    part,
                    is_store,
                });
            }
            "byte" | "ubyte" | "sbyte" => 1,
            "short" | "ushort" | "sshort" => 2,
            "dword" => 4,
            size => 4 * size.strip_prefix("dwordx")?.parse::<u32>().ok()?,
        };
        let is_signed = rest.starts_with("sbyte") || rest.starts_with("sshort");
        Some(if is_store {
            Transfer::Store { bytes, part }
        } else {
            Transfer::Load { bytes, is_signed, part }
        })
    }

    pub fn writes_memory(&self) -> bool {
        !matches!(self, Transfer::Load { .. } | Transfer::Formatted { is_store: false, .. })
    }

    pub fn bytes(&self) -> u32 {
        match *self {
            Transfer::Load { bytes, .. }
            | Transfer::Store { bytes, .. }
            | Transfer::Atomic { bytes, .. } => bytes,
            Transfer::Formatted { format, .. } => format.widths.iter().sum::<u32>() / 8,
        }
    }

    /// Moves one lane's data. `locate(offset, bytes)` finds a part of it, unless out of range.
    pub fn apply(
        &self,
        data: Data,
        wave: &mut Wave,
        context: &mut Context,
        locate: impl Fn(u32, u32) -> Option<Place>,
    ) {
        let (lane, origin, memory) =
            (data.lane, wave.origin(context.site, data.lane), &mut context.world.memory);
        match *self {
            Transfer::Load { bytes, is_signed, part } => {
                let size = bytes.min(4);
                for index in 0..bytes.div_ceil(4) {
                    let value = locate(4 * index, size).map_or(0, |at| memory.load(at, size));
                    let value = if is_signed { signed(value, 8 * size) as u64 } else { value };
                    write_part(wave, data.result.dword(index), part, lane, value);
                }
            }
            Transfer::Store { bytes, part } => {
                let size = bytes.min(4);
                for index in 0..bytes.div_ceil(4) {
                    let value = wave.lane_dword(data.stored, index, lane)
                        >> if part == Part::High { 16 } else { 0 };
                    locate(4 * index, size)
                        .inspect(|&at| memory.store(at, size, value.into(), origin));
                }
            }
            Transfer::Atomic { operation, bytes } => {
                let value = |operand: Operand| {
                    if operand.is_off() { 0 } else { wave.lane_value(operand, 0, bytes / 4, lane) }
                };
                let old = locate(0, bytes).map_or(0, |at| {
                    let old = memory.load(at, bytes);
                    memory.store(
                        at,
                        bytes,
                        operation.apply(8 * bytes, old, value(data.stored), value(data.expected)),
                        origin,
                    );
                    old
                });
                if !data.result.is_off() {
                    wave.set_lane_value(data.result, 0, bytes / 4, lane, old);
                }
            }
            Transfer::Formatted { format, channels, part, is_store } => {
                let d16 = part != Part::Whole;
                let layout = ChannelLayout::new(part, &wave.target);
                for index in 0..channels {
                    let channel = format.channel(index as usize);
                    let at = channel.and_then(|channel| locate(channel.offset, channel.bytes));
                    match (channel, at) {
                        (Some(channel), Some(at)) if is_store => {
                            let value = layout.read(wave, data.stored, index, lane);
                            let packed =
                                format.pack(channel, memory.load(at, channel.bytes), value, d16);
                            memory.store(at, channel.bytes, packed, origin);
                        }
                        _ if is_store => {}
                        (Some(channel), _) => {
                            let bytes = at.map_or(0, |at| memory.load(at, channel.bytes));
                            layout.write(
                                wave,
                                data.result,
                                index,
                                lane,
                                format.unpack(channel, bytes, d16),
                            );
                        }
                        (None, _) => layout.write(
                            wave,
                            data.result,
                            index,
                            lane,
                            format.missing(index as usize, d16),
                        ),
                    }
                }
            }
        }
    }
}

fn write_part(wave: &mut Wave, register: Operand, part: Part, lane: usize, value: u64) {
    if part == Part::Whole {
        return wave.set_lane_value(register, 0, 1, lane, value);
    }
    if !wave.target.d16_loads_preserve() {
        wave.set_lane_value(register, 0, 1, lane, 0);
    }
    wave.set_lane_half(register, (part == Part::High).into(), lane, value);
}

/// How the channels of a texel or a formatted element lie in registers.
#[derive(Clone, Copy)]
pub struct ChannelLayout {
    /// Halves of a register for each channel, and the half that the first starts in.
    stride: u32,
    first: u32,
    bits: u32,
}

impl ChannelLayout {
    pub fn new(part: Part, target: &Target) -> Self {
        let stride = if part == Part::Whole || target.has_unpacked_d16() { 2 } else { 1 };
        ChannelLayout {
            stride,
            first: (part == Part::High).into(),
            bits: if part == Part::Whole { 32 } else { 16 },
        }
    }

    pub fn read(self, wave: &Wave, range: Operand, channel: u32, lane: usize) -> u64 {
        match self.stride {
            2 => wave.lane_value(range, channel, 1, lane) & mask(self.bits),
            _ => wave.lane_half(range, self.first + channel, lane),
        }
    }

    pub fn write(self, wave: &mut Wave, range: Operand, channel: u32, lane: usize, value: u64) {
        match self.stride {
            2 => wave.set_lane_value(range, channel, 1, lane, value & mask(self.bits)),
            _ => wave.set_lane_half(range, self.first + channel, lane, value),
        }
    }
}
