//! Writes a relocatable ELF file.

use object::write::elf::{Rel, Writer};
use object::{Endianness, elf};
use rgcn_isa::Os;

use super::{Binding, Object, Place, Symbol, SymbolKind};

impl Object {
    pub fn write_relocatable(&mut self) -> Vec<u8> {
        let has_addends = self.target.os() == Os::AmdHsa;
        if !has_addends {
            self.move_addends_into_data();
        }
        let prefix = if has_addends { ".rela" } else { ".rel" };
        let relocated: Vec<(usize, String)> = (self.sections.iter().enumerate())
            .filter(|(_, section)| !section.relocations.is_empty())
            .map(|(index, section)| (index, [prefix, &section.name].concat()))
            .collect();
        let (order, locals) = self.symbol_order();
        let mut out = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut out);

        writer.reserve_file_header();
        let mut sections = Vec::with_capacity(self.sections.len());
        for section in &self.sections {
            let name = writer.add_section_name(section.name.as_bytes());
            let offset = writer.reserve(section.data.len(), section.align as usize);
            sections.push((name, writer.reserve_section_index(), offset));
        }
        let mut tables = Vec::new();
        for (index, name) in &relocated {
            let count = self.sections[*index].relocations.len();
            writer.reserve_section_index();
            let name = writer.add_section_name(name.as_bytes());
            tables.push((*index, name, writer.reserve_relocations(count, has_addends)));
        }
        writer.reserve_null_symbol_index();
        let mut symbols = vec![(None, 0); order.len()];
        for &index in &order {
            let name = self.symbols[index].table_name().map(|name| writer.add_string(name));
            symbols[index] = (name, writer.reserve_symbol_index(None).0);
        }
        let symtab = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab();
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();

        writer.write_file_header(&self.file_header(elf::ET_REL)).expect("a vector can grow");
        for (section, &(_, _, offset)) in self.sections.iter().zip(&sections) {
            writer.pad_until(offset);
            writer.write(&section.data);
        }
        for &(index, ..) in &tables {
            writer.write_align_relocation();
            for each in &self.sections[index].relocations {
                let (r_sym, r_type) = (symbols[each.symbol].1, each.kind as u32);
                let entry = Rel { r_offset: each.offset, r_sym, r_type, r_addend: each.addend };
                writer.write_relocation(has_addends, &entry);
            }
        }
        writer.write_null_symbol();
        for &index in &order {
            writer.write_symbol(
                &self.symbols[index].entry(symbols[index].0, |at| (sections[at].1, 0)),
            );
        }
        writer.write_strtab();
        writer.write_shstrtab();
        writer.write_null_section_header();
        for (section, &(name, _, offset)) in self.sections.iter().zip(&sections) {
            writer.write_section_header(&section.header(name, 0, offset));
        }
        for (index, name, offset) in tables {
            let (section, count) = (sections[index].1, self.sections[index].relocations.len());
            writer.write_relocation_section_header(
                name,
                section,
                symtab,
                offset,
                count,
                has_addends,
            );
        }
        writer.write_symtab_section_header(locals + 1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        out
    }

    /// Mesa and PAL read addends from the place that is relocated. Like other assemblers, this
    /// refers to a local symbol by its section.
    fn move_addends_into_data(&mut self) {
        let mut section_symbols = vec![None; self.sections.len()];
        for section in &mut self.sections {
            for relocation in &mut section.relocations {
                let Symbol { binding, place, value, .. } = self.symbols[relocation.symbol];
                if let (Binding::Local, Place::Section(index)) = (binding, place) {
                    relocation.addend = relocation.addend.wrapping_add_unsigned(value);
                    relocation.symbol = *section_symbols[index].get_or_insert_with(|| {
                        let kind = SymbolKind::Section;
                        self.symbols.push(Symbol { kind, binding, place, ..Symbol::undefined("") });
                        self.symbols.len() - 1
                    });
                }
                relocation
                    .kind
                    .write(&mut section.data[relocation.offset as usize..], relocation.addend);
            }
        }
    }
}
