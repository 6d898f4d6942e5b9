//! The intrinsics that rgcn knows. Their effects and signatures come from here, never from a
//! declaration in the input, which may be missing or wrong.

mod buffer;
mod image;
mod signature;
mod synonym;
mod table;

use bitflags::bitflags;

pub use buffer::{Buffer, BufferOp, BufferOperands};
pub use image::{Dim, Image, ImageOp, ImageOperands, Modifiers};
pub use signature::{Kind, Signature};
pub use synonym::Synonym;
pub use table::Intrinsic;

use crate::{AtomicOp, BinaryOp, CastOp, Op};

bitflags! {
    /// What an operation does besides computing its result from its operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// Reads memory, or other state that can change.
        const READS = 1 << 0;
        const WRITES = 1 << 1;
        /// Must run, and in order with everything else that has an effect.
        const SIDE_EFFECT = 1 << 2;
        /// Depends on which other lanes run it, so it cannot move to another block.
        const CONVERGENT = 1 << 3;
    }
}

impl Effects {
    /// Whether the operation can go if nothing uses its result.
    #[inline]
    pub fn is_removable(self) -> bool {
        !self.intersects(Self::WRITES | Self::SIDE_EFFECT)
    }
}

/// What a call of an intrinsic becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolved {
    Op(Op),
    /// A hint with no result, which is dropped.
    Hint,
    /// An older spelling of `atomicrmw`.
    Atomic(AtomicOp),
    /// A constrained float operation, which is the plain one while nothing changes the mode.
    Constrained(Op),
    Synonym(Synonym),
}

impl Resolved {
    /// Whether its metadata operands are kept, as places in `Notes::names`.
    pub(crate) fn takes_names(self) -> bool {
        matches!(
            self,
            Self::Op(Op::Intrinsic(
                Intrinsic::FpTruncRound | Intrinsic::ReadRegister | Intrinsic::RelocConstant
            ))
        )
    }
}

/// Looks up a name such as `llvm.fma.f32`.
pub fn resolve(name: &str) -> Option<Resolved> {
    let name = name.strip_prefix("llvm.")?;
    if let Some(name) = name.strip_prefix("amdgcn.") {
        let family = match name.strip_prefix("image.") {
            Some(name) => Image::from_name(name).map(Op::Image),
            None => Buffer::from_name(name).map(Op::Buffer),
        };
        if let Some(op) = family {
            return Some(Resolved::Op(op));
        }
    }
    if name.starts_with("prefetch.") {
        return Some(Resolved::Hint);
    }
    // Types are spelled at the end of a name, but some names end in what looks like one.
    let mut stem = name;
    loop {
        if let Some(intrinsic) = Intrinsic::from_name(stem) {
            return Some(Resolved::Op(Op::Intrinsic(intrinsic)));
        }
        if let Some(resolved) = resolve_other(stem) {
            return Some(resolved);
        }
        let dot = stem.bytes().rposition(|byte| byte == b'.')?;
        if !is_type_suffix(&stem[dot + 1..]) {
            return None;
        }
        stem = &stem[..dot];
    }
}

fn resolve_constrained(stem: &str) -> Option<Op> {
    Some(match stem {
        "fadd" => Op::Binary(BinaryOp::FAdd),
        "fsub" => Op::Binary(BinaryOp::FSub),
        "fmul" => Op::Binary(BinaryOp::FMul),
        "fdiv" => Op::Binary(BinaryOp::FDiv),
        "frem" => Op::Binary(BinaryOp::FRem),
        "fpext" => Op::Cast(CastOp::FpExt),
        "fptrunc" => Op::Cast(CastOp::FpTrunc),
        "fptosi" => Op::Cast(CastOp::FpToSi),
        "fptoui" => Op::Cast(CastOp::FpToUi),
        "sitofp" => Op::Cast(CastOp::SiToFp),
        "uitofp" => Op::Cast(CastOp::UiToFp),
        _ => Op::Intrinsic(Intrinsic::from_name(stem)?),
    })
}

fn resolve_other(stem: &str) -> Option<Resolved> {
    if let Some(plain) = stem.strip_prefix("experimental.constrained.") {
        return resolve_constrained(plain).map(Resolved::Constrained);
    }
    if let Some(synonym) = Synonym::from_name(stem) {
        return Some(Resolved::Synonym(synonym));
    }
    Some(match stem {
        "assume" | "donothing" | "sideeffect" | "experimental.noalias.scope.decl" => Resolved::Hint,
        "lifetime.start" | "lifetime.end" | "prefetch" | "fake.use" => Resolved::Hint,
        "dbg.value" | "dbg.declare" | "dbg.label" | "dbg.assign" | "dbg.addr" => Resolved::Hint,
        "invariant.end" | "var.annotation" | "pseudoprobe" | "reloc.none" => Resolved::Hint,
        "amdgcn.s.prefetch.data" | "amdgcn.s.buffer.prefetch.data" => Resolved::Hint,
        "amdgcn.addrspacecast.nonnull" => Resolved::Op(Op::Cast(CastOp::AddrSpaceCast)),
        "read_volatile_register" => Resolved::Op(Op::Intrinsic(Intrinsic::ReadRegister)),
        "amdgcn.global.load.lds" => Resolved::Op(Op::Intrinsic(Intrinsic::LoadToLds)),
        "amdgcn.raw.ptr.buffer.load.lds" => {
            Resolved::Op(Op::Intrinsic(Intrinsic::RawBufferLoadLds))
        }
        "amdgcn.struct.ptr.buffer.load.lds" => {
            Resolved::Op(Op::Intrinsic(Intrinsic::StructBufferLoadLds))
        }
        "amdgcn.ds.bvh.stack.push4.pop1.rtn" => {
            Resolved::Op(Op::Intrinsic(Intrinsic::DsBvhStackRtn))
        }
        "flt.rounds" => Resolved::Op(Op::Intrinsic(Intrinsic::GetRounding)),
        "amdgcn.wwm" => Resolved::Op(Op::Intrinsic(Intrinsic::StrictWwm)),
        "amdgcn.ldexp" => Resolved::Op(Op::Intrinsic(Intrinsic::Ldexp)),
        "amdgcn.atomic.inc" => Resolved::Atomic(AtomicOp::Inc),
        "amdgcn.atomic.dec" => Resolved::Atomic(AtomicOp::Dec),
        "amdgcn.atomic.cond.sub.u32" => Resolved::Atomic(AtomicOp::CondSub),
        "amdgcn.global.atomic.csub" => Resolved::Atomic(AtomicOp::SubSat),
        _ => {
            let prefixes = ["amdgcn.ds.", "amdgcn.global.atomic.", "amdgcn.flat.atomic."];
            match prefixes.iter().find_map(|prefix| stem.strip_prefix(prefix))? {
                "fadd" => Resolved::Atomic(AtomicOp::FAdd),
                "fmin" | "fmin.num" => Resolved::Atomic(AtomicOp::FMin),
                "fmax" | "fmax.num" => Resolved::Atomic(AtomicOp::FMax),
                _ => return None,
            }
        }
    })
}

/// Whether a part of a name is a mangled type, such as `v4f32`, `p1` or `sl_f32i32s`.
fn is_type_suffix(part: &str) -> bool {
    match part.as_bytes() {
        b"bf16" | b"ptr" | [b's', b'l', b'_', ..] => true,
        // tinygrad spells them out.
        b"half" | b"bfloat" | b"float" | b"double" => true,
        [b'i' | b'f' | b'v' | b'p' | b'a', digit, ..] => digit.is_ascii_digit(),
        _ => false,
    }
}

/// The dot-separated parts of a name that are still to be decoded.
struct Parts<'a>(&'a str);

impl Parts<'_> {
    /// Takes `part` if it comes next.
    #[inline(always)]
    fn take(&mut self, part: &str) -> bool {
        match self.0.strip_prefix(part) {
            Some("") => self.0 = "",
            Some(rest) if rest.starts_with('.') => self.0 = &rest[1..],
            _ => return false,
        }
        true
    }

    fn next(&mut self) -> &str {
        let dot = self.0.bytes().position(|byte| byte == b'.');
        let (part, rest) = self.0.split_at(dot.unwrap_or(self.0.len()));
        self.0 = rest.get(1..).unwrap_or("");
        part
    }

    fn atomic_op(&mut self) -> Option<AtomicOp> {
        if self.take("cond.sub.u32") {
            return Some(AtomicOp::CondSub);
        }
        if self.take("sub.clamp.u32") {
            return Some(AtomicOp::SubSat);
        }
        if self.take("add.flt") || self.take("pk.add.f16") || self.take("pk.add.bf16") {
            return Some(AtomicOp::FAdd);
        }
        if self.take("min.flt") {
            return Some(AtomicOp::FMin);
        }
        if self.take("max.flt") {
            return Some(AtomicOp::FMax);
        }
        Some(match self.next() {
            "swap" => AtomicOp::Swap,
            "cmpswap" => AtomicOp::CmpSwap,
            "add" => AtomicOp::Add,
            "sub" => AtomicOp::Sub,
            "smin" => AtomicOp::SMin,
            "umin" => AtomicOp::UMin,
            "smax" => AtomicOp::SMax,
            "umax" => AtomicOp::UMax,
            "and" => AtomicOp::And,
            "or" => AtomicOp::Or,
            "xor" => AtomicOp::Xor,
            "inc" => AtomicOp::Inc,
            "dec" => AtomicOp::Dec,
            "fadd" => AtomicOp::FAdd,
            "fmin" => AtomicOp::FMin,
            "fmax" => AtomicOp::FMax,
            _ => return None,
        })
    }

    fn only_types_remain(&mut self) -> bool {
        self.0.is_empty() || is_type_suffix(self.next())
    }
}
