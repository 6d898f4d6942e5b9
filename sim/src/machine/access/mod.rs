//! Instructions that reach outside the wave: memory, images, interpolation and exports.

mod image;
mod lds;
mod pixel;
mod scalar;
mod transfer;
mod vector;

use rgcn_isa::{Format, Inst, Target};

use super::wave::Wave;
use super::{Problem, Resources};
use crate::model::World;
use crate::model::lanes;

pub struct Context<'a> {
    pub world: &'a mut World,
    pub resources: &'a Resources,
    /// The offset of the instruction.
    pub site: u32,
}

pub enum Access {
    Scalar(scalar::ScalarLoad),
    Lds(lds::LdsAccess),
    Vector(transfer::Transfer),
    Image(image::ImageAccess),
    Interpolate(pixel::Interpolate),
    Export,
}

impl Access {
    pub fn new(inst: &Inst, target: &Target) -> Option<Access> {
        Some(match inst.op.format() {
            Format::Smem => Access::Scalar(scalar::ScalarLoad::new(inst)?),
            Format::Ds => Access::Lds(lds::LdsAccess::new(inst)?),
            Format::Image => Access::Image(image::ImageAccess::new(inst)?),
            Format::Vintrp | Format::Vinterp | Format::Ldsdir => {
                Access::Interpolate(pixel::Interpolate::new(inst)?)
            }
            Format::Export => Access::Export,
            _ => Access::Vector(transfer::Transfer::new(inst, target)?),
        })
    }

    pub fn execute(
        &self,
        inst: &Inst,
        wave: &mut Wave,
        context: &mut Context,
    ) -> Result<(), Problem> {
        match self {
            Access::Scalar(load) => load.execute(inst, wave, context),
            Access::Lds(access) => return access.execute(inst, wave, context),
            Access::Vector(transfer) => return vector::execute(transfer, inst, wave, context),
            Access::Image(access) => return access.execute(inst, wave, context),
            Access::Interpolate(interpolate) => interpolate.execute(inst, wave, context),
            Access::Export => return pixel::export(inst, wave, context),
        }
        Ok(())
    }
}

/// Fails if one of `lanes`, which are about to have an effect, is a helper pixel.
fn refuse_helpers(wave: &Wave, lanes: u64) -> Result<(), Problem> {
    match lanes::each(lanes & !wave.real_lanes).next() {
        Some(lane) => {
            Problem::rule(format!("lane {lane} is a helper, and must not store or export"))
        }
        None => Ok(()),
    }
}
