//! Takes a mnemonic apart. The simulator derives what an instruction does from its name, so that
//! it shares as little as possible with the compiler's view of the opcode table.

/// A mnemonic without its unit's prefix, such as `mad_u64_u32`.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub whole: &'a str,
    /// What comes before the types: `mad`.
    pub stem: &'a str,
    /// The first and the last of the types that end the name: `u64` and `u32`.
    pub first_type: &'a str,
    pub last_type: &'a str,
}

fn is_type(word: &str) -> bool {
    let width = word.trim_start_matches(['b', 'f', 'i', 'u']);
    width.len() < word.len()
        && matches!(width, "4" | "8" | "16" | "24" | "32" | "64" | "96" | "128")
}

impl<'a> Name<'a> {
    pub fn new(whole: &'a str) -> Self {
        let mut name = Name { whole, stem: whole, first_type: "", last_type: "" };
        while let Some((stem, ty)) = name.stem.rsplit_once('_').filter(|(_, word)| is_type(word)) {
            (name.stem, name.first_type) = (stem, ty);
            if name.last_type.is_empty() {
                name.last_type = ty;
            }
        }
        name
    }

    /// Whether the sources are signed integers.
    pub fn is_signed(self) -> bool {
        self.last_type.starts_with('i')
    }

    /// The width of the last type.
    pub fn bits(self) -> u32 {
        self.last_type.trim_start_matches(char::is_alphabetic).parse().unwrap_or(32)
    }

    pub fn is_float(self) -> bool {
        [self.first_type, self.last_type].iter().any(|ty| ty.contains('f'))
            || self.whole.contains("_f32_")
    }
}

/// The outcomes that satisfy a comparison such as `nge`, as [`crate::model::float::compare`] takes them.
pub fn condition(word: &str) -> Option<u8> {
    const FLOAT: [&str; 16] = [
        "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq",
        "nlt", "tru",
    ];
    let word = match word {
        "ne" => "lg",
        "t" => "tru",
        word => word,
    };
    FLOAT.iter().position(|&known| known == word).map(|position| position as u8)
}
