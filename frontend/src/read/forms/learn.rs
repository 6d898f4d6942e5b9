//! Adds the form of a statement that the parser has just read.

use smallvec::SmallVec;

use super::tokens::Expected;
use super::{Forms, Gap, Model, NONE, PIECE_BYTES, Piece, Step, StepId, Then, root};
use crate::intrinsic::Kind;
use crate::read::Parser;
use crate::{Location, Op, Type, Value};

/// Bounds on what odd input can make of the cache.
const MOST_STEPS: usize = 1 << 13;
const MOST_PIECES: usize = 64;
const MOST_ALTERNATIVES: usize = 24;

type Pieces = SmallVec<[Piece; 24]>;

/// What the parser has noticed of the statement that it is reading.
#[derive(Default)]
pub(in crate::read) struct Sightings {
    gaps: Vec<(Location, Gap)>,
    /// The type that a `getelementptr` counts in.
    pub element: Option<Type>,
    /// Whether it means more than its text shows, or something else in another module.
    pub is_particular: bool,
}

impl Sightings {
    pub fn clear(&mut self) {
        self.gaps.clear();
        (self.element, self.is_particular) = (None, false);
    }

    #[inline]
    pub fn gap(&mut self, location: Location, gap: Gap) {
        self.gaps.push((location, gap));
    }
}

impl Parser<'_> {
    /// The statement runs from its opcode, at `start`, up to the cursor.
    pub(in crate::read) fn learn_form(&mut self, forms: &mut Forms, start: Location, inst: Value) {
        if let Some(model) = self.model(inst)
            && let Some(pieces) = self.pieces(start, model)
            && let Some(text) = self.text.at(start).rest.first_chunk()
        {
            forms.add(root(text), &pieces);
        }
    }

    /// There is none if the instruction is more than its operation and the operands in the gaps.
    fn model(&self, inst: Value) -> Option<Model> {
        let (sightings, made) = (&self.tables.sightings, &self.function[inst]);
        let values = sightings.gaps.iter().filter(|(_, gap)| matches!(gap, Gap::Value(_)));
        let takes_all = values.count() == self.function.operands(inst).len();
        let is_plain = match made.op {
            Op::Gep => true,
            Op::Intrinsic(intrinsic) => {
                takes_all && !intrinsic.is_copy_or_fill() && !intrinsic.is_masked()
            }
            Op::Binary(_) | Op::FNeg | Op::ICmp(_) | Op::FCmp(_) | Op::Select => takes_all,
            Op::Freeze | Op::ExtractElement | Op::InsertElement => takes_all,
            Op::Load(_) | Op::Store(_) | Op::Image(_) | Op::Buffer(_) => takes_all,
            Op::Phi | Op::Jump | Op::Branch => takes_all,
            // An alloca may end in a cast, whose operand is not in the text.
            Op::Cast(_) => {
                takes_all
                    && !matches!(
                        self.function[self.function.operands(inst)[0]].op,
                        Op::Alloca { .. }
                    )
            }
            _ => false,
        };
        let ty = sightings.element.unwrap_or(made.ty);
        (is_plain && ty.is_fixed() && !sightings.is_particular).then_some(Model {
            op: made.op,
            ty,
            flags: made.flags,
        })
    }

    fn pieces(&mut self, start: Location, model: Model) -> Option<Pieces> {
        let signature = match model.op {
            Op::Intrinsic(intrinsic) => Some(intrinsic.signature()),
            Op::Image(image) => Some(image.signature()),
            Op::Buffer(buffer) => Some(buffer.signature()),
            _ => None,
        };
        let mut kinds = signature.iter().flat_map(|signature| signature.operands());

        let (text, mut from) = (self.text.text(), start.0 as usize);
        let mut pieces = Pieces::new();
        for index in 0..self.tables.sightings.gaps.len() {
            let (at, gap) = self.tables.sightings.gaps[index];
            let then = match gap {
                Gap::Value(ty) => {
                    Then::Operand(Expected::new(ty, kinds.next() == Some(&Kind::Imm))?)
                }
                Gap::Label => Then::Label,
                Gap::Ignored => Then::Ignored,
            };
            add_pieces(&mut pieces, text.get(from..at.0 as usize)?, then)?;
            from = at.0 as usize + self.gap_length(then, at)?;
        }
        let end = self.text.location().0 as usize;
        add_pieces(&mut pieces, text.get(from..end)?, Then::End(model))?;
        Some(pieces)
    }
}

/// Fails on a comment, which is seldom repeated, and on a very long statement.
fn add_pieces(pieces: &mut Pieces, text: &[u8], last: Then) -> Option<()> {
    let count = text.len().div_ceil(PIECE_BYTES);
    if count == 0 || pieces.len() + count > MOST_PIECES || text.contains(&b';') {
        return None;
    }
    for (chunk, number) in text.chunks(PIECE_BYTES).zip(1..) {
        let mut bytes = [0; PIECE_BYTES];
        bytes[..chunk.len()].copy_from_slice(chunk);
        let halves = |bits: u128| [bits as u64, (bits >> 64) as u64];
        pieces.push(Piece {
            text: halves(u128::from_le_bytes(bytes)),
            mask: halves(u128::MAX >> (8 * (PIECE_BYTES - chunk.len()))),
            length: chunk.len() as u8,
            then: if number == count { last } else { Then::MoreText },
        });
    }
    Some(())
}

impl Forms {
    fn add(&mut self, root: usize, pieces: &[Piece]) {
        if self.steps.len() + pieces.len() > MOST_STEPS {
            self.clear();
        }
        let mut parent: Option<StepId> = None;
        for piece in pieces {
            let first = parent.map_or(self.roots[root], |id| self.steps[usize::from(id)].next);
            let id = self.find_or_add(first, piece);
            match parent {
                _ if first != NONE => {}
                Some(parent) => self.steps[usize::from(parent)].next = id,
                None => self.roots[root] = id,
            }
            parent = Some(id);
        }
    }

    /// The step for `piece` among the alternatives from `first` on. If there are too many, it takes
    /// the place of the last.
    fn find_or_add(&mut self, first: StepId, piece: &Piece) -> StepId {
        let (mut id, mut last) = (first, NONE);
        for count in 1..=MOST_ALTERNATIVES {
            let Some(step) = self.steps.get(usize::from(id)) else { break };
            if step.piece == *piece {
                return id;
            }
            if count < MOST_ALTERNATIVES {
                (last, id) = (id, step.otherwise);
            }
        }
        let added = self.steps.len() as StepId;
        if let Some(last) = self.steps.get_mut(usize::from(last)) {
            last.otherwise = added;
        }
        self.steps.push(Step { piece: *piece, next: NONE, otherwise: NONE });
        added
    }
}
