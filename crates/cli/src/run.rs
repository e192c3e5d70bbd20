//! The one way out of every executable: messages and exit statuses.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Mutex, OnceLock};

use crate::lock;
use crate::text::printable;

/// How a run that reached its end went. The worst outcome is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// All input was read, and no budget was crossed. Exit status 0.
    Success,
    /// A `--fail-if` budget was crossed. Exit status 3.
    OverBudget,
    /// Some input could not be read. The rest was still reported. Exit status 1.
    Incomplete,
}

/// Why a run stopped early.
#[derive(Debug, PartialEq)]
pub enum Stop {
    /// A mistake in the options, or in a file that the user wrote. Exit status 2.
    Usage(String),
    /// Anything else that went wrong, with its message. Exit status 1.
    Failed(String),
    /// Whoever read the output has had enough, as `head` does. Exit status 0.
    PipeClosed,
}

/// The result of anything that can end a run.
pub type Result<T> = std::result::Result<T, Stop>;

impl Stop {
    /// The stop for an `error` in writing to the output called `name`.
    pub fn writing(name: impl std::fmt::Display, error: &io::Error) -> Stop {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Stop::PipeClosed,
            // ERROR_PIPE_NOT_CONNECTED, which Rust does not count as a broken pipe.
            _ if cfg!(windows) && error.raw_os_error() == Some(233) => Stop::PipeClosed,
            _ => Stop::Failed(format!("cannot write {name}: {error}")),
        }
    }
}

static PROGRAM: OnceLock<&str> = OnceLock::new();
static SUBCOMMAND: OnceLock<&str> = OnceLock::new();

/// Puts `name` before every later message, for a subcommand that is also called under that name.
pub fn speak_as(name: &'static str) {
    SUBCOMMAND.get_or_init(|| name);
}

/// What has been said within [`holding_warnings`].
static HELD: Mutex<Option<Vec<String>>> = Mutex::new(None);

/// Runs `job`, and adds to `warnings` what it would have said on stderr, on any thread.
pub fn holding_warnings<T>(warnings: &mut Vec<String>, job: impl FnOnce() -> T) -> T {
    let swap = |new| std::mem::replace(&mut *lock(&HELD), new);
    let outer = swap(Some(Vec::new()));
    let outcome = job();
    warnings.extend(swap(outer).unwrap_or_default());
    outcome
}

/// Says one thing on stderr, under the program's name.
pub fn warn(message: &str) {
    if let Some(held) = &mut *lock(&HELD) {
        held.push(message.into());
        return;
    }
    let program = SUBCOMMAND.get().or(PROGRAM.get()).unwrap_or(&"weighbridge");
    let _ = writeln!(io::stderr(), "{program}: {}", printable(message));
}

/// Parses the command line, runs `job`, and turns its end into an exit status.
pub fn main<A: clap::Parser>(program: &'static str, job: impl FnOnce(A) -> Result<Status>) -> ExitCode {
    PROGRAM.get_or_init(|| program);
    let code = match A::try_parse() {
        Ok(args) => conclude(job(args)),
        Err(mut error) => {
            let command = A::command();
            let subcommand = std::env::args_os().nth(1).and_then(|word| command.find_subcommand(word));
            crate::tips::improve(&mut error, subcommand.unwrap_or(&command));
            // `--help` and `--version` come this way too, with status 0.
            let _ = error.print();
            error.exit_code() as u8
        }
    };
    // Claude Code blocks a call when its hook exits 2, and a hook must fail open.
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if is_hook(program, &words) || is_status_line(program, &words) {
        return ExitCode::SUCCESS;
    }
    ExitCode::from(code)
}

/// Prints the outcome's message, if it has one, and returns its exit status.
fn conclude(outcome: Result<Status>) -> u8 {
    match outcome {
        Ok(Status::Success) | Err(Stop::PipeClosed) => 0,
        Ok(Status::Incomplete) => 1,
        Ok(Status::OverBudget) => 3,
        Err(Stop::Failed(message)) => {
            warn(&message);
            1
        }
        Err(Stop::Usage(message)) => {
            warn(&message);
            2
        }
    }
}

/// Whether this is `intercept --hook`. It goes by the raw `words` after the program's name, because they may
/// have failed to parse.
fn is_hook(program: &str, words: &[OsString]) -> bool {
    let words: Vec<_> =
        words.iter().map(|word| word.to_string_lossy()).take_while(|word| word != "--").collect();
    let is_intercept = match (program, words.first()) {
        ("intercept", _) => true,
        // An option put before the subcommand is one more mistake that a hook's command can have.
        ("weighbridge", Some(first)) if first.starts_with('-') => {
            words.iter().any(|word| word == "intercept")
        }
        ("weighbridge", Some(first)) => first == "intercept",
        _ => false,
    };
    is_intercept && words.iter().any(|word| word == "--hook" || word.starts_with("--hook="))
}

/// Whether this is `weighbridge statusline`, which must never fail loudly. Anywhere but in first place the word
/// may be a value, as in `--project statusline`, and a report must keep its exit status.
fn is_status_line(program: &str, words: &[OsString]) -> bool {
    program == "weighbridge" && words.first().is_some_and(|word| word == "statusline")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_is_recognised_even_when_its_options_are_wrong() {
        for line in
            ["intercept --oops --hook=1", "weighbridge intercept --hook", "weighbridge -x intercept --hook"]
        {
            assert!(is_hook_line(line), "{line}");
        }
    }

    #[test]
    fn words_that_only_look_like_a_hook_are_not_one() {
        for line in [
            "pair intercept.jsonl --hookz",
            "pair intercept --hook",
            "weighbridge pair intercept --hook",
            "weighbridge intercept.jsonl --hook",
            "intercept --hookz",
            "intercept -- --hook",
        ] {
            assert!(!is_hook_line(line), "{line}");
        }
    }

    fn is_hook_line(line: &str) -> bool {
        let (program, rest) = line.split_once(' ').unwrap();
        is_hook(program, &rest.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn only_a_broken_pipe_is_a_harmless_write_error() {
        assert_eq!(Stop::writing("out", &io::ErrorKind::BrokenPipe.into()), Stop::PipeClosed);
        let full = io::Error::other("disk full");
        assert_eq!(Stop::writing("out", &full), Stop::Failed("cannot write out: disk full".into()));
    }
}
