//! Inline assembly: its constraints become operands. The text is assembled after allocation.

use rgcn_frontend::{InlineAsm, Type, Value};
use rgcn_mir::{Location, Order, Spaces};

use super::{Builder, Result};
use crate::dag::{Assembly, Binding, Flags, Kind, NodeId, Nodes, Ty};
use crate::expand::Width;

/// What may be clobbered without the allocator having to know.
const UNALLOCATED: [&str; 12] = [
    "memory",
    "scc",
    "cc",
    "m0",
    "exec",
    "exec_lo",
    "exec_hi",
    "flat_scratch",
    "flat_scratch_lo",
    "flat_scratch_hi",
    "dirflag",
    "flags",
];

/// The first register and the number of them in `v3`, `s[4:7]` or `vcc`.
fn named_registers(name: &str) -> Option<(Location, u16)> {
    let (file, size, numbers) = match name.split_at_checked(1)? {
        _ if name == "vcc" => return Some((Location::VCC, 2)),
        _ if name == "vcc_lo" || name == "vcc_hi" => {
            return Some((Location::VCC.offset((name == "vcc_hi").into()), 1));
        }
        ("v", numbers) => (Location::vgpr(0), 256, numbers),
        ("s", numbers) => (Location::sgpr(0), Location::VCC.0, numbers),
        _ => return None,
    };
    let numbers = numbers.trim_start_matches('[').trim_end_matches(']');
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
    (first <= last && last < size).then(|| (file.offset(first), last - first + 1))
}

fn register_binding(code: &str) -> Option<Binding> {
    match code {
        "v" | "VA" => Some(Binding { is_vector: true, ..Binding::default() }),
        "s" | "r" => Some(Binding::default()),
        _ => {
            let (first, _) = named_registers(code.strip_prefix('{')?.strip_suffix('}')?)?;
            Some(Binding {
                is_vector: first.is_vgpr(),
                location: Some(first),
                ..Binding::default()
            })
        }
    }
}

impl Builder<'_> {
    pub(super) fn inline_assembly(&mut self, value: Value, source: &InlineAsm) -> Result {
        let mut assembly = Assembly { text: self.out.assembly.len() as u16, ..Assembly::default() };
        if usize::from(assembly.text) != self.out.assembly.len() {
            return self.unsupported("this much inline assembly in one function");
        }
        let mut inputs = Nodes::new();
        for constraint in source.constraints.split(',').filter(|constraint| !constraint.is_empty())
        {
            if self.constrain(value, constraint, &mut assembly, &mut inputs)?.is_none() {
                return self.unsupported(format_args!("the constraint `{constraint}` here"));
            }
        }
        let ty = self.function.ty(value);
        let results = if ty == Type::VOID { Default::default() } else { self.leaves(ty)? };
        if results.len() != assembly.outputs.len()
            || inputs.len() != self.function.operands(value).len()
        {
            return self.error("the constraints do not match the operands and the result");
        }

        // Real instructions may touch anything that the compiler does not allocate.
        let is_blank =
            source.text.lines().all(|line| line.trim().is_empty() || line.trim().starts_with(';'));
        assembly.order = if is_blank { Order::FENCE } else { Order::WALL };
        self.history.note_barrier(Spaces::all());
        if !is_blank {
            self.note_clobber(None);
        }

        let start = self.dag.pool.len();
        self.dag.pool.extend(inputs);
        let node = self.dag.push_pooled(
            Kind::Assembly(self.dag.assemblies.len() as u32),
            Ty::Bits,
            0,
            start..self.dag.pool.len(),
        );
        self.dag.nodes[node].flags = Flags::EFFECT;
        let mut parts = Nodes::new();
        for (leaf, (output, binding)) in results.iter().zip(&mut assembly.outputs) {
            let kind = Kind::Output { is_vector: binding.is_vector };
            if leaf.ty == Type::I1 && !binding.is_vector {
                *output = self.dag.push(kind, Ty::Bool, 1, &[node]);
                parts.push(*output);
                continue;
            }
            *output = self.dag.push(kind, Ty::Bits, self.operand_dwords(leaf.ty)?, &[node]);
            let dwords = self.dag.dwords(*output);
            parts.extend(self.unpack(leaf.ty, &dwords)?);
        }
        self.dag.assemblies.push(assembly);
        self.out.assembly.push(source.text.clone());
        self.define_parts(value, &parts)
    }

    fn operand_dwords(&self, ty: Type) -> Result<u8> {
        match Width(self.types.bits(ty)).dwords() {
            dwords @ 1..=32 => Ok(dwords as u8),
            _ => self.unsupported(format_args!("an operand of type `{}`", self.types.display(ty))),
        }
    }

    /// Adds what one constraint asks for. `None` if it cannot be met.
    fn constrain(
        &mut self,
        value: Value,
        constraint: &str,
        assembly: &mut Assembly,
        inputs: &mut Nodes,
    ) -> Result<Option<()>> {
        if let Some(clobber) = constraint.strip_prefix('~') {
            let name = clobber.trim_start_matches('{').trim_end_matches('}');
            let registers = named_registers(name);
            assembly.clobbers.extend(
                registers
                    .into_iter()
                    .flat_map(|(first, count)| (0..count).map(move |index| first.offset(index))),
            );
            return Ok((registers.is_some() || UNALLOCATED.contains(&name)).then_some(()));
        }
        if let Some(output) = constraint.strip_prefix('=') {
            let binding = register_binding(output.trim_start_matches('&'));
            return Ok(binding.map(|binding| {
                assembly
                    .outputs
                    .push((NodeId::UNDEF, Binding { is_early: output.starts_with('&'), ..binding }))
            }));
        }

        let Some(&operand) = self.function.operands(value).get(inputs.len()) else {
            return Ok(None);
        };
        let ty = self.function.ty(operand);
        self.operand_dwords(ty)?;
        let tied_so_far = assembly.inputs.iter().filter(|input| input.is_tied).count();
        let binding = match (constraint, constraint.parse::<usize>()) {
            // Ties pair inputs and results in order.
            (_, Ok(output)) if output == tied_so_far => assembly
                .outputs
                .get(output)
                .map(|output| Binding { is_tied: true, is_early: false, ..output.1 }),
            ("i" | "n" | "I" | "J" | "A" | "B" | "C", _) => {
                let constant = self
                    .function
                    .signed_constant(operand, self.types)
                    .or(self.function.constant(operand).map(|bits| bits as i64));
                let constant =
                    constant.filter(|&constant| (-(1 << 31)..1 << 32).contains(&constant));
                constant.map(|constant| Binding {
                    immediate: Some(constant as u32),
                    ..Binding::default()
                })
            }
            _ => register_binding(constraint),
        };
        let is_mask = ty == Type::I1 && binding.is_some_and(|binding| !binding.is_vector);
        inputs.push(if is_mask {
            self.node(operand)?
        } else {
            self.packed_operand(value, inputs.len())?
        });
        Ok(binding.map(|binding| assembly.inputs.push(binding)))
    }
}
