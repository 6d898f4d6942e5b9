//! Where the next line comes from: the file, or a body that is being repeated or expanded.

use std::rc::Rc;

use typed_arena::Arena;

use super::source::{Line, Lines};

const MAX_DEPTH: usize = 64;
/// What all the macros and repetitions of a file may make between them.
const MAX_LINES: usize = 1 << 20;
const MAX_BYTES: usize = 64 << 20;

/// A limit that the expansions have passed, after which nothing more is read.
#[derive(Clone, Copy)]
pub struct Excess(pub &'static str);

const TOO_DEEP: Excess = Excess("macros and repetitions are nested more than 64 deep");
const TOO_LONG: Excess = Excess("macros and repetitions make more than 1,048,576 lines or 64 MiB");

/// A body, and what stands for its parameters each time that it is read.
pub struct Expansion<'a> {
    pub body: Rc<[Line<'a>]>,
    pub parameters: Vec<&'a str>,
    /// One for each parameter, round after round.
    pub arguments: Vec<&'a str>,
    pub rounds: usize,
    /// What `\+` is in the first round.
    pub first_round: usize,
    /// What `\@` is. A `.rept` leaves it to whatever it holds.
    pub serial: Option<usize>,
    /// How many conditionals were open when it began.
    pub conditionals: usize,
}

struct Frame<'a> {
    expansion: Expansion<'a>,
    lines_read: usize,
}

pub struct Input<'a> {
    file: Lines<'a>,
    frames: Vec<Frame<'a>>,
    texts: &'a Arena<u8>,
    lines_left: usize,
    bytes_left: usize,
    excess: Option<Excess>,
}

impl<'a> Input<'a> {
    pub fn new(text: &'a str, texts: &'a Arena<u8>) -> Self {
        Self {
            file: Lines::new(text),
            frames: Vec::new(),
            texts,
            lines_left: MAX_LINES,
            bytes_left: MAX_BYTES,
            excess: None,
        }
    }

    pub fn excess(&self) -> Option<Excess> {
        self.excess
    }

    /// Makes the lines of `expansion` the next to be read.
    pub fn expand(&mut self, expansion: Expansion<'a>) {
        let lines = expansion.body.len().saturating_mul(expansion.rounds);
        // Even an empty body takes work for each argument.
        let work = expansion.arguments.len();
        if self.frames.len() == MAX_DEPTH {
            self.excess = Some(TOO_DEEP);
        } else if lines > self.lines_left || work > self.bytes_left {
            self.excess = Some(TOO_LONG);
        } else {
            self.bytes_left -= work;
            self.frames.push(Frame { expansion, lines_read: 0 });
        }
    }

    /// Drops the rest of the innermost expansion, if there is one.
    pub fn leave(&mut self) -> Option<Expansion<'a>> {
        self.frames.pop().map(|frame| frame.expansion)
    }

    pub fn end(&mut self) {
        self.frames.clear();
        self.file = Lines::new("");
    }

    /// The next line, which may follow the end of an expansion.
    pub fn next_line(&mut self) -> Option<Line<'a>> {
        loop {
            let line = self.next_line_of_body();
            if line.is_some() || self.excess.is_some() || self.frames.pop().is_none() {
                return line;
            }
        }
    }

    /// The next line of the innermost expansion, or of the file if there is none.
    pub fn next_line_of_body(&mut self) -> Option<Line<'a>> {
        if self.excess.is_some() {
            return None;
        }
        let Some(Frame { expansion, lines_read }) = self.frames.last_mut() else {
            return self.file.next();
        };
        let round = lines_read.checked_div(expansion.body.len())?;
        if round == expansion.rounds {
            return None;
        }
        let mut line = expansion.body[*lines_read % expansion.body.len()];
        *lines_read += 1;
        if line.text.contains('\\') {
            let text = expansion.substitute(line.text, round, self.bytes_left);
            line = line.rewritten(self.texts.alloc_str(&text));
        }
        if self.lines_left == 0 || line.text.len() > self.bytes_left {
            self.excess = Some(TOO_LONG);
            return None;
        }
        self.lines_left -= 1;
        self.bytes_left -= line.text.len();
        Some(line)
    }
}

impl Expansion<'_> {
    /// `text` with the arguments of this round in it. It stops once it is longer than `most`.
    fn substitute(&self, mut text: &str, round: usize, most: usize) -> String {
        let mut out = String::new();
        while out.len() <= most
            && let Some((before, after)) = text.split_once('\\')
        {
            out += before;
            let name = leading_name(after);
            let parameter = self.parameters.iter().position(|&parameter| parameter == name);
            let length = match (parameter, after.as_bytes(), self.serial) {
                (Some(index), ..) => {
                    out += self.arguments[round * self.parameters.len() + index];
                    name.len()
                }
                (_, [b'(', b')', ..], Some(_)) => 2,
                (_, [b'@', ..], Some(serial)) => {
                    out += &serial.to_string();
                    1
                }
                (_, [b'+', ..], _) => {
                    out += &(self.first_round + round).to_string();
                    1
                }
                _ => {
                    out.push('\\');
                    0
                }
            };
            text = &after[length..];
        }
        out + text
    }
}

fn leading_name(text: &str) -> &str {
    let is_other = |c: char| !c.is_alphanumeric() && !"_$.".contains(c);
    &text[..text.find(is_other).unwrap_or(text.len())]
}
