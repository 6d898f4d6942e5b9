//! Intrinsics that look at other lanes, or change which lanes compute a value.

use rgcn_frontend::{FloatPredicate, IntPredicate, Intrinsic, Value};
use rgcn_isa::{Dpp, Dpp8, Ds, Mods, Op, Valu};
use rgcn_mir::Stage;

use super::{Builder, Result, arithmetic};
use crate::dag::{Dag, Kind, NodeId, Nodes, Output, Place, Template, Ty};
use crate::expand::Width;

impl Builder<'_> {
    /// `None` if this is not such an intrinsic.
    pub(super) fn lane_intrinsic(&mut self, value: Value, intrinsic: Intrinsic) -> Option<Result> {
        use Intrinsic::*;
        let is_pixel_shader = self.out.interface.stage == Stage::Pixel;
        Some(match intrinsic {
            Wqm if is_pixel_shader => {
                self.map_each_dword(value, [0], |dag, [a]| dag.push(Kind::Quads, Ty::I32, 1, &[a]))
            }
            // All that precedes the last derivative runs with helpers anyway.
            Wqm | SoftWqm => self
                .parts(self.function.operands(value)[0])
                .and_then(|parts| self.define_parts(value, &parts)),
            StrictWqm | StrictWwm => self.map_each_dword(value, [0], |dag, [a]| {
                dag.push(Kind::Strict(intrinsic == StrictWwm), Ty::I32, 1, &[a])
            }),
            SetInactive => self.map_each_dword(value, [0, 1], |dag, args| {
                dag.push(Kind::SetInactive, Ty::I32, 1, &args)
            }),
            WqmVote => self.map_lanes(value, |builder, [a]| {
                Ok(builder.dag.push(Kind::QuadVote, Ty::Bool, 1, &[a]))
            }),
            Ballot | ICmp | FCmp => self.ballot(value, intrinsic),
            WaveReduceUMin => self.reduce_wave(value, Kind::UMin),
            WaveReduceUMax => self.reduce_wave(value, Kind::UMax),
            WaveReduceSMin => self.reduce_wave(value, Kind::SMin),
            WaveReduceSMax => self.reduce_wave(value, Kind::SMax),
            WaveReduceAdd => self.reduce_wave(value, Kind::Add),
            WaveReduceSub => self.reduce_wave(value, Kind::Sub),
            WaveReduceAnd => self.reduce_wave(value, Kind::And),
            WaveReduceOr => self.reduce_wave(value, Kind::Or),
            WaveReduceXor => self.reduce_wave(value, Kind::Xor),
            InverseBallot => self.inverse_ballot(value),
            ReadFirstLane => self
                .map_each_dword(value, [0], |dag, [a]| dag.push(Kind::FirstLane, Ty::I32, 1, &[a])),
            ReadLane => self.across_lanes(
                value,
                Template::bare(Op::VReadlaneB32).giving(Output::Scalar),
                &[(0, Place::Neighbours)],
                &[(1, Place::Scalar)],
            ),
            WriteLane => self.write_lane(value),
            UpdateDpp => self.dpp(value, &[(1, Place::Neighbours), (0, Place::TiedUnseen)], 2),
            MovDpp => self.dpp(value, &[(0, Place::Neighbours), (0, Place::TiedUnseen)], 1),
            MovDpp8 if self.target.has_dpp8() => {
                let mods = Mods::Dpp8(
                    Valu::NONE,
                    Dpp8::new(self.function.immediate(value, 1) as u32, false),
                );
                self.permute(value, Op::VMovB32, mods, &[(0, Place::Neighbours)], &[])
            }
            PermLane16 | PermLaneX16 => {
                let op =
                    if intrinsic == PermLane16 { Op::VPermlane16B32 } else { Op::VPermlanex16B32 };
                self.permute(
                    value,
                    op,
                    self.permute_flags(value, 4),
                    &[(1, Place::Neighbours), (0, Place::TiedUnseen)],
                    &[(2, Place::Scalar), (3, Place::Scalar)],
                )
            }
            PermLane16Var | PermLaneX16Var => {
                let op = if intrinsic == PermLane16Var {
                    Op::VPermlane16VarB32
                } else {
                    Op::VPermlanex16VarB32
                };
                self.permute(
                    value,
                    op,
                    self.permute_flags(value, 3),
                    &[(1, Place::Neighbours), (0, Place::TiedUnseen)],
                    &[(2, Place::Vector)],
                )
            }
            PermLane64 => {
                self.permute(value, Op::VPermlane64B32, Mods::None, &[(0, Place::Neighbours)], &[])
            }
            DsSwizzle => self.permute(
                value,
                Op::DsSwizzleB32,
                Ds::at(self.function.immediate(value, 1) as u16).into(),
                &[(0, Place::Neighbours)],
                &[],
            ),
            DsPermute => self.permute(
                value,
                Op::DsPermuteB32,
                Mods::None,
                &[(0, Place::Vector)],
                &[(1, Place::Neighbours)],
            ),
            DsBPermute | DsBPermuteInactive => self.permute(
                value,
                if intrinsic == DsBPermute { Op::DsBpermuteB32 } else { Op::DsBpermuteFiB32 },
                Mods::None,
                &[(0, Place::Vector)],
                &[(1, Place::Neighbours)],
            ),
            _ => return None,
        })
    }

    /// Applies an operation to each dword of some operands that have the type of the result.
    fn map_each_dword<const N: usize>(
        &mut self,
        value: Value,
        operands: [usize; N],
        mut operation: impl FnMut(&mut Dag, [NodeId; N]) -> NodeId,
    ) -> Result {
        let mut sources = [const { Nodes::new_const() }; N];
        for (parts, index) in sources.iter_mut().zip(operands) {
            *parts = self.parts(self.function.operands(value)[index])?;
        }
        let (mut start, mut results) = (0, Nodes::new());
        for leaf in self.leaves(self.function.ty(value))? {
            let (width, lanes) = (self.width(leaf.ty)?, self.types.lanes(leaf.ty) as usize);
            let dwords = sources
                .each_ref()
                .map(|parts| self.dag.pack_elements(&parts[start..start + lanes], width));
            let mapped: Nodes = (0..dwords[0].len())
                .map(|index| operation(self.dag, dwords.each_ref().map(|dwords| dwords[index])))
                .collect();
            results.extend(self.unpack(leaf.ty, &mapped)?);
            start += lanes;
        }
        self.define_parts(value, &results)
    }

    /// One instruction for each dword. Its sources are the first of `data`, then `controls`, then
    /// the rest of `data`.
    fn across_lanes(
        &mut self,
        value: Value,
        template: Template,
        data: &[(usize, Place)],
        controls: &[(usize, Place)],
    ) -> Result {
        let mut args = vec![(NodeId::UNDEF, data[0].1)];
        for &(index, place) in controls {
            args.push((self.operand(value, index)?, place));
        }
        let last = data[data.len() - 1];
        self.map_each_dword(value, [data[0].0, last.0], |dag, [first, second]| {
            args.truncate(1 + controls.len());
            args[0].0 = first;
            args.extend((data.len() > 1).then_some((second, last.1)));
            dag.machine(template, 1, &args)
        })
    }

    fn permute(
        &mut self,
        value: Value,
        op: Op,
        mods: Mods,
        data: &[(usize, Place)],
        controls: &[(usize, Place)],
    ) -> Result {
        self.across_lanes(
            value,
            Template::new(self.require(op)?, mods).giving(Output::PerLane),
            data,
            controls,
        )
    }

    /// Whether to read inactive lanes and whether to read zero, which travel in `op_sel`.
    fn permute_flags(&self, value: Value, first: usize) -> Mods {
        let flag = |index: usize| u8::from(self.function.immediate(value, index) != 0);
        Valu::NONE.with_op_sel(flag(first) | flag(first + 1) << 1).into()
    }

    fn dpp(&mut self, value: Value, data: &[(usize, Place)], first: usize) -> Result {
        let [control, rows, banks, zeros] =
            [0, 1, 2, 3].map(|index| self.function.immediate(value, first + index));
        let exists = match control as u16 {
            Dpp::WAVE_SHL1
            | Dpp::WAVE_ROL1
            | Dpp::WAVE_SHR1
            | Dpp::WAVE_ROR1
            | Dpp::ROW_BCAST15
            | Dpp::ROW_BCAST31 => self.target.has_dpp_broadcast(),
            Dpp::ROW_SHARE..0x170 => self.target.has_dpp_row_share(),
            Dpp::ROW_SHL | Dpp::ROW_SHR | Dpp::ROW_ROR => false,
            control => {
                self.target.has_dpp()
                    && (control < Dpp::WAVE_SHL1
                        || matches!(control, Dpp::ROW_MIRROR | Dpp::ROW_HALF_MIRROR))
            }
        };
        if !exists {
            return self.not_on_target(format_args!("DPP control {control:#x}"));
        }

        // The old value shows only in lanes that are not written.
        let dpp = Dpp::new(control as u16, rows as u8 & 15, banks as u8 & 15, zeros != 0);
        let old = self.function[self.function.operands(value)[0]].op;
        let has_no_old = data[0].0 == data[1].0
            || matches!(old, rgcn_frontend::Op::Undef | rgcn_frontend::Op::Poison);
        let data = if has_no_old || (dpp.masks == 0xff && zeros != 0) { &data[..1] } else { data };
        self.permute(value, Op::VMovB32, Mods::Dpp(Valu::NONE, dpp), data, &[])
    }

    fn write_lane(&mut self, value: Value) -> Result {
        let lane =
            if self.target.constant_bus_limit() > 1 { Place::Scalar } else { Place::ThroughM0 };
        self.permute(
            value,
            Op::VWritelaneB32,
            Mods::None,
            &[(0, Place::Scalar), (2, Place::TiedUnseen)],
            &[(1, lane)],
        )
    }

    fn ballot(&mut self, value: Value, intrinsic: Intrinsic) -> Result {
        let mut holds = self.operand(value, 0)?;
        if intrinsic != Intrinsic::Ballot {
            let (ty, other, code) = (
                self.operand_type(value, 0),
                self.operand(value, 1)?,
                self.function.immediate(value, 2),
            );
            holds =
                match (intrinsic, IntPredicate::from_code(code), FloatPredicate::from_code(code)) {
                    (Intrinsic::ICmp, Some(predicate), _) => {
                        let (condition, signed) = arithmetic::condition(predicate);
                        self.dag.compare_integers(condition, signed, self.width(ty)?, holds, other)
                    }
                    (Intrinsic::FCmp, _, Some(predicate)) => {
                        self.compare_floats(ty, predicate, [holds, other])
                    }
                    // The result is undefined for a code that is no predicate.
                    _ => NodeId::FALSE,
                };
        }
        let wave = Width(self.target.wave_size());
        let lanes = match holds {
            NodeId::FALSE => self.dag.integer(wave, 0),
            _ => self.dag.push(Kind::Ballot, Ty::Bits, wave.dwords() as u8, &[holds]),
        };
        let lanes = self.dag.resize(lanes, wave, self.width(self.function.ty(value))?, false);
        self.define(value, lanes)
    }

    fn reduce_wave(&mut self, value: Value, kind: Kind) -> Result {
        let (operand, width) = (self.operand(value, 0)?, self.width(self.function.ty(value))?);
        let total =
            self.dag.reduce_wave(if kind == Kind::Sub { Kind::Add } else { kind }, width, operand);
        let total = if kind == Kind::Sub { self.dag.negate(width, total) } else { total };
        self.define(value, total)
    }

    fn inverse_ballot(&mut self, value: Value) -> Result {
        let (bits, width) = (self.operand(value, 0)?, self.width(self.operand_type(value, 0))?);
        let bits = self.dag.resize(bits, width, Width(self.target.wave_size()), false);
        let holds = self.dag.push(Kind::InverseBallot, Ty::Bool, 1, &[bits]);
        self.define(value, holds)
    }
}
