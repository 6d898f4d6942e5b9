//! Links one object into a code object that a runtime can load.
//!
//! Each byte's address is its offset in the file. The three segments are the read-only data with
//! the dynamic tables, the code, and the writable data.

use std::collections::BTreeMap;
use std::ops::Range;

use object::write::StringId;
use object::write::elf::{ProgramHeader, Rel, SectionIndex, Writer};
use object::{Endianness, elf};

use super::{
    Binding, Object, Place, Relocation, RelocationKind, SectionKind, Symbol, SymbolKind, Visibility,
};

const PAGE: usize = 0x1000;
const DYNAMIC_ENTRIES: usize = 9;
const SYMBOL_BYTES: u64 = 24;
const RELOCATION_BYTES: u64 = 24;

/// Where everything goes. The vectors are indexed like the object's sections.
#[derive(Default)]
struct Plan {
    order: Vec<usize>,
    names: Vec<Option<StringId>>,
    indices: Vec<SectionIndex>,
    addresses: Vec<usize>,
    /// The read-only, the executable and the writable one.
    segments: [Range<usize>; 3],
    end_of_memory: usize,
    end_of_file: usize,
}

impl Object {
    pub fn write_shared(&mut self) -> Result<Vec<u8>, String> {
        self.add_offset_table();
        let exported: Vec<usize> =
            (0..self.symbols.len()).filter(|&index| is_dynamic(&self.symbols[index])).collect();
        let (order, locals) = self.symbol_order();
        let all_relocations = self.sections.iter().flat_map(|section| &section.relocations);
        let relocation_count =
            all_relocations.filter(|each| each.kind == RelocationKind::Abs64).count();
        let mut out = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut out);

        writer.reserve_file_header();
        let note = self.sections.iter().position(|section| section.kind == SectionKind::Note);
        writer.reserve_program_headers(4 + u32::from(note.is_some()));
        let dynsym_index = writer.reserve_dynsym_section_index();
        writer.reserve_hash_section_index();
        writer.reserve_dynstr_section_index();
        let rela_name = writer.add_section_name(b".rela.dyn");
        writer.reserve_section_index();
        writer.reserve_dynamic_section_index();
        writer.reserve_null_dynamic_symbol_index();
        writer.require_dynstr();
        let mut dynamic_names = Vec::new();
        for &index in &exported {
            writer.reserve_dynamic_symbol_index();
            dynamic_names
                .push(self.symbols[index].table_name().map(|name| writer.add_dynamic_string(name)));
        }
        let chains = exported.len() as u32 + 1;
        let dynsym = writer.reserve_dynsym() as u64;
        let hash = writer.reserve_hash(chains, chains) as u64;
        let dynstr = writer.reserve_dynstr() as u64;
        let rela = writer.reserve_relocations(relocation_count, true);
        let plan = self.plan(&mut writer);
        let dynamic = plan.segments[2].start;
        writer.reserve_null_symbol_index();
        let mut names = Vec::new();
        for &index in &order {
            writer.reserve_symbol_index(None);
            names.push(self.symbols[index].table_name().map(|name| writer.add_string(name)));
        }
        writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab();
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();

        let (contents, relocations) = self.relocate(&plan, &exported)?;
        let located = |index: usize| (plan.indices[index], plan.addresses[index] as u64);
        writer.write_file_header(&self.file_header(elf::ET_DYN)).expect("a vector can grow");
        self.write_segments(&mut writer, &plan, note);
        writer.write_null_dynamic_symbol();
        for (&index, &name) in exported.iter().zip(&dynamic_names) {
            writer.write_dynamic_symbol(&self.symbols[index].entry(name, located));
        }
        writer.write_hash(chains, chains, |index| {
            self.symbols[exported[index.checked_sub(1)? as usize]].table_name().map(elf::hash)
        });
        writer.write_dynstr();
        writer.pad_until(rela);
        relocations.iter().for_each(|relocation| writer.write_relocation(true, relocation));
        let tags: [(u32, u64); DYNAMIC_ENTRIES] = [
            (elf::DT_SYMTAB, dynsym),
            (elf::DT_SYMENT, SYMBOL_BYTES),
            (elf::DT_STRTAB, dynstr),
            (elf::DT_STRSZ, writer.dynstr_len() as u64),
            (elf::DT_HASH, hash),
            (elf::DT_RELA, rela as u64),
            (elf::DT_RELASZ, relocation_count as u64 * RELOCATION_BYTES),
            (elf::DT_RELAENT, RELOCATION_BYTES),
            (elf::DT_NULL, 0),
        ];
        let (before, after) = plan
            .order
            .split_at(plan.order.partition_point(|&at| segment_of(self.sections[at].kind) < 2));
        let write_sections = |writer: &mut Writer, indices: &[usize]| {
            for &index in indices.iter().filter(|&&index| !contents[index].is_empty()) {
                writer.pad_until(plan.addresses[index]);
                writer.write(&contents[index]);
            }
        };
        write_sections(&mut writer, before);
        writer.pad_until(dynamic);
        tags.into_iter().for_each(|(tag, value)| writer.write_dynamic(tag, value));
        write_sections(&mut writer, after);
        writer.pad_until(writer.len().max(plan.end_of_file));
        writer.write_null_symbol();
        for (&index, &name) in order.iter().zip(&names) {
            writer.write_symbol(&self.symbols[index].entry(name, located));
        }
        writer.write_strtab();
        writer.write_shstrtab();

        writer.write_null_section_header();
        writer.write_dynsym_section_header(dynsym, 1);
        writer.write_hash_section_header(hash);
        writer.write_dynstr_section_header(dynstr);
        writer.write_section_header(&object::write::elf::SectionHeader {
            name: Some(rela_name),
            sh_type: elf::SHT_RELA,
            sh_flags: elf::SHF_ALLOC.into(),
            sh_addr: rela as u64,
            sh_offset: rela as u64,
            sh_size: relocation_count as u64 * RELOCATION_BYTES,
            sh_link: dynsym_index.0,
            sh_info: 0,
            sh_addralign: 8,
            sh_entsize: RELOCATION_BYTES,
        });
        writer.write_dynamic_section_header(dynamic as u64);
        for &index in &plan.order {
            let (section, offset) = (&self.sections[index], plan.addresses[index]);
            let address = if section.kind == SectionKind::Other { 0 } else { offset as u64 };
            let name = plan.names[index].expect("each section is named");
            writer.write_section_header(&section.header(name, address, offset));
        }
        writer.write_symtab_section_header(locals + 1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(out)
    }

    /// Turns each reference through the global offset table into one to an entry of its own.
    pub(crate) fn add_offset_table(&mut self) {
        use RelocationKind::*;
        let mut entries = BTreeMap::new();
        let table_symbol = self.symbols.len();
        for relocation in self.sections.iter_mut().flat_map(|section| &mut section.relocations) {
            relocation.kind = match relocation.kind {
                GotPcRel => Rel32,
                GotPcRel32Lo => Rel32Lo,
                GotPcRel32Hi => Rel32Hi,
                _ => continue,
            };
            let next = 8 * entries.len() as u64;
            relocation.addend += *entries.entry(relocation.symbol).or_insert(next) as i64;
            relocation.symbol = table_symbol;
        }
        if entries.is_empty() {
            return;
        }
        let index = self.section(".got", SectionKind::Writable);
        let table = &mut self.sections[index];
        let value = table.align_with(8, 0);
        table.grow_to(value + 8 * entries.len() as u64);
        for (symbol, offset) in entries {
            table.relocations.push(Relocation {
                offset: value + offset,
                kind: Abs64,
                symbol,
                addend: 0,
            });
        }
        let (kind, binding, place) = (SymbolKind::Object, Binding::Local, Place::Section(index));
        self.symbols.push(Symbol {
            kind,
            binding,
            place,
            value,
            ..Symbol::undefined("_GLOBAL_OFFSET_TABLE_")
        });
    }

    fn plan<'a>(&'a self, writer: &mut Writer<'a>) -> Plan {
        let count = self.sections.len();
        let mut plan = Plan {
            order: (0..count).collect(),
            names: vec![None; count],
            indices: vec![SectionIndex(0); count],
            addresses: vec![0; count],
            ..Plan::default()
        };
        plan.order.sort_by_key(|&index| self.sections[index].kind as u8);
        let mut waiting = plan.order.iter().copied().peekable();
        for segment in 0..=plan.segments.len() {
            let start = if matches!(segment, 1 | 2) { writer.reserve(0, PAGE) } else { 0 };
            if segment == 2 {
                writer.reserve_dynamic(DYNAMIC_ENTRIES);
                plan.end_of_memory = writer.reserved_len();
            }
            while let Some(index) =
                waiting.next_if(|&at| segment_of(self.sections[at].kind) == segment)
            {
                let (section, align) = (&self.sections[index], self.sections[index].align as usize);
                plan.names[index] = Some(writer.add_section_name(section.name.as_bytes()));
                plan.indices[index] = writer.reserve_section_index();
                plan.addresses[index] = match section.kind {
                    SectionKind::Zeroed => plan.end_of_memory.next_multiple_of(align),
                    _ => writer.reserve(section.data.len(), align),
                };
                if segment == 2 {
                    plan.end_of_memory = plan.addresses[index] + section.size() as usize;
                }
            }
            if let Some(range) = plan.segments.get_mut(segment) {
                *range = start..writer.reserved_len();
            }
        }
        plan.end_of_file = writer.reserved_len();
        plan
    }

    fn write_segments(&self, writer: &mut Writer, plan: &Plan, note: Option<usize>) {
        let mut write =
            |p_type, p_flags, range: Range<usize>, end_in_memory: usize, align: usize| {
                let start = range.start as u64;
                writer.write_program_header(&ProgramHeader {
                    p_type,
                    p_flags: elf::PF_R | p_flags,
                    p_offset: start,
                    p_vaddr: start,
                    p_paddr: start,
                    p_filesz: range.len() as u64,
                    p_memsz: range.end.max(end_in_memory) as u64 - start,
                    p_align: align as u64,
                });
            };
        let [constants, code, variables] = plan.segments.clone();
        let dynamic = variables.start..variables.start + 16 * DYNAMIC_ENTRIES;
        write(elf::PT_LOAD, 0, constants, 0, PAGE);
        write(elf::PT_LOAD, elf::PF_X, code, 0, PAGE);
        write(elf::PT_LOAD, elf::PF_W, variables, plan.end_of_memory, PAGE);
        write(elf::PT_DYNAMIC, elf::PF_W, dynamic, 0, 8);
        if let Some(note) = note {
            let start = plan.addresses[note];
            write(elf::PT_NOTE, 0, start..start + self.sections[note].data.len(), 0, 4);
        }
    }

    /// The contents of each section with distances filled in, and what is left for the loader.
    fn relocate(
        &self,
        plan: &Plan,
        exported: &[usize],
    ) -> Result<(Vec<Vec<u8>>, Vec<Rel>), String> {
        use RelocationKind::*;
        let mut contents: Vec<Vec<u8>> =
            self.sections.iter().map(|section| section.data.clone()).collect();
        let mut dynamic = Vec::new();
        for (index, section) in self.sections.iter().enumerate() {
            for &Relocation { offset, kind, symbol: which, addend } in &section.relocations {
                let (symbol, here) = (&self.symbols[which], plan.addresses[index] as u64 + offset);
                let address = match symbol.place {
                    Place::Section(at) => {
                        Some(addend.wrapping_add_unsigned(plan.addresses[at] as u64 + symbol.value))
                    }
                    _ => None,
                };
                let mut defer = |kind: RelocationKind, r_sym, r_addend| {
                    dynamic.push(Rel { r_offset: here, r_sym, r_type: kind as u32, r_addend });
                };
                let field = &mut contents[index][offset as usize..];
                match (kind, address, exported.binary_search(&which)) {
                    (_, Some(to), _) if kind.is_relative() => kind.apply(field, here, to as u64),
                    (Abs64, Some(to), _) => defer(Relative64, 0, to),
                    (Abs64, None, Ok(position)) => defer(Abs64, position as u32 + 1, addend),
                    _ => {
                        let name = &symbol.name;
                        return Err(format!(
                            "a loadable code object cannot refer to `{name}` in this way: use an HSA triple, or -filetype=obj"
                        ));
                    }
                }
            }
        }
        Ok((contents, dynamic))
    }
}

fn is_dynamic(symbol: &Symbol) -> bool {
    symbol.binding != Binding::Local && symbol.visibility != Visibility::Hidden
}

/// One past the last segment for a section that is not loaded.
fn segment_of(kind: SectionKind) -> usize {
    match kind {
        SectionKind::Note | SectionKind::ReadOnly => 0,
        SectionKind::Code => 1,
        SectionKind::Writable | SectionKind::Zeroed => 2,
        SectionKind::Other => 3,
    }
}
