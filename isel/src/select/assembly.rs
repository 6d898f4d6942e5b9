//! The operands of inline assembly.

use rgcn_mir::{Bank, Location, Opcode, Operand, OperandFlags};

use super::{Operands, Selector};
use crate::dag::{Binding, NodeId, Ty};

fn bind(dwords: Operands, binding: Binding) -> impl Iterator<Item = Operand> {
    let mut flags = OperandFlags::empty();
    flags.set(OperandFlags::EARLY, binding.is_early);
    flags.set(OperandFlags::TIED, binding.is_tied);
    (0..).zip(dwords).map(move |(index, dword)| {
        binding.location.map_or(dword, |first| dword.pinned(first.offset(index))).with(flags)
    })
}

impl Selector<'_> {
    pub(super) fn select_assembly(&mut self, id: NodeId, index: u32) {
        let assembly = &self.dag.assemblies[index as usize];
        let mut defs = Operands::new();
        for &(output, binding) in &assembly.outputs {
            let mut dwords = match self.dag[output].ty {
                Ty::Bool => self.result_mask(output).operands().into(),
                _ => self.results(output),
            };
            // An output that nothing uses has not been classified, and so passes for scalar.
            if binding.is_vector && self.function.bank_of(dwords[0]) == Some(Bank::Scalar) {
                for dword in &mut dwords {
                    dword.set_reg(self.function.new_reg(self.vector_bank()));
                }
            }
            defs.extend(bind(dwords, binding));
        }

        let mut uses = Operands::new();
        for (&input, &binding) in self.dag.args(id).iter().zip(&assembly.inputs) {
            let dwords = match self.dag[input].ty {
                Ty::Bool if !binding.is_vector => self.mask_register(input).operands().into(),
                _ if binding.is_vector => self.vgprs(input),
                _ => self.sgprs(input),
            };
            uses.extend(bind(dwords, binding));
        }

        for &location in &assembly.clobbers {
            let is_taken = |location: Location| {
                defs.iter().chain(&uses).any(|operand| operand.location == location)
            };
            if !is_taken(location) {
                let register =
                    self.temporary(if location.is_vgpr() { Bank::Vector } else { Bank::Scalar });
                defs.push(
                    register.pinned(location).with(OperandFlags::IMPLICIT | OperandFlags::EARLY),
                );
            }
        }
        self.emit_pseudo(Opcode::Assembly(assembly.text), &defs, &uses).order = assembly.order;
    }
}
