//! The headers of functions, and global variables.

use cranelift_entity::EntityRef;

use super::attributes::CALL_CONVS;
use super::cursor::unescape;
use super::forms::Forms;
use super::keywords::Keywords;
use super::locals::Local;
use super::{Parser, Result};
use crate::{
    AddressSpace, Diagnostic, FunctionId, Global, GlobalId, Linkage, Param, Symbol, Type,
    Visibility,
};

#[derive(Clone, Copy)]
enum Prefix {
    Linkage(Linkage),
    /// A linkage that also says that there is no definition.
    Elsewhere(Linkage),
    /// A copy of a definition that is elsewhere.
    Copy,
    Visibility(Visibility),
    Ignored,
}

static PREFIXES: Keywords<Prefix> = Keywords::new(&[
    ("external", Prefix::Elsewhere(Linkage::External)),
    ("extern_weak", Prefix::Elsewhere(Linkage::Weak)),
    ("internal", Prefix::Linkage(Linkage::Internal)),
    ("private", Prefix::Linkage(Linkage::Internal)),
    ("appending", Prefix::Linkage(Linkage::Internal)),
    ("weak", Prefix::Linkage(Linkage::Weak)),
    ("weak_odr", Prefix::Linkage(Linkage::Weak)),
    ("common", Prefix::Linkage(Linkage::Weak)),
    ("linkonce", Prefix::Linkage(Linkage::LinkOnce)),
    ("linkonce_odr", Prefix::Linkage(Linkage::LinkOnce)),
    ("available_externally", Prefix::Copy),
    ("default", Prefix::Visibility(Visibility::Default)),
    ("hidden", Prefix::Visibility(Visibility::Hidden)),
    ("protected", Prefix::Visibility(Visibility::Protected)),
    ("dso_local", Prefix::Ignored),
    ("dso_preemptable", Prefix::Ignored),
    ("dllimport", Prefix::Ignored),
    ("dllexport", Prefix::Ignored),
    ("unnamed_addr", Prefix::Ignored),
    ("local_unnamed_addr", Prefix::Ignored),
]);

#[derive(Default)]
struct Prefixes {
    linkage: Linkage,
    visibility: Visibility,
    is_external: bool,
    is_copy: bool,
}

impl Parser<'_> {
    fn prefixes(&mut self) -> Prefixes {
        let mut all = Prefixes::default();
        while let Some(prefix) = self.text.keyword(&PREFIXES) {
            match prefix {
                Prefix::Linkage(linkage) => all.linkage = linkage,
                Prefix::Elsewhere(linkage) => (all.linkage, all.is_external) = (linkage, true),
                Prefix::Copy => (all.linkage, all.is_copy) = (Linkage::LinkOnce, true),
                Prefix::Visibility(visibility) => all.visibility = visibility,
                Prefix::Ignored => {}
            }
        }
        all
    }

    /// Goes on after `declare`.
    pub(super) fn declaration(&mut self) -> Result<()> {
        let line_start = self.text.rest;
        if let Some(name) = memchr::memchr3(b'@', b'\n', b'\r', line_start)
            && line_start[name..].starts_with(b"@llvm.")
        {
            self.text.rest = &line_start[name..];
            let ends_in_group = |line: &[u8]| {
                let digits = line.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
                line[..line.len() - digits].ends_with(b") #")
                    && memchr::memchr(b'@', &line[1..]).is_none()
            };
            if self.text.skip_line_if(ends_in_group) {
                return Ok(());
            }
            self.text.name_after_sigil()?;
            self.text.skip_brackets()?;
            return self.header_end(None);
        }
        self.begin_function();
        self.function_attachments()?;
        self.header()?;
        self.end_function();
        Ok(())
    }

    /// Goes on after `define`.
    pub(super) fn definition(&mut self, forms: &mut Forms) -> Result<()> {
        self.begin_function();
        self.header()?;
        self.function_attachments()?;
        self.body(forms)?;
        self.end_function();
        Ok(())
    }

    fn begin_function(&mut self) {
        self.function = self.tables.spare_functions.pop().unwrap_or_default();
        self.tables.constants.clear();
        self.tables.locals.clear();
        self.tables.uses_symbols.push(false);
    }

    fn end_function(&mut self) {
        self.module.functions.push(std::mem::take(&mut self.function));
        self.tables.doubts.end_function();
        self.tables.constants.clear();
        self.tables.locals.clear();
    }

    fn header(&mut self) -> Result<()> {
        let id = FunctionId::new(self.module.functions.len());
        Prefixes { linkage: self.function.linkage, visibility: self.function.visibility, .. } =
            self.prefixes();
        self.function.call_conv = self.text.keyword(&CALL_CONVS).unwrap_or_default();
        let mut result = Param::new(Type::VOID);
        self.parameter_attributes(&mut result)?;
        self.function.return_flags = result.flags;
        self.function.return_type = self.ty()?;
        let location = self.text.location();
        let symbol = self.symbol()?;
        self.function.location = location;
        self.function.name = self.define_symbol(symbol, Symbol::Function(id), location)?;
        self.text.expect(b'(')?;
        self.list(b')', Self::parameter)?;
        self.header_end(Some(id))
    }

    fn parameter(&mut self) -> Result<()> {
        if self.text.eat_word("...") {
            self.function.is_variadic = true;
            return Ok(());
        }
        let location = self.text.location();
        let mut param = Param::new(self.sized_type()?);
        self.parameter_attributes(&mut param)?;
        let is_named = self.text.peek() == b'%';
        let local = if is_named { self.local(1)? } else { self.tables.locals.unnamed() };
        if let Local::Name(name) = local {
            param.name = self.function.add_name(&self.text.decode(name));
        }
        let argument = self.function.add_param(param);
        self.function[argument].location = location;
        self.define_value(local, argument).map(drop)
    }

    fn header_end(&mut self, owner: Option<FunctionId>) -> Result<()> {
        loop {
            self.function_attributes(owner)?;
            if self.text.eat_word("align") {
                self.function.align = Some(self.text.alignment()?);
            } else if self.text.eat_word("section") {
                self.function.attributes.section = self.text.string()?.into_owned();
            } else if !self.placement()? {
                return Ok(());
            }
        }
    }

    /// Skips a word about where a linker should put something, if one comes next.
    fn placement(&mut self) -> Result<bool> {
        if ["partition", "code_model"].iter().any(|word| self.text.eat_word(word)) {
            self.text.quoted()?;
        } else if self.text.eat_word("comdat") || self.text.eat_word("addrspace") {
            if self.text.peek() == b'(' {
                self.text.skip_brackets()?;
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// `@name = ...`
    pub(super) fn global(&mut self) -> Result<()> {
        let location = self.text.location();
        let symbol = self.symbol()?;
        self.text.expect(b'=')?;
        let Prefixes { linkage, visibility, is_external, is_copy } = self.prefixes();
        let has_space = self.text.eat_word("addrspace");
        let space = if has_space { self.address_space()? } else { AddressSpace::FLAT };
        let is_set_by_host = self.text.eat_word("externally_initialized");
        let start = self.text;
        if self.text.eat_word("ifunc") || self.text.eat_word("thread_local") {
            return Err(
                start.error("indirect functions and thread-local variables are not supported")
            );
        }
        let is_alias = self.text.eat_word("alias");
        let is_constant = self.text.eat_word("constant");
        if !is_constant && !is_alias {
            self.text.expect_word("global")?;
        }
        let ty = if is_external || is_alias { self.ty()? } else { self.sized_type()? };
        let id = GlobalId::new(self.module.globals.len());
        let mut global = Global {
            name: self.define_symbol(symbol, Symbol::Global(id), location)?,
            location,
            is_constant: is_constant && !is_set_by_host,
            is_external,
            linkage,
            visibility,
            ..Global::new(&self.module.types, space, ty)
        };
        if is_alias {
            self.aliasee(&mut global)?;
        } else if !is_external {
            self.initialiser(&mut global)?;
            self.data_bytes += global.data.len() as u64;
            if self.data_bytes > Global::MAX_DATA_BYTES {
                return Err(Diagnostic::new(global.location, Global::TOO_MUCH_DATA));
            }
        }
        if is_copy {
            global.forget_copy();
        }
        while self.more() {
            if self.text.eat_word("align") {
                global.align = self.text.alignment()?;
            } else if self.text.eat_word("section") {
                global.section = self.text.string()?.into_owned();
            } else if !self.placement()? {
                self.text.name()?;
            }
        }
        self.global_attachments()?;
        self.function_attributes(None)?;
        self.module.globals.push(global);
        Ok(())
    }

    fn initialiser(&mut self, global: &mut Global) -> Result<()> {
        let location = self.text.location();
        if self.text.rest.starts_with(b"c\"") {
            self.text.advance(1);
            let span = self.text.quoted()?;
            global.data = unescape(self.text.bytes(span));
            global.is_initialised = true;
            let ty = self.module.types.array(Type::I8, global.data.len() as u32);
            let wrong_length = || Diagnostic::new(location, "this string does not fit the type");
            return (ty == global.ty).then_some(()).ok_or_else(wrong_length);
        }
        let value = self.constant(global.ty)?;
        let stored = global.initialise(&self.module.types, &self.function, value);
        self.forget_constants();
        stored.map_err(|message| Diagnostic::new(location, message))
    }

    /// Empties the function that stands in outside any definition.
    fn forget_constants(&mut self) {
        self.function = std::mem::take(&mut self.function).recycle();
        self.tables.constants.clear();
    }

    fn aliasee(&mut self, alias: &mut Global) -> Result<()> {
        self.text.expect(b',')?;
        let start = self.text;
        let ty = self.ty().map_err(|_| start.error(Global::PARTIAL_ALIAS))?;
        let value = self.constant(ty)?;
        let named = alias.alias(&self.function, value);
        self.forget_constants();
        named.map_err(|message| start.error(message))
    }
}
