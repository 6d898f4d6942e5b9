//! The HSA kernel descriptor, and the `.amdhsa_` directives that spell it.

use rgcn_isa::Generation::{Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};
use rgcn_isa::Target;
use rgcn_mir::{Code, SystemValues};

use crate::resources::{COMPUTE_LDS, REGISTER_BLOCKS, Resources, numbered_sgprs, register_blocks};

const LDS: usize = 0;
const PRIVATE: usize = 1;
const KERNARG: usize = 2;
const RSRC3: usize = 11;
const RSRC1: usize = 12;
const RSRC2: usize = 13;
const PROPERTIES: usize = 14;
// These words are not part of the 64 bytes: the register counts in `RSRC1` follow from them.
const VGPRS: usize = 16;
const SGPRS: usize = 17;
const RESERVED: usize = 18;

/// A directive, and the bits that it sets.
pub struct Field {
    /// Without `.amdhsa_`.
    pub name: &'static str,
    word: usize,
    shift: u32,
    bits: u32,
    exists: fn(&Target) -> bool,
}

const fn field(name: &'static str, word: usize, shift: u32, bits: u32) -> Field {
    Field { name, word, shift, bits, exists: |_| true }
}

impl Field {
    const fn only(self, exists: fn(&Target) -> bool) -> Self {
        Self { exists, ..self }
    }

    pub fn max(&self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }
}

fn sets_up_scratch(target: &Target) -> bool {
    !target.has_architected_scratch()
}

#[rustfmt::skip]
const FIELDS: &[Field] = &[
    field("group_segment_fixed_size", LDS, 0, 32),
    field("private_segment_fixed_size", PRIVATE, 0, 32),
    field("kernarg_size", KERNARG, 0, 32),
    field("user_sgpr_count", RSRC2, 1, 5),
    field("user_sgpr_private_segment_buffer", PROPERTIES, 0, 1).only(sets_up_scratch),
    field("user_sgpr_dispatch_ptr", PROPERTIES, 1, 1),
    field("user_sgpr_queue_ptr", PROPERTIES, 2, 1),
    field("user_sgpr_kernarg_segment_ptr", PROPERTIES, 3, 1),
    field("user_sgpr_dispatch_id", PROPERTIES, 4, 1),
    field("user_sgpr_flat_scratch_init", PROPERTIES, 5, 1).only(sets_up_scratch),
    field("user_sgpr_private_segment_size", PROPERTIES, 6, 1),
    field("wavefront_size32", PROPERTIES, 10, 1).only(|t| t.since(Gfx10)),
    field("uses_dynamic_stack", PROPERTIES, 11, 1),
    field("system_sgpr_private_segment_wavefront_offset", RSRC2, 0, 1).only(sets_up_scratch),
    field("enable_private_segment", RSRC2, 0, 1).only(Target::has_architected_scratch),
    field("system_sgpr_workgroup_id_x", RSRC2, 7, 1),
    field("system_sgpr_workgroup_id_y", RSRC2, 8, 1),
    field("system_sgpr_workgroup_id_z", RSRC2, 9, 1),
    field("system_sgpr_workgroup_info", RSRC2, 10, 1),
    field("system_vgpr_workitem_id", RSRC2, 11, 2),
    field("next_free_vgpr", VGPRS, 0, 9),
    field("next_free_sgpr", SGPRS, 0, 7),
    field("reserve_vcc", RESERVED, 0, 1),
    field("reserve_flat_scratch", RESERVED, 1, 1).only(|t| t.since(Gfx7) && sets_up_scratch(t)),
    field("reserve_xnack_mask", RESERVED, 2, 1).only(|t| t.since(Gfx8) && t.may_replay()),
    field("float_round_mode_32", RSRC1, 12, 2),
    field("float_round_mode_16_64", RSRC1, 14, 2),
    field("float_denorm_mode_32", RSRC1, 16, 2),
    field("float_denorm_mode_16_64", RSRC1, 18, 2),
    field("dx10_clamp", RSRC1, 21, 1).only(|t| !t.since(Gfx12)),
    field("ieee_mode", RSRC1, 23, 1).only(|t| !t.since(Gfx12)),
    field("fp16_overflow", RSRC1, 26, 1).only(|t| t.since(Gfx9)),
    field("workgroup_processor_mode", RSRC1, 29, 1).only(|t| t.since(Gfx10)),
    field("memory_ordered", RSRC1, 30, 1).only(|t| t.since(Gfx10)),
    field("forward_progress", RSRC1, 31, 1).only(|t| t.since(Gfx10)),
    field("shared_vgpr_count", RSRC3, 0, 4).only(|t| t.since(Gfx10) && !t.since(Gfx12)),
    field("inst_pref_size", RSRC3, 4, 6).only(|t| t.since(Gfx11) && !t.since(Gfx12)),
    field("inst_pref_size", RSRC3, 4, 8).only(|t| t.since(Gfx12)),
    field("round_robin_scheduling", RSRC1, 21, 1).only(|t| t.since(Gfx12)),
    field("exception_fp_ieee_invalid_op", RSRC2, 24, 1),
    field("exception_fp_denorm_src", RSRC2, 25, 1),
    field("exception_fp_ieee_div_zero", RSRC2, 26, 1),
    field("exception_fp_ieee_overflow", RSRC2, 27, 1),
    field("exception_fp_ieee_underflow", RSRC2, 28, 1),
    field("exception_fp_ieee_inexact", RSRC2, 29, 1),
    field("exception_int_div_zero", RSRC2, 30, 1),
];

#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    target: Target,
    words: [u32; 19],
}

impl Descriptor {
    pub const SIZE: u64 = 64;
    /// Where the distance from the descriptor to the code goes.
    pub const ENTRY_OFFSET: u64 = 16;

    /// A descriptor with every field zero.
    pub fn new(target: Target) -> Self {
        Self { target, words: [0; 19] }
    }

    pub(crate) fn of(code: &Code, resources: &Resources) -> Self {
        let Code { target, interface, usage, .. } = code;
        let most_lines =
            if target.since(Gfx12) { 255 } else { 63 * u32::from(target.since(Gfx11)) };
        let user_values = u32::from((interface.system_values & SystemValues::USER).bits());
        let mut words = [0; 19];
        words[LDS] = interface.lds_bytes;
        words[PRIVATE] = resources.scratch_bytes;
        words[KERNARG] = interface.kernel_arguments.bytes;
        words[RSRC3] = resources.code_bytes.div_ceil(128).min(most_lines) << 4;
        words[RSRC1] = resources.launch.rsrc1;
        // The dispatcher fills in the LDS size itself.
        words[RSRC2] = resources.launch.rsrc2 & !COMPUTE_LDS;
        words[PROPERTIES] = user_values | u32::from(!target.is_wave64()) << 10;
        words[VGPRS] = resources.vgprs.max(1);
        words[SGPRS] = numbered_sgprs(code);
        words[RESERVED] = u32::from(usage.uses_vcc)
            | u32::from(usage.uses_flat_scratch) << 1
            | u32::from(target.may_replay()) << 2;
        Self { target: *target, words }
    }

    /// The fields that the target has, in the usual order.
    pub fn fields(&self) -> impl Iterator<Item = &'static Field> + use<> {
        let target = self.target;
        FIELDS.iter().filter(move |field| (field.exists)(&target))
    }

    pub fn get(&self, field: &Field) -> u32 {
        self.words[field.word] >> field.shift & field.max()
    }

    /// `value` is at most [`Field::max`].
    pub fn set(&mut self, field: &Field, value: u32) {
        let word = &mut self.words[field.word];
        *word = *word & !(field.max() << field.shift) | value << field.shift;
    }

    pub fn append_to(&self, out: &mut Vec<u8>) {
        out.extend(self.finished()[..VGPRS].iter().flat_map(|word| word.to_le_bytes()));
    }

    /// The `amd_kernel_code_t` that comes before a kernel for Mesa. The descriptor descends from it.
    pub(crate) fn mesa_header(&self, code: &Code, resources: &Resources) -> Box<[u32; 64]> {
        const VERSION: [u32; 2] = [1, 2];
        const AMDGPU: u32 = 1;
        const CODE_OFFSET: u32 = 256;
        const FOUR_BYTE_PRIVATE_ELEMENTS: u32 = 1 << 17;
        const POINTERS_OF_64_BITS: u32 = 1 << 19;
        let (words, mut header) = (self.finished(), Box::new([0; 64]));
        let [major, minor, stepping] = isa_version(self.target.name());
        header[..5].copy_from_slice(&[
            VERSION[0],
            VERSION[1],
            AMDGPU | major << 16,
            minor | stepping << 16,
            CODE_OFFSET,
        ]);
        let xnack = u32::from(self.target.xnack().may_be_on()) << 22;
        let properties =
            words[PROPERTIES] | FOUR_BYTE_PRIVATE_ELEMENTS | POINTERS_OF_64_BITS | xnack;
        header[RSRC1..19].copy_from_slice(&[
            words[RSRC1],
            resources.launch.rsrc2,
            properties,
            words[PRIVATE],
            words[LDS],
            0,
            words[KERNARG],
        ]);
        header[21] = resources.sgprs | resources.vgprs << 16;
        // The logarithms of the three segments' alignments and of the wave size; no call convention.
        let logarithms =
            [code.interface.kernel_arguments.align.max(16), 16, 16, resources.wave_size];
        header[25] = u32::from_le_bytes(logarithms.map(|size| size.ilog2() as u8));
        header[26] = u32::MAX;
        header
    }

    fn finished(&self) -> [u32; 19] {
        let (target, mut words) = (&self.target, self.words);
        let extras = target.extra_sgprs(words[RESERVED] & 1 != 0, words[RESERVED] & 2 != 0);
        let sgprs = target.fixed_sgpr_count().unwrap_or(words[SGPRS] + extras);
        words[RSRC1] =
            words[RSRC1] & !REGISTER_BLOCKS | register_blocks(target, words[VGPRS], sgprs);
        words
    }
}

/// The major version, the minor one and the stepping in a name such as `gfx90c` or `gfx10-3-generic`.
fn isa_version(processor: &str) -> [u32; 3] {
    let numbers = processor.trim_start_matches("gfx");
    let number = |digits: &str, radix| u32::from_str_radix(digits, radix).unwrap_or(0);
    if let Some((major, rest)) = numbers.split_once('-') {
        return [number(major, 10), number(&rest[..1], 10), 0];
    }
    let (major, rest) = numbers.split_at(numbers.len() - 2);
    [number(major, 10), number(&rest[..1], 16), number(&rest[1..], 16)]
}
