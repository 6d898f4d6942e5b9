//! Operations that read other lanes.

use std::rc::Rc;

use rgcn_frontend::{EntityRef, FloatPredicate, IntPredicate, Intrinsic};
use rgcn_isa::Generation;

use super::analysis::Reach;
use super::operation::{Evaluated, Operation};
use super::word::{Word, Words, gather};
use crate::model::bits::{field, mask};
use crate::model::float::Format;
use crate::model::lanes::{self, PerLane, has, whole_quads};
use crate::model::matrix::{Factors, Multiply};

/// Where one lane's result comes from.
#[derive(Clone, Copy)]
enum Source {
    Lane(usize),
    Old,
    Zero,
    Undefined,
}

impl Operation<'_, '_, '_> {
    /// The lanes that may or may not be running: helpers where nothing asks for them, and lanes
    /// that were lost.
    fn uncertain(&self) -> u64 {
        let wave = &self.wave;
        let helpers = match self.analysis.reach[self.value.index()] {
            Reach::WholeWave => return 0,
            _ if !wave.needs_helpers => 0,
            Reach::Ordinary => self.active & !wave.live | wave.killed,
            _ => wave.killed,
        };
        helpers | wave.lost
    }

    /// Reads a lane if it runs, and else gives `otherwise`.
    fn if_running(&self, lane: usize, otherwise: Source) -> Source {
        match () {
            () if has(self.uncertain(), lane) => Source::Undefined,
            () if has(self.lanes, lane) => Source::Lane(lane),
            () => otherwise,
        }
    }

    fn shuffle(&self, data: usize, old: Option<usize>, source: impl Fn(usize) -> Source) -> Words {
        let sources: Vec<Source> = (0..lanes::LANES)
            .map(|lane| if has(self.lanes, lane) { source(lane) } else { Source::Undefined })
            .collect();
        gather(self.arguments[data].iter().enumerate().map(|(index, word)| {
            Word::build(self.lanes, |lane| match sources[lane] {
                Source::Lane(source) => word.get(source),
                Source::Old => self.arguments[old?][index].get(lane),
                Source::Zero => Some(0),
                Source::Undefined => None,
            })
        }))
    }

    /// The operands after `data` are the control, the row mask, the bank mask and `bound_ctrl`.
    fn dpp(&self, data: usize, old: Option<usize>) -> Words {
        let [control, rows, banks, bound] =
            [1, 2, 3, 4].map(|offset| self.immediate(data + offset));
        let (enabled, missing) =
            (lanes::dpp_enabled(rows, banks), if bound != 0 { Source::Zero } else { Source::Old });
        let size = self.interpreter.target.wave_size() as usize;
        self.shuffle(data, old, |lane| match lanes::dpp_source(control, lane, size) {
            _ if !has(enabled, lane) => Source::Old,
            Some(source) => self.if_running(source, missing),
            None => missing,
        })
    }

    fn permute_rows(&self, cross: bool, choice: impl Fn(usize) -> Option<u64>) -> Words {
        let count = self.arguments.len();
        let missing = match [self.immediate(count - 2), self.immediate(count - 1)] {
            [0, 0] => Source::Old,
            [0, _] => Source::Zero,
            _ => Source::Undefined,
        };
        self.shuffle(1, Some(0), |lane| {
            choice(lane).map_or(Source::Undefined, |choice| {
                self.if_running(lanes::row_source(choice, lane, cross), missing)
            })
        })
    }

    /// One value for the whole wave, from all the lanes that run.
    fn over_wave(&self, word: &Word, combine: impl Fn(u64) -> u64) -> Words {
        let lost = self.uncertain() & !self.lanes;
        let sure = combine(self.lanes & !self.uncertain());
        let is_defined =
            word.undefined & self.lanes == 0 && lost == 0 && sure == combine(self.lanes);
        if is_defined {
            Word::splat(sure).truncated(self.types().bits(self.inst.ty))
        } else {
            Word::UNDEFINED
        }
        .alone()
    }

    fn ballot(&self, condition: &Word) -> Words {
        self.over_wave(condition, |lanes| condition.truth(lanes))
    }

    fn read_first_lane(&self) -> Words {
        let candidates = self.lanes | self.uncertain();
        let sure = self.lanes & !self.uncertain();
        // Any lane up to the first that surely runs may be the first.
        let possible = candidates & mask(sure.trailing_zeros() + 1);
        let read = |word: &Rc<Word>| {
            word.uniform(possible)
                .filter(|_| possible & !self.lanes == 0)
                .map_or(Word::UNDEFINED, Word::splat)
        };
        gather(self.arguments[0].iter().map(read))
    }

    fn lane_operand(&self, operand: usize) -> Option<usize> {
        self.word(operand)
            .uniform(self.lanes)
            .filter(|&lane| lane < self.interpreter.target.wave_size().into())
            .map(|lane| lane as usize)
    }

    fn permute(&self, is_backward: bool) -> Words {
        let target = &self.interpreter.target;
        let span = if target.bpermute_spans_wave() { target.wave_size() as usize } else { 32 };
        let partner = |lane: usize| {
            self.word(0).get(lane).map(|address| lanes::permute_partner(address, lane, span))
        };
        if is_backward {
            return self.shuffle(1, None, |lane| {
                partner(lane)
                    .map_or(Source::Undefined, |source| self.if_running(source, Source::Zero))
            });
        }
        if self.uncertain() != 0 || self.word(0).undefined & self.lanes != 0 {
            return self.undefined_result();
        }
        self.shuffle(1, None, |lane| {
            lanes::each(self.lanes)
                .filter(|&sender| partner(sender) == Some(lane))
                .last()
                .map_or(Source::Zero, Source::Lane)
        })
    }

    fn set_inactive(&self) -> Words {
        let element = |(active, inactive): (&Rc<Word>, &Rc<Word>)| {
            let mut word = Word::clone(inactive);
            word.blend(active, self.active);
            word.undefined |= if self.wave.needs_helpers {
                self.wave.all & !self.wave.live & whole_quads(self.wave.live)
            } else {
                0
            };
            word.undefined |= self.wave.lost;
            word
        };
        gather(self.arguments[0].iter().zip(&self.arguments[1]).map(element))
    }

    fn multiply_matrices(
        &self,
        operands: [usize; 3],
        factors: Factors,
        accumulator: Option<Format>,
        depth: u32,
    ) -> Words {
        let dwords = operands.map(|operand| self.cut(operand, 32));
        let target = &self.interpreter.target;
        let replicated = !target.since(Generation::Gfx12);
        let is_narrow = accumulator.is_some_and(|format| format.bits() == 16);
        let high_half = is_narrow && self.immediate(3) != 0;
        let agrees_across_halves = |word: &Rc<Word>| {
            lanes::each(self.lanes).all(|lane| word.bits[lane] == word.bits[lane % 16])
        };
        let is_defined = self.lanes == self.wave.all
            && dwords.iter().flatten().all(|word| word.undefined & self.lanes == 0)
            && (!replicated || dwords[..2].iter().flatten().all(agrees_across_halves));
        if !is_defined {
            return self.undefined_result();
        }

        let [a, b, c] = dwords.map(|words| {
            words
                .iter()
                .map(|word| word.bits.map(|bits| bits as u32))
                .collect::<Vec<PerLane<u32>>>()
        });
        let multiply = Multiply {
            factors,
            accumulator,
            depth,
            replicated,
            high_half,
            wave_size: target.wave_size() as usize,
        };
        let registers = multiply
            .apply(&a, &b, &c)
            .into_iter()
            .map(|register| Word::build(self.lanes, |lane| Some(register[lane].into())));
        let mut result = self.join(&gather(registers), 32);
        let is_tied = matches!(
            self.inst.op,
            rgcn_frontend::Op::Intrinsic(Intrinsic::WmmaF16F16Tied | Intrinsic::WmmaBf16Bf16Tied)
        );
        if is_narrow && replicated && !is_tied {
            result
                .iter_mut()
                .skip(usize::from(!high_half))
                .step_by(2)
                .for_each(|word| *word = Rc::new(Word::UNDEFINED));
        }
        result
    }

    pub fn cross_lane_intrinsic(&mut self, intrinsic: Intrinsic) -> Option<Evaluated> {
        use Intrinsic::*;
        let float_matrices = |factors, accumulator| {
            self.multiply_matrices([0, 1, 2], Factors::Float(factors), Some(accumulator), 16)
        };
        let integer_matrices = |bits, depth| {
            let factors = Factors::Integer {
                bits,
                is_signed: [0, 2].map(|operand| self.immediate(operand) != 0),
                clamp: self.immediate(5) != 0,
            };
            self.multiply_matrices([1, 3, 4], factors, None, depth)
        };
        Some(Ok(match intrinsic {
            Wqm | SoftWqm | StrictWqm | StrictWwm => self.arguments[0].clone(),
            SetInactive => self.set_inactive(),
            MbcntLo | MbcntHi => {
                let count = |lane| {
                    Some(
                        lanes::count_below(self.word(0).get(lane)?, intrinsic == MbcntHi, lane)
                            + self.word(1).get(lane)?,
                    )
                };
                Word::build(self.lanes, count).truncated(32).alone()
            }
            Ballot => self.ballot(self.word(0)),
            ICmp => {
                let (predicate, width) =
                    (IntPredicate::from_code(self.immediate(2).into())?, self.width(0));
                self.ballot(
                    &self
                        .integers_of(1, &|a, b, _| Some(width.holds(predicate, a, b).into()))
                        .ok()?[0],
                )
            }
            FCmp => self.ballot(
                &self.float_compare(FloatPredicate::from_code(self.immediate(2).into())?)[0],
            ),
            InverseBallot => {
                let mask = self.word(0).uniform(self.lanes);
                Word::build(self.lanes, |lane| Some(mask? >> lane & 1)).alone()
            }
            WqmVote => {
                let (condition, open) =
                    (self.word(0), self.uncertain() | self.word(0).undefined & self.lanes);
                let votes = whole_quads(condition.truth(self.lanes & !open));
                Word::build(self.lanes & (votes | !whole_quads(open)), |lane| {
                    Some(votes >> lane & 1)
                })
                .alone()
            }
            WaveReduceUMin | WaveReduceUMax | WaveReduceSMin | WaveReduceSMax | WaveReduceAdd
            | WaveReduceSub | WaveReduceAnd | WaveReduceOr | WaveReduceXor => {
                self.over_wave(self.word(0), |lanes| {
                    let values = lanes::each(lanes).map(|lane| self.word(0).bits[lane]);
                    let spare = 64 - self.width(0).0;
                    let signed = |value: &u64| (value << spare) as i64;
                    let reduced = match intrinsic {
                        WaveReduceUMin => values.min(),
                        WaveReduceUMax => values.max(),
                        WaveReduceSMin => values.min_by_key(signed),
                        WaveReduceSMax => values.max_by_key(signed),
                        WaveReduceAdd => values.reduce(u64::wrapping_add),
                        WaveReduceSub => Some(values.fold(0, u64::wrapping_sub)),
                        WaveReduceAnd => values.reduce(|a, b| a & b),
                        WaveReduceOr => values.reduce(|a, b| a | b),
                        _ => values.reduce(|a, b| a ^ b),
                    };
                    reduced.unwrap_or(0) << spare >> spare
                })
            }
            ReadFirstLane => self.read_first_lane(),
            ReadLane => {
                let source = self
                    .lane_operand(1)
                    .map_or(Source::Undefined, |lane| self.if_running(lane, Source::Undefined));
                self.shuffle(0, None, |_| source)
            }
            WriteLane => {
                let is_uniform =
                    self.arguments[0].iter().all(|word| word.uniform(self.lanes).is_some());
                let written = self.lane_operand(1).filter(|_| is_uniform);
                self.shuffle(0, Some(2), |lane| {
                    written.map_or(Source::Undefined, |written| {
                        if lane == written { Source::Lane(lane) } else { Source::Old }
                    })
                })
            }
            UpdateDpp => self.dpp(1, Some(0)),
            MovDpp => self.dpp(0, None),
            MovDpp8 => self.shuffle(0, None, |lane| {
                self.if_running(lanes::dpp8_source(self.immediate(1), lane), Source::Undefined)
            }),
            PermLane16 | PermLaneX16 => {
                let table = self
                    .word(2)
                    .uniform(self.lanes)
                    .zip(self.word(3).uniform(self.lanes))
                    .map(|(low, high)| low | high << 32);
                self.permute_rows(intrinsic == PermLaneX16, |lane| {
                    Some(field(table?, lane as u32 % 16, 4))
                })
            }
            PermLane16Var | PermLaneX16Var => {
                self.permute_rows(intrinsic == PermLaneX16Var, |lane| self.word(2).get(lane))
            }
            PermLane64 if !self.interpreter.target.is_wave64() => self.undefined_result(),
            PermLane64 => {
                self.shuffle(0, None, |lane| self.if_running(lane ^ 32, Source::Undefined))
            }
            DsSwizzle => {
                let has_rotate = self.interpreter.target.since(Generation::Gfx9);
                self.shuffle(0, None, |lane| {
                    self.if_running(
                        lanes::swizzle_source(self.immediate(1) & 0xffff, lane, has_rotate),
                        Source::Zero,
                    )
                })
            }
            DsPermute | DsBPermute => self.permute(intrinsic == DsBPermute),
            WmmaF32F16 => float_matrices(Format::Half, Format::Single),
            WmmaF32Bf16 => float_matrices(Format::Brain, Format::Single),
            WmmaF16F16 | WmmaF16F16Tied => float_matrices(Format::Half, Format::Half),
            WmmaBf16Bf16 | WmmaBf16Bf16Tied => float_matrices(Format::Brain, Format::Brain),
            WmmaI32Iu8 => integer_matrices(8, 16),
            WmmaI32Iu4 => integer_matrices(4, 16),
            WmmaI32Iu4K32 => integer_matrices(4, 32),
            _ => return None,
        }))
    }
}
