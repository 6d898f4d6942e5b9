//! Invents inputs that suit their use.

use rgcn_frontend::Value;
use rustc_hash::FxHashMap;

use super::Scout;
use super::roles::{Role, Roles};
use crate::model::float::Format;
use crate::model::memory::Place;
use crate::model::random::{Random, combine};

/// Each input follows from a seed and from its place, whenever it is read.
#[derive(Clone, Debug)]
pub struct Inventor {
    usual: Tastes,
    /// Other tastes for what certain instructions and arguments read.
    special: FxHashMap<Value, Tastes>,
    /// The bytes of memory that a scout has found values for.
    pins: FxHashMap<Place, u8>,
}

impl Inventor {
    pub fn new(seed: u64) -> Inventor {
        Inventor {
            usual: Tastes::new(seed),
            special: FxHashMap::default(),
            pins: FxHashMap::default(),
        }
    }

    /// Invents some inputs anew.
    pub fn vary(&mut self, inputs: Vec<Value>, seed: u64) {
        let mut random = Random::new(!seed);
        let usual = Tastes::new(seed);
        let tastes = match random.below(6) {
            0 => Tastes {
                zero_share: 100,
                constant_share: 0,
                sets_all_flags: false,
                wide_share: 0,
                ..usual
            },
            1 => Tastes { largest_count: 1 << random.below(17), zero_share: 0, ..usual },
            2 => Tastes {
                floats: (
                    0.0,
                    8f64.powi(random.below(9) as i32 - 4) * random.pick(&[1.0, 1.0, -1.0]),
                ),
                ..usual
            },
            _ => usual,
        };
        self.special.extend(inputs.into_iter().map(|input| (input, tastes)));
    }

    /// A dword for byte `byte` of `value`. `key` tells this input from all others.
    pub fn invent(&self, key: u64, roles: &Roles, value: Value, byte: usize) -> u32 {
        self.special.get(&value).unwrap_or(&self.usual).invent(key, roles, value, byte)
    }

    /// What the dword at a place holds, if `invented` is what it would without pins.
    pub fn pinned(&self, dword: Place, invented: u32) -> u32 {
        if self.pins.is_empty() {
            return invented;
        }
        let bytes = invented.to_le_bytes();
        u32::from_le_bytes(std::array::from_fn(|index| {
            *self.pins.get(&dword.plus(index as u64)).unwrap_or(&bytes[index])
        }))
    }

    pub fn adopt_pins(&mut self, scout: &Scout) {
        for (place, &(bytes, value)) in &scout.pins {
            self.pins.extend(
                (0..bytes.into()).map(|offset| place.plus(offset)).zip(value.to_le_bytes()),
            );
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Tastes {
    seed: u64,
    /// Counts stay at or below this.
    largest_count: u32,
    /// How often, in percent, a count is that largest one; how often an input is zero; and how
    /// often it is a constant that the function compares with.
    full_share: usize,
    zero_share: usize,
    constant_share: usize,
    /// The range of floats, and how often one is a small whole number.
    floats: (f64, f64),
    whole_share: usize,
    /// How often an integer that steers nothing has all its bits random.
    wide_share: usize,
    sets_all_flags: bool,
}

impl Tastes {
    fn new(seed: u64) -> Tastes {
        let mut random = Random::new(seed);
        Tastes {
            seed,
            largest_count: random.pick(&[1, 2, 4, 4, 8, 16, 32, 64, 64, 128, 256, 1024]),
            full_share: random.pick(&[0, 0, 30, 60, 100]),
            zero_share: random.pick(&[0, 0, 0, 5, 20, 50, 90]),
            constant_share: random.pick(&[0, 20, 50, 80]),
            floats: random.pick(&[
                (0.0, 1.0),
                (0.0, 1.0),
                (-1.0, 1.0),
                (-4.0, 4.0),
                (0.5, 8.0),
                (0.0, 0.25),
                (-2.0, 40.0),
            ]),
            whole_share: random.pick(&[0, 0, 10, 40]),
            wide_share: random.pick(&[0, 50, 100, 100]),
            sets_all_flags: random.chance(10),
        }
    }

    fn invent(&self, key: u64, roles: &Roles, value: Value, byte: usize) -> u32 {
        let random = &mut Random::new(combine(self.seed, key));
        let (role, compared) = (roles.role(value, byte), roles.compared(value));
        if matches!(role, Role::Fields | Role::Count | Role::Single)
            && !compared.is_empty()
            && random.chance(self.constant_share)
        {
            let constant = random.pick(compared);
            let is_plausible = if role == Role::Single {
                f32::from_bits(constant).is_normal() || constant == 0
            } else {
                true
            };
            if is_plausible {
                return if role == Role::Single {
                    constant
                } else {
                    constant.wrapping_add(random.pick(&[0, 0, 0, 1]))
                };
            }
        }
        let mut pair = |format: Format| {
            (format.encode(self.float(random)) | format.encode(self.float(random)) << 16) as u32
        };
        match role {
            Role::Half => pair(Format::Half),
            Role::Brain => pair(Format::Brain),
            Role::Single => Format::Single.encode(self.float(random)) as u32,
            Role::DoubleHigh => (self.float(random).to_bits() >> 32) as u32,
            Role::Data if random.chance(self.wide_share) => random.bits() as u32,
            // The high half of a count is zero.
            Role::Count if byte % 8 >= 4 && roles.is_wide(value) => 0,
            Role::Data | Role::Count => self.count(random, &roles.constants),
            Role::Fields if self.sets_all_flags => u32::MAX,
            Role::Fields if self.zero_share == 100 || random.chance(40) => {
                self.count(random, &roles.constants)
            }
            Role::Fields => u32::from_le_bytes(std::array::from_fn(|_| {
                let bits = random.bits() as u8;
                random.pick(&[0, 0, 0xff, bits, bits, bits & 0x3f])
            })),
            Role::DoubleLow | Role::Opaque => random.bits() as u32,
            Role::LdsAddress => 0x4000 + 0x100 * random.below(0x40) as u32,
            Role::AddressLow => (random.bits() as u32 >> 2 | 1 << 28) & !0xff,
            Role::AddressHigh => 0x100 + random.below(0x4000) as u32,
            Role::BufferStride => {
                0x100 + random.below(0x4000) as u32 + (random.pick(&[16, 32, 64]) << 16)
            }
            Role::BufferRecords => 1 << 20,
        }
    }

    fn count(&self, random: &mut Random, constants: &[u32]) -> u32 {
        if random.chance(self.zero_share) {
            0
        } else if random.chance(self.full_share) {
            self.largest_count
        } else if !constants.is_empty() && random.chance(self.constant_share / 4) {
            random.pick(constants).min(4096)
        } else {
            1 + random.below(self.largest_count as usize) as u32
        }
    }

    fn float(&self, random: &mut Random) -> f64 {
        let (least, most) = self.floats;
        if random.chance(self.zero_share * self.zero_share / 100) {
            0.0
        } else if random.chance(self.whole_share) {
            random.pick(&[1.0, 1.0, 1.0, 2.0, 3.0, 4.0, -1.0])
        } else {
            least + random.fraction() * (most - least)
        }
    }
}
