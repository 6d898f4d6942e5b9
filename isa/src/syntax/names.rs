//! The words of the assembly language, for both printing and parsing.

use crate::Generation::{self, *};
use crate::{Dpp, Export, Operand, Target, depctr};

/// A name for a number, in a range of generations.
pub struct Named {
    pub name: &'static str,
    pub number: u16,
    first: Generation,
    last: Generation,
}

const fn named(name: &'static str, number: u16, first: Generation, last: Generation) -> Named {
    Named { name, number, first, last }
}

pub fn available<'a>(
    table: &'a [Named],
    target: &Target,
) -> impl Iterator<Item = &'a Named> + use<'a> {
    let generation = target.generation();
    table.iter().filter(move |entry| (entry.first..=entry.last).contains(&generation))
}

pub fn name_of(table: &[Named], number: u16, target: &Target) -> Option<&'static str> {
    available(table, target).find(|entry| entry.number == number).map(|entry| entry.name)
}

/// Registers whose halves add `_lo` and `_hi` to the name.
pub const REGISTER_PAIRS: &[(&str, Operand)] = &[
    ("vcc", Operand::VCC),
    ("exec", Operand::EXEC),
    ("flat_scratch", Operand::FLAT_SCRATCH),
    ("xnack_mask", Operand::XNACK_MASK),
    ("tba", Operand::TBA),
    ("tma", Operand::TMA),
];

/// The prefix `src_` may be left out.
pub const SINGLE_OPERANDS: &[(&str, Operand)] = &[
    ("off", Operand::OFF),
    ("m0", Operand::M0),
    ("null", Operand::NULL),
    ("src_scc", Operand::SCC),
    ("src_vccz", Operand::VCCZ),
    ("src_execz", Operand::EXECZ),
    ("src_lds_direct", Operand::LDS_DIRECT),
    ("src_shared_base", Operand::SHARED_BASE),
    ("src_shared_limit", Operand::SHARED_LIMIT),
    ("src_private_base", Operand::PRIVATE_BASE),
    ("src_private_limit", Operand::PRIVATE_LIMIT),
    ("src_pops_exiting_wave_id", Operand::POPS_EXITING_WAVE_ID),
];

pub const INLINE_FLOATS: [&str; 9] =
    ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];

/// After `HW_REG_`, or on gfx12 `HW_REG_WAVE_`.
#[rustfmt::skip]
pub const HARDWARE_REGISTERS: &[Named] = &[
    named("MODE", 1, Gfx6, Gfx12),                   named("STATUS", 2, Gfx6, Gfx12),
    named("TRAPSTS", 3, Gfx6, Gfx11_5),              named("HW_ID", 4, Gfx6, Gfx9),
    named("STATE_PRIV", 4, Gfx12, Gfx12),            named("GPR_ALLOC", 5, Gfx6, Gfx12),
    named("LDS_ALLOC", 6, Gfx6, Gfx12),              named("IB_STS", 7, Gfx6, Gfx12),
    named("PERF_SNAPSHOT_DATA", 10, Gfx12, Gfx12),   named("PERF_SNAPSHOT_PC_LO", 11, Gfx12, Gfx12),
    named("PERF_SNAPSHOT_PC_HI", 12, Gfx12, Gfx12),  named("SH_MEM_BASES", 15, Gfx9, Gfx11_5),
    named("PERF_SNAPSHOT_DATA1", 15, Gfx12, Gfx12),  named("PERF_SNAPSHOT_DATA2", 16, Gfx12, Gfx12),
    named("TBA_LO", 16, Gfx9, Gfx10_3),              named("TBA_HI", 17, Gfx9, Gfx10_3),
    named("TMA_LO", 18, Gfx9, Gfx10_3),              named("TMA_HI", 19, Gfx9, Gfx10_3),
    named("PERF_SNAPSHOT_PC_LO", 18, Gfx11, Gfx11_5), named("PERF_SNAPSHOT_PC_HI", 19, Gfx11, Gfx11_5),
    named("EXCP_FLAG_PRIV", 17, Gfx12, Gfx12),       named("EXCP_FLAG_USER", 18, Gfx12, Gfx12),
    named("TRAP_CTRL", 19, Gfx12, Gfx12),            named("XNACK_MASK", 22, Gfx10, Gfx10),
    named("FLAT_SCR_LO", 20, Gfx10, Gfx11_5),        named("FLAT_SCR_HI", 21, Gfx10, Gfx11_5),
    named("SCRATCH_BASE_LO", 20, Gfx12, Gfx12),      named("SCRATCH_BASE_HI", 21, Gfx12, Gfx12),
    named("HW_ID1", 23, Gfx10, Gfx12),               named("HW_ID2", 24, Gfx10, Gfx12),
    named("HW_ID", 23, Gfx10, Gfx10_3),              named("POPS_PACKER", 25, Gfx10, Gfx10_3),
    named("SCHED_MODE", 26, Gfx12, Gfx12),           named("PERF_SNAPSHOT_DATA", 27, Gfx11, Gfx11_5),
    named("SHADER_CYCLES", 29, Gfx10_3, Gfx11_5),    named("SHADER_CYCLES_LO", 29, Gfx12, Gfx12),
    named("SHADER_CYCLES_HI", 30, Gfx12, Gfx12),     named("DVGPR_ALLOC_LO", 31, Gfx12, Gfx12),
    named("DVGPR_ALLOC_HI", 32, Gfx12, Gfx12),
];

#[rustfmt::skip]
pub const MESSAGES: &[Named] = &[
    named("MSG_INTERRUPT", 1, Gfx6, Gfx12),            named("MSG_GS", 2, Gfx6, Gfx10_3),
    named("MSG_GS_DONE", 3, Gfx6, Gfx10_3),            named("MSG_HS_TESSFACTOR", 2, Gfx11, Gfx12),
    named("MSG_DEALLOC_VGPRS", 3, Gfx11, Gfx12),       named("MSG_SAVEWAVE", 4, Gfx8, Gfx10_3),
    named("MSG_STALL_WAVE_GEN", 5, Gfx9, Gfx11_5),     named("MSG_HALT_WAVES", 6, Gfx9, Gfx11_5),
    named("MSG_ORDERED_PS_DONE", 7, Gfx9, Gfx10_3),    named("MSG_EARLY_PRIM_DEALLOC", 8, Gfx9, Gfx10_3),
    named("MSG_GS_ALLOC_REQ", 9, Gfx9, Gfx12),         named("MSG_GET_DOORBELL", 10, Gfx9, Gfx10_3),
    named("MSG_GET_DDID", 11, Gfx10, Gfx10_3),         named("MSG_SYSMSG", 15, Gfx6, Gfx12),
    named("MSG_RTN_GET_DOORBELL", 128, Gfx11, Gfx12),  named("MSG_RTN_GET_DDID", 129, Gfx11, Gfx12),
    named("MSG_RTN_GET_TMA", 130, Gfx11, Gfx12),       named("MSG_RTN_GET_REALTIME", 131, Gfx11, Gfx12),
    named("MSG_RTN_SAVE_WAVE", 132, Gfx11, Gfx12),     named("MSG_RTN_GET_TBA", 133, Gfx11, Gfx12),
    named("MSG_RTN_GET_TBA_TO_PC", 134, Gfx11, Gfx12), named("MSG_RTN_GET_SE_AID_ID", 135, Gfx12, Gfx12),
];

pub const GEOMETRY_OPERATIONS: &[Named] = &[
    named("GS_OP_NOP", 0, Gfx6, Gfx12),
    named("GS_OP_CUT", 1, Gfx6, Gfx12),
    named("GS_OP_EMIT", 2, Gfx6, Gfx12),
    named("GS_OP_EMIT_CUT", 3, Gfx6, Gfx12),
];

pub const SYSTEM_OPERATIONS: &[Named] = &[
    named("SYSMSG_OP_ECC_ERR_INTERRUPT", 1, Gfx6, Gfx12),
    named("SYSMSG_OP_REG_RD", 2, Gfx6, Gfx12),
    named("SYSMSG_OP_HOST_TRAP_ACK", 3, Gfx6, Gfx8),
    named("SYSMSG_OP_TTRACE_PC", 4, Gfx6, Gfx12),
];

/// The numbers are masks.
pub const DEPENDENCY_COUNTERS: &[Named] = &[
    named("depctr_hold_cnt", depctr::HOLD_CNT, Gfx10_3, Gfx12),
    named("depctr_sa_sdst", depctr::SA_SDST, Gfx10, Gfx12),
    named("depctr_va_vdst", depctr::VA_VDST, Gfx10, Gfx12),
    named("depctr_va_sdst", depctr::VA_SDST, Gfx10, Gfx12),
    named("depctr_va_ssrc", depctr::VA_SSRC, Gfx10, Gfx12),
    named("depctr_va_vcc", depctr::VA_VCC, Gfx10, Gfx12),
    named("depctr_vm_vsrc", depctr::VM_VSRC, Gfx10, Gfx12),
];

#[rustfmt::skip]
const DELAYS: &[&str] = &[
    "NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2", "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
];
const SKIPS: &[&str] = &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// The fields of `s_delay_alu`: name, mask and values.
pub const DELAY_FIELDS: [(&str, u16, &[&str]); 3] =
    [("instid0", 0x00f, DELAYS), ("instskip", 0x070, SKIPS), ("instid1", 0x780, DELAYS)];

pub const INDEX_MODES: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
pub const SELECTS: [&str; 7] =
    ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
pub const PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];
pub const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
/// After `SQ_RSRC_IMG_`.
pub const DIMS: [&str; 8] =
    ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];
pub const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];

/// Temporal hints, after `TH_LOAD_`, `TH_STORE_` and `TH_ATOMIC_`. At system scope, hint 3 of the first two is `BYPASS`.
pub const LOAD_HINTS: [&str; 8] = ["RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", ""];
pub const STORE_HINTS: [&str; 8] = ["RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"];
pub const ATOMIC_HINTS: [&str; 8] =
    ["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""];

/// DPP controls other than `quad_perm`: name, first control, and the amount that it stands for, if it takes one.
pub const DPP_CONTROLS: &[(&str, u16, Option<u16>)] = &[
    ("row_shl", Dpp::ROW_SHL, Some(0)),
    ("row_shr", Dpp::ROW_SHR, Some(0)),
    ("row_ror", Dpp::ROW_ROR, Some(0)),
    ("wave_shl", Dpp::WAVE_SHL1, Some(1)),
    ("wave_rol", Dpp::WAVE_ROL1, Some(1)),
    ("wave_shr", Dpp::WAVE_SHR1, Some(1)),
    ("wave_ror", Dpp::WAVE_ROR1, Some(1)),
    ("row_mirror", Dpp::ROW_MIRROR, None),
    ("row_half_mirror", Dpp::ROW_HALF_MIRROR, None),
    ("row_bcast", Dpp::ROW_BCAST15, Some(15)),
    ("row_bcast", Dpp::ROW_BCAST31, Some(31)),
    ("row_share", Dpp::ROW_SHARE, Some(0)),
    ("row_xmask", Dpp::ROW_XMASK, Some(0)),
];

/// Export targets: name, first number, and how many are numbered (0 for a name that stands alone).
pub const EXPORT_TARGETS: &[(&str, u8, u8)] = &[
    ("mrt", Export::MRT0, 8),
    ("mrtz", Export::MRTZ, 0),
    ("null", Export::NULL, 0),
    ("pos", Export::POS0, 5),
    ("prim", Export::PRIMITIVE, 0),
    ("dual_src_blend", Export::DUAL_SOURCE0, 2),
    ("param", Export::PARAM0, 32),
];

#[rustfmt::skip]
pub const DATA_FORMATS: [&str; 16] = [
    "INVALID", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10", "8_8_8_8", "32_32",
    "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
];
pub const NUMBER_FORMATS: [&str; 8] =
    ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"];

/// For each data format, a mask of the number formats that it goes with. gfx10 numbers these pairs in order.
const PAIRS_GFX10: [u8; 15] =
    [1, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];
const PAIRS_GFX11: [u8; 15] =
    [1, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80, 0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];

/// A typed buffer's format, as the `dfmt` and `nfmt` of GCN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferFormat {
    pub data: u8,
    pub number: u8,
}

impl BufferFormat {
    fn pairs(target: &Target) -> impl Iterator<Item = BufferFormat> {
        let masks = if target.since(Gfx11) { PAIRS_GFX11 } else { PAIRS_GFX10 };
        let all = (0..15).flat_map(|data| (0..8).map(move |number| BufferFormat { data, number }));
        all.filter(move |format| masks[format.data as usize] >> format.number & 1 != 0)
    }

    /// The format that the target gives this number.
    pub fn unpack(code: u8, target: &Target) -> Option<BufferFormat> {
        match target.since(Gfx10) {
            true => BufferFormat::pairs(target).nth(code.into()),
            false => Some(BufferFormat { data: code & 15, number: code >> 4 & 7 }),
        }
    }

    pub fn pack(self, target: &Target) -> Option<u8> {
        match target.since(Gfx10) {
            true => {
                BufferFormat::pairs(target).position(|format| format == self).map(|code| code as u8)
            }
            false => Some(self.data | self.number << 4),
        }
    }
}
