//! Writes a function whose operands have locations, with its edits, as hardware instructions.

mod assembly;
mod moves;

use std::cell::Cell;

use rgcn_frontend::Diagnostic;
use rgcn_isa::{self as isa, Op, Target};
use rgcn_mir::{
    Bank, Block, BlockId, Code, CodeBlock, Function, Inst, InstFlags, Kind, Link, Location,
    MachineInst, Opcode, Operand, OperandFlags, Usage,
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
    /// The longest undefined operands, scalar and vector. They lie in the first registers.
    widest_undefined: Cell<[u16; 2]>,
}

impl<'a> Lowering<'a> {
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
            widest_undefined: Cell::default(),
        };
        for (id, block) in &function.blocks {
            lowering.out = code.new_list();
            lowering.out.reserve(block.insts.len());
            if id == BlockId::from_u32(0) {
                Prologue { function, code, out: &mut lowering.out }.write();
                lowering.keep_inactive_lanes(true);
            }
            lowering.block(block, survey.head(id))?;
            code.blocks.push(CodeBlock {
                insts: std::mem::take(&mut lowering.out),
                edges: block.wave.clone(),
                loop_depth: block.loop_depth,
                origin: block.origin,
            });
        }
        let [sgprs, vgprs] = lowering.widest_undefined.get();
        (code.usage.sgprs, code.usage.vgprs) =
            (code.usage.sgprs.max(sgprs), code.usage.vgprs.max(vgprs));
        Ok(())
    }

    fn block(&mut self, block: &Block, head: Position) -> Result<(), Diagnostic> {
        self.half_move = None;
        let epilogue_at = crate::callee::returns(self.function, block)
            .then_some(head + block.insts.len() as Position);
        for (inst, position) in block.insts.iter().zip(head + 1..) {
            self.edits_through(position, Some(inst));
            if epilogue_at == Some(position) {
                self.keep_inactive_lanes(false);
            }
            match inst.opcode {
                Opcode::Hardware(op) => self.hardware(op, inst),
                Opcode::Assembly(index) => {
                    self.assembly(&self.function.assembly[usize::from(index)], inst)?
                }
                _ => {}
            }
        }
        if let [taken, _] = block.wave.succs[..] {
            self.out.last_mut().expect("a conditional branch").link = Link::Block(taken);
        }
        self.edits_through(head + 1 + block.insts.len() as Position, None);
        Ok(())
    }

    #[inline]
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

    #[inline]
    fn hardware(&mut self, op: Op, inst: &Inst) {
        let mut lowered = MachineInst {
            inst: isa::Inst::bare(op, inst.mods),
            link: Link::None,
            source: inst.source,
            order: inst.order,
            lanes: inst.lanes,
            flags: inst.flags,
        };
        let operands = &self.function.operands[inst.first_operand as usize..inst.use_range().end];
        let (defs, uses) = operands.split_at(inst.def_count.into());
        let is_listed = |group: &&[Operand]| !group[0].has(OperandFlags::IMPLICIT);
        for group in Operand::groups(defs).filter(is_listed) {
            let result = self.operand(group, operands, &mut lowered);
            lowered.inst.push_def(result);
        }
        for group in Operand::groups(uses).filter(is_listed).take(op.max_uses()) {
            let source = self.operand(group, operands, &mut lowered);
            lowered.inst.push_use(source);
        }
        // An indexed move is given the whole range that it may reach, and names only its start.
        match op {
            Op::VMovrelsB32 => lowered.inst.uses_mut()[0] = lowered.inst.src(0).dword(0),
            Op::VMovreldB32 => lowered.inst.defs_mut()[0] = lowered.inst.def(0).dword(0),
            _ => return self.out.push(lowered),
        }
        self.indexed_move(lowered);
    }

    /// gfx9 has no indexed moves, but a mode that adds `m0` to a register of any instruction.
    #[cold]
    fn indexed_move(&mut self, indexed: MachineInst) {
        const INDEXES_SOURCE: u16 = 1;
        const INDEXES_RESULT: u16 = 8;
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

    #[inline(always)]
    fn operand(
        &self,
        group: &[Operand],
        others: &[Operand],
        inst: &mut MachineInst,
    ) -> isa::Operand {
        match group[0].as_reg() {
            Some(_) => isa::Operand::at(group[0].location.0.into(), group.len() as u32),
            None => self.unallocated(group[0], group.len(), others, inst),
        }
    }

    /// An operand that does not begin with a virtual register.
    #[inline]
    fn unallocated(
        &self,
        operand: Operand,
        dwords: usize,
        others: &[Operand],
        inst: &mut MachineInst,
    ) -> isa::Operand {
        match operand.kind() {
            Kind::Literal(bits) => {
                inst.inst.literal = bits;
                isa::Operand::LITERAL
            }
            Kind::Symbol(symbol) => {
                inst.link = Link::Symbol(symbol);
                isa::Operand::LITERAL
            }
            Kind::Fixed(fixed) => fixed,
            Kind::Reserved(which) => {
                self.budget.reserved[which as usize].expect("it was asked for")
            }
            Kind::Undef(bank) if operand.location == Location::NONE => {
                let operand = undefined(bank, dwords, others);
                self.widest_undefined.update(|mut widest| {
                    let width = &mut widest[usize::from(operand.is_vgpr())];
                    *width = (*width).max(dwords as u16);
                    widest
                });
                operand
            }
            Kind::Reg(_) | Kind::Undef(_) => {
                isa::Operand::at(operand.location.0.into(), dwords as u32)
            }
        }
    }
}

/// Any register will do, but one that the instruction reads anyway needs no wait.
fn undefined(bank: Bank, dwords: usize, others: &[Operand]) -> isa::Operand {
    let is_vgpr = bank != Bank::Scalar;
    let mut read =
        others.iter().rev().filter(|other| other.as_reg().is_some()).map(|other| other.location);
    let neighbour = read.find(|location| dwords == 1 && location.is_vgpr() == is_vgpr);
    let first = neighbour.unwrap_or(if is_vgpr { Location::vgpr(0) } else { Location::sgpr(0) });
    isa::Operand::at(first.0.into(), dwords as u32)
}
