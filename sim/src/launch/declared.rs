//! What an object declares about one function, in any of the runtimes' formats.

use rgcn_frontend::{AddressSpace, CallConv, Denormals, Function, Module, Op};
use rgcn_isa::{Generation, Os, Target};

use crate::machine::{Mode, Program, Resources};
use crate::object::{Object, entry};

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("the object has no function '{0}'")]
    NoFunction(String),
    #[error("the object does not declare the registers of '{0}'")]
    NoResources(String),
    #[error("the simulator cannot start {0}")]
    Unsupported(&'static str),
}

const COMPUTE_RSRC1: u32 = 0xb848;
const COMPUTE_RSRC2: u32 = 0xb84c;
const GRAPHICS_RSRC1: [u32; 6] = [0xb028, 0xb128, 0xb228, 0xb328, 0xb428, 0xb528];
const SCRATCH_SIZE: [u32; 2] = [0xb860, 0x286e8];
const PIXEL_INPUTS_LOADED: u32 = 0x286cc;
const PIXEL_INPUTS_PLACED: u32 = 0x286d0;

/// The names that PAL's version 3 gives the bits of the two pixel input registers.
const PIXEL_INPUT_NAMES: [&str; 16] = [
    "persp_sample",
    "persp_center",
    "persp_centroid",
    "persp_pull_model",
    "linear_sample",
    "linear_center",
    "linear_centroid",
    "line_stipple_tex",
    "pos_x_float",
    "pos_y_float",
    "pos_z_float",
    "pos_w_float",
    "front_face",
    "ancillary",
    "sample_coverage",
    "pos_fixed_pt",
];

const ALL_LDS: u32 = 0x1_0000;

pub struct Declared {
    pub target: Target,
    pub resources: Resources,
    pub entry: u64,
    pub end: u64,
    pub rsrc2: u32,
    /// A kernel descriptor's bits for the user SGPRs, and how many argument dwords it preloads.
    pub properties: Option<u16>,
    pub preloaded: std::ops::Range<u32>,
    /// The pixel inputs that are loaded, and those that have registers.
    pub pixel_inputs: [u32; 2],
}

/// The mode that a driver sets for a function whose object says none.
fn mode_of(function: &Function) -> Mode {
    let attributes = &function.attributes;
    let kept = |mode: Denormals| u8::from(!mode.flush_inputs) | u8::from(!mode.flush_outputs) << 1;
    Mode {
        float: kept(attributes.f32_denormals()) << 4 | kept(attributes.denormals) << 6,
        dx10_clamp: attributes.dx10_clamp.unwrap_or(true),
        ieee: attributes.ieee.unwrap_or(!function.call_conv.is_shader()),
    }
}

impl Declared {
    /// A function that may use everything.
    fn unlimited(
        object: &Object,
        name: &str,
        target: Target,
        mode: Mode,
    ) -> Result<Declared, LaunchError> {
        let symbol = object
            .symbol(name)
            .filter(|symbol| symbol.is_function)
            .ok_or_else(|| LaunchError::NoFunction(name.into()))?;
        Ok(Declared {
            target,
            resources: Resources {
                vgprs: 256,
                sgprs: None,
                scratch_bytes: 1 << 17,
                lds_bytes: ALL_LDS,
                mode,
            },
            entry: symbol.address,
            end: symbol.address.wrapping_add(symbol.size),
            rsrc2: 0,
            properties: None,
            preloaded: 0..0,
            pixel_inputs: [0xffff; 2],
        })
    }

    /// An HSA kernel, which needs no IR.
    pub fn kernel(object: &Object, name: &str, target: Target) -> Result<Declared, LaunchError> {
        let mut declared =
            Self::unlimited(object, name, target, Mode { float: 0, dx10_clamp: true, ieee: true })?;
        let missing = || LaunchError::NoResources(name.into());
        let address = object.symbol(&format!("{name}.kd")).ok_or_else(missing)?.address;
        let word = declared.read_header(object, address).ok_or_else(missing)?;
        let (count, first) = (word[14] >> 16 & 127, word[14] >> 23);
        declared.preloaded = first..first + count;
        // Firmware that preloads arguments skips the code that would load them.
        declared.entry += if count > 0 { 256 } else { 0 };
        (declared.resources.lds_bytes, declared.resources.scratch_bytes) = (word[0], word[1]);
        if word[14] & 1 << 11 != 0 {
            declared.resources.scratch_bytes = 1 << 17;
        }
        Ok(declared)
    }

    /// Reads the fields that a kernel descriptor shares with Mesa's older kernel header.
    fn read_header(&mut self, object: &Object, address: u64) -> Option<Vec<u32>> {
        let word: Vec<u32> = object
            .bytes_at(address, 64)?
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect();
        self.entry = address.wrapping_add(u64::from(word[4]) | u64::from(word[5]) << 32);
        (self.rsrc2, self.properties) = (word[13], Some(word[14] as u16));
        if self.target.since(Generation::Gfx10) {
            self.target = self.target.with_wave_size(if word[14] & 1 << 10 != 0 { 32 } else { 64 });
        }
        self.set_register_counts(word[12]);
        self.set_mode(word[12]);
        Some(word)
    }

    pub fn function(
        object: &Object,
        module: &Module,
        function: &Function,
        target: Target,
    ) -> Result<Declared, LaunchError> {
        if function.call_conv == CallConv::Kernel && target.os() == Os::AmdHsa {
            return Self::kernel(object, &function.name, target);
        }
        let is_unplaced = |value| matches!(function[value].op, Op::Global(id) if module[id].space == AddressSpace::LOCAL && module[id].fixed_address.is_none());
        if function.call_conv == CallConv::C && function.values().any(is_unplaced) {
            return Err(LaunchError::Unsupported("a function whose LDS only a kernel can place"));
        }
        let mut declared = Self::unlimited(object, &function.name, target, mode_of(function))?;
        let functions = object.symbols.iter().filter(|symbol| symbol.is_function).count();
        let needs_registers = matches!(function.call_conv, CallConv::Kernel | CallConv::Pixel);
        if target.os() == Os::AmdPal && functions > 1 && needs_registers {
            return Err(LaunchError::Unsupported(
                "one of several functions, whose registers PAL's note merges",
            ));
        }
        let found = match target.os() {
            _ if !function.call_conv.is_entry() => Some(()),
            Os::AmdPal => declared.read_pal(object, function),
            _ => declared.read_config(object, module, function),
        };
        found.ok_or_else(|| LaunchError::NoResources(function.name.clone()))?;
        let has_header = object.bytes_at(declared.entry, 4) == Some(&[1, 0, 0, 0]);
        if function.call_conv == CallConv::Kernel && target.os() == Os::Mesa3d && has_header {
            declared.read_header(object, declared.entry);
        }
        if target.since(Generation::Gfx12) {
            declared.resources.mode.dx10_clamp = true;
        }
        Ok(declared)
    }

    fn set_register_counts(&mut self, rsrc1: u32) {
        let Resources { vgprs, sgprs, .. } = Resources::from_rsrc1(rsrc1, &self.target);
        self.resources = Resources { vgprs, sgprs, ..self.resources };
    }

    fn set_mode(&mut self, rsrc1: u32) {
        self.resources.mode = Resources::from_rsrc1(rsrc1, &self.target).mode;
    }

    /// The section has one list of registers for each entry function, or for each function.
    fn read_config(&mut self, object: &Object, module: &Module, function: &Function) -> Option<()> {
        let starts_list =
            |register: u32| register == COMPUTE_RSRC1 || GRAPHICS_RSRC1.contains(&register);
        let lists: Vec<_> = object.config.chunk_by(|_, next| !starts_list(next.0)).collect();
        let mut functions: Vec<_> =
            object.symbols.iter().filter(|symbol| symbol.is_function).collect();
        if functions.len() != lists.len() {
            functions.retain(|symbol| {
                module.find_function(&symbol.name).is_some_and(|id| module[id].call_conv.is_entry())
            });
        }
        functions.sort_by_key(|symbol| (symbol.address, symbol.size));
        for &(register, value) in
            *lists.get(functions.iter().position(|symbol| symbol.name == function.name)?)?
        {
            self.set_register(register, value);
        }
        Some(())
    }

    fn set_register(&mut self, register: u32, value: u32) {
        match register {
            COMPUTE_RSRC1 => {
                self.set_register_counts(value);
                self.set_mode(value);
            }
            COMPUTE_RSRC2 => self.rsrc2 = value,
            PIXEL_INPUTS_LOADED => self.pixel_inputs[0] = value,
            PIXEL_INPUTS_PLACED => self.pixel_inputs[1] = value,
            _ if GRAPHICS_RSRC1.contains(&register) => self.set_register_counts(value),
            _ if SCRATCH_SIZE.contains(&register) => {
                let unit = if self.target.since(Generation::Gfx11) { 256 } else { 1024 };
                self.resources.scratch_bytes = (value >> 12) * unit / self.target.wave_size();
            }
            _ => {}
        }
    }

    fn read_pal(&mut self, object: &Object, function: &Function) -> Option<()> {
        let pipeline = entry(object.metadata.as_ref()?, "amdpal.pipelines")?.as_array()?.first()?;
        let stages = entry(pipeline, ".hardware_stages")?.as_map()?;
        let is_named = |stage: &&rmpv::Value| {
            entry(stage, ".entry_point_symbol").and_then(rmpv::Value::as_str)
                == Some(&function.name)
        };
        let Some(stage) = stages.iter().map(|pair| &pair.1).find(is_named) else {
            // A pipeline has one function for each stage, so a file of several describes only one.

            return Some(());
        };
        let number =
            |key| entry(stage, key).and_then(rmpv::Value::as_u64).map(|number| number as u32);
        self.resources.vgprs = number(".vgpr_count")?.clamp(1, 256).next_multiple_of(4);
        self.resources.sgprs = number(".sgpr_count")
            .map(|count| count.max(1).next_multiple_of(8))
            .filter(|_| !self.target.since(Generation::Gfx10));
        self.resources.scratch_bytes = number(".scratch_memory_size").unwrap_or(0);

        for (register, value) in
            entry(pipeline, ".registers").and_then(rmpv::Value::as_map).into_iter().flatten()
        {
            let register = 4 * register.as_u64()? as u32;
            if matches!(register, COMPUTE_RSRC2 | PIXEL_INPUTS_LOADED | PIXEL_INPUTS_PLACED) {
                self.set_register(register, value.as_u64()? as u32);
            }
        }
        for (bits, key) in
            self.pixel_inputs.iter_mut().zip([".spi_ps_input_ena", ".spi_ps_input_addr"])
        {
            if let Some(fields) =
                entry(pipeline, ".graphics_registers").and_then(|registers| entry(registers, key))
            {
                let is_set = |name: &str| {
                    entry(fields, &format!(".{name}_ena")).and_then(rmpv::Value::as_bool)
                        == Some(true)
                };
                *bits = (0..)
                    .zip(PIXEL_INPUT_NAMES)
                    .map(|(bit, name)| u32::from(is_set(name)) << bit)
                    .sum();
            }
        }
        Some(())
    }

    /// Lets the function use all of LDS, as if the dispatch had asked for the rest.
    pub fn grant_all_lds(&mut self) {
        self.resources.lds_bytes = ALL_LDS;
    }

    pub fn program(&self, object: &Object) -> Result<Program, LaunchError> {
        let section = object
            .code_at(self.entry)
            .ok_or(LaunchError::Unsupported("a function outside the code"))?;
        let mut program =
            Program::new(self.target, self.resources, section.address, section.bytes.clone());
        (program.entry, program.end) = (self.entry, self.end);
        Ok(program)
    }
}
