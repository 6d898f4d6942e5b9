//! Random functions that are valid machine IR and awkward to allocate.

use rgcn_isa::{self as isa, Op, Target};
use rgcn_mir::{
    Bank, Block, BlockId, Function, Graph, Input, Lanes, Limits, Location, Opcode, Operand,
    OperandFlags as Flags, Order, Reg,
};

pub struct Generator {
    state: u64,
    pub function: Function,
    block: BlockId,
    /// The values that the current point may use.
    scope: Vec<Reg>,
    /// How far back in `scope` operands are picked from, which sets the pressure.
    reach: usize,
    depth: u16,
}

impl Generator {
    pub fn new(target: Target, limits: Limits, seed: u64) -> Self {
        let mut function = Function::new(target);
        function.limits = limits;
        function.interface.argument_sgprs = 4;
        function.interface.argument_vgprs = 3;
        let block = function.blocks.push(Block::default());
        let state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
        let mut generator = Self { state, function, block, scope: Vec::new(), reach: 0, depth: 0 };
        generator.reach = 4 << generator.below(7);

        let places = (0..4).map(Location::sgpr).chain((0..3).map(Location::vgpr));
        generator.function.inputs = places.map(Input::At).collect();
        let mut inputs = generator.fresh(Bank::Scalar, 4);
        inputs.extend(generator.fresh(Bank::Vector, 3));
        inputs.iter_mut().for_each(|input| input.flags = Flags::empty());
        generator.emit(Opcode::Entry, &inputs, &[]);
        generator
    }

    /// Makes thousands of values live across hundreds of blocks.
    pub fn crowd(mut self) -> Self {
        for _ in 0..500 {
            self.instruction(6);
            self.instruction(0);
        }
        let crowd = self.scope.clone();
        for _ in 0..80 {
            self.a_loop();
            self.divergent_if();
            self.reach = 4 << self.below(12);
        }
        for reg in crowd.into_iter().step_by(2) {
            self.op(Op::VNop, &[], &[&[Operand::reg(reg).with(Flags::IMPLICIT)]]);
        }
        self
    }

    pub fn finish(mut self) -> Function {
        let length = 5 + self.below(60);
        self.statements(length);
        let returned: Vec<_> = (0..self.below(5) as u16)
            .map(|index| self.pick(Bank::Vector).pinned(Location::vgpr(index)))
            .collect();
        self.emit(Opcode::Return, &[], &returned);
        self.function
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        (self.state >> 20) as usize % bound
    }

    fn fresh(&mut self, bank: Bank, dwords: usize) -> Vec<Operand> {
        joined((0..dwords).map(|_| Operand::reg(self.function.new_reg(bank))).collect())
    }

    fn pick(&mut self, bank: Bank) -> Operand {
        self.run(bank, 1)[0]
    }

    /// Values of a bank that were defined one after another, as far as there are such.
    fn run(&mut self, bank: Bank, dwords: usize) -> Vec<Operand> {
        let of_bank = self.scope.iter().filter(|&&reg| self.function.banks[reg] == bank);
        let all: Vec<Reg> = of_bank.copied().collect();
        let start = all.len() - 1 - self.below(all.len().min(self.reach));
        all.iter().cycle().skip(start).take(dwords).map(|&reg| Operand::reg(reg)).collect()
    }

    fn tuple(&mut self, bank: Bank, dwords: usize) -> Vec<Operand> {
        let mut members = self.run(bank, dwords);
        for member in &mut members {
            match self.below(12) {
                0 => *member = Operand::undef(bank),
                1 | 2 => *member = self.pick(bank),
                _ => {}
            }
        }
        joined(members)
    }

    fn mask(&mut self) -> Vec<Operand> {
        joined(self.run(Bank::Scalar, self.function.mask_dwords()))
    }

    fn emit(&mut self, opcode: Opcode, defs: &[Operand], uses: &[Operand]) -> &mut rgcn_mir::Inst {
        let inst = self.function.new_inst(opcode, defs, uses);
        self.scope.extend(defs.iter().filter_map(|def| def.as_reg()));
        self.function.blocks[self.block].insts.push_mut(inst)
    }

    fn op(&mut self, op: Op, defs: &[Operand], uses: &[&[Operand]]) -> &mut rgcn_mir::Inst {
        self.emit(Opcode::Hardware(op), defs, &uses.concat())
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            match self.below(if self.depth < 3 { 24 } else { 21 }) {
                21 => self.uniform_if(),
                22 => self.divergent_if(),
                23 => self.a_loop(),
                choice => self.instruction(choice),
            }
        }
    }

    fn instruction(&mut self, choice: usize) {
        use Bank::{Scalar, Vector};
        let off = [Operand::fixed(isa::Operand::OFF)];
        let (a, b, c) = (self.pick(Vector), self.pick(Vector), self.pick(Vector));
        let result = self.fresh(Vector, 1);
        match choice {
            0..=3 => _ = self.op(Op::VFmaF32, &result, &[&[a, b, c]]),
            4 | 5 => {
                let (result, sources) =
                    (self.fresh(Scalar, 1), [self.pick(Scalar), self.pick(Scalar)]);
                self.op(Op::SMulI32, &result, &[&sources]);
            }
            6 | 7 => {
                let (op, dwords) =
                    [(Op::SLoadDwordx2, 2), (Op::SLoadDwordx4, 4), (Op::SLoadDwordx8, 8)]
                        [self.below(3)];
                let (result, base) = (self.fresh(Scalar, dwords), self.tuple(Scalar, 2));
                self.op(op, &result, &[&base]);
            }
            8 | 9 => {
                let (width, count) = (1 + self.below(4), 1 + self.below(4));
                let (result, address) = (self.fresh(Vector, width), self.tuple(Vector, count));
                let (image, sampler) = (self.tuple(Scalar, 8), self.tuple(Scalar, 4));
                self.op(Op::ImageSample, &result, &[&off, &image, &sampler, &address]);
            }
            10..=13 => {
                let (data, address, buffer) =
                    (self.tuple(Vector, 4), self.tuple(Vector, 2), self.tuple(Scalar, 4));
                self.op(Op::BufferStoreDwordx4, &[], &[&data, &address, &buffer, &off]);
            }
            14 => {
                let (mut result, buffer) = (self.fresh(Vector, 2), self.tuple(Scalar, 4));
                result[0].flags.set(Flags::EARLY, self.below(2) == 0);
                let address = self.tuple(Vector, 2);
                let data: Vec<_> =
                    self.tuple(Vector, 2).iter().map(|member| member.with(Flags::TIED)).collect();
                self.op(
                    Op::BufferAtomicAddX2,
                    &result,
                    &[&data, &address, &buffer, &off, &[a.with(Flags::IMPLICIT)]],
                );
            }
            15 => {
                let mut mask = self.fresh(Scalar, self.function.mask_dwords());
                mask[0].flags |= Flags::PREFERS_VCC;
                self.op(Op::VCmpLtF32, &mask, &[&[a, b]]);
            }
            16 => {
                let mask = self.mask().into_iter().zip(0..);
                let vcc: Vec<_> = mask
                    .map(|(half, index)| {
                        half.pinned(Location::VCC.offset(index)).with(Flags::IMPLICIT)
                    })
                    .collect();
                self.op(Op::VDivFmasF32, &result, &[&[a, b, c], &vcc]);
            }
            17 => {
                let bank = [Scalar, Vector][self.below(2)];
                let (constant, bits) = (self.fresh(bank, 1), self.below(100) as u32);
                self.emit(Opcode::Copy, &constant, &[Operand::literal(bits)]);
            }
            18 => {
                let (second, scalar) = (self.fresh(Vector, 1), self.pick(Scalar));
                self.emit(Opcode::Copy, &[result[0], second[0]], &[a, scalar]);
            }
            19 => _ = self.op(Op::VMulF32, &[result[0].with(Flags::EARLY)], &[&[a, b]]),
            _ => self.whole_wave(a, result[0]),
        }
    }

    fn whole_wave(&mut self, source: Operand, result: Operand) {
        let [filled, sum] = [0, 1].map(|_| self.fresh(Bank::WholeWave, 1)[0]);
        self.emit(Opcode::Copy, &[filled], &[source]).lanes = Lanes::WholeWave;
        self.op(Op::VAddF32, &[sum], &[&[filled, filled]]).lanes = Lanes::WholeWave;
        let between = self.below(3);
        self.statements(between);
        self.emit(Opcode::Copy, &[result], &[sum]);
    }

    fn new_block(&mut self, wave_only: bool) -> BlockId {
        self.function.blocks.push(Block { wave_only, loop_depth: self.depth, ..Block::default() })
    }

    fn link(&mut self, graphs: &[Graph], from: BlockId, to: BlockId) {
        for &graph in graphs {
            self.function.blocks[from].edges_mut(graph).succs.push(to);
            self.function.blocks[to].edges_mut(graph).preds.push(from);
        }
    }

    fn enter_from(&mut self, graphs: &[Graph], from: BlockId) {
        self.block = self.new_block(false);
        self.link(graphs, from, self.block);
    }

    fn branch(&mut self) -> BlockId {
        self.op(Op::SCbranchExecz, &[], &[]).order = Order::WALL;
        self.block
    }

    fn phi_banks(&mut self, choices: &[Bank]) -> Vec<Bank> {
        let count = self.below(self.reach.min(40));
        (0..count).map(|_| choices[self.below(choices.len())]).collect()
    }

    fn phi_operands(&mut self, banks: &[Bank]) -> Vec<Operand> {
        let operand = |&bank: &Bank| match self.below(10) {
            0 => Operand::undef(bank),
            1 => Operand::literal(7),
            _ => self.pick(bank),
        };
        banks.iter().map(operand).collect()
    }

    /// Fills an arm, and returns its last block and its operands for the phis after it.
    fn arm(&mut self, banks: &[Bank]) -> (BlockId, Vec<Operand>) {
        let (outer, length) = (self.scope.len(), self.below(14));
        self.depth += 1;
        self.statements(length);
        self.depth -= 1;
        let operands = self.phi_operands(banks);
        self.scope.truncate(outer);
        (self.block, operands)
    }

    fn phis(&mut self, banks: &[Bank], first: &[Operand], second: &[Operand]) {
        for (index, &bank) in banks.iter().enumerate() {
            let result = self.fresh(bank, 1);
            self.emit(Opcode::Phi, &result, &[first[index], second[index]]);
        }
    }

    fn uniform_if(&mut self) {
        let (banks, top) = (self.phi_banks(&[Bank::Scalar, Bank::Vector]), self.branch());
        let [first, second] = [0, 1].map(|_| {
            self.enter_from(&Graph::BOTH, top);
            self.arm(&banks)
        });
        self.enter_from(&Graph::BOTH, first.0);
        self.link(&Graph::BOTH, second.0, self.block);
        self.phis(&banks, &first.1, &second.1);
    }

    fn fork(&mut self) -> BlockId {
        let (temporary, mask) =
            (self.fresh(Bank::Scalar, self.function.mask_dwords()), self.mask());
        let outer = self.scope.len();
        self.emit(Opcode::Fork, &temporary, &mask);
        self.scope.truncate(outer);
        self.block
    }

    /// Runs on through a block that only the wave visits.
    fn pass_wave_only(&mut self) {
        let between = self.new_block(true);
        self.link(&[Graph::Wave], self.block, between);
        self.enter_from(&[Graph::Wave], between);
    }

    fn divergent_if(&mut self) {
        let banks = self.phi_banks(&[Bank::Vector]);
        let mut second = (self.block, self.phi_operands(&banks));
        let top = self.fork();
        self.pass_wave_only();
        self.link(&[Graph::Lanes], top, self.block);
        let first = self.arm(&banks);
        if self.below(2) == 0 {
            self.pass_wave_only();
            self.link(&[Graph::Lanes], top, self.block);
            second = self.arm(&banks);
        }
        self.pass_wave_only();
        self.link(&[Graph::Lanes], first.0, self.block);
        self.link(&[Graph::Lanes], second.0, self.block);
        self.phis(&banks, &first.1, &second.1);
    }

    fn a_loop(&mut self) {
        let banks = self.phi_banks(&[Bank::Scalar, Bank::Vector]);
        let initial = self.phi_operands(&banks);
        self.enter_from(&Graph::BOTH, self.block);
        let header = self.block;
        self.phis(&banks, &initial, &initial);

        let length = self.below(16);
        self.depth += 1;
        self.statements(length);
        self.depth -= 1;
        for (index, operand) in self.phi_operands(&banks).into_iter().enumerate() {
            let phi = self.function.blocks[header].insts[index];
            self.function.operands[phi.use_range().start + 1] = operand;
        }

        if self.below(2) == 0 {
            let bottom = self.branch();
            self.enter_from(&Graph::BOTH, bottom);
            self.link(&Graph::BOTH, self.block, header);
            self.enter_from(&Graph::BOTH, bottom);
        } else {
            let bottom = self.fork();
            self.block = self.new_block(true);
            self.link(&[Graph::Wave], bottom, self.block);
            let (test, again) = (self.branch(), self.new_block(true));
            self.link(&[Graph::Wave], test, again);
            self.link(&[Graph::Wave], again, header);
            self.link(&[Graph::Lanes], bottom, header);
            self.enter_from(&[Graph::Wave], test);
            self.link(&[Graph::Lanes], bottom, self.block);
        }
        self.function.blocks[header].loop_end = Some(self.block);
    }
}

fn joined(mut members: Vec<Operand>) -> Vec<Operand> {
    members.iter_mut().skip(1).for_each(|member| member.flags |= Flags::JOINED);
    members
}
