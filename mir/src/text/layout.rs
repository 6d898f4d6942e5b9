//! The order in which LLVM lists an instruction's operands and modifiers.

use rgcn_isa::{
    Addressing, DppFlags, Form, Format, Generation, ImageFlags, Mods, Op, Props, Target, Type,
};

use super::modifier::Modifier;

/// One explicit operand of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The source with this index in rgcn's order.
    Source(usize),
    /// The old value of the result.
    Old,
    Modifier(Modifier),
}

/// What decides a layout besides the operation and its modifiers. LLVM puts it in the name.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    pub has_result: bool,
    /// For a buffer or flat access, or an image's separate addresses.
    pub vector_addresses: usize,
    /// A flat access's scalar address, or a scalar load's register offset.
    pub has_scalar_address: bool,
    /// Whether a scalar load with a register offset also has an immediate.
    pub has_immediate: bool,
}

struct Builder(Vec<Field>);

impl Builder {
    fn sources(&mut self, indices: impl IntoIterator<Item = usize>) -> &mut Self {
        self.0.extend(indices.into_iter().map(Field::Source));
        self
    }

    fn source_if(&mut self, condition: bool, index: usize) -> &mut Self {
        self.sources(condition.then_some(index))
    }

    fn old_if(&mut self, condition: bool) -> &mut Self {
        self.0.extend(condition.then_some(Field::Old));
        self
    }

    fn modifiers(&mut self, modifiers: &[Modifier]) -> &mut Self {
        self.0.extend(modifiers.iter().copied().map(Field::Modifier));
        self
    }

    fn modifiers_if(&mut self, condition: bool, modifiers: &[Modifier]) -> &mut Self {
        self.modifiers(if condition { modifiers } else { &[] })
    }
}

/// Whether its lane masks are `vcc` without being listed.
pub fn implies_vcc(op: Op, form: Form) -> bool {
    form == Form::Native && op.has_e64()
}

pub fn fields(op: Op, form: Form, mods: Mods, shape: Shape, target: &Target) -> Vec<Field> {
    use Modifier::*;
    let mut list = Builder(Vec::new());
    let (all, merges) = (0..op.uses().len(), op.is(Props::MERGES));
    let stores = op.is(Props::STORES | Props::ATOMIC);
    let has_vector_address = shape.vector_addresses > 0;
    match op.format() {
        _ if op.is_salu() => list
            .sources(all)
            .old_if(merges)
            .modifiers_if(op.is(Props::IMM | Props::BRANCH) || op == Op::SEndpgm, &[Immediate]),
        Format::Smem if !op.accesses_memory() => list.sources(all),
        Format::Smem => {
            list.source_if(stores, 2).sources([0]).source_if(shape.has_scalar_address, 1);
            list.modifiers_if(shape.has_immediate || !shape.has_scalar_address, &[Offset])
                .modifiers(&[Cache])
        }
        Format::Vintrp
            if op
                .opcode(target.generation())
                .is_none_or(|opcode| opcode.format == Format::Vintrp) =>
        {
            list.old_if(merges)
                .sources(all.clone())
                .modifiers_if(all.is_empty(), &[Parameter])
                .modifiers(&[Attribute, Channel])
        }
        Format::Ldsdir => {
            list.modifiers_if(op == Op::LdsParamLoad, &[Attribute, Channel]).modifiers(&[Wait(15)]);
            list.modifiers_if(target.since(Generation::Gfx12), &[Wait(16)])
        }
        Format::Ds => {
            let slots =
                op.uses().iter().enumerate().filter(|(_, slot)| slot.file != rgcn_isa::File::None);
            list.sources(slots.map(|(index, _)| index));
            list.modifiers(if op.is(Props::PAIR) {
                &[DsPairOffset(0), DsPairOffset(1)]
            } else {
                &[DsOffset]
            });
            list.modifiers_if(op.accesses_memory() && !op.is(Props::GDS), &[Gds]).old_if(merges)
        }
        Format::Buffer | Format::Tbuffer if !op.accesses_memory() => &mut list,
        Format::Buffer | Format::Tbuffer => {
            list.source_if(stores && mods.memory().delivery != rgcn_isa::Delivery::Lds, 0);
            list.source_if(mods.memory().addressing != Addressing::None, 1)
                .sources([2, 3])
                .modifiers(&[Offset]);
            list.modifiers_if(op.format() == Format::Tbuffer, &[BufferFormat]).modifiers(&[Cache]);
            list.modifiers_if(!op.is(Props::ATOMIC), &[Zero]).source_if(merges, 0)
        }
        Format::Flat | Format::Global | Format::Scratch if !op.accesses_memory() => {
            list.modifiers(&[Cache])
        }
        Format::Scratch => {
            list.source_if(stores, 0)
                .source_if(has_vector_address, 1)
                .source_if(shape.has_scalar_address, 2);
            list.modifiers(&[Offset, Cache]).source_if(merges, 0)
        }
        Format::Flat | Format::Global => {
            list.source_if(shape.has_scalar_address && !stores, 2)
                .source_if(has_vector_address, 1)
                .source_if(stores, 0);
            list.source_if(shape.has_scalar_address && stores, 2)
                .modifiers(&[Offset, Cache])
                .source_if(merges, 0)
        }
        Format::Image => image(&mut list, op, shape, target),
        Format::Export => list
            .modifiers(&[ExportTarget])
            .sources(0..4)
            .modifiers(&[ValidMask, Compressed, Enable]),
        _ => vector_alu(&mut list, op, form, mods, target),
    };
    list.0
}

fn image<'a>(list: &'a mut Builder, op: Op, shape: Shape, target: &Target) -> &'a mut Builder {
    use Modifier::*;
    let [unorm, a16, d16, tfe, lwe, r128] = [
        ImageFlags::UNORM,
        ImageFlags::A16,
        ImageFlags::D16,
        ImageFlags::TFE,
        ImageFlags::LWE,
        ImageFlags::R128,
    ]
    .map(Image);
    list.source_if(op.is(Props::STORES | Props::ATOMIC), 0).sources(3..3 + shape.vector_addresses);
    list.sources([1]).source_if(op.is(Props::SAMPLES), 2);
    if op.is_bvh() {
        list.modifiers(&[a16])
    } else if target.since(Generation::Gfx10) {
        list.modifiers(&[Dmask, Dim, unorm, Cache, r128, a16, tfe, lwe, d16])
    } else {
        list.modifiers(&[
            Dmask,
            unorm,
            Cache,
            if target.has_a16() { a16 } else { r128 },
            tfe,
            lwe,
            Layered,
            d16,
        ])
    }
}

fn vector_alu<'a>(
    list: &'a mut Builder,
    op: Op,
    form: Form,
    mods: Mods,
    target: &Target,
) -> &'a mut Builder {
    use Modifier::*;
    let is_long = form == Form::E64
        || matches!(op.format(), Format::Vop3p | Format::Vinterp | Format::Vintrp);
    let (is_sdwa, is_dpp) = (matches!(mods, Mods::Sdwa(..)), mods.is_dpp());
    let has_halves = is_long && op.takes_op_sel(target);
    let takes_signs = (0..op.uses().len()).any(|index| op.takes_signs(index));
    let has_signs = is_sdwa || has_halves || (takes_signs && (is_long || is_dpp));

    if op.is(Props::MATRIX) {
        // Eight-bit floats and integer accumulators take no modifiers, and a sparse operation's accumulator comes third.
        let (is_sparse, is_integer) = (op.is(Props::MERGES), op.is(Props::CLAMP));
        let has_signs = is_integer || !op.name().ends_with('8');
        for index in 0..2 {
            list.modifiers_if(has_signs, &[Signs(index)]).sources([index]);
        }
        list.old_if(is_sparse).modifiers_if(!is_sparse && !is_integer, &[Signs(2)]).sources([2]);
        return list.modifiers_if(is_integer, &[Clamp]).modifiers(&[Zero]);
    }
    list.old_if(is_dpp && op.defs().first().is_some_and(|result| result.ty != Type::Mask));
    for (index, slot) in op.uses().iter().enumerate() {
        let is_mask = slot.ty == Type::Mask;
        list.modifiers_if(has_signs && !is_mask, &[Signs(index)])
            .source_if(!(is_mask && implies_vcc(op, form)), index);
    }
    list.modifiers_if((is_long && op.is(Props::CLAMP)) || is_sdwa, &[Clamp]);
    list.modifiers_if((is_long || is_sdwa) && op.is(Props::OMOD), &[Omod]);
    list.old_if(op.is(Props::MERGES) && !is_dpp).modifiers_if(has_halves, &[Zero]);
    match mods {
        Mods::Sdwa(..) => {
            list.modifiers_if(op.format() != Format::Vopc, &[SdwaResult, SdwaUnused])
                .modifiers(&[SdwaSource(0)]);
            list.modifiers_if(op.uses().len() > 1, &[SdwaSource(1)])
        }
        Mods::Dpp(..) => list
            .modifiers(&[DppControl, DppMask(4), DppMask(0), Dpp(DppFlags::BOUND_CTRL)])
            .modifiers_if(target.has_dpp8(), &[Dpp(DppFlags::FETCH_INACTIVE)]),
        Mods::Dpp8(..) => list.modifiers(&[Dpp8Lanes, Dpp8FetchInactive]),
        _ if op.format() == Format::Vintrp => list.modifiers(&[Attribute, Channel]),
        _ => list.modifiers_if(op.format() == Format::Vinterp, &[Wait(7)]),
    }
}
