//! Printing the immediates that have a symbolic form. Where that form would lose bits, they are printed as numbers.

use super::names::{self, BufferFormat};
use super::text::Text;
use crate::Generation::*;
use crate::{Format, Op, Props, Target, Waitcnt};

/// The immediate of a scalar ALU or program control instruction.
pub fn scalar(out: &mut Vec<u8>, op: Op, imm: u16, target: &Target) {
    use Op::*;
    match op {
        SWaitcnt => waitcnt(out, imm, target),
        SWaitcntDepctr => dependency_wait(out, imm, target),
        SDelayAlu => delay(out, imm),
        SSendmsg | SSendmsghalt | SSendmsgRtnB32 | SSendmsgRtnB64 => message(out, imm, target),
        SGetregB32 | SSetregB32 | SSetregImm32B32 => hardware_register(out, imm, target),
        SSetGprIdxOn | SSetGprIdxMode if imm < 16 => index_modes(out, imm),
        SBarrierWait => _ = out.decimal(imm as i16),
        _ if op.is(Props::BRANCH) || !op.is(Props::IMM) => _ = out.decimal(imm),
        SNop | SSetkill | SSethalt | SSleep | SSetprio | STrap | SIncperflevel | SDecperflevel
        | SDenormMode
            if imm <= 64 =>
        {
            out.decimal(imm);
        }
        _ => {
            debug_assert!(op.format() <= Format::Sopp);
            out.hex(imm);
        }
    }
}

/// Writes `name(value)` for each field, with `separator` between them.
fn fields<'a, T>(
    out: &mut Vec<u8>,
    separator: &str,
    fields: impl Iterator<Item = (&'a str, T)>,
    mut write: impl FnMut(&mut Vec<u8>, T),
) {
    for (index, (name, value)) in fields.enumerate() {
        write(out.flag(index > 0, separator).str(name).str("("), value);
        out.str(")");
    }
}

fn waitcnt(out: &mut Vec<u8>, imm: u16, target: &Target) {
    let (counts, most) = (Waitcnt::unpack(imm, target), Waitcnt::none(target));
    if counts.pack(target) != imm {
        out.hex(imm);
        return;
    }
    let all = [
        ("vmcnt", counts.vm, most.vm),
        ("expcnt", counts.exp, most.exp),
        ("lgkmcnt", counts.lgkm, most.lgkm),
    ];
    let shown = all.into_iter().filter(|&(_, count, largest)| count != largest || counts == most);
    fields(out, " ", shown.map(|(name, count, _)| (name, count)), |out, count| {
        _ = out.decimal(count)
    });
}

fn dependency_wait(out: &mut Vec<u8>, imm: u16, target: &Target) {
    let counters = || names::available(names::DEPENDENCY_COUNTERS, target);
    let used = counters().fold(0, |mask, counter| mask | counter.number);
    if imm & !used != 0 {
        out.hex(imm);
        return;
    }
    let shown = counters().filter(|counter| imm & counter.number != counter.number || imm == used);
    let values = shown
        .map(|counter| (counter.name, (imm & counter.number) >> counter.number.trailing_zeros()));
    fields(out, " ", values, |out, count| _ = out.decimal(count));
}

fn delay(out: &mut Vec<u8>, imm: u16) {
    let values = names::DELAY_FIELDS.map(|(name, mask, values)| {
        (name, usize::from((imm & mask) >> mask.trailing_zeros()), values)
    });
    if imm == 0 || imm >= 1 << 11 || values.iter().any(|(_, value, values)| *value >= values.len())
    {
        out.decimal(imm);
        return;
    }
    let shown = values.into_iter().filter(|&(_, value, _)| value != 0);
    fields(out, " | ", shown.map(|(name, value, values)| (name, values[value])), |out, value| {
        _ = out.str(value)
    });
}

fn message(out: &mut Vec<u8>, imm: u16, target: &Target) {
    let (id, operation, stream) = if target.since(Gfx11) {
        (imm & 0xff, 0, 0)
    } else {
        (imm & 15, imm >> 4 & 7, imm >> 8 & 3)
    };
    if id | operation << 4 | stream << 8 != imm {
        out.decimal(imm);
        return;
    }
    let name = names::name_of(names::MESSAGES, id, target);
    let system_operation =
        names::name_of(names::SYSTEM_OPERATIONS, operation, target).filter(|_| stream == 0);
    out.str("sendmsg(");
    match (name, system_operation) {
        (Some("MSG_GS_DONE"), _) if imm == id => out.str("MSG_GS_DONE, GS_OP_NOP"),
        (Some(name @ ("MSG_GS" | "MSG_GS_DONE")), _) if (1..=3).contains(&operation) => out
            .str(name)
            .str(", ")
            .str(names::GEOMETRY_OPERATIONS[operation as usize].name)
            .str(", ")
            .decimal(stream),
        (Some("MSG_SYSMSG"), Some(operation)) => out.str("MSG_SYSMSG, ").str(operation),
        (Some(name), _) if imm == id && !matches!(name, "MSG_GS" | "MSG_SYSMSG") => out.str(name),
        _ => out.decimal(id).str(", ").decimal(operation).str(", ").decimal(stream),
    };
    out.str(")");
}

fn hardware_register(out: &mut Vec<u8>, imm: u16, target: &Target) {
    let (id, offset, size) = (imm & 63, imm >> 6 & 31, (imm >> 11) + 1);
    out.str("hwreg(");
    match names::name_of(names::HARDWARE_REGISTERS, id, target) {
        Some(name) => {
            let is_shared =
                ["IB_", "PERF_", "SHADER_"].iter().any(|prefix| name.starts_with(prefix));
            out.str("HW_REG_").flag(target.since(Gfx12) && !is_shared, "WAVE_").str(name)
        }
        None => out.decimal(id),
    };
    if (offset, size) != (0, 32) {
        out.str(", ").decimal(offset).str(", ").decimal(size);
    }
    out.str(")");
}

fn index_modes(out: &mut Vec<u8>, imm: u16) {
    out.str("gpr_idx(");
    for (index, name) in
        names::INDEX_MODES.iter().enumerate().filter(|(index, _)| imm >> index & 1 != 0)
    {
        out.flag(imm & ((1 << index) - 1) != 0, ",").str(name);
    }
    out.str(")");
}

/// The offset of `ds_swizzle_b32`.
pub fn swizzle(out: &mut Vec<u8>, pattern: u16, target: &Target) {
    let (and, or, xor) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    let group = 32 - and;
    let mut call = |name: &str, arguments: &[u16]| {
        out.str("swizzle(").str(name);
        arguments.iter().for_each(|&argument| _ = out.str(",").decimal(argument));
        out.str(")");
    };
    match pattern {
        0xe000..=0xe01f if target.since(Gfx9) => call("FFT", &[and]),
        0xc000..=0xc7ff if target.since(Gfx9) && and == 0 => call("ROTATE", &[xor & 1, or]),
        0x8000..=0x80ff => call("QUAD_PERM", &[0, 2, 4, 6].map(|shift| pattern >> shift & 3)),
        0x8100.. => _ = out.decimal(pattern),
        _ if (and, or) == (31, 0) && xor.is_power_of_two() => call("SWAP", &[xor]),
        _ if (and, or) == (31, 0) && xor > 0 && (xor + 1).is_power_of_two() => {
            call("REVERSE", &[xor + 1])
        }
        _ if xor == 0 && group > 1 && group.is_power_of_two() && or < group => {
            call("BROADCAST", &[group, or])
        }
        _ if and & or != 0 || xor & !and != 0 => _ = out.decimal(pattern),
        _ => {
            let letter =
                |bit: u16| b"01pi"[usize::from((and >> bit & 1) * 2 + ((or | xor) >> bit & 1))];
            out.str("swizzle(BITMASK_PERM,\"").extend((0..5).rev().map(letter));
            out.str("\")");
        }
    }
}

/// The format of a typed buffer access, unless it is the default.
pub fn buffer_format(out: &mut Vec<u8>, code: u8, target: &Target) {
    let Some(format) = BufferFormat::unpack(code, target) else {
        out.str(" format:").decimal(code);
        return;
    };
    let (data, number) =
        (names::DATA_FORMATS[format.data as usize], names::NUMBER_FORMATS[format.number as usize]);
    let (has_data, has_number) = (format.data != 1, format.number != 0);
    if !has_data && !has_number {
        return;
    }
    if target.since(Gfx10) {
        out.str(" format:[BUF_FMT_")
            .str(data)
            .flag(format.data != 0, "_")
            .flag(format.data != 0, number);
    } else {
        let number = if format.number == 6 && !target.since(Gfx8) { "SNORM_OGL" } else { number };
        out.str(" format:[")
            .flag(has_data, "BUF_DATA_FORMAT_")
            .flag(has_data, data)
            .flag(has_data && has_number, ",");
        out.flag(has_number, "BUF_NUM_FORMAT_").flag(has_number, number);
    }
    out.str("]");
}
