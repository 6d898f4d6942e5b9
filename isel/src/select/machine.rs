//! Selection of the instructions that the DAG spells out, and waterfall loops.

use rgcn_isa::{self as isa, ImageFlags, ImageKind, Mods, Op, Valu};
use rgcn_mir::{Bank, LaneMask, Lanes, Location, MaskOp, Opcode, Operand, OperandFlags, Order};

use super::operands::joined;
use super::{Item, Operands, Selector};
use crate::analysis::{Class, Traits};
use crate::dag::{NodeId, Output, Place, Template};

pub const M0: Operand = Operand::fixed(isa::Operand::M0);

impl Selector<'_> {
    pub(super) fn select_machine(&mut self, id: NodeId, index: u32) {
        let mut template = self.dag.templates[index as usize];
        let args = match self.dag.args(id) {
            // No lane keeps its old value.
            args if self.facts[id].has(Traits::PERMUTES_WHOLE_QUADS) => &args[..1],
            args => args,
        };
        let places = &self.dag.places[template.first_place as usize..][..args.len()];
        let is_marked = self.lanes != Lanes::Any && template.lanes != Lanes::Exact;
        let lanes = if is_marked { self.lanes } else { template.lanes };

        let is_uniform =
            |place: &Place| matches!(place, Place::Descriptor | Place::BufferOffset | Place::Index);
        let uniform = args.iter().zip(places).filter(|(_, place)| is_uniform(place));
        let repeats = self.begin_waterfall(uniform.map(|(&arg, _)| arg));
        let mut uses = Operands::new();
        for (&arg, &place) in args.iter().zip(places) {
            self.push_operand(arg, place, &mut uses);
        }

        let mut defs = self.machine_results(id, &mut template, places);
        if defs.is_empty() {
            uses.iter_mut().for_each(|operand| operand.flags -= OperandFlags::TIED);
        } else if template.separate {
            defs.iter_mut().for_each(|operand| operand.flags |= OperandFlags::EARLY);
        }
        // A compare-and-swap returns less than it is given.
        let tied = uses.iter_mut().filter(|operand| operand.has(OperandFlags::TIED));
        tied.skip(defs.len()).for_each(|operand| operand.flags -= OperandFlags::TIED);

        defs.extend(template.writes.map(Operand::fixed));
        let inst = self.emit_pseudo(template.opcode, &defs, &uses);
        (inst.mods, inst.order, inst.flags, inst.lanes) =
            (template.mods, template.order, template.flags, lanes);
        self.end_waterfall(repeats);
    }

    fn machine_results(
        &mut self,
        id: NodeId,
        template: &mut Template,
        places: &[Place],
    ) -> Operands {
        let is_unread = template.output == Output::Optional && !self.facts.is_read(id);
        if self.dag[id].dwords == 0 || is_unread {
            return Operands::new();
        }
        let results = self.results(id);
        let (Opcode::Hardware(op), Mods::Image(mut image)) = (template.opcode, template.mods)
        else {
            return results;
        };
        let has_channels = !matches!(
            op.as_image(),
            Some((ImageKind::Gather4 | ImageKind::MsaaLoad | ImageKind::Bvh, _))
        );
        let is_packed = image.flags.contains(ImageFlags::D16) && !self.target.has_unpacked_d16();
        let wanted = self.state(id).wanted;
        if !has_channels
            || wanted == 0
            || places.iter().any(|place| matches!(place, Place::Tied | Place::TiedUnseen))
        {
            return results;
        }

        // Drop the channels that nothing reads.
        let channels = (0..4).filter(|channel| image.dmask >> channel & 1 == 1);
        let is_kept = |place: usize| wanted >> (place >> u8::from(is_packed)) & 1 == 1;
        image.dmask = channels
            .enumerate()
            .filter(|&(place, _)| is_kept(place))
            .map(|(_, channel)| 1 << channel)
            .sum();
        template.mods = Mods::Image(image);
        let kept = results.iter().enumerate().filter(|&(dword, _)| wanted >> dword & 1 == 1);
        joined(kept.map(|(_, result)| result.plain()).collect())
    }

    fn push_operand(&mut self, arg: NodeId, place: Place, uses: &mut Operands) {
        match place {
            Place::Vector => {
                self.push_tuple(arg, 0..self.dag[arg].dwords, self.vector_bank(), uses)
            }
            Place::Neighbours => match self.value(arg, 0) {
                value if self.is_vector(value) => uses.push(value),
                _ => uses.extend(self.vgprs(arg)),
            },
            Place::Descriptor | Place::ScalarRegister => {
                self.push_tuple(arg, 0..self.dag[arg].dwords, Bank::Scalar, uses)
            }
            Place::Fixed(operand) => uses.push(Operand::fixed(operand)),
            Place::Tied | Place::TiedUnseen => {
                let unseen = if place == Place::Tied {
                    OperandFlags::empty()
                } else {
                    OperandFlags::IMPLICIT
                };
                let first = uses.len();
                self.push_operand(arg, Place::Vector, uses);
                uses[first..]
                    .iter_mut()
                    .for_each(|dword| dword.flags |= OperandFlags::TIED | unseen);
            }
            Place::Scalar if self.dag[arg].dwords > 1 => uses.extend(self.sgprs(arg)),
            Place::Scalar => {
                let value = self.value(arg, 0);
                uses.push(self.scalar_register_or_inline(value));
            }
            Place::BufferOffset => {
                let value = self.value(arg, 0);
                uses.push(self.buffer_offset(value));
            }
            Place::M0 | Place::Index => {
                let value = self.value(arg, 0);
                self.set_m0(value);
                if self.facts[arg].uses == 1 && self.state(arg).reg.is_some() {
                    let place = self.last_inst().use_range().start;
                    self.function.operands[place].flags |= OperandFlags::LAST;
                }
            }
            Place::ThroughM0 => {
                self.push_operand(arg, Place::M0, uses);
                uses.push(M0);
            }
            Place::Vcc => {
                let mask = self.mask_register(arg);
                uses.extend(pinned_to_vcc(mask));
            }
        }
    }

    /// A dword as the scalar offset of a buffer instruction.
    pub(super) fn buffer_offset(&mut self, value: Operand) -> Operand {
        if self.target.has_constant_buffer_soffset() {
            self.scalar_register_or_inline(value)
        } else if value == Operand::literal(0) {
            Operand::fixed(isa::Operand::NULL)
        } else {
            self.in_bank(value, Bank::Scalar)
        }
    }

    /// Writes that repeat what `m0` holds are dropped when blocks are assembled.
    pub(super) fn set_m0(&mut self, value: Operand) {
        self.salu(Op::SMovB32, M0, &[value]);
        self.last_inst().lanes = Lanes::Any;
        let write = *self.last_inst();
        let value = self.function.uses(&write)[0];
        self.m0_varies |= self.first_m0_write.get_or_insert((write, value)).1 != value;
    }

    /// If lanes disagree on any of these values, opens a loop that serves one group of agreeing
    /// lanes at a time, and in which the values are in SGPRs.
    pub(super) fn begin_waterfall(&mut self, values: impl Iterator<Item = NodeId>) -> bool {
        let mut agreeing: Option<LaneMask> = None;
        for id in values.filter(|&id| self.facts[id].class == Class::Divergent) {
            for index in 0..self.dag[id].dwords {
                let dword = self.value(id, index);
                if !self.is_vector(dword)
                    || self.uniform_stand_ins.iter().any(|known| known.0 == dword)
                {
                    continue;
                }
                if agreeing.is_none() {
                    self.buffers.items.push(Item::LoopStart);
                }
                let (first, mut same) = (self.temporary(Bank::Scalar), self.function.new_mask());
                self.emit(Op::VReadfirstlaneB32, &[first], &[dword], Mods::None);
                self.valu(
                    Op::VCmpEqU32,
                    same.operands(),
                    None,
                    &[first.into(), dword.into()],
                    Valu::NONE,
                );
                if let Some(earlier) = agreeing {
                    let both = self.function.new_mask();
                    self.emit_mask(MaskOp::And, both, &[earlier, same]);
                    same = both;
                }
                agreeing = Some(same);
                self.uniform_stand_ins.push((dword, first));
            }
        }
        agreeing.map(|lanes| self.emit_fork(lanes)).is_some()
    }

    pub(super) fn end_waterfall(&mut self, is_open: bool) {
        if is_open {
            self.uniform_stand_ins.clear();
            self.buffers.items.push(Item::LoopEnd);
        }
    }

    pub(super) fn emit_fork(&mut self, first_way: LaneMask) {
        let spare = self.function.new_mask();
        let fork = self.emit_pseudo(Opcode::Fork, spare.operands(), first_way.operands());
        (fork.order, fork.lanes) = (Order::WALL, Lanes::Any);
    }
}

pub fn pinned_to_vcc(mask: LaneMask) -> Operands {
    let dwords = (0..).zip(mask.operands());
    dwords
        .map(|(index, dword)| {
            dword.pinned(Location::VCC.offset(index)).with(OperandFlags::IMPLICIT)
        })
        .collect()
}
