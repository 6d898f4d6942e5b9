//! A function: its values, and the blocks that put its instructions in order.

use std::ops::{Index, IndexMut, Range};

use bitflags::bitflags;
use cranelift_entity::entity_impl;

use crate::{Attributes, Flags, Inst, Linkage, Location, Op, Symbol, Type, Types, Visibility};

/// An argument, a constant or an instruction. The indices are dense but in no useful order,
/// except that the arguments come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// A basic block. As read, blocks are numbered in source order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "bb");

impl Block {
    /// The first block, which has no predecessor.
    pub const ENTRY: Self = Self(0);
}

/// The name of a block or a parameter: see [`Function::text`]. The default is no name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Name {
    start: u32,
    end: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum CallConv {
    /// Also `fastcc` and `coldcc`.
    #[default]
    C,
    Gfx,
    Kernel,
    Vertex,
    Local,
    Hull,
    Export,
    Geometry,
    Pixel,
    Compute,
    Chain,
    ChainPreserve,
}

impl CallConv {
    /// A graphics or compute shader stage.
    pub fn is_shader(self) -> bool {
        use CallConv::*;
        matches!(self, Vertex | Local | Hull | Export | Geometry | Pixel | Compute)
    }

    /// Started by the hardware and not by a call.
    pub fn is_entry(self) -> bool {
        self == Self::Kernel || self.is_shader()
    }
}

bitflags! {
    /// The attributes of a parameter or of a result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ParamFlags: u16 {
        const INREG = 1 << 0;
        const NOALIAS = 1 << 1;
        /// `readonly` or `readnone`.
        const NO_WRITES = 1 << 2;
        /// `writeonly` or `readnone`.
        const NO_READS = 1 << 3;
        const ZEROEXT = 1 << 4;
        const SIGNEXT = 1 << 5;
        const BYREF = 1 << 6;
        const BYVAL = 1 << 7;
        const SRET = 1 << 8;
        const NONNULL = 1 << 9;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub ty: Type,
    pub name: Name,
    pub flags: ParamFlags,
    /// The alignment in bytes of what a pointer points to.
    pub align: Option<u32>,
    pub dereferenceable: u64,
    /// The type given with `byref`, `byval` or `sret`.
    pub pointee: Option<Type>,
}

impl Param {
    pub fn new(ty: Type) -> Self {
        let (name, flags) = Default::default();
        Self { ty, name, flags, align: None, dereferenceable: 0, pointee: None }
    }

    pub fn is_inreg(&self) -> bool {
        self.flags.contains(ParamFlags::INREG)
    }
}

/// An address: `base + offset + index * stride + ...`. Each index is sign-extended or truncated
/// to the pointer's index width. If the result is a vector, scalar operands serve every lane.
#[derive(Clone, Copy, Debug)]
pub struct Gep<'a> {
    pub base: Value,
    pub offset: i64,
    pub indices: &'a [Value],
    pub strides: &'a [u64],
}

impl Gep<'_> {
    /// Each index with its stride in bytes.
    pub fn terms(&self) -> impl Iterator<Item = (Value, u64)> + '_ {
        self.indices.iter().copied().zip(self.strides.iter().copied())
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockData {
    pub(crate) name: Name,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

/// A definition, or a declaration if it has no blocks. `function[value]` gives an [`Inst`].
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub location: Location,
    pub call_conv: CallConv,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// The alignment of the code in bytes, if it is given.
    pub align: Option<u32>,
    pub params: Vec<Param>,
    pub return_type: Type,
    pub return_flags: ParamFlags,
    pub is_variadic: bool,
    pub attributes: Attributes,
    pub(crate) values: Vec<Inst>,
    pub(crate) blocks: Vec<BlockData>,
    /// The instructions of each block, as a range. An edit leaves the old range behind.
    pub(crate) layout: Vec<Value>,
    pub(crate) operands: Vec<Value>,
    pub(crate) targets: Vec<Block>,
    pub(crate) words: Vec<u64>,
    /// Sorted by value.
    pub(crate) ranges: Vec<(Value, Range<u64>)>,
    pub(crate) names: String,
}

impl Default for Function {
    fn default() -> Self {
        Self {
            name: String::new(),
            location: Location::NONE,
            call_conv: CallConv::C,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            align: None,
            params: Vec::new(),
            return_type: Type::VOID,
            return_flags: ParamFlags::empty(),
            is_variadic: false,
            attributes: Attributes::default(),
            values: Vec::new(),
            blocks: Vec::new(),
            layout: Vec::new(),
            operands: Vec::new(),
            targets: Vec::new(),
            words: Vec::new(),
            ranges: Vec::new(),
            names: String::new(),
        }
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value.0 as usize]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value.0 as usize]
    }
}

/// Reading.
impl Function {
    /// How much a lane has for the allocas whose number or size is not known.
    pub const DYNAMIC_STACK_BYTES: u64 = 4096;

    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Whether only the module itself can call it, so that nothing is left of it once it is inlined.
    pub fn is_helper(&self) -> bool {
        // clang puts the body of an OpenCL kernel in such a function, for other kernels to call.
        let is_kernel_body = self.name.starts_with("__clang_ocl_kern_imp_");
        let is_private = matches!(self.linkage, Linkage::Internal | Linkage::LinkOnce);
        !self.call_conv.is_entry() && (is_private || is_kernel_body)
    }

    /// The length of a table that is indexed by value.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// The length of a table that is indexed by block.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Every value, in use or not.
    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.values.len() as u32).map(Value)
    }

    /// The definition of every value, in use or not.
    pub fn definitions(&self) -> &[Inst] {
        &self.values
    }

    /// Every block, reachable or not.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    #[inline]
    pub fn argument(&self, index: usize) -> Value {
        Value(index as u32)
    }

    pub fn text(&self, name: Name) -> &str {
        &self.names[name.start as usize..name.end as usize]
    }

    /// Empty for a numbered block.
    pub fn block_name(&self, block: Block) -> &str {
        self.text(self.blocks[block.0 as usize].name)
    }

    /// The instructions of a block: its phis first, its terminator last.
    #[inline]
    pub fn insts(&self, block: Block) -> &[Value] {
        let data = &self.blocks[block.0 as usize];
        &self.layout[data.start as usize..data.end as usize]
    }

    #[inline]
    pub fn phis(&self, block: Block) -> &[Value] {
        let insts = self.insts(block);
        &insts[..insts.iter().take_while(|&&inst| matches!(self[inst].op, Op::Phi)).count()]
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        self.layout[self.blocks[block.0 as usize].end as usize - 1]
    }

    /// The targets of a block's terminator, in its order and with any repeats.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.targets[self.target_range(self.terminator(block))]
    }

    #[inline]
    pub(crate) fn target_range(&self, value: Value) -> Range<usize> {
        let inst = &self[value];
        let count = match inst.op {
            Op::Jump => 1,
            Op::Branch => 2,
            Op::Switch | Op::Phi => inst.operand_count as usize,
            _ => return 0..0,
        };
        inst.extra as usize..inst.extra as usize + count
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        let inst = &self[value];
        &self.operands[inst.first_operand as usize..][..inst.operand_count as usize]
    }

    /// The predecessor that goes with each operand of a phi.
    #[inline]
    pub fn phi_blocks(&self, phi: Value) -> &[Block] {
        &self.targets[self.target_range(phi)]
    }

    pub fn phi_inputs(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> + '_ {
        self.phi_blocks(phi).iter().copied().zip(self.operands(phi).iter().copied())
    }

    /// What a phi takes when control comes from `predecessor`.
    pub fn phi_input(&self, phi: Value, predecessor: Block) -> Option<Value> {
        self.phi_inputs(phi).find(|input| input.0 == predecessor).map(|input| input.1)
    }

    /// The words of a constant, an address, a GEP, a shuffle, a member access or an alloca.
    #[inline]
    pub fn words(&self, value: Value) -> &[u64] {
        let start = self[value].extra as usize;
        &self.words[start + 1..][..self.words[start] as usize]
    }

    /// The bits of an [`Op::Const`], zero-extended; of a wider one, the low 64.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        let inst = &self[value];
        matches!(inst.op, Op::Const).then(|| self.words[inst.extra as usize + 1])
    }

    /// The value of an integer constant of at most 64 bits, sign-extended.
    pub fn signed_constant(&self, value: Value, types: &Types) -> Option<i64> {
        let bits = self.constant(value)?;
        let unused = 64u32.checked_sub(types.bits(self.ty(value)))?;
        Some((bits << unused) as i64 >> unused)
    }

    /// All the bits of an [`Op::Const`], lowest word first. Words that are missing are zero.
    pub fn constant_words(&self, constant: Value) -> &[u64] {
        self.words(constant)
    }

    /// An operand that the intrinsic's signature requires to be a constant.
    #[inline]
    pub fn immediate(&self, inst: Value, operand: usize) -> u64 {
        self.constant(self.operands(inst)[operand]).expect("an immediate operand is a constant")
    }

    pub fn symbol_offset(&self, address: Value) -> i64 {
        self.words(address)[0] as i64
    }

    #[inline]
    pub fn gep(&self, gep: Value) -> Gep<'_> {
        let (operands, words) = (self.operands(gep), self.words(gep));
        let offset = words[0] as i64;
        Gep { base: operands[0], offset, indices: &operands[1..], strides: &words[1..] }
    }

    /// For each lane of the result, a lane of the two operands laid end to end; `None` is poison.
    pub fn shuffle_mask(&self, shuffle: Value) -> impl Iterator<Item = Option<u32>> + '_ {
        self.words(shuffle).iter().map(|&lane| u32::try_from(lane).ok())
    }

    /// The indices of an `extractvalue` or an `insertvalue`, outermost first.
    pub fn member_path(&self, inst: Value) -> &[u64] {
        self.words(inst)
    }

    /// The size in bytes of one element of an alloca.
    pub fn alloca_size(&self, alloca: Value) -> u64 {
        self.words(alloca)[0]
    }

    /// The alignments in bytes of the destination and the source of `memcpy` and its kin.
    pub fn copy_alignments(&self, inst: Value) -> [u64; 2] {
        let words = self.words(inst);
        [words[0], words[1]]
    }

    /// The unsigned values that a load or a call promises to give.
    pub fn range(&self, value: Value) -> Option<Range<u64>> {
        if !self[value].flags.contains(Flags::HAS_RANGE) {
            return None;
        }
        let index = self.ranges.binary_search_by_key(&value, |entry| entry.0).ok()?;
        Some(self.ranges[index].1.clone())
    }
}

/// Editing. Nothing here checks types, and a new instruction is in no block until it is put there.
impl Function {
    /// An empty function that takes over the buffers of this one.
    pub(crate) fn recycle(self) -> Self {
        fn emptied<T>(mut list: Vec<T>) -> Vec<T> {
            list.clear();
            list
        }
        Self {
            params: emptied(self.params),
            values: emptied(self.values),
            blocks: emptied(self.blocks),
            layout: emptied(self.layout),
            operands: emptied(self.operands),
            targets: emptied(self.targets),
            words: emptied(self.words),
            names: String::from_utf8(emptied(self.names.into_bytes())).unwrap_or_default(),
            ..Self::default()
        }
    }

    pub fn add_name(&mut self, text: &str) -> Name {
        let start = self.names.len() as u32;
        self.names.push_str(text);
        Name { start, end: self.names.len() as u32 }
    }

    /// Adds a parameter. This must come before any other value is added.
    pub fn add_param(&mut self, param: Param) -> Value {
        self.params.push(param);
        self.add(Op::Argument(self.params.len() as u32 - 1), param.ty, &[], self.location)
    }

    pub fn add_block(&mut self, name: &str) -> Block {
        let name = self.add_name(name);
        let end = self.layout.len() as u32;
        self.blocks.push(BlockData { name, start: end, end });
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn set_insts(&mut self, block: Block, insts: &[Value]) {
        let data = &mut self.blocks[block.0 as usize];
        if insts.len() > (data.end - data.start) as usize {
            data.start = self.layout.len() as u32;
            self.layout.extend_from_slice(insts);
        } else {
            self.layout[data.start as usize..][..insts.len()].copy_from_slice(insts);
        }
        data.end = data.start + insts.len() as u32;
    }

    /// Takes the last instruction out of a block.
    pub fn pop(&mut self, block: Block) -> Value {
        let last = self.terminator(block);
        self.blocks[block.0 as usize].end -= 1;
        last
    }

    /// Puts an instruction at the end of a block.
    #[inline(always)]
    pub fn append(&mut self, block: Block, inst: Value) {
        #[cold]
        fn move_to_end(data: &mut BlockData, layout: &mut Vec<Value>) {
            let start = std::mem::replace(&mut data.start, layout.len() as u32);
            layout.extend_from_within(start as usize..data.end as usize);
        }
        let data = &mut self.blocks[block.0 as usize];
        if data.end as usize != self.layout.len() {
            move_to_end(data, &mut self.layout);
        }
        self.layout.push(inst);
        data.end = self.layout.len() as u32;
    }

    #[inline(always)]
    pub fn add(&mut self, op: Op, ty: Type, operands: &[Value], location: Location) -> Value {
        let first = self.operands.len();
        self.operands.extend_from_slice(operands);
        self.add_pooled(op, ty, Flags::empty(), first, location)
    }

    /// Adds a value whose operands are those in the pool from `first` on.
    #[inline(always)]
    pub(crate) fn add_pooled(
        &mut self,
        op: Op,
        ty: Type,
        flags: Flags,
        first: usize,
        location: Location,
    ) -> Value {
        let (first_operand, operand_count) = (first as u32, (self.operands.len() - first) as u32);
        self.values.push(Inst { op, ty, flags, location, first_operand, operand_count, extra: 0 });
        Value(self.values.len() as u32 - 1)
    }

    /// Adds a copy of a value, with operands and targets of its own.
    pub fn duplicate(&mut self, value: Value) -> Value {
        let (mut inst, targets) = (self[value], self.target_range(value));
        let first = std::mem::replace(&mut inst.first_operand, self.operands.len() as u32);
        self.operands.extend_from_within(first as usize..(first + inst.operand_count) as usize);
        if inst.op.has_targets() {
            inst.extra = self.targets.len() as u32;
            self.targets.extend_from_within(targets);
        }
        inst.flags.remove(Flags::HAS_RANGE);
        self.values.push(inst);
        Value(self.values.len() as u32 - 1)
    }

    /// Adds the blocks of `other`, which use `arguments` in place of its own. Gives its entry.
    pub fn import(&mut self, other: &Self, arguments: &[Value]) -> Block {
        let lengths =
            [self.values.len(), self.blocks.len(), self.layout.len(), self.operands.len()];
        let [values, blocks, layout, operands] = lengths.map(|length| length as u32);
        let (targets, words) = (self.targets.len() as u32, self.words.len() as u32);
        let moved =
            |value: &Value| *arguments.get(value.0 as usize).unwrap_or(&Value(value.0 + values));
        self.values.extend(other.values.iter().map(|inst| Inst {
            op: if let Op::Argument(_) = inst.op { Op::Poison } else { inst.op },
            first_operand: inst.first_operand + operands,
            extra: inst.extra + if inst.op.has_targets() { targets } else { words },
            ..*inst
        }));
        for data in &other.blocks {
            let name = self.add_name(other.text(data.name));
            self.blocks.push(BlockData {
                name,
                start: data.start + layout,
                end: data.end + layout,
            });
        }
        self.layout.extend(other.layout.iter().map(moved));
        self.operands.extend(other.operands.iter().map(moved));
        self.targets.extend(other.targets.iter().map(|target| Block(target.0 + blocks)));
        self.words.extend_from_slice(&other.words);
        self.ranges.extend(other.ranges.iter().map(|(value, range)| (moved(value), range.clone())));
        Block(blocks)
    }

    /// Adds a scalar constant. `bits` has nothing above the width of the type.
    #[inline]
    pub fn add_constant(&mut self, ty: Type, bits: u64) -> Value {
        let value = self.add(Op::Const, ty, &[], Location::NONE);
        self.set_words(value, &[bits]);
        value
    }

    pub fn add_address(&mut self, symbol: Symbol, ty: Type, offset: i64) -> Value {
        let op = match symbol {
            Symbol::Global(id) => Op::Global(id),
            Symbol::Function(id) => Op::Function(id),
        };
        let value = self.add(op, ty, &[], Location::NONE);
        self.set_words(value, &[offset as u64]);
        value
    }

    /// Sets the bits of a constant, the offset and then the strides of a GEP, the mask of a
    /// shuffle (`u64::MAX` for poison), the path of a member access, or the size of an alloca.
    #[inline]
    pub fn set_words(&mut self, value: Value, words: &[u64]) {
        self[value].extra = self.words.len() as u32;
        self.words.push(words.len() as u64);
        self.words.extend_from_slice(words);
    }

    /// Ranges are set in the order of their values, or else sorted afterwards.
    pub(crate) fn set_range(&mut self, value: Value, range: Range<u64>) {
        self[value].flags |= Flags::HAS_RANGE;
        self.ranges.push((value, range));
    }

    /// Sets the targets of a terminator or the predecessors of a phi.
    pub fn set_targets(&mut self, value: Value, blocks: &[Block]) {
        self[value].extra = self.targets.len() as u32;
        self.targets.extend_from_slice(blocks);
    }

    pub fn targets_mut(&mut self, value: Value) -> &mut [Block] {
        let range = self.target_range(value);
        &mut self.targets[range]
    }

    pub fn set_operands(&mut self, value: Value, operands: &[Value]) {
        self[value].first_operand = self.operands.len() as u32;
        self[value].operand_count = operands.len() as u32;
        self.operands.extend_from_slice(operands);
    }

    #[inline]
    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = self[value];
        &mut self.operands[inst.first_operand as usize..][..inst.operand_count as usize]
    }
}
