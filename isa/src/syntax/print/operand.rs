//! Printing the names of operands, which come from a table.

use crate::Operand;
use crate::syntax::names;
use crate::syntax::text::Text;

/// A name, with its length in the last byte.
#[derive(Clone, Copy)]
struct Name([u8; 32]);

impl Name {
    const EMPTY: Name = Name([0; 32]);

    const fn length(&self) -> usize {
        self.0[31] as usize
    }

    const fn then_byte(mut self, byte: u8) -> Name {
        self.0[self.length()] = byte;
        self.0[31] += 1;
        self
    }

    const fn then(mut self, text: &str) -> Name {
        let mut index = 0;
        while index < text.len() {
            self = self.then_byte(text.as_bytes()[index]);
            index += 1;
        }
        self
    }

    const fn then_number(self, number: u32) -> Name {
        (if number < 10 { self } else { self.then_number(number / 10) })
            .then_byte(b'0' + (number % 10) as u8)
    }

    const fn numbered(operand: Operand) -> Name {
        let (prefix, number) = match operand.as_int() {
            Some(value) => (if value < 0 { "-" } else { "" }, value.unsigned_abs() as u32),
            None if operand.is_ttmp() => ("ttmp", operand.index() - Operand::ttmp(0, 1).index()),
            None => (if operand.is_vgpr() { "v" } else { "s" }, operand.number()),
        };
        Name::EMPTY.then(prefix).then_number(number)
    }
}

/// The name of each operand of one dword, by index.
static NAMES: [Name; Operand::INDICES] = {
    let mut table = [Name::EMPTY; Operand::INDICES];
    let mut index = 0;
    while index < Operand::INDICES {
        table[index] = Name::numbered(Operand::at(index as u32, 1));
        index += 1;
    }
    while index > 0 {
        index -= 1;
        if index < names::INLINE_FLOATS.len() {
            table[Operand::INV_2PI.index() as usize + index - 8] =
                Name::EMPTY.then(names::INLINE_FLOATS[index]);
        }
        if index < names::SINGLE_OPERANDS.len() {
            let (name, operand) = names::SINGLE_OPERANDS[index];
            table[operand.index() as usize] = Name::EMPTY.then(name);
        }
        if index < names::REGISTER_PAIRS.len() {
            let (name, pair) = names::REGISTER_PAIRS[index];
            table[pair.index() as usize] = Name::EMPTY.then(name).then("_lo");
            table[pair.index() as usize + 1] = Name::EMPTY.then(name).then("_hi");
        }
    }
    table[Operand::LITERAL.index() as usize] = Name::EMPTY.then("lit");
    table
};

impl Operand {
    /// Appends its name. A literal's value is not part of it.
    #[inline(always)]
    pub fn print(self, out: &mut Vec<u8>) {
        let name = &NAMES[self.index() as usize];
        if self.dwords() == 1 {
            out.part(&name.0, name.length());
        } else {
            self.print_range(name, out);
        }
    }

    fn print_range(self, first: &Name, out: &mut Vec<u8>) {
        if self.is_vgpr() || self.is_sgpr() || self.is_ttmp() {
            let (prefix, number) = if self.is_ttmp() {
                (4, self.index() - Operand::ttmp(0, 1).index())
            } else {
                (1, self.number())
            };
            out.part(&first.0, prefix)
                .str("[")
                .decimal(number)
                .str(":")
                .decimal(number + self.dwords() - 1)
                .str("]");
        } else {
            out.part(
                &first.0,
                first.length() - if self.is_scalar_register() { "_lo".len() } else { 0 },
            );
        }
    }
}
