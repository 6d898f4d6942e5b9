//! Programs that need far more registers than they may have, run on the simulator.

use std::fmt::Write;

use super::{rgcn, text};

/// A loop that carries `vectors` values of each lane's own and `scalars` of the wave's, and hands
/// each on to its neighbour under a divergent branch.
fn crowded_loop(header: &str, lane: &str, vectors: usize, scalars: usize) -> String {
    let [mut entry, mut phis, mut arm, mut join, mut exit] = [const { String::new() }; 5];
    for (name, count, seed) in [("v", vectors, "%lane"), ("s", scalars, "%seed")] {
        for k in 0..count {
            let next = (k + 1) % count;
            writeln!(entry, "%{name}0.{k} = mul i32 {seed}, {}", 2 * k + 3).unwrap();
            writeln!(
                phis,
                "%{name}1.{k} = phi i32 [ %{name}0.{k}, %entry ], [ %{name}3.{next}, %join ]"
            )
            .unwrap();
            if name == "v" {
                writeln!(arm, "%v2.{k} = xor i32 %v1.{k}, %v1.{next}").unwrap();
                join.insert_str(
                    0,
                    &format!("%v3.{k} = phi i32 [ %v1.{k}, %loop ], [ %v2.{k}, %arm ]\n"),
                );
            } else {
                writeln!(join, "%s3.{k} = add i32 %s1.{k}, %s1.{next}").unwrap();
            }
            let index = if name == "v" { k } else { vectors + k };
            writeln!(exit, "%p{index} = getelementptr i32, ptr addrspace(1) %row, i32 {index}")
                .unwrap();
            writeln!(exit, "store volatile i32 %{name}3.{k}, ptr addrspace(1) %p{index}").unwrap();
        }
    }
    format!(
        r#"{header} "amdgpu-num-vgpr"="24" "amdgpu-num-sgpr"="48" {{
entry:
  {lane}
  {entry}
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %join ]
  {phis}
  %mixed = add i32 %trip, %lane
  %odd = trunc i32 %mixed to i1
  br i1 %odd, label %arm, label %join
arm:
  {arm}
  store volatile i32 %trip, ptr addrspace(1) %out
  br label %join
join:
  {join}
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, 17
  br i1 %again, label %loop, label %exit
exit:
  %row = getelementptr [2048 x i32], ptr addrspace(1) %out, i32 %lane
  {exit}
  ret void
}}"#
    )
}

fn verify(name: &str, source: &str, targets: &[&str]) {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(folder.join(name), source).unwrap();
    for target in targets {
        let listing = text(&rgcn(folder, &format!("{name} {target}")).stdout);
        assert!(
            listing.contains("v_writelane_b32") && !listing.contains("ScratchSize: 0"),
            "{name} {target} spills"
        );
        let output = rgcn(folder, &format!("verify {name} {target}"));
        let report = text(&output.stdout) + &text(&output.stderr);
        assert!(report.contains("1 passed, 0 failed, 0 skipped"), "{name} {target}: {report}");
    }
}

const SHADER: &str = "define amdgpu_cs void @f(ptr addrspace(1) inreg %out, i32 inreg %seed)";
const SHADER_LANE: &str = "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)";

#[test]
fn shaders_spill_on_every_generation_and_system() {
    let targets = [
        "-mcpu=gfx600",
        "-mcpu=gfx803 -mtriple=amdgcn-mesa-mesa3d",
        "-mcpu=gfx900 -mtriple=amdgcn--amdpal",
        "-mcpu=gfx1010 -mtriple=amdgcn--amdpal",
        "-mcpu=gfx1030 -mattr=+wavefrontsize64",
        "-mcpu=gfx1100",
    ];
    verify("spilling-shader.ll", &crowded_loop(SHADER, SHADER_LANE, 40, 60), &targets);
}

#[test]
fn kernels_spill() {
    let header = "target triple = \"amdgcn-amd-amdhsa\"
define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %seed)";
    let source = crowded_loop(header, "%lane = call i32 @llvm.amdgcn.workitem.id.x()", 40, 60);
    let targets = [
        "-mcpu=gfx704",
        "-mcpu=gfx900 -mattr=+enable-flat-scratch",
        "-mcpu=gfx1010",
        "-mcpu=gfx1200",
    ];
    verify("spilling-kernel.ll", &source, &targets);
}

#[test]
fn slots_may_be_beyond_an_offset_and_sgprs_beyond_the_lanes() {
    verify(
        "spilling-far.ll",
        &crowded_loop(SHADER, SHADER_LANE, 1100, 450),
        &["-mcpu=gfx900", "-mcpu=gfx1100"],
    );
}
