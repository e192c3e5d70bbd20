//! `weighbridge bulk-read`.

use std::ffi::OsString;

use weighbridge_cli::run::{Result, Status, Stop, speak_as};

use crate::{process, prompt};

const USAGE: &str = "bulk-read --question QUESTION --paths FILE...";
const INSTRUCTION: &str =
    "Answer from the files above alone, in short bullet points. Give the exact names of what you mention.";

/// Ask the model in WEIGHBRIDGE_WORKER about files, so that only its answer enters the agent's context
#[derive(clap::Args)]
#[command(override_usage = USAGE, args_override_self = true)]
pub struct Args {
    /// What to ask
    #[arg(long, allow_hyphen_values = true)]
    question: Option<String>,
    /// The files to ask about
    #[arg(long, value_name = "FILE", num_args = 1.., allow_hyphen_values = true)]
    paths: Vec<OsString>,
}

/// Prints the worker's answer.
pub fn run(args: Args) -> Result<Status> {
    speak_as("bulk-read");
    let usage = || Stop::Usage(format!("usage: {USAGE}"));
    let mut question = args.question.unwrap_or_default();
    let mut files = Vec::new();
    // A file's name may start with a hyphen, so clap takes all that follows `--paths` for files.
    let mut words = args.paths.iter();
    while let Some(word) = words.next() {
        match &*word.to_string_lossy() {
            "--question" => question = words.next().ok_or_else(usage)?.to_string_lossy().into(),
            "--paths" => {}
            option if option.starts_with("--") => {
                question = option.strip_prefix("--question=").ok_or_else(usage)?.into();
            }
            _ => files.push(word),
        }
    }
    if question.is_empty() || files.is_empty() {
        return Err(usage());
    }
    let prompt = prompt::build(&files, &format!("{INSTRUCTION}\n\nQuestion: {question}\n"))?;
    crate::print(&process::ask(&prompt)?)
}
