//! `memcpy`, `memmove` and `memset`: straight-line accesses when they are short, else loops.

use rgcn_frontend::{
    Access, AddressSpace, BinaryOp, CastOp, Flags, IntPredicate, Intrinsic, Op, Type, Value,
};

use super::repeat;
use crate::edit::{Editor, List};

const WIDEST: u64 = 16;
const LONGEST_STRAIGHT: u64 = 256;
/// A private array that only straight-line code touches can go into registers.
const LONGEST_STRAIGHT_PRIVATE: u64 = 512;

#[derive(Clone, Copy)]
enum Source {
    Memory(Value),
    /// The byte to fill with, four times over.
    Pattern(Value),
}

struct Transfer {
    destination: Value,
    source: Source,
    alignments: [u64; 2],
    flags: Flags,
}

pub fn expand(editor: &mut Editor, inst: Value, intrinsic: Intrinsic) {
    let &[destination, from, length, is_volatile] = editor.operands(inst) else {
        unreachable!("the signature was checked");
    };
    let source = match intrinsic {
        Intrinsic::MemSet | Intrinsic::MemSetInline => {
            let byte = editor.reinterpret(from, Type::I8);
            let byte = editor.cast(CastOp::ZExt, byte, Type::I32);
            Source::Pattern(editor.binary_with(BinaryOp::Mul, byte, 0x0101_0101))
        }
        _ => Source::Memory(from),
    };
    let flags =
        if editor.constant(is_volatile) == Some(0) { Flags::empty() } else { Flags::VOLATILE };
    let transfer =
        Transfer { destination, source, alignments: editor.copy_alignments(inst), flags };
    let is_private = |value| editor.ty(value) == Type::pointer(AddressSpace::PRIVATE);
    let longest = if is_private(destination) || is_private(from) {
        LONGEST_STRAIGHT_PRIVATE
    } else {
        LONGEST_STRAIGHT
    };
    let may_overlap = intrinsic == Intrinsic::MemMove;
    match editor.constant(length) {
        Some(length) if length <= longest => transfer.straight(editor, 0, length, may_overlap),
        _ if may_overlap => transfer.overlapping(editor, from, length),
        Some(bytes) => {
            let length = editor.int(if bytes >> 31 == 0 { Type::I32 } else { Type::I64 }, bytes);
            transfer.each_chunk(editor, length, WIDEST, Direction::Up);
            transfer.straight(editor, bytes - bytes % WIDEST, bytes, false);
        }
        None => transfer.variable(editor, length, Direction::Up),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Up,
    Down,
}

/// An offset into both buffers: a multiple of the chunk's size, plus a constant.
#[derive(Clone, Copy)]
struct At(Option<Value>, u64);

impl Transfer {
    fn straight(&self, editor: &mut Editor, mut offset: u64, end: u64, may_overlap: bool) {
        let mut loaded = List::new();
        while offset < end {
            let size = 1 << (end - offset).min(WIDEST).ilog2();
            loaded.push((At(None, offset), self.load(editor, At(None, offset), size)));
            offset += size;
            if !may_overlap || offset == end {
                loaded.drain(..).for_each(|(at, value)| self.store(editor, at, value));
            }
        }
    }

    fn variable(&self, editor: &mut Editor, length: Value, direction: Direction) {
        let ty = if editor.types.bits(editor.ty(length)) > 32 { Type::I64 } else { Type::I32 };
        let length = editor.reinterpret(length, ty);
        let sizes = if direction == Direction::Up { [WIDEST, 1] } else { [1, WIDEST] };
        sizes.into_iter().for_each(|size| self.each_chunk(editor, length, size, direction));
    }

    /// Moves the whole chunks of [`WIDEST`] bytes, or else the single bytes after them.
    fn each_chunk(&self, editor: &mut Editor, length: Value, size: u64, direction: Direction) {
        let whole = editor.binary_with(BinaryOp::And, length, !(WIDEST - 1));
        let (start, end) =
            if size == 1 { (whole, length) } else { (editor.int(editor.ty(length), 0), whole) };
        let (first, last) = if direction == Direction::Up { (start, end) } else { (end, start) };
        let (some, done) = (editor.add_block(""), editor.add_block(""));
        let is_empty = editor.compare(IntPredicate::Eq, start, end);
        editor.branch(is_empty, done, some);
        editor.block = some;
        repeat(editor, "copy", [first], |editor, [position]| {
            let step = if direction == Direction::Up { size } else { size.wrapping_neg() };
            let next = editor.binary_with(BinaryOp::Add, position, step);
            let at = At(Some(if direction == Direction::Up { position } else { next }), 0);
            let value = self.load(editor, at, size);
            self.store(editor, at, value);
            ([next], editor.compare(IntPredicate::Eq, next, last))
        });
        editor.jump(done);
        editor.block = done;
    }

    /// Goes downwards if the destination lies above the source.
    fn overlapping(&self, editor: &mut Editor, source: Value, length: Value) {
        let pointers = [source, self.destination];
        let spaces = pointers.map(|pointer| editor.types.address_space(editor.ty(pointer)));
        let are_apart = spaces[0] != spaces[1]
            && !spaces.contains(&Some(AddressSpace::FLAT))
            && spaces.iter().any(|space| {
                matches!(
                    *space,
                    Some(AddressSpace::LOCAL | AddressSpace::PRIVATE | AddressSpace::REGION)
                )
            });
        if are_apart {
            return self.variable(editor, length, Direction::Up);
        }
        let common = if spaces[0] == spaces[1] {
            editor.ty(source)
        } else {
            Type::pointer(AddressSpace::FLAT)
        };
        let [from, to] =
            pointers.map(|pointer| editor.cast(CastOp::AddrSpaceCast, pointer, common));
        let is_above = editor.compare(IntPredicate::Ult, from, to);
        let [down, up, done] = [(); 3].map(|()| editor.add_block(""));
        editor.branch(is_above, down, up);
        for (block, direction) in [(down, Direction::Down), (up, Direction::Up)] {
            editor.block = block;
            self.variable(editor, length, direction);
            editor.jump(done);
        }
        editor.block = done;
    }

    fn load(&self, editor: &mut Editor, at: At, size: u64) -> Value {
        let ty = match size {
            1 => Type::I8,
            2 => Type::I16,
            4 => Type::I32,
            8 => Type::V2I32,
            _ => Type::V4I32,
        };
        match self.source {
            Source::Pattern(pattern) if size <= 4 => editor.reinterpret(pattern, ty),
            Source::Pattern(pattern) => (0..size / 4)
                .fold(editor.poison(ty), |lanes, lane| editor.insert(lanes, pattern, lane)),
            Source::Memory(base) => {
                let (address, access) = locate(editor, base, self.alignments[1], at, size);
                let load = editor.emit(Op::Load(access), ty, &[address]);
                editor[load].flags = self.flags;
                load
            }
        }
    }

    fn store(&self, editor: &mut Editor, at: At, value: Value) {
        let size = editor.types.size(editor.ty(value));
        let (address, access) = locate(editor, self.destination, self.alignments[0], at, size);
        let store = editor.emit(Op::Store(access), Type::VOID, &[address, value]);
        editor[store].flags = self.flags;
    }
}

fn locate(
    editor: &mut Editor,
    base: Value,
    align: u64,
    At(index, offset): At,
    size: u64,
) -> (Value, Access) {
    let address = editor.offset(base, index, offset);
    editor[address].flags = Flags::INBOUNDS;
    (address, Access::plain(align | offset | if index.is_some() { size } else { 0 }))
}
