//! The metadata that tells an HSA runtime how to launch each kernel.

use rgcn_frontend::{
    AddressSpace, Function, Lifecycle, Module, Op, Param, ParamFlags, Type, TypeKind, Types, Unused,
};
use rgcn_isa::Generation::{Gfx9, Gfx10};
use rgcn_mir::{Code, SystemValues};

use crate::document::Node;
use crate::{Resources, Settings, target_id};

/// When a hidden argument is listed.
#[derive(Clone, Copy)]
enum Listed {
    Always,
    Unless(Unused),
    WithDynamicLds,
    WithoutApertureRegisters,
    WithQueue,
    WithPrintf,
    /// In version 4, a buffer for `printf` takes the place.
    WithHostCalls,
}

/// The hidden arguments of code objects 5 and 6, with their offsets and sizes.
const HIDDEN: &[(&str, u32, u32, Listed)] = &[
    ("hidden_block_count_x", 0, 4, Listed::Always),
    ("hidden_block_count_y", 4, 4, Listed::Always),
    ("hidden_block_count_z", 8, 4, Listed::Always),
    ("hidden_group_size_x", 12, 2, Listed::Always),
    ("hidden_group_size_y", 14, 2, Listed::Always),
    ("hidden_group_size_z", 16, 2, Listed::Always),
    ("hidden_remainder_x", 18, 2, Listed::Always),
    ("hidden_remainder_y", 20, 2, Listed::Always),
    ("hidden_remainder_z", 22, 2, Listed::Always),
    ("hidden_global_offset_x", 40, 8, Listed::Always),
    ("hidden_global_offset_y", 48, 8, Listed::Always),
    ("hidden_global_offset_z", 56, 8, Listed::Always),
    ("hidden_grid_dims", 64, 2, Listed::Always),
    ("hidden_printf_buffer", 72, 8, Listed::WithPrintf),
    ("hidden_hostcall_buffer", 80, 8, Listed::Unless(Unused::HOSTCALL_PTR)),
    ("hidden_multigrid_sync_arg", 88, 8, Listed::Unless(Unused::MULTIGRID_SYNC_ARG)),
    ("hidden_heap_v1", 96, 8, Listed::Unless(Unused::HEAP_PTR)),
    ("hidden_default_queue", 104, 8, Listed::Unless(Unused::DEFAULT_QUEUE)),
    ("hidden_completion_action", 112, 8, Listed::Unless(Unused::COMPLETION_ACTION)),
    ("hidden_dynamic_lds_size", 120, 4, Listed::WithDynamicLds),
    ("hidden_private_base", 192, 4, Listed::WithoutApertureRegisters),
    ("hidden_shared_base", 196, 4, Listed::WithoutApertureRegisters),
    ("hidden_queue_ptr", 200, 8, Listed::WithQueue),
];

/// Those of code object 4.
const HIDDEN_IN_VERSION_4: &[(&str, u32, u32, Listed)] = &[
    ("hidden_global_offset_x", 0, 8, Listed::Always),
    ("hidden_global_offset_y", 8, 8, Listed::Always),
    ("hidden_global_offset_z", 16, 8, Listed::Always),
    ("hidden_printf_buffer", 24, 8, Listed::WithPrintf),
    ("hidden_hostcall_buffer", 24, 8, Listed::WithHostCalls),
    ("hidden_default_queue", 32, 8, Listed::Unless(Unused::DEFAULT_QUEUE)),
    ("hidden_completion_action", 40, 8, Listed::Unless(Unused::COMPLETION_ACTION)),
    ("hidden_multigrid_sync_arg", 48, 8, Listed::Unless(Unused::MULTIGRID_SYNC_ARG)),
];

pub fn document(module: &Module, settings: &Settings, kernels: Vec<Node>) -> Node {
    let formats = &module.notes.printf_formats;
    Node::map([
        ("amdhsa.kernels", Some(Node::List(kernels))),
        (
            "amdhsa.printf",
            (!formats.is_empty())
                .then(|| Node::List(formats.iter().cloned().map(Node::from).collect())),
        ),
        ("amdhsa.target", Some(target_id(&settings.target).into())),
        (
            "amdhsa.version",
            Some(Node::numbers(&[1, if settings.code_object_version == 4 { 1 } else { 2 }])),
        ),
    ])
}

pub fn kernel(module: &Module, function: &Function, code: &Code, resources: &Resources) -> Node {
    let (interface, attributes) = (&code.interface, &function.attributes);
    let segment = &interface.kernel_arguments;
    let explicit = function.params.iter().zip(&segment.offsets).enumerate();
    let mut arguments: Vec<Node> = explicit
        .map(|(index, (param, &offset))| argument(module, function, index, param, offset))
        .collect();
    if let Some(start) = segment.hidden_offset {
        let all = if module.code_object_version == Some(4) { HIDDEN_IN_VERSION_4 } else { HIDDEN };
        let listed = all.iter().filter(|&&(_, offset, size, listed)| {
            start + offset + size <= segment.bytes && is_listed(listed, module, function, code)
        });
        arguments.extend(listed.map(|&(kind, offset, size, _)| {
            let offset = Some((start + offset).into());
            Node::map([
                (".offset", offset),
                (".size", Some(size.into())),
                (".value_kind", Some(kind.into())),
            ])
        }));
    }
    let number = |value: u32| Some(Node::from(value));
    let most_workgroups = |axis: usize| {
        attributes
            .max_num_workgroups
            .map(|bounds| bounds[axis])
            .filter(|&most| most != u32::MAX)
            .map(Node::from)
    };
    let wgp_mode = code.target.since(Gfx10).then(|| u32::from(code.target.is_wgp_mode()).into());
    Node::map([
        (".args", Some(Node::List(arguments))),
        (".group_segment_fixed_size", number(interface.lds_bytes)),
        (".kernarg_segment_align", number(segment.align.max(4))),
        (".kernarg_segment_size", number(segment.bytes)),
        (
            ".kind",
            attributes
                .lifecycle
                .map(|when| if when == Lifecycle::Init { "init" } else { "fini" }.into()),
        ),
        (".language", module.opencl_version.map(|_| "OpenCL C".into())),
        (".language_version", module.opencl_version.map(|version| Node::numbers(&version))),
        (".max_flat_workgroup_size", number(interface.max_workgroup_size)),
        (".max_num_workgroups_x", most_workgroups(0)),
        (".max_num_workgroups_y", most_workgroups(1)),
        (".max_num_workgroups_z", most_workgroups(2)),
        (".name", Some(function.name.clone().into())),
        (".private_segment_fixed_size", number(resources.scratch_bytes)),
        (".reqd_workgroup_size", attributes.reqd_work_group_size.map(|size| Node::numbers(&size))),
        (".sgpr_count", number(resources.sgprs)),
        (".sgpr_spill_count", number(resources.spilled_sgprs)),
        (".symbol", Some([&function.name, ".kd"].concat().into())),
        (".uniform_work_group_size", attributes.uniform_work_group_size.then(|| 1.into())),
        (".uses_dynamic_stack", Some(false.into())),
        (
            ".vec_type_hint",
            attributes
                .vec_type_hint
                .map(|(ty, is_signed)| opencl_name(&module.types, ty, is_signed).into()),
        ),
        (".vgpr_count", number(resources.vgprs)),
        (".vgpr_spill_count", number(resources.spilled_vgprs)),
        (".wavefront_size", number(resources.wave_size)),
        (".workgroup_processor_mode", wgp_mode),
        (".workgroup_size_hint", attributes.work_group_size_hint.map(|size| Node::numbers(&size))),
    ])
}

fn is_listed(listed: Listed, module: &Module, function: &Function, code: &Code) -> bool {
    let unused = function.attributes.unused;
    match listed {
        Listed::Always => true,
        Listed::Unless(input) => !unused.contains(input),
        Listed::WithDynamicLds => uses_dynamic_lds(module, function),
        Listed::WithoutApertureRegisters => !code.target.since(Gfx9),
        Listed::WithPrintf => !module.notes.printf_formats.is_empty(),
        Listed::WithHostCalls => {
            module.notes.printf_formats.is_empty() && !unused.contains(Unused::HOSTCALL_PTR)
        }
        Listed::WithQueue => {
            !unused.contains(Unused::QUEUE_PTR)
                || code.interface.system_values.contains(SystemValues::QUEUE_PTR)
        }
    }
}

fn uses_dynamic_lds(module: &Module, function: &Function) -> bool {
    let is_dynamic =
        |global: &rgcn_frontend::Global| global.space == AddressSpace::LOCAL && global.size == 0;
    let is_used = || {
        function
            .values()
            .any(|v| matches!(function[v].op, Op::Global(id) if is_dynamic(&module[id])))
    };
    let is_local =
        |param: &Param| module.types.address_space(param.ty) == Some(AddressSpace::LOCAL);
    function.params.iter().any(is_local) || (module.globals.iter().any(is_dynamic) && is_used())
}

fn argument(
    module: &Module,
    function: &Function,
    index: usize,
    param: &Param,
    offset: u32,
) -> Node {
    let by_reference = param.pointee.filter(|_| param.flags.contains(ParamFlags::BYREF));
    let ty = by_reference.unwrap_or(param.ty);
    let space = module.types.address_space(ty).filter(|_| !module.types.is_vector(ty));
    let source = function.attributes.opencl_arguments.get(index);
    let kind = match (source.and_then(opaque_kind), space) {
        (Some(kind), _) => kind,
        (_, Some(AddressSpace::LOCAL)) => "dynamic_shared_pointer",
        (_, Some(_)) => "global_buffer",
        (_, None) => "by_value",
    };
    let is_buffer = matches!(kind, "global_buffer" | "dynamic_shared_pointer");
    let actual_access = match param.flags {
        flags if space.is_none() || !flags.contains(ParamFlags::NOALIAS) => None,
        flags if flags.contains(ParamFlags::NO_WRITES) => Some("read_only"),
        flags => flags.contains(ParamFlags::NO_READS).then_some("write_only"),
    };
    let text = |text: &str| (!text.is_empty()).then(|| Node::from(text.to_owned()));
    let qualifier =
        |word| source.filter(|source| source.qualifiers.contains(word)).map(|_| true.into());
    let name =
        source.and_then(|source| text(&source.name)).or_else(|| text(function.text(param.name)));
    let is_local = space == Some(AddressSpace::LOCAL);
    Node::map([
        (
            ".access",
            source.filter(|source| source.access != "none").and_then(|source| text(&source.access)),
        ),
        (".actual_access", actual_access.map(Node::from)),
        (".address_space", space.filter(|_| is_buffer).and_then(space_name).map(Node::from)),
        (".is_const", qualifier("const")),
        (".is_pipe", qualifier("pipe")),
        (".is_restrict", qualifier("restrict")),
        (".is_volatile", qualifier("volatile")),
        (".name", name),
        (".offset", Some(offset.into())),
        (".pointee_align", is_local.then(|| param.align.unwrap_or(1).into())),
        (".size", Some(Node::Number(module.types.size(ty)))),
        (".type_name", source.and_then(|source| text(&source.type_name))),
        (".value_kind", Some(kind.into())),
    ])
}

/// The kinds of OpenCL object that the runtime sets up itself.
fn opaque_kind(source: &rgcn_frontend::OpenClArgument) -> Option<&'static str> {
    match source.base_type.as_str() {
        _ if source.qualifiers.contains("pipe") => Some("pipe"),
        "sampler_t" => Some("sampler"),
        "queue_t" => Some("queue"),
        name => {
            let is_image =
                ["image1d_", "image2d_", "image3d_"].iter().any(|start| name.starts_with(start));
            (is_image && name.ends_with("_t")).then_some("image")
        }
    }
}

/// Such as `uint4`.
fn opencl_name(types: &Types, ty: Type, is_signed: bool) -> String {
    let scalar = match types.kind(types.scalar(ty)) {
        TypeKind::Int(8) => "char",
        TypeKind::Int(16) => "short",
        TypeKind::Int(32) => "int",
        TypeKind::Int(64) => "long",
        TypeKind::Half => "half",
        TypeKind::Float => "float",
        TypeKind::Double => "double",
        _ => return "unknown".to_owned(),
    };
    let sign = if types.is_int(ty) && !is_signed { "u" } else { "" };
    let lanes = if types.is_vector(ty) { types.lanes(ty).to_string() } else { String::new() };
    [sign, scalar, &lanes].concat()
}

fn space_name(space: AddressSpace) -> Option<&'static str> {
    ["generic", "global", "region", "local", "constant", "private"].get(space.0 as usize).copied()
}
