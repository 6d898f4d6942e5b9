//! The reader of LLVM's text, versions 14 to 22.
//!
//! It makes one pass over the bytes. What may be defined after its use (symbols, attribute
//! groups, metadata) is noted and settled at the end, and then the module is checked.

mod attributes;
mod body;
mod call;
mod constants;
mod cursor;
mod foreign;
mod forms;
mod globals;
mod keywords;
mod locals;
mod memory;
mod metadata;
mod names;
mod numbers;
mod types;

use cranelift_entity::EntityRef;

use self::cursor::{Cursor, Span};
pub use self::foreign::is_bitcode;
use self::names::Names;
use crate::check::Doubts;
use crate::intrinsic::Resolved;
use crate::{
    Checker, Diagnostic, Function, FunctionId, Global, Location, Module, Op, Symbol, Value,
};

type Result<T> = std::result::Result<T, Diagnostic>;

/// Reads and checks a module. To read many, keep a [`Reader`].
pub fn parse(text: impl AsRef<[u8]>) -> Result<Module> {
    let mut module = Module::default();
    Reader::default().read(text.as_ref(), &mut module)?;
    Ok(module)
}

/// Keeps its buffers from one module to the next.
#[derive(Default)]
pub struct Reader {
    tables: Tables,
    forms: forms::Forms,
    checker: Checker,
}

impl Reader {
    /// The longest text that can be read.
    pub const MAX_BYTES: usize = 1 << 30;

    /// Replaces the contents of `module`, whose buffers are reused. After an error it is empty.
    pub fn read(&mut self, text: &[u8], module: &mut Module) -> Result<()> {
        self.tables.recycle(module);
        foreign::refuse_other_formats(text)?;
        let mut parser = Parser {
            text: Cursor::new(text),
            module,
            function: Function::default(),
            tables: &mut self.tables,
            nesting: 0,
            data_bytes: 0,
            splat_lanes: 0,
            reaches_far: false,
            site: constants::Site::Global,
        };
        let result = parser.entities(&mut self.forms).and_then(|()| parser.settle());
        let result = result.and_then(|()| self.checker.settle(module, &self.tables.doubts));
        result.map_err(|error| {
            // A form vouches for its types, which is only right if its first use was checked.
            self.forms.clear();
            let error = foreign::explain(error, text, &module.triple);
            self.tables.recycle(module);
            error
        })
    }
}

/// The words of an integer that LLVM has printed after its type.
#[cfg(feature = "llvm")]
pub(crate) fn wide_integer(printed: &[u8], bits: u32) -> Vec<u64> {
    let digits = printed.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
    Cursor::new(digits).wide_integer(bits).expect("LLVM prints an integer in decimal")
}

/// What an `@name` stands for.
#[derive(Clone, Copy)]
enum Meaning {
    Undefined,
    Symbol(Symbol),
    Intrinsic(Resolved),
}

struct SymbolEntry {
    name: Span,
    first_use: Location,
    meaning: Meaning,
}

/// The function at the end of a chain of aliases, whose relocations are not yet resolved.
fn aliased_function(
    globals: &[Global],
    symbols: &[SymbolEntry],
    mut index: usize,
) -> Option<FunctionId> {
    for _ in 0..crate::Types::MAX_DEPTH {
        match symbols[index].meaning {
            Meaning::Symbol(Symbol::Function(id)) => return Some(id),
            Meaning::Symbol(Symbol::Global(id)) if globals[id.index()].is_alias => {
                let Symbol::Global(next) = globals[id.index()].relocations[0].symbol else { break };
                index = next.index();
            }
            _ => break,
        }
    }
    None
}

#[derive(Default)]
struct Tables {
    /// Until the end, a function or a global is referred to by its index here.
    symbols: Names<SymbolEntry>,
    /// Whether each function refers to any.
    uses_symbols: Vec<bool>,
    named_types: types::NamedTypes,
    groups: attributes::Groups,
    metadata: metadata::Metadata,
    locals: locals::Locals,
    constants: constants::Known,
    tokens: forms::Tokens,
    sightings: forms::Sightings,
    doubts: Doubts,
    /// The operands of the lists that are being read.
    stack: Vec<Value>,
    spare_functions: Vec<Function>,
}

impl Tables {
    fn recycle(&mut self, module: &mut Module) {
        // The module may have come from elsewhere, so only as many are kept as it had.
        if !module.functions.is_empty() {
            self.spare_functions.clear();
        }
        self.spare_functions.extend(module.functions.drain(..).rev().map(Function::recycle));
        module.triple.clear();
        module.types.clear();
        module.globals.clear();
        module.asms.clear();
        module.code_object_version = None;
        module.opencl_version = None;
        module.notes = Default::default();
        self.symbols.clear();
        self.uses_symbols.clear();
        self.named_types.clear();
        self.groups.clear();
        self.metadata.clear();
        self.stack.clear();
        self.constants.clear();
        self.doubts.clear();
    }
}

struct Parser<'a> {
    text: Cursor<'a>,
    module: &'a mut Module,
    /// The function being read. Outside of one, it holds the constants of an initialiser.
    function: Function,
    tables: &'a mut Tables,
    nesting: u32,
    /// The bytes of all initial values so far.
    data_bytes: u64,
    splat_lanes: u32,
    /// Whether the statement being recalled uses a value that may not dominate it.
    reaches_far: bool,
    site: constants::Site,
}

impl Parser<'_> {
    fn entities(&mut self, forms: &mut forms::Forms) -> Result<()> {
        while !self.text.rest.is_empty() {
            self.tables.sightings.clear();
            match self.text.peek() {
                b'@' => self.global()?,
                b'%' => self.type_definition()?,
                b'!' => self.metadata_definition()?,
                b'$' | b'^' => self.text.skip_line(),
                _ if self.text.eat_word("declare") => self.declaration()?,
                _ if self.text.eat_word("define") => self.definition(forms)?,
                _ if self.text.eat_word("attributes") => self.attribute_group()?,
                _ => self.module_property()?,
            }
        }
        Ok(())
    }

    fn module_property(&mut self) -> Result<()> {
        let start = self.text;
        if self.text.eat_word("uselistorder") || self.text.eat_word("uselistorder_bb") {
            self.text.skip_line();
            return Ok(());
        }
        if self.text.eat_word("module") {
            return Err(start.error("module-level assembly is not supported"));
        }
        let is_target = self.text.eat_word("target");
        let is_triple = is_target && self.text.eat_word("triple");
        if !is_triple
            && !self.text.eat_word(if is_target { "datalayout" } else { "source_filename" })
        {
            return Err(self.text.expected("a definition or a declaration"));
        }
        self.text.expect(b'=')?;
        let value = self.text.quoted()?;
        if is_triple {
            self.module.triple.push_str(&self.text.decode(value));
        }
        Ok(())
    }

    /// Runs `read` one level deeper in a type or a constant.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let limit = crate::Types::MAX_DEPTH;
        if self.nesting == limit {
            return Err(self.text.error(format!("this is nested more than {limit} levels deep")));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    /// Runs `read` on another part of the text.
    fn elsewhere<T>(
        &mut self,
        location: Location,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let here = self.text;
        self.text = here.at(location);
        let result = read(self);
        self.text = here;
        result
    }

    /// Reads items between commas, up to and including `close`.
    #[inline(always)]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.text.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.text.eat(b',') {
                return self.text.expect(close);
            }
        }
    }

    /// Reads an `@name`, and gives its index in the table of symbols.
    fn symbol(&mut self) -> Result<usize> {
        let first_use = self.text.location();
        if self.text.peek() != b'@' {
            return Err(self.text.expected("a name that starts with `@`"));
        }
        let name = self.text.name_after_sigil()?;
        let text = &self.text;
        Ok(self.tables.symbols.find_or_add(text, name, || {
            let intrinsic = crate::intrinsic::resolve(&text.decode(name));
            let meaning = intrinsic.map_or(Meaning::Undefined, Meaning::Intrinsic);
            SymbolEntry { name, first_use, meaning }
        }))
    }

    /// Gives a meaning to a symbol, and returns its name.
    fn define_symbol(&mut self, index: usize, symbol: Symbol, at: Location) -> Result<String> {
        let entry = &mut self.tables.symbols.entries[index];
        let name = self.text.decode(entry.name);
        if !matches!(entry.meaning, Meaning::Undefined) {
            return Err(Diagnostic::new(at, format!("`@{name}` is already defined")));
        }
        entry.meaning = Meaning::Symbol(symbol);
        Ok(name.into_owned())
    }

    /// Settles all that was used before its definition.
    fn settle(&mut self) -> Result<()> {
        self.declare_unknown_intrinsics()?;
        let symbols = &self.tables.symbols.entries;
        let resolve = |index: usize| match symbols[index].meaning {
            Meaning::Symbol(symbol) => Ok(symbol),
            _ => Err(Diagnostic::new(symbols[index].first_use, "an intrinsic has no address")),
        };
        let globals = &self.module.globals;
        let functions = self.module.functions.iter_mut().zip(&self.tables.uses_symbols);
        for inst in functions.filter(|pair| *pair.1).flat_map(|pair| &mut pair.0.values) {
            inst.op = match inst.op {
                Op::Global(index) => match resolve(index.index())? {
                    Symbol::Global(id) => Op::Global(id),
                    Symbol::Function(id) => Op::Function(id),
                },
                Op::Call(index) => match resolve(index.index())? {
                    Symbol::Function(id) => Op::Call(id),
                    Symbol::Global(_) => match aliased_function(globals, symbols, index.index()) {
                        Some(id) => Op::Call(id),
                        None => {
                            return Err(Diagnostic::new(
                                inst.location,
                                "a variable cannot be called",
                            ));
                        }
                    },
                },
                _ => continue,
            };
        }
        for relocation in self.module.globals.iter_mut().flat_map(|global| &mut global.relocations)
        {
            if let Symbol::Global(index) = relocation.symbol {
                relocation.symbol = resolve(index.index())?;
            }
        }
        self.apply_attribute_groups()?;
        self.apply_metadata()?;
        self.module.link()
    }

    fn declare_unknown_intrinsics(&mut self) -> Result<()> {
        for entry in &mut self.tables.symbols.entries {
            if let Meaning::Undefined = entry.meaning {
                let (name, location) = (self.text.decode(entry.name).into_owned(), entry.first_use);
                if !name.starts_with("llvm.") {
                    return Err(Diagnostic::new(location, format!("`@{name}` is not defined")));
                }
                let id = FunctionId::new(self.module.functions.len());
                entry.meaning = Meaning::Symbol(Symbol::Function(id));
                self.module.functions.push(Function { name, location, ..Function::default() });
            }
        }
        Ok(())
    }
}
