//! Vector arithmetic in every encoding, and the scalar float operations, which work the same way
//! on a single lane.

use rgcn_isa::{Generation, Inst, Mods, Omod, Op, Operand, Select, Target, Type, Unused, Valu};

use super::float::{self, FloatFn};
use super::integer::{self, IntegerFn};
use super::operands::{Destination, Source, format, shuffle, width};
use crate::machine::check::is_early_wide_mad;
use crate::machine::name::{Name, condition};
use crate::machine::step::{result_type, source_type};
use crate::machine::wave::Wave;
use crate::model::bits::{self, mask, saturate, signed};
use crate::model::float::{Arithmetic, Denormals, Format, Rounding, compare};
use crate::model::lanes::{self, LANES, PerLane, has};
use crate::model::math;

#[derive(Clone, Copy)]
enum Function {
    Integer(IntegerFn),
    Float(FloatFn),
    Compare(u8),
    Class,
    /// `v_mad_u64_u32` and its signed twin, whose carry needs 65 bits.
    WideMultiplyAdd,
    Dot {
        bits: u32,
        is_signed: [bool; 2],
    },
    CountBelow {
        high: bool,
    },
    DivScale,
    DivFmas,
}

/// How an operation treats denormals and signalling NaNs.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Ordinary,
    AlwaysFlushes,
    /// A minimum, maximum or median.
    Selects,
    /// Works in single precision, whatever its operands are.
    Mixes {
        flushes: bool,
    },
}

/// Where the one-bit result of each lane goes.
#[derive(Clone, Copy)]
struct FlagTargets {
    mask: Operand,
    exec: bool,
    scc: bool,
}

pub struct Vector {
    function: Function,
    manner: Manner,
    sources: [Source; 3],
    /// The sources of a packed operation's high half.
    high_sources: Option<[Source; 3]>,
    destination: Destination,
    flags: FlagTargets,
    /// Whether integer sources, and an integer result, are signed.
    signed_sources: bool,
    signed_result: bool,
    /// A float converts to this integer with saturation, instead of having its bits taken.
    saturates: bool,
    modifiers: Valu,
    is_scalar: bool,
}

/// A result that has not been written yet, so that dual issue can read all its sources first.
pub struct Outcome {
    values: PerLane<u64>,
    flags: u64,
    lanes: u64,
}

fn function(name: Name, valu: Valu, target: &Target) -> Option<Function> {
    Some(match name.stem.split_once('_').unwrap_or((name.stem, "")) {
        ("cmp" | "cmpx", "class") => Function::Class,
        ("cmp" | "cmpx" | "cmps" | "cmpsx", test) => Function::Compare(condition(test)?),
        ("mad", "") if name.first_type.ends_with("64") => Function::WideMultiplyAdd,
        ("mbcnt", half) => Function::CountBelow { high: half == "hi" },
        ("div", "scale") => Function::DivScale,
        ("div", "fmas") => Function::DivFmas,
        ("dot2" | "dot4" | "dot4c" | "dot8", "") if !name.is_float() => {
            // From gfx11 the negation bits say which operands are signed.
            let by_modifier = name.is_signed() && target.since(Generation::Gfx11);
            let is_signed = [0, 1]
                .map(|i| if by_modifier { has(valu.neg().into(), i) } else { name.is_signed() });
            Function::Dot { bits: name.bits(), is_signed }
        }
        (unit @ ("fma" | "mad"), "mix" | "mixlo" | "mixhi") => {
            Function::Float(float::lookup("", unit)?)
        }
        ("sin" | "cos", "") if target.trig_needs_fract() => {
            Function::Float(float::with_narrow_domain(name.stem)?)
        }
        _ if name.is_float() && name.stem != "pack" => {
            Function::Float(float::lookup(name.whole, name.stem)?)
        }
        _ => Function::Integer(integer::lookup(name.whole, name.stem)?),
    })
}

/// Whether a 16-bit result leaves the rest of its register alone.
fn preserves_other_half(name: Name, target: &Target) -> bool {
    let new_in_gfx9 = match name.stem {
        "add_nc" | "sub_nc" => name.is_signed(),
        "mad" | "mac" | "madak" | "madmk" | "fma" | "div_fixup" | "min3" | "max3" | "med3" => true,
        stem => stem.contains("mix"),
    };
    target.since(Generation::Gfx10) || (target.since(Generation::Gfx9) && new_in_gfx9)
}

fn element_type(ty: Type) -> Type {
    match ty {
        Type::PackedF16 => Type::F16,
        Type::PackedB16 => Type::B16,
        ty => ty,
    }
}

/// The operands of one operation, which is half of a dual-issue instruction.
pub struct Operands {
    pub result: Operand,
    pub sources: [Operand; 3],
}

impl Vector {
    pub fn new(inst: &Inst, op: Op, operands: Operands, target: &Target) -> Option<Vector> {
        let mnemonic = op.name();
        let unprefixed = ["v_pk_", "v_s_", "v_", "s_"]
            .iter()
            .find_map(|prefix| mnemonic.strip_prefix(prefix))?;
        let (name, valu) = (Name::new(unprefixed), inst.mods.valu());
        let function = function(name, valu, target)?;
        let is_packed = mnemonic.starts_with("v_pk_");
        let is_compare = matches!(function, Function::Compare(_) | Function::Class);
        let is_scalar = mnemonic.starts_with("s_") || mnemonic.starts_with("v_s_");

        let manner = match name.stem {
            stem if stem.contains("_mix") => Manner::Mixes { flushes: stem.starts_with("mad") },
            stem if float::is_unfused(stem) => Manner::AlwaysFlushes,
            stem if float::is_selection(stem) => Manner::Selects,
            _ => Manner::Ordinary,
        };
        let source = |index: usize, high: bool| {
            let (operand, ty) = match operands.sources[index] {
                _ if is_scalar && name.stem == "fmac" && index == 2 => {
                    (operands.result, result_type(op))
                }
                operand => (operand, source_type(op, index)),
            };
            let plain = Source::plain(operand, ty);
            let bit = |bits: u8| has(bits.into(), index);
            match (inst.mods, manner) {
                _ if ty == Type::Mask || matches!(function, Function::Dot { .. }) => plain,
                (_, Manner::Mixes { .. }) if bit(valu.op_sel_hi()) => {
                    plain.with_half(bit(valu.op_sel())).with_signs(bit(valu.abs()), bit(valu.neg()))
                }
                (_, Manner::Mixes { .. }) => {
                    Source::plain(operand, Type::F32).with_signs(bit(valu.abs()), bit(valu.neg()))
                }
                _ if is_packed => {
                    let (select, neg) = if high {
                        (valu.op_sel_hi(), valu.neg_hi())
                    } else {
                        (valu.op_sel(), valu.neg())
                    };
                    Source { ty: element_type(ty), ..plain }
                        .with_half(bit(select))
                        .with_signs(false, bit(neg))
                }
                _ if matches!(ty, Type::PackedF16 | Type::PackedBf16) => Source {
                    flip: u64::from(bit(valu.neg())) << 15 | u64::from(bit(valu.neg_hi())) << 31,
                    ..plain
                },
                (Mods::Sdwa(_, sdwa), _) if index < 2 => {
                    let selected = Source { part: sdwa.src[index].bits(), ..plain };
                    match format(ty) {
                        Some(_) => selected.with_signs(bit(valu.abs()), bit(valu.neg())),
                        None => Source { sign_extend: bit(valu.neg()), ..selected },
                    }
                }
                _ if width(ty) == 16 => {
                    plain.with_half(bit(valu.op_sel())).with_signs(bit(valu.abs()), bit(valu.neg()))
                }
                _ => plain.with_signs(bit(valu.abs()), bit(valu.neg())),
            }
        };

        let ty = if is_packed { element_type(result_type(op)) } else { result_type(op) };
        let (part, unused) = match inst.mods {
            Mods::Sdwa(_, sdwa) => (sdwa.dst, sdwa.unused),
            _ if is_packed || width(ty) != 16 => (Select::Dword, Unused::Pad),
            _ if name.stem.ends_with("mixlo") => (Select::Word0, Unused::Preserve),
            _ if valu.op_sel() & Valu::DST_HIGH != 0 || name.stem.ends_with("mixhi") => {
                (Select::Word1, Unused::Preserve)
            }
            _ if preserves_other_half(name, target) => (Select::Word0, Unused::Preserve),
            _ => (Select::Word0, Unused::Pad),
        };
        let is_dual = matches!(inst.form, rgcn_isa::Form::Dual(_));
        Some(Vector {
            function,
            manner,
            sources: [0, 1, 2].map(|index| source(index, false)),
            high_sources: is_packed.then(|| [0, 1, 2].map(|index| source(index, true))),
            destination: Destination {
                operand: if is_compare { Operand::OFF } else { operands.result },
                ty,
                part,
                unused,
            },
            flags: FlagTargets {
                mask: if is_dual { Operand::OFF } else { inst.def(usize::from(!is_compare)) },
                exec: name.stem.starts_with("cmpx") || name.stem.starts_with("cmpsx"),
                scc: is_scalar && is_compare,
            },
            signed_sources: name.is_signed() || name.stem == "ldexp",
            signed_result: name.first_type.starts_with('i'),
            saturates: matches!(name.stem, "cvt" | "cvt_rpi" | "cvt_flr"),
            modifiers: valu,
            is_scalar,
        })
    }

    pub fn evaluate(&self, inst: &Inst, wave: &mut Wave) -> Outcome {
        let mut outcome = self.evaluate_half(&self.sources, inst, wave);
        if let Some(sources) = &self.high_sources {
            let high = self.evaluate_half(sources, inst, wave);
            outcome.values.iter_mut().zip(high.values).for_each(|(low, high)| *low |= high << 16);
        }
        outcome
    }

    pub fn commit(&self, outcome: &Outcome, wave: &mut Wave) {
        self.destination.write(wave, outcome.lanes, &outcome.values);
        let flags = outcome.flags & outcome.lanes;
        wave.set_lane_mask(self.flags.mask, flags);
        if self.flags.exec {
            wave.set_lane_mask(Operand::EXEC_LO, flags);
        }
        if self.flags.scc {
            wave.set_scc(flags != 0);
        }
    }

    fn evaluate_half(&self, sources: &[Source; 3], inst: &Inst, wave: &mut Wave) -> Outcome {
        let mut outcome = Outcome {
            values: [0; LANES],
            flags: 0,
            lanes: if self.is_scalar { 1 } else { wave.exec() },
        };
        let mut inputs = [0, 1, 2].map(|index| sources[index].fetch(wave, inst.literal));
        if inst.mods.is_dpp() {
            outcome.lanes = shuffle(inst.mods, wave, &mut inputs[0]);
        }
        for (source, values) in
            sources.iter().zip(&mut inputs).filter(|(source, _)| !source.operand.is_off())
        {
            source.modify(&mut values[..wave.size]);
        }

        let reads_floats = format(sources[0].ty).is_some();
        match self.function {
            Function::Float(_) | Function::DivScale | Function::DivFmas => {
                self.float(sources, &inputs, wave, &mut outcome)
            }
            Function::Compare(condition) if reads_floats => {
                let arithmetic =
                    self.arithmetic(sources[0].ty, wave).expect("the source is a float");
                let read = |index: usize, lane: usize| arithmetic.read(inputs[index][lane]);
                outcome.flags = lanes::filter(outcome.lanes, |lane| {
                    compare(condition, read(0, lane), read(1, lane))
                });
            }
            Function::Class => {
                let format = format(sources[0].ty).expect("the source is a float");
                outcome.flags = lanes::filter(outcome.lanes, |lane| {
                    format.class(inputs[0][lane]) & inputs[1][lane] != 0
                });
            }
            _ => {
                if reads_floats {
                    inputs.iter_mut().for_each(|values| canonicalise_halves(values, wave));
                }
                self.integer(sources, &inputs, &mut outcome);
                if is_early_wide_mad(inst.op, &wave.target) && inst.src(2).overlaps(inst.def(0)) {
                    outcome
                        .values
                        .iter_mut()
                        .for_each(|value| *value = value.wrapping_add(*value << 32));
                }
            }
        }
        outcome
    }

    fn integer(&self, sources: &[Source; 3], inputs: &[PerLane<u64>; 3], outcome: &mut Outcome) {
        let bits = width(self.destination.ty);
        let unused =
            sources.map(|source| if self.signed_sources { 64 - width(source.ty) } else { 0 });
        let operand = |index: usize, lane: usize| {
            (inputs[index][lane] << unused[index]) as i64 >> unused[index]
        };
        let clamps = self.modifiers.clamp();
        for lane in lanes::each(outcome.lanes) {
            let (a, b, c) = (operand(0, lane), operand(1, lane), operand(2, lane));
            let wide = |value: i64| {
                if self.signed_sources { i128::from(value) } else { i128::from(value as u64) }
            };
            let result: i128 = match self.function {
                Function::Integer(function) => function(a, b, c, bits).into(),
                Function::Compare(condition) => {
                    i128::from(compare(condition, wide(a), wide(b))) << bits
                }
                Function::WideMultiplyAdd => wide(a) * wide(b) + wide(c),
                Function::Dot { bits, is_signed } => {
                    (bits::dot(a as u64, b as u64, bits, is_signed) + c).into()
                }
                Function::CountBelow { high } => {
                    (lanes::count_below(a as u64, high, lane) as i64 + b).into()
                }
                _ => unreachable!("not an integer operation"),
            };
            outcome.flags |= ((result >> bits) as u64 & 1) << lane;
            outcome.values[lane] = if clamps {
                saturate(result, bits, self.signed_result)
            } else {
                result as u64 & mask(bits)
            };
        }
    }

    fn arithmetic(&self, ty: Type, wave: &Wave) -> Option<Arithmetic> {
        let arithmetic = wave.mode.arithmetic(format(ty)?);
        Some(match self.manner {
            Manner::AlwaysFlushes | Manner::Mixes { flushes: true } => arithmetic.flushing(),
            Manner::Selects if !wave.target.min_max_obey_denormal_mode() => arithmetic.keeping(),
            _ => arithmetic,
        })
    }

    fn float(
        &self,
        sources: &[Source; 3],
        inputs: &[PerLane<u64>; 3],
        wave: &mut Wave,
        outcome: &mut Outcome,
    ) {
        let readers = sources.map(|source| self.arithmetic(source.ty, wave));
        let writer = self.arithmetic(self.destination.ty, wave);
        let mixes = matches!(self.manner, Manner::Mixes { .. });
        let working = if mixes { self.arithmetic(Type::F32, wave) } else { readers[0].or(writer) };
        let working =
            working.unwrap_or(Arithmetic { format: Format::Single, denormals: Denormals::KEEP });
        let quiets = self.manner == Manner::Selects
            && wave.mode.ieee
            && !wave.target.since(Generation::Gfx12);
        let vcc = wave.lane_mask(Operand::VCC_LO, 0);

        let mut results = [0.0; LANES];
        for lane in lanes::each(outcome.lanes) {
            let operand = |index: usize| match readers[index] {
                Some(arithmetic) => arithmetic.read(inputs[index][lane]),
                None if self.signed_sources => {
                    signed(inputs[index][lane], width(sources[index].ty)) as f64
                }
                None => inputs[index][lane] as u32 as f64,
            };
            let (a, b, c) = (operand(0), operand(1), operand(2));
            results[lane] = match self.function {
                _ if quiets
                    && (0..2).any(|index| working.format.is_signalling(inputs[index][lane])) =>
                {
                    // The first of two steps gives a quiet NaN, which the second passes over.
                    if sources[2].operand.is_off() { f64::NAN } else { c }
                }
                Function::Float(function) if mixes => working.settle(function(working, a, b, c)),
                Function::Float(function) => function(working, a, b, c),
                Function::DivFmas => math::div_fmas(working.format, a, b, c, has(vcc, lane)),
                _ => {
                    let (value, flag) = math::div_scale(working.format, a, b, c);
                    let is_wrong = working.format == Format::Double
                        && wave.target.has_unreliable_div_scale_flag();
                    outcome.flags |= u64::from(flag != is_wrong) << lane;
                    value
                }
            };
        }

        match writer {
            Some(writer) if matches!(self.function, Function::DivScale | Function::DivFmas) => {
                self.round(writer.keeping(), &results, wave, outcome);
            }
            Some(writer) => self.round(writer, &results, wave, outcome),
            None => self.convert_to_integer(&results, outcome),
        }
        if mixes {
            wave.witness(outcome.lanes, |lane| results[lane]);
        }
    }

    fn convert_to_integer(&self, results: &PerLane<f64>, outcome: &mut Outcome) {
        let bits = width(self.destination.ty);
        for lane in lanes::each(outcome.lanes) {
            let whole = results[lane] as i64;
            outcome.values[lane] = if self.saturates {
                saturate(whole.into(), bits, self.signed_result)
            } else {
                whole as u64 & mask(bits)
            };
        }
    }

    /// Rounds the results and applies the output modifiers.
    fn round(
        &self,
        writer: Arithmetic,
        results: &PerLane<f64>,
        wave: &mut Wave,
        outcome: &mut Outcome,
    ) {
        let rounding = wave.mode.rounding(writer.format);
        for lane in lanes::each(outcome.lanes) {
            let result = results[lane];
            outcome.values[lane] = writer.write(if rounding == Rounding::NearestEven {
                result
            } else {
                writer.format.round(result, rounding)
            });
        }
        let witnessed = if self.is_scalar { u64::MAX } else { outcome.lanes };
        wave.witness(witnessed, |lane| {
            writer.format.decode(outcome.values[if self.is_scalar { 0 } else { lane }])
        });

        let scale = match self.modifiers.omod() {
            // The hardware ignores the output modifier in IEEE mode and where it keeps denormals.
            _ if !writer.denormals.flush_outputs
                || (wave.mode.ieee && !wave.target.since(Generation::Gfx12)) =>
            {
                1.0
            }
            Omod::None => 1.0,
            Omod::Mul2 => 2.0,
            Omod::Mul4 => 4.0,
            Omod::Div2 => 0.5,
        };
        if scale == 1.0 && !self.modifiers.clamp() {
            return;
        }
        for lane in lanes::each(outcome.lanes) {
            let mut value = writer.format.decode(outcome.values[lane]);
            if scale != 1.0 {
                // It also turns a negative zero into a positive one.
                value = writer.settle(value * scale) + 0.0;
            }
            if self.modifiers.clamp() && (wave.mode.dx10_clamp || !value.is_nan()) {
                value = math::min(math::max(value, 0.0), 1.0);
            }
            outcome.values[lane] = writer.write(value);
        }
    }
}

/// `v_pack_b32_f16` moves bits, but as a float operation it obeys the mode.
fn canonicalise_halves(values: &mut PerLane<u64>, wave: &Wave) {
    let flushes = wave.mode.arithmetic(Format::Half).denormals.flush_inputs;
    for value in values {
        if flushes {
            *value = Format::Half.flush(*value);
        }
        if wave.mode.ieee && Format::Half.is_nan(*value) {
            *value |= Format::Half.quiet_bit();
        }
    }
}
