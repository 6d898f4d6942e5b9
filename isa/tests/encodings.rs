//! The encoder, decoder, printer and parser must agree with each other, and with known encodings.

use std::collections::HashSet;

use rgcn_isa::{
    Format, NoSymbols, Op, Operand, Processor, Target, Type, decode, parse_instruction,
};

const PROCESSORS: [&str; 9] =
    ["gfx600", "gfx704", "gfx803", "gfx906", "gfx1012", "gfx1030", "gfx1100", "gfx1150", "gfx1200"];

fn target(name: &str) -> Target {
    Target::new(name).unwrap()
}

#[test]
fn known_encodings() {
    #[rustfmt::skip]
    let cases: &[(&str, &str, &[u32])] = &[
        ("gfx704", "s_load_dword s1, s[2:3], 0xfffff", &[0xc000_82ff, 0x000f_ffff]),
        ("gfx803", "v_mov_b32_dpp v0, v1 row_shl:1 row_mask:0xf bank_mask:0xf", &[0x7e00_02fa, 0xff01_0101]),
        ("gfx900", "v_add_u16_e64 v0, 1.0, v1", &[0xd126_0000, 0x0002_02f2]),
        ("gfx1010", "v_fma_f16 v0, v1, v2, v3 op_sel:[1,0,0,1] clamp mul:2", &[0xd74b_c800, 0x0c0e_0501]),
        ("gfx1010", "exp mrt0 v0, v0, v1, v1 done compr vm", &[0xf800_1c0f, 0x0000_0100]),
        ("gfx1010", "tbuffer_load_format_x v0, v0, s[0:3], 0 format:[BUF_FMT_32_FLOAT] idxen offset:4", &[0xe8b0_2004, 0x8000_0000]),
        ("gfx1100", "v_sat_pk_u8_i16_e32 v0.h, v1", &[0x7f00_c501]),
        ("gfx1100", "s_delay_alu instskip(NEXT) | instid1(VALU_DEP_1)", &[0xbf87_0090]),
        ("gfx1200", "global_store_b32 v0, v0, s[0:1] th:TH_STORE_WB scope:SCOPE_SE", &[0xee06_8000, 0x0034_0000, 0]),
    ];
    for &(processor, text, words) in cases {
        let target = target(processor);
        assert_eq!(
            parse_instruction(text, &target, &mut NoSymbols).unwrap().encoded.words(),
            words,
            "{text}"
        );
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        assert_eq!(decode(&bytes, &target).unwrap().0.to_text(&target), text);
    }
}

/// Sparse random bits reach most operations, since unused fields must be zero.
#[test]
fn whatever_decodes_prints_as_text_that_means_the_same() {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut random = || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state >> 16) as u32
    };
    for target in PROCESSORS.map(target) {
        let (mut seen, mut failures) = (HashSet::new(), Vec::new());
        for _ in 0..60_000 {
            let first = random() & (random() | 0xffff_0000) | 0x8000_0000 & random();
            let words = [first, random() & random(), random() & random(), random(), random()];
            let Ok((inst, size)) = decode(words.map(u32::to_le_bytes).as_flattened(), &target)
            else {
                continue;
            };
            assert_eq!(inst.size(&target) as usize, size);
            seen.insert(inst.op);
            // The syntax cannot enable half of a compressed source, or name this operation's constants.
            if inst.mods.export().compressed || inst.op == Op::VPkFmacF16 {
                continue;
            }
            let text = inst.to_text(&target);
            match parse_instruction(&text, &target, &mut NoSymbols) {
                Ok(again) if again.inst.to_text(&target) == text => {}
                Ok(again) => {
                    failures.push(format!("{text} came back as {}", again.inst.to_text(&target)))
                }
                Err(error) => failures.push(format!("{text}: {error}")),
            }
        }
        assert!(failures.is_empty(), "on {}:\n{}", target.name(), failures.join("\n"));
        assert!(seen.len() * 10 > Op::ALL.iter().filter(|&&op| target.has(op)).count() * 5);
    }
}

#[test]
fn errors_point_at_the_operand() {
    for (processor, text, culprit, message) in [
        ("gfx900", "v_add_f32_e64 v0, s1, s2", "s2", "constant bus"),
        ("gfx900", "v_fma_f32 v0, v1, 3.0, v2", "3.0", "literal"),
        ("gfx1010", "v_fma_f32 v0, 3.0, 5.0, v2", "5.0", "one unique literal"),
        ("gfx1010", "s_mov_b64 s[1:2], 0", "s[1:2]", "alignment"),
        (
            "gfx1010",
            "buffer_load_dword v0, off, s[0:3], 0 offset:4096",
            "offset:4096",
            "out of range",
        ),
        ("gfx1010", "s_load_dwordx2 s0, s[2:3], 0", "s0", "wrong size"),
        ("gfx1010", "ds_read_b32 v0, v1 glc", "glc", "not valid"),
        ("gfx1010", "v_mov_b32 v256, 0", "v256", "out of range"),
        ("gfx1010", "v_mov_b23 v0, 0", "v_mov_b23", "did you mean: v_mov_b32"),
        ("gfx1030", "v_mac_f32 v0, v1, v2", "v_mac_f32", "not supported"),
        ("gfx1100", "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v6", "v6", "banks"),
    ] {
        let error = parse_instruction(text, &target(processor), &mut NoSymbols).unwrap_err();
        assert!(error.message.contains(message), "{text}: {error}");
        assert_eq!(&text[error.span], culprit);
    }
}

#[test]
fn no_two_operations_of_a_processor_share_an_opcode() {
    for target in rgcn_isa::PROCESSORS.iter().map(Target::of) {
        let mut taken: HashSet<(Format, u16)> = HashSet::new();
        for &op in Op::ALL.iter().filter(|&&op| target.has(op)) {
            let opcode = op.opcode(target.generation()).unwrap();
            assert!(taken.insert((opcode.format, opcode.number)), "{op:?} on {}", target.name());
        }
    }
}

#[test]
fn swapping_and_inverting_twice_change_nothing() {
    for &op in Op::ALL {
        assert!(op.swapped().is_none_or(|swapped| swapped.swapped() == Some(op)), "{op:?}");
        assert!(op.inverse().is_none_or(|inverse| inverse.inverse() == Some(op)), "{op:?}");
    }
    assert_eq!(Op::VCmpLtF32.inverse(), Some(Op::VCmpNltF32));
    assert_eq!(Op::SCmpLtU32.inverse(), Some(Op::SCmpGeU32));
    assert_eq!(Op::VCmpNgeF16.swapped(), Some(Op::VCmpNleF16));
}

#[test]
fn inline_constants_depend_on_the_type() {
    let inline = |bits, ty| Operand::inline(bits, ty, &target("gfx900")).is_some();
    assert!(inline(0x3c00, Type::F16) && !inline(0x3c00, Type::B16) && !inline(0x3c00, Type::F32));
    assert!(
        inline(0xffff_ffff, Type::B32)
            && !inline(0xffff_ffff, Type::B64)
            && inline(u64::MAX, Type::B64)
    );
    assert!(
        inline(0x3e22_f983, Type::F32)
            && Operand::inline(0x3e22_f983, Type::F32, &target("gfx700")).is_none()
    );
}

#[test]
fn occupancy_and_its_inverses_agree() {
    for target in PROCESSORS.map(target) {
        for waves in 1..=target.max_waves() {
            assert!(target.waves_with_vgprs(target.vgprs_for_waves(waves)) >= waves);
            assert!(target.waves_with_sgprs(target.sgprs_for_waves(waves, 2) + 2) >= waves);
        }
    }
    assert_eq!([24, 25, 129].map(|vgprs| target("gfx900").waves_with_vgprs(vgprs)), [10, 9, 1]);
    assert_eq!([96, 97].map(|vgprs| target("gfx1100").waves_with_vgprs(vgprs)), [16, 12]);
    assert_eq!(target("gfx900").waves_with_workgroup(32768, 256), 2);
}

#[test]
fn processors_and_features_are_found_by_name() {
    assert_eq!(target("bonaire").name(), "gfx704");
    assert!(Processor::named("gfx90a").unwrap_err().to_string().contains("accelerator"));
    assert!(Processor::named("tahitti").unwrap_err().to_string().contains("'tahiti'"));
    let mut navi = target("gfx1010");
    assert_eq!(navi.apply_features("+wavefrontsize64,-wavefrontsize32,-xnack,+nonsense").len(), 1);
    assert!(navi.is_wave64() && !navi.may_replay());
}
