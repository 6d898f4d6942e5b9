//! Where variables lie, and pointer arithmetic.
//!
//! The compiler is free to put an alloca or an LDS variable anywhere. The interpreter gives each
//! such *movable* object a wide slot of its own, so that an address tells which object it is in,
//! and an access out of bounds is found. The number in such an address is undefined.

use std::rc::Rc;

use rgcn_frontend::{
    AddressSpace, Block, CastOp, EntityRef, Flags, Function, Module, Symbol, Type,
};

use super::operation::{Evaluated, Operation};
use super::shape::{Leaf, recut};
use super::word::{Word, Words};
use crate::model::bits::{mask, signed};
use crate::model::lanes;
use crate::model::memory::{Memory, PRIVATE_APERTURE, Place, SHARED_APERTURE, Space};

const FIRST_SLOT: u64 = 0x1000_0000;
const SLOT_BYTES: u64 = 1 << 20;
const SLOTS: usize = 1024;
const MOVABLE_GLOBALS: u64 = 0x6000_0000_0000;

/// How much of LDS a variable of no stated size may use.
const DYNAMIC_LDS_BYTES: u64 = 0x4000;
const ALL_LDS_BYTES: u64 = 0x1_0000;

fn slot_address(index: usize) -> u64 {
    FIRST_SLOT + index as u64 * SLOT_BYTES + SLOT_BYTES / 4
}

/// The slot that a 32-bit address is in, and its offset from the object there.
pub fn slot_of(address: u32) -> Option<(usize, u64)> {
    let index = (u64::from(address).checked_sub(FIRST_SLOT)? / SLOT_BYTES) as usize;
    (index < SLOTS).then(|| (index, u64::from(address).wrapping_sub(slot_address(index))))
}

/// The addresses of a module's global variables.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    addresses: Vec<u64>,
    /// The sizes of the movable LDS variables.
    pub(super) lds_sizes: Vec<u64>,
    /// How much of LDS from address 0 on is there for pointers that are not movable.
    pub fixed_lds_bytes: u64,
}

impl Layout {
    /// `find` gives the address of a symbol that the loaded object has.
    pub fn new(module: &Module, find: impl Fn(&str) -> Option<u64>) -> Layout {
        let mut layout = Layout { fixed_lds_bytes: 0x8000, ..Layout::default() };
        let is_all_placed = module
            .globals
            .iter()
            .all(|global| global.space != AddressSpace::LOCAL || global.fixed_address.is_some());
        for (index, global) in module.globals.iter().enumerate() {
            let address = match global.space {
                AddressSpace::LOCAL if is_all_placed => global.fixed_address.unwrap_or(0).into(),
                AddressSpace::LOCAL if global.align >= 0x1_0000 => {
                    layout.fixed_lds_bytes = if global.size == 0 { 0x8000 } else { global.size };
                    0
                }
                AddressSpace::LOCAL => {
                    layout.lds_sizes.push(if global.size == 0 {
                        DYNAMIC_LDS_BYTES
                    } else {
                        global.size
                    });
                    slot_address((layout.lds_sizes.len() - 1).min(SLOTS))
                }
                AddressSpace::REGION => slot_address(SLOTS),
                _ => find(&global.name).unwrap_or(MOVABLE_GLOBALS + ((index as u64) << 32)),
            };
            layout.addresses.push(address);
        }
        // One that is alone there may have it all.
        if layout.lds_sizes == [DYNAMIC_LDS_BYTES]
            && module
                .globals
                .iter()
                .any(|global| global.space == AddressSpace::LOCAL && global.size == 0)
        {
            (layout.lds_sizes[0], layout.fixed_lds_bytes) = (ALL_LDS_BYTES, 0);
        }
        layout
    }

    pub fn address(&self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Global(id) => self.addresses[id.index()],
            Symbol::Function(id) => MOVABLE_GLOBALS + (0xfff << 32) + 4 * id.index() as u64,
        }
    }

    pub fn has_movable_lds(&self) -> bool {
        !self.lds_sizes.is_empty()
    }

    /// Whether the machine code may keep what is at this place somewhere else.
    pub fn is_movable(place: Place) -> bool {
        match place.space() {
            Space::Global => {
                (MOVABLE_GLOBALS..MOVABLE_GLOBALS + (1 << 44)).contains(&place.address())
            }
            Space::Lds => slot_of(place.address() as u32).is_some(),
            space => space == Space::Private,
        }
    }

    /// Gives the variables their initial values. Fails with the name of one that the loaded object
    /// has with another value.
    pub fn initialise<'m>(&self, module: &'m Module, memory: &mut Memory) -> Result<(), &'m str> {
        const MOST_BYTES: u64 = 1 << 22;
        for (global, &address) in module.globals.iter().zip(&self.addresses) {
            if !global.is_initialised
                || global.is_list()
                || matches!(global.space, AddressSpace::LOCAL | AddressSpace::REGION)
            {
                continue;
            }
            let (at, mut bytes) = (Place::global(address), global.data.clone());
            bytes.resize(global.size.min(MOST_BYTES) as usize, 0);
            for relocation in &global.relocations {
                let value = self
                    .address(relocation.symbol)
                    .wrapping_add_signed(relocation.addend)
                    .to_le_bytes();
                bytes
                    .iter_mut()
                    .skip(relocation.offset as usize)
                    .zip(&value[..relocation.size.into()])
                    .for_each(|(byte, new)| *byte = *new);
            }
            if Self::is_movable(at) {
                memory.upload(at, &bytes);
            } else if global.relocations.is_empty() && memory.download(at, bytes.len()) != bytes {
                return Err(&global.name);
            }
        }
        Ok(())
    }
}

/// Whether the number in a pointer depends on where the compiler put a variable.
pub fn is_movable_pointer(space: AddressSpace, address: u64) -> bool {
    match (space, address >> 32 << 32) {
        (AddressSpace::LOCAL | AddressSpace::PRIVATE, _)
        | (_, SHARED_APERTURE | PRIVATE_APERTURE) => slot_of(address as u32).is_some(),
        _ => Layout::is_movable(Place::global(address)),
    }
}

impl Operation<'_, '_, '_> {
    pub fn space(&self, operand: usize) -> AddressSpace {
        self.types()
            .address_space(self.types().scalar(self.operand_type(operand)))
            .expect("the operand is a pointer")
    }

    pub fn allocate(&mut self, align: u64) -> Evaluated {
        // Each lane may ask for another size, and the rest of the largest is left unchecked.
        let counts = lanes::each(self.lanes).map(|lane| self.word(0).get(lane).unwrap_or(u64::MAX));
        let size = counts.max().unwrap_or(0).saturating_mul(self.function.alloca_size(self.value));
        let is_in_frame = self.function.constant(self.function.operands(self.value)[0]).is_some()
            && self.function.insts(Block::ENTRY).contains(&self.value);
        if !is_in_frame {
            let bytes = &mut self.wave.dynamic_stack_bytes;
            *bytes = bytes.saturating_add(size).saturating_add(align);
            if *bytes > Function::DYNAMIC_STACK_BYTES {
                return self.undefined("it may overflow the stack");
            }
        }
        self.new_alloca(size, self.inst.ty)
    }

    pub fn new_alloca(&mut self, size: u64, pointer: Type) -> Evaluated {
        if size > SLOT_BYTES / 2 || self.wave.allocas.len() >= SLOTS {
            return self.undefined("an alloca that is too large");
        }
        self.wave.allocas.push(size);
        let is_flat = self.types().address_space(pointer) == Some(AddressSpace::FLAT);
        let aperture = if is_flat { PRIVATE_APERTURE } else { 0 };
        Ok(Word::splat(slot_address(self.wave.allocas.len() - 1) | aperture).alone())
    }

    pub fn address(&self) -> Evaluated {
        let (gep, space) = (self.function.gep(self.value), self.space(0));
        let (bits, size) = (space.index_bits(), space.pointer_bits().div_ceil(64) as usize);
        if matches!(space, AddressSpace::BUFFER_RESOURCE | AddressSpace::BUFFER_STRIDED) {
            return self.unsupported("arithmetic on this kind of buffer pointer");
        }
        let (no_unsigned_wrap, in_bounds) =
            (self.inst.flags.contains(Flags::NUW), self.inst.flags.contains(Flags::INBOUNDS));
        let mut result = Words::new();
        for index in 0..self.types().lanes(self.inst.ty) as usize {
            let base =
                &self.arguments[0][(index * size).min(self.arguments[0].len() - size)..][..size];
            let mut offsets = Word::splat(gep.offset as u64);
            let mut has_negative_part = if gep.offset < 0 { u64::MAX } else { 0 };
            for (operand, &stride) in (1..).zip(gep.strides) {
                let (words, width) = (&self.arguments[operand], self.width(operand).0);
                let word = &words[(index * width.div_ceil(64) as usize)
                    .min(words.len() - width.div_ceil(64) as usize)];
                offsets.undefined |= word.undefined;
                for lane in lanes::each(self.lanes) {
                    let count = signed(word.bits[lane], width.min(bits));
                    has_negative_part |= u64::from(count < 0) << lane;
                    offsets.bits[lane] =
                        offsets.bits[lane].wrapping_add((count as u64).wrapping_mul(stride));
                }
            }

            let moved = Word::build(self.lanes, |lane| {
                let (start, offset) =
                    (base[0].get(lane)? & mask(bits), signed(offsets.get(lane)?, bits));
                let exact = i128::from(start) + i128::from(offset);
                let leaves_object = in_bounds
                    && (exact as u128 > mask(bits).into()
                        || self.is_outside_object(space, exact as u64));
                let is_poison = leaves_object
                    || (no_unsigned_wrap && (lanes::has(has_negative_part, lane) || offset < 0));
                (!is_poison).then_some(base[0].bits[lane] & !mask(bits) | exact as u64 & mask(bits))
            });
            result.extend([Rc::new(moved)].into_iter().chain(base[1..].iter().cloned()));
        }
        Ok(result)
    }

    /// Whether an address lies near a movable object, but neither in it nor just past its end.
    fn is_outside_object(&self, space: AddressSpace, address: u64) -> bool {
        let sizes = match space {
            AddressSpace::LOCAL => &self.interpreter.layout.lds_sizes,
            AddressSpace::PRIVATE => &self.wave.allocas,
            _ => return false,
        };
        slot_of(address as u32)
            .is_some_and(|(index, offset)| sizes.get(index).is_none_or(|&size| offset > size))
    }

    pub fn pointer_to_integer(&self) -> Evaluated {
        let space = self.space(0);
        if space.pointer_bits() > 64 {
            return self.resize(CastOp::ZExt);
        }
        self.integers(&|address, _, _| {
            (!is_movable_pointer(space, address as u64)).then_some(address)
        })
    }

    /// A pointer to the start of a buffer: a 32-bit offset, then the descriptor.
    pub fn fat_pointer(&self, descriptor: &[Rc<Word>]) -> Words {
        let words = Word::splat(0).alone().into_iter().chain(descriptor.iter().cloned()).collect();
        recut(
            &words,
            &[Leaf::integer(0, 32), Leaf::integer(32, 64), Leaf::integer(96, 64)],
            self.leaves(self.inst.ty),
        )
    }

    pub fn cast_address_space(&self) -> Evaluated {
        use AddressSpace as A;
        let (from, to) = (
            self.space(0),
            self.types()
                .address_space(self.types().scalar(self.inst.ty))
                .expect("the result is a pointer"),
        );
        if (from, to) == (A::BUFFER_RESOURCE, A::BUFFER_FAT) && self.arguments[0].len() == 2 {
            return Ok(self.fat_pointer(&self.arguments[0]));
        }
        let aperture = |space| if space == A::LOCAL { SHARED_APERTURE } else { PRIVATE_APERTURE };
        let high_bits = u64::from(self.wave.entry.attributes.address_high_bits) << 32;
        self.integers(&|address, _, _| {
            let address = address as u64;
            let cast = match (from, to) {
                (A::LOCAL | A::PRIVATE, A::FLAT) if address == mask(32) => 0,
                (A::LOCAL | A::PRIVATE, A::FLAT) => aperture(from) | address,
                (A::FLAT, A::LOCAL | A::PRIVATE) if address == 0 => mask(32),
                (A::FLAT, A::LOCAL | A::PRIVATE) if address >> 32 << 32 == aperture(to) => address,
                (A::LOCAL | A::PRIVATE | A::REGION, _) | (_, A::LOCAL | A::PRIVATE | A::REGION) => {
                    return None;
                }
                (A::CONSTANT_32BIT, _) => high_bits | address,
                _ => address,
            };
            Some(cast.into())
        })
    }
}
