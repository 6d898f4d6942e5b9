//! The syntax of inline assembly's constraints, and of the references to them in its text.

use rgcn_mir::Location;

use crate::dag::Binding;

/// A scalar register that is not allocated.
#[derive(Clone, Copy)]
pub struct Special {
    pub name: &'static str,
    bits: u32,
}

const SPECIALS: [Special; 8] = [
    Special { name: "m0", bits: 32 },
    Special { name: "scc", bits: 1 },
    Special { name: "exec", bits: 64 },
    Special { name: "exec_lo", bits: 32 },
    Special { name: "exec_hi", bits: 32 },
    Special { name: "flat_scratch", bits: 64 },
    Special { name: "flat_scratch_lo", bits: 32 },
    Special { name: "flat_scratch_hi", bits: 32 },
];

/// What else may be clobbered without the allocator having to know.
const NOT_REGISTERS: [&str; 4] = ["memory", "cc", "dirflag", "flags"];

impl Special {
    fn named(name: &str) -> Option<Self> {
        SPECIALS.into_iter().find(|special| special.name == name)
    }

    pub fn is_writable(self) -> bool {
        self.name == "m0"
    }

    pub fn copy_to(self, register: &str) -> String {
        match self.bits {
            1 => format!("s_cselect_b32 {register}, 1, 0\n"),
            bits => format!("s_mov_b{bits} {register}, {}\n", self.name),
        }
    }

    pub fn copy_from(self, register: &str) -> String {
        format!("s_mov_b{} {}, {register}\n", self.bits, self.name)
    }
}

pub enum Constraint {
    Register(Binding),
    Special(Special),
    /// The register of the output with this number.
    Tie(usize),
    Immediate,
    Clobber(Vec<Location>),
}

impl Constraint {
    /// Of several alternatives, this takes a named register, or else the first.
    pub fn parse(code: &str) -> Option<Self> {
        let name = code.split_once('{').and_then(|(_, rest)| rest.strip_suffix('}'));
        if code.starts_with('~') {
            let name = name?;
            return Some(Self::Clobber(match named_registers(name) {
                Some((first, count)) => (0..count).map(|index| first.offset(index)).collect(),
                None if Special::named(name).is_some() || NOT_REGISTERS.contains(&name) => {
                    Vec::new()
                }
                None => return None,
            }));
        }
        let is_early = code.starts_with("=&");
        let register = |is_vector, location| {
            Self::Register(Binding { is_vector, location, is_early, is_tied: false })
        };
        if let Some(name) = name {
            let named =
                || named_registers(name).map(|(first, _)| register(first.is_vgpr(), Some(first)));
            return Special::named(name).map(Self::Special).or_else(named);
        }
        let letters = code.trim_start_matches(['=', '&', '%', '^']);
        Some(match letters.bytes().next()? {
            b'v' | b'V' => register(true, None),
            b's' | b'r' => register(false, None),
            b'i' | b'n' | b'I' | b'J' | b'A' | b'B' | b'C' | b'D' => Self::Immediate,
            _ => Self::Tie(letters.parse().ok()?),
        })
    }
}

/// The first register and the number of them in `v3`, `s[4:7]` or `vcc`.
fn named_registers(name: &str) -> Option<(Location, u16)> {
    let (file, size, numbers) = match name.split_at_checked(1)? {
        _ if name == "vcc" => return Some((Location::VCC, 2)),
        _ if name == "vcc_lo" || name == "vcc_hi" => {
            return Some((Location::VCC.offset((name == "vcc_hi").into()), 1));
        }
        // A value of 16 bits is in the low half anyway.
        ("v", numbers) => (Location::vgpr(0), 256, numbers.trim_end_matches(".l")),
        ("s", numbers) => (Location::sgpr(0), Location::VCC.0, numbers),
        _ => return None,
    };
    let numbers = numbers.trim_start_matches('[').trim_end_matches(']');
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
    (first <= last && last < size).then(|| (file.offset(first), last - first + 1))
}

/// The lines that hold more than a comment, without it.
pub fn statements(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter_map(|line| line.split(';').next()?.split("//").next());
    code.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Splits what follows a `$` into a reference, such as `1`, `1:c` or `$`, and the rest.
pub fn reference(text: &str) -> Option<(&str, &str)> {
    Some(match text.as_bytes() {
        [b'$', ..] => text.split_at(1),
        [b'{', ..] => text[1..].split_once('}')?,
        bytes => text.split_at(bytes.iter().take_while(|byte| byte.is_ascii_digit()).count()),
    })
}
