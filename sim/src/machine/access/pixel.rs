//! Interpolation and exports.

use rgcn_isa::{Inst, Op, Operand, Valu};

use super::{Context, refuse_helpers};
use crate::machine::Problem;
use crate::machine::wave::Wave;
use crate::model::float::{Format, Rounding};
use crate::model::interpolation::{Term, parameter};
use crate::model::lanes::{self, LANES, has};
use crate::model::math;
use crate::model::output::{ExportFlags, Output, Port, exported_channels};

#[derive(Clone, Copy)]
pub enum Interpolate {
    /// `v_interp_mov_f32`.
    Move,
    /// `lds_param_load`.
    Load,
    /// Adds a coordinate times P10, or times P20, to a sum.
    Step { term: Term, from_registers: bool, is_half: bool, rounding: Rounding },
}

impl Interpolate {
    pub fn new(inst: &Inst) -> Option<Interpolate> {
        let mnemonic = inst.op.name();
        Some(match inst.op {
            Op::VInterpMovF32 => Interpolate::Move,
            Op::LdsParamLoad => Interpolate::Load,
            Op::LdsDirectLoad => return None,
            op => Interpolate::Step {
                term: if mnemonic.contains("_p2_") { Term::P20 } else { Term::P10 },
                from_registers: op.format() == rgcn_isa::Format::Vinterp,
                is_half: mnemonic.contains("f16"),
                rounding: if mnemonic.contains("rtz") {
                    Rounding::TowardZero
                } else {
                    Rounding::NearestEven
                },
            },
        })
    }

    pub fn execute(self, inst: &Inst, wave: &mut Wave, context: &mut Context) {
        let (modifiers, exec, m0) = (inst.mods.interp(), wave.exec(), wave.m0());
        let valu = inst.mods.valu();
        let mut fetch = |lane, term| {
            context.world.memory.load(
                parameter(m0, lane, modifiers.attribute.into(), modifiers.channel.into(), term),
                4,
            )
        };
        let (mut values, mut writing) = ([0; LANES], exec);

        match self {
            Interpolate::Move => {
                lanes::each(exec).for_each(|lane| {
                    values[lane] = fetch(lane, Term::from_selector(modifiers.parameter.into()))
                });
            }
            Interpolate::Load => {
                writing = lanes::whole_quads(exec);
                lanes::each(writing).for_each(|lane| {
                    values[lane] = Term::in_lane(lane).map_or(0, |term| fetch(lane, term))
                });
            }
            Interpolate::Step { term, from_registers, is_half, rounding } => {
                let single = wave.mode.arithmetic(Format::Single);
                let attribute = if is_half { wave.mode.arithmetic(Format::Half) } else { single };
                let is_first = term == Term::P10;
                let (addend, result) =
                    if is_first { (attribute, single) } else { (single, attribute) };
                // The modifiers count the attribute, the coordinate and the addend in that order.
                let number =
                    |slot: usize, arithmetic: crate::model::float::Arithmetic, bits: u64| {
                        let high = has(valu.op_sel().into(), if from_registers { slot } else { 0 });
                        let value = arithmetic.read(if high && arithmetic.format == Format::Half {
                            bits >> 16
                        } else {
                            bits
                        });
                        let value = if has(valu.abs().into(), slot) { value.abs() } else { value };
                        if has(valu.neg().into(), slot) { -value } else { value }
                    };
                let register = |operand: Operand, lane| wave.lane_value(operand, 0, 1, lane);

                for lane in lanes::each(exec) {
                    let (slope, coordinate, sum) = if from_registers {
                        let sum_lane = if is_first { Term::P0.lane_beside(lane) } else { lane };
                        (
                            register(inst.src(0), term.lane_beside(lane)),
                            register(inst.src(1), lane),
                            register(inst.src(2), sum_lane),
                        )
                    } else {
                        let sum = match inst.src(1) {
                            operand if !operand.is_off() => register(operand, lane),
                            _ if is_first => fetch(lane, Term::P0),
                            _ => register(inst.def(0), lane),
                        };
                        (fetch(lane, term), register(inst.src(0), lane), sum)
                    };
                    let value = Format::Single.fma(
                        number(0, attribute, slope),
                        number(1, single, coordinate),
                        number(2, addend, sum),
                    );
                    let value =
                        if valu.clamp() { math::min(math::max(value, 0.0), 1.0) } else { value };
                    values[lane] = result.write(result.format.round(value, rounding));
                }
                if result.format == Format::Half
                    && wave.target.has_packed_math()
                    && inst.op != Op::VInterpP2LegacyF16
                {
                    let half = (valu.op_sel() & Valu::DST_HIGH != 0).into();
                    return lanes::each(exec).for_each(|lane| {
                        wave.set_lane_half(inst.def(0), half, lane, values[lane])
                    });
                }
            }
        }
        wave.set_vector(inst.def(0), writing, &values);
    }
}

pub fn export(inst: &Inst, wave: &Wave, context: &mut Context) -> Result<(), Problem> {
    let (export, exec) = (inst.mods.export(), wave.exec());
    let flags = ExportFlags {
        done: export.done,
        valid_mask: export.valid_mask,
        compressed: export.compressed,
    };
    let is_dual_source = matches!(export.target, 21 | 22);
    if !is_dual_source {
        refuse_helpers(wave, exec)?;
    }
    let mut push = |port, lanes, values| {
        context.world.outputs.push(Output {
            wave: wave.index,
            port,
            lanes,
            values,
            undefined: [0; 2],
            site: context.site,
        });
    };
    for channel in exported_channels(export.enable.into(), export.compressed) {
        let source = inst.src(channel.into());
        let values = if source.is_vgpr() { *wave.vgpr(source.number()) } else { [0; LANES] };
        push(Port::Export { target: export.target, channel, flags }, exec, values);
    }
    if export.done {
        push(Port::Done, 1, [0; LANES]);
    }
    Ok(())
}
