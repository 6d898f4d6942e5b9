//! Reads a [`Function`], putting it in SSA form on the way.
//!
//! Each dword of each register, virtual or physical, is a variable. A write gives it a new value,
//! and a copy within a bank or a `REG_SEQUENCE` only passes values on, so undefined dwords stay
//! undefined. A variable that several blocks write gets a phi wherever paths meet.

use std::collections::{BTreeMap, HashMap, HashSet};

use cranelift_entity::EntityRef;
use rgcn_isa::{self as isa, Op, Props, Target, Type};

use super::notes::Notes;
use super::opcode::{Operation, is_marker, read_constant, unsupported, usual_order};
use super::physical::read_symbol;
use super::register::numbered;
use super::syntax::{Line, Listing, Term, Token};
use super::write::RESERVED_NAMES;
use super::{Read, error};
use crate::{
    Bank, Block, BlockId, Function, Graph, Input, Inst, InstFlags, Limits, Location, Opcode,
    Operand, OperandFlags, Order, Reserved,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Variable {
    Virtual(String, u32),
    Physical(Location),
}

/// A phi's source, which is looked up once all blocks have been read.
struct Pending {
    operand: usize,
    pred: BlockId,
    variable: Variable,
}

struct Reader {
    function: Function,
    classes: HashMap<String, (Bank, u32)>,
    values: HashMap<Variable, Operand>,
    /// The variables that need phis, and the values that they have at the end of each block.
    shared: BTreeMap<Variable, (Bank, Vec<Operand>)>,
    pending: Vec<Pending>,
    inputs: Vec<Operand>,
    block: BlockId,
    offset: u32,
}

impl Listing {
    /// Reads a function with virtual registers.
    pub fn to_function(&self, target: Target) -> Read<Function> {
        let mut reader = Reader {
            function: self.empty_function(target)?,
            classes: self.classes.iter().cloned().collect(),
            values: HashMap::new(),
            shared: BTreeMap::new(),
            pending: Vec::new(),
            inputs: Vec::new(),
            block: BlockId::new(0),
            offset: self.offset,
        };
        reader.survey(self)?;
        let indices = self.block_indices()?;
        for (index, block) in self.blocks.iter().enumerate() {
            reader.begin_block(BlockId::new(index));
            for line in &block.lines {
                reader.offset = line.offset;
                reader.line(line, &indices)?;
            }
            for (variable, (bank, exits)) in &mut reader.shared {
                exits.push(reader.values.get(variable).copied().unwrap_or(Operand::undef(*bank)));
            }
        }
        let function = reader.finish();
        function.verify().map_err(|fault| error(self.offset, fault))?;
        Ok(function)
    }

    fn empty_function(&self, target: Target) -> Read<Function> {
        let notes = Notes(&self.notes, self.offset);
        let mut function = Function::new(target);
        function.interface = notes.interface(self.stage)?;
        function.interface.callee.scratch_descriptor = self.scratch_descriptor;
        function.private_bytes = notes.number::<u32>("private-bytes")?.unwrap_or(0).min(1 << 20);
        for index in notes.numbers("reserved")?.into_iter().flatten() {
            function.reserved[index as usize % Reserved::ALL.len()] = true;
        }
        // As for a kernel that does not give its size, a group of 1024 must fit.
        let most = Limits {
            sgprs: target.addressable_sgprs() as u16,
            vgprs: 256,
            waves: target.max_waves() as u8,
        };
        let vgprs = target.vgprs_for_waves(target.min_waves_for_workgroup(1024)) as u16;
        function.limits = notes.limits(most, Limits { vgprs, ..most })?;

        let (indices, successors) = (self.block_indices()?, self.successors()?);
        function.blocks = self.blocks.iter().map(|_| Block::default()).collect();
        for ((from, listed), wave) in function.blocks.keys().zip(&self.blocks).zip(successors) {
            let notes = Notes(&listed.notes, listed.offset);
            let index_of = |number: &u32| {
                indices
                    .get(number)
                    .copied()
                    .ok_or_else(|| error(listed.offset, format!("there is no block bb.{number}")))
            };
            function.blocks[from].wave_only = notes.get("wave-only").is_some();
            let lanes = match notes.numbers("lanes-to")? {
                Some(numbers) => numbers.iter().map(index_of).collect::<Read<_>>()?,
                None if function.blocks[from].wave_only => Vec::new(),
                None => wave.clone(),
            };
            for (graph, list) in [(Graph::Wave, wave), (Graph::Lanes, lanes)] {
                for to in list.into_iter().map(BlockId::new) {
                    function.blocks[from].edges_mut(graph).succs.push(to);
                    function.blocks[to].edges_mut(graph).preds.push(from);
                    if to <= from {
                        let end = &mut function.blocks[to].loop_end;
                        *end = (*end).max(Some(BlockId::new(from.index() + 1)));
                    }
                }
            }
            let stated = notes
                .number::<usize>("loop-end")?
                .map(|end| BlockId::new(end.min(self.blocks.len())));
            function.blocks[from].loop_end = function.blocks[from].loop_end.max(stated);
        }
        Ok(function)
    }
}

/// Whether allocation hands this register out.
fn is_allocatable(operand: isa::Operand) -> bool {
    operand.is_vgpr() || operand.index() < isa::Operand::VCC.index() + 2
}

impl Reader {
    /// Learns each register's class, and which variables several blocks write.
    fn survey(&mut self, listing: &Listing) -> Read<()> {
        let lines = || {
            listing
                .blocks
                .iter()
                .enumerate()
                .flat_map(|(index, block)| block.lines.iter().map(move |line| (index, line)))
        };
        for token in lines()
            .flat_map(|(_, line)| {
                [&line.results, &line.operands, &line.implicit_results, &line.implicit_operands]
            })
            .flatten()
        {
            if let Term::Virtual { name, class: Some(class), .. } = &token.term {
                self.classes.insert(name.clone(), *class);
            }
        }
        let (mut writers, mut exposed) = (HashMap::new(), HashSet::new());
        for (index, line) in lines() {
            self.offset = line.offset;
            for token in line.operands.iter().chain(&line.implicit_operands) {
                let variables =
                    self.variables(token)?.into_iter().flat_map(|(_, variables)| variables);
                exposed.extend(
                    variables.filter(|variable| index > 0 && writers.get(variable) != Some(&index)),
                );
            }
            for token in line.results.iter().chain(&line.implicit_results) {
                let Some((bank, variables)) = self.variables(token)? else { continue };
                for variable in variables {
                    // A physical register may also be an input, which the entry block writes.
                    let as_input = matches!(variable, Variable::Physical(_)).then_some(0);
                    if writers
                        .insert(variable.clone(), index)
                        .or(as_input)
                        .is_some_and(|other| other != index)
                    {
                        self.shared.insert(variable, (bank, Vec::new()));
                    }
                }
            }
        }
        self.shared.retain(|variable, _| {
            matches!(variable, Variable::Virtual(..)) || exposed.contains(variable)
        });
        Ok(())
    }

    /// The variables that a token names, unless it is no allocatable register.
    fn variables(&self, token: &Token) -> Read<Option<(Bank, Vec<Variable>)>> {
        Ok(match &token.term {
            Term::Physical(operand) if is_allocatable(*operand) => {
                let bank = if operand.is_vgpr() { Bank::Vector } else { Bank::Scalar };
                let is_half_mask =
                    *operand == isa::Operand::VCC && !self.function.target.is_wave64();
                let dwords = operand.indices().take(if is_half_mask { 1 } else { usize::MAX });
                Some((
                    bank,
                    dwords.map(|index| Variable::Physical(Location(index as u16))).collect(),
                ))
            }
            Term::Virtual { name, part, .. } => {
                let &(bank, dwords) = self
                    .classes
                    .get(name)
                    .ok_or_else(|| error(self.offset, format!("%{name} has no class")))?;
                let part = part.clone().unwrap_or(0..dwords);
                if part.end > dwords {
                    return Err(error(self.offset, format!("%{name} has no such subregister")));
                }
                Some((bank, part.map(|dword| Variable::Virtual(name.clone(), dword)).collect()))
            }
            _ => None,
        })
    }

    fn begin_block(&mut self, block: BlockId) {
        self.block = block;
        let shared: Vec<(Variable, Bank)> =
            self.shared.iter().map(|(variable, (bank, _))| (variable.clone(), *bank)).collect();
        for (variable, bank) in shared {
            match self.function.blocks[block].edges(bank.graph()).preds[..] {
                [] => _ = self.value(&variable, bank),
                [pred] if pred < block => {
                    _ = self.values.insert(variable.clone(), self.shared[&variable].1[pred.index()])
                }
                ref preds => {
                    let sources = vec![Err(variable.clone()); preds.len()];
                    self.phi(variable, bank, sources);
                }
            }
        }
    }

    /// Each source is an operand, or a variable at the end of that predecessor.
    fn phi(&mut self, variable: Variable, bank: Bank, sources: Vec<Result<Operand, Variable>>) {
        let result = Operand::reg(self.function.new_reg(bank));
        self.values.insert(variable, result);
        let operands: Vec<Operand> =
            sources.iter().map(|source| source.clone().unwrap_or(Operand::undef(bank))).collect();
        let phi = self.function.new_inst(Opcode::Phi, &[result], &operands);
        let preds = &self.function.blocks[self.block].edges(bank.graph()).preds;
        for ((operand, &pred), source) in phi.use_range().zip(preds).zip(sources) {
            self.pending.extend(source.err().map(|variable| Pending { operand, pred, variable }));
        }
        self.function.blocks[self.block].insts.push(phi);
    }

    fn value(&mut self, variable: &Variable, bank: Bank) -> Operand {
        match (self.values.get(variable), variable) {
            (Some(&value), _) => value,
            (None, Variable::Virtual(..)) => Operand::undef(bank),
            (None, &Variable::Physical(location)) => {
                let input = Operand::reg(self.function.new_reg(bank));
                self.inputs.push(input);
                self.function.inputs.push(Input::At(location));
                self.values.insert(variable.clone(), input);
                input
            }
        }
    }

    /// The values of a register, each by itself.
    fn values_of(&mut self, token: &Token) -> Read<Option<Vec<Operand>>> {
        let Some((bank, variables)) = self.variables(token)? else { return Ok(None) };
        Ok(Some(
            variables
                .iter()
                .map(
                    |variable| {
                        if token.is_undef {
                            Operand::undef(bank)
                        } else {
                            self.value(variable, bank)
                        }
                    },
                )
                .collect(),
        ))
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
                Ok(self.function.reserve(Reserved::ALL[which]))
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

    fn line(&mut self, line: &Line, blocks: &HashMap<u32, usize>) -> Read<()> {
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

    fn finish(mut self) -> Function {
        for Pending { operand, pred, variable } in self.pending {
            let at_exit = self.shared.get(&variable).map(|(_, exits)| &exits[pred.index()]);
            if let Some(&value) = at_exit.or(self.values.get(&variable)) {
                self.function.operands[operand] = value;
            }
        }
        let entry = self.function.new_inst(Opcode::Entry, &self.inputs, &[]);
        self.function.blocks[BlockId::new(0)].insts.insert(0, entry);
        self.function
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
