//! What the allocator knows about each virtual register.

use std::ops::Range;

use bitflags::bitflags;
use cranelift_entity::PrimaryMap;
use rgcn_mir::{Bank, Function, Lanes, Location, Operand, OperandFlags, Reg};

use crate::registers::Class;

/// A place in the layout. Each block has one for its head, where its phis are defined, one for
/// each instruction, and one for its end.
pub type Position = u32;

pub const NEVER: Position = Position::MAX;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// `literal` holds its bits, so it is never stored.
        const CONSTANT = 1;
        const WHOLE_WAVE = 1 << 1;
        /// The plan has looked at it, and keeps `home` for it if it has one.
        const PLANNED = 1 << 2;
        /// It is, or shares a register with, a member of a tuple.
        const IN_TUPLE = 1 << 3;
        /// Its spill slot is written wherever it is defined.
        const STORED = 1 << 4;
        /// It is the operand of a phi, and has joined that phi's web.
        const FEEDS_PHI = 1 << 5;
        /// Some member of the web that it stands for is stored.
        const HAS_SLOT = 1 << 10;
        const WANTS_VCC = 1 << 6;
        const NEEDS_VCC = 1 << 7;
        /// It has no register between blocks.
        const STRANDED = 1 << 9;
        /// It is defined as a member of a tuple.
        const IN_RESULT = 1 << 8;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// Its definition.
    pub start: Position,
    /// From here on in the layout, its register is no longer wanted.
    pub end: Position,
    /// The end of the last value that would like to inherit its register.
    pub until: Position,
    /// For the result of a load, its first use: moving it sooner would wait for the load.
    pub arrival: Position,
    pub literal: u32,
    /// A step towards the value that stands for its web: those that want one register.
    pub parent: Reg,
    /// The earliest start in the web, if this value stands for it.
    pub web_start: Position,
    /// Where it is now.
    pub location: Location,
    /// Where it would best be.
    pub home: Location,
    /// Where its definition put it.
    pub birthplace: Location,
    pub class: Class,
    pub traits: Traits,
}

const _: () = assert!(size_of::<Value>() == 40);

pub type Values = PrimaryMap<Reg, Value>;

impl Value {
    #[inline]
    pub fn new(reg: Reg, bank: Bank) -> Self {
        Self {
            start: 0,
            end: 0,
            until: 0,
            arrival: 0,
            literal: 0,
            parent: reg,
            web_start: 0,
            location: Location::NONE,
            home: Location::NONE,
            birthplace: Location::NONE,
            class: if bank == Bank::Scalar { Class::Scalar } else { Class::Vector },
            traits: if bank == Bank::WholeWave { Traits::WHOLE_WAVE } else { Traits::empty() },
        }
    }

    #[inline]
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// The lanes that a copy of it must move.
    #[inline]
    pub fn lanes(&self) -> Lanes {
        if self.is(Traits::WHOLE_WAVE) { Lanes::WholeWave } else { Lanes::Any }
    }
}

/// The four VGPR values that one instruction defines together, if `reg` is among them. Scratch
/// instructions can spill and reload those at once.
pub fn quad_of(function: &Function, values: &Values, reg: Reg) -> Option<[Reg; 4]> {
    let is_member = |index: &u32| {
        values.get(Reg::from_u32(*index)).is_some_and(|other| {
            other.start == values[reg].start
                && other.class == Class::Vector
                && other.is(Traits::IN_RESULT)
        })
    };
    if !function.target.uses_flat_scratch() {
        return None;
    }
    let first = (0..=reg.as_u32()).rev().take(5).take_while(is_member).last()?;
    let count = (first..).take(5).take_while(is_member).count();
    (count == 4).then(|| [0, 1, 2, 3].map(|offset| Reg::from_u32(first + offset)))
}

/// The end of the tuple or lone operand that begins at `start`, within `start..limit`.
#[inline]
pub fn group_at(operands: &[Operand], start: usize, limit: usize) -> Range<usize> {
    let joined = operands[start + 1..limit].iter().take_while(|o| o.has(OperandFlags::JOINED));
    start..start + 1 + joined.count()
}

/// Walks the tuples and lone operands of a range without borrowing the operands between steps.
pub struct Groups(pub Range<usize>);

impl Groups {
    #[inline]
    pub fn next(&mut self, operands: &[Operand]) -> Option<Range<usize>> {
        if self.0.is_empty() {
            return None;
        }
        let group = group_at(operands, self.0.start, self.0.end);
        self.0.start = group.end;
        Some(group)
    }
}

/// The class of a tuple's registers, unless all its members are undefined.
#[inline]
pub fn class_of(values: &Values, group: &[Operand]) -> Option<Class> {
    let values = values.as_values_slice();
    group.iter().fold(None, |class, operand| {
        class.max(values.get(operand.reg_index()).map(|value| value.class))
    })
}
