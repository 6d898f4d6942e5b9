//! Pixel inputs, kill and demote, exports, messages, and what a wave hands on when it ends.

use std::rc::Rc;

use rgcn_frontend::{CallConv, Intrinsic};
use rgcn_isa::Generation;

use super::flow::WaveState;
use super::operation::{Evaluated, Operation};
use super::shape::{Leaf, integers, recut};
use super::word::{Word, Words};
use super::{Interpreter, Run};
use crate::launch::result_ports;
use crate::model::bits::{field, mask};
use crate::model::float::{Format, Rounding};
use crate::model::interpolation::{Term, parameter};
use crate::model::lanes::{LANES, whole_quads};
use crate::model::output::{ExportFlags, Output, Port, exported_channels};

/// An output from the low and the high half of a dword.
fn output(wave: usize, port: Port, lanes: u64, halves: &[Rc<Word>], site: u32) -> Output {
    // Above a 16-bit value there may be anything.
    let (low, high) = (&halves[0], halves.get(1));
    let values = std::array::from_fn(|lane| {
        (low.bits[lane] | high.map_or(0, |high| high.bits[lane]) << 16) as u32
    });
    Output {
        wave,
        port,
        lanes,
        values,
        undefined: [low.undefined, high.map_or(u64::MAX, |high| high.undefined)],
        site,
    }
}

fn done(wave: usize, site: u32) -> Output {
    Output { wave, port: Port::Done, lanes: 1, values: [0; LANES], undefined: [0; 2], site }
}

pub fn finish(interpreter: &Interpreter, wave: &WaveState, result: &Words, run: &mut Run) {
    let (function, site) = (wave.entry, wave.entry.location.0);
    let attributes = &function.attributes;
    let must_export = !interpreter.target.since(Generation::Gfx10)
        || attributes.color_export != Some(false)
        || attributes.depth_export == Some(true);
    if function.call_conv == CallConv::Pixel && wave.live == 0 && must_export {
        run.world.outputs.push(done(wave.index, site));
    }
    let lanes = wave.live & wave.running;
    if result.is_empty() || lanes == 0 {
        return;
    }

    let (mut leaves, dwords) = interpreter.shapes.in_registers(function.return_type);
    let mut result = result.clone();
    for (leaf, word) in leaves.iter_mut().zip(&mut result) {
        if let Some(format) = interpreter.shapes.widened(leaf) {
            (leaf.bits, *word) = (
                32,
                Rc::new(Word::build(lanes, |lane| {
                    Some(Format::Single.encode(format.decode(word.get(lane)?)))
                })),
            );
        }
    }
    let mut halves = recut(&result, &leaves, &integers(2 * dwords, 16));
    // A register's bits beyond a narrow value may hold anything.
    for Leaf { offset, bits, .. } in leaves.into_iter().filter(|leaf| leaf.bits % 16 != 0) {
        halves[(offset + u64::from(bits)) as usize / 16] = Rc::new(Word::UNDEFINED);
    }
    for (port, halves) in
        result_ports(function, &interpreter.shapes).into_iter().zip(halves.chunks(2))
    {
        if let Port::ReturnedSgpr(_) = port {
            let scalar: Vec<_> = halves
                .iter()
                .map(|half| Rc::new(half.uniform(lanes).map_or(Word::UNDEFINED, Word::splat)))
                .collect();
            run.world.outputs.push(output(wave.index, port, 1, &scalar, site));
        } else {
            run.world.outputs.push(output(wave.index, port, lanes, halves, site));
        }
    }
}

impl Operation<'_, '_, '_> {
    fn export(&mut self, compressed: bool, has_valid_mask: bool) -> Evaluated {
        let (target, enable) = (self.immediate(0) as u8 % 64, self.immediate(1) % 16);
        let first_flag = if compressed { 4 } else { 6 };
        if matches!(target, 21 | 22) && self.interpreter.target.since(Generation::Gfx11) {
            return self.unsupported("a dual-source export");
        }
        let valid_mask = has_valid_mask
            && self.immediate(first_flag + 1) != 0
            && !self.interpreter.target.since(Generation::Gfx11);
        let flags = ExportFlags { done: self.immediate(first_flag) != 0, valid_mask, compressed };
        let (wave, site) = (self.wave.index, self.inst.location.0);
        for channel in exported_channels(enable, compressed) {
            let halves = self.cut(2 + usize::from(channel), 16);
            self.run.world.outputs.push(output(
                wave,
                Port::Export { target, channel, flags },
                self.live(),
                &halves,
                site,
            ));
        }
        if flags.done && self.live() != 0 {
            self.run.world.outputs.push(done(wave, site));
        }
        Ok(Words::new())
    }

    fn send_message(&mut self) -> Words {
        let payload = self.word(1).uniform(self.lanes).map_or(Word::UNDEFINED, Word::splat);
        let halves = recut(&payload.alone(), &integers(1, 32), &integers(2, 16));
        let port = Port::Message(self.immediate(0) as u16);
        self.run.world.outputs.push(output(
            self.wave.index,
            port,
            1,
            &halves,
            self.inst.location.0,
        ));
        Words::new()
    }

    fn discard(&mut self, keeps_helpers: bool) -> Evaluated {
        let (undefined, kept) =
            (self.word(0).undefined & self.active, self.word(0).truth(self.active));
        self.wave.lose(undefined).or_else(|reason| self.undefined(reason))?;
        if kept == 0 && self.wave.entry.call_conv != CallConv::Pixel {
            return self.undefined("a wave that goes on with no lane");
        }
        let (wave, leaving) = (&mut *self.wave, self.active & !kept & !undefined);
        let quads_before = whole_quads(wave.live);
        wave.live &= !leaving;
        if !keeps_helpers || !wave.needs_helpers {
            wave.running &= !leaving;
            wave.killed |= leaving;
        }
        let dying = quads_before & !whole_quads(wave.live);
        wave.killed &= !dying;
        if !keeps_helpers {
            // A kill need not stop the helpers of a quad that it empties.
            wave.killed |= wave.running & dying;
        }
        wave.running &= whole_quads(wave.live);
        Ok(Words::new())
    }

    /// One term of the attribute that the operands from `channel` on name. The last is m0.
    fn term(&mut self, channel: usize, term: impl Fn(usize) -> Option<Term>) -> Word {
        let primitive_mask = self.word(self.arguments.len() - 1).uniform(self.active);
        let (channel, attribute) = (self.immediate(channel) % 4, self.immediate(channel + 1) % 64);
        Word::build(self.lanes, |lane| {
            self.read(
                parameter(primitive_mask? as u32, lane, attribute, channel, term(lane)?),
                4,
                0,
                lane,
            )
        })
    }

    /// `slope * coordinate + sum`. For a 16-bit attribute, `half` says which half holds it.
    fn interpolate(
        &self,
        is_first: bool,
        half: Option<u32>,
        rounding: Rounding,
        operands: impl Fn(usize) -> Option<[u64; 3]>,
    ) -> Words {
        let single = self.arithmetic_of(Format::Single);
        let attribute = half.map_or(single, |_| self.arithmetic_of(Format::Half));
        let read_attribute = |bits| attribute.read(half.map_or(bits, |half| field(bits, half, 16)));
        let result = if is_first { single } else { attribute };
        let word = Word::build(self.lanes, |lane| {
            let [slope, coordinate, sum] = operands(lane)?;
            let sum = if is_first { read_attribute(sum) } else { single.read(sum) };
            Some(result.write(result.format.round(
                Format::Single.fma(read_attribute(slope), single.read(coordinate), sum),
                rounding,
            )))
        });
        word.alone()
    }

    fn interpolate_from_lds(&mut self, is_first: bool, is_half: bool) -> Words {
        let channel = if is_first { 1 } else { 2 };
        let half = is_half.then(|| self.immediate(channel + 2));
        let slope = self.term(channel, |_| Some(if is_first { Term::P10 } else { Term::P20 }));
        let sum =
            if is_first { self.term(channel, |_| Some(Term::P0)) } else { self.word(0).clone() };
        let coordinate = self.word(channel - 1);
        self.interpolate(is_first, half, Rounding::NearestEven, |lane| {
            Some([slope.get(lane)?, coordinate.get(lane)?, sum.get(lane)?])
        })
    }

    fn interpolate_in_registers(&self, is_first: bool, rounding: Rounding) -> Words {
        let half = (self.arguments.len() > 3).then(|| self.immediate(3));
        self.interpolate(is_first, half, rounding, |lane| {
            let (term, sum_lane) =
                if is_first { (Term::P10, Term::P0.lane_beside(lane)) } else { (Term::P20, lane) };
            Some([
                self.word(0).get(term.lane_beside(lane))?,
                self.word(1).get(lane)?,
                self.word(2).get(sum_lane)?,
            ])
        })
    }

    pub fn pixel_intrinsic(&mut self, intrinsic: Intrinsic) -> Option<Evaluated> {
        use Intrinsic::*;
        Some(Ok(match intrinsic {
            Export => return Some(self.export(false, true)),
            ExportRow => return Some(self.export(false, false)),
            ExportCompr => return Some(self.export(true, true)),
            Kill | WqmDemote => return Some(self.discard(intrinsic == WqmDemote)),
            SSendMsg | SSendMsgHalt
                if self.immediate(0) == 3 && self.interpreter.target.since(Generation::Gfx11) =>
            {
                return Some(self.unsupported("a release of the VGPRs"));
            }
            SSendMsg | SSendMsgHalt => self.send_message(),
            // It is pure, so the compiler may move it across a demote.
            PsLive => {
                let start = self.wave.group.waves[self.wave.index].exec;
                Word::build(self.lanes & !(start ^ self.wave.live), |lane| Some(start >> lane & 1))
                    .alone()
            }
            LiveMask => Word::build(self.lanes, |lane| Some(self.wave.live >> lane & 1)).alone(),
            EndPgm => {
                self.wave.running &= !self.active;
                Words::new()
            }
            InitExec | InitExecFromInput => {
                let bits = self.word(0).bits[0];
                let exec = if intrinsic == InitExec {
                    bits
                } else {
                    mask((bits >> self.immediate(1).min(31)) as u32 & 127)
                };
                if intrinsic == InitExecFromInput
                    && (bits >> self.immediate(1).min(31)) & 127
                        > self.interpreter.target.wave_size().into()
                {
                    return Some(self.undefined("more threads than the wave has lanes"));
                }
                if exec & self.wave.all == 0 {
                    return Some(self.undefined("a wave that goes on with no lane"));
                }
                self.wave.new_exec = Some(exec & self.wave.all);
                Words::new()
            }
            InterpMov => {
                let term = Term::from_selector(self.immediate(0).into());
                self.term(1, |_| Some(term)).alone()
            }
            LdsParamLoad => self.term(0, Term::in_lane).alone(),
            InterpP1 | InterpP1F16 => self.interpolate_from_lds(true, intrinsic == InterpP1F16),
            InterpP2 | InterpP2F16 => self.interpolate_from_lds(false, intrinsic == InterpP2F16),
            InterpInregP10 | InterpInregP10F16 => {
                self.interpolate_in_registers(true, Rounding::NearestEven)
            }
            InterpInregP2 | InterpInregP2F16 => {
                self.interpolate_in_registers(false, Rounding::NearestEven)
            }
            InterpP10RtzF16 | InterpP2RtzF16 => {
                self.interpolate_in_registers(intrinsic == InterpP10RtzF16, Rounding::TowardZero)
            }
            _ => return None,
        }))
    }
}
