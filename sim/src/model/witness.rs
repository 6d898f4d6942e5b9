//! A record of the float results that the machine code computed.
//!
//! Where the IR allows several results, as for a contracted or approximate operation, the
//! interpreter takes the allowed one that the machine code was seen to compute in the same lane.
//! Everything downstream can then be compared bit for bit.

use super::lanes::LANES;

/// The magnitudes of one wave's results, each with its position in time.
#[derive(Clone, Debug)]
pub struct WaveWitness {
    lanes: Vec<Vec<(f64, u32)>>,
}

impl Default for WaveWitness {
    fn default() -> Self {
        WaveWitness { lanes: vec![Vec::new(); LANES] }
    }
}

impl WaveWitness {
    pub fn record(&mut self, lane: usize, result: f64) {
        let seen = &mut self.lanes[lane];
        if !result.is_nan() {
            seen.push((result.abs(), seen.len() as u32));
        }
    }

    /// Prepares the record for searching.
    pub fn sort(&mut self) {
        for seen in &mut self.lanes {
            seen.sort_unstable_by_key(|&(magnitude, time)| (magnitude.to_bits(), time));
        }
    }

    /// The magnitudes within `radius` of that of `value`, each with the time it was computed.
    pub fn near(&self, lane: usize, value: f64, radius: f64) -> &[(f64, u32)] {
        let seen = &self.lanes[lane];
        let (least, most) = if value.is_finite() {
            (value.abs() - radius, value.abs() + radius)
        } else {
            (value.abs(), value.abs())
        };
        let start = seen.partition_point(|entry| entry.0 < least);
        &seen[start..start + seen[start..].partition_point(|entry| entry.0 <= most)]
    }
}
