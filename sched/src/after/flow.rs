//! Walking the wave's graph forwards until what is known at each block's entry stops changing.
//!
//! A pass does not change a block while it walks: a block in a loop is visited again, and only the
//! edits of its last visit are made.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rgcn_isa::{Inst, Op};
use rgcn_mir::{BlockId, Code, CodeBlock, MachineInst};

/// What may be outstanding at some point. The default is that nothing is.
pub trait State: Default {
    /// Adds what may be outstanding in `other`, and says whether that was anything new.
    fn join(&mut self, other: &Self) -> bool;

    /// Becomes the default again, keeping any buffers.
    fn clear(&mut self) {
        *self = Self::default();
    }
}

/// Insertions and removals, in the order of their places in a block.
#[derive(Default)]
pub struct Edits {
    /// The instruction to put before an index, or `None` to remove what is there.
    list: Vec<(u32, Option<Inst>)>,
}

impl Edits {
    #[inline]
    pub fn insert(&mut self, before: usize, inst: Inst) {
        self.list.push((before as u32, Some(inst)));
    }

    /// How many edits there are, for [`undo_to`](Self::undo_to).
    pub fn mark(&self) -> usize {
        self.list.len()
    }

    pub fn undo_to(&mut self, mark: usize) {
        self.list.truncate(mark);
    }

    pub fn remove(&mut self, index: usize) {
        self.list.push((index as u32, None));
    }

    /// Makes all the edits, and forgets them.
    pub fn apply(&mut self, insts: &mut Vec<MachineInst>) {
        self.apply_range(0..self.list.len(), insts);
        self.list.clear();
    }

    /// Works in place and from the back, so that each instruction moves once and the first few not at all.
    fn apply_range(&self, range: Range<usize>, insts: &mut Vec<MachineInst>) {
        let edits = &self.list[range];
        let added = edits.iter().filter(|(_, inst)| inst.is_some()).count();
        let Some(&(first, _)) = edits.first() else { return };
        let last_source = insts.last().map_or(0, |last| last.source);
        // What lies before `unmoved` is where it was, and what lies from `placed` on is in order.
        let (mut unmoved, mut placed) = (insts.len(), insts.len() + added);
        insts.resize(placed, Inst::with_imm(Op::SNop, 0).into());
        for &(index, inst) in edits.iter().rev() {
            let kept = index as usize + usize::from(inst.is_none())..unmoved;
            placed -= kept.len();
            insts.copy_within(kept, placed);
            unmoved = index as usize;
            if let Some(inst) = inst {
                let source = insts.get(placed).map_or(last_source, |next| next.source);
                placed -= 1;
                insts[placed] = MachineInst { source, ..inst.into() };
            }
        }
        // Removals leave a gap.
        insts.drain(first as usize..placed);
    }
}

#[derive(Clone)]
struct Progress {
    is_stale: bool,
    edits: Range<usize>,
}

#[derive(Default)]
pub struct Flow<S> {
    entries: Vec<S>,
    current: S,
    progress: Vec<Progress>,
    edits: Edits,
}

impl<S: State> Flow<S> {
    /// `visit` takes the state from a block's entry to its exit. It may set fields of instructions,
    /// if it sets them afresh each time.
    pub fn run(
        &mut self,
        code: &mut Code,
        mut visit: impl FnMut(BlockId, &mut CodeBlock, &mut S, &mut Edits),
    ) {
        let count = code.blocks.len();
        self.entries.iter_mut().take(count).for_each(S::clear);
        self.entries.resize_with(count.max(self.entries.len()), S::default);
        self.progress.clear();
        self.progress.resize(count, Progress { is_stale: true, edits: 0..0 });

        let mut index = 0;
        while index < count {
            let mut next = index + 1;
            if std::mem::take(&mut self.progress[index].is_stale) {
                let (id, first_edit) = (BlockId::new(index), self.edits.list.len());
                self.current.clear();
                self.current.join(&self.entries[index]);
                visit(id, &mut code.blocks[id], &mut self.current, &mut self.edits);
                self.progress[index].edits = first_edit..self.edits.list.len();
                for successor in code.blocks[id].edges.succs.iter().map(|block| block.index()) {
                    if self.entries[successor].join(&self.current) {
                        self.progress[successor].is_stale = true;
                        next = next.min(successor);
                    }
                }
            }
            index = next;
        }

        for (block, progress) in code.blocks.values_mut().zip(&self.progress) {
            self.edits.apply_range(progress.edits.clone(), &mut block.insts);
        }
        self.edits.list.clear();
    }
}

/// Sets the bits of `other` in `bits`, and says whether any was new.
#[inline]
pub fn absorb<T: Copy + PartialEq + std::ops::BitOr<Output = T>>(bits: &mut T, other: T) -> bool {
    let before = *bits;
    *bits = before | other;
    *bits != before
}

/// Whether the wave leaves the function at the block's end for another part of the same shader.
pub fn falls_off(block: &CodeBlock) -> bool {
    block.edges.succs.is_empty()
        && !block.insts.last().is_some_and(|last| last.inst.op.is(rgcn_isa::Props::JUMPS))
}
