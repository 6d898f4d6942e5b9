//! Where a pixel shader finds the vertex attributes that it interpolates.

use super::memory::{Place, Space};

/// An attribute channel is its value at the first vertex and its differences to the other two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    P0,
    P10,
    P20,
}

impl Term {
    /// By the operand of `v_interp_mov_f32`.
    pub(crate) fn from_selector(selector: u64) -> Term {
        [Term::P10, Term::P20, Term::P0][selector as usize % 3]
    }

    /// What a parameter load leaves in a lane of a quad. The fourth gets nothing of use.
    pub(crate) fn in_lane(lane: usize) -> Option<Term> {
        [Term::P0, Term::P10, Term::P20].get(lane % 4).copied()
    }

    /// The lane of the same quad in which a parameter load leaves this term.
    pub(crate) fn lane_beside(self, lane: usize) -> usize {
        lane & !3 | self as usize
    }
}

/// The place of one term. `primitive_mask` is what the shader puts in m0: the parameters' offset
/// in its low half, and from bit 16 one bit for each later quad that starts a new primitive.
pub fn parameter(
    primitive_mask: u32,
    lane: usize,
    attribute: u32,
    channel: u32,
    term: Term,
) -> Place {
    let primitive = (primitive_mask >> 16 & ((1 << (lane / 4)) - 1)).count_ones();
    let index = ((primitive * 64 + attribute) * 4 + channel) * 4 + term as u32;
    Place::new(Space::Parameters, u64::from(primitive_mask & 0xffff) << 32 | u64::from(4 * index))
}
