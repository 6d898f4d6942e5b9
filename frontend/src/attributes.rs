//! The function attributes that a back end reads. All others are dropped.

use std::ops::RangeInclusive;

use bitflags::bitflags;

use crate::{Flags, Type};

/// Whether denormal numbers are flushed to zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Denormals {
    pub flush_inputs: bool,
    pub flush_outputs: bool,
}

bitflags! {
    /// The `"amdgpu-no-..."` promises: inputs that a function does not read.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Unused: u16 {
        const DISPATCH_PTR = 1 << 0;
        const QUEUE_PTR = 1 << 1;
        const DISPATCH_ID = 1 << 2;
        const IMPLICITARG_PTR = 1 << 3;
        const WORKGROUP_ID_Y = 1 << 4;
        const WORKGROUP_ID_Z = 1 << 5;
        const WORKITEM_ID_Y = 1 << 6;
        const WORKITEM_ID_Z = 1 << 7;
        const HOSTCALL_PTR = 1 << 8;
        const MULTIGRID_SYNC_ARG = 1 << 9;
        const HEAP_PTR = 1 << 10;
        const DEFAULT_QUEUE = 1 << 11;
        const COMPLETION_ACTION = 1 << 12;
    }
}

/// What OpenCL's `!kernel_arg_...` metadata says of one argument. Empty where it says nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OpenClArgument {
    pub name: String,
    pub type_name: String,
    pub base_type: String,
    pub access: String,
    pub qualifiers: String,
}

/// Which of the fields of an [`OpenClArgument`] a kind of metadata gives.
pub(crate) type OpenClField = fn(&mut OpenClArgument) -> &mut String;

impl OpenClArgument {
    pub(crate) fn field(metadata: &[u8]) -> Option<OpenClField> {
        Some(match metadata {
            b"kernel_arg_name" => |argument| &mut argument.name,
            b"kernel_arg_type" => |argument| &mut argument.type_name,
            b"kernel_arg_base_type" => |argument| &mut argument.base_type,
            b"kernel_arg_access_qual" => |argument| &mut argument.access,
            b"kernel_arg_type_qual" => |argument| &mut argument.qualifiers,
            _ => return None,
        })
    }
}

/// When the runtime starts a kernel of its own accord.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifecycle {
    Init,
    Fini,
}

/// Each field is named after its attribute; `None` means that it was not given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes {
    /// Empty if not given.
    pub target_cpu: String,
    /// As in `-mattr`.
    pub target_features: String,
    pub flat_work_group_size: Option<RangeInclusive<u32>>,
    /// From the function's `!reqd_work_group_size`.
    pub reqd_work_group_size: Option<[u32; 3]>,
    /// From `!work_group_size_hint`.
    pub work_group_size_hint: Option<[u32; 3]>,
    /// From `!vec_type_hint`: the type, and whether it is signed.
    pub vec_type_hint: Option<(Type, bool)>,
    /// `u32::MAX` where there is no bound.
    pub max_num_workgroups: Option<[u32; 3]>,
    pub lifecycle: Option<Lifecycle>,
    /// Empty if not given.
    pub section: String,
    pub uniform_work_group_size: bool,
    /// The upper end is `u32::MAX` if only the lower one is given.
    pub waves_per_eu: Option<RangeInclusive<u32>>,
    pub num_sgpr: Option<u32>,
    pub num_vgpr: Option<u32>,
    /// `"denormal-fp-math"`: for f16 and f64, and for f32 unless that has its own.
    pub denormals: Denormals,
    /// See [`Self::f32_denormals`].
    pub denormals_f32: Option<Denormals>,
    pub ieee: Option<bool>,
    pub dx10_clamp: Option<bool>,
    /// What `"no-nans-fp-math"` and its kin allow for every instruction.
    pub fast_math: Flags,
    pub unsafe_fp_atomics: bool,
    /// The high half of an `addrspace(6)` pointer.
    pub address_high_bits: u32,
    pub initial_ps_input_addr: u32,
    pub color_export: Option<bool>,
    pub depth_export: Option<bool>,
    pub ps_wqm_outputs: bool,
    pub git_ptr_high: Option<u32>,
    pub gds_size: u32,
    pub lds_size: u32,
    pub implicitarg_num_bytes: Option<u32>,
    pub nsa_threshold: Option<u32>,
    pub unused: Unused,
    pub opencl_arguments: Vec<OpenClArgument>,
}

impl Attributes {
    pub fn f32_denormals(&self) -> Denormals {
        self.denormals_f32.unwrap_or(self.denormals)
    }

    /// Takes in `"key"="value"`. Gives `None` if the value does not suit a key that rgcn knows.
    pub fn set(&mut self, key: &str, value: &str) -> Option<()> {
        let mut fast_math = |flags| self.fast_math.set(flags, value == "true");
        match key {
            "target-cpu" => value.clone_into(&mut self.target_cpu),
            "target-features" => value.clone_into(&mut self.target_features),
            "uniform-work-group-size" => self.uniform_work_group_size = value != "false",
            "denormal-fp-math" => self.denormals = denormals(value)?,
            "denormal-fp-math-f32" => self.denormals_f32 = Some(denormals(value)?),
            "no-nans-fp-math" => fast_math(Flags::NNAN),
            "no-infs-fp-math" => fast_math(Flags::NINF),
            "no-signed-zeros-fp-math" => fast_math(Flags::NSZ),
            "device-init" => self.lifecycle = Some(Lifecycle::Init),
            "device-fini" => self.lifecycle = Some(Lifecycle::Fini),
            "InitialPSInputAddr" => self.initial_ps_input_addr = integer(value)?,
            _ => match key.strip_prefix("amdgpu-") {
                Some(key) => self.set_amdgpu(key, value)?,
                None => return Some(()),
            },
        }
        Some(())
    }

    fn set_amdgpu(&mut self, key: &str, value: &str) -> Option<()> {
        match key {
            "flat-work-group-size" => self.flat_work_group_size = Some(range(value)?),
            "waves-per-eu" => self.waves_per_eu = Some(range(value)?),
            "max-num-workgroups" => {
                let bounds: Vec<u32> = value.split(',').map(integer).collect::<Option<_>>()?;
                self.max_num_workgroups = Some(bounds.try_into().ok()?);
            }
            // Any other size asks for registers to be allocated as the wave runs.
            "dynamic-vgpr-block-size" => (integer(value)? == 0).then_some(())?,
            "num-sgpr" => self.num_sgpr = Some(integer(value)?),
            "num-vgpr" => self.num_vgpr = Some(integer(value)?),
            "ieee" => self.ieee = Some(value == "true"),
            "dx10-clamp" => self.dx10_clamp = Some(value == "true"),
            "unsafe-fp-atomics" => self.unsafe_fp_atomics = value == "true",
            "32bit-address-high-bits" => self.address_high_bits = integer(value)?,
            "color-export" => self.color_export = Some(integer(value)? != 0),
            "depth-export" => self.depth_export = Some(integer(value)? != 0),
            "ps-wqm-outputs" => self.ps_wqm_outputs = true,
            "git-ptr-high" => self.git_ptr_high = Some(integer(value)?),
            "gds-size" => self.gds_size = integer(value)?,
            "lds-size" => self.lds_size = *range(value)?.start(),
            "implicitarg-num-bytes" => self.implicitarg_num_bytes = Some(integer(value)?),
            "nsa-threshold" => self.nsa_threshold = Some(integer(value)?),
            "no-dispatch-ptr" => self.unused |= Unused::DISPATCH_PTR,
            "no-queue-ptr" => self.unused |= Unused::QUEUE_PTR,
            "no-dispatch-id" => self.unused |= Unused::DISPATCH_ID,
            "no-implicitarg-ptr" => self.unused |= Unused::IMPLICITARG_PTR,
            "no-workgroup-id-y" => self.unused |= Unused::WORKGROUP_ID_Y,
            "no-workgroup-id-z" => self.unused |= Unused::WORKGROUP_ID_Z,
            "no-workitem-id-y" => self.unused |= Unused::WORKITEM_ID_Y,
            "no-workitem-id-z" => self.unused |= Unused::WORKITEM_ID_Z,
            "no-hostcall-ptr" => self.unused |= Unused::HOSTCALL_PTR,
            "no-multigrid-sync-arg" => self.unused |= Unused::MULTIGRID_SYNC_ARG,
            "no-heap-ptr" => self.unused |= Unused::HEAP_PTR,
            "no-default-queue" => self.unused |= Unused::DEFAULT_QUEUE,
            "no-completion-action" => self.unused |= Unused::COMPLETION_ACTION,
            _ => {}
        }
        Some(())
    }
}

fn integer(text: &str) -> Option<u32> {
    let text = text.trim();
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().or_else(|| text.parse().ok().map(i32::cast_unsigned)),
    }
}

fn range(text: &str) -> Option<RangeInclusive<u32>> {
    Some(match text.split_once(',') {
        Some((low, high)) => integer(low)?..=integer(high)?,
        None => integer(text)?..=u32::MAX,
    })
}

fn denormals(text: &str) -> Option<Denormals> {
    let flushes = |mode| match mode {
        "ieee" | "dynamic" | "" => Some(false),
        "preserve-sign" | "preservesign" | "positive-zero" | "positivezero" => Some(true),
        _ => None,
    };
    let (outputs, inputs) = text.split_once(',').unwrap_or((text, text));
    Some(Denormals { flush_inputs: flushes(inputs)?, flush_outputs: flushes(outputs)? })
}
