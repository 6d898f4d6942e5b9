//! What to compile for. Whatever is left open here comes from the input.

use rgcn_frontend::{Attributes, Diagnostic, Location, Module};
use rgcn_isa::{self as isa, Os, Processor};

use crate::{Error, ErrorKind};

const MAX_WARNINGS: usize = 100;

/// A processor, a triple and features. Each overrides what the input says, and the default
/// overrides nothing.
///
/// ```
/// let target = rgcn::Target::new("gfx1030")?
///     .with_triple("amdgcn-mesa-mesa3d")?
///     .with_features("+wavefrontsize64");
/// assert_eq!(target.cpu(), Some("gfx1030"));
/// # Ok::<(), rgcn::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    processor: Option<&'static Processor>,
    fallback: Option<&'static Processor>,
    os: Option<Os>,
    features: String,
}

fn processor(name: &str) -> Result<&'static Processor, Error> {
    Processor::named(name).map_err(|error| Error::new(ErrorKind::Options, error))
}

impl Target {
    /// The processor of this name, such as `gfx1010` or `tahiti`.
    pub fn new(cpu: &str) -> Result<Self, Error> {
        Ok(Self { processor: Some(processor(cpu)?), ..Self::default() })
    }

    /// Sets the processor for functions that name none, where no other is given.
    pub fn with_fallback_cpu(self, cpu: &str) -> Result<Self, Error> {
        Ok(Self { fallback: Some(processor(cpu)?), ..self })
    }

    /// Sets the triple, which decides the ABI and the metadata: `amdgcn--`,
    /// `amdgcn-mesa-mesa3d`, `amdgcn--amdpal` or `amdgcn-amd-amdhsa`.
    pub fn with_triple(self, triple: &str) -> Result<Self, Error> {
        let os = triple.parse().map_err(|error| Error::new(ErrorKind::Options, error))?;
        Ok(Self { os: Some(os), ..self })
    }

    /// Adds features as `-mattr` takes them, such as `+wavefrontsize64,-xnack`. One that is
    /// unknown gives a warning in the [`Output`](crate::Output).
    pub fn with_features(mut self, features: &str) -> Self {
        self.features.extend([features, ","]);
        self
    }

    /// The name of the processor, unless it is left to the input.
    pub fn cpu(&self) -> Option<&'static str> {
        self.processor.map(|processor| processor.name)
    }

    /// The target for a function with these attributes.
    #[doc(hidden)]
    pub fn resolve(
        &self,
        module: &Module,
        attributes: &Attributes,
        location: Location,
        warnings: &mut Vec<String>,
    ) -> Result<isa::Target, Error> {
        let bad_input = |message: String| Error::input(Diagnostic::new(location, message));
        let os = match (self.os, module.triple.as_str()) {
            (Some(os), _) => os,
            (None, "") => Os::None,
            (None, triple) => {
                triple.parse().map_err(|error| Error::new(ErrorKind::Input, error))?
            }
        };
        let in_triple = || {
            let version = module.triple.strip_prefix("amdgpu")?.split('-').next()?;
            Processor::named(&format!("gfx{}", version.replace('.', ""))).ok()
        };
        let processor = match (self.processor, attributes.target_cpu.as_str()) {
            (Some(processor), _) => processor,
            (None, "") => in_triple().or(self.fallback).ok_or_else(|| {
                let message = "no processor is given: pass one, as in -mcpu=gfx1010";
                Error::new(ErrorKind::Options, message)
            })?,
            (None, name) => Processor::named(name).map_err(|error| bad_input(error.to_string()))?,
        };
        let mut target = isa::Target::of(processor).with_os(os);
        for list in [&attributes.target_features, &self.features] {
            for warning in target.apply_features(list).iter().map(ToString::to_string) {
                if warnings.len() < MAX_WARNINGS && !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
        }
        Ok(target)
    }
}
