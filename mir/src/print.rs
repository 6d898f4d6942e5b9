//! A function as text.

use std::fmt::{self, Display, Formatter};

use rgcn_isa::Mods;

use crate::{
    Bank, BlockId, Function, Inst, Kind, Lanes, Location, Opcode, Operand, OperandFlags, Order,
};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let list = |blocks: &[BlockId]| {
            blocks.iter().map(|id| format!("%{id}")).collect::<Vec<_>>().join(", ")
        };
        for (id, block) in &self.blocks {
            writeln!(f, "  {id}:{}", if block.wave_only { " ; wave-only" } else { "" })?;
            writeln!(
                f,
                "    successors: {} ; from {}",
                list(&block.wave.succs),
                list(&block.wave.preds)
            )?;
            if !block.wave_only {
                writeln!(
                    f,
                    "    ; lanes: to {}; from {}",
                    list(&block.lanes.succs),
                    list(&block.lanes.preds)
                )?;
            }
            for inst in &block.insts {
                writeln!(f, "    {}", self.display_inst(inst))?;
            }
        }
        Ok(())
    }
}

impl Function {
    pub fn display_inst(&self, inst: &Inst) -> impl Display {
        fmt::from_fn(move |f| {
            if inst.def_count > 0 {
                self.write_operands(f, self.defs(inst))?;
                f.write_str(" = ")?;
            }
            match inst.opcode {
                Opcode::Hardware(op) => write!(f, "{} ", op.name().to_uppercase())?,
                opcode => write!(f, "{} ", format!("{opcode:?}").to_uppercase())?,
            }
            self.write_operands(f, self.uses(inst))?;
            if inst.mods != Mods::None {
                write!(f, " ; {:?}", inst.mods)?;
            }
            if inst.lanes != Lanes::Any {
                write!(f, " ; {:?}", inst.lanes)?;
            }
            if inst.order != Order::FREE {
                write!(f, " ; r{:x} w{:x}", inst.order.reads.bits(), inst.order.writes.bits())?;
            }
            inst.flags.iter_names().try_for_each(|(name, _)| write!(f, " ; {name}"))
        })
    }

    fn write_operands(&self, f: &mut Formatter, operands: &[Operand]) -> fmt::Result {
        for (index, operand) in operands.iter().enumerate() {
            if operand.has(OperandFlags::JOINED) {
                f.write_str("_")?;
            } else {
                f.write_str(if index > 0 { ", " } else { "" })?;
                for (name, _) in (operand.flags - OperandFlags::LAST).iter_names() {
                    write!(f, "{} ", name.to_lowercase())?;
                }
            }
            match operand.kind() {
                Kind::Reg(reg) => write!(f, "{reg}{}", ["s", "v", "w"][self.banks[reg] as usize])?,
                Kind::Undef(bank) => {
                    write!(f, "undef{}", if bank == Bank::Scalar { "s" } else { "v" })?
                }
                Kind::Literal(bits) => write!(f, "{bits:#x}")?,
                Kind::Fixed(fixed) => match fixed.as_int() {
                    Some(value) => write!(f, "{value}")?,
                    None => write!(f, "${fixed:?}")?,
                },
                Kind::Reserved(which) => write!(f, "${which:?}")?,
                Kind::Symbol(symbol) => write!(f, "@{symbol}")?,
            }
            if operand.location != Location::NONE {
                write!(f, "({})", operand.location.0 % 256)?;
            }
        }
        Ok(())
    }
}
