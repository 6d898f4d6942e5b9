//! Sends each intrinsic to the part of the builder that knows it.

use rgcn_frontend::{Intrinsic, Type, Value};

use rgcn_isa::Op;

use super::{Builder, Result};
use crate::dag::Space;

impl Builder<'_> {
    pub(super) fn intrinsic(&mut self, value: Value, intrinsic: Intrinsic) -> Result {
        let built = match intrinsic {
            Intrinsic::SBufferLoad => Some(self.constant_buffer_load(value)),
            Intrinsic::MakeBufferRsrc => Some(self.make_descriptor(value)),
            Intrinsic::BvhIntersectRay => Some(self.intersect_ray(value)),
            Intrinsic::LoadToLds | Intrinsic::RawBufferLoadLds | Intrinsic::StructBufferLoadLds => {
                Some(self.load_to_lds(value, intrinsic))
            }
            Intrinsic::GlobalAtomicOrderedAdd => Some(self.ordered_add(value)),
            Intrinsic::DsBvhStackRtn => Some(self.traversal_stack(value, Op::DsBvhStackRtnB32)),
            Intrinsic::DsBvhStackPush8 => {
                Some(self.traversal_stack(value, Op::DsBvhStackPush8Pop1RtnB32))
            }
            Intrinsic::PtrMask => Some(self.mask_pointer(value)),
            Intrinsic::IsShared => Some(self.is_in_aperture(value, Space::Lds)),
            Intrinsic::IsPrivate => Some(self.is_in_aperture(value, Space::Private)),
            _ => self
                .hardware_intrinsic(value, intrinsic)
                .or_else(|| self.float_intrinsic(value, intrinsic))
                .or_else(|| self.graphics_intrinsic(value, intrinsic))
                .or_else(|| self.integer_intrinsic(value, intrinsic))
                .or_else(|| self.lane_intrinsic(value, intrinsic))
                .or_else(|| self.system_intrinsic(value, intrinsic))
                .or_else(|| self.matrix_intrinsic(value, intrinsic))
                .or_else(|| self.environment_intrinsic(value, intrinsic)),
        };
        built.unwrap_or_else(|| {
            let cpu = self.target.name();
            self.unsupported(format_args!("on {cpu}, this use of `llvm.{}`", intrinsic.name()))
        })?;

        // A promise about one call holds for its node only if no other call shares it.
        if let (Some(range), Type::I32, Intrinsic::MbcntLo | Intrinsic::MbcntHi) =
            (self.function.range(value), self.function.ty(value), intrinsic)
        {
            let node = self.node(value)?;
            if self.dag.block == 0 {
                self.assume_range(node, range);
            }
        }
        Ok(())
    }
}
