//! Target triples. Only the operating system part changes what rgcn emits.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Os {
    /// `amdgcn--`.
    #[default]
    None,
    Mesa3d,
    AmdPal,
    AmdHsa,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "unsupported target triple {0:?}: rgcn takes code that was made for amdgcn-amd-amdhsa, amdgcn-mesa-mesa3d, amdgcn--amdpal or amdgcn--"
)]
pub struct TripleError(pub String);

impl Os {
    /// The usual spelling of the whole triple.
    pub const fn triple(self) -> &'static str {
        match self {
            Os::None => "amdgcn--",
            Os::Mesa3d => "amdgcn-mesa-mesa3d",
            Os::AmdPal => "amdgcn--amdpal",
            Os::AmdHsa => "amdgcn-amd-amdhsa",
        }
    }

    /// An ELF file's `EI_OSABI`.
    pub const fn elf_abi(self) -> u8 {
        match self {
            Os::None => 0,
            Os::AmdHsa => 64,
            Os::AmdPal => 65,
            Os::Mesa3d => 66,
        }
    }

    pub fn with_elf_abi(abi: u8) -> Option<Os> {
        [Os::None, Os::Mesa3d, Os::AmdPal, Os::AmdHsa].into_iter().find(|os| os.elf_abi() == abi)
    }
}

impl FromStr for Os {
    type Err = TripleError;

    /// Reads a whole triple, which may leave out the vendor.
    fn from_str(triple: &str) -> Result<Os, TripleError> {
        let mut parts = triple.split('-');
        // From LLVM 23 on, it is `amdgpu`, which the processor's version may follow.
        if !parts.next().is_some_and(|machine| machine == "amdgcn" || machine.starts_with("amdgpu"))
        {
            return Err(TripleError(triple.to_owned()));
        }
        let system = parts.find_map(|part| match part {
            "mesa3d" => Some(Os::Mesa3d),
            "amdpal" => Some(Os::AmdPal),
            "amdhsa" => Some(Os::AmdHsa),
            _ => None,
        });
        Ok(system.unwrap_or_default())
    }
}
