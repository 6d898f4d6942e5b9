//! Input past a stated limit is refused, with little memory and time.
#![cfg(target_os = "linux")]

use crate::{folder_with, rgcn_after, text};

/// 1 GiB of address space and a minute of processor time, for a build without optimisation.
const CAPS: &str = "ulimit -v 1048576; ulimit -t 60";
const DEEP: usize = 50_000;

fn assert_ends(name: &str, command: &str, cases: &[(String, &str)]) {
    for (source, expected) in cases {
        let folder = folder_with(name, &[("input", source)]);
        let output = rgcn_after(CAPS, &folder, &format!("{command} input -mcpu=gfx1010"));
        let message = text(&output.stderr);
        let status = if expected.is_empty() { 0 } else { 1 };
        assert_eq!(output.status.code(), Some(status), "{expected}: {message:.300}");
        assert!(message.contains(expected), "{expected}: {message:.300}");
        assert!(expected.is_empty() || message.starts_with("input:"), "{message:.300}");
    }
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn kernel(body: &str) -> String {
    format!("define amdgpu_kernel void @main(ptr addrspace(1) %p) {{\n{body}\nret void\n}}\n")
}

fn copy_of(ty: &str) -> String {
    kernel(&format!(
        "%x = load volatile {ty}, ptr addrspace(1) %p\nstore {ty} %x, ptr addrspace(1) %p"
    ))
}

/// `%t60` has 2^60 copies of `leaf`.
fn doubled_types(leaf: &str) -> String {
    format!("%t0 = type {leaf}\n")
        + &lines(60, |n| format!("%t{} = type {{ %t{n}, %t{n} }}", n + 1))
}

#[test]
fn nesting_and_lengths() {
    let nest = |open: &str, core: &str, close: &str| open.repeat(DEEP) + core + &close.repeat(DEEP);
    let chain = lines(DEEP, |n| format!("%t{n} = type {{ %t{} }}", n + 1));
    let sum = nest("add (i64 ", "1", ", i64 1)");
    assert_ends(
        "nesting",
        "",
        &[
            (copy_of(&nest("[1 x ", "i32", "]")), "nested more than 64"),
            (
                chain + &format!("%t{DEEP} = type {{ i32 }}\n") + &copy_of("%t0"),
                "nested more than 64",
            ),
            (kernel(&format!("store i64 {sum}, ptr addrspace(1) %p")), "nested more than 64"),
            (format!("!0 = {}\n{}", nest("!{", "", "}"), kernel("")), ""),
            (copy_of("<1000000000 x i32>"), "at most 4096"),
            (copy_of("i4096"), "the type `i4096` is not supported"),
            (copy_of("[1000000000 x i32]"), "more than 65536 scalars"),
            (doubled_types("{ i32 }") + &copy_of("%t60"), "more than 65536 scalars"),
            (doubled_types("{}") + &copy_of("%t60"), ""),
        ],
    );
}

#[test]
fn data() {
    let zeros = "[60000000 x i32] zeroinitializer";
    let constants = lines(100, |n| format!("@g{n} = addrspace(4) constant {zeros}"));
    let sparse = |n| format!("@g{n} = global {{ [60000000 x i32], i32 }} {{ {zeros}, i32 1 }}");
    assert_ends(
        "data",
        "",
        &[
            (constants, "more than 256 MiB"),
            (lines(100, sparse), "more than 256 MiB"),
            (
                lines(70_000, |n| format!("@g{n} = global i8 1, section \"s{n}\"")),
                "at most 900 sections",
            ),
            (
                "define amdgpu_cs void @f() align 1073741824 {\nret void\n}".into(),
                "at most 65536 bytes",
            ),
            (
                lines(5000, |n| format!("@g{n} = global <4096 x i8> splat (i8 0)")),
                "more than 16777216 lanes",
            ),
            ("@g = global [4000000000 x i32] zeroinitializer".into(), "at most 4294967295 bytes"),
        ],
    );
}

#[test]
fn growth() {
    let doubling = |n| {
        let call = format!("call void @f{}()\n", n + 1);
        format!("define internal void @f{n}() {{\n{call}{call}ret void\n}}")
    };
    let calls = lines(70, doubling) + "define internal void @f70() {\nret void\n}\n";
    let vectors =
        lines(5000, |n| format!("%v{} = insertelement <4096 x i32> %v{n}, i32 {n}, i32 0", n + 1));
    let squares = lines(5000, |n| format!("%v{} = mul i2048 %v{n}, %v{n}", n + 1));
    let phis = lines(3000, |n| format!("%v{n} = phi [60000 x i32] [poison, %0], [%v{n}, %b]"));
    let from =
        |ty: &str, rest: &str| kernel(&format!("%v0 = load {ty}, ptr addrspace(1) %p\n{rest}"));
    assert_ends(
        "growth",
        "",
        &[
            (calls + &kernel("call void @f0()"), "more than 4194304 values"),
            (from("<4096 x i32>", &vectors), "more than 4000000 scalar operations"),
            (from("i2048", &squares), "more than 4000000 scalar operations"),
            (
                kernel(&format!("br label %b\nb:\n{phis}br i1 undef, label %b, label %c\nc:")),
                "more than 4000000",
            ),
        ],
    );
}

#[test]
fn what_does_not_fit_the_hardware_is_told_by_how_much() {
    let lds = "@lds = addrspace(3) global [20000 x i32] poison\n";
    let private =
        "%a = alloca [50000 x i32], addrspace(5)\nstore volatile i32 0, ptr addrspace(5) %a";
    let operands: Vec<_> = (0..5).map(|n| format!("<32 x i32> splat (i32 {n})")).collect();
    let greedy = format!("call void asm sideeffect \"\", \"v,v,v,v,v\"({})", operands.join(", "));
    assert_ends(
        "hardware",
        "",
        &[
            (
                lds.to_owned() + &kernel("store volatile i32 0, ptr addrspace(3) @lds"),
                "80000 bytes of LDS are needed, 14464 more",
            ),
            (kernel(private), "200000 bytes of private memory are needed, 69952 more"),
            (kernel(&greedy), "160 VGPRs at once, 32 more than the 128"),
            (
                "define amdgpu_vs void @main(<50 x i32> inreg %s) {\nret void\n}".into(),
                "50 SGPRs, 6 more than the 44",
            ),
        ],
    );
}

#[test]
fn the_assembler() {
    let nested = ".rept 1000\n".repeat(3) + "x = 1\n" + &".endr\n".repeat(3);
    let doubling = ".macro grow x\ngrow \\x\\x\n.endm\ngrow 0123456789";
    let aligned = lines(900, |n| format!(".section .s{n}\n.p2align 24"));
    assert_ends(
        "assembler",
        "as -filetype=obj",
        &[
            (".rept 4000000000\ns_nop 0\n.endr".into(), "more than 1,048,576 lines"),
            (".rept 0x7fffffffffffffff\n.endr".into(), ""),
            (nested, "more than 1,048,576 lines"),
            (doubling.into(), "or 64 MiB"),
            (".macro again\nagain\nagain\n.endm\nagain".into(), "nested more than 64 deep"),
            (".fill 4000000000, 8, 1".into(), "larger than 512 MiB"),
            (aligned, "larger than 512 MiB"),
            (format!(".long {}1", "(".repeat(DEEP)), "nested too deeply"),
            (".if 1\n".repeat(DEEP), "no .endif"),
        ],
    );
}
