//! The simulator as a judge: it must pass right code, and catch damaged code.

use std::path::Path;

use rgcn::{Compiler, Format, Options, Target};
use rgcn_sim::verify::{self, Verdict, Verifier};
use rgcn_sim::{Argument, Dispatch, DispatchError, Object};

const PIXEL_SHADER: &str = "
define amdgpu_ps void @main(ptr addrspace(4) inreg %table, <4 x i32> inreg %sampler, <4 x i32> inreg %buffer, <2 x float> %ij) {
  %image = load <8 x i32>, ptr addrspace(4) %table
  %i = extractelement <2 x float> %ij, i32 0
  %j = extractelement <2 x float> %ij, i32 1
  %u = fsub float %i, %j
  %v = fmul float %i, %j
  %t = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)
  %r = call float @llvm.amdgcn.rcp.f32(float %t)
  %c = fadd float %r, %i
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %c, float %u, float %v, float %t, i1 true, i1 true)
  ret void
}";

const KERNEL: &str = "
target triple = \"amdgcn-amd-amdhsa\"
define amdgpu_kernel void @main(ptr addrspace(1) %data, i32 %addend) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %old = load i32, ptr addrspace(1) %slot
  %sum = add i32 %old, %addend
  %moved = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %sum, i32 177, i32 15, i32 15, i1 true)
  store i32 %moved, ptr addrspace(1) %slot
  ret void
}";

const EXCHANGE: &str = "
@lds = external addrspace(3) global [128 x i32], align 65536
define amdgpu_cs void @main(<3 x i32> %ids) \"amdgpu-flat-work-group-size\"=\"128,128\" {
  %id = extractelement <3 x i32> %ids, i32 0
  %slot = getelementptr i32, ptr addrspace(3) @lds, i32 %id
  store i32 %id, ptr addrspace(3) %slot
  fence syncscope(\"workgroup\") release
  call void @llvm.amdgcn.s.barrier()
  ret void
}";

const TICKETS: &str = "
define amdgpu_cs void @main(ptr addrspace(1) inreg %counter, i32 %choice) {
entry:
  %is_odd = trunc i32 %choice to i1
  br i1 %is_odd, label %odd, label %even
odd:
  %small = atomicrmw volatile add ptr addrspace(1) %counter, i32 1 monotonic
  br label %join
even:
  %large = atomicrmw volatile add ptr addrspace(1) %counter, i32 2 monotonic
  br label %join
join:
  %ticket = phi i32 [ %small, %odd ], [ %large, %even ]
  %id = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 1)
  %slot = getelementptr i32, ptr addrspace(1) %counter, i32 %id
  store i32 %ticket, ptr addrspace(1) %slot
  ret void
}";

/// Compiles, edits the assembly, and assembles that.
fn build(source: &str, cpu: &str, edit: impl Fn(&str) -> String) -> Object {
    let mut options = Options::new(Target::new(cpu).unwrap());
    options.format = Format::Assembly;
    let listing =
        String::from_utf8(Compiler::new().compile(source, &options).unwrap().bytes).unwrap();
    options.format = Format::Object;
    if source == KERNEL {
        options.target = options.target.with_triple("amdgcn-amd-amdhsa").unwrap();
    }
    Object::load(&rgcn::assemble(edit(&listing), &options).unwrap()).unwrap()
}

fn judge(source: &str, object: &Object) -> Verdict {
    let module = rgcn_frontend::parse(source.as_bytes()).unwrap();
    let verifier = Verifier {
        module: &module,
        source: source.as_bytes(),
        object,
        options: verify::Options { trials: 8, ..Default::default() },
    };
    verifier.verify(module.find_function("main").unwrap(), object.target().unwrap()).verdict
}

/// Replaces the first line that holds `marker` by what `change` makes of it, and expects a failure.
#[track_caller]
fn assert_caught(
    source: &str,
    cpu: &str,
    marker: &str,
    change: impl Fn(&str) -> String,
    expected: &str,
) {
    assert_eq!(judge(source, &build(source, cpu, str::to_owned)), Verdict::Passed);
    let damage = |listing: &str| {
        let line = listing
            .lines()
            .find(|line| line.contains(marker))
            .unwrap_or_else(|| panic!("no {marker} in\n{listing}"));
        listing.replacen(line, &change(line), 1)
    };
    match judge(source, &build(source, cpu, damage)) {
        Verdict::Failed(message) => assert!(message.contains(expected), "{cpu}: {message}"),
        verdict => panic!("{cpu}: {verdict:?}"),
    }
}

fn remove(_: &str) -> String {
    String::new()
}

#[test]
fn a_missing_wait_is_caught() {
    for cpu in ["gfx600", "gfx900", "gfx1010", "gfx1100"] {
        assert_caught(PIXEL_SHADER, cpu, "lgkmcnt(0)", remove, "before a wait on lgkmcnt");
        assert_caught(PIXEL_SHADER, cpu, "vmcnt(0)", remove, "before a wait on vmcnt");
    }
    assert_caught(
        PIXEL_SHADER,
        "gfx1200",
        "s_wait_samplecnt",
        |_| "s_wait_loadcnt 0".into(),
        "before a wait on samplecnt",
    );
}

#[test]
fn a_barrier_that_overtakes_a_fenced_store_is_caught() {
    for (cpu, wait) in [("gfx1030", "lgkmcnt(0)"), ("gfx1200", "s_wait_dscnt")] {
        assert_caught(EXCHANGE, cpu, wait, remove, "a fence before this barrier");
    }
}

#[test]
fn either_arm_may_take_its_tickets_first() {
    let [odd, even, join] = ["odd:", "even:", "join:"].map(|label| TICKETS.find(label).unwrap());
    let swapped =
        [0..odd, even..join, odd..even, join..TICKETS.len()].map(|part| &TICKETS[part]).concat();
    let object = build(TICKETS, "gfx1010", str::to_owned);
    assert_eq!(
        [TICKETS, &swapped].map(|source| judge(source, &object)),
        [const { Verdict::Passed }; 2]
    );

    let greedy = TICKETS.replace("i32 2 monotonic", "i32 3 monotonic");
    assert!(matches!(judge(&greedy, &object), Verdict::Failed(_)));
}

#[test]
fn a_missing_hazard_fix_is_caught() {
    assert_caught(KERNEL, "gfx803", "s_nop", remove, "DPP reads a VGPR within 2 wait states");
    assert_caught(
        PIXEL_SHADER,
        "gfx1100",
        "s_waitcnt_depctr",
        remove,
        "the result of a transcendental",
    );
    let change_exec = |line: &str| format!("{line}\ns_mov_b32 exec_lo, exec_lo");
    assert_caught(
        PIXEL_SHADER,
        "gfx1010",
        "image_sample",
        change_exec,
        "VMEM or DS may still read",
    );
}

#[test]
fn a_missing_switch_to_whole_quads_is_caught() {
    for cpu in ["gfx704", "gfx1010", "gfx1200"] {
        assert_caught(PIXEL_SHADER, cpu, "s_wqm", remove, "instead of");
    }
}

#[test]
fn a_helper_that_exports_is_caught() {
    assert_caught(PIXEL_SHADER, "gfx900", "s_and_b64 exec", remove, "is a helper");
}

#[test]
fn swapped_operands_and_a_changed_opcode_are_caught() {
    let swap = |line: &str| {
        let operands: Vec<&str> = line.split(',').collect();
        [operands[0], operands[2], operands[1]].join(",")
    };
    assert_caught(PIXEL_SHADER, "gfx1010", "v_sub_f32", swap, "instead of");
    assert_caught(
        PIXEL_SHADER,
        "gfx1010",
        "v_rcp_f32",
        |line| line.replace("rcp", "rsq"),
        "%r = call float @llvm.amdgcn.rcp",
    );
}

#[test]
fn a_register_that_was_never_written_is_named() {
    assert_caught(PIXEL_SHADER, "gfx1010", "v_mul_f32", remove, "that was never written");
}

#[test]
fn a_register_beyond_the_declared_count_is_caught() {
    assert_caught(
        KERNEL,
        "gfx900",
        "s_endpgm",
        |line| format!("v_mov_b32 v40, 0\n{line}"),
        "v40 is beyond",
    );
    assert_caught(
        KERNEL,
        "gfx900",
        "s_endpgm",
        |line| format!("s_mov_b32 s90, 0\n{line}"),
        "91 SGPRs",
    );
}

#[test]
fn a_stray_store_is_caught() {
    assert_caught(
        KERNEL,
        "gfx900",
        "global_store",
        |line| format!("{line}\n{line} offset:-2048"),
        "is not in the IR",
    );
}

#[test]
fn a_kernel_runs_on_given_data_and_must_keep_within_it() {
    let object = build(KERNEL, "gfx1100", str::to_owned);
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let (target, options) = (object.target().unwrap(), Default::default());
    let mut dispatch = Dispatch {
        kernel: "main",
        target,
        groups: [2, 1, 1],
        group_size: [4, 1, 1],
        dynamic_lds: 0,
        options,
    };
    let mut arguments = [Argument::Buffer(words(&[1, 2, 3, 4])), Argument::Scalar(words(&[10]))];

    dispatch.run(&object, &mut arguments).unwrap();
    assert_eq!(arguments[0], Argument::Buffer(words(&[21, 22, 23, 24])));
    assert!(matches!(dispatch.run(&object, &mut arguments[..1]), Err(DispatchError::Arguments(_))));
    dispatch.group_size = [8, 1, 1];
    assert!(matches!(dispatch.run(&object, &mut arguments), Err(DispatchError::StrayWrite { .. })));
}

#[test]
fn generated_programs_verify() {
    let output = crate::rgcn(Path::new("."), "fuzz --count 340");
    let report = crate::text(&output.stdout);
    assert!(output.status.success(), "{report}");
    assert!(report.split(' ').next().unwrap().parse::<u32>().unwrap() > 300, "{report}");
}

#[test]
fn annotations_tie_instructions_to_lines() {
    let mut options = Options::new(Target::new("gfx1010").unwrap());
    options.annotate = true;
    let output = Compiler::new().compile(PIXEL_SHADER, &options).unwrap();
    let instructions = &output.annotated[0].instructions;
    let sample = instructions.iter().find(|inst| inst.text.starts_with("image_sample")).unwrap();
    assert!(
        PIXEL_SHADER[sample.source_offset.unwrap()..]
            .lines()
            .next()
            .unwrap()
            .contains("image.sample")
    );
    assert_eq!((sample.live_vgprs, instructions.last().unwrap().live_vgprs), (4, 0));
    assert!(instructions.iter().any(|inst| inst.is_wait));
    assert_eq!((sample.unit, sample.writes.len()), ("vector memory", 1));
}

#[test]
fn no_branch_has_the_offset_that_hangs_gfx10_1() {
    let kernel = |length: u32| {
        format!(
            "target triple = \"amdgcn-amd-amdhsa\"
            define amdgpu_kernel void @main(i32 %skips) {{
              %is_skipped = icmp ne i32 %skips, 0
              br i1 %is_skipped, label %end, label %long
            long:
              call void asm sideeffect \".rept {length}\\0As_sleep 0\\0A.endr\", \"\"()
              br label %end
            end:
              call void asm sideeffect \"s_branch 1f\\0A.rept {length}\\0As_sleep 0\\0A.endr\\0A1:\", \"\"()
              ret void
            }}"
        )
    };
    let mut options = Options::new(Target::new("gfx1010").unwrap());
    let mut padded = 0;
    for source in (58..66).map(kernel) {
        options.format = Format::Assembly;
        let listing =
            crate::text(&Compiler::new().compile(&*source, &options).unwrap().bytes).to_string();
        padded += listing.matches("s_nop").count();
        options.format = Format::Object;
        let object =
            Object::load(&Compiler::new().compile(&*source, &options).unwrap().bytes).unwrap();
        let (target, options) = (object.target().unwrap(), Default::default());
        let dispatch = Dispatch {
            kernel: "main",
            target,
            groups: [1; 3],
            group_size: [1; 3],
            dynamic_lds: 0,
            options,
        };
        dispatch.run(&object, &mut [Argument::Scalar(vec![1, 0, 0, 0])]).unwrap();
    }
    assert_eq!(padded, 2, "one length hits it for each of the two branches");
}
