//! Chooses the global variables that a file holds, and their sections.

use rgcn_frontend::{
    AddressSpace, Diagnostic, EntityRef, Global, GlobalId, Linkage, Module, Symbol,
};
use rgcn_isa::{Os, Target};

use crate::elf::SectionKind;
use crate::sections::Sections;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    ReadOnly,
    Writable,
    Zeroed,
    /// LDS that Mesa's loader places.
    Lds,
    /// Wherever the symbol is that it is another name for.
    Alias,
}

impl Home {
    /// The section's name and kind, for a variable that is in one.
    pub fn section(self, global: &Global) -> Option<(&str, SectionKind)> {
        let (usual, kind) = match self {
            Self::ReadOnly => (".rodata", SectionKind::ReadOnly),
            Self::Writable => (".data", SectionKind::Writable),
            Self::Zeroed => (".bss", SectionKind::Zeroed),
            Self::Lds | Self::Alias => return None,
        };
        Some((if global.section.is_empty() { usual } else { &global.section }, kind))
    }
}

pub const MAX_ALIGN: u32 = 1 << 16;

/// The variables to define, in source order. `is_referenced` tells which the code uses.
pub fn variables(
    module: &Module,
    target: &Target,
    mut is_referenced: Vec<bool>,
    sections: &mut Sections,
) -> Result<Vec<(GlobalId, Home)>, Diagnostic> {
    let is_exported = |global: &Global| {
        matches!(global.linkage, Linkage::External | Linkage::Weak) || global.is_list()
    };
    let mut work: Vec<usize> = (0..module.globals.len())
        .filter(|&index| is_referenced[index] || is_exported(&module.globals[index]))
        .collect();
    while let Some(index) = work.pop() {
        is_referenced[index] = true;
        for relocation in &module.globals[index].relocations {
            if let Symbol::Global(other) = relocation.symbol
                && !std::mem::replace(&mut is_referenced[other.index()], true)
            {
                work.push(other.index());
            }
        }
    }
    let (mut variables, mut bytes_in_file) = (Vec::new(), 0_u64);
    for (index, global) in module.globals.iter().enumerate().filter(|pair| is_referenced[pair.0]) {
        let Some(mut home) = home(global, target) else { continue };
        if !global.section.is_empty() && home.section(global).is_some() {
            home = sections.home_of(module, global)?;
        }
        if matches!(home, Home::ReadOnly | Home::Writable) {
            bytes_in_file = bytes_in_file
                .saturating_add(global.size)
                .saturating_add(global.align.min(MAX_ALIGN).into());
        }
        if bytes_in_file > Global::MAX_DATA_BYTES {
            return Err(Diagnostic::new(global.location, Global::TOO_MUCH_DATA));
        }
        let limit = u32::MAX.into();
        if global.size > limit || global.align > MAX_ALIGN {
            let message = format!(
                "this variable can have at most {limit} bytes, aligned to at most {MAX_ALIGN}"
            );
            return Err(Diagnostic::new(global.location, message));
        }
        variables.push((GlobalId::new(index), home));
    }
    // An alias comes after what it names.
    variables.sort_by_key(|variable| variable.1 == Home::Alias);
    Ok(variables)
}

pub fn is_zero(global: &Global) -> bool {
    global.data.iter().all(|&byte| byte == 0) && global.relocations.is_empty()
}

fn home(global: &Global, target: &Target) -> Option<Home> {
    let is_mesa = matches!(target.os(), Os::None | Os::Mesa3d);
    match global.space {
        _ if global.is_alias => Some(Home::Alias),
        AddressSpace::LOCAL => {
            (global.is_external && is_mesa && global.fixed_address.is_none()).then_some(Home::Lds)
        }
        AddressSpace::REGION | AddressSpace::PRIVATE => None,
        _ if global.is_external || global.is_list() => None,
        _ if global.is_constant && global.relocations.is_empty() => Some(Home::ReadOnly),
        _ if is_zero(global) => Some(Home::Zeroed),
        _ => Some(Home::Writable),
    }
}
