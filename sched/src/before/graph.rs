//! The dependences within each region, and what each instruction does to the pressure.
//!
//! One backward walk builds it all, so nodes are numbered from the end of the function.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rgcn_mir::{Bank, BlockId, Function, Inst, Liveness, Operand, Pressure, Reg};

use super::conduct::{Conduct, Extent, HELPERS, M0, RESOURCES, Unit, stay_together};

/// An index into [`Graph::nodes`].
pub type NodeId = u32;

pub const NONE: u32 = u32::MAX;

/// One instruction, or a run that has to stay together.
#[derive(Clone, Copy)]
pub struct Node {
    pub first_inst: u32,
    pub inst_count: u32,
    first_read: u32,
    end_read: u32,
    /// A list in [`Graph::orders`] of the nodes that it must follow although it reads nothing of theirs.
    pub first_order: u32,
    /// How many reads and orders lead to it, of nodes that have not been placed.
    pub users: u32,
    /// From when on it can be placed without a stall, in cycles from the end of its region.
    pub due: u32,
    /// Its results that something reads, and those that nothing does.
    pub results: Pressure,
    pub dead_results: Pressure,
    /// Cycles that it takes to issue, and from then until its results can be read.
    pub cost: u16,
    pub latency: u16,
    pub unit: Unit,
    /// Its place in the latency pass's window, if it is waiting there.
    pub slot: Option<u8>,
}

/// A value that a node reads.
#[derive(Clone, Copy)]
pub struct Read {
    pub reg: Reg,
    /// The registers that its last read frees: none if it outlives the region.
    pub sgprs: u8,
    pub vgprs: u8,
    /// Whether this is that read, in source order.
    pub is_last: bool,
}

impl Read {
    #[inline]
    pub fn pressure(self) -> Pressure {
        Pressure { sgprs: self.sgprs.into(), vgprs: self.vgprs.into() }
    }
}

/// Two or more nodes between walls.
#[derive(Clone, Copy)]
pub struct Region {
    pub block: BlockId,
    pub first: NodeId,
    pub end: NodeId,
    pub live_out: Pressure,
    /// In source order.
    pub peak: Pressure,
    /// The cycles that its nodes take to issue, and the longest chain of waits for loads.
    pub issue_cycles: u32,
    pub least_wait: u32,
    /// The latencies of its ALU nodes, added up.
    pub alu_latency: u32,
    pub has_vector_loads: bool,
    /// A node that only sets `m0`, and nothing before it in the region touches that.
    pub m0_setter: Option<NodeId>,
}

impl Region {
    #[inline]
    pub fn nodes(&self) -> Range<usize> {
        self.first as usize..self.end as usize
    }
}

/// The later nodes that touch a resource, as far as the first that all of them follow or precede.
#[derive(Default)]
struct Resource {
    /// Nearest last. Each comes before those listed before it.
    writers: Vec<(NodeId, Option<Extent>)>,
    readers: Vec<(NodeId, Option<Extent>)>,
}

/// How many stores a load may be moved across.
const MOST_STORES_CROSSED: usize = 16;

#[derive(Clone, Copy)]
pub struct Value {
    /// A node of an earlier region has a number past the end of a later one.
    pub producer: NodeId,
    /// The latest walk that has found it live.
    pub seen: u32,
    /// The stretch in which it was found to be live.
    since: u32,
    /// The nearest node that reads it, and how many of that region do.
    reader: NodeId,
    readers: u32,
    /// The waits for loads along the longest path from it to the end of that region.
    wait: u32,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub reads: Vec<Read>,
    /// Linked lists of an earlier node and the next item.
    pub orders: Vec<(NodeId, u32)>,
    pub values: Vec<Value>,
    pub regions: Vec<Region>,
    /// The nodes as they are now ordered, from the bottom up, and the pressure at each.
    pub order: Vec<NodeId>,
    pub profile: Vec<Pressure>,
    /// The most that is live at walls and at the ends of regions, which no order changes.
    pub fixed_peak: Pressure,
    /// The most registers of each bank that one load defines.
    pub widest_results: Pressure,
    /// Counts the walks over regions.
    pub walk: u32,

    resources: [Resource; RESOURCES],
    /// The nearest later image instruction with a tuple of addresses, and where that is in the pool.
    next_addresses: Option<(NodeId, Range<usize>)>,
    /// The resources that the current region has touched.
    touched: u8,
    /// Counts regions and the ends of blocks, and was `block_stretch` at the end of this block.
    stretch: u32,
    block_stretch: u32,
    live: Pressure,
}

impl Node {
    #[inline]
    pub fn reads(&self) -> Range<usize> {
        self.first_read as usize..self.end_read as usize
    }
}

impl Graph {
    pub fn build(&mut self, function: &Function, liveness: &Liveness) {
        self.nodes.clear();
        self.reads.clear();
        self.orders.clear();
        self.regions.clear();
        self.next_addresses = None;
        self.profile.clear();
        self.values.clear();
        let unread = Value { producer: NONE, seen: 0, since: 0, reader: NONE, readers: 0, wait: 0 };
        self.values.resize(function.banks.len(), unread);
        (self.walk, self.stretch) = (0, 0);
        (self.fixed_peak, self.widest_results) = (Pressure::NONE, Pressure::NONE);

        // What is live through a block with nothing to reorder is also live in one that has.
        let has_choice = |block: &rgcn_mir::Block| !block.wave_only && block.insts.len() > 1;
        for (id, _) in function.blocks.iter().rev().filter(|(_, block)| has_choice(block)) {
            self.add_block(function, liveness, id);
        }
        self.order.clear();
        self.order.extend(0..self.nodes.len() as NodeId);
    }

    /// How the pressure changes from after `node` to before it, at this point of the walk.
    #[inline]
    pub fn change(&self, node: &Node) -> Pressure {
        let mut change = Pressure::NONE - node.results;
        for read in &self.reads[node.reads()] {
            if self.values[read.reg.index()].seen != self.walk {
                change += read.pressure();
            }
        }
        change
    }

    /// The nodes that `node` must follow although it reads nothing of theirs.
    #[inline]
    pub fn ordered_before(&self, node: &Node) -> impl Iterator<Item = NodeId> {
        let first = self.orders.get(node.first_order as usize);
        std::iter::successors(first, |&&(_, next)| self.orders.get(next as usize))
            .map(|&(earlier, _)| earlier)
    }

    fn add_block(&mut self, function: &Function, liveness: &Liveness, id: BlockId) {
        self.stretch += 1;
        self.block_stretch = self.stretch;
        let mut counts = [0; 3];
        liveness.for_each_live_out(function, id, |reg| {
            if std::mem::replace(&mut self.values[reg.index()].since, self.stretch) != self.stretch
            {
                counts[function.banks[reg] as usize] += 1;
            }
        });
        self.live = Pressure { sgprs: counts[0], vgprs: counts[1] + counts[2] };

        let block = &function.blocks[id];
        let (phis, mut end) = (block.phis().len(), block.insts.len());
        let mut region = self.open_region(id);
        while end > phis {
            let mut start = end - 1;
            let mut conduct = Conduct::of(function, &block.insts[start]);
            while start > phis && stay_together(&block.insts[start - 1], &block.insts[start]) {
                start -= 1;
                conduct = conduct.and(Conduct::of(function, &block.insts[start]));
            }
            if conduct.is_wall {
                region = self.next_region(region);
            }
            self.add_node(function, &mut region, start, &block.insts[start..end], conduct);
            if conduct.is_wall {
                region = self.next_region(region);
            }
            end = start;
        }
        self.next_region(region);
    }

    fn open_region(&mut self, block: BlockId) -> Region {
        self.stretch += 1;
        for (bit, resource) in
            self.resources.iter_mut().enumerate().take_while(|(bit, _)| self.touched >> bit != 0)
        {
            if self.touched >> bit & 1 != 0 {
                resource.writers.clear();
                resource.readers.clear();
            }
        }
        self.touched = 0;
        let (first, live) = (self.nodes.len() as NodeId, self.live);
        Region {
            block,
            first,
            end: first,
            live_out: live,
            peak: live,
            issue_cycles: 0,
            least_wait: 0,
            alu_latency: 0,
            has_vector_loads: false,
            m0_setter: None,
        }
    }

    fn next_region(&mut self, mut region: Region) -> Region {
        region.end = self.nodes.len() as NodeId;
        match region.nodes().len() {
            0 => return region,
            1 => self.fixed_peak = self.fixed_peak.max(region.peak),
            _ => {
                self.fixed_peak = self.fixed_peak.max(region.live_out).max(self.live);
                self.regions.push(region);
            }
        }
        self.open_region(region.block)
    }

    #[inline]
    fn add_node(
        &mut self,
        function: &Function,
        region: &mut Region,
        first_inst: usize,
        insts: &[Inst],
        conduct: Conduct,
    ) {
        let id = self.nodes.len() as NodeId;
        let mut node = Node {
            first_inst: first_inst as u32,
            inst_count: insts.len() as u32,
            first_read: self.reads.len() as u32,
            end_read: 0,
            first_order: NONE,
            users: 0,
            // What outlives the region may be read at once.
            due: conduct.latency.into(),
            results: Pressure::NONE,
            dead_results: Pressure::NONE,
            cost: conduct.cost,
            latency: conduct.latency,
            unit: conduct.unit,
            slot: None,
        };
        if conduct.has_address_tuple && insts.len() == 1 {
            node.users += self.reuse_addresses(function, &insts[0], id, region);
        }
        let after = self.live;
        let own_wait = if conduct.unit == Unit::Alu { 0 } else { conduct.latency.into() };
        let mut wait = own_wait;
        for inst in insts.iter().rev() {
            for reg in function.defs(inst).iter().filter_map(|def| def.as_reg()) {
                wait = wait
                    .max(own_wait + self.define(reg, function.banks[reg], id, &mut node, region));
            }
            self.add_reads(function, function.uses(inst), id, wait, region);
        }
        node.end_read = self.reads.len() as u32;

        if insts.len() > 1 {
            // What a run keeps to itself is not all live at once.
            node.dead_results = node.dead_results.min(Pressure { sgprs: 2, vgprs: 2 });
        } else if node.unit != Unit::Alu {
            self.widest_results = self.widest_results.max(node.results + node.dead_results);
        }
        if node.unit == Unit::Alu {
            region.alu_latency += u32::from(node.latency);
        } else {
            region.least_wait = region.least_wait.max(wait);
            region.has_vector_loads |= node.unit != Unit::ScalarMemory;
        }
        if conduct.reads | conduct.writes != 0 {
            node.users += self.add_orders(
                function,
                id,
                conduct,
                if let [only] = insts { Extent::of(function, only) } else { None },
            );
            if (conduct.reads | conduct.writes) & M0 != 0 {
                region.m0_setter =
                    (conduct.writes == M0 && conduct.reads == 0 && insts.len() == 1).then_some(id);
            }
        }
        let during = (after + node.dead_results).max(self.live);
        region.peak = region.peak.max(during);
        region.issue_cycles += u32::from(node.cost);
        self.profile.push(during);
        self.nodes.push(node);
    }

    /// Returns the waits that follow the value.
    #[inline]
    fn define(
        &mut self,
        reg: Reg,
        bank: Bank,
        id: NodeId,
        node: &mut Node,
        region: &Region,
    ) -> u32 {
        let value = &mut self.values[reg.index()];
        let size = Pressure::of(bank);
        if value.since < self.block_stretch {
            node.dead_results += size;
            return 0;
        }
        self.live -= size;
        value.producer = id;
        if value.reader == id {
            // A run's own value is no dependence of it.
            value.readers -= 1;
            let mut own = self
                .reads
                .drain(node.first_read as usize..)
                .collect::<smallvec::SmallVec<[Read; 8]>>();
            let is_internal = own.iter().any(|read| read.reg == reg && read.is_last);
            own.retain(|read| read.reg != reg);
            self.reads.extend(own);
            if is_internal {
                node.dead_results += size;
                return 0;
            }
        }
        node.results += size;
        if value.reader.wrapping_sub(region.first) > id - region.first {
            return 0;
        }
        node.users += value.readers;
        value.wait
    }

    #[inline]
    fn add_reads(
        &mut self,
        function: &Function,
        uses: &[Operand],
        id: NodeId,
        wait: u32,
        region: &Region,
    ) {
        for reg in uses.iter().filter_map(|operand| operand.as_reg()) {
            let value = &mut self.values[reg.index()];
            if value.reader == id {
                continue;
            }
            if value.reader.wrapping_sub(region.first) > id - region.first {
                (value.readers, value.wait) = (0, 0);
            }
            (value.reader, value.readers, value.wait) =
                (id, value.readers + 1, value.wait.max(wait));

            let is_scalar = function.banks[reg] == Bank::Scalar;
            let is_last = value.since < self.block_stretch;
            if is_last {
                value.since = self.stretch;
                *if is_scalar { &mut self.live.sgprs } else { &mut self.live.vgprs } += 1;
            }
            let dies = value.since == self.stretch;
            self.reads.push(Read {
                reg,
                sgprs: u8::from(dies && is_scalar),
                vgprs: u8::from(dies && !is_scalar),
                is_last,
            });
        }
    }

    /// If the next image instruction has part of this one's tuple of addresses, makes the rest of its
    /// own wait for this one, so that it can be computed in place. Returns how many nodes do.
    fn reuse_addresses(
        &mut self,
        function: &Function,
        inst: &Inst,
        id: NodeId,
        region: &Region,
    ) -> u32 {
        let own = Operand::groups(function.uses(inst)).last().unwrap_or_default();
        let start = inst.use_range().end - own.len();
        let next = self.next_addresses.replace((id, start..start + own.len()));
        let Some((_, next)) = next.filter(|(later, _)| *later >= region.first) else { return 0 };
        let pairs = || own.iter().zip(&function.operands[next.clone()]);
        if !pairs().any(|(own, &next)| own.same_as(next) && !own.is_undef()) {
            return 0;
        }

        let before = self.orders.len();
        for reg in pairs().filter_map(|(own, next)| next.as_reg().filter(|_| !own.same_as(*next))) {
            let producer = self.values[reg.index()].producer;
            if let Some(later) =
                self.nodes.get_mut(producer as usize).filter(|later| later.unit == Unit::Alu)
            {
                let next = std::mem::replace(&mut later.first_order, self.orders.len() as u32);
                self.orders.push((id, next));
            }
        }
        (self.orders.len() - before) as u32
    }

    /// Makes the later nodes that clash with this one follow it, and returns how many do.
    fn add_orders(
        &mut self,
        function: &Function,
        id: NodeId,
        conduct: Conduct,
        extent: Option<Extent>,
    ) -> u32 {
        let before = self.orders.len();
        let mut precede = |later: NodeId| {
            let next = std::mem::replace(
                &mut self.nodes[later as usize].first_order,
                self.orders.len() as u32,
            );
            self.orders.push((id, next));
        };
        let mut rest = conduct.reads | conduct.writes;
        self.touched |= rest;
        while rest != 0 {
            let bit = rest.trailing_zeros();
            rest &= rest - 1;
            let resource = &mut self.resources[bit as usize];
            let extent = extent.filter(|_| (M0 | HELPERS) >> bit & 1 == 0);
            let clashes = |other: &Option<Extent>| {
                !extent.zip(*other).is_some_and(|(a, b)| a.is_apart(b, function))
            };
            if conduct.writes >> bit & 1 == 0 {
                let nearest = resource.writers.iter().rev().find(|(_, other)| clashes(other));
                nearest.into_iter().for_each(|&(later, _)| precede(later));
                resource.readers.push((id, extent));
                continue;
            }
            resource.writers.last().into_iter().for_each(|&(later, _)| precede(later));
            let is_last = resource.writers.len() >= MOST_STORES_CROSSED;
            resource.readers.retain(|(later, other)| {
                let must_follow = is_last || clashes(other);
                if must_follow {
                    precede(*later);
                }
                !must_follow
            });
            if is_last || extent.is_none() {
                resource.writers.clear();
            }
            resource.writers.push((id, extent.filter(|_| !is_last)));
        }
        (self.orders.len() - before) as u32
    }
}
