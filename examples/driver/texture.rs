//! Mipmapped textures, and the filtering that the hardware's texture unit would do.

use rgcn_sim::model::image::{Lookup, Shape, Texture};

type Texel = [f32; 4];

/// A square image that repeats, with all its levels.
pub struct Mipmap {
    levels: Vec<Vec<Texel>>,
}

const SIZE: usize = 256;
const MOST_PROBES: f32 = 8.0;

fn blend(a: Texel, b: Texel, share: f32) -> Texel {
    std::array::from_fn(|channel| a[channel] + (b[channel] - a[channel]) * share)
}

impl Mipmap {
    /// `paint` gives the colour at a coordinate in `0.0..1.0`.
    pub fn new(paint: impl Fn(f32, f32) -> Texel) -> Mipmap {
        let centre = |index: usize| (index as f32 + 0.5) / SIZE as f32;
        let mut levels: Vec<Vec<Texel>> = vec![
            (0..SIZE * SIZE)
                .map(|index| paint(centre(index % SIZE), centre(index / SIZE)))
                .collect(),
        ];
        for size in (1..=SIZE.ilog2()).map(|level| SIZE >> level) {
            let finer = &levels[levels.len() - 1];
            let pair = |first: usize| blend(finer[first], finer[first + 1], 0.5);
            let corner = |index: usize| index / size * 4 * size + index % size * 2;
            levels.push(
                (0..size * size)
                    .map(corner)
                    .map(|first| blend(pair(first), pair(first + 2 * size), 0.5))
                    .collect(),
            );
        }
        Mipmap { levels }
    }

    fn bilinear(&self, level: usize, point: [f32; 2]) -> Texel {
        let size = SIZE >> level;
        let [x, y] = point.map(|coordinate| coordinate * size as f32 - 0.5);
        let wrap = |position: f32| (position.floor() as i64).rem_euclid(size as i64) as usize;
        let row = |y: f32| {
            blend(
                self.levels[level][wrap(y) * size + wrap(x)],
                self.levels[level][wrap(y) * size + wrap(x + 1.0)],
                x - x.floor(),
            )
        };
        blend(row(y), row(y + 1.0), y - y.floor())
    }

    fn trilinear(&self, level: f32, point: [f32; 2]) -> Texel {
        let last = self.levels.len() - 1;
        let level = if level > 0.0 { level.min(last as f32) } else { 0.0 };
        blend(
            self.bilinear(level as usize, point),
            self.bilinear((level as usize + 1).min(last), point),
            level.fract(),
        )
    }
}

impl Texture for Mipmap {
    fn shape(&self) -> Shape {
        Shape::Plane
    }

    /// Takes several probes along the longer of the pixel's two axes in the texture.
    fn fetch(&self, lookup: &Lookup) -> Texel {
        let point = [0, 1].map(|axis| f32::from_bits(lookup.coordinates[axis]));
        let [across, down] =
            lookup.gradients.map(|gradient| [0, 1].map(|axis| f32::from_bits(gradient[axis])));
        let length = |[u, v]: [f32; 2]| u.hypot(v) * SIZE as f32;
        let (long, short) =
            if length(across) > length(down) { (across, down) } else { (down, across) };

        let probes = MOST_PROBES.min(length(long) / length(short)).ceil();
        let level = (length(long) / probes).log2();
        (0..probes as u32).fold([0.0; 4], |mean, probe| {
            let along = (probe as f32 + 0.5) / probes - 0.5;
            blend(
                mean,
                self.trilinear(level, [0, 1].map(|axis| point[axis] + along * long[axis])),
                1.0 / (probe + 1) as f32,
            )
        })
    }
}
