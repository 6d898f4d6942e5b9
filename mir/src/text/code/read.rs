//! Reads [`Code`].

use super::{OriginalBlock, Originals, read_spill};
use crate::text::line::{Line, Term, Token};
use crate::text::listing::Listing;
use crate::text::notes::Notes;
use crate::text::opcode::{is_marker, unsupported, usual_order};
use crate::text::operand::{read_constant, read_symbol};
use crate::text::operation::Operation;
use crate::text::{Read, error};
use crate::{Bank, BlockId, Code, CodeBlock, InstFlags, Link, MachineInst};
use cranelift_entity::EntityRef;
use rgcn_isa::{self as isa, Mods, Op, Target};
use std::collections::HashMap;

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
