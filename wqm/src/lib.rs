//! All that decides `exec`: branch masks, kill and demote, whole quad and whole wave modes.
//!
//! [`Masks::lower`] runs before allocation and builds the wave's graph. [`switch_modes`] and
//! [`Tidier::tidy`] run after it, so that no copy or reload can land on the wrong side of a switch.

mod alone;
mod arrival;
mod kill;
mod masks;
mod modes;
mod tidy;
mod variables;

pub use alone::{switch_modes_alone, tidy_alone};
pub use masks::Masks;
pub use modes::{QuadRegion, switch_modes};
pub use tidy::Tidier;
