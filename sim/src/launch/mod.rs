//! How a wave is started: from what the object declares and, for a shader or a callable function,
//! from the IR's signature.

mod declared;
mod kernel;
mod shader;

use rgcn_frontend::{CallConv, Function, ParamFlags, Types};
use rgcn_isa::{Os, Target};

use crate::machine::SCRATCH_BASE;
use crate::model::lanes::PerLane;
pub use declared::{Declared, LaunchError};
pub use kernel::{Grid, Kernel};
pub use shader::{Shader, result_ports};

pub const KERNEL_ARGUMENTS: u64 = 0x7e00_0001_0000;
pub const DISPATCH_PACKET: u64 = 0x7e00_0002_0000;
pub const QUEUE: u64 = 0x7e00_0003_0000;
pub const DISPATCH_ID: u64 = 0x1234_5678_9abc;
const DRIVER_TABLE: u64 = 0x7e00_0004_0000;

/// The first two words of the scratch descriptor: the address, and the bit that enables swizzling.
pub const SCRATCH_DESCRIPTOR_BASE: u64 = SCRATCH_BASE | 1 << 63;

fn scratch_descriptor(target: &Target) -> [u32; 4] {
    let lanes = if target.is_wave64() { 3 } else { 2 };
    [
        SCRATCH_DESCRIPTOR_BASE as u32,
        (SCRATCH_DESCRIPTOR_BASE >> 32) as u32,
        u32::MAX,
        1 << 23 | lanes << 21,
    ]
}

/// What Mesa puts in s[0:1].
pub fn implicit_buffer(convention: CallConv) -> u64 {
    if convention == CallConv::Compute { SCRATCH_DESCRIPTOR_BASE } else { DRIVER_TABLE }
}

/// The waves that start together and share LDS.
#[derive(Clone, Debug, Default)]
pub struct Workgroup {
    pub id: [u32; 3],
    pub size: [u32; 3],
    pub waves: Vec<WaveInput>,
}

#[derive(Clone, Debug, Default)]
pub struct WaveInput {
    pub exec: u64,
    /// The dwords of each argument. A kernel has its arguments in memory instead.
    pub arguments: Vec<Vec<PerLane<u32>>>,
}

impl Workgroup {
    /// A workgroup whose waves are full but for the last.
    pub fn new(id: [u32; 3], size: [u32; 3], target: &Target) -> Workgroup {
        let (items, lanes) = (size.iter().product::<u32>(), target.wave_size());
        let wave = |first: u32| WaveInput {
            exec: crate::model::bits::mask((items - first).min(lanes)),
            arguments: Vec::new(),
        };
        Workgroup { id, size, waves: (0..items).step_by(lanes as usize).map(wave).collect() }
    }

    pub fn work_item(&self, index: usize) -> [u32; 3] {
        let (index, [x, y, _]) = (index as u32, self.size);
        [index % x, index / x % y, index / x / y]
    }
}

/// The offsets of a kernel's arguments in their segment.
pub struct KernelArguments {
    pub offsets: Vec<u64>,
    pub sizes: Vec<u64>,
    pub hidden: u64,
}

impl KernelArguments {
    pub fn of(function: &Function, types: &Types, target: &Target) -> KernelArguments {
        // With no system in the triple, nine dwords of grid sizes come first.
        let start = if target.os() == Os::None { 36 } else { 0 };
        let (mut offsets, mut sizes, mut end) = (Vec::new(), Vec::new(), 0u64);
        for param in &function.params {
            let pointee = param.pointee.filter(|_| param.flags.contains(ParamFlags::BYREF));
            let ty = pointee.unwrap_or(param.ty);
            let offset =
                end.next_multiple_of(pointee.and(param.align).unwrap_or(types.align(ty)).into());
            offsets.push(start + offset);
            sizes.push(types.size(ty));
            end = offset + types.size(ty);
        }
        KernelArguments {
            offsets,
            sizes,
            hidden: start + end.next_multiple_of(if target.os() == Os::AmdHsa { 8 } else { 4 }),
        }
    }
}
