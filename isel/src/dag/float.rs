//! Constructors of floating-point nodes. Each rewrite is exact, or allowed by flags or the mode.

use half::f16;
use rgcn_isa::{Op, Props};

use super::{Dag, Flags, Kind, NodeId, Ty};

impl Dag {
    pub fn float_constant(&mut self, ty: Ty, value: f64) -> NodeId {
        match ty {
            Ty::F64 => self.constant64(value.to_bits()),
            Ty::F16 => self.constant(f16::from_f64(value).to_bits().into()),
            Ty::F16x2 => self.constant(u32::from(f16::from_f64(value).to_bits()) * 0x10001),
            _ => self.constant((value as f32).to_bits()),
        }
    }

    /// The value of a constant; for a pair, if both halves have it.
    pub fn as_float(&self, ty: Ty, id: NodeId) -> Option<f64> {
        let bits = self.constant_bits(id)?;
        match ty {
            Ty::F64 => Some(f64::from_bits(bits)),
            Ty::F16x2 if bits >> 16 != bits & 0xffff => None,
            Ty::F16 | Ty::F16x2 => Some(f16::from_bits(bits as u16).to_f64()),
            _ => Some(f32::from_bits(bits as u32).into()),
        }
    }

    fn is_exactly(&self, ty: Ty, id: NodeId, value: f64) -> bool {
        self.as_float(ty, id).map(f64::to_bits) == Some(value.to_bits())
    }

    pub fn keeps_denormals(&self, ty: Ty) -> bool {
        match ty {
            Ty::F32 => self.float_mode.f32_denormals,
            _ => self.float_mode.f16_f64_denormals,
        }
    }

    /// Whether a minimum or a maximum treats denormals as the mode says, which they ignore before gfx9.
    fn extremes_flush(&self, ty: Ty) -> bool {
        self.target.min_max_obey_denormal_mode() || self.keeps_denormals(ty)
    }

    #[inline(always)]
    fn matches_float(&self, id: NodeId, kind: Kind, ty: Ty) -> Option<[NodeId; 3]> {
        self.matches(id, kind).filter(|_| self[id].ty == ty)
    }

    fn change_sign(&mut self, kind: Kind, ty: Ty, a: NodeId) -> NodeId {
        let Some(bits) = self.constant_bits(a) else {
            return self.pure(kind, ty, &[a], Flags::NONE);
        };
        let sign = u64::from(ty.sign_bits()) << if ty == Ty::F64 { 32 } else { 0 };
        let bits = if kind == Kind::FNeg { bits ^ sign } else { bits & !sign };
        if ty == Ty::F64 { self.constant64(bits) } else { self.constant(bits as u32) }
    }

    pub fn fneg(&mut self, ty: Ty, a: NodeId) -> NodeId {
        match self.matches_float(a, Kind::FNeg, ty) {
            Some([inner, ..]) => inner,
            None => self.change_sign(Kind::FNeg, ty, a),
        }
    }

    pub fn fabs(&mut self, ty: Ty, a: NodeId) -> NodeId {
        match self.matches_float(a, Kind::FNeg, ty).or(self.matches_float(a, Kind::FAbs, ty)) {
            Some([inner, ..]) => self.fabs(ty, inner),
            None => self.change_sign(Kind::FAbs, ty, a),
        }
    }

    pub fn fsub(&mut self, ty: Ty, a: NodeId, b: NodeId, flags: Flags) -> NodeId {
        let negated = self.fneg(ty, b);
        self.float(Kind::FAdd, ty, a, negated, flags)
    }

    /// An addition, a multiplication, a minimum or a maximum.
    #[inline]
    pub fn float(&mut self, kind: Kind, ty: Ty, a: NodeId, b: NodeId, flags: Flags) -> NodeId {
        let (a, b) = match kind {
            Kind::FAdd | Kind::FMul => {
                (self.as_arithmetic_input(ty, a), self.as_arithmetic_input(ty, b))
            }
            _ => (a, b),
        };
        if kind == Kind::FAdd && a == b {
            // As a product it can fuse with a sum.
            let two = self.float_constant(ty, 2.0);
            return self.pure(Kind::FMul, ty, &[a, two], flags);
        }
        let (a, b) = if self.constant_bits(a).is_some() { (b, a) } else { (a, b) };
        if self.constant_bits(b).is_some()
            && let Some(folded) = self.fold_float(kind, ty, a, b, flags)
        {
            return folded;
        }
        self.pure(kind, ty, &[a, b], flags)
    }

    fn fold_float(
        &mut self,
        kind: Kind,
        ty: Ty,
        a: NodeId,
        b: NodeId,
        flags: Flags,
    ) -> Option<NodeId> {
        let constant = self.as_float(ty, b)?;
        if let Some(folded) = self.evaluate(kind, ty, a, b) {
            return Some(folded);
        }
        let is_neutral = match kind {
            Kind::FMul => constant == 1.0,
            Kind::FAdd if flags.contains(Flags::NO_SIGNED_ZEROS) => constant == 0.0,
            Kind::FAdd => self.is_exactly(ty, b, -0.0),
            _ => false,
        };
        if is_neutral {
            return Some(self.canonicalize(ty, a));
        }
        match kind {
            Kind::FMul if constant == -1.0 && self.is_canonical(ty, a) => Some(self.fneg(ty, a)),
            Kind::FMul if let Some([positive, ..]) = self.matches_float(a, Kind::FNeg, ty) => {
                let negated = self.fneg(ty, b);
                Some(self.float(kind, ty, positive, negated, flags))
            }
            // A NaN goes to the lower bound, so the maximum must come first unless there is none.
            Kind::FMin => {
                let [value, low, _] = self.matches_float(a, Kind::FMax, ty)?;
                self.bound(ty, value, low, b)
            }
            Kind::FMax if (flags & self[a].flags).contains(Flags::NO_NANS) => {
                let [value, high, _] = self.matches_float(a, Kind::FMin, ty)?;
                self.bound(ty, value, b, high)
            }
            _ => None,
        }
    }

    /// The sum or product of two singles, unless the mode or a NaN's payload would matter.
    fn evaluate(&mut self, kind: Kind, ty: Ty, a: NodeId, b: NodeId) -> Option<NodeId> {
        let (x, y) = (self.as_ordinary(a)?, self.as_ordinary(b)?);
        match (kind, ty) {
            (Kind::FAdd, Ty::F32) => self.ordinary_constant(x + y),
            (Kind::FMul, Ty::F32) => self.ordinary_constant(x * y),
            _ => None,
        }
    }

    /// A constant single on which neither the mode nor a payload has any bearing.
    pub(super) fn as_ordinary(&self, id: NodeId) -> Option<f32> {
        self.as_constant(id).map(f32::from_bits).filter(|&value| is_ordinary(value))
    }

    fn ordinary_constant(&mut self, value: f32) -> Option<NodeId> {
        is_ordinary(value).then(|| self.constant(value.to_bits()))
    }

    /// A quiet value kept between two constants, if one operation can do that.
    fn bound(&mut self, ty: Ty, value: NodeId, low: NodeId, high: NodeId) -> Option<NodeId> {
        if self.is_unit_range(ty, low, high) {
            return Some(self.clamp(ty, value));
        }
        let op = match ty {
            Ty::F32 => Op::VMed3F32,
            Ty::F16 => Op::VMed3F16,
            _ => return None,
        };
        let is_ordered = self.as_float(ty, low)? < self.as_float(ty, high)?;
        (is_ordered && self.target.has(op)).then(|| self.valu(op, &[value, low, high]))
    }

    fn is_unit_range(&self, ty: Ty, low: NodeId, high: NodeId) -> bool {
        self.float_mode.dx10_clamp
            && self.is_exactly(ty, low, 0.0)
            && self.is_exactly(ty, high, 1.0)
    }

    pub fn clamp(&mut self, ty: Ty, a: NodeId) -> NodeId {
        let a = if self.extremes_flush(ty) { self.as_arithmetic_input(ty, a) } else { a };
        if self.matches_float(a, Kind::Clamp, ty).is_some() {
            return a;
        }
        self.pure(Kind::Clamp, ty, &[a], Flags::NONE)
    }

    /// The median of three.
    pub fn median(&mut self, op: Op, args: [NodeId; 3]) -> NodeId {
        let ty = Ty::of(op.defs()[0].ty);
        for [value, low, high] in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]
        {
            let is_quiet = !self.float_mode.ieee || self.is_canonical(ty, args[value]);
            if is_quiet && self.is_unit_range(ty, args[low], args[high]) {
                return self.clamp(ty, args[value]);
            }
        }
        self.valu(op, &args)
    }

    /// Arithmetic flushes and quiets its inputs by itself. Zero serves for `undef`, and folds.
    #[inline(always)]
    fn as_arithmetic_input(&self, ty: Ty, id: NodeId) -> NodeId {
        match self[id].kind {
            Kind::Undef => NodeId::ZERO,
            Kind::Canonicalize if self[id].ty == ty => self[id].args[0],
            _ => id,
        }
    }

    pub fn fma(&mut self, ty: Ty, a: NodeId, b: NodeId, c: NodeId) -> NodeId {
        let args = [a, b, c].map(|arg| self.as_arithmetic_input(ty, arg));
        if let (Ty::F32, Some(a)) = (ty, self.as_ordinary(args[0]))
            && let (Some(b), Some(c)) = (self.as_ordinary(args[1]), self.as_ordinary(args[2]))
            && let Some(folded) = self.ordinary_constant(a.mul_add(b, c))
        {
            return folded;
        }
        self.pure(Kind::Fma, ty, &args, Flags::NONE)
    }

    pub fn canonicalize(&mut self, ty: Ty, a: NodeId) -> NodeId {
        if self.is_canonical(ty, a) {
            return a;
        }
        if ty == Ty::F32 || self.extremes_flush(ty) {
            return self.pure(Kind::Canonicalize, ty, &[a], Flags::NONE);
        }
        let one = self.float_constant(ty, 1.0);
        self.pure(Kind::FMul, ty, &[a, one], Flags::NONE)
    }

    /// Whether a value is known to be no signalling NaN, and no denormal that the mode flushes.
    pub fn is_canonical(&self, ty: Ty, id: NodeId) -> bool {
        self.is_canonical_within(ty, id, 4)
    }

    fn is_canonical_within(&self, ty: Ty, id: NodeId, depth: u32) -> bool {
        if let Some(value) = self.as_float(ty, id) {
            let smallest = match ty {
                Ty::F64 => f64::MIN_POSITIVE,
                Ty::F32 => f32::MIN_POSITIVE.into(),
                _ => f16::MIN_POSITIVE.to_f64(),
            };
            return value == 0.0 || value.abs() >= smallest;
        }
        let node = &self[id];
        let are_canonical = |args: &[NodeId]| {
            depth > 0 && args.iter().all(|&arg| self.is_canonical_within(ty, arg, depth - 1))
        };
        match node.kind {
            Kind::Select => are_canonical(&node.args[1..]),
            _ if node.ty != ty => false,
            Kind::FAdd | Kind::FMul | Kind::Fma | Kind::Canonicalize => true,
            Kind::FNeg | Kind::FAbs => are_canonical(self.args(id)),
            Kind::FMin | Kind::FMax | Kind::Clamp | Kind::Valu(Op::VMed3F32 | Op::VMed3F16, _) => {
                self.extremes_flush(ty) || are_canonical(self.args(id))
            }
            Kind::Valu(op, _) => op.is(Props::OMOD) && !is_selection(op),
            _ => false,
        }
    }
}

fn is_ordinary(value: f32) -> bool {
    value == 0.0 || (value.is_finite() && value.abs() > f32::MIN_POSITIVE)
}

/// Whether an operation may pass a source through as it is.
fn is_selection(op: Op) -> bool {
    use Op::*;
    matches!(op, VCubescF32 | VCubetcF32 | VCubemaF32 | VMinLegacyF32 | VMaxLegacyF32)
}
