//! A cache of the forms that statements take.
//!
//! Nearly every line of a shader repeats an earlier one but for its operands. Once the parser has
//! read a statement, its *form* is kept: the text between the operands, and the instruction that
//! it stands for. A later statement that matches needs only its operands read. The cache knows no
//! syntax, and what it does not match is left to the parser.
//!
//! A form names nothing that belongs to one module, so it serves the next module too.

mod learn;
mod recall;
mod tokens;

pub(super) use self::learn::Sightings;
pub(super) use self::tokens::Tokens;
use crate::{Flags, Op, Type};

/// What stands between the fixed pieces of a form.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gap {
    Value(Type),
    Label,
    /// The number of an attribute group or of a metadata node that nothing reads.
    Ignored,
}

/// The instruction that a form stands for.
#[derive(Clone, Copy, PartialEq)]
struct Model {
    op: Op,
    /// Of the result, or of the elements that a `getelementptr` counts.
    ty: Type,
    flags: Flags,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)] // A tag of its own is quicker to match on than a niche.
enum Then {
    MoreText,
    Operand(tokens::Expected),
    Label,
    Ignored,
    End(Model),
}

/// Up to 16 bytes of text, and what follows them.
#[derive(Clone, Copy, PartialEq)]
struct Piece {
    text: [u64; 2],
    mask: [u64; 2],
    length: u8,
    then: Then,
}

const PIECE_BYTES: usize = 16;

/// An index into [`Forms::steps`], or [`NONE`].
type StepId = u16;

const NONE: StepId = StepId::MAX;

/// A node of a trie of pieces.
struct Step {
    piece: Piece,
    next: StepId,
    /// What to try if the text does not match.
    otherwise: StepId,
}

const ROOTS: usize = 512;

pub(super) struct Forms {
    /// The first step of the forms, by [`root`].
    roots: Box<[StepId; ROOTS]>,
    steps: Vec<Step>,
}

impl Default for Forms {
    fn default() -> Self {
        Self { roots: Box::new([NONE; ROOTS]), steps: Vec::new() }
    }
}

impl Forms {
    pub fn clear(&mut self) {
        self.roots.fill(NONE);
        self.steps.clear();
    }
}

const ROOT_BYTES: usize = 80;

/// A hash of how a form starts, up to its first operand: one word, or all of a callee's name.
#[inline(always)]
fn root(text: &[u8; ROOT_BYTES]) -> usize {
    /// The bytes of `word` before the first `byte`, and whether there is one.
    #[inline(always)]
    fn before(word: u64, byte: u8) -> (u64, bool) {
        const ONES: u64 = u64::MAX / 0xff;
        let differences = word ^ (ONES * u64::from(byte));
        let found = differences.wrapping_sub(ONES) & !differences & (ONES * 0x80);
        (word & (found ^ found.wrapping_sub(1)), found != 0)
    }
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(9) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);

    let mut hash = 0;
    if text.starts_with(b"call") || text.starts_with(b"tail") {
        for &word in text.as_chunks().0 {
            let (word, is_last) = before(u64::from_le_bytes(word), b'(');
            hash = mix(hash, word);
            if is_last {
                break;
            }
        }
    } else {
        hash = mix(hash, before(super::keywords::head(text), b'%').0);
    }
    (hash >> (64 - ROOTS.ilog2())) as usize
}
