//! Where the lanes of an access go, and whether the IR defines it.

use rgcn_frontend::AddressSpace;

use super::Stop;
use super::operation::Operation;
use super::pointer::slot_of;
use super::word::Words;
use crate::launch::SCRATCH_DESCRIPTOR_BASE;
use crate::model::bits::mask;
use crate::model::buffer::{BufferAddress, Descriptor};
use crate::model::lanes::{self, LANES, PerLane};
use crate::model::memory::{PRIVATE_APERTURE, Place, SHARED_APERTURE, Space};

/// Where one lane's access goes.
#[derive(Clone, Copy)]
pub enum Address {
    Plain(Place),
    Buffer(Descriptor, BufferAddress),
    /// A load from here gives an undefined value.
    Nowhere,
}

impl Address {
    /// `None` for an access that the hardware drops.
    pub fn part(self, offset: u32, bytes: u32) -> Option<Place> {
        match self {
            Address::Plain(place) => Some(place.plus(offset.into())),
            Address::Buffer(descriptor, address) => descriptor.locate(address.plus(offset), bytes),
            Address::Nowhere => None,
        }
    }
}

pub type Addresses = PerLane<Address>;

impl Operation<'_, '_, '_> {
    /// Where `bytes` bytes from a pointer lie. `None` if accessing them is undefined.
    fn locate(&self, space: AddressSpace, address: u64, bytes: u64) -> Option<Place> {
        use AddressSpace as A;
        let is_within = |sizes: &[u64]| {
            slot_of(address as u32)
                .and_then(|(index, offset)| Some(offset.checked_add(bytes)? <= *sizes.get(index)?))
        };
        let layout = &self.interpreter.layout;
        match (space, address >> 32 << 32) {
            (A::LOCAL, _) | (A::FLAT, SHARED_APERTURE) => {
                let is_fixed = || {
                    (address & mask(32)) + bytes <= layout.fixed_lds_bytes
                        && (!layout.has_movable_lds() || address as u32 >= 0x4000)
                };
                is_within(&layout.lds_sizes)
                    .unwrap_or_else(is_fixed)
                    .then(|| Place::lds(0, address as u32))
            }
            (A::PRIVATE, _) | (A::FLAT, PRIVATE_APERTURE) => {
                is_within(&self.wave.allocas)?.then(|| Place::private(0, address as u32))
            }
            (A::REGION, _) => (address < 0x1_0000).then(|| Place::new(Space::Gds, address)),
            (A::CONSTANT_32BIT, _) => Some(Place::global(
                u64::from(self.wave.entry.attributes.address_high_bits) << 32 | address,
            )),
            // Nothing is mapped at null.
            _ => (address >= 0x1_0000).then(|| Place::global(address)),
        }
    }

    pub fn addresses(
        &self,
        operand: usize,
        lanes: u64,
        align: u64,
        bytes: impl Fn(usize) -> u64,
    ) -> Result<Addresses, Stop> {
        let (space, mut addresses) = (self.space(operand), [Address::Nowhere; LANES]);
        // Mesa overstates the alignment of its constant loads, which no scalar load minds.
        let is_constant = matches!(space, AddressSpace::CONSTANT | AddressSpace::CONSTANT_32BIT);
        let align = if is_constant { align.min(4) } else { align };
        let dwords = if space.pointer_bits() > 64 { self.cut(operand, 32) } else { Words::new() };
        if space.pointer_bits() > 64 && space != AddressSpace::BUFFER_FAT {
            return self.unsupported("an access through this kind of buffer pointer");
        }
        for lane in lanes::each(lanes) {
            let address = if space == AddressSpace::BUFFER_FAT {
                Self::descriptor::<5>(&dwords, lane)
                    .filter(|words| u64::from(words[0]).is_multiple_of(align))
                    .map(|[offset, a, b, c, d]| {
                        Address::Buffer(
                            Descriptor([a, b, c, d]),
                            BufferAddress { index: None, offset, scalar_offset: 0 },
                        )
                    })
            } else {
                let aligned =
                    self.word(operand).get(lane).filter(|address| address.is_multiple_of(align));
                if aligned == Some(SCRATCH_DESCRIPTOR_BASE) {
                    return self.undefined("an access to the memory that holds the scratch");
                }
                let place = aligned.and_then(|address| self.locate(space, address, bytes(lane)));
                place.map(|place| {
                    Address::Plain(if place.space() == Space::Private {
                        Place::private(self.thread(lane), place.address() as u32)
                    } else {
                        place
                    })
                })
            };
            match address {
                Some(address) => addresses[lane] = address,
                // The hardware survives any load, and helpers may well load from nowhere.
                None if !self.inst.effects().contains(rgcn_frontend::Effects::WRITES)
                    && self.tolerates_wild_load(space, lane) => {}
                None => {
                    return self.undefined(
                        "an access out of bounds, misaligned or through an undefined pointer",
                    );
                }
            }
        }
        Ok(addresses)
    }

    /// The simulator checks LDS and scratch addresses in ways that only aligned ones pass.
    fn tolerates_wild_load(&self, space: AddressSpace, lane: usize) -> bool {
        let is_checked =
            matches!(space, AddressSpace::LOCAL | AddressSpace::PRIVATE | AddressSpace::FLAT);
        let has_simple_lds =
            space == AddressSpace::LOCAL && !self.interpreter.target.lds_needs_m0();
        !is_checked
            || (has_simple_lds
                && self.word(0).get(lane).is_some_and(|address| address.is_multiple_of(16)))
    }

    /// The lanes that may write through these addresses: helpers write only private memory.
    pub fn writers(&self, operand: usize) -> u64 {
        match self.space(operand) {
            AddressSpace::PRIVATE => self.active,
            AddressSpace::FLAT => {
                self.live()
                    | lanes::filter(self.active, |lane| {
                        self.word(operand).bits[lane] >> 32 << 32 == PRIVATE_APERTURE
                    })
            }
            _ => self.live(),
        }
    }
}
