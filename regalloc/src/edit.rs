//! What assignment adds to a function: moves between registers and spill slots.

use rgcn_mir::{Lanes, Location, Operand, Reg};

use crate::registers::PerLocation;
use crate::value::Position;

/// Stands for an SGPR that holds no value. Lowering finds one.
pub const SPARE_SGPR: Location = Location(125);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(Location),
    /// The spill slot of a value.
    Slot(Reg),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Place(Place),
    /// A literal, a symbol or a register that allocation leaves alone.
    Given(Operand),
}

impl Source {
    #[inline]
    pub fn register(location: Location) -> Self {
        Self::Place(Place::Register(location))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Move {
        to: Place,
        from: Source,
    },
    Swap(Location, Location),
    /// Before a `Fork`: turns off all lanes but those of its successor with this index.
    Narrow(u8),
    /// Turns them on again.
    Widen,
}

/// The order of the steps that come before one instruction, or at the head or the end of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Stores what was defined just before.
    Store,
    /// Puts operands in place and makes room for results.
    Prepare,
    /// Does the work of a `Copy`, or of the lanes' edges.
    Perform,
    /// Does the work of the wave's edge.
    Leave,
}

#[derive(Clone, Copy, Debug)]
pub struct Edit {
    pub position: Position,
    pub phase: Phase,
    pub lanes: Lanes,
    pub step: Step,
}

/// One part of a parallel copy into registers.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: Location,
    pub from: Source,
    pub lanes: Lanes,
}

impl Move {
    fn source_register(&self) -> Option<Location> {
        match self.from {
            Source::Place(Place::Register(location)) => Some(location),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Edits {
    pub list: Vec<Edit>,
    /// The parallel copy being built.
    moves: Vec<Move>,
    /// How many moves have yet to read each register.
    readers: PerLocation<u16>,
    /// The move that has yet to write each register.
    writer: PerLocation<Option<Move>>,
}

impl Edits {
    pub fn clear(&mut self) {
        self.list.clear();
        self.moves.clear();
    }

    #[inline]
    pub fn push(&mut self, (position, phase): (Position, Phase), lanes: Lanes, step: Step) {
        self.list.push(Edit { position, phase, lanes, step });
    }

    /// Adds to the parallel copy.
    #[inline]
    pub fn add(&mut self, to: Location, from: Source, lanes: Lanes) {
        if from != Source::register(to) {
            self.moves.push(Move { to, from, lanes });
        }
    }

    /// Turns the parallel copy into steps: chains from their ends, then cycles, then whatever does
    /// not come from a register.
    #[inline]
    pub fn flush(&mut self, at: (Position, Phase)) {
        if !self.moves.is_empty() {
            self.sequence(at);
        }
    }

    fn sequence(&mut self, at: (Position, Phase)) {
        let mut moves = std::mem::take(&mut self.moves);
        // Halves of a pair come out next to each other, for lowering to join.
        moves.sort_unstable_by_key(|step| step.to);
        for step in &moves {
            if let Some(from) = step.source_register() {
                self.readers[from] += 1;
                self.writer[step.to] = Some(*step);
            }
        }
        for step in &moves {
            self.unwind_chain(at, step.to);
        }
        for step in &moves {
            if self.writer[step.to].is_some() {
                self.rotate_cycle(at, step.to);
            }
        }
        for step in moves.drain(..).filter(|step| step.source_register().is_none()) {
            self.push(at, step.lanes, Step::Move { to: Place::Register(step.to), from: step.from });
        }
        self.moves = moves;
    }

    fn unwind_chain(&mut self, at: (Position, Phase), mut to: Location) {
        while self.readers[to] == 0
            && let Some(step) = self.writer[to].take()
        {
            self.push(at, step.lanes, Step::Move { to: Place::Register(to), from: step.from });
            to = step.source_register().expect("only moves between registers wait");
            self.readers[to] -= 1;
        }
    }

    fn rotate_cycle(&mut self, at: (Position, Phase), first: Location) {
        // SGPRs have no swap, and an exclusive or would clobber SCC.
        if !first.is_vgpr() {
            let save =
                Step::Move { to: Place::Register(SPARE_SGPR), from: Source::register(first) };
            self.push(at, Lanes::Any, save);
        }
        let start = self.list.len();
        let mut lanes = Lanes::Any;
        let mut to = first;
        while let Some(step) = self.writer[to].take() {
            let from = step.source_register().expect("only moves between registers wait");
            self.readers[from] = 0;
            if step.lanes != Lanes::Any {
                lanes = step.lanes;
            }
            if !first.is_vgpr() {
                let from = Source::register(if from == first { SPARE_SGPR } else { from });
                self.push(at, Lanes::Any, Step::Move { to: Place::Register(to), from });
            } else if from != first {
                self.push(at, Lanes::Any, Step::Swap(to, from));
            }
            to = from;
        }
        // One value passes through every swap, so all take the widest lanes.
        self.list[start..].iter_mut().for_each(|edit| edit.lanes = lanes);
    }

    /// Brings steps that were added late to their places.
    pub fn sort(&mut self) {
        let key = |edit: &Edit| (edit.position, edit.phase);
        if !self.list.is_sorted_by_key(key) {
            self.list.sort_by_key(key);
        }
    }
}
