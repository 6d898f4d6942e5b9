use rgcn_isa::{Os, Target};

use super::{Assembled, assemble};
use crate::disassemble::CodeObject;
use crate::{Format, Settings};

fn assembled(target: Target, format: Format, source: &str) -> Assembled {
    assemble(
        source.as_bytes(),
        Settings { target, format, code_object_version: 6, show_encoding: true },
    )
}

fn words(processor: &str, source: &str) -> Vec<u32> {
    let done = assembled(Target::new(processor).unwrap(), Format::Binary, source);
    assert_eq!(done.errors, []);
    done.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn labels_and_symbols_may_be_used_before_they_are_set() {
    let source = "\u{feff}base = 2 ; a comment\r
        top: s_mov_b32 s[base + 1], late /* another */
        s_cbranch_scc1 .Lend
        s_branch top
        .Lend: .long .Lend - top, 1 << 4 | 1
        .set late, later * 2
        later = 3";
    assert_eq!(words("gfx900", source), [0xbe83_00ff, 6, 0xbf85_0001, 0xbf82_fffc, 16, 17]);
}

#[test]
fn an_expression_sees_the_symbols_as_they_were_set_at_its_place() {
    let source = "
        .long i
        i = 1
        .rept 2
            .long end - start + i
            i = i + 1
        .endr
        i = i + ten
        .long i
        i = 5
        start: .long i
        end: ten = 10";
    assert_eq!(words("gfx900", source), [1, 5, 6, 13, 5]);
}

#[test]
fn a_numbered_label_is_the_nearest_of_its_number() {
    let source = ".rept 2\n1: s_branch 1f\n2: s_branch 1b\n.endr\ns_nop 0b1\n1: .long 1b - 2b";
    let offsets: Vec<_> = words("gfx900", source).iter().map(|&word| word as i16).collect();
    assert_eq!(offsets, [1, -2, 2, -2, 1, 8]);
}

#[test]
fn bare_code_comes_from_the_one_section_that_has_any() {
    let other = ".section .text.other\ns_nop 1\n";
    assert_eq!(words("gfx900", other), [0xbf80_0001]);
    let both =
        assembled(Target::new("gfx900").unwrap(), Format::Binary, &format!("s_nop 0\n{other}"));
    assert!(both.errors[0].message().contains("code in both"));
}

#[test]
fn data_is_aligned_and_code_is_padded_with_nops() {
    assert_eq!(
        words("gfx900", ".asciz \"a;\\101\"\n.p2align 3\n.fill 2, 2, 7"),
        [0x0041_3b61, 0xbf80_0000, 0x0007_0007]
    );
}

#[test]
fn gfx1010_avoids_the_branch_offset_that_hangs_it() {
    let source = "s_branch end\n.fill 0x3f, 4, 0\nend:";
    assert_eq!(words("gfx1010", source)[..2], [0xbf82_0040, 0xbf80_0000]);
    assert_eq!(words("gfx1030", source)[..2], [0xbf82_003f, 0]);
}

#[test]
fn a_listing_goes_on_after_a_bad_line() {
    let source = "s_mov_b32 s0, v1\ns_branch nowhere\n.bogus\nx: x: s_nop 0\ns_endpgm";
    let done = assembled(Target::new("gfx704").unwrap(), Format::Assembly, source);
    let places: Vec<_> =
        done.errors.iter().map(|error| error.line_and_column(source.as_bytes()).unwrap()).collect();
    assert_eq!(places, [(1, 15), (2, 10), (3, 1), (4, 4)]);
    assert!(done.bytes.ends_with(b"; encoding: [0x00,0x00,0x81,0xbf]\n"));
}

#[test]
fn a_kernel_comes_back_from_its_object() {
    let source = "
        .globl kernel
        kernel: s_add_u32 s0, s0, table@rel32@lo+4
        .Lagain: v_cmp_eq_u32 vcc, 0, v0
        s_cbranch_vccz .Lagain
        .rodata
        .amdhsa_kernel kernel
            .amdhsa_next_free_vgpr 1
            .amdhsa_next_free_sgpr 1
        .end_amdhsa_kernel
        .amdgpu_metadata
amdhsa.version: [1, 2]
        .end_amdgpu_metadata";
    let target = Target::new("gfx1100").unwrap().with_os(Os::AmdHsa).with_wave_size(64);
    let done = assembled(target, Format::Object, source);
    assert_eq!(done.errors, []);
    assert!(memchr::memmem::find(&done.bytes, b"\x81\xaeamdhsa.version\x92\x01\x02").is_some());

    let object = CodeObject::parse(&done.bytes).unwrap();
    assert_eq!((object.processor(), object.wave_size()), (Some(target.processor()), Some(64)));
    let text = String::from_utf8(object.disassemble(&target).unwrap().text).unwrap();
    let lines: Vec<_> =
        text.lines().skip(1).map(|line| line.split(';').next().unwrap().trim()).collect();
    assert_eq!(lines[..2], ["kernel:", "s_add_u32 s0, s0, table@rel32@lo+4"]);
    assert_eq!(lines[4], format!("s_cbranch_vccz {}", lines[2].trim_end_matches(':')));
}
