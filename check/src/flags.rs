//! FileCheck's command line.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// The file that holds the checks.
    pub check_file: String,
    /// Read in place of standard input.
    pub input_file: Option<String>,
    pub prefixes: Vec<String>,
    pub comment_prefixes: Vec<String>,
    pub implicit_nots: Vec<String>,
    /// Each is `NAME=text` or `#NAME=number`.
    pub definitions: Vec<String>,
    pub enable_var_scope: bool,
    pub strict_whitespace: bool,
    pub match_full_lines: bool,
    pub ignore_case: bool,
    pub allow_empty: bool,
    pub allow_unused_prefixes: bool,
}

impl Flags {
    /// The error says which argument is not understood.
    pub fn parse(arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, String> {
        let mut flags = Self::default();
        let mut arguments = arguments.into_iter().map(|argument| argument.as_ref().to_owned());
        while let Some(argument) = arguments.next() {
            if let Some(definition) = argument.strip_prefix("-D") {
                flags.definitions.push(definition.to_owned());
                continue;
            }
            if !argument.starts_with('-') && flags.check_file.is_empty() {
                flags.check_file = argument;
                continue;
            }
            let flag = argument.trim_start_matches('-');
            let (name, given) =
                flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
            let is_on = !matches!(given, Some("0" | "false"));
            let mut value = || {
                given
                    .map(str::to_owned)
                    .or_else(|| arguments.next())
                    .ok_or(format!("`{argument}` needs a value"))
            };
            match name {
                "check-prefix" | "check-prefixes" => {
                    flags.prefixes.extend(value()?.split(',').map(str::to_owned))
                }
                "comment-prefixes" => {
                    flags.comment_prefixes.extend(value()?.split(',').map(str::to_owned))
                }
                "implicit-check-not" => flags.implicit_nots.push(value()?),
                "input-file" => flags.input_file = Some(value()?),
                "enable-var-scope" => flags.enable_var_scope = is_on,
                "strict-whitespace" => flags.strict_whitespace = is_on,
                "match-full-lines" => flags.match_full_lines = is_on,
                "ignore-case" => flags.ignore_case = is_on,
                "allow-empty" => flags.allow_empty = is_on,
                "allow-unused-prefixes" => flags.allow_unused_prefixes = is_on,
                "dump-input" | "dump-input-context" | "dump-input-filter" => drop(value()?),
                "v" | "vv" | "color" => {}
                _ => return Err(format!("FileCheck's argument `{argument}` is not supported")),
            }
        }
        if flags.prefixes.is_empty() {
            flags.prefixes.push("CHECK".to_owned());
        }
        if flags.comment_prefixes.is_empty() {
            flags.comment_prefixes = vec!["COM".to_owned(), "RUN".to_owned()];
        }
        Ok(flags)
    }
}
