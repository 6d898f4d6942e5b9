//! One instruction about to be evaluated, and the dispatch on its kind.

use std::rc::Rc;

use rgcn_frontend::{
    AddressSpace, CastOp, Flags, Function, Inst, Intrinsic, Op, Param, ParamFlags, Scope, Type,
    Types, Value,
};
use smallvec::SmallVec;

use super::analysis::Analysis;
use super::flow::WaveState;
use super::inexact::Product;
use super::shape::{Leaf, format_of, integers, recut};
use super::system::TO_NEAREST;
use super::word::{Word, Words, gather};
use super::{Comparison, Interpreter, Run, Stop};
use crate::model::bits::signed;
use crate::model::lanes::{self, LANES};
use crate::model::memory::Origin;
use crate::model::waitcnt::AtBarrier;

pub type Evaluated = Result<Words, Stop>;

pub struct Operation<'a, 'w, 'r> {
    pub interpreter: &'a Interpreter<'a>,
    pub function: &'a Function,
    pub analysis: &'a Analysis,
    pub value: Value,
    pub inst: &'a Inst,
    pub arguments: SmallVec<[Words; 4]>,
    /// The products among the operands that may be fused into this sum.
    pub factors: Vec<Product>,
    /// The lanes that the control flow selects, and those that run, which a strict mode widens.
    pub active: u64,
    pub lanes: u64,
    pub wave: &'a mut WaveState<'w>,
    pub run: &'a mut Run<'r>,
}

impl<'a> Operation<'a, '_, '_> {
    pub fn types(&self) -> &'a Types {
        &self.interpreter.module.types
    }

    pub fn operand_type(&self, index: usize) -> Type {
        self.function.ty(self.function.operands(self.value)[index])
    }

    pub fn leaves(&self, ty: Type) -> &'a [Leaf] {
        self.interpreter.shapes.of(ty)
    }

    /// An operand of at most 64 bits.
    pub fn word(&self, index: usize) -> &Word {
        &self.arguments[index][0]
    }

    pub fn immediate(&self, index: usize) -> u32 {
        self.word(index).bits[0] as u32
    }

    pub fn has(&self, flags: Flags) -> bool {
        (self.inst.flags | self.function.attributes.fast_math).intersects(flags)
    }

    /// The lanes whose stores and exports count.
    pub fn live(&self) -> u64 {
        self.active & self.wave.live
    }

    pub fn thread(&self, lane: usize) -> usize {
        self.wave.index * LANES + lane
    }

    pub fn origin(&self, lane: usize) -> Origin {
        Origin { site: self.inst.location.0, thread: self.thread(lane) as u32 }
    }

    /// An operand cut into words of `bits` bits.
    pub fn cut(&self, index: usize, bits: u32) -> Words {
        let ty = self.operand_type(index);
        let count = self.types().bits(ty).div_ceil(bits) as usize;
        recut(&self.arguments[index], self.leaves(ty), &integers(count, bits))
    }

    /// The result, from words of `bits` bits.
    pub fn join(&self, words: &Words, bits: u32) -> Words {
        recut(words, &integers(words.len(), bits), self.leaves(self.inst.ty))
    }

    /// The dwords of a descriptor in one lane.
    pub fn descriptor<const N: usize>(dwords: &Words, lane: usize) -> Option<[u32; N]> {
        let mut descriptor = [0; N];
        for (slot, word) in descriptor.iter_mut().zip(dwords) {
            *slot = word.get(lane)? as u32;
        }
        Some(descriptor)
    }

    pub fn undefined_result(&self) -> Words {
        gather(self.leaves(self.inst.ty).iter().map(|_| Word::UNDEFINED))
    }

    pub fn undefined<T>(&self, reason: &'static str) -> Result<T, Stop> {
        Err(Stop::Undefined(reason, self.inst.location))
    }

    pub fn unsupported<T>(&self, what: impl Into<String>) -> Result<T, Stop> {
        Err(Stop::Unsupported(what.into(), self.inst.location))
    }

    /// Whether every lane would get the same result.
    fn is_uniform(&self) -> bool {
        let is_alike_in_all_lanes = match self.inst.op {
            Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Gep => {
                self.run.witnesses.is_none() && self.factors.is_empty()
            }
            Op::Load(_) => {
                self.inst.flags.contains(Flags::INVARIANT)
                    && self.space(0) == AddressSpace::CONSTANT
            }
            op => matches!(op, Op::Intrinsic(Intrinsic::SBufferLoad)),
        };
        let is_splat = |word: &Rc<Word>| {
            word.undefined & self.lanes == 0 && word.bits.iter().all(|&bits| bits == word.bits[0])
        };
        is_alike_in_all_lanes
            && self.run.scout.is_none()
            && self.arguments.iter().flatten().all(is_splat)
    }

    pub fn evaluate(&mut self) -> Evaluated {
        if self.wave.rounding != TO_NEAREST && self.types().is_float(self.inst.ty) {
            return self.unsupported("floats in another rounding mode");
        }
        if matches!(self.inst.op, Op::Cast(CastOp::Bitcast)) || !self.is_uniform() {
            return self.evaluate_lanes();
        }
        let first = self.lanes.trailing_zeros() as usize;
        self.lanes = 1 << first;
        Ok(gather(
            self.evaluate_lanes()?
                .iter()
                .map(|word| word.get(first).map_or(Word::UNDEFINED, Word::splat)),
        ))
    }

    fn evaluate_lanes(&mut self) -> Evaluated {
        let mut result = match self.inst.op {
            Op::Binary(op) if op.is_float() => self.float_binary(op),
            Op::Binary(op) => self.integer_binary(op)?,
            Op::FNeg => self.change_sign(|sign, bits, _| bits ^ sign),
            Op::ICmp(predicate) => self.integer_compare(predicate)?,
            Op::FCmp(predicate) => self.float_compare(predicate),
            Op::Cast(CastOp::Bitcast) => recut(
                &self.arguments[0],
                self.leaves(self.operand_type(0)),
                self.leaves(self.inst.ty),
            ),
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::IntToPtr)) => {
                self.resize(op)?
            }
            Op::Cast(CastOp::PtrToInt) => self.pointer_to_integer()?,
            Op::Cast(CastOp::AddrSpaceCast) => self.cast_address_space()?,
            Op::Cast(op) => self.convert(op)?,
            // Whatever a freeze picks, the compiler may pick something else.
            Op::Freeze => self.arguments[0].clone(),
            Op::Select => self.select(),
            Op::ExtractElement
            | Op::InsertElement
            | Op::Shuffle
            | Op::ExtractValue
            | Op::InsertValue => self.rearrange(),
            Op::Gep => self.address()?,
            Op::Alloca { align_log2 } => self.allocate(1 << align_log2)?,
            Op::Load(access) => self.load(access)?,
            Op::Store(access) => self.store(access)?,
            Op::AtomicRmw(op, access) => self.read_modify_write(op, access)?,
            Op::CmpXchg(access) => self.compare_exchange(access)?,
            Op::Fence(access) => {
                if access.ordering.releases()
                    && access.scope >= Scope::Workgroup
                    && !access.one_address_space
                {
                    self.wave.released = AtBarrier { lds: true, global: true };
                }
                self.synchronise()
            }
            Op::Buffer(buffer) => self.buffer(buffer)?,
            Op::Image(image) => self.image(image)?,
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic)?,
            Op::Asm(id) => self.inline_assembly(id)?,
            Op::Call(callee) => {
                return self
                    .unsupported(format!("a call to '{}'", self.interpreter.module[callee].name));
            }
            _ => return self.unsupported("an indirect call"),
        };
        if matches!(self.inst.op, Op::ICmp(_) | Op::FCmp(_)) && self.run.inventor.is_some() {
            self.note_comparison(&result[0]);
        }
        if let Some(range) = self
            .function
            .range(self.value)
            .filter(|range| range.start < range.end && result.len() == 1)
        {
            let word = &result[0];
            result =
                Word::build(self.lanes, |lane| word.get(lane).filter(|bits| range.contains(bits)))
                    .alone();
        }
        Ok(result)
    }

    fn note_comparison(&mut self, result: &Word) {
        let (format, bits) =
            (format_of(self.types(), self.operand_type(0)), self.width(0).0.min(64));
        let [a, b] = [&self.arguments[0][0], &self.arguments[1][0]];
        let number = |word: &Word, lane: usize| {
            format.map_or(signed(word.bits[lane], bits) as f64, |format| {
                format.decode(word.bits[lane])
            })
        };
        let new = Comparison { distances: [f64::INFINITY; 2] };
        let distances = &mut self.run.comparisons.entry(self.value).or_insert(new).distances;
        for lane in
            lanes::each(if *distances == [0.0; 2] { 0 } else { self.lanes & !result.undefined })
        {
            let outcome = result.bits[lane] as usize;
            distances[outcome] = 0.0;
            distances[1 - outcome] =
                distances[1 - outcome].min((number(a, lane) - number(b, lane)).abs() + 1e-9);
        }
    }

    pub fn call_arguments(&mut self, callee: &Function) -> Result<Vec<Words>, Stop> {
        let argument = |(index, param): (usize, &Param)| match param.pointee {
            Some(ty) if param.flags.contains(ParamFlags::BYVAL) => {
                self.copy_by_value(index, self.types().size(ty))
            }
            _ => Ok(self.arguments[index].clone()),
        };
        callee.params.iter().enumerate().map(argument).collect()
    }

    /// From here on the lanes of the wave see each other's writes.
    pub fn synchronise(&mut self) -> Words {
        self.run.epoch += 1;
        Words::new()
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic) -> Evaluated {
        type Family<'a, 'w, 'r> = fn(&mut Operation<'a, 'w, 'r>, Intrinsic) -> Option<Evaluated>;
        let families: [Family; 9] = [
            Self::float_intrinsic,
            Self::integer_intrinsic,
            Self::hardware_intrinsic,
            Self::memory_intrinsic,
            Self::cross_lane_intrinsic,
            Self::pixel_intrinsic,
            Self::wave_intrinsic,
            Self::composite_intrinsic,
            Self::direct_intrinsic,
        ];
        let found = families.iter().find_map(|family| family(self, intrinsic));
        found.unwrap_or_else(|| self.unsupported(format!("llvm.{}", intrinsic.name())))
    }
}
