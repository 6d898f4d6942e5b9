//! Writes a function whose operands have locations, with its edits, as hardware instructions.

mod assembly;
mod moves;
mod operands;

use rgcn_frontend::Diagnostic;
use rgcn_isa::{self as isa, Op, Target};
use rgcn_mir::{
    Block, BlockId, Code, CodeBlock, Function, Inst, InstFlags, Link, MachineInst, Opcode, Usage,
};

use crate::budget::Budget;
use crate::edit::Edit;
use crate::frame::Frame;
use crate::scratch::{self, Prologue};
use crate::survey::Survey;
use crate::value::Position;

pub struct Lowering<'a> {
    function: &'a Function,
    target: Target,
    frame: &'a Frame,
    budget: &'a Budget,
    /// Those not yet written.
    edits: &'a [Edit],
    out: Vec<MachineInst>,
    /// The latest scalar move, which the next may join.
    half_move: Option<moves::HalfMove>,
    unallocated: operands::Unallocated,
}

impl<'a> Lowering<'a> {
    #[inline(never)]
    pub fn run(
        function: &'a Function,
        survey: &Survey,
        edits: &'a [Edit],
        frame: &'a Frame,
        budget: &'a Budget,
        code: &mut Code,
    ) -> Result<(), Diagnostic> {
        code.reset(function.target);
        code.interface.clone_from(&function.interface);
        code.symbols.clone_from(&function.symbols);
        code.reserved = budget.reserved;
        code.long_branch_sgprs =
            frame.may_branch_far.then(|| isa::Operand::sgpr(frame.spare_sgpr.into(), 2));
        code.usage = Usage {
            sgprs: frame.sgprs,
            vgprs: frame.vgprs,
            uses_vcc: frame.uses_vcc,
            uses_flat_scratch: scratch::needs_flat_scratch(function),
            scratch_bytes: frame.scratch_bytes,
            spilled_sgprs: frame.spilled_sgprs,
            spilled_vgprs: frame.spilled_vgprs,
        };

        let mut lowering = Self {
            function,
            target: function.target,
            frame,
            budget,
            edits,
            out: Vec::new(),
            half_move: None,
            unallocated: operands::Unallocated {
                reserved: budget.reserved,
                widest_undefined: Default::default(),
            },
        };
        for (id, block) in &function.blocks {
            // Waits, hints and copies add to it.
            lowering.out = code.lists.take(block.insts.len() + block.insts.len() / 4);
            if id == BlockId::from_u32(0) {
                Prologue { function, code, out: &mut lowering.out }.write();
                lowering.keep_inactive_lanes(true);
            }
            lowering.block(block, survey.head(id), &mut code.assembly);
            code.blocks.push(CodeBlock {
                insts: std::mem::take(&mut lowering.out),
                edges: block.wave.clone(),
                loop_depth: block.loop_depth,
                origin: block.origin,
            });
        }
        let [sgprs, vgprs] = lowering.unallocated.widest_undefined.get();
        (code.usage.sgprs, code.usage.vgprs) =
            (code.usage.sgprs.max(sgprs), code.usage.vgprs.max(vgprs));
        Ok(())
    }

    #[inline(never)]
    fn block(&mut self, block: &Block, head: Position, texts: &mut Vec<String>) {
        self.half_move = None;
        let epilogue_at = crate::callee::returns(self.function, block)
            .then_some(head + block.insts.len() as Position);
        for (inst, position) in block.insts.iter().zip(head + 1..) {
            if self.edits.first().is_some_and(|edit| edit.position <= position) {
                self.edits_through(position, Some(inst));
            }
            if epilogue_at == Some(position) {
                self.keep_inactive_lanes(false);
            }
            match inst.opcode {
                Opcode::Hardware(op) => self.hardware(op, inst),
                Opcode::Assembly(index) => {
                    self.assembly(&self.function.assembly[usize::from(index)], inst, texts)
                }
                _ => {}
            }
        }
        if let [taken, _] = block.wave.succs[..] {
            self.out.last_mut().expect("a conditional branch").link = Link::Block(taken);
        }
        self.edits_through(head + 1 + block.insts.len() as Position, None);
    }

    #[inline(never)]
    fn edits_through(&mut self, position: Position, next: Option<&Inst>) {
        while let [edit, rest @ ..] = self.edits
            && edit.position <= position
        {
            self.edits = rest;
            let start = self.out.len();
            self.step(edit, next);
            for added in &mut self.out[start..] {
                added.lanes = edit.lanes;
                if let Some(next) = next {
                    added.source = next.source;
                    added.flags |= next.flags & InstFlags::GLUED;
                }
            }
        }
    }

    #[inline(always)]
    fn hardware(&mut self, op: Op, inst: &Inst) {
        let lowered = self.out.push_mut(MachineInst {
            inst: isa::Inst::bare(op, inst.mods),
            link: Link::None,
            source: inst.source,
            order: inst.order,
            lanes: inst.lanes,
            flags: inst.flags,
        });
        let operands = &self.function.operands[inst.first_operand as usize..inst.use_range().end];
        let (defs, uses) = operands.split_at(inst.def_count.into());
        self.unallocated.add_all(defs, operands, lowered, isa::Inst::MAX_OPERANDS);
        lowered.inst.end_defs();
        self.unallocated.add_all(
            uses,
            operands,
            lowered,
            lowered.inst.operand_count() + op.max_uses(),
        );
        if matches!(op, Op::VMovrelsB32 | Op::VMovreldB32) {
            self.indexed_move();
        }
    }

    /// Finishes the last instruction, which was given the whole range that it may reach and names
    /// only its start. gfx9 has no indexed moves, but a mode that adds `m0` to a register.
    #[cold]
    fn indexed_move(&mut self) {
        const INDEXES_SOURCE: u16 = 1;
        const INDEXES_RESULT: u16 = 8;
        let mut indexed = self.out.pop().expect("it has just been added");
        match indexed.inst.op {
            Op::VMovrelsB32 => indexed.inst.uses_mut()[0] = indexed.inst.src(0).dword(0),
            _ => indexed.inst.defs_mut()[0] = indexed.inst.def(0).dword(0),
        }
        let inst = indexed.inst;
        if self.function.target.has(inst.op) {
            return self.out.push(indexed);
        }
        let mode = if inst.op == Op::VMovrelsB32 { INDEXES_SOURCE } else { INDEXES_RESULT };
        let insts = [
            isa::Inst::new(Op::SSetGprIdxOn, &[], &[isa::Operand::M0], isa::Mods::Imm(mode)),
            isa::Inst::new(Op::VMovB32, inst.defs(), inst.uses(), isa::Mods::None),
            isa::Inst::bare(Op::SSetGprIdxOff, isa::Mods::None),
        ];
        self.out.extend(insts.map(|inst| MachineInst { inst, ..indexed }));
    }
}
