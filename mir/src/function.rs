//! A function in machine IR, with its two control-flow graphs.

use cranelift_entity::{PrimaryMap, entity_impl};
use rgcn_isa::{Mods, Target};
use smallvec::SmallVec;

use crate::{
    Bank, Input, Inst, InstFlags, Interface, Lanes, Lists, Opcode, Operand, Order, Reg, Reserved,
    SymbolId, SymbolUse,
};

/// A block's place in the layout. Every edge but a loop's back edge leads to a higher one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "bb.");

/// A block's neighbours in one of the two graphs.
#[derive(Clone, Debug, Default)]
pub struct Edges {
    pub preds: SmallVec<[BlockId; 4]>,
    pub succs: SmallVec<[BlockId; 2]>,
}

/// The index of the IR block that a block begins, whose name it takes in a listing.
pub type Origin = Option<u32>;

/// Phis, then other instructions.
///
/// A block with two wave successors ends in a conditional branch, which is taken to the first.
/// A plain jump has no instruction. A block with no wave successor ends in `s_endpgm` or `Return`.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub insts: Vec<Inst>,
    /// Where lanes come from and go to. No edge out of a uniform branch is critical; one out of a
    /// `Fork` may be.
    pub lanes: Edges,
    /// Where the wave comes from and goes to. No edge is critical.
    pub wave: Edges,
    /// Whether it is outside the lanes' graph. Only such blocks change which lanes are active, and
    /// they hold no vector instruction.
    pub wave_only: bool,
    /// On a loop's header, the end of the loop: it is the blocks from here up to, not including,
    /// that one. Both graphs have one back edge to it, and one edge from outside, which is first.
    pub loop_end: Option<BlockId>,
    pub loop_depth: u16,
    pub origin: Origin,
}

/// What the launch conditions and the function's attributes allow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub sgprs: u16,
    pub vgprs: u16,
    /// The most waves per SIMD that can run however few registers are used.
    pub waves: u8,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub target: Target,
    pub interface: Interface,
    pub limits: Limits,
    pub blocks: PrimaryMap<BlockId, Block>,
    pub operands: Vec<Operand>,
    pub banks: PrimaryMap<Reg, Bank>,
    /// What each definition of the `Entry` instruction receives.
    pub inputs: Vec<Input>,
    pub symbols: PrimaryMap<SymbolId, SymbolUse>,
    /// The text of each piece of inline assembly, with `${0}` and so on for its operands.
    pub assembly: Vec<String>,
    /// Which of [`Reserved::ALL`] the function needs.
    pub reserved: [bool; Reserved::ALL.len()],
    /// Bytes of private memory per lane that its variables take, from address 0.
    pub private_bytes: u32,
    pub lists: Lists<Inst>,
}

impl Function {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            interface: Interface::default(),
            limits: Limits::default(),
            blocks: PrimaryMap::new(),
            operands: Vec::new(),
            banks: PrimaryMap::new(),
            inputs: Vec::new(),
            symbols: PrimaryMap::new(),
            assembly: Vec::new(),
            reserved: Default::default(),
            private_bytes: 0,
            lists: Lists::default(),
        }
    }

    /// Empties the function and keeps its buffers.
    pub fn reset(&mut self, target: Target) {
        for block in self.blocks.values_mut() {
            self.lists.give_back(std::mem::take(&mut block.insts));
        }
        self.target = target;
        self.interface = Interface::default();
        self.blocks.clear();
        self.operands.clear();
        self.banks.clear();
        self.inputs.clear();
        self.symbols.clear();
        self.assembly.clear();
        self.reserved = Default::default();
        self.private_bytes = 0;
    }

    #[inline]
    pub fn new_reg(&mut self, bank: Bank) -> Reg {
        self.banks.push(bank)
    }

    /// Adds registers after the last.
    #[inline(never)]
    pub fn add_regs(&mut self, bank: Bank, count: usize) {
        (0..count).for_each(|_| _ = self.banks.push(bank));
    }

    /// Makes an instruction, for the caller to put in a block.
    #[inline]
    pub fn new_inst(&mut self, opcode: Opcode, defs: &[Operand], uses: &[Operand]) -> Inst {
        let first_operand = self.operands.len() as u32;
        self.operands.extend_from_slice(defs);
        self.operands.extend_from_slice(uses);
        Inst {
            opcode,
            mods: Mods::default(),
            first_operand,
            def_count: defs.len() as u16,
            use_count: uses.len() as u16,
            source: 0,
            order: Order::FREE,
            lanes: Lanes::Any,
            flags: InstFlags::empty(),
        }
    }

    #[inline]
    pub fn defs(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.def_range()]
    }

    #[inline]
    pub fn uses(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.use_range()]
    }

    /// Asks for a reserved register, and gives the operand that names it.
    pub fn reserve(&mut self, reserved: Reserved) -> Operand {
        self.reserved[reserved as usize] = true;
        Operand::reserved(reserved)
    }

    /// The size of a lane mask in dwords.
    #[inline]
    pub fn mask_dwords(&self) -> usize {
        self.target.wave_size() as usize / 32
    }

    /// The `Entry` instruction.
    #[inline]
    pub fn entry(&self) -> &Inst {
        &self.blocks[BlockId(0)].insts[0]
    }

    /// Pins the definitions of `Entry`. Enabling scratch moves them, so this comes after spilling.
    pub fn pin_inputs(&mut self) {
        let entry = *self.entry();
        for (operand, &input) in self.operands[entry.def_range()].iter_mut().zip(&self.inputs) {
            *operand = operand.pinned(self.interface.location(input, &self.target));
        }
    }
}
