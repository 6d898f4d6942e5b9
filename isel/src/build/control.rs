//! Blocks, phis and terminators.

use rgcn_frontend::{self as ir, Type, Value};

use super::{Builder, Result};
use crate::dag::{Exit, Kind, NodeId, Nodes, Ty, low_ones};
use crate::expand::Width;

impl Builder<'_> {
    pub(super) fn enter_block(&mut self, position: u32, block: ir::Block) -> Result {
        let order = self.cfg.order();
        while let Some(&top) = self.buffers.scope.last() {
            let outer = order[top as usize];
            let loop_goes_on =
                self.cfg.loop_of(outer).is_none_or(|id| self.cfg.loop_contains(id, block));
            if loop_goes_on && self.cfg.dominates(outer, block) {
                break;
            }
            self.dag.blocks[top as usize].in_scope = false;
            self.buffers.scope.pop();
            self.has_left_loop |= !loop_goes_on;
        }
        let outer =
            self.buffers.scope.last().map_or(0, |&top| self.dag.blocks[top as usize].conditions);
        let is_arm = matches!(self.cfg.predecessors(block), &[pred] if self.function.successors(pred).len() > 1);
        self.dag.blocks[position as usize].conditions = outer + u32::from(is_arm);
        self.buffers.scope.push(position);
        self.history.start_block();

        self.dag.block = position;
        self.note_predecessors(block);
        let entered = &mut self.dag.blocks[position as usize];
        entered.in_scope = true;
        entered.origin = Some(block.as_u32());
        entered.loop_end = self.cfg.loop_headed_by(block).map(|id| self.cfg[id].positions.end);

        // All phis come before the nodes that take their values apart.
        let phis = self.function.phis(block);
        let slots = phis
            .iter()
            .map(|&phi| self.make_phis(phi))
            .collect::<Result<smallvec::SmallVec<[Nodes; 4]>>>()?;
        for (&phi, slots) in phis.iter().zip(slots) {
            let parts = self.parts_from_slots(self.function.ty(phi), &slots)?;
            self.define_parts(phi, &parts)?;
        }
        Ok(())
    }

    fn note_predecessors(&mut self, block: ir::Block) {
        let preds = &mut self.dag.blocks[self.cfg.position(block) as usize].preds;
        if preds.is_empty() {
            preds.extend(self.cfg.predecessors(block).iter().map(|&pred| self.cfg.position(pred)));
            preds.sort_unstable();
        }
    }

    /// Whether a type crosses edges packed as in memory. Any other goes scalar by scalar.
    fn is_packed(&self, ty: Type) -> bool {
        self.types.is_vector(ty) && matches!(self.types.scalar_bits(ty), 8 | 16)
    }

    /// The type of each dword or boolean that a value is split into for a phi.
    fn slot_types(&self, ty: Type) -> Result<smallvec::SmallVec<[Ty; 8]>> {
        if matches!(ty, Type::F32 | Type::I32) || self.is_packed(ty) {
            return Ok(smallvec::smallvec![Ty::I32; Width(self.types.bits(ty)).dwords()]);
        }
        let slots = |width: Width| {
            std::iter::repeat_n(
                if width == Width::BOOL { Ty::Bool } else { Ty::I32 },
                width.dwords(),
            )
        };
        Ok(self.part_widths(ty)?.into_iter().flat_map(slots).collect())
    }

    fn slots_of(&mut self, value: Value) -> Result<Nodes> {
        if self.is_packed(self.function.ty(value)) {
            return self.dwords_of(value);
        }
        Ok(self.parts(value)?.into_iter().flat_map(|part| self.dag.dwords(part)).collect())
    }

    fn parts_from_slots(&mut self, ty: Type, mut slots: &[NodeId]) -> Result<Nodes> {
        if matches!(ty, Type::F32 | Type::I32) || self.is_packed(ty) {
            return self.unpack(ty, slots);
        }
        let parts = self.part_widths(ty)?.into_iter().map(|width| {
            let dwords = slots.split_off(..width.dwords()).expect("each scalar has its slots");
            self.dag.join(dwords)
        });
        Ok(parts.collect())
    }

    fn make_phis(&mut self, phi: Value) -> Result<Nodes> {
        self.dag.source = self.function[phi].location.0;
        let block = &self.dag.blocks[self.dag.block as usize];
        let (edges, is_header) = (block.preds.len(), block.loop_end.is_some());
        let first = self.buffers.phi_inputs[&phi];
        let mut slots = Nodes::new();
        for (slot, ty) in self.slot_types(self.function.ty(phi))?.into_iter().enumerate() {
            let range = first + slot * edges..first + (slot + 1) * edges;
            let inputs = &self.dag.pool[range.clone()];
            let is_in_scope = self.dag.blocks[self.dag[inputs[0]].block as usize].in_scope;
            if !is_header && is_in_scope && inputs.iter().all(|&input| input == inputs[0]) {
                slots.push(inputs[0]);
                continue;
            }

            // An input from the back edge is still undefined, and so has no known bits.
            let zeros = inputs.iter().fold(u32::MAX, |zeros, &input| zeros & self.dag[input].zeros);
            let zeros =
                if is_header && slot == 0 { self.counter_zeros(phi, inputs[0]) } else { zeros };
            let node = self.dag.push_pooled(Kind::Phi, ty, 1, range);
            self.dag.nodes[node].zeros = zeros;
            slots.push(node);
        }
        Ok(slots)
    }

    /// Searches a short list of inputs, and indexes a long one the first time.
    fn find_phi_input(&mut self, phi: Value, block: ir::Block) -> Option<Value> {
        const SHORT: usize = 16;
        if self.function.phi_blocks(phi).len() <= SHORT {
            return self.function.phi_input(phi, block);
        }
        let index = &mut self.buffers.long_phi_inputs;
        if !index.contains_key(&(phi, block)) {
            index.extend(self.function.phi_inputs(phi).map(|(from, input)| ((phi, from), input)));
        }
        index.get(&(phi, block)).copied()
    }

    /// The bits that stay zero in a loop's phi of constants, or in one that counts from `start` in
    /// constant steps.
    fn counter_zeros(&self, phi: Value, start: NodeId) -> u32 {
        if let (Type::I32, &[a, b]) = (self.function.ty(phi), self.function.operands(phi))
            && let (Some(a), Some(b)) = (self.function.constant(a), self.function.constant(b))
        {
            return !(a | b) as u32;
        }
        let step = self.function.operands(phi).iter().find_map(|&next| {
            match (self.function[next].op, self.function.operands(next)) {
                (ir::Op::Binary(ir::BinaryOp::Add), &[counter, step]) if counter == phi => Some((
                    self.function.signed_constant(step, self.types)?,
                    self.function[next].flags,
                )),
                _ => None,
            }
        });
        match (step, self.function.ty(phi)) {
            (Some((step, flags)), ty @ (Type::I32 | Type::I64)) => {
                let stays_positive = ty == Type::I32
                    && step >= 0
                    && flags.contains(ir::Flags::NSW)
                    && self.dag.fits(start, 31);
                low_ones(self.dag.trailing_zeros(start).min(step.trailing_zeros()))
                    | u32::from(stays_positive) << 31
            }
            _ => 0,
        }
    }

    fn feed_phis(&mut self, block: ir::Block, succ: ir::Block) -> Result {
        self.note_predecessors(succ);
        let preds = &self.dag.blocks[self.cfg.position(succ) as usize].preds;
        let (edge, edges) =
            (preds.binary_search(&self.dag.block).expect("edges are paired"), preds.len());
        for &phi in self.function.phis(succ) {
            // Inputs are usually listed in the order of their blocks.
            let input = match self.function.phi_blocks(phi).get(edge) {
                Some(&listed) if listed == block => Some(self.function.operands(phi)[edge]),
                _ => self.find_phi_input(phi, block),
            };
            let slots = self.slots_of(input.expect("a phi has an input for each edge"))?;
            // A node has a few operands, so the pool may be a few times as large.
            self.check_size((self.dag.pool.len() + slots.len() * edges) / 4)?;
            let first = *self.buffers.phi_inputs.entry(phi).or_insert_with(|| {
                let first = self.dag.pool.len();
                self.dag.pool.resize(first + slots.len() * edges, NodeId::UNDEF);
                first
            });
            for (slot, node) in slots.into_iter().enumerate() {
                self.dag.pool[first + slot * edges + edge] = node;
            }
        }
        Ok(())
    }

    pub(super) fn terminator(&mut self, value: Value, block: ir::Block) -> Result {
        let succs = self.function.successors(block);
        for &succ in succs {
            self.feed_phis(block, succ)?;
        }
        let exit = match (succs, self.function.operands(value)) {
            (&[next], _) => Exit::Jump(self.cfg.position(next)),
            (&[first, second], _) => Exit::Branch(
                self.operand(value, 0)?,
                [first, second].map(|succ| self.cfg.position(succ)),
            ),
            (_, &[result]) => self.return_values(result)?,
            _ if self.out.interface.stage == rgcn_mir::Stage::Callable => Exit::Return(Vec::new()),
            _ => Exit::End,
        };
        let built = &mut self.dag.blocks[self.dag.block as usize];
        (built.exit, built.exit_source) = (exit, self.dag.source);
        Ok(())
    }
}
