//! Turns the DAG into machine IR, in one walk from the last node to the first.
//!
//! A node is selected only if a user has asked for its register. So a user that folds a node into
//! itself just does not ask, and a load knows which of its dwords are wanted.

mod address;
mod assembly;
mod atomic;
mod blocks;
mod control;
mod float;
mod fusion;
mod grouping;
mod lanes;
mod lds;
mod legalise;
mod logic;
mod machine;
mod memory;
mod modifiers;
mod operands;
mod product;
mod scalar;
mod scalar_float;
mod valu;
mod vector;

use std::ops::Range;

pub use address::{DWORD_FORMATS, family, immediate_part, offset_range};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use rgcn_isa::{Mods, Op, Target};
use rgcn_mir::{Bank, Function, Inst, InstFlags, Lanes, Opcode, Operand, Reg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Analysis, Class};
use crate::dag::{Dag, Flags, Kind, NodeId, Ty};

/// The operands of one instruction, or of one tuple.
type Operands = SmallVec<[Operand; 12]>;

#[derive(Clone, Copy, Default)]
struct NodeState {
    /// The first of its consecutive registers.
    reg: PackedOption<Reg>,
    /// A bit for each dword that is asked for.
    wanted: u32,
    /// For a memory access, the group that it is merged with; for a phi, its instruction.
    link: u32,
    /// For a load of less than a dword.
    sign_extends: bool,
}

/// The output, before it is put in order and cut into blocks.
#[derive(Clone, Copy)]
enum Item {
    Inst(Inst),
    /// A loop that repeats until each lane has passed the `Fork` within it, and run what follows.
    LoopStart,
    LoopEnd,
    /// What follows the `Fork` within it runs only for the lanes that pass. Phis may come next.
    IfStart,
    IfEnd,
}

/// A constant or a value in another bank, made once for several nearby users.
struct SharedCopy {
    inst: Inst,
    /// It goes before this run, the earliest that uses it.
    before: u32,
}

/// What selection keeps from one function to the next.
#[derive(Default)]
pub struct Buffers {
    states: Vec<NodeState>,
    items: Vec<Item>,
    /// Where the items of each node or terminator end. The last run is the first to execute.
    run_ends: Vec<u32>,
    /// The runs of each block.
    block_runs: Vec<Range<u32>>,
    copies: Vec<SharedCopy>,
    copy_index: FxHashMap<(Operand, Bank, Lanes), u32>,
    phis: Vec<Inst>,
    /// The phis of each block, as a range of `phi_nodes`.
    block_phis: Vec<Range<u32>>,
    phi_nodes: Vec<NodeId>,
    groups: grouping::Groups,
}

pub struct Selector<'a> {
    dag: &'a Dag,
    facts: &'a Analysis,
    target: Target,
    function: &'a mut Function,
    buffers: &'a mut Buffers,
    /// Those of the node being selected.
    block: u32,
    source: u32,
    lanes: Lanes,
    /// A write of `m0` with its value, and whether there is one of another value.
    first_m0_write: Option<(Inst, Operand)>,
    m0_varies: bool,
    window: Option<address::Window>,
    /// In a waterfall loop, the SGPRs that stand for VGPRs.
    uniform_stand_ins: SmallVec<[(Operand, Operand); 4]>,
    /// The lane mask that a `Carry` wants from the node before it.
    wanted_carry: SmallVec<[(NodeId, rgcn_mir::LaneMask); 2]>,
}

impl<'a> Selector<'a> {
    pub fn run(
        dag: &'a Dag,
        facts: &'a Analysis,
        function: &'a mut Function,
        buffers: &'a mut Buffers,
    ) {
        buffers.states.clear();
        buffers.states.resize(dag.nodes.len(), NodeState::default());
        buffers.items.clear();
        buffers.run_ends.clear();
        buffers.copies.clear();
        buffers.block_runs.clear();
        buffers.block_runs.resize(dag.blocks.len(), 0..0);

        let mut selector = Self {
            dag,
            facts,
            target: dag.target,
            function,
            buffers,
            block: 0,
            source: 0,
            lanes: Lanes::Any,
            first_m0_write: None,
            m0_varies: false,
            window: None,
            uniform_stand_ins: SmallVec::new(),
            wanted_carry: SmallVec::new(),
        };
        selector.make_phis();
        for block in (0..dag.blocks.len() as u32).rev() {
            selector.select_block(block);
        }
        selector.open_window();
        selector.assemble_blocks();
    }

    fn select_block(&mut self, block: u32) {
        let first_run = self.buffers.run_ends.len() as u32;
        if !self.buffers.copy_index.is_empty() {
            self.buffers.copy_index.clear();
        }
        (self.block, self.lanes) = (block, Lanes::Any);
        self.source = self.dag.blocks[block as usize].exit_source;
        self.select_exit();
        self.end_run();

        let nodes = &self.facts.order[self.facts.nodes_of(block)];
        self.group_accesses(nodes);
        for &id in nodes.iter().rev() {
            let node = &self.dag[id];
            let is_wanted = self.state(id).wanted != 0 || node.flags.contains(Flags::EFFECT);
            if is_wanted || matches!(node.kind, Kind::Load(_)) {
                (self.source, self.lanes) = (node.source, self.facts[id].lanes);
                self.select(id);
                self.end_run();
            }
        }
        self.buffers.block_runs[block as usize] = first_run..self.buffers.run_ends.len() as u32;
    }

    fn end_run(&mut self) {
        self.buffers.run_ends.push(self.buffers.items.len() as u32);
    }

    #[inline(always)]
    fn select(&mut self, id: NodeId) {
        let node = &self.dag[id];
        match node.kind {
            Kind::FAdd | Kind::FMul | Kind::Fma | Kind::FMin | Kind::FMax if self.is_scalar(id) => {
                self.select_scalar_float(id)
            }
            Kind::FAdd | Kind::FMul | Kind::Fma | Kind::FMin | Kind::FMax | Kind::Canonicalize => {
                self.select_float(id, id, rgcn_isa::Valu::NONE);
            }
            Kind::Phi | Kind::Input(_) | Kind::Output { .. } => {}
            Kind::Assembly(index) => self.select_assembly(id, index),
            Kind::Clamp => self.select_clamp(id),
            Kind::FNeg | Kind::FAbs => self.select_sign(id),
            Kind::Load(_) => self.select_load(id),
            Kind::Store(_) => self.select_store(id),
            Kind::Atomic(_) => self.select_atomic(id),
            Kind::Machine(index) => self.select_machine(id, index),
            Kind::Kill | Kind::Demote => self.select_kill(id),
            Kind::Escape(_) | Kind::Strict(_) | Kind::SetInactive => self.select_lane_copy(id),
            Kind::Concat => self.select_high_half(id),
            Kind::FirstLane => self.select_first_lane(id),
            Kind::Ballot => self.select_ballot(id),
            Kind::Symbol(_) | Kind::PcRelative(_) => self.select_symbol(id),
            Kind::Select => self.select_choice(id),
            _ if node.ty == Ty::Bool => self.select_boolean(id),
            Kind::Field(field) if self.fold_into_load(id, field) => {}
            _ if self.is_scalar(id) => self.select_scalar(id),
            _ => self.select_vector(id),
        }
    }

    #[inline]
    fn state(&mut self, id: NodeId) -> &mut NodeState {
        &mut self.buffers.states[id.index()]
    }

    #[inline]
    fn is_scalar(&self, id: NodeId) -> bool {
        self.facts[id].class == Class::Scalar
    }

    /// Whether the node being selected may take over the work of one of its arguments.
    #[inline]
    fn can_fold(&self, id: NodeId) -> bool {
        self.facts[id].uses == 1 && self.dag[id].block == self.block
    }

    /// The arguments of a node of this kind that can be folded into a vector instruction.
    #[inline]
    fn foldable(&self, id: NodeId, kind: Kind, ty: Ty) -> Option<[NodeId; 3]> {
        let args = self.dag.matches(id, kind)?;
        (self.dag[id].ty == ty && self.can_fold(id) && !self.is_scalar(id)).then_some(args)
    }

    /// Appends an instruction whose operands are in the pool, and returns it for finishing.
    #[inline(always)]
    fn push(&mut self, inst: Inst) -> &mut Inst {
        match self.buffers.items.push_mut(Item::Inst(Inst {
            source: self.source,
            lanes: self.lanes,
            ..inst
        })) {
            Item::Inst(inst) => inst,
            _ => unreachable!("it is an instruction"),
        }
    }

    #[inline]
    fn last_inst(&mut self) -> &mut Inst {
        match self.buffers.items.last_mut() {
            Some(Item::Inst(inst)) => inst,
            _ => unreachable!("an instruction was just emitted"),
        }
    }

    #[inline]
    fn emit(&mut self, op: Op, defs: &[Operand], uses: &[Operand], mods: Mods) -> &mut Inst {
        let inst = self.function.new_inst(Opcode::Hardware(op), defs, uses);
        self.push(Inst { mods, ..inst })
    }

    fn emit_pseudo(&mut self, opcode: Opcode, defs: &[Operand], uses: &[Operand]) -> &mut Inst {
        let inst = self.function.new_inst(opcode, defs, uses);
        self.push(inst)
    }

    /// Keeps the last instruction next to the one before, whose SCC it reads.
    fn glue(&mut self) {
        self.last_inst().flags |= InstFlags::GLUED;
    }
}
