//! A module: functions, global variables and what they share.

use std::ops::Index;

use cranelift_entity::{EntityRef, entity_impl};

use crate::{AddressSpace, Function, Location, Type, Types};

/// An index into [`Module::functions`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// An index into [`Module::globals`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

/// An index into [`Module::asms`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AsmId(u32);
entity_impl!(AsmId, "asm");

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Global(GlobalId),
    Function(FunctionId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    /// `internal` or `private`.
    Internal,
    /// `weak`, `weak_odr`, `extern_weak` or `common`.
    Weak,
    /// `linkonce` and its kin: weak, and not needed unless something refers to it.
    LinkOnce,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

/// An address within the initial value of a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    /// 4 or 8.
    pub size: u8,
    pub symbol: Symbol,
    pub addend: i64,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub location: Location,
    pub space: AddressSpace,
    /// The type of the contents.
    pub ty: Type,
    pub size: u64,
    /// In bytes: as given, or else that of the type.
    pub align: u32,
    pub is_constant: bool,
    /// Declared here and defined elsewhere.
    pub is_external: bool,
    /// Has an initial value other than `undef` or `poison`.
    pub is_initialised: bool,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// The first bytes of the initial value. The rest, up to `size`, are zero.
    pub data: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// Empty if not given.
    pub section: String,
    /// From `!absolute_symbol`: where in LDS an earlier tool has put it.
    pub fixed_address: Option<u32>,
    /// Another name for the symbol of its one relocation. Nothing refers to an alias.
    pub is_alias: bool,
}

/// What a PAL driver already knows of its pipeline, to which the compiler adds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PalMetadata {
    MessagePack(Vec<u8>),
    /// Keys and values in turn.
    Legacy(Vec<u32>),
}

/// The text that a module's metadata holds.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub pal: Option<(PalMetadata, Location)>,
    /// From `!llvm.printf.fmts`.
    pub printf_formats: Vec<String>,
    /// The metadata operands of intrinsics, which are given an index here instead.
    pub names: Vec<String>,
}

impl Notes {
    /// Empty if there is none.
    pub fn name(&self, index: u64) -> &str {
        self.names.get(index as usize).map_or("", String::as_str)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineAsm {
    pub text: String,
    pub constraints: String,
    pub has_side_effects: bool,
}

/// `module[id]` gives a function, a global or a piece of inline assembly.
#[derive(Clone, Default)]
pub struct Module {
    /// Empty if not given.
    pub triple: String,
    pub types: Types,
    pub globals: Vec<Global>,
    /// In source order. Intrinsics that rgcn knows are not among them.
    pub functions: Vec<Function>,
    pub asms: Vec<InlineAsm>,
    /// From the module flag `amdhsa_code_object_version`: 5 for 500.
    pub code_object_version: Option<u32>,
    /// From `!opencl.ocl.version`: major and minor.
    pub opencl_version: Option<[u32; 2]>,
    pub notes: Notes,
}

impl Module {
    /// The functions that have a body.
    pub fn definitions(&self) -> impl Iterator<Item = FunctionId> + '_ {
        (0..self.functions.len()).map(FunctionId::new).filter(|&id| !self[id].is_declaration())
    }

    pub fn find_function(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().position(|function| function.name == name).map(FunctionId::new)
    }

    pub fn symbol_name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Global(id) => &self[id].name,
            Symbol::Function(id) => &self[id].name,
        }
    }
}

impl Index<FunctionId> for Module {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }
}

impl Index<GlobalId> for Module {
    type Output = Global;

    fn index(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }
}

impl Index<AsmId> for Module {
    type Output = InlineAsm;

    fn index(&self, id: AsmId) -> &InlineAsm {
        &self.asms[id.index()]
    }
}
