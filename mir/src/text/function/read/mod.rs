//! Reads a [`Function`], putting it in SSA form on the way.
//!
//! Each dword of each register, virtual or physical, is a variable. A write gives it a new value,
//! and a copy within a bank or a `REG_SEQUENCE` only passes values on, so undefined dwords stay
//! undefined. A variable that several blocks write gets a phi wherever paths meet.

mod instructions;

use std::collections::{BTreeMap, HashMap, HashSet};

use cranelift_entity::EntityRef;
use rgcn_isa::{self as isa, Target};

use crate::text::line::{Term, Token};
use crate::text::listing::Listing;
use crate::text::notes::Notes;
use crate::text::{Read, error};
use crate::{
    Bank, Block, BlockId, Function, Graph, Input, Limits, Location, Opcode, Operand, Reserved,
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
