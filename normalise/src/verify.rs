//! Checks what the crate promises. A failure is a bug in rgcn.

use rgcn_frontend::cfg::{Cfg, LoopId};
use rgcn_frontend::{Checker, EntityRef, Function, Module, Op};

pub fn assert_normal(module: &Module, function: &Function, cfg: &Cfg) {
    if let Err(error) = Checker::default().check_function(module, function) {
        panic!("normalising broke `{}` at byte {}: {error}", function.name, error.location().0);
    }
    assert!(cfg.is_reducible());
    for &block in cfg.order() {
        let (terminator, successors) = (function.terminator(block), function.successors(block));
        match function[terminator].op {
            Op::Jump => {}
            Op::Branch => {
                assert_ne!(successors[0], successors[1]);
                assert!(!function[function.operands(terminator)[0]].op.is_constant());
            }
            op => assert_eq!((op, cfg.order().last()), (Op::Return, Some(&block))),
        }
        for &next in successors {
            let is_latch = |id| cfg.loop_blocks(id).last() == Some(&block);
            let goes_round = cfg.loop_headed_by(next).is_some_and(is_latch);
            assert!(goes_round || cfg.position(next) > cfg.position(block));
        }
        for &phi in function.phis(block) {
            assert_eq!(function.operands(phi).len(), cfg.predecessors(block).len());
        }
    }
    for id in (0..cfg.loops().len()).map(LoopId::new) {
        let &[preheader, latch] = cfg.predecessors(cfg[id].header) else {
            panic!("a loop header has two predecessors");
        };
        assert_eq!(function.successors(preheader).len(), 1);
        assert_eq!(cfg.loop_of(latch), Some(id));
    }
}
