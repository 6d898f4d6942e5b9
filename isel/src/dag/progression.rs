//! Strength reduction in straight-line code. An unrolled loop computes `(i + k) * stride + start` for
//! one `k` after another, and each is one addition away from the last.

use super::{Dag, Flags, Kind, NodeId, Ty};

/// An earlier term is not kept alive across more nodes than this.
const REACH: u32 = 256;

/// The latest member of a progression.
#[derive(Clone, Copy)]
struct Term {
    count: u32,
    node: NodeId,
}

#[derive(Clone, Copy)]
struct Progression {
    index: NodeId,
    stride: NodeId,
    product: Term,
    /// A start, and the latest product that it was added to.
    sum: Option<(NodeId, Term)>,
}

/// The few most recent, latest first.
#[derive(Default)]
pub struct Progressions([Option<Progression>; 4]);

impl Dag {
    /// A value without the constant that was last added to it.
    fn counted(&self, id: NodeId) -> (NodeId, u32) {
        let is_disjoint = || self[id].flags.contains(Flags::NO_WRAP);
        let sum = self.with_constant(id, Kind::Add);
        sum.or(self.with_constant(id, Kind::Or).filter(|_| is_disjoint())).unwrap_or((id, 0))
    }

    fn step_from(&mut self, earlier: Term, stride: NodeId, count: u32) -> Option<NodeId> {
        let steps = count.wrapping_sub(earlier.count);
        let is_near = self[earlier.node].block == self.block
            && self.nodes.len() as u32 - earlier.node.as_u32() < REACH;
        (is_near && steps.is_power_of_two()).then(|| {
            let distance = self.int_imm(Kind::Mul, stride, steps);
            self.pure(Kind::Add, Ty::I32, &[earlier.node, distance], Flags::NONE)
        })
    }

    /// The product of two variables.
    pub(super) fn progressing_product(&mut self, a: NodeId, b: NodeId, flags: Flags) -> NodeId {
        let plain = self.pure(Kind::Mul, Ty::I32, &[a, b], flags);
        let (first, second) = (self.counted(a), self.counted(b));
        let ((index, count), stride) =
            if second.1 != 0 && first.1 == 0 { (second, a) } else { (first, b) };
        // Without a constant, either factor may be the index.
        let continues = |known: &Progression| {
            (known.index, known.stride) == (index, stride)
                || (known.stride, known.index, known.product.count) == (index, stride, 0)
        };
        let found = (0..)
            .zip(self.progressions.0)
            .find_map(|(place, known)| Some((place, known.filter(continues)?)));
        let mut latest =
            Progression { index, stride, product: Term { count, node: plain }, sum: None };
        let mut last_place = self.progressions.0.len() - 1;
        if let Some((place, known)) = found {
            last_place = place;
            latest.sum = known.sum.filter(|sum| known.index == index || sum.1.count == 0);
            if let Some(stepped) = self.step_from(known.product, stride, count) {
                self.nodes[stepped].zeros |= self[plain].zeros;
                latest.product.node = stepped;
            }
        }
        self.progressions.0[..=last_place].rotate_right(1);
        self.progressions.0[0] = Some(latest);
        latest.product.node
    }

    /// The sum of two variables, if one is the latest product.
    #[inline]
    pub(super) fn progressing_sum(&mut self, a: NodeId, b: NodeId, flags: Flags) -> Option<NodeId> {
        let mut latest =
            self.progressions.0[0].filter(|latest| [a, b].contains(&latest.product.node))?;
        let (start, count) = (if a == latest.product.node { b } else { a }, latest.product.count);
        let mut node = self.pure(Kind::Add, Ty::I32, &[a, b], flags);
        if let Some((_, earlier)) = latest.sum.filter(|sum| sum.0 == start)
            && let Some(stepped) = self.step_from(earlier, latest.stride, count)
        {
            self.nodes[stepped].zeros |= self[node].zeros;
            node = stepped;
        }
        latest.sum = Some((start, Term { count, node }));
        self.progressions.0[0] = Some(latest);
        Some(node)
    }
}
