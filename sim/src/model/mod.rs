//! What the interpreter and the simulator share: the definitions of hardware operations that both
//! an intrinsic and an instruction name, memory, and the record of what a wave puts out.

pub mod atomic;
pub mod bits;
pub mod buffer;
pub mod float;
pub mod image;
pub mod interpolation;
pub mod lanes;
pub mod math;
pub mod matrix;
pub mod memory;
pub mod output;
pub mod random;
pub mod waitcnt;
pub mod witness;

/// Everything outside the waves: what they read, and what they leave behind.
#[derive(Clone, Default)]
pub struct World {
    pub memory: memory::Memory,
    pub images: image::Images,
    pub outputs: Vec<output::Output>,
}

impl World {
    /// The world before any program ran in it.
    pub(crate) fn rewound(&self) -> World {
        World { memory: self.memory.rewound(), images: self.images.clone(), outputs: Vec::new() }
    }
}
