//! Lines as hardware operations, whose operands are in rgcn's order but still tokens.

use super::layout::{Field, Shape, fields, implies_vcc};
use super::line::{Line, Term, Token};
use super::{Read, error};
use rgcn_isa::{self as isa, Delivery, Form, Format, Mods, Op, Props, Target, Type};

use super::modifier::Modifier;
use super::opcode::{ADDRESSINGS, base_name, named_mods, split_name};

pub struct Operation {
    pub op: Op,
    pub form: Form,
    pub mods: Mods,
    pub results: Vec<Token>,
    /// One past the operation's own is the old value of its result.
    pub sources: Vec<Token>,
    pub branch_target: Option<u32>,
}

impl Operation {
    /// Nothing if the line is not a hardware instruction.
    pub fn read(line: &Line, target: &Target) -> Read<Option<Self>> {
        // LLVM names a flat load to LDS by a word in the middle.
        let name = line
            .opcode
            .to_lowercase()
            .replace("atomic_max_f64", "atomic_fmax_x2")
            .replace("atomic_min_f64", "atomic_fmin_x2");
        let name =
            if name.contains("_load_lds_") { name.replace("_lds_", "_") + "_lds" } else { name };
        let Some((op, suffixes)) = split_name(&name) else { return Ok(None) };
        let has = |suffix: &str| suffixes.contains(&suffix);

        let is_register =
            |token: &&Token| matches!(token.term, Term::Physical(_) | Term::Virtual { .. });
        let registers = line.operands.iter().take_while(is_register).count();
        let other_registers = 1
            + usize::from(op.is(Props::SAMPLES))
            + usize::from(op.is(Props::STORES | Props::ATOMIC));
        let lacks_vector_address = has("st")
            || (has("saddr") && op.format() == Format::Scratch)
            || !op.has_vector_address();
        let shape = Shape {
            has_result: !line.results.is_empty(),
            vector_addresses: match op.format() {
                Format::Image => registers.saturating_sub(other_registers).clamp(1, 13),
                _ => usize::from(!lacks_vector_address),
            },
            has_scalar_address: has("saddr") || has("svs") || has("sgpr"),
            has_immediate: has("imm"),
        };
        let is_short = !op.has_e64()
            || (!has("e64") && (has("e32") || has("sdwa") || has("dpp") || has("dpp8")));
        let form = if is_short { Form::Native } else { Form::E64 };
        let mut operation = Self {
            op,
            form,
            mods: named_mods(op, has),
            results: line.results.clone(),
            sources: Vec::new(),
            branch_target: None,
        };
        operation.take_operands(line, shape, target)?;
        operation.add_implied_masks(target);
        Ok(Some(operation))
    }

    fn take_operands(&mut self, line: &Line, shape: Shape, target: &Target) -> Read<()> {
        let op = self.op;
        let mut tokens = line.operands.iter();
        let mut fields = fields(op, self.form, self.mods, shape, target);
        // LLVM gives some integer and 8-bit operations no source modifiers where rgcn allows for them.
        let is_signs = |field: &Field| matches!(field, Field::Modifier(Modifier::Signs(_)));
        let starts_with_signs =
            matches!(line.operands.first(), Some(Token { term: Term::Number(_), .. }));
        if fields.first().is_some_and(is_signs) && !starts_with_signs {
            fields.retain(|field| !is_signs(field));
        }
        for field in fields {
            match (field, tokens.next()) {
                (Field::Source(index), Some(token)) => {
                    let is_overwritten = if op.is_vmem() {
                        index == 0
                    } else {
                        op.is(Props::ACCUMULATES) && index + 1 == op.uses().len()
                    };
                    self.set_source(
                        index,
                        Token {
                            is_tied: token.is_tied
                                || (is_overwritten && shape.has_result && !op.is(Props::ATOMIC)),
                            ..token.clone()
                        },
                    );
                }
                (Field::Source(_), None) => {
                    return Err(error(line.offset, format!("{} needs more operands", line.opcode)));
                }
                (Field::Old, Some(token)) if !matches!(token.term, Term::Number(_)) => {
                    self.set_source(op.uses().len(), Token { is_tied: true, ..token.clone() });
                }
                (Field::Modifier(modifier), Some(Token { term: Term::Number(number), .. })) => {
                    modifier.set(op, &mut self.mods, *number)
                }
                (
                    Field::Modifier(Modifier::Immediate),
                    Some(Token { term: Term::Block(number), .. }),
                ) => self.branch_target = Some(*number),
                (Field::Modifier(modifier), Some(token))
                    if modifier != Modifier::Zero && !op.is_valu() =>
                {
                    return Err(error(
                        line.offset,
                        format!("expected a number instead of '{token}'"),
                    ));
                }
                _ => {}
            }
        }

        if op.is(Props::ATOMIC) && op.is_vmem() && shape.has_result {
            let is_in_place = matches!(op.format(), Format::Buffer | Format::Image);
            self.sources[0].is_tied |= is_in_place;
        }
        if op.format() == Format::Export && self.mods.export().compressed {
            self.sources.truncate(2);
        }
        Ok(())
    }

    fn set_source(&mut self, index: usize, token: Token) {
        if self.sources.len() <= index {
            self.sources.resize(index + 1, isa::Operand::OFF.into());
        }
        self.sources[index] = token;
    }

    fn add_implied_masks(&mut self, target: &Target) {
        if !implies_vcc(self.op, self.form) {
            return;
        }
        let lacks_mask =
            self.op.defs().get(self.results.len()).is_some_and(|slot| slot.ty == Type::Mask);
        if lacks_mask && self.op.has_result(target) {
            self.results.push(target.vcc().into());
        }
        if let Some(index) = self.op.uses().iter().position(|slot| slot.ty == Type::Mask) {
            self.set_source(index, target.vcc().into());
        }
    }

    fn source(&self, index: usize) -> Option<&Token> {
        self.sources.get(index).filter(|token| !token.is_off())
    }

    fn shape(&self) -> Shape {
        let is_scalar = self.op.is_smem();
        Shape {
            has_result: !self.results.is_empty(),
            vector_addresses: match self.op.format() {
                Format::Image => self.sources.len().saturating_sub(3),
                _ => usize::from(self.source(1).is_some()),
            },
            has_scalar_address: self.source(if is_scalar { 1 } else { 2 }).is_some(),
            has_immediate: self.mods.memory().offset != 0,
        }
    }

    fn name(&self, shape: Shape, target: &Target) -> String {
        let op = self.op;
        let (memory, export) = (self.mods.memory(), self.mods.export());
        let is_buffer =
            matches!(op.format(), Format::Buffer | Format::Tbuffer) && op.accesses_memory();
        let is_scratch = op.format() == Format::Scratch;
        let is_scalar_access = op.is_smem() && op.accesses_memory();
        let (vector, scalar) = (shape.vector_addresses > 0, shape.has_scalar_address);
        let suffixes = [
            (self.form == Form::E64, "e64"),
            (
                implies_vcc(op, self.form)
                    && !self.mods.is_dpp()
                    && !matches!(self.mods, Mods::Sdwa(..)),
                "e32",
            ),
            (matches!(self.mods, Mods::Sdwa(..)), "sdwa"),
            (matches!(self.mods, Mods::Dpp(..)), "dpp"),
            (matches!(self.mods, Mods::Dpp8(..)), "dpp8"),
            (memory.delivery == Delivery::Lds, "LDS"),
            (memory.delivery == Delivery::Tfe, "TFE"),
            (is_buffer, &ADDRESSINGS[memory.addressing as usize].to_uppercase()),
            (scalar && (op.format() == Format::Global || (is_scratch && !vector)), "SADDR"),
            (is_scratch && scalar && vector, "SVS"),
            (is_scratch && !scalar && !vector, "ST"),
            (is_scalar_access && scalar, "SGPR"),
            (is_scalar_access && (!scalar || shape.has_immediate), "IMM"),
            (
                op.is(Props::ATOMIC)
                    && shape.has_result
                    && op.is_vmem()
                    && op.format() != Format::Image,
                "RTN",
            ),
            (op.format() == Format::Image && shape.vector_addresses > 1, "nsa"),
            (export.row, "ROW"),
            (export.done, "DONE"),
        ];
        let suffixes = suffixes.iter().filter(|(applies, _)| *applies);
        let base = if op.format() == Format::Ldsdir {
            op.name_in(target.generation())
        } else {
            base_name(op)
        };
        suffixes.fold(base.to_uppercase(), |name, (_, suffix)| name + "_" + suffix)
    }

    pub fn write(mut self, target: &Target) -> Line {
        let (op, shape) = (self.op, self.shape());
        let mut line = Line::new(Vec::new(), &self.name(shape, target), Vec::new());
        let mut unlisted = vec![true; self.sources.len()];
        for field in fields(op, self.form, self.mods, shape, target) {
            let index = match field {
                Field::Source(index) => index,
                Field::Old => op.uses().len(),
                Field::Modifier(modifier) => {
                    let block = self
                        .branch_target
                        .filter(|_| modifier == Modifier::Immediate)
                        .map(Term::Block);
                    line.operands
                        .push(block.unwrap_or(Term::Number(modifier.get(op, self.mods))).into());
                    continue;
                }
            };
            unlisted.iter_mut().skip(index).take(1).for_each(|unlisted| *unlisted = false);
            line.operands
                .push(self.sources.get(index).cloned().unwrap_or(isa::Operand::OFF.into()));
        }

        if implies_vcc(op, self.form)
            && op
                .defs()
                .get(self.results.len().wrapping_sub(1))
                .is_some_and(|slot| slot.ty == Type::Mask)
        {
            line.implicit_results.extend(self.results.pop());
        }
        let unlisted = self
            .sources
            .iter()
            .zip(unlisted)
            .filter(|(token, unlisted)| *unlisted && !token.is_off());
        line.implicit_operands.extend(unlisted.map(|(token, _)| token.clone()));
        self.add_implicit_state(&mut line, target);
        line.results = self.results;
        line
    }

    fn add_implicit_state(&self, line: &mut Line, target: &Target) {
        let op = self.op;
        let written = [
            (op.is(Props::WRITES_EXEC), isa::Operand::EXEC),
            (op.is(Props::WRITES_SCC), isa::Operand::SCC),
        ];
        line.implicit_results.extend(
            written.into_iter().filter(|&(applies, _)| applies).map(|(_, state)| state.into()),
        );

        let is_float =
            op.is_valu() && op.defs().iter().chain(op.uses()).any(|slot| slot.ty.is_float());
        let read = [
            (op.is(Props::READS_SCC), isa::Operand::SCC.into()),
            (is_float, Term::Other("$mode".into()).into()),
            (op.reads_m0(self.mods, target), isa::Operand::M0.into()),
            (op.reads_exec(), Token::from(isa::Operand::EXEC)),
        ];
        line.implicit_operands
            .extend(read.into_iter().filter(|(applies, _)| *applies).map(|(_, state)| state));
    }
}
