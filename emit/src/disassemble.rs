//! Machine code back to assembly text: bare bytes, or the code of an ELF file.

use std::collections::BTreeMap;

use object::elf::{self, FileHeader64};
use object::read::elf::ElfFile64;
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionKind, SymbolKind,
};
use rgcn_isa::{Inst, Os, Processor, Props, Target, decode, relocation_suffix};

use crate::text::{pad_to_column, put, symbol};

/// Where the comment with an instruction's address and words starts.
const WORDS_COLUMN: usize = 64;

#[derive(Default)]
pub struct Disassembly {
    pub text: Vec<u8>,
    /// The offsets of the words that are no instruction, and are shown as data.
    pub invalid: Vec<usize>,
}

/// Each instruction, or `None` for bytes that are not one, with its offset and its bytes.
fn instructions<'a>(
    code: &'a [u8],
    target: &'a Target,
) -> impl Iterator<Item = (usize, Option<Inst>, &'a [u8])> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let rest = code.get(offset..).filter(|rest| !rest.is_empty())?;
        let (inst, size) = decode(rest, target)
            .map_or((None, rest.len().min(4)), |(inst, size)| (Some(inst), size));
        offset += size;
        Some((offset - size, inst, &rest[..size]))
    })
}

impl Disassembly {
    /// One instruction a line.
    pub fn of_code(code: &[u8], target: &Target) -> Self {
        let mut done = Disassembly::default();
        for (offset, inst, bytes) in instructions(code, target) {
            done.text.push(b'\t');
            match inst {
                Some(inst) => inst.print(target, &mut done.text),
                None => done.data(offset, bytes),
            }
            done.text.push(b'\n');
        }
        done
    }

    fn data(&mut self, offset: usize, bytes: &[u8]) {
        self.invalid.push(offset);
        match <[u8; 4]>::try_from(bytes) {
            Ok(word) => put!(&mut self.text, ".long {:#010x}", u32::from_le_bytes(word)),
            Err(_) => put!(
                &mut self.text,
                ".byte {}",
                bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(", ")
            ),
        }
    }
}

pub struct CodeObject<'a>(ElfFile64<'a, LittleEndian>);

type Section<'a, 'file> = object::read::elf::ElfSection64<'a, 'file, LittleEndian>;

impl<'a> CodeObject<'a> {
    pub fn is_elf(bytes: &[u8]) -> bool {
        bytes.starts_with(&elf::ELFMAG)
    }

    pub fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        let object = CodeObject(
            ElfFile64::parse(bytes)
                .map_err(|error| format!("not a valid 64-bit ELF file: {error}"))?,
        );
        match object.header().e_machine.get(LittleEndian) {
            elf::EM_AMDGPU => Ok(object),
            _ => Err("this ELF file is not for an AMD GPU".into()),
        }
    }

    fn header(&self) -> &FileHeader64<LittleEndian> {
        self.0.elf_header()
    }

    pub fn processor(&self) -> Option<&'static Processor> {
        Processor::with_elf_machine(self.header().e_flags.get(LittleEndian) as u8)
    }

    pub fn os(&self) -> Os {
        Os::with_elf_abi(self.header().e_ident.os_abi).unwrap_or_default()
    }

    /// The wave size of its first kernel. Only HSA records one.
    pub fn wave_size(&self) -> Option<u32> {
        const PROPERTIES_HIGH_BYTE: u64 = 57;
        const WAVE32: u8 = 4;
        let descriptor = self
            .0
            .symbols()
            .filter(|symbol| symbol.kind() != SymbolKind::Text)
            .find(|symbol| symbol.name().is_ok_and(|name| name.ends_with(".kd")))?;
        let section = self.0.section_by_index(descriptor.section_index()?).ok()?;
        let properties = section
            .data_range(descriptor.address().checked_add(PROPERTIES_HIGH_BYTE)?, 1)
            .ok()??;
        Some(if properties.first()? & WAVE32 != 0 { 32 } else { 64 })
    }

    /// Its code with labels, relocations, addresses and words, in a form that can be assembled again.
    pub fn disassemble(&self, target: &Target) -> Result<Disassembly, String> {
        let mut done = Disassembly::default();
        for section in self.0.sections().filter(|section| section.kind() == SectionKind::Text) {
            let code =
                section.data().map_err(|error| format!("the ELF file is damaged: {error}"))?;
            put!(
                &mut done.text,
                "\t.section\t{},\"ax\",@progbits\n",
                symbol(section.name().unwrap_or_default())
            );
            self.section(&section, code, target, &mut done);
        }
        Ok(done)
    }

    fn section(&self, section: &Section, code: &[u8], target: &Target, done: &mut Disassembly) {
        let decoded: Vec<_> = instructions(code, target).collect();
        let is_start = |offset: &usize| {
            *offset == code.len() || decoded.binary_search_by_key(offset, |entry| entry.0).is_ok()
        };
        let destination = |offset: usize, inst: &Inst| {
            let distance =
                inst.op.is(Props::BRANCH).then(|| 4 + 4 * isize::from(inst.mods.imm() as i16))?;
            offset.checked_add_signed(distance).filter(is_start)
        };
        let mut labels = self.symbols_in(section);
        for to in
            decoded.iter().filter_map(|(offset, inst, _)| destination(*offset, inst.as_ref()?))
        {
            labels.entry(to).or_insert_with(|| vec![format!(".L{}_{to:x}", section.index().0)]);
        }
        let relocations: BTreeMap<u64, object::Relocation> = section.relocations().collect();
        let list_labels = |offset, out: &mut Vec<u8>| {
            labels.get(&offset).into_iter().flatten().for_each(|name| put!(out, "{name}:\n"))
        };
        for &(offset, inst, bytes) in &decoded {
            list_labels(offset, &mut done.text);
            done.text.push(b'\t');
            let literal = relocations.get(&((offset + bytes.len()).saturating_sub(4) as u64));
            match inst {
                Some(inst) => match destination(offset, &inst)
                    .map(|to| labels[&to][0].clone())
                    .or_else(|| self.relocated(literal?, &inst))
                {
                    Some(name) => inst.print_with_symbol(target, name.as_bytes(), &mut done.text),
                    None => inst.print(target, &mut done.text),
                },
                None => done.data(offset, bytes),
            }
            pad_to_column(&mut done.text, WORDS_COLUMN);
            put!(&mut done.text, "; {:06x}:", section.address().wrapping_add(offset as u64));
            bytes
                .as_chunks()
                .0
                .iter()
                .for_each(|&word| put!(&mut done.text, " {:08X}", u32::from_le_bytes(word)));
            done.text.push(b'\n');
        }
        list_labels(code.len(), &mut done.text);
    }

    /// The names of the places in a section, by offset.
    fn symbols_in(&self, section: &Section) -> BTreeMap<usize, Vec<String>> {
        let mut labels = BTreeMap::<_, Vec<_>>::new();
        let symbols = if self.0.symbols().next().is_some() {
            self.0.symbols()
        } else {
            self.0.dynamic_symbols()
        };
        for entry in symbols.filter(|entry| {
            entry.section_index() == Some(section.index()) && entry.kind() != SymbolKind::Section
        }) {
            let offset = entry.address().wrapping_sub(section.address()) as usize;
            labels
                .entry(offset)
                .or_default()
                .push(symbol(entry.name().unwrap_or_default()).to_string());
        }
        labels
    }

    /// The expression for a literal that a relocation fills in.
    fn relocated(&self, relocation: &object::Relocation, inst: &Inst) -> Option<String> {
        let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            return None;
        };
        let entry = self.0.symbol_by_index(index).ok()?;
        let name = match entry.kind() {
            SymbolKind::Section => self.0.section_by_index(entry.section_index()?).ok()?.name(),
            _ => entry.name(),
        };
        let addend = if relocation.has_implicit_addend() {
            (inst.literal as i32).into()
        } else {
            relocation.addend()
        };
        let addend = if addend == 0 { String::new() } else { format!("{addend:+}") };
        Some(format!(
            "{}{}{addend}",
            symbol(name.ok()?),
            relocation_suffix(r_type).unwrap_or_default()
        ))
    }
}
