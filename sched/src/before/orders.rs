//! The dependences that do not pass through registers.

use std::ops::Range;

use rgcn_mir::{Function, Inst, Operand};

use super::conduct::{Conduct, Extent, HELPERS, M0, RESOURCES, Unit};
use super::graph::{Graph, NodeId, Region};

/// How many stores a load may be moved across.
const MOST_STORES_CROSSED: usize = 16;

/// The later nodes that touch a resource, as far as the first that all of them follow or precede.
#[derive(Default)]
struct Resource {
    /// Nearest last. Each comes before those listed before it.
    writers: Vec<(NodeId, Option<Extent>)>,
    readers: Vec<(NodeId, Option<Extent>)>,
}

#[derive(Default)]
pub struct Orders {
    /// The nodes of the region being built that touch a resource or have a tuple of addresses.
    pub pending: Vec<(NodeId, Conduct)>,
    resources: [Resource; RESOURCES],
}

impl Orders {
    /// Orders the pending nodes, which lie in `insts`.
    pub fn add(
        &mut self,
        graph: &mut Graph,
        function: &Function,
        insts: &[Inst],
        region: &mut Region,
    ) {
        let mut next_addresses = 0..0;
        let mut touched = 0u8;
        for (id, conduct) in self.pending.drain(..) {
            let only = match &insts[graph.insts_of(id, region)] {
                [only] => Some(only),
                _ => None,
            };
            if let Some(inst) = only.filter(|_| conduct.has_address_tuple) {
                next_addresses = reuse_addresses(graph, function, inst, id, next_addresses);
            }
            let mut rest = conduct.reads | conduct.writes;
            touched |= rest;
            if rest & M0 != 0 {
                let only_sets_m0 = conduct.writes == M0 && conduct.reads == 0 && only.is_some();
                region.m0_setter = only_sets_m0.then_some(id);
            }
            let extent = only
                .filter(|_| rest & !(M0 | HELPERS) != 0)
                .and_then(|inst| Extent::of(function, inst));
            while rest != 0 {
                let bit = rest.trailing_zeros();
                rest &= rest - 1;
                let resource = &mut self.resources[bit as usize];
                let extent = extent.filter(|_| (M0 | HELPERS) >> bit & 1 == 0);
                match conduct.writes >> bit & 1 {
                    0 => resource.read(graph, function, id, extent),
                    _ => resource.write(graph, function, id, extent),
                }
            }
        }
        while touched != 0 {
            let resource = &mut self.resources[touched.trailing_zeros() as usize];
            touched &= touched - 1;
            resource.writers.clear();
            resource.readers.clear();
        }
    }
}

fn clash(a: &Option<Extent>, b: &Option<Extent>, function: &Function) -> bool {
    !matches!((a, b), (Some(a), Some(b)) if a.is_apart(*b, function))
}

impl Resource {
    fn read(&mut self, graph: &mut Graph, function: &Function, id: NodeId, extent: Option<Extent>) {
        let mut writers = self.writers.iter().rev();
        if let Some(&(later, _)) = writers.find(|(_, other)| clash(&extent, other, function)) {
            graph.add_order(id, later);
        }
        self.readers.push((id, extent));
    }

    fn write(
        &mut self,
        graph: &mut Graph,
        function: &Function,
        id: NodeId,
        extent: Option<Extent>,
    ) {
        if let Some(&(later, _)) = self.writers.last() {
            graph.add_order(id, later);
        }
        let is_last = self.writers.len() >= MOST_STORES_CROSSED;
        self.readers.retain(|(later, other)| {
            let must_follow = is_last || clash(&extent, other, function);
            if must_follow {
                graph.add_order(id, *later);
            }
            !must_follow
        });
        if is_last || extent.is_none() {
            self.writers.clear();
        }
        self.writers.push((id, extent.filter(|_| !is_last)));
    }
}

/// If the next image instruction has part of this one's tuple of addresses, makes the rest of its
/// own wait for this one, so that it can be computed in place. Tuples are ranges of the pool, and
/// this gives its own.
fn reuse_addresses(
    graph: &mut Graph,
    function: &Function,
    inst: &Inst,
    id: NodeId,
    next: Range<usize>,
) -> Range<usize> {
    let own = Operand::groups(function.uses(inst)).last().unwrap_or_default();
    let pairs = || own.iter().zip(&function.operands[next.clone()]);
    if pairs().any(|(own, &next)| own.same_as(next) && !own.is_undef()) {
        for reg in pairs().filter_map(|(own, next)| next.as_reg().filter(|_| !own.same_as(*next))) {
            let producer = graph.producer(reg.as_u32());
            if producer < id && graph.nodes[producer as usize].unit == Unit::Alu {
                graph.add_order(id, producer);
            }
        }
    }
    inst.use_range().end - own.len()..inst.use_range().end
}
