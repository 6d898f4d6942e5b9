//! The modifiers of an instruction, as the numbers that LLVM lists among its operands.

use rgcn_isa::{Cache, Dim, Dpp8, DppFlags, Format, ImageFlags, Mods, Omod, Op, Select, Unused};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    /// One that rgcn has no use for, or keeps elsewhere.
    Zero,
    Immediate,
    /// Negation, absolute value and choice of half for a source.
    Signs(usize),
    Clamp,
    Omod,
    Offset,
    Cache,
    BufferFormat,
    DsOffset,
    DsPairOffset(usize),
    Gds,
    Dmask,
    Dim,
    Layered,
    Image(ImageFlags),
    ExportTarget,
    ValidMask,
    Compressed,
    Enable,
    Attribute,
    Channel,
    Parameter,
    /// The bits of `Interp::wait` under this mask.
    Wait(u8),
    DppControl,
    /// The four bits of `Dpp::masks` from this one.
    DppMask(u8),
    Dpp(DppFlags),
    Dpp8Lanes,
    Dpp8FetchInactive,
    SdwaResult,
    SdwaUnused,
    SdwaSource(usize),
}

/// A value that can be read from a number and written as one.
trait Numeric: Copy {
    fn to_number(self) -> i64;
    fn from_number(number: i64) -> Self;
}

macro_rules! numeric {
    ($($ty:ty: $number:ident => $from:expr;)*) => {$(
        impl Numeric for $ty {
            fn to_number(self) -> i64 {
                self as i64
            }

            fn from_number($number: i64) -> Self {
                $from
            }
        }
    )*};
}

numeric! {
    u8: number => number as u8;
    u16: number => number as u16;
    u32: number => number as u32;
    i32: number => number as i32;
    bool: number => number != 0;
    Omod: number => Omod::from_bits(number as u32);
    Dim: number => Dim::ALL[number as usize % Dim::ALL.len()];
    Select: number => Select::ALL[number as usize % Select::ALL.len()];
    Unused: number => [Unused::Pad, Unused::SignExtend, Unused::Preserve][number as usize % 3];
}

/// Reads a modifier and, if there is a new value, writes it, so that each is located only once.
#[derive(Clone, Copy)]
struct Access(Option<i64>);

impl Access {
    fn field<T: Numeric>(self, field: &mut T) -> i64 {
        *field = self.0.map_or(*field, T::from_number);
        field.to_number()
    }

    fn bits(self, field: &mut u8, mask: u8) -> i64 {
        let shift = mask.trailing_zeros();
        let is_flag = mask.is_power_of_two();
        if let Some(new) = self.0 {
            *field = *field & !mask
                | (if is_flag { u8::from(new != 0) } else { new as u8 }) << shift & mask;
        }
        ((*field & mask) >> shift).into()
    }

    /// For a value that has to be taken out and put back.
    fn through<T>(
        self,
        mut value: T,
        read: impl FnOnce(&mut T) -> i64,
        put_back: impl FnOnce(T),
    ) -> i64 {
        let number = read(&mut value);
        put_back(value);
        number
    }
}

impl Modifier {
    pub fn get(self, op: Op, mut mods: Mods) -> i64 {
        self.access(op, &mut mods, Access(None))
    }

    pub fn set(self, op: Op, mods: &mut Mods, number: i64) {
        self.access(op, mods, Access(Some(number)));
    }

    fn access(self, op: Op, mods: &mut Mods, at: Access) -> i64 {
        use Modifier as M;
        match self {
            M::Zero => 0,
            M::Immediate => {
                at.through(mods.imm(), |imm| at.field(imm), |imm| *mods = Mods::Imm(imm))
            }
            M::Signs(_) | M::Clamp | M::Omod => self.access_valu(op, mods, at),
            M::Cache if op.format() != Format::Image => self.access_memory(mods, at),
            M::Offset | M::BufferFormat => self.access_memory(mods, at),
            M::DsOffset | M::DsPairOffset(_) | M::Gds => self.access_ds(mods, at),
            M::Cache | M::Dmask | M::Dim | M::Layered | M::Image(_) => self.access_image(mods, at),
            M::ExportTarget | M::ValidMask | M::Compressed | M::Enable => {
                self.access_export(mods, at)
            }
            M::Attribute | M::Channel | M::Parameter | M::Wait(_) => self.access_interp(mods, at),
            _ => self.access_extension(mods, at),
        }
    }

    fn access_valu(self, op: Op, mods: &mut Mods, at: Access) -> i64 {
        let mut valu = mods.valu();
        let number = match self {
            Self::Clamp => at.through(
                valu.clamp(),
                |clamp| at.field(clamp),
                |clamp| valu = valu.with_clamp(clamp),
            ),
            Self::Signs(index) => {
                // The top bit is `op_sel_hi` on a packed operation; on source 0 of another, the result's half.
                let is_packed = op.format() == Format::Vop3p;
                let mut masks = [valu.neg(), valu.abs(), valu.op_sel(), valu.op_sel_hi()];
                let top =
                    if is_packed { Some((3, 1 << index)) } else { (index == 0).then_some((2, 8)) };
                let places = (0..3).map(|mask| (mask, 1 << index)).chain(top).enumerate();
                let number = places
                    .map(|(bit, (which, mask))| {
                        Access(at.0.map(|new| new >> bit & 1)).bits(&mut masks[which], mask) << bit
                    })
                    .sum();
                valu = valu
                    .with_neg(masks[0])
                    .with_abs(masks[1])
                    .with_op_sel(masks[2])
                    .with_op_sel_hi(masks[3]);
                number
            }
            _ => at.through(valu.omod(), |omod| at.field(omod), |omod| valu = valu.with_omod(omod)),
        };
        *mods = mods.with_valu(valu);
        number
    }

    fn access_memory(self, mods: &mut Mods, at: Access) -> i64 {
        let read = |memory: &mut rgcn_isa::Memory| match self {
            Self::Offset => at.field(&mut memory.offset),
            Self::BufferFormat => at.field(&mut memory.format),
            _ => cache(&mut memory.cache, at),
        };
        at.through(mods.memory(), read, |memory| *mods = memory.into())
    }

    fn access_ds(self, mods: &mut Mods, at: Access) -> i64 {
        let read = |ds: &mut rgcn_isa::Ds| match self {
            Self::Gds => at.field(&mut ds.gds),
            Self::DsPairOffset(index) => at.through(
                ds.offsets(),
                |pair| at.field(&mut pair[index]),
                |pair| ds.offset = u16::from_le_bytes(pair),
            ),
            _ => at.field(&mut ds.offset),
        };
        at.through(mods.ds(), read, |ds| *mods = ds.into())
    }

    fn access_image(self, mods: &mut Mods, at: Access) -> i64 {
        let read = |image: &mut rgcn_isa::Image| match self {
            Self::Dmask => at.field(&mut image.dmask),
            Self::Dim => at.field(&mut image.dim),
            Self::Layered => at.through(
                image.dim.is_layered(),
                |da| at.field(da),
                |da| image.dim = if da { Dim::D1Array } else { Dim::D1 },
            ),
            Self::Image(flag) => at.through(
                image.flags.contains(flag),
                |on| at.field(on),
                |on| image.flags.set(flag, on),
            ),
            _ => cache(&mut image.cache, at),
        };
        at.through(mods.image(), read, |image| *mods = image.into())
    }

    fn access_export(self, mods: &mut Mods, at: Access) -> i64 {
        let read = |export: &mut rgcn_isa::Export| match self {
            Self::ExportTarget => at.field(&mut export.target),
            Self::ValidMask => at.field(&mut export.valid_mask),
            Self::Compressed => at.field(&mut export.compressed),
            _ => at.field(&mut export.enable),
        };
        at.through(mods.export(), read, |export| *mods = export.into())
    }

    fn access_interp(self, mods: &mut Mods, at: Access) -> i64 {
        let read = |interp: &mut rgcn_isa::Interp| match self {
            Self::Attribute => at.field(&mut interp.attribute),
            Self::Channel => at.field(&mut interp.channel),
            Self::Wait(mask) => at.bits(&mut interp.wait, mask),
            _ => at.field(&mut interp.parameter),
        };
        at.through(rgcn_isa::Interp { valu: mods.valu(), ..mods.interp() }, read, |interp| {
            *mods = interp.into()
        })
    }

    fn access_extension(self, mods: &mut Mods, at: Access) -> i64 {
        match (self, mods) {
            (Self::DppControl, Mods::Dpp(_, dpp)) => at.field(&mut dpp.control),
            (Self::DppMask(shift), Mods::Dpp(_, dpp)) => at.bits(&mut dpp.masks, 15 << shift),
            (Self::Dpp(flag), Mods::Dpp(_, dpp)) => at.through(
                dpp.flags.contains(flag),
                |on| at.field(on),
                |on| dpp.flags.set(flag, on),
            ),
            (Self::Dpp8Lanes, Mods::Dpp8(_, dpp)) => at.through(
                dpp.lanes(),
                |lanes| at.field(lanes),
                |lanes| *dpp = Dpp8::new(lanes, dpp.fetch_inactive),
            ),
            (Self::Dpp8FetchInactive, Mods::Dpp8(_, dpp)) => at.field(&mut dpp.fetch_inactive),
            (Self::SdwaResult, Mods::Sdwa(_, sdwa)) => at.field(&mut sdwa.dst),
            (Self::SdwaUnused, Mods::Sdwa(_, sdwa)) => at.field(&mut sdwa.unused),
            (Self::SdwaSource(index), Mods::Sdwa(_, sdwa)) => at.field(&mut sdwa.src[index]),
            _ => 0,
        }
    }
}

fn cache(cache: &mut Cache, at: Access) -> i64 {
    at.through(cache.bits(), |bits| at.field(bits), |bits| *cache = Cache::from_bits_truncate(bits))
}
