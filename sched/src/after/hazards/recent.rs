//! Things that happened a short while ago.

use rgcn_isa::Operand;

use crate::after::flow::State;

#[derive(Clone, Copy)]
pub struct Happening<K> {
    pub kind: K,
    pub registers: Operand,
    /// How much longer it matters, on the path where that is longest.
    pub left: u8,
}

pub struct Recent<K>(pub Vec<Happening<K>>);

impl<K> Default for Recent<K> {
    fn default() -> Self {
        Recent(Vec::new())
    }
}

impl<K: Copy + PartialEq> Recent<K> {
    #[inline(always)]
    pub fn note(&mut self, kind: K, registers: Operand, lasts: u8) {
        self.0.push(Happening { kind, registers, left: lasts });
    }

    /// Takes in what happened on another path, and says whether that was anything new.
    pub fn add(&mut self, new: Happening<K>) -> bool {
        match self.0.iter_mut().find(|old| old.kind == new.kind && old.registers == new.registers) {
            Some(old) if old.left >= new.left => return false,
            Some(old) => old.left = new.left,
            None => self.0.push(new),
        }
        true
    }

    #[inline(always)]
    pub fn pass(&mut self, time: u8) {
        self.0.retain_mut(|happening| {
            happening.left = happening.left.saturating_sub(time);
            happening.left > 0
        });
    }

    /// How much longer anything of this kind that touched `registers` matters.
    #[inline]
    pub fn left(&self, kind: K, registers: Operand) -> u8 {
        let matching = self
            .0
            .iter()
            .filter(|happening| happening.kind == kind && happening.registers.overlaps(registers));
        matching.map(|happening| happening.left).max().unwrap_or(0)
    }
}

impl<K: Copy + PartialEq> State for Recent<K> {
    fn join(&mut self, other: &Self) -> bool {
        other.0.iter().fold(false, |grew, &new| self.add(new) | grew)
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}
