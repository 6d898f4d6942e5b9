//! An object file in memory, for the compiler and the assembler to fill in.

mod relocatable;
mod shared;

use std::borrow::Cow;

use object::elf;
use object::write::StringId;
use object::write::elf::{FileHeader, SectionHeader, SectionIndex, Sym};
pub use rgcn_frontend::Visibility;
use rgcn_isa::{Os, Target, Traits};

use crate::descriptor::Descriptor;
use crate::document::Metadata;
use crate::{CODE_END, end_padding_line};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    Note,
    ReadOnly,
    Code,
    Writable,
    /// Writable, and takes no room in the file.
    Zeroed,
    /// Not loaded.
    Other,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: Cow<'static, str>,
    pub kind: SectionKind,
    pub align: u64,
    /// Empty in a zeroed section.
    pub data: Vec<u8>,
    zeroed_size: u64,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    Abs32Lo = 1,
    Abs32Hi = 2,
    Abs64 = 3,
    Rel32 = 4,
    Rel64 = 5,
    Abs32 = 6,
    GotPcRel = 7,
    GotPcRel32Lo = 8,
    GotPcRel32Hi = 9,
    Rel32Lo = 10,
    Rel32Hi = 11,
    Relative64 = 13,
}

impl RelocationKind {
    pub fn is_relative(self) -> bool {
        matches!(self, Self::Rel32 | Self::Rel64 | Self::Rel32Lo | Self::Rel32Hi)
    }

    /// Makes the field at the start of `place`, whose address is `here`, refer to `target`.
    pub fn apply(self, place: &mut [u8], here: u64, target: u64) {
        let value = target.wrapping_sub(if self.is_relative() { here } else { 0 }) as i64;
        self.write(
            place,
            if matches!(self, Self::Abs32Hi | Self::Rel32Hi) { value >> 32 } else { value },
        );
    }

    /// Writes as much of `value` as the field at the start of `place` holds.
    fn write(self, place: &mut [u8], value: i64) {
        let size = if matches!(self, Self::Abs64 | Self::Rel64 | Self::Relative64) { 8 } else { 4 };
        place[..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }
}

/// The bytes that it applies to are zero.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    /// An index into [`Object::symbols`].
    pub symbol: usize,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Undefined,
    Absolute,
    /// An index into [`Object::sections`].
    Section(usize),
    /// LDS that the loader places. The symbol's value is the alignment.
    Lds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    None = 0,
    Object = 1,
    Function = 2,
    Section = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local = 0,
    Global = 1,
    Weak = 2,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
    pub place: Place,
    pub value: u64,
    pub size: u64,
}

#[derive(Clone)]
pub struct Object {
    pub target: Target,
    pub code_object_version: u32,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    spare_buffers: Vec<Vec<u8>>,
}

impl Section {
    pub fn size(&self) -> u64 {
        self.zeroed_size + self.data.len() as u64
    }

    /// Adds zeros.
    pub fn grow_to(&mut self, size: u64) {
        match self.kind {
            SectionKind::Zeroed => self.zeroed_size = size,
            _ => self.data.resize(size as usize, 0),
        }
    }

    /// Pads with `filler` to a multiple of `align`, and gives the new size.
    pub fn align_with(&mut self, align: u64, filler: u32) -> u64 {
        let (start, size) =
            (self.data.len().next_multiple_of(4), self.size().next_multiple_of(align));
        self.align = self.align.max(align);
        self.grow_to(size);
        self.data.get_mut(start..).unwrap_or_default().as_chunks_mut().0.fill(filler.to_le_bytes());
        size
    }

    /// Adds what the target needs after the last instruction.
    pub(crate) fn pad_end_of_code(&mut self, target: &Target) {
        if let Some(line) = end_padding_line(target) {
            self.align_with(line, CODE_END);
            self.data.extend(CODE_END.to_le_bytes().repeat(3 * line as usize / 4));
        }
    }

    fn header(&self, name: StringId, address: u64, offset: usize) -> SectionHeader {
        let (sh_type, flags) = match self.kind {
            SectionKind::Note => (elf::SHT_NOTE, elf::SHF_ALLOC),
            SectionKind::ReadOnly => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
            SectionKind::Code => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
            SectionKind::Writable => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
            SectionKind::Zeroed => (elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
            SectionKind::Other => (elf::SHT_PROGBITS, 0),
        };
        SectionHeader {
            name: Some(name),
            sh_type,
            sh_flags: flags.into(),
            sh_addr: address,
            sh_offset: offset as u64,
            sh_size: self.size(),
            sh_link: 0,
            sh_info: 0,
            sh_addralign: self.align,
            sh_entsize: 0,
        }
    }
}

impl Symbol {
    pub fn undefined(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind: SymbolKind::None,
            binding: Binding::Global,
            visibility: Visibility::Default,
            place: Place::Undefined,
            value: 0,
            size: 0,
        }
    }

    /// The name for a string table, which ends names with a zero.
    fn table_name(&self) -> Option<&[u8]> {
        self.name.as_bytes().split(|&byte| byte == 0).next().filter(|name| !name.is_empty())
    }

    /// `section` gives the index in the file and the address of a section.
    fn entry(&self, name: Option<StringId>, section: impl Fn(usize) -> (SectionIndex, u64)) -> Sym {
        const SHN_AMDGPU_LDS: u16 = 0xff00;
        let (section, st_shndx) = match self.place {
            Place::Undefined => (None, elf::SHN_UNDEF),
            Place::Absolute => (None, elf::SHN_ABS),
            Place::Lds => (None, SHN_AMDGPU_LDS),
            Place::Section(index) => (Some(section(index)), 0),
        };
        let st_other = match self.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        Sym {
            name,
            section: section.map(|section| section.0),
            st_info: (self.binding as u8) << 4 | self.kind as u8,
            st_other,
            st_shndx,
            st_value: self.value + section.map_or(0, |section| section.1),
            st_size: self.size,
        }
    }
}

impl Object {
    pub fn new(target: Target, code_object_version: u32) -> Self {
        let (sections, symbols, spare_buffers) = Default::default();
        Self { target, code_object_version, sections, symbols, spare_buffers }
    }

    /// Empties the object and keeps its buffers.
    pub fn reset(&mut self, target: Target, code_object_version: u32) {
        (self.target, self.code_object_version) = (target, code_object_version);
        self.spare_buffers.extend(self.sections.drain(..).rev().map(|section| section.data));
        self.symbols.clear();
    }

    /// The index of the section of this name, which is added if it is new.
    pub fn section(&mut self, name: impl Into<Cow<'static, str>>, kind: SectionKind) -> usize {
        let name = name.into();
        self.sections.iter().position(|section| section.name == name).unwrap_or_else(|| {
            let mut data = self.spare_buffers.pop().unwrap_or_default();
            data.clear();
            let align = if matches!(kind, SectionKind::Code | SectionKind::Note) { 4 } else { 1 };
            let relocations = Vec::new();
            self.sections.push(Section { name, kind, align, data, zeroed_size: 0, relocations });
            self.sections.len() - 1
        })
    }

    /// Adds a kernel's descriptor to a section, with the symbol `NAME.kd`.
    pub fn add_descriptor(&mut self, index: usize, descriptor: &Descriptor, kernel: usize) {
        let section = &mut self.sections[index];
        let value = section.align_with(Descriptor::SIZE, 0);
        descriptor.append_to(&mut section.data);
        section.relocations.push(Relocation {
            offset: value + Descriptor::ENTRY_OFFSET,
            kind: RelocationKind::Rel64,
            symbol: kernel,
            addend: Descriptor::ENTRY_OFFSET as i64,
        });
        let kernel = &self.symbols[kernel];
        self.symbols.push(Symbol {
            name: [&kernel.name, ".kd"].concat(),
            kind: SymbolKind::Object,
            place: Place::Section(index),
            value,
            size: Descriptor::SIZE,
            ..*kernel
        });
    }

    /// Adds registers and their values to `.AMDGPU.config`.
    pub(crate) fn add_config(&mut self, pairs: &[(u32, u32)]) {
        let config = self.section(".AMDGPU.config", SectionKind::Other);
        let words = pairs.iter().flat_map(|&(register, value)| [register, value]);
        self.sections[config].data.extend(words.flat_map(u32::to_le_bytes));
    }

    /// Adds the note of HSA or PAL.
    pub fn add_metadata(&mut self, metadata: &Metadata) {
        const NT_AMD_PAL_METADATA: u32 = 12;
        const NT_AMDGPU_METADATA: u32 = 32;
        match metadata {
            Metadata::Document(document) => {
                self.add_note(b"AMDGPU\0", NT_AMDGPU_METADATA, &document.to_message_pack())
            }
            Metadata::Pairs(words) => {
                let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                self.add_note(b"AMD\0", NT_AMD_PAL_METADATA, &bytes);
            }
        }
    }

    fn add_note(&mut self, owner: &[u8], kind: u32, contents: &[u8]) {
        let index = self.section(".note", SectionKind::Note);
        let note = &mut self.sections[index];
        let header = [owner.len() as u32, contents.len() as u32, kind];
        note.data.extend(header.into_iter().flat_map(u32::to_le_bytes));
        for part in [owner, contents] {
            note.data.extend_from_slice(part);
            note.align_with(4, 0);
        }
    }

    /// The code, which must be in one section and need no relocation.
    pub fn bare_code(&mut self) -> Result<Vec<u8>, String> {
        let text = self.section(".text", SectionKind::Code);
        let is_code = |section: &&Section| section.kind == SectionKind::Code && section.size() > 0;
        let mut sections = self.sections.iter().filter(is_code);
        let section = sections.next().unwrap_or(&self.sections[text]);
        if let Some(other) = sections.next() {
            let (first, second) = (&section.name, &other.name);
            return Err(format!(
                "there is code in both {first:?} and {second:?}, which only an object file can hold"
            ));
        }
        let Some(relocation) = section.relocations.first() else { return Ok(section.data.clone()) };
        let name = &self.symbols[relocation.symbol].name;
        Err(format!(
            "the code needs the address of `{name}`, which only an object file can ask for"
        ))
    }

    fn file_header(&self, e_type: u16) -> FileHeader {
        let target = &self.target;
        let mut e_flags = u32::from(target.processor().elf_machine);
        let mut abi_version = 0;
        if target.os() == Os::AmdHsa {
            abi_version = self.code_object_version.saturating_sub(2) as u8;
            e_flags |= (target.xnack() as u32) << 8 | (target.sram_ecc() as u32) << 10;
            e_flags |= u32::from(target.has_trait(Traits::GENERIC)) << 24;
        } else {
            e_flags |= u32::from(target.xnack().may_be_on()) << 8;
            e_flags |= u32::from(target.sram_ecc().may_be_on()) << 9;
        }
        let (os_abi, e_machine) = (target.os().elf_abi(), elf::EM_AMDGPU);
        FileHeader { os_abi, abi_version, e_type, e_machine, e_entry: 0, e_flags }
    }

    /// The indices of the symbols with the local ones first, and how many those are.
    fn symbol_order(&self) -> (Vec<usize>, u32) {
        let is_local = |&index: &usize| self.symbols[index].binding == Binding::Local;
        let mut order: Vec<usize> = (0..self.symbols.len()).collect();
        order.sort_by_key(|index| !is_local(index));
        let locals = order.partition_point(is_local);
        (order, locals as u32)
    }
}
