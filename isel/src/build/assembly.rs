//! Inline assembly: its constraints become operands. The text is assembled after allocation.

use rgcn_frontend::{InlineAsm, Type, Value};
use rgcn_isa::Target;
use rgcn_mir::{Location, Order, Spaces};

use super::constraints::{self, Constraint, Special};
use super::{Builder, Result};
use crate::dag::{Assembly, Binding, Flags, Kind, NodeId, Nodes, Ty};
use crate::expand::Width;

/// What `$0` and its kin stand for.
#[derive(Clone, Copy)]
enum Referent {
    /// By its place in the source's list of outputs, or of the inputs that are in registers.
    Output(usize),
    Input(usize),
    Special(Special),
    Number(i64),
}

#[derive(Default)]
struct Operands {
    referents: Vec<Referent>,
    outputs: Vec<Binding>,
    inputs: Vec<(NodeId, Binding)>,
    /// The outputs that inputs are tied to, in the order of those inputs.
    tied: Vec<usize>,
    /// The registers that are not allocated, with the SGPR operand that stands in for each.
    stand_ins: Vec<(Special, Referent)>,
}

impl Operands {
    /// The outputs as the machine IR has them, where ties pair inputs and results in order.
    fn output_order(&self) -> Vec<usize> {
        let untied = (0..self.outputs.len()).filter(|output| !self.tied.contains(output));
        self.tied.iter().copied().chain(untied).collect()
    }

    fn spell(&self, referent: Referent, is_negated: bool) -> String {
        let number = match referent {
            Referent::Output(output) => {
                self.output_order().iter().take_while(|&&other| other != output).count()
            }
            Referent::Input(input) => self.outputs.len() + input,
            Referent::Special(special) => return special.name.to_owned(),
            Referent::Number(number) if is_negated => return number.wrapping_neg().to_string(),
            Referent::Number(number) => return number.to_string(),
        };
        format!("${{{number}}}")
    }

    /// The text without comments, in which only registers are left to fill in, each as `${N}`.
    fn text(&self, source: &str, unique: usize) -> Option<String> {
        let (mut text, mut after) = (String::new(), String::new());
        for &(special, stand_in) in &self.stand_ins {
            let register = self.spell(stand_in, false);
            match stand_in {
                Referent::Output(_) => after += &special.copy_to(&register),
                _ => text += &special.copy_from(&register),
            }
        }
        for mut rest in constraints::statements(source) {
            while let Some((before, tail)) = rest.split_once('$') {
                let reference;
                (reference, rest) = constraints::reference(tail)?;
                text += before;
                text += &match reference.split_once(':').unwrap_or((reference, "")) {
                    ("$", _) => "$".to_owned(),
                    ("", "uid") => unique.to_string(),
                    (number, modifier) => self.spell(
                        *self.referents.get(number.parse::<usize>().ok()?)?,
                        modifier == "n",
                    ),
                };
            }
            text.extend([rest, "\n"]);
        }
        Some(text + &after)
    }
}

impl Builder<'_> {
    pub(super) fn inline_assembly(&mut self, value: Value, source: &InlineAsm) -> Result {
        let Ok(index) = u16::try_from(self.out.assembly.len()) else {
            return self.unsupported("this much inline assembly in one function");
        };
        let mut assembly = Assembly { text: index, ..Assembly::default() };
        let mut operands = Operands::default();
        for code in source.constraints.split(',').filter(|code| !code.is_empty()) {
            let is_met = match Constraint::parse(code) {
                Some(Constraint::Clobber(registers)) => {
                    assembly.clobbers.extend(registers);
                    true
                }
                Some(constraint) => {
                    self.constrain(value, code.starts_with('='), constraint, &mut operands)?
                }
                None => false,
            };
            if !is_met {
                return self.unsupported(format_args!("the constraint `{code}` here"));
            }
        }
        let ty = self.function.ty(value);
        let results = if ty == Type::VOID { Default::default() } else { self.leaves(ty)? };
        if results.len() != operands.outputs.len()
            || operands.referents.len() != results.len() + self.function.operands(value).len()
        {
            return self.error("the constraints do not match the operands and the result");
        }
        let Some(text) = operands.text(&source.text, index.into()) else {
            return self.error("in inline assembly: a '$' names no operand");
        };

        // Real instructions may touch anything that the compiler does not allocate.
        assembly.order = if text.is_empty() { Order::FENCE } else { Order::WALL };
        self.history.note_barrier(Spaces::all());
        if !text.is_empty() {
            self.note_clobber(None);
        }
        self.out.assembly.push(text);

        let start = self.dag.pool.len();
        self.dag.pool.extend(operands.inputs.iter().map(|input| input.0));
        assembly.inputs.extend(operands.inputs.iter().map(|input| input.1));
        let kind = Kind::Assembly(self.dag.assemblies.len() as u32);
        let node = self.dag.push_pooled(kind, Ty::Bits, 0, start..self.dag.pool.len());
        self.dag.nodes[node].flags = Flags::EFFECT;

        let (mut outputs, mut parts) = (Nodes::new(), Nodes::new());
        for (leaf, binding) in results.iter().zip(&operands.outputs) {
            outputs.push(self.assembly_output(node, leaf.ty, binding.is_vector, &mut parts)?);
        }
        let in_order = operands.output_order().into_iter();
        assembly.outputs.extend(in_order.map(|output| (outputs[output], operands.outputs[output])));
        self.kernel.named_registers.extend(&assembly.clobbers);
        for (node, binding) in assembly.outputs.iter().chain(&operands.inputs) {
            let dwords = match self.dag[*node].ty {
                Ty::Bool => self.target.wave_size() as u16 / 32,
                _ => self.dag[*node].dwords.into(),
            };
            if let Some(first) = binding.location {
                self.check_named_range(first, dwords)?;
            }
            let named = (0..dwords).filter_map(|dword| Some(binding.location?.offset(dword)));
            self.kernel.named_registers.extend(named);
        }
        self.dag.assemblies.push(assembly);
        self.define_parts(value, &parts)
    }

    fn check_named_range(&self, first: Location, dwords: u16) -> Result {
        let (end, align) = match first.is_vgpr() {
            true => (Location::vgpr(0).0 + Target::ADDRESSABLE_VGPRS as u16, 1),
            false if first == Location::VCC => (first.0 + 2, 1),
            false => (self.target.addressable_sgprs() as u16, dwords.next_power_of_two().min(4)),
        };
        if dwords > 1 && (!first.0.is_multiple_of(align) || first.0 + dwords > end) {
            return self.error(format!(
                "in inline assembly: an operand of {dwords} registers cannot start at the one that is named"
            ));
        }
        Ok(())
    }

    fn assembly_output(
        &mut self,
        assembly: NodeId,
        ty: Type,
        is_vector: bool,
        parts: &mut Nodes,
    ) -> Result<NodeId> {
        let kind = Kind::Output { is_vector };
        if ty == Type::I1 && !is_vector {
            parts.push(self.dag.push(kind, Ty::Bool, 1, &[assembly]));
            return Ok(parts[parts.len() - 1]);
        }
        let output = self.dag.push(kind, Ty::Bits, self.operand_dwords(ty)?, &[assembly]);
        let dwords = self.dag.dwords(output);
        parts.extend(self.unpack(ty, &dwords)?);
        Ok(output)
    }

    fn operand_dwords(&self, ty: Type) -> Result<u8> {
        match Width(self.types.bits(ty)).dwords() {
            dwords @ 1..=32 => Ok(dwords as u8),
            _ => self.unsupported(format_args!("an operand of type `{}`", self.types.display(ty))),
        }
    }

    /// Adds what one constraint asks for, and tells whether it can be met.
    fn constrain(
        &mut self,
        value: Value,
        is_output: bool,
        constraint: Constraint,
        operands: &mut Operands,
    ) -> Result<bool> {
        let own = if is_output {
            Referent::Output(operands.outputs.len())
        } else {
            Referent::Input(operands.inputs.len())
        };
        let position = operands.referents.len() - operands.outputs.len();
        let operand = self.function.operands(value).get(position).copied().filter(|_| !is_output);
        let (referent, binding) = match (constraint, operand) {
            // All outputs come first.
            _ if is_output && position > 0 => return Ok(false),
            (_, None) if !is_output => return Ok(false),
            (Constraint::Register(binding), _) => (own, binding),
            (Constraint::Special(special), _) if is_output || special.is_writable() => {
                operands.stand_ins.push((special, own));
                (Referent::Special(special), Binding::default())
            }
            (Constraint::Tie(output), Some(_)) if !operands.tied.contains(&output) => {
                let Some(Referent::Output(_)) = operands.referents.get(output) else {
                    return Ok(false);
                };
                operands.tied.push(output);
                (own, Binding { is_tied: true, is_early: false, ..operands.outputs[output] })
            }
            (Constraint::Immediate, Some(operand)) => {
                let number = self.function.signed_constant(operand, self.types);
                operands.referents.extend(number.map(Referent::Number));
                return Ok(number.is_some());
            }
            _ => return Ok(false),
        };
        operands.referents.push(referent);
        let Some(operand) = operand else {
            operands.outputs.push(binding);
            return Ok(true);
        };
        let ty = self.function.ty(operand);
        self.operand_dwords(ty)?;
        let is_mask = ty == Type::I1 && !binding.is_vector;
        let node =
            if is_mask { self.node(operand)? } else { self.packed_operand(value, position)? };
        operands.inputs.push((node, binding));
        Ok(true)
    }
}
