use rgcn::builder::{Builder, Compare, Scope, Space, Stage, Type};
use rgcn::{AddressPart, Compiler, ErrorKind, Options, Position, Shader, Target};

const TABLE: &str = "
target triple = \"amdgcn-mesa-mesa3d\"
@table = hidden addrspace(4) constant [4 x float] [float 1.0, float 2.0, float 4.0, float 8.0]
define amdgpu_vs float @main(i32 %index) {
  %wrapped = and i32 %index, 3
  %at = getelementptr float, ptr addrspace(4) @table, i32 %wrapped
  %value = load float, ptr addrspace(4) %at
  ret float %value
}";

fn options(cpu: &str) -> Options {
    Options::new(Target::new(cpu).unwrap())
}

fn shader(source: &str, cpu: &str) -> Shader {
    Compiler::new().compile_shader(source, &options(cpu)).unwrap()
}

#[test]
fn errors_have_a_kind_and_a_place_and_leave_the_compiler_usable() {
    let mut compiler = Compiler::new();
    let error = compiler.compile("define void @f() {\n  fly\n}", &options("gfx900")).unwrap_err();
    assert_eq!(
        (error.kind(), error.position()),
        (ErrorKind::Input, Some(Position { line: 2, column: 3 }))
    );
    assert_eq!(
        compiler.compile(TABLE, &Options::default()).unwrap_err().kind(),
        ErrorKind::Options
    );
    assert_eq!(
        compiler.compile(TABLE, &options("gfx900")),
        Compiler::new().compile(TABLE, &options("gfx900"))
    );
}

#[test]
fn threads_with_small_stacks_give_the_same_bytes() {
    let (open, close) = ("[1 x ".repeat(60), "]".repeat(60));
    let value = (0..60).fold("i32 7".to_owned(), |inner, depth| {
        format!("{}i32{} [{inner}]", &open[..5 * (depth + 1)], &close[..=depth])
    });
    let (source, options) =
        (format!("@deep = addrspace(4) constant {value}\n{TABLE}"), options("gfx1100"));
    let compile = || Compiler::new().compile(&source, &options).unwrap().bytes;
    std::thread::scope(|scope| {
        let spawn = |_| {
            std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, compile).unwrap()
        };
        for thread in (0..8).map(spawn).collect::<Vec<_>>() {
            assert_eq!(thread.join().unwrap(), compile());
        }
    });
}

#[test]
fn an_upload_points_the_code_at_its_data() {
    let shader = shader(TABLE, "gfx1010");
    let base = 0x7f12_3456_7800;
    let bytes = shader.upload(base, |_| None).unwrap();
    let field = |part| {
        let at = shader.relocations().find(|relocation| relocation.part == part).unwrap().offset
            as usize;
        u64::from(u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()))
    };
    let table = (field(AddressPart::High) << 32 | field(AddressPart::Low)) - base;
    assert_eq!(
        bytes[table as usize..],
        *[1.0f32, 2.0, 4.0, 8.0].map(f32::to_le_bytes).as_flattened()
    );
    assert!(shader.upload(base + 4, |_| None).is_err());
}

#[test]
fn joined_parts_run_as_the_whole_would() {
    const EXPORT: &str = "call void @llvm.amdgcn.exp.f32(i32 12, i32 1, float %root, float poison, float poison, float poison, i1 1, i1 0)";
    let prolog =
        "define amdgpu_vs float @main(i32 %index) { %x = uitofp i32 %index to float ret float %x }";
    let body =
        "%square = fmul float %x, %x %root = call float @llvm.amdgcn.sqrt.f32(float %square)";
    let epilog = format!("define amdgpu_vs void @epilog(float %x) {{ {body} {EXPORT} ret void }}");
    let whole = format!(
        "define amdgpu_vs void @main(i32 %index) {{ %x = uitofp i32 %index to float {body} {EXPORT} ret void }}"
    );
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(folder.join("whole.ll"), whole).unwrap();
    for cpu in ["gfx704", "gfx900", "gfx1010", "gfx1100", "gfx1200"] {
        let parts = [shader(prolog, cpu), shader(&epilog, cpu)];
        std::fs::write(folder.join("joined.o"), Shader::join(&parts).unwrap().elf()).unwrap();
        let output = crate::rgcn(folder, &format!("verify whole.ll -mcpu={cpu} --object joined.o"));
        assert!(
            crate::text(&output.stdout).ends_with("1 passed, 0 failed, 0 skipped\n"),
            "{cpu}: {output:?}"
        );
        assert!(Shader::join([&parts[1], &parts[0]]).is_err());
    }
}

#[test]
fn the_builder_makes_the_code_that_the_same_text_does() {
    let text = "define amdgpu_cs void @main(ptr addrspace(1) inreg %data, i32 %count) {
      br label %1
    1:
      %i = phi i32 [ 0, %0 ], [ %next, %1 ]
      %at = getelementptr inbounds float, ptr addrspace(1) %data, i32 %i
      %x = uitofp i32 %i to float
      store float %x, ptr addrspace(1) %at
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %count
      br i1 %more, label %1, label %2
    2:
      ret void
    }";
    let mut b = Builder::new(Stage::Compute, "main");
    let (data, count) = (b.uniform_parameter(Type::pointer(Space::Global)), b.parameter(Type::I32));
    let (entry, body, end) = (b.current_block(), b.add_block(""), b.add_block(""));
    let (zero, one) = (b.i32(0), b.i32(1));
    b.jump(body);
    b.switch_to(body);
    let i = b.phi(Type::I32);
    let (at, x) = (b.element(data, Type::F32, i), b.uitofp(i, Type::F32));
    b.store(at, x);
    let next = b.add(i, one);
    let more = b.compare(Compare::Below, next, count);
    b.set_inputs(i, &[(entry, zero), (body, next)]);
    b.branch(more, body, end);
    b.switch_to(end);
    b.ret(&[]);
    let (mut compiler, options) = (Compiler::new(), options("gfx1030"));
    assert_eq!(compiler.compile(b.finish().unwrap(), &options), compiler.compile(text, &options));
}

#[test]
fn so_do_its_arrays_tables_swaps_and_variable_lanes() {
    let text = r#"@main.data0 = internal addrspace(3) global [4 x i32] undef
    @main.data1 = internal addrspace(4) constant [8 x i8] c"12345678", align 16
    define amdgpu_cs void @main(ptr addrspace(1) inreg %out, i32 %index) {
      %pair = load <2 x i32>, ptr addrspace(4) @main.data1, align 4
      %lane = extractelement <2 x i32> %pair, i32 %index
      %swap = cmpxchg ptr addrspace(3) @main.data0, i32 %lane, i32 %index syncscope("workgroup") monotonic monotonic
      %old = extractvalue { i32, i1 } %swap, 0
      %both = call { i32, i1 } @llvm.uadd.with.overflow(i32 %old, i32 %index)
      %sum = extractvalue { i32, i1 } %both, 0
      %new = insertelement <2 x i32> %pair, i32 %sum, i32 %index
      store <2 x i32> %new, ptr addrspace(1) %out, align 4
      ret void
    }"#;
    let mut b = Builder::new(Stage::Compute, "main");
    let (out, index) = (b.uniform_parameter(Type::pointer(Space::Global)), b.parameter(Type::I32));
    let (shared, table) = (b.shared_array(Type::I32, 4), b.constant_data(b"12345678"));
    let pair = b.load(Type::I32.vector(2), table);
    let lane = b.extract_at(pair, index);
    let old = b.compare_and_swap(shared, lane, index, Scope::Workgroup);
    let both = b.intrinsic_with_results(
        "llvm.uadd.with.overflow",
        &[Type::I32, Type::BOOL],
        &[old, index],
    );
    let sum = b.extract(both, 0);
    let new = b.insert_at(pair, sum, index);
    b.store(out, new);
    b.ret(&[]);
    let (mut compiler, options) = (Compiler::new(), options("gfx1030"));
    let built = compiler.compile(b.finish().unwrap(), &options).unwrap();
    assert_eq!(built, compiler.compile(text, &options).unwrap());
}

#[test]
fn misusing_the_builder_is_an_error_that_names_the_call() {
    type Mistake = fn(&mut Builder);
    let mistakes: [(&str, Mistake); 7] = [
        ("cannot take (i32, float)", |b| {
            let (int, float) = (b.i32(1), b.f32(1.0));
            b.add(int, float);
        }),
        ("another builder", |b| _ = b.fneg(Builder::new(Stage::Pixel, "other").f32(1.0))),
        ("before anything else", |b| _ = (b.i32(1), b.parameter(Type::F32))),
        ("has ended", |b| b.ret(&[])),
        ("no such type", |b| _ = b.undefined(Type::F32.vector(0))),
        ("takes 1 operands", |b| _ = b.intrinsic("llvm.sqrt", Type::F32, &[])),
        ("has no terminator", |b| _ = b.add_block("open")),
    ];
    for (message, mistake) in mistakes {
        let mut b = Builder::new(Stage::Pixel, "main");
        mistake(&mut b);
        b.ret(&[]);
        let error = b.finish().unwrap_err();
        assert!(error.message().contains(message), "{error}");
        assert_eq!(error.caller().unwrap().file(), file!());
    }
}

#[test]
fn the_cache_key_covers_the_source_and_every_option() {
    let mut unoptimised = options("gfx900");
    unoptimised.opt_level = rgcn::OptLevel::None;
    let with_feature = Options::new(Target::new("gfx900").unwrap().with_features("+xnack"));
    let key = options("gfx900").cache_key(TABLE);
    assert_eq!(key, options("gfx900").cache_key(TABLE));
    assert!(
        ![
            options("gfx900").cache_key(""),
            unoptimised.cache_key(TABLE),
            with_feature.cache_key(TABLE)
        ]
        .contains(&key)
    );
}
