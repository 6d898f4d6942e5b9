//! Inline assembly.

use rgcn_frontend::{InlineAsm, Type, Value};
use rgcn_isa::Op;
use rgcn_mir::{Opcode, Order, Spaces};

use super::{Builder, Result};
use crate::dag::{Output, Place, Template};

impl Builder<'_> {
    pub(super) fn inline_assembly(&mut self, value: Value, assembly: &InlineAsm) -> Result {
        let is_blank = assembly
            .text
            .lines()
            .all(|line| line.trim().is_empty() || line.trim().starts_with(';'));
        let mut template = Template { opcode: Opcode::Assembly(0), ..Template::bare(Op::SNop) };
        template.order = if assembly.has_side_effects { Order::FENCE } else { Order::FREE };
        if self.out.assembly.is_empty() {
            self.out.assembly.push(String::new());
        }
        self.history.note_barrier(Spaces::all());
        match assembly.constraints.as_str() {
            "=v,0" if is_blank => {
                let operand = self.packed_operand(value, 0)?;
                let result = self.dag.machine(
                    template.giving(Output::PerLane),
                    self.dag[operand].dwords,
                    &[(operand, Place::Tied)],
                );
                self.define_packed(value, result)
            }
            "" if is_blank && self.function.ty(value) == Type::VOID => {
                self.dag.machine(template, 0, &[]);
                Ok(())
            }
            _ => self.unsupported("this inline assembly"),
        }
    }
}
