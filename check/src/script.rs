//! The RUN lines of a test, in the little of a shell's language that they use.

/// Where a command's output or its errors go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Destination {
    /// The pipe for output; the test's log for errors.
    #[default]
    Usual,
    File(String),
    /// `2>&1`, for errors: wherever the output was going at that point.
    Pipe,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// Whether it stands after `not`, and so has to fail.
    pub is_negated: bool,
    pub input: Option<String>,
    pub output: Destination,
    pub errors: Destination,
}

/// Commands with `|` between them. It fails if any of them does.
pub type Pipeline = Vec<Command>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// Counted from 1.
    pub line: usize,
    /// Those between `&&`, or why the line cannot be honoured.
    pub pipelines: Result<Vec<Pipeline>, String>,
}

/// What `%s`, `%S` and `%t` stand for.
pub struct Paths<'a> {
    pub file: &'a str,
    pub folder: &'a str,
    pub temporary: &'a str,
}

pub fn runs(text: &str, paths: &Paths) -> Vec<Run> {
    let condition = text.lines().find_map(unmet_condition);
    let mut lines = (1..)
        .zip(text.lines())
        .filter_map(|(number, line)| Some((number, after_keyword(line, "RUN:")?)));
    let mut runs = Vec::new();
    while let Some((line, first)) = lines.next() {
        let mut command = first.to_owned();
        while command.ends_with('\\')
            && let Some((_, more)) = lines.next()
        {
            command.pop();
            command.extend([" ", more]);
        }
        let pipelines = match &condition {
            Some(condition) => Err(condition.clone()),
            None => tokens(&command, paths).and_then(pipelines),
        };
        runs.push(Run { line, pipelines });
    }
    runs
}

/// The rest of a comment that starts with `keyword`.
fn after_keyword<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    line.trim_start_matches(['\u{feff}', ' ', '\t', ';', '#', '/'])
        .strip_prefix(keyword)
        .map(str::trim)
}

fn unmet_condition(line: &str) -> Option<String> {
    let is_met = |feature: &str| matches!(feature.trim(), "amdgpu-registered-target" | "asserts");
    let keyword = ["REQUIRES:", "UNSUPPORTED:", "XFAIL:"]
        .into_iter()
        .find(|keyword| after_keyword(line, keyword).is_some())?;
    let features = after_keyword(line, keyword)?;
    (keyword != "REQUIRES:" || !features.split(',').all(is_met))
        .then(|| format!("the file says `{keyword} {features}`"))
}

#[derive(PartialEq)]
enum Token {
    Word(String),
    Operator(&'static str),
}

/// Longer ones first. Some are recognised only to be refused.
const OPERATORS: [&str; 11] = ["2>&1", "2>", "&&", "||", ">>", "|", "<", ">", ";", "&", "`"];

fn tokens(mut rest: &str, paths: &Paths) -> Result<Vec<Token>, String> {
    let mut tokens = Vec::new();
    loop {
        rest = rest.trim_start();
        if let Some(operator) = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)) {
            tokens.push(Token::Operator(operator));
            rest = &rest[operator.len()..];
        } else if rest.is_empty() {
            return Ok(tokens);
        } else {
            tokens.push(Token::Word(word(&mut rest, paths)?));
        }
    }
}

fn word(rest: &mut &str, paths: &Paths) -> Result<String, String> {
    let (mut word, mut quote) = (String::new(), None);
    loop {
        let mut characters = rest.chars();
        match (characters.next(), quote) {
            (None, Some(_)) => return Err("a quote is never closed".to_owned()),
            (None | Some('|' | '<' | '>' | '&' | ';' | '`'), None) => return Ok(word),
            (Some(blank), None) if blank.is_whitespace() => return Ok(word),
            (Some(mark @ ('"' | '\'')), None) => quote = Some(mark),
            (mark, Some(_)) if mark == quote => quote = None,
            (Some('\\'), None) => word.extend(characters.next()),
            (Some('%'), _) => match characters.next() {
                Some('s') => word.push_str(paths.file),
                Some('S' | 'p') => word.push_str(paths.folder),
                Some('t') => word.push_str(paths.temporary),
                Some('%') => word.push('%'),
                other if quote.is_some() && other != quote => {
                    word.extend(['%'].into_iter().chain(other))
                }
                other => {
                    return Err(format!(
                        "the substitution `%{}` is not supported",
                        other.unwrap_or(' ')
                    ));
                }
            },
            (Some(character), _) => word.push(character),
        }
        *rest = characters.as_str();
    }
}

fn pipelines(tokens: Vec<Token>) -> Result<Vec<Pipeline>, String> {
    let commands = |tokens: &[Token]| {
        tokens.split(|token| *token == Token::Operator("|")).map(command).collect()
    };
    tokens.split(|token| *token == Token::Operator("&&")).map(commands).collect()
}

fn command(tokens: &[Token]) -> Result<Command, String> {
    let mut command = Command::default();
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        let mut file = || match tokens.next() {
            Some(Token::Word(path)) => Ok(path.clone()),
            _ => Err("a redirection has no file".to_owned()),
        };
        match token {
            Token::Word(word) if word == "not" && command.words.is_empty() => {
                command.is_negated ^= true
            }
            Token::Word(word) => command.words.push(word.clone()),
            Token::Operator("<") => command.input = Some(file()?),
            Token::Operator(">") => command.output = Destination::File(file()?),
            Token::Operator("2>") => command.errors = Destination::File(file()?),
            Token::Operator("2>&1") if command.output == Destination::Usual => {
                command.errors = Destination::Pipe
            }
            Token::Operator("2>&1") => command.errors = command.output.clone(),
            Token::Operator(other) => {
                return Err(format!("the shell's `{other}` is not supported"));
            }
        }
    }
    if command.words.is_empty() { Err("a command is missing".to_owned()) } else { Ok(command) }
}
