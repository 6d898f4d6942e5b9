//! Operations that the hardware lacks, as sequences of those that it has. Nothing here knows the IR.

mod bits;
mod conversion;
mod division;
mod float_division;
mod integer;
mod maths;
mod packing;
mod wave;

pub use conversion::Float;
pub use integer::Width;
pub use maths::{Accuracy, Rounding};
