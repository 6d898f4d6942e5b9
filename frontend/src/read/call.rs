//! Calls: of intrinsics, of functions and of inline assembly.

use cranelift_entity::EntityRef;

use super::attributes::CALL_CONVS;
use super::{Meaning, Parser, Result};
use crate::intrinsic::Resolved;
use crate::{
    AddressSpace, AsmId, Flags, FunctionId, InlineAsm, Location, Op, Param, Type, TypeKind, Value,
};

impl Parser<'_> {
    /// Goes on after `call`, or after `tail` and its kin.
    pub(super) fn call(&mut self, is_tail: bool, at: Location) -> Result<Option<Value>> {
        let mut flags = Flags::empty();
        if is_tail {
            self.text.expect_word("call")?;
            flags = self.flags();
        }
        self.text.keyword(&CALL_CONVS);
        self.parameter_attributes(&mut Param::new(Type::VOID))?;
        if self.text.eat_word("addrspace") {
            self.address_space()?;
        }
        let ty = self.ty()?;
        let first = self.tables.stack.len();
        let callee = self.callee()?;
        self.tables.sightings.is_particular |=
            !matches!(callee, Resolved::Op(_)) || callee.takes_names();
        let mut alignments = [1; 2];
        if let Resolved::Hint = callee {
            self.text.skip_brackets()?;
        } else {
            self.text.expect(b'(')?;
            self.list(b')', |parser| parser.argument(callee, first, &mut alignments))?;
        }
        self.call_attributes()?;
        let (types, operands) = (&self.module.types, &self.tables.stack[first..]);
        let call = self.function.add_intrinsic(types, callee, ty, operands, alignments, at)?;
        self.tables.stack.truncate(first);
        if let Some(call) = call {
            self.function[call].flags |= flags;
        }
        Ok(call)
    }

    fn callee(&mut self) -> Result<Resolved> {
        if self.text.peek() != b'@' {
            return self.other_callee().map(Resolved::Op);
        }
        let index = self.symbol()?;
        if let Meaning::Intrinsic(intrinsic) = self.tables.symbols.entries[index].meaning {
            return Ok(intrinsic);
        }
        self.note_symbol_use();
        Ok(Resolved::Op(Op::Call(FunctionId::new(index))))
    }

    fn other_callee(&mut self) -> Result<Op> {
        if !self.text.eat_word("asm") {
            let pointer = self.value(Type::pointer(AddressSpace::FLAT))?;
            self.tables.stack.push(pointer);
            return Ok(Op::CallIndirect);
        }
        let has_side_effects = self.text.eat_word("sideeffect");
        for ignored in ["alignstack", "inteldialect", "unwind"] {
            self.text.eat_word(ignored);
        }
        let text = self.text.string()?.into_owned();
        self.text.expect(b',')?;
        let constraints = self.text.string()?.into_owned();
        self.module.asms.push(InlineAsm { text, constraints, has_side_effects });
        Ok(Op::Asm(AsmId::new(self.module.asms.len() - 1)))
    }

    fn argument(
        &mut self,
        callee: Resolved,
        first: usize,
        alignments: &mut [u64; 2],
    ) -> Result<()> {
        let ty = self.ty()?;
        if !matches!(self.text.peek(), b'%' | b'0'..=b'9' | b'-') {
            if self.module.types.kind(ty) == TypeKind::Opaque {
                if callee.takes_names() {
                    return self.name_operand().map(|name| self.tables.stack.push(name));
                }
                // Metadata tells a constrained operation what mode to expect.
                return self.skip_metadata();
            }
            let mut param = Param::new(ty);
            self.parameter_attributes(&mut param)?;
            if let Some(slot) = alignments.get_mut(self.tables.stack.len() - first) {
                *slot = param.align.unwrap_or(1).into();
            }
        }
        self.value(ty).map(|value| self.tables.stack.push(value))
    }

    /// Skips attributes and operand bundles, which say nothing that rgcn needs.
    #[inline]
    fn call_attributes(&mut self) -> Result<()> {
        self.function_attributes(None)?;
        if !self.text.eat(b'[') {
            return Ok(());
        }
        self.list(b']', |parser| {
            parser.text.quoted()?;
            parser.text.skip_brackets()
        })
    }
}
