//! Turns a failure into a message that leads to its cause.

use std::fmt::Write;

use rgcn_frontend::Location;
use rgcn_isa::Operand;
use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::Difference;
use super::{Inputs, Subject};
use crate::interp::{Computed, Preference, Run};
use crate::machine::{self, Fault, Noise, Traced, register_name};
use crate::model::bits::mask;
use crate::model::lanes::LANES;
use crate::model::witness::WaveWitness;

type Guide<'a> = Option<(&'a [WaveWitness], Preference)>;

fn show(value: u32) -> String {
    match f32::from_bits(value) {
        number if (1e-9..1e9).contains(&number.abs()) => format!("{value:#010x} ({number})"),
        _ => format!("{value:#010x}"),
    }
}

/// Every dword and half that the machine code put in a register.
struct Seen(FxHashSet<u32>);

impl Seen {
    fn new(trace: &[Traced]) -> Seen {
        let values = trace.iter().flat_map(|step| &step.results).map(|result| result.1);
        Seen(values.flat_map(|value| [value, value & 0xffff, value >> 16]).collect())
    }

    /// Modifiers change signs for free, so those are ignored. A boolean cannot be recognised.
    fn has(&self, computed: &Computed) -> bool {
        computed.words.iter().flatten().all(|&(bits, width)| {
            let low = (bits & mask(32)) as u32;
            width > 1
                && (self.0.contains(&low) || self.0.contains(&(low ^ 1 << (width.min(32) - 1))))
        })
    }
}

/// Walks back from an effect through values that the machine code never had, to the first.
fn first_missing<'t>(trace: &'t [Computed], effect: Location, seen: &Seen) -> Option<&'t Computed> {
    let (mut latest, mut origins) = (FxHashMap::default(), Vec::new());
    for (index, computed) in trace.iter().enumerate() {
        // Neither a flag nor an address need ever be in a register.
        let is_flag =
            computed.is_address || computed.words.iter().flatten().all(|word| word.1 == 1);
        let inherited =
            computed.operands.iter().filter_map(|operand| origins[*latest.get(operand)?]).min();
        let origin: Option<usize> = match inherited {
            _ if !computed.words.is_empty() && seen.has(computed) => None,
            None if !is_flag => Some(index),
            inherited => inherited,
        };
        origins.push(origin);
        latest.insert(computed.value, index);
    }
    let mut effects = trace.iter().zip(origins).filter(|(computed, _)| computed.location == effect);
    effects.find_map(|(_, origin)| origin).map(|index| &trace[index])
}

impl Subject<'_> {
    /// The number and the text of a line of the IR.
    fn quote(&self, location: Location) -> String {
        let Some(line) = self.verifier.line(location) else {
            return "an instruction without text".into();
        };
        let text =
            self.verifier.source.split(|&byte| byte == b'\n').nth(line - 1).unwrap_or_default();
        format!("line {line}: {}", String::from_utf8_lossy(text).trim())
    }

    fn describe(&self, computed: &Computed) -> String {
        let word = |word: &Option<(u64, u32)>| {
            word.map_or("undefined".into(), |(bits, width)| {
                if width == 32 { show(bits as u32) } else { format!("{bits:#x}") }
            })
        };
        format!(
            "{}  => {}",
            self.quote(computed.location),
            computed.words.iter().map(word).collect::<Vec<_>>().join(", ")
        )
    }

    fn write_machine_trace(&self, message: &mut String, trace: &[Traced]) {
        for step in trace {
            let _ = write!(
                message,
                "\n  exec {:016x}  {}",
                step.exec,
                self.program.describe(step.offset)
            );
            for (register, value) in &step.results {
                let _ = write!(message, "  {register}={}", show(*value));
            }
        }
    }

    pub(super) fn explain_fault(&self, inputs: &Inputs, fault: &Fault) -> String {
        let mut message = fault.to_string();
        if self.verifier.options.trace {
            let lane = inputs.waves[fault.wave].exec.trailing_zeros() as usize % LANES;
            let options =
                machine::Options { trace: Some(fault.wave * LANES + lane), ..inputs.options };
            let _ = write!(message, "\nthe code, in lane {lane}:");
            self.write_machine_trace(&mut message, &self.simulate(inputs, options).1.trace);
        }
        message
    }

    /// The register that the code reads before writing it, if a difference depends on one.
    fn unwritten_register(
        &self,
        inputs: &Inputs,
        difference: &Difference,
        run: &mut Run,
    ) -> Option<String> {
        let mut is_unchanged = |inverted_below: u32| {
            let options = machine::Options {
                noise: Noise { inverted_below, ..inputs.options.noise },
                ..inputs.options
            };
            let (mut world, _, outcome) = self.simulate(inputs, options);
            let value = |difference: &Difference| difference.actual.map(|produced| produced.value);
            let is_same = |other: &Difference| {
                other.effect == difference.effect
                    && other.thread() == difference.thread()
                    && value(other) == value(difference)
            };
            outcome.is_ok() && self.differences(run, &mut world).iter().any(is_same)
        };
        let indices: Vec<u32> = (1..=Operand::INDICES as u32).collect();
        (!is_unchanged(Operand::INDICES as u32))
            .then(|| register_name(indices.partition_point(|&count| is_unchanged(count))))
    }

    pub(super) fn explain_differences(
        &self,
        inputs: &Inputs,
        differences: &[Difference],
        guide: Guide,
    ) -> String {
        let difference @ Difference { effect, expected, actual } = &differences[0];
        let (thread, mut message) = (difference.thread(), String::new());
        let _ = match (expected, actual) {
            (Some(expected), Some(actual)) => write!(
                message,
                "{effect} is {} instead of {}",
                show(actual.value),
                show(expected.value)
            ),
            (Some(_), None) => write!(message, "{effect} is missing"),
            _ => write!(message, "{effect} is not in the IR"),
        };
        let _ = write!(
            message,
            "\n  in lane {} of wave {}, which started with exec {:#x}",
            thread % LANES,
            thread / LANES,
            inputs.waves[thread / LANES].exec
        );
        if differences.len() > 1 {
            let _ = write!(message, "; {} more values differ", differences.len() - 1);
        }
        if let Some(expected) = expected {
            let _ = write!(message, "\n  IR    {}", self.quote(Location(expected.origin.site)));
        }
        if let Some(actual) = actual {
            let _ = write!(message, "\n  code  {}", self.program.describe(actual.origin.site));
        }

        let mut run = Run::new(inputs.world.clone(), inputs.budget);
        (run.witnesses, run.traced) = (guide, Some(thread));
        let _ = self.interpret(&inputs.trial, &mut run);
        let trace = self
            .simulate(inputs, machine::Options { trace: Some(thread), ..inputs.options })
            .1
            .trace;
        let seen = Seen::new(&trace);
        if let Some(register) = self.unwritten_register(inputs, difference, &mut run) {
            let _ =
                write!(message, "\n  it depends on a value of {register} that was never written");
        }
        if let Some(computed) = expected
            .and_then(|expected| first_missing(&run.trace, Location(expected.origin.site), &seen))
        {
            let _ = write!(
                message,
                "\n  the first value on the way that no register held is that of\n        {}",
                self.describe(computed)
            );
        }
        if self.verifier.options.trace {
            message.push_str("\nthe IR, with * where no register held the value:");
            for computed in &run.trace {
                let _ = write!(
                    message,
                    "\n{} {}",
                    if seen.has(computed) { ' ' } else { '*' },
                    self.describe(computed)
                );
            }
            message.push_str("\nthe code:");
            self.write_machine_trace(&mut message, &trace);
        }
        message
    }
}
