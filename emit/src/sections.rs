//! The sections that a module names for its functions and variables.

use rgcn_frontend::{Diagnostic, Global, Location, Module};
use rustc_hash::FxHashMap;

use crate::data::{Home, is_zero};

/// With the usual ones, still fewer than the assembler takes.
const MAX_NAMED: usize = 900;

#[derive(Clone, Copy, Default)]
struct Contents {
    has_code: bool,
    is_written: bool,
}

/// What each holds. They are looked for when the first name is met.
#[derive(Default)]
pub struct Sections(FxHashMap<String, Contents>);

impl Sections {
    /// Refuses a name that a file or a listing could not keep, or that the file needs for itself.
    pub fn check(
        &mut self,
        module: &Module,
        name: &str,
        location: Location,
    ) -> Result<(), Diagnostic> {
        const TAKEN: [&str; 7] =
            [".note", ".got", ".rel", ".AMDGPU.", ".symtab", ".strtab", ".shstrtab"];
        if self.0.is_empty() {
            self.survey(module);
        }
        let is_odd = |c: char| c.is_control() || matches!(c, '"' | '\\');
        if name.contains(is_odd) || TAKEN.iter().any(|start| name.starts_with(start)) {
            Err(Diagnostic::new(location, "this name is not supported for a section"))
        } else if self.0.len() > MAX_NAMED {
            Err(Diagnostic::new(
                location,
                format!("a module can name at most {MAX_NAMED} sections"),
            ))
        } else {
            Ok(())
        }
    }

    fn survey(&mut self, module: &Module) {
        for function in &module.functions {
            self.0.entry(function.attributes.section.clone()).or_default().has_code = true;
        }
        for global in &module.globals {
            let is_written = !global.is_constant || !global.relocations.is_empty();
            self.0.entry(global.section.clone()).or_default().is_written |= is_written;
        }
        self.0.remove("");
    }

    /// The home that suits every variable in the section that this one names.
    pub fn home_of(&mut self, module: &Module, global: &Global) -> Result<Home, Diagnostic> {
        let name = global.section.as_str();
        self.check(module, name, global.location)?;
        let Contents { has_code, is_written } = self.0[name];
        match name {
            ".data" => Ok(Home::Writable),
            ".bss" if is_zero(global) => Ok(Home::Zeroed),
            _ if has_code
                || matches!(name, ".text" | ".bss")
                || (name == ".rodata" && is_written) =>
            {
                let message = format!("this variable cannot go in the section `{name}`");
                Err(Diagnostic::new(global.location, message))
            }
            _ => Ok(if is_written { Home::Writable } else { Home::ReadOnly }),
        }
    }
}
