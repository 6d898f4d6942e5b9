//! A [`Function`](crate::Function) as text, and back.

mod read;
mod write;

use crate::Reserved;

const RESERVED_NAMES: [&str; Reserved::ALL.len()] =
    ["$live_mask", "$saved_exec", "$private_rsrc_reg"];
