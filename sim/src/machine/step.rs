//! A decoded instruction, with all that can be worked out about it before it runs.

use rgcn_isa::{Delivery, Form, Format, Generation, Inst, Op, Operand, Props, Target, Type};

use super::Problem;
use super::access::Access;
use super::alu::{CrossLane, Operands, Scalar, Vector};
use super::check;
use super::control::Control;
use super::name::Name;

pub enum Action {
    Scalar(Scalar),
    Vector(Box<Vector>),
    Dual(Box<[Vector; 2]>),
    CrossLane(CrossLane),
    Access(Access),
    Control(Control),
    /// A move whose source, destination or both are offset by m0.
    Relative {
        source: bool,
        destination: bool,
    },
}

pub struct Step {
    pub inst: Inst,
    pub offset: u32,
    pub size: u32,
    pub action: Action,
    /// The registers that it reads and writes, named or not. The `exec` that every vector
    /// instruction reads is left out, and so is SCC.
    pub reads: Vec<Operand>,
    pub writes: Vec<Operand>,
}

pub fn source_type(op: Op, index: usize) -> Type {
    op.uses().get(index).map_or(Type::B32, |slot| slot.ty)
}

pub fn result_type(op: Op) -> Type {
    op.defs().first().map_or(Type::B32, |slot| slot.ty)
}

pub fn fills_lds(inst: &Inst) -> bool {
    inst.mods.memory().delivery == Delivery::Lds
}

fn action(inst: &Inst, target: &Target) -> Option<Action> {
    let (op, mnemonic) = (inst.op, inst.op.name());
    let operands = |half: usize| Operands {
        result: inst.def(half),
        sources: [0, 1, 2].map(|i| inst.src(3 * half + i)),
    };
    let vector = |op, half| Vector::new(inst, op, operands(half), target);

    if let Form::Dual(second) = inst.form {
        return Some(Action::Dual(Box::new([vector(op, 0)?, vector(second, 1)?])));
    }
    if let Some(control) = Control::new(inst) {
        return Some(Action::Control(control));
    }
    if let Some(cross_lane) = CrossLane::new(inst, target) {
        return Some(Action::CrossLane(cross_lane));
    }
    let name = Name::new(mnemonic.get(2..)?);
    Some(match op.format() {
        _ if name.stem == "movrels" => Action::Relative { source: true, destination: false },
        _ if name.stem == "movreld" => Action::Relative { source: false, destination: true },
        _ if name.stem == "movrelsd" => Action::Relative { source: true, destination: true },
        Format::Vintrp | Format::Vinterp => Action::Access(Access::new(inst, target)?),
        _ if op.is_salu() && !name.is_float() => Action::Scalar(Scalar::new(inst, name)?),
        _ if op.is_salu() || op.is_valu() => Action::Vector(Box::new(vector(op, 0)?)),
        _ => Action::Access(Access::new(inst, target)?),
    })
}

impl Step {
    pub fn new(inst: Inst, offset: u32, size: u32, target: &Target) -> Result<Step, Problem> {
        let op = inst.op;
        let registers = |operands: &[Operand]| -> Vec<Operand> {
            operands
                .iter()
                .copied()
                .filter(|operand| operand.is_vgpr() || operand.is_scalar_register())
                .collect()
        };
        let (mut reads, mut writes) = (registers(inst.uses()), registers(inst.defs()));

        if op.is(Props::MERGES) && (op.is_salu() || op.is_valu()) && op != Op::VWritelaneB32 {
            reads.extend(writes.first());
        }
        if matches!(op, Op::VSwapB32 | Op::VSwapB16) {
            writes.push(inst.src(0));
        }
        let lds_reads_m0 = op.is_ds() && (inst.mods.ds().gds || !target.since(Generation::Gfx9));
        let implicit_reads = [
            (op.is(Props::READS_M0) || lds_reads_m0 || fills_lds(&inst), Operand::M0),
            (op.is(Props::READS_VCC), target.vcc()),
            (op.is(Props::READS_EXEC), target.exec()),
        ];
        let implicit_writes =
            [(op.is(Props::WRITES_M0), Operand::M0), (op.is(Props::WRITES_EXEC), target.exec())];
        reads.extend(implicit_reads.iter().filter(|read| read.0).map(|read| read.1));
        writes.extend(implicit_writes.iter().filter(|write| write.0).map(|write| write.1));

        check::operands(&inst, target)?;
        let action = action(&inst, target).ok_or(Problem::Unsupported)?;
        Ok(Step { inst, offset, size, action, reads, writes })
    }

    pub fn op(&self) -> Op {
        self.inst.op
    }

    pub fn read_registers(&self) -> impl Iterator<Item = usize> {
        self.reads.iter().flat_map(|operand| operand.indices())
    }

    pub fn written_registers(&self) -> impl Iterator<Item = usize> {
        self.writes.iter().flat_map(|operand| operand.indices())
    }

    pub fn writes_exec(&self) -> bool {
        self.writes.iter().any(|operand| operand.overlaps(Operand::EXEC))
    }

    /// This instruction with m0 added to the register numbers of the operands in `selection`: one
    /// bit for each source, and bit 3 for the result. `None` if that leads past `limit`.
    pub fn indexed(&self, op: Op, selection: u8, index: u32, limit: Operand) -> Option<Inst> {
        let mut inst = self.inst;
        let shift = |operand: &mut Operand, bit: usize| {
            if selection >> bit & 1 != 0
                && operand.is_vgpr() == limit.is_vgpr()
                && operand.is_register()
            {
                let first = operand
                    .index()
                    .checked_add(index)
                    .filter(|&first| first < limit.indices().end as u32)?;
                *operand = Operand::at(first, operand.dwords());
            }
            Some(())
        };
        inst.op = op;
        inst.uses_mut()
            .iter_mut()
            .enumerate()
            .try_for_each(|(bit, operand)| shift(operand, bit))?;
        inst.defs_mut().first_mut().map_or(Some(()), |operand| shift(operand, 3))?;
        Some(inst)
    }
}
