//! The fixed-function part: turns triangles into quads of pixels, and keeps the frame buffer.

/// One of the four pixels of a quad. Those that are not covered run as helpers.
pub struct Pixel {
    index: usize,
    depth: f32,
    pub is_covered: bool,
    /// The weights of the second and the third corner, corrected for perspective.
    pub barycentrics: [f32; 2],
}

/// Two by two pixels, row by row.
pub type Quad = [Pixel; 4];

pub struct Frame {
    pub width: usize,
    pub height: usize,
    pub colours: Vec<[u8; 3]>,
    depths: Vec<f32>,
    /// Whether a pixel was ever shaded in a quad that its triangle covered only in part.
    pub had_helpers: Vec<bool>,
}

/// Twice the signed area of a triangle.
fn area(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

impl Frame {
    /// Both sides must be even.
    pub fn new(width: usize, height: usize) -> Frame {
        let pixels = width * height;
        Frame {
            width,
            height,
            colours: vec![[0; 3]; pixels],
            depths: vec![f32::INFINITY; pixels],
            had_helpers: vec![false; pixels],
        }
    }

    /// The quads in which a triangle is nearer than what has been drawn. Its corners are in clip
    /// space, and must all lie before the camera.
    pub fn rasterise(&self, corners: [[f32; 4]; 3]) -> Vec<Quad> {
        let size = [self.width, self.height];
        let on_screen = |[x, y, _, w]: [f32; 4]| {
            [
                f64::from(1.0 + x / w) * size[0] as f64 / 2.0,
                f64::from(1.0 - y / w) * size[1] as f64 / 2.0,
            ]
        };
        let points @ [a, b, c] = corners.map(on_screen);
        let whole = area(a, b, c);

        let pixel = |column: usize, row: usize| {
            let centre = [column as f64 + 0.5, row as f64 + 0.5];
            let weights = [area(centre, b, c), area(a, centre, c), area(a, b, centre)]
                .map(|part| part / whole);
            let over_w = [0, 1, 2].map(|corner| weights[corner] / f64::from(corners[corner][3]));
            let (index, depth) = (row * self.width + column, 1.0 / over_w.iter().sum::<f64>());
            let is_covered =
                weights.iter().all(|&weight| weight >= 0.0) && (depth as f32) < self.depths[index];
            Pixel {
                index,
                depth: depth as f32,
                is_covered,
                barycentrics: [1, 2].map(|corner| (over_w[corner] * depth) as f32),
            }
        };
        let [columns, rows] = [0, 1].map(|axis| {
            let [least, most] = [f64::min, f64::max]
                .map(|pick| points.iter().map(|point| point[axis]).fold(a[axis], pick) as usize);
            (least & !1..(most + 1).min(size[axis])).step_by(2)
        });
        let origins = rows.flat_map(|row| columns.clone().map(move |column| (column, row)));
        let quads = origins
            .map(|(column, row)| [0, 1, 2, 3].map(|lane| pixel(column + lane % 2, row + lane / 2)));
        quads.filter(|quad| quad.iter().any(|pixel| pixel.is_covered)).collect()
    }

    /// Takes the colours of a quad's pixels. One that failed the alpha test has none.
    pub fn write(&mut self, quad: &Quad, colours: &[Option<[f32; 4]>]) {
        let has_helpers = quad.iter().any(|pixel| !pixel.is_covered);
        for (pixel, colour) in quad.iter().zip(colours) {
            self.had_helpers[pixel.index] |= has_helpers && pixel.is_covered;
            if let Some([red, green, blue, _]) = colour {
                self.colours[pixel.index] =
                    [red, green, blue].map(|channel| (channel * 255.0).round() as u8);
                self.depths[pixel.index] = pixel.depth;
            }
        }
    }
}
