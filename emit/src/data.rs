//! Chooses the global variables that a file holds, and their sections.

use rgcn_frontend::{
    AddressSpace, Diagnostic, EntityRef, Global, GlobalId, Linkage, Module, Symbol,
};
use rgcn_isa::{Os, Target};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    ReadOnly,
    Writable,
    Zeroed,
    /// LDS that Mesa's loader places.
    Lds,
}

const MAX_ALIGN: u32 = 1 << 16;

/// The variables to define, in source order. `is_referenced` tells which the code uses.
pub fn variables(
    module: &Module,
    target: &Target,
    mut is_referenced: Vec<bool>,
) -> Result<Vec<(GlobalId, Home)>, Diagnostic> {
    let is_exported = |global: &Global| matches!(global.linkage, Linkage::External | Linkage::Weak);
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
    let mut variables = Vec::new();
    for (index, global) in module.globals.iter().enumerate().filter(|pair| is_referenced[pair.0]) {
        let Some(home) = home(global, target) else { continue };
        let limit = if home == Home::Zeroed { u32::MAX.into() } else { Global::MAX_DATA_BYTES };
        if global.size > limit || global.align > MAX_ALIGN {
            let message = format!(
                "this variable can have at most {limit} bytes, aligned to at most {MAX_ALIGN}"
            );
            return Err(Diagnostic::new(global.location, message));
        }
        variables.push((GlobalId::new(index), home));
    }
    Ok(variables)
}

fn home(global: &Global, target: &Target) -> Option<Home> {
    let is_mesa = matches!(target.os(), Os::None | Os::Mesa3d);
    match global.space {
        AddressSpace::LOCAL => (global.is_external && is_mesa).then_some(Home::Lds),
        AddressSpace::REGION | AddressSpace::PRIVATE => None,
        _ if global.is_external || global.name.starts_with("llvm.") => None,
        _ if global.is_constant && global.relocations.is_empty() => Some(Home::ReadOnly),
        _ if global.data.iter().all(|&byte| byte == 0) && global.relocations.is_empty() => {
            Some(Home::Zeroed)
        }
        _ => Some(Home::Writable),
    }
}
