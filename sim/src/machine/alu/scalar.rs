//! Scalar integer instructions: SOP1, SOP2, SOPC and the arithmetic of SOPK.

use rgcn_isa::{Inst, Operand, Type};

use super::integer::{self, IntegerFn};
use crate::machine::name::{Name, condition};
use crate::machine::step::source_type;
use crate::machine::wave::Wave;
use crate::model::bits::{mask, signed};
use crate::model::float::compare;

/// What an instruction leaves in SCC.
#[derive(Clone, Copy)]
enum Scc {
    Unchanged,
    NonZero,
    Carry,
    SignedOverflow,
    Compare(u8),
}

#[derive(Clone, Copy)]
enum Source {
    Operand(Operand, Type),
    Constant(i64),
}

/// How the `saveexec` and `wrexec` forms differ from the plain operation on `exec`.
#[derive(Clone, Copy, PartialEq)]
enum ExecForm {
    Plain,
    SaveOld,
    SaveNew,
}

pub struct Scalar {
    function: IntegerFn,
    sources: [Source; 3],
    bits: u32,
    is_signed: bool,
    scc: Scc,
    form: ExecForm,
}

fn scc_rule(name: Name, stem: &str) -> Scc {
    match stem {
        "add" | "sub" if name.is_signed() => Scc::SignedOverflow,
        "add" | "sub" | "addc" | "subb" => Scc::Carry,
        _ if stem.ends_with("_add") => Scc::Carry,
        "min" => Scc::Compare(crate::model::float::LESS),
        "max" => Scc::Compare(crate::model::float::GREATER),
        "mov" | "cmov" | "cselect" | "brev" | "ff0" | "ff1" | "flbit" | "sext" | "bitset0"
        | "bitset1" | "bfm" | "mul" | "mul_hi" | "bitreplicate" | "add_nc" | "sub_nc" => {
            Scc::Unchanged
        }
        _ if stem.starts_with("pack") => Scc::Unchanged,
        _ => Scc::NonZero,
    }
}

impl Scalar {
    pub fn new(inst: &Inst, name: Name) -> Option<Scalar> {
        let source = |index| match inst.src(index) {
            operand if operand.is_off() => Source::Constant(0),
            operand => Source::Operand(operand, source_type(inst.op, index)),
        };
        let wide = |operand: Operand| {
            Source::Operand(operand, if name.bits() == 64 { Type::B64 } else { Type::B32 })
        };
        let old = wide(inst.def(0));
        let immediate = u64::from(inst.mods.imm());
        let immediate = Source::Constant(if name.is_signed() {
            signed(immediate, 16)
        } else {
            immediate as i64
        });
        let (none, scc) = (Source::Constant(0), Source::Operand(Operand::SCC, Type::B32));

        let (stem, form) = match name.stem.rsplit_once('_') {
            Some((stem, "saveexec")) => (stem, ExecForm::SaveOld),
            Some((stem, "wrexec")) => (stem, ExecForm::SaveNew),
            _ => (name.stem, ExecForm::Plain),
        };
        let (stem, sources) = match stem {
            _ if form != ExecForm::Plain => (stem, [source(0), wide(Operand::EXEC_LO), none]),
            "movk" => ("mov", [immediate, none, none]),
            "cmovk" => ("cmov", [immediate, old, scc]),
            "addk" => ("add", [old, immediate, none]),
            "mulk" => ("mul", [old, immediate, none]),
            "cmov" => (stem, [source(0), old, scc]),
            "bitset0" | "bitset1" => (stem, [source(0), old, none]),
            "addc" | "subb" | "cselect" => (stem, [source(0), source(1), scc]),
            _ if stem.starts_with("cmpk_") => (stem, [source(0), immediate, none]),
            _ => (stem, [source(0), source(1), none]),
        };

        let (function, scc) = match stem.split_once('_') {
            Some(("cmp" | "cmpk", test)) => {
                (integer::lookup("", "mov")?, Scc::Compare(condition(test)?))
            }
            _ if stem == "bfe" => (integer::scalar_extract(name.is_signed()), Scc::NonZero),
            _ => (integer::lookup(name.whole, stem)?, scc_rule(name, stem)),
        };
        Some(Scalar {
            function,
            sources,
            bits: name.bits().max(32),
            is_signed: name.is_signed(),
            scc,
            form,
        })
    }

    pub fn execute(&self, inst: &Inst, wave: &mut Wave) {
        let [a, b, c] = self.sources.map(|source| match source {
            Source::Constant(value) => value,
            Source::Operand(operand, ty) => {
                let value = wave.scalar(operand, ty, inst.literal);
                let bits = super::operands::width(ty).max(32);
                if self.is_signed { signed(value, bits) } else { (value & mask(bits)) as i64 }
            }
        });
        let result = (self.function)(a, b, c, self.bits);

        match self.scc {
            Scc::Unchanged => {}
            Scc::NonZero => wave.set_scc(result as u64 & mask(self.bits) != 0),
            Scc::Carry => wave.set_scc(result >> 32 != 0),
            Scc::SignedOverflow => wave.set_scc(result != signed(result as u64, 32)),
            Scc::Compare(condition) => wave.set_scc(compare(condition, a, b)),
        }
        wave.set_scalar(
            inst.def(0),
            if self.form == ExecForm::SaveOld { b } else { result } as u64,
        );
        if self.form != ExecForm::Plain {
            wave.set_scalar(Operand::EXEC_LO.with_dwords(self.bits / 32), result as u64);
        }
    }
}
