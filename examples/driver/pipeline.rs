//! Pipelines: compiled on worker threads, and kept by their state.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use rgcn::{Compiler, Options, Shader, Target};
use rgcn_isa::Generation;

use crate::shaders;

/// All that changes a pipeline's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State {
    pub is_lit: bool,
    pub tests_alpha: bool,
    pub has_fog: bool,
}

pub struct Pipeline {
    pub vertex: Shader,
    pub pixel: Shader,
}

pub struct PipelineCache {
    options: Options,
    interpolates_in_registers: bool,
    /// The parts that every pipeline shares.
    vertex: Shader,
    epilog: Shader,
    pipelines: Mutex<HashMap<State, Arc<Pipeline>>>,
}

impl PipelineCache {
    pub fn new(cpu: &str) -> Result<Self> {
        let (options, mut compiler) = (Options::new(Target::new(cpu)?), Compiler::new());
        Ok(PipelineCache {
            interpolates_in_registers: rgcn_isa::Target::new(cpu)?.since(Generation::Gfx11),
            vertex: compiler.compile_shader(shaders::vertex()?, &options)?,
            epilog: compiler.compile_shader(shaders::epilog()?, &options)?,
            pipelines: Mutex::default(),
            options,
        })
    }

    fn pipelines(&self) -> MutexGuard<'_, HashMap<State, Arc<Pipeline>>> {
        self.pipelines.lock().expect("no thread has panicked")
    }

    pub fn count(&self) -> usize {
        self.pipelines().len()
    }

    /// Compiles the pipeline unless it is there already. The lock is not held meanwhile.
    pub fn get(&self, state: State) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = self.pipelines().get(&state) {
            return Ok(Arc::clone(pipeline));
        }
        let main = Compiler::new().compile_shader(
            shaders::pixel(state, self.interpolates_in_registers)?,
            &self.options,
        )?;
        let pipeline =
            Pipeline { vertex: self.vertex.clone(), pixel: Shader::join([&main, &self.epilog])? };
        Ok(Arc::clone(self.pipelines().entry(state).or_insert(Arc::new(pipeline))))
    }

    /// Compiles the pipelines of a frame ahead of its draws, each on a thread of its own.
    pub fn prepare(&self, states: impl Iterator<Item = State>) -> Result<()> {
        let distinct: std::collections::BTreeSet<State> = states.collect();
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                distinct.into_iter().map(|state| scope.spawn(move || self.get(state))).collect();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().expect("no thread has panicked").map(drop))
        })
    }
}
