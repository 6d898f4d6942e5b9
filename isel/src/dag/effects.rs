//! Descriptions of the nodes that are more than arithmetic.

use rgcn_isa::{self as isa, Cache, Mods, Op};
use rgcn_mir::{InstFlags, Lanes, Location, Opcode, Order, Spaces};

use super::{Dag, Kind, NodeId};

/// Which memory an access reaches, and how its base and offset make an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    /// The base is a 64-bit address.
    Global,
    Flat,
    /// The base is a 32-bit address.
    Lds,
    Private,
    /// The base is a descriptor, then a scalar offset. The offset is the vector one.
    Buffer,
    /// The base is the descriptor of a buffer that never changes.
    ConstantBuffer,
}

impl Space {
    pub fn spaces(self) -> Spaces {
        match self {
            Self::Global | Self::Buffer | Self::ConstantBuffer => Spaces::GLOBAL,
            Self::Flat => Spaces::GLOBAL | Spaces::LDS | Spaces::PRIVATE,
            Self::Lds => Spaces::LDS,
            Self::Private => Spaces::PRIVATE,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub space: Space,
    /// Added to the address.
    pub offset: i32,
    /// 1, 2, or a number of whole dwords.
    pub bytes: u8,
    /// Of the whole address.
    pub align: u8,
    pub cache: Cache,
    /// The memory does not change while the function runs.
    pub invariant: bool,
    /// Nothing in the function can have written the memory yet, so the scalar cache is right.
    pub unclobbered: bool,
    /// It must happen as written: it is not trimmed, merged or reordered.
    pub volatile: bool,
    /// In a constant buffer, adding the offset does not wrap round.
    pub offset_is_safe: bool,
    /// A buffer's offset has an index before it.
    pub is_indexed: bool,
    /// For a typed load of dwords, the format of a single one.
    pub format: Option<isa::BufferFormat>,
    /// The instruction of an atomic, in its form that returns the old value.
    pub atomic: Option<Op>,
    /// An atomic's data is the total of all lanes, so only one may make it.
    pub is_total: bool,
    /// Accesses may merge only if nothing that they must stay ordered with comes between them.
    pub epoch: u32,
}

impl Access {
    pub fn new(space: Space, bytes: u32, align: u32) -> Self {
        Self {
            space,
            offset: 0,
            bytes: bytes as u8,
            align: align.min(64) as u8,
            cache: Cache::empty(),
            invariant: false,
            unclobbered: false,
            volatile: false,
            offset_is_safe: false,
            is_indexed: false,
            format: None,
            atomic: None,
            is_total: false,
            epoch: 0,
        }
    }

    /// Whether the scalar unit can make the load, given a uniform address.
    pub fn suits_scalar_unit(&self) -> bool {
        let is_stable = (self.invariant || self.unclobbered) && !self.volatile;
        let is_dwords = self.bytes >= 4 && self.align >= 4;
        matches!(self.space, Space::Global | Space::ConstantBuffer) && is_stable && is_dwords
    }
}

/// How an argument of a [`Template`] becomes an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Vector,
    /// One VGPR, whose inactive lanes are read too, so it stays where it is.
    Neighbours,
    /// In the VGPRs of the result.
    Tied,
    /// As `Tied`, but left out of the hardware instruction.
    TiedUnseen,
    /// In SGPRs, or a constant. Taken from the first active lane if need be.
    Scalar,
    /// As `Scalar`, but never a constant.
    ScalarRegister,
    /// In SGPRs. If lanes disagree, the instruction is repeated for each value.
    Descriptor,
    /// As `Descriptor`, or a constant.
    BufferOffset,
    /// In `m0`, which the instruction does not name.
    M0,
    ThroughM0,
    /// As `M0`. If lanes disagree, the instruction is repeated for each value.
    Index,
    /// A boolean in `vcc`, which the instruction does not name.
    Vcc,
    /// An operand with no argument behind it.
    Fixed(isa::Operand),
}

/// Where a [`Template`] puts its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Scalar,
    /// In VGPRs; uniform if all arguments are.
    Vector,
    PerLane,
    /// As `PerLane`, for an atomic that need not return anything.
    Optional,
}

/// An instruction whose operands need no folding.
#[derive(Clone, Copy, Debug)]
pub struct Template {
    pub opcode: Opcode,
    pub mods: Mods,
    pub output: Output,
    pub order: Order,
    pub lanes: Lanes,
    pub flags: InstFlags,
    /// A register that it sets instead of giving a result.
    pub writes: Option<isa::Operand>,
    /// The result may overlap no source.
    pub separate: bool,
    /// Where its places begin in `Dag::places`: one for each argument.
    pub first_place: u32,
}

impl Template {
    pub fn new(op: Op, mods: impl Into<Mods>) -> Self {
        Self {
            opcode: Opcode::Hardware(op),
            mods: mods.into(),
            output: Output::Vector,
            order: Order::FREE,
            lanes: Lanes::Any,
            flags: InstFlags::empty(),
            writes: None,
            separate: false,
            first_place: 0,
        }
    }

    pub fn bare(op: Op) -> Self {
        Self::new(op, Mods::None)
    }

    pub fn giving(self, output: Output) -> Self {
        Self { output, ..self }
    }

    pub fn ordered(self, order: Order) -> Self {
        Self { order, ..self }
    }

    pub fn with_lanes(self, lanes: Lanes) -> Self {
        Self { lanes, ..self }
    }

    pub fn writes_inactive_lane(&self) -> bool {
        self.opcode == Opcode::Hardware(Op::VWritelaneB32)
    }
}

impl Dag {
    /// The control of a DPP move that writes every lane from one in the same quad.
    pub fn quad_permutation(&self, id: NodeId) -> Option<isa::Dpp> {
        let Kind::Machine(index) = self[id].kind else { return None };
        let Mods::Dpp(_, dpp) = self.templates[index as usize].mods else { return None };
        (dpp.control < isa::Dpp::ROW_SHL && dpp.masks == 0xff).then_some(dpp)
    }
}

/// Where an operand of inline assembly must be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Binding {
    pub is_vector: bool,
    pub location: Option<Location>,
    pub is_early: bool,
    pub is_tied: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// An index into the function's texts.
    pub text: u16,
    pub order: Order,
    /// Each `Output` node.
    pub outputs: Vec<(NodeId, Binding)>,
    /// One for each argument.
    pub inputs: Vec<Binding>,
    pub clobbers: Vec<Location>,
}

impl Assembly {
    pub fn names_a_vgpr(&self) -> bool {
        let bindings = self.outputs.iter().map(|output| &output.1).chain(&self.inputs);
        let named = bindings.filter_map(|binding| binding.location);
        named.chain(self.clobbers.iter().copied()).any(Location::is_vgpr)
    }
}
