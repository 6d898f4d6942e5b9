//! The metadata of a PAL pipeline, in the form that holds register values.

use std::collections::BTreeMap;

use rgcn_frontend::Function;
use rgcn_mir::{Code, PixelInputs, Stage};

use crate::Resources;
use crate::document::Node;
use crate::resources::{Launch, register, rsrc1_address};

const COMPUTE_DISPATCH_INITIATOR: u32 = 0xb800;
const PS_IN_CONTROL: u32 = 0x286d8;
const SHADER_STAGES_EN: u32 = 0x28b54;

#[derive(Default)]
pub struct Pipeline {
    stages: BTreeMap<&'static str, Node>,
    /// By their addresses in bytes.
    registers: BTreeMap<u32, u32>,
    functions: Vec<(Node, Node)>,
}

impl Pipeline {
    pub fn add(&mut self, function: &Function, code: &Code, resources: &Resources) {
        let number = |value: u32| Some(Node::from(value));
        let name = Node::from(function.name.clone());
        let (key, wave32_bit) = match code.interface.stage {
            Stage::Pixel => (".ps", Some((PS_IN_CONTROL, 15))),
            Stage::Hull => (".hs", Some((SHADER_STAGES_EN, 21))),
            Stage::Geometry => (".gs", Some((SHADER_STAGES_EN, 22))),
            Stage::Vertex => (".vs", Some((SHADER_STAGES_EN, 23))),
            Stage::Export => (".es", None),
            Stage::Local => (".ls", None),
            Stage::Compute | Stage::Kernel => (".cs", Some((COMPUTE_DISPATCH_INITIATOR, 15))),
            Stage::Callable => {
                let needs = Node::map([
                    (".backend_stack_size", number(resources.scratch_bytes)),
                    (".lds_size", number(code.interface.lds_bytes)),
                    (".sgpr_count", number(resources.sgprs)),
                    (".stack_frame_size_in_bytes", number(resources.scratch_bytes)),
                    (".vgpr_count", number(resources.vgprs)),
                ]);
                return self.functions.push((name, needs));
            }
        };
        let stage = Node::map([
            (".entry_point", Some(format!("_amdgpu_{}_main", &key[1..]).into())),
            (".entry_point_symbol", Some(name)),
            (".scratch_memory_size", number(resources.scratch_bytes.next_multiple_of(16))),
            (".sgpr_count", number(resources.sgprs.max(1))),
            (".vgpr_count", number(resources.vgprs.max(1))),
        ]);
        self.stages.insert(key, stage);
        if let Some((register, bit)) = wave32_bit.filter(|_| !code.target.is_wave64()) {
            *self.registers.entry(register).or_default() |= 1 << bit;
        }
        self.add_registers(resources.launch);
    }

    fn add_registers(&mut self, Launch { stage, rsrc1, rsrc2, pixel_inputs, .. }: Launch) {
        self.registers.extend([(rsrc1_address(stage), rsrc1), (rsrc1_address(stage) + 4, rsrc2)]);
        if stage == Stage::Pixel {
            self.registers.insert(register::PS_INPUT_ENA, loaded_inputs(pixel_inputs));
            self.registers.insert(register::PS_INPUT_ADDR, pixel_inputs.laid_out);
        }
    }

    pub fn document(self) -> Node {
        let map = |entries: Vec<_>| (!entries.is_empty()).then_some(Node::Map(entries));
        let stages = self.stages.into_iter().map(|(key, stage)| (key.into(), stage));
        let registers = self.registers.into_iter().map(|(at, bits)| ((at / 4).into(), bits.into()));
        let pipeline = Node::map([
            (".hardware_stages", map(stages.collect())),
            (".registers", map(registers.collect())),
            (".shader_functions", map(self.functions)),
        ]);
        Node::map([("amdpal.pipelines", Some(Node::List(vec![pipeline])))])
    }
}

/// The hardware hangs unless it loads some barycentrics, and perspective ones if it loads w.
pub fn loaded_inputs(PixelInputs { laid_out, loaded }: PixelInputs) -> u32 {
    const POSITION_W: u32 = 1 << 11;
    let needed = if loaded & POSITION_W != 0 { 0xf } else { 0x7f };
    let candidates = laid_out & needed;
    if loaded & needed == 0 { loaded | (candidates & candidates.wrapping_neg()) } else { loaded }
}
