//! Lowers a `switch` to a balanced tree of comparisons, with short chains at its leaves.

use rgcn_frontend::{BinaryOp, Block, IntPredicate, Op, Value};

use crate::edit::{Editor, List};

/// A chain costs a divergent wave fewer tests than a tree, and a uniform one only a few more.
const LONGEST_CHAIN: usize = 4;

/// Neighbouring cases with one target.
#[derive(Clone, Copy)]
struct Run {
    low: u64,
    high: u64,
    target: Block,
}

struct Lowering<'a, 'f> {
    editor: &'a mut Editor<'f>,
    value: Value,
    default: Block,
    /// Whether the value is sure to be one of the cases.
    is_exhaustive: bool,
    /// Each new edge to an old block, as (target, source).
    edges: Vec<(Block, Block)>,
}

pub fn lower(editor: &mut Editor, block: Block) {
    let operands = List::from_slice(editor.operands(editor.terminator(block)));
    let targets = List::from_slice(editor.successors(block));
    let (value, default) = (operands[0], targets[0]);
    let cases = operands.iter().copied().zip(targets).skip(1).filter(|case| case.1 != default);
    let is_exhaustive = editor[editor.insts(default)[0]].op == Op::Unreachable;
    let bits = editor.types.bits(editor.ty(value));
    editor.reopen(block);
    let mut lowering = Lowering { editor, value, default, is_exhaustive, edges: Vec::new() };
    if bits <= 64 {
        let runs = lowering.runs(cases);
        lowering.tree(&runs, 0, u64::MAX >> (64 - bits));
    } else {
        for (case, target) in cases {
            let is_case = lowering.editor.compare(IntPredicate::Eq, value, case);
            lowering.leave_if(is_case, target);
        }
        lowering.jump(default);
    }
    lowering.update_phis(block);
}

impl Lowering<'_, '_> {
    fn runs(&self, cases: impl Iterator<Item = (Value, Block)>) -> Vec<Run> {
        let single = |(case, target)| {
            let low = self.editor.constant(case).expect("a case is a constant");
            Run { low, high: low, target }
        };
        let mut runs: Vec<Run> = cases.map(single).collect();
        runs.sort_unstable_by_key(|run| run.low);
        runs.dedup_by(|next, run| {
            let joins = next.target == run.target && next.low == run.high + 1;
            if joins {
                run.high = next.high;
            }
            joins
        });
        runs
    }

    /// Dispatches a value that is known to lie in `low..=high`.
    fn tree(&mut self, runs: &[Run], low: u64, high: u64) {
        if runs.len() <= LONGEST_CHAIN {
            return self.chain(runs, low, high);
        }
        let (below, above) = runs.split_at(runs.len() / 2);
        let pivot = above[0].low;
        let is_below = self.editor.compare_with(IntPredicate::Ult, self.value, pivot);
        let halves = [(); 2].map(|()| self.editor.add_block("switch.half"));
        self.editor.branch(is_below, halves[0], halves[1]);
        self.editor.block = halves[0];
        self.tree(below, low, pivot - 1);
        self.editor.block = halves[1];
        self.tree(above, pivot, high);
    }

    fn chain(&mut self, mut runs: &[Run], mut low: u64, high: u64) {
        let covered: u128 = runs.iter().map(|run| u128::from(run.high - run.low) + 1).sum();
        let mut otherwise = self.default;
        if let Some((last, others)) = runs.split_last()
            && (self.is_exhaustive || covered > u128::from(high - low))
        {
            (otherwise, runs) = (last.target, others);
        }
        let runs: List<_> = runs.iter().filter(|run| run.target != otherwise).collect();
        let Some((last, others)) = runs.split_last() else { return self.jump(otherwise) };
        for run in others {
            let is_inside = self.test(run, low);
            self.leave_if(is_inside, run.target);
            if run.low == low {
                low = run.high + 1;
            }
        }
        let is_inside = self.test(last, low);
        self.editor.branch(is_inside, last.target, otherwise);
        self.edges.extend([last.target, otherwise].map(|target| (target, self.editor.block)));
    }

    /// Whether the value, which is at least `low`, is in the run.
    fn test(&mut self, run: &Run, low: u64) -> Value {
        if run.low == run.high {
            self.editor.compare_with(IntPredicate::Eq, self.value, run.low)
        } else if run.low == low {
            self.editor.compare_with(IntPredicate::Ule, self.value, run.high)
        } else {
            let distance = self.editor.binary_with(BinaryOp::Sub, self.value, run.low);
            self.editor.compare_with(IntPredicate::Ule, distance, run.high - run.low)
        }
    }

    fn leave_if(&mut self, condition: Value, target: Block) {
        let next = self.editor.add_block("switch.next");
        self.editor.branch(condition, target, next);
        self.edges.push((target, self.editor.block));
        self.editor.block = next;
    }

    fn jump(&mut self, target: Block) {
        self.editor.jump(target);
        self.edges.push((target, self.editor.block));
    }

    fn update_phis(&mut self, original: Block) {
        self.edges.sort_unstable();
        for edges in self.edges.chunk_by(|a, b| a.0 == b.0) {
            for phi in List::from_slice(self.editor.phis(edges[0].0)) {
                // A block that the entry does not reach need not be listed.
                let Some(value) = self.editor.phi_input(phi, original) else { continue };
                let kept = self.editor.phi_inputs(phi).filter(|input| input.0 != original);
                let inputs: List<_> =
                    kept.chain(edges.iter().map(|edge| (edge.1, value))).collect();
                self.editor.set_inputs(phi, &inputs);
            }
        }
    }
}
