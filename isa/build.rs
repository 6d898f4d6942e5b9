//! Turns the tables in `ops/` into the `Op` enum and its constant data.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

#[rustfmt::skip]
const FORMATS: &[&str] = &[
    "sop1", "sop2", "sopk", "sopc", "sopp", "smem", "vop1", "vop2", "vopc", "vop3", "vop3p", "vintrp", "vinterp",
    "ldsdir", "ds", "buffer", "tbuffer", "flat", "global", "scratch", "image", "export",
];
const GENERATIONS: [&str; 9] =
    ["gfx6", "gfx7", "gfx8", "gfx9", "gfx10", "gfx10.3", "gfx11", "gfx11.5", "gfx12"];

struct Row<'a> {
    name: &'a str,
    format: &'a str,
    defs: Vec<&'a str>,
    uses: Vec<&'a str>,
    opcodes: Vec<&'a str>,
    notes: Vec<&'a str>,
}

impl<'a> Row<'a> {
    fn parse(format: &'a str, line: &'a str) -> Row<'a> {
        let words = |text: &'a str| text.split_whitespace().collect::<Vec<_>>();
        let [name, signature, opcodes, notes] = line.split('|').collect::<Vec<_>>()[..] else {
            panic!("a row needs four columns: {line}");
        };
        let (defs, uses) = signature.split_once('=').expect("a signature has an equals sign");
        Row {
            name: name.trim(),
            format,
            defs: words(defs),
            uses: words(uses),
            opcodes: words(opcodes),
            notes: words(notes),
        }
    }

    fn note(&self, key: &str) -> Option<&'a str> {
        self.notes.iter().find_map(|note| note.strip_prefix(key)?.strip_prefix('='))
    }

    /// Its name in each generation.
    fn spellings(&self) -> [&'a str; 9] {
        let mut current = self.name;
        GENERATIONS.map(|generation| {
            current = self.note(generation).unwrap_or(current);
            current
        })
    }

    /// `load_dword` for `buffer_load_dword` and its like.
    fn access(&self) -> Option<&'a str> {
        let is_access = ["buffer", "tbuffer", "flat", "global", "scratch"].contains(&self.format);
        (is_access || self.name.starts_with("image_atomic"))
            .then(|| self.name.split_once('_').unwrap().1)
    }

    fn slots(&self, types: &[&str], is_def: bool, room: usize) -> String {
        let slot = |text: &str| {
            let (file, ty) = match text.split_once(':') {
                Some(("v", ty)) => ("Vector", ty),
                Some(("s", ty)) => ("Scalar", ty),
                Some((_, ty)) => ("Literal", ty),
                None if text == "-" => return "Slot::NONE".to_owned(),
                None if text == "mask"
                    || self.format.starts_with("sop")
                    || self.format == "smem" =>
                {
                    ("Scalar", text)
                }
                None if self.format.starts_with("vop") && !is_def => ("Any", text),
                None => ("Vector", text),
            };
            format!(
                "Slot {{ ty: Type::{}, file: File::{file} }}",
                camel(&ty.replace("pk", "packed_"))
            )
        };
        (0..room).map(|index| slot(types.get(index).unwrap_or(&"-")) + ",").collect()
    }

    fn is_plain(&self) -> bool {
        let is_word = |ty: &&str| ["b32", "f32"].contains(ty);
        let sources =
            &self.uses[..self.uses.len() - usize::from(self.notes.contains(&"accumulates"))];
        let has_more = ["effects", "merges", "reads_vcc", "short_only"]
            .iter()
            .any(|note| self.notes.contains(note));
        ["vop1", "vop2", "vop3"].contains(&self.format)
            && self.defs.len() == 1
            && self.defs.iter().chain(sources).all(is_word)
            && !has_more
    }

    fn info(&self) -> String {
        let flags = self.notes.iter().filter(|note| !note.contains('='));
        let props: String =
            flags.map(|flag| format!(".union(Props::{})", flag.to_uppercase())).collect();
        format!(
            "Info {{ format: Format::{}, props: Props::empty(){props}, def_count: {}, use_count: {}, is_plain: {}, defs: [{}], uses: [{}] }}",
            camel(self.format),
            self.defs.len(),
            self.uses.len(),
            self.is_plain(),
            self.slots(&self.defs, true, 2),
            self.slots(&self.uses, false, 4),
        )
    }

    fn opcodes(&self) -> String {
        let opcode = |cell: &&str| match cell.split_once(':').unwrap_or((self.format, cell)) {
            (_, ".") => "None,".to_owned(),
            (format, number) => {
                format!("Some(Opcode {{ format: Format::{}, number: 0x{number} }}),", camel(format))
            }
        };
        format!("[{}]", self.opcodes.iter().map(opcode).collect::<String>())
    }

    /// What the parts of its name say.
    fn parts(&self) -> String {
        let words: Vec<&str> = self.name.split('_').collect();
        match (self.access(), &words[..]) {
            (Some(access), _) => format!("Parts::Access(Access::{})", camel(access)),
            (_, [unit, kind, condition, ty])
                if kind.starts_with("cmp") && *unit != "ds" && *condition != "class" =>
            {
                let condition = match *condition {
                    "ne" => "lg",
                    "t" => "o",
                    other => other,
                };
                let unit = match (*unit, *kind) {
                    ("s", "cmp") => "Scalar",
                    ("s", _) => "ScalarImm",
                    (_, "cmp") => "Vector",
                    (_, "cmpx") => "VectorExec",
                    (_, "cmps") => "Signalling",
                    _ => "SignallingExec",
                };
                let (ty, condition) = (camel(ty), camel(condition));
                format!(
                    "Parts::Compare(Compare::new(CompareUnit::{unit}, CompareType::{ty}, Condition::{condition}))"
                )
            }
            (_, ["image", rest @ ..]) => {
                let (kind, parts) = match rest {
                    [bvh, ..] if bvh.starts_with("bvh") => ("bvh".to_owned(), &[][..]),
                    ["get" | "msaa", _] => (rest.join("_"), &[][..]),
                    _ => (rest[0].to_owned(), &rest[1..]),
                };
                let parts: String = parts
                    .iter()
                    .map(|part| format!(".union(ImageParts::{})", part.to_uppercase()))
                    .collect();
                format!("Parts::Image(ImageKind::{}, ImageParts::empty(){parts})", camel(&kind))
            }
            _ => "Parts::None".to_owned(),
        }
    }
}

fn camel(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn write_enum<'a>(
    out: &mut String,
    doc: &str,
    name: &str,
    repr: &str,
    variants: impl Iterator<Item = &'a str>,
) {
    let variants: Vec<String> = variants.map(camel).collect();
    let (count, list) = (variants.len(), variants.join(",\n"));
    let all: String = variants.iter().map(|variant| format!("{name}::{variant},")).collect();
    let derives = "Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash";
    writeln!(
        out,
        "/// {doc}\n#[derive({derives})]\n#[repr({repr})]\npub enum {name} {{\n{list}\n}}"
    )
    .unwrap();
    writeln!(
        out,
        "impl {name} {{ pub const COUNT: usize = {count}; pub const ALL: &[{name}] = &[{all}]; }}"
    )
    .unwrap();
}

fn write_table<'a>(
    out: &mut String,
    name: &str,
    ty: &str,
    rows: &[Row<'a>],
    cell: impl FnMut(&Row<'a>) -> String,
) {
    let cells: Vec<String> = rows.iter().map(cell).collect();
    writeln!(out, "pub(crate) static {name}: [{ty}; Op::COUNT] = [\n{}\n];", cells.join(",\n"))
        .unwrap();
}

/// All names go into one string, so that loading the library relocates no pointers.
fn write_names(out: &mut String, rows: &[Row]) {
    let mut text = String::new();
    let mut places = BTreeMap::new();
    let mut place = |name: &str| {
        let start = *places.entry(name.to_owned()).or_insert_with(|| {
            text.push_str(name);
            text.len() - name.len()
        });
        format!("({start}, {}),", name.len())
    };
    write_table(out, "NAMES", "[(u16, u8); 10]", rows, |row| {
        format!(
            "[{}]",
            row.spellings().into_iter().chain([row.name]).map(&mut place).collect::<String>()
        )
    });
    let by_name: BTreeSet<(&str, &str)> = rows
        .iter()
        .flat_map(|row| row.spellings().into_iter().chain([row.name]).map(|name| (name, row.name)))
        .collect();
    let entries: String =
        by_name.iter().map(|(name, op)| format!("({} Op::{}),", place(name), camel(op))).collect();
    writeln!(out, "static BY_NAME: &[((u16, u8), Op)] = &[{entries}];").unwrap();
    // The padding lets the printer copy any name as a block of one size.
    text.push_str(&" ".repeat(48));
    writeln!(out, "pub(crate) static NAME_TEXT: &str = {text:?};").unwrap();
}

fn main() {
    println!("cargo::rerun-if-changed=ops");
    let files: Vec<String> = FORMATS
        .iter()
        .map(|format| fs::read_to_string(format!("ops/{format}.txt")).unwrap())
        .collect();
    let mut rows = Vec::new();
    for (format, text) in FORMATS.iter().zip(&files) {
        rows.extend(
            text.lines().filter(|line| !line.starts_with('#')).map(|line| Row::parse(format, line)),
        );
    }
    let accesses: BTreeSet<&str> = rows.iter().filter_map(Row::access).collect();

    let mut out = String::new();
    write_enum(
        &mut out,
        "An operation, whatever each generation calls it.",
        "Op",
        "u16",
        rows.iter().map(|row| row.name),
    );
    write_enum(
        &mut out,
        "What a vector memory operation does, in any family.",
        "Access",
        "u8",
        accesses.into_iter(),
    );
    write_table(&mut out, "INFO", "Info", &rows, Row::info);
    write_table(&mut out, "OPCODES", "[Option<Opcode>; 9]", &rows, Row::opcodes);
    write_table(&mut out, "PARTS", "Parts", &rows, Row::parts);
    write_table(&mut out, "SWAPS", "Option<Op>", &rows, |row| {
        row.note("swaps").map_or("None".to_owned(), |other| format!("Some(Op::{})", camel(other)))
    });
    write_table(&mut out, "NEEDS", "Traits", &rows, |row| {
        format!("Traits::{}", row.note("needs").map_or("empty()".to_owned(), str::to_uppercase))
    });
    write_names(&mut out, &rows);
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("ops.rs"), out).unwrap();
}
