//! Inline assembly, once its operands have registers.

use rgcn_frontend::{Diagnostic, Location};
use rgcn_isa::{self as isa, NoSymbols, Props, parse_instruction};
use rgcn_mir::{Inst, InstFlags, Kind, Link, MachineInst, Operand, OperandFlags};

use super::Lowering;

impl Lowering<'_> {
    pub(super) fn assembly(&mut self, template: &str, inst: &Inst) -> Result<(), Diagnostic> {
        let refuse = |why: &str| {
            Diagnostic::new(Location(inst.source), format!("in inline assembly: {why}"))
        };
        for line in template.lines() {
            let line = line
                .split(';')
                .next()
                .and_then(|code| code.split("//").next())
                .unwrap_or_default()
                .trim();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let text = self.substitute(line, inst).map_err(refuse)?;
            if text.starts_with('.')
                || text.split_whitespace().next().is_some_and(|word| word.ends_with(':'))
            {
                return Err(refuse("labels and directives are not supported"));
            }
            let statement = parse_instruction(&text, &self.target, &mut NoSymbols);
            let statement =
                statement.map_err(|error| refuse(&format!("{}: '{text}'", error.message)))?;
            // Waits and hazard fixes may go between its instructions, which would move a target.
            if statement.unresolved.is_some() || statement.inst.op.is(Props::BRANCH) {
                return Err(refuse("symbols and branches are not supported"));
            }
            self.out.push(MachineInst {
                inst: statement.inst,
                link: Link::None,
                source: inst.source,
                order: inst.order,
                lanes: inst.lanes,
                flags: inst.flags | InstFlags::VERBATIM,
            });
        }
        Ok(())
    }

    /// Replaces `$1`, `${1}` and `${1:c}` with that operand, counting results first, and `$$` with `$`.
    fn substitute(&self, line: &str, inst: &Inst) -> Result<String, &'static str> {
        const UNKNOWN: &str = "a '$' names no operand";
        let mut text = Vec::new();
        let mut rest = line;
        while let Some((before, after)) = rest.split_once('$') {
            text.extend(before.bytes());
            let reference;
            (reference, rest) = match after.as_bytes() {
                [b'$', ..] => after.split_at(1),
                [b'{', ..] => after[1..].split_once('}').ok_or(UNKNOWN)?,
                bytes => {
                    after.split_at(bytes.iter().take_while(|byte| byte.is_ascii_digit()).count())
                }
            };
            if reference == "$" {
                text.push(b'$');
                continue;
            }
            let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
            let groups = Operand::groups(self.function.defs(inst))
                .chain(Operand::groups(self.function.uses(inst)));
            let mut listed = groups.filter(|group| !group[0].has(OperandFlags::IMPLICIT));
            let group = number.parse().ok().and_then(|number| listed.nth(number)).ok_or(UNKNOWN)?;
            self.print_operand(group, modifier == "n", &mut text);
        }
        text.extend(rest.bytes());
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    fn print_operand(&self, group: &[Operand], is_negated: bool, text: &mut Vec<u8>) {
        let number = match group[0].kind() {
            Kind::Literal(bits) => Some((bits as i32).into()),
            Kind::Fixed(fixed) => fixed.as_int(),
            _ => None,
        };
        match number {
            Some(number) => {
                text.extend((if is_negated { -number } else { number }).to_string().bytes())
            }
            None => {
                let mut carrier = isa::Inst::bare(isa::Op::SNop, isa::Mods::None).into();
                self.unallocated.operand(group[0], group.len(), &[], &mut carrier).print(text);
            }
        }
    }
}
