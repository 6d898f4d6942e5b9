//! The dependences within each region, and what each instruction does to the pressure.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rgcn_isa::{Op, Props, Target};
use rgcn_mir::{
    Bank, BlockId, Function, Inst, InstFlags, Kind, Lanes, Liveness, Opcode, Operand, Pressure,
    Reg, Spaces,
};

/// An index into [`Graph::nodes`]. Nodes are numbered in source order.
pub type NodeId = u32;

/// What a node waits in before its results can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Alu,
    ScalarMemory,
    Lds,
    VectorMemory,
}

/// One instruction, or a run that has to stay together.
#[derive(Clone, Copy)]
pub struct Node {
    pub first_inst: u32,
    pub inst_count: u32,
    first_link: u32,
    end_link: u32,
    /// Its results that something reads, and those that nothing does.
    pub results: Pressure,
    pub dead_results: Pressure,
    /// How many links lead to it.
    pub users: u32,
    /// The load latencies along the longest path from the top of its region.
    pub depth: u32,
    /// Cycles that it takes to issue, and from then until its results can be read.
    pub cost: u16,
    pub latency: u16,
    pub unit: Unit,
    /// Whether it only sets `m0`, from nothing in its region.
    pub is_preamble: bool,
}

/// Something that a node has to come after, or a value that it reads, or both.
#[derive(Clone, Copy)]
pub struct Link {
    /// [`OUTSIDE`] for a value from before the region.
    pub from: NodeId,
    pub reg: Reg,
    pub kind: LinkKind,
    /// Whether no later node reads the value, in source order.
    pub is_last: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LinkKind {
    /// A value that dies in the region.
    Sgpr,
    Vgpr,
    /// A value that is live after the region whatever its order.
    Lasting,
    /// No value.
    Order,
}

impl LinkKind {
    #[inline]
    pub fn pressure(self) -> Pressure {
        Pressure { sgprs: i32::from(self == Self::Sgpr), vgprs: i32::from(self == Self::Vgpr) }
    }
}

pub const OUTSIDE: NodeId = NodeId::MAX;

/// Two or more nodes between walls.
#[derive(Clone, Copy)]
pub struct Region {
    pub block: BlockId,
    pub first: NodeId,
    end: NodeId,
    pub live_out: Pressure,
    /// In source order.
    pub peak: Pressure,
}

impl Region {
    #[inline]
    pub fn nodes(&self) -> Range<usize> {
        self.first as usize..self.end as usize
    }
}

/// What orders instructions besides their registers: [`Spaces`], and these.
const M0: u8 = 1 << 5;
/// Helper lanes stay on until the last instruction that needs them, so a store that moved above
/// one would need a switch of its own.
const HELPERS: u8 = 1 << 6;
const RESOURCES: usize = 7;

#[derive(Default)]
struct Resource {
    writer: Option<NodeId>,
    readers: Vec<NodeId>,
}

#[derive(Clone, Copy, Default)]
struct ValueUse {
    /// One more than the node's number; zero is none.
    producer: NodeId,
    last_user: NodeId,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    links: Vec<Link>,
    pub regions: Vec<Region>,
    /// The nodes as they are now ordered, and the pressure at each place in that order.
    pub order: Vec<NodeId>,
    pub profile: Vec<Pressure>,
    /// The most that is live at walls and at the ends of regions, which no order changes.
    pub fixed_peak: Pressure,
    /// The most registers of each bank that one load defines.
    pub widest_results: Pressure,

    values: Vec<ValueUse>,
    resources: [Resource; RESOURCES],
    /// Where each stretch of the current block begins. A wall is a stretch by itself.
    cuts: Vec<NodeId>,
    /// The walk during which each value was last found live.
    seen: Vec<u32>,
    walk: u32,
}

impl Graph {
    pub fn build(&mut self, function: &Function, liveness: &Liveness) {
        self.nodes.clear();
        self.links.clear();
        self.regions.clear();
        self.profile.clear();
        self.values.clear();
        self.values.resize(function.banks.len(), ValueUse::default());
        self.seen.clear();
        // A link that only orders names register 0, even in a function that has none.
        self.seen.resize(function.banks.len().max(1), 0);
        (self.walk, self.fixed_peak, self.widest_results) = (0, Pressure::NONE, Pressure::NONE);

        for (id, _) in function.blocks.iter().filter(|(_, block)| !block.wave_only) {
            self.add_nodes(function, id);
            self.measure_block(function, liveness, id);
        }
        self.order.clear();
        self.order.extend(0..self.nodes.len() as NodeId);
    }

    #[inline]
    pub fn links(&self, node: NodeId) -> &[Link] {
        let node = &self.nodes[node as usize];
        &self.links[node.first_link as usize..node.end_link as usize]
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Begins a walk from the bottom of a region, with none of its dying values live.
    pub fn start_walk(&mut self) {
        self.walk += 1;
    }

    /// How the pressure changes from after `node` to before it, at this point of the walk.
    #[inline]
    pub fn change(&self, node: NodeId) -> Pressure {
        let mut change = Pressure::NONE - self.nodes[node as usize].results;
        for link in self.links(node) {
            if self.seen[link.reg.index()] != self.walk {
                change += link.kind.pressure();
            }
        }
        change
    }

    /// Takes the walk past `node`.
    #[inline]
    pub fn pass(&mut self, node: NodeId) {
        let node = &self.nodes[node as usize];
        for link in &self.links[node.first_link as usize..node.end_link as usize] {
            if link.kind != LinkKind::Order {
                self.seen[link.reg.index()] = self.walk;
            }
        }
    }

    fn add_nodes(&mut self, function: &Function, id: BlockId) {
        let block = &function.blocks[id];
        self.cuts.clear();
        let mut start = block.phis().len();
        let mut follows_wall = true;
        while start < block.insts.len() {
            let followers = block.insts[start..]
                .windows(2)
                .take_while(|pair| stay_together(&pair[0], &pair[1]));
            let insts = &block.insts[start..start + 1 + followers.count()];
            let is_wall = insts.iter().any(|inst| is_wall(function, inst));
            if is_wall || follows_wall {
                self.cuts.push(self.nodes.len() as NodeId);
                for resource in &mut self.resources {
                    resource.writer = None;
                    resource.readers.clear();
                }
            }
            self.add_node(function, start, insts);
            follows_wall = is_wall;
            start += insts.len();
        }
        self.cuts.push(self.nodes.len() as NodeId);
    }

    #[inline]
    fn add_node(&mut self, function: &Function, first_inst: usize, insts: &[Inst]) {
        let id = self.nodes.len() as NodeId;
        let region_start = self.cuts[self.cuts.len() - 1];
        let first_link = self.links.len() as u32;
        let (mut cost, mut latency, mut unit, mut depth) = (0, 0, Unit::Alu, 0);
        let (mut reads, mut writes) = (0, 0);
        for inst in insts {
            for &operand in function.uses(inst) {
                let Some(reg) = operand.as_reg() else {
                    reads |= resource_of(operand);
                    continue;
                };
                let value = &mut self.values[reg.index()];
                if value.last_user == id + 1 || value.producer == id + 1 {
                    continue;
                }
                value.last_user = id + 1;
                let from = if value.producer > region_start { value.producer - 1 } else { OUTSIDE };
                let kind = if function.banks[reg] == Bank::Scalar {
                    LinkKind::Sgpr
                } else {
                    LinkKind::Vgpr
                };
                self.links.push(Link { from, reg, kind, is_last: false });
                if let Some(producer) = self.nodes.get_mut(from as usize) {
                    producer.users += 1;
                    let wait = if producer.unit == Unit::Alu { 0 } else { producer.latency };
                    depth = depth.max(producer.depth + u32::from(wait));
                }
            }
            for &operand in function.defs(inst) {
                match operand.as_reg() {
                    Some(reg) => self.values[reg.index()].producer = id + 1,
                    None => writes |= resource_of(operand),
                }
            }

            let (inst_reads, inst_writes) = resources_of(inst, &function.target);
            (reads, writes) = (reads | inst_reads, writes | inst_writes);
            let timing = timing(inst, &function.target);
            cost = timing.cost.saturating_add(cost);
            if timing.latency >= latency {
                (latency, unit) = (timing.latency, timing.unit);
            }
        }
        if reads | writes != 0 {
            depth = depth.max(self.add_order_links(id, reads, writes));
        }
        let is_preamble = writes == M0
            && insts.len() == 1
            && insts[0].def_count == 1
            && self.links[first_link as usize..].iter().all(|link| link.from == OUTSIDE);
        self.nodes.push(Node {
            first_inst: first_inst as u32,
            inst_count: insts.len() as u32,
            first_link,
            end_link: self.links.len() as u32,
            results: Pressure::NONE,
            dead_results: Pressure::NONE,
            users: 0,
            depth,
            cost,
            latency,
            unit,
            is_preamble,
        });
    }

    /// Returns the greatest depth of what the node must follow.
    fn add_order_links(&mut self, id: NodeId, reads: u8, writes: u8) -> u32 {
        let mut depth = 0;
        let mut follow = |from: NodeId| {
            let earlier = &mut self.nodes[from as usize];
            earlier.users += 1;
            depth = depth.max(earlier.depth);
            self.links.push(Link { from, reg: Reg::new(0), kind: LinkKind::Order, is_last: false });
        };
        for (bit, resource) in self.resources.iter_mut().enumerate() {
            if (reads | writes) >> bit & 1 == 0 {
                continue;
            }
            resource.writer.into_iter().for_each(&mut follow);
            if writes >> bit & 1 == 0 {
                resource.readers.push(id);
            } else {
                resource.readers.drain(..).for_each(&mut follow);
                resource.writer = Some(id);
            }
        }
        depth
    }

    /// Walks the block backwards to find what dies where, and the pressure in source order.
    fn measure_block(&mut self, function: &Function, liveness: &Liveness, block: BlockId) {
        let beyond = NodeId::MAX - block.as_u32();
        let mut live = Pressure::NONE;
        liveness.for_each_live_out(function, block, |reg| {
            if std::mem::replace(&mut self.values[reg.index()].last_user, beyond) != beyond {
                live += Pressure::of(function.banks[reg]);
            }
        });

        self.profile.resize(self.nodes.len(), Pressure::NONE);
        let insts = &function.blocks[block].insts;
        for cut in (1..self.cuts.len()).rev() {
            let (first, end) = (self.cuts[cut - 1], self.cuts[cut]);
            let mut region = Region { block, first, end, live_out: live, peak: live };
            for id in (first..end).rev() {
                let change = self.measure_node(function, insts, id, end);
                let node = &self.nodes[id as usize];
                let during = (live + node.dead_results).max(live + change);
                if node.unit != Unit::Alu && node.inst_count == 1 {
                    self.widest_results = self.widest_results.max(node.results + node.dead_results);
                }
                self.profile[id as usize] = during;
                region.peak = region.peak.max(during);
                live += change;
            }
            if end - first > 1 {
                self.fixed_peak = self.fixed_peak.max(region.live_out).max(live);
                self.regions.push(region);
            } else {
                self.fixed_peak = self.fixed_peak.max(region.peak);
            }
        }
    }

    #[inline]
    fn measure_node(
        &mut self,
        function: &Function,
        insts: &[Inst],
        id: NodeId,
        region_end: NodeId,
    ) -> Pressure {
        let node = &mut self.nodes[id as usize];
        for inst in &insts[node.first_inst as usize..][..node.inst_count as usize] {
            for reg in function.defs(inst).iter().filter_map(|def| def.as_reg()) {
                let is_read = self.values[reg.index()].last_user > id + 1;
                *if is_read { &mut node.results } else { &mut node.dead_results } +=
                    Pressure::of(function.banks[reg]);
            }
        }
        if node.inst_count > 1 {
            // What a run keeps to itself is not all live at once.
            node.dead_results = node.dead_results.min(Pressure { sgprs: 2, vgprs: 2 });
        }

        let mut change = Pressure::NONE - node.results;
        for link in &mut self.links[node.first_link as usize..node.end_link as usize] {
            if link.kind == LinkKind::Order {
                continue;
            }
            let last_user = self.values[link.reg.index()].last_user;
            if last_user > region_end {
                link.kind = LinkKind::Lasting;
            } else if last_user == id + 1 {
                link.is_last = true;
                change += link.kind.pressure();
            }
        }
        change
    }
}

/// Glued instructions do, and so do those of a strict mode, which would each need a switch.
#[inline]
fn stay_together(first: &Inst, second: &Inst) -> bool {
    let is_strict = matches!(second.lanes, Lanes::WholeWave | Lanes::StrictQuad);
    second.flags.contains(InstFlags::GLUED) || (is_strict && first.lanes == second.lanes)
}

#[inline]
fn is_wall(function: &Function, inst: &Inst) -> bool {
    let writes_state = |def: &Operand| match def.kind() {
        Kind::Fixed(fixed) => fixed.is_register() && fixed != rgcn_isa::Operand::M0,
        Kind::Reserved(_) => true,
        _ => false,
    };
    let is_control = match inst.opcode {
        Opcode::Hardware(op) if op.is_valu() => op.is(Props::WRITES_EXEC),
        Opcode::Hardware(op) => {
            op.is(Props::BRANCH | Props::JUMPS | Props::WRITES_EXEC)
                || function.defs(inst).iter().any(writes_state)
        }
        Opcode::Copy | Opcode::Assembly(_) => false,
        _ => true,
    };
    is_control || inst.order.writes.contains(Spaces::STATE)
}

#[inline]
fn resource_of(operand: Operand) -> u8 {
    if operand.same_as(Operand::fixed(rgcn_isa::Operand::M0)) { M0 } else { 0 }
}

/// What an instruction reads and writes that its operands do not show.
#[inline]
fn resources_of(inst: &Inst, target: &Target) -> (u8, u8) {
    let (mut reads, mut writes) = (inst.order.reads.bits(), inst.order.writes.bits());
    if let Some(op) = inst.op() {
        if op.reads_m0(inst.mods, target) {
            reads |= M0;
        }
        if op.is(Props::WRITES_M0) {
            writes |= M0;
        }
    }
    match inst.lanes {
        Lanes::Quad | Lanes::QuadOperands => reads |= HELPERS,
        Lanes::Exact => writes |= HELPERS,
        _ => {}
    }
    (reads, writes)
}

struct Timing {
    unit: Unit,
    cost: u16,
    latency: u16,
}

/// Typical cycles for a wave that has its SIMD to itself.
#[inline]
fn timing(inst: &Inst, target: &Target) -> Timing {
    let is_rdna = target.since(rgcn_isa::Generation::Gfx10);
    let issue = if is_rdna { 1 } else { 4 };
    let load = |unit, latency| Timing { unit, cost: issue, latency };
    let vector = |rate: u16| match is_rdna {
        true => Timing { unit: Unit::Alu, cost: rate * target.mask_dwords() as u16, latency: 4 },
        false => Timing { unit: Unit::Alu, cost: rate * issue, latency: 0 },
    };
    match inst.op() {
        Some(op) if op.is_valu() => vector(rate(op)),
        Some(_) if inst.def_count == 0 => load(Unit::Alu, 0),
        Some(op) if op.is_vmem() => load(Unit::VectorMemory, 320),
        Some(op) if op.is_smem() => load(Unit::ScalarMemory, 60),
        Some(op) if !op.is_salu() => load(Unit::Lds, 40),
        _ => load(Unit::Alu, 0),
    }
}

/// How many times as long as an ordinary vector operation this takes.
#[inline]
fn rate(op: Op) -> u16 {
    let is_wide_multiply = matches!(
        op,
        Op::VMulLoU32 | Op::VMulHiU32 | Op::VMulHiI32 | Op::VMadU64U32 | Op::VMadI64I32
    );
    if op.is(Props::TRANS) || is_wide_multiply { 4 } else { 1 }
}
