//! The live PreToolUse hook. It denies by printing JSON and passes by printing nothing, because a valid
//! "allow" would skip the user's permission prompt.

mod folder;
mod powershell;

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use weighbridge_cli::run::{Result, Status, Stop};
use weighbridge_json::Spelling;
use weighbridge_record::call::{Input, shell_quoted};
use weighbridge_shunt::Denial;
use weighbridge_shunt::claims::MAX_PROMPT_BYTES;
use weighbridge_shunt::command::operand;
use weighbridge_shunt::rule::{HookedTool, Length};

use folder::WorkingFolder;

/// Ranges mean nothing in these, so a denial would leave the agent no way to read them.
const READ_ONLY_WHOLE: [&str; 7] = ["png", "jpg", "jpeg", "gif", "webp", "pdf", "ipynb"];
/// Counting could stop once the verdict is known, but goes this far for the sake of an exact figure.
const EXACT_COUNT_BYTES: u64 = 1 << 20;
/// A file with too few newlines in this many bytes passes, so that no file can stall the agent.
const MAX_COUNT_BYTES: u64 = 16 << 20;
const MAX_EVENT_BYTES: u64 = 64 << 20;

/// What Claude Code sends before a tool runs. A member of the wrong type counts as absent.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    tool_name: Value,
    tool_input: Value,
    /// The folder that relative paths start from.
    cwd: Value,
}

/// Reads one event from stdin, and prints a denial if it is a whole read of a file over `threshold` lines.
pub fn run(threshold: u64) -> Result<Status> {
    if io::stdin().is_terminal() {
        return Err(Stop::Usage("--hook reads one PreToolUse event from stdin".into()));
    }
    let mut bytes = Vec::new();
    io::stdin()
        .take(MAX_EVENT_BYTES)
        .read_to_end(&mut bytes)
        .map_err(|error| Stop::Failed(format!("stdin: {error}")))?;
    let event = Event::parse(&bytes)
        .map_err(|_| Stop::Failed("the event is not valid JSON, so the call passes".into()))?;
    if let Some(path) = event.file_read_whole()
        && !has_no_ranges(&path)
        && let Ok(length) = count_lines(&path, threshold)
        && length.is_blocked(threshold)
    {
        let denial = serde_json::json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": advice(&event, &path, length, threshold),
        }});
        writeln!(io::stdout(), "{denial}").map_err(|error| Stop::writing("the output", &error))?;
    }
    Ok(Status::Success)
}

impl Event {
    /// Reads the first JSON value in `bytes`.
    fn parse(bytes: &[u8]) -> serde_json::Result<Event> {
        // serde_json refuses a byte order mark, and the lone surrogates that JavaScript writes.
        let trimmed = weighbridge_cli::input::trimmed(bytes);
        let mut spare = String::new();
        let mended = weighbridge_json::read_line(trimmed, Spelling::Original, &mut spare).text();
        Event::deserialize(&mut serde_json::Deserializer::from_str(mended))
    }

    fn is_powershell(&self) -> bool {
        self.tool_name == "PowerShell"
    }

    /// The file whose lines decide on this call: the one that shunt would count, or that PowerShell prints.
    fn file_read_whole(&self) -> Option<PathBuf> {
        let folder = WorkingFolder::new(self.cwd.as_str().unwrap_or("."));
        let json = self.tool_input.to_string();
        let input = Input::parse(&json);
        if self.is_powershell() {
            let file = powershell::file_printed_whole(&input.command()?)?;
            // A name such as `[id].tsx` is more likely a file than a pattern.
            return folder.locate(&file).filter(|path| path.exists()).or_else(|| folder.first_match(&file));
        }
        match HookedTool::named(self.tool_name.as_str()?)? {
            HookedTool::Read if input.bounded => None,
            HookedTool::Read => folder.locate(&input.path?.text()),
            HookedTool::Bash => {
                let command = input.command()?;
                let operand = operand(&command)?.ok()?;
                // shunt's script leaves the word unquoted, so it is expanded as a glob, quotation marks and all.
                folder.first_match(operand.word).or_else(|| folder.locate(&operand.path()))
            }
        }
    }
}

fn has_no_ranges(path: &Path) -> bool {
    let Some(ending) = path.extension() else { return false };
    READ_ONLY_WHOLE.iter().any(|known| ending.eq_ignore_ascii_case(known))
}

/// Counts a file's newlines, as far as the limits above allow. Anything but a regular file has none.
fn count_lines(path: &Path, threshold: u64) -> io::Result<Length> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Ok(Length::exactly(0));
    }
    let mut options = File::options();
    // In case it has just been replaced by a pipe.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    let mut file = options.read(true).open(path)?.take(metadata.len());
    let mut buffer = [0; 64 << 10];
    let mut bytes_read = 0;
    let mut newlines = 0;
    loop {
        let count = file.read(&mut buffer)?;
        if count == 0 {
            return Ok(Length::exactly(newlines));
        }
        bytes_read += count as u64;
        newlines += memchr::memchr_iter(b'\n', &buffer[..count]).count() as u64;
        let limit = if newlines > threshold { EXACT_COUNT_BYTES } else { MAX_COUNT_BYTES };
        if bytes_read >= limit {
            return Ok(Length::at_least(newlines));
        }
    }
}

/// Tells the agent why its call was denied, and what to do instead.
fn advice(event: &Event, path: &Path, length: Length, threshold: u64) -> String {
    let mut advice = Denial::of(length).notice(threshold);
    advice += " Read only the range you need (Read with offset and limit), or search it with Grep.";
    let has_worker = std::env::var_os("WEIGHBRIDGE_WORKER").is_some_and(|worker| !worker.is_empty());
    if has_worker && fs::metadata(path).is_ok_and(|file| file.len() < MAX_PROMPT_BYTES) {
        advice += " To ask about the whole file, delegate:";
        advice += " weighbridge bulk-read --question 'YOUR QUESTION' --paths ";
        let quoted = if event.is_powershell() { powershell::quoted } else { shell_quoted };
        advice += &quoted(&path.to_string_lossy());
    }
    advice
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file_of(event: &str) -> Option<PathBuf> {
        Event::parse(event.as_bytes()).unwrap().file_read_whole()
    }

    #[test]
    fn a_byte_order_mark_and_a_lone_surrogate_do_not_hide_a_read() {
        let event =
            r#"{"tool_name":"Bash","cwd":"w","tool_input":{"command":"cat a","description":"\ud83d"}}"#;
        assert!(file_of(&format!("\u{feff}{event}\n")).unwrap().ends_with("w/a"));
    }

    #[test]
    fn a_member_of_the_wrong_type_counts_as_absent() {
        let event = r#"{"tool_name":"Read","cwd":5,"tool_input":{"file_path":"a"}}"#;
        let file = std::path::absolute(file_of(event).unwrap()).unwrap();
        assert_eq!(file, std::env::current_dir().unwrap().join("a"));
        assert_eq!(file_of(r#"{"tool_name":null}"#), None);
    }
}
