//! What the scheduler needs to know of an instruction besides its registers.

use rgcn_isa::{self as isa, Addressing, Delivery, Format, Generation, Op, Props, Target};
use rgcn_mir::{Function, Inst, InstFlags, Kind, Lanes, Opcode, Operand, OperandFlags, Spaces};

/// What an instruction waits in before its results can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Alu,
    ScalarMemory,
    Lds,
    VectorMemory,
}

/// What orders instructions besides their registers: [`Spaces`], and these.
pub const M0: u8 = 1 << 5;
/// Helper lanes stay on until the last instruction that needs them, so a store that moved above
/// one would need a switch of its own.
pub const HELPERS: u8 = 1 << 6;
pub const RESOURCES: usize = 7;

/// Times are typical cycles for a wave that has its SIMD to itself.
#[derive(Clone, Copy)]
pub struct Conduct {
    pub cost: u16,
    pub latency: u16,
    pub unit: Unit,
    /// The resources that it reads and writes.
    pub reads: u8,
    pub writes: u8,
    /// Whether nothing may cross it.
    pub is_wall: bool,
    /// Whether it is an image instruction whose addresses must be adjacent.
    pub has_address_tuple: bool,
}

impl Conduct {
    #[inline(always)]
    pub fn of(function: &Function, inst: &Inst) -> Self {
        const HELPER_ACCESS: [(u8, u8); 6] = {
            let mut accesses = [(0, 0); 6];
            accesses[Lanes::Quad as usize].0 = HELPERS;
            accesses[Lanes::QuadOperands as usize].0 = HELPERS;
            accesses[Lanes::Exact as usize].1 = HELPERS;
            accesses
        };
        let target = &function.target;
        let (reads, writes) = HELPER_ACCESS[inst.lanes as usize];
        let mut conduct = Self {
            cost: if target.since(Generation::Gfx10) { 1 } else { 4 },
            latency: 0,
            unit: Unit::Alu,
            has_address_tuple: false,
            reads: inst.order.reads.bits() | reads,
            writes: inst.order.writes.bits() | writes,
            is_wall: inst.order.writes.contains(Spaces::STATE),
        };
        match inst.opcode {
            Opcode::Hardware(op) if op.is_valu() => {
                conduct.add_vector_alu(op, target);
                if op.is(Props::IGNORES_EXEC) && names_m0(function, inst) {
                    conduct.reads |= M0;
                }
                conduct
            }
            _ => conduct.with_other(inst, function),
        }
    }

    #[inline(always)]
    fn add_vector_alu(&mut self, op: Op, target: &Target) {
        if target.since(Generation::Gfx10) {
            (self.cost, self.latency) = (target.mask_dwords() as u16, 4);
        }
        if op.is_quarter_rate() {
            self.cost *= 4;
        }
        // A reader that comes within six instructions has to wait for all results.
        if op.is(Props::TRANS) && target.generation() == Generation::Gfx11 {
            self.latency = 10 * target.mask_dwords() as u16;
        }
        if op.is(Props::READS_M0) {
            self.reads |= M0;
        }
        self.is_wall |= op.is(Props::WRITES_EXEC);
    }

    #[inline(never)]
    fn with_other(mut self, inst: &Inst, function: &Function) -> Self {
        match inst.opcode {
            Opcode::Hardware(op) => self.add_other(op, inst, function),
            Opcode::Copy => {}
            Opcode::Assembly(_) => self.writes |= M0,
            _ => self.is_wall = true,
        }
        if names_m0(function, inst) {
            self.reads |= M0;
        }
        self
    }

    fn add_other(&mut self, op: Op, inst: &Inst, function: &Function) {
        self.is_wall |= op.is(Props::BRANCH | Props::JUMPS | Props::WRITES_EXEC);
        self.has_address_tuple = op.format() == Format::Image
            && function.uses(inst).last().is_some_and(|last| last.has(OperandFlags::JOINED));
        if op.reads_m0(inst.mods, &function.target) {
            self.reads |= M0;
        }
        if op.is(Props::WRITES_M0) {
            self.writes |= M0;
        }
        match function.defs(inst).first().map(|def| def.kind()) {
            None => {}
            Some(Kind::Fixed(isa::Operand::M0)) => self.writes |= M0,
            Some(Kind::Fixed(fixed)) => self.is_wall |= fixed.is_register(),
            Some(Kind::Reserved(_)) => self.is_wall = true,
            Some(_) if op.is_salu() => self.latency = function.target.has_delay_alu().into(),
            Some(_) if op.is_vmem() => (self.unit, self.latency) = (Unit::VectorMemory, 320),
            Some(_) if op.is_smem() => (self.unit, self.latency) = (Unit::ScalarMemory, 60),
            Some(_) => (self.unit, self.latency) = (Unit::Lds, 40),
        }
    }

    /// The conduct of two instructions that stay together.
    pub fn and(self, other: Self) -> Self {
        let slower = if self.latency >= other.latency { self } else { other };
        Self {
            cost: self.cost.saturating_add(other.cost),
            reads: self.reads | other.reads,
            writes: self.writes | other.writes,
            is_wall: self.is_wall || other.is_wall,
            ..slower
        }
    }
}

fn names_m0(function: &Function, inst: &Inst) -> bool {
    let m0 = Operand::fixed(isa::Operand::M0);
    function.uses(inst).iter().fold(false, |any, operand| any | operand.same_as(m0))
}

/// The bytes that a plain load or store touches, from an address that is only known by its operands.
#[derive(Clone, Copy)]
pub struct Extent {
    format: Format,
    addressing: Addressing,
    /// Where those operands are in the function's pool.
    address: (u32, u32),
    start: i32,
    end: i32,
}

impl Extent {
    pub fn of(function: &Function, inst: &Inst) -> Option<Self> {
        let op = inst.op().filter(|op| {
            matches!(op.format(), Format::Buffer | Format::Global | Format::Scratch)
        })?;
        let (is_store, memory, uses) = (op.is(Props::STORES), inst.mods.memory(), inst.use_range());
        let data = Operand::groups(function.uses(inst)).next()?.len();
        // With addresses of their own, one lane's bytes may be another's at a different offset.
        let is_shared_unevenly = inst.order.reads != Spaces::PRIVATE
            && function.bank_of(*function.uses(inst).get(data)?).is_some();
        // A volatile load is ordered as if it wrote.
        let is_plain = op.is(Props::LOADS) != is_store
            && !op.is(Props::ATOMIC)
            && is_store != inst.order.writes.is_empty();
        let moves_dwords = || op.name().contains("dword") && op.has_vector_address();
        if is_shared_unevenly
            || !is_plain
            || memory.delivery != Delivery::Registers
            || !moves_dwords()
        {
            return None;
        }
        let bytes = 4 * if is_store { data } else { inst.def_count.into() } as i32;
        let address = ((uses.start + data) as u32, uses.end as u32);
        Some(Self {
            format: op.format(),
            addressing: memory.addressing,
            address,
            start: memory.offset,
            end: memory.offset + bytes,
        })
    }

    pub fn is_apart(self, other: Self, function: &Function) -> bool {
        let [own, others] = [self.address, other.address]
            .map(|(start, end)| &function.operands[start as usize..end as usize]);
        (self.end <= other.start || other.end <= self.start)
            && (self.format, self.addressing, own.len())
                == (other.format, other.addressing, others.len())
            && own.iter().zip(others).all(|(a, &b)| a.same_as(b) && !a.is_undef())
    }
}

/// Glued instructions do, and so do those of a strict mode, which would each need a switch.
#[inline]
pub fn stay_together(first: &Inst, second: &Inst) -> bool {
    let is_strict = matches!(second.lanes, Lanes::WholeWave | Lanes::StrictQuad);
    second.flags.contains(InstFlags::GLUED) || (is_strict && first.lanes == second.lanes)
}
