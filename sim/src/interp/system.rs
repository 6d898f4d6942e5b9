//! What a wave is started with, the instructions that only steer it, and inline assembly.

use rgcn_frontend::{AsmId, CallConv, Intrinsic};

use super::operation::{Evaluated, Operation};
use super::word::{Word, Words};
use crate::launch::{DISPATCH_ID, DISPATCH_PACKET, KERNEL_ARGUMENTS, KernelArguments, QUEUE};
use crate::model::waitcnt::{Counter, Thresholds};

/// What `llvm.get.rounding` gives at first.
pub const TO_NEAREST: u64 = 1;

impl Operation<'_, '_, '_> {
    /// Only assembly that holds nothing but comments can be run: it hands back tied operands.
    pub fn inline_assembly(&mut self, id: AsmId) -> Evaluated {
        let asm = &self.interpreter.module[id];
        if !asm.text.lines().all(|line| line.trim().is_empty() || line.trim().starts_with(';')) {
            return self.unsupported("inline assembly");
        }
        let mut result = self.undefined_result();
        let inputs =
            asm.constraints.split(',').filter(|constraint| !constraint.starts_with(['=', '~']));
        let mut outputs =
            asm.constraints.split(',').filter(|constraint| constraint.starts_with('='));
        let is_scalar = outputs.any(|output| !output.contains('v'));
        for (constraint, words) in inputs.zip(&self.arguments) {
            let Ok(output) = constraint.parse::<u64>() else { continue };
            let path: &[u64] =
                if self.types().is_aggregate(self.inst.ty) { &[output] } else { &[] };
            let range = self.interpreter.shapes.member(self.inst.ty, path);
            if range.len() == words.len()
                && (!is_scalar || words.iter().all(|word| word.uniform(self.lanes).is_some()))
            {
                result[range].clone_from_slice(words);
            }
        }
        Ok(result)
    }

    pub fn wave_intrinsic(&mut self, intrinsic: Intrinsic) -> Option<Evaluated> {
        use Intrinsic::*;
        let (group, target) = (self.wave.group, &self.interpreter.target);
        let is_kernel = self.wave.entry.call_conv == CallConv::Kernel;
        let work_item = |axis: usize| {
            let first = self.wave.index * target.wave_size() as usize;
            Word::build(self.lanes, |lane| Some(group.work_item(first + lane)[axis].into()))
        };
        let word = match intrinsic {
            WorkitemIdX | WorkitemIdY | WorkitemIdZ
                if !is_kernel && self.wave.entry.call_conv != CallConv::C =>
            {
                return None;
            }
            WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ | DispatchPtr | DispatchId | QueuePtr
            | KernargSegmentPtr | ImplicitArgPtr
                if !is_kernel =>
            {
                return None;
            }
            WorkitemIdX => work_item(0),
            WorkitemIdY => work_item(1),
            WorkitemIdZ => work_item(2),
            WorkgroupIdX => Word::splat(group.id[0].into()),
            WorkgroupIdY => Word::splat(group.id[1].into()),
            WorkgroupIdZ => Word::splat(group.id[2].into()),
            WaveId => Word::splat(self.wave.index as u64),
            DispatchPtr => Word::splat(DISPATCH_PACKET),
            DispatchId => Word::splat(DISPATCH_ID),
            QueuePtr => Word::splat(QUEUE),
            KernargSegmentPtr => Word::splat(KERNEL_ARGUMENTS),
            ImplicitArgPtr => Word::splat(
                KERNEL_ARGUMENTS
                    + KernelArguments::of(self.wave.entry, self.types(), target).hidden,
            ),
            ImplicitBufferPtr => {
                Word::splat(crate::launch::implicit_buffer(self.wave.entry.call_conv))
            }
            WavefrontSize => Word::splat(target.wave_size().into()),
            ReadCycleCounter
            | ReadSteadyCounter
            | SMemTime
            | SMemRealTime
            | SGetPc
            | SGetReg
            | GetFpMode
            | GetFpEnv
            | ReadRegister
            | PopsExitingWaveId
            | StackSave
            | SSendMsgRtn
            | GroupStaticSize
            | SGetWaveIdInWorkgroup => Word::UNDEFINED,
            GetRounding => Word::splat(self.wave.rounding),
            SetRounding => {
                let Some(mode @ (0..4 | 8..20)) = self.word(0).uniform(self.lanes) else {
                    return Some(self.undefined("a rounding mode that does not exist"));
                };
                self.wave.rounding = mode;
                return Some(Ok(Words::new()));
            }
            // Allocas stay until the function returns, which only makes the stack seem fuller.
            StackRestore => return Some(Ok(Words::new())),
            Trap | Unreachable => return Some(self.undefined("it traps")),
            SBarrier | SBarrierSignal | SBarrierWait => {
                self.wave
                    .barriers
                    .extend((intrinsic != SBarrierWait).then_some(self.wave.released));
                self.wave.at_barrier = intrinsic != SBarrierSignal;
                return Some(Ok(Words::new()));
            }
            SWaitcnt => {
                self.wave.released.lds |= Thresholds::combined(self.immediate(0) as u16, target)
                    .get(Counter::Lds)
                    == Some(0);
                return Some(Ok(self.synchronise()));
            }
            WaveBarrier | SWaitLoadCnt | SWaitStoreCnt | SWaitDsCnt => {
                return Some(Ok(self.synchronise()));
            }
            SchedBarrier
            | SchedGroupBarrier
            | IglpOpt
            | SWaitSampleCnt
            | SWaitBvhCnt
            | SWaitExpCnt
            | SWaitKmCnt
            | SWaitEventExportReady
            | SSleep
            | SSleepVar
            | SNop
            | SSetPrio
            | SSetHalt
            | SIncPerfLevel
            | SDecPerfLevel
            | STtraceData
            | STtraceDataImm
            | SDcacheInv
            | SDcacheInvVol
            | SDcacheWb
            | SDcacheWbVol
            | BufferWbinvl1
            | BufferWbinvl1Sc
            | BufferWbinvl1Vol
            | DebugTrap => return Some(Ok(Words::new())),
            _ => return None,
        };
        Some(Ok(word.alone()))
    }
}
