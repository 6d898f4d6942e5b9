//! Sparse memory in which every address can be read.
//!
//! A dword that nobody has given a value reads as a hash of its address. The interpreter may
//! instead invent one on first read; [`Memory::rewound`] then hands the same inputs to the
//! simulator.

use rustc_hash::FxHashMap;

use super::bits::mask;
use super::random::mix;

/// The high halves of the flat addresses that lead to LDS and to private memory.
pub const SHARED_APERTURE: u64 = 0x1000_0000 << 32;
pub const PRIVATE_APERTURE: u64 = 0x2000_0000 << 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Lds,
    Gds,
    Private,
    Texels,
    /// The vertex attributes that a pixel shader interpolates.
    Parameters,
}

const SPACES: [Space; 6] =
    [Space::Global, Space::Lds, Space::Gds, Space::Private, Space::Texels, Space::Parameters];

/// A byte in any of the machine's memories.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(u64);

impl Place {
    /// Virtual addresses have 48 bits, as in a buffer descriptor.
    const ADDRESS: u64 = mask(48);

    pub const fn new(space: Space, address: u64) -> Self {
        Place((space as u64) << 48 | address & Self::ADDRESS)
    }

    pub const fn global(address: u64) -> Self {
        Self::new(Space::Global, address)
    }

    pub const fn lds(group: usize, address: u32) -> Self {
        Self::new(Space::Lds, (group as u64 & 0xffff) << 32 | address as u64)
    }

    /// `thread` counts the lanes of all waves.
    pub const fn private(thread: usize, address: u32) -> Self {
        Self::new(Space::Private, (thread as u64 & 0xffff) << 32 | address as u64)
    }

    pub const fn space(self) -> Space {
        SPACES[(self.0 >> 48) as usize]
    }

    pub const fn address(self) -> u64 {
        self.0 & Self::ADDRESS
    }

    #[must_use]
    pub const fn plus(self, bytes: u64) -> Self {
        Place(self.0 & !Self::ADDRESS | self.0.wrapping_add(bytes) & Self::ADDRESS)
    }

    #[must_use]
    pub const fn align_down(self, alignment: u32) -> Self {
        Place(self.0 & !(alignment as u64 - 1))
    }

    /// A number that differs for every place.
    pub const fn key(self) -> u64 {
        self.0
    }

    /// Cuts an access at dword boundaries.
    #[inline]
    pub fn pieces(self, bytes: u32) -> impl Iterator<Item = Piece> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let at = self.plus(done.into());
            let start = at.0 as u32 & 3;
            let piece = Piece {
                dword: Place(at.0 & !3),
                start,
                bytes: (4 - start).min(bytes - done),
                done,
            };
            done += piece.bytes;
            (piece.bytes > 0).then_some(piece)
        })
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (address, low) = (self.address(), self.address() as u32);
        match self.space() {
            Space::Global => write!(f, "global address {address:#x}"),
            Space::Lds => write!(f, "LDS address {low:#x}"),
            Space::Gds => write!(f, "GDS address {low:#x}"),
            Space::Private => write!(f, "private address {low:#x}"),
            Space::Texels => write!(f, "channel {} of texel {:#x}", low / 4 % 4, address / 16),
            Space::Parameters => write!(f, "vertex parameter {address:#x}"),
        }
    }
}

/// The part of an access that lies in one dword.
#[derive(Clone, Copy)]
pub struct Piece {
    pub dword: Place,
    /// The first byte within the dword.
    pub start: u32,
    pub bytes: u32,
    /// How many bytes of the access come before.
    pub done: u32,
}

impl Piece {
    /// One bit for each byte of the dword that the piece covers.
    #[inline]
    pub fn byte_mask(self) -> u8 {
        ((1u8 << self.bytes) - 1) << self.start
    }

    /// The piece's bytes of a dword, at their position in the accessed value.
    #[inline]
    pub fn read(self, dword: u32) -> u64 {
        (u64::from(dword >> (8 * self.start)) & mask(8 * self.bytes)) << (8 * self.done)
    }

    /// A dword with the piece's bytes of `value` put in.
    #[inline]
    pub fn write(self, dword: u32, value: u64) -> u32 {
        let bits = (mask(8 * self.bytes) as u32) << (8 * self.start);
        dword & !bits | ((value >> (8 * self.done)) as u32) << (8 * self.start) & bits
    }
}

/// Who wrote something: an instruction's index or address, and 64 times the wave plus the lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub site: u32,
    pub thread: u32,
}

/// One dword and its history. The masks have a bit for each byte.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub value: u32,
    pub initial: u32,
    known: bool,
    pub written: u8,
    /// Bytes whose value the IR leaves open.
    pub undefined: u8,
    pub origin: Origin,
    /// The lanes that wrote each byte during `epoch`, by which the interpreter finds races.
    pub writers: [u8; 4],
    pub epoch: u32,
}

const PAGE_CELLS: usize = 16;
const PAGE_BYTES: u64 = 4 * PAGE_CELLS as u64;

/// All the memories of the machine.
#[derive(Clone, Default)]
pub struct Memory {
    index: FxHashMap<u64, usize>,
    pages: Vec<(Place, [Cell; PAGE_CELLS])>,
    /// The page used last, since neighbouring lanes mostly use the same one.
    recent: usize,
}

impl Memory {
    #[inline]
    fn slot(&mut self, at: Place) -> &mut Cell {
        let start = Place(at.0 & !(PAGE_BYTES - 1));
        if self.pages.get(self.recent).is_none_or(|page| page.0 != start) {
            self.recent = *self.index.entry(start.0).or_insert_with(|| {
                self.pages.push((start, Default::default()));
                self.pages.len() - 1
            });
        }
        &mut self.pages[self.recent].1[at.0 as usize / 4 % PAGE_CELLS]
    }

    /// The dword that holds `at`. If it has no value yet, `invent` gives its first.
    #[inline]
    pub(crate) fn cell_or(&mut self, at: Place, invent: impl FnOnce() -> u32) -> &mut Cell {
        let cell = self.slot(at);
        if !cell.known {
            let value = invent();
            (cell.known, cell.initial, cell.value) = (true, value, value);
        }
        cell
    }

    #[inline]
    pub(crate) fn cell(&mut self, at: Place) -> &mut Cell {
        self.cell_or(at, || Self::background(at))
    }

    /// What the dword at `at` holds if nobody has said otherwise.
    pub(crate) fn background(at: Place) -> u32 {
        mix(!(at.0 / 4)) as u32
    }

    /// Reads up to 8 bytes.
    #[inline]
    pub(crate) fn load(&mut self, at: Place, bytes: u32) -> u64 {
        at.pieces(bytes).fold(0, |value, piece| value | piece.read(self.cell(piece.dword).value))
    }

    /// Writes up to 8 bytes, as an effect of the program.
    #[inline]
    pub(crate) fn store(&mut self, at: Place, bytes: u32, value: u64, origin: Origin) {
        for piece in at.pieces(bytes) {
            let cell = self.cell(piece.dword);
            cell.value = piece.write(cell.value, value);
            cell.written |= piece.byte_mask();
            cell.origin = origin;
        }
    }

    /// Sets bytes as an input of the program.
    pub fn upload(&mut self, at: Place, bytes: &[u8]) {
        for (offset, &byte) in bytes.iter().enumerate() {
            let at = at.plus(offset as u64);
            let cell = self.cell(at);
            cell.value =
                at.pieces(1).fold(cell.value, |dword, piece| piece.write(dword, byte.into()));
            cell.initial = cell.value;
        }
    }

    /// Sets dwords as an input of the program.
    pub fn upload_words(&mut self, at: Place, words: &[u32]) {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.upload(at, &bytes);
    }

    pub fn download(&mut self, at: Place, bytes: usize) -> Vec<u8> {
        (0..bytes as u64).map(|offset| self.load(at.plus(offset), 1) as u8).collect()
    }

    /// This memory as it was before any program ran, with the inputs invented since.
    #[must_use]
    pub(crate) fn rewound(&self) -> Memory {
        let mut memory = self.clone();
        for cell in memory.pages.iter_mut().flat_map(|page| &mut page.1) {
            *cell = Cell {
                value: cell.initial,
                initial: cell.initial,
                known: cell.known,
                ..Cell::default()
            };
        }
        memory
    }

    /// The dwords that a program has written, roughly in the order of first use.
    pub(crate) fn written(&self) -> impl Iterator<Item = (Place, &Cell)> {
        let cells = self.pages.iter().flat_map(|(start, cells)| {
            cells.iter().enumerate().map(|(index, cell)| (start.plus(4 * index as u64), cell))
        });
        cells.filter(|(_, cell)| cell.written != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unaligned_store_spans_dwords_and_is_rewound() {
        let mut memory = Memory::default();
        let at = Place::global(PAGE_BYTES - 4);
        memory.upload(at, &[0; 12]);
        memory.store(at.plus(3), 8, 0x0807_0605_0403_0201, Origin::default());
        assert_eq!(memory.download(at, 12), [0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0]);
        assert_eq!(memory.written().map(|(_, cell)| cell.written).collect::<Vec<_>>(), [8, 15, 7]);
        assert_eq!(memory.rewound().download(at, 12), [0; 12]);
    }
}
