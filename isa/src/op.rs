#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u16)]
pub enum Op {
    SNop,
    SEndpgm,
    VMovB32,
    SMovB32,
}
impl Op {
    pub fn max_uses(self) -> usize {
        18
    }
    pub fn has_e64(self) -> bool {
        false
    }
}
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryFamily {
    Buffer,
    Flat,
    Global,
    Scratch,
}
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    B16,
    F16,
    Bf16,
    B32,
    F32,
    PackedB16,
    PackedF16,
    PackedBf16,
    B64,
    I64,
    F64,
    Mask,
}
impl Type {
    pub fn constant_bits(self) -> u32 {
        32
    }
}
