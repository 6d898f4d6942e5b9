//! From gfx11, an SGPR that a VALU has read can be overwritten and read again before the new value
//! is visible. gfx11 has this for the lane masks of wave64; gfx12 for any read, by aligned pairs.

use rgcn_isa::Generation::Gfx12;
use rgcn_isa::{Format, Inst, Op, Operand, Props, Target, Type, depctr};

use super::drains;
use crate::after::flow::{State, absorb};
use crate::after::registers::{Scalars, scalars, scalars_read, scalars_written};

const VCC: Scalars = scalars(Operand::VCC);
/// `exec`, `m0` and `null` are exempt.
const TRACKED: Scalars = (1 << Operand::M0.index()) - 1;
const EVEN: Scalars = Scalars::MAX / 3;

#[derive(Clone, Copy, Default)]
pub struct SgprForwarding {
    marked: Scalars,
    /// Marked registers whose new value may not be visible yet.
    written_by_salu: Scalars,
    written_by_valu: Scalars,
}

impl State for SgprForwarding {
    fn join(&mut self, other: &Self) -> bool {
        absorb(&mut self.marked, other.marked)
            | absorb(&mut self.written_by_salu, other.written_by_salu)
            | absorb(&mut self.written_by_valu, other.written_by_valu)
    }
}

impl SgprForwarding {
    pub fn after_unknown_code(&mut self, target: &Target) {
        if target.since(Gfx12) {
            self.marked = TRACKED;
        }
    }

    /// The dependency counters to drain so that no write is left open.
    pub fn settle(&mut self) -> u16 {
        let fields = self.fields_for(TRACKED, TRACKED);
        (self.written_by_salu, self.written_by_valu) = (0, 0);
        fields
    }

    fn fields_for(&self, from_salu: Scalars, from_valu: Scalars) -> u16 {
        let field = |registers: Scalars, field: u16| if registers != 0 { field } else { 0 };
        field(self.written_by_salu & from_salu, depctr::SA_SDST)
            | field(self.written_by_valu & from_valu & !VCC, depctr::VA_SDST)
            | field(self.written_by_valu & from_valu & VCC, depctr::VA_VCC)
    }

    fn drain(&mut self, fields: u16) {
        let all_if =
            |field: u16, registers: Scalars| if fields & field != 0 { registers } else { 0 };
        self.written_by_salu &= !all_if(depctr::SA_SDST, TRACKED);
        self.written_by_valu &= !(all_if(depctr::VA_SDST, !VCC) | all_if(depctr::VA_VCC, VCC));
    }

    /// Takes note of an instruction, and gives the dependency counters to drain before it.
    #[inline(always)]
    pub fn step(&mut self, inst: &Inst, target: &Target) -> u16 {
        let (op, is_gfx12) = (inst.op, target.since(Gfx12));
        // Most instructions read no SGPR; and on gfx11 those that read no mask matter only after a write.
        let is_harmless = || {
            (!is_gfx12 && self.written_by_salu | self.written_by_valu == 0)
                || inst.uses().iter().all(|source| source.index() >= 128)
        };
        if op.is_plain() && is_harmless() {
            return 0;
        }
        match op {
            Op::SWaitcntDepctr => {
                let fields = [depctr::SA_SDST, depctr::VA_SDST, depctr::VA_VCC]
                    .into_iter()
                    .filter(|&field| drains(inst, field));
                self.drain(fields.sum());
                return 0;
            }
            Op::SSetpcB64 | Op::SSwappcB64 | Op::SCallB64 => {
                if op != Op::SSetpcB64 {
                    self.after_unknown_code(target);
                }
                return self.settle();
            }
            _ if is_gfx12
                && matches!(
                    op.format(),
                    Format::Smem | Format::Buffer | Format::Tbuffer | Format::Image
                ) =>
            {
                self.settle();
                return 0;
            }
            _ if !op.is_valu() && !op.is_salu() => return 0,
            _ => {}
        }
        let read = scalars_read(inst, target) & TRACKED;
        let fields = self.fields_for(read, if op.is_valu() || !is_gfx12 { read } else { 0 });
        if fields != 0 {
            self.drain(fields);
        }
        if op.is_valu() && is_gfx12 {
            self.marked |= ((read | read >> 1) & EVEN) * 3;
        }
        let written = scalars_written(inst, target) & self.marked;
        *(if op.is_valu() { &mut self.written_by_valu } else { &mut self.written_by_salu }) |=
            written;
        if !is_gfx12 {
            // Only the first write after the read is at risk.
            self.marked = self.marked & !written | lane_mask_read(inst) & TRACKED;
        }
        fields
    }
}

fn lane_mask_read(inst: &Inst) -> Scalars {
    match inst.op.uses().get(2) {
        _ if inst.op.is(Props::READS_VCC) => VCC,
        Some(slot) if slot.ty == Type::Mask => scalars(inst.src(2)),
        _ => 0,
    }
}
