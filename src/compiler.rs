//! Compiles a module: reads it, runs the pipeline on each function, and writes the file.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rgcn_emit::{Emitter, Program, Resources, Settings};
use rgcn_frontend::{Attributes, EntityRef, FunctionId, Location, Module, Op, Reader, Symbol};
use rgcn_mir::Stage;

use crate::pass::{Dumps, Halt};
use crate::pipeline::Pipeline;
use crate::source::{Input, Source};
use crate::{Annotated, Error, ErrorKind, Format, Options, Output, Shader, Statistics, Timings};

/// Compiles one module at a time, and keeps its buffers for the next. Give each thread its own.
#[derive(Default)]
pub struct Compiler {
    // These two hold tables that would take pages of the stack wherever a compiler is moved.
    reader: Box<Reader>,
    pipeline: Box<Pipeline>,
    module: Module,
    emitter: Emitter,
    timings: Timings,
    last_resources: Option<Resources>,
}

impl Compiler {
    /// A compiler with empty buffers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles a module into a file of [`Options::format`].
    pub fn compile(&mut self, source: impl Source, options: &Options) -> Result<Output, Error> {
        source.with_input(|input| match input {
            Input::Bytes(text) if !options.run_passes.is_empty() => {
                let result = self.guarded(options, |_| crate::single_pass::run(text, options));
                result.map_err(|error| error.located_in(text))
            }
            _ => self.with_module(input, options, |compiler| {
                compiler.compile_module(options, options.format)
            }),
        })
    }

    /// Compiles a module of one entry point into code that is ready to upload.
    pub fn compile_shader(
        &mut self,
        source: impl Source,
        options: &Options,
    ) -> Result<Shader, Error> {
        let work = |compiler: &mut Self| {
            let output = compiler.compile_module(options, Format::Null)?;
            match (&output.functions[..], compiler.last_resources, compiler.emitter.last_object()) {
                ([only], Some(resources), Some(object))
                    if resources.launch.stage != Stage::Callable =>
                {
                    Ok(Shader::new(
                        Program { object: object.clone(), resources },
                        &only.name,
                        output.warnings,
                    ))
                }
                _ => Err(Error::new(
                    ErrorKind::Input,
                    "a shader is one entry point, and internal functions that it calls",
                )),
            }
        };
        source.with_input(|input| self.with_module(input, options, work))
    }

    /// Makes `input` the compiler's module, runs `work`, and says where any error is.
    fn with_module<T>(
        &mut self,
        input: Input,
        options: &Options,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match input {
            #[cfg(feature = "llvm")]
            Input::Bytes(bytes) if rgcn_frontend::is_bitcode(bytes) => self.with_module(
                Input::Module(Box::new(crate::llvm::read_bitcode(bytes)?)),
                options,
                work,
            ),
            Input::Bytes(text) => {
                let result = self.guarded(options, |compiler| {
                    compiler.reader.read(text, &mut compiler.module).map_err(Error::input)?;
                    compiler.timings.lap("read");
                    work(compiler)
                });
                result.map_err(|error| error.located_in(text))
            }
            Input::Module(module) => {
                self.module = module.ir;
                self.guarded(options, work).map_err(|error| error.built_by(&module.callers))
            }
        }
    }

    /// The time spent in each pass, over all compiles with [`Options::time_passes`].
    pub fn timings(&self) -> &Timings {
        &self.timings
    }

    /// Runs `work` so that a bug becomes an error and leaves no broken state behind.
    fn guarded<T>(
        &mut self,
        options: &Options,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.timings.start(options.time_passes);
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|payload| {
            *self = Self { timings: std::mem::take(&mut self.timings), ..Self::default() };
            Err(Error::from_panic(&*payload))
        })
    }

    fn compile_module(&mut self, options: &Options, format: Format) -> Result<Output, Error> {
        let Self { module, pipeline, emitter, timings, last_resources, .. } = self;
        override_attributes(module, options)?;
        module.code_object_version = module.code_object_version.or(options.code_object_version);
        let mut output = Output::default();
        let mut functions = Vec::new();
        for id in functions_to_emit(module) {
            let (attributes, location) = (&module[id].attributes, module[id].location);
            functions.push((
                id,
                options.target.resolve(module, attributes, location, &mut output.warnings)?,
            ));
        }
        if functions.is_empty() && module.globals.is_empty() {
            output.warnings.push("the input defines nothing".to_owned());
        }
        let target = match functions.first() {
            Some(&(_, target)) => target,
            None => options.target.resolve(
                module,
                &Attributes::default(),
                Location::NONE,
                &mut output.warnings,
            )?,
        };
        let mut dumps = Dumps::new(options);
        let mut file = emitter.begin(module, settings(module, target, options, format)?);
        for (id, target) in functions {
            let location = module[id].location;
            dumps.begin_function(&module[id].name);
            let code = match pipeline.run(module, id, target, options, timings, &mut dumps) {
                Ok(code) => code,
                Err(Halt::Stopped) => continue,
                Err(Halt::Failed(diagnostic)) => {
                    return Err(Error::input(diagnostic.or_at(location)));
                }
            };
            if code.interface.lacks_lds {
                let name = &module[id].name;
                output.warnings.push(format!("`@{name}` uses an LDS variable, so it works only where it is inlined: its own copy traps"));
            }
            let resources = file.add_function(module, id, code).map_err(Error::input)?;
            *last_resources = Some(resources);
            output.annotated.extend(options.annotate.then(|| Annotated::new(code)));
            output.functions.push(Statistics::new(&module[id].name, target.name(), &resources));
            timings.lap("emit");
        }
        output.bytes = match options.stop_after {
            Some(_) => dumps.last.into_bytes(),
            None => file.finish(module).map_err(Error::input)?,
        };
        output.dumps = dumps.all;
        timings.lap("emit");
        Ok(output)
    }
}

fn override_attributes(module: &mut Module, options: &Options) -> Result<(), Error> {
    for (key, value) in &options.attributes {
        for function in &mut module.functions {
            let invalid =
                || Error::new(ErrorKind::Options, format!("`{value}` is not a value for {key}"));
            function.attributes.set(key, value).ok_or_else(invalid)?;
        }
    }
    Ok(())
}

fn settings(
    module: &Module,
    target: rgcn_isa::Target,
    options: &Options,
    format: Format,
) -> Result<Settings, Error> {
    let code_object_version = module.code_object_version.unwrap_or(6);
    if target.os() == rgcn_isa::Os::AmdHsa && !matches!(code_object_version, 4..=6) {
        let message =
            format!("code object version {code_object_version} is not supported: use 4, 5 or 6");
        return Err(Error::new(ErrorKind::Input, message));
    }
    Ok(Settings { target, format, code_object_version, show_encoding: options.show_encoding })
}

/// Every definition but the helpers that nothing can reach once their calls are inlined.
fn functions_to_emit(module: &Module) -> Vec<FunctionId> {
    let is_helper = |id: FunctionId| module[id].is_helper();
    let mut definitions: Vec<FunctionId> = module.definitions().collect();
    if definitions.iter().all(|&id| is_helper(id)) || !definitions.iter().any(|&id| is_helper(id)) {
        return definitions;
    }
    let mut has_address = vec![false; module.functions.len()];
    let in_code = module.functions.iter().flat_map(|function| {
        function.values().filter_map(|value| match function[value].op {
            Op::Function(id) => Some(Symbol::Function(id)),
            _ => None,
        })
    });
    let in_data =
        module.globals.iter().flat_map(|global| &global.relocations).map(|each| each.symbol);
    for symbol in in_code.chain(in_data) {
        if let Symbol::Function(id) = symbol {
            has_address[id.index()] = true;
        }
    }
    definitions.retain(|&id| !is_helper(id) || has_address[id.index()]);
    definitions
}
