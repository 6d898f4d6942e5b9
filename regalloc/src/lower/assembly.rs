//! Fills in the registers of inline assembly, which is assembled later.

use rgcn_isa as isa;
use rgcn_mir::{Inst, InstFlags, MachineInst, Operand, OperandFlags};

use super::Lowering;

impl Lowering<'_> {
    /// Leaves a placeholder: see `Code::assembly`.
    pub(super) fn assembly(&mut self, template: &str, inst: &Inst, texts: &mut Vec<String>) {
        if template.is_empty() {
            return;
        }
        let groups = Operand::groups(self.function.defs(inst))
            .chain(Operand::groups(self.function.uses(inst)));
        let listed: Vec<_> = groups.filter(|group| !group[0].has(OperandFlags::IMPLICIT)).collect();
        let mut placeholder =
            MachineInst::from(isa::Inst::with_imm(isa::Op::SNop, texts.len() as u16));
        let mut pieces = template.split("${");
        let mut text = Vec::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (number, rest) = piece.split_once('}').unwrap_or((piece, ""));
            match number.parse().ok().and_then(|number: usize| listed.get(number)) {
                Some(group) => self
                    .unallocated
                    .operand(group[0], group.len(), &[], &mut placeholder)
                    .print(&mut text),
                // The assembler will point at it.
                None => text.extend(["${", number, "}"].concat().bytes()),
            }
            text.extend(rest.bytes());
        }
        texts.push(String::from_utf8_lossy(&text).into_owned());
        let (source, order, lanes, flags) =
            (inst.source, inst.order, inst.lanes, inst.flags | InstFlags::VERBATIM);
        self.out.push(MachineInst { source, order, lanes, flags, ..placeholder });
    }
}
