//! Everything in an instruction that is not an operand.

mod memory;
mod valu;

pub use self::memory::*;
pub use self::valu::*;

/// An instruction's modifiers. `None` stands for the default of whichever kind its format has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mods {
    #[default]
    None,
    /// The 16-bit immediate of SOPP and SOPK. A branch's counts dwords from the next instruction.
    Imm(u16),
    Valu(Valu),
    Sdwa(Valu, Sdwa),
    Dpp(Valu, Dpp),
    Dpp8(Valu, Dpp8),
    /// For scalar, buffer, flat, global and scratch accesses.
    Memory(Memory),
    Ds(Ds),
    Image(Image),
    Export(Export),
    Interp(Interp),
}

const _: () = assert!(size_of::<Mods>() == 8);

/// Defines the accessor and the conversion for variants that hold one value.
macro_rules! variants {
    ($($accessor:ident: $variant:ident($kind:ty)),*) => {$(
        impl Mods {
            #[inline]
            pub fn $accessor(self) -> $kind {
                if let Mods::$variant(value) = self { value } else { <$kind>::default() }
            }
        }

        impl From<$kind> for Mods {
            #[inline]
            fn from(value: $kind) -> Mods {
                Mods::$variant(value)
            }
        }
    )*};
}

variants!(imm: Imm(u16), memory: Memory(Memory), ds: Ds(Ds), image: Image(Image), export: Export(Export), interp: Interp(Interp));

impl Mods {
    #[inline]
    pub fn valu(self) -> Valu {
        match self {
            Mods::Valu(valu) | Mods::Sdwa(valu, _) | Mods::Dpp(valu, _) | Mods::Dpp8(valu, _) => {
                valu
            }
            Mods::Interp(interp) => interp.valu,
            _ => Valu::NONE,
        }
    }

    /// Replaces the VALU modifiers and keeps any SDWA, DPP or interpolation control.
    #[inline]
    #[must_use]
    pub fn with_valu(self, valu: Valu) -> Mods {
        match self {
            Mods::Sdwa(_, sdwa) => Mods::Sdwa(valu, sdwa),
            Mods::Dpp(_, dpp) => Mods::Dpp(valu, dpp),
            Mods::Dpp8(_, dpp) => Mods::Dpp8(valu, dpp),
            Mods::Interp(interp) => Mods::Interp(Interp { valu, ..interp }),
            _ => valu.into(),
        }
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        matches!(self, Mods::None)
    }

    #[inline]
    pub fn is_dpp(self) -> bool {
        matches!(self, Mods::Dpp(..) | Mods::Dpp8(..))
    }
}

impl From<Valu> for Mods {
    #[inline]
    fn from(valu: Valu) -> Mods {
        if valu == Valu::NONE { Mods::None } else { Mods::Valu(valu) }
    }
}
