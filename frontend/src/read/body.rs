//! Blocks and instructions. Types are checked later, with the whole module.

use smallvec::SmallVec;

use super::constants::Site;
use super::cursor::name_length;
use super::forms::Forms;
use super::keywords::Keywords;
use super::locals::Local;
use super::{Parser, Result};
use crate::check::Doubt;
use crate::{
    BinaryOp, Block, CastOp, Diagnostic, Flags, FloatPredicate, IntPredicate, Location, Op, Type,
    Value,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Opcode {
    Binary(BinaryOp),
    Cast(CastOp),
    FNeg,
    Freeze,
    ICmp,
    FCmp,
    Select,
    Phi,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
    Gep,
    Alloca,
    Load,
    Store,
    AtomicRmw,
    CmpXchg,
    Fence,
    Call,
    Tail,
    Branch,
    Switch,
    Return,
    Unreachable,
    Unsupported,
}

pub(super) static OPCODES: Keywords<Opcode> = Keywords::new(&[
    ("fmul", Opcode::Binary(BinaryOp::FMul)),
    ("fadd", Opcode::Binary(BinaryOp::FAdd)),
    ("fsub", Opcode::Binary(BinaryOp::FSub)),
    ("add", Opcode::Binary(BinaryOp::Add)),
    ("call", Opcode::Call),
    ("sub", Opcode::Binary(BinaryOp::Sub)),
    ("mul", Opcode::Binary(BinaryOp::Mul)),
    ("and", Opcode::Binary(BinaryOp::And)),
    ("or", Opcode::Binary(BinaryOp::Or)),
    ("xor", Opcode::Binary(BinaryOp::Xor)),
    ("shl", Opcode::Binary(BinaryOp::Shl)),
    ("lshr", Opcode::Binary(BinaryOp::LShr)),
    ("ashr", Opcode::Binary(BinaryOp::AShr)),
    ("udiv", Opcode::Binary(BinaryOp::UDiv)),
    ("sdiv", Opcode::Binary(BinaryOp::SDiv)),
    ("urem", Opcode::Binary(BinaryOp::URem)),
    ("srem", Opcode::Binary(BinaryOp::SRem)),
    ("fdiv", Opcode::Binary(BinaryOp::FDiv)),
    ("frem", Opcode::Binary(BinaryOp::FRem)),
    ("bitcast", Opcode::Cast(CastOp::Bitcast)),
    ("trunc", Opcode::Cast(CastOp::Trunc)),
    ("zext", Opcode::Cast(CastOp::ZExt)),
    ("sext", Opcode::Cast(CastOp::SExt)),
    ("fptrunc", Opcode::Cast(CastOp::FpTrunc)),
    ("fpext", Opcode::Cast(CastOp::FpExt)),
    ("fptoui", Opcode::Cast(CastOp::FpToUi)),
    ("fptosi", Opcode::Cast(CastOp::FpToSi)),
    ("uitofp", Opcode::Cast(CastOp::UiToFp)),
    ("sitofp", Opcode::Cast(CastOp::SiToFp)),
    ("ptrtoint", Opcode::Cast(CastOp::PtrToInt)),
    ("inttoptr", Opcode::Cast(CastOp::IntToPtr)),
    ("addrspacecast", Opcode::Cast(CastOp::AddrSpaceCast)),
    ("ptrtoaddr", Opcode::Cast(CastOp::PtrToInt)),
    ("fneg", Opcode::FNeg),
    ("freeze", Opcode::Freeze),
    ("icmp", Opcode::ICmp),
    ("fcmp", Opcode::FCmp),
    ("select", Opcode::Select),
    ("phi", Opcode::Phi),
    ("extractelement", Opcode::ExtractElement),
    ("insertelement", Opcode::InsertElement),
    ("extractvalue", Opcode::ExtractValue),
    ("insertvalue", Opcode::InsertValue),
    ("alloca", Opcode::Alloca),
    ("load", Opcode::Load),
    ("store", Opcode::Store),
    ("atomicrmw", Opcode::AtomicRmw),
    ("cmpxchg", Opcode::CmpXchg),
    ("fence", Opcode::Fence),
    ("tail", Opcode::Tail),
    ("switch", Opcode::Switch),
    ("unreachable", Opcode::Unreachable),
    ("musttail", Opcode::Tail),
    ("notail", Opcode::Tail),
    ("shufflevector", Opcode::Shuffle),
    ("getelementptr", Opcode::Gep),
    ("br", Opcode::Branch),
    ("ret", Opcode::Return),
    ("invoke", Opcode::Unsupported),
    ("resume", Opcode::Unsupported),
    ("landingpad", Opcode::Unsupported),
    ("indirectbr", Opcode::Unsupported),
    ("callbr", Opcode::Unsupported),
    ("va_arg", Opcode::Unsupported),
]);

pub(super) static FLAGS: Keywords<Flags> = Keywords::new(&[
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("inbounds", Flags::INBOUNDS),
    ("disjoint", Flags::DISJOINT),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("reassoc", Flags::REASSOC),
    ("fast", Flags::FAST),
    ("exact", Flags::EXACT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
    ("volatile", Flags::VOLATILE),
    ("nusw", Flags::INBOUNDS),
    ("weak", Flags::empty()),
]);

pub(super) static INT_PREDICATES: Keywords<IntPredicate> = Keywords::new(&[
    ("eq", IntPredicate::Eq),
    ("ne", IntPredicate::Ne),
    ("ugt", IntPredicate::Ugt),
    ("uge", IntPredicate::Uge),
    ("ult", IntPredicate::Ult),
    ("ule", IntPredicate::Ule),
    ("sgt", IntPredicate::Sgt),
    ("sge", IntPredicate::Sge),
    ("slt", IntPredicate::Slt),
    ("sle", IntPredicate::Sle),
]);

pub(super) static FLOAT_PREDICATES: Keywords<FloatPredicate> = Keywords::new(&[
    ("false", FloatPredicate::False),
    ("oeq", FloatPredicate::Oeq),
    ("ogt", FloatPredicate::Ogt),
    ("oge", FloatPredicate::Oge),
    ("olt", FloatPredicate::Olt),
    ("ole", FloatPredicate::Ole),
    ("one", FloatPredicate::One),
    ("ord", FloatPredicate::Ord),
    ("uno", FloatPredicate::Uno),
    ("ueq", FloatPredicate::Ueq),
    ("ugt", FloatPredicate::Ugt),
    ("uge", FloatPredicate::Uge),
    ("ult", FloatPredicate::Ult),
    ("ule", FloatPredicate::Ule),
    ("une", FloatPredicate::Une),
    ("true", FloatPredicate::True),
]);

/// Whether `text` cannot be part of the statement before it.
#[inline(always)]
pub(super) fn starts_statement(text: &[u8]) -> bool {
    #[inline(never)]
    fn is_opcode_or_label(text: &[u8]) -> bool {
        OPCODES.find(text).is_some() || text.get(name_length(text)) == Some(&b':')
    }
    text.starts_with(b"%") || is_opcode_or_label(text)
}

impl Parser<'_> {
    /// From `{` to `}`.
    pub(super) fn body(&mut self, forms: &mut Forms) -> Result<()> {
        self.text.expect(b'{')?;
        self.site = Site::Instruction;
        self.tables.tokens = Default::default();
        loop {
            let block = self.block_start()?;
            while !(self.recall_statements(forms, block)? || self.statement(forms, block)?) {}
            while self.text.eat_word("uselistorder") {
                self.text.skip_line();
            }
            if self.text.eat(b'}') {
                self.site = Site::Global;
                return self.settle_locals();
            }
        }
    }

    fn block_start(&mut self) -> Result<Block> {
        let location = self.text.location();
        let mut local = self.tables.locals.unnamed();
        if self.text.peek() == b'"' || self.text.peek_at(self.text.name_length()) == b':' {
            local = self.local(0)?;
            self.text.expect(b':')?;
        }
        self.define_block(local, location)
    }

    /// Reads one instruction into `block`, and tells whether it was the terminator.
    #[inline(never)]
    fn statement(&mut self, forms: &mut Forms, block: Block) -> Result<bool> {
        let location = self.text.location();
        let mut name: Option<Local> = None;
        if self.text.peek() == b'%' {
            name = Some(self.local(1)?);
            self.text.expect(b'=')?;
        }
        let form_start = self.text.location();
        self.tables.sightings.clear();
        let Some(opcode) = self.text.keyword(&OPCODES) else {
            return self.debug_record().map(|()| false);
        };
        let flags = self.flags_of(opcode)?;
        let inst = self.instruction(opcode, location)?;
        let has_result = inst.is_some_and(|inst| self.function.ty(inst) != Type::VOID);
        if name.is_some() && !has_result {
            return Err(Diagnostic::new(location, "this instruction has no result to name"));
        }
        let Some(mut inst) = inst else {
            return self.attachments(None).map(|()| false);
        };
        self.function[inst].flags |= flags;
        if has_result {
            inst = self.define_value(name.unwrap_or(self.tables.locals.unnamed()), inst)?;
        }
        self.function.append(block, inst);
        if self.text.peek() == b',' {
            self.attachments(Some(inst))?;
        }
        self.tables.doubts.push(inst, Doubt::All);
        self.learn_form(forms, form_start, inst);
        Ok(matches!(opcode, Opcode::Branch | Opcode::Switch | Opcode::Return | Opcode::Unreachable))
    }

    #[cold]
    fn debug_record(&mut self) -> Result<()> {
        if self.text.rest.starts_with(b"#dbg_") {
            self.text.name_after_sigil()?;
            return self.text.skip_brackets();
        }
        if self.text.peek() == b'}' || self.text.peek_at(self.text.name_length()) == b':' {
            return Err(self.text.error("the block before this has no terminator"));
        }
        Err(self.text.expected("an instruction"))
    }

    pub(super) fn flags(&mut self) -> Flags {
        std::iter::from_fn(|| self.text.keyword(&FLAGS)).collect()
    }

    /// Passes take a flag on an operation for a promise, so one that has no meaning there is refused.
    pub(super) fn flags_of(&mut self, opcode: Opcode) -> Result<Flags> {
        let (start, flags) = (self.text, self.flags());
        match opcode {
            Opcode::Binary(op) if !op.allowed_flags().contains(flags) => {
                Err(start.error("this operation cannot have this flag"))
            }
            _ => Ok(flags),
        }
    }

    /// Adds the instruction as the last value. There is none for a hint.
    fn instruction(&mut self, opcode: Opcode, at: Location) -> Result<Option<Value>> {
        Ok(Some(match opcode {
            Opcode::Binary(op) => {
                let (ty, operands) = self.two_alike()?;
                self.function.add(Op::Binary(op), ty, &operands, at)
            }
            Opcode::Call | Opcode::Tail => return self.call(opcode == Opcode::Tail, at),
            Opcode::Cast(cast) => self.cast(cast, at)?,
            Opcode::FNeg => self.like_operand::<1>(Op::FNeg, 0, at)?,
            Opcode::Freeze => self.like_operand::<1>(Op::Freeze, 0, at)?,
            Opcode::Select => self.like_operand::<3>(Op::Select, 1, at)?,
            Opcode::InsertElement => self.like_operand::<3>(Op::InsertElement, 0, at)?,
            Opcode::ExtractElement => {
                let operands = self.operands::<2>()?;
                let ty = self.module.types.scalar(self.function.ty(operands[0]));
                self.function.add(Op::ExtractElement, ty, &operands, at)
            }
            Opcode::ICmp | Opcode::FCmp => {
                let op = self.predicate(opcode)?;
                let (ty, operands) = self.two_alike()?;
                let result = self.module.types.with_shape_of(Type::I1, ty);
                self.function.add(op, result, &operands, at)
            }
            Opcode::Phi => self.phi(at)?,
            Opcode::Shuffle => self.shuffle(at)?,
            Opcode::ExtractValue => self.member_access::<1>(at)?,
            Opcode::InsertValue => self.member_access::<2>(at)?,
            Opcode::Gep => self.gep(at)?,
            Opcode::Alloca => self.alloca(at)?,
            Opcode::Load => self.load(at)?,
            Opcode::Store => self.store(at)?,
            Opcode::AtomicRmw => self.atomic_rmw(at)?,
            Opcode::CmpXchg => self.compare_exchange(at)?,
            Opcode::Fence => self.fence(at)?,
            Opcode::Branch => self.branch(at)?,
            Opcode::Switch => self.switch(at)?,
            Opcode::Return => match self.ty()? {
                Type::VOID => self.function.add(Op::Return, Type::VOID, &[], at),
                ty => {
                    self.value(ty).map(|v| self.function.add(Op::Return, Type::VOID, &[v], at))?
                }
            },
            Opcode::Unreachable => self.function.add(Op::Unreachable, Type::VOID, &[], at),
            Opcode::Unsupported => {
                let message =
                    "exceptions, indirect branches and variable arguments are not supported";
                return Err(Diagnostic::new(at, message));
            }
        }))
    }

    /// `type a, b`
    fn two_alike(&mut self) -> Result<(Type, [Value; 2])> {
        let ty = self.ty()?;
        let left = self.value(ty)?;
        self.text.expect(b',')?;
        Ok((ty, [left, self.value(ty)?]))
    }

    /// `type a, type b, ...`
    #[inline]
    pub(super) fn operands<const N: usize>(&mut self) -> Result<[Value; N]> {
        let mut operands = [self.typed_value()?; N];
        for operand in &mut operands[1..] {
            self.text.expect(b',')?;
            *operand = self.typed_value()?;
        }
        Ok(operands)
    }

    pub(super) fn operation<const N: usize>(
        &mut self,
        op: Op,
        ty: Type,
        at: Location,
    ) -> Result<Value> {
        self.operands::<N>().map(|operands| self.function.add(op, ty, &operands, at))
    }

    /// An operation whose result has the type of the operand at `model`.
    fn like_operand<const N: usize>(
        &mut self,
        op: Op,
        model: usize,
        at: Location,
    ) -> Result<Value> {
        let operands = self.operands::<N>()?;
        Ok(self.function.add(op, self.function.ty(operands[model]), &operands, at))
    }

    pub(super) fn predicate(&mut self, opcode: Opcode) -> Result<Op> {
        let op = match opcode {
            Opcode::ICmp => self.text.keyword(&INT_PREDICATES).map(Op::ICmp),
            _ => self.text.keyword(&FLOAT_PREDICATES).map(Op::FCmp),
        };
        op.ok_or_else(|| self.text.expected("a predicate"))
    }

    pub(super) fn cast(&mut self, cast: CastOp, at: Location) -> Result<Value> {
        let value = self.typed_value()?;
        self.text.expect_word("to")?;
        let ty = self.ty()?;
        Ok(self.function.add(Op::Cast(cast), ty, &[value], at))
    }

    pub(super) fn shuffle(&mut self, at: Location) -> Result<Value> {
        let operands = self.operands()?;
        self.function.add_shuffle(&mut self.module.types, operands, at)
    }

    /// Takes a comma, unless metadata comes after it.
    #[inline]
    pub(super) fn more(&mut self) -> bool {
        let before = self.text.rest;
        let more = self.text.eat(b',') && self.text.peek() != b'!';
        if !more {
            self.text.rest = before;
        }
        more
    }

    fn member_access<const N: usize>(&mut self, at: Location) -> Result<Value> {
        let operands = self.operands::<N>()?;
        let mut path = SmallVec::<[u64; 4]>::new();
        while self.more() {
            path.push(self.text.unsigned()?);
        }
        self.function.add_member_access(&self.module.types, &operands, &path, at)
    }

    /// Adds an instruction whose operands are on the stack from `first`.
    pub(super) fn add_from_stack(&mut self, op: Op, ty: Type, first: usize, at: Location) -> Value {
        let value = self.function.add(op, ty, &self.tables.stack[first..], at);
        self.tables.stack.truncate(first);
        value
    }

    fn phi(&mut self, at: Location) -> Result<Value> {
        let ty = self.ty()?;
        let (first, first_block) = (self.tables.stack.len(), self.function.targets.len());
        self.site = Site::Phi;
        let mut more = self.text.peek() == b'[';
        while more {
            self.text.expect(b'[')?;
            let value = self.value(ty)?;
            self.tables.stack.push(value);
            self.text.expect(b',')?;
            let block = self.label()?;
            self.function.targets.push(block);
            self.text.expect(b']')?;
            more = self.more();
        }
        self.site = Site::Instruction;
        let phi = self.add_from_stack(Op::Phi, ty, first, at);
        self.function[phi].extra = first_block as u32;
        Ok(phi)
    }

    /// Reads `label %name` into the pool of targets.
    fn target(&mut self) -> Result<()> {
        self.text.expect_word("label")?;
        self.label().map(|block| self.function.targets.push(block))
    }

    fn branch(&mut self, at: Location) -> Result<Value> {
        let first_target = self.function.targets.len();
        let branch = if self.text.peek() == b'l' {
            self.function.add(Op::Jump, Type::VOID, &[], at)
        } else {
            let condition = self.typed_value()?;
            self.text.expect(b',')?;
            self.target()?;
            self.text.expect(b',')?;
            self.function.add(Op::Branch, Type::VOID, &[condition], at)
        };
        self.target()?;
        self.function[branch].extra = first_target as u32;
        Ok(branch)
    }

    fn switch(&mut self, at: Location) -> Result<Value> {
        let (first, first_target) = (self.tables.stack.len(), self.function.targets.len());
        let case = |parser: &mut Self| {
            let value = parser.typed_value()?;
            parser.tables.stack.push(value);
            parser.text.expect(b',')?;
            parser.target()
        };
        case(self)?;
        self.text.expect(b'[')?;
        while !self.text.eat(b']') {
            case(self)?;
        }
        let switch = self.add_from_stack(Op::Switch, Type::VOID, first, at);
        self.function[switch].extra = first_target as u32;
        Ok(switch)
    }
}
