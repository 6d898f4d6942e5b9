//! Generates valid programs from a seed, and shrinks one that shows a fault.
//!
//! A program is held as assignments to variables in a graph of blocks, and becomes SSA only as it
//! is printed. So any statement and any edge can be taken away and leave a valid program.

mod build;
mod print;
mod recipes;
mod regions;
mod shrink;
mod types;

use types::Type;

/// How widely a variable's value is meant to vary. A statement reads only variables that vary no
/// more than the one that it sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Spread {
    Wave,
    Quad,
    Lane,
    /// It may be undefined, as a derivative is in a quad that has parted. Nothing branches on it.
    Open,
}

#[derive(Clone, Copy, Debug)]
struct Variable {
    ty: Type,
    spread: Spread,
}

#[derive(Clone, Debug, PartialEq)]
enum Operand {
    Variable(usize),
    Constant(String),
}

/// Lines of IR in which `$r` is the result and `$0`, `$1` and so on are the operands.
#[derive(Clone, Debug)]
struct Statement {
    target: Option<usize>,
    text: String,
    operands: Vec<Operand>,
}

/// Only `Repeat` leads backwards.
#[derive(Clone, Debug)]
enum Exit {
    Jump(usize),
    Branch {
        condition: usize,
        targets: [usize; 2],
    },
    Switch {
        value: usize,
        targets: Vec<usize>,
    },
    /// Counts, and goes back while the count is below a small limit.
    Repeat {
        counter: usize,
        limit: Operand,
        back: usize,
        next: usize,
    },
    Return,
}

impl Exit {
    fn targets(&self) -> Vec<usize> {
        match self {
            Exit::Jump(target) => vec![*target],
            Exit::Branch { targets, .. } => targets.to_vec(),
            Exit::Switch { targets, .. } => targets.clone(),
            Exit::Repeat { back, next, .. } => vec![*back, *next],
            Exit::Return => Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
struct Block {
    statements: Vec<Statement>,
    exit: Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Kernel,
    Pixel,
}

/// A generated program. It displays as LLVM IR.
#[derive(Clone, Debug)]
pub struct Program {
    stage: Stage,
    attributes: Vec<String>,
    variables: Vec<Variable>,
    blocks: Vec<Block>,
}
