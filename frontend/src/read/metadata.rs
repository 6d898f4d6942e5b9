//! Metadata. Nodes are only located, and read at the end if something that matters uses them.

use std::ops::Range;

use super::cursor::unescape;
use super::forms::Gap;
use super::{Parser, Result};
use crate::attributes::{OpenClArgument, OpenClField};
use crate::{AddressSpace, Diagnostic, Flags, Location, PalMetadata, Type, TypeKind, Value};

/// An attachment whose node has to be read.
#[derive(Clone, Copy)]
enum Use {
    Accuracy(Value),
    Range(Value),
    ExcludedSpaces(Value),
    WorkGroupSize,
    WorkGroupSizeHint,
    VectorTypeHint,
    Arguments(OpenClField),
    ModuleFlags,
    OpenClVersion,
    PalDocument,
    PalRegisters,
    PrintfFormats,
    /// Of the global with this index.
    AbsoluteAddress(usize),
    /// The operand of an intrinsic, which goes to this place in `Notes::names`.
    Name(usize),
}

#[derive(Default)]
pub(super) struct Metadata {
    nodes: Vec<(u64, Location)>,
    /// With the index of the function, and the place of the reference to the node.
    uses: Vec<(Use, usize, Location)>,
}

impl Metadata {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.uses.clear();
    }
}

impl<'a> Parser<'a> {
    /// `!name = node`
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let (mut number, mut name) = (None, &[][..]);
        if self.text.peek_at(1).is_ascii_digit() {
            self.text.advance(1);
            number = Some(self.text.unsigned()?);
        } else {
            name = self.attachment_name()?;
        }
        self.text.expect(b'=')?;
        self.text.eat_word("distinct");
        let (metadata, body) = (&mut self.tables.metadata, self.text.location());
        metadata.nodes.extend(number.map(|number| (number, body)));
        match name {
            b"llvm.module.flags" => self.note_use(Use::ModuleFlags),
            b"opencl.ocl.version" => self.note_use(Use::OpenClVersion),
            b"amdgpu.pal.metadata.msgpack" => self.note_use(Use::PalDocument),
            b"amdgpu.pal.metadata" => self.note_use(Use::PalRegisters),
            b"llvm.printf.fmts" => self.note_use(Use::PrintfFormats),
            _ => {}
        }
        self.skip_metadata()
    }

    /// Skips `!7`, `!"text"`, `!{...}`, `!DIThing(...)`, `null`, or a value with its type.
    pub(super) fn skip_metadata(&mut self) -> Result<()> {
        if !self.text.eat(b'!') {
            if self.text.eat_word("null") || self.text.eat_word("none") {
                return Ok(());
            }
            if self.text.peek() == b'%' {
                return self.text.name_after_sigil().map(drop);
            }
            return self.typed_value().map(drop);
        }
        if self.text.peek() != b'{' {
            let is_specialised = self.text.peek().is_ascii_alphabetic();
            if self.text.peek().is_ascii_digit() {
                self.tables.sightings.gap(self.text.location(), Gap::Ignored);
            }
            self.text.name()?;
            if !is_specialised {
                return Ok(());
            }
        }
        self.text.skip_brackets()
    }

    /// Reads each `, !name node` after an instruction.
    pub(super) fn attachments(&mut self, inst: Option<Value>) -> Result<()> {
        while self.text.eat(b',') {
            let name = self.attachment_name()?;
            if let Some(inst) = inst {
                self.attach(name, inst);
            }
            self.skip_metadata()?;
        }
        Ok(())
    }

    /// Reads each `, !name node` after the global that is about to be added.
    pub(super) fn global_attachments(&mut self) -> Result<()> {
        while self.text.eat(b',') {
            if self.attachment_name()? == b"absolute_symbol" {
                self.note_use(Use::AbsoluteAddress(self.module.globals.len()));
            }
            self.skip_metadata()?;
        }
        Ok(())
    }

    /// Reads `!"name"`, or a node that holds it, as a constant: its place in `Notes::names`.
    pub(super) fn name_operand(&mut self) -> Result<Value> {
        let index = self.module.notes.names.len();
        let name = if self.text.rest.starts_with(b"!\"") {
            self.metadata_string()?
        } else {
            self.note_use(Use::Name(index));
            self.skip_metadata().map(|()| String::new())?
        };
        self.module.notes.names.push(name);
        Ok(self.scalar(Type::I32, index as u64))
    }

    fn metadata_string(&mut self) -> Result<String> {
        self.text.expect(b'!')?;
        Ok(self.text.string()?.into_owned())
    }

    fn attach(&mut self, name: &[u8], inst: Value) {
        self.function[inst].flags |= match name {
            b"fpmath" => return self.note_use(Use::Accuracy(inst)),
            b"range" => return self.note_use(Use::Range(inst)),
            b"noalias.addrspace" => return self.note_use(Use::ExcludedSpaces(inst)),
            _ => Flags::for_metadata(name),
        };
    }

    /// Reads each `!name node` before the body of a function.
    pub(super) fn function_attachments(&mut self) -> Result<()> {
        while self.text.peek() == b'!' {
            let name = self.attachment_name()?;
            if name == b"reqd_work_group_size" {
                self.note_use(Use::WorkGroupSize);
            } else if name == b"work_group_size_hint" {
                self.note_use(Use::WorkGroupSizeHint);
            } else if name == b"vec_type_hint" {
                self.note_use(Use::VectorTypeHint);
            } else if let Some(field) = OpenClArgument::field(name) {
                self.note_use(Use::Arguments(field));
            }
            self.skip_metadata()?;
        }
        Ok(())
    }

    fn note_use(&mut self, kind: Use) {
        self.tables.sightings.is_particular = true;
        self.tables.metadata.uses.push((kind, self.module.functions.len(), self.text.location()));
    }

    /// Reads `type low, type high`. Gives a range that does not wrap round.
    fn range(&mut self) -> Result<Option<Range<u64>>> {
        let ty = self.ty()?;
        let low = self.text.integer()?;
        self.text.expect(b',')?;
        self.ty()?;
        let high = self.text.integer()?;
        let TypeKind::Int(bits @ ..=64) = self.module.types.kind(ty) else { return Ok(None) };
        let mask = u64::MAX >> (64 - bits);
        Ok(Some(low & mask..high & mask).filter(|range| !range.is_empty()))
    }

    /// Runs `read` on the contents of the node that is written or referred to here.
    fn in_node<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut body = self.text.location();
        if self.text.peek_at(1).is_ascii_digit() {
            self.text.advance(1);
            let number = self.text.unsigned()?;
            let nodes = &self.tables.metadata.nodes;
            let index = nodes.binary_search_by_key(&number, |node| node.0);
            let undefined = |_| Diagnostic::new(body, format!("`!{number}` is not defined"));
            body = nodes[index.map_err(undefined)?].1;
        } else {
            self.skip_metadata()?;
        }
        self.elsewhere(body, |parser| {
            parser.text.expect(b'!')?;
            parser.text.expect(b'{')?;
            read(parser)
        })
    }

    pub(super) fn apply_metadata(&mut self) -> Result<()> {
        self.tables.metadata.nodes.sort_unstable();
        for index in 0..self.tables.metadata.uses.len() {
            let (kind, function, reference) = self.tables.metadata.uses[index];
            self.elsewhere(reference, |parser| parser.in_node(|p| p.apply(kind, function)))?;
        }
        for function in &mut self.module.functions {
            function.ranges.sort_by_key(|entry| entry.0);
        }
        Ok(())
    }

    fn apply(&mut self, kind: Use, function: usize) -> Result<()> {
        match kind {
            Use::Accuracy(inst) => {
                self.text.expect_word("float")?;
                let ulp = f32::from_bits(self.text.float(Type::F32)? as u32);
                self.module.functions[function][inst].flags |= Flags::for_accuracy(ulp);
            }
            Use::Range(inst) => {
                if let Some(range) = self.range()?.filter(|_| self.text.peek() == b'}') {
                    self.module.functions[function].set_range(inst, range);
                }
            }
            Use::ExcludedSpaces(inst) => {
                let private = AddressSpace::PRIVATE.0.into();
                if self.range()?.is_some_and(|spaces| spaces.contains(&private)) {
                    self.module.functions[function][inst].flags |= Flags::NOT_PRIVATE;
                }
            }
            Use::WorkGroupSize => {
                let size = self.numbers()?;
                self.module.functions[function].attributes.reqd_work_group_size = Some(size);
            }
            Use::WorkGroupSizeHint => {
                let size = self.numbers()?;
                self.module.functions[function].attributes.work_group_size_hint = Some(size);
            }
            Use::VectorTypeHint => {
                let ty = self.ty()?;
                self.constant(ty)?;
                self.text.expect(b',')?;
                let [signed] = self.numbers()?;
                self.module.functions[function].attributes.vec_type_hint = Some((ty, signed != 0));
            }
            Use::AbsoluteAddress(global) => {
                let only = self.range()?.filter(|range| range.end - range.start == 1);
                self.module.globals[global].fixed_address =
                    only.and_then(|range| range.start.try_into().ok());
            }
            Use::Name(index) => self.module.notes.names[index] = self.metadata_string()?,
            Use::Arguments(field) => self.opencl_arguments(function, field)?,
            Use::ModuleFlags => self.list(b'}', |parser| parser.in_node(Self::module_flag))?,
            Use::PrintfFormats => self.list(b'}', |parser| parser.in_node(Self::printf_format))?,
            Use::OpenClVersion | Use::PalDocument | Use::PalRegisters
                if self.text.peek() == b'}' => {}
            Use::PalDocument => self.in_node(Self::pal_document)?,
            Use::PalRegisters => self.in_node(Self::pal_registers)?,
            Use::OpenClVersion => self.module.opencl_version = Some(self.in_node(Self::numbers)?),
        }
        Ok(())
    }

    fn printf_format(&mut self) -> Result<()> {
        if self.text.peek() != b'}' {
            let format = self.metadata_string()?;
            self.module.notes.printf_formats.push(format);
        }
        Ok(())
    }

    fn pal_document(&mut self) -> Result<()> {
        let location = self.text.location();
        self.text.expect(b'!')?;
        let span = self.text.quoted()?;
        let document = PalMetadata::MessagePack(unescape(self.text.bytes(span)));
        self.module.notes.pal = Some((document, location));
        Ok(())
    }

    /// The newer form wins if a module has both.
    fn pal_registers(&mut self) -> Result<()> {
        let (location, mut words) = (self.text.location(), Vec::new());
        self.list(b'}', |parser| {
            parser.ty()?;
            parser.text.integer().map(|word| words.push(word as u32))
        })?;
        self.module.notes.pal.get_or_insert((PalMetadata::Legacy(words), location));
        Ok(())
    }

    fn numbers<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut numbers = [0; N];
        for number in &mut numbers {
            self.ty()?;
            *number = self.text.unsigned_up_to(u32::MAX, "this number")?;
            self.text.eat(b',');
        }
        Ok(numbers)
    }

    fn opencl_arguments(&mut self, function: usize, field: OpenClField) -> Result<()> {
        let function = &mut self.module.functions[function];
        let arguments = &mut function.attributes.opencl_arguments;
        arguments.resize_with(function.params.len(), Default::default);
        for argument in arguments {
            if self.text.eat(b'!') {
                *field(argument) = self.text.string()?.into_owned();
                self.text.eat(b',');
            }
        }
        Ok(())
    }

    /// `i32 behaviour, !"name", value`
    fn module_flag(&mut self) -> Result<()> {
        self.ty()?;
        self.text.integer()?;
        self.text.expect(b',')?;
        self.text.expect(b'!')?;
        if let "amdhsa_code_object_version" | "amdgpu_code_object_version" = &*self.text.string()? {
            self.text.expect(b',')?;
            self.ty()?;
            self.module.code_object_version =
                Some(self.text.unsigned_up_to(9900, "a version")? / 100);
        }
        Ok(())
    }

    fn attachment_name(&mut self) -> Result<&'a [u8]> {
        if self.text.peek() != b'!' {
            return Err(self.text.expected("metadata"));
        }
        self.text.name_after_sigil().map(|name| self.text.bytes(name))
    }
}
