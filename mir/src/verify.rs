//! Checks that a function has the shape that scheduling and allocation rely on.

use cranelift_entity::{EntityRef, SecondaryMap};
use rgcn_isa::{File, Op, Props};

use crate::{
    Bank, Block, BlockId, Function, Graph, Inst, InstFlags, Kind, Liveness, Opcode, Operand,
    OperandFlags, Reg,
};

type Verdict = Result<(), String>;

fn require(condition: bool, fault: &str) -> Verdict {
    if condition { Ok(()) } else { Err(fault.to_owned()) }
}

impl Function {
    /// Describes the first broken rule, if there is one.
    pub fn verify(&self) -> Result<(), String> {
        let starts_with_entry = self.blocks.values().next().and_then(|block| block.insts.first());
        require(
            starts_with_entry.is_some_and(|inst| inst.opcode == Opcode::Entry),
            "there is no entry",
        )?;
        require(
            self.entry().def_count as usize == self.inputs.len(),
            "the entry's results are not the inputs",
        )?;

        let mut defined = SecondaryMap::new();
        for (id, block) in &self.blocks {
            self.verify_block(id, block).map_err(|fault| format!("{id}: {fault}"))?;
            for (index, inst) in block.insts.iter().enumerate() {
                self.verify_inst(block, index, &mut defined)
                    .map_err(|fault| format!("{id}: {fault}: {}", self.display_inst(inst)))?;
            }
        }
        self.verify_dominance(&defined)
    }

    fn verify_block(&self, id: BlockId, block: &Block) -> Verdict {
        let last = block.insts.last();
        let forks = last.is_some_and(|inst| inst.opcode == Opcode::Fork);
        for graph in Graph::BOTH {
            let edges = block.edges(graph);
            require(edges.succs.len() <= 2, "it has more than two successors")?;
            for &next in &edges.succs {
                let preds = &self.blocks[next].edges(graph).preds;
                let is_critical = edges.succs.len() > 1 && preds.len() > 1;
                require(
                    !is_critical || (forks && graph == Graph::Lanes),
                    &format!("its {graph:?} edge to {next} is critical"),
                )?;
                require(
                    next > id || self.blocks[next].loop_end.is_some_and(|end| id < end),
                    "it jumps back to no loop round it",
                )?;
            }
            let is_mutual =
                edges.preds.iter().all(|&pred| self.blocks[pred].edges(graph).succs.contains(&id));
            require(is_mutual, "a predecessor does not lead to it")?;
            require(
                edges.preds.first().is_none_or(|&first| first < id),
                "its first predecessor is a back edge",
            )?;
        }
        let branches = last.and_then(Inst::op).is_some_and(|op| op.is(Props::BRANCH));
        require(
            branches == (block.wave.succs.len() == 2),
            "its branch does not match its wave successors",
        )?;
        require(
            !forks || block.lanes.succs.len() == 2,
            "its fork does not have two lane successors",
        )?;
        require(!block.wave_only || block.lanes.preds.is_empty(), "it is wave-only but has lanes")
    }

    fn verify_inst(
        &self,
        block: &Block,
        index: usize,
        defined: &mut SecondaryMap<Reg, bool>,
    ) -> Verdict {
        let inst = &block.insts[index];
        let (defs, uses) = (self.defs(inst), self.uses(inst));
        if inst.opcode != Opcode::Phi {
            let early = uses.iter().filter_map(|source| source.as_reg()).find(|&reg| !defined[reg]);
            early.map_or(Ok(()), |reg| Err(format!("{reg} is used before it is defined")))?;
        }
        for reg in defs.iter().filter_map(|def| def.as_reg()) {
            require(!std::mem::replace(&mut defined[reg], true), "it redefines a register")?;
        }
        let is_vector = |operand: &Operand| self.bank_of(*operand) == Some(Bank::Vector);
        require(
            !block.wave_only || !defs.iter().chain(uses).any(is_vector),
            "a wave-only block has a vector operand",
        )?;
        require(index > 0 || !inst.flags.contains(InstFlags::GLUED), "it is glued to nothing")?;
        self.verify_tuples(defs)?;
        self.verify_tuples(uses)?;
        self.verify_ties(defs, uses)?;

        let is_last = index + 1 == block.insts.len();
        match inst.opcode {
            Opcode::Phi => self.verify_phi(block, index),
            Opcode::Copy => {
                let is_scalar = |operand: Operand| {
                    self.bank_of(operand).is_none_or(|bank| bank == Bank::Scalar)
                };
                require(
                    defs.len() == uses.len() && defs.iter().all(|def| def.as_reg().is_some()),
                    "it needs a register for each source",
                )?;
                require(
                    defs.iter()
                        .zip(uses)
                        .all(|(&def, &source)| !is_scalar(def) || is_scalar(source)),
                    "it copies a VGPR to an SGPR",
                )
            }
            Opcode::Fork | Opcode::Return => require(is_last, "it does not end its block"),
            Opcode::Hardware(op) => self.verify_hardware(op, block, index),
            _ => Ok(()),
        }
    }

    /// The bank of a register or of an undefined operand.
    pub fn bank_of(&self, operand: Operand) -> Option<Bank> {
        match operand.kind() {
            Kind::Reg(reg) => Some(self.banks[reg]),
            Kind::Undef(bank) => Some(bank),
            _ => None,
        }
    }

    fn verify_tuples(&self, operands: &[Operand]) -> Verdict {
        require(
            operands.first().is_none_or(|first| !first.has(OperandFlags::JOINED)),
            "its first operand is joined",
        )?;
        let is_scalar = |operand: Operand| self.bank_of(operand).map(|bank| bank == Bank::Scalar);
        let mut joints = operands.windows(2).filter(|pair| pair[1].has(OperandFlags::JOINED));
        require(
            joints.all(|pair| {
                is_scalar(pair[0]).is_some() && is_scalar(pair[0]) == is_scalar(pair[1])
            }),
            "a tuple's members are not registers of one bank",
        )
    }

    fn verify_ties(&self, defs: &[Operand], uses: &[Operand]) -> Verdict {
        let is_scalar = |operand: Operand| self.bank_of(operand).map(|bank| bank == Bank::Scalar);
        let mut tied = uses.iter().filter(|source| source.has(OperandFlags::TIED)).enumerate();
        let is_matched = tied.all(|(index, &source)| {
            defs.get(index)
                .is_some_and(|&def| is_scalar(def).is_some() && is_scalar(def) == is_scalar(source))
        });
        require(is_matched, "a tied source has no result of its bank")?;
        let pin = |operand: &Operand| operand.has(OperandFlags::PINNED).then_some(operand.location);
        let tied = uses.iter().filter(|source| source.has(OperandFlags::TIED));
        require(
            tied.zip(defs)
                .all(|(source, def)| pin(source).zip(pin(def)).is_none_or(|(a, b)| a == b)),
            "a tied source and its result are pinned to different registers",
        )
    }

    fn verify_phi(&self, block: &Block, index: usize) -> Verdict {
        let phi = &block.insts[index];
        require(
            index == 0 || block.insts[index - 1].opcode == Opcode::Phi,
            "a phi follows another instruction",
        )?;
        let [def] = self.defs(phi) else { return Err("a phi defines one register".into()) };
        let bank = self.bank_of(*def).ok_or("a phi defines one register")?;
        require(
            phi.use_count as usize == block.edges(bank.graph()).preds.len(),
            "it needs a source for each predecessor",
        )?;
        let is_fit = |source: &Operand| match source.kind() {
            Kind::Reg(reg) => self.banks[reg] == bank,
            kind => matches!(kind, Kind::Undef(_) | Kind::Literal(_)),
        };
        require(self.uses(phi).iter().all(is_fit), "a source is neither of its bank nor a literal")
    }

    fn verify_hardware(&self, op: Op, block: &Block, index: usize) -> Verdict {
        let inst = &block.insts[index];
        let is_indexed = matches!(op, Op::VMovrelsB32 | Op::VMovreldB32);
        require(self.target.has(op) || is_indexed, "the processor does not have it")?;
        require(
            !op.is(Props::READS_SCC) || inst.flags.contains(InstFlags::GLUED),
            "it reads SCC but is not glued",
        )?;
        if !(op.is_valu() || op.is_salu()) {
            return Ok(());
        }

        for (operands, slots) in [(self.defs(inst), op.defs()), (self.uses(inst), op.uses())] {
            let groups =
                Operand::groups(operands).filter(|group| !group[0].has(OperandFlags::IMPLICIT));
            for (group, slot) in groups.zip(slots) {
                let bank = self.bank_of(group[0]);
                let is_vgpr = bank.is_some_and(|bank| bank != Bank::Scalar);
                let is_in_file = match slot.file {
                    File::Vector => is_vgpr,
                    File::Scalar | File::Literal => !is_vgpr,
                    File::Any | File::None => true,
                };
                require(is_in_file, "an operand is in the wrong bank")?;
                let is_sized = bank.is_none()
                    || is_indexed
                    || slot
                        .ty
                        .dwords(&self.target)
                        .is_none_or(|dwords| dwords as usize == group.len());
                require(is_sized, "an operand has the wrong size")?;
            }
        }
        Ok(())
    }

    /// A register is live into the entry exactly if some path reaches a use without its definition.
    fn verify_dominance(&self, defined: &SecondaryMap<Reg, bool>) -> Verdict {
        let phis = self.blocks.values().flat_map(Block::phis);
        if let Some(reg) = phis
            .flat_map(|phi| self.uses(phi))
            .filter_map(|source| source.as_reg())
            .find(|&reg| !defined[reg])
        {
            return Err(format!("{reg} is never defined"));
        }
        let mut liveness = Liveness::default();
        liveness.compute(self);
        for (id, block) in &self.blocks {
            for graph in Graph::BOTH {
                if let Some(reg) = liveness.live_in(id, graph).first()
                    && (id.index() == 0 || block.edges(graph).preds.is_empty())
                {
                    return Err(format!(
                        "{reg} is live into {id}: its definition does not dominate its uses in the {graph:?} graph"
                    ));
                }
            }
        }
        Ok(())
    }
}
