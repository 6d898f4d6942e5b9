//! Generators of the programs on which a compiler is most likely to stop being linear.

use std::fmt::Write;

pub struct Shape {
    pub name: &'static str,
    /// Takes roughly the number of instructions to make.
    pub generate: fn(usize) -> String,
}

const fn shape(name: &'static str, generate: fn(usize) -> String) -> Shape {
    Shape { name, generate }
}

pub const SHAPES: &[Shape] = &[
    shape("one-block", one_block),
    shape("live-values", live_values),
    shape("branch-row", |size| branch_row(size, "%id")),
    shape("uniform-branch-row", |size| branch_row(size, "%n")),
    shape("branch-nest", |size| branch_nest(size, "%id")),
    shape("uniform-branch-nest", |size| branch_nest(size, "%n")),
    shape("loop-row", loop_row),
    shape("loop-nest", |size| loop_nest(size / 10, "%id")),
    shape("uniform-loop-nest", |size| loop_nest(size / 10, "%n")),
    shape("loop-exits", loop_exits),
    shape("switch", |size| switch(size, "%id")),
    shape("uniform-switch", |size| switch(size, "%n")),
    shape("phis", phis),
    shape("irreducible", irreducible),
    shape("loads", loads),
    shape("functions", functions),
];

const HEADER: &str =
    "target triple = \"amdgcn-amd-amdhsa\"\ndeclare i32 @llvm.amdgcn.workitem.id.x()\n";

macro_rules! line {
    ($out:expr, $($arguments:tt)*) => { writeln!($out, $($arguments)*).expect("a string can always grow") };
}

/// A kernel whose `body` starts in block `entry` and defines `%result`.
/// It has the uniform `%n`, and for each lane an `%id`, a `%slot` in memory and the `%seed` from there.
fn kernel(name: &str, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @{name}(ptr addrspace(1) %memory, i32 %n) {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %memory, i32 %id
  %seed = load i32, ptr addrspace(1) %slot
{body}  store i32 %result, ptr addrspace(1) %slot
  ret void
}}
"
    )
}

fn module(body: &str) -> String {
    HEADER.to_owned() + &kernel("main", body)
}

/// Defines `%result` from `%PREFIX0` and the `count - 1` after it, last first.
fn combine(body: &mut String, prefix: &str, count: usize) {
    line!(body, "  %sum{count} = add i32 %seed, 1");
    for i in (0..count).rev() {
        line!(
            body,
            "  %mix{i} = xor i32 %sum{}, %{prefix}{i}\n  %sum{i} = mul i32 %mix{i}, %seed",
            i + 1
        );
    }
    line!(body, "  %result = add i32 %sum0, 1");
}

fn one_block(size: usize) -> String {
    let mut body = String::from("  %v0 = add i32 %seed, %n\n  %v1 = xor i32 %seed, %id\n");
    for i in 2..size {
        line!(
            body,
            "  %v{i} = {} i32 %v{}, %v{}",
            ["add", "xor", "mul", "sub"][i % 4],
            i - 1,
            i.saturating_sub(2 + i % 7)
        );
    }
    line!(body, "  %result = add i32 %v{}, 1", size - 1);
    module(&body)
}

/// Each value is needed after all have been made, in groups that scratch memory has room for.
fn live_values(size: usize) -> String {
    const MOST_LIVE: usize = 20_000;
    let (count, mut body) =
        (size / 6, String::from("  %v0 = add i32 %seed, %n\n  %w0 = add i32 %seed, %id\n"));
    for first in (0..count).step_by(MOST_LIVE) {
        let end = count.min(first + MOST_LIVE);
        for i in first..end {
            line!(body, "  %t{i} = xor i32 %v{i}, %w{first}\n  %v{} = mul i32 %t{i}, %v{i}", i + 1);
        }
        line!(body, "  %back{first}.{end} = add i32 %v{end}, 1");
        for i in (first..end).rev() {
            line!(body, "  %back{first}.{i} = mul i32 %back{first}.{}, %v{i}", i + 1);
        }
        line!(body, "  %w{end} = add i32 %back{first}.{first}, 1");
    }
    line!(body, "  %result = add i32 %w{count}, 1");
    module(&body)
}

fn branch_row(size: usize, selector: &str) -> String {
    let (count, mut body) =
        (size / 7, String::from("  br label %b0\nb0:\n  %v0 = add i32 %seed, 1\n"));
    for (i, next) in (0..count).zip(1..) {
        line!(
            body,
            "  %c{i} = icmp ult i32 {selector}, {next}\n  br i1 %c{i}, label %then{i}, label %b{next}"
        );
        line!(
            body,
            "then{i}:\n  %x{i} = mul i32 %v{i}, %seed\n  store volatile i32 %x{i}, ptr addrspace(1) %slot\n  br label %b{next}"
        );
        line!(body, "b{next}:\n  %v{next} = phi i32 [ %v{i}, %b{i} ], [ %x{i}, %then{i} ]");
    }
    line!(body, "  %result = add i32 %v{count}, 1");
    module(&body)
}

fn branch_nest(size: usize, selector: &str) -> String {
    let (depth, mut body) =
        (size / 10, String::from("  %v0 = add i32 %seed, 1\n  br label %in0\n"));
    for (i, next) in (0..depth).zip(1..) {
        line!(
            body,
            "in{i}:\n  %v{next} = mul i32 %v{i}, %seed\n  %c{i} = icmp ne i32 {selector}, {next}"
        );
        line!(body, "  br i1 %c{i}, label %in{next}, label %out{i}");
    }
    line!(
        body,
        "in{depth}:\n  br label %out{depth}\nout{depth}:\n  %r{depth} = add i32 %v{depth}, 1"
    );
    for i in (0..depth).rev() {
        line!(
            body,
            "  br label %out{i}\nout{i}:\n  %r{i} = phi i32 [ %v{0}, %in{i} ], [ %r{0}, %out{0} ]",
            i + 1
        );
        line!(body, "  store volatile i32 %r{i}, ptr addrspace(1) %slot");
    }
    line!(body, "  %result = add i32 %r0, 1");
    module(&body)
}

fn loop_row(size: usize) -> String {
    let (count, mut body) = (
        size / 10,
        String::from("  br label %l0\nl0:\n  %v0 = add i32 %seed, 1\n  br label %l1\n"),
    );
    for (before, i) in (0..count).zip(1..) {
        line!(body, "l{i}:\n  %x{i} = phi i32 [ %v{before}, %l{before} ], [ %v{i}, %l{i} ]");
        line!(
            body,
            "  %i{i} = phi i32 [ 0, %l{before} ], [ %j{i}, %l{i} ]\n  %j{i} = add i32 %i{i}, 16"
        );
        line!(
            body,
            "  %v{i} = mul i32 %x{i}, %seed\n  %c{i} = icmp ult i32 %j{i}, %id\n  br i1 %c{i}, label %l{i}, label %l{}",
            i + 1
        );
    }
    line!(body, "l{}:\n  %result = add i32 %v{count}, 1", count + 1);
    module(&body)
}

/// One counter runs through all the loops, so that they end.
fn loop_nest(depth: usize, limit: &str) -> String {
    let mut body = String::from("  br label %in0\nin0:\n  %i0 = add i32 %n, 1\n  br label %in1\n");
    for (outer, i) in (0..depth).zip(1..) {
        line!(
            body,
            "in{i}:\n  %i{i} = phi i32 [ %i{outer}, %in{outer} ], [ %j{i}, %out{i} ]\n  br label %in{}",
            i + 1
        );
    }
    line!(body, "in{0}:\n  %j{0} = add i32 %i{depth}, 1\n  br label %out{depth}", depth + 1);
    for i in (1..=depth).rev() {
        line!(
            body,
            "out{i}:\n  %j{i} = add i32 %j{}, 1\n  store volatile i32 %j{i}, ptr addrspace(1) %slot",
            i + 1
        );
        line!(
            body,
            "  %c{i} = icmp ult i32 %j{i}, {limit}\n  br i1 %c{i}, label %in{i}, label %out{}",
            i - 1
        );
    }
    line!(body, "out0:\n  %result = add i32 %j1, 1");
    module(&body)
}

/// One loop with many divergent exits.
fn loop_exits(size: usize) -> String {
    let count = size / 7;
    let mut body =
        format!("  br label %b0\nb0:\n  %v0 = phi i32 [ %id, %entry ], [ %v{count}, %b{count} ]\n");
    for (i, next) in (0..count).zip(1..) {
        line!(
            body,
            "  %v{next} = add i32 %v{i}, 3\n  store volatile i32 %v{next}, ptr addrspace(1) %slot"
        );
        line!(
            body,
            "  %c{i} = icmp ugt i32 %v{next}, 100\n  br i1 %c{i}, label %done, label %b{next}\nb{next}:"
        );
    }
    let inputs: Vec<String> = (0..count).map(|i| format!("[ %v{i}, %b{i} ]")).collect();
    line!(body, "  br label %b0\ndone:\n  %result = phi i32 {}", inputs.join(", "));
    module(&body)
}

fn switch(size: usize, selector: &str) -> String {
    let count = size / 6;
    let cases: String =
        (0..count).map(|i| format!("    i32 {}, label %case{i}\n", 3 * i)).collect();
    let mut body = format!("  switch i32 {selector}, label %done [\n{cases}  ]\n");
    for i in 0..count {
        line!(
            body,
            "case{i}:\n  %v{i} = xor i32 %seed, {i}\n  store volatile i32 %v{i}, ptr addrspace(1) %slot\n  br label %done"
        );
    }
    let inputs: String = (0..count).map(|i| format!(", [ %v{i}, %case{i} ]")).collect();
    line!(body, "done:\n  %result = phi i32 [ 0, %entry ]{inputs}");
    module(&body)
}

/// A loop that passes each of many values on to the next.
fn phis(size: usize) -> String {
    let (count, mut body) = (
        size / 12,
        String::from("  br label %again\nagain:\n  %i = phi i32 [ 0, %entry ], [ %j, %again ]\n"),
    );
    for i in 0..count {
        line!(body, "  %p{i} = phi i32 [ {i}, %entry ], [ %q{}, %again ]", (i + 1) % count);
    }
    for i in 0..count {
        line!(body, "  %q{i} = add i32 %p{i}, %seed");
    }
    line!(
        body,
        "  %j = add i32 %i, 1\n  %more = icmp ult i32 %j, %n\n  br i1 %more, label %again, label %done\ndone:"
    );
    combine(&mut body, "q", count);
    module(&body)
}

/// A ring of blocks that can be entered anywhere, each of which can also jump ahead.
fn irreducible(size: usize) -> String {
    let count = (size / 14).max(8);
    let cases: String = (1..count).map(|i| format!("    i32 {i}, label %b{i}\n")).collect();
    let mut body = format!("  switch i32 %id, label %b0 [\n{cases}  ]\n");
    for i in 0..count {
        let ([near, far], [next, leap]) = (
            [1, 3].map(|back| (i + count - back) % count),
            [1, 3].map(|ahead| (i + ahead) % count),
        );
        line!(
            body,
            "b{i}:\n  %v{i} = phi i32 [ 0, %entry ], [ %w{near}, %b{near} ], [ %w{far}, %b{far} ]"
        );
        line!(
            body,
            "  %w{i} = add i32 %v{i}, 1\n  store volatile i32 %w{i}, ptr addrspace(1) %slot"
        );
        line!(
            body,
            "  switch i32 %w{i}, label %b{next} [ i32 2, label %b{leap} i32 5, label %done ]"
        );
    }
    line!(body, "done:\n  %result = add i32 %seed, 1");
    module(&body)
}

/// All the loads come before the first use of any.
fn loads(size: usize) -> String {
    let (count, mut body) = (size / 6, String::new());
    for i in 0..count {
        line!(
            body,
            "  %a{i} = getelementptr i32, ptr addrspace(1) %slot, i32 {}\n  %v{i} = load i32, ptr addrspace(1) %a{i}",
            2 * i + 2
        );
    }
    combine(&mut body, "v", count);
    module(&body)
}

fn functions(size: usize) -> String {
    let kernels = (0..size / 12)
        .map(|i| kernel(&format!("kernel{i}"), &format!("  %result = add i32 %seed, {i}\n")));
    HEADER.to_owned() + &kernels.collect::<String>()
}
