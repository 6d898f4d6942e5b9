//! Works out what each byte of a value is used as, so that an input can be invented to suit.

use rgcn_frontend::cfg::Cfg;
use rgcn_frontend::{
    AddressSpace, BinaryOp, CastOp, EntityRef, Function, Intrinsic, Op, Types, Value,
};

use super::analysis::instructions;
use super::shape::{Leaf, Shapes};
use crate::model::float::Format;

/// Where a byte has several uses, the latest in this list counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    #[default]
    Data,
    /// Fields or flags that steer something.
    Fields,
    /// It bounds a loop, decides a branch or goes into an address.
    Count,
    Half,
    Brain,
    Single,
    DoubleLow,
    DoubleHigh,
    /// A word of an image descriptor or a sampler, or the last of a buffer descriptor.
    Opaque,
    LdsAddress,
    AddressLow,
    AddressHigh,
    BufferStride,
    BufferRecords,
}

/// Longer values have no roles beyond this.
const MAX_BYTES: usize = 256;

pub struct Roles {
    starts: Vec<usize>,
    roles: Vec<Role>,
    /// Whether each value is made of integers wider than a dword.
    is_wide: Vec<bool>,
    /// For each value, the constants that it is compared with.
    compared: Vec<Vec<u32>>,
    /// The role of what is read back from LDS or private memory.
    stored: Role,
    /// All the constants that integers are compared with.
    pub constants: Vec<u32>,
}

fn role_of(leaf: &Leaf, byte: usize) -> Role {
    let (is_low, dword) = (byte < 4, (leaf.offset as usize / 8 + byte) / 4);
    match (leaf.format, leaf.space) {
        (Some(Format::Half), _) => Role::Half,
        (Some(Format::Brain), _) => Role::Brain,
        (Some(Format::Single), _) => Role::Single,
        (Some(Format::Double), _) => [Role::DoubleHigh, Role::DoubleLow][usize::from(is_low)],
        (_, Some(AddressSpace::LOCAL | AddressSpace::REGION | AddressSpace::PRIVATE)) => {
            Role::LdsAddress
        }
        (_, Some(AddressSpace::BUFFER_RESOURCE)) => BUFFER[dword % 4],
        (_, Some(AddressSpace::BUFFER_FAT)) => {
            dword.checked_sub(1).map_or(Role::LdsAddress, |dword| BUFFER[dword % 4])
        }
        (_, Some(_)) => [Role::AddressHigh, Role::AddressLow][usize::from(is_low)],
        _ => Role::Data,
    }
}

const BUFFER: [Role; 4] = [Role::AddressLow, Role::BufferStride, Role::BufferRecords, Role::Opaque];

impl Roles {
    pub fn new(function: &Function, cfg: &Cfg, types: &Types, shapes: &Shapes) -> Roles {
        let count = function.value_count();
        let is_wide = (0..count)
            .map(|index| types.scalar_bits(function.ty(Value::new(index))) > 32)
            .collect();
        let mut roles = Roles {
            is_wide,
            starts: vec![0],
            stored: Role::Data,
            roles: Vec::new(),
            compared: vec![Vec::new(); count],
            constants: Vec::new(),
        };
        for value in (0..count).map(Value::new) {
            let is_input = !function[value].op.is_constant();
            let (start, size) = (
                roles.roles.len(),
                if is_input { types.store_size(function.ty(value)) as usize } else { 0 },
            );
            roles.roles.resize(start + size.min(MAX_BYTES), Role::Data);
            roles.starts.push(roles.roles.len());
        }
        // Front ends load floats and use their bits as integers, so a float's type alone says little.
        let typed = |roles: &mut Roles, value: Value, floats: bool| {
            for leaf in
                shapes.of(function.ty(value)).iter().filter(|leaf| floats || leaf.format.is_none())
            {
                roles.raise(value, leaf.offset as usize / 8, leaf.bytes() as usize, |byte| {
                    role_of(leaf, byte)
                });
            }
        };
        for value in instructions(function, cfg) {
            let only_moves = matches!(
                function[value].op,
                Op::Cast(CastOp::Bitcast)
                    | Op::Phi
                    | Op::Select
                    | Op::ExtractElement
                    | Op::InsertElement
                    | Op::Shuffle
                    | Op::Store(_)
            );
            function
                .operands(value)
                .iter()
                .for_each(|&operand| typed(&mut roles, operand, !only_moves));
        }
        // The later passes carry roles round loops and through LDS.
        for _ in 0..3 {
            instructions(function, cfg).rev().for_each(|value| roles.visit(function, types, value));
        }
        for value in (0..count).map(Value::new) {
            if roles.bytes(value).iter().all(|&role| role == Role::Data) {
                typed(&mut roles, value, true);
            }
        }
        roles.constants.sort_unstable();
        roles.constants.dedup();
        roles
    }

    fn bytes(&self, value: Value) -> &[Role] {
        &self.roles[self.starts[value.index()]..self.starts[value.index() + 1]]
    }

    /// The role of the dword that holds byte `byte` of a value.
    pub fn role(&self, value: Value, byte: usize) -> Role {
        self.bytes(value).iter().skip(byte & !3).take(4).copied().max().unwrap_or_default()
    }

    pub fn is_wide(&self, value: Value) -> bool {
        self.is_wide[value.index()]
    }

    pub fn compared(&self, value: Value) -> &[u32] {
        &self.compared[value.index()]
    }

    fn raise(&mut self, value: Value, first: usize, count: usize, role: impl Fn(usize) -> Role) {
        let bytes = &mut self.roles[self.starts[value.index()]..self.starts[value.index() + 1]];
        bytes
            .iter_mut()
            .skip(first)
            .take(count)
            .enumerate()
            .for_each(|(index, old)| *old = role(index).max(*old));
    }

    fn raise_all(&mut self, value: Value, role: Role) {
        self.raise(value, 0, MAX_BYTES, |_| role);
    }

    /// The bytes of `operand` from `to` on are those of `result` from `from` on.
    fn copy(&mut self, result: Value, from: usize, operand: Value, to: usize, count: usize) {
        let source = self.starts[result.index()] + from..self.starts[result.index() + 1];
        let target = self.starts[operand.index()] + to..self.starts[operand.index() + 1];
        for (source, target) in source.zip(target).take(count) {
            self.roles[target] = self.roles[target].max(self.roles[source]);
        }
        let constants = self.compared[result.index()].clone();
        self.note_constants(operand, constants);
    }

    fn note_constants(&mut self, value: Value, constants: impl IntoIterator<Item = u32>) {
        let known = &mut self.compared[value.index()];
        for constant in constants {
            if known.len() < 32 && !known.contains(&constant) {
                known.push(constant);
            }
        }
    }

    fn visit(&mut self, function: &Function, types: &Types, value: Value) {
        use Intrinsic::*;
        let operands = function.operands(value);
        let constant = |index: usize| function.constant(operands[index]).map(|bits| bits as usize);
        let element = types.scalar_bits(function.ty(value)) as usize / 8;
        let steering = self
            .bytes(value)
            .iter()
            .copied()
            .filter(|&role| role <= Role::Count)
            .max()
            .unwrap_or_default();
        let is_address = self.role(value, 0) >= Role::Opaque;

        match function[value].op {
            Op::Cast(
                CastOp::Bitcast
                | CastOp::Trunc
                | CastOp::ZExt
                | CastOp::SExt
                | CastOp::PtrToInt
                | CastOp::IntToPtr,
            )
            | Op::Phi
            | Op::Freeze
            | Op::Asm(_) => {
                operands.iter().for_each(|&operand| self.copy(value, 0, operand, 0, MAX_BYTES))
            }
            Op::Intrinsic(ReadFirstLane | ReadLane | Wqm | StrictWwm) | Op::ExtractValue => {
                self.copy(value, 0, operands[0], 0, MAX_BYTES)
            }
            Op::Select => {
                operands[1..]
                    .iter()
                    .for_each(|&operand| self.copy(value, 0, operand, 0, MAX_BYTES));
                self.raise_all(operands[0], steering);
            }
            Op::ExtractElement => match constant(1) {
                Some(index) => {
                    self.copy(value, 0, operands[0], index.min(MAX_BYTES) * element, element)
                }
                None => self.raise_all(operands[1], Role::Count),
            },
            Op::InsertElement => {
                let start = constant(2).unwrap_or(0).min(MAX_BYTES) * element;
                self.copy(value, 0, operands[0], 0, start);
                self.copy(value, start, operands[1], 0, element);
                self.copy(value, start + element, operands[0], start + element, MAX_BYTES);
                self.raise_all(operands[2], Role::Count);
            }
            Op::Shuffle => {
                let length = types.lanes(function.ty(operands[0])) as usize;
                for (index, source) in function.shuffle_mask(value).enumerate() {
                    let Some(source) = source.map(|source| source as usize) else { continue };
                    self.copy(
                        value,
                        index * element,
                        operands[source / length],
                        source % length * element,
                        element,
                    );
                }
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Or | BinaryOp::And) if is_address => {
                self.copy(value, 0, operands[0], 0, MAX_BYTES);
                self.raise_all(operands[1], Role::Count);
            }
            Op::Binary(BinaryOp::LShr)
                if constant(1).is_some_and(|shift| shift % 8 == 0)
                    && self.role(value, 0) > Role::Count =>
            {
                self.copy(
                    value,
                    0,
                    operands[0],
                    constant(1).unwrap_or(0).min(MAX_BYTES) / 8,
                    MAX_BYTES,
                );
            }
            Op::Binary(BinaryOp::And) if constant(1).is_some_and(|bits| bits < 1 << 30) => {
                self.raise_all(operands[0], steering.min(Role::Fields))
            }
            Op::Intrinsic(UBfe | SBfe) => self.raise_all(operands[0], steering.min(Role::Fields)),
            Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => {
                self.raise_all(operands[0], steering);
                self.raise_all(operands[1], Role::Count);
            }
            Op::ICmp(_) | Op::FCmp(_) | Op::Switch => {
                let constants: Vec<u32> = operands
                    .iter()
                    .filter_map(|&operand| function.constant(operand))
                    .map(|bits| bits as u32)
                    .collect();
                if !matches!(function[value].op, Op::FCmp(_)) {
                    self.constants.extend(&constants);
                }
                self.note_constants(operands[0], constants);
                operands.iter().for_each(|&operand| self.raise_all(operand, Role::Count));
            }
            Op::Buffer(buffer) => self.visit_buffer(&operands[buffer.operands().resource..]),
            Op::Intrinsic(SBufferLoad) => self.visit_buffer(operands),
            Op::Image(image) => {
                let at = image.operands();
                at.sampler
                    .into_iter()
                    .chain([at.resource])
                    .for_each(|index| self.raise_all(operands[index], Role::Opaque));
            }
            Op::Gep
            | Op::Branch
            | Op::Alloca { .. }
            | Op::Call(_)
            | Op::Cast(CastOp::UiToFp | CastOp::SiToFp) => {
                operands.iter().for_each(|&operand| self.raise_all(operand, Role::Count));
            }
            Op::Intrinsic(MemCpy | MemMove | MemSet | Ldexp | PowI) => {
                operands.iter().for_each(|&operand| self.raise_all(operand, Role::Count))
            }
            Op::Load(_) | Op::Store(_)
                if !matches!(
                    types.address_space(function.ty(operands[0])),
                    Some(AddressSpace::LOCAL | AddressSpace::PRIVATE)
                ) => {}
            Op::Load(_) => {
                self.stored = self.stored.max(
                    Some(self.role(value, 0))
                        .filter(|&role| role <= Role::Single)
                        .unwrap_or_default(),
                )
            }
            Op::Store(_) => self.raise_all(operands[1], self.stored),
            _ => operands.iter().for_each(|&operand| self.raise_all(operand, steering)),
        }
    }

    /// A descriptor, then the parts of an address.
    fn visit_buffer(&mut self, operands: &[Value]) {
        self.raise(operands[0], 0, 16, |byte| BUFFER[byte / 4]);
        operands[1..].iter().for_each(|&operand| self.raise_all(operand, Role::Count));
    }
}
