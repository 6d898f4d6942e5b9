//! The way that a wave takes through blocks whose lanes may part.
//!
//! This is partial linearisation (Moll and Hack, PLDI 2018). Blocks are in topological order and
//! each loop is an index range. The wave always goes to the earliest block that has lanes to run;
//! lanes bound for a later one wait there. So a uniform branch stays a branch, unless it would jump
//! over waiting lanes. Unlike the paper, one set of waiting blocks serves all paths.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A block, as far as the route depends on it. Blocks are named by their place in the order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    pub succs: [Option<u32>; 2],
    /// Whether lanes may disagree on the successor.
    pub divergent: bool,
    /// On a loop's header, one past its last block.
    pub loop_end: Option<u32>,
}

/// What the route does at a block.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stop {
    /// Whether lanes may wait here, and so arrive by different edges or at different times.
    pub has_waiters: bool,
    /// The earliest later block where lanes may be waiting when the wave gets here.
    pub next_waiting: Option<u32>,
    /// The header of the innermost loop round the block.
    pub in_loop: Option<u32>,
    /// On a header, that of the loop round its own.
    pub outer_loop: Option<u32>,
    /// On a header, whether lanes may leave the loop in different iterations.
    pub divergent_loop: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Route {
    pub steps: Vec<Step>,
    pub stops: Vec<Stop>,
    /// Each loop's header with each block outside that it leads to, sorted.
    exits: Vec<(u32, u32)>,
    waiting: BinaryHeap<Reverse<u32>>,
}

impl Route {
    /// Starts on a new graph, with no lanes waiting anywhere.
    pub fn start(&mut self, steps: impl Iterator<Item = Step>) {
        self.steps.clear();
        self.steps.extend(steps);
        self.stops.clear();
        self.exits.clear();

        let mut innermost = None;
        for block in 0..self.steps.len() as u32 {
            while let Some(header) = innermost.filter(|&header| !self.contains(header, block)) {
                innermost = self.stops[header as usize].outer_loop;
            }
            let outer_loop = innermost;
            if self.steps[block as usize].loop_end.is_some() {
                innermost = Some(block);
            }
            self.stops.push(Stop { in_loop: innermost, outer_loop, ..Stop::default() });

            for succ in self.steps[block as usize].succs.into_iter().flatten() {
                let mut left = innermost;
                while let Some(header) = left.filter(|&header| !self.contains(header, succ)) {
                    self.exits.push((header, succ));
                    left = self.stops[header as usize].outer_loop;
                }
            }
        }
        self.exits.sort_unstable();
        self.exits.dedup();
    }

    /// Finds where lanes wait. It may be called again after more steps have become divergent.
    pub fn plan(&mut self) {
        while self.sweep() {}
    }

    pub fn contains(&self, header: u32, block: u32) -> bool {
        header <= block && Some(block) < self.steps[header as usize].loop_end
    }

    /// The blocks outside a loop that it leads to, in order.
    pub fn exits_of(&self, header: u32) -> impl Iterator<Item = u32> + '_ {
        Self::exits_in(&self.exits, header)
    }

    fn exits_in(exits: &[(u32, u32)], header: u32) -> impl Iterator<Item = u32> + '_ {
        let start = exits.partition_point(|exit| exit.0 < header);
        exits[start..].iter().take_while(move |exit| exit.0 == header).map(|exit| exit.1)
    }

    /// Whether the lanes on an edge have to wait while the wave runs other blocks.
    pub fn lanes_wait(&self, block: u32, succ: u32) -> bool {
        let step = &self.steps[block as usize];
        let jumps_waiters = self.stops[block as usize].next_waiting.is_some_and(|next| next < succ);
        let is_far_arm = step.divergent && step.succs.iter().flatten().any(|&other| other < succ);
        succ > block && (jumps_waiters || is_far_arm)
    }

    /// Whether a value from `from` that is used in `to` has left a loop at different times.
    pub fn leaves_divergent_loop(&self, from: u32, to: u32) -> bool {
        let mut left = self.stops[from as usize].in_loop;
        while let Some(header) = left.filter(|&header| !self.contains(header, to)) {
            if self.stops[header as usize].divergent_loop {
                return true;
            }
            left = self.stops[header as usize].outer_loop;
        }
        false
    }

    /// Returns whether it found a new divergent loop, whose earlier blocks it must see again.
    fn sweep(&mut self) -> bool {
        let mut found_loop = false;
        self.waiting.clear();
        for block in 0..self.steps.len() as u32 {
            while self.waiting.peek().is_some_and(|next| next.0 <= block) {
                self.waiting.pop();
            }
            if self.stops[block as usize].divergent_loop {
                // Lanes from earlier iterations may be at any exit.
                for exit in Self::exits_in(&self.exits, block) {
                    self.stops[exit as usize].has_waiters = true;
                    self.waiting.push(Reverse(exit));
                }
            }
            self.stops[block as usize].next_waiting = self.waiting.peek().map(|next| next.0);

            for succ in self.steps[block as usize].succs.into_iter().flatten() {
                if self.lanes_wait(block, succ) {
                    self.stops[succ as usize].has_waiters = true;
                    self.waiting.push(Reverse(succ));
                    found_loop |= self.mark_loops_left(block, succ);
                }
            }
        }
        found_loop
    }

    fn mark_loops_left(&mut self, block: u32, succ: u32) -> bool {
        let mut found = false;
        let mut left = self.stops[block as usize].in_loop;
        while let Some(header) = left.filter(|&header| !self.contains(header, succ)) {
            let stop = &mut self.stops[header as usize];
            found |= !std::mem::replace(&mut stop.divergent_loop, true);
            left = stop.outer_loop;
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jump(to: u32) -> Step {
        Step { succs: [Some(to), None], ..Step::default() }
    }

    fn branch(first: u32, second: u32, divergent: bool) -> Step {
        Step { succs: [Some(first), Some(second)], divergent, loop_end: None }
    }

    fn planned(steps: &[Step]) -> Route {
        let mut route = Route::default();
        route.start(steps.iter().copied().chain([Step::default()]));
        route.plan();
        route
    }

    fn waiters(route: &Route) -> Vec<usize> {
        (0..route.stops.len()).filter(|&block| route.stops[block].has_waiters).collect()
    }

    #[test]
    fn only_a_divergent_diamond_has_waiters() {
        assert_eq!(waiters(&planned(&[branch(1, 2, false), jump(3), jump(3)])), [0; 0]);
        assert_eq!(waiters(&planned(&[branch(1, 2, true), jump(3), jump(3)])), [2, 3]);
    }

    #[test]
    fn a_uniform_exit_under_a_divergent_branch_makes_the_loop_divergent() {
        let header = Step { loop_end: Some(4), ..branch(2, 3, true) };
        let route = planned(&[jump(1), header, branch(3, 4, false), jump(1)]);
        assert!(route.leaves_divergent_loop(1, 4));
        assert!(!route.leaves_divergent_loop(1, 3));
    }
}
