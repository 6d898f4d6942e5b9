//! The immediates of the instructions that wait.

use crate::Generation::*;
use crate::Target;

/// The counts of an `s_waitcnt`: it waits until each counter is no higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waitcnt {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl Waitcnt {
    /// The largest counts, which wait for nothing.
    #[inline]
    pub fn none(target: &Target) -> Waitcnt {
        Waitcnt {
            vm: if target.since(Gfx9) { 63 } else { 15 },
            exp: 7,
            lgkm: if target.since(Gfx10) { 63 } else { 15 },
        }
    }

    /// A count that is too large waits for nothing.
    #[inline]
    pub fn pack(self, target: &Target) -> u16 {
        let most = Waitcnt::none(target);
        let [vm, exp, lgkm] =
            [self.vm.min(most.vm), self.exp.min(most.exp), self.lgkm.min(most.lgkm)].map(u16::from);
        if target.since(Gfx11) {
            vm << 10 | lgkm << 4 | exp
        } else {
            vm >> 4 << 14 | lgkm << 8 | exp << 4 | vm & 15
        }
    }

    #[inline]
    pub fn unpack(imm: u16, target: &Target) -> Waitcnt {
        let most = Waitcnt::none(target);
        let [vm, exp, lgkm] = if target.since(Gfx11) {
            [imm >> 10, imm, imm >> 4]
        } else {
            [imm >> 14 << 4 | imm & 15, imm >> 4, imm >> 8]
        };
        Waitcnt { vm: vm as u8 & most.vm, exp: exp as u8 & most.exp, lgkm: lgkm as u8 & most.lgkm }
    }
}

/// The fields of `s_waitcnt_depctr`, as masks. A field of all ones waits for nothing.
pub mod depctr {
    /// VALU writes of VGPRs.
    pub const VA_VDST: u16 = 0xf000;
    /// VALU writes of SGPRs.
    pub const VA_SDST: u16 = 0x0e00;
    /// VALU reads of SGPRs.
    pub const VA_SSRC: u16 = 0x0100;
    pub const HOLD_CNT: u16 = 0x0080;
    /// Vector memory instructions' reads of their sources.
    pub const VM_VSRC: u16 = 0x001c;
    /// VALU writes of `vcc`.
    pub const VA_VCC: u16 = 0x0002;
    /// SALU writes of SGPRs.
    pub const SA_SDST: u16 = 0x0001;
}
