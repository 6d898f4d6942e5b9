//! The text form of the machine IR: a subset of LLVM's MIR syntax.
//!
//! | Module | Converts between |
//! |---|---|
//! | `listing`, `line` | text and [`Listing`]s of [`Line`](line::Line)s |
//! | `opcode`, `register`, `operand` | LLVM's names and numbers and rgcn's |
//! | `layout`, `modifier` | LLVM's order of operands and rgcn's, for each format |
//! | `operation` | lines and operations |
//! | `code` | listings and [`Code`](crate::Code) |
//! | `function` | listings and [`Function`](crate::Function)s |
//!
//! What LLVM's syntax has no place for is in comments that begin `; rgcn:`.

mod code;
mod function;
mod layout;
mod line;
mod listing;
mod modifier;
mod notes;
mod opcode;
mod operand;
mod operation;
mod register;

pub use code::Originals;
pub use listing::{Listing, parse};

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
