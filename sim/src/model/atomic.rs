//! The read-modify-write operations.

use super::bits::{field, mask, signed};
use super::float::{Arithmetic, Denormals, Format};
use super::math;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Swap,
    CompareSwap,
    Add,
    Sub,
    ReverseSub,
    /// Subtracts only if that does not wrap.
    ConditionalSub,
    SaturatingSub,
    And,
    Nand,
    Or,
    Xor,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    /// Counts up to the operand, then wraps to zero.
    Increment,
    Decrement,
    /// A float operation on each element of the given format.
    Float(FloatAtomic, Format),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatAtomic {
    Add,
    Sub,
    Min,
    Max,
    Minimum,
    Maximum,
}

impl Atomic {
    /// The new contents of a location of `bits` bits. Only `CompareSwap` reads `expected`.
    pub fn apply(self, bits: u32, old: u64, operand: u64, expected: u64) -> u64 {
        let new = match self {
            Atomic::Swap => operand,
            Atomic::CompareSwap if old == expected => operand,
            Atomic::CompareSwap => old,
            Atomic::Add => old.wrapping_add(operand),
            Atomic::Sub => old.wrapping_sub(operand),
            Atomic::ReverseSub => operand.wrapping_sub(old),
            Atomic::ConditionalSub => old.checked_sub(operand).unwrap_or(old),
            Atomic::SaturatingSub => old.saturating_sub(operand),
            Atomic::And => old & operand,
            Atomic::Nand => !(old & operand),
            Atomic::Or => old | operand,
            Atomic::Xor => old ^ operand,
            Atomic::SignedMin => signed(old, bits).min(signed(operand, bits)) as u64,
            Atomic::SignedMax => signed(old, bits).max(signed(operand, bits)) as u64,
            Atomic::UnsignedMin => old.min(operand),
            Atomic::UnsignedMax => old.max(operand),
            Atomic::Increment if old >= operand => 0,
            Atomic::Increment => old + 1,
            Atomic::Decrement if old == 0 || old > operand => operand,
            Atomic::Decrement => old - 1,
            Atomic::Float(operation, format) => operation.apply(format, bits, old, operand),
        };
        new & mask(bits)
    }
}

impl FloatAtomic {
    fn apply(self, format: Format, bits: u32, old: u64, operand: u64) -> u64 {
        let arithmetic = Arithmetic { format, denormals: Denormals::KEEP };
        let element = |index: u32| {
            let [a, b] =
                [old, operand].map(|word| arithmetic.read(field(word, index, format.bits())));
            let result = match self {
                FloatAtomic::Add => a + b,
                FloatAtomic::Sub => a - b,
                FloatAtomic::Min => math::min(a, b),
                FloatAtomic::Max => math::max(a, b),
                FloatAtomic::Minimum => math::minimum(a, b),
                FloatAtomic::Maximum => math::maximum(a, b),
            };
            arithmetic.write(result) << (index * format.bits())
        };
        (0..bits / format.bits()).map(element).sum()
    }
}
