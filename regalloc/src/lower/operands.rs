//! Turns operands of the machine IR into those of a hardware instruction.

use std::cell::Cell;

use rgcn_isa as isa;
use rgcn_mir::{Bank, Kind, Link, Location, MachineInst, Operand, OperandFlags, Reserved};

/// What stands for the operands that are no virtual registers.
pub struct Unallocated {
    pub reserved: [Option<isa::Operand>; Reserved::ALL.len()],
    /// The longest undefined operands, scalar and vector. They lie in the first registers.
    pub widest_undefined: Cell<[u16; 2]>,
}

impl Unallocated {
    /// Adds the tuples and lone operands of `list` to `inst`, until it has `most`. `others` are
    /// all of its operands.
    #[inline(always)]
    pub fn add_all(
        &self,
        mut list: &[Operand],
        others: &[Operand],
        inst: &mut MachineInst,
        most: usize,
    ) {
        while let [first, rest @ ..] = list {
            list = rest;
            while let [next, rest @ ..] = list
                && next.has(OperandFlags::JOINED)
            {
                list = rest;
            }
            let dwords = 1 + rest.len() - list.len();
            if !first.has(OperandFlags::IMPLICIT) && inst.inst.operand_count() < most {
                let operand = match first.as_reg() {
                    Some(_) => isa::Operand::at(first.location.0.into(), dwords as u32),
                    None => self.operand(*first, dwords, others, inst),
                };
                inst.inst.push_use(operand);
            }
        }
    }

    /// An operand that does not begin with a virtual register.
    #[inline]
    pub fn operand(
        &self,
        operand: Operand,
        dwords: usize,
        others: &[Operand],
        inst: &mut MachineInst,
    ) -> isa::Operand {
        match operand.kind() {
            Kind::Literal(bits) => {
                inst.inst.literal = bits;
                isa::Operand::LITERAL
            }
            Kind::Symbol(symbol) => {
                inst.link = Link::Symbol(symbol);
                isa::Operand::LITERAL
            }
            Kind::Fixed(fixed) => fixed,
            Kind::Reserved(which) => self.reserved[which as usize].expect("it was asked for"),
            Kind::Undef(bank) if operand.location == Location::NONE => {
                let operand = undefined(bank, dwords, others);
                self.widest_undefined.update(|mut widest| {
                    let width = &mut widest[usize::from(operand.is_vgpr())];
                    *width = (*width).max(dwords as u16);
                    widest
                });
                operand
            }
            Kind::Reg(_) | Kind::Undef(_) => {
                isa::Operand::at(operand.location.0.into(), dwords as u32)
            }
        }
    }
}

/// Any register will do, but one that the instruction reads anyway needs no wait.
#[cold]
fn undefined(bank: Bank, dwords: usize, others: &[Operand]) -> isa::Operand {
    let is_vgpr = bank != Bank::Scalar;
    let mut read =
        others.iter().rev().filter(|other| other.as_reg().is_some()).map(|other| other.location);
    let neighbour = read.find(|location| dwords == 1 && location.is_vgpr() == is_vgpr);
    let first = neighbour.unwrap_or(if is_vgpr { Location::vgpr(0) } else { Location::sgpr(0) });
    isa::Operand::at(first.0.into(), dwords as u32)
}
