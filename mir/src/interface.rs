//! What a function and whoever launches it agree on.

use bitflags::bitflags;
use rgcn_isa::{Generation, Mods, Target, Traits};

use crate::Location;

/// The hardware stage that runs a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    Vertex,
    Local,
    Hull,
    Export,
    Geometry,
    Pixel,
    /// A compute shader: its arguments come in registers.
    #[default]
    Compute,
    /// A kernel: its arguments come in memory.
    Kernel,
    /// A function that other code calls.
    Callable,
}

bitflags! {
    /// Values that the hardware loads at launch if asked to, in the order that it packs them.
    /// The first seven bits are those of a kernel descriptor's properties.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SystemValues: u16 {
        const SCRATCH_DESCRIPTOR = 1;
        const DISPATCH_PTR = 1 << 1;
        const QUEUE_PTR = 1 << 2;
        const KERNARG_PTR = 1 << 3;
        const DISPATCH_ID = 1 << 4;
        const FLAT_SCRATCH_INIT = 1 << 5;
        const PRIVATE_SIZE = 1 << 6;
        const WORKGROUP_ID_X = 1 << 7;
        const WORKGROUP_ID_Y = 1 << 8;
        const WORKGROUP_ID_Z = 1 << 9;
        const WORKGROUP_INFO = 1 << 10;
        const SCRATCH_WAVE_OFFSET = 1 << 11;
    }
}

impl SystemValues {
    /// Those that count as user SGPRs.
    pub const USER: Self = Self::from_bits_retain(0x7f);

    pub fn dwords(self) -> u16 {
        const SIZES: [u16; 12] = [4, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1];
        self.iter().map(|value| SIZES[value.bits().trailing_zeros() as usize]).sum()
    }
}

/// One dword that a wave starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    At(Location),
    /// A dword of a system value, whose place depends on which others are enabled.
    System(SystemValues, u8),
}

/// The floating-point mode that the code was selected for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    pub f32_denormals: bool,
    pub f16_f64_denormals: bool,
    pub ieee: bool,
    pub dx10_clamp: bool,
}

/// `SPI_PS_INPUT_ADDR` and `SPI_PS_INPUT_ENA`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PixelInputs {
    pub laid_out: u32,
    pub loaded: u32,
}

/// The layout of a kernel's argument segment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelArguments {
    /// The byte offset of each parameter.
    pub offsets: Vec<u32>,
    /// Where the hidden arguments begin, if the kernel has them.
    pub hidden_offset: Option<u32>,
    /// With the hidden arguments.
    pub bytes: u32,
    pub align: u32,
}

/// What a [`Stage::Callable`] function and its callers agree on, besides arguments and results.
///
/// Its private memory, spills included, begins at [`Callee::STACK_POINTER`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Callee {
    /// Whether it keeps the SGPRs that `amdgpu_gfx` does, instead of those that C does.
    pub is_graphics: bool,
    /// The first SGPR of the descriptor of private memory.
    pub scratch_descriptor: u16,
}

impl Callee {
    pub const RETURN_ADDRESS: rgcn_isa::Operand = rgcn_isa::Operand::sgpr(30, 2);
    /// In bytes of the whole wave, unless private memory goes through `scratch_*` instructions.
    pub const STACK_POINTER: rgcn_isa::Operand = rgcn_isa::Operand::sgpr(32, 1);

    /// Whether the caller relies on the register being as it was.
    pub fn keeps(self, location: Location) -> bool {
        let every_other_eight = |from| location.0 >= from && (location.0 - from) % 16 < 8;
        match location.0 {
            _ if location.is_vgpr() => every_other_eight(Location::vgpr(40).0),
            sgpr if self.is_graphics => matches!(sgpr, 4..34 | 64..106),
            sgpr => matches!(sgpr, 30..32 | 104..106) || sgpr < 104 && every_other_eight(32),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    pub stage: Stage,
    pub float_mode: FloatMode,
    pub system_values: SystemValues,
    /// The SGPRs that a shader's arguments take, from s0, whether it reads them or not.
    pub argument_sgprs: u16,
    /// The VGPRs that the hardware writes at launch, from v0.
    pub argument_vgprs: u16,
    /// How many work-item ids a kernel gets, from 1 to 3.
    pub workitem_dimensions: u8,
    pub pixel_inputs: PixelInputs,
    /// The export that a pixel shader must make if it ends with no live lane.
    pub null_export: Option<Mods>,
    pub kernel_arguments: KernelArguments,
    pub callee: Callee,
    /// LDS that the object declares.
    pub lds_bytes: u32,
    /// LDS that the driver allocates for the function's external variables.
    pub external_lds_bytes: u32,
    /// Whether the function traps, because it names an LDS variable that only a kernel can place.
    pub lacks_lds: bool,
    pub max_workgroup_size: u32,
    /// Whether a flat access may reach private memory, which needs `FLAT_SCRATCH` set.
    pub flat_reaches_private: bool,
    /// The high half of the address of PAL's table, where it is not that of the code.
    pub pal_table_high: Option<u32>,
    /// Whether the code ends by falling into the next shader part.
    pub returns_values: bool,
}

impl Interface {
    /// The SGPRs that the driver or the dispatcher fills in.
    pub fn user_sgprs(&self, target: &Target) -> u16 {
        let count = self.argument_sgprs + (self.system_values & SystemValues::USER).dwords();
        if self.stage == Stage::Kernel
            && target.has_trait(Traits::USER_SGPR_INIT_BUG)
            && !target.is_wave64()
        {
            let counted = SystemValues::USER | SystemValues::SCRATCH_WAVE_OFFSET;
            return count.max(16 - (self.system_values - counted).dwords());
        }
        count
    }

    /// All SGPRs that hold something at launch.
    pub fn input_sgprs(&self, target: &Target) -> u16 {
        let count = self.user_sgprs(target) + (self.system_values - SystemValues::USER).dwords();
        let offset = SystemValues::SCRATCH_WAVE_OFFSET;
        // A merged stage has its scratch offset in a fixed register, which may lie past the arguments.
        match self.system_values.contains(offset) {
            true => count.max(self.location(Input::System(offset, 0), target).0 + 1),
            false => count,
        }
    }

    pub fn location(&self, input: Input, target: &Target) -> Location {
        let (value, dword) = match input {
            Input::At(location) => return location,
            Input::System(value, dword) => (value, u16::from(dword)),
        };
        let is_merged = matches!(self.stage, Stage::Hull | Stage::Geometry)
            && target.generation() >= Generation::Gfx9;
        if is_merged && value == SystemValues::SCRATCH_WAVE_OFFSET {
            return Location::sgpr(5);
        }

        let earlier = self.system_values & SystemValues::from_bits_retain(value.bits() - 1);
        let start = if SystemValues::USER.contains(value) {
            self.argument_sgprs + earlier.dwords()
        } else {
            self.user_sgprs(target) + (earlier - SystemValues::USER).dwords()
        };
        Location::sgpr(start + dword)
    }
}
