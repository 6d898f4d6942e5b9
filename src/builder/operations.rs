//! Constants, arithmetic, vectors and intrinsics.

use rgcn_frontend::{self as ir, BinaryOp, CastOp, Location, Op, TypeKind, intrinsic};

use super::{Builder, Compare, Step, Type, Value, mistake};

macro_rules! binary_operations {
    ($($(#[$doc:meta])* $name:ident = $op:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&mut self, left: Value, right: Value) -> Value {
            self.like_operand(Op::Binary(BinaryOp::$op), &[left, right], 0)
        }
    )*};
}

macro_rules! casts {
    ($($(#[$doc:meta])* $name:ident = $op:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&mut self, value: Value, ty: Type) -> Value {
            self.cast(CastOp::$op, value, ty)
        }
    )*};
}

/// Constants.
impl Builder {
    /// An integer, or a vector of the same one. Bits that do not fit are dropped.
    #[track_caller]
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.splat(ty, |types, scalar| match types.kind(scalar) {
            TypeKind::Int(bits @ ..=64) => Some(value as u64 & (u64::MAX >> (64 - bits))),
            TypeKind::Int(_) | TypeKind::Pointer(_) => {
                value.try_into().ok().filter(|&bits: &u64| {
                    bits.checked_shr(types.bits(scalar)).is_none_or(|rest| rest == 0)
                })
            }
            _ => None,
        })
    }

    /// A float, or a vector of the same one, rounded to the type.
    #[track_caller]
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.splat(ty, |_, scalar| match scalar {
            ir::Type::F16 => Some(half::f16::from_f64(value).to_bits().into()),
            ir::Type::BF16 => Some(half::bf16::from_f64(value).to_bits().into()),
            ir::Type::F32 => Some((value as f32).to_bits().into()),
            ir::Type::F64 => Some(value.to_bits()),
            _ => None,
        })
    }

    /// An `i32`.
    #[track_caller]
    pub fn i32(&mut self, value: i32) -> Value {
        self.int(Type::I32, value.into())
    }

    /// A `float`.
    #[track_caller]
    pub fn f32(&mut self, value: f32) -> Value {
        self.float(Type::F32, value.into())
    }

    /// An `i1`.
    #[track_caller]
    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::BOOL, value.into())
    }

    /// A value that does not matter, such as an unused channel of an export.
    #[track_caller]
    pub fn undefined(&mut self, ty: Type) -> Value {
        self.step(|b| b.sized(ty).map(|ty| b.function.add(Op::Undef, ty, &[], Location::NONE)))
    }

    #[track_caller]
    fn splat(&mut self, ty: Type, bits: impl FnOnce(&ir::Types, ir::Type) -> Option<u64>) -> Value {
        self.step(|b| {
            let ty = b.sized(ty)?;
            let (types, scalar) = (&b.module.types, b.module.types.scalar(ty));
            let Some(bits) = bits(types, scalar) else {
                return mistake("the type has no such constant");
            };
            let lane = b.function.add_constant(scalar, bits);
            let lanes = || vec![lane; types.lanes(ty) as usize];
            Ok(if ty == scalar {
                lane
            } else {
                b.function.add(Op::Aggregate, ty, &lanes(), Location::NONE)
            })
        })
    }
}

/// Arithmetic, on scalars or lane by lane.
impl Builder {
    binary_operations! {
        /// The sum of integers.
        add = Add;
        /// The difference of integers.
        sub = Sub;
        /// The product of integers.
        mul = Mul;
        /// The quotient of unsigned integers.
        udiv = UDiv;
        /// The quotient of signed integers.
        sdiv = SDiv;
        /// The remainder of unsigned integers.
        urem = URem;
        /// The remainder of signed integers.
        srem = SRem;
        /// A shift to the left.
        shl = Shl;
        /// A shift to the right that brings in zeros.
        lshr = LShr;
        /// A shift to the right that copies the sign.
        ashr = AShr;
        /// Bitwise and.
        and = And;
        /// Bitwise or.
        or = Or;
        /// Bitwise exclusive or.
        xor = Xor;
        /// The sum of floats.
        fadd = FAdd;
        /// The difference of floats.
        fsub = FSub;
        /// The product of floats.
        fmul = FMul;
        /// The quotient of floats.
        fdiv = FDiv;
        /// The remainder of floats.
        frem = FRem;
    }

    casts! {
        /// To a narrower integer.
        trunc = Trunc;
        /// To a wider integer, with zeros.
        zext = ZExt;
        /// To a wider integer, with the sign.
        sext = SExt;
        /// To a narrower float.
        fptrunc = FpTrunc;
        /// To a wider float.
        fpext = FpExt;
        /// From a float to an unsigned integer.
        fptoui = FpToUi;
        /// From a float to a signed integer.
        fptosi = FpToSi;
        /// From an unsigned integer to a float.
        uitofp = UiToFp;
        /// From a signed integer to a float.
        sitofp = SiToFp;
        /// From a pointer to an integer.
        ptrtoint = PtrToInt;
        /// From an integer to a pointer.
        inttoptr = IntToPtr;
        /// The same bits as another type.
        bitcast = Bitcast;
        /// To a pointer into another space.
        addrspacecast = AddrSpaceCast;
    }

    /// A float with its sign flipped.
    #[track_caller]
    pub fn fneg(&mut self, value: Value) -> Value {
        self.like_operand(Op::FNeg, &[value], 0)
    }

    /// Compares integers, floats or pointers.
    #[track_caller]
    pub fn compare(&mut self, how: Compare, left: Value, right: Value) -> Value {
        self.step(|b| {
            let operands = b.values(&[left, right])?;
            let (types, ty) = (&mut b.module.types, b.function.ty(operands[0]));
            let (op, result) = (how.op(types.is_float(ty)), types.with_shape_of(ir::Type::I1, ty));
            b.emit(op, result, &operands)
        })
    }

    /// One of two values.
    #[track_caller]
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.like_operand(Op::Select, &[condition, if_true, if_false], 1)
    }

    #[track_caller]
    fn like_operand(&mut self, op: Op, operands: &[Value], model: usize) -> Value {
        self.step(|b| {
            b.values(operands)
                .and_then(|operands| b.emit(op, b.function.ty(operands[model]), &operands))
        })
    }

    #[track_caller]
    fn cast(&mut self, cast: CastOp, value: Value, ty: Type) -> Value {
        self.step(|b| b.sized(ty).and_then(|ty| b.emit(Op::Cast(cast), ty, &[b.value(value)?])))
    }
}

/// Vectors and intrinsics.
impl Builder {
    /// A vector of scalars of one type.
    #[track_caller]
    pub fn vector(&mut self, lanes: &[Value]) -> Value {
        self.step(|b| {
            let (lanes, types) = (b.values(lanes)?, &mut b.module.types);
            let fits = |ty: &ir::Type| {
                types.bits(*ty) != 0
                    && !types.is_vector(*ty)
                    && lanes.len() <= ir::Types::MAX_LANES as usize
            };
            let Some(scalar) = lanes.first().map(|&first| b.function.ty(first)).filter(fits) else {
                return mistake("a vector is made of 1 to 4096 scalars");
            };
            let ty = types.vector(scalar, lanes.len() as u32);
            b.assemble(ty, &lanes)
        })
    }

    /// A lane of a vector, or a member of the struct that an intrinsic gave.
    #[track_caller]
    pub fn extract(&mut self, whole: Value, index: u32) -> Value {
        self.step(|b| {
            let (whole, types) = (b.value(whole)?, &b.module.types);
            let Some(member) = types.member(b.function.ty(whole), index.into()) else {
                return mistake("this value has no such lane");
            };
            if types.is_aggregate(b.function.ty(whole)) {
                let access =
                    b.function.add_member_access(types, &[whole], &[index.into()], b.here())?;
                return b.place(access);
            }
            let index = b.function.add_constant(ir::Type::I32, index.into());
            b.emit(Op::ExtractElement, member.ty, &[whole, index])
        })
    }

    /// The lane of a vector that another value chooses.
    #[track_caller]
    pub fn extract_at(&mut self, vector: Value, index: Value) -> Value {
        self.step(|b| {
            let operands = b.values(&[vector, index])?;
            b.emit(Op::ExtractElement, b.module.types.scalar(b.function.ty(operands[0])), &operands)
        })
    }

    /// A vector with one lane replaced.
    #[track_caller]
    pub fn insert_at(&mut self, vector: Value, lane: Value, index: Value) -> Value {
        self.like_operand(Op::InsertElement, &[vector, lane, index], 0)
    }

    /// Calls an intrinsic, such as `llvm.amdgcn.image.sample.2d`. The types that end its name in
    /// the text can be left out.
    #[track_caller]
    pub fn intrinsic(&mut self, name: &str, result: Type, operands: &[Value]) -> Value {
        self.step(|b| b.ty(result).and_then(|result| b.call(name, result, operands)))
    }

    /// Calls an intrinsic that gives a struct, such as `llvm.uadd.with.overflow`.
    #[track_caller]
    pub fn intrinsic_with_results(
        &mut self,
        name: &str,
        results: &[Type],
        operands: &[Value],
    ) -> Value {
        self.step(|b| {
            let members = results.iter().map(|&ty| b.sized(ty)).collect::<Step<Vec<_>>>()?;
            let result = b.module.types.structure(&members, false);
            b.call(name, result, operands)
        })
    }

    fn call(&mut self, name: &str, result: ir::Type, operands: &[Value]) -> Step {
        let Some(resolved) = intrinsic::resolve(name) else {
            return mistake(&format!("the intrinsic `{name}` is not supported"));
        };
        let (operands, here) = (self.values(operands)?, self.here());
        match self.function.add_intrinsic(
            &self.module.types,
            resolved,
            result,
            &operands,
            [1; 2],
            here,
        )? {
            Some(call) => self.place(call),
            None => Ok(self.function.add(Op::Poison, ir::Type::VOID, &[], here)),
        }
    }
}
