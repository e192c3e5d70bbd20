//! The one way out of every executable: messages and exit statuses.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use crate::text::printable;

/// How a run that reached its end went. The worst outcome is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success,
    OverBudget,
    /// Some input could not be read. The rest was still reported.
    Incomplete,
}

/// Why a run stopped early.
#[derive(Debug, PartialEq)]
pub enum Stop {
    Usage(String),
    Failed(String),
    /// Whoever read the output has had enough.
    PipeClosed,
}

pub type Result<T> = std::result::Result<T, Stop>;

impl Stop {
    pub fn writing(name: impl std::fmt::Display, error: &io::Error) -> Stop {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Stop::PipeClosed,
            _ => Stop::Failed(format!("cannot write {name}: {error}")),
        }
    }
}

static PROGRAM: OnceLock<&str> = OnceLock::new();

/// Says one thing on stderr, under the program's name.
pub fn warn(message: &str) {
    let program = PROGRAM.get().unwrap_or(&"weighbridge");
    let _ = writeln!(io::stderr(), "{program}: {}", printable(message));
}

/// Parses the command line, runs `job`, and turns its end into an exit status.
pub fn main<A: clap::Parser>(program: &'static str, job: impl FnOnce(A) -> Result<Status>) -> ExitCode {
    PROGRAM.get_or_init(|| program);
    let code = match A::try_parse().map(job) {
        Err(error) => {
            let _ = error.print();
            error.exit_code() as u8
        }
        Ok(Ok(Status::Success) | Err(Stop::PipeClosed)) => 0,
        Ok(Ok(Status::Incomplete)) => 1,
        Ok(Ok(Status::OverBudget)) => 3,
        Ok(Err(Stop::Failed(message))) => {
            warn(&message);
            1
        }
        Ok(Err(Stop::Usage(message))) => {
            warn(&message);
            2
        }
    };
    // Claude Code blocks a call when its hook exits 2, and a hook must fail open.
    let has =
        |wanted: &str| std::env::args_os().any(|word| word.as_encoded_bytes().starts_with(wanted.as_bytes()));
    let is_hook = || (program == "intercept" || has("intercept")) && has("--hook");
    ExitCode::from(if code != 0 && is_hook() { 0 } else { code })
}
