use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{Flags, Function, Intrinsic, Module, Op, Reader, intrinsic, parse};

/// As LLVM prints it.
const PRINTED: &str = r#"%pair = type { i8, %inner }
%inner = type { double, [3 x i16] }
@bytes = addrspace(4) constant %pair { i8 1, %inner { double 2.0, [3 x i16] [i16 3, i16 -1, i16 0] } }

define amdgpu_ps float @main(float %0, i32 inreg %count, ptr addrspace(1) %1) #0 {
entry:
  %2 = fmul float %0, 2.500000e-01
  %3 = fadd nsz arcp float %2, 0x3FB99999A0000000
  %4 = call float @llvm.fabs.f32(float %3) #1
  %5 = tail call afn float @llvm.fabs.f32(float %4), !fpmath !0
  %a.b = shl nuw i32 %count, 3
  %6 = icmp samesign ult i32 %a.b, -4000000000
  %7 = select i1 %6, float %5, float undef
  %8 = insertelement <2 x float> poison, float %7, i64 1
  %9 = extractelement <2 x float> %8, i32 %count
  %10 = getelementptr inbounds i64, ptr addrspace(1) %1, i32 %a.b
  %11 = load volatile i16, ptr addrspace(1) %10, align 8, !invariant.load !1
  store i16 %11, ptr addrspace(1) %1, align 2
  %12 = uitofp nneg i16 %11 to float
  ret float %12
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,0x80" }
!0 = !{float 2.500000e+00}
!1 = !{}
"#;

fn describe(function: &Function) -> Vec<String> {
    let operand = |&value| format!("{:?} {:?}", function[value].op, function.constant(value));
    let insts = function.blocks().flat_map(|block| function.insts(block));
    let line = |&inst| {
        let operands: Vec<_> = function.operands(inst).iter().map(operand).collect();
        format!(
            "{:?} {:?} {:?} {operands:?}",
            function[inst].op,
            function.ty(inst),
            function[inst].flags
        )
    };
    insts.map(line).collect()
}

fn error(text: &str) -> String {
    let error = parse(text).err().expect("the text is refused");
    let (line, column) = error.line_and_column(text.as_bytes()).unwrap_or_default();
    format!("{line}:{column} {error}")
}

fn function(body: &str) -> String {
    format!("define i32 @f(i32 %x, i1 %c) {{\n{body}\n}}")
}

#[test]
fn spacing_comments_and_line_ends_change_nothing() {
    let expected = describe(&parse(PRINTED).unwrap().functions[0]);
    let variants = [
        format!("\u{feff}{}", PRINTED.replace('\n', "\r\n")),
        PRINTED.replace(' ', "\t ").replace("\t \"", " \""),
        PRINTED.replace('\n', " ; größer\n").trim_end().to_owned(),
        PRINTED.replace("%a.b", "%\"名 前\"").replace(", ", " /* and */ ,"),
        PRINTED.replace("%3", "%9000000").replace("%a.b", "%123456789012"),
        PRINTED.replace('\n', " ; old Macintosh\r"),
        PRINTED.replace("ptr addrspace(1)", "i16 addrspace(1)*"),
    ];
    for variant in variants {
        assert_eq!(describe(&parse(&variant).unwrap().functions[0]), expected, "{variant}");
    }
}

#[test]
fn the_short_cut_agrees_with_the_general_reader_on_damaged_lines() {
    let body = PRINTED.find("  %2").unwrap()..PRINTED.find("  ret").unwrap();
    for (at, replacement) in
        body.flat_map(|at| ["", " ", "1", "a", ",", "\n  "].map(|text| (at, text)))
    {
        let text = [&PRINTED[..at], replacement, &PRINTED[at + 1..]].concat();
        let read =
            |text: &str| parse(text).map(|module| describe(&module.functions[0])).map_err(drop);
        assert_eq!(read(&text), read(&text.replace('\n', " \n")), "{text}");
    }
}

#[test]
fn later_definitions_are_settled() {
    let Module { globals, functions, .. } = parse(PRINTED).unwrap();
    let mut bytes = [0; 20];
    (bytes[0], bytes[15], bytes[16], bytes[18], bytes[19]) = (1, 0x40, 3, 0xff, 0xff);
    assert_eq!((&globals[0].data[..], globals[0].size, globals[0].align), (&bytes[..], 24, 8));
    assert_eq!(functions[0].attributes.flat_work_group_size, Some(64..=128));
    assert!(
        functions[0]
            .definitions()
            .iter()
            .any(|inst| inst.flags.contains(Flags::AFN | Flags::ULP_2_5))
    );
}

#[test]
fn literals_keep_every_bit() {
    let literals: [(&str, &[u64]); 7] = [
        ("float 0x7FF4000000000000", &[0x7fa0_0000]),
        ("half -2.0", &[0xc000]),
        ("bfloat 0xR3F81", &[0x3f81]),
        ("double -1.234567e-05", &[(-1.234567e-05f64).to_bits()]),
        ("i7 -1", &[127]),
        ("i100 -2", &[u64::MAX - 1, (1 << 36) - 1]),
        ("i128 u0x10000000000000002", &[2, 1]),
    ];
    for (literal, words) in literals {
        let ty = literal.split(' ').next().unwrap();
        let function =
            &parse(format!("define {ty} @f() {{ ret {literal} }}")).unwrap().functions[0];
        let returned = function.operands(function.terminator(rgcn_frontend::Block::ENTRY))[0];
        assert_eq!(function.constant_words(returned), words, "{literal}");
    }
}

#[test]
fn faults_are_named_and_located() {
    let faults = [
        ("%y = add i64 %x, 1\nret i32 0", "2:14 `%x` has the type i32, not i64"),
        (
            "%y = fadd i32 %x, %x\nret i32 0",
            "2:1 this instruction cannot take (i32, i32) and give i32",
        ),
        ("%x = add i32 1, 1\nret i32 0", "2:1 `%x` is already defined"),
        ("%y = add i32 %y, 1\nret i32 0", "2:1 the definition of operand 1 does not dominate it"),
        (
            "ret i32 0\nswitch i32 0, label %a [i32 %x, label %a]\na: ret i32 0",
            "3:1 a switch takes an integer and constants of its type",
        ),
        ("br label %nowhere", "2:10 `%nowhere` is not defined"),
        ("br label %0", "2:1 nothing may branch to the entry block"),
        ("%y = add i32 %x, 1", "3:1 the block before this has no terminator"),
        ("ret float 0x3FB999999999999A", "2:11 the type cannot hold this number exactly"),
        ("%y = or nsw i32 %x, 1", "2:9 this operation cannot have this flag"),
        ("ret i1 %c", "2:1 this function returns i32"),
        (
            "switch i32 %x, label %a [i32 1, label %a i32 1, label %a]\na: ret i32 0",
            "2:1 this switch has the same case twice",
        ),
        (
            "br i1 %c, label %a, label %b\na: br label %b\nb: %y = phi i32 [1, %a]\nret i32 %y",
            "4:4 a phi needs one input for each predecessor",
        ),
        (
            "%y = call i32 @llvm.amdgcn.ds.swizzle(i32 1, i32 %x)\nret i32 0",
            "2:1 operand 2 of this intrinsic must be a constant",
        ),
        ("%y = call i32 @llvm.sqrt.i32(i32 %x)\nret i32 0", "2:1 this intrinsic cannot return i32"),
    ];
    for (body, expected) in faults {
        assert_eq!(error(&function(body)), expected);
    }
}

#[test]
fn other_languages_and_excesses_are_refused() {
    assert!(error("#version 450\nvoid main() {}").contains("GLSL"));
    assert!(error("\x03\x02\x23\x07").contains("SPIR-V"));
    assert!(error("d\0e\0f\0").contains("UTF-16"));
    assert!(
        error(&format!("@g = global {}", "[1 x ".repeat(100_000))).contains("nested more than 64")
    );
    assert!(error("%a = type { %a }").contains("contains itself"));
    assert!(error("@g = global <5000 x i32> undef").contains("at most 4096"));
}

#[test]
fn no_prefix_of_a_file_panics() {
    let accepted = (0..PRINTED.len()).filter(|&length| parse(&PRINTED[..length]).is_ok()).count();
    assert!(accepted < 30);
}

#[test]
fn every_intrinsic_resolves_with_or_without_types() {
    for &each in Intrinsic::ALL {
        for suffix in ["", ".v2f32.p1"] {
            let resolved = intrinsic::resolve(&format!("llvm.{}{suffix}", each.name()));
            assert_eq!(resolved, Some(intrinsic::Resolved::Op(Op::Intrinsic(each))));
        }
    }
    assert_eq!(intrinsic::resolve("llvm.amdgcn.image.sample.l.b.2d.f32"), None);
}

#[test]
fn a_loop_is_a_range_and_its_exits_wait_for_its_end() {
    let text = function(
        "entry: br label %outer
         early: br label %end
         outer: br i1 %c, label %early, label %inner
         inner: br i1 %c, label %latch, label %again
         latch: br i1 %c, label %outer, label %end
         again: br label %inner
         end: ret i32 0",
    );
    let function = &parse(text).unwrap().functions[0];
    let cfg = Cfg::new(function);
    let order: Vec<_> = cfg.order().iter().map(|&block| function.block_name(block)).collect();
    assert_eq!(order, ["entry", "outer", "inner", "again", "latch", "early", "end"]);
    let loops: Vec<_> =
        cfg.loops().iter().map(|each| (each.positions.clone(), each.depth)).collect();
    assert_eq!(loops, [(1..5, 1), (2..4, 2)]);
}

/// Reads `text` with a reader that has seen the forms of `earlier`.
fn read_after(earlier: &str, text: &str) -> Result<Module, String> {
    let (mut reader, mut module) = (Reader::default(), Module::default());
    // Forms are not tried near the end of the text.
    let padded = |text: &str| format!("{text}\n;{}", "-".repeat(1000)).into_bytes();
    reader.read(&padded(earlier), &mut module).unwrap();
    reader.read(&padded(text), &mut module).map(|()| module).map_err(|error| error.to_string())
}

#[test]
fn what_a_reader_has_seen_before_changes_nothing() {
    let edits = [
        ("", ""),
        ("2.500000e-01", "%0"),
        ("2.500000e-01", "0.5"),
        ("2.500000e-01", "1.000000e-01"),
        ("%0, 2.5", "%count, 2.5"),
        ("%0, 2.5", "%12, 2.5"),
        ("%2, 0x3F", "%2a, 0x3F"),
        ("(float %3) #1", "(float noundef %3) #1"),
        ("(float %3) #1\n", "(float %3) #1\n  nounwind\n"),
        ("align 2\n", "align 2\n  , !nontemporal !1\n"),
        ("align 2\n", "align 256\n"),
        ("!0 = !{float 2.500000e+00}", "!0 = !{float 1.000000e+00}"),
        ("i32 %a.b\n  %11", "i32 7\n  %11"),
        ("  %12 = uitofp", "  uitofp"),
        ("  store i16", "  %13 = store i16"),
    ];
    for (from, to) in edits {
        let text = PRINTED.replacen(from, to, 1);
        let whole =
            |module: Module| (module.functions[0].value_count(), describe(&module.functions[0]));
        let fresh = parse(&text).map(whole).map_err(|error| error.to_string());
        assert_eq!(read_after(PRINTED, &text).map(whole), fresh, "{text}");
    }
}

#[test]
fn a_known_form_is_still_checked() {
    let sound =
        "entry:\n  br i1 %c, label %a, label %b\na:\n  %p = add i32 %x, 1\n  br label %b\nb:
  %q = add i32 %x, 1\n  %r = call i32 @llvm.ctlz.i32(i32 %q, i1 false)\n  ret i32 %r";
    let fault = |from, to| read_after(&function(sound), &function(&sound.replace(from, to))).err();
    assert!(fault("%q = add i32 %x", "%q = add i32 %p").unwrap().contains("does not dominate"));
    assert!(fault("%q = add i32 %x", "%q = add i32 %r").unwrap().contains("does not dominate"));
    assert!(fault("i1 false", "i1 %c").unwrap().contains("must be a constant"));
    assert!(fault("i1 false", "i1 undef").unwrap().contains("must be a constant"));

    let (mut reader, mut module) = (Reader::default(), Module::default());
    let wrong =
        function("%p = fadd i32 %x, %x\n  %q = add i32 %p, 1\n  ret i32 %q") + &"\n".repeat(1000);
    assert!((0..2).all(|_| reader.read(wrong.as_bytes(), &mut module).is_err()));
}
