//! Writing users' names into assembly, so that they stay names.

use std::fmt::{self, Write};

/// Formats into a byte vector.
macro_rules! put {
    ($out:expr, $($arguments:tt)*) => {
        std::io::Write::write_fmt(&mut *$out, format_args!($($arguments)*))
            .expect("writing to memory cannot fail")
    };
}
pub(crate) use put;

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

/// Text for a comment, which a line break would end.
pub fn comment(text: &str) -> impl fmt::Display + '_ {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|c| f.write_char(if c.is_control() { ' ' } else { c }))
    })
}
