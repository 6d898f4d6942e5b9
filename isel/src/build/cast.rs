//! Casts.

use rgcn_frontend::{self as ir, CastOp, Value};

use super::{Builder, Result};
use crate::dag::{Dag, NodeId, Ty};
use crate::expand::{Float, Width};

impl Builder<'_> {
    pub(super) fn cast(&mut self, value: Value, op: CastOp) -> Result {
        let (from, to) = (self.operand_type(value, 0), self.function.ty(value));
        let (from_width, to_width) = (self.width(from)?, self.width(to)?);
        match op {
            CastOp::Bitcast if from_width != to_width => {
                let dwords = self.dwords_of(self.function.operands(value)[0])?;
                let parts = self.unpack(to, &dwords)?;
                self.define_parts(value, &parts)
            }
            CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr if from_width == to_width => {
                self.define_alias(value, self.function.operands(value)[0])
            }
            CastOp::Bitcast
            | CastOp::Trunc
            | CastOp::ZExt
            | CastOp::SExt
            | CastOp::PtrToInt
            | CastOp::IntToPtr => {
                let is_positive = self.function[value].flags.contains(ir::Flags::NNEG);
                let signed = op == CastOp::SExt && !is_positive;
                self.map_lanes(value, |builder, [a]| {
                    Ok(builder.dag.resize(a, from_width, to_width, signed))
                })
            }
            CastOp::FpTrunc | CastOp::FpExt => {
                self.convert_floats(value, self.float_of(from), self.float_of(to))
            }
            CastOp::FpToUi | CastOp::FpToSi => {
                self.float_to_integer(value, op == CastOp::FpToSi, |_, _, a| a)
            }
            CastOp::UiToFp | CastOp::SiToFp => {
                let (width, float) = (self.convertible(from_width)?, self.float_of(to));
                self.map_lanes(value, |builder, [a]| {
                    Ok(builder.dag.integer_to_float(a, width, op == CastOp::SiToFp, float))
                })
            }
            CastOp::AddrSpaceCast => {
                let spaces =
                    [from, to].map(|ty| self.types.address_space(ty).expect("it is a pointer"));
                self.map_lanes(value, |builder, [a]| builder.cast_address(a, spaces[0], spaces[1]))
            }
        }
    }

    fn convertible(&self, width: Width) -> Result<Width> {
        match width <= Width::QWORD {
            true => Ok(width),
            false => {
                self.unsupported("a conversion between a float and an integer of more than 64 bits")
            }
        }
    }

    pub(super) fn convert_floats(&mut self, value: Value, from: Float, to: Float) -> Result {
        self.map_lanes(value, |builder, [a]| Ok(builder.dag.convert(a, from, to)))
    }

    /// Converts each lane, as a single or a double, to the integer type of the value.
    fn map_to_integers(
        &mut self,
        value: Value,
        convert: impl Fn(&mut Dag, Ty, NodeId, Width) -> NodeId,
    ) -> Result {
        let (stored, width) = (
            self.float_of(self.operand_type(value, 0)),
            self.convertible(self.width(self.function.ty(value))?)?,
        );
        let working = if stored == Float::Double { stored } else { Float::Single };
        self.map_lanes(value, |builder, [a]| {
            let a = builder.dag.convert(a, stored, working);
            Ok(convert(builder.dag, working.storage(), a, width))
        })
    }

    pub(super) fn float_to_integer(
        &mut self,
        value: Value,
        signed: bool,
        round: impl Fn(&mut Dag, Ty, NodeId) -> NodeId,
    ) -> Result {
        self.map_to_integers(value, |dag, ty, a, width| {
            let a = round(dag, ty, a);
            dag.float_to_integer(ty, a, width, signed)
        })
    }

    pub(super) fn float_to_integer_saturating(&mut self, value: Value, signed: bool) -> Result {
        self.map_to_integers(value, |dag, ty, a, width| {
            dag.float_to_integer_saturating(ty, a, width, signed)
        })
    }
}
