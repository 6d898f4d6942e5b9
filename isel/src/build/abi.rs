//! The calling conventions of shaders, the float mode, and the limits on registers.

use std::ops::Range;

use rgcn_frontend::{self as ir, CallConv, Diagnostic, Type, Value};
use rgcn_isa::{Export, Generation, Os, Target};
use rgcn_mir::{FloatMode, Input, Interface, Limits, Location, PixelInputs, Stage};

use super::{Builder, Result};
use crate::analysis::Analysis;
use crate::dag::{Dag, Exit, Kind, NodeId, Nodes, Ty};
use crate::expand::{Float, Width};

const ARGUMENT_SGPRS: usize = 44;
const ARGUMENT_VGPRS: usize = 136;
const PIXEL_INPUTS: usize = 16;

pub fn interface(function: &ir::Function, target: &Target) -> Result<Interface> {
    let stage = match function.call_conv {
        CallConv::Kernel if function.return_type != Type::VOID => {
            return Err(Diagnostic::new(function.location, "a kernel cannot return a value"));
        }
        CallConv::Kernel => Stage::Kernel,
        CallConv::Vertex => Stage::Vertex,
        CallConv::Local => Stage::Local,
        CallConv::Hull => Stage::Hull,
        CallConv::Export => Stage::Export,
        CallConv::Geometry => Stage::Geometry,
        CallConv::Pixel => Stage::Pixel,
        CallConv::Compute => Stage::Compute,
        CallConv::C | CallConv::Gfx => Stage::Callable,
        CallConv::Chain | CallConv::ChainPreserve => {
            return Err(Diagnostic::new(function.location, "chain functions are not supported"));
        }
    };

    let attributes = &function.attributes;
    let has_mode_bits = !target.since(Generation::Gfx12);
    let flushes = |mode: ir::Denormals| {
        // Flushing results is only allowed, but flushing operands is required.
        if mode.flush_inputs && !mode.flush_outputs {
            let message = "flushing denormal operands but not results is not supported";
            return Err(Diagnostic::new(function.location, message));
        }
        Ok(mode.flush_inputs)
    };
    let float_mode = FloatMode {
        f32_denormals: !flushes(attributes.f32_denormals())?,
        f16_f64_denormals: !flushes(attributes.denormals)?,
        ieee: has_mode_bits
            && attributes.ieee.unwrap_or(matches!(
                function.call_conv,
                CallConv::Kernel | CallConv::C | CallConv::Gfx
            )),
        dx10_clamp: !has_mode_bits || attributes.dx10_clamp.unwrap_or(true),
    };

    let usual_size = if matches!(stage, Stage::Kernel | Stage::Compute | Stage::Callable) {
        1024
    } else {
        target.wave_size()
    };
    let required_size =
        attributes.reqd_work_group_size.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    let size = attributes.flat_work_group_size.as_ref().map(|sizes| *sizes.end()).or(required_size);
    Ok(Interface {
        stage,
        float_mode,
        max_workgroup_size: size.filter(|size| (1..=1024).contains(size)).unwrap_or(usual_size),
        null_export: null_export(attributes, target).map(Into::into),
        pal_table_high: attributes.git_ptr_high,
        returns_values: stage != Stage::Callable && function.return_type != Type::VOID,
        ..Interface::default()
    })
}

fn null_export(attributes: &ir::Attributes, target: &Target) -> Option<Export> {
    let (has_colour, has_depth) =
        (attributes.color_export.unwrap_or(true), attributes.depth_export.unwrap_or(false));
    let done = Export { done: true, ..Export::default() };
    match () {
        _ if target.since(Generation::Gfx10) && !has_colour && !has_depth => None,
        _ if target.has_compressed_export() => {
            Some(Export { target: Export::NULL, valid_mask: true, ..done })
        }
        _ => Some(Export { target: if has_colour { Export::MRT0 } else { Export::MRTZ }, ..done }),
    }
}

pub fn limits(function: &ir::Function, target: &Target, interface: &Interface) -> Limits {
    let attributes = &function.attributes;
    let asked = attributes
        .waves_per_eu
        .clone()
        .filter(|waves| *waves.start() <= target.max_waves() && !waves.is_empty());
    let (fewest, most) = asked.map_or((1, u32::MAX), std::ops::RangeInclusive::into_inner);
    let size = interface.max_workgroup_size;
    // A function keeps to the registers that its callers need not save, which are too few to cap.
    let fewest = if interface.stage == Stage::Callable {
        1
    } else {
        fewest.max(target.min_waves_for_workgroup(size))
    };
    let most = most
        .min(target.waves_with_workgroup(interface.lds_bytes + interface.external_lds_bytes, size));

    let extras = target.extra_sgprs(true, interface.flat_reaches_private);
    let within = |most: u32, asked: Option<u32>, least: u32| {
        asked.filter(|&asked| asked > 0).map_or(most, |asked| asked.max(least).min(most)) as u16
    };
    let inputs = u32::from(interface.argument_sgprs).max(16) + 8;
    Limits {
        sgprs: within(
            target.sgprs_for_waves(fewest, extras),
            attributes.num_sgpr.map(|count| count.saturating_sub(extras)),
            inputs,
        ),
        vgprs: within(
            target.vgprs_for_waves(fewest),
            attributes.num_vgpr,
            u32::from(interface.argument_vgprs).max(8),
        ),
        waves: most.max(fewest).min(target.max_waves()) as u8,
    }
}

/// What is left to decide about a function's inputs once it is known which are used.
#[derive(Default)]
pub struct Signature {
    /// The inputs of each of a pixel shader's arguments in VGPRs.
    pixel_arguments: Vec<Range<usize>>,
    always_laid_out: u32,
}

impl Signature {
    pub fn enable_inputs(&self, dag: &mut Dag, analysis: &Analysis, interface: &mut Interface) {
        let mut is_used = smallvec::SmallVec::<[bool; 64]>::from_elem(false, dag.inputs.len());
        for &id in &analysis.order[analysis.nodes_of(0)] {
            if let Kind::Input(index) = dag[id].kind {
                is_used[index as usize] = true;
                if let Input::System(value, _) = dag.inputs[index as usize] {
                    interface.system_values |= value;
                }
            }
        }
        if interface.stage == Stage::Pixel {
            self.lay_out_pixel_inputs(dag, &is_used, interface);
        }
    }

    /// An input that is not laid out takes no registers, so the later ones move down.
    fn lay_out_pixel_inputs(&self, dag: &mut Dag, is_used: &[bool], interface: &mut Interface) {
        let arguments = self.pixel_arguments.iter().take(PIXEL_INPUTS).enumerate();
        let mut loaded: u32 = arguments
            .filter(|(_, inputs)| is_used[(*inputs).clone()].contains(&true))
            .map(|(bit, _)| 1 << bit)
            .sum();
        let mut laid_out = loaded | self.always_laid_out;

        // The hardware hangs unless it has some barycentrics to load.
        let would_hang =
            |inputs: u32| inputs & 0x7f == 0 || (inputs & 0xf == 0 && inputs >> 11 & 1 == 1);
        let mut next = 0;
        if would_hang(laid_out) {
            let own_dwords = self.pixel_arguments.first().map_or(0, Range::len);
            next = 2usize.saturating_sub(own_dwords) as u16;
            (laid_out, loaded) = (laid_out | 1, loaded | 1);
        } else if would_hang(loaded) && dag.target.os() == Os::AmdPal {
            loaded |= 1 << laid_out.trailing_zeros();
        }

        for (bit, inputs) in self.pixel_arguments.iter().enumerate() {
            if bit >= PIXEL_INPUTS || laid_out >> bit & 1 == 1 {
                for input in &mut dag.inputs[inputs.clone()] {
                    *input = Input::At(Location::vgpr(next));
                    next += 1;
                }
            }
        }
        interface.argument_vgprs = next;
        interface.pixel_inputs = PixelInputs { laid_out, loaded };
    }
}

/// The next register of each file.
struct Cursor {
    sgpr: usize,
    vgpr: usize,
}

impl Cursor {
    /// It counts on past the last register, so that an error can say how many are wanted.
    fn take(&mut self, is_scalar: bool) -> Location {
        let (next, limit, first) = match is_scalar {
            true => (&mut self.sgpr, ARGUMENT_SGPRS, Location::sgpr(0)),
            false => (&mut self.vgpr, ARGUMENT_VGPRS, Location::vgpr(0)),
        };
        *next += 1;
        first.offset((*next).min(limit) as u16 - 1)
    }
}

impl Builder<'_> {
    pub(super) fn receive_arguments(&mut self) -> Result<Signature> {
        let mut signature = Signature {
            always_laid_out: self.function.attributes.initial_ps_input_addr,
            ..Signature::default()
        };
        match self.out.interface.stage {
            Stage::Kernel => return self.receive_kernel_arguments().map(|()| signature),
            Stage::Callable => return self.receive_call_arguments().map(|()| signature),
            _ => {}
        }

        let mut cursor =
            Cursor { sgpr: if self.target.os() == Os::Mesa3d { 2 } else { 0 }, vgpr: 0 };
        for (index, param) in self.function.params.iter().enumerate() {
            let first_input = self.dag.inputs.len();
            let mut parts = Nodes::new();
            for leaf in self.leaves(param.ty)? {
                let mut dwords = Nodes::new();
                for _ in 0..self.registers_for(leaf.ty)? {
                    let location = cursor.take(param.is_inreg());
                    dwords.push(self.dag.input(Input::At(location)));
                }
                parts.extend(self.parts_from_registers(leaf.ty, &dwords)?);
            }
            if !param.is_inreg() && self.out.interface.stage == Stage::Pixel {
                signature.pixel_arguments.push(first_input..self.dag.inputs.len());
            }
            self.define_parts(self.function.argument(index), &parts)?;
        }
        self.check_fit(&cursor, "arguments")?;
        (self.out.interface.argument_sgprs, self.out.interface.argument_vgprs) =
            (cursor.sgpr as u16, cursor.vgpr as u16);
        Ok(signature)
    }

    fn check_fit(&self, cursor: &Cursor, what: &str) -> Result {
        let files =
            [("SGPRs", cursor.sgpr, ARGUMENT_SGPRS), ("VGPRs", cursor.vgpr, ARGUMENT_VGPRS)];
        match files.into_iter().find(|(_, need, most)| need > most) {
            Some((name, need, most)) => self.error(format!(
                "the {what} need {need} {name}, {} more than the {most} that a shader has for them",
                need - most
            )),
            None => Ok(()),
        }
    }

    /// Whether a scalar or vector is passed as in memory. Otherwise each element has a register.
    fn is_passed_packed(&self, ty: Type) -> Result<bool> {
        let width = self.width(ty)?;
        Ok(width == width.stored() || (width == Width(16) && self.target.has_16_bit_alu()))
    }

    pub(super) fn registers_for(&self, ty: Type) -> Result<usize> {
        Ok(match self.is_passed_packed(ty)? {
            true => Width(self.types.bits(ty)).dwords(),
            false => self.types.lanes(ty) as usize * self.width(ty)?.dwords(),
        })
    }

    pub(super) fn parts_from_registers(&mut self, ty: Type, dwords: &[NodeId]) -> Result<Nodes> {
        if self.is_passed_packed(ty)? {
            return self.unpack(ty, dwords);
        }
        let (width, float) = (self.width(ty)?, self.types.is_float(ty).then(|| self.float_of(ty)));
        let element = |dwords: &[NodeId]| match (self.dag.join(dwords), float) {
            (single, Some(Float::Brain)) => self.dag.bits_from(single, 16),
            (single, Some(float)) => self.dag.convert(single, Float::Single, float),
            (bits, None) => self.dag.resize(bits, width.stored(), width, false),
        };
        Ok(dwords.chunks(width.dwords()).map(element).collect())
    }

    fn parts_to_registers(&mut self, ty: Type, parts: &[NodeId]) -> Result<Nodes> {
        let width = self.width(ty)?;
        if self.is_passed_packed(ty)? {
            return Ok(self.dag.pack_elements(parts, width));
        }
        let mut dwords = Nodes::new();
        for &part in parts {
            let signed = self.function.return_flags.contains(ir::ParamFlags::SIGNEXT);
            let widened = match self.types.is_float(ty) {
                true => self.dag.convert(part, self.float_of(ty), Float::Single),
                false => self.dag.clean(part, width, signed),
            };
            dwords.extend(self.dag.dwords(widened));
        }
        Ok(dwords)
    }

    /// A shader returns integers in SGPRs and floats in VGPRs.
    pub(super) fn return_values(&mut self, result: Value) -> Result<Exit> {
        let parts = self.parts(result)?;
        let (mut rest, mut cursor, mut values) =
            (&parts[..], Cursor { sgpr: 0, vgpr: 0 }, Vec::new());
        for leaf in self.leaves(self.function.ty(result))? {
            let parts = rest
                .split_off(..self.types.lanes(leaf.ty) as usize)
                .expect("each leaf has its parts");
            let is_scalar = !self.types.is_float(leaf.ty);
            for mut dword in self.parts_to_registers(leaf.ty, parts)? {
                if !is_scalar && self.function.attributes.ps_wqm_outputs && dword != NodeId::UNDEF {
                    dword = self.dag.push(Kind::Quads, Ty::I32, 1, &[dword]);
                }
                let location = match self.out.interface.stage {
                    Stage::Callable => {
                        self.result_register(values.len(), self.function.ty(result))?
                    }
                    _ => cursor.take(is_scalar),
                };
                values.push((dword, location));
            }
        }
        self.check_fit(&cursor, "results")?;
        Ok(Exit::Return(values))
    }
}
