//! The text of an instruction, with the labels and symbols that it refers to.

use crate::Finished;
use crate::text::{put, symbol};
use rgcn_frontend::{EntityRef, Module};
use rgcn_isa::{Op, Props};
use rgcn_mir::{Link, MachineInst, Relocation, SymbolUse};

/// Prints the instructions of a function, in order, with their labels and symbols.
pub struct Printer<'a> {
    module: &'a Module,
    finished: &'a Finished<'a>,
    function_number: usize,
    fixup_count: usize,
    pub getpc_count: usize,
    operand: Vec<u8>,
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module, finished: &'a Finished<'a>, function_number: usize) -> Self {
        Self {
            module,
            finished,
            function_number,
            fixup_count: 0,
            getpc_count: 0,
            operand: Vec::new(),
        }
    }

    #[inline]
    pub fn print(&mut self, machine: &MachineInst, out: &mut Vec<u8>) {
        let (target, number) = (&self.finished.code.target, self.function_number);
        out.push(b'\t');
        self.getpc_count += usize::from(machine.inst.op == Op::SGetpcB64);
        self.operand.clear();
        match machine.link {
            Link::None => return machine.inst.print(target, out),
            Link::Block(block) => {
                put!(&mut self.operand, ".LBB{number}_{}", block.index());
                if !machine.inst.op.props().contains(Props::BRANCH) {
                    put!(&mut self.operand, "-.Lpost_getpc{number}_{}", self.getpc_count);
                }
            }
            Link::Symbol(_) => {
                self.relocated(self.finished.layout.fixups[self.fixup_count].symbol);
                self.fixup_count += 1;
            }
        }
        machine.inst.print_with_symbol(target, &self.operand, out);
    }

    fn relocated(&mut self, SymbolUse { global, relocation, addend }: SymbolUse) {
        if let Some(global) = global {
            put!(&mut self.operand, "{}", symbol(&self.module.globals[global as usize].name));
        }
        self.operand.extend_from_slice(match relocation {
            Relocation::Abs32Lo => b"@abs32@lo",
            Relocation::Abs32Hi => b"@abs32@hi",
            Relocation::Rel32Lo => b"@rel32@lo",
            Relocation::Rel32Hi => b"@rel32@hi",
            Relocation::GotPcRel32Lo => b"@gotpcrel32@lo",
            Relocation::GotPcRel32Hi => b"@gotpcrel32@hi",
            Relocation::ScratchWord0 => b"SCRATCH_RSRC_DWORD0",
            Relocation::ScratchWord1 => b"SCRATCH_RSRC_DWORD1",
        });
        if addend != 0 {
            put!(&mut self.operand, "{addend:+}");
        }
    }
}
