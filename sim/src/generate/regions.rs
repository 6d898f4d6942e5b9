//! Generates the control flow.

use super::build::Builder;
use super::types::{Type, int};
use super::{Exit, Operand, Spread, Stage, Variable};

impl Builder<'_> {
    /// A variable to branch on, often just set.
    fn steering(&mut self, ty: Type) -> usize {
        let data = self.data_variables;
        let variable = self
            .variable(|variable| variable.ty == ty && variable.spread <= Spread::Lane)
            .expect("there is one");
        if variable < data && self.random.chance(60) {
            self.assign(variable);
        }
        variable
    }

    /// Statements, and about `size` branches and loops among them.
    pub fn region(&mut self, mut size: usize) {
        self.statements();
        while size > 0 {
            let inner = self.random.below(size);
            size -= inner + 1;
            match self.random.below(10) {
                0..3 => self.arms(2, inner),
                3 => {
                    let count = 3 + self.random.below(3);
                    self.arms(count, inner);
                }
                4..7 if self.loops.len() < 3 => self.repeat(inner),
                _ => {
                    self.leave_early();
                    size += inner;
                }
            }
            self.statements();
        }
    }

    /// An `if` or a `switch`. An arm may be empty, or run on into the next.
    fn arms(&mut self, count: usize, size: usize) {
        let join = self.new_block();
        let targets: Vec<usize> = (0..count)
            .map(|arm| if arm > 0 && self.random.chance(35) { join } else { self.new_block() })
            .collect();
        let exit = match targets[..] {
            [first, second] => Exit::Branch {
                condition: self.steering(int(1)),
                targets: self.random.pick(&[[first, second], [second, first]]),
            },
            _ => Exit::Switch { value: self.steering(int(32)), targets: targets.clone() },
        };
        let arms: Vec<usize> = targets.into_iter().filter(|&target| target != join).collect();
        self.close(exit, arms[0]);
        self.ahead.push(join);
        for index in 0..arms.len() {
            let next = arms.get(index + 1).copied().unwrap_or(join);
            self.region(size / arms.len());
            let exit = Exit::Jump(if self.random.chance(12) { next } else { join });
            self.close(exit, next);
        }
        self.ahead.pop();
    }

    fn repeat(&mut self, size: usize) {
        let (header, middle, after) = (self.new_block(), self.new_block(), self.new_block());
        let limit = if self.random.chance(30) {
            Operand::Constant("3".into())
        } else {
            Operand::Variable(self.steering(int(32)))
        };
        let counter = self.program.variables.len();
        self.program.variables.push(Variable { ty: int(32), spread: Spread::Wave });
        self.push(Some(counter), "$r = add i32 0, 0".into(), Vec::new());
        let has_side_door = self.is_irreducible && self.random.chance(70);
        let entry = if has_side_door {
            Exit::Branch { condition: self.steering(int(1)), targets: [header, middle] }
        } else {
            Exit::Jump(header)
        };
        self.close(entry, header);

        self.ahead.push(after);
        self.loops.push((header, counter, limit.clone()));
        self.region(size / 2);
        self.close(Exit::Jump(middle), middle);
        self.region(size - size / 2);
        self.close(Exit::Repeat { counter, limit, back: header, next: after }, after);
        self.loops.pop();
        self.ahead.pop();
    }

    /// A `break` or a `continue` of any depth, or a return.
    fn leave_early(&mut self) {
        self.has_parted = true;
        let (condition, side, next) = (self.steering(int(1)), self.new_block(), self.new_block());
        let target = self.ahead[self.ahead.len()
            - 1
            - self.random.below(self.ahead.len()).min(self.random.below(self.ahead.len() + 1))];
        if self.random.chance(40) {
            return self.close(Exit::Branch { condition, targets: [target, next] }, next);
        }
        self.close(Exit::Branch { condition, targets: [next, side] }, side);
        self.statements();
        let exit = match self.loops.get(self.random.below(2 * self.loops.len())).cloned() {
            Some((back, counter, limit)) if self.has_continues => {
                Exit::Repeat { counter, limit, back, next }
            }
            _ if self.program.stage == Stage::Kernel && self.random.chance(20) => Exit::Return,
            _ => Exit::Jump(target),
        };
        self.close(exit, next);
    }
}
