//! The live PreToolUse hook. It denies by printing JSON and passes by printing nothing, because a valid
//! "allow" would skip the user's permission prompt.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_json::{Spelling, Str};
use weighbridge_record::call::Input;
use weighbridge_shunt::command::{operand, without_quotes};

use weighbridge_record::Verdict;

use crate::verdict::Length;

/// Ranges mean nothing in these, so a denial would leave the agent no way to read them.
const PICTURES: [&str; 6] = ["png", "jpg", "jpeg", "gif", "webp", "pdf"];
/// Counting stops once the verdict is known, but goes this far for the sake of an exact figure.
const COUNT_EXACTLY: u64 = 1 << 20;
/// A file with too few newlines in this many bytes passes, so that no file can stall the agent.
const COUNT_AT_MOST: u64 = 16 << 20;
const MAX_EVENT: u64 = 64 << 20;

pub fn run(threshold: u64) -> Result<Status> {
    if io::stdin().is_terminal() {
        return Err(Stop::Usage("--hook reads one PreToolUse event from stdin".into()));
    }
    let (mut event, mut spare) = (Vec::new(), String::new());
    io::stdin()
        .take(MAX_EVENT)
        .read_to_end(&mut event)
        .map_err(|error| Stop::Failed(format!("stdin: {error}")))?;
    let mut scanner =
        weighbridge_json::read_line(weighbridge_cli::input::trimmed(&event), Spelling::Original, &mut spare);
    let (mut tool, mut input, mut folder) = ("", "", None);
    let parsed = scanner.object(|scanner, key| match key {
        "tool_name" => scanner.name().map(|name| tool = name),
        "tool_input" => scanner.raw().map(|json| input = json),
        "cwd" => scanner.string().map(|cwd| folder = cwd.map(Str::text)),
        _ => scanner.skip(),
    });
    parsed.map_err(|_| Stop::Failed("the event is not valid JSON, so the call passes".into()))?;
    if let Some(path) = file_named(tool, &Input::parse(input), Path::new(folder.as_deref().unwrap_or(".")))
        && let Ok(length) = count_lines(&path, threshold)
        && length.judge(threshold).0 == Verdict::Block
    {
        let denial = serde_json::json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": advice(&path, length, threshold),
        }});
        writeln!(io::stdout(), "{denial}").map_err(|error| Stop::writing("the output", &error))?;
    }
    Ok(Status::Success)
}

fn file_named(tool: &str, input: &Input, folder: &Path) -> Option<PathBuf> {
    let path = match tool {
        "Read" if !input.bounded => folder.join(&*input.path?.text()),
        "Bash" => {
            let command = input.command()?;
            let word = operand(&command)?.ok()?.word;
            first_match(word, folder).unwrap_or_else(|| folder.join(without_quotes(word)))
        }
        _ => return None,
    };
    let is_picture = path
        .extension()
        .is_some_and(|ending| PICTURES.iter().any(|picture| ending.eq_ignore_ascii_case(picture)));
    (!is_picture).then_some(path)
}

/// shunt's script leaves the word unquoted, so its shell expands it as a glob, quotation marks and all.
fn first_match(word: &str, folder: &Path) -> Option<PathBuf> {
    if !word.contains(['*', '?', '[']) {
        return None;
    }
    let mut word = word.to_owned();
    while word.contains("**") {
        word = word.replace("**", "*");
    }
    let pattern = Path::new(&glob::Pattern::escape(folder.to_str()?)).join(word);
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    glob::glob_with(pattern.to_str()?, options).ok()?.flatten().next()
}

fn count_lines(path: &Path, threshold: u64) -> io::Result<Length> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Ok(Length { min: 0, max: 0 });
    }
    let mut options = File::options();
    // In case it has just been replaced by a pipe.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    let mut file = options.read(true).open(path)?.take(metadata.len());
    let (mut buffer, mut read, mut newlines) = ([0; 64 << 10], 0, 0);
    while read < if newlines > threshold { COUNT_EXACTLY } else { COUNT_AT_MOST } {
        let count = file.read(&mut buffer)?;
        if count == 0 {
            return Ok(Length { min: newlines, max: newlines });
        }
        read += count as u64;
        newlines += memchr::memchr_iter(b'\n', &buffer[..count]).count() as u64;
    }
    Ok(Length { min: newlines, max: u64::MAX })
}

/// It opens as shunt's does, so that reports count both hooks' denials.
fn advice(path: &Path, length: Length, threshold: u64) -> String {
    let lines =
        if length.min == length.max { length.min.to_string() } else { format!("over {}", length.min - 1) };
    let mut advice = format!(
        "File is {lines} lines (threshold: {threshold}). Read only the range you need (Read with offset and limit), or search it with Grep."
    );
    if std::env::var_os("WEIGHBRIDGE_WORKER").is_some_and(|worker| !worker.is_empty()) {
        let quoted = path.to_string_lossy().replace('\'', "'\\''");
        advice += &format!(
            " To ask about the whole file, delegate: bulk-read --question 'YOUR QUESTION' --paths '{quoted}'"
        );
    }
    advice
}
