//! The start of a compute kernel's waves.

use rgcn_frontend::{Function, Intrinsic, Module, Op, Unused};
use rgcn_isa::{Generation, Operand, Os};

use super::{
    DISPATCH_ID, DISPATCH_PACKET, Declared, KERNEL_ARGUMENTS, QUEUE, Workgroup, scratch_descriptor,
};
use crate::machine::{Registers, SCRATCH_BASE};
use crate::model::lanes::PerLane;
use crate::model::memory::{Memory, PRIVATE_APERTURE, Place, SHARED_APERTURE};

/// The bits of a descriptor that enable user SGPRs.
const SCRATCH_DESCRIPTOR: u16 = 1;
const DISPATCH_POINTER: u16 = 2;
const QUEUE_POINTER: u16 = 4;
const ARGUMENT_POINTER: u16 = 8;
const DISPATCH_NUMBER: u16 = 16;
const FLAT_SCRATCH: u16 = 32;
const PRIVATE_SIZE: u16 = 64;

/// The shape of a dispatch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
}

impl Grid {
    fn dimensions(self) -> u32 {
        (1..=3)
            .rfind(|&count| {
                self.groups[count as usize - 1] * self.group_size[count as usize - 1] > 1
            })
            .unwrap_or(1)
    }

    /// Writes what a runtime tells a kernel besides its own arguments. `hidden` is the offset of
    /// the hidden arguments.
    pub fn upload(self, os: Os, hidden: u64, memory: &mut Memory) {
        let [x, y, z] = self.group_size;
        let items = [0, 1, 2].map(|axis| self.groups[axis].wrapping_mul(self.group_size[axis]));
        let apertures = [PRIVATE_APERTURE, SHARED_APERTURE].map(|address| (address >> 32) as u32);
        let arguments = Place::global(KERNEL_ARGUMENTS);

        memory.upload_words(
            Place::global(DISPATCH_PACKET),
            &[self.dimensions() << 16, x | y << 16, z, items[0], items[1], items[2]],
        );
        memory.upload_words(Place::global(QUEUE + 0x40), &[apertures[1], apertures[0]]);
        if os == Os::None {
            memory.upload_words(arguments, [self.groups, items, self.group_size].as_flattened());
        }
        let mut words = [0; 64];
        words[..3].copy_from_slice(&self.groups);
        (words[3], words[4], words[16]) = (x | y << 16, z, self.dimensions());
        words[48..52].copy_from_slice(&[
            apertures[0],
            apertures[1],
            QUEUE as u32,
            (QUEUE >> 32) as u32,
        ]);
        memory.upload_words(arguments.plus(hidden), &words);
    }
}

pub struct Kernel<'a> {
    declared: &'a Declared,
    properties: u16,
}

impl<'a> Kernel<'a> {
    /// A kernel whose descriptor says which user SGPRs it takes.
    pub fn new(declared: &'a Declared) -> Self {
        Kernel { declared, properties: declared.properties.unwrap_or(ARGUMENT_POINTER) }
    }

    /// Outside HSA an object gives only the number of user SGPRs. LLVM enables all that the attributes
    /// do not rule out, and rgcn those that the function reads.
    pub fn inferred(
        declared: &'a Declared,
        module: &Module,
        function: &Function,
        is_llvm: bool,
    ) -> Self {
        let reads = |wanted: Intrinsic| {
            let mut functions = module
                .functions
                .iter()
                .filter(|other| !other.call_conv.is_entry())
                .chain([function]);
            functions.any(|function| {
                function.values().any(|value| function[value].op == Op::Intrinsic(wanted))
            })
        };
        let is_given = |promise, intrinsic| {
            if is_llvm { !function.attributes.unused.contains(promise) } else { reads(intrinsic) }
        };
        let has_arguments = !function.params.is_empty()
            || reads(Intrinsic::KernargSegmentPtr)
            || is_given(Unused::IMPLICITARG_PTR, Intrinsic::ImplicitArgPtr);
        let inputs = [
            (DISPATCH_POINTER, is_given(Unused::DISPATCH_PTR, Intrinsic::DispatchPtr)),
            (QUEUE_POINTER, is_given(Unused::QUEUE_PTR, Intrinsic::QueuePtr)),
            (ARGUMENT_POINTER, has_arguments),
            (DISPATCH_NUMBER, is_given(Unused::DISPATCH_ID, Intrinsic::DispatchId)),
            // It comes last, so it is cut off unless the object counts it.
            (FLAT_SCRATCH, !declared.target.has_architected_scratch()),
        ];
        let inferred = inputs.iter().filter(|input| input.1).map(|input| input.0).sum();
        Kernel { declared, properties: declared.properties.unwrap_or(inferred) }
    }

    fn user_sgprs(&self, memory: &mut Memory) -> Vec<u32> {
        let (target, resources) = (&self.declared.target, &self.declared.resources);
        let pair = |value: u64| vec![value as u32, (value >> 32) as u32];
        let flat_scratch = if target.since(Generation::Gfx9) {
            pair(SCRATCH_BASE)
        } else {
            vec![SCRATCH_BASE as u32, resources.scratch_bytes]
        };
        let inputs = [
            (SCRATCH_DESCRIPTOR, scratch_descriptor(target).to_vec()),
            (DISPATCH_POINTER, pair(DISPATCH_PACKET)),
            (QUEUE_POINTER, pair(QUEUE)),
            (ARGUMENT_POINTER, pair(KERNEL_ARGUMENTS)),
            (DISPATCH_NUMBER, pair(DISPATCH_ID)),
            (FLAT_SCRATCH, flat_scratch),
            (PRIVATE_SIZE, vec![resources.scratch_bytes]),
        ];
        let enabled = inputs
            .into_iter()
            .filter(|input| self.properties & input.0 != 0)
            .flat_map(|input| input.1);
        let preloaded = self.declared.preloaded.clone().map(|dword| {
            memory.load(Place::global(KERNEL_ARGUMENTS + 4 * u64::from(dword)), 4) as u32
        });
        enabled.chain(preloaded).collect()
    }

    /// `first_wave` is the number that the machine will give the workgroup's first wave.
    pub fn registers(
        &self,
        group: &Workgroup,
        first_wave: usize,
        memory: &mut Memory,
    ) -> Vec<Registers> {
        let (target, rsrc2) = (&self.declared.target, self.declared.rsrc2);
        let is_enabled = |bit: u32| rsrc2 >> bit & 1 != 0;
        let (user_count, axes) = (rsrc2 >> 1 & 31, (rsrc2 >> 11 & 3).min(2) as usize + 1);
        let user = self.user_sgprs(memory);

        let start = |(index, input): (usize, &super::WaveInput)| {
            let mut system: Vec<u32> = Vec::new();
            if !target.has_architected_sgprs() {
                system.extend(
                    (0..3).filter(|&axis| is_enabled(7 + axis)).map(|axis| group.id[axis as usize]),
                );
            }
            system.extend(is_enabled(10).then_some(group.waves.len() as u32 | (index as u32) << 6));
            system.extend(
                (is_enabled(0) && !target.has_architected_scratch())
                    .then(|| Registers::scratch_offset(first_wave + index)),
            );
            let numbered =
                (0..user_count).zip(user.iter().copied()).chain((user_count..).zip(system));
            let mut scalars: Vec<_> =
                numbered.map(|(number, value)| (Operand::sgpr(number, 1), value)).collect();
            if target.has_architected_sgprs() {
                let [x, y, z] = group.id;
                let y_and_z = if is_enabled(9) { y | z << 16 } else { y };
                scalars.extend(
                    [(7, y_and_z), (8, (index as u32) << 25), (9, x)]
                        .map(|(number, value)| (Operand::ttmp(number, 1), value)),
                );
            }

            let first = index * target.wave_size() as usize;
            let ids = |pack: &dyn Fn([u32; 3]) -> u32| -> PerLane<u32> {
                std::array::from_fn(|lane| pack(group.work_item(first + lane)))
            };
            let vectors = match target.has_packed_work_item_ids() {
                true => vec![(0, ids(&|id| (0..axes).map(|axis| id[axis] << (10 * axis)).sum()))],
                false => (0..axes).map(|axis| (axis as u32, ids(&|id| id[axis]))).collect(),
            };
            Registers { exec: input.exec, scalars, vectors, ..Registers::default() }
        };
        group.waves.iter().enumerate().map(start).collect()
    }
}
