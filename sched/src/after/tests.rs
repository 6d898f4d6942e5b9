//! Each test is a listing in which `+` marks what a pass must add and `-` what it must remove.
//! A line `bb N M` starts a block with those successors.

use cranelift_entity::EntityRef;
use rgcn_isa::{NoSymbols, Target, parse_instruction};
use rgcn_mir::{BlockId, Code, CodeBlock};

use super::Finisher;

fn target(name: &str) -> Target {
    let (processor, features) = name.split_once(' ').unwrap_or((name, ""));
    let mut target = Target::new(processor).unwrap();
    target.apply_features(features);
    target
}

/// The code of the lines that do not start with `skipped`.
fn code(target: Target, listing: &str, skipped: char) -> Code {
    let mut code = Code::new(target);
    for line in
        listing.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(skipped))
    {
        if line.starts_with("bb") || code.blocks.is_empty() {
            code.blocks.push(CodeBlock::default());
        }
        let block = code.blocks.values_mut().last().unwrap();
        match line.strip_prefix("bb") {
            Some(list) => block
                .edges
                .succs
                .extend(list.split_whitespace().map(|n| BlockId::new(n.parse().unwrap()))),
            None => {
                let parsed =
                    parse_instruction(line.trim_start_matches(['+', '-']), &target, &mut NoSymbols);
                block
                    .insts
                    .push(parsed.unwrap_or_else(|error| panic!("{line}: {error}")).inst.into());
            }
        }
    }
    for block in code.blocks.keys() {
        for successor in code.blocks[block].edges.succs.clone() {
            code.blocks[successor].edges.preds.push(block);
        }
    }
    code
}

#[track_caller]
fn check(processor: &str, pass: fn(&mut Finisher, &mut Code), listing: &str) {
    let target = target(processor);
    let text = |code: &Code| {
        code.insts().map(|machine| machine.inst.to_text(&target) + "\n").collect::<String>()
    };
    let mut actual = code(target, listing, '+');
    pass(&mut Finisher::default(), &mut actual);
    assert!(text(&actual) == text(&code(target, listing, '-')), "got:\n{}", text(&actual));
}

#[test]
fn loads_are_awaited_one_by_one_and_scalar_loads_all_at_once() {
    let listing = "
        s_load_dword s8, s[0:1], 0
        s_load_dword s9, s[0:1], 4
        buffer_load_dword v0, off, s[4:7], 0
        buffer_load_dword v1, off, s[4:7], 0
        + s_waitcnt vmcnt(1) lgkmcnt(0)
        v_add_f32 v0, s8, v0
        buffer_store_dword v0, off, s[4:7], 0
        + s_waitcnt vmcnt(0)
        v_mov_b32 v1, s9
        s_endpgm";
    check("gfx1010", Finisher::insert_waits, listing);
}

#[test]
fn waits_that_are_close_together_merge() {
    let listing = "
        ds_read_b32 v0, v0
        ds_read_b32 v1, v1
        ds_read_b32 v2, v2
        + s_waitcnt lgkmcnt(1)
        v_mov_b32 v0, v0
        v_mov_b32 v1, v1
        s_endpgm";
    check("gfx1010", Finisher::insert_waits, listing);
}

#[test]
fn a_load_is_awaited_round_a_loop() {
    let listing = "
        bb 1
        bb 1 2
        + s_waitcnt vmcnt(1)
        v_add_f32 v2, v0, v2
        global_load_dword v0, v[4:5], off
        global_store_dword v[4:5], v2, off
        s_cbranch_scc1 0
        bb
        s_endpgm";
    check("gfx900", Finisher::insert_waits, listing);
}

#[test]
fn an_export_holds_its_sources_and_exec() {
    let listing = "
        exp pos0 v0, v0, v0, v0
        exp pos1 v1, v1, v1, v1
        v_mov_b32 v2, v0
        + s_waitcnt expcnt(1)
        v_mov_b32 v0, 0
        s_nop 0
        + s_waitcnt expcnt(0)
        s_mov_b64 exec, 0
        s_endpgm";
    check("gfx803", Finisher::insert_waits, listing);
}

#[test]
fn waits_merge_and_gfx12_splits_them_by_counter() {
    let listing = "
        ds_load_b32 v0, v0
        image_sample v1, v1, s[0:7], s[8:11] dmask:1 dim:1D
        buffer_load_b32 v2, off, s[0:3], null
        - s_wait_loadcnt 0
        + s_wait_loadcnt_dscnt 0
        + s_wait_samplecnt 0
        v_add_f32 v0, v0, v1
        s_endpgm";
    check("gfx1200", Finisher::insert_waits, listing);
}

#[test]
fn interpolation_waits_in_its_own_field() {
    let listing = "
        lds_param_load v1, attr0.x
        lds_param_load v2, attr0.y
        - v_interp_p10_f32 v3, v1, v0, v1
        - v_interp_p2_f32 v3, v1, v0, v3
        + v_interp_p10_f32 v3, v1, v0, v1 wait_exp:1
        + v_interp_p2_f32 v3, v1, v0, v3 wait_exp:7";
    check("gfx1100", Finisher::insert_waits, listing);
}

#[test]
fn a_part_that_returns_values_ends_with_nothing_in_flight() {
    let listing = "
        global_store_dword v[0:1], v0, off
        ds_read_b32 v2, v2
        + s_waitcnt lgkmcnt(0)";
    let as_part = |finisher: &mut Finisher, code: &mut Code| {
        code.interface.returns_values = true;
        finisher.insert_waits(code);
    };
    check("gfx1010", as_part, listing);
}

#[test]
fn a_scalar_load_makes_vccz_stale_on_gfx7() {
    let listing = "
        s_load_dword s0, s[0:1], 0
        v_cmp_eq_u32 vcc, 0, v0
        + s_waitcnt lgkmcnt(0)
        + s_mov_b64 vcc, vcc
        s_cbranch_vccz 0
        s_endpgm";
    check("gfx700", Finisher::insert_waits, listing);
}

#[test]
fn wait_states_are_counted_along_the_shortest_path() {
    let listing = "
        bb 1 2
        v_readfirstlane_b32 s4, v0
        s_cbranch_scc1 0
        bb 2
        s_nop 7
        bb
        + s_nop 3
        buffer_load_dword v1, off, s[0:3], s4
        v_mov_b32 v2, 0
        + s_nop 1
        v_mov_b32_dpp v3, v2 row_shl:1";
    check("gfx900", Finisher::fix_hazards, listing);
}

#[test]
fn a_run_that_may_be_replayed_keeps_its_sources() {
    let listing = "
        s_load_dword s4, s[0:1], 0
        + s_nop 0
        s_load_dword s0, s[2:3], 0";
    check("gfx900", Finisher::fix_hazards, listing);
    check("gfx900 -xnack", Finisher::fix_hazards, &listing.replace("+ s_nop 0", ""));
}

#[test]
fn gfx1010_has_hazards_that_gfx1030_lacks() {
    let listing = "
        bb 1
        ds_write_b32 v0, v0
        + s_waitcnt_depctr 0xffe3
        s_and_saveexec_b32 s0, s1
        s_load_dword s2, s[4:5], 0
        + s_mov_b32 null, 0
        v_readfirstlane_b32 s4, v0
        s_cbranch_execz 0
        bb
        + s_waitcnt_vscnt null, 0
        global_load_dword v0, v[2:3], off
        + s_waitcnt_depctr 0xfffe
        v_cmpx_eq_u32 0, v1
        + v_mov_b32 v1, v1
        v_permlane16_b32 v1, v1, s0, s0";
    check("gfx1010", Finisher::fix_hazards, listing);
    check(
        "gfx1030",
        Finisher::fix_hazards,
        &listing.lines().filter(|line| !line.contains('+')).collect::<Vec<_>>().join("\n"),
    );
}

#[test]
fn partial_forwarding_has_exact_edges() {
    let filler = |count| "v_mov_b32 v9, 0\n".repeat(count);
    for (a, b, c) in [(0, 0, 0), (1, 1, 4), (2, 0, 4), (2, 1, 0), (0, 3, 0), (0, 0, 5)] {
        let remedy = if a + b <= 2 && c <= 4 { "+ s_waitcnt_depctr 0xfff" } else { "" };
        let (a, b, c) = (filler(a), filler(b), filler(c));
        let listing = format!(
            "v_mov_b32 v0, 0\n{a}s_mov_b64 exec, -1\n{b}v_mov_b32 v1, 0\n{c}{remedy}\nv_add_f32 v2, v0, v1"
        );
        check("gfx1100 +wavefrontsize64", Finisher::fix_hazards, &listing);
    }
}

#[test]
fn trans_use_has_exact_edges() {
    for (plain, trans) in [(0, 0), (5, 0), (6, 0), (4, 1), (0, 2)] {
        let remedy = if plain + trans <= 5 && trans <= 1 { "+ s_waitcnt_depctr 0xfff" } else { "" };
        let between = "v_mov_b32 v9, 0\n".repeat(plain) + &"v_exp_f32 v8, 0\n".repeat(trans);
        check(
            "gfx1100",
            Finisher::fix_hazards,
            &format!("v_rcp_f32 v0, v1\n{between}{remedy}\nv_mov_b32 v2, v0"),
        );
    }
}

#[test]
fn an_sgpr_that_a_valu_has_read_is_forwarded_late() {
    let mask = "
        v_cndmask_b32 v0, v0, v1, s[2:3]
        s_mov_b64 s[2:3], 0
        + s_waitcnt_depctr 0xfffe
        s_mov_b32 s4, s2";
    check("gfx1100 +wavefrontsize64", Finisher::fix_hazards, mask);
    let pair = "
        v_mov_b32 v0, s3
        v_readfirstlane_b32 s2, v0
        s_mov_b32 s4, s2
        + s_wait_alu 0xf1ff
        v_mov_b32 v0, s2";
    check("gfx1200", Finisher::fix_hazards, pair);
}

#[test]
fn a_parameter_load_waits_for_earlier_users_of_its_register() {
    let listing = "
        v_mov_b32 v1, v0
        v_mov_b32 v2, v2
        - lds_param_load v0, attr0.x
        + lds_param_load v0, attr0.x wait_vdst:1
        buffer_store_b32 v3, off, s[0:3], 0
        + s_waitcnt_depctr 0xffe3
        - lds_param_load v3, attr0.x
        + lds_param_load v3, attr0.x wait_vdst:15";
    check("gfx1100", Finisher::fix_hazards, listing);
}

#[test]
fn gfx1150_drops_its_priority_after_exports() {
    let listing = "
        + s_setprio 2
        exp mrt0 v0, v0, v0, v0 done
        + s_setprio 0
        + s_nop 0
        + s_nop 0
        s_endpgm";
    let as_pixel_shader = |finisher: &mut Finisher, code: &mut Code| {
        code.interface.stage = rgcn_mir::Stage::Pixel;
        finisher.fix_hazards(code);
    };
    check("gfx1150", as_pixel_shader, listing);
}

#[test]
fn a_clause_holds_loads_of_one_resource() {
    let listing = "
        + s_clause 1
        buffer_load_dword v0, off, s[0:3], 0
        buffer_load_dword v1, off, s[0:3], 0
        buffer_load_dword v2, off, s[4:7], 0";
    check("gfx1030", Finisher::form_clauses, listing);
}

#[test]
fn delay_hints_share_an_instruction() {
    let listing = "
        v_mov_b32 v0, 0
        s_mov_b32 s0, 0
        + s_delay_alu instid0(SALU_CYCLE_1) | instskip(NEXT) | instid1(VALU_DEP_1)
        s_mov_b32 s1, s0
        v_mov_b32 v1, v0";
    check("gfx1100", Finisher::insert_delays, listing);
}

#[test]
fn independent_work_fills_a_stall_but_keeps_to_its_exec() {
    let listing = "
        v_mov_b32 v0, 0
        + v_mov_b32 v3, 0
        v_add_f32 v1, v0, v2
        v_mov_b32 v2, 0
        - v_mov_b32 v3, 0
        s_mov_b32 exec_lo, 0
        v_mov_b32 v4, 0";
    check("gfx1010", |finisher, code| finisher.reorder(code, true), listing);
}

#[test]
fn pairing_commutes_to_avoid_a_bank_conflict() {
    let listing = "
        - v_add_f32 v8, v0, v1
        - v_mul_f32 v9, v4, v2
        + v_dual_add_f32 v8, v0, v1 :: v_dual_mul_f32 v9, v2, v4
        v_mov_b32 v10, v9";
    check("gfx1100", |finisher, code| finisher.reorder(code, true), listing);
}

#[test]
fn shrinking_finds_the_short_forms() {
    let listing = "
        - v_sub_f32_e64 v0, v1, s0
        + v_subrev_f32 v0, s0, v1
        - v_cmp_lt_u32_e64 vcc_lo, v0, 4
        + v_cmp_gt_u32 vcc_lo, 4, v0
        v_cmp_lt_u32_e64 s0, v0, v1
        - v_fma_f32 v0, v1, s2, v0
        + v_fmac_f32 v0, s2, v1
        - v_fma_f32 v0, 3.0, v1, v2
        + v_fmamk_f32 v0, v1, 3.0, v2
        v_add_f32_e64 v0, -v1, v2
        - s_cmp_lt_u32 0x100, s0
        + s_cmpk_gt_u32 s0, 0x100
        s_cmp_lt_u32 s0, -100
        - s_mov_b32 s0, 0x80000000
        + s_brev_b32 s0, 1";
    check("gfx1030", Finisher::shrink, listing);
}
