//! A [`Function`] as text.
//!
//! A tuple of results is one wide register. A tuple of sources is part of such a register if it can
//! be, and otherwise a `REG_SEQUENCE` on the line before. Pinned operands are physical registers,
//! with a `COPY` before or after.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::{EntityRef, SecondaryMap};
use rgcn_isa::{self as isa, Op};

use crate::text::function::RESERVED_NAMES;
use crate::text::line::{Line, Term, Token};
use crate::text::listing::write_successors;
use crate::text::notes::{self, numbers_note};
use crate::text::opcode::usual_order;
use crate::text::operand::{write_fixed, write_symbol};
use crate::text::operation::Operation;
use crate::{Bank, Block, Function, Inst, Kind, Opcode, Operand, OperandFlags, Order, Reg};

/// The wide register that a value is part of.
#[derive(Clone, Copy, Default)]
struct Membership {
    first: u32,
    offset: u32,
    dwords: u32,
}

struct Writer<'a> {
    function: &'a Function,
    memberships: SecondaryMap<Reg, Membership>,
    /// The next name that no value has.
    next_name: usize,
    before: Vec<Line>,
    after: Vec<Line>,
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut header = notes::of_interface(&self.interface);
        let limits = self.limits;
        header.extend([
            format!("sgprs={}", limits.sgprs),
            format!("vgprs={}", limits.vgprs),
            format!("waves={}", limits.waves),
        ]);
        header.extend(
            (self.private_bytes > 0).then(|| format!("private-bytes={}", self.private_bytes)),
        );
        let reserved =
            (0..).zip(self.reserved).filter(|&(_, is_needed)| is_needed).map(|(index, _)| index);
        header.extend(self.reserved.contains(&true).then(|| numbers_note("reserved", reserved)));
        writeln!(f, " {}", notes::display(&header))?;

        let mut writer = Writer::new(self);
        for (id, block) in &self.blocks {
            write!(f, "{}", if id.index() > 0 { "  \n" } else { "" })?;
            writeln!(f, "  {id}:{}", notes::display(&block_notes(block)))?;
            write_successors(
                f,
                block.wave.succs.iter().map(|next| next.as_u32()),
                id.index() + 1 < self.blocks.len(),
            )?;
            for inst in &block.insts {
                writer
                    .lines(inst, Some(block))
                    .iter()
                    .try_for_each(|line| writeln!(f, "    {line}"))?;
            }
        }
        Ok(())
    }
}

fn block_notes(block: &Block) -> Vec<String> {
    let list = |key, blocks: &[crate::BlockId]| {
        numbers_note(key, blocks.iter().map(|block| block.as_u32()))
    };
    let notes = [
        block.wave_only.then(|| "wave-only".to_owned()),
        (!block.wave_only && block.lanes.succs != block.wave.succs)
            .then(|| list("lanes-to", &block.lanes.succs)),
        block.loop_end.map(|end| format!("loop-end={}", end.as_u32())),
    ];
    notes.into_iter().flatten().collect()
}

impl Function {
    /// One instruction, for a message.
    pub fn display_inst(&self, inst: &Inst) -> String {
        Writer::new(self)
            .lines(inst, None)
            .iter()
            .map(Line::to_string)
            .collect::<Vec<_>>()
            .join("; ")
    }
}

impl<'a> Writer<'a> {
    fn new(function: &'a Function) -> Self {
        let mut memberships = SecondaryMap::new();
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            let is_split = matches!(inst.opcode, Opcode::Copy | Opcode::Entry | Opcode::Phi);
            for group in
                function.defs(inst).chunk_by(|_, next| !is_split && next.has(OperandFlags::JOINED))
            {
                let members = (0..)
                    .zip(group)
                    .filter_map(|(offset, member)| Some((offset, member.as_reg()?)));
                let first = members.clone().next().map_or(0, |(_, reg)| reg.as_u32());
                for (offset, reg) in members {
                    memberships[reg] = Membership { first, offset, dwords: group.len() as u32 };
                }
            }
        }
        Self {
            function,
            memberships,
            next_name: function.banks.len(),
            before: Vec::new(),
            after: Vec::new(),
        }
    }

    fn lines(&mut self, inst: &Inst, block: Option<&Block>) -> Vec<Line> {
        let (defs, uses) = (self.function.defs(inst), self.function.uses(inst));
        let mut lines = match inst.opcode {
            Opcode::Hardware(op) => vec![self.hardware(op, inst, block)],
            Opcode::Entry => defs
                .iter()
                .zip(&self.function.inputs)
                .map(|(def, &input)| self.input(def.plain(), input))
                .collect(),
            Opcode::Copy => defs
                .iter()
                .zip(uses)
                .map(|(def, source)| self.copy(def.plain(), source.plain()))
                .collect(),
            Opcode::Phi => vec![self.phi(defs, uses, block)],
            opcode => vec![self.pseudo(opcode, defs, uses)],
        };
        let usual = inst.op().map_or(Order::FREE, usual_order);
        for line in &mut lines {
            line.notes.extend(notes::of_conduct(inst.order, usual, inst.lanes, inst.flags));
        }
        self.before.drain(..).chain(lines).chain(self.after.drain(..)).collect()
    }

    fn input(&mut self, def: Operand, input: crate::Input) -> Line {
        let location = self.function.interface.location(input, &self.function.target);
        Line::new(
            vec![self.result(&[def])],
            "COPY",
            vec![isa::Operand::at(location.0.into(), 1).into()],
        )
    }

    fn copy(&mut self, def: Operand, source: Operand) -> Line {
        let opcode = match (source.kind(), self.function.bank_of(def)) {
            (Kind::Literal(_), Some(Bank::Scalar)) => "S_MOV_B32",
            (Kind::Literal(_), _) => "V_MOV_B32_e32",
            _ => "COPY",
        };
        Line::new(vec![self.result(&[def])], opcode, vec![self.source(&[source], Op::SMovB32, 0)])
    }

    fn phi(&mut self, defs: &[Operand], uses: &[Operand], block: Option<&Block>) -> Line {
        let graph = self.function.bank_of(defs[0]).map_or(crate::Graph::Wave, Bank::graph);
        let mut preds = block.into_iter().flat_map(|block| &block.edges(graph).preds);
        let mut operands = Vec::new();
        for source in uses {
            operands.push(self.source(&[source.plain()], Op::SMovB32, 0));
            operands.extend(preds.next().map(|pred| Token::from(Term::Block(pred.as_u32()))));
        }
        Line::new(defs.iter().map(|def| self.result(&[def.plain()])).collect(), "PHI", operands)
    }

    fn pseudo(&mut self, opcode: Opcode, defs: &[Operand], uses: &[Operand]) -> Line {
        let results = Operand::groups(defs).map(|group| self.result(group)).collect();
        let mut operands: Vec<Token> =
            Operand::groups(uses).map(|group| self.source(group, Op::SMovB32, 0)).collect();
        let name = match opcode {
            Opcode::Return => "SI_RETURN_TO_EPILOG".to_owned(),
            Opcode::Assembly(index) => {
                let text: String =
                    self.function.assembly[usize::from(index)].bytes().map(escape).collect();
                operands.insert(0, Term::Other(format!("&\"{text}\"")).into());
                "INLINEASM".to_owned()
            }
            _ => format!("RGCN_{opcode:?}").to_uppercase(),
        };
        Line::new(results, &name, operands)
    }

    fn hardware(&mut self, op: Op, inst: &Inst, block: Option<&Block>) -> Line {
        let (defs, uses) = (self.function.defs(inst), self.function.uses(inst));
        let is_explicit = |group: &&[Operand]| !group[0].has(OperandFlags::IMPLICIT);
        let results =
            Operand::groups(defs).filter(is_explicit).map(|group| self.result(group)).collect();
        let sources = Operand::groups(uses)
            .filter(is_explicit)
            .enumerate()
            .map(|(index, group)| self.source(group, op, index))
            .collect();
        let taken =
            block.filter(|_| op.is(isa::Props::BRANCH)).and_then(|block| block.wave.succs.first());
        let form = isa::Inst::bare(op, inst.mods).form;
        let operation = Operation {
            op,
            form,
            mods: inst.mods,
            results,
            sources,
            branch_target: taken.map(|taken| taken.as_u32()),
        };

        let mut line = operation.write(&self.function.target);
        for group in Operand::groups(defs).filter(|group| !is_explicit(group)) {
            line.implicit_results.push(self.result(group));
        }
        for group in Operand::groups(uses).filter(|group| !is_explicit(group)) {
            line.implicit_operands.push(self.source(group, op, usize::MAX));
        }
        if defs.iter().chain(uses).any(|operand| operand.has(OperandFlags::PREFERS_VCC)) {
            line.notes.push("prefers-vcc".to_owned());
        }
        line
    }

    fn pin(group: &[Operand]) -> Option<Token> {
        group[0]
            .has(OperandFlags::PINNED)
            .then(|| isa::Operand::at(group[0].location.0.into(), group.len() as u32).into())
    }

    fn result(&mut self, group: &[Operand]) -> Token {
        let Some(reg) = group.iter().find_map(|member| member.as_reg()) else {
            return self.source(group, Op::SMovB32, 0);
        };
        let class = Some((self.function.banks[reg], group.len() as u32));
        let token = Token::from(Term::Virtual { name: reg.index().to_string(), part: None, class });
        let token = match Self::pin(group) {
            Some(pin) => {
                self.after.push(Line::new(vec![token], "COPY", vec![pin.clone()]));
                pin
            }
            None => token,
        };
        Token { is_early: group[0].has(OperandFlags::EARLY), ..token }
    }

    fn source(&mut self, group: &[Operand], op: Op, index: usize) -> Token {
        let mut token = match group[0].kind() {
            Kind::Literal(bits) => return write_fixed(op, index, isa::Operand::LITERAL, bits),
            Kind::Fixed(fixed) => return write_fixed(op, index, fixed, 0),
            Kind::Reserved(which) => {
                return Term::Other(RESERVED_NAMES[which as usize].to_owned()).into();
            }
            Kind::Symbol(symbol) => return write_symbol(self.function.symbols[symbol]),
            Kind::Reg(_) | Kind::Undef(_) => {
                self.part_of_result(group).unwrap_or_else(|| self.assemble(group))
            }
        };
        if let Some(pin) = Self::pin(group) {
            self.before.push(Line::new(vec![pin.clone()], "COPY", vec![token]));
            token = pin;
        }
        Token { is_tied: group[0].has(OperandFlags::TIED), ..token }
    }

    fn part_of_result(&self, group: &[Operand]) -> Option<Token> {
        let start = self.memberships[group[0].as_reg()?];
        let is_next = |(member, offset): (&Operand, u32)| {
            member
                .as_reg()
                .map(|reg| self.memberships[reg])
                .is_some_and(|found| (found.first, found.offset) == (start.first, offset))
        };
        let part = start.offset..start.offset + group.len() as u32;
        let name =
            if start.dwords == 0 { group[0].as_reg()?.as_u32() } else { start.first }.to_string();
        (group.len() == 1 || group.iter().zip(part.clone()).all(is_next)).then(|| {
            Term::Virtual {
                name,
                part: (part.len() < start.dwords as usize).then_some(part),
                class: None,
            }
            .into()
        })
    }

    fn assemble(&mut self, group: &[Operand]) -> Token {
        let mut operands = Vec::new();
        for (offset, member) in group.iter().enumerate() {
            if let Some(part) = self.part_of_result(&[*member]) {
                operands.extend([part, Term::Other(format!("%subreg.sub{offset}")).into()]);
            }
        }
        let bank = self.function.bank_of(group[0]).unwrap_or(Bank::Vector);
        let name = self.next_name.to_string();
        self.next_name += 1;
        let declared = Token::from(Term::Virtual {
            name: name.clone(),
            part: None,
            class: Some((bank, group.len() as u32)),
        });
        if operands.is_empty() {
            return Token { is_undef: true, ..declared };
        }
        self.before.push(Line::new(vec![declared], "REG_SEQUENCE", operands));
        Term::Virtual { name, part: None, class: None }.into()
    }
}

fn escape(byte: u8) -> String {
    if (b' '..=b'~').contains(&byte) && !b"\"\\`".contains(&byte) {
        char::from(byte).to_string()
    } else {
        format!("\\{byte:02X}")
    }
}
