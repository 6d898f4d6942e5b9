//! What the interpreter works out about a function before it runs it.

use std::cell::OnceCell;

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{
    AddressSpace, CallConv, Effects, EntityRef, Function, Intrinsic, Op, Types, Value,
};

use super::inexact::product_behind;
use super::roles::Roles;
use super::shape::Shapes;
use super::word::Words;

/// The lanes that an instruction is known to run in, beyond those that the control flow selects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Helper lanes may or may not run it.
    Ordinary,
    Helpers,
    WholeQuads,
    WholeWave,
}

pub struct Analysis {
    pub cfg: Cfg,
    pub reach: Vec<Reach>,
    /// For a value that only its own block uses, the last instruction that does.
    pub last_use: Vec<Option<Value>>,
    pub constants: Vec<OnceCell<Words>>,
    pub roles: Roles,
    pub needs_helpers: bool,
    /// Whether it may do something visible other than export and return.
    pub writes_memory: bool,
}

pub fn instructions<'a>(
    function: &'a Function,
    cfg: &'a Cfg,
) -> impl DoubleEndedIterator<Item = Value> + 'a {
    cfg.order().iter().flat_map(|&block| function.insts(block).iter().copied())
}

impl Analysis {
    pub fn new(function: &Function, types: &Types, shapes: &Shapes) -> Analysis {
        let cfg = Cfg::new(function);
        let (reach, needs_helpers) = find_reach(function, &cfg);
        let writes_memory =
            instructions(function, &cfg).any(|value| writes_memory(function, types, value));
        Analysis {
            reach,
            last_use: find_last_uses(function, &cfg),
            constants: vec![OnceCell::new(); function.value_count()],
            roles: Roles::new(function, &cfg, types, shapes),
            needs_helpers: needs_helpers && function.call_conv == CallConv::Pixel,
            writes_memory,
            cfg,
        }
    }
}

fn writes_memory(function: &Function, types: &Types, value: Value) -> bool {
    use Intrinsic::*;
    match function[value].op {
        Op::Store(_) => {
            types.address_space(function.ty(function.operands(value)[0]))
                != Some(AddressSpace::PRIVATE)
        }
        Op::Intrinsic(Kill | WqmDemote | Export | ExportCompr | SWaitcnt | InitExec)
        | Op::Asm(_)
        | Op::Load(_) => false,
        _ => function[value].effects().contains(Effects::WRITES),
    }
}

fn find_last_uses(function: &Function, cfg: &Cfg) -> Vec<Option<Value>> {
    let mut home = vec![None; function.value_count()];
    let mut last_use = vec![None; function.value_count()];
    for &block in cfg.order() {
        for &value in
            function.insts(block).iter().filter(|&&value| !matches!(function[value].op, Op::Phi))
        {
            (home[value.index()], last_use[value.index()]) = (Some(block), Some(value));
        }
    }
    for &block in cfg.order() {
        for &user in function.insts(block) {
            for operand in function.operands(user) {
                let is_local =
                    home[operand.index()] == Some(block) && !matches!(function[user].op, Op::Phi);
                let slot = &mut last_use[operand.index()];
                *slot = slot.and(is_local.then_some(user));
                // A sum that is fused with a product reads that product's factors.
                let product = product_behind(function, *operand)
                    .filter(|_| matches!(function[user].op, Op::Binary(_)));
                for factor in product.iter().flat_map(|found| function.operands(found.0)) {
                    let slot = &mut last_use[factor.index()];
                    *slot = slot.and((home[factor.index()] == Some(block)).then_some(user));
                }
            }
        }
    }
    last_use
}

/// Marks backwards from the operands that must be right in more lanes than the active ones.
fn find_reach(function: &Function, cfg: &Cfg) -> (Vec<Reach>, bool) {
    let mut reach = vec![Reach::Ordinary; function.value_count()];
    let (mut work, mut needs_helpers) = (Vec::new(), false);
    for value in instructions(function, cfg) {
        let wanted = match function[value].op {
            Op::Intrinsic(Intrinsic::Wqm) => Reach::Helpers,
            Op::Image(image) if image.has_implicit_lod() => Reach::Helpers,
            Op::Return if function.attributes.ps_wqm_outputs => Reach::Helpers,
            Op::Intrinsic(Intrinsic::StrictWqm) => Reach::WholeQuads,
            Op::Intrinsic(Intrinsic::StrictWwm) => Reach::WholeWave,
            Op::Intrinsic(Intrinsic::LdsParamLoad) => {
                reach[value.index()] = Reach::WholeQuads;
                continue;
            }
            _ => continue,
        };
        needs_helpers |= wanted == Reach::Helpers;
        work.extend(function.operands(value).iter().map(|&operand| (operand, wanted)));
    }

    while let Some((value, wanted)) = work.pop() {
        let op = function[value].op;
        // Only the lanes that took an edge give a phi a value.
        let stops = wanted > Reach::Helpers
            && matches!(op, Op::Phi | Op::Intrinsic(Intrinsic::StrictWwm | Intrinsic::StrictWqm));
        if !op.is_instruction() || stops || reach[value.index()] >= wanted {
            continue;
        }
        reach[value.index()] = wanted;
        let operands = function.operands(value);
        let skipped = usize::from(
            wanted > Reach::Helpers && matches!(op, Op::Intrinsic(Intrinsic::SetInactive)),
        );
        work.extend(operands[skipped..].iter().map(|&operand| (operand, wanted)));
    }
    (reach, needs_helpers)
}
