//! The assembler and the disassembler.

use rgcn_emit::assemble::TargetId;
use rgcn_emit::disassemble::{CodeObject, Disassembly};
use rgcn_frontend::{Attributes, Location, Module};

use crate::{Error, ErrorKind, Options, Target};

/// All that [`assemble_leniently`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assembly {
    /// The file. After an error, a listing has the good lines and any other format is empty.
    pub bytes: Vec<u8>,
    /// In the order of the source.
    pub errors: Vec<Error>,
    /// What was ignored, or encoded as other than it was written.
    pub warnings: Vec<Error>,
}

/// The text that [`disassemble`] made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// Assembly, with one instruction a line.
    pub text: String,
    /// The offsets in the code of the words that are no instruction. The text has them as data.
    pub invalid: Vec<usize>,
    /// What was ignored, such as an unknown feature.
    pub warnings: Vec<String>,
}

/// The target, where a file names the triple, the processor and some features.
fn resolve(
    target: &Target,
    [triple, cpu, features]: [&str; 3],
    warnings: &mut Vec<String>,
) -> Result<rgcn_isa::Target, Error> {
    let module = Module { triple: triple.into(), ..Module::default() };
    let attributes = Attributes {
        target_cpu: cpu.into(),
        target_features: features.into(),
        ..Attributes::default()
    };
    target.resolve(&module, &attributes, Location::NONE, warnings)
}

/// Assembles text in LLVM's syntax. Of the options, the target, the format, the code object version
/// and `show_encoding` count.
///
/// ```
/// let mut options = rgcn::Options::new(rgcn::Target::new("gfx1010")?);
/// options.format = rgcn::Format::Binary;
/// assert_eq!(rgcn::assemble("again: s_branch again", &options)?, [0xff, 0xff, 0x82, 0xbf]);
/// # Ok::<(), rgcn::Error>(())
/// ```
pub fn assemble(source: impl AsRef<[u8]>, options: &Options) -> Result<Vec<u8>, Error> {
    let assembly = assemble_leniently(source, options)?;
    assembly.errors.into_iter().next().map_or(Ok(assembly.bytes), Err)
}

/// Like [`assemble`], but goes on after a bad line. It fails only for want of a target.
pub fn assemble_leniently(source: impl AsRef<[u8]>, options: &Options) -> Result<Assembly, Error> {
    let (source, mut ignored) = (source.as_ref(), Vec::new());
    let declared = TargetId::declared_in(source);
    let named = declared.as_ref().map_or([""; 3], |id| [id.triple, id.processor, &id.features]);
    let settings = rgcn_emit::Settings {
        target: resolve(&options.target, named, &mut ignored)?,
        format: options.format,
        code_object_version: options.code_object_version.unwrap_or(6),
        show_encoding: options.show_encoding,
    };
    let done = rgcn_emit::assemble::assemble(source, settings);
    let locate = |diagnostic| Error::input(diagnostic).located_in(source);
    let ignored = ignored.into_iter().map(|message| Error::new(ErrorKind::Options, message));
    Ok(Assembly {
        bytes: done.bytes,
        errors: done.errors.into_iter().map(locate).collect(),
        warnings: ignored.chain(done.warnings.into_iter().map(locate)).collect(),
    })
}

/// Disassembles bare code, or an ELF file, which names its own processor.
///
/// ```
/// let listing = rgcn::disassemble(&[0x01, 0x02, 0x00, 0xbf], &rgcn::Target::new("bonaire")?)?;
/// assert_eq!(listing.text.trim(), "s_cmp_eq_i32 s1, s2");
/// # Ok::<(), rgcn::Error>(())
/// ```
pub fn disassemble(bytes: &[u8], target: &Target) -> Result<Listing, Error> {
    let bad_input = |message| Error::new(ErrorKind::Input, message);
    let mut warnings = Vec::new();
    let done = if CodeObject::is_elf(bytes) {
        let object = CodeObject::parse(bytes).map_err(bad_input)?;
        let cpu = object.processor().map_or("", |processor| processor.name);
        let wave =
            object.wave_size().map(|lanes| format!("+wavefrontsize{lanes}")).unwrap_or_default();
        object
            .disassemble(&resolve(target, [object.os().triple(), cpu, &wave], &mut warnings)?)
            .map_err(bad_input)?
    } else {
        Disassembly::of_code(bytes, &resolve(target, [""; 3], &mut warnings)?)
    };
    Ok(Listing {
        text: String::from_utf8_lossy(&done.text).into_owned(),
        invalid: done.invalid,
        warnings,
    })
}
