//! The GPU as the driver sees it: memory to upload to, and waves to launch.

use std::sync::Arc;

use anyhow::Result;
use rgcn::Shader;
use rgcn_isa::{Operand, Target};
use rgcn_sim::machine::{Machine, Options, Program, Registers, Resources};
use rgcn_sim::model::World;
use rgcn_sim::model::interpolation::{Term, parameter};
use rgcn_sim::model::lanes::{self, LANES};
use rgcn_sim::model::memory::Place;
use rgcn_sim::model::output::Port;

use crate::pipeline::Pipeline;
use crate::raster::{Frame, Quad};
use crate::scene::{Draw, FOG_COLOUR, LIGHT};
use crate::shaders::{ATTRIBUTES, VERTEX_FLOATS, table};

/// What the vertex shader made of one vertex.
#[derive(Clone, Copy, Default)]
struct Transformed {
    position: [f32; 4],
    attributes: [[f32; 4]; ATTRIBUTES],
}

/// For each lane of a wave, the four channels that it exported, if it did.
type Exported = [Option<[f32; 4]>; LANES];

pub struct Device {
    target: Target,
    world: World,
    free_address: u64,
    patch: fn(&mut [u8], &Target),
    pub instructions: u64,
}

fn buffer_descriptor(address: u64, stride: usize, records: usize) -> [u32; 4] {
    [address as u32, (address >> 32) as u32 | (stride as u32) << 16, records as u32, 0]
}

impl Device {
    pub fn new(cpu: &str, patch: fn(&mut [u8], &Target)) -> Result<Device> {
        Ok(Device {
            target: Target::new(cpu)?,
            world: World::default(),
            free_address: 1 << 32,
            patch,
            instructions: 0,
        })
    }

    fn allocate(&mut self, bytes: usize) -> u64 {
        let address = self.free_address;
        self.free_address = (address + bytes as u64).next_multiple_of(256);
        address
    }

    fn upload(&mut self, words: &[u32]) -> u64 {
        let address = self.allocate(4 * words.len());
        self.world.memory.upload_words(Place::global(address), words);
        address
    }

    fn upload_shader(&mut self, shader: &Shader) -> Result<Program> {
        let address = self.allocate(shader.image().len());
        let mut code = shader.upload(address, |_| None)?;
        (self.patch)(&mut code, &self.target);
        Ok(Program::new(
            self.target,
            Resources::from_rsrc1(shader.registers().rsrc1, &self.target),
            address,
            code,
        ))
    }

    /// Uploads a draw's data and descriptors. Gives the addresses of its table and its ring.
    fn bind(&mut self, draw: &Draw) -> [u64; 2] {
        let count = draw.vertices.len();
        let vertices: Vec<u32> =
            draw.vertices.as_flattened().iter().map(|float| float.to_bits()).collect();
        let (vertices, ring) = (self.upload(&vertices), self.allocate(16 * ATTRIBUTES * count));
        let image = [self.allocate(1) as u32 >> 8, 0, 0, 0, 0, 0, 0, 0];
        self.world.images.bind(image, Arc::clone(&draw.texture) as _);

        let mut words = [0; table::SIZE];
        let mut put =
            |offset: usize, part: &[u32]| words[offset..][..part.len()].copy_from_slice(part);
        put(table::VERTICES, &buffer_descriptor(vertices, 4 * VERTEX_FLOATS, count));
        put(table::ATTRIBUTE_RING, &buffer_descriptor(ring, 16 * ATTRIBUTES, count));
        put(table::IMAGE, &image);
        put(table::MATRIX, draw.matrix.map(|row| row.map(f32::to_bits)).as_flattened());
        put(table::LIGHT, &LIGHT.map(f32::to_bits));
        put(table::FOG_COLOUR, &FOG_COLOUR.map(f32::to_bits));
        [self.upload(&words), ring]
    }

    /// Runs one wave, with the table's address in s[0:1] and a primitive mask of zero in s2.
    fn launch(&mut self, program: &Program, table: u64, wave: Registers) -> Result<Exported> {
        let scalars = (0..)
            .map(|number| Operand::sgpr(number, 1))
            .zip([table as u32, (table >> 32) as u32, 0])
            .collect();
        let mut machine = Machine::new(program, &mut self.world, Options::default());
        machine.run(&[Registers { scalars, ..wave }])?;
        self.instructions += machine.report.instructions;

        let mut exported = [None; LANES];
        for output in self.world.outputs.drain(..) {
            let Port::Export { channel, .. } = output.port else { continue };
            for lane in lanes::each(output.lanes) {
                exported[lane].get_or_insert([0.0; 4])[usize::from(channel)] =
                    f32::from_bits(output.values[lane]);
            }
        }
        Ok(exported)
    }

    fn transform(
        &mut self,
        program: &Program,
        [table, ring]: [u64; 2],
        count: usize,
    ) -> Result<Vec<Transformed>> {
        let (wave_size, mut transformed) = (self.target.wave_size() as usize, Vec::new());
        for first in (0..count).step_by(wave_size) {
            let exec = u64::MAX >> (LANES - wave_size.min(count - first));
            let vectors = vec![(0, std::array::from_fn(|lane| (first + lane) as u32))];
            let positions =
                self.launch(program, table, Registers { exec, vectors, ..Registers::default() })?;
            transformed.extend(
                positions
                    .into_iter()
                    .flatten()
                    .map(|position| Transformed { position, ..Transformed::default() }),
            );
        }
        let stored = self.world.memory.download(Place::global(ring), 16 * ATTRIBUTES * count);
        let slots = transformed.iter_mut().flat_map(|vertex| vertex.attributes.as_flattened_mut());
        slots
            .zip(stored.as_chunks().0)
            .for_each(|(slot, bytes)| *slot = f32::from_le_bytes(*bytes));
        Ok(transformed)
    }

    /// Puts a triangle's attributes where the pixel shader interpolates them from.
    fn set_parameters(&mut self, corners: [Transformed; 3]) {
        for (attribute, channel) in
            (0..ATTRIBUTES).flat_map(|attribute| (0..4).map(move |channel| (attribute, channel)))
        {
            let [first, second, third] =
                corners.map(|corner| corner.attributes[attribute][channel]);
            for (term, value) in
                [(Term::P0, first), (Term::P10, second - first), (Term::P20, third - first)]
            {
                self.world.memory.upload_words(
                    parameter(0, 0, attribute as u32, channel as u32, term),
                    &[value.to_bits()],
                );
            }
        }
    }

    fn shade(
        &mut self,
        program: &Program,
        table: u64,
        quads: &[Quad],
        frame: &mut Frame,
    ) -> Result<()> {
        let pixel = |lane: usize| quads.get(lane / 4).map(|quad| &quad[lane % 4]);
        let exec =
            lanes::filter(u64::MAX, |lane| pixel(lane).is_some_and(|pixel| pixel.is_covered));
        let barycentric = |index: usize| {
            std::array::from_fn(|lane| {
                pixel(lane).map_or(0, |pixel| pixel.barycentrics[index].to_bits())
            })
        };
        let vectors = vec![(0, barycentric(0)), (1, barycentric(1))];
        let colours = self.launch(
            program,
            table,
            Registers { exec, has_helpers: true, vectors, ..Registers::default() },
        )?;
        for (quad, colours) in quads.iter().zip(colours.chunks(4)) {
            frame.write(quad, colours);
        }
        Ok(())
    }

    pub fn draw(&mut self, pipeline: &Pipeline, draw: &Draw, frame: &mut Frame) -> Result<()> {
        let (vertex, pixel) =
            (self.upload_shader(&pipeline.vertex)?, self.upload_shader(&pipeline.pixel)?);
        let bound @ [table, _] = self.bind(draw);
        let vertices = self.transform(&vertex, bound, draw.vertices.len())?;
        for triangle in &draw.triangles {
            let corners = triangle.map(|index| vertices[index]);
            self.set_parameters(corners);
            for quads in frame
                .rasterise(corners.map(|corner| corner.position))
                .chunks(self.target.wave_size() as usize / 4)
            {
                self.shade(&pixel, table, quads, frame)?;
            }
        }
        Ok(())
    }
}
