//! The numbers in `[[#...]]`: their formats and their expressions.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Digits {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Format {
    digits: Digits,
    /// `#`: with `0x`.
    has_prefix: bool,
    precision: usize,
}

/// A value, with the format of the variables that it came from.
pub type Number = (i128, Option<Format>);

impl Format {
    /// Reads what follows `%`.
    pub fn parse(text: &str) -> Option<Self> {
        let (precision, letter) = text.split_at_checked(text.len().checked_sub(1)?)?;
        let digits = match letter {
            "u" => Digits::Unsigned,
            "d" => Digits::Signed,
            "x" => Digits::LowerHex,
            "X" => Digits::UpperHex,
            _ => return None,
        };
        let has_prefix = precision.starts_with('#');
        let precision = match &precision[usize::from(has_prefix)..] {
            "" => 0,
            other => other.strip_prefix('.')?.parse::<u8>().ok()?.into(),
        };
        Some(Self { digits, has_prefix, precision })
    }

    fn prefix(self) -> &'static str {
        if self.has_prefix { "0x" } else { "" }
    }

    /// A regular expression for any number in this format.
    pub fn wildcard(self) -> String {
        let (sign, letters) = match self.digits {
            Digits::Unsigned => ("", ""),
            Digits::Signed => ("-?", ""),
            Digits::LowerHex => ("", "a-f"),
            Digits::UpperHex => ("", "A-F"),
        };
        match (self.prefix(), self.precision) {
            (prefix, 0) => format!("{sign}{prefix}[0-9{letters}]+"),
            (prefix, least) => {
                format!("{sign}{prefix}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{least}}}")
            }
        }
    }

    pub fn write(self, value: i128) -> Result<String, String> {
        let (prefix, width, magnitude) = (self.prefix(), self.precision, value.unsigned_abs());
        Ok(match self.digits {
            Digits::Signed if value < 0 => format!("-{magnitude:0width$}"),
            _ if value < 0 => {
                return Err(format!("{value} is negative, but its format is not `%d`"));
            }
            Digits::Unsigned | Digits::Signed => format!("{magnitude:0width$}"),
            Digits::LowerHex => format!("{prefix}{magnitude:0width$x}"),
            Digits::UpperHex => format!("{prefix}{magnitude:0width$X}"),
        })
    }

    pub fn read(self, text: &str) -> Option<i128> {
        let radix =
            if matches!(self.digits, Digits::LowerHex | Digits::UpperHex) { 16 } else { 10 };
        i128::from_str_radix(text.strip_prefix(self.prefix())?, radix).ok()
    }
}

/// `variable` gives the value of a name, `@LINE` among them.
pub fn evaluate(
    expression: &str,
    variable: &dyn Fn(&str) -> Option<Number>,
) -> Result<Number, String> {
    let mut evaluator = Evaluator { rest: expression, variable, format: None, depth: 0 };
    let value = evaluator.sum()?;
    match evaluator.rest.trim() {
        "" => Ok((value, evaluator.format)),
        rest => Err(format!("`{rest}` is not part of an expression")),
    }
}

struct Evaluator<'a> {
    rest: &'a str,
    variable: &'a dyn Fn(&str) -> Option<Number>,
    format: Option<Format>,
    depth: usize,
}

impl Evaluator<'_> {
    fn eat(&mut self, symbol: char) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn inner(&mut self, end: char) -> Result<i128, String> {
        self.depth += 1;
        let value = if self.depth > 64 {
            Err("this expression is nested too deeply".to_owned())
        } else {
            self.sum()
        }?;
        self.depth -= 1;
        if self.eat(end) { Ok(value) } else { Err(format!("expected `{end}` in an expression")) }
    }

    fn sum(&mut self) -> Result<i128, String> {
        let mut value = self.operand()?;
        loop {
            let function = match () {
                () if self.eat('+') => "add",
                () if self.eat('-') => "sub",
                () => return Ok(value),
            };
            value = apply(function, value, self.operand()?)?;
        }
    }

    fn operand(&mut self) -> Result<i128, String> {
        if self.eat('(') {
            return self.inner(')');
        }
        let sign = if self.eat('-') { -1 } else { 1 };
        let rest = self.rest.trim_start();
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_$@".contains(c));
        let word;
        (word, self.rest) = rest.split_at(end.unwrap_or(rest.len()));
        if let Some(value) = word
            .strip_prefix("0x")
            .map_or(word.parse().ok(), |hex| i128::from_str_radix(hex, 16).ok())
        {
            return Ok(sign * value);
        }
        if self.eat('(') {
            return apply(word, self.inner(',')?, self.inner(')')?);
        }
        let (value, format) =
            (self.variable)(word).ok_or_else(|| format!("the variable `{word}` is not defined"))?;
        self.format = self.format.or(format);
        apply("mul", sign, value)
    }
}

fn apply(function: &str, left: i128, right: i128) -> Result<i128, String> {
    let result = match function {
        "add" => left.checked_add(right),
        "sub" => left.checked_sub(right),
        "mul" => left.checked_mul(right),
        "div" => left.checked_div(right),
        "min" => Some(left.min(right)),
        "max" => Some(left.max(right)),
        _ => return Err(format!("there is no function `{function}`")),
    };
    result.ok_or_else(|| format!("{function}({left}, {right}) has no value"))
}
