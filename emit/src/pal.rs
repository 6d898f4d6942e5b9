//! The metadata of a PAL pipeline: what the module came with, and what its functions need.

use rgcn_frontend::{Diagnostic, Function, Module, PalMetadata};
use rgcn_isa::Generation::{Gfx10, Gfx11, Gfx12};
use rgcn_mir::{Code, PixelInputs, Stage};

use crate::Resources;
use crate::document::{Metadata, Node};
use crate::resources::{Launch, is_compute, register, rsrc1_address};

const COMPUTE_DISPATCH_INITIATOR: u32 = 0xb800;
const PS_IN_CONTROL: u32 = 0x286d8;
const SHADER_STAGES_EN: u32 = 0x28b54;
const USER_SGPR_COUNT: u32 = 31 << 1;

/// The stages, in the order of their keys in the legacy form.
const STAGES: [&str; 7] = [".ls", ".hs", ".es", ".gs", ".vs", ".ps", ".cs"];
/// The first stage's key in the legacy form for its VGPRs, its SGPRs and its scratch.
const LEGACY_KEYS: [u32; 3] = [0x1000_0021, 0x1000_0028, 0x1000_0044];

/// What version 3 calls the bits of the two pixel input registers.
const PIXEL_INPUTS: [&str; 16] = [
    ".persp_sample_ena",
    ".persp_center_ena",
    ".persp_centroid_ena",
    ".persp_pull_model_ena",
    ".linear_sample_ena",
    ".linear_center_ena",
    ".linear_centroid_ena",
    ".line_stipple_tex_ena",
    ".pos_x_float_ena",
    ".pos_y_float_ena",
    ".pos_z_float_ena",
    ".pos_w_float_ena",
    ".front_face_ena",
    ".ancillary_ena",
    ".sample_coverage_ena",
    ".pos_fixed_pt_ena",
];

pub struct Pipeline {
    root: Node,
    /// Whether only the registers are written, with some that stand for counts.
    is_legacy: bool,
    /// Major and minor. From 3.0 on, fields have names instead of places in registers.
    version: (u64, u64),
}

impl Pipeline {
    pub fn new(module: &Module) -> Result<Self, Diagnostic> {
        let mut pipeline = Self { root: Node::Nil, is_legacy: false, version: (2, 6) };
        let Some((given, location)) = &module.notes.pal else { return Ok(pipeline) };
        let invalid =
            |why: &str| Diagnostic::new(*location, format!("invalid PAL metadata: {why}"));
        match given {
            PalMetadata::Legacy(words) => {
                let (pairs, []) = words.as_chunks() else {
                    return Err(invalid("a key has no value"));
                };
                pipeline.is_legacy = true;
                for &[key, value] in pairs {
                    pipeline.set_bits(key, value);
                }
            }
            PalMetadata::MessagePack(bytes) if bytes.is_empty() => {}
            PalMetadata::MessagePack(bytes) => {
                pipeline.root = Node::from_message_pack(bytes).map_err(|why| invalid(&why))?;
                if !matches!(pipeline.root, Node::Map(_)) {
                    return Err(invalid("it must be a map"));
                }
                if let Some(Node::List(version)) = pipeline.root.get("amdpal.version")
                    && let [major, minor] = &version[..]
                {
                    pipeline.version = (major.number(), minor.number());
                }
            }
        }
        Ok(pipeline)
    }

    fn part(&mut self, key: &'static str) -> &mut Node {
        self.root.entry("amdpal.pipelines").first().entry(key)
    }

    /// `key` is a register's address in dwords. The bits that the driver has set stay.
    fn set_bits(&mut self, key: u32, bits: u32) {
        let value = self.part(".registers").entry(key);
        *value = Node::Number(value.number() | u64::from(bits));
    }

    pub fn add(&mut self, function: &Function, code: &Code, resources: &Resources) {
        let (index, wave32_bit) = match code.interface.stage {
            Stage::Local => (0, None),
            Stage::Hull => (1, Some((SHADER_STAGES_EN, 21))),
            Stage::Export => (2, None),
            Stage::Geometry => (3, Some((SHADER_STAGES_EN, 22))),
            Stage::Vertex => (4, Some((SHADER_STAGES_EN, 23))),
            Stage::Pixel => (5, Some((PS_IN_CONTROL, 15))),
            Stage::Compute | Stage::Kernel => (6, Some((COMPUTE_DISPATCH_INITIATOR, 15))),
            Stage::Callable => return self.add_callable(function, code, resources),
        };
        let counts = [
            (".vgpr_count", resources.vgprs.max(1)),
            (".sgpr_count", resources.sgprs.max(1)),
            (".scratch_memory_size", resources.scratch_bytes.next_multiple_of(16)),
        ];
        if self.is_legacy {
            for (first_key, (_, count)) in LEGACY_KEYS.into_iter().zip(counts) {
                *self.part(".registers").entry(first_key + index as u32) = count.into();
            }
        }
        let (key, version) = (STAGES[index], self.version);
        let stage = self.part(".hardware_stages").entry(key);
        for (name, count) in counts {
            *stage.entry(name) = count.into();
        }
        *stage.entry(".entry_point_symbol") = function.name.clone().into();
        if version < (3, 6) {
            *stage.entry(".entry_point") = format!("_amdgpu_{}_main", &key[1..]).into();
        }
        if version >= (3, 0) {
            describe_stage(stage, code, resources.launch);
            return self.describe_pixel_inputs(code, resources.launch);
        }
        if let Some((register, bit)) = wave32_bit.filter(|_| !code.target.is_wave64()) {
            self.set_bits(register / 4, 1 << bit);
        }
        self.add_registers(resources.launch);
    }

    fn add_callable(&mut self, function: &Function, code: &Code, resources: &Resources) {
        let needs = self.part(".shader_functions").entry(function.name.clone());
        for (key, count) in [
            (".backend_stack_size", resources.scratch_bytes),
            (".lds_size", code.interface.lds_bytes),
            (".sgpr_count", resources.sgprs),
            (".stack_frame_size_in_bytes", resources.scratch_bytes),
            (".vgpr_count", resources.vgprs),
        ] {
            *needs.entry(key) = count.into();
        }
    }

    fn add_registers(&mut self, Launch { stage, rsrc1, rsrc2, pixel_inputs, .. }: Launch) {
        self.set_bits(rsrc1_address(stage) / 4, rsrc1);
        // The driver knows which of a shader's arguments are user SGPRs.
        let unknown = if stage == Stage::Compute { USER_SGPR_COUNT } else { 0 };
        self.set_bits(rsrc1_address(stage) / 4 + 1, rsrc2 & !unknown);
        if stage == Stage::Pixel {
            self.set_bits(register::PS_INPUT_ENA / 4, loaded_inputs(pixel_inputs));
            self.set_bits(register::PS_INPUT_ADDR / 4, pixel_inputs.laid_out);
        }
    }

    fn describe_pixel_inputs(&mut self, code: &Code, launch: Launch) {
        if launch.stage != Stage::Pixel {
            return;
        }
        let registers = self.part(".graphics_registers");
        let step = code.target.lds_step() << u32::from(code.target.since(Gfx11));
        *registers.entry(".ps_extra_lds_size") =
            launch.declared_lds_bytes.next_multiple_of(step).into();
        for (key, bits) in [
            (".spi_ps_input_ena", loaded_inputs(launch.pixel_inputs)),
            (".spi_ps_input_addr", launch.pixel_inputs.laid_out),
        ] {
            for (bit, name) in PIXEL_INPUTS.into_iter().enumerate() {
                *registers.entry(key).entry(name) = (bits >> bit & 1 != 0).into();
            }
        }
    }

    pub fn finish(mut self) -> Metadata {
        if self.is_legacy {
            let Node::Map(registers) = self.part(".registers") else {
                return Metadata::Pairs(Vec::new());
            };
            let words = registers.iter().flat_map(|(key, value)| [key, value]);
            return Metadata::Pairs(words.map(|word| word.number() as u32).collect());
        }
        if let pipeline @ Node::Nil = self.root.entry("amdpal.pipelines").first() {
            *pipeline = Node::Map(Vec::new());
        }
        Metadata::Document(self.root)
    }
}

/// The fields that version 3 has in place of a stage's two resource registers.
fn describe_stage(stage: &mut Node, code: &Code, launch: Launch) {
    let target = &code.target;
    let is_rdna = target.since(Gfx10);
    for (key, is_set) in [
        (".debug_mode", false),
        (".forward_progress", is_rdna),
        (".mem_ordered", is_rdna),
        (".scratch_en", launch.has_scratch()),
        (".wgp_mode", is_rdna && target.is_wgp_mode()),
    ] {
        *stage.entry(key) = is_set.into();
    }
    if !target.since(Gfx12) {
        *stage.entry(".ieee_mode") = code.interface.float_mode.ieee.into();
    }
    if is_compute(launch.stage) {
        (*stage.entry(".excp_en"), *stage.entry(".trap_present")) = (0.into(), false.into());
    }
    let lds = stage.entry(".lds_size");
    let own_lds = launch.declared_lds_bytes.next_multiple_of(target.lds_step());
    *lds = Node::Number(lds.number().max(own_lds.into()));
}

/// The hardware hangs unless it loads some barycentrics, and perspective ones if it loads w.
pub fn loaded_inputs(PixelInputs { laid_out, loaded }: PixelInputs) -> u32 {
    const POSITION_W: u32 = 1 << 11;
    let needed = if loaded & POSITION_W != 0 { 0xf } else { 0x7f };
    let candidates = laid_out & needed;
    if loaded & needed == 0 { loaded | (candidates & candidates.wrapping_neg()) } else { loaded }
}
