//! Makes the graph reducible without copying code.
//!
//! A cycle with several entries gets a new header. Every edge to an entry, from inside or out,
//! goes there instead and says which entry it meant. Whatever dominated a use still does, so only
//! the entries' phis need work. The cycles that remain within the new loop are treated in turn.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, EntityRef, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::edit::{Editor, List};

pub fn add_headers(editor: &mut Editor, cfg: &Cfg) {
    let mut search = Search { nodes: vec![Node::default(); editor.block_count()], regions: 0 };
    let mut regions = vec![cfg.reverse_postorder().to_vec()];
    while let Some(region) = regions.pop() {
        for mut cycle in search.cycles(editor, &region) {
            search.enter(&cycle);
            // A block is an entry only once, so its predecessors are still those in `cfg`.
            let is_entry =
                |block: &Block| cfg.predecessors(*block).iter().any(|&p| !search.holds(p));
            let entries: Vec<Block> = cycle.extract_if(.., |block| is_entry(block)).collect();
            if entries.len() > 1 {
                dispatch(editor, cfg, &entries);
            }
            regions.push(cycle);
        }
    }
}

struct SharedPhi {
    ty: Type,
    inputs: Vec<(Block, Value)>,
    users: Vec<Value>,
}

fn dispatch(editor: &mut Editor, cfg: &Cfg, entries: &[Block]) {
    let header = editor.add_block("dispatch");
    let mut cases = Vec::new();
    let mut choices = Vec::new();
    let mut stubs = FxHashMap::default();
    for (index, &entry) in (0..).zip(entries) {
        let case = editor.int(Type::I32, index);
        cases.push(case);
        for &source in cfg.predecessors(entry) {
            let stub = editor.start_block("");
            editor.jump(header);
            editor.retarget(source, entry, stub);
            stubs.insert((source, entry), choices.len());
            choices.push((stub, case));
        }
    }
    editor.block = header;
    cases[0] = editor.phi(Type::I32, &choices);
    // An edge means one entry, so the entries' n-th phis of a type can all pass through one of the header.
    let mut shared: Vec<SharedPhi> = Vec::new();
    let mut places = FxHashMap::default();
    for &entry in entries {
        let mut counts = FxHashMap::default();
        for phi in List::from_slice(editor.phis(entry)) {
            let ty = editor.ty(phi);
            let count = counts.entry(ty).and_modify(|count| *count += 1).or_insert(0);
            let place = *places.entry((ty, *count)).or_insert_with(|| {
                let unused = editor.poison(ty);
                let inputs = choices.iter().map(|choice| (choice.0, unused)).collect();
                shared.push(SharedPhi { ty, inputs, users: Vec::new() });
                shared.len() - 1
            });
            for (source, value) in editor.phi_inputs(phi) {
                shared[place].inputs[stubs[&(source, entry)]].1 = value;
            }
            shared[place].users.push(phi);
        }
    }
    for SharedPhi { ty, inputs, users } in shared {
        let merged = editor.phi(ty, &inputs);
        users.into_iter().for_each(|phi| editor.set_inputs(phi, &[(header, merged)]));
    }
    let switch = editor.emit(Op::Switch, Type::VOID, &cases);
    editor.set_targets(switch, entries);
}

#[derive(Clone, Copy, Default)]
struct Node {
    region: u32,
    /// The block's place on the stack of the search, from 1. It is 0 before and `MAX` after.
    place: usize,
}

/// Finds strongly connected components by Gabow's path-based search.
struct Search {
    nodes: Vec<Node>,
    regions: u32,
}

impl Search {
    fn enter(&mut self, region: &[Block]) {
        self.regions += 1;
        for block in region {
            self.nodes[block.index()] = Node { region: self.regions, place: 0 };
        }
    }

    fn holds(&self, block: Block) -> bool {
        self.nodes.get(block.index()).is_some_and(|node| node.region == self.regions)
    }

    /// The components of more than one block within `region`.
    fn cycles(&mut self, function: &Function, region: &[Block]) -> Vec<Vec<Block>> {
        self.enter(region);
        let (mut cycles, mut open, mut roots) = (Vec::new(), Vec::new(), Vec::new());
        let mut work: Vec<(Block, bool)> = region.iter().map(|&block| (block, false)).collect();
        while let Some((block, is_finished)) = work.pop() {
            let place = self.nodes[block.index()].place;
            if is_finished {
                if roots.pop_if(|root| *root == place).is_some() {
                    let component: Vec<Block> = open.split_off(place - 1);
                    for member in &component {
                        self.nodes[member.index()].place = usize::MAX;
                    }
                    cycles.extend((component.len() > 1).then_some(component));
                }
            } else if place == 0 {
                open.push(block);
                roots.push(open.len());
                self.nodes[block.index()].place = open.len();
                work.push((block, true));
                let inside = function.successors(block).iter().filter(|&&next| self.holds(next));
                work.extend(inside.map(|&next| (next, false)));
            } else {
                while roots.pop_if(|root| *root > place).is_some() {}
            }
        }
        cycles
    }
}
