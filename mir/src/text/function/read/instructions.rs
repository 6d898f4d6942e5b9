//! Turns each line into instructions.

use super::{Reader, Variable, is_allocatable};
use crate::text::function::RESERVED_NAMES;
use crate::text::line::{Line, Term, Token};
use crate::text::notes::Notes;
use crate::text::opcode::{is_marker, unsupported, usual_order};
use crate::text::operand::{read_constant, read_symbol};
use crate::text::operation::Operation;
use crate::text::register::numbered;
use crate::text::{Read, error};
use crate::{
    Bank, BlockId, Inst, InstFlags, Location, Opcode, Operand, OperandFlags, Order, Reserved,
};
use cranelift_entity::EntityRef;
use rgcn_isa::{self as isa, Op, Props, Type};
use std::collections::HashMap;

impl Reader {
    pub(super) fn line(&mut self, line: &Line, blocks: &HashMap<u32, usize>) -> Read<()> {
        let is_constant = matches!(line.operands[..], [Token { term: Term::Number(_), .. }])
            && matches!(line.results[..], [Token { term: Term::Virtual { .. }, .. }]);
        match line.opcode.as_str() {
            "IMPLICIT_DEF" | "REG_SEQUENCE" => self.sequence(line),
            "COPY" => self.copy(line),
            "S_MOV_B32" | "V_MOV_B32_e32" if is_constant => self.copy(line),
            "PHI" => self.stated_phi(line, blocks),
            "SI_RETURN_TO_EPILOG" => self.pseudo(Opcode::Return, &line.operands, line),
            "RGCN_FORK" => self.pseudo(Opcode::Fork, &line.operands, line),
            "INLINEASM" => {
                let text = line.operands.first().and_then(|token| {
                    unescape(token.to_string().strip_prefix("&\"")?.strip_suffix('"')?)
                });
                self.function
                    .assembly
                    .push(text.ok_or_else(|| error(line.offset, "expected the assembly's text"))?);
                self.pseudo(
                    Opcode::Assembly(self.function.assembly.len() as u16 - 1),
                    &line.operands[1..],
                    line,
                )
            }
            "S_BRANCH" => Ok(()),
            _ if is_marker(line) => Ok(()),
            _ => self.hardware(line),
        }
    }

    /// Spells out one operand, whose `members` are known if it is a register.
    fn spell(
        &mut self,
        token: &Token,
        members: Option<Vec<Operand>>,
        op: Op,
        index: usize,
    ) -> Read<Vec<Operand>> {
        let Some(members) = members else { return Ok(vec![self.unallocated(token, op, index)?]) };
        let spelt = members.into_iter().zip(0..).map(|(mut member, offset)| {
            member.flags.set(OperandFlags::JOINED, offset > 0);
            member.flags.set(OperandFlags::TIED, token.is_tied);
            member.flags.set(OperandFlags::EARLY, token.is_early);
            match token.term {
                Term::Physical(physical) => {
                    member.pinned(Location(physical.index() as u16 + offset))
                }
                _ => member,
            }
        });
        Ok(spelt.collect())
    }

    fn unallocated(&mut self, token: &Token, op: Op, index: usize) -> Read<Operand> {
        match &token.term {
            Term::Physical(fixed) => Ok(Operand::fixed(*fixed)),
            Term::Number(number) => Ok(read_constant(op, index, *number, &self.function.target)
                .map_or_else(Operand::literal, Operand::fixed)),
            Term::Other(text)
                if let Some(which) = RESERVED_NAMES.iter().position(|name| name == text) =>
            {
                let (which, target) = (Reserved::ALL[which], &self.function.target);
                if which == Reserved::ScratchDescriptor && target.uses_flat_scratch() {
                    return Err(error(
                        self.offset,
                        format!("{} has no use for {text}", target.name()),
                    ));
                }
                Ok(self.function.reserve(which))
            }
            Term::Other(text)
                if let Some(symbol) = read_symbol(text, &mut self.function.symbols) =>
            {
                Ok(Operand::symbol(symbol))
            }
            _ => Err(error(self.offset, format!("rgcn has no such operand as '{token}'"))),
        }
    }

    fn source(&mut self, token: &Token, op: Op, index: usize) -> Read<Vec<Operand>> {
        let members = self.values_of(token)?;
        self.spell(token, members, op, index)
    }

    fn result(&mut self, token: &Token) -> Read<Vec<Operand>> {
        let members = self.variables(token)?.map(|(bank, variables)| {
            let fresh = |variable| {
                let value = Operand::reg(self.function.new_reg(bank));
                self.values.insert(variable, value);
                value
            };
            variables.into_iter().map(fresh).collect()
        });
        self.spell(token, members, Op::SMovB32, 0)
    }

    fn push(
        &mut self,
        opcode: Opcode,
        defs: &[Operand],
        uses: &[Operand],
        line: &Line,
    ) -> Read<&mut Inst> {
        if defs.len() + uses.len() > usize::from(u16::MAX) {
            return Err(error(line.offset, "this has too many operands"));
        }
        let mut inst = self.function.new_inst(opcode, defs, uses);
        let usual = inst.op().map_or(Order::FREE, usual_order);
        (inst.order, inst.lanes, inst.flags) = Notes(&line.notes, line.offset).conduct(usual)?;
        if inst.op().is_some_and(|op| op.is(Props::READS_SCC)) {
            inst.flags |= InstFlags::GLUED;
            let is_between = |earlier: &&mut Inst| {
                !earlier.op().is_some_and(|op| op.is(Props::WRITES_SCC))
                    && earlier.opcode != Opcode::Phi
            };
            let earlier = self.function.blocks[self.block].insts.iter_mut().rev();
            earlier.take_while(is_between).for_each(|between| between.flags |= InstFlags::GLUED);
        }
        inst.source = line.offset;
        Ok(self.function.blocks[self.block].insts.push_mut(inst))
    }

    fn only_result(&self, line: &Line) -> Read<(Bank, Vec<Variable>)> {
        let variables =
            if let [result] = &line.results[..] { self.variables(result)? } else { None };
        variables.ok_or_else(|| {
            error(line.offset, format!("{} needs one register for its result", line.opcode))
        })
    }

    fn sequence(&mut self, line: &Line) -> Read<()> {
        let (bank, variables) = self.only_result(line)?;
        let mut values = vec![Operand::undef(bank); variables.len()];
        for pair in line.operands.chunks(2) {
            let part = pair
                .get(1)
                .and_then(|index| numbered(index.to_string().strip_prefix("%subreg.")?, "sub"));
            let place =
                part.and_then(|part| values.get_mut(part.start as usize..part.end as usize));
            match (place, self.values_of(&pair[0])?) {
                (Some(place), Some(members)) if place.len() == members.len() => {
                    place.copy_from_slice(&members)
                }
                _ => {
                    return Err(error(
                        line.offset,
                        format!("'{}' does not fit its subregister", pair[0]),
                    ));
                }
            }
        }
        self.values.extend(variables.into_iter().zip(values));
        Ok(())
    }

    fn copy(&mut self, line: &Line) -> Read<()> {
        let [source] = &line.operands[..] else {
            return Err(error(line.offset, "a copy needs one source"));
        };
        if let [Token { term: Term::Physical(fixed), .. }] = line.results[..]
            && !is_allocatable(fixed)
        {
            let opcode = if fixed.dwords() == 1 { "S_MOV_B32" } else { "S_MOV_B64" }.to_owned();
            return self.hardware(&Line { opcode, ..line.clone() });
        }
        let (bank, variables) = self.only_result(line)?;
        let sources = match (&source.term, self.values_of(source)?) {
            (_, Some(values)) => values,
            (&Term::Number(number), _) => vec![Operand::literal(number as u32)],
            (&Term::Physical(fixed), _) => {
                (0..fixed.dwords()).map(|dword| Operand::fixed(fixed.dword(dword))).collect()
            }
            _ => vec![self.unallocated(source, Op::SMovB32, 0)?],
        };
        if sources.len() != variables.len() {
            return Err(error(line.offset, "the two sides of this copy differ in size"));
        }
        let is_pin = |token: &Token| matches!(token.term, Term::Physical(_));
        for (variable, mut value) in variables.into_iter().zip(sources) {
            let has_bank = self.function.bank_of(value).is_some_and(|found| {
                found == bank
                    || (is_pin(&line.results[0])
                        && bank == Bank::Vector
                        && found == Bank::WholeWave)
            });
            if !has_bank || !line.notes.is_empty() {
                let result = Operand::reg(self.function.new_reg(bank));
                self.push(Opcode::Copy, &[result], &[value], line)?;
                value = result;
            }
            self.values.insert(variable, value);
        }
        Ok(())
    }

    fn stated_phi(&mut self, line: &Line, blocks: &HashMap<u32, usize>) -> Read<()> {
        let (bank, variables) = self.only_result(line)?;
        let preds = self.function.blocks[self.block].edges(bank.graph()).preds.clone();
        let from = |pair: &[Token]| {
            if let [_, Token { term: Term::Block(number), .. }] = pair {
                blocks.get(number).copied()
            } else {
                None
            }
        };
        let pairs: HashMap<usize, &Token> =
            line.operands.chunks(2).filter_map(|pair| Some((from(pair)?, &pair[0]))).collect();
        for (dword, variable) in variables.into_iter().enumerate() {
            let source = |pred: &BlockId| {
                let mismatch =
                    || error(line.offset, format!("this phi has no fitting source for {pred}"));
                let token = pairs.get(&pred.index()).ok_or_else(mismatch)?;
                match (&token.term, self.variables(token)?) {
                    (&Term::Number(number), _) => Ok(Ok(Operand::literal(number as u32))),
                    _ if token.is_undef => Ok(Ok(Operand::undef(bank))),
                    (_, variables) => variables
                        .and_then(|(_, list)| list.into_iter().nth(dword))
                        .map(Err)
                        .ok_or_else(mismatch),
                }
            };
            let sources = preds.iter().map(source).collect::<Read<_>>()?;
            self.phi(variable, bank, sources);
        }
        Ok(())
    }

    fn pseudo(&mut self, opcode: Opcode, sources: &[Token], line: &Line) -> Read<()> {
        let (mut defs, mut uses) = (Vec::new(), Vec::new());
        for token in sources.iter().chain(&line.implicit_operands) {
            uses.extend(self.source(token, Op::SMovB32, 0)?);
        }
        for token in &line.results {
            defs.extend(self.result(token)?);
        }
        self.function.interface.returns_values |= opcode == Opcode::Return;
        self.push(opcode, &defs, &uses, line).map(drop)
    }

    fn hardware(&mut self, line: &Line) -> Read<()> {
        let operation =
            Operation::read(line, &self.function.target)?.ok_or_else(|| unsupported(line))?;
        let op = operation.op;
        let prefers_vcc = Notes(&line.notes, line.offset).get("prefers-vcc").is_some();
        let hinted = |mut operands: Vec<Operand>, slot: Option<&isa::Slot>| {
            let is_mask = slot.is_some_and(|slot| slot.ty == Type::Mask);
            operands[0].flags.set(OperandFlags::PREFERS_VCC, prefers_vcc && is_mask);
            operands
        };

        let (mut defs, mut uses) = (Vec::new(), Vec::new());
        for (index, token) in operation.sources.iter().enumerate() {
            uses.extend(hinted(self.source(token, op, index)?, op.uses().get(index)));
        }
        for token in &line.implicit_operands {
            let is_listed =
                |other: &Token| self.variables(other).ok() == self.variables(token).ok();
            if self.variables(token)?.is_some()
                && (op.is(Props::READS_VCC) || !operation.sources.iter().any(is_listed))
            {
                uses.extend(
                    self.source(token, op, usize::MAX)?
                        .into_iter()
                        .map(|member| member.with(OperandFlags::IMPLICIT)),
                );
            }
        }
        for (index, token) in operation.results.iter().enumerate() {
            defs.extend(hinted(self.result(token)?, op.defs().get(index)));
        }
        // A compare-and-swap returns less than it sends.
        let tied = uses.iter_mut().filter(|source| source.has(OperandFlags::TIED));
        tied.skip(defs.len()).for_each(|source| source.flags -= OperandFlags::TIED);
        self.push(Opcode::Hardware(op), &defs, &uses, line)?.mods = operation.mods;
        Ok(())
    }
}

fn unescape(text: &str) -> Option<String> {
    let mut parts = text.split('\\');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
        bytes.extend(part[2..].bytes());
    }
    String::from_utf8(bytes).ok()
}
