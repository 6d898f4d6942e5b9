//! The words of `; rgcn:` comments, which carry what LLVM's syntax has no place for.

use std::fmt::{self, Debug, Display};

use bitflags::Flags;

use super::{Read, error};
use crate::{InstFlags, Interface, Lanes, Limits, Order, Spaces, Stage, SystemValues};

const LANES: [Lanes; 6] = [
    Lanes::Any,
    Lanes::Exact,
    Lanes::QuadOperands,
    Lanes::Quad,
    Lanes::StrictQuad,
    Lanes::WholeWave,
];

const STAGES: [Stage; 9] = [
    Stage::Vertex,
    Stage::Local,
    Stage::Hull,
    Stage::Export,
    Stage::Geometry,
    Stage::Pixel,
    Stage::Compute,
    Stage::Kernel,
    Stage::Callable,
];

pub fn display(notes: &[String]) -> impl Display {
    fmt::from_fn(
        move |f| if notes.is_empty() { Ok(()) } else { write!(f, " ; rgcn: {}", notes.join(" ")) },
    )
}

/// The notes at some place in the file.
#[derive(Clone, Copy)]
pub struct Notes<'a>(pub &'a [String], pub u32);

impl<'a> Notes<'a> {
    /// The value of `key=value`, or nothing for a bare key.
    pub fn get(self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .map(|note| note.split_once('=').unwrap_or((note, "")))
            .find(|(found, _)| *found == key)
            .map(|(_, value)| value)
    }

    fn parsed<T>(self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Read<Option<T>> {
        self.get(key)
            .map(|value| {
                parse(value)
                    .ok_or_else(|| error(self.1, format!("'{value}' is no value for '{key}'")))
            })
            .transpose()
    }

    pub fn number<T: std::str::FromStr>(self, key: &str) -> Read<Option<T>> {
        self.parsed(key, |value| value.parse().ok())
    }

    pub fn numbers(self, key: &str) -> Read<Option<Vec<u32>>> {
        self.parsed(key, |list| list.split_terminator(',').map(|item| item.parse().ok()).collect())
    }

    fn one_of<T: Debug + Copy>(self, key: &str, choices: &[T]) -> Read<Option<T>> {
        self.parsed(key, |value| {
            choices.iter().copied().find(|choice| format!("{choice:?}") == value)
        })
    }

    fn flags<T: Flags>(self, key: &str) -> Read<Option<T>> {
        self.parsed(key, |list| {
            list.split_terminator(',')
                .try_fold(T::empty(), |all, name| Some(all.union(T::from_name(name)?)))
        })
    }

    /// An instruction's order, lanes and flags. `usual` is its order unless the notes give one.
    pub fn conduct(self, usual: Order) -> Read<(Order, Lanes, InstFlags)> {
        let order = Order {
            reads: self.flags::<Spaces>("reads")?.unwrap_or(usual.reads),
            writes: self.flags::<Spaces>("writes")?.unwrap_or(usual.writes),
        };
        Ok((
            order,
            self.one_of("lanes", &LANES)?.unwrap_or_default(),
            self.flags("flags")?.unwrap_or_default(),
        ))
    }

    pub fn interface(self, stage: Stage) -> Read<Interface> {
        Ok(Interface {
            stage: self.one_of("stage", &STAGES)?.unwrap_or(stage),
            system_values: self.flags::<SystemValues>("system")?.unwrap_or_default(),
            argument_sgprs: self.number::<u8>("argument-sgprs")?.unwrap_or(0).min(64).into(),
            argument_vgprs: self.number::<u8>("argument-vgprs")?.unwrap_or(0).into(),
            returns_values: self.get("returns-values").is_some(),
            flat_reaches_private: self.get("flat-reaches-private").is_some(),
            callee: crate::Callee {
                is_graphics: self.get("amdgpu-gfx").is_some(),
                scratch_descriptor: 0,
            },
            ..Interface::default()
        })
    }

    pub fn limits(self, most: Limits, usual: Limits) -> Read<Limits> {
        Ok(Limits {
            sgprs: self.number("sgprs")?.unwrap_or(usual.sgprs).min(most.sgprs),
            vgprs: self.number("vgprs")?.unwrap_or(usual.vgprs).min(most.vgprs),
            waves: self.number("waves")?.unwrap_or(usual.waves).min(most.waves),
        })
    }
}

fn flags_note<T: Flags>(key: &str, flags: &T) -> String {
    format!("{key}={}", flags.iter_names().map(|(name, _)| name).collect::<Vec<_>>().join(","))
}

pub fn numbers_note(key: &str, numbers: impl Iterator<Item = u32>) -> String {
    format!("{key}={}", numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(","))
}

pub fn of_conduct(order: Order, usual: Order, lanes: Lanes, flags: InstFlags) -> Vec<String> {
    let notes = [
        (order.reads != usual.reads).then(|| flags_note("reads", &order.reads)),
        (order.writes != usual.writes).then(|| flags_note("writes", &order.writes)),
        (lanes != Lanes::Any).then(|| format!("lanes={lanes:?}")),
        (!flags.is_empty()).then(|| flags_note("flags", &flags)),
    ];
    notes.into_iter().flatten().collect()
}

pub fn of_interface(interface: &Interface) -> Vec<String> {
    let mut notes = vec![
        format!("stage={:?}", interface.stage),
        format!("argument-sgprs={}", interface.argument_sgprs),
        format!("argument-vgprs={}", interface.argument_vgprs),
    ];
    notes.extend(
        (!interface.system_values.is_empty())
            .then(|| flags_note("system", &interface.system_values)),
    );
    notes.extend(interface.callee.is_graphics.then(|| "amdgpu-gfx".to_owned()));
    notes.extend(interface.returns_values.then(|| "returns-values".to_owned()));
    notes.extend(interface.flat_reaches_private.then(|| "flat-reaches-private".to_owned()));
    notes
}
