//! Writing users' names into assembly, so that they stay names.

use std::fmt::{self, Write};

use rgcn_frontend::{Diagnostic, Module};

/// Formats into a byte vector.
macro_rules! put {
    ($out:expr, $($arguments:tt)*) => {
        std::io::Write::write_fmt(&mut *$out, format_args!($($arguments)*))
            .expect("writing to memory cannot fail")
    };
}
pub(crate) use put;

/// Refuses the names to which an assembler gives a meaning of its own, in quotes or not.
pub fn check_names(module: &Module) -> Result<(), Diagnostic> {
    const NAMES: [&str; 5] = [".", ".text", ".data", ".rodata", ".bss"];
    const PREFIXES: [&str; 4] = [".LBB", ".Lfunc_end", ".Lpost_getpc", "UC_VERSION_"];
    let functions = module.functions.iter().map(|each| (each.name.as_str(), each.location));
    let globals = module.globals.iter().map(|each| (each.name.as_str(), each.location));
    let is_taken =
        |name| NAMES.contains(&name) || PREFIXES.iter().any(|start| name.starts_with(start));
    match functions.chain(globals).find(|&(name, _)| is_taken(name)) {
        Some((name, location)) => Err(Diagnostic::new(
            location,
            format!("{name:?} has a meaning of its own in assembly: rename it, or make an object"),
        )),
        None => Ok(()),
    }
}

/// A symbol, in quotes unless it is a plain identifier.
pub fn symbol(name: &str) -> impl fmt::Display + '_ {
    fmt::from_fn(move |f| {
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
        if is_plain {
            return f.write_str(name);
        }
        f.write_char('"')?;
        for character in name.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                _ if character.is_control() => write!(f, "{}", character.escape_default())?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    })
}

/// Unlike a symbol, a plain name of a section may begin with a dot.
pub fn section_name(name: &str) -> String {
    match name.strip_prefix('.') {
        Some(rest) if symbol(rest).to_string() == rest => name.to_owned(),
        _ => symbol(name).to_string(),
    }
}

/// Text for a comment, which a line break would end.
pub fn comment(text: &str) -> impl fmt::Display + '_ {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|c| f.write_char(if c.is_control() { ' ' } else { c }))
    })
}

/// Where a comment after an instruction or a label starts.
pub const COMMENT_COLUMN: usize = 40;

/// Adds at least one space to the last line.
pub fn pad_to_column(out: &mut Vec<u8>, column: usize) {
    let line = &out[memchr::memrchr(b'\n', out).map_or(0, |newline| newline + 1)..];
    let width = line
        .iter()
        .fold(0, |width: usize, &byte| if byte == b'\t' { (width | 7) + 1 } else { width + 1 });
    out.resize(out.len() + column.saturating_sub(width).max(1), b' ');
}

/// Ends an instruction's line with its bytes. Those that are `unknown` until the end are shown as `A`.
pub fn show_encoding(out: &mut Vec<u8>, bytes: &[u8], unknown: std::ops::Range<usize>) {
    pad_to_column(out, COMMENT_COLUMN);
    out.extend_from_slice(b"; encoding: [");
    for (index, &byte) in bytes.iter().enumerate() {
        let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
        match unknown.contains(&index) {
            true => out.extend_from_slice(b"A,"),
            false => out.extend_from_slice(&[b'0', b'x', digit(byte >> 4), digit(byte & 15), b',']),
        }
    }
    out.pop();
    out.push(b']');
}
