//! Instructions that move values between lanes, or between registers chosen at run time.

use rgcn_isa::{Generation, Inst, Operand, Type, Valu};

use crate::machine::name::Name;
use crate::machine::wave::Wave;
use crate::model::bits::field;
use crate::model::float::Format;
use crate::model::lanes::{self, LANES, PerLane, has};
use crate::model::matrix::{Factors, Multiply};

#[derive(Clone, Copy)]
pub enum CrossLane {
    ReadFirstLane,
    ReadLane,
    WriteLane,
    PermuteRow { cross: bool, variable: bool },
    SwapHalves,
    Swap { halves: bool },
    Swizzle,
    Permute,
    PermuteBackward { fetch_inactive: bool },
    Matrix(Multiply),
}

fn matrix(inst: &Inst, mnemonic: &str, wave_size: usize, replicated: bool) -> Option<Multiply> {
    let format = |ty| match ty {
        "f32" => Some(Format::Single),
        "f16" => Some(Format::Half),
        "bf16" => Some(Format::Brain),
        _ => None,
    };
    let ["v", "wmma", result, shape, element] = mnemonic.split('_').collect::<Vec<_>>()[..] else {
        return None;
    };
    let valu = inst.mods.valu();
    let factors = match element.strip_prefix("iu") {
        Some(bits) => {
            let is_signed = [0, 1].map(|index| has(valu.neg().into(), index));
            Factors::Integer { bits: bits.parse().ok()?, is_signed, clamp: valu.clamp() }
        }
        None => Factors::Float(format(element)?),
    };
    let depth = shape.rsplit('x').next()?.parse().ok()?;
    Some(Multiply {
        factors,
        accumulator: format(result),
        depth,
        replicated,
        high_half: valu.op_sel() & 4 != 0,
        wave_size,
    })
}

impl CrossLane {
    pub fn new(inst: &Inst, target: &rgcn_isa::Target) -> Option<CrossLane> {
        let mnemonic = inst.op.name();
        Some(match Name::new(mnemonic).stem {
            "v_readfirstlane" => Self::ReadFirstLane,
            "v_readlane" => Self::ReadLane,
            "v_writelane" => Self::WriteLane,
            "v_permlane64" => Self::SwapHalves,
            stem if stem.starts_with("v_permlane") => {
                Self::PermuteRow { cross: stem.contains("x16"), variable: stem.ends_with("var") }
            }
            "v_swap" => Self::Swap { halves: mnemonic.ends_with("16") },
            "ds_swizzle" => Self::Swizzle,
            "ds_permute" => Self::Permute,
            "ds_bpermute" => Self::PermuteBackward { fetch_inactive: false },
            "ds_bpermute_fi" => Self::PermuteBackward { fetch_inactive: true },
            _ => Self::Matrix(matrix(
                inst,
                mnemonic,
                target.wave_size() as usize,
                !target.since(Generation::Gfx12),
            )?),
        })
    }

    pub fn execute(self, inst: &Inst, wave: &mut Wave) {
        let exec = wave.exec();
        let scalar =
            |index: usize| wave.scalar(inst.src(index), Type::B32, inst.literal) as u32 as u64;
        let vector = |index: usize| match inst.src(index) {
            operand if operand.is_vgpr() => wave.vector(operand),
            _ => [scalar(index); LANES],
        };
        let gather =
            |values: PerLane<u64>, visible: u64, source: &dyn Fn(usize) -> usize| -> PerLane<u64> {
                std::array::from_fn(|lane| {
                    if has(visible, source(lane)) { values[source(lane)] } else { 0 }
                })
            };
        let span = if wave.target.bpermute_spans_wave() { wave.size } else { 32 };
        let partner = |addresses: &PerLane<u64>, lane: usize| {
            lanes::permute_partner(addresses[lane] + u64::from(inst.mods.ds().offset), lane, span)
        };

        let (writing, values) = match self {
            Self::ReadFirstLane => {
                return wave
                    .set_scalar(inst.def(0), vector(0)[lanes::each(exec).next().unwrap_or(0)]);
            }
            Self::ReadLane => {
                return wave.set_scalar(inst.def(0), vector(0)[scalar(1) as usize % wave.size]);
            }
            Self::WriteLane => (1 << (scalar(1) as usize % wave.size), [scalar(0); LANES]),
            Self::PermuteRow { cross, variable } => {
                let (choices, table) = (vector(1), scalar(1) | scalar(2) << 32);
                let choice = |lane: usize| {
                    if variable { choices[lane] } else { field(table, lane as u32 % 16, 4) }
                };
                let source = |lane| lanes::row_source(choice(lane), lane, cross);
                let flags = inst.mods.valu().op_sel();
                let visible = if flags & 1 != 0 { u64::MAX } else { exec };
                let writing =
                    lanes::filter(exec, |lane| flags & 2 != 0 || has(visible, source(lane)));
                (writing, gather(vector(0), visible, &source))
            }
            Self::SwapHalves if wave.size == 32 => return,
            Self::SwapHalves => (exec, gather(vector(0), u64::MAX, &|lane| lane ^ 32)),
            Self::Swizzle => {
                let (pattern, has_rotate) =
                    (inst.mods.ds().offset.into(), wave.target.since(Generation::Gfx9));
                (
                    exec,
                    gather(vector(0), exec, &|lane| {
                        lanes::swizzle_source(pattern, lane, has_rotate)
                    }),
                )
            }
            Self::PermuteBackward { fetch_inactive } => {
                let addresses = vector(0);
                (
                    exec,
                    gather(vector(1), if fetch_inactive { u64::MAX } else { exec }, &|lane| {
                        partner(&addresses, lane)
                    }),
                )
            }
            Self::Permute => {
                let (addresses, data, mut values) = (vector(0), vector(1), [0; LANES]);
                lanes::each(exec).for_each(|lane| values[partner(&addresses, lane)] = data[lane]);
                (exec, values)
            }
            Self::Swap { halves } => return swap(inst, halves, wave),
            Self::Matrix(multiply) => return multiply_matrices(inst, multiply, wave),
        };
        wave.set_vector(inst.def(0), writing, &values);
    }
}

fn swap(inst: &Inst, halves: bool, wave: &mut Wave) {
    let op_sel = inst.mods.valu().op_sel();
    let shift = |bit: u8| if halves && op_sel & bit != 0 { 16 } else { 0 };
    let (first, second) =
        ((inst.def(0).number(), shift(Valu::DST_HIGH)), (inst.src(0).number(), shift(1)));
    for lane in lanes::each(wave.exec()) {
        let difference =
            wave.vgpr(first.0)[lane] >> first.1 ^ wave.vgpr(second.0)[lane] >> second.1;
        for (register, shift) in [first, second] {
            wave.vgpr_mut(register)[lane] ^=
                if halves { difference & 0xffff } else { difference } << shift;
        }
    }
}

fn multiply_matrices(inst: &Inst, multiply: Multiply, wave: &mut Wave) {
    let result = inst.def(0);
    let registers = |operand: Operand| -> Vec<PerLane<u32>> {
        if operand.is_vgpr() {
            return (0..operand.dwords())
                .map(|index| *wave.vgpr(operand.number() + index))
                .collect();
        }
        let constant = match multiply.accumulator {
            Some(Format::Half) => (wave.scalar(operand, Type::F16, 0) & 0xffff) * 0x1_0001,
            Some(Format::Brain) => (wave.scalar(operand, Type::Bf16, 0) & 0xffff) * 0x1_0001,
            _ => wave.scalar(operand, Type::F32, 0),
        };
        vec![[constant as u32; LANES]; result.dwords() as usize]
    };
    let product =
        multiply.apply(&registers(inst.src(0)), &registers(inst.src(1)), &registers(inst.src(2)));
    for (index, register) in product.into_iter().enumerate() {
        *wave.vgpr_mut(result.number() + index as u32) = register;
    }
}
