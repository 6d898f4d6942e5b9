//! Files as people really have them.

use rgcn::{Compiler, Format, Options, Pass, Target};

const SHADER: &str = include_str!("../../examples/tinted.ll");

fn options(format: Format) -> Options {
    let mut options = Options::new(Target::new("gfx1010").unwrap());
    options.format = format;
    options
}

fn compile(source: impl AsRef<[u8]>, options: &Options) -> Result<Vec<u8>, rgcn::Error> {
    Compiler::new().compile(source, options).map(|output| output.bytes)
}

fn saved_otherwise(text: &str) -> [String; 5] {
    [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.trim_end().to_owned(),
        text.replace(", ", ",\t"),
        text.replace('\n', " \n\n"),
    ]
}

#[test]
fn line_ends_marks_tabs_comments_and_names_change_nothing() {
    let object = options(Format::Object);
    let expected = compile(SHADER, &object).unwrap();
    let name = SHADER.lines().find_map(|line| line.trim().split_once(" = call")).unwrap().0;
    let others = [
        SHADER.replace('\n', "\r"),
        SHADER.replace('\n', " ; 注釈, комментарий \"\n"),
        [" ", ",", ")"].iter().fold(SHADER.to_owned(), |text, after| {
            text.replace(&format!("{name}{after}"), &format!("%\"色; \\22цвет\\22\"{after}"))
        }),
    ];
    for text in saved_otherwise(SHADER).into_iter().chain(others) {
        assert_eq!(compile(&text, &object).unwrap(), expected, "{text}");
    }
    assert_eq!(
        compile([b"; Latin-1: \xe9\n", SHADER.as_bytes()].concat(), &object).unwrap(),
        expected
    );
}

#[test]
fn nor_do_they_in_assembly_or_machine_ir() {
    let listing = String::from_utf8(compile(SHADER, &options(Format::Assembly)).unwrap()).unwrap();
    let code = compile(SHADER, &options(Format::Binary)).unwrap();
    for text in saved_otherwise(&listing).into_iter().chain([listing.replace('\n', "\r")]) {
        assert_eq!(rgcn::assemble(text, &options(Format::Binary)).unwrap(), code);
    }

    let (mut dump, mut run) = (options(Format::Assembly), options(Format::Assembly));
    (dump.stop_after, run.run_passes) = (Some(Pass::Select), vec![Pass::Allocate]);
    let machine = String::from_utf8(compile(SHADER, &dump).unwrap()).unwrap();
    for text in saved_otherwise(&machine) {
        assert_eq!(compile(text, &run).unwrap(), compile(&machine, &run).unwrap());
    }
}

#[test]
fn machine_ir_that_no_pass_could_take_is_refused_at_a_place() {
    let cases = [
        (
            Pass::Allocate,
            "BUFFER_STORE_DWORD_OFFSET $vgpr0, $private_rsrc_reg, 0, 0, 0, 0",
            "no use for",
        ),
        (
            Pass::Allocate,
            "$vgpr2 = SCRATCH_LOAD_SHORT_D16_HI_SADDR $sgpr0, 0, 0, $vgpr0",
            "different registers",
        ),
        (Pass::Tidy, "successors: %bb.0, %bb.1\n  bb.1:", "branches to come last"),
        (
            Pass::Tidy,
            "S_BRANCH %bb.2\n  bb.1:\n  S_NOP 0\n  bb.2:\n  S_BRANCH %bb.1",
            "from an earlier one",
        ),
    ];
    for (pass, body, expected) in cases {
        let mut options = Options::new(Target::new("gfx1100").unwrap());
        options.run_passes = vec![pass];
        let error =
            compile(format!("name: f\nbody: |\n  bb.0:\n  {body}\n"), &options).unwrap_err();
        assert!(error.message().contains(expected) && error.position().is_some(), "{error}");
    }
}

#[test]
fn words_that_are_no_instruction_are_listed_as_data() {
    // `v_readlane_b32` with an SDWA word that calls its scalar source scalar once more.
    let words = [0x0200_00f9_u32, 0x8000_0000].map(u32::to_le_bytes);
    let listing = rgcn::disassemble(words.as_flattened(), &Target::new("gfx704").unwrap());
    assert_eq!(listing.unwrap().invalid.first(), Some(&0));
}

#[test]
fn what_is_not_amdgpu_ir_is_told_what_it_is_and_what_to_do() {
    let cases = [
        ("\x03\x02\x23\x07\0\0\x01\0", "SPIR-V", "RADV"),
        ("; SPIR-V\n; Version: 1.0\nOpCapability Shader", "SPIR-V", "RADV"),
        ("// Blur\n#version 450\nvoid main() {}", "GLSL", "compile it to SPIR-V"),
        (
            "float4 main(float4 p : SV_Position) : SV_Target { return p; }",
            "shading language",
            "SPIR-V",
        ),
        ("@fragment\nfn main() {}", "shading language", "SPIR-V"),
        ("__kernel void f(__global int *p) {}", "source code", "clang -S -emit-llvm"),
        ("//\n.version 7.0\n.target sm_70\n", "PTX", "HIP"),
        ("main:\n\ts_endpgm\n", "assembly", "rgcn as"),
        (
            "--- |\n  define void @f() { ret void }\n...\nname: f\nbody: |\n",
            "machine IR",
            "-run-pass",
        ),
        ("d\0e\0f\0", "UTF-16", "UTF-8"),
        (
            "target triple = \"x86_64-pc-linux-gnu\"\ndefine void @f() { ret void }",
            "x86_64",
            "amdgcn-amd-amdhsa",
        ),
        (
            "target triple = \"nvptx64-nvidia-cuda\"\ndefine ptx_kernel void @f() { ret void }",
            "nvptx64",
            "amdgcn-amd-amdhsa",
        ),
        ("\x1b[1mdefine\x1b[0m void @f() { ret void }", "terminal", "colour codes"),
        ("define\u{a0}void @f() { ret void }", "expected", "no-break space"),
    ];
    for (source, what, advice) in cases {
        let error = compile(source, &options(Format::Object)).unwrap_err();
        assert!(error.message().contains(what) && error.message().contains(advice), "{error}");
    }
}
