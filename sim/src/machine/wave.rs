//! The registers of one wave.

use rgcn_isa::{Operand, Target, Type};

use crate::model::bits::mask;
use crate::model::float::{Arithmetic, Denormals, Format, Rounding};
use crate::model::lanes::{self, LANES, PerLane};
use crate::model::memory::{Origin, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::model::random::{Random, combine};
use crate::model::witness::WaveWitness;

/// The float fields of the MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    /// Two bits of rounding for single precision and two for the rest, then the same for denormals.
    pub float: u8,
    pub dx10_clamp: bool,
    pub ieee: bool,
}

impl Mode {
    fn field(self, first_bit: u32, format: Format) -> u8 {
        self.float >> (first_bit + if format == Format::Single { 0 } else { 2 }) & 3
    }

    pub(crate) fn arithmetic(self, format: Format) -> Arithmetic {
        let kept = self.field(4, format);
        Arithmetic {
            format,
            denormals: Denormals { flush_inputs: kept & 1 == 0, flush_outputs: kept & 2 == 0 },
        }
    }

    pub(crate) fn rounding(self, format: Format) -> Rounding {
        use Rounding::*;
        [NearestEven, Up, Down, TowardZero][usize::from(self.field(0, format))]
    }
}

/// What the registers hold that nothing has written.
///
/// They are filled with noise. A result that changes with the noise depends on such a register,
/// and changing only the noise of the registers below some index tells which.
#[derive(Clone, Copy, Debug, Default)]
pub struct Noise {
    pub seed: u64,
    /// Registers below this index of the operand space get the complement.
    pub inverted_below: u32,
}

impl Noise {
    fn source(self, index: u32) -> impl FnMut() -> u32 {
        let mut random = Random::new(combine(self.seed, index.into()));
        let inversion = if index < self.inverted_below { u32::MAX } else { 0 };
        move || random.bits() as u32 ^ inversion
    }
}

pub struct Wave {
    pub target: Target,
    pub size: usize,
    /// Which wave of the launch this is, and which workgroup it belongs to.
    pub index: usize,
    pub group: usize,
    pub pc: u64,
    pub mode: Mode,
    /// The lanes that are real pixels or work-items. Any other that runs is a helper.
    pub real_lanes: u64,
    /// By operand index: SGPRs, the special registers and SCC.
    pub sgprs: [u32; 256],
    vgprs: Vec<PerLane<u32>>,
    /// The bits of `s_set_gpr_idx_on` that say which operands m0 indexes.
    pub indexed_operands: u8,
    pub witnessed: Option<WaveWitness>,
}

impl Wave {
    pub fn new(target: Target, vgprs: u32, mode: Mode, noise: Noise) -> Wave {
        let vgpr = |number| {
            let mut source = noise.source(Operand::vgpr(number, 1).index());
            std::array::from_fn(|_| source())
        };
        let mut wave = Wave {
            target,
            size: target.wave_size() as usize,
            index: 0,
            group: 0,
            pc: 0,
            mode,
            real_lanes: u64::MAX,
            sgprs: std::array::from_fn(|index| noise.source(index as u32)()),
            vgprs: (0..vgprs).map(vgpr).collect(),
            indexed_operands: 0,
            witnessed: None,
        };
        wave.sgprs[Operand::SCC.index() as usize] &= 1;
        wave
    }

    pub fn origin(&self, site: u32, lane: usize) -> Origin {
        Origin { site, thread: self.thread(lane) as u32 }
    }

    pub fn thread(&self, lane: usize) -> usize {
        self.index * LANES + lane
    }

    pub fn exec(&self) -> u64 {
        self.pair(Operand::EXEC_LO) & mask(self.size as u32)
    }

    pub fn m0(&self) -> u32 {
        self.sgprs[Operand::M0.index() as usize]
    }

    pub fn scc(&self) -> bool {
        self.sgprs[Operand::SCC.index() as usize] != 0
    }

    pub fn set_scc(&mut self, value: bool) {
        self.sgprs[Operand::SCC.index() as usize] = value.into();
    }

    /// Two scalar registers from `first` on.
    pub fn pair(&self, first: Operand) -> u64 {
        let index = first.index() as usize;
        u64::from(self.sgprs[index]) | u64::from(self.sgprs[index + 1]) << 32
    }

    /// The dwords of a descriptor. Those that the operand is too short for are zero.
    pub fn words<const N: usize>(&self, operand: Operand) -> [u32; N] {
        let present =
            if operand.is_scalar_register() { &self.sgprs[operand.indices()] } else { &[] };
        std::array::from_fn(|index| present.get(index).copied().unwrap_or(0))
    }

    /// What an operand that is not a VGPR reads as. Bits beyond the type's width mean nothing.
    pub fn scalar(&self, operand: Operand, ty: Type, literal: u32) -> u64 {
        if operand.is_scalar_register() {
            return self.pair(operand);
        }
        if let Some(bits) = operand.inline_bits(ty) {
            return bits;
        }
        let is_wide = matches!(ty, Type::B64 | Type::I64 | Type::F64);
        let aperture = |address: u64| if is_wide { address } else { address >> 32 };
        match operand.with_dwords(1) {
            Operand::LITERAL if ty == Type::F64 => u64::from(literal) << 32,
            Operand::LITERAL if ty == Type::I64 => literal as i32 as u64,
            Operand::LITERAL => literal.into(),
            Operand::SCC => self.scc().into(),
            Operand::VCCZ => (self.lane_mask(Operand::VCC_LO, 0) == 0).into(),
            Operand::EXECZ => (self.exec() == 0).into(),
            Operand::SHARED_BASE => aperture(SHARED_APERTURE),
            Operand::PRIVATE_BASE => aperture(PRIVATE_APERTURE),
            Operand::SHARED_LIMIT => aperture(SHARED_APERTURE | mask(32)),
            Operand::PRIVATE_LIMIT => aperture(PRIVATE_APERTURE | mask(32)),
            _ => 0,
        }
    }

    /// A 32-bit scalar operand that is not a literal.
    pub fn dword(&self, operand: Operand) -> u32 {
        self.scalar(operand, Type::B32, 0) as u32
    }

    pub fn lane_mask(&self, operand: Operand, literal: u32) -> u64 {
        self.scalar(operand, Type::B64, literal) & mask(self.size as u32)
    }

    pub fn set_scalar(&mut self, operand: Operand, value: u64) {
        if operand.is_scalar_register() {
            let halves = [value as u32, (value >> 32) as u32];
            self.sgprs[operand.indices()]
                .iter_mut()
                .zip(halves)
                .for_each(|(register, half)| *register = half);
        }
    }

    pub fn set_lane_mask(&mut self, operand: Operand, value: u64) {
        self.set_scalar(operand.with_dwords(self.target.mask_dwords()), value);
    }

    pub fn vgpr(&self, number: u32) -> &PerLane<u32> {
        &self.vgprs[number as usize]
    }

    pub fn vgpr_mut(&mut self, number: u32) -> &mut PerLane<u32> {
        &mut self.vgprs[number as usize]
    }

    pub fn vgpr_count(&self) -> u32 {
        self.vgprs.len() as u32
    }

    /// One VGPR or a pair, in every lane.
    pub fn vector(&self, operand: Operand) -> PerLane<u64> {
        let mut values = [0; LANES];
        values
            .iter_mut()
            .zip(self.vgpr(operand.number()))
            .for_each(|(value, &low)| *value = low.into());
        if operand.dwords() > 1 {
            values
                .iter_mut()
                .zip(self.vgpr(operand.number() + 1))
                .for_each(|(value, &high)| *value |= u64::from(high) << 32);
        }
        values
    }

    pub fn set_vector(&mut self, operand: Operand, lanes: u64, values: &PerLane<u64>) {
        for half in 0..operand.dwords().min(2) {
            let register = self.vgpr_mut(operand.number() + half);
            lanes::each(lanes)
                .for_each(|lane| register[lane] = (values[lane] >> (32 * half)) as u32);
        }
    }

    /// Dword `index` of a VGPR range, in one lane.
    pub fn lane_dword(&self, operand: Operand, index: u32, lane: usize) -> u32 {
        self.vgpr(operand.number() + index)[lane]
    }

    /// One or two dwords from dword `index` of a VGPR range, in one lane.
    pub fn lane_value(&self, operand: Operand, index: u32, dwords: u32, lane: usize) -> u64 {
        (0..dwords)
            .map(|half| u64::from(self.lane_dword(operand, index + half, lane)) << (32 * half))
            .sum()
    }

    pub fn set_lane_value(
        &mut self,
        operand: Operand,
        index: u32,
        dwords: u32,
        lane: usize,
        value: u64,
    ) {
        for half in 0..dwords {
            self.vgpr_mut(operand.number() + index + half)[lane] = (value >> (32 * half)) as u32;
        }
    }

    /// Replaces one 16-bit half of a range, counting from the low half of its first register.
    pub fn set_lane_half(&mut self, operand: Operand, half: u32, lane: usize, value: u64) {
        let (register, shift) =
            (&mut self.vgpr_mut(operand.number() + half / 2)[lane], 16 * (half % 2));
        *register = *register & !(0xffff << shift) | (value as u32 & 0xffff) << shift;
    }

    pub fn lane_half(&self, operand: Operand, half: u32, lane: usize) -> u64 {
        u64::from(self.lane_dword(operand, half / 2, lane) >> (16 * (half % 2)) & 0xffff)
    }

    /// Notes float results, if the run is being recorded.
    pub fn witness(&mut self, lanes: u64, result: impl Fn(usize) -> f64) {
        if let Some(witness) = &mut self.witnessed {
            lanes::each(lanes).for_each(|lane| witness.record(lane, result(lane)));
        }
    }
}
