//! The interpreter: runs the IR as it was parsed, a wave in lockstep.
//!
//! It knows for each lane whether the IR defines a value, so that only what the IR promises is
//! held against the machine code. Behaviour that the IR leaves wholly undefined ends the run.

mod address;
mod aggregate;
mod analysis;
mod buffer;
mod composite;
mod convert;
mod cross_lane;
mod direct;
mod float;
mod flow;
mod frame;
mod hardware;
mod image;
mod inexact;
mod integer;
mod invent;
mod library;
mod memory;
mod operation;
mod pixel;
mod pointer;
mod roles;
mod scout;
mod shape;
mod system;
mod word;

use std::cell::OnceCell;

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Block, EntityRef, FunctionId, Location, Module, Value};
use rgcn_isa::Target;
use rustc_hash::FxHashMap;

use crate::launch::Workgroup;
use crate::model::World;
use crate::model::memory::Place;
use crate::model::waitcnt::AtBarrier;
use crate::model::witness::WaveWitness;
use analysis::Analysis;
pub use inexact::Preference;
pub use invent::Inventor;
pub use pointer::Layout;
pub use scout::Scout;
pub use shape::Shapes;

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The program has no defined behaviour on these inputs.
    Undefined(&'static str, Location),
    Unsupported(String, Location),
    TooLong,
}

/// A module, with what is known of it whatever the inputs.
pub struct Interpreter<'m> {
    pub module: &'m Module,
    pub target: Target,
    pub shapes: Shapes<'m>,
    pub layout: Layout,
    /// Whether every operation may be contracted, as under `-fp-contract=fast`.
    pub contracts: bool,
    analyses: Vec<OnceCell<Analysis>>,
}

/// What a comparison saw, over all its lanes and executions.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// How far its operands were from making it false, and true: zero if it was.
    pub distances: [f64; 2],
}

/// An instruction that the traced lane ran.
pub struct Computed {
    pub value: Value,
    pub location: Location,
    pub is_address: bool,
    /// The operands that the lane took its result from.
    pub operands: Vec<Value>,
    /// Each word of the result and its width, unless undefined.
    pub words: Vec<Option<(u64, u32)>>,
}

/// One run: its settings, and what it finds out.
pub struct Run<'a> {
    pub world: World,
    /// Without one, memory that nobody has set reads as a hash.
    pub inventor: Option<&'a Inventor>,
    /// What the machine code computed, for each wave, and how to choose from that.
    pub witnesses: Option<(&'a [WaveWitness], Preference)>,
    /// How much more work it may do: one unit for an instruction, and one for each 16 lanes of it.
    pub budget: u64,
    /// For each block of the entry function, whether a real lane ran it.
    pub blocks: Vec<bool>,
    /// The block and the instruction of the entry function that ran last.
    pub position: (Block, Value),
    /// For each wave, the lanes that were given up because they branched on an undefined value.
    pub lost: Vec<u64>,
    /// For each wave and each of its barriers, which of its stores must be complete there.
    pub barriers: Vec<Vec<AtBarrier<bool>>>,
    /// Whether an operation allowed more than one result, and whether the sign of a zero was free.
    pub was_inexact: bool,
    pub ignored_signs: bool,
    /// Whether lanes that had parted took turns at an atomic, and looked at what they got.
    pub order_was_open: bool,
    /// For each wave and place, the last such atomic and its lanes.
    last_atomics: FxHashMap<(usize, Place), (Value, u64)>,
    /// How near each comparison came to either result, while inputs are invented.
    pub comparisons: FxHashMap<Value, Comparison>,
    pub scout: Option<Scout>,
    /// The lane to trace, and what it computed.
    pub traced: Option<usize>,
    pub trace: Vec<Computed>,
    /// Counts the points at which the lanes of a wave are known to see each other's writes.
    epoch: u32,
}

impl Run<'_> {
    pub fn new(world: World, budget: u64) -> Self {
        let (blocks, lost, barriers, comparisons, trace) = Default::default();
        Run {
            world,
            inventor: None,
            witnesses: None,
            budget,
            blocks,
            position: (Block::ENTRY, Value::new(0)),
            lost,
            barriers,
            was_inexact: false,
            ignored_signs: false,
            order_was_open: false,
            last_atomics: FxHashMap::default(),
            comparisons,
            scout: None,
            traced: None,
            trace,
            epoch: 0,
        }
    }
}

impl<'m> Interpreter<'m> {
    pub fn new(module: &'m Module, target: Target, layout: Layout) -> Self {
        let analyses = std::iter::repeat_with(OnceCell::new).take(module.functions.len()).collect();
        Interpreter {
            module,
            target,
            shapes: Shapes::new(&module.types, !target.has_16_bit_alu()),
            layout,
            contracts: false,
            analyses,
        }
    }

    fn analysis(&self, id: FunctionId) -> &Analysis {
        self.analyses[id.index()]
            .get_or_init(|| Analysis::new(&self.module[id], &self.module.types, &self.shapes))
    }

    pub fn cfg(&self, id: FunctionId) -> &Cfg {
        &self.analysis(id).cfg
    }

    /// A dword for byte `byte` of an argument.
    pub fn invent_argument(
        &self,
        inventor: &Inventor,
        key: u64,
        id: FunctionId,
        argument: usize,
        byte: usize,
    ) -> u32 {
        inventor.invent(key, &self.analysis(id).roles, self.module[id].argument(argument), byte)
    }

    /// Runs one workgroup. Its waves take turns, each until it ends or reaches a barrier.
    pub fn run(&self, entry: FunctionId, group: &Workgroup, run: &mut Run) -> Result<(), Stop> {
        run.blocks.resize(self.module[entry].block_count(), false);
        let mut waves = Vec::new();
        for index in 0..group.waves.len() {
            waves.push(flow::Wave::start(self, entry, group, index, run)?);
        }
        while waves.iter().any(|wave| !wave.has_ended()) {
            for wave in &mut waves {
                run.epoch += 1;
                wave.resume(self, run)?;
            }
        }
        run.lost = waves.iter().map(|wave| wave.state.lost).collect();
        run.barriers = waves.into_iter().map(|wave| wave.state.barriers).collect();
        Ok(())
    }
}
