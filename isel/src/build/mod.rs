//! Makes the DAG from normalised IR, in one walk over the blocks in order.

mod abi;
mod arithmetic;
mod assembly;
mod atomics;
mod buffer;
mod callee;
mod cast;
mod constraints;
mod control;
mod direct;
mod environment;
mod float;
mod gds;
mod globals;
mod graphics;
mod hardware;
mod history;
mod image;
mod intrinsic;
mod kernel;
mod lanes;
mod matrix;
mod memory;
mod ordering;
mod pointer;
mod system;
mod values;
mod vector;

pub use abi::Signature;
pub use atomics::has_atomic;
use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{self as ir, Diagnostic, EntityRef, Function, Location, Module, Types, Value};
use rgcn_isa::Target;
use rustc_hash::FxHashMap;

use crate::Options;
use crate::dag::{Dag, NodeId};

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// What is being compiled.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub options: &'a Options,
}

/// What the builder keeps from one function to the next.
#[derive(Default)]
pub struct Buffers {
    /// The nodes of each IR value.
    parts: Vec<values::Parts>,
    part_pool: Vec<NodeId>,
    /// For each phi that has been given an input, where its inputs begin in the DAG's pool.
    phi_inputs: FxHashMap<Value, usize>,
    long_phi_inputs: FxHashMap<(Value, ir::Block), Value>,
    /// Values that have left a loop, by the end of the outermost one that they have left.
    escapes: FxHashMap<(NodeId, u32), NodeId>,
    /// The blocks whose nodes are in scope.
    scope: Vec<u32>,
}

pub struct Builder<'a> {
    module: &'a Module,
    function: &'a Function,
    types: &'a Types,
    cfg: &'a Cfg,
    options: &'a Options,
    target: Target,
    dag: &'a mut Dag,
    out: &'a mut rgcn_mir::Function,
    buffers: &'a mut Buffers,
    /// Fast-math flags that hold for every instruction.
    fast_math: ir::Flags,
    /// Whether any loop has ended, so that a node may be out of scope.
    has_left_loop: bool,
    history: history::History,
    kernel: kernel::Kernel,
    lds_addresses: Vec<(ir::GlobalId, u32)>,
    global_addresses: Vec<(ir::GlobalId, NodeId)>,
}

impl<'a> Builder<'a> {
    pub fn run(
        source: Source<'a>,
        dag: &'a mut Dag,
        out: &'a mut rgcn_mir::Function,
        buffers: &'a mut Buffers,
    ) -> Result<Signature> {
        let Source { module, function, cfg, options } = source;
        let target = out.target;
        out.interface = abi::interface(function, &target)?;
        dag.reset(target, out.interface.float_mode, cfg.order().len(), function.value_count());
        buffers.parts.clear();
        buffers.parts.resize(function.value_count(), values::Parts::Unset);
        buffers.part_pool.clear();
        buffers.phi_inputs.clear();
        buffers.long_phi_inputs.clear();
        buffers.escapes.clear();
        buffers.scope.clear();

        let contract = if options.contract_all { ir::Flags::CONTRACT } else { ir::Flags::empty() };
        let mut builder = Self {
            module,
            function,
            types: &module.types,
            cfg,
            options,
            target,
            dag,
            out,
            buffers,
            fast_math: function.attributes.fast_math | contract,
            has_left_loop: false,
            history: history::History::default(),
            kernel: kernel::Kernel::default(),
            lds_addresses: Vec::new(),
            global_addresses: Vec::new(),
        };
        builder.build().map_err(|error| error.or_at(function.location))
    }

    fn build(&mut self) -> Result<Signature> {
        self.dag.source = self.function.location.0;
        self.lay_out_lds()?;
        let signature = self.receive_arguments()?;
        self.initialise_exec()?;
        for (position, &block) in (0..).zip(self.cfg.order()) {
            self.enter_block(position, block)?;
            for &value in &self.function.insts(block)[self.function.phis(block).len()..] {
                self.dag.source = self.function[value].location.0;
                self.instruction(value, block)?;
                self.check_size(self.dag.nodes.len())?;
            }
        }
        self.settle_clobbers();
        self.restore_named_registers();
        self.out.limits = abi::limits(self.function, &self.target, &self.out.interface);
        Ok(signature)
    }

    #[inline(always)]
    fn instruction(&mut self, value: Value, block: ir::Block) -> Result {
        use ir::Op;
        match self.function[value].op {
            Op::Binary(op) if op.is_float() => self.float_binary(value, op),
            Op::Binary(op) => self.integer_binary(value, op),
            Op::FNeg => self.float_sign(value, crate::dag::Kind::FNeg),
            Op::Cast(op) => self.cast(value, op),
            Op::ICmp(predicate) => self.integer_compare(value, predicate),
            Op::FCmp(predicate) => self.float_compare(value, predicate),
            Op::Select => self.select(value),
            Op::Freeze => self.freeze(value),
            Op::ExtractElement => self.extract_element(value),
            Op::InsertElement => self.insert_element(value),
            Op::Shuffle => self.shuffle(value),
            Op::ExtractValue => self.extract_member(value),
            Op::InsertValue => self.insert_member(value),
            Op::Gep => self.gep(value),
            Op::Alloca { align_log2 } => self.alloca(value, 1 << align_log2),
            Op::Load(access)
            | Op::Store(access)
            | Op::AtomicRmw(_, access)
            | Op::CmpXchg(access)
                if self.is_in_gds(value) =>
            {
                self.gds_access(value, access)
            }
            Op::Load(access) => self.load(value, access),
            Op::Store(access) => self.store(value, access),
            Op::AtomicRmw(op, access) => self.atomic(value, op, access),
            Op::CmpXchg(access) => self.atomic(value, ir::AtomicOp::CmpSwap, access),
            Op::Fence(access) => self.fence(access),
            Op::Intrinsic(intrinsic) => self.intrinsic(value, intrinsic),
            Op::Image(image) => self.image(value, image),
            Op::Buffer(buffer) => self.buffer(value, buffer),
            Op::Asm(id) => self.inline_assembly(value, &self.module[id]),
            Op::Call(callee) => match &self.module[callee].name {
                name if name.starts_with("llvm.") => {
                    self.unsupported(format!("the intrinsic `{name}`"))
                }
                name => self.unsupported(format!("a call to `{name}`, which cannot be inlined,")),
            },
            Op::CallIndirect => self.unsupported("an indirect call"),
            Op::Jump | Op::Branch | Op::Return | Op::Unreachable => self.terminator(value, block),
            op => unreachable!("{op:?} is no instruction of a normalised function"),
        }
    }

    /// Every argument, constant and instruction of the function, reachable or not.
    fn all_values(&self) -> impl Iterator<Item = &'a ir::Inst> + use<'a> {
        let function = self.function;
        (0..function.value_count()).map(move |index| &function[Value::new(index)])
    }

    fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        Err(Diagnostic::new(Location(self.dag.source), message))
    }

    #[cold]
    fn unsupported<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        self.error(format!("{what} is not supported"))
    }

    #[cold]
    fn not_on_target<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        self.error(format!("{} has no {what}", self.target.name()))
    }

    /// The operation, if the processor has it.
    fn require(&self, op: rgcn_isa::Op) -> Result<rgcn_isa::Op> {
        if self.target.has(op) {
            Ok(op)
        } else {
            self.not_on_target(format_args!("instruction `{}`", op.name()))
        }
    }
}
