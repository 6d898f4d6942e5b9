//! Interpolation, exports, kills, and the `exec` that a shader starts with.

use rgcn_frontend::{self as ir, Intrinsic, Value};
use rgcn_isa::{self as isa, Condition, Export, Generation, Interp, Op, Traits, Valu};
use rgcn_mir::{Lanes, MaskOp, Order, Spaces, Stage};
use smallvec::SmallVec;

use super::buffer::OFF;
use super::{Builder, Result};
use crate::dag::{Dag, Kind, NodeId, Output, Place, Template, Ty};
use crate::expand::Width;

impl Builder<'_> {
    /// `None` if this is not such an intrinsic.
    pub(super) fn graphics_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
    ) -> Option<Result> {
        use Intrinsic::*;
        Some(match intrinsic {
            InterpP1 => self.interpolate(value, Op::VInterpP1F32, &[(0, Place::Vector)], 1),
            InterpP2 => self.interpolate(
                value,
                Op::VInterpP2F32,
                &[(1, Place::Vector), (0, Place::TiedUnseen)],
                2,
            ),
            InterpMov => self.interpolate(value, Op::VInterpMovF32, &[], 1),
            InterpP1F16 if self.target.has_trait(Traits::LDS_16_BANKS) => {
                self.unsupported("16-bit interpolation on this processor")
            }
            InterpP1F16 => self.interpolate(value, Op::VInterpP1llF16, &[(0, Place::Vector)], 1),
            InterpP2F16 => {
                let op = if self.target.has(Op::VInterpP2F16) {
                    Op::VInterpP2F16
                } else {
                    Op::VInterpP2LegacyF16
                };
                self.interpolate(value, op, &[(1, Place::Vector), (0, Place::Vector)], 2)
            }
            LdsParamLoad => self.interpolate(value, Op::LdsParamLoad, &[], 0),
            InterpInregP10 => self.interpolate_registers(value, Op::VInterpP10F32, 0),
            InterpInregP2 => self.interpolate_registers(value, Op::VInterpP2F32Inreg, 0),
            InterpInregP10F16 => self.interpolate_registers(value, Op::VInterpP10F16F32, 5),
            InterpInregP2F16 => self.interpolate_registers(value, Op::VInterpP2F16F32, 1),
            InterpP10RtzF16 => self.interpolate_registers(value, Op::VInterpP10RtzF16F32, 5),
            InterpP2RtzF16 => self.interpolate_registers(value, Op::VInterpP2RtzF16F32, 1),
            LdsDirectLoad => self.direct_load(value),
            Export | ExportCompr | ExportRow => self.export(value, intrinsic),
            Kill => self.kill(value, Kind::Kill),
            WqmDemote => self.kill(value, Kind::Demote),
            PsLive | LiveMask => {
                let is_live = self.dag.push(Kind::IsLive, Ty::Bool, 1, &[]);
                self.define(value, is_live)
            }
            InitExec | InitExecFromInput if self.dag.block == 0 => Ok(()),
            InitExec | InitExecFromInput => {
                self.error("`exec` can be initialised only in the entry block")
            }
            _ => return None,
        })
    }

    /// The channel and the attribute are the operands from `first_immediate`; `m0` is the last.
    fn interpolate(
        &mut self,
        value: Value,
        op: Op,
        sources: &[(usize, Place)],
        first_immediate: usize,
    ) -> Result {
        let immediate = |index: usize| self.function.immediate(value, index) as u8;
        let last = self.function.operands(value).len() - 1;
        let is_high = last == first_immediate + 3 && immediate(last - 1) != 0;
        let mods = Interp {
            channel: immediate(first_immediate) & 3,
            attribute: immediate(first_immediate + 1) & 63,
            parameter: if op == Op::VInterpMovF32 { immediate(0) } else { 0 },
            valu: Valu::NONE.with_op_sel(is_high.into()),
            wait: if op == Op::LdsParamLoad { self.no_parameter_wait() } else { 0 },
        };
        if mods.parameter > 2 {
            return self.error("the parameter to move must be 0, 1 or 2");
        }
        let mut template = Template::new(self.require(op)?, mods).giving(Output::PerLane);
        template.separate = op == Op::VInterpP1F32 && self.target.has_trait(Traits::LDS_16_BANKS);
        template.lanes = if op == Op::LdsParamLoad { Lanes::StrictQuad } else { Lanes::Any };

        let mut args: SmallVec<[_; 3]> = SmallVec::new();
        for &(index, place) in sources.iter().chain(&[(last, Place::M0)]) {
            args.push((self.operand(value, index)?, place));
        }
        let result = self.dag.machine(template, 1, &args);
        self.define(value, result)
    }

    /// The wait field of a parameter load that waits for nothing.
    fn no_parameter_wait(&self) -> u8 {
        if self.target.since(Generation::Gfx12) { 0x1f } else { 0xf }
    }

    fn interpolate_registers(&mut self, value: Value, op: Op, high_halves: u8) -> Result {
        const NO_EXPORT_WAIT: u8 = 7;
        let is_high = high_halves != 0 && self.function.immediate(value, 3) != 0;
        let mods = Interp {
            valu: Valu::NONE.with_op_sel(if is_high { high_halves } else { 0 }),
            wait: NO_EXPORT_WAIT,
            ..Interp::default()
        };
        let args = [
            (self.operand(value, 0)?, Place::Neighbours),
            (self.operand(value, 1)?, Place::Vector),
            (self.operand(value, 2)?, Place::Neighbours),
        ];
        // The parameter is spread over the quad, so no copy of it may be made without the helpers.
        let template = Template::new(self.require(op)?, mods)
            .giving(Output::PerLane)
            .with_lanes(Lanes::QuadOperands);
        let result = self.dag.machine(template, 1, &args);
        self.define(value, result)
    }

    fn direct_load(&mut self, value: Value) -> Result {
        let mods = Interp { wait: self.no_parameter_wait(), ..Interp::default() };
        let template =
            Template::new(self.require(Op::LdsDirectLoad)?, mods).giving(Output::PerLane);
        let template = template.with_lanes(Lanes::StrictQuad).ordered(Order::reading(Spaces::LDS));
        self.history.note_read(Spaces::LDS);
        let address = self.operand(value, 0)?;
        let result = self.dag.machine(template, 1, &[(address, Place::M0)]);
        self.define_packed(value, result)
    }

    fn export(&mut self, value: Value, intrinsic: Intrinsic) -> Result {
        let immediate = |index: usize| self.function.immediate(value, index) as u8;
        let (compressed, row) =
            (intrinsic == Intrinsic::ExportCompr, intrinsic == Intrinsic::ExportRow);
        let is_modern = !self.target.has_compressed_export();
        if (compressed && is_modern) || (row && !is_modern) {
            return self.not_on_target(format_args!("`llvm.{}`", intrinsic.name()));
        }
        let sources = if compressed { 2 } else { 4 };
        let mut mods = Export {
            target: immediate(0) & 63,
            enable: immediate(1) & 15,
            done: immediate(2 + sources) != 0,
            valid_mask: !is_modern && immediate(3 + sources) != 0,
            compressed,
            row,
        };
        if !Export::is_target(mods.target, &self.target) {
            return self.not_on_target(match mods.target {
                Export::PARAM0.. => {
                    "exports of parameters: a shader stores them to memory".to_owned()
                }
                target => format!("export target {target}"),
            });
        }
        if mods.target == Export::MRTZ && mods.enable != 0 && !self.target.since(Generation::Gfx7) {
            mods.enable |= 1;
        }

        let mut args: SmallVec<[_; 5]> = SmallVec::new();
        for source in 0..sources {
            let bits = if compressed { 3 << (2 * source) } else { 1 << source };
            if mods.enable & bits == 0 {
                args.push(OFF);
                continue;
            }
            mods.enable |= bits;
            let mut data = self.packed_operand(value, 2 + source)?;
            // Dual-source blending reads the neighbouring lanes, whether they are live or not.
            if is_modern && matches!(mods.target.checked_sub(Export::DUAL_SOURCE0), Some(0 | 1)) {
                data = self.dag.push(Kind::Quads, Ty::I32, 1, &[data]);
            }
            args.push((data, Place::Vector));
        }
        if row {
            args.push((self.operand(value, 7)?, Place::M0));
        }
        let order = Order { reads: Spaces::OUTPUT | Spaces::GLOBAL, writes: Spaces::OUTPUT };
        self.history.note_read(Spaces::GLOBAL);
        self.dag.machine(
            Template::new(Op::Exp, mods).ordered(order).with_lanes(Lanes::Exact),
            0,
            &args,
        );
        Ok(())
    }

    fn kill(&mut self, value: Value, kind: Kind) -> Result {
        let survives = self.operand(value, 0)?;
        if survives != Dag::boolean(true) {
            self.history.note_barrier(Spaces::all());
            let is_pixel_shader = self.out.interface.stage == Stage::Pixel;
            self.dag.push_effect(if is_pixel_shader { kind } else { Kind::Kill }, 0, &[survives]);
        }
        Ok(())
    }

    /// Sets `exec` before anything else, wherever in the entry block the IR asks for that.
    pub(super) fn initialise_exec(&mut self) -> Result {
        if matches!(self.out.interface.stage, Stage::Pixel) {
            return Ok(());
        }
        let width = Width(self.target.wave_size());
        for &value in self.function.insts(ir::Block::ENTRY) {
            let lanes = match self.function[value].op {
                ir::Op::Intrinsic(Intrinsic::InitExec) => {
                    self.dag.integer(width, self.function.immediate(value, 0) as i64)
                }
                ir::Op::Intrinsic(Intrinsic::InitExecFromInput) => {
                    self.lanes_from_input(value, width)?
                }
                _ => continue,
            };
            let template = Template {
                writes: Some(self.target.exec()),
                ..Template::bare(MaskOp::Move.for_target(&self.target))
            };
            let all =
                (NodeId::UNDEF, Place::Fixed(isa::Operand::int(-1).expect("an inline constant")));
            let is_all = lanes == self.dag.integer(width, -1);
            self.dag.machine(
                template.ordered(Order::WALL),
                0,
                &[if is_all { all } else { (lanes, Place::Scalar) }],
            );
        }
        Ok(())
    }

    fn lanes_from_input(&mut self, value: Value, width: Width) -> Result<NodeId> {
        let source = self.function.operands(value)[0];
        if !matches!(self.function[source].op, ir::Op::Argument(index) if self.function.params[index as usize].is_inreg())
        {
            return Err(ir::Diagnostic::new(
                self.function[value].location,
                "the count of lanes must be an `inreg` argument",
            ));
        }
        let input = self.node(source)?;
        let count = self.dag.field(input, self.function.immediate(value, 1) as u32 % 32, 7, false);
        let all = self.dag.integer(width, -1);
        let above = self.dag.shift(Kind::Shl, all, count);
        let below = self.dag.arithmetic(Kind::Xor, width, above, all);
        // A shift cannot move all the bits out.
        let is_full = self.dag.compare_imm(Condition::Eq, count, width.0);
        Ok(self.dag.select(is_full, all, below))
    }
}
