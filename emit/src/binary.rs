//! Collects code, data and metadata into the sections of an object.

use rgcn_frontend::{EntityRef, GlobalId, Linkage, Module, Visibility};
use rgcn_isa::{Features, Os};
use rgcn_mir::SymbolUse;

use crate::data::Home;
use crate::descriptor::Descriptor;
use crate::document::Metadata;
use crate::elf::{
    Binding, Object, Place, Relocation, RelocationKind, SectionKind, Symbol, SymbolKind,
};
use crate::printer::Printer;
use crate::text::{comment, put};
use crate::{Finished, Format, NOP, Settings};

/// Where the words of an instruction start in `.AMDGPU.disasm`.
const DISASSEMBLY_COLUMN: usize = 48;

#[derive(Default)]
pub struct Binary {
    pub object: Option<Object>,
    /// The symbol of each global, then of each function, then of the two scratch words.
    symbols: Vec<Option<usize>>,
    functions: usize,
}

struct Builder<'a> {
    object: &'a mut Object,
    symbols: &'a mut [Option<usize>],
    module: &'a Module,
}

impl Binary {
    pub fn reset(&mut self, module: &Module, settings: Settings) {
        let Settings { target, code_object_version, .. } = settings;
        match &mut self.object {
            Some(object) => object.reset(target, code_object_version),
            None => self.object = Some(Object::new(target, code_object_version)),
        }
        self.symbols.clear();
        self.symbols.resize(module.globals.len() + module.functions.len() + 2, None);
        self.functions = 0;
    }

    fn builder<'a>(&'a mut self, module: &'a Module) -> Builder<'a> {
        let object = self.object.as_mut().expect("the file has been begun");
        Builder { object, symbols: &mut self.symbols, module }
    }

    pub fn function(&mut self, module: &Module, finished: &Finished) {
        let number = self.functions;
        self.functions += 1;
        let mut builder = self.builder(module);
        let symbol = builder.code(finished);
        if let Some(descriptor) = &finished.descriptor {
            builder.descriptor(descriptor, symbol);
        }
        if !finished.config.is_empty() {
            builder.object.add_config(finished.config);
        }
        if finished.code.target.has_feature(Features::DUMP_CODE) {
            builder.disassembly(finished, number);
        }
    }

    pub fn finish(
        &mut self,
        module: &Module,
        variables: &[(GlobalId, Home)],
        metadata: Option<&Metadata>,
        format: Format,
    ) -> Result<Vec<u8>, String> {
        let mut builder = self.builder(module);
        builder.object.section(".text", SectionKind::Code);
        if format == Format::Binary {
            return builder.object.bare_code();
        }
        for section in
            builder.object.sections.iter_mut().filter(|each| each.kind == SectionKind::Code)
        {
            section.pad_end_of_code(&builder.object.target);
        }
        for &(id, home) in variables {
            builder.variable(id, home);
        }
        if let Some(metadata) = metadata {
            builder.object.add_metadata(metadata);
        }
        match format {
            Format::Object => Ok(builder.object.write_relocatable()),
            Format::SharedObject => builder.object.write_shared(),
            _ => Ok(Vec::new()),
        }
    }
}

impl Builder<'_> {
    fn symbol_in_slot(
        &mut self,
        slot: usize,
        name: &str,
        linkage: Linkage,
        visibility: Visibility,
    ) -> usize {
        *self.symbols[slot].get_or_insert_with(|| {
            let binding = match linkage {
                Linkage::External => Binding::Global,
                Linkage::Internal => Binding::Local,
                Linkage::Weak | Linkage::LinkOnce => Binding::Weak,
            };
            self.object.symbols.push(Symbol { binding, visibility, ..Symbol::undefined(name) });
            self.object.symbols.len() - 1
        })
    }

    fn symbol(&mut self, symbol: rgcn_frontend::Symbol) -> usize {
        let module = self.module;
        match symbol {
            rgcn_frontend::Symbol::Global(id) => {
                let global = &module[id];
                self.symbol_in_slot(id.index(), &global.name, global.linkage, global.visibility)
            }
            rgcn_frontend::Symbol::Function(id) => {
                let (function, slot) = (&module[id], module.globals.len() + id.index());
                self.symbol_in_slot(slot, &function.name, function.linkage, function.visibility)
            }
        }
    }

    fn define(&mut self, index: usize, kind: SymbolKind, place: Place, value: u64, size: u64) {
        let symbol = &mut self.object.symbols[index];
        (symbol.kind, symbol.place, symbol.value, symbol.size) = (kind, place, value, size);
    }

    /// Gives the function's symbol.
    fn code(&mut self, finished: &Finished) -> usize {
        let text = match finished.section {
            ".text" => self.object.section(".text", SectionKind::Code),
            name => self.object.section(name.to_owned(), SectionKind::Code),
        };
        let section = &mut self.object.sections[text];
        let first = section.align_with(finished.align(), NOP);
        if let Some(header) = &finished.header {
            section.data.extend(header.iter().flat_map(|word| word.to_le_bytes()));
        }
        let start = section.size();
        section.data.extend_from_slice(&finished.layout.bytes);
        let size = section.size() - first;
        let symbol = self.symbol(rgcn_frontend::Symbol::Function(finished.id));
        self.define(symbol, SymbolKind::Function, Place::Section(text), first, size);
        self.object.symbols[symbol].visibility = finished.visibility();
        for fixup in &finished.layout.fixups {
            let relocation = self.relocation(fixup.symbol, start + u64::from(fixup.offset));
            self.object.sections[text].relocations.push(relocation);
        }
        symbol
    }

    fn relocation(&mut self, literal: SymbolUse, offset: u64) -> Relocation {
        use rgcn_mir::Relocation as Wanted;
        let kind = match literal.relocation {
            Wanted::Abs32Lo | Wanted::ScratchWord0 | Wanted::ScratchWord1 => {
                RelocationKind::Abs32Lo
            }
            Wanted::Abs32Hi => RelocationKind::Abs32Hi,
            Wanted::Rel32Lo => RelocationKind::Rel32Lo,
            Wanted::Rel32Hi => RelocationKind::Rel32Hi,
            Wanted::GotPcRel32Lo => RelocationKind::GotPcRel32Lo,
            Wanted::GotPcRel32Hi => RelocationKind::GotPcRel32Hi,
        };
        let symbol = match literal.global {
            Some(index) => self.symbol(rgcn_frontend::Symbol::Global(GlobalId::from_u32(index))),
            None => {
                let word = usize::from(literal.relocation == Wanted::ScratchWord1);
                let name = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"][word];
                let slot = self.symbols.len() - 2 + word;
                self.symbol_in_slot(slot, name, Linkage::External, Visibility::Default)
            }
        };
        Relocation { offset, kind, symbol, addend: literal.addend.into() }
    }

    fn descriptor(&mut self, descriptor: &Descriptor, kernel: usize) {
        debug_assert_eq!(self.object.target.os(), Os::AmdHsa);
        let rodata = self.object.section(".rodata", SectionKind::ReadOnly);
        self.object.add_descriptor(rodata, descriptor, kernel);
    }

    /// Lines of `text ; WORDS`, which Mesa shows to its users.
    fn disassembly(&mut self, finished: &Finished, number: usize) {
        let section = self.object.section(".AMDGPU.disasm", SectionKind::Other);
        let out = &mut self.object.sections[section].data;
        let mut printer = Printer::new(self.module, finished, number);
        let (layout, mut index) = (finished.layout, 0);
        put!(out, "{}:\n", comment(&finished.function.name).to_string().replace(';', " "));
        for (id, block) in &finished.code.blocks {
            if layout.is_branch_target[id.index()] {
                put!(out, ".LBB{number}_{}:\n", id.index());
            }
            for machine in &block.insts {
                let column = out.len() + DISASSEMBLY_COLUMN;
                printer.print(machine, out);
                out.resize(column.max(out.len() + 1), b' ');
                out.push(b';');
                for &word in layout.bytes[layout.extent(index)].as_chunks().0 {
                    out.push(b' ');
                    out.extend_from_slice(&rgcn_isa::hex_digits(u32::from_le_bytes(word), b'A'));
                }
                out.push(b'\n');
                index += 1;
            }
        }
    }

    fn variable(&mut self, id: GlobalId, home: Home) {
        let global = &self.module[id];
        let symbol = self.symbol(rgcn_frontend::Symbol::Global(id));
        let (size, align) = (global.size, global.align.into());
        if home == Home::Alias {
            let named = self.symbol(global.relocations[0].symbol);
            let Symbol { kind, place, value, size, .. } = self.object.symbols[named];
            return self.define(symbol, kind, place, value, size);
        }
        let Some((name, kind)) = home.section(global) else {
            return self.define(symbol, SymbolKind::Object, Place::Lds, align, size);
        };
        let index = self.object.section(name.to_owned(), kind);
        let section = &mut self.object.sections[index];
        let start = section.align_with(align, 0);
        if home != Home::Zeroed {
            section.data.extend_from_slice(&global.data);
        }
        section.grow_to(start + size);
        self.define(symbol, SymbolKind::Object, Place::Section(index), start, size);
        for pointer in &global.relocations {
            let kind =
                if pointer.size == 8 { RelocationKind::Abs64 } else { RelocationKind::Abs32 };
            let (offset, symbol) = (start + pointer.offset, self.symbol(pointer.symbol));
            let relocation = Relocation { offset, kind, symbol, addend: pointer.addend };
            self.object.sections[index].relocations.push(relocation);
        }
    }
}
