//! RDNA's rough costs in cycles, for deciding what to issue while something else is on its way.

use rgcn_isa::{Format, Generation, Op, Props, Target, Type};

/// How long an operation keeps its unit busy, and how much longer until its result can be read.
#[derive(Clone, Copy)]
pub struct Cost {
    pub issue: u16,
    pub result: u16,
}

#[derive(Clone, Copy)]
enum Class {
    Valu,
    QuarterRate,
    Trans,
    Double,
    Salu,
    ScalarLoad,
    Lds,
    Parameter,
    Memory,
}

const fn class(op: Op) -> Class {
    match op.format() {
        _ if op.is_salu() => Class::Salu,
        Format::Smem => Class::ScalarLoad,
        Format::Ds => Class::Lds,
        Format::Ldsdir => Class::Parameter,
        _ if !op.is_valu() => Class::Memory,
        _ if matches!(op.uses(), [first, ..] if matches!(first.ty, Type::F64)) => Class::Double,
        _ if op.is(Props::TRANS) => Class::Trans,
        _ if op.is_quarter_rate() => Class::QuarterRate,
        _ => Class::Valu,
    }
}

static CLASSES: [Class; Op::COUNT] = {
    let mut classes = [Class::Valu; Op::COUNT];
    let mut index = 0;
    while index < Op::COUNT {
        classes[index] = class(Op::ALL[index]);
        index += 1;
    }
    classes
};

pub struct Costs([Cost; 9]);

impl Costs {
    pub fn new(target: &Target) -> Costs {
        let (pass, pipeline) = (target.mask_dwords() as u16, 4);
        // On gfx11.0 a transcendental result costs a wait unless six VALU instructions come first, among others.
        let trans = if target.generation() == Generation::Gfx11 { 8 * pass } else { pipeline };
        let cost = |issue, result| Cost { issue, result };
        Costs([
            cost(pass, pipeline),
            cost(4 * pass, pipeline),
            cost(4 * pass, trans),
            cost(16 * pass, pipeline),
            cost(1, target.has_delay_alu().into()),
            cost(1, 60),
            cost(1, 40),
            cost(1, 12),
            cost(1, 320),
        ])
    }

    #[inline(always)]
    pub fn of(&self, op: Op) -> Cost {
        self.0[CLASSES[op as usize] as usize]
    }
}
