//! Assembly text in LLVM's syntax.

use rgcn_frontend::{Block, EntityRef, Global, GlobalId, Linkage, Module, Visibility};
use rgcn_isa::{Op, Os};
use rgcn_mir::{BlockId, Stage};

use crate::data::Home;
use crate::document::Metadata;
use crate::elf::SectionKind;
use crate::printer::Printer;
use crate::text::{
    COMMENT_COLUMN, comment, pad_to_column, put, section_name, show_encoding, symbol,
};
use crate::{CODE_END, Finished, Settings, end_padding_line, target_id};

const BYTES_PER_LINE: usize = 16;

pub struct Listing {
    out: Vec<u8>,
    settings: Settings,
    /// How many functions have been written.
    functions: usize,
    /// Besides `.text`.
    code_sections: Vec<String>,
}

impl Listing {
    pub fn new(settings: Settings) -> Self {
        let mut out = Vec::with_capacity(1 << 14);
        if settings.target.os() == Os::AmdHsa {
            put!(&mut out, "\t.amdgcn_target \"{}\"\n", target_id(&settings.target));
            put!(&mut out, "\t.amdhsa_code_object_version {}\n", settings.code_object_version);
        }
        Self { out, settings, functions: 0, code_sections: Vec::new() }
    }

    pub fn function(&mut self, module: &Module, finished: &Finished) {
        let (function, number) = (finished.function, self.functions);
        let name = symbol(&function.name);
        if !finished.config.is_empty() {
            put!(&mut self.out, "\t.section\t.AMDGPU.config,\"\",@progbits\n");
        }
        for (register, value) in finished.config {
            put!(&mut self.out, "\t.long\t{register}\n\t.long\t{value}\n");
        }
        self.enter_code(finished.section);
        self.end_line_with(format_args!("-- Begin function {}", comment(&function.name)));
        self.linkage(&function.name, function.linkage, finished.visibility());
        put!(
            &mut self.out,
            "\t.p2align\t{}\n\t.type\t{name},@function\n{name}:",
            finished.align().ilog2()
        );
        self.end_line_with(format_args!("@{}", comment(&function.name)));
        if let Some(header) = &finished.header {
            put!(&mut self.out, "\t; amd_kernel_code_t\n");
            for [a, b, c, d] in header.as_chunks().0 {
                put!(&mut self.out, "\t.long\t{a:#x}, {b:#x}, {c:#x}, {d:#x}\n");
            }
        }
        self.body(module, finished);
        if let Some(descriptor) = &finished.descriptor {
            put!(&mut self.out, "\t.section\t.rodata,\"a\",@progbits\n\t.p2align\t6, 0x0\n");
            put!(&mut self.out, "\t.amdhsa_kernel {name}\n");
            for field in descriptor.fields() {
                put!(&mut self.out, "\t\t.amdhsa_{} {}\n", field.name, descriptor.get(field));
            }
            put!(&mut self.out, "\t.end_amdhsa_kernel\n");
            self.enter_code(finished.section);
            self.out.push(b'\n');
        }
        put!(&mut self.out, ".Lfunc_end{number}:\n\t.size\t{name}, .Lfunc_end{number}-{name}\n");
        self.end_line_with(format_args!("-- End function"));
        self.summary(finished);
        self.functions += 1;
    }

    fn enter_code(&mut self, section: &str) {
        if section == ".text" {
            return put!(&mut self.out, "\t.text");
        }
        put!(&mut self.out, "\t.section\t{},\"ax\",@progbits", section_name(section));
        if !self.code_sections.iter().any(|known| known == section) {
            self.code_sections.push(section.to_owned());
        }
    }

    fn linkage(&mut self, name: &str, linkage: Linkage, visibility: Visibility) {
        let visibility = match visibility {
            Visibility::Default => None,
            Visibility::Hidden => Some("hidden"),
            Visibility::Protected => Some("protected"),
        };
        let binding = match linkage {
            Linkage::External => Some("globl"),
            Linkage::Weak | Linkage::LinkOnce => Some("weak"),
            Linkage::Internal => None,
        };
        for directive in visibility.into_iter().chain(binding) {
            put!(&mut self.out, "\t.{directive}\t{}\n", symbol(name));
        }
    }

    fn end_line_with(&mut self, remark: std::fmt::Arguments) {
        pad_to_column(&mut self.out, COMMENT_COLUMN);
        put!(&mut self.out, "; {remark}\n");
    }

    fn body(&mut self, module: &Module, finished: &Finished) {
        let mut printer = Printer::new(module, finished, self.functions);
        let mut index = 0;
        for (id, block) in &finished.code.blocks {
            self.block_start(finished, id);
            for machine in &block.insts {
                printer.print(machine, &mut self.out);
                if self.settings.show_encoding {
                    let bytes = &finished.layout.bytes[finished.layout.extent(index)];
                    show_encoding(&mut self.out, bytes, 0..0);
                }
                self.out.push(b'\n');
                if machine.inst.op == Op::SGetpcB64 {
                    put!(
                        &mut self.out,
                        ".Lpost_getpc{}_{}:\n",
                        self.functions,
                        printer.getpc_count
                    );
                }
                index += 1;
            }
        }
        if finished.code.interface.returns_values {
            put!(&mut self.out, "\t; return to shader part epilog\n");
        }
    }

    fn block_start(&mut self, finished: &Finished, id: BlockId) {
        if finished.layout.is_branch_target[id.index()] {
            put!(&mut self.out, ".LBB{}_{}:", self.functions, id.index());
        } else {
            put!(&mut self.out, "; %bb.{}:", id.index());
        }
        let origin = finished.code.blocks[id].origin.map(Block::from_u32);
        match origin.map_or("", |block| finished.function.block_name(block)) {
            "" => self.out.push(b'\n'),
            name => self.end_line_with(format_args!("%{}", comment(name))),
        }
    }

    fn summary(&mut self, finished: &Finished) {
        let (resources, interface) = (finished.resources, &finished.code.interface);
        let is_entry = interface.stage != Stage::Callable;
        let out = &mut self.out;
        put!(out, "; {} info:\n", if is_entry { "Kernel" } else { "Function" });
        put!(
            out,
            "; codeLenInByte = {}\n; TotalNumSgprs: {}\n",
            resources.code_bytes,
            resources.sgprs
        );
        put!(out, "; NumVgprs: {}\n; ScratchSize: {}\n", resources.vgprs, resources.scratch_bytes);
        if is_entry {
            put!(out, "; FloatMode: {}\n", resources.launch.float_mode());
            put!(out, "; IeeeMode: {}\n", u8::from(interface.float_mode.ieee));
            put!(
                out,
                "; LDSByteSize: {} bytes/workgroup (compile time only)\n",
                interface.lds_bytes
            );
            put!(out, "; Occupancy: {}\n", resources.occupancy);
        }
    }

    pub fn finish(
        mut self,
        module: &Module,
        variables: &[(GlobalId, Home)],
        metadata: Option<&Metadata>,
    ) -> Vec<u8> {
        if let Some(line) = end_padding_line(&self.settings.target) {
            for section in self.code_sections.clone().iter().map(String::as_str).chain([".text"]) {
                self.enter_code(section);
                put!(&mut self.out, "\n\t.p2alignl {}, {CODE_END}\n", line.ilog2());
                put!(&mut self.out, "\t.fill {}, 4, {CODE_END}\n", 3 * line / 4);
            }
        }
        for &(id, home) in variables {
            self.variable(module, &module[id], home);
        }
        if let Some(Metadata::Pairs(words)) = metadata
            && !words.is_empty()
        {
            let words: Vec<_> = words.iter().map(|word| format!("{word:#x}")).collect();
            put!(&mut self.out, "\t.amd_amdgpu_pal_metadata {}\n", words.join(","));
        }
        if let Some(Metadata::Document(metadata)) = metadata {
            let is_pal = self.settings.target.os() == Os::AmdPal;
            let directive = if is_pal { "amdgpu_pal_metadata" } else { "amdgpu_metadata" };
            put!(&mut self.out, "\t.{directive}\n---\n");
            metadata.write_yaml(&mut self.out, 0);
            put!(&mut self.out, "\n...\n\t.end_{directive}\n");
        }
        self.out
    }

    fn variable(&mut self, module: &Module, global: &Global, home: Home) {
        let (name, size) = (symbol(&global.name), global.size);
        self.linkage(&global.name, global.linkage, global.visibility);
        if home == Home::Alias {
            let named = symbol(module.symbol_name(global.relocations[0].symbol));
            return put!(&mut self.out, "\t.set\t{name}, {named}\n");
        }
        let Some((section, kind)) = home.section(global) else {
            return put!(&mut self.out, "\t.amdgpu_lds {name}, {size}, {}\n", global.align);
        };
        let flags = match kind {
            SectionKind::Writable => "\"aw\",@progbits",
            SectionKind::Zeroed => "\"aw\",@nobits",
            _ => "\"a\",@progbits",
        };
        put!(
            &mut self.out,
            "\t.type\t{name},@object\n\t.section\t{},{flags}\n",
            section_name(section)
        );
        put!(&mut self.out, "\t.p2align\t{}, 0x0\n{name}:\n", global.align.ilog2());
        let mut written = 0;
        for relocation in &global.relocations {
            self.bytes(&global.data[written..relocation.offset as usize]);
            let directive = if relocation.size == 8 { "quad" } else { "long" };
            let target = symbol(module.symbol_name(relocation.symbol));
            put!(&mut self.out, "\t.{directive}\t{target}{:+}\n", relocation.addend);
            written = relocation.offset as usize + usize::from(relocation.size);
        }
        let data = if home == Home::Zeroed { &[] } else { &global.data[..] };
        self.bytes(&data[written..]);
        if size > data.len() as u64 {
            put!(&mut self.out, "\t.zero\t{}\n", size - data.len() as u64);
        }
        put!(&mut self.out, "\t.size\t{name}, {size}\n");
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for line in bytes.chunks(BYTES_PER_LINE) {
            put!(&mut self.out, "\t.byte\t{}", line[0]);
            line[1..].iter().for_each(|byte| put!(&mut self.out, ",{byte}"));
            self.out.push(b'\n');
        }
    }
}
