//! Program control: branches, barriers, messages and the mode register.

use rgcn_isa::{Inst, Op, Operand, Type};

use super::Problem;
use super::access::Context;
use super::wave::{Mode, Wave};
use crate::model::bits::mask;
use crate::model::lanes::LANES;
use crate::model::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::model::output::{Output, Port};

/// What a wave does after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    Barrier,
    End,
}

#[derive(Clone, Copy)]
pub enum Control {
    /// It changes no value. The checks may still care.
    Nothing,
    Branch(fn(&Wave) -> bool),
    GetPc,
    SetPc,
    Stop(Flow),
    Trap,
    Message,
    GetRegister,
    SetRegister,
    /// Sets four bits of the float mode from this bit on.
    SetMode(u8),
    Indexing,
    /// It reads a clock or some other state that the IR leaves open.
    Unknowable,
}

/// The message by which a wave gives up its VGPRs early.
pub const DEALLOCATE_VGPRS: u16 = 3;

fn vcc_is_zero(wave: &Wave) -> bool {
    wave.lane_mask(Operand::VCC_LO, 0) == 0
}

impl Control {
    pub fn new(inst: &Inst) -> Option<Control> {
        const INERT: [&str; 21] = [
            "s_nop",
            "v_nop",
            "ds_nop",
            "s_wait",
            "s_clause",
            "s_delay_alu",
            "s_sleep",
            "s_setprio",
            "s_sethalt",
            "s_version",
            "s_inst_prefetch",
            "s_prefetch",
            "s_buffer_prefetch",
            "s_ttracedata",
            "s_barrier_signal",
            "s_incperflevel",
            "s_decperflevel",
            "s_icache_inv",
            "s_dcache",
            "s_gl1_inv",
            "s_wakeup",
        ];
        Some(match inst.op {
            Op::SBranch => Control::Branch(|_| true),
            Op::SCbranchScc0 => Control::Branch(|wave| !wave.scc()),
            Op::SCbranchScc1 => Control::Branch(Wave::scc),
            Op::SCbranchVccz => Control::Branch(vcc_is_zero),
            Op::SCbranchVccnz => Control::Branch(|wave| !vcc_is_zero(wave)),
            Op::SCbranchExecz => Control::Branch(|wave| wave.exec() == 0),
            Op::SCbranchExecnz => Control::Branch(|wave| wave.exec() != 0),
            Op::SGetpcB64 => Control::GetPc,
            Op::SSetpcB64 | Op::SSwappcB64 => Control::SetPc,
            Op::SEndpgm => Control::Stop(Flow::End),
            Op::SBarrier | Op::SBarrierWait => Control::Stop(Flow::Barrier),
            Op::STrap if inst.mods.imm() == 3 => Control::Nothing,
            Op::STrap | Op::SCodeEnd | Op::VIllegal => Control::Trap,
            Op::SSendmsg | Op::SSendmsghalt => Control::Message,
            Op::SGetregB32 => Control::GetRegister,
            Op::SSetregB32 | Op::SSetregImm32B32 => Control::SetRegister,
            Op::SRoundMode => Control::SetMode(0),
            Op::SDenormMode => Control::SetMode(4),
            Op::SSetGprIdxOn | Op::SSetGprIdxOff | Op::SSetGprIdxIdx => Control::Indexing,
            Op::SMemtime
            | Op::SMemrealtime
            | Op::SSendmsgRtnB32
            | Op::SSendmsgRtnB64
            | Op::SGetWaveidInWorkgroup => Control::Unknowable,
            op if op.is_vmem() && ["_inv", "_wb"].iter().any(|part| op.name().contains(part)) => {
                Control::Nothing
            }
            op if INERT.iter().any(|prefix| op.name().starts_with(prefix)) => Control::Nothing,
            _ => return None,
        })
    }

    /// The program counter has already moved past the instruction.
    pub fn execute(
        self,
        inst: &Inst,
        wave: &mut Wave,
        context: &mut Context,
    ) -> Result<Flow, Problem> {
        let immediate = inst.mods.imm();
        let source = wave.scalar(inst.src(0), Type::B32, inst.literal);
        match self {
            Control::Nothing | Control::Unknowable => {}
            Control::Branch(is_taken) if is_taken(wave) => {
                wave.pc = wave.pc.wrapping_add_signed(4 * i64::from(immediate as i16));
            }
            Control::Branch(_) => {}
            Control::GetPc => wave.set_scalar(inst.def(0), wave.pc),
            Control::SetPc => {
                wave.set_scalar(inst.def(0), wave.pc);
                wave.pc = source;
            }
            Control::Stop(flow) => return Ok(flow),
            Control::Trap => return Err(Problem::Trap),
            Control::Message if immediate == DEALLOCATE_VGPRS && wave.target.has_delay_alu() => {}
            Control::Message => context.world.outputs.push(Output {
                wave: wave.index,
                port: Port::Message(immediate),
                lanes: 1,
                values: [wave.m0(); LANES],
                undefined: [0; 2],
                site: context.site,
            }),
            Control::GetRegister => {
                let field = Field::new(immediate);
                wave.set_scalar(
                    inst.def(0),
                    (field.register(wave) & field.mask) as u64 >> field.shift,
                );
            }
            Control::SetRegister => Field::new(immediate).set(wave, source as u32),
            Control::SetMode(shift) => {
                wave.mode.float = wave.mode.float & !(15 << shift) | (immediate as u8 & 15) << shift
            }
            Control::Indexing => {
                if inst.op != Op::SSetGprIdxOff {
                    wave.set_scalar(Operand::M0, u64::from(wave.m0() & !0xff) | source & 0xff);
                }
                if inst.op != Op::SSetGprIdxIdx {
                    wave.indexed_operands = immediate as u8;
                }
            }
        }
        Ok(Flow::Next)
    }
}

/// Some bits of a hardware register, as `s_getreg` and `s_setreg` name them.
struct Field {
    id: u16,
    shift: u32,
    mask: u32,
}

impl Field {
    const MODE: u16 = 1;
    const MEMORY_BASES: u16 = 15;
    const FLAT_SCRATCH: [u16; 2] = [20, 21];

    fn new(immediate: u16) -> Field {
        let shift = u32::from(immediate >> 6 & 31);
        Field {
            id: immediate & 63,
            shift,
            mask: (mask(u32::from(immediate >> 11) + 1) << shift) as u32,
        }
    }

    fn flat_scratch_half(&self) -> Option<Operand> {
        Self::FLAT_SCRATCH
            .iter()
            .position(|&id| id == self.id)
            .map(|half| Operand::FLAT_SCRATCH.dword(half as u32))
    }

    fn register(&self, wave: &Wave) -> u32 {
        match self.id {
            Self::MODE => {
                u32::from(wave.mode.float)
                    | u32::from(wave.mode.dx10_clamp) << 8
                    | u32::from(wave.mode.ieee) << 9
            }
            Self::MEMORY_BASES => (SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32,
            _ => self.flat_scratch_half().map_or(0, |half| wave.dword(half)),
        }
    }

    fn set(&self, wave: &mut Wave, value: u32) {
        let new = self.register(wave) & !self.mask | value << self.shift & self.mask;
        if self.id == Self::MODE {
            wave.mode =
                Mode { float: new as u8, dx10_clamp: new & 1 << 8 != 0, ieee: new & 1 << 9 != 0 };
        } else if let Some(half) = self.flat_scratch_half() {
            wave.set_scalar(half, new.into());
        }
    }
}
