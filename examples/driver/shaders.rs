//! Builds the shaders for a pipeline's state.

use rgcn::Module;
use rgcn::builder::{Builder, Compare, Space, Stage, Type, Value};

use crate::pipeline::State;

/// The table that every shader gets a pointer to, as offsets in dwords.
pub mod table {
    pub const VERTICES: usize = 0;
    pub const ATTRIBUTE_RING: usize = 4;
    pub const IMAGE: usize = 8;
    pub const SAMPLER: usize = 16;
    /// Four rows that take a point in the world to clip space.
    pub const MATRIX: usize = 20;
    pub const LIGHT: usize = 36;
    pub const FOG_COLOUR: usize = 40;
    pub const SIZE: usize = 44;
}

/// A vertex is a position, a normal and a texture coordinate.
pub const VERTEX_FLOATS: usize = 8;
/// The vertex shader hands on the texture coordinate, the distance and a spare, then the normal.
pub const ATTRIBUTES: usize = 2;

const I32X4: Type = Type::I32.vector(4);
const F32X4: Type = Type::F32.vector(4);

/// A builder, with the pointer to the table.
struct Writer {
    b: Builder,
    table: Value,
}

impl Writer {
    fn new(stage: Stage, name: &str) -> Writer {
        let mut b = Builder::new(stage, name);
        let table = b.uniform_parameter(Type::pointer(Space::Constant));
        Writer { b, table }
    }

    fn uniform(&mut self, ty: Type, dword: usize) -> Value {
        let index = self.b.i32(dword as i32);
        let pointer = self.b.element(self.table, Type::I32, index);
        self.b.load(ty, pointer)
    }

    fn uniforms<const N: usize>(&mut self, first: usize) -> [Value; N] {
        std::array::from_fn(|index| self.uniform(Type::F32, first + index))
    }

    fn float(&mut self, name: &str, operands: &[Value]) -> Value {
        self.b.intrinsic(name, Type::F32, operands)
    }

    fn channels(&mut self, vector: Value) -> [Value; 4] {
        [0, 1, 2, 3].map(|index| self.b.extract(vector, index))
    }

    fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let product = self.b.fmul(a, b);
        self.b.fadd(product, c)
    }

    fn dot(&mut self, a: [Value; 3], b: [Value; 3]) -> Value {
        let first = self.b.fmul(a[0], b[0]);
        (1..3).fold(first, |sum, axis| self.multiply_add(a[axis], b[axis], sum))
    }

    fn export(&mut self, target: i32, [x, y, z, w]: [Value; 4], has_valid_mask: bool) {
        let (target, enable, done, valid_mask) =
            (self.b.i32(target), self.b.i32(15), self.b.bool(true), self.b.bool(has_valid_mask));
        self.b.intrinsic(
            "llvm.amdgcn.exp",
            Type::VOID,
            &[target, enable, x, y, z, w, done, valid_mask],
        );
    }

    fn finish(mut self, results: &[Value]) -> Result<Module, rgcn::Error> {
        self.b.ret(results);
        self.b.finish()
    }
}

/// Transforms a vertex. Its attributes go to a ring in memory, which is how gfx11 does it.
pub fn vertex() -> Result<Module, rgcn::Error> {
    const POSITION: i32 = 12;
    let mut w = Writer::new(Stage::Vertex, "vertex");
    let (index, zero) = (w.b.parameter(Type::I32), w.b.i32(0));
    let (vertices, ring) =
        (w.uniform(I32X4, table::VERTICES), w.uniform(I32X4, table::ATTRIBUTE_RING));

    let [[x, y, z, normal_x], [normal_y, normal_z, u, v]] = [0, 16].map(|offset| {
        let offset = w.b.i32(offset);
        let loaded = w.b.intrinsic(
            "llvm.amdgcn.struct.buffer.load",
            F32X4,
            &[vertices, index, offset, zero, zero],
        );
        w.channels(loaded)
    });
    let clip = [0, 4, 8, 12].map(|row| {
        let [a, b, c, translation] = w.uniforms(table::MATRIX + row);
        let rotated = w.dot([a, b, c], [x, y, z]);
        w.b.fadd(rotated, translation)
    });

    let spare = w.b.f32(0.0);
    for (offset, attribute) in
        [(0, [u, v, clip[3], spare]), (16, [normal_x, normal_y, normal_z, spare])]
    {
        let (offset, attribute) = (w.b.i32(offset), w.b.vector(&attribute));
        w.b.intrinsic(
            "llvm.amdgcn.struct.buffer.store",
            Type::VOID,
            &[attribute, ring, index, offset, zero, zero],
        );
    }
    w.export(POSITION, clip, false);
    w.finish(&[])
}

struct Interpolator {
    primitive_mask: Value,
    barycentrics: [Value; 2],
    /// From gfx11 the parameters are loaded into registers first.
    in_registers: bool,
}

impl Interpolator {
    fn channel(&self, w: &mut Writer, attribute: i32, channel: i32) -> Value {
        let (attribute, channel, mask, [i, j]) =
            (w.b.i32(attribute), w.b.i32(channel), self.primitive_mask, self.barycentrics);
        if self.in_registers {
            let terms = w.float("llvm.amdgcn.lds.param.load", &[channel, attribute, mask]);
            let partial = w.float("llvm.amdgcn.interp.inreg.p10", &[terms, i, terms]);
            w.float("llvm.amdgcn.interp.inreg.p2", &[terms, j, partial])
        } else {
            let partial = w.float("llvm.amdgcn.interp.p1", &[i, channel, attribute, mask]);
            w.float("llvm.amdgcn.interp.p2", &[partial, j, channel, attribute, mask])
        }
    }
}

/// Ambient and diffuse light.
fn brightness(w: &mut Writer, normal: [Value; 3]) -> Value {
    let (light, length_squared) = (w.uniforms(table::LIGHT), w.dot(normal, normal));
    let (along, scale) = (w.dot(normal, light), w.float("llvm.amdgcn.rsq", &[length_squared]));
    let (cosine, [zero, diffuse, ambient]) =
        (w.b.fmul(along, scale), [0.0, 0.95, 0.14].map(|value| w.b.f32(value)));
    let lit = w.float("llvm.maxnum", &[cosine, zero]);
    w.multiply_add(lit, diffuse, ambient)
}

fn add_fog(w: &mut Writer, colour: [Value; 3], distance: Value) -> [Value; 3] {
    let (fog, density, squared) =
        (w.uniforms::<3>(table::FOG_COLOUR), w.b.f32(-0.0007), w.b.fmul(distance, distance));
    let depth = w.b.fmul(squared, density);
    let clarity = w.float("llvm.amdgcn.exp2", &[depth]);
    [0, 1, 2].map(|channel| {
        let difference = w.b.fsub(colour[channel], fog[channel]);
        w.multiply_add(difference, clarity, fog[channel])
    })
}

/// The main part of a pixel shader. It returns a linear colour.
pub fn pixel(state: State, interpolates_in_registers: bool) -> Result<Module, rgcn::Error> {
    let mut w = Writer::new(Stage::Pixel, "pixel");
    let (primitive_mask, barycentrics) =
        (w.b.uniform_parameter(Type::I32), w.b.parameter(Type::F32.vector(2)));
    let barycentrics = [0, 1].map(|index| w.b.extract(barycentrics, index));
    let inputs =
        Interpolator { primitive_mask, barycentrics, in_registers: interpolates_in_registers };

    let [u, v] = [0, 1].map(|channel| inputs.channel(&mut w, 0, channel));
    let (image, sampler) =
        (w.uniform(Type::I32.vector(8), table::IMAGE), w.uniform(I32X4, table::SAMPLER));
    let (all_channels, is_unnormalised, zero) = (w.b.i32(15), w.b.bool(false), w.b.i32(0));
    let texel = w.b.intrinsic(
        "llvm.amdgcn.image.sample.2d",
        F32X4,
        &[all_channels, u, v, image, sampler, is_unnormalised, zero, zero],
    );
    let [red, green, blue, alpha] = w.channels(texel);
    let mut colour = [red, green, blue];

    if state.tests_alpha {
        let threshold = w.b.f32(0.5);
        let is_opaque = w.b.compare(Compare::Greater, alpha, threshold);
        w.b.intrinsic("llvm.amdgcn.wqm.demote", Type::VOID, &[is_opaque]);
    }
    if state.is_lit {
        let normal = [0, 1, 2].map(|channel| inputs.channel(&mut w, 1, channel));
        let brightness = brightness(&mut w, normal);
        colour = colour.map(|channel| w.b.fmul(channel, brightness));
    }
    if state.has_fog {
        let distance = inputs.channel(&mut w, 0, 2);
        colour = add_fog(&mut w, colour, distance);
    }
    w.finish(&colour)
}

/// The last part of every pixel shader: it encodes the colour for the frame buffer and exports it.
pub fn epilog() -> Result<Module, rgcn::Error> {
    const COLOUR: i32 = 0;
    let mut w = Writer::new(Stage::Pixel, "epilog");
    // The colour arrives in the first VGPRs, whatever a pixel shader would find there.
    w.b.set_attribute("InitialPSInputAddr", "0xffffff");
    let colour = [(); 3].map(|()| w.b.parameter(Type::F32));
    let [red, green, blue] = colour.map(|channel| w.float("llvm.amdgcn.sqrt", &[channel]));
    let alpha = w.b.f32(1.0);
    w.export(COLOUR, [red, green, blue, alpha], true);
    w.finish(&[])
}
