//! `weighbridge statusline`: one line for Claude Code's status bar.
//!
//! The client's `event` and the two ends of the `transcript` give the `context`. Its `outlook` comes from the
//! ledger's prices and the what-ifs' arithmetic, and `line` puts that into words.

#![warn(missing_docs)]

mod context;
mod event;
mod line;
mod outlook;
mod transcript;

use std::io::{self, IsTerminal, Write};

use jiff::Timestamp;
use weighbridge_cli::run::{Result, Status, Stop, warn};
use weighbridge_ledger::{PriceArgs, Prices};

use crate::context::Context;
use crate::event::Event;
use crate::outlook::Outlook;
use crate::transcript::Ends;

const SETUP: &str = r#"In Claude Code's settings.json:
  {"statusLine": {"type": "command", "command": "weighbridge statusline"}}"#;

/// Print a line for Claude Code's status bar: the next request's cost, a cold cache's, and when compacting pays
#[derive(clap::Args)]
#[command(after_help = SETUP)]
pub struct Args {
    #[command(flatten)]
    prices: PriceArgs,
}

/// Reads one event from stdin and prints its line, or nothing while the context's size is not known.
///
/// An error is only a message on stderr, which the client does not show: the runner exits 0 for this command.
pub fn run(args: Args) -> Result<Status> {
    if io::stdin().is_terminal() {
        return Err(Stop::Usage("statusline reads Claude Code's event on stdin; see --help".into()));
    }
    let event = Event::read(io::stdin().lock())
        .map_err(|error| Stop::Failed(format!("stdin is not a status line event: {error}")))?;
    // Without the transcript, the event alone still gives a line.
    let ends = event.transcript_path.as_deref().and_then(|path| Ends::read(path).ok()).unwrap_or_default();
    let now = Timestamp::now();
    let Some(context) = Context::of(&event, &ends, now) else { return Ok(Status::Success) };
    let text = match Prices::load(&args.prices) {
        Ok(prices) => match Outlook::of(&context, &prices, now) {
            Some(outlook) => line::in_dollars(&context, &outlook),
            None => line::in_tokens(&context, "no price"),
        },
        // The built-in prices are not a fallback: the file is there because they are wrong for this user.
        Err(stop) => {
            if let Stop::Usage(message) | Stop::Failed(message) = stop {
                warn(&message);
            }
            line::in_tokens(&context, "bad price file")
        }
    };
    writeln!(io::stdout(), "{text}").map_err(|error| Stop::writing("stdout", &error))?;
    Ok(Status::Success)
}
