//! Gives each loop one way in and one way round.

use rgcn_frontend::EntityRef;
use rgcn_frontend::cfg::{Cfg, LoopId};

use crate::edit::{Editor, List};

/// Tells whether it added a block.
pub fn add_preheaders_and_latches(editor: &mut Editor, cfg: &Cfg) -> bool {
    let count = editor.block_count();
    for id in (0..cfg.loops().len()).map(LoopId::new) {
        let header = cfg[id].header;
        let (latches, entries): (List<_>, List<_>) = cfg
            .predecessors(header)
            .iter()
            .copied()
            .partition(|&block| cfg.loop_contains(id, block));
        if !matches!(entries[..], [only] if editor.successors(only).len() == 1) {
            editor.funnel(header, &entries, "preheader");
        }
        if !matches!(latches[..], [only] if cfg.loop_of(only) == Some(id)) {
            editor.funnel(header, &latches, "latch");
        }
    }
    editor.block_count() != count
}
