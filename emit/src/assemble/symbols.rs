//! The object that is being assembled, and its symbols by name.

use std::borrow::Cow;

use rgcn_isa::{Address, Symbols, Value};
use rustc_hash::FxHashMap;

use super::data::unescape;
use crate::Settings;
use crate::elf::{Binding, Object, Place, SectionKind, Symbol};

/// The symbol of an address that is only a place in a section.
pub const HERE: u32 = u32::MAX;

/// Starts the names of numbered labels. No name without quotes has a space.
const NUMBERED: &str = ".L ";

const ALREADY_DEFINED: &str = "symbol is already defined";

fn name_of(written: &str) -> Cow<'_, str> {
    match written.contains('\\') {
        true => String::from_utf8_lossy(&unescape(written)).into_owned().into(),
        false => written.into(),
    }
}

pub struct Table {
    pub object: Object,
    /// The place that `.` stands for: a section and, unless it is the end, an offset.
    pub section: usize,
    pub offset: Option<u64>,
    indices: FxHashMap<String, usize>,
    /// How many times a symbol has been given a new meaning.
    pub clock: usize,
    /// For each symbol that is set rather than a label, what it meant before: the last `clock` at
    /// which it did, and a hidden symbol that keeps that meaning.
    pasts: FxHashMap<usize, Vec<(usize, usize)>>,
}

impl Table {
    pub fn new(settings: Settings) -> Self {
        let mut object = Object::new(settings.target, settings.code_object_version);
        let section = object.section(".text", SectionKind::Code);
        Table {
            object,
            section,
            offset: None,
            indices: FxHashMap::default(),
            clock: 0,
            pasts: FxHashMap::default(),
        }
    }

    /// The index of the symbol that is written so, which is added if it is new.
    pub fn index(&mut self, written: &str) -> usize {
        let name = &*name_of(written);
        if let Some(&index) = self.indices.get(name) {
            return index;
        }
        self.object.symbols.push(Symbol { binding: Binding::Local, ..Symbol::undefined(name) });
        self.adopt_last_symbol()
    }

    /// Gives its name to a symbol that was added to the object directly, in place of any that only referred to it.
    pub fn adopt_last_symbol(&mut self) -> usize {
        let last = self.object.symbols.len() - 1;
        let index = *self.indices.entry(self.object.symbols[last].name.clone()).or_insert(last);
        if index != last {
            self.object.symbols.swap_remove(index);
        }
        index
    }

    pub fn symbol(&mut self, written: &str) -> &mut Symbol {
        let index = self.index(written);
        &mut self.object.symbols[index]
    }

    pub fn here(&self) -> u64 {
        self.offset.unwrap_or(self.object.sections[self.section].size())
    }

    pub fn is_defined(&self, written: &str) -> bool {
        self.indices.get(&*name_of(written)).is_some_and(|&index| self.has_meaning(index))
    }

    fn has_meaning(&self, index: usize) -> bool {
        self.object.symbols[index].place != Place::Undefined || self.pasts.contains_key(&index)
    }

    pub fn define_label(&mut self, name: &str) -> Result<(), &'static str> {
        let index = self.index(name);
        if self.has_meaning(index) {
            return Err(ALREADY_DEFINED);
        }
        self.put_here(index);
        Ok(())
    }

    fn put_here(&mut self, index: usize) {
        let (place, value) = (Place::Section(self.section), self.here());
        let symbol = &mut self.object.symbols[index];
        (symbol.place, symbol.value) = (place, value);
    }

    /// `1:` is what `1f` has meant so far, and what `1b` means from now on.
    pub fn define_numbered_label(&mut self, number: &str) {
        let [ahead, behind] = ["f", "b"].map(|way| self.index(&[NUMBERED, number, way].concat()));
        self.put_here(ahead);
        self.retire(ahead);
        self.retire(behind);
        self.put_here(behind);
    }

    /// Makes a symbol ready to be set, which it may have been before.
    pub fn reset(&mut self, index: usize) -> Result<(), &'static str> {
        if self.pasts.contains_key(&index) {
            self.retire(index);
        } else if self.has_meaning(index) {
            return Err(ALREADY_DEFINED);
        }
        self.pasts.entry(index).or_default();
        Ok(())
    }

    /// Leaves a symbol undefined, except to the expressions that have been deferred.
    fn retire(&mut self, index: usize) {
        let symbol = &mut self.object.symbols[index];
        let name = format!(".L{}", symbol.name);
        let place = std::mem::replace(&mut symbol.place, Place::Undefined);
        let hidden = Symbol { name, place, binding: Binding::Local, ..*symbol };
        self.pasts.entry(index).or_default().push((self.clock, self.object.symbols.len()));
        self.object.symbols.push(hidden);
        self.clock += 1;
    }

    /// The symbol that has the meaning which `index` had at a `clock`.
    pub fn as_of(&self, index: usize, clock: usize) -> usize {
        let past = self.pasts.get(&index).map_or(&[][..], Vec::as_slice);
        let meaning = past.get(past.partition_point(|&(last, _)| last < clock));
        meaning.map_or(index, |&(_, hidden)| hidden)
    }

    /// Gives a symbol a value, and says whether it was one that a symbol can have.
    pub fn assign(&mut self, index: usize, value: Value) -> bool {
        let symbol = &mut self.object.symbols[index];
        (symbol.place, symbol.value) = match value {
            Value::Number(number) => (Place::Absolute, number as u64),
            Value::Address(Address {
                home: Some((section, offset)),
                addend,
                relocation: None,
                ..
            }) => (Place::Section(section as usize), offset.wrapping_add(addend) as u64),
            _ => return false,
        };
        true
    }

    /// The object without the temporary labels that no relocation needs. What is still undefined is external.
    pub fn into_object(self) -> Object {
        let mut object = self.object;
        let mut is_kept: Vec<bool> = object
            .symbols
            .iter()
            .map(|symbol| symbol.binding != Binding::Local || !symbol.name.starts_with(".L"))
            .collect();
        for relocation in object.sections.iter().flat_map(|section| &section.relocations) {
            is_kept[relocation.symbol] = true;
        }
        let mut kept = 0;
        let new_indices: Vec<usize> =
            is_kept.iter().map(|&keep| (kept, kept += usize::from(keep)).0).collect();
        for relocation in object.sections.iter_mut().flat_map(|section| &mut section.relocations) {
            relocation.symbol = new_indices[relocation.symbol];
        }
        let mut is_kept = is_kept.into_iter();
        object.symbols.retain(|_| is_kept.next() == Some(true));
        for symbol in &mut object.symbols {
            if symbol.binding == Binding::Local
                && matches!(symbol.place, Place::Undefined | Place::Lds)
            {
                symbol.binding = Binding::Global;
            }
        }
        object
    }
}

impl Symbols for Table {
    fn value(&mut self, name: &str) -> Value {
        let address =
            |symbol, home| Value::Address(Address { symbol, home, addend: 0, relocation: None });
        if name == "." {
            return address(HERE, Some((self.section as u32, self.here() as i64)));
        }
        let index = self.index(name);
        let index = self.as_of(index, self.clock);
        match self.object.symbols[index] {
            Symbol { place: Place::Absolute, value, .. } => Value::Number(value as i64),
            Symbol { place: Place::Section(section), value, .. } => {
                address(index as u32, Some((section as u32, value as i64)))
            }
            _ => address(index as u32, None),
        }
    }

    fn numbered_label(&mut self, reference: &str) -> Value {
        self.value(&[NUMBERED, reference].concat())
    }
}
