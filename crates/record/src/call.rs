//! What a call's input names, across agents.

use std::borrow::Cow;

use weighbridge_json::{Scanner, Str};

pub use crate::tools::Role;

/// The programs that the article counts as printing a file.
const CAT_FAMILY: [&str; 5] = ["cat", "head", "tail", "less", "more"];

/// The server of a tool named `mcp__<server>__<tool>`.
#[inline]
pub fn mcp_server(tool: &str) -> Option<&str> {
    let (server, _) = tool.strip_prefix("mcp__")?.split_once("__")?;
    Some(server)
}

/// A command that starts with `cat`, `head`, `tail`, `less` or `more`, and a space.
pub struct CatCommand<'a> {
    /// Which of the five it is.
    pub program: &'a str,
    /// Everything after the space.
    pub arguments: &'a str,
}

impl<'a> CatCommand<'a> {
    /// Splits `text`, if it starts that way.
    pub fn parse(text: &'a str) -> Option<Self> {
        let program = *CAT_FAMILY.iter().find(|name| text.starts_with(**name))?;
        let arguments = text[program.len()..].strip_prefix(' ')?;
        Some(CatCommand { program, arguments })
    }
}

/// Whether `command` is a [`CatCommand`]. This is the article's test, which pipes do not affect.
pub fn is_cat_family(command: &str) -> bool {
    CatCommand::parse(command).is_some()
}

/// Whose rules a command line follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shell {
    /// bash, zsh and their like.
    Posix,
    /// Windows PowerShell or `pwsh`.
    PowerShell,
    /// Windows' `cmd.exe`.
    Cmd,
}

impl Shell {
    /// The shell that a program's name or path stands for, if it is one.
    pub fn of_program(path: &str) -> Option<Shell> {
        let file = path.as_bytes().rsplit(|byte| matches!(byte, b'/' | b'\\')).next()?;
        let mut room = [0; "powershell.exe".len()];
        let name = in_lower_case(file, &mut room)?;
        match name.strip_suffix(b".exe").unwrap_or(name) {
            b"sh" | b"bash" | b"zsh" | b"dash" | b"ash" | b"ksh" | b"fish" => Some(Shell::Posix),
            b"powershell" | b"pwsh" => Some(Shell::PowerShell),
            b"cmd" => Some(Shell::Cmd),
            _ => None,
        }
    }
}

/// A program's name in lower case, written in `room` so that nothing is allocated. `None` if it does not fit.
#[inline]
pub fn in_lower_case<'r>(name: &[u8], room: &'r mut [u8]) -> Option<&'r [u8]> {
    let lower_case = room.get_mut(..name.len())?;
    for (lower, letter) in lower_case.iter_mut().zip(name) {
        *lower = letter.to_ascii_lowercase();
    }
    Some(lower_case)
}

/// What a shell call runs.
pub struct CommandLine<'a> {
    /// The command.
    pub text: Cow<'a, str>,
    /// Its shell, if the call's input tells.
    pub shell: Option<Shell>,
}

/// The members of a call's input that some stage reads.
#[derive(Default)]
pub struct Input<'a> {
    /// As JSON: a string, or a list of words.
    command: Option<&'a str>,
    /// The program that is asked to run the command.
    shell: Option<Str<'a>>,
    /// Free text: a patch, or the JavaScript of Codex's `exec`.
    pub text: Option<Str<'a>>,
    /// The file or folder that the call works on.
    pub path: Option<Str<'a>>,
    /// The address that the call fetches or opens.
    pub url: Option<Str<'a>>,
    /// Which subagent or skill was asked for.
    pub helper: Option<Str<'a>>,
    /// The folder that the command starts in.
    pub workdir: Option<Str<'a>>,
    /// Whether the call asks for a range of lines.
    pub bounded: bool,
    /// Whether the call leaves its command running in the background.
    pub background: bool,
}

impl<'a> Input<'a> {
    /// Reads a call's input, a JSON object. Anything else gives an input with no members.
    pub fn parse(json: &'a str) -> Self {
        let mut input = Input::default();
        weighbridge_json::members(json, |key, value| match key {
            "command" | "cmd" => input.command = Some(value),
            "shell" => input.shell = Str::of(value),
            "input" | "patchText" => input.text = Str::of(value),
            "file_path" | "filePath" | "notebook_path" | "absolute_path" => input.path = Str::of(value),
            "path" | "dir_path" => input.path = input.path.or(Str::of(value)),
            "workdir" => input.workdir = Str::of(value),
            "url" => input.url = Str::of(value),
            "subagent_type" | "agent_type" | "skill" => input.helper = Str::of(value),
            "offset" | "limit" | "start_line" | "end_line" | "view_range" => {
                input.bounded |= is_a_bound(value)
            }
            "run_in_background" => input.background = value == "true",
            _ => {}
        });
        input
    }

    /// The subagent or skill that was asked for, without any words after its name.
    pub fn helper_name(&self) -> Option<Cow<'a, str>> {
        let text = self.helper?.text();
        let name = text.split_whitespace().next()?;
        let is_name = name.chars().all(|letter| letter.is_alphanumeric() || "._+-:/".contains(letter));
        (is_name && !name.contains("://")).then(|| name.to_owned().into())
    }

    /// The shell command, however the agent wraps it. Each of these gives `ls -l`:
    ///
    /// ```text
    /// {"command": "ls -l"}
    /// {"command": ["bash", "-lc", "ls -l"]}
    /// {"input": "await tools.exec_command({cmd: 'ls -l'})"}
    /// ```
    pub fn command(&self) -> Option<Cow<'a, str>> {
        self.command_line().map(|line| line.text)
    }

    /// The [`command`](Self::command), with its shell.
    pub fn command_line(&self) -> Option<CommandLine<'a>> {
        let shell = self.shell.and_then(|program| Shell::of_program(&program.text()));
        let Some(json) = self.command else {
            let script = self.text?.text();
            return command_in_script(&script).map(|text| CommandLine { text: text.into(), shell });
        };
        if let Some(line) = Str::of(json) {
            return Some(CommandLine { text: line.text(), shell });
        }
        let words: Vec<String> = serde_json::from_str(json).ok()?;
        Some(command_of_words(&words))
    }
}

/// Whether a hook that tests `jq '.offset // empty'` takes this JSON value for a bound, malformed or not.
fn is_a_bound(value: &str) -> bool {
    !matches!(value, "null" | "false" | "\"\"")
}

/// The script that `words` give to a shell, or else the words themselves, quoted.
fn command_of_words(words: &[String]) -> CommandLine<'static> {
    if let [program, flag, script] = words
        && matches!(flag.as_str(), "-c" | "-lc" | "-Command")
        && let Some(shell) = Shell::of_program(program)
    {
        return CommandLine { text: script.clone().into(), shell: Some(shell) };
    }
    let quoted: Vec<String> = words.iter().map(|word| shell_quoted(word)).collect();
    CommandLine { text: quoted.join(" ").into(), shell: Some(Shell::Posix) }
}

/// `word` in single quotes, so that a POSIX shell takes it literally.
pub fn shell_quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// The first `cmd: "..."` of a script that calls `tools.exec_command`.
fn command_in_script(script: &str) -> Option<String> {
    if !script.contains("exec_command") {
        return None;
    }
    let literal = after_cmd_key(script)?;
    let (quote, rest) = literal.split_at(1);
    if quote == "\""
        && let Ok(json) = Scanner::new(literal).raw()
        && let Ok(command) = serde_json::from_str(json)
    {
        return Some(command);
    }
    rest.split(quote).next().map(str::to_owned)
}

/// The script from the quote that opens a `cmd` member's value. A key inside a string or a comment is text.
fn after_cmd_key(script: &str) -> Option<&str> {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    let mut rest = script;
    while let Some(first) = rest.chars().next() {
        let after_key = ["cmd", "\"cmd\"", "'cmd'"].iter().find_map(|key| rest.strip_prefix(key));
        let value = after_key.and_then(|after| after.strip_prefix(':')).map(str::trim_start);
        if value.is_some_and(|value| value.starts_with(QUOTES)) {
            return value;
        }
        rest = &rest[first.len_utf8()..];
        if QUOTES.contains(&first) {
            let mut is_escaped = false;
            let closes = |letter: char| {
                let is_end = letter == first && !is_escaped;
                is_escaped = letter == '\\' && !is_escaped;
                is_end
            };
            rest = rest.split_once(closes)?.1;
        } else if first == '/' && rest.starts_with('/') {
            rest = rest.split_once('\n')?.1;
        } else if first.is_alphanumeric() {
            rest = rest.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_found_however_it_is_wrapped() {
        for (json, command) in [
            (r#"{"cmd":"ls -l"}"#, "ls -l"),
            (r#"{"command":["bash","-lc","ls -l"]}"#, "ls -l"),
            (r#"{"command":["grep","-c","a"]}"#, "'grep' '-c' 'a'"),
            (r#"{"command":["echo","it's"]}"#, r"'echo' 'it'\''s'"),
            (r#"{"input":"run(cmd); exec_command({cmd: `ls -l`})"}"#, "ls -l"),
            (r#"{"input":"exec_command({\"cmd\":\"echo \\\"a\\\"\"})"}"#, r#"echo "a""#),
        ] {
            assert_eq!(Input::parse(json).command().as_deref(), Some(command));
        }
    }

    #[test]
    fn zero_is_a_bound_and_an_empty_value_is_not() {
        assert!(Input::parse(r#"{"offset":0,"limit":null}"#).bounded);
        assert!(!Input::parse(r#"{"offset":"","limit":false}"#).bounded);
    }
}
