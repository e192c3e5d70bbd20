//! How Windows differs: which shell runs a call, and programs' endings, case and aliases.

use weighbridge_record::call::Shell;
use weighbridge_record::{Record, paths};

use crate::families::{FILES, Families, READ, SEARCH, SHELL, SYSTEM};
use weighbridge_shell::lexer::{Output, Token, tokens};

/// The endings of scripts that Windows runs. Many tools start through one, as npm does through `npm.cmd`.
pub const SCRIPT_ENDINGS: [&str; 3] = [".cmd", ".bat", ".ps1"];

/// Cmdlets, each with its built-in aliases.
const ALIASES: &[(&str, &[&str])] = &[
    ("Get-Content", &["cat", "gc", "type"]),
    ("Get-ChildItem", &["ls", "dir", "gci"]),
    ("Get-Item", &["gi"]),
    ("Select-String", &["sls"]),
    ("Add-Content", &["ac"]),
    ("Tee-Object", &["tee"]),
    ("New-Item", &["ni"]),
    ("Remove-Item", &["rm", "ri", "del", "erase", "rd", "rmdir"]),
    ("Copy-Item", &["cp", "copy", "cpi"]),
    ("Move-Item", &["mv", "move", "mi"]),
    ("Rename-Item", &["ren", "rni"]),
    ("Select-Object", &["select"]),
    ("Where-Object", &["where", "?"]),
    ("ForEach-Object", &["foreach", "%"]),
    ("Sort-Object", &["sort"]),
    ("Measure-Object", &["measure"]),
    ("Compare-Object", &["compare", "diff"]),
    ("Invoke-WebRequest", &["iwr"]),
    ("Invoke-RestMethod", &["irm"]),
    ("Get-Process", &["ps", "gps"]),
    ("Stop-Process", &["kill", "spps"]),
    ("Start-Process", &["start", "saps"]),
    ("Get-Command", &["gcm"]),
    ("Get-Location", &["pwd", "gl"]),
    ("Set-Location", &["cd", "chdir", "sl"]),
    ("Write-Output", &["echo", "write"]),
];

/// The shell of a call whose input names none.
///
/// Claude Code has a tool for each shell, and its `Bash` is Git Bash on Windows. Codex and Gemini have one
/// tool, which runs PowerShell there. Gemini's project may be a hash, and then only `line` can tell.
pub fn likely_shell(record: &Record, line: &str, families: &Families) -> Shell {
    let project = record.project.as_deref().unwrap_or_default();
    let is_powershell = match record.tool.as_deref() {
        Some("Bash" | "bash") => false,
        Some("PowerShell" | "powershell") => true,
        _ if project.starts_with('/') => false,
        _ if paths::is_windows(project) => true,
        _ => tokens(line, Shell::Posix)
            .any(|token| matches!(token, Token::Word(word) if is_sign_of_powershell(word, families))),
    };
    if is_powershell { Shell::PowerShell } else { Shell::Posix }
}

/// Whether `word` is a cmdlet, an `$env:` variable or a Windows path.
fn is_sign_of_powershell(word: &str, families: &Families) -> bool {
    let is_cmdlet =
        word.starts_with(char::is_uppercase) && word.contains('-') && families.program(word).is_some();
    // A POSIX shell has no use for a bare backslash before a letter inside a word.
    let is_relative_path = !word.contains(['"', '\'', '$'])
        && word
            .split_once('\\')
            .is_some_and(|(folder, rest)| !folder.is_empty() && rest.starts_with(char::is_alphanumeric));
    let has_drive = word.contains(":\\") && paths::is_windows(word.trim_start_matches(['"', '\'']));
    is_cmdlet || is_relative_path || has_drive || word.starts_with("$env:")
}

/// `name` without the first of `endings` that it has, in any case.
pub fn without_ending<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
    let (stem, ending) = name.split_at(name.rfind('.')?);
    endings.iter().any(|known| known.eq_ignore_ascii_case(ending)).then_some(stem)
}

/// The name that the table has for the program `file`, or else its own without `.exe`.
///
/// `NPM.cmd` is `npm` in any shell. `cat` is `Get-Content` in PowerShell, but `cat.exe` is `cat`.
pub fn program_name<'a>(file: &'a str, shell: Shell, families: &Families) -> &'a str {
    if let Some(stem) = without_ending(file, &[".exe", ".com"]) {
        return families.spelling(stem).or(without_ending(file, &[".exe"])).unwrap_or(file);
    }
    if let Some(stem) = without_ending(file, &SCRIPT_ENDINGS) {
        // `test.bat` and `install.ps1` are a project's own scripts, and not Unix's `test` and `install`.
        let is_tool = |name: &&str| {
            families.program(name).is_none_or(|row| ![SHELL, FILES, SYSTEM].contains(&row.family))
        };
        return families.spelling(stem).filter(is_tool).unwrap_or(file);
    }
    match shell {
        Shell::Posix => file,
        Shell::PowerShell => cmdlet_of_alias(file).or_else(|| families.spelling(file)).unwrap_or(file),
        Shell::Cmd => families.spelling(file).unwrap_or(file),
    }
}

fn cmdlet_of_alias(name: &str) -> Option<&'static str> {
    let has_alias = |aliases: &[&str]| aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name));
    ALIASES.iter().find(|(_, aliases)| has_alias(aliases)).map(|(cmdlet, _)| *cmdlet)
}

/// The family of a program that does something else in cmd than on Unix.
pub fn family_in_cmd(program: &str) -> Option<&'static str> {
    match program {
        "type" => Some(READ),
        "find" => Some(SEARCH),
        _ => None,
    }
}

/// Where a pipeline's output goes if `word` is a cmdlet that takes the place of a redirection.
pub fn output_of_cmdlet(word: &str) -> Option<Output> {
    match word.to_ascii_lowercase().as_str() {
        "out-null" => Some(Output::Discarded),
        "out-file" | "set-content" | "add-content" | "ac" => Some(Output::Saved),
        _ => None,
    }
}
