//! A small graphics driver. It builds shaders from pipeline state, compiles them on worker threads,
//! runs the machine code on the simulator, and writes a picture.
//!
//!     cargo run --example driver [CPU] [PICTURE.png]

mod device;
mod pipeline;
mod raster;
mod scene;
mod shaders;
mod texture;

use std::fs::File;
use std::io::BufWriter;
use std::time::Instant;

use anyhow::Result;

use device::Device;
use pipeline::PipelineCache;
use raster::Frame;

/// Draws the scene. `patch` may change the code of each pixel shader as it is uploaded.
fn render(
    cpu: &str,
    [width, height]: [usize; 2],
    patch: fn(&mut [u8], &rgcn_isa::Target),
) -> Result<Frame> {
    let draws = scene::draws(width as f32 / height as f32);
    let cache = PipelineCache::new(cpu)?;
    let start = Instant::now();
    cache.prepare(draws.iter().map(|draw| draw.state))?;
    println!(
        "{} pipelines for {} draws on {cpu}, in {:.1?}",
        cache.count(),
        draws.len(),
        start.elapsed()
    );

    let (mut device, mut frame) = (Device::new(cpu, patch)?, Frame::new(width, height));
    for draw in &draws {
        device.draw(&*cache.get(draw.state)?, draw, &mut frame)?;
    }
    println!("{} instructions executed", device.instructions);
    Ok(frame)
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let cpu = arguments.next().unwrap_or("gfx1010".into());
    let path = arguments.next().unwrap_or("driver.png".into());
    let frame = render(&cpu, [800, 450], |_, _| {})?;

    let mut encoder = png::Encoder::new(
        BufWriter::new(File::create(&path)?),
        frame.width as u32,
        frame.height as u32,
    );
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(frame.colours.as_flattened())?;
    writer.finish()?;
    println!("wrote {path}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use rgcn_isa::{Inst, Op, Target};

    use super::*;

    const SIZE: [usize; 2] = [96, 54];

    #[test]
    fn every_generation_draws_the_same_picture() {
        let pictures = ["gfx704", "gfx900", "gfx1010", "gfx1100", "gfx1200"]
            .map(|cpu| render(cpu, SIZE, |_, _| {}).unwrap().colours);
        assert!(pictures[0].iter().collect::<std::collections::HashSet<_>>().len() > 500);
        assert!(pictures.iter().all(|picture| *picture == pictures[0]));
    }

    fn remove_whole_quad_mode(code: &mut [u8], target: &Target) {
        let mut offset = 0;
        while let Ok((inst, size)) = rgcn_isa::decode(&code[offset..], target) {
            if matches!(inst.op, Op::SWqmB32 | Op::SWqmB64) {
                let mut nop = Vec::new();
                Inst::with_imm(Op::SNop, 0).encode(target, &mut nop).unwrap();
                code[offset..][..size].copy_from_slice(&nop);
            }
            offset += size;
        }
    }

    #[test]
    fn without_whole_quad_mode_it_goes_wrong_along_the_edges_of_triangles() {
        let (right, wrong) = (
            render("gfx1010", SIZE, |_, _| {}).unwrap(),
            render("gfx1010", SIZE, remove_whole_quad_mode).unwrap(),
        );
        let differing: Vec<usize> = (0..right.colours.len())
            .filter(|&pixel| right.colours[pixel] != wrong.colours[pixel])
            .collect();
        let is_on_edge = |&pixel: &usize| right.had_helpers[pixel] || wrong.had_helpers[pixel];
        assert!(differing.len() > 100, "{}", differing.len());
        assert!(differing.iter().all(is_on_edge));
        assert!(
            right.had_helpers.iter().filter(|&&had_helpers| !had_helpers).count()
                > right.colours.len() / 3
        );
    }
}
