//! Prints [`Code`].

use super::{Originals, write_spill};
use crate::text::line::{Line, Token};
use crate::text::listing::write_successors;
use crate::text::notes::{self};
use crate::text::opcode::usual_order;
use crate::text::operand::{write_fixed, write_symbol};
use crate::text::operation::Operation;
use crate::{BlockId, Code, InstFlags, Link, MachineInst, Order};
use cranelift_entity::EntityRef;
use rgcn_isa::{self as isa, Op, Props};
use std::fmt::{self, Display, Formatter};

impl Code {
    fn line(&self, inst: &isa::Inst, link: Link, number_of: impl Fn(BlockId) -> u32) -> Line {
        let source = |(index, &operand): (usize, &isa::Operand)| match link {
            Link::Symbol(symbol) if operand.is_literal() => write_symbol(self.symbols[symbol]),
            _ if operand.is_null() && inst.op == Op::SWaitcntVscnt => {
                Token { is_undef: true, ..operand.into() }
            }
            _ => write_fixed(inst.op, index, operand, inst.literal),
        };
        let mut sources: Vec<Token> = inst.uses().iter().enumerate().map(source).collect();
        if (inst.op.is(Props::MERGES) || inst.mods.is_dpp())
            && !inst.op.is_vmem()
            && inst.op.has_result(&self.target)
        {
            sources.resize(inst.op.uses().len(), isa::Operand::OFF.into());
            sources.extend(
                inst.defs()
                    .first()
                    .filter(|old| old.is_vgpr() || inst.op.is_salu())
                    .map(|&old| old.into()),
            );
        }
        let results = inst.defs().iter().map(|&result| result.into()).collect();
        let branch_target =
            if let Link::Block(block) = link { Some(number_of(block)) } else { None };
        let mut line = Operation {
            op: inst.op,
            form: inst.form,
            mods: inst.mods,
            results,
            sources,
            branch_target,
        }
        .write(&self.target);
        if inst.op.is(Props::READS_VCC) {
            line.implicit_operands.insert(0, self.target.vcc().into());
        }
        line
    }

    fn write_inst(
        &self,
        f: &mut Formatter,
        inst: &MachineInst,
        number_of: &impl Fn(BlockId) -> u32,
        has_notes: bool,
    ) -> fmt::Result {
        let halves = inst.inst.halves();
        for (index, half) in halves
            .as_ref()
            .map_or(std::slice::from_ref(&inst.inst), |halves| halves)
            .iter()
            .enumerate()
        {
            let mut line = self.line(half, inst.link, number_of);
            if inst.flags.contains(InstFlags::SPILL) {
                line = write_spill(line, half);
            }
            if has_notes {
                let usual = if inst.order == Order::FREE && half.op.format() == isa::Format::Sopp {
                    inst.order
                } else {
                    usual_order(half.op)
                };
                line.notes = notes::of_conduct(inst.order, usual, inst.lanes, inst.flags);
                line.notes.extend((index == 1).then(|| "dual-issued".to_owned()));
            }
            writeln!(f, "    {line}")?;
        }
        Ok(())
    }

    /// The body, with what is unchanged since it was read as it was written.
    pub fn display_with(&self, originals: &Originals) -> impl Display {
        let is_fresh = originals.blocks.len() != self.blocks.len();
        let original =
            move |block: BlockId| originals.blocks.get(block.index()).filter(|_| !is_fresh);
        let number_of = move |block: BlockId| {
            original(block).map_or(block.as_u32(), |original| original.number)
        };
        fmt::from_fn(move |f| {
            if is_fresh {
                writeln!(f, " {}", notes::display(&notes::of_interface(&self.interface)))?;
            }
            for (id, block) in &self.blocks {
                write!(f, "{}", if id.index() > 0 { "  \n" } else { "" })?;
                writeln!(
                    f,
                    "  {}",
                    original(id).map_or(format!("{id}:"), |original| original.label.clone())
                )?;
                let successors = block.edges.succs.iter().map(|&next| number_of(next));
                write_successors(f, successors, is_fresh && id.index() + 1 < self.blocks.len())?;
                let live_ins = original(id).and_then(|original| original.live_ins.as_ref());
                live_ins.iter().try_for_each(|list| writeln!(f, "    {list}"))?;
                write!(
                    f,
                    "{}",
                    if live_ins.is_some() || !block.edges.succs.is_empty() { "  \n" } else { "" }
                )?;
                match original(id) {
                    Some(original) => {
                        self.write_among_originals(f, id, &original.markers, originals, &number_of)?
                    }
                    None => block
                        .insts
                        .iter()
                        .try_for_each(|inst| self.write_inst(f, inst, &number_of, true))?,
                }
            }
            Ok(())
        })
    }

    /// As in LLVM, what a pass has added comes directly before the instruction that needed it.
    fn write_among_originals(
        &self,
        f: &mut Formatter,
        block: BlockId,
        mut markers: &[(u32, String)],
        originals: &Originals,
        number_of: &impl Fn(BlockId) -> u32,
    ) -> fmt::Result {
        let original = |inst: &MachineInst| {
            originals.lines.get(&inst.source).filter(|(_, read)| read.op == inst.inst.op)
        };
        let mut insts = &self.blocks[block].insts[..];
        if block.index() == 0 && self.interface.stage == crate::Stage::Callable {
            let is_entry_wait = |inst: &&MachineInst| {
                original(inst).is_none() && inst.inst.op.name().starts_with("s_wait")
            };
            let waits;
            (waits, insts) = insts.split_at(insts.iter().take_while(is_entry_wait).count());
            waits.iter().try_for_each(|wait| self.write_inst(f, wait, number_of, false))?;
        }
        for run in insts.split_inclusive(|inst| original(inst).is_some()) {
            let last = &run[run.len() - 1];
            let is_passed = |(offset, text): &(u32, String)| match original(last) {
                Some(_) => *offset < last.source,
                None => !text.starts_with("SI_RETURN"),
            };
            let passed;
            (passed, markers) =
                markers.split_at(markers.iter().take_while(|marker| is_passed(marker)).count());
            passed.iter().try_for_each(|(_, text)| writeln!(f, "    {text}"))?;
            for inst in run {
                match original(inst) {
                    Some((text, read)) if *read == inst.inst && !text.contains("_soft") => {
                        writeln!(f, "    {text}")?
                    }
                    _ => self.write_inst(f, inst, number_of, false)?,
                }
            }
        }
        markers.iter().try_for_each(|(_, text)| writeln!(f, "    {text}"))
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.display_with(&Originals::default()).fmt(f)
    }
}
