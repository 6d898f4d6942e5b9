//! Intrinsics that talk to the rest of the machine: launch values, barriers, messages, clocks.

use rgcn_frontend::{Intrinsic, Value};
use rgcn_isa::{self as isa, Generation, Mods, Op, Os};
use rgcn_mir::{Input, Location, Order, Spaces, Stage, SystemValues};

use super::{Builder, Result};
use crate::dag::{NodeId, Output, Place, Template};

const TRAP: u16 = 2;
const DEBUG_TRAP: u16 = 3;
/// The operand of a barrier's signal and wait that means the whole workgroup.
const WORKGROUP_BARRIER: i64 = -1;
const MESSAGE_REALTIME: u16 = 131;
/// All 20 bits of the hardware register `SHADER_CYCLES`.
const SHADER_CYCLES: u16 = 29 | 19 << 11;

/// The instruction of an intrinsic that has only an immediate, or nothing.
fn plain(intrinsic: Intrinsic) -> Option<Op> {
    Some(match intrinsic {
        Intrinsic::SWaitcnt => Op::SWaitcnt,
        Intrinsic::SWaitLoadCnt => Op::SWaitLoadcnt,
        Intrinsic::SWaitStoreCnt => Op::SWaitStorecnt,
        Intrinsic::SWaitSampleCnt => Op::SWaitSamplecnt,
        Intrinsic::SWaitBvhCnt => Op::SWaitBvhcnt,
        Intrinsic::SWaitExpCnt => Op::SWaitExpcnt,
        Intrinsic::SWaitDsCnt => Op::SWaitDscnt,
        Intrinsic::SWaitKmCnt => Op::SWaitKmcnt,
        Intrinsic::SBarrierWait => Op::SBarrierWait,
        Intrinsic::SSleep => Op::SSleep,
        Intrinsic::SNop => Op::SNop,
        Intrinsic::SSetPrio => Op::SSetprio,
        Intrinsic::SSetHalt => Op::SSethalt,
        Intrinsic::SIncPerfLevel => Op::SIncperflevel,
        Intrinsic::SDecPerfLevel => Op::SDecperflevel,
        Intrinsic::STtraceDataImm => Op::STtracedataImm,
        Intrinsic::SDcacheInv => Op::SDcacheInv,
        Intrinsic::SDcacheInvVol => Op::SDcacheInvVol,
        Intrinsic::SDcacheWb => Op::SDcacheWb,
        Intrinsic::SDcacheWbVol => Op::SDcacheWbVol,
        Intrinsic::BufferWbinvl1 => Op::BufferWbinvl1,
        Intrinsic::BufferWbinvl1Sc => Op::BufferWbinvl1Sc,
        Intrinsic::BufferWbinvl1Vol => Op::BufferWbinvl1Vol,
        _ => return None,
    })
}

impl Builder<'_> {
    /// `None` if this is not such an intrinsic.
    pub(super) fn system_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
    ) -> Option<Result> {
        match self.system_query(value, intrinsic) {
            Some(node) => Some(node.and_then(|node| self.define(value, node))),
            None => self.system_action(value, intrinsic),
        }
    }

    fn system_query(&mut self, value: Value, intrinsic: Intrinsic) -> Option<Result<NodeId>> {
        use Intrinsic::*;
        Some(match intrinsic {
            WorkitemIdX => self.workitem_id(0),
            WorkitemIdY => self.workitem_id(1),
            WorkitemIdZ => self.workitem_id(2),
            WorkgroupIdX => self.workgroup_id(0),
            WorkgroupIdY => self.workgroup_id(1),
            WorkgroupIdZ => self.workgroup_id(2),
            DispatchPtr => self.system_value(SystemValues::DISPATCH_PTR),
            DispatchId => self.system_value(SystemValues::DISPATCH_ID),
            QueuePtr => self.system_value(SystemValues::QUEUE_PTR),
            KernargSegmentPtr if self.out.interface.stage == Stage::Callable => {
                Ok(self.dag.constant64(0))
            }
            KernargSegmentPtr => self.system_value(SystemValues::KERNARG_PTR),
            ImplicitArgPtr => self.hidden_arguments(),
            ImplicitBufferPtr
                if self.target.os() == Os::Mesa3d
                    && !matches!(self.out.interface.stage, Stage::Kernel | Stage::Callable) =>
            {
                Ok(self.implicit_buffer())
            }
            WaveId if self.target.has_architected_sgprs() => {
                let info = self.special_register(isa::Operand::ttmp(8, 1));
                Ok(self.dag.field(info, 25, 5, false))
            }
            GroupStaticSize => Ok(self.dag.constant(self.out.interface.lds_bytes)),
            WavefrontSize => Ok(self.dag.constant(self.target.wave_size())),
            SGetPc => self
                .read_state(Op::SGetpcB64, Mods::None, 2)
                .map(|address| self.dag.clean(address, crate::expand::Width(48), true)),
            SMemTime => self.read_state(Op::SMemtime, Mods::None, 2),
            ReadCycleCounter if self.target.since(Generation::Gfx10_3) => self
                .read_state(Op::SGetregB32, Mods::Imm(SHADER_CYCLES), 1)
                .map(|cycles| self.dag.widen(cycles, false)),
            ReadCycleCounter => self.read_state(Op::SMemtime, Mods::None, 2),
            ReadSteadyCounter if self.target.has(Op::SSendmsgRtnB64) => {
                self.read_state(Op::SSendmsgRtnB64, Mods::Imm(MESSAGE_REALTIME), 2)
            }
            SMemRealTime | ReadSteadyCounter => self.read_state(Op::SMemrealtime, Mods::None, 2),
            SGetReg => self.read_state(Op::SGetregB32, self.immediate_mods(value), 1),
            SGetWaveIdInWorkgroup => self.read_state(Op::SGetWaveidInWorkgroup, Mods::None, 1),
            SSendMsgRtn if self.function.immediate(value, 0) > 0xff => {
                self.not_on_target("message of this number")
            }
            SSendMsgRtn if self.types.bits(self.function.ty(value)) == 64 => {
                self.read_state(Op::SSendmsgRtnB64, self.immediate_mods(value), 2)
            }
            SSendMsgRtn => self.read_state(Op::SSendmsgRtnB32, self.immediate_mods(value), 1),
            SBitReplicate => self.scalar_unary(value, [Op::SBitreplicateB64B32; 2]),
            SQuadMask => self.scalar_unary(value, [Op::SQuadmaskB32, Op::SQuadmaskB64]),
            SWqm => self.scalar_unary(value, [Op::SWqmB32, Op::SWqmB64]),
            DsAppend => self.counter(value, Op::DsAppend),
            DsConsume => self.counter(value, Op::DsConsume),
            DsOrderedAdd | DsOrderedSwap => self.ordered_count(value, intrinsic == DsOrderedSwap),
            DsAddGsRegRtn => self.stream_register(value, Op::DsAddGsRegRtn),
            DsSubGsRegRtn => self.stream_register(value, Op::DsSubGsRegRtn),
            _ => return None,
        })
    }

    fn system_action(&mut self, value: Value, intrinsic: Intrinsic) -> Option<Result> {
        use Intrinsic::*;
        if let Some(op) = plain(intrinsic) {
            return Some(self.action(op, self.immediate_mods(value), &[]));
        }
        let operand = |builder: &mut Self, index: usize, place: Place| {
            builder.operand(value, index).map(|node| [(node, place)])
        };
        Some(match intrinsic {
            DsGwsInit => self.wave_sync(value, Op::DsGwsInit),
            DsGwsBarrier => self.wave_sync(value, Op::DsGwsBarrier),
            DsGwsSemaV => self.wave_sync(value, Op::DsGwsSemaV),
            DsGwsSemaBr => self.wave_sync(value, Op::DsGwsSemaBr),
            DsGwsSemaP => self.wave_sync(value, Op::DsGwsSemaP),
            DsGwsSemaReleaseAll => self.wave_sync(value, Op::DsGwsSemaReleaseAll),
            SBarrier => self.workgroup_barrier(),
            SBarrierSignal => self.signal_barrier(self.function.immediate(value, 0) as i32 as i64),
            WaveBarrier | SchedBarrier | SchedGroupBarrier | IglpOpt | Unreachable => {
                self.compiler_barrier(if intrinsic == SchedBarrier {
                    Order::WALL
                } else {
                    Order::FENCE
                });
                Ok(())
            }
            SWaitEventExportReady => self.action(
                Op::SWaitEvent,
                Mods::Imm(if self.target.since(Generation::Gfx12) { 2 } else { 0 }),
                &[],
            ),
            SSendMsg | SSendMsgHalt => {
                let op = if intrinsic == SSendMsg { Op::SSendmsg } else { Op::SSendmsghalt };
                operand(self, 1, Place::M0)
                    .and_then(|args| self.action(op, self.immediate_mods(value), &args))
            }
            STtraceData => operand(self, 0, Place::M0)
                .and_then(|args| self.action(Op::STtracedata, Mods::None, &args)),
            SSleepVar => operand(self, 0, Place::Scalar)
                .and_then(|args| self.action(Op::SSleepVar, Mods::None, &args)),
            SSetReg => operand(self, 1, Place::ScalarRegister)
                .and_then(|args| self.action(Op::SSetregB32, self.immediate_mods(value), &args)),
            Trap => self.trap(),
            EndPgm => self.action(Op::SEndpgm, Mods::None, &[]),
            // With no handler there is nobody to tell.
            DebugTrap if self.target.os() != Os::AmdHsa => Ok(()),
            DebugTrap => self.action(Op::STrap, Mods::Imm(DEBUG_TRAP), &[]),
            _ => return None,
        })
    }

    pub(super) fn trap(&mut self) -> Result {
        if self.target.os() == Os::AmdHsa {
            self.action(Op::STrap, Mods::Imm(TRAP), &[])?;
        }
        self.action(Op::SEndpgm, Mods::None, &[])
    }

    fn immediate_mods(&self, value: Value) -> Mods {
        match self.function.operands(value) {
            [] => Mods::None,
            _ => Mods::Imm(self.function.immediate(value, 0) as u16),
        }
    }

    pub(super) fn action(&mut self, op: Op, mods: Mods, args: &[(NodeId, Place)]) -> Result {
        let order = if matches!(op, Op::SSetregB32 | Op::SEndpgm | Op::STrap | Op::SSetprio) {
            Order::WALL
        } else {
            Order::FENCE
        };
        self.barrier(Template::new(self.require(op)?, mods).ordered(order), args);
        Ok(())
    }

    fn workgroup_barrier(&mut self) -> Result {
        let size = self.function.attributes.flat_work_group_size.as_ref().map(|sizes| *sizes.end());
        if size.is_some_and(|size| size <= self.target.wave_size()) {
            self.compiler_barrier(Order::FENCE);
            return Ok(());
        }
        if self.target.has(Op::SBarrierSignal) {
            self.signal_barrier(WORKGROUP_BARRIER)?;
            return self.action(Op::SBarrierWait, Mods::Imm(WORKGROUP_BARRIER as u16), &[]);
        }
        self.action(Op::SBarrier, Mods::None, &[])
    }

    fn signal_barrier(&mut self, barrier: i64) -> Result {
        match isa::Operand::int(barrier) {
            Some(barrier) => self.action(
                Op::SBarrierSignal,
                Mods::None,
                &[(NodeId::UNDEF, Place::Fixed(barrier))],
            ),
            None => self.error(format!("there is no barrier {barrier}")),
        }
    }

    fn implicit_buffer(&mut self) -> NodeId {
        let inputs = [0, 1].map(|index| Input::At(Location::sgpr(index)));
        let halves = self
            .kernel
            .implicit_buffer
            .unwrap_or_else(|| inputs.map(|input| self.dag.input(input)));
        self.kernel.implicit_buffer = Some(halves);
        self.dag.join(&halves)
    }

    pub(super) fn read_state(&mut self, op: Op, mods: Mods, dwords: u8) -> Result<NodeId> {
        self.history.note_barrier(Spaces::all());
        Ok(self.dag.machine(
            Template::new(self.require(op)?, mods).giving(Output::Scalar).ordered(Order::WALL),
            dwords,
            &[],
        ))
    }

    /// A scalar instruction on one operand, by the operand's size.
    fn scalar_unary(&mut self, value: Value, ops: [Op; 2]) -> Result<NodeId> {
        let source = self.operand(value, 0)?;
        let template = Template::bare(self.require(ops[usize::from(self.dag[source].dwords) - 1])?)
            .giving(Output::Scalar);
        let dwords = self.width(self.function.ty(value))?.dwords() as u8;
        Ok(self.dag.machine(template, dwords, &[(source, Place::Scalar)]))
    }
}
