//! Encodes a function, and relaxes the branches that the encoding cannot express.

use std::ops::Range;

use rgcn_frontend::{Diagnostic, EntityRef, Location};
use rgcn_isa::Generation::{Gfx10, Gfx11, Gfx12};
use rgcn_isa::{Inst, Mods, Op, Operand, Props, Target};
use rgcn_mir::{BlockId, Code, Link, MachineInst, Relocation, SymbolUse};

/// A literal for the loader to fill in. The addend is complete.
#[derive(Clone, Copy)]
pub struct Fixup {
    pub offset: u32,
    pub symbol: SymbolUse,
}

/// An instruction that refers to a block: a branch, or the addition of a long one.
#[derive(Clone, Copy)]
struct Reference {
    block: BlockId,
    index: usize,
    target: BlockId,
    /// Where the distance goes.
    offset: u32,
    /// Where the distance is measured from.
    base: u32,
    is_branch: bool,
}

/// The bytes of the function that was encoded last.
#[derive(Default)]
pub struct Layout {
    pub bytes: Vec<u8>,
    /// The offset of the end of each instruction.
    ends: Vec<u32>,
    block_offsets: Vec<u32>,
    pub is_branch_target: Vec<bool>,
    pub fixups: Vec<Fixup>,
    references: Vec<Reference>,
}

impl Layout {
    pub fn encode(&mut self, code: &mut Code) -> Result<(), Diagnostic> {
        self.place(code)?;
        while self.relax(code)? {
            self.place(code)?;
        }
        self.is_branch_target.clear();
        self.is_branch_target.resize(code.blocks.len(), false);
        for reference in &self.references {
            self.is_branch_target[reference.target.index()] = true;
            let distance = self.distance(reference);
            let field = &mut self.bytes[reference.offset as usize..];
            if reference.is_branch {
                field[..2].copy_from_slice(&((distance / 4) as i16).to_le_bytes());
            } else {
                field[..4].copy_from_slice(&(distance as i32).to_le_bytes());
            }
        }
        Ok(())
    }

    pub fn instruction_count(&self) -> usize {
        self.ends.len()
    }

    /// Where the instruction of this index lies in [`Self::bytes`].
    pub fn extent(&self, index: usize) -> Range<usize> {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[index] as usize
    }

    fn distance(&self, reference: &Reference) -> i64 {
        i64::from(self.block_offsets[reference.target.index()]) - i64::from(reference.base)
    }

    /// Encodes everything but the distances to blocks.
    fn place(&mut self, code: &Code) -> Result<(), Diagnostic> {
        self.bytes.clear();
        self.ends.clear();
        self.block_offsets.clear();
        self.fixups.clear();
        self.references.clear();
        let mut program_counter = 0;
        for (block, contents) in &code.blocks {
            self.block_offsets.push(self.bytes.len() as u32);
            for (index, machine) in contents.insts.iter().enumerate() {
                if let Err(reason) = machine.inst.encode(&code.target, &mut self.bytes) {
                    let (text, cpu) = (machine.inst.to_text(&code.target), code.target.name());
                    let message = format!("`{text}` cannot be encoded for {cpu}: {reason}");
                    return Err(Diagnostic::new(Location(machine.source), message));
                }
                let end = self.bytes.len() as u32;
                self.ends.push(end);
                let offset = end - 4;
                match machine.link {
                    Link::None if machine.inst.op == Op::SGetpcB64 => program_counter = end,
                    Link::None => {}
                    Link::Block(target) => {
                        let is_branch = machine.inst.op.props().contains(Props::BRANCH);
                        let base = if is_branch { end } else { program_counter };
                        let reference = Reference { block, index, target, offset, base, is_branch };
                        self.references.push(reference);
                    }
                    Link::Symbol(id) => {
                        let mut symbol = code.symbols[id];
                        if is_relative(symbol.relocation) {
                            symbol.addend += (offset - program_counter) as i32;
                        }
                        self.bytes[offset as usize..].fill(0);
                        self.fixups.push(Fixup { offset, symbol });
                    }
                }
            }
        }
        Ok(())
    }

    /// Rewrites the branches that do not work as they lie, and tells whether there were any.
    /// Code only grows, so this ends.
    fn relax(&self, code: &mut Code) -> Result<bool, Diagnostic> {
        let mut changed = false;
        for branch in self.references.iter().rev().filter(|reference| reference.is_branch) {
            let dwords = self.distance(branch) / 4;
            let insts = &mut code.blocks[branch.block].insts;
            if code.target.is_broken_branch_offset(dwords) {
                insts.insert(branch.index + 1, Inst::with_imm(Op::SNop, 0).into());
            } else if i16::try_from(dwords).is_err() {
                let no_room =
                    || Diagnostic::new(Location::NONE, "no SGPRs are left for a long branch");
                let pair = code.long_branch_sgprs.ok_or_else(no_room)?;
                let long = long_branch(&code.target, insts[branch.index], pair, dwords < 0);
                insts.splice(branch.index..=branch.index, long);
                code.usage.sgprs = code.usage.sgprs.max(pair.indices().end as u16);
            } else {
                continue;
            }
            changed = true;
        }
        Ok(changed)
    }
}

fn is_relative(relocation: Relocation) -> bool {
    use Relocation::*;
    matches!(relocation, Rel32Lo | Rel32Hi | GotPcRel32Lo | GotPcRel32Hi)
}

/// A jump through `pair`, with the opposite branch over it if the original has a condition.
fn long_branch(
    target: &Target,
    branch: MachineInst,
    pair: Operand,
    is_backward: bool,
) -> Vec<MachineInst> {
    /// Waits for every dependency, since the hazards were fixed before this code came.
    const SETTLE: u16 = 0;
    let (low, high) = (pair.dword(0), pair.dword(1));
    let scalar = |op, defs: &[Operand], uses: &[Operand]| Inst::new(op, defs, uses, Mods::None);
    let settle = |since| target.since(since).then(|| Inst::with_imm(Op::SWaitcntDepctr, SETTLE));
    let sign = Operand::int(-i64::from(is_backward)).expect("0 and -1 are inline");
    let steps = [
        settle(Gfx10),
        Some(scalar(Op::SGetpcB64, &[pair], &[])),
        settle(Gfx11),
        target.since(Gfx12).then(|| scalar(Op::SSextI32I16, &[high], &[high])),
        Some(scalar(Op::SAddU32, &[low], &[low, Operand::LITERAL]).with_literal(1 << 20)),
        settle(Gfx12),
        Some(scalar(Op::SAddcU32, &[high], &[high, sign])),
        settle(Gfx11),
        Some(scalar(Op::SSetpcB64, &[], &[pair])),
    ];
    let dwords: u32 = steps.iter().flatten().map(|inst| inst.size(target) / 4).sum();
    let skip = branch.inst.op.opposite_branch().map(|op| Inst::with_imm(op, dwords as u16));
    let link = |inst: Inst| if inst.op == Op::SAddU32 { branch.link } else { Link::None };
    let all = skip.into_iter().chain(steps.into_iter().flatten());
    all.map(|inst| MachineInst { inst, link: link(inst), ..branch }).collect()
}
