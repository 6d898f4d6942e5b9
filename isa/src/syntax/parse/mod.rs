//! Parsing one instruction: its mnemonic, then a list of arguments, which its format makes sense of.

mod arguments;
mod immediates;
mod memory;
mod modifiers;
mod sources;
mod vector;

use std::ops::Range;

use self::arguments::{Argument, Kind};
use self::modifiers::{Key, Modifiers};
use super::cursor::{Cursor, Parsed, SyntaxError};
use super::expression::Symbols;
use crate::op::ops_named;
use crate::processor::closest;
use crate::{Encoded, Format, Generation, Illegal, Inst, Mods, Op, Operand, Props, Target};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub inst: Inst,
    pub encoded: Encoded,
    /// The expression for the literal or the branch target, if its value is not known yet. Zero stands in for it.
    pub unresolved: Option<Range<usize>>,
    /// Something that LLVM accepts, but encodes as other than what was written.
    pub warning: Option<SyntaxError>,
}

/// The instruction that `text` holds, which is known to be legal on the target.
pub fn parse_instruction(
    text: &str,
    target: &Target,
    symbols: &mut dyn Symbols,
) -> Result<Statement, SyntaxError> {
    let mut parser = Parser {
        cursor: Cursor::new(text),
        target,
        symbols,
        mnemonic: 0..0,
        op: Op::SNop,
        warning: None,
        arguments: Vec::with_capacity(8),
        next: 0,
        modifiers: Modifiers::default(),
        literal: None,
        unresolved: None,
    };
    parser.statement()
}

/// The encoding that a mnemonic's suffix asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Suffix {
    None,
    E32,
    E64,
    Sdwa,
    Dpp,
    E64Dpp,
}

const SUFFIXES: [(&str, Suffix); 5] = [
    ("_e32", Suffix::E32),
    ("_e64", Suffix::E64),
    ("_sdwa", Suffix::Sdwa),
    ("_e64_dpp", Suffix::E64Dpp),
    ("_dpp", Suffix::Dpp),
];

/// Parts of names that LLVM also accepts, and what they stand for.
const ALIASES: &[(&str, &str)] = &[
    ("_tru_", "_t_"),
    ("ds_subrev_", "ds_rsub_"),
    ("_num_flt", "_flt"),
    ("_csub_u32", "_csub"),
    ("v_mul_lo_i32", "v_mul_lo_u32"),
    ("s_add_u64", "s_add_nc_u64"),
    ("s_sub_u64", "s_sub_nc_u64"),
    ("v_add3_nc_u32", "v_add3_u32"),
    ("v_xor_add_u32", "v_xad_u32"),
    ("v_interp_p2_new_f32", "v_interp_p2_f32"),
    ("v_dot4_i32_i8", "v_dot4_i32_iu8"),
    ("v_dot8_i32_i4", "v_dot8_i32_iu4"),
];

/// The operation that has this name on the target, or had it most recently.
fn op_named(name: &str, accepts: impl Fn(Op) -> bool, target: &Target) -> Option<Op> {
    let earlier = &Generation::ALL[..=target.generation() as usize];
    let recency = |op: Op| earlier.iter().rposition(|&generation| op.name_in(generation) == name);
    ops_named(name)
        .filter(|&op| accepts(op) && (recency(op).is_some() || op.name() == name))
        .max_by_key(|&op| recency(op))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    target: &'a Target,
    symbols: &'a mut dyn Symbols,
    mnemonic: Range<usize>,
    op: Op,
    warning: Option<SyntaxError>,
    arguments: Vec<Argument>,
    /// The first argument that is not yet an operand.
    next: usize,
    modifiers: Modifiers,
    literal: Option<u32>,
    unresolved: Option<Range<usize>>,
}

impl Parser<'_> {
    fn statement(&mut self) -> Parsed<Statement> {
        if self.cursor.rest().starts_with("v_dual_") {
            let inst = self.dual()?;
            return self.finish(inst);
        }
        let (op, suffix) = self.mnemonic()?;
        self.op = op;
        if op.is_salu() {
            let inst = self.scalar_alu(op)?;
            return self.finish(inst);
        }
        let export_target = if op == Op::Exp { self.export_target()? } else { 0 };
        self.read_arguments()?;
        let inst = match op.format() {
            Format::Smem => self.scalar_memory(op),
            Format::Vintrp => self.interpolation(op, suffix),
            Format::Ldsdir => self.lds_direct(op),
            Format::Ds => self.ds(op),
            Format::Buffer | Format::Tbuffer => self.buffer(op),
            Format::Flat | Format::Global | Format::Scratch => self.flat(op),
            Format::Image => self.image(op),
            Format::Export => self.export(export_target),
            _ => return self.vector_alu(op, suffix),
        }?;
        self.finish(inst)
    }

    fn mnemonic(&mut self) -> Parsed<(Op, Suffix)> {
        let (start, word) = (self.cursor.position(), self.cursor.word());
        self.mnemonic = self.cursor.span_from(start);
        let lower =
            word.bytes().any(|byte| byte.is_ascii_uppercase()).then(|| word.to_ascii_lowercase());
        let word = lower.as_deref().unwrap_or(word);
        let split =
            SUFFIXES.iter().find_map(|&(text, suffix)| Some((word.strip_suffix(text)?, suffix)));
        let (name, suffix) = split.unwrap_or((word, Suffix::None));
        let target = self.target;
        let find = |name: &str| op_named(name, |op| target.has(op), target);
        let by_alias = || {
            ALIASES
                .iter()
                .filter(|(alias, _)| name.contains(alias))
                .find_map(|(alias, real)| find(&name.replace(alias, real)))
        };
        match find(name).or_else(by_alias) {
            // LLVM lets gfx6 and gfx7 use the later names of the carry operations for their long encoding only.
            Some(op)
                if suffix == Suffix::None
                    && op.defs().len() == 2
                    && !target.since(Generation::Gfx8)
                    && op.name_in(target.generation()) != name =>
            {
                Ok((op, Suffix::E64))
            }
            Some(op) if op.is_valu() || matches!(suffix, Suffix::None | Suffix::E32) => {
                Ok((op, suffix))
            }
            Some(_) => Err(self.fault("this instruction has no such encoding")),
            None if ops_named(name).next().is_some() => {
                Err(self.fault("instruction not supported on this GPU"))
            }
            None => {
                let known = Op::ALL
                    .iter()
                    .filter(|&&op| target.has(op))
                    .map(|op| op.name_in(target.generation()));
                let hint = closest(name, known)
                    .map(|near| format!(", did you mean: {near}?"))
                    .unwrap_or_default();
                Err(SyntaxError::new(self.mnemonic.clone(), format!("invalid instruction{hint}")))
            }
        }
    }

    /// An error about the instruction as a whole.
    fn fault(&self, message: &'static str) -> SyntaxError {
        SyntaxError::new(self.mnemonic.clone(), message)
    }

    fn expect_no_more_operands(&self) -> Parsed<()> {
        match self.arguments.get(self.next) {
            Some(extra) => Err(extra.error("invalid operand for instruction")),
            None => Ok(()),
        }
    }

    /// Checks that everything written was used, and that the result is legal.
    fn finish(&mut self, mut inst: Inst) -> Parsed<Statement> {
        self.cursor.expect_end()?;
        self.expect_no_more_operands()?;
        self.modifiers.expect_all_taken()?;
        inst.literal = self.literal.unwrap_or(0);
        let encoded = inst.encoded(self.target).map_err(|illegal| self.locate(illegal))?;
        Ok(Statement {
            inst,
            encoded,
            unresolved: self.unresolved.clone(),
            warning: self.warning.take(),
        })
    }

    fn locate(&self, illegal: Illegal) -> SyntaxError {
        let argument = self
            .arguments
            .iter()
            .rfind(|argument| argument.became == illegal.operand && !illegal.operand.is_off());
        let modifier =
            illegal.reason.contains("offset").then(|| self.modifiers.span(Key::Offset)).flatten();
        let span = argument.map(|argument| argument.span.clone()).or(modifier);
        SyntaxError::new(span.unwrap_or(self.mnemonic.clone()), illegal.reason)
    }

    /// Reads its operands one by one, as an immediate has a syntax of its own.
    fn scalar_alu(&mut self, op: Op) -> Parsed<Inst> {
        let mut inst = Inst::bare(op, Mods::None);
        let is_immediate_first = matches!(op, Op::SSetregB32 | Op::SSetregImm32B32);
        if is_immediate_first {
            inst.mods = Mods::Imm(self.immediate(op)?);
        }
        for _ in 0..op.defs().len() + op.uses().len() {
            self.cursor.eat(",");
            self.read_argument()?;
        }
        for _ in op.defs() {
            inst.push_def(self.register()?);
        }
        for &slot in op.uses() {
            inst.push_use(self.plain_source(slot)?);
        }
        let has_immediate =
            op.is(Props::IMM | Props::BRANCH) || (op == Op::SEndpgm && !self.cursor.is_done());
        if has_immediate && !is_immediate_first {
            self.cursor.eat(",");
            inst.mods = Mods::Imm(self.immediate(op)?);
        }
        Ok(inst)
    }

    /// Takes the next argument.
    fn take(&mut self) -> Parsed<Argument> {
        let end = self.cursor.position();
        let argument = self.arguments.get(self.next).cloned();
        self.next += 1;
        argument.ok_or_else(|| SyntaxError::new(end..end, "too few operands for instruction"))
    }

    fn remaining(&self) -> usize {
        self.arguments.len().saturating_sub(self.next)
    }

    /// Takes a register, or `off`.
    fn register(&mut self) -> Parsed<Operand> {
        let argument = self.take()?;
        match argument.kind {
            Kind::Register(register) if !argument.is_modified() && argument.half.is_none() => {
                Ok(register)
            }
            _ => Err(argument.error("expected a register")),
        }
    }
}
