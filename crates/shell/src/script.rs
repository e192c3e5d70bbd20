//! Finds the script that one shell gives to another: `bash -c`, `powershell -Command` or `cmd /c`.

use weighbridge_record::call::Shell;

/// `bash -c "sh -c ..."` is followed this far.
pub const MAX_SHELL_DEPTH: u8 = 3;

/// PowerShell's options that take a value. Any start of a name stands for the whole.
const POWERSHELL_VALUE_OPTIONS: [&str; 8] = [
    "-executionpolicy",
    "-ep",
    "-workingdirectory",
    "-wd",
    "-windowstyle",
    "-inputformat",
    "-outputformat",
    "-version",
];

/// A command line, and the shell that reads it.
pub struct Script {
    /// The command line.
    pub text: String,
    /// Whose rules it follows.
    pub shell: Shell,
}

impl Script {
    /// The script among `arguments`, if `program` is a shell and was given one.
    pub fn given_to(program: &str, arguments: &[&str]) -> Option<Script> {
        let shell = Shell::of_program(program)?;
        let text = match shell {
            Shell::Posix => of_posix_shell(arguments)?.to_owned(),
            Shell::PowerShell => of_powershell(program, arguments)?.join(" "),
            Shell::Cmd => of_cmd(arguments)?,
        };
        Some(Script { text, shell })
    }
}

/// The script is the first operand, if any option has a `c`: `-euo pipefail -c SCRIPT`, or `-cl SCRIPT`.
fn of_posix_shell<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let mut words = arguments.iter().copied();
    let mut has_script = false;
    while let Some(word) = words.next() {
        if !word.starts_with(['-', '+']) {
            return has_script.then_some(word);
        }
        let letters = if word.starts_with("--") { "" } else { word };
        has_script |= letters.contains('c');
        if letters.contains(['o', 'O']) || matches!(word, "--rcfile" | "--init-file") {
            words.next();
        }
    }
    None
}

/// The words after `-Command`. Windows PowerShell, unlike `pwsh`, takes bare words for a command too.
fn of_powershell<'w, 'a>(program: &str, mut arguments: &'w [&'a str]) -> Option<&'w [&'a str]> {
    while let [word, rest @ ..] = arguments {
        if !word.starts_with(['-', '/']) {
            return (program == "powershell").then_some(arguments);
        }
        let option = word.to_ascii_lowercase().replacen('/', "-", 1);
        if "-command".starts_with(&option) {
            return Some(rest);
        }
        if option.starts_with("-no") || matches!(option.as_str(), "-sta" | "-mta" | "-login") {
            arguments = rest;
        } else if POWERSHELL_VALUE_OPTIONS.iter().any(|name| name.starts_with(&option)) {
            arguments = rest.get(1..)?;
        } else {
            return None;
        }
    }
    None
}

/// What follows `/c`, which Git Bash writes `//c`.
fn of_cmd(arguments: &[&str]) -> Option<String> {
    let is_switch = |word: &&str| matches!(*word, "/c" | "/C" | "//c" | "//C" | "/k" | "/K");
    let words = &arguments[arguments.iter().position(is_switch)? + 1..];
    if let [line] = words {
        return Some((*line).to_owned());
    }
    let requoted =
        |word: &&str| if word.contains([' ', '&', '|']) { format!("\"{word}\"") } else { (*word).to_owned() };
    Some(words.iter().map(requoted).collect::<Vec<_>>().join(" "))
}
