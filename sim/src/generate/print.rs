//! Prints a program as LLVM IR: places the phis, and leaves out what nothing uses.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{Exit, Operand, Program, Stage};

/// Each lane has 4 KiB of the output: 64 bytes to work in, then its results.
const POINTERS: &str = "\
%quad = lshr i32 %lane, 2
%in.quad = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %quad
%in.lane = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %lane
%row = add i32 %lane, 1
%own = getelementptr [4096 x i8], ptr addrspace(1) %out, i32 %row
%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %own, i16 0, i64 64, i32 159744)
%private = alloca [64 x i8], align 16, addrspace(5)
%shared = getelementptr [64 x i8], ptr addrspace(3) @lds, i32 %lane
%flat.own = addrspacecast ptr addrspace(1) %own to ptr
%flat.private = addrspacecast ptr addrspace(5) %private to ptr
%flat.shared = addrspacecast ptr addrspace(3) %shared to ptr
%odd = trunc i32 %lane to i1
%odd.quad = trunc i32 %quad to i1
%flat.local = select i1 %odd, ptr %flat.private, ptr %flat.shared
%flat = select i1 %odd.quad, ptr %flat.own, ptr %flat.local";

const HELPER: &str = "\
define internal i32 @helper(i32 %a, i32 %b, i1 %early) {
entry:
  br i1 %early, label %done, label %loop
loop:
  %x = phi i32 [ %a, %entry ], [ %next, %loop ]
  %next = lshr i32 %x, 9
  %more = icmp ugt i32 %next, %b
  br i1 %more, label %loop, label %found
found:
  ret i32 %x
done:
  ret i32 %b
}";

const KERNEL: [&str; 3] = [
    "amdgcn-amd-amdhsa",
    "amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) noalias %in) \"amdgpu-flat-work-group-size\"=\"1,128\" \"amdgpu-no-workitem-id-y\"",
    "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
];

const PIXEL: [&str; 3] = [
    "amdgcn--",
    "amdgpu_ps void @main(ptr addrspace(1) inreg %out, ptr addrspace(1) inreg noalias %in, <8 x i32> inreg %image, <4 x i32> inreg %sampler)",
    "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\n%lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)",
];

/// Where a variable got the value that it has at some point.
#[derive(Clone, Copy, PartialEq)]
enum Definition {
    Initial,
    Phi { block: usize },
    Statement { block: usize, index: usize },
    Count { block: usize },
}

impl Program {
    /// The reachable blocks in reverse postorder.
    pub(super) fn order(&self) -> Vec<usize> {
        let (mut seen, mut order, mut stack) =
            (vec![false; self.blocks.len()], Vec::new(), vec![(0, self.blocks[0].exit.targets())]);
        while let Some((block, targets)) = stack.last_mut() {
            match targets.pop() {
                Some(target) if !std::mem::replace(&mut seen[target], true) => {
                    stack.push((target, self.blocks[target].exit.targets()))
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    fn at_end(&self, block: usize, mut definitions: Vec<Definition>) -> Vec<Definition> {
        for (index, statement) in self.blocks[block].statements.iter().enumerate() {
            statement
                .target
                .inspect(|&target| definitions[target] = Definition::Statement { block, index });
        }
        if let Exit::Repeat { counter, .. } = self.blocks[block].exit {
            definitions[counter] = Definition::Count { block };
        }
        definitions
    }

    /// The definitions at the start of each block. A variable keeps a phi once it has needed one.
    fn reaching(&self, order: &[usize], predecessors: &[Vec<usize>]) -> Vec<Vec<Definition>> {
        let (mut starts, mut ends) =
            (vec![Vec::new(); self.blocks.len()], vec![Vec::new(); self.blocks.len()]);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in order {
                let merge = |variable: usize| {
                    let mut inputs = predecessors[block].iter().filter_map(|&from| {
                        ends.get(from).and_then(|end: &Vec<Definition>| end.get(variable))
                    });
                    let (first, phi) = (
                        inputs.next().copied().unwrap_or(Definition::Initial),
                        Definition::Phi { block },
                    );
                    if inputs.any(|&input| input != first)
                        || starts[block].get(variable) == Some(&phi)
                    {
                        phi
                    } else {
                        first
                    }
                };
                let start: Vec<Definition> = (0..self.variables.len()).map(merge).collect();
                has_changed |= start != starts[block];
                (ends[block], starts[block]) = (self.at_end(block, start.clone()), start);
            }
        }
        starts
    }

    fn name(&self, variable: usize, definitions: &[Definition]) -> String {
        match definitions[variable] {
            Definition::Initial => self.variables[variable].ty.splat(1),
            Definition::Phi { block } => format!("%v{variable}.b{block}"),
            Definition::Statement { block, index } => format!("%b{block}.{index}"),
            Definition::Count { block } => format!("%count{block}"),
        }
    }

    fn operand(&self, operand: &Operand, definitions: &[Definition]) -> String {
        match operand {
            Operand::Variable(variable) => self.name(*variable, definitions),
            Operand::Constant(text) => text.clone(),
        }
    }

    fn exit(&self, block: usize, definitions: &[Definition]) -> String {
        match &self.blocks[block].exit {
            Exit::Jump(target) => format!("br label %b{target}"),
            Exit::Branch { condition, targets: [first, second] } => {
                format!(
                    "br i1 {}, label %b{first}, label %b{second}",
                    self.name(*condition, definitions)
                )
            }
            Exit::Switch { value, targets } => {
                let cases: String = (0..)
                    .zip(&targets[1..])
                    .map(|(case, target)| format!(" i32 {case}, label %b{target}"))
                    .collect();
                let value = self.name(*value, definitions);
                format!(
                    "%case{block} = and i32 {value}, 7; switch i32 %case{block}, label %b{} [{cases} ]",
                    targets[0]
                )
            }
            Exit::Repeat { counter, limit, back, next } => format!(
                "%count{block} = add i32 {}, 1; %limit{block} = and i32 {}, 3; %again{block} = icmp ule i32 %count{block}, %limit{block}; \
                 br i1 %again{block}, label %b{back}, label %b{next}",
                self.name(*counter, definitions),
                self.operand(limit, definitions)
            ),
            Exit::Return => "ret void".into(),
        }
    }

    fn lines(&self, start: &str) -> Vec<String> {
        let (order, mut predecessors) = (self.order(), vec![Vec::new(); self.blocks.len()]);
        for &block in &order {
            self.blocks[block]
                .exit
                .targets()
                .into_iter()
                .for_each(|target| predecessors[target].push(block));
        }
        let starts = self.reaching(&order, &predecessors);

        let mut lines: Vec<String> = ["b0:"]
            .into_iter()
            .chain(start.lines())
            .chain(POINTERS.lines())
            .map(String::from)
            .collect();
        for &block in &order {
            lines.extend((block != 0).then(|| format!("b{block}:")));
            let mut definitions = starts[block].clone();
            let ends: Vec<_> = predecessors[block]
                .iter()
                .map(|&from| (from, self.at_end(from, starts[from].clone())))
                .collect();
            for variable in (0..self.variables.len())
                .filter(|&variable| definitions[variable] == Definition::Phi { block })
            {
                let inputs: Vec<String> = ends
                    .iter()
                    .map(|(from, end)| format!("[ {}, %b{from} ]", self.name(variable, end)))
                    .collect();
                lines.push(format!(
                    "{} = phi {} {}",
                    self.name(variable, &definitions),
                    self.variables[variable].ty,
                    inputs.join(", ")
                ));
            }
            for (index, statement) in self.blocks[block].statements.iter().enumerate() {
                let mut text = statement.text.replace("$r", &format!("%b{block}.{index}"));
                for (position, operand) in statement.operands.iter().enumerate() {
                    text =
                        text.replace(&format!("${position}"), &self.operand(operand, &definitions));
                }
                lines.extend(text.split("; ").map(String::from));
                statement.target.inspect(|&target| {
                    definitions[target] = Definition::Statement { block, index }
                });
            }
            lines.extend(self.exit(block, &definitions).split("; ").map(String::from));
        }
        lines
    }
}

/// Which lines have an effect, or feed one that has.
fn needed(lines: &[String]) -> Vec<bool> {
    let defined = |line: &'_ String| {
        line.split_once(" = ")
            .filter(|parts| !parts.1.starts_with("atomicrmw") && !parts.1.starts_with("cmpxchg"))
            .map(|parts| parts.0.len())
    };
    let definitions: FxHashMap<&str, usize> = lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Some((&line[..defined(line)?], index)))
        .collect();
    let mut is_needed: Vec<bool> = lines.iter().map(|line| defined(line).is_none()).collect();
    let mut work: Vec<usize> = (0..lines.len()).filter(|&index| is_needed[index]).collect();
    while let Some(index) = work.pop() {
        let used =
            lines[index].split([' ', ',', ')']).filter_map(|word| definitions.get(word).copied());
        work.extend(used.filter(|&used| !std::mem::replace(&mut is_needed[used], true)));
    }
    is_needed
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [triple, signature, start] = if self.stage == Stage::Kernel { KERNEL } else { PIXEL };
        let lines = self.lines(start);
        let lines: Vec<&String> = lines
            .iter()
            .zip(needed(&lines))
            .filter_map(|(line, is_needed)| is_needed.then_some(line))
            .collect();

        writeln!(f, "target triple = \"{triple}\"\n")?;
        if lines.iter().any(|line| line.contains("@lds")) {
            writeln!(f, "@lds = internal addrspace(3) global [8192 x i8] poison, align 16\n")?;
        }
        let uses_helper = lines.iter().any(|line| line.contains("@helper"));
        writeln!(f, "define {signature} {} {{", self.attributes.join(" "))?;
        for line in lines {
            writeln!(f, "{}{line}", if line.ends_with(':') { "" } else { "  " })?;
        }
        writeln!(f, "}}")?;
        if uses_helper { writeln!(f, "\n{HELPER}") } else { Ok(()) }
    }
}
