//! What can be settled only once a whole module has been read: aliases, the variables named
//! `llvm.*`, which ask things of a linker, and the names that intrinsics take as metadata.

use crate::{
    AddressSpace, CallConv, CastOp, Diagnostic, EntityRef, Function, Global, GlobalId, Intrinsic,
    Lifecycle, Linkage, Module, Op, Relocation, Symbol, Type, Types, Value, Visibility,
};

/// The lists of functions that the runtime is to run, and the kernel that it starts for each.
const LIFECYCLE: [(&str, &str, Lifecycle); 2] = [
    ("llvm.global_ctors", "amdgcn.device.init", Lifecycle::Init),
    ("llvm.global_dtors", "amdgcn.device.fini", Lifecycle::Fini),
];

const ROUNDINGS: [&str; 4] =
    ["round.towardzero", "round.tonearest", "round.upward", "round.downward"];

impl Global {
    pub(crate) const PARTIAL_ALIAS: &str =
        "an alias of anything but a whole symbol is not supported";

    /// A list for the linker. It has no data, and its relocations only name symbols.
    pub fn is_list(&self) -> bool {
        self.name.starts_with("llvm.") && !self.name.starts_with("llvm.amdgcn.")
    }

    /// Takes in the initial value, one of the values of `constants`.
    pub(crate) fn initialise(
        &mut self,
        types: &Types,
        constants: &Function,
        value: Value,
    ) -> Result<(), &'static str> {
        self.is_initialised = !matches!(constants[value].op, Op::Undef | Op::Poison);
        if !self.is_list() {
            return self.store(types, constants, value, 0);
        }
        for &entry in constants.operands(value) {
            // The entry of a constructor begins with its priority, which is kept as the addend.
            let (priority, mut named) = match *constants.operands(entry) {
                [priority, function, ..] => (constants.constant(priority).unwrap_or(0), function),
                _ => (0, entry),
            };
            while let Op::Cast(_) = constants[named].op {
                named = constants.operands(named)[0];
            }
            let relocation =
                |symbol| Relocation { offset: 0, size: 0, symbol, addend: priority as i64 };
            self.relocations.extend(constants.symbol(named).map(relocation));
        }
        Ok(())
    }

    /// An `available_externally` variable that can change must be the one that is elsewhere.
    pub(crate) fn forget_copy(&mut self) {
        if !self.is_constant {
            (self.is_external, self.is_initialised, self.linkage) =
                (true, false, Linkage::External);
            (self.data, self.relocations) = Default::default();
        }
    }

    /// Makes this another name for the address `value`.
    pub(crate) fn alias(
        &mut self,
        constants: &Function,
        mut value: Value,
    ) -> Result<(), &'static str> {
        while let Op::Cast(CastOp::Bitcast) = constants[value].op {
            value = constants.operands(value)[0];
        }
        let symbol = constants.symbol(value).filter(|_| constants.symbol_offset(value) == 0);
        let symbol = symbol.ok_or(Self::PARTIAL_ALIAS)?;
        self.relocations.push(Relocation { offset: 0, size: 0, symbol, addend: 0 });
        self.is_alias = true;
        Ok(())
    }
}

impl Module {
    /// Does what aliases and lists ask for.
    pub(crate) fn link(&mut self) -> Result<(), Diagnostic> {
        if self.globals.iter().any(|global| global.is_alias) {
            self.resolve_aliases()?;
        }
        if !self.notes.names.is_empty() {
            self.resolve_names()?;
        }
        for (list, kernel, lifecycle) in LIFECYCLE {
            if let Some(index) = self.globals.iter().position(|global| global.name == list) {
                self.add_lifecycle_kernel(GlobalId::new(index), kernel, lifecycle)?;
            }
        }
        Ok(())
    }

    fn resolve_names(&mut self) -> Result<(), Diagnostic> {
        for function in &mut self.functions {
            for call in function.values() {
                let Op::Intrinsic(intrinsic) = function[call].op else { continue };
                let Some(index) =
                    function.operands(call).last().and_then(|&last| function.constant(last))
                else {
                    continue;
                };
                let (name, location) = (self.notes.name(index), function[call].location);
                if intrinsic == Intrinsic::FpTruncRound {
                    let unknown = || {
                        Diagnostic::new(location, format!("the rounding `{name}` is not supported"))
                    };
                    let mode =
                        ROUNDINGS.iter().position(|&known| known == name).ok_or_else(unknown)?;
                    let mode = function.add_constant(Type::I32, mode as u64);
                    let last = function.operands(call).len() - 1;
                    function.operands_mut(call)[last] = mode;
                } else if intrinsic == Intrinsic::RelocConstant {
                    let space = AddressSpace::CONSTANT_32BIT;
                    let known = self
                        .globals
                        .iter()
                        .position(|global| global.name == name && global.space == space);
                    let symbol = Symbol::Global(GlobalId::new(known.unwrap_or(self.globals.len())));
                    self.globals.extend(known.is_none().then(|| Global {
                        name: name.to_owned(),
                        location,
                        is_external: true,
                        ..Global::new(&self.types, space, Type::I8)
                    }));
                    let address = function.add_address(symbol, Type::pointer(space), 0);
                    function.set_operands(call, &[address]);
                    function[call].op = Op::Cast(CastOp::PtrToInt);
                }
            }
        }
        Ok(())
    }

    /// Leaves nothing that refers to an alias.
    fn resolve_aliases(&mut self) -> Result<(), Diagnostic> {
        let mut meanings = Vec::new();
        for (index, global) in self.globals.iter().enumerate() {
            let next = |symbol: &Symbol| match *symbol {
                Symbol::Global(id) if self[id].is_alias => Some(self[id].relocations[0].symbol),
                _ => None,
            };
            let chain = std::iter::successors(Some(Symbol::Global(GlobalId::new(index))), next);
            let end = chain.take(Types::MAX_DEPTH as usize).find(|symbol| next(symbol).is_none());
            let endless = || Diagnostic::new(global.location, "this alias names only aliases");
            meanings.push(end.ok_or_else(endless)?);
        }
        for relocation in self.globals.iter_mut().flat_map(|global| &mut global.relocations) {
            if let Symbol::Global(id) = relocation.symbol {
                relocation.symbol = meanings[id.index()];
            }
        }
        for function in &mut self.functions {
            for value in function.values() {
                if let Op::Global(id) = function[value].op {
                    function[value].op = match meanings[id.index()] {
                        Symbol::Global(id) => Op::Global(id),
                        Symbol::Function(id) => Op::Function(id),
                    };
                }
            }
        }
        Ok(())
    }

    /// Adds the kernel that calls each function of a list, in the order of their priorities.
    fn add_lifecycle_kernel(
        &mut self,
        list: GlobalId,
        name: &str,
        lifecycle: Lifecycle,
    ) -> Result<(), Diagnostic> {
        let location = self[list].location;
        let mut entries = std::mem::take(&mut self.globals[list.index()].relocations);
        if entries.is_empty() || self.find_function(name).is_some() {
            return Ok(());
        }
        entries.sort_by_key(|entry| entry.addend);
        if lifecycle == Lifecycle::Fini {
            entries.reverse();
        }
        let mut kernel = Function {
            name: name.to_owned(),
            location,
            call_conv: CallConv::Kernel,
            visibility: Visibility::Protected,
            ..Function::default()
        };
        kernel.attributes.lifecycle = Some(lifecycle);
        kernel.attributes.flat_work_group_size = Some(1..=1);
        let block = kernel.add_block("");
        for entry in entries {
            let Symbol::Function(callee) = entry.symbol else {
                return Err(Diagnostic::new(location, "this list can hold only functions"));
            };
            let call = kernel.add(Op::Call(callee), Type::VOID, &[], location);
            kernel.append(block, call);
        }
        let exit = kernel.add(Op::Return, Type::VOID, &[], location);
        kernel.append(block, exit);
        self.functions.push(kernel);
        Ok(())
    }
}
