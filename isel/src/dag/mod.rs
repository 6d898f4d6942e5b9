//! The selection DAG: one graph of machine-sized values for a whole function.
//!
//! A pure node is folded and value-numbered as it is made. It belongs to the block that made it,
//! and is reused only where that block dominates and its loop has not ended. It may move up to make that so.

mod boolean;
mod effects;
mod exact;
mod float;
mod hoist;
mod integer;
mod known_bits;
mod node;
mod progression;
mod uniform;
mod wide;

use std::ops::{Index, Range};

use cranelift_entity::EntityRef;
pub use effects::{Access, Assembly, Binding, Output, Place, Space, Template};
pub use known_bits::low_ones;
pub use node::{Field, Flags, Kind, Node, NodeId, NodeList, Ty};
use rgcn_isa::Target;
use rgcn_mir::{FloatMode, Input, Location};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Bounds the search for an equal node. Missing one costs only an instruction.
const MOST_USERS_COMPARED: usize = 40;

pub type Nodes = SmallVec<[NodeId; 8]>;

#[derive(Clone, Debug, Default)]
pub enum Exit {
    /// The wave ends.
    #[default]
    End,
    /// It falls into the next part, with each dword in its register.
    Return(Vec<(NodeId, Location)>),
    Jump(u32),
    /// To the first block if the condition holds.
    Branch(NodeId, [u32; 2]),
}

/// Blocks are named by their place in the order, in which each loop is a range.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub exit: Exit,
    pub exit_source: u32,
    /// Ascending, so a header's latch comes last.
    pub preds: SmallVec<[u32; 4]>,
    pub loop_end: Option<u32>,
    pub origin: Option<u32>,
    /// Whether the block being built may use this one's nodes.
    pub in_scope: bool,
    /// How many branches have to go the right way for it to run.
    pub conditions: u32,
}

pub struct Dag {
    pub target: Target,
    pub float_mode: FloatMode,
    pub nodes: NodeList,
    /// The arguments of phis and templates.
    pub pool: Vec<NodeId>,
    pub blocks: Vec<Block>,
    pub inputs: Vec<Input>,
    pub accesses: Vec<Access>,
    pub templates: Vec<Template>,
    pub places: Vec<Place>,
    pub assemblies: Vec<Assembly>,
    /// Where new nodes go, and the source text that they stand for.
    pub block: u32,
    pub source: u32,
    constants: FxHashMap<u32, NodeId>,
    progressions: progression::Progressions,
}

impl Index<NodeId> for Dag {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Dag {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            float_mode: FloatMode::default(),
            nodes: NodeList::default(),
            pool: Vec::new(),
            blocks: Vec::new(),
            inputs: Vec::new(),
            accesses: Vec::new(),
            templates: Vec::new(),
            places: Vec::new(),
            assemblies: Vec::new(),
            block: 0,
            source: 0,
            constants: FxHashMap::default(),
            progressions: Default::default(),
        }
    }

    /// Starts on a function with about this many values.
    pub fn reset(&mut self, target: Target, float_mode: FloatMode, blocks: usize, values: usize) {
        self.target = target;
        self.float_mode = float_mode;
        self.nodes.0.clear();
        self.pool.clear();
        self.inputs.clear();
        self.accesses.clear();
        self.templates.clear();
        self.places.clear();
        self.assemblies.clear();
        self.blocks.clear();
        self.blocks.resize_with(blocks, Block::default);
        self.blocks[0].in_scope = true;
        (self.block, self.source) = (0, 0);
        self.progressions = Default::default();
        self.constants.clear();
        // A table that a huge function left behind would be slow to clear.
        self.constants.shrink_to(values);

        self.push(Kind::Undef, Ty::I32, 1, &[]);
        self.numbered_constant(0);
        self.push(Kind::Const(0), Ty::Bool, 1, &[]);
        self.push(Kind::Const(1), Ty::Bool, 1, &[]);
    }

    #[inline]
    pub fn args(&self, id: NodeId) -> &[NodeId] {
        self.args_of(&self.nodes[id])
    }

    #[inline(always)]
    pub fn args_of<'a>(&'a self, node: &'a Node) -> &'a [NodeId] {
        match node.arity {
            Node::POOLED => &self.pool[node.args[0].index()..][..node.args[1].index()],
            arity => &node.args[..arity as usize],
        }
    }

    /// The arguments of a node, if it is of this kind.
    #[inline(always)]
    pub fn matches(&self, id: NodeId, kind: Kind) -> Option<[NodeId; 3]> {
        (self[id].kind == kind).then_some(self[id].args)
    }

    /// The arguments of a node of this kind whose second is a constant.
    #[inline(always)]
    pub fn with_constant(&self, id: NodeId, kind: Kind) -> Option<(NodeId, u32)> {
        let [value, constant, _] = self.matches(id, kind)?;
        Some((value, self.as_constant(constant)?))
    }

    #[inline]
    pub fn as_constant(&self, id: NodeId) -> Option<u32> {
        if let Kind::Const(bits) = self[id].kind { Some(bits) } else { None }
    }

    #[inline]
    pub fn constant(&mut self, bits: u32) -> NodeId {
        if bits == 0 { NodeId::ZERO } else { self.numbered_constant(bits) }
    }

    fn numbered_constant(&mut self, bits: u32) -> NodeId {
        let node = Node { zeros: !bits, block: 0, ..self.make(Kind::Const(bits), Ty::I32, 1, &[]) };
        *self.constants.entry(bits).or_insert_with(|| self.nodes.push(node))
    }

    pub fn input(&mut self, input: Input) -> NodeId {
        let block = std::mem::replace(&mut self.block, 0);
        let node = self.push(Kind::Input(self.inputs.len() as u32), Ty::I32, 1, &[]);
        self.inputs.push(input);
        self.block = block;
        node
    }

    #[inline(always)]
    fn make(&self, kind: Kind, ty: Ty, dwords: u8, args: &[NodeId]) -> Node {
        let arg = |index: usize| args.get(index).copied().unwrap_or(NodeId::UNDEF);
        Node {
            kind,
            ty,
            dwords,
            flags: Flags::NONE,
            arity: args.len() as u8,
            args: [arg(0), arg(1), arg(2)],
            zeros: 0,
            block: self.block,
            last_user: NodeId::UNDEF,
            next_user: NodeId::UNDEF,
            source: self.source,
        }
    }

    /// A node that is never shared, because it depends on memory or on the active lanes.
    #[inline]
    pub fn push(&mut self, kind: Kind, ty: Ty, dwords: u8, args: &[NodeId]) -> NodeId {
        self.nodes.push(self.make(kind, ty, dwords, args))
    }

    pub fn push_effect(&mut self, kind: Kind, dwords: u8, args: &[NodeId]) -> NodeId {
        let node = self.push(kind, Ty::Bits, dwords, args);
        self.nodes[node].flags = Flags::EFFECT;
        node
    }

    /// A node whose arguments are in the pool.
    pub fn push_pooled(&mut self, kind: Kind, ty: Ty, dwords: u8, args: Range<usize>) -> NodeId {
        let args = [NodeId::new(args.start), NodeId::new(args.len())];
        self.nodes.push(Node { arity: Node::POOLED, ..self.make(kind, ty, dwords, &args) })
    }

    /// An instruction with a result of this many dwords. It is kept if it writes anything.
    pub fn machine(&mut self, template: Template, dwords: u8, args: &[(NodeId, Place)]) -> NodeId {
        let kind = Kind::Machine(self.templates.len() as u32);
        self.templates.push(Template { first_place: self.places.len() as u32, ..template });
        self.places.extend(args.iter().map(|arg| arg.1));
        let start = self.pool.len();
        self.pool.extend(args.iter().map(|arg| arg.0));

        let node = self.push_pooled(kind, Ty::Bits, dwords, start..self.pool.len());
        self.nodes[node].flags.set(Flags::EFFECT, !template.order.writes.is_empty());
        node
    }

    #[inline(always)]
    pub fn pure(&mut self, kind: Kind, ty: Ty, args: &[NodeId], flags: Flags) -> NodeId {
        self.nodes.push(Node { flags, ..self.make(kind, ty, ty.dwords(), args) });
        self.number_last()
    }

    #[inline(always)]
    fn number(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.number_last()
    }

    /// Keeps the last node, unless an equal one is in scope. That is a user of the same newest
    /// argument, which seldom has many.
    #[inline(never)]
    fn number_last(&mut self) -> NodeId {
        let (node, earlier) = self.nodes.0.split_last_mut().expect("one has just been added");
        let id = NodeId::new(earlier.len());
        let newest = node.args[0].max(node.args[1]).max(node.args[2]).index();
        node.next_user = earlier[newest].last_user;
        let mut candidate = node.next_user;
        for _ in 0..MOST_USERS_COMPARED {
            if candidate == NodeId::UNDEF {
                break;
            }
            let other = &earlier[candidate.index()];
            if other.args == node.args
                && other.does_the_same(node)
                && let Some(block) = hoist::shared_home(other, node.block, earlier, &self.blocks)
            {
                let other = &mut earlier[candidate.index()];
                (other.block, other.flags) = (block, other.flags & node.flags);
                self.nodes.0.pop();
                return candidate;
            }
            candidate = other.next_user;
        }

        earlier[newest].last_user = id;
        self.nodes[id].zeros = self.known_zeros(&self[id]);
        id
    }

    /// Joins values into one that spans consecutive registers.
    #[inline]
    pub fn join(&mut self, parts: &[NodeId]) -> NodeId {
        if let [only] = parts { *only } else { self.join_several(parts) }
    }

    fn join_several(&mut self, parts: &[NodeId]) -> NodeId {
        let whole = self[parts[0]].args[0];
        let is_in_place = |(index, &part): (usize, &NodeId)| {
            self[part].kind == Kind::Extract(index as u8) && self[part].args[0] == whole
        };
        if parts.iter().enumerate().all(is_in_place) && self[whole].dwords as usize == parts.len() {
            return whole;
        }

        let (low, high) = parts.split_at(parts.len() / 2);
        let (low, high) = (self.join(low), self.join(high));
        let dwords = self[low].dwords + self[high].dwords;
        self.number(self.make(Kind::Concat, Ty::Bits, dwords, &[low, high]))
    }

    /// The node that holds one dword of a value, and which of its dwords that is.
    #[inline]
    pub fn locate(&self, mut id: NodeId, mut index: u8) -> (NodeId, u8) {
        while let Some([low, high, _]) = self.matches(id, Kind::Concat) {
            match index.checked_sub(self[low].dwords) {
                Some(rest) => (id, index) = (high, rest),
                None => id = low,
            }
        }
        (id, index)
    }

    pub fn dwords(&mut self, id: NodeId) -> Nodes {
        let mut dwords = Nodes::new();
        for index in 0..self[id].dwords {
            dwords.push(self.dword(id, index));
        }
        dwords
    }

    /// Applies an operation to the dwords of values of one size, one by one.
    pub fn map_dwords<const N: usize>(
        &mut self,
        values: [NodeId; N],
        mut operation: impl FnMut(&mut Self, [NodeId; N]) -> NodeId,
    ) -> NodeId {
        let mut results = Nodes::new();
        for index in 0..self[values[0]].dwords {
            let dwords = values.map(|value| self.dword(value, index));
            results.push(operation(self, dwords));
        }
        self.join(&results)
    }

    #[inline]
    pub fn dword(&mut self, id: NodeId, index: u8) -> NodeId {
        if self[id].dwords == 1 { id } else { self.dword_of_several(id, index) }
    }

    fn dword_of_several(&mut self, id: NodeId, index: u8) -> NodeId {
        match self.locate(id, index) {
            (id, _) if self[id].dwords == 1 => id,
            (id, index) => {
                let extract = self.make(Kind::Extract(index), Ty::I32, 1, &[id]);
                // Beside the whole, so that it is shared as widely.
                self.number(Node { block: self[id].block, ..extract })
            }
        }
    }
}
