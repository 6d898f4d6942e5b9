//! The scalar and vector arithmetic units.

mod cross_lane;
mod float;
mod integer;
mod operands;
mod scalar;
mod vector;

pub use cross_lane::CrossLane;
pub use scalar::Scalar;
pub use vector::{Operands, Vector};
