//! Holds what the machine code did against what the IR defines.

use std::collections::BTreeMap;
use std::fmt;

use crate::interp::{Layout, Run};
use crate::model::World;
use crate::model::bits::field;
use crate::model::float::Format;
use crate::model::lanes::{self, LANES, has};
use crate::model::memory::{Origin, Place, Space};
use crate::model::output::{Output, Port};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Output(Port),
    Store(Place),
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Effect::Output(port) => port.fmt(f),
            Effect::Store(place) => write!(f, "the store to {place}"),
        }
    }
}

/// A dword, and the instruction and lane that produced it.
#[derive(Clone, Copy, Debug)]
pub struct Produced {
    pub value: u32,
    pub origin: Origin,
}

/// An effect that one side lacks, or that has another value there.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    pub effect: Effect,
    pub expected: Option<Produced>,
    pub actual: Option<Produced>,
}

impl Difference {
    /// What it is about: a place in memory, or a port and a lane.
    pub fn subject(&self) -> (Effect, usize) {
        (self.effect, if matches!(self.effect, Effect::Store(_)) { 0 } else { self.thread() })
    }
    /// 64 times the wave plus the lane.
    pub fn thread(&self) -> usize {
        self.expected.or(self.actual).map_or(0, |produced| produced.origin.thread as usize)
    }
}

/// Whether two values are the same float but for what the IR leaves open.
///
/// Memory has no types, so this must not hide a wrong integer: two NaNs are equal only if one is
/// the NaN that arithmetic produces.
fn is_same_float(format: Format, a: u64, b: u64, ignores_signs: bool) -> bool {
    let (x, y) = (format.magnitude(a), format.magnitude(b));
    a == b
        || (x.min(y) > format.infinity() && (x == format.nan() || y == format.nan()))
        || (ignores_signs && x | y == 0)
}

/// Compares the bytes that `defined` has a bit for.
fn is_same(expected: u32, actual: u32, defined: u8, ignores_signs: bool) -> bool {
    let bits = u32::from_le_bytes([0, 1, 2, 3].map(|byte| (defined >> byte & 1) * 0xff));
    let (a, b) = (u64::from(expected & bits), u64::from(actual & bits));
    let halves = |format| {
        (0..2).all(|half| {
            is_same_float(format, field(a, half, 16), field(b, half, 16), ignores_signs)
        })
    };
    is_same_float(Format::Single, a, b, ignores_signs)
        || is_same_float(Format::Double, a << 32, b << 32, ignores_signs)
        || halves(Format::Half)
        || halves(Format::Brain)
}

fn is_visible(place: Place) -> bool {
    !Layout::is_movable(place)
}

fn defined_bytes(output: &Output, lane: usize) -> u8 {
    (0..2).map(|half| if has(output.undefined[half], lane) { 0 } else { 3 << (2 * half) }).sum()
}

/// Whether the run did anything that could be got wrong.
pub fn has_defined_effect(run: &Run) -> bool {
    let is_defined = |output: &Output| {
        output.port != Port::Done
            && lanes::each(output.lanes).any(|lane| defined_bytes(output, lane) != 0)
    };
    run.world.outputs.iter().any(is_defined)
        || run
            .world
            .memory
            .written()
            .any(|(place, cell)| is_visible(place) && cell.written & !cell.undefined != 0)
}

fn by_port(outputs: &[Output]) -> BTreeMap<(usize, Port), Vec<&Output>> {
    let mut ports: BTreeMap<_, Vec<_>> = BTreeMap::new();
    outputs
        .iter()
        .for_each(|output| ports.entry((output.wave, output.port)).or_default().push(output));
    ports
}

fn compare_outputs(run: &Run, actual: &World, differences: &mut Vec<Difference>) {
    let (mut expected, actual) = (by_port(&run.world.outputs), by_port(&actual.outputs));
    for &key in actual.keys() {
        expected.entry(key).or_default();
    }
    for (&(wave, port), wanted) in &expected {
        let (got, lost) = (
            actual.get(&(wave, port)).map_or(&[][..], Vec::as_slice),
            run.lost.get(wave).copied().unwrap_or(0),
        );
        let is_scalar = matches!(port, Port::Done | Port::Message(_) | Port::ReturnedSgpr(_));
        // Nobody looks at further returned registers, or minds a further end of the exports.
        let allows_more = !matches!(port, Port::Export { .. } | Port::Message(_));
        for lane in lanes::each(if is_scalar { u64::from(lost == 0) } else { !lost }) {
            let produced = |output: &&Output| Produced {
                value: output.values[lane],
                origin: Origin { site: output.site, thread: (wave * LANES + lane) as u32 },
            };
            let (mut wanted, mut got) = (
                wanted.iter().filter(|output| has(output.lanes, lane)),
                got.iter().filter(|output| has(output.lanes, lane)),
            );
            loop {
                match (wanted.next(), got.next()) {
                    (None, None) => break,
                    (None, Some(_)) if allows_more => break,
                    (Some(_), Some(_)) if port == Port::Done => break,
                    (Some(a), Some(b))
                        if is_same(
                            a.values[lane],
                            b.values[lane],
                            defined_bytes(a, lane),
                            run.ignored_signs,
                        ) => {}
                    (Some(a), None) if allows_more && defined_bytes(a, lane) == 0 => {}
                    (a, b) => differences.push(Difference {
                        effect: Effect::Output(port),
                        expected: a.map(produced),
                        actual: b.map(produced),
                    }),
                }
            }
        }
    }
}

fn compare_memory(
    run: &mut Run,
    actual: &mut World,
    layout: &Layout,
    is_open: impl Fn(Place) -> bool,
    differences: &mut Vec<Difference>,
) {
    for (place, wanted) in run.world.memory.written().filter(|(place, _)| is_visible(*place)) {
        let got = *actual.memory.cell(place);
        if !is_same(wanted.value, got.value, wanted.written & !wanted.undefined, run.ignored_signs)
        {
            let actual =
                (got.written != 0).then_some(Produced { value: got.value, origin: got.origin });
            differences.push(Difference {
                effect: Effect::Store(place),
                expected: Some(Produced { value: wanted.value, origin: wanted.origin }),
                actual,
            });
        }
    }
    let is_judged = |place: Place| {
        is_visible(place)
            && !(place.space() == Space::Lds && layout.has_movable_lds())
            && !is_open(place)
    };
    for (place, got) in actual.memory.written().filter(|(place, _)| is_judged(*place)) {
        let wanted = run.world.memory.cell(place);
        let stray = u32::from_le_bytes(
            [0, 1, 2, 3].map(|byte| ((got.written & !wanted.written) >> byte & 1) * 0xff),
        );
        if (wanted.value ^ got.value) & stray != 0 {
            differences.push(Difference {
                effect: Effect::Store(place),
                expected: None,
                actual: Some(Produced { value: got.value, origin: got.origin }),
            });
        }
    }
}

/// Every difference, outputs first. The machine code may write to places that `is_open` accepts.
pub fn compare(
    run: &mut Run,
    actual: &mut World,
    layout: &Layout,
    is_open: impl Fn(Place) -> bool,
) -> Vec<Difference> {
    let mut differences = Vec::new();
    compare_outputs(run, actual, &mut differences);
    compare_memory(run, actual, layout, is_open, &mut differences);
    differences
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nans_are_equal_but_negative_integers_are_not() {
        assert!(is_same(0x7fc0_0000, 0xffc0_1234, 15, false));
        assert!(is_same(0x7e00_3c00, 0xfe01_3c00, 15, false));
        assert!(!is_same(-1i32 as u32, -2i32 as u32, 15, false));
        assert!(!is_same(0, 0x8000_0000, 15, false));
        assert!(is_same(0, 0x8000_0000, 15, true));
    }
}
