//! Infers where flat pointers point, so that their accesses can use that space's instructions.
//!
//! Each flat pointer whose space is known gets a twin in that space. Accesses use the twin, and
//! whatever needs the flat value still has it.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{AddressSpace, CallConv, CastOp, EntityRef, Function, Op, Type, Types, Value};

use crate::edit::{Editor, List};
use crate::rewrite::{self, Fate};
use crate::tidy;

const FLAT: Type = Type::pointer(AddressSpace::FLAT);

/// The space of each flat pointer. `None` is open to any, and flat is unknown.
struct Spaces(Vec<Option<AddressSpace>>);

/// Tells whether anything changed.
pub fn infer(editor: &mut Editor, cfg: &Cfg) -> bool {
    let spaces = Spaces::solve(editor, editor.types, cfg);
    let mut insts = cfg.order().iter().flat_map(|&block| editor.insts(block));
    if !insts.any(|&inst| spaces.operands_to_replace(editor, editor.types, inst) != 0) {
        return false;
    }
    let mut twins = Twins { values: vec![None; editor.value_count()], phis: Vec::new() };
    let mut has_begun = false;
    rewrite::all(editor, cfg, |editor, inst| {
        if !std::mem::replace(&mut has_begun, true) {
            twins.add_for_arguments(editor, &spaces);
        }
        let replaced = spaces.operands_to_replace(editor, editor.types, inst);
        for index in (0..2).filter(|index| replaced >> index & 1 != 0) {
            let twin = twins.values[editor.operands(inst)[index].index()].expect("it dominates");
            if let Op::Cast(_) = editor[inst].op {
                return Fate::Become(twin);
            }
            editor.operands_mut(inst)[index] = twin;
        }
        if let Some(space) = spaces.known(inst) {
            twins.add(editor, inst, Type::pointer(space));
        }
        Fate::Keep
    });
    for (phi, twin) in std::mem::take(&mut twins.phis) {
        twins.translate_operands(editor, phi, twin);
    }
    tidy::remove_dead_code(editor, cfg);
    true
}

impl Spaces {
    fn solve(function: &Function, types: &Types, cfg: &Cfg) -> Self {
        let initial = |value: Value| match function[value].op {
            _ if function.ty(value) != FLAT => Some(AddressSpace::FLAT),
            Op::Argument(_) if function.call_conv == CallConv::Kernel => {
                let is_address_of_argument = function.params[value.index()].pointee.is_some();
                Some(if is_address_of_argument { AddressSpace::FLAT } else { AddressSpace::GLOBAL })
            }
            Op::Cast(CastOp::AddrSpaceCast) => {
                let space = types.address_space(function.ty(function.operands(value)[0]));
                use AddressSpace as S;
                Some(
                    space
                        .filter(|s| matches!(*s, S::GLOBAL | S::LOCAL | S::CONSTANT | S::PRIVATE))
                        .unwrap_or(S::FLAT),
                )
            }
            Op::Undef | Op::Poison | Op::Gep | Op::Phi | Op::Select | Op::Cast(CastOp::Bitcast) => {
                None
            }
            _ => Some(AddressSpace::FLAT),
        };
        let mut spaces: Vec<_> = function.values().map(initial).collect();
        let insts = cfg.order().iter().flat_map(|&block| function.insts(block));
        let derived: Vec<Value> =
            insts.copied().filter(|inst| spaces[inst.index()].is_none()).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &value in &derived {
                let pointers = function
                    .operands(value)
                    .iter()
                    .filter(|&&operand| function.ty(operand) == FLAT);
                let sources = pointers.filter_map(|operand| spaces[operand.index()]);
                let space = sources.reduce(|a, b| if a == b { a } else { AddressSpace::FLAT });
                changed |= std::mem::replace(&mut spaces[value.index()], space) != space;
            }
        }
        Self(spaces)
    }

    fn known(&self, value: Value) -> Option<AddressSpace> {
        self.0.get(value.index()).copied().flatten().filter(|&space| space != AddressSpace::FLAT)
    }

    /// A bit for each operand that should be its twin.
    fn operands_to_replace(&self, function: &Function, types: &Types, inst: Value) -> u32 {
        let space = |index: usize| self.known(function.operands(inst)[index]);
        match function[inst].op {
            Op::Load(_) => space(0).is_some().into(),
            Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(_) => {
                space(0).is_some_and(|space| space != AddressSpace::CONSTANT).into()
            }
            Op::Cast(CastOp::AddrSpaceCast) => {
                let is_twin = matches!(function[function.operands(inst)[0]].op, Op::Argument(_));
                (!is_twin
                    && space(0).is_some()
                    && space(0) == types.address_space(function.ty(inst)))
                .into()
            }
            Op::ICmp(_) if space(0).is_some() && space(0) == space(1) => 0b11,
            _ => 0,
        }
    }
}

struct Twins {
    values: Vec<Option<Value>>,
    /// Phis and their twins, whose inputs are filled in last.
    phis: Vec<(Value, Value)>,
}

impl Twins {
    fn add_for_arguments(&mut self, editor: &mut Editor, spaces: &Spaces) {
        for argument in (0..editor.params.len()).map(Value::new) {
            if let Some(space) = spaces.known(argument) {
                let twin = editor.cast(CastOp::AddrSpaceCast, argument, Type::pointer(space));
                self.values[argument.index()] = Some(twin);
            }
        }
    }

    fn add(&mut self, editor: &mut Editor, inst: Value, ty: Type) {
        if editor[inst].op == Op::Cast(CastOp::AddrSpaceCast) {
            self.values[inst.index()] = Some(editor.operands(inst)[0]);
            return;
        }
        let twin = editor.duplicate(inst);
        editor[twin].ty = ty;
        editor.keep(twin);
        self.values[inst.index()] = Some(twin);
        match editor[inst].op {
            Op::Phi => self.phis.push((inst, twin)),
            _ => self.translate_operands(editor, inst, twin),
        }
    }

    fn translate_operands(&self, editor: &mut Editor, original: Value, twin: Value) {
        let ty = editor.ty(twin);
        for (index, operand) in List::from_slice(editor.operands(original)).into_iter().enumerate()
        {
            if editor.ty(operand) == FLAT {
                // A pointer of no space comes from poison alone.
                let translated = self.values[operand.index()].unwrap_or_else(|| editor.poison(ty));
                editor.operands_mut(twin)[index] = translated;
            }
        }
    }
}
