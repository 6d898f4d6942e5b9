//! How a type is cut into words, and where those lie in memory and in registers.

use std::cell::OnceCell;

use rgcn_frontend::{AddressSpace, EntityRef, Type, TypeKind, Types};

use super::word::{Word, Words, gather};
use crate::model::bits::mask;
use crate::model::float::Format;

/// A scalar, or 64 bits of a wider one.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    /// In bits from the start of the value in memory.
    pub offset: u64,
    pub bits: u32,
    pub format: Option<Format>,
    pub space: Option<AddressSpace>,
    /// Whether it is the second of two 16-bit vector elements that share a register.
    pub is_high_half: bool,
}

impl Leaf {
    pub const fn integer(offset: u64, bits: u32) -> Leaf {
        Leaf { offset, bits, format: None, space: None, is_high_half: false }
    }

    pub fn bytes(&self) -> u32 {
        self.bits.div_ceil(8)
    }
}

/// The most words that a value may have.
pub const MAX_LEAVES: usize = 1 << 13;

pub struct Shapes<'m> {
    types: &'m Types,
    leaves: Vec<OnceCell<Vec<Leaf>>>,
    /// Before gfx8 each 16-bit argument or result has a whole register, and a float is a single.
    pub widens_halves: bool,
}

pub fn format_of(types: &Types, ty: Type) -> Option<Format> {
    match types.kind(types.scalar(ty)) {
        TypeKind::Half => Some(Format::Half),
        TypeKind::BFloat => Some(Format::Brain),
        TypeKind::Float => Some(Format::Single),
        TypeKind::Double => Some(Format::Double),
        _ => None,
    }
}

impl<'m> Shapes<'m> {
    pub fn new(types: &'m Types, widens_halves: bool) -> Self {
        Shapes { types, widens_halves, leaves: vec![OnceCell::new(); types.count()] }
    }

    /// Cut off after [`MAX_LEAVES`].
    pub fn of(&self, ty: Type) -> &[Leaf] {
        self.leaves[ty.index()].get_or_init(|| {
            let mut leaves = Vec::new();
            self.collect(ty, 0, &mut leaves);
            leaves
        })
    }

    fn collect(&self, ty: Type, offset: u64, leaves: &mut Vec<Leaf>) {
        let types = self.types;
        match types.kind(ty) {
            TypeKind::Void | TypeKind::Opaque => {}
            TypeKind::Vector(element, length) => {
                let bits = types.bits(element);
                for index in 0..length {
                    self.collect(element, offset + u64::from(index) * u64::from(bits), leaves);
                    if let Some(leaf) = leaves.last_mut() {
                        leaf.is_high_half = bits == 16 && index % 2 == 1;
                    }
                }
            }
            TypeKind::Array(..) | TypeKind::Struct { .. } => {
                let count = u64::from(types.member_count(ty)).min(MAX_LEAVES as u64);
                for member in (0..count).filter_map(|index| types.member(ty, index)) {
                    if leaves.len() < MAX_LEAVES {
                        self.collect(member.ty, offset + 8 * member.offset, leaves);
                    }
                }
            }
            _ => {
                let (bits, format, space) =
                    (types.bits(ty), format_of(types, ty), types.address_space(ty));
                let word = |done: u32| Leaf {
                    format,
                    space,
                    ..Leaf::integer(offset + u64::from(done), (bits - done).min(64))
                };
                leaves.extend((0..bits).step_by(64).map(word));
            }
        }
    }

    /// The words of the member that a path of indices leads to.
    pub fn member(&self, mut ty: Type, path: &[u64]) -> std::ops::Range<usize> {
        let mut start = 0;
        for &index in path {
            let member = |index| self.types.member(ty, index).expect("the path was checked").ty;
            start += (0..index).map(|earlier| self.of(member(earlier)).len()).sum::<usize>();
            ty = member(index);
        }
        start..start + self.of(ty).len()
    }

    /// The format of a leaf that is passed as a single although it is narrower.
    pub fn widened(&self, leaf: &Leaf) -> Option<Format> {
        leaf.format.filter(|format| self.widens_halves && format.bits() == 16)
    }

    /// The leaves of a type as they lie in consecutive registers, and how many those are.
    pub fn in_registers(&self, ty: Type) -> (Vec<Leaf>, usize) {
        let mut end = 0;
        let mut place = |leaf: &Leaf| {
            let offset = if leaf.is_high_half && !self.widens_halves { end - 16 } else { end };
            end = (offset + u64::from(leaf.bits)).next_multiple_of(32);
            Leaf { offset, ..*leaf }
        };
        (self.of(ty).iter().map(&mut place).collect(), end as usize / 32)
    }
}

/// `count` integers of `bits` bits, laid end to end.
pub fn integers(count: usize, bits: u32) -> Vec<Leaf> {
    (0..count as u64).map(|index| Leaf::integer(index * u64::from(bits), bits)).collect()
}

/// The same bits, cut differently. A word is undefined if any of its bits is, or if it has none.
pub fn recut(words: &Words, from: &[Leaf], to: &[Leaf]) -> Words {
    if from.len() == to.len()
        && from.iter().zip(to).all(|(a, b)| (a.offset, a.bits) == (b.offset, b.bits))
    {
        return words.clone();
    }
    let end = |leaf: &Leaf| leaf.offset + u64::from(leaf.bits);
    gather(to.iter().map(|target| {
        let first = from.partition_point(|source| end(source) <= target.offset);
        let parts = from[first..]
            .iter()
            .zip(&words[first..])
            .take_while(|(source, _)| source.offset < end(target));
        let parts: Vec<_> = parts.collect();
        let mut word = if parts.is_empty() { Word::UNDEFINED } else { Word::splat(0) };
        for (source, part) in parts {
            let (down, up) = (
                target.offset.saturating_sub(source.offset),
                source.offset.saturating_sub(target.offset),
            );
            word.bits
                .iter_mut()
                .zip(&part.bits)
                .for_each(|(bits, part)| *bits |= part >> down << up & mask(target.bits));
            word.undefined |= part.undefined;
        }
        word
    }))
}
