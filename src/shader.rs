//! A compiled entry point in the form that a driver uploads.

use std::fmt;

use rgcn_emit::elf::RelocationKind as Kind;
use rgcn_emit::{Image, Program};

use crate::{Error, ErrorKind, Statistics};

/// Machine code with its constant data, and all that it takes to launch it.
///
/// ```
/// let source = "define amdgpu_ps float @main(float %x) { ret float %x }";
/// let options = rgcn::Options::new(rgcn::Target::new("gfx1010")?);
/// let shader = rgcn::Compiler::new().compile_shader(source, &options)?;
/// let bytes = shader.upload(0x10_0000, |_| None)?;
/// assert!(bytes.len() >= shader.statistics().code_bytes as usize);
/// assert_eq!(shader.registers().ps_input_ena, 1);
/// # Ok::<(), rgcn::Error>(())
/// ```
#[derive(Clone)]
pub struct Shader {
    program: Program,
    image: Image,
    statistics: Statistics,
    warnings: Vec<String>,
}

/// The values that a driver programs to launch a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registers {
    /// The stage's `PGM_RSRC1`: register counts, float mode and memory ordering.
    pub rsrc1: u32,
    /// The stage's `PGM_RSRC2`. For a graphics stage the driver adds its count of user SGPRs.
    pub rsrc2: u32,
    /// `SPI_PS_INPUT_ENA`, for a pixel shader.
    pub ps_input_ena: u32,
    /// `SPI_PS_INPUT_ADDR`, for a pixel shader.
    pub ps_input_addr: u32,
    /// Scratch memory for each wave, rounded up to the hardware's unit.
    pub scratch_bytes_per_wave: u32,
}

/// A field of the image that depends on an address. [`Shader::upload`] fills them all in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation<'a> {
    /// Where the field is, in bytes.
    pub offset: u64,
    /// The symbol that the driver provides, or `None` for the start of the image.
    pub symbol: Option<&'a str>,
    /// Added to the symbol's address.
    pub addend: i64,
    /// Whether the address of the field is then subtracted.
    pub is_relative: bool,
    /// The bits of the result that the field takes.
    pub part: AddressPart,
}

/// What a [`Relocation`] keeps of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressPart {
    /// Bits 0 to 31.
    Low,
    /// Bits 32 to 63.
    High,
    /// All 64 bits.
    Whole,
}

impl Shader {
    pub(crate) fn new(program: Program, name: &str, warnings: Vec<String>) -> Self {
        let statistics = Statistics::new(name, program.target().name(), &program.resources);
        Self { image: program.image(), program, statistics, warnings }
    }

    /// The code from its first instruction, the padding that the hardware reads past its end, and
    /// then the data. The fields of the [`relocations`](Self::relocations) are zero.
    pub fn image(&self) -> &[u8] {
        &self.image.bytes
    }

    /// What the image's address must be a multiple of.
    pub fn alignment(&self) -> u64 {
        self.image.align
    }

    /// Where in the image an HSA kernel's descriptor is.
    pub fn descriptor_offset(&self) -> Option<u64> {
        self.image.descriptor
    }

    /// The fields that depend on where things are in memory.
    pub fn relocations(&self) -> impl Iterator<Item = Relocation<'_>> {
        self.image.patches.iter().map(|patch| Relocation {
            offset: patch.offset,
            symbol: patch.symbol.as_deref(),
            addend: patch.addend,
            is_relative: patch.kind.is_relative(),
            part: match patch.kind {
                Kind::Abs32Hi | Kind::Rel32Hi => AddressPart::High,
                Kind::Abs64 | Kind::Rel64 => AddressPart::Whole,
                _ => AddressPart::Low,
            },
        })
    }

    /// The bytes to copy to `address` in the GPU's memory. `resolve` gives the values of outside
    /// symbols, such as `SCRATCH_RSRC_DWORD0` or an external LDS variable.
    pub fn upload(
        &self,
        address: u64,
        mut resolve: impl FnMut(&str) -> Option<u64>,
    ) -> Result<Vec<u8>, Error> {
        let misuse = |message| Error::new(ErrorKind::Options, message);
        if !address.is_multiple_of(self.image.align) {
            return Err(misuse(format!("the address must be a multiple of {}", self.image.align)));
        }
        let mut bytes = self.image.bytes.clone();
        for patch in &self.image.patches {
            let base = match &patch.symbol {
                Some(name) => resolve(name)
                    .ok_or_else(|| misuse(format!("the symbol `{name}` has no value")))?,
                None => address,
            };
            let field = &mut bytes[patch.offset as usize..];
            patch.kind.apply(
                field,
                address.wrapping_add(patch.offset),
                base.wrapping_add_signed(patch.addend),
            );
        }
        Ok(bytes)
    }

    /// The values to program.
    pub fn registers(&self) -> Registers {
        let (resources, launch) = (&self.program.resources, &self.program.resources.launch);
        Registers {
            rsrc1: launch.rsrc1,
            rsrc2: launch.rsrc2,
            ps_input_ena: rgcn_emit::loaded_inputs(launch.pixel_inputs),
            ps_input_addr: launch.pixel_inputs.laid_out,
            scratch_bytes_per_wave: resources.scratch_bytes_per_wave(self.program.target()),
        }
    }

    /// Its size, registers, LDS and occupancy.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// What was ignored, such as an unknown feature.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The shader as a relocatable ELF file.
    pub fn elf(&self) -> Vec<u8> {
        self.program.object.clone().write_relocatable()
    }

    /// Joins parts, such as a prolog, a main part and an epilog, into one shader that starts as
    /// the first does. What each part returns, integers in SGPRs and floats in VGPRs, must be the
    /// arguments of the next. Register counts are merged, and each seam closes every hazard.
    ///
    /// ```
    /// let options = rgcn::Options::new(rgcn::Target::new("gfx1100")?);
    /// let mut compiler = rgcn::Compiler::new();
    /// let main = "define amdgpu_vs float @main(float %x) { %y = fmul float %x, %x ret float %y }";
    /// let epilog = "define amdgpu_vs void @epilog(float %x) {
    ///     call void @llvm.amdgcn.exp.f32(i32 12, i32 15, float %x, float %x, float %x, float %x, i1 1, i1 0)
    ///     ret void
    /// }";
    /// let parts = [compiler.compile_shader(main, &options)?, compiler.compile_shader(epilog, &options)?];
    /// let whole = rgcn::Shader::join(&parts)?;
    /// assert!(whole.statistics().code_bytes > parts[0].statistics().code_bytes);
    /// # Ok::<(), rgcn::Error>(())
    /// ```
    pub fn join<'a>(parts: impl IntoIterator<Item = &'a Shader>) -> Result<Self, Error> {
        let mut parts = parts.into_iter();
        let first = parts
            .next()
            .ok_or_else(|| Error::new(ErrorKind::Input, "there are no parts to join"))?;
        let mut program = first.program.clone();
        let (target, mut seam) = (*program.target(), Vec::new());
        let insts = rgcn_sched::seam(&target);
        for inst in &insts {
            inst.encode(&target, &mut seam)
                .map_err(|fault| Error::new(ErrorKind::Internal, fault))?;
        }
        for part in parts {
            program
                .append(&seam, &part.program)
                .map_err(|fault| Error::new(ErrorKind::Input, fault))?;
            program.resources.instructions += insts.len() as u32;
        }
        Ok(Self::new(program, &first.statistics.name, Vec::new()))
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shader").field("statistics", &self.statistics).finish_non_exhaustive()
    }
}
