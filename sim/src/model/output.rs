//! What a wave puts out other than through memory: exports, messages and returned registers.

use std::fmt;

use super::lanes::PerLane;

/// The bits of an export instruction that the rest of the pipeline acts on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExportFlags {
    pub done: bool,
    pub valid_mask: bool,
    /// Each of the two channels holds a pair of 16-bit values.
    pub compressed: bool,
}

/// Where a dword leaves a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Port {
    /// Targets are numbered as in the instruction: colours from 0, positions from 12,
    /// parameters from 32.
    Export {
        target: u8,
        channel: u8,
        flags: ExportFlags,
    },
    /// The end of a pixel shader's exports, which the pipeline waits for even if no pixel is left.
    Done,
    /// A message with this immediate. Its value is m0.
    Message(u16),
    ReturnedSgpr(u16),
    ReturnedVgpr(u16),
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Port::Export { target, channel, flags } => {
                write!(f, "channel {channel} of export ")?;
                match target {
                    0..8 => write!(f, "mrt{target}")?,
                    8 => write!(f, "mrtz")?,
                    12..17 => write!(f, "pos{}", target - 12)?,
                    20 => write!(f, "prim")?,
                    32.. => write!(f, "param{}", target - 32)?,
                    _ => write!(f, "target {target}")?,
                }
                let names =
                    [(flags.done, "done"), (flags.compressed, "compr"), (flags.valid_mask, "vm")];
                names.iter().filter(|name| name.0).try_for_each(|name| write!(f, " {}", name.1))
            }
            Port::Done => write!(f, "an export with done"),
            Port::Message(message) => write!(f, "m0 of message {message:#x}"),
            Port::ReturnedSgpr(register) => write!(f, "returned s{register}"),
            Port::ReturnedVgpr(register) => write!(f, "returned v{register}"),
        }
    }
}

/// One dword from each of some lanes. A scalar comes from lane 0.
#[derive(Clone, Debug)]
pub struct Output {
    /// Which wave of the launch, counting through its workgroups.
    pub wave: usize,
    pub port: Port,
    pub lanes: u64,
    pub values: PerLane<u32>,
    /// The lanes in which the IR leaves the low half, and the high half, open.
    pub(crate) undefined: [u64; 2],
    /// The index or the address of the instruction.
    pub(crate) site: u32,
}

/// The channels that an export's enable bits select.
pub(crate) fn exported_channels(enable: u32, compressed: bool) -> impl Iterator<Item = u8> {
    let selects = move |channel: u8| if compressed { 3 << (2 * channel) } else { 1 << channel };
    (0..4).filter(move |&channel| enable & 15 & selects(channel) != 0)
}
