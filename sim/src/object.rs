//! Loads an ELF object as a driver would: places its sections, applies its relocations, and reads
//! what it declares about each function.

use object::LittleEndian as Le;
use object::elf::{
    EM_AMDGPU, ET_REL, FileHeader64, SHF_ALLOC, SHF_EXECINSTR, SHN_ABS, SHN_UNDEF, STT_FUNC,
};
use object::read::elf::{ElfFile64, FileHeader, SectionHeader, Sym};
use object::{Object as _, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};
use rgcn_isa::{Os, Processor, Target};

use crate::launch::SCRATCH_DESCRIPTOR_BASE;
use crate::model::memory::{Memory, Place};
use crate::model::random::combine;

/// Near the end of a 4 GiB range, so that address arithmetic has to carry.
const LOAD_ADDRESS: u64 = 0x7c00_ffff_f000;
const OFFSET_TABLE: u64 = LOAD_ADDRESS - 0x10_0000;
const EXTERNAL_SYMBOLS: u64 = 0x7d00_0000_0000;
const LARGEST_SECTION: u64 = 1 << 26;

/// The section index of an LDS variable that the loader places.
const LDS_SECTION: u16 = 0xff00;
const METADATA_NOTE: u32 = 32;
/// The symbol type of a kernel whose code starts with a header.
const STT_KERNEL: u8 = 10;

#[derive(Debug, thiserror::Error)]
pub enum ObjectError {
    #[error("not a 64-bit ELF object: {0}")]
    Format(#[from] object::Error),
    #[error("the object is not for an AMD GPU")]
    Machine,
    #[error("the object has a section that is too large to load")]
    TooLarge,
    #[error("the object has a relocation of type {0} that cannot be applied")]
    Relocation(u32),
}

pub(crate) struct Section {
    pub address: u64,
    pub bytes: Vec<u8>,
    is_code: bool,
}

pub(crate) struct Symbol {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub is_function: bool,
}

/// A loaded object.
pub struct Object {
    sections: Vec<Section>,
    pub(crate) symbols: Vec<Symbol>,
    /// The register settings of `.AMDGPU.config`.
    pub(crate) config: Vec<(u32, u32)>,
    /// The MessagePack note of PAL or HSA.
    pub(crate) metadata: Option<rmpv::Value>,
    flags: u32,
    abi: u8,
}

/// Where the loader puts a symbol that the object does not define.
fn external_address(name: &str) -> u64 {
    match name {
        "SCRATCH_RSRC_DWORD0" => SCRATCH_DESCRIPTOR_BASE & 0xffff_ffff,
        "SCRATCH_RSRC_DWORD1" => SCRATCH_DESCRIPTOR_BASE >> 32,
        _ => {
            EXTERNAL_SYMBOLS
                + (name.bytes().fold(0, |hash, byte| combine(hash, byte.into())) >> 48 << 24)
        }
    }
}

impl Object {
    pub fn load(bytes: &[u8]) -> Result<Object, ObjectError> {
        let file = ElfFile64::<Le>::parse(bytes)?;
        let header: &FileHeader64<Le> = file.elf_header();
        if header.e_machine(Le) != EM_AMDGPU {
            return Err(ObjectError::Machine);
        }
        let is_linked = header.e_type(Le) != ET_REL;
        let (sections, symbols, config) = Default::default();
        let mut object = Object {
            sections,
            symbols,
            config,
            metadata: None,
            flags: header.e_flags(Le),
            abi: header.e_ident.os_abi,
        };

        // For each section of the file, what to add to the values of its symbols and relocations.
        let mut bases = vec![0; file.elf_section_table().len()];
        let mut end = LOAD_ADDRESS;
        for section in file.sections() {
            let flags = section.elf_section_header().sh_flags(Le);
            if section.size() > LARGEST_SECTION
                || section.align() > LARGEST_SECTION
                || section.address() > LARGEST_SECTION
            {
                return Err(ObjectError::TooLarge);
            }
            object.read_declarations(section.name()?, section.elf_section_header(), bytes)?;
            if flags & u64::from(SHF_ALLOC) != 0 {
                let base = if is_linked {
                    LOAD_ADDRESS
                } else {
                    end.next_multiple_of(section.align().max(256))
                };
                let (address, mut bytes) = (base + section.address(), section.data()?.to_vec());
                bytes.resize(section.size() as usize, 0);
                (bases[section.index().0], end) = (base, address + section.size());
                object.sections.push(Section {
                    address,
                    bytes,
                    is_code: flags & u64::from(SHF_EXECINSTR) != 0,
                });
            }
        }

        let addresses = object.place_symbols(file.symbols(), &bases)?;
        let dynamic_addresses = object.place_symbols(file.dynamic_symbols(), &bases)?;
        let static_relocations =
            file.sections().filter(|section| bases[section.index().0] != 0).flat_map(|section| {
                let (base, addresses) = (bases[section.index().0], &addresses);
                section.relocations().map(move |(offset, relocation)| {
                    (base.wrapping_add(offset), relocation, addresses)
                })
            });
        let dynamic_relocations = file.dynamic_relocations().into_iter().flatten();
        let dynamic_relocations = dynamic_relocations.map(|(offset, relocation)| {
            (LOAD_ADDRESS.wrapping_add(offset), relocation, &dynamic_addresses)
        });

        let mut table = Vec::new();
        for (at, relocation, addresses) in static_relocations.chain(dynamic_relocations) {
            let symbol = match relocation.target() {
                RelocationTarget::Symbol(index) => addresses.get(index.0).copied().unwrap_or(0),
                _ => 0,
            };
            let RelocationFlags::Elf { r_type } = relocation.flags() else {
                unreachable!("the file is ELF")
            };
            let addend = (!relocation.has_implicit_addend()).then(|| relocation.addend());
            object
                .relocate(r_type, at, symbol, addend, &mut table)
                .ok_or(ObjectError::Relocation(r_type))?;
        }
        object.sections.push(Section { address: OFFSET_TABLE, bytes: table, is_code: false });
        Ok(object)
    }

    fn read_declarations(
        &mut self,
        name: &str,
        header: &object::elf::SectionHeader64<Le>,
        file: &[u8],
    ) -> Result<(), ObjectError> {
        if name == ".AMDGPU.config" {
            let words: Vec<u32> = header
                .data(Le, file)?
                .as_chunks()
                .0
                .iter()
                .map(|&word| u32::from_le_bytes(word))
                .collect();
            self.config =
                words.as_chunks().0.iter().map(|&[register, value]| (register, value)).collect();
        }
        for note in header.notes(Le, file)?.into_iter().flatten() {
            let note = note?;
            if note.n_type(Le) == METADATA_NOTE {
                self.metadata = rmpv::decode::read_value(&mut note.desc()).ok();
            }
        }
        Ok(())
    }

    /// Gives the address of each symbol, by its index.
    fn place_symbols(
        &mut self,
        symbols: object::read::elf::ElfSymbolIterator64<Le>,
        bases: &[u64],
    ) -> Result<Vec<u64>, ObjectError> {
        let (mut addresses, mut lds_end) = (vec![0], 0x8000u64);
        for symbol in symbols {
            let (raw, name) = (symbol.elf_symbol(), symbol.name()?);
            let value = raw.st_value(Le);
            let address = match raw.st_shndx(Le) {
                SHN_UNDEF => external_address(name),
                SHN_ABS => value,
                // The value is the alignment, and only address 0 meets one of 64K.
                LDS_SECTION if value >= 0x1_0000 => 0,
                LDS_SECTION => {
                    let start = lds_end.next_multiple_of(value.max(1));
                    lds_end = start + symbol.size().min(0x1_0000);
                    start
                }
                section => {
                    bases.get(usize::from(section)).copied().unwrap_or(0).wrapping_add(value)
                }
            };
            addresses.push(address);
            let is_function =
                matches!(raw.st_type(), STT_FUNC | STT_KERNEL) && raw.st_shndx(Le) != SHN_UNDEF;
            if !self.symbols.iter().any(|known| known.name == name) {
                self.symbols.push(Symbol {
                    name: name.to_owned(),
                    address,
                    size: symbol.size(),
                    is_function,
                });
            }
        }
        Ok(addresses)
    }

    /// Without an `addend`, the place itself holds one.
    fn relocate(
        &mut self,
        kind: u32,
        at: u64,
        symbol: u64,
        addend: Option<i64>,
        table: &mut Vec<u8>,
    ) -> Option<()> {
        let size = if matches!(kind, 3 | 5 | 13) { 8 } else { 4 };
        let section = self
            .sections
            .iter_mut()
            .find(|section| at.wrapping_sub(section.address) < section.bytes.len() as u64)?;
        let field = section.bytes[(at - section.address) as usize..].get_mut(..size)?;
        let stored = field.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        let addend = addend.unwrap_or_else(|| crate::model::bits::signed(stored, 8 * size as u32));

        let target = if (7..=9).contains(&kind) {
            table.extend(symbol.to_le_bytes());
            OFFSET_TABLE + table.len() as u64 - 8
        } else {
            symbol
        };
        let absolute = target.wrapping_add_signed(addend);
        let value = match kind {
            1 | 3 | 6 => absolute,
            2 => absolute >> 32,
            4 | 5 | 7 | 8 | 10 => absolute.wrapping_sub(at),
            9 | 11 => absolute.wrapping_sub(at) >> 32,
            13 => LOAD_ADDRESS.wrapping_add_signed(addend),
            _ => return None,
        };
        field.copy_from_slice(&value.to_le_bytes()[..size]);
        Some(())
    }

    /// The target that the header names. The wave size is left at its default.
    pub fn target(&self) -> Option<Target> {
        let mut target = Target::of(Processor::with_elf_machine(self.flags as u8)?)
            .with_os(Os::with_elf_abi(self.abi)?);
        for (name, shift) in [("xnack", 8), ("sramecc", 10)] {
            match self.flags >> shift & 3 {
                2 if target.os() == Os::AmdHsa => target.apply_features(&format!("-{name}")),
                3 if target.os() == Os::AmdHsa => target.apply_features(&format!("+{name}")),
                _ => continue,
            };
        }
        Some(target)
    }

    /// The names of the HSA kernels.
    pub fn kernels(&self) -> impl Iterator<Item = &str> {
        self.symbols.iter().filter_map(|symbol| symbol.name.strip_suffix(".kd"))
    }

    pub(crate) fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| symbol.name == name)
    }

    /// The sections that an address lies in or at the end of, with the last one first.
    fn sections_at(&self, address: u64) -> impl Iterator<Item = &Section> {
        let mut sections: Vec<_> = self
            .sections
            .iter()
            .filter(|section| address.wrapping_sub(section.address) <= section.bytes.len() as u64)
            .collect();
        sections.sort_by_key(|section| (section.address, section.is_code));
        sections.into_iter().rev()
    }

    pub(crate) fn code_at(&self, address: u64) -> Option<&Section> {
        self.sections_at(address).find(|section| section.is_code)
    }

    pub(crate) fn bytes_at(&self, address: u64, count: usize) -> Option<&[u8]> {
        let section = self.sections_at(address).next()?;
        section.bytes[(address - section.address) as usize..].get(..count)
    }

    /// Puts the object's data where the code will look for it.
    pub(crate) fn upload(&self, memory: &mut Memory) {
        for section in self.sections.iter().filter(|section| !section.is_code) {
            memory.upload(Place::global(section.address), &section.bytes);
        }
    }
}

/// The entry of a MessagePack map.
pub(crate) fn entry<'a>(map: &'a rmpv::Value, key: &str) -> Option<&'a rmpv::Value> {
    map.as_map()?.iter().find(|pair| pair.0.as_str() == Some(key)).map(|pair| &pair.1)
}
