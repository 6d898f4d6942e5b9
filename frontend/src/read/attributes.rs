//! Calling conventions, and the attributes of parameters and functions.

use cranelift_entity::EntityRef;

use super::cursor::Cursor;
use super::forms::Gap;
use super::keywords::Keywords;
use super::{Parser, Result};
use crate::{CallConv, FunctionId, Location, Param, ParamFlags};

pub(super) static CALL_CONVS: Keywords<CallConv> = Keywords::new(&[
    ("amdgpu_kernel", CallConv::Kernel),
    ("spir_kernel", CallConv::Kernel),
    ("amdgpu_ps", CallConv::Pixel),
    ("amdgpu_vs", CallConv::Vertex),
    ("amdgpu_gs", CallConv::Geometry),
    ("amdgpu_hs", CallConv::Hull),
    ("amdgpu_ls", CallConv::Local),
    ("amdgpu_es", CallConv::Export),
    ("amdgpu_cs", CallConv::Compute),
    ("amdgpu_gfx", CallConv::Gfx),
    ("amdgpu_cs_chain", CallConv::Chain),
    ("amdgpu_cs_chain_preserve", CallConv::ChainPreserve),
    ("ccc", CallConv::C),
    ("fastcc", CallConv::C),
    ("coldcc", CallConv::C),
    ("spir_func", CallConv::C),
]);

#[derive(Clone, Copy)]
enum ParamAttribute {
    Flag(ParamFlags),
    Pointee(ParamFlags),
    Align,
    Dereferenceable,
    Ignored,
}

static PARAM_ATTRIBUTES: Keywords<ParamAttribute> = Keywords::new(&[
    ("inreg", ParamAttribute::Flag(ParamFlags::INREG)),
    ("noalias", ParamAttribute::Flag(ParamFlags::NOALIAS)),
    ("readonly", ParamAttribute::Flag(ParamFlags::NO_WRITES)),
    ("writeonly", ParamAttribute::Flag(ParamFlags::NO_READS)),
    ("readnone", ParamAttribute::Flag(ParamFlags::NO_WRITES.union(ParamFlags::NO_READS))),
    ("zeroext", ParamAttribute::Flag(ParamFlags::ZEROEXT)),
    ("signext", ParamAttribute::Flag(ParamFlags::SIGNEXT)),
    ("nonnull", ParamAttribute::Flag(ParamFlags::NONNULL)),
    ("byref", ParamAttribute::Pointee(ParamFlags::BYREF)),
    ("byval", ParamAttribute::Pointee(ParamFlags::BYVAL)),
    ("sret", ParamAttribute::Pointee(ParamFlags::SRET)),
    ("align", ParamAttribute::Align),
    ("dereferenceable", ParamAttribute::Dereferenceable),
    ("range", ParamAttribute::Ignored),
    ("noundef", ParamAttribute::Ignored),
    ("captures", ParamAttribute::Ignored),
    ("nocapture", ParamAttribute::Ignored),
    ("immarg", ParamAttribute::Ignored),
    ("nofpclass", ParamAttribute::Ignored),
    ("initializes", ParamAttribute::Ignored),
    ("dereferenceable_or_null", ParamAttribute::Ignored),
    ("nofree", ParamAttribute::Ignored),
    ("returned", ParamAttribute::Ignored),
    ("writable", ParamAttribute::Ignored),
    ("dead_on_unwind", ParamAttribute::Ignored),
    ("dead_on_return", ParamAttribute::Ignored),
    ("elementtype", ParamAttribute::Ignored),
    ("noext", ParamAttribute::Ignored),
    ("nest", ParamAttribute::Ignored),
    ("alignstack", ParamAttribute::Ignored),
    ("allocalign", ParamAttribute::Ignored),
    ("allocptr", ParamAttribute::Ignored),
]);

/// The words that may follow a parameter list, none of which changes the code.
static FUNCTION_WORDS: Keywords<()> = Keywords::new(&[
    ("unnamed_addr", ()),
    ("local_unnamed_addr", ()),
    ("nounwind", ()),
    ("readnone", ()),
    ("readonly", ()),
    ("writeonly", ()),
    ("memory", ()),
    ("convergent", ()),
    ("noconvergent", ()),
    ("speculatable", ()),
    ("willreturn", ()),
    ("mustprogress", ()),
    ("norecurse", ()),
    ("noreturn", ()),
    ("nofree", ()),
    ("nosync", ()),
    ("nocallback", ()),
    ("nomerge", ()),
    ("noduplicate", ()),
    ("noinline", ()),
    ("alwaysinline", ()),
    ("inlinehint", ()),
    ("optnone", ()),
    ("optsize", ()),
    ("minsize", ()),
    ("optdebug", ()),
    ("cold", ()),
    ("hot", ()),
    ("builtin", ()),
    ("nobuiltin", ()),
    ("strictfp", ()),
    ("argmemonly", ()),
    ("inaccessiblememonly", ()),
    ("inaccessiblemem_or_argmemonly", ()),
    ("uwtable", ()),
    ("naked", ()),
    ("noredzone", ()),
    ("noimplicitfloat", ()),
    ("nonlazybind", ()),
    ("null_pointer_is_valid", ()),
    ("returns_twice", ()),
    ("nodivergencesource", ()),
    ("nocreateundeforpoison", ()),
    ("ssp", ()),
    ("sspstrong", ()),
    ("sspreq", ()),
    ("sanitize_address", ()),
    ("alignstack", ()),
    ("allocsize", ()),
    ("allockind", ()),
    ("vscale_range", ()),
]);

/// The `attributes #N = { ... }` groups, which are read only if a definition uses them.
#[derive(Default)]
pub(super) struct Groups {
    definitions: Vec<(u64, Location)>,
    uses: Vec<(u64, FunctionId)>,
}

impl Groups {
    pub fn clear(&mut self) {
        self.definitions.clear();
        self.uses.clear();
    }
}

impl Parser<'_> {
    /// Reads the attributes of a parameter or a result.
    pub(super) fn parameter_attributes(&mut self, param: &mut Param) -> Result<()> {
        loop {
            if self.text.peek() == b'"' {
                self.string_attribute(None)?;
                continue;
            }
            let Some(attribute) = self.text.keyword(&PARAM_ATTRIBUTES) else { return Ok(()) };
            if let ParamAttribute::Ignored = attribute {
                self.skip_arguments()?;
                continue;
            }
            let has_brackets = self.text.eat(b'(');
            match attribute {
                ParamAttribute::Flag(flags) => param.flags |= flags,
                ParamAttribute::Pointee(flags) => {
                    param.flags |= flags;
                    param.pointee = Some(self.sized_type()?);
                }
                ParamAttribute::Align => param.align = Some(self.text.alignment()?),
                ParamAttribute::Dereferenceable => param.dereferenceable = self.text.unsigned()?,
                ParamAttribute::Ignored => {}
            }
            if has_brackets {
                self.text.expect(b')')?;
            }
        }
    }

    fn skip_arguments(&mut self) -> Result<()> {
        if self.text.peek() == b'(' { self.text.skip_brackets() } else { Ok(()) }
    }

    /// `"key"` or `"key"="value"`
    fn string_attribute(&mut self, owner: Option<FunctionId>) -> Result<()> {
        let (start, key) = (self.text, self.text.quoted()?);
        let value = if self.text.eat(b'=') { self.text.quoted()? } else { Default::default() };
        let Some(owner) = owner else { return Ok(()) };
        let (key, value) = (self.text.decode(key), self.text.decode(value));
        self.set_attribute(owner, &key, &value, start)
    }

    /// `(outputs|inputs, float: outputs|inputs)`, which LLVM 23 has in place of two strings.
    fn denormal_environment(&mut self, owner: Option<FunctionId>) -> Result<()> {
        self.text.expect(b'(')?;
        self.list(b')', |parser| {
            let is_single = parser.text.rest.starts_with(b"float:");
            parser.text.advance(if is_single { "float:".len() } else { 0 });
            let (start, outputs) = (parser.text, parser.text.name()?);
            let inputs = if parser.text.eat(b'|') { parser.text.name()? } else { outputs };
            let modes = [outputs, inputs].map(|mode| parser.text.decode(mode)).join(",");
            let key = if is_single { "denormal-fp-math-f32" } else { "denormal-fp-math" };
            owner.map_or(Ok(()), |owner| parser.set_attribute(owner, key, &modes, start))
        })
    }

    fn set_attribute(
        &mut self,
        owner: FunctionId,
        key: &str,
        value: &str,
        start: Cursor,
    ) -> Result<()> {
        let function = self.module.functions.get_mut(owner.index()).unwrap_or(&mut self.function);
        let is_valid = function.attributes.set(key, value);
        is_valid.ok_or_else(|| {
            start.error(format!("\"{value}\" is not a supported value for \"{key}\""))
        })
    }

    /// Reads what follows a parameter list. Without an `owner`, it is only skipped.
    pub(super) fn function_attributes(&mut self, owner: Option<FunctionId>) -> Result<()> {
        loop {
            match self.text.peek() {
                b'#' if self.text.peek_at(1).is_ascii_digit() => {
                    self.text.advance(1);
                    self.tables.sightings.gap(self.text.location(), Gap::Ignored);
                    let group = self.text.unsigned()?;
                    self.tables.groups.uses.extend(owner.map(|owner| (group, owner)));
                }
                b'"' => self.string_attribute(owner)?,
                b'd' if self.text.eat_word("denormal_fpenv") => self.denormal_environment(owner)?,
                b'a'..=b'z' if self.text.keyword(&FUNCTION_WORDS).is_some() => {
                    self.skip_arguments()?;
                }
                _ => return Ok(()),
            }
        }
    }

    /// Goes on after `attributes`.
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        self.text.expect(b'#')?;
        let group = self.text.unsigned()?;
        self.text.expect(b'=')?;
        self.tables.groups.definitions.push((group, self.text.location()));
        let is_one_group =
            |line: &[u8]| memchr::memchr(b'}', line).is_some_and(|at| at + 1 == line.len());
        if self.text.skip_line_if(is_one_group) { Ok(()) } else { self.text.skip_brackets() }
    }

    pub(super) fn apply_attribute_groups(&mut self) -> Result<()> {
        self.tables.groups.definitions.sort_unstable();
        for index in 0..self.tables.groups.uses.len() {
            let Groups { definitions, uses } = &self.tables.groups;
            let (group, owner) = uses[index];
            // As in LLVM, a group may be defined in several parts, or not at all.
            let first = definitions.partition_point(|definition| definition.0 < group);
            for part in first..definitions.partition_point(|definition| definition.0 <= group) {
                let body = self.tables.groups.definitions[part].1;
                self.elsewhere(body, |parser| parser.group_body(owner))?;
            }
        }
        Ok(())
    }

    fn group_body(&mut self, owner: FunctionId) -> Result<()> {
        self.text.expect(b'{')?;
        while !self.text.eat(b'}') {
            if self.text.peek() == b'"' {
                self.string_attribute(Some(owner))?;
            } else if self.text.eat_word("denormal_fpenv") {
                self.denormal_environment(Some(owner))?;
            } else {
                self.text.name()?;
                self.skip_arguments()?;
                self.text.eat(b'=');
            }
        }
        Ok(())
    }
}
