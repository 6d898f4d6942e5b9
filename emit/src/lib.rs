//! Turns finished machine code into assembly text, an object file or bare bytes.
//!
//! An [`Emitter`] takes a module's functions one at a time. Each is encoded whatever the format,
//! so that a listing shows the very instructions that an object would hold.

pub mod assemble;
mod binary;
mod data;
pub mod descriptor;
pub mod disassemble;
pub mod document;
pub mod elf;
mod hsa;
pub mod inline;
mod layout;
mod listing;
mod pal;
mod printer;
mod program;
mod resources;
mod sections;
mod text;

use rgcn_frontend::{Diagnostic, Function, FunctionId, Global, Location, Module, Visibility};
use rgcn_isa::{Os, Target};
use rgcn_mir::{Code, Stage};

use crate::binary::Binary;
use crate::descriptor::Descriptor;
use crate::document::{Metadata, Node};
use crate::layout::Layout;
use crate::listing::Listing;
pub use crate::pal::loaded_inputs;
pub use crate::program::{Image, Patch, Program};
pub use crate::resources::{Launch, Limit, Resources};
use crate::sections::Sections;

/// The kind of file to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Text in LLVM's assembly syntax.
    Assembly,
    /// A relocatable ELF file.
    #[default]
    Object,
    /// A linked code object, which an HSA runtime can load.
    SharedObject,
    /// The code and nothing else.
    Binary,
    /// Nothing: only the statistics are wanted.
    Null,
}

/// What holds for a whole output file.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub target: Target,
    pub format: Format,
    /// 4, 5 or 6. It matters only for HSA.
    pub code_object_version: u32,
    /// Whether a listing shows the bytes of each instruction.
    pub show_encoding: bool,
}

/// Keeps its buffers from one module to the next.
#[derive(Default)]
pub struct Emitter {
    layout: Layout,
    binary: Binary,
}

/// One output file in the making.
pub struct File<'a> {
    settings: Settings,
    layout: &'a mut Layout,
    sink: Sink<'a>,
    /// Whether the code refers to each of the module's globals.
    is_referenced: Vec<bool>,
    kernels: Vec<Node>,
    sections: Sections,
    /// The alignments that functions have asked for, summed.
    padding: u64,
    /// Made when the first function is added.
    pipeline: Option<pal::Pipeline>,
}

enum Sink<'a> {
    Listing(Listing),
    Binary(&'a mut Binary),
}

/// A function that is ready to be written out.
struct Finished<'a> {
    id: FunctionId,
    function: &'a Function,
    code: &'a Code,
    layout: &'a Layout,
    resources: &'a Resources,
    /// The pairs of `.AMDGPU.config`, for Mesa.
    config: &'a [(u32, u32)],
    descriptor: Option<Descriptor>,
    /// What comes before the code of a kernel for Mesa.
    header: Option<Box<[u32; 64]>>,
    section: &'a str,
}

impl Finished<'_> {
    /// A descriptor holds the distance to its kernel, which therefore cannot be overridden.
    fn visibility(&self) -> Visibility {
        match self.function.visibility {
            Visibility::Default if self.descriptor.is_some() => Visibility::Protected,
            visibility => visibility,
        }
    }

    fn align(&self) -> u64 {
        let least = if self.code.interface.stage == Stage::Callable { 4 } else { 256 };
        self.function.align.unwrap_or(0).max(least).into()
    }
}

impl Emitter {
    /// The object of the file that was finished last, unless that was a listing.
    pub fn last_object(&self) -> Option<&elf::Object> {
        self.binary.object.as_ref()
    }

    pub fn begin(&mut self, module: &Module, settings: Settings) -> File<'_> {
        let sink = if settings.format == Format::Assembly {
            Sink::Listing(Listing::new(settings))
        } else {
            self.binary.reset(module, settings);
            Sink::Binary(&mut self.binary)
        };
        File {
            settings,
            layout: &mut self.layout,
            sink,
            is_referenced: vec![false; module.globals.len()],
            kernels: Vec::new(),
            sections: Sections::default(),
            padding: 0,
            pipeline: None,
        }
    }
}

impl File<'_> {
    /// Adds a function. Its branches are relaxed in place.
    pub fn add_function(
        &mut self,
        module: &Module,
        id: FunctionId,
        code: &mut Code,
    ) -> Result<Resources, Diagnostic> {
        let function = &module[id];
        self.layout.encode(code).map_err(|error| error.or_at(function.location))?;
        if !function.attributes.section.is_empty() {
            self.sections.check(module, &function.attributes.section, function.location)?;
        }
        if let Some(align) = function.align {
            self.padding += u64::from(align);
            if align > data::MAX_ALIGN || self.padding > Global::MAX_DATA_BYTES {
                let message =
                    "a function can be aligned to at most 65536 bytes, and all to 256 MiB together";
                return Err(Diagnostic::new(function.location, message));
            }
        }
        let resources = Resources::of(code, self.layout);
        resources.check_limits(&code.target).map_err(|error| error.or_at(function.location))?;
        for global in self.layout.fixups.iter().filter_map(|fixup| fixup.symbol.global) {
            self.is_referenced[global as usize] = true;
        }

        let (mut config, mut descriptor, mut header) = (Vec::new(), None, None);
        match (code.target.os(), code.interface.stage) {
            (Os::AmdHsa, Stage::Kernel) => {
                descriptor = Some(Descriptor::of(code, &resources));
                self.kernels.push(hsa::kernel(module, function, code, &resources));
            }
            _ if function.attributes.lifecycle.is_some() => {
                let message = "only an HSA runtime runs constructors and destructors";
                return Err(Diagnostic::new(function.location, message));
            }
            (Os::AmdPal, _) => {
                let pipeline =
                    self.pipeline.take().map_or_else(|| pal::Pipeline::new(module), Ok)?;
                self.pipeline.insert(pipeline).add(function, code, &resources);
            }
            (_, Stage::Callable) => {}
            (Os::AmdHsa, _) => {
                let message = "HSA runs only kernels: give a shader a Mesa or PAL triple";
                return Err(Diagnostic::new(function.location, message));
            }
            (Os::Mesa3d, Stage::Kernel) => {
                header = Some(Descriptor::of(code, &resources).mesa_header(code, &resources));
                config = resources.mesa_config(&code.target);
            }
            (Os::None | Os::Mesa3d, _) => config = resources.mesa_config(&code.target),
        }
        // Bare code has neither sections nor headers.
        let is_bare = matches!(self.settings.format, Format::Binary | Format::Null);
        let section = match function.attributes.section.as_str() {
            name if name.is_empty() || is_bare => ".text",
            ".data" | ".rodata" | ".bss" => {
                return Err(Diagnostic::new(
                    function.location,
                    "code cannot go in a section for data",
                ));
            }
            name => name,
        };
        let header = header.filter(|_| !is_bare);
        let (layout, config) = (&*self.layout, &config[..]);
        let finished = Finished {
            id,
            function,
            code,
            layout,
            resources: &resources,
            config,
            descriptor,
            header,
            section,
        };
        match &mut self.sink {
            Sink::Listing(listing) => listing.function(module, &finished),
            Sink::Binary(binary) => binary.function(module, &finished),
        }
        Ok(resources)
    }

    /// Adds the module's data and metadata, and gives the contents of the file.
    pub fn finish(mut self, module: &Module) -> Result<Vec<u8>, Diagnostic> {
        let variables =
            data::variables(module, &self.settings.target, self.is_referenced, &mut self.sections)?;
        let metadata = match self.settings.target.os() {
            Os::AmdHsa => {
                Some(Metadata::Document(hsa::document(module, &self.settings, self.kernels)))
            }
            Os::AmdPal => {
                Some(self.pipeline.map_or_else(|| pal::Pipeline::new(module), Ok)?.finish())
            }
            Os::None | Os::Mesa3d => None,
        };
        match self.sink {
            Sink::Listing(listing) => text::check_names(module)
                .map(|()| listing.finish(module, &variables, metadata.as_ref())),
            Sink::Binary(binary) => binary
                .finish(module, &variables, metadata.as_ref(), self.settings.format)
                .map_err(|message| Diagnostic::new(Location::NONE, message)),
        }
    }
}

/// `s_code_end`
const CODE_END: u32 = 0xbf9f_0000;
/// `s_nop 0`, which fills the gaps between functions.
const NOP: u32 = 0xbf80_0000;

/// The size of a cache line, if the code must end with three lines of [`CODE_END`] because the
/// hardware reads ahead. Mesa adds them itself.
fn end_padding_line(target: &Target) -> Option<u64> {
    use rgcn_isa::Generation::{Gfx10, Gfx11};
    let is_padded = target.since(Gfx10) && matches!(target.os(), Os::AmdHsa | Os::AmdPal);
    is_padded.then_some(if target.since(Gfx11) { 128 } else { 64 })
}

/// Such as `amdgcn-amd-amdhsa--gfx906:xnack-`.
pub fn target_id(target: &Target) -> String {
    let triple = match target.os() {
        Os::None => "amdgcn-unknown-unknown",
        Os::AmdPal => "amdgcn-unknown-amdpal",
        os => os.triple(),
    };
    let mut id = [triple, "--", target.name()].concat();
    for (name, setting) in [(":sramecc", target.sram_ecc()), (":xnack", target.xnack())] {
        match setting {
            rgcn_isa::Setting::On => id.extend([name, "+"]),
            rgcn_isa::Setting::Off => id.extend([name, "-"]),
            _ => {}
        }
    }
    id
}
