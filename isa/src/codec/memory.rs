//! What the vector memory formats share.

use crate::codec::{ABSENT, Field, Reader, Writer, bit, bits};
use crate::{Cache, Delivery, Op, Operand, Props};

/// Where a format keeps the cache policy: three flags, or on gfx12 a hint and a scope.
#[derive(Clone, Copy)]
pub struct CacheLayout {
    pub flags: [Field; 3],
    pub scope: Field,
}

impl CacheLayout {
    pub const GFX12: CacheLayout =
        CacheLayout { flags: [bit(52), bit(53), bit(54)], scope: bits(50, 51) };

    pub const fn new(glc: Field, slc: Field, dlc: Field) -> CacheLayout {
        CacheLayout { flags: [glc, slc, dlc], scope: ABSENT }
    }

    pub fn write(&self, w: &mut Writer) {
        let cache = w.inst.cache();
        if !cache.is_empty() {
            for (index, &field) in self.flags.iter().enumerate() {
                w.put(field, cache.bits() >> index & 1);
            }
            w.put(self.scope, cache.scope());
        }
    }

    pub fn read(&self, r: &Reader) -> Cache {
        let [glc, slc, dlc] = self.flags.map(|field| r.get(field));
        Cache::from_bits_retain((glc | slc << 1 | dlc << 2 | r.get(self.scope) << 3) as u8)
    }
}

impl Writer<'_> {
    /// The data register of a format that has one field for both the result and the stored value.
    pub fn shared_data(&mut self, loaded: Option<u32>, stored: Option<u32>) -> u32 {
        let (op, result, data) = (self.inst.op, self.inst.def(0), self.inst.src(0));
        if op.uses().is_empty() {
            return self.vgpr(result, loaded);
        }
        if !result.is_off() && result.index() != data.index() {
            self.reject(result, "an atomic's result must start at its data");
        }
        self.vgpr(data, stored)
    }
}

/// Whether the decoded instruction has a result register.
pub fn returns(op: Op, cache: Cache) -> bool {
    !op.defs().is_empty() && (!op.is(Props::ATOMIC) || cache.contains(Cache::GLC))
}

impl Writer<'_> {
    pub fn put_lds(&mut self, field: Field) {
        let (op, is_lds) = (self.inst.op, self.inst.mods.memory().delivery == Delivery::Lds);
        self.require(
            if op == Op::BufferStoreLdsDword { is_lds } else { !is_lds || op.is(Props::LOADS) },
            "only a load can go to LDS",
        );
        self.put(field, is_lds);
    }

    pub fn put_descriptor(&mut self, field: Field, operand: Operand, dwords: Option<u32>) {
        let code = self.sgpr(operand, dwords);
        self.put(field, if field.width == 5 { code / 4 } else { code });
    }
}

impl Reader<'_> {
    pub fn descriptor(&self, field: Field, dwords: u32) -> Option<Operand> {
        self.operand(self.get(field) * if field.width == 5 { 4 } else { 1 }, dwords)
    }
}

pub fn delivery(lds: bool, tfe: bool) -> Delivery {
    match (lds, tfe) {
        (true, _) => Delivery::Lds,
        (_, true) => Delivery::Tfe,
        _ => Delivery::Registers,
    }
}

pub fn optional_vgpr(r: &Reader, field: Field, dwords: u32) -> Operand {
    if dwords == 0 { Operand::OFF } else { r.vgpr(field, dwords) }
}
