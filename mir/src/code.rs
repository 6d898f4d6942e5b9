//! A function after register allocation: hardware instructions in layout order.

use cranelift_entity::PrimaryMap;
use rgcn_isa::{self as isa, Target};

use crate::{
    BlockId, Edges, InstFlags, Interface, Lanes, Lists, Order, Origin, Reserved, SymbolId,
    SymbolUse,
};

/// The part of an instruction that only layout or loading can fill in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Link {
    #[default]
    None,
    /// A branch's target.
    Block(BlockId),
    /// The literal.
    Symbol(SymbolId),
}

#[derive(Clone, Copy, Debug)]
pub struct MachineInst {
    pub inst: isa::Inst,
    pub link: Link,
    /// The offset in the source text of what it was selected from.
    pub source: u32,
    pub order: Order,
    pub lanes: Lanes,
    pub flags: InstFlags,
}

impl From<isa::Inst> for MachineInst {
    #[inline]
    fn from(inst: isa::Inst) -> Self {
        Self {
            inst,
            link: Link::None,
            source: 0,
            order: Order::FREE,
            lanes: Lanes::Any,
            flags: InstFlags::empty(),
        }
    }
}

/// Branches come last, at most a conditional one and then `s_branch`. Without `s_branch` or
/// `s_endpgm` a block falls into the next, and the last into the next shader part.
#[derive(Clone, Debug, Default)]
pub struct CodeBlock {
    pub insts: Vec<MachineInst>,
    /// The wave's graph.
    pub edges: Edges,
    pub loop_depth: u16,
    pub origin: Origin,
}

/// The resources that a function's code needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// One more than the highest numbered SGPR, inputs included; `vcc` and the like are not.
    pub sgprs: u16,
    pub vgprs: u16,
    pub uses_vcc: bool,
    pub uses_flat_scratch: bool,
    /// Private memory per lane, spills included.
    pub scratch_bytes: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub target: Target,
    pub interface: Interface,
    pub usage: Usage,
    pub blocks: PrimaryMap<BlockId, CodeBlock>,
    pub symbols: PrimaryMap<SymbolId, SymbolUse>,
    /// Where each of [`Reserved::ALL`] went, if the function asked for it.
    pub reserved: [Option<isa::Operand>; Reserved::ALL.len()],
    /// An SGPR pair that is free at every branch, if the code may be too long for short ones.
    pub long_branch_sgprs: Option<isa::Operand>,
    /// The text of each piece of inline assembly. Until it has been assembled, an `s_nop` that is
    /// [`InstFlags::VERBATIM`] stands for it, with its index.
    pub assembly: Vec<String>,
    pub lists: Lists<MachineInst>,
}

impl Code {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            interface: Interface::default(),
            usage: Usage::default(),
            blocks: PrimaryMap::new(),
            symbols: PrimaryMap::new(),
            reserved: Default::default(),
            long_branch_sgprs: None,
            assembly: Vec::new(),
            lists: Lists::default(),
        }
    }

    /// Empties the code and keeps its buffers.
    pub fn reset(&mut self, target: Target) {
        for block in self.blocks.values_mut() {
            self.lists.give_back(std::mem::take(&mut block.insts));
        }
        self.target = target;
        self.usage = Usage::default();
        self.blocks.clear();
        self.symbols.clear();
        self.reserved = Default::default();
        self.long_branch_sgprs = None;
        self.assembly.clear();
    }

    pub fn insts(&self) -> impl Iterator<Item = &MachineInst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }
}
