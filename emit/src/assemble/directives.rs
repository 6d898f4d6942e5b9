//! Directives, and those of them that deal with sections and symbols.

use rgcn_isa::{Cursor, Processor, SyntaxError};

use super::fixups::Use;
use super::{Assembler, Parsed};
use crate::elf::{Binding, Place, SectionKind, Symbol, SymbolKind, Visibility};
use crate::target_id;

/// The sections whose names, or the start of them, tell what they hold.
const KNOWN_SECTIONS: [(&str, SectionKind); 4] = [
    (".text", SectionKind::Code),
    (".rodata", SectionKind::ReadOnly),
    (".data", SectionKind::Writable),
    (".bss", SectionKind::Zeroed),
];

/// As many as an ELF file can number without extensions, less room for the tables.
const MAX_SECTIONS: usize = 1000;

impl<'a> Assembler<'a> {
    /// `start` is at the name, and `cursor` after it.
    pub(super) fn directive(
        &mut self,
        name: &'a str,
        start: Cursor,
        cursor: &mut Cursor<'a>,
    ) -> Parsed {
        match name {
            ".macro" => self.define_macro(&start, cursor),
            ".purgem" => self.purge_macro(cursor),
            ".exitm" => self.exit_macro(&start),
            ".rept" | ".rep" | ".irp" | ".irpc" => self.repetition(name, &start, cursor),
            ".endm" | ".endmacro" | ".endr" => Err(start.error("there is nothing for this to end")),
            ".error" | ".err" => Err(message(&start, cursor)?),
            ".warning" => message(&start, cursor).map(|warning| self.warn(warning)),
            ".include" | ".incbin" => {
                Err(start.error("other files cannot be included: join them first"))
            }
            ".end" => cursor.expect_end().map(|()| self.input.end()),
            _ => {
                self.list("\t", start.rest());
                self.listed_directive(name, start, cursor)
            }
        }
    }

    /// A directive that says what is in the object, and so is copied to a listing.
    fn listed_directive(
        &mut self,
        name: &'a str,
        start: Cursor,
        cursor: &mut Cursor<'a>,
    ) -> Parsed {
        match name {
            ".text" | ".rodata" | ".data" | ".bss" => self.enter_section(name, None, &start),
            ".section" => self.section_directive(cursor),
            ".globl" | ".global" => self.mark(cursor, |symbol| symbol.binding = Binding::Global),
            ".weak" => self.mark(cursor, |symbol| symbol.binding = Binding::Weak),
            ".local" => self.mark(cursor, |symbol| symbol.binding = Binding::Local),
            ".hidden" => self.mark(cursor, |symbol| symbol.visibility = Visibility::Hidden),
            ".protected" => self.mark(cursor, |symbol| symbol.visibility = Visibility::Protected),
            ".type" => self.symbol_type(cursor),
            ".size" => {
                let index = self.table.index(subject(cursor)?);
                self.expression(cursor).map(|(size, _)| self.defer(size, Use::Size(index), 0))
            }
            ".set" | ".equ" => {
                self.assign(subject(cursor)?, *cursor).map(|()| _ = cursor.take_rest())
            }
            ".byte" => self.integers(1, cursor),
            ".short" | ".2byte" => self.integers(2, cursor),
            ".long" | ".int" | ".4byte" => self.integers(4, cursor),
            ".quad" | ".8byte" => self.integers(8, cursor),
            ".float" | ".double" => self.floats(name == ".double", cursor),
            ".ascii" => self.strings(&[], cursor),
            ".asciz" | ".string" => self.strings(&[0], cursor),
            ".zero" | ".space" | ".skip" | ".fill" => self.fill(name == ".fill", cursor),
            ".p2align" | ".balign" | ".align" => self.align(name == ".p2align", 1, cursor),
            ".p2alignl" | ".balignl" => self.align(name == ".p2alignl", 4, cursor),
            ".amdgcn_target" | ".amd_amdgpu_isa" => self.check_target(cursor),
            ".amdhsa_code_object_version" => {
                let version = cursor.number_in(4..=6, &mut self.table)?;
                self.table.object.code_object_version = version as u32;
                Ok(())
            }
            ".amdgpu_lds" => self.lds_symbol(cursor),
            ".amdhsa_kernel" => self.kernel(cursor),
            ".amdgpu_metadata" => self.metadata(".end_amdgpu_metadata", &start),
            ".amdgpu_pal_metadata" => self.metadata(".end_amdgpu_pal_metadata", &start),
            ".amd_amdgpu_pal_metadata" => self.pal_pairs(cursor),
            // These only inform other tools.
            ".file" | ".ident" | ".addrsig" | ".addrsig_sym" => {
                cursor.take_rest();
                Ok(())
            }
            _ => Err(start.error("unknown directive")),
        }
    }

    fn enter_section(&mut self, name: &str, kind: Option<SectionKind>, at: &Cursor) -> Parsed {
        let known = KNOWN_SECTIONS.iter().find(|(start, _)| {
            name.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        });
        let kind = kind.or(known.map(|&(_, kind)| kind)).unwrap_or(SectionKind::Other);
        let sections = &self.table.object.sections;
        if sections.len() >= MAX_SECTIONS && sections.iter().all(|section| section.name != name) {
            return Err(at.error(format!("an object has at most {MAX_SECTIONS} sections")));
        }
        self.table.section = self.table.object.section(name.to_owned(), kind);
        Ok(())
    }

    /// `.section NAME[, "FLAGS"[, @TYPE...]]`
    fn section_directive(&mut self, cursor: &mut Cursor) -> Parsed {
        let at = *cursor;
        let name = match cursor.peek() {
            b'"' => cursor.quoted()?,
            _ => {
                let name = cursor.rest().split([',', ' ', '\t']).next().unwrap_or_default();
                cursor.advance(name.len());
                name
            }
        };
        if name.is_empty() || name.contains('\0') {
            return Err(at.error("expected a section name"));
        }
        let flags = cursor.eat(",").then(|| cursor.quoted()).transpose()?;
        let kind = flags.map(|flags| match cursor.rest() {
            rest if rest.contains("nobits") => SectionKind::Zeroed,
            rest if rest.contains("note") && flags.contains('a') => SectionKind::Note,
            _ if flags.contains('x') => SectionKind::Code,
            _ if flags.contains('w') => SectionKind::Writable,
            _ if flags.contains('a') => SectionKind::ReadOnly,
            _ => SectionKind::Other,
        });
        cursor.take_rest();
        self.enter_section(name, kind, &at)
    }

    fn mark(&mut self, cursor: &mut Cursor<'a>, change: fn(&mut Symbol)) -> Parsed {
        self.each(cursor, |assembler, cursor| {
            cursor.symbol().map(|name| change(assembler.table.symbol(name)))
        })
    }

    fn symbol_type(&mut self, cursor: &mut Cursor) -> Parsed {
        let symbol = self.table.symbol(subject(cursor)?);
        let (at, _) = (*cursor, cursor.eat("@") || cursor.eat("%"));
        symbol.kind = match cursor.word() {
            "function" => SymbolKind::Function,
            "object" => SymbolKind::Object,
            "notype" => SymbolKind::None,
            _ => return Err(at.error("expected @function, @object or @notype")),
        };
        Ok(())
    }

    /// `.amdgpu_lds NAME, SIZE[, ALIGN]`
    fn lds_symbol(&mut self, cursor: &mut Cursor) -> Parsed {
        let (at, name) = (*cursor, subject(cursor)?);
        let size = cursor
            .number_in(0..=self.settings.target.max_lds_bytes().into(), &mut self.table)?
            as u64;
        let align = if cursor.eat(",") {
            cursor.number_in(1..=1 << 30, &mut self.table)? as u64
        } else {
            4
        };
        let symbol = self.table.symbol(name);
        if symbol.place != Place::Undefined || !align.is_power_of_two() {
            return Err(at.error("expected a new symbol, aligned to a power of 2"));
        }
        (symbol.kind, symbol.place, symbol.value, symbol.size) =
            (SymbolKind::Object, Place::Lds, align, size);
        Ok(())
    }

    /// Code that says what it is for must not be assembled for something else.
    fn check_target(&mut self, cursor: &mut Cursor) -> Parsed {
        let (at, target) = (*cursor, self.settings.target);
        let id = TargetId::parse(cursor.quoted()?);
        if id.is_some_and(|id| {
            id.triple.parse() == Ok(target.os())
                && Processor::named(id.processor) == Ok(target.processor())
        }) {
            return Ok(());
        }
        Err(at.error(format!(
            "this is not the target that is being assembled for, which is \"{}\"",
            target_id(&target)
        )))
    }
}

/// The symbol that a directive is about, and the comma after it.
fn subject<'a>(cursor: &mut Cursor<'a>) -> Parsed<&'a str> {
    let name = cursor.symbol()?;
    cursor.expect(",").map(|()| name)
}

/// What an `.error` or a `.warning` says.
fn message(at: &Cursor, cursor: &mut Cursor) -> Parsed<SyntaxError> {
    let text = if cursor.is_done() { at.peek_word() } else { cursor.quoted()? };
    Ok(at.error(text.to_owned()))
}

/// The parts of a name such as `amdgcn-amd-amdhsa--gfx906:xnack-`.
pub struct TargetId<'a> {
    pub triple: &'a str,
    pub processor: &'a str,
    /// As `-mattr` takes them.
    pub features: String,
}

impl<'a> TargetId<'a> {
    fn parse(id: &'a str) -> Option<Self> {
        let (name, settings) = id.split_once(':').unwrap_or((id, ""));
        let (triple, processor) = name.split_at(name.find("gfx")?);
        let feature = |setting: &str| {
            Some(format!(
                "{}{},",
                setting.get(setting.len().checked_sub(1)?..)?,
                setting.trim_end_matches(['+', '-'])
            ))
        };
        Some(TargetId {
            triple,
            processor,
            features: settings.split(':').filter_map(feature).collect(),
        })
    }

    /// What the `.amdgcn_target` directive of an assembly file says, if it has one.
    pub fn declared_in(source: &'a [u8]) -> Option<Self> {
        const DIRECTIVE: &[u8] = b".amdgcn_target";
        let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
        let starts_line = |&start: &usize| {
            source[..start]
                .iter()
                .rfind(|byte| !b" \t".contains(byte))
                .is_none_or(|byte| b"\r\n".contains(byte))
        };
        let start = memchr::memmem::find_iter(source, DIRECTIVE).find(starts_line)?;
        TargetId::parse(
            std::str::from_utf8(source[start..].split(|&byte| byte == b'"').nth(1)?).ok()?,
        )
    }
}
