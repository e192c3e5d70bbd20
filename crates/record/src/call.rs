//! What a call's tool does and what its input names, across agents.

use std::borrow::Cow;

use weighbridge_json::{Scanner, Str};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Read,
    Shell,
    Edit,
}

impl Role {
    pub fn of(tool: &str) -> Option<Role> {
        match tool {
            "Read" | "read_file" => Some(Role::Read),
            "Bash" | "PowerShell" | "exec_command" | "shell_command" | "shell" | "local_shell" | "exec"
            | "run_shell_command" => Some(Role::Shell),
            "Edit" | "MultiEdit" | "Write" | "NotebookEdit" | "replace" | "write_file" => Some(Role::Edit),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Role::Read => "read",
            Role::Shell => "shell",
            Role::Edit => "edit",
        }
    }
}

/// The server of a tool named `mcp__<server>__<tool>`.
pub fn mcp_server(tool: &str) -> Option<&str> {
    Some(tool.strip_prefix("mcp__")?.split_once("__")?.0)
}

/// Splits text that starts with `cat `, `head `, `tail `, `less ` or `more `.
pub fn split_cat_family(text: &str) -> Option<(&str, &str)> {
    let program = ["cat", "head", "tail", "less", "more"].into_iter().find(|name| text.starts_with(name))?;
    Some((program, text[program.len()..].strip_prefix(' ')?))
}

/// The article's test, which pipes do not affect.
pub fn is_cat_family(command: &str) -> bool {
    split_cat_family(command).is_some()
}

/// The members of a call's input that some stage reads.
#[derive(Default)]
pub struct Input<'a> {
    command: Option<&'a str>,
    /// Free text: a patch, or the JavaScript of Codex's `exec`.
    pub text: Option<Str<'a>>,
    pub path: Option<Str<'a>>,
    pub url: Option<Str<'a>>,
    /// Which subagent or skill was asked for.
    pub helper: Option<Str<'a>>,
    pub bounded: bool,
    pub background: bool,
}

impl<'a> Input<'a> {
    pub fn parse(json: &'a str) -> Self {
        let mut input = Input::default();
        weighbridge_json::members(json, |key, value| match key {
            "command" | "cmd" => input.command = Some(value),
            "input" => input.text = Str::of(value),
            "file_path" | "notebook_path" | "absolute_path" => input.path = Str::of(value),
            "path" | "dir_path" => input.path = input.path.or(Str::of(value)),
            "url" => input.url = Str::of(value),
            "subagent_type" | "agent_type" | "skill" => input.helper = Str::of(value),
            // What shunt's `jq '.offset // empty'` takes for a bound, malformed or not.
            "offset" | "limit" | "start_line" | "end_line" if !matches!(value, "null" | "false" | "\"\"") => {
                input.bounded = true;
            }
            "run_in_background" => input.background = value == "true",
            _ => {}
        });
        input
    }

    /// The shell command, however the agent wraps it.
    pub fn command(&self) -> Option<Cow<'a, str>> {
        let Some(command) = self.command else {
            return command_in_script(&self.text?.text()).map(Cow::Owned);
        };
        if let Some(line) = Str::of(command) {
            return Some(line.text());
        }
        let words: Vec<String> = serde_json::from_str(command).ok()?;
        let quoted = words.iter().map(|word| format!("'{}'", word.replace('\'', "'\\''")));
        Some(match words.as_slice() {
            [_, flag, script] if matches!(flag.as_str(), "-c" | "-lc" | "-Command") => script.clone().into(),
            _ => quoted.collect::<Vec<_>>().join(" ").into(),
        })
    }
}

/// The first `cmd: "..."` of a script that calls `tools.exec_command`.
fn command_in_script(script: &str) -> Option<String> {
    let literal = script.match_indices("cmd").find_map(|(at, _)| {
        let value = script[at + 3..].trim_start_matches('"').strip_prefix(':')?.trim_start();
        value.starts_with(['"', '\'', '`']).then_some(value)
    })?;
    let (mark, rest) = literal.split_at(1);
    let as_json = (mark == "\"").then(|| serde_json::from_str(Scanner::new(literal).raw().ok()?).ok());
    as_json.flatten().or_else(|| Some(rest.split(mark).next()?.to_owned()))
}
