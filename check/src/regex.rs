//! POSIX extended regular expressions as FileCheck has them: the leftmost match, then the longest,
//! with back references. The regex crates take the first alternative that fits instead.

use std::ops::Range;

use rustc_hash::FxHashMap;

const MAX_DEPTH: usize = 64;
const MAX_STEPS: usize = 1 << 16;
const MAX_REPEATS: usize = 255;
/// How many choices a search may make, and how many more for each byte of the text.
const MAX_CHOICES: usize = 1 << 22;
const CHOICES_PER_BYTE: usize = 1024;
/// With back references, each choice that is remembered takes memory of its own.
const MAX_REMEMBERED: usize = 1 << 20;

const TOO_LARGE: &str = "there is too much repetition";

#[derive(Clone, Copy, Default)]
struct ByteSet([u128; 2]);

impl ByteSet {
    fn of(has: impl Fn(u8) -> bool) -> Self {
        let mut set = Self::default();
        (0..=u8::MAX).filter(|&byte| has(byte)).for_each(|byte| set.insert(byte));
        set
    }

    fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 7)] |= 1 << (byte & 127);
    }

    fn contains(self, byte: u8) -> bool {
        self.0[usize::from(byte >> 7)] >> (byte & 127) & 1 != 0
    }
}

/// Jumps are relative, so that a piece of a program can be copied.
#[derive(Clone, Copy)]
enum Step {
    Byte(u8),
    OneOf(ByteSet),
    NoneOf(ByteSet),
    LineStart,
    LineEnd,
    /// Try the first, then the second.
    Fork(isize, isize),
    Jump(isize),
    Mark(usize),
    SameAs(usize),
}

/// Built from left to right.
#[derive(Clone, Default)]
pub struct Regex {
    steps: Vec<Step>,
    groups: usize,
    has_back_references: bool,
    pub ignore_case: bool,
}

pub struct Match {
    pub range: Range<usize>,
    marks: Vec<usize>,
}

impl Match {
    pub fn group(&self, group: usize) -> Range<usize> {
        self.marks[2 * group]..self.marks[2 * group + 1]
    }
}

impl Regex {
    pub fn push_text(&mut self, text: &str) {
        self.steps.extend(text.bytes().map(Step::Byte));
    }

    pub fn push_expression(&mut self, expression: &str) -> Result<(), String> {
        let mut parser = Parser { rest: expression.as_bytes(), depth: 0 };
        let steps = parser.alternatives().and_then(|steps| match parser.rest {
            [] => Ok(steps),
            _ => Err("a `)` has no `(`"),
        });
        self.steps.extend(
            steps.map_err(|fault| format!("in the regular expression `{expression}`, {fault}"))?,
        );
        if self.steps.len() > 2 * MAX_STEPS { Err(TOO_LARGE.to_owned()) } else { Ok(()) }
    }

    /// Makes a group of what `push` adds, and gives its number.
    pub fn push_group(
        &mut self,
        push: impl FnOnce(&mut Self) -> Result<(), String>,
    ) -> Result<usize, String> {
        let group = self.groups;
        self.groups += 1;
        self.steps.push(Step::Mark(2 * group));
        push(self)?;
        self.steps.push(Step::Mark(2 * group + 1));
        Ok(group)
    }

    pub fn push_back_reference(&mut self, group: usize) {
        self.has_back_references = true;
        self.steps.push(Step::SameAs(group));
    }

    pub fn find(&self, text: &[u8]) -> Result<Option<Match>, String> {
        // A state that led to no match from one start leads to none from the next.
        // Each entry has a bit for each of 64 positions.
        let mut seen = FxHashMap::<_, u64>::default();
        let mut choices_left = MAX_CHOICES + CHOICES_PER_BYTE * text.len();
        let mut threads = Vec::new();
        for start in 0..=text.len() {
            let mut best: Option<Match> = None;
            threads.push((0, start, vec![0; 2 * self.groups]));
            while let Some((mut at, mut position, mut marks)) = threads.pop() {
                while let Some(&step) = self.steps.get(at) {
                    let mut distance = 1;
                    match step {
                        Step::Jump(by) => distance = by,
                        Step::Mark(mark) => marks[mark] = position,
                        Step::Fork(first, second) => {
                            let context =
                                if self.has_back_references { marks.clone() } else { Vec::new() };
                            let bits = seen.entry((at, position / 64, context)).or_default();
                            if *bits >> (position % 64) & 1 != 0 {
                                break;
                            }
                            *bits |= 1 << (position % 64);
                            choices_left = choices_left.saturating_sub(1);
                            threads.push((at.wrapping_add_signed(second), position, marks.clone()));
                            distance = first;
                        }
                        _ => match self.consume(step, text, position, &marks) {
                            Some(length) => position += length,
                            None => break,
                        },
                    }
                    at = at.wrapping_add_signed(distance);
                }
                if at == self.steps.len()
                    && best.as_ref().is_none_or(|best| position > best.range.end)
                {
                    best = Some(Match { range: start..position, marks });
                }
                if choices_left == 0 || (self.has_back_references && seen.len() > MAX_REMEMBERED) {
                    return Err("this pattern can match in too many ways".to_owned());
                }
            }
            if best.is_some() {
                return Ok(best);
            }
            if self.has_back_references && !seen.is_empty() {
                seen = FxHashMap::default();
            }
        }
        Ok(None)
    }

    /// How many bytes a step takes at `position`, if it fits there.
    fn consume(&self, step: Step, text: &[u8], position: usize, marks: &[usize]) -> Option<usize> {
        let next = text.get(position).copied();
        let either_case = |test: &dyn Fn(u8) -> bool| {
            next.is_some_and(|byte| {
                test(byte) || (self.ignore_case && byte.is_ascii_alphabetic() && test(byte ^ 0x20))
            })
        };
        match step {
            Step::Byte(wanted) => either_case(&|byte| byte == wanted).then_some(1),
            Step::OneOf(set) => either_case(&|byte| set.contains(byte)).then_some(1),
            Step::NoneOf(set) => {
                (next? != b'\n' && !either_case(&|byte| set.contains(byte))).then_some(1)
            }
            Step::LineStart => (position == 0 || text[position - 1] == b'\n').then_some(0),
            Step::LineEnd => next.is_none_or(|byte| byte == b'\n').then_some(0),
            Step::SameAs(group) => {
                let earlier = &text[marks[2 * group]..marks[2 * group + 1]];
                text[position..].starts_with(earlier).then_some(earlier.len())
            }
            Step::Fork(..) | Step::Jump(_) | Step::Mark(_) => Some(0),
        }
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    depth: usize,
}

type Parsed<T> = Result<T, &'static str>;

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Parsed<u8> {
        self.rest.split_off_first().copied().ok_or("the end comes too soon")
    }

    fn alternatives(&mut self) -> Parsed<Vec<Step>> {
        let (mut steps, mut exits) = (Vec::new(), Vec::new());
        loop {
            let choice = self.sequence()?;
            if !self.eat("|") {
                steps.extend(choice);
                break;
            }
            steps.push(Step::Fork(1, choice.len() as isize + 2));
            steps.extend(choice);
            exits.push(steps.len());
            steps.push(Step::Jump(0));
            if steps.len() > MAX_STEPS {
                return Err(TOO_LARGE);
            }
        }
        for exit in exits {
            steps[exit] = Step::Jump((steps.len() - exit) as isize);
        }
        Ok(steps)
    }

    fn sequence(&mut self) -> Parsed<Vec<Step>> {
        let mut steps = Vec::new();
        while !matches!(self.rest, [] | [b'|' | b')', ..]) {
            let atom = self.atom()?;
            let (least, most) = self.repeats()?;
            if steps.len() + (atom.len() + 2) * most.unwrap_or(least + 1) > MAX_STEPS {
                return Err(TOO_LARGE);
            }
            let length = atom.len() as isize;
            for _ in 0..least {
                steps.extend_from_slice(&atom);
            }
            for _ in least..most.unwrap_or(least + 1) {
                steps.push(Step::Fork(1, length + 1 + isize::from(most.is_none())));
                steps.extend_from_slice(&atom);
                steps.extend(most.is_none().then_some(Step::Jump(-length - 1)));
            }
        }
        Ok(steps)
    }

    fn repeats(&mut self) -> Parsed<(usize, Option<usize>)> {
        let bounds = match self.rest {
            [b'*', ..] => (0, None),
            [b'+', ..] => (1, None),
            [b'?', ..] => (0, Some(1)),
            [b'{', b'0'..=b'9', ..] => {
                self.next()?;
                let least = self.count().ok_or("a count is above 255")?;
                let most = if self.eat(",") { self.count() } else { Some(least) };
                if !self.rest.starts_with(b"}") || most.is_some_and(|most| most < least) {
                    return Err("a count is malformed");
                }
                (least, most)
            }
            _ => return Ok((1, Some(1))),
        };
        self.next().map(|_| bounds)
    }

    fn count(&mut self) -> Option<usize> {
        let length = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let count = std::str::from_utf8(&self.rest[..length])
            .ok()?
            .parse()
            .ok()
            .filter(|&n| n <= MAX_REPEATS)?;
        self.rest = &self.rest[length..];
        Some(count)
    }

    fn atom(&mut self) -> Parsed<Vec<Step>> {
        Ok(vec![match self.next()? {
            b'(' if self.depth == MAX_DEPTH => return Err("groups are nested too deeply"),
            b'(' => {
                self.depth += 1;
                let steps = self.alternatives()?;
                self.depth -= 1;
                return if self.eat(")") { Ok(steps) } else { Err("a `(` has no `)`") };
            }
            b'*' | b'+' | b'?' => return Err("there is nothing to repeat"),
            b'[' if self.eat("^") => Step::NoneOf(self.set()?),
            b'[' => Step::OneOf(self.set()?),
            b'.' => Step::NoneOf(ByteSet::default()),
            b'^' => Step::LineStart,
            b'$' => Step::LineEnd,
            b'\\' => Step::Byte(self.next()?),
            byte => Step::Byte(byte),
        }])
    }

    fn set(&mut self) -> Parsed<ByteSet> {
        let mut set = ByteSet::default();
        loop {
            let part = if self.eat("[:") {
                let (_, has) =
                    CLASSES.iter().find(|(name, _)| self.eat(name)).ok_or("a class is unknown")?;
                ByteSet::of(|byte| has(&byte))
            } else {
                let low = self.next()?;
                let high =
                    if !self.rest.starts_with(b"-]") && self.eat("-") { self.next()? } else { low };
                ByteSet::of(|byte| (low..=high).contains(&byte))
            };
            set = ByteSet([set.0[0] | part.0[0], set.0[1] | part.0[1]]);
            if self.eat("]") {
                return Ok(set);
            }
        }
    }
}

type Class = (&'static str, fn(&u8) -> bool);

const CLASSES: [Class; 12] = [
    ("alnum:]", u8::is_ascii_alphanumeric),
    ("alpha:]", u8::is_ascii_alphabetic),
    ("blank:]", |byte| b" \t".contains(byte)),
    ("cntrl:]", u8::is_ascii_control),
    ("digit:]", u8::is_ascii_digit),
    ("graph:]", u8::is_ascii_graphic),
    ("lower:]", u8::is_ascii_lowercase),
    ("print:]", |byte| (b' '..=b'~').contains(byte)),
    ("punct:]", u8::is_ascii_punctuation),
    ("space:]", |byte| b" \t\n\x0b\x0c\r".contains(byte)),
    ("upper:]", u8::is_ascii_uppercase),
    ("xdigit:]", u8::is_ascii_hexdigit),
];
