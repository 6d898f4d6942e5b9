//! Flattens the initial value of a global into bytes and relocations.

use crate::{
    AddressSpace, CastOp, Function, Global, Linkage, Location, Op, Relocation, Type, Types, Value,
    Visibility,
};

impl Global {
    /// How much initialised data a module may have.
    pub const MAX_DATA_BYTES: u64 = 1 << 28;
    pub const TOO_MUCH_DATA: &str = "the module has more than 256 MiB of initialised data";

    /// A variable with no name and no initial value.
    pub fn new(types: &Types, space: AddressSpace, ty: Type) -> Self {
        Self {
            name: String::new(),
            location: Location::NONE,
            space,
            ty,
            size: types.size(ty),
            align: types.align(ty),
            is_constant: false,
            is_external: false,
            is_initialised: false,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            data: Vec::new(),
            relocations: Vec::new(),
            section: String::new(),
            fixed_address: None,
            is_alias: false,
        }
    }

    /// Writes `value`, one of the values of `constants`, at `offset` in the initial value.
    pub(crate) fn store(
        &mut self,
        types: &Types,
        constants: &Function,
        value: Value,
        offset: u64,
    ) -> Result<(), &'static str> {
        let ty = constants.ty(value);
        let operands = constants.operands(value);
        match constants[value].op {
            Op::Undef | Op::Poison | Op::Zero => Ok(()),
            Op::Const => self.store_bits(constants.constant_words(value), offset, 0),
            Op::Aggregate => (0..).zip(operands).try_for_each(|(index, &member)| {
                let field = types.member(ty, index).expect("the members were counted");
                let offset = offset.saturating_add(field.offset);
                if types.is_vector(ty) && constants[member].op == Op::Const {
                    let shift = index * u64::from(types.scalar_bits(ty)) % 8;
                    return self.store_bits(constants.constant_words(member), offset, shift);
                }
                self.store(types, constants, member, offset)
            }),
            Op::Cast(
                CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::AddrSpaceCast,
            ) if types.bits(ty) == types.bits(constants.ty(operands[0])) => {
                self.store(types, constants, operands[0], offset)
            }
            _ => {
                let symbol = constants.symbol(value).filter(|_| types.bits(ty) <= 64);
                let symbol = symbol.ok_or("this constant expression is not supported as data")?;
                let (size, addend) = (types.size(ty) as u8, constants.symbol_offset(value));
                self.relocations.push(Relocation { offset, size, symbol, addend });
                self.reach(offset.saturating_add(size.into()))
            }
        }
    }

    fn store_bits(&mut self, words: &[u64], offset: u64, shift: u64) -> Result<(), &'static str> {
        let last = words.iter().rposition(|&word| word != 0);
        let Some(last) = last else { return Ok(()) };
        let bits = 64 * last as u64 + u64::from(words[last].ilog2()) + 1;
        self.reach(offset.saturating_add((shift + bits).div_ceil(8)))?;
        for (index, &word) in words[..=last].iter().enumerate() {
            let place = &mut self.data[offset as usize + 8 * index..];
            for (byte, new) in place.iter_mut().zip(&(u128::from(word) << shift).to_le_bytes()[..9])
            {
                *byte |= new;
            }
        }
        Ok(())
    }

    fn reach(&mut self, end: u64) -> Result<(), &'static str> {
        if end > Self::MAX_DATA_BYTES {
            return Err(Self::TOO_MUCH_DATA);
        }
        self.data.resize(self.data.len().max(end as usize), 0);
        Ok(())
    }
}
