//! [`Code`] as text, and back.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use cranelift_entity::{EntityRef, PrimaryMap};
use rgcn_isa::{self as isa, Mods, Op, Props, Target};

use super::notes::{self, Notes};
use super::opcode::{Operation, is_marker, read_constant, unsupported, usual_order, write_fixed};
use super::syntax::{Line, Listing, Term, Token};
use super::{Read, error};
use crate::{
    Bank, BlockId, Code, CodeBlock, InstFlags, Link, MachineInst, Order, Relocation, SymbolId,
    SymbolUse,
};

const RELOCATIONS: [(Relocation, &str); 8] = [
    (Relocation::Abs32Lo, "abs32-lo"),
    (Relocation::Abs32Hi, "abs32-hi"),
    (Relocation::Rel32Lo, "rel32-lo"),
    (Relocation::Rel32Hi, "rel32-hi"),
    (Relocation::GotPcRel32Lo, "gotprel32-lo"),
    (Relocation::GotPcRel32Hi, "gotprel32-hi"),
    (Relocation::ScratchWord0, "scratch-word0"),
    (Relocation::ScratchWord1, "scratch-word1"),
];

/// Globals go by their numbers, since machine code does not know their names.
pub fn write_symbol(symbol: SymbolUse) -> Token {
    let (_, flag) = RELOCATIONS
        .iter()
        .find(|(relocation, _)| *relocation == symbol.relocation)
        .expect("all are listed");
    Term::Other(format!(
        "target-flags(amdgpu-{flag}) @{} + {}",
        symbol.global.unwrap_or(0),
        symbol.addend
    ))
    .into()
}

pub fn read_symbol(text: &str, symbols: &mut PrimaryMap<SymbolId, SymbolUse>) -> Option<SymbolId> {
    let (flag, rest) = text.strip_prefix("target-flags(amdgpu-")?.split_once(") @")?;
    let &(relocation, _) = RELOCATIONS.iter().find(|(_, name)| *name == flag)?;
    let (name, addend) = rest.split_once(" + ").unwrap_or((rest, "0"));
    let global = (!flag.starts_with("scratch")).then(|| name.parse().unwrap_or(0));
    Some(symbols.push(SymbolUse { global, relocation, addend: addend.parse().ok()? }))
}

/// The text that code was read from, so that what a pass leaves alone is printed as it was written.
#[derive(Default)]
pub struct Originals {
    /// By source offset: an instruction's text, and what that was read as.
    lines: HashMap<u32, (String, isa::Inst)>,
    blocks: Vec<OriginalBlock>,
}

struct OriginalBlock {
    number: u32,
    label: String,
    live_ins: Option<String>,
    /// The lines that are no instructions, with their offsets.
    markers: Vec<(u32, String)>,
}

struct Reader<'a> {
    code: &'a mut Code,
    /// Stand-ins for the virtual registers that some tests use where any register will do.
    stand_ins: HashMap<String, isa::Operand>,
    next_stand_in: [u32; 2],
}

impl Listing {
    /// Reads a function whose registers are physical.
    pub fn to_code(&self, target: Target) -> Read<(Code, Originals)> {
        let mut code = Code::new(target);
        code.interface = Notes(&self.notes, self.offset).interface(self.stage)?;
        let (indices, successors) = (self.block_indices()?, self.successors()?);
        let mut originals = Originals::default();
        let mut reader =
            Reader { code: &mut code, stand_ins: HashMap::new(), next_stand_in: [64, 128] };

        for listed in &self.blocks {
            let (mut block, mut markers) = (CodeBlock::default(), Vec::new());
            for line in &listed.lines {
                reader.code.interface.returns_values |= line.opcode == "SI_RETURN_TO_EPILOG";
                if is_marker(line) || line.opcode == "SI_RETURN_TO_EPILOG" {
                    markers.push((line.offset, line.text.clone()));
                    continue;
                }
                let inst = reader.inst(line, &indices)?;
                originals.lines.insert(line.offset, (line.text.clone(), inst.inst));
                block.insts.push(inst);
            }
            let (label, live_ins) = (listed.label.clone(), listed.live_ins.clone());
            originals.blocks.push(OriginalBlock {
                number: listed.number,
                label,
                live_ins,
                markers,
            });
            reader.code.blocks.push(block);
        }
        for (from, list) in code.blocks.keys().zip(successors) {
            for to in list.into_iter().map(BlockId::new) {
                code.blocks[from].edges.succs.push(to);
                code.blocks[to].edges.preds.push(from);
            }
        }
        Ok((code, originals))
    }
}

impl Reader<'_> {
    fn inst(&mut self, line: &Line, blocks: &HashMap<u32, usize>) -> Read<MachineInst> {
        let target = self.code.target;
        let operation = match Operation::read(line, &target)? {
            Some(operation) => operation,
            None => self.expand(line)?,
        };
        let op = operation.op;
        let mut inst = MachineInst::from(isa::Inst::bare(op, operation.mods));
        inst.inst.form = operation.form;
        for result in operation.results.iter().take(2) {
            inst.inst.push_def(self.register(result, line)?);
        }
        for (index, source) in operation
            .sources
            .iter()
            .take(op.max_uses().min(isa::Inst::MAX_OPERANDS - 2))
            .enumerate()
        {
            let operand = match &source.term {
                Term::Number(number) => {
                    read_constant(op, index, *number, &target).unwrap_or_else(|literal| {
                        inst.inst.literal = literal;
                        isa::Operand::LITERAL
                    })
                }
                Term::Other(text)
                    if let Some(symbol) = read_symbol(text, &mut self.code.symbols) =>
                {
                    inst.link = Link::Symbol(symbol);
                    isa::Operand::LITERAL
                }
                _ => self.register(source, line)?,
            };
            inst.inst.push_use(operand);
        }

        if let Some(&index) = operation.branch_target.and_then(|number| blocks.get(&number)) {
            inst.link = Link::Block(BlockId::new(index));
        }
        (inst.order, inst.lanes, inst.flags) =
            Notes(&line.notes, line.offset).conduct(usual_order(op))?;
        if line.opcode.ends_with("_soft") {
            inst.flags |= InstFlags::SOFT_WAIT;
        }
        inst.source = line.offset;
        Ok(inst)
    }

    /// The hardware instruction that a pseudo-instruction stands for.
    fn expand(&self, line: &Line) -> Read<Operation> {
        let first = || line.operands.iter().take(1).cloned().collect();
        let (op, sources) = match line.opcode.as_str() {
            "SI_RETURN" => (Op::SSetpcB64, vec![crate::Callee::RETURN_ADDRESS.into()]),
            "SI_TCRETURN" => (Op::SSetpcB64, first()),
            "SI_CALL" => (Op::SSwappcB64, first()),
            "COPY" => match line.results.first().map(|result| &result.term) {
                Some(Term::Physical(to)) if to.dwords() == 1 => {
                    (if to.is_vgpr() { Op::VMovB32 } else { Op::SMovB32 }, first())
                }
                Some(Term::Physical(to)) if to.dwords() == 2 && !to.is_vgpr() => {
                    (Op::SMovB64, first())
                }
                _ => return Err(unsupported(line)),
            },
            name => {
                return read_spill(name, line, &self.code.target).ok_or_else(|| unsupported(line));
            }
        };
        Ok(Operation {
            op,
            form: isa::Form::Native,
            mods: Mods::None,
            results: line.results.clone(),
            sources,
            branch_target: None,
        })
    }

    fn register(&mut self, token: &Token, line: &Line) -> Read<isa::Operand> {
        let refusal =
            || error(line.offset, format!("expected a physical register instead of '{token}'"));
        let (name, class) = match &token.term {
            Term::Physical(operand) => return Ok(*operand),
            Term::Virtual { name, part: None, class } => (name, class),
            _ => return Err(refusal()),
        };
        if let Some(&known) = self.stand_ins.get(name) {
            return Ok(known);
        }
        let (bank, dwords) = class.ok_or_else(refusal)?;
        let is_vector = bank != Bank::Scalar;
        let next = &mut self.next_stand_in[usize::from(is_vector)];
        let first = std::mem::replace(next, *next + dwords.next_multiple_of(4));
        if *next > if is_vector { 256 } else { 100 } {
            return Err(refusal());
        }
        let operand = if is_vector {
            isa::Operand::vgpr(first, dwords)
        } else {
            isa::Operand::sgpr(first, dwords)
        };
        self.stand_ins.insert(name.clone(), operand);
        Ok(operand)
    }
}

/// A spill is printed as LLVM's pseudo-instruction, followed by the operands of the real one.
fn write_spill(mut line: Line, inst: &isa::Inst) -> Line {
    let (bank, is_save, slot) = match inst.op {
        Op::VWritelaneB32 | Op::VReadlaneB32 => {
            ('S', inst.op == Op::VWritelaneB32, inst.src(1).as_int().unwrap_or(0))
        }
        op => ('V', op.is(Props::STORES), i64::from(inst.mods.memory().offset / 4)),
    };
    line.opcode = format!("SI_SPILL_{bank}32_{}", if is_save { "SAVE" } else { "RESTORE" });
    line.operands.insert(usize::from(is_save), Term::Other(format!("%stack.{slot}")).into());
    line
}

fn read_spill(name: &str, line: &Line, target: &Target) -> Option<Operation> {
    let mut real = line.clone();
    real.operands
        .retain(|token| !matches!(&token.term, Term::Other(text) if text.starts_with("%stack.")));
    let has_base = real
        .operands
        .iter()
        .any(|token| matches!(token.term, Term::Physical(base) if base.is_sgpr()));
    let (family, addressing) = match target.uses_flat_scratch() {
        true => ("SCRATCH", if has_base { "SADDR" } else { "ST" }),
        false => ("BUFFER", "OFFSET"),
    };
    real.opcode = match name.strip_prefix("SI_SPILL_")? {
        "S32_SAVE" => "V_WRITELANE_B32".to_owned(),
        "S32_RESTORE" => "V_READLANE_B32".to_owned(),
        "V32_SAVE" => format!("{family}_STORE_DWORD_{addressing}"),
        "V32_RESTORE" => format!("{family}_LOAD_DWORD_{addressing}"),
        _ => return None,
    };
    Operation::read(&real, target).ok()?
}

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

/// Lists successors as equally likely. An empty list is only needed to stop one being implied.
pub fn write_successors(
    f: &mut Formatter,
    numbers: impl ExactSizeIterator<Item = u32>,
    even_if_empty: bool,
) -> fmt::Result {
    let share = (1u64 << 31) / numbers.len().max(1) as u64;
    let list: Vec<String> = numbers.map(|number| format!(" %bb.{number}({share:#010x})")).collect();
    if list.is_empty() && !even_if_empty {
        Ok(())
    } else {
        writeln!(f, "    successors:{}", list.join(","))
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.display_with(&Originals::default()).fmt(f)
    }
}
