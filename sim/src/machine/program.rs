//! Machine code, decoded as it is first run.

use std::sync::OnceLock;

use rgcn_isa::{Generation, Inst, Target};

use super::step::Step;
use super::{Mode, Problem};

/// What a program declares about itself, and the hardware gives each wave.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    pub vgprs: u32,
    /// With vcc and the other registers that come out of the same allocation. From gfx10 there is
    /// no such count.
    pub sgprs: Option<u32>,
    /// Bytes for each lane.
    pub scratch_bytes: u32,
    pub lds_bytes: u32,
    pub mode: Mode,
}

impl Resources {
    /// What a stage's `PGM_RSRC1` says. It gives no scratch memory and no LDS.
    pub fn from_rsrc1(rsrc1: u32, target: &Target) -> Resources {
        let step = if target.is_wave64() { 4 } else { 8 };
        // gfx12 has neither bit, and behaves as if both were set.
        let is_set = |bit: u32| rsrc1 >> bit & 1 != 0 || target.since(Generation::Gfx12);
        Resources {
            vgprs: (((rsrc1 & 63) + 1) * step).min(256),
            sgprs: (!target.since(Generation::Gfx10)).then_some(((rsrc1 >> 6 & 15) + 1) * 8),
            scratch_bytes: 0,
            lds_bytes: 0,
            mode: Mode { float: (rsrc1 >> 12) as u8, dx10_clamp: is_set(21), ieee: is_set(23) },
        }
    }
}

pub struct Program {
    pub target: Target,
    pub resources: Resources,
    /// The address of the first instruction, and the one at which a shader part is left.
    pub entry: u64,
    pub end: u64,
    base: u64,
    code: Vec<u8>,
    steps: Vec<OnceLock<Box<Step>>>,
}

impl Program {
    /// Code that lies at address `base` and is run from its first byte to its last.
    pub fn new(target: Target, resources: Resources, base: u64, code: Vec<u8>) -> Program {
        let steps = std::iter::repeat_with(OnceLock::new).take(code.len() / 4).collect();
        Program { target, resources, entry: base, end: base + code.len() as u64, base, code, steps }
    }

    fn decode(&self, offset: u32) -> Result<(Inst, usize), Problem> {
        rgcn_isa::decode(&self.code[offset as usize..], &self.target)
            .map_err(|error| Problem::Rule(format!("the bytes are no instruction: {error}")))
    }

    pub(super) fn offset_of(&self, address: u64) -> u32 {
        address.wrapping_sub(self.base) as u32
    }

    pub(super) fn step(&self, address: u64) -> Result<&Step, Problem> {
        let offset = address.wrapping_sub(self.base);
        let Some(slot) = self.steps.get(offset as usize / 4).filter(|_| offset.is_multiple_of(4))
        else {
            return Problem::rule(format!("it goes on to address {address:#x}, outside the code"));
        };
        if let Some(step) = slot.get() {
            return Ok(step);
        }
        let (inst, size) = self.decode(offset as u32)?;
        let step = Step::new(inst, offset as u32, size as u32, &self.target)?;
        Ok(slot.get_or_init(|| Box::new(step)))
    }

    /// The offset and the text of an instruction.
    pub fn describe(&self, offset: u32) -> String {
        let mut text = Vec::new();
        if let Some(Ok((inst, _))) =
            ((offset as usize) < self.code.len()).then(|| self.decode(offset))
        {
            inst.print(&self.target, &mut text);
        }
        format!("{offset:#06x}: {}", String::from_utf8_lossy(&text).trim())
    }
}
