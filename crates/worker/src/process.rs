//! Asks the worker model, through the command that the user set.

use weighbridge_cli::process::{self, Errors};
use weighbridge_cli::run::{Result, Stop};
use weighbridge_shunt::claims::MAX_WORKER_TIME;

/// Gives `prompt` to the command in `WEIGHBRIDGE_WORKER` on its stdin, and returns what that prints.
pub fn ask(prompt: &[u8]) -> Result<Vec<u8>> {
    let worker = std::env::var("WEIGHBRIDGE_WORKER").unwrap_or_default();
    if worker.is_empty() {
        let advice = "set WEIGHBRIDGE_WORKER to a command that reads a prompt on stdin";
        return Err(Stop::Usage(format!("{advice}, such as 'claude -p --model haiku'")));
    }
    let answer = process::run(&worker, prompt, MAX_WORKER_TIME, Errors::Shown)
        .map_err(|error| Stop::Failed(format!("the worker failed {error}")))?;
    if answer.trim_ascii().is_empty() {
        return Err(Stop::Failed("the worker gave no answer".into()));
    }
    Ok(answer)
}
