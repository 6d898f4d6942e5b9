//! Instructions whose stored form or result type follows from their operands. Every way of
//! making a module goes through these.

use smallvec::SmallVec;

use crate::intrinsic::Resolved;
use crate::{
    Access, AddressSpace, AtomicOp, CastOp, Diagnostic, Flags, Function, Intrinsic, Location, Op,
    Ordering, Scope, Symbol, Type, TypeKind, Types, Value,
};

type Result<T> = std::result::Result<T, Diagnostic>;

/// The type at the end of the indices of an `extractvalue` or an `insertvalue`.
pub(crate) fn member_type(types: &Types, aggregate: Type, path: &[u64]) -> Option<Type> {
    path.iter().try_fold(aggregate, |ty, &index| {
        types.member(ty, index).filter(|_| types.is_aggregate(ty)).map(|member| member.ty)
    })
}

impl Function {
    /// The one value in all lanes of a scalar or vector constant, if it is an integer.
    fn splat_constant(&self, types: &Types, value: Value) -> Option<i64> {
        match self[value].op {
            Op::Zero => Some(0),
            Op::Aggregate => {
                let mut lanes =
                    self.operands(value).iter().map(|&v| self.signed_constant(v, types));
                let first = lanes.next()?;
                first.filter(|_| lanes.all(|lane| lane == first))
            }
            _ => self.signed_constant(value, types),
        }
    }

    /// Adds a `getelementptr` over `element`, reduced to bytes.
    pub fn add_gep(
        &mut self,
        types: &mut Types,
        element: Type,
        base: Value,
        indices: &[Value],
        location: Location,
    ) -> Result<Value> {
        let mut operands: SmallVec<[Value; 4]> = smallvec::smallvec![base];
        let mut words: SmallVec<[u64; 4]> = smallvec::smallvec![0];
        let mut result = self.ty(base);
        let mut current = element;
        if types.address_space(result).is_none() || types.kind(element) == TypeKind::Opaque {
            return Err(Diagnostic::new(
                location,
                "getelementptr needs a pointer and a sized type",
            ));
        }
        for (level, &index) in indices.iter().enumerate() {
            let invalid = || Diagnostic::new(location, format!("invalid index {}", level + 1));
            let index_type = self.ty(index);
            if !types.is_int(index_type) {
                return Err(invalid());
            }
            if types.is_vector(index_type) && !types.is_vector(result) {
                result = types.with_shape_of(result, index_type);
            }
            let constant = self.splat_constant(types, index);
            match types.kind(current) {
                _ if level == 0 => {}
                TypeKind::Array(member, _) | TypeKind::Vector(member, _) => current = member,
                _ => {
                    let field = constant.and_then(|index| types.member(current, index as u64));
                    let field = field.ok_or_else(invalid)?;
                    words[0] = words[0].wrapping_add(field.offset);
                    current = field.ty;
                    continue;
                }
            }
            let stride = types.size(current);
            if let Some(count) = constant {
                words[0] = words[0].wrapping_add(stride.wrapping_mul(count as u64));
            } else {
                operands.push(index);
                words.push(stride);
            }
        }
        let gep = self.add(Op::Gep, result, &operands, location);
        self.set_words(gep, &words);
        Ok(gep)
    }

    /// The symbol of an address constant.
    pub fn symbol(&self, value: Value) -> Option<Symbol> {
        match self[value].op {
            Op::Global(id) => Some(Symbol::Global(id)),
            Op::Function(id) => Some(Symbol::Function(id)),
            _ => None,
        }
    }

    /// Turns an instruction made from a constant expression into a constant, if one says the same.
    pub(crate) fn fold_address(&mut self, value: Value) -> Option<Value> {
        let (&[base], ty) = (self.operands(value), self.ty(value)) else { return None };
        match self[value].op {
            Op::Cast(CastOp::Bitcast) if self.ty(base) == ty => Some(base),
            Op::Gep if self.ty(base) == ty => {
                let symbol = self.symbol(base)?;
                let offset = self.symbol_offset(base).wrapping_add(self.gep(value).offset);
                Some(self.add_address(symbol, ty, offset))
            }
            _ => None,
        }
    }

    /// Adds a shuffle whose mask is a constant vector.
    pub fn add_shuffle(
        &mut self,
        types: &mut Types,
        [first, second, mask]: [Value; 3],
        location: Location,
    ) -> Result<Value> {
        let invalid = || Diagnostic::new(location, "the mask must be a constant vector of i32");
        let TypeKind::Vector(Type::I32, length) = types.kind(self.ty(mask)) else {
            return Err(invalid());
        };
        let lane = |value: Value| match self[value].op {
            Op::Undef | Op::Poison => Ok(u64::MAX),
            Op::Zero => Ok(0),
            _ => self.constant(value).ok_or_else(invalid),
        };
        let lanes: SmallVec<[u64; 16]> = match self[mask].op {
            Op::Aggregate => self.operands(mask).iter().map(|&v| lane(v)).collect::<Result<_>>()?,
            _ => smallvec::smallvec![lane(mask)?; length as usize],
        };
        if !types.is_vector(self.ty(first)) {
            return Err(Diagnostic::new(location, "shufflevector takes vectors"));
        }
        let ty = types.vector(types.scalar(self.ty(first)), length);
        let shuffle = self.add(Op::Shuffle, ty, &[first, second], location);
        self.set_words(shuffle, &lanes);
        Ok(shuffle)
    }

    /// Adds an `extractvalue`, or with a second operand an `insertvalue`.
    pub fn add_member_access(
        &mut self,
        types: &Types,
        operands: &[Value],
        path: &[u64],
        location: Location,
    ) -> Result<Value> {
        let aggregate = self.ty(operands[0]);
        let Some(member) = member_type(types, aggregate, path).filter(|_| !path.is_empty()) else {
            let message = format!("{} has no such member", types.display(aggregate));
            return Err(Diagnostic::new(location, message));
        };
        let value = match operands {
            [_] => self.add(Op::ExtractValue, member, operands, location),
            _ => self.add(Op::InsertValue, aggregate, operands, location),
        };
        self.set_words(value, path);
        Ok(value)
    }

    /// Adds the instructions that put a vector, an array or a struct together.
    pub fn add_member_by_member(
        &mut self,
        types: &Types,
        ty: Type,
        members: &[Value],
        location: Location,
    ) -> Vec<Value> {
        let mut whole = self.add(Op::Poison, ty, &[], Location::NONE);
        let insert = |(index, &member)| {
            if types.is_vector(ty) {
                let lane = self.add_constant(Type::I32, index);
                whole = self.add(Op::InsertElement, ty, &[whole, member, lane], location);
            } else {
                whole = self.add(Op::InsertValue, ty, &[whole, member], location);
                self.set_words(whole, &[index]);
            }
            whole
        };
        (0..).zip(members).map(insert).collect()
    }

    /// Adds an alloca, which is always private: the caller casts it if it wants a flat pointer.
    pub fn add_alloca(&mut self, size: u64, align: u64, count: Value, location: Location) -> Value {
        let op = Op::Alloca { align_log2: align.trailing_zeros() as u8 };
        let alloca = self.add(op, Type::pointer(AddressSpace::PRIVATE), &[count], location);
        self.set_words(alloca, &[size]);
        alloca
    }

    /// Adds the call of an intrinsic, unless it is only a hint. `alignments` are those of the
    /// first two operands.
    #[inline]
    pub fn add_intrinsic(
        &mut self,
        types: &Types,
        intrinsic: Resolved,
        ty: Type,
        operands: &[Value],
        alignments: [u64; 2],
        location: Location,
    ) -> Result<Option<Value>> {
        let op = match intrinsic {
            Resolved::Op(op) | Resolved::Constrained(op) => op,
            Resolved::Hint if ty == Type::VOID => return Ok(None),
            Resolved::Hint => return Err(Diagnostic::new(location, "this intrinsic returns void")),
            Resolved::Synonym(synonym) => {
                let unsuited =
                    || Diagnostic::new(location, "these operands do not suit the intrinsic");
                return self
                    .add_synonym(types, synonym, ty, operands, location)
                    .map(Some)
                    .ok_or_else(unsuited);
            }
            Resolved::Atomic(op) => {
                return self.add_legacy_atomic(types, op, ty, operands, location).map(Some);
            }
        };
        let call = self.add(op, ty, operands, location);
        match op {
            _ if matches!(intrinsic, Resolved::Constrained(_)) => {
                self[call].flags = Flags::CONSTRAINED
            }
            Op::Buffer(_) => self.note_buffer_policy(call),
            Op::Intrinsic(intrinsic) if intrinsic.is_masked() => {
                self.keep_masked_alignment(call, alignments)
            }
            Op::Intrinsic(intrinsic) if intrinsic.is_copy_or_fill() => {
                self.set_words(call, &alignments);
            }
            _ => {}
        }
        Ok(Some(call))
    }

    /// The top bit of a buffer intrinsic's last operand makes it volatile.
    pub(crate) fn note_buffer_policy(&mut self, call: Value) {
        let policy = self.operands(call).last().and_then(|&policy| self.constant(policy));
        self[call].flags.set(Flags::VOLATILE, policy.is_some_and(|bits| bits >> 31 != 0));
    }

    /// Before LLVM 22 the alignment is an operand, after the pointer.
    #[cold]
    fn keep_masked_alignment(&mut self, call: Value, mut alignments: [u64; 2]) {
        let (mut operands, place) =
            (self.operands(call).to_vec(), 1 + usize::from(self.ty(call) == Type::VOID));
        if operands.len() == 4
            && let Some(align) = self.constant(operands.remove(place))
        {
            alignments = [1 << align.max(1).trailing_zeros(); 2];
            self.set_operands(call, &operands);
        }
        self.set_words(call, &alignments);
    }

    /// The operands are a pointer and a value, and may go on with an ordering, a scope that has
    /// never been honoured, and whether the access is volatile.
    #[cold]
    fn add_legacy_atomic(
        &mut self,
        types: &Types,
        op: AtomicOp,
        ty: Type,
        operands: &[Value],
        location: Location,
    ) -> Result<Value> {
        let &[pointer, value, ref options @ ..] = operands else {
            return Err(Diagnostic::new(location, "an atomic takes a pointer and a value"));
        };
        let option = |index: usize| options.get(index).and_then(|&option| self.constant(option));
        let ordering = match option(0) {
            Some(2) => Ordering::Monotonic,
            Some(4) => Ordering::Acquire,
            Some(5) => Ordering::Release,
            Some(6) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        };
        let mut flags = Flags::NO_FINE_GRAINED_MEMORY | Flags::NOT_PRIVATE;
        flags.set(Flags::IGNORE_DENORMAL_MODE, op == AtomicOp::FAdd && ty == Type::F32);
        flags.set(Flags::VOLATILE, option(2).is_some_and(|volatile| volatile != 0));
        let align = types.store_size(ty).next_power_of_two();
        let access = Access { ordering, scope: Scope::Agent, ..Access::plain(align) };
        let atomic = self.add(Op::AtomicRmw(op, access), ty, &[pointer, value], location);
        self[atomic].flags = flags;
        Ok(atomic)
    }
}

impl Intrinsic {
    /// `masked.load` and its kin.
    pub fn is_masked(self) -> bool {
        use Intrinsic::*;
        matches!(self, MaskedLoad | MaskedGather | MaskedStore | MaskedScatter)
    }

    /// `memcpy`, `memmove` or `memset`.
    pub fn is_copy_or_fill(self) -> bool {
        use Intrinsic::*;
        matches!(self, MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline)
    }
}

impl Ordering {
    /// The one ordering of a `cmpxchg` that covers its two.
    pub fn with_failure(self, failure: Self) -> Self {
        match (self, failure) {
            (_, Self::SeqCst) => Self::SeqCst,
            (Self::Monotonic, Self::Acquire) => Self::Acquire,
            (Self::Release, Self::Acquire) => Self::AcqRel,
            _ => self,
        }
    }
}

impl Access {
    /// Takes the name in `syncscope("...")`. Gives `None` if the target has no such scope.
    pub fn with_scope(self, name: &str) -> Option<Self> {
        let own_space = name.strip_suffix("-one-as").or((name == "one-as").then_some(""));
        let scope = match own_space.unwrap_or(name) {
            "" => Scope::System,
            "agent" | "cluster" => Scope::Agent,
            "workgroup" => Scope::Workgroup,
            "wavefront" => Scope::Wavefront,
            "singlethread" => Scope::SingleThread,
            _ => return None,
        };
        Some(Self { scope, one_address_space: own_space.is_some(), ..self })
    }
}

impl Flags {
    /// The flag for a kind of metadata whose node says nothing.
    pub(crate) fn for_metadata(name: &[u8]) -> Self {
        match name {
            b"invariant.load" => Self::INVARIANT,
            b"amdgpu.uniform" => Self::UNIFORM,
            b"amdgpu.noclobber" => Self::NOCLOBBER,
            b"nontemporal" => Self::NONTEMPORAL,
            b"amdgpu.no.fine.grained.memory" => Self::NO_FINE_GRAINED_MEMORY,
            b"amdgpu.no.remote.memory" => Self::NO_REMOTE_MEMORY,
            b"amdgpu.ignore.denormal.mode" => Self::IGNORE_DENORMAL_MODE,
            _ => Self::empty(),
        }
    }

    /// The flags for an `!fpmath` that allows an error of so many ulp.
    pub fn for_accuracy(ulp: f32) -> Self {
        let steps = [(1.0, Self::ULP_1), (2.0, Self::ULP_2), (2.5, Self::ULP_2_5)];
        steps.into_iter().filter(|step| ulp >= step.0).map(|step| step.1).collect()
    }
}
