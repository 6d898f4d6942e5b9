//! One entry point with its data, for a driver to upload or to join with other parts.

use rgcn_isa::{Os, Target};

use crate::elf::{
    Binding, Object, Place, Relocation, RelocationKind, SectionKind, Symbol, SymbolKind,
};
use crate::{Resources, end_padding_line};

#[derive(Clone)]
pub struct Program {
    pub object: Object,
    pub resources: Resources,
}

/// The loadable sections, end to end, with the code first.
#[derive(Clone)]
pub struct Image {
    pub bytes: Vec<u8>,
    /// The alignment that its address needs.
    pub align: u64,
    /// Where the kernel descriptor is, if there is one.
    pub descriptor: Option<u64>,
    pub patches: Vec<Patch>,
}

/// A relocation that needs the image's address or an outside symbol's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    pub offset: u64,
    pub kind: RelocationKind,
    /// `None` for the start of the image.
    pub symbol: Option<String>,
    pub addend: i64,
}

impl Program {
    pub fn target(&self) -> &Target {
        &self.object.target
    }

    fn entry(&self) -> &Symbol {
        let is_entry = |symbol: &&Symbol| symbol.kind == SymbolKind::Function;
        self.object.symbols.iter().find(is_entry).expect("a program has one function")
    }

    pub fn image(&self) -> Image {
        let mut object = self.object.clone();
        object.add_offset_table();
        let mut image =
            Image { bytes: Vec::new(), align: 256, descriptor: None, patches: Vec::new() };
        let mut starts = vec![0; object.sections.len()];
        for kind in
            [SectionKind::Code, SectionKind::ReadOnly, SectionKind::Writable, SectionKind::Zeroed]
        {
            for (index, section) in
                object.sections.iter_mut().enumerate().filter(|pair| pair.1.kind == kind)
            {
                if kind == SectionKind::Code && end_padding_line(&object.target).is_none() {
                    // An object leaves this to Mesa, but an image is all that the hardware gets.
                    section.pad_end_of_code(&object.target.with_os(Os::AmdPal));
                }
                starts[index] = (image.bytes.len() as u64).next_multiple_of(section.align);
                image.align = image.align.max(section.align);
                image.bytes.resize(starts[index] as usize, 0);
                image.bytes.extend_from_slice(&section.data);
                image.bytes.resize((starts[index] + section.size()) as usize, 0);
            }
        }
        let offset_of = |symbol: &Symbol| match symbol.place {
            Place::Section(index) => Some(starts[index] + symbol.value),
            _ => None,
        };
        let descriptor = [&self.entry().name, ".kd"].concat();
        image.descriptor =
            object.symbols.iter().find(|symbol| symbol.name == descriptor).and_then(offset_of);
        for (section, start) in object.sections.iter().zip(&starts) {
            for &Relocation { offset, kind, symbol, addend } in &section.relocations {
                let (symbol, offset) = (&object.symbols[symbol], start + offset);
                match offset_of(symbol).map(|at| addend.wrapping_add_unsigned(at)) {
                    Some(to) if kind.is_relative() => {
                        kind.apply(&mut image.bytes[offset as usize..], offset, to as u64)
                    }
                    Some(addend) => {
                        image.patches.push(Patch { offset, kind, symbol: None, addend })
                    }
                    None => image.patches.push(Patch {
                        offset,
                        kind,
                        symbol: Some(symbol.name.clone()),
                        addend,
                    }),
                }
            }
        }
        image
    }

    /// Runs `next` where this part ends, with `seam` between them.
    pub fn append(&mut self, seam: &[u8], next: &Self) -> Result<(), String> {
        self.check_fit(next)?;
        let text = self.object.section(".text", SectionKind::Code);
        self.object.sections[text].data.extend_from_slice(seam);
        let mut moved = Vec::new();
        for section in &next.object.sections {
            let index = self.object.section(section.name.clone(), section.kind);
            let own = &mut self.object.sections[index];
            let start = if index == text { own.size() } else { own.align_with(section.align, 0) };
            own.data.extend_from_slice(&section.data);
            own.grow_to(start + section.size());
            moved.push((index, start));
        }
        let first_symbol = self.object.symbols.len();
        for mut symbol in next.object.symbols.iter().cloned() {
            if let Place::Section(index) = symbol.place {
                // Each part may have its own `const_data`, and only the first is an entry point.
                (symbol.place, symbol.value) =
                    (Place::Section(moved[index].0), moved[index].1 + symbol.value);
                (symbol.binding, symbol.kind) = (Binding::Local, SymbolKind::None);
            }
            self.object.symbols.push(symbol);
        }
        for (section, &(index, start)) in next.object.sections.iter().zip(&moved) {
            let rebased = |each: &Relocation| Relocation {
                offset: start + each.offset,
                symbol: first_symbol + each.symbol,
                ..*each
            };
            self.object.sections[index].relocations.extend(section.relocations.iter().map(rebased));
        }

        let size = self.object.sections[text].size();
        self.object
            .symbols
            .iter_mut()
            .filter(|symbol| symbol.kind == SymbolKind::Function)
            .for_each(|entry| entry.size = size);
        self.resources = self.resources.followed_by(&next.resources, &self.object.target);
        self.resources.code_bytes = size as u32;
        let config = self.object.section(".AMDGPU.config", SectionKind::Other);
        self.object.sections[config].data.clear();
        self.object.add_config(&self.resources.mesa_config(&self.object.target));
        Ok(())
    }

    fn check_fit(&self, next: &Self) -> Result<(), String> {
        let (target, name) = (self.target(), &next.entry().name);
        let (before, after) = (&self.resources, &next.resources);
        let fault = if !matches!(target.os(), Os::None | Os::Mesa3d) {
            "only shaders for Mesa's triples can be joined"
        } else if (target.name(), target.os(), before.wave_size)
            != (next.target().name(), next.target().os(), after.wave_size)
        {
            "it has another processor, triple or wave size"
        } else if !before.launch.falls_through {
            "the part before it returns nothing, and so ends the shader"
        } else if before.launch.float_mode() != after.launch.float_mode() {
            "it has another denormal mode than the part before it"
        } else if after.scratch_bytes != 0 && !target.has_architected_scratch() {
            "it needs scratch memory, whose offset only the first part is given"
        } else if before.launch.declared_lds_bytes != 0 && after.launch.declared_lds_bytes != 0 {
            "its LDS variables would overlap those of an earlier part"
        } else {
            return Ok(());
        };
        Err(format!("`{name}` cannot be joined: {fault}"))
    }
}
