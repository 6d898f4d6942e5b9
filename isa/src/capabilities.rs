//! What each generation can do: operand limits, address modes and quirks.

use std::ops::RangeInclusive;

use crate::Generation::{self, *};
use crate::{Features, MemoryFamily, Operand, Os, Target, Traits};

const fn signed(bits: u32) -> RangeInclusive<i64> {
    -(1 << (bits - 1))..=(1 << (bits - 1)) - 1
}

const fn unsigned(bits: u32) -> RangeInclusive<i64> {
    0..=(1 << bits) - 1
}

/// Defines methods that each answer one yes-or-no question about `$target`.
macro_rules! capabilities {
    ($target:ident; $($(#[$doc:meta])* $name:ident = $test:expr;)*) => {
        impl Target {
            $($(#[$doc])* #[inline] pub fn $name(&self) -> bool { let $target = self; $test })*
        }
    };
}

capabilities! { t;
    has_vop3_literal = t.since(Gfx10);
    has_inline_inv_2pi = t.since(Gfx8);
    has_16_bit_alu = t.since(Gfx8);
    has_packed_math = t.since(Gfx9);
    has_sdwa = t.since(Gfx8) && !t.since(Gfx11);
    /// SDWA takes SGPRs, inline constants, an output modifier and any compare destination.
    has_sdwa_scalar = t.since(Gfx9) && !t.since(Gfx11);
    has_dpp = t.since(Gfx8);
    has_dpp8 = t.since(Gfx10);
    has_vop3_dpp = t.since(Gfx11);
    /// `row_bcast` and the whole-wave shifts.
    has_dpp_broadcast = t.since(Gfx8) && !t.since(Gfx10);
    /// `row_share` and `row_xmask`.
    has_dpp_row_share = t.since(Gfx10);
    has_dpp_scalar_src1 = t.since(Gfx11_5);
    has_vopd = t.since(Gfx11) && !t.is_wave64() && t.has_feature(Features::VOPD);
    has_scalar_float = t.since(Gfx11_5);
    has_null_register = t.since(Gfx10);
    /// `v_cmpx` writes a lane mask as well as `exec`.
    cmpx_writes_mask = !t.since(Gfx10);
    /// The clamp bit saturates integer results.
    has_integer_clamp = t.since(Gfx8);
    has_fast_fma = t.since(Gfx9) || t.has_trait(Traits::FAST_FMA);
    /// A 16-bit operand of a 32-bit encoding names a half of v0 to v127.
    has_true16_encoding = t.since(Gfx11);
    d16_loads_preserve = t.since(Gfx9) && !t.sram_ecc().may_be_on();
    min_max_obey_denormal_mode = t.since(Gfx9);
    trig_needs_fract = !t.since(Gfx9);
    has_unreliable_fract = !t.since(Gfx7);
    has_unreliable_div_scale_flag = !t.since(Gfx7);
    /// Vector memory accesses and LDS accesses of three dwords.
    has_dwordx3 = t.since(Gfx7);
    bpermute_spans_wave = !t.is_wave64() || !t.since(Gfx10) || t.since(Gfx12);
    /// LDS accesses are checked against `m0`.
    lds_needs_m0 = !t.since(Gfx9);
    /// An LDS offset may be folded even if the base could be negative.
    lds_base_may_be_negative = t.since(Gfx7);
    has_unaligned_lds = t.since(Gfx9) && t.has_unaligned_access() && !(t.generation() == Gfx10 && t.is_wgp_mode());
    has_unaligned_access = t.has_feature(Features::UNALIGNED_ACCESS) || t.os() == Os::AmdHsa;
    has_addr64 = !t.since(Gfx8);
    has_flat = t.since(Gfx7);
    has_global = t.since(Gfx9);
    /// Private memory goes through `scratch_*` instructions instead of a buffer.
    uses_flat_scratch = t.since(Gfx11) || (t.since(Gfx9) && t.has_feature(Features::FLAT_SCRATCH));
    /// The hardware sets up the scratch base itself.
    has_architected_scratch = t.since(Gfx11);
    has_scratch_without_register = t.since(Gfx10_3);
    has_scratch_sgpr_plus_vgpr = t.since(Gfx11);
    has_smem_immediate_plus_sgpr = t.since(Gfx9);
    /// A buffer instruction's scalar offset may be an inline constant. Otherwise zero is `null`.
    has_constant_buffer_soffset = !t.since(Gfx12);
    has_a16 = t.since(Gfx9);
    has_g16 = t.since(Gfx10);
    has_d16_images = t.since(Gfx8);
    has_unpacked_d16 = t.has_trait(Traits::UNPACKED_D16);
    /// The last of an image instruction's separate addresses may be a range.
    has_partial_nsa = t.since(Gfx12) || (t.since(Gfx11) && t.has_feature(Features::PARTIAL_NSA));
    has_compressed_export = !t.since(Gfx11);
    has_packed_work_item_ids = t.since(Gfx11);
    /// Workgroup ids arrive in trap temporaries.
    has_architected_sgprs = t.since(Gfx12);
    has_store_counter = t.since(Gfx10);
    /// Each wait counter has an instruction of its own.
    has_split_counters = t.since(Gfx12);
    /// Waves must change their priority round exports. The generic target covers gfx11.5 too.
    needs_export_priority = t.generation() == Gfx11_5 || (t.generation() == Gfx11 && t.has_trait(Traits::GENERIC));
    has_clauses = t.since(Gfx10);
    has_delay_alu = t.since(Gfx11);
    /// A workgroup may span both compute units of a workgroup processor.
    is_wgp_mode = t.since(Gfx10) && !t.has_feature(Features::CU_MODE);
    /// A memory clause may be run again after a page fault.
    may_replay = t.xnack().may_be_on();
}

impl Target {
    #[inline]
    pub const fn since(&self, generation: Generation) -> bool {
        self.generation() as u8 >= generation as u8
    }

    /// `exec`, or its low half in wave32.
    #[inline]
    pub const fn exec(&self) -> Operand {
        Operand::EXEC_LO.with_dwords(self.mask_dwords())
    }

    /// `vcc`, or its low half in wave32.
    #[inline]
    pub const fn vcc(&self) -> Operand {
        Operand::VCC_LO.with_dwords(self.mask_dwords())
    }

    /// Whether a branch over this many dwords goes wrong. An `s_nop` after it makes it one longer.
    #[inline]
    pub fn is_broken_branch_offset(&self, dwords: i64) -> bool {
        dwords == 0x3f && self.generation() == Gfx10
    }

    /// How many distinct SGPRs and literals most VALU instructions can read.
    #[inline]
    pub const fn constant_bus_limit(&self) -> u32 {
        if self.since(Gfx10) { 2 } else { 1 }
    }

    /// How many separate address operands an image instruction can have; 1 without the NSA form.
    pub fn nsa_limit(&self, has_sampler: bool) -> usize {
        match self.generation() {
            Gfx12 if has_sampler => 4,
            Gfx12 => 5,
            _ if !self.has_feature(Features::NSA) => 1,
            Gfx10 | Gfx11 | Gfx11_5 => 5,
            Gfx10_3 => 13,
            _ => 1,
        }
    }

    /// The byte offsets that a scalar load can hold. Before gfx8 they must be multiples of 4.
    pub fn smem_offsets(&self, is_buffer: bool) -> RangeInclusive<i64> {
        match self.generation() {
            Gfx6 => unsigned(10),
            Gfx7 => unsigned(31),
            Gfx12 if is_buffer => unsigned(23),
            Gfx12 => signed(24),
            generation if is_buffer || generation == Gfx8 => unsigned(20),
            _ => signed(21),
        }
    }

    /// The byte offsets that a vector memory instruction can hold and that work.
    pub fn memory_offsets(&self, family: MemoryFamily) -> RangeInclusive<i64> {
        match (family, self.generation()) {
            (MemoryFamily::Buffer, Gfx12) => unsigned(23),
            (MemoryFamily::Buffer, _) => unsigned(12),
            (_, Gfx12) => signed(24),
            (_, Gfx6 | Gfx7 | Gfx8) | (MemoryFamily::Flat, Gfx10) => 0..=0,
            (MemoryFamily::Flat, Gfx10_3) | (MemoryFamily::Scratch, Gfx10) => unsigned(11),
            (MemoryFamily::Flat, _) | (MemoryFamily::Scratch, Gfx9) => unsigned(12),
            (_, Gfx10 | Gfx10_3) => signed(12),
            _ => signed(13),
        }
    }
}
