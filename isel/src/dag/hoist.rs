//! Partial redundancy. A value that one branch computes, and that is wanted again in another
//! branch or after the join, is computed once before them.

use cranelift_entity::EntityRef;

use super::{Block, Node, Ty};

/// A value is not kept alive across more blocks than this.
const REACH: u32 = 64;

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
