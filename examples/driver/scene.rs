//! What the application draws: a tiled plain under a sky, with a ring, some balls and a trellis.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use crate::pipeline::State;
use crate::shaders::VERTEX_FLOATS;
use crate::texture::Mipmap;

type Vector = [f32; 3];

/// The direction towards the sun.
pub const LIGHT: Vector = [-0.55, 0.7, -0.45];
pub const FOG_COLOUR: Vector = [0.72, 0.74, 0.78];

pub struct Draw {
    pub state: State,
    pub matrix: [[f32; 4]; 4],
    pub texture: Arc<Mipmap>,
    pub vertices: Vec<[f32; VERTEX_FLOATS]>,
    pub triangles: Vec<[usize; 3]>,
}

/// A camera above the origin that looks along z and a little down.
fn camera(aspect: f32) -> [[f32; 4]; 4] {
    let (height, zoom, (sine, cosine)) = (2.3, 2.4, 0.17f32.sin_cos());
    let forward = [0.0, -sine, cosine, height * sine];
    [
        [zoom / aspect, 0.0, 0.0, 0.0],
        [0.0, cosine, sine, -height * cosine].map(|entry| entry * zoom),
        forward,
        forward,
    ]
}

/// A surface over the unit square: a grid of cells, how often the texture repeats on it, and the
/// position and the normal at each point.
struct Surface<'a> {
    cells: [usize; 2],
    repeats: [f32; 2],
    point: &'a dyn Fn(f32, f32) -> [Vector; 2],
}

impl Surface<'_> {
    fn draw(&self, state: State, texture: &Arc<Mipmap>, aspect: f32) -> Draw {
        let [columns, rows] = self.cells;
        let vertex = |index: usize| {
            let (s, t) = (
                (index % (columns + 1)) as f32 / columns as f32,
                (index / (columns + 1)) as f32 / rows as f32,
            );
            let [[x, y, z], [normal_x, normal_y, normal_z]] = (self.point)(s, t);
            [x, y, z, normal_x, normal_y, normal_z, s * self.repeats[0], t * self.repeats[1]]
        };
        let corners = (0..columns * rows).map(|cell| cell + cell / columns);
        let triangles = corners.flat_map(|first| {
            [
                [first, first + 1, first + columns + 1],
                [first + 1, first + columns + 2, first + columns + 1],
            ]
        });
        let vertices = (0..(columns + 1) * (rows + 1)).map(vertex).collect();
        Draw {
            state,
            matrix: camera(aspect),
            texture: Arc::clone(texture),
            vertices,
            triangles: triangles.collect(),
        }
    }
}

fn along(start: Vector, direction: Vector, distance: f32) -> Vector {
    [0, 1, 2].map(|axis| start[axis] + direction[axis] * distance)
}

fn ball(centre: Vector, radius: f32) -> impl Fn(f32, f32) -> [Vector; 2] {
    move |s, t| {
        let normal =
            [(TAU * s).cos() * (PI * t).sin(), (PI * t).cos(), (TAU * s).sin() * (PI * t).sin()];
        [along(centre, normal, radius), normal]
    }
}

/// A ring that stands on its edge, turned a little away.
fn ring(s: f32, t: f32) -> [Vector; 2] {
    let (outward, axis) =
        ([0.85 * (TAU * s).cos(), (TAU * s).sin(), 0.53 * (TAU * s).cos()], [0.53, 0.0, -0.85]);
    let normal = along(outward.map(|part| part * (TAU * t).cos()), axis, (TAU * t).sin());
    [along(along([-1.5, 1.55, 8.0], outward, 1.1), normal, 0.45), normal]
}

fn chequered(first: Vector, second: Vector) -> Arc<Mipmap> {
    Arc::new(Mipmap::new(|u, v| {
        let [red, green, blue] = if (u < 0.5) == (v < 0.5) { first } else { second };
        let joint = if (2.0 * u).fract().min((2.0 * v).fract()) < 0.04 { 0.45 } else { 1.0 };
        [red * joint, green * joint, blue * joint, 1.0]
    }))
}

fn trellis(u: f32, v: f32) -> [f32; 4] {
    let is_slat = |position: f32| position.fract() < 0.27;
    let shade = if is_slat(u + v) { 1.0 } else { 0.7 };
    [0.62 * shade, 0.36 * shade, 0.16 * shade, f32::from(is_slat(u + v) || is_slat(1.0 + u - v))]
}

fn sky(_: f32, v: f32) -> [f32; 4] {
    let height = (2.0 * v - 0.6).clamp(0.0, 1.0).sqrt();
    let [red, green, blue] = [0, 1, 2].map(|channel| {
        FOG_COLOUR[channel] + ([0.12, 0.3, 0.72][channel] - FOG_COLOUR[channel]) * height
    });
    [red, green, blue, 1.0]
}

/// The draws of one frame, nearest first.
pub fn draws(aspect: f32) -> Vec<Draw> {
    let solid = State { is_lit: true, tests_alpha: false, has_fog: true };
    let (cut_out, glowing) =
        (State { tests_alpha: true, ..solid }, State { is_lit: false, has_fog: false, ..solid });
    let (teal, red) = (
        chequered([0.03, 0.45, 0.5], [0.85, 0.85, 0.75]),
        chequered([0.75, 0.06, 0.04], [0.95, 0.65, 0.15]),
    );
    let paving = chequered([0.62, 0.58, 0.5], [0.13, 0.14, 0.17]);

    let fence = |s: f32, t: f32| [[0.7 + 3.6 * s, 1.35 * t, 6.9 - 1.3 * s], [-0.33, 0.2, -0.92]];
    let ground = |s: f32, t: f32| [[300.0 * s - 150.0, 0.0, 1.0 + 150.0 * t], [0.0, 1.0, 0.0]];
    let backdrop =
        |s: f32, t: f32| [[400.0 * s - 200.0, 100.0 * t - 30.0, 152.0], [0.0, 0.0, -1.0]];
    let draw =
        |cells, repeats, point: &dyn Fn(f32, f32) -> [Vector; 2], state, texture: &Arc<Mipmap>| {
            Surface { cells, repeats, point }.draw(state, texture, aspect)
        };
    vec![
        draw([1, 1], [8.0, 3.0], &fence, cut_out, &Arc::new(Mipmap::new(trellis))),
        draw([48, 20], [10.0, 4.0], &ring, solid, &teal),
        draw([32, 16], [6.0, 3.0], &ball([3.6, 1.1, 9.2], 1.1), solid, &red),
        draw([24, 12], [4.0, 2.0], &ball([-3.3, 0.5, 6.3], 0.5), solid, &red),
        draw([24, 12], [6.0, 3.0], &ball([1.6, 1.5, 22.0], 1.5), solid, &teal),
        draw([1, 1], [150.0, 75.0], &ground, solid, &paving),
        draw([1, 1], [1.0, 1.0], &backdrop, glowing, &Arc::new(Mipmap::new(sky))),
    ]
}
