//! Puts variables into SSA form: phis at the iterated dominance frontiers of their writes, then
//! one walk of the dominator tree (Cytron and others, TOPLAS 1991). Some of the phis are dead.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, EntityRef, Location, Op, Type, Value};

use crate::edit::{Editor, List};
use crate::rewrite::{Fate, Rewriter};

pub struct Variable {
    pub ty: Type,
    pub written_in: Vec<Block>,
}

/// The value of each variable where the walk is.
pub struct Variables {
    current: Vec<Value>,
    /// What to restore on the way back up the tree.
    overwritten: Vec<(usize, Value)>,
}

impl Variables {
    pub fn get(&self, variable: usize) -> Value {
        self.current[variable]
    }

    pub fn set(&mut self, variable: usize, value: Value) {
        self.overwritten.push((variable, std::mem::replace(&mut self.current[variable], value)));
    }
}

/// `visit` sees each instruction, and reads and writes variables in place of some. It may write a
/// variable only in the blocks that are listed for it.
pub fn construct(
    editor: &mut Editor,
    cfg: &Cfg,
    variables: &[Variable],
    mut visit: impl FnMut(&mut Editor, &mut Variables, Value) -> Fate,
) {
    let undefined = |variable: &Variable| editor.add(Op::Undef, variable.ty, &[], Location::NONE);
    let mut state =
        Variables { current: variables.iter().map(undefined).collect(), overwritten: Vec::new() };
    let phis = place_phis(editor, cfg, variables, &state.current);
    let mut children = vec![List::new(); editor.block_count()];
    for &block in cfg.order() {
        if let Some(dominator) = cfg.immediate_dominator(block) {
            children[dominator.index()].push(block);
        }
    }
    let mut rewriter = Rewriter::default();
    let mut work = vec![(Block::ENTRY, 0)];
    while let Some((block, mark)) = work.pop() {
        for (variable, value) in state.overwritten.drain(mark..).rev() {
            state.current[variable] = value;
        }
        for &(variable, phi) in &phis[block.index()] {
            state.set(variable, phi);
        }
        rewriter.block(editor, block, |editor, inst| visit(editor, &mut state, inst));
        for next in List::from_slice(editor.successors(block)) {
            if !phis[next.index()].is_empty() {
                let edge = cfg.predecessors(next).iter().position(|&source| source == block);
                for &(variable, phi) in &phis[next.index()] {
                    editor.operands_mut(phi)[edge.expect("the graph is up to date")] =
                        state.get(variable);
                }
            }
        }
        work.extend(children[block.index()].iter().map(|&child| (child, state.overwritten.len())));
    }
    rewriter.update_phis(editor, cfg);
}

/// Adds the phis to their blocks, and gives each block's with their variables.
fn place_phis(
    editor: &mut Editor,
    cfg: &Cfg,
    variables: &[Variable],
    undefined: &[Value],
) -> Vec<Vec<(usize, Value)>> {
    let frontiers = frontiers(cfg, editor.block_count());
    let mut phis = vec![Vec::<(usize, Value)>::new(); editor.block_count()];
    let mut work = Vec::new();
    for (index, variable) in variables.iter().enumerate() {
        work.extend_from_slice(&variable.written_in);
        work.dedup();
        while let Some(block) = work.pop() {
            for &join in &frontiers[block.index()] {
                if phis[join.index()].last().is_none_or(|last| last.0 != index) {
                    let sources = cfg.predecessors(join);
                    let inputs = List::from_elem(undefined[index], sources.len());
                    let phi = editor.add(Op::Phi, variable.ty, &inputs, Location::NONE);
                    editor.set_targets(phi, sources);
                    phis[join.index()].push((index, phi));
                    work.push(join);
                }
            }
        }
    }
    for &block in cfg.order().iter().filter(|block| !phis[block.index()].is_empty()) {
        let new = phis[block.index()].iter().map(|entry| &entry.1);
        let insts: Vec<Value> = new.chain(editor.insts(block)).copied().collect();
        editor.set_insts(block, &insts);
    }
    phis
}

fn frontiers(cfg: &Cfg, block_count: usize) -> Vec<List<Block>> {
    let mut frontiers = vec![List::new(); block_count];
    for &join in cfg.order() {
        for &source in cfg.predecessors(join) {
            let mut runner = Some(source);
            while let Some(block) = runner.filter(|_| runner != cfg.immediate_dominator(join))
                && frontiers[block.index()].last() != Some(&join)
            {
                frontiers[block.index()].push(join);
                runner = cfg.immediate_dominator(block);
            }
        }
    }
    frontiers
}
