//! Which nodes run with other lanes than the active ones.

use cranelift_entity::EntityRef;
use rgcn_frontend::{Diagnostic, Location};
use rgcn_mir::Lanes;

use super::{Analysis, Traits};
use crate::dag::{Dag, Kind, NodeId};

impl Analysis {
    pub(super) fn mark_lanes(&mut self, dag: &Dag) {
        let mut has_killed = false;
        self.lane_nodes.sort_unstable();
        for position in 0..self.lane_nodes.len() {
            let id = self.lane_nodes[position];
            match dag[id].kind {
                Kind::Kill | Kind::Demote => {
                    has_killed |= dag[id].kind == Kind::Kill;
                    self.lanes_change_within_blocks = true;
                }
                Kind::Quads => {
                    self.mark_quads(dag, dag[id].args[0]);
                    if !has_killed {
                        self.mark_derivative(dag, dag[id].args[0]);
                    }
                }
                Kind::Strict(true) => self.mark_strict(dag, dag[id].args[0], Lanes::WholeWave),
                Kind::Strict(false) => self.mark_strict(dag, dag[id].args[0], Lanes::StrictQuad),
                Kind::SetInactive => self.mark_strict(dag, id, Lanes::WholeWave),
                Kind::Machine(index) => match dag.templates[index as usize].lanes {
                    Lanes::Quad | Lanes::QuadOperands => self.has_quads = true,
                    Lanes::StrictQuad => {
                        // Where no lanes are missing, whole quad mode does as well, for less.
                        let is_whole = !has_killed && self.has_all_lanes(dag[id].block);
                        self.facts[id.index()].lanes =
                            if is_whole { Lanes::Quad } else { Lanes::StrictQuad };
                        self.has_quads |= is_whole;
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        self.lanes_change_within_blocks |= self.has_quads;
    }

    /// A write that ignores `exec` needs a register in which no waiting lane, and no caller, has a value.
    pub(super) fn shield_lane_writes(&mut self, dag: &Dag, has_caller: bool) {
        for &id in &self.lane_nodes {
            if let Kind::Machine(index) = dag[id].kind
                && dag.templates[index as usize].writes_inactive_lane()
                && self.inactive_lanes_have_values(dag[id].block, has_caller)
            {
                self.facts[id.index()].lanes = Lanes::WholeWave;
                self.lanes_change_within_blocks = true;
            }
        }
    }

    /// Assembly that runs in more lanes than the active ones must not name a VGPR that those may be using.
    pub(super) fn check_named_vgprs(&self, dag: &Dag, has_caller: bool) -> Result<(), Diagnostic> {
        for assembly in &dag.assemblies {
            let Some(&(output, _)) = assembly.outputs.first() else { continue };
            let node = &dag[output];
            if matches!(self[output].lanes, Lanes::WholeWave | Lanes::StrictQuad)
                && self.inactive_lanes_have_values(node.block, has_caller)
                && assembly.names_a_vgpr()
            {
                let message = "assembly that feeds `strict.wwm` or `strict.wqm` cannot name a VGPR here, where inactive lanes may be using it";
                return Err(Diagnostic::new(Location(node.source), message));
            }
        }
        Ok(())
    }

    fn inactive_lanes_have_values(&self, block: u32, has_caller: bool) -> bool {
        has_caller || !self.has_all_lanes(block)
    }

    fn has_all_lanes(&self, block: u32) -> bool {
        let stop = self.route.stops[block as usize];
        stop.next_waiting.is_none() && stop.in_loop.is_none()
    }

    /// Finds the permutations within quads that a value in whole quads is the difference of.
    fn mark_derivative(&mut self, dag: &Dag, value: NodeId) {
        let Some([a, b, _]) = dag.matches(value, Kind::FAdd) else { return };
        for term in [a, b].map(|term| dag.matches(term, Kind::FNeg).map_or(term, |args| args[0])) {
            if dag.quad_permutation(term).is_some() && self.has_all_lanes(dag[term].block) {
                self.facts[term.index()].traits |= Traits::PERMUTES_WHOLE_QUADS;
            }
        }
    }

    /// Marks the instruction behind a value. All before it runs in whole quads anyway.
    fn mark_quads(&mut self, dag: &Dag, value: NodeId) {
        self.has_quads = true;
        self.worklist.push(value);
        while let Some(id) = self.worklist.pop() {
            if self[id].lanes == Lanes::Any {
                self.facts[id.index()].lanes = Lanes::Quad;
            }
            if matches!(
                dag[id].kind,
                Kind::Extract(_) | Kind::Concat | Kind::Escape(_) | Kind::Escaped
            ) {
                self.worklist.extend(dag.args(id));
            }
        }
    }

    /// Marks all that feeds a value, back to where the inactive lanes get theirs.
    fn mark_strict(&mut self, dag: &Dag, value: NodeId, lanes: Lanes) {
        self.lanes_change_within_blocks = true;
        self.worklist.push(value);
        while let Some(id) = self.worklist.pop() {
            let is_done = self[id].lanes == lanes || self[id].lanes == Lanes::WholeWave;
            let is_source = matches!(dag[id].kind, Kind::Phi | Kind::Input(_) | Kind::Escape(_));
            if is_done || is_source || is_for_active_lanes(dag, id) {
                continue;
            }
            self.facts[id.index()].lanes = lanes;
            match dag[id].kind {
                Kind::SetInactive => self.worklist.push(dag[id].args[1]),
                Kind::Assembly(index) => {
                    let outputs = dag.assemblies[index as usize].outputs.iter();
                    self.worklist.extend(outputs.map(|output| &output.0).chain(dag.args(id)));
                }
                _ => self.worklist.extend(dag.args(id)),
            }
        }
    }
}

/// Whether a node changes memory, which no inactive lane may do even if it wants the result.
fn is_for_active_lanes(dag: &Dag, id: NodeId) -> bool {
    match dag[id].kind {
        Kind::Machine(index) => dag.templates[index as usize].lanes == Lanes::Exact,
        kind => matches!(kind, Kind::Atomic(_)),
    }
}
