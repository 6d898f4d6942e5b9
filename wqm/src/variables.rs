//! Lane masks that are built up along the wave's graph, and put in SSA form as they go.

use rgcn_mir::{Bank, Function, Inst, LaneMask, MaskOp, Opcode, Operand};
use smallvec::SmallVec;

/// A mask that belongs to a block where lanes wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable {
    pub block: u32,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The lanes that wait. None until it is set.
    Waiters,
    /// The value so far of the boolean phi at this place in the block. Undefined until it is set.
    Phi(u32),
}

impl Variable {
    pub fn waiters(block: u32) -> Self {
        Self { block, role: Role::Waiters }
    }
}

/// The variables that are set at one point, sorted.
#[derive(Clone, Debug, Default)]
pub struct Variables(SmallVec<[(Variable, LaneMask); 2]>);

impl Variables {
    pub fn get(&self, variable: Variable) -> Option<LaneMask> {
        let found = self.0.binary_search_by_key(&variable, |entry| entry.0);
        found.ok().map(|index| self.0[index].1)
    }

    pub fn set(&mut self, variable: Variable, value: LaneMask) {
        match self.0.binary_search_by_key(&variable, |entry| entry.0) {
            Ok(index) => self.0[index].1 = value,
            Err(index) => self.0.insert(index, (variable, value)),
        }
    }

    pub fn forget(&mut self, block: u32) {
        self.0.retain(|entry| entry.0.block != block);
    }

    /// One dword of a variable, as the use of a phi.
    pub fn phi_use(&self, variable: Variable, dword: usize) -> Operand {
        match (self.get(variable), variable.role) {
            (Some(value), _) => value.dword(dword),
            (None, Role::Waiters) => Operand::literal(0),
            (None, Role::Phi(_)) => Operand::undef(Bank::Scalar),
        }
    }

    /// The variables where several edges meet, with a phi for each on which they differ.
    pub fn merge(function: &mut Function, edges: &[Variables], phis: &mut Vec<Inst>) -> Self {
        let mut merged = Self::default();
        for &(variable, value) in edges.iter().flat_map(|edge| &edge.0) {
            if merged.get(variable).is_some() {
                continue;
            }
            if edges.iter().all(|edge| edge.get(variable) == Some(value)) {
                merged.set(variable, value);
                continue;
            }

            let result = function.new_mask();
            for dword in 0..function.mask_dwords() {
                let uses: SmallVec<[Operand; 4]> =
                    edges.iter().map(|edge| edge.phi_use(variable, dword)).collect();
                phis.push(function.new_inst(Opcode::Phi, &[result.dword(dword)], &uses));
            }
            merged.set(variable, result);
        }
        merged
    }
}

/// Appends scalar instructions on masks to a block.
pub struct MaskWriter<'a> {
    pub function: &'a mut Function,
    pub insts: &'a mut Vec<Inst>,
}

impl MaskWriter<'_> {
    pub fn compute(&mut self, op: MaskOp, sources: &[LaneMask]) -> LaneMask {
        let result = self.function.new_mask();
        let mut inst = self.function.new_mask_inst(op, result, sources);
        if matches!(op, MaskOp::AndSaveExec | MaskOp::AndNotSaveExec) {
            inst.order = rgcn_mir::Order::WALL;
        }
        self.insts.push(inst);
        result
    }

    /// Writes `exec` or the live mask.
    pub fn assign(&mut self, result: LaneMask, op: MaskOp, sources: &[LaneMask]) {
        let inst = self.function.new_mask_inst(op, result, sources);
        self.insts.push(Inst { order: rgcn_mir::Order::WALL, ..inst });
    }

    /// `old` with the active lanes' bits taken from `new`.
    pub fn blend(&mut self, old: Option<LaneMask>, new: LaneMask) -> LaneMask {
        let exec = self.function.exec();
        let Some(old) = old else { return new };
        match (old, new) {
            _ if old == new => new,
            (LaneMask::NONE, LaneMask::ALL) => self.compute(MaskOp::Move, &[exec]),
            (LaneMask::ALL, LaneMask::NONE) => self.compute(MaskOp::Not, &[exec]),
            (_, LaneMask::ALL) => self.compute(MaskOp::Or, &[old, exec]),
            (_, LaneMask::NONE) => self.compute(MaskOp::AndNot, &[old, exec]),
            (LaneMask::NONE, _) => self.compute(MaskOp::And, &[new, exec]),
            (LaneMask::ALL, _) => self.compute(MaskOp::OrNot, &[new, exec]),
            _ => {
                let kept = self.compute(MaskOp::AndNot, &[old, exec]);
                let taken = self.compute(MaskOp::And, &[new, exec]);
                self.compute(MaskOp::Or, &[kept, taken])
            }
        }
    }
}
