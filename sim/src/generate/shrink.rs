//! Takes parts of a program away for as long as it keeps failing.

use super::{Exit, Operand, Program};

/// Each method is one kind of step, and tells whether any step of that kind was kept.
struct Shrinker<F> {
    program: Program,
    fails: F,
    attempts_left: usize,
}

/// Keeps the time for a large program within bounds.
const MOST_ATTEMPTS: usize = 600;

impl Program {
    /// A program that is as small as can be found, and for which `fails` still holds.
    #[must_use]
    pub fn shrink(self, fails: impl FnMut(&Program) -> bool) -> Program {
        let mut shrinker = Shrinker { program: self, fails, attempts_left: MOST_ATTEMPTS };
        while shrinker.cut_edges() | shrinker.drop_statements() | shrinker.drop_attributes()
            || shrinker.bypass_statements()
        {}
        shrinker.merge_blocks();
        shrinker.program
    }
}

impl<F: FnMut(&Program) -> bool> Shrinker<F> {
    fn attempt(&mut self, change: impl FnOnce(&mut Program)) -> bool {
        let Some(left) = self.attempts_left.checked_sub(1) else { return false };
        self.attempts_left = left;
        let mut candidate = self.program.clone();
        change(&mut candidate);
        let is_kept = (self.fails)(&candidate);
        if is_kept {
            self.program = candidate;
        }
        is_kept
    }

    fn cut_edges(&mut self) -> bool {
        let mut has_shrunk = false;
        for block in 0..self.program.blocks.len() {
            let targets = match &self.program.blocks[block].exit {
                Exit::Jump(_) => continue,
                _ if !self.program.order().contains(&block) => continue,
                Exit::Repeat { next, .. } => vec![*next],
                exit => exit.targets(),
            };
            has_shrunk |= targets.into_iter().any(|target| {
                self.attempt(|program| program.blocks[block].exit = Exit::Jump(target))
            });
        }
        has_shrunk
    }

    /// Tries long runs of statements first, and the last ones first, since they use the others.
    fn drop_statements(&mut self) -> bool {
        let mut has_shrunk = false;
        for block in self.program.order().into_iter().rev() {
            let mut run = self.program.blocks[block].statements.len();
            while run > 0 {
                let mut end = self.program.blocks[block].statements.len();
                while end > 0 {
                    let start = end.saturating_sub(run);
                    has_shrunk |= self.attempt(|program| {
                        drop(program.blocks[block].statements.drain(start..end))
                    });
                    end = start;
                }
                run /= 2;
            }
        }
        has_shrunk
    }

    fn drop_attributes(&mut self) -> bool {
        (0..self.program.attributes.len())
            .any(|index| self.attempt(|program| drop(program.attributes.remove(index))))
    }

    /// Lets an operand read a variable of its type with a lower number, which often frees a chain.
    fn bypass_statements(&mut self) -> bool {
        let mut has_shrunk = false;
        for block in self.program.order() {
            for index in 0..self.program.blocks[block].statements.len() {
                for position in 0..self.program.blocks[block].statements[index].operands.len() {
                    let Operand::Variable(old) =
                        self.program.blocks[block].statements[index].operands[position]
                    else {
                        continue;
                    };
                    let variables = &self.program.variables;
                    let is_alike = |&new: &usize| {
                        variables[new].ty == variables[old].ty
                            && variables[new].spread == variables[old].spread
                    };
                    let Some(new) = (0..old).find(is_alike) else { continue };
                    has_shrunk |= self.attempt(|program| {
                        program.blocks[block].statements[index].operands[position] =
                            Operand::Variable(new)
                    });
                }
            }
        }
        has_shrunk
    }

    /// Joins each block with a successor that only it leads to.
    fn merge_blocks(&mut self) {
        for block in self.program.order().into_iter().rev() {
            let Exit::Jump(next) = self.program.blocks[block].exit else { continue };
            let edges = self
                .program
                .order()
                .into_iter()
                .flat_map(|from| self.program.blocks[from].exit.targets());
            if edges.filter(|&target| target == next).count() == 1 {
                self.attempt(|program| {
                    let next = program.blocks[next].clone();
                    program.blocks[block].statements.extend(next.statements);
                    program.blocks[block].exit = next.exit;
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rgcn_isa::Target;

    use super::*;

    #[test]
    fn every_step_of_shrinking_leaves_valid_ir() {
        let target = Target::new("gfx1010").unwrap();
        let has_division = |program: &Program| {
            let text = program.to_string();
            assert_eq!(rgcn_frontend::parse(text.as_bytes()).err(), None, "{text}");
            text.contains("fdiv")
        };
        let programs = (0..60).map(|seed| Program::generate(seed, &target)).filter(has_division);
        let sizes: Vec<usize> = programs
            .take(3)
            .map(|program| program.shrink(has_division).to_string().lines().count())
            .collect();
        assert!(sizes.len() == 3 && sizes.iter().all(|&lines| lines < 25), "{sizes:?}");
    }
}
