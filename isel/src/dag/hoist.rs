//! Moves nodes to earlier blocks. A value that one branch computes, and that is wanted again in
//! another branch or after the join, is computed once before them. What an expansion derives from
//! an operand that a loop does not change is computed before the loop.

use cranelift_entity::EntityRef;

use super::{Block, Dag, Kind, Node, NodeId, Ty};

/// A value is not kept alive across more blocks than this.
const REACH: u32 = 64;
/// The longest chain of nodes that leaves a loop.
const DEEPEST_EXPANSION: u32 = 12;

/// The block in which an earlier node can serve block `user` too.
#[inline]
pub fn shared_home(node: &Node, user: u32, nodes: &[Node], blocks: &[Block]) -> Option<u32> {
    if blocks[node.block as usize].in_scope {
        Some(node.block)
    } else {
        higher_home(node, user, nodes, blocks)
    }
}

/// The nearest block that dominates both uses, unless the node would probably run more often there.
#[cold]
fn higher_home(node: &Node, user: u32, nodes: &[Node], blocks: &[Block]) -> Option<u32> {
    let in_scope = |block: u32| blocks[block as usize].in_scope;
    // A comparison would lose its place in `vcc` or SCC, and what has left a loop cannot go above it.
    let can_move = node.dwords == 1
        && node.ty != Ty::Bool
        && node.args.iter().all(|arg| in_scope(nodes[arg.index()].block));
    // A block that is still in scope dominates all that came after it.
    let dominator =
        (user.saturating_sub(REACH)..node.block).rfind(|&block| can_move && in_scope(block))?;

    // Each branch is taken to go either way half the time.
    let conditions =
        |block: u32| blocks[block as usize].conditions - blocks[dominator as usize].conditions;
    (conditions(user) == 0 || (conditions(user) == 1 && conditions(node.block) <= 1))
        .then_some(dominator)
}

impl Dag {
    /// Takes `derived` out of the loops that do not change `operand`.
    pub fn hoist_from_loops(&mut self, derived: NodeId, operand: NodeId) {
        let first = self[operand].block.max(self.block.saturating_sub(REACH)) + 1;
        let outermost = self.blocks[first as usize..=self.block as usize]
            .iter()
            .find(|block| block.in_scope && block.loop_end.is_some());
        if let Some(header) = outermost {
            self.lift(derived, header.preds[0], DEEPEST_EXPANSION);
        }
    }

    /// Whether a node is now available in `home`, which is in scope.
    fn lift(&mut self, id: NodeId, home: u32, depth: u32) -> bool {
        use Kind::*;
        let node = self[id];
        if node.block <= home {
            return self.blocks[node.block as usize].in_scope;
        }
        let can_move = depth > 0
            && matches!(node.kind, Add | Sub | Mul | MulHiU | Xor | AShr | SMax | FMul | Valu(..))
            && node.args[..node.arity.into()].iter().all(|&arg| self.lift(arg, home, depth - 1));
        if can_move {
            self.nodes[id].block = home;
        }
        can_move
    }
}
