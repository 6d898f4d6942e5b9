//! The text form of the machine IR: a subset of LLVM's MIR syntax.
//!
//! | Module | Converts between |
//! |---|---|
//! | `syntax` | text and [`Listing`]s of [`Line`](syntax::Line)s |
//! | `layout` | LLVM's order of operands and rgcn's, for each format |
//! | `opcode` | lines and operations |
//! | `physical` | listings and [`Code`](crate::Code) |
//! | `read`, `write` | listings and [`Function`](crate::Function)s |
//!
//! What LLVM's syntax has no place for is in comments that begin `; rgcn:`.

mod layout;
mod notes;
mod opcode;
mod physical;
mod read;
mod register;
mod syntax;
mod write;

pub use physical::Originals;
pub use syntax::{Listing, parse};

use rgcn_frontend::{Diagnostic, Location};

type Read<T> = Result<T, Diagnostic>;

fn error(offset: u32, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Location(offset), message)
}

/// Wraps a function's body, as [`Function`](crate::Function) or [`Code`](crate::Code) displays it,
/// in a YAML document.
pub fn document(name: &str, body: impl std::fmt::Display) -> String {
    let is_plain = !name.is_empty()
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte));
    let name = if is_plain {
        name.to_owned()
    } else {
        format!("'{}'", name.escape_default().to_string().replace("\\'", "''"))
    };
    format!("---\nname:            {name}\nbody:             |\n{body}...\n")
}
