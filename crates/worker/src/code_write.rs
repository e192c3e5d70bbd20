//! `weighbridge code-write`.

use std::io;
use std::path::{Path, PathBuf};

use weighbridge_cli::run::{Result, Status, Stop, speak_as};

use crate::{answer, process, prompt};

const USAGE: &str = "code-write --spec SPEC --reference FILE [--target FILE]";
/// The closing fence is what shows that an answer is whole. Four backticks leave three for the file's own.
const INSTRUCTION: &str = "Write one new file that follows the conventions of the file above. \
    Reply with its contents and nothing else, between two lines of four backticks.";

/// Have the model in WEIGHBRIDGE_WORKER write a file in the style of another
#[derive(clap::Args)]
#[command(override_usage = USAGE, args_override_self = true)]
pub struct Args {
    /// What the new file should do
    #[arg(long, allow_hyphen_values = true)]
    spec: Option<String>,
    /// The file whose conventions to follow
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    reference: Option<PathBuf>,
    /// The file to write. It changes only if the worker gives a whole answer [default: stdout]
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    target: Option<PathBuf>,
}

/// Writes or prints the file that is in the worker's answer.
pub fn run(args: Args) -> Result<Status> {
    speak_as("code-write");
    let (Some(spec), Some(reference)) = (args.spec.filter(|spec| !spec.is_empty()), args.reference) else {
        return Err(Stop::Usage(format!("usage: {USAGE}")));
    };
    if let Some(folder) = args.target.as_ref().filter(|target| target.is_dir()) {
        return Err(Stop::Failed(format!("{} is a folder", folder.display())));
    }
    let prompt = prompt::build(&[&reference], &format!("{INSTRUCTION}\n\nTask: {spec}\n"))?;
    let answer = String::from_utf8(process::ask(&prompt)?)
        .map_err(|_| Stop::Failed("the worker's answer is not UTF-8".into()))?;
    let file = answer::file_in(&answer, args.target.as_ref().unwrap_or(&reference))
        .map_err(|fault| Stop::Failed(fault.message().into()))?;
    let Some(target) = args.target else { return crate::print(file.as_bytes()) };
    write(&target, &file).map_err(|error| Stop::writing(target.display(), &error))?;
    crate::print(format!("Wrote {} lines to {}\n", file.lines().count(), target.display()).as_bytes())
}

fn write(target: &Path, file: &str) -> io::Result<()> {
    if let Some(folder) = target.parent() {
        std::fs::create_dir_all(folder)?;
    }
    weighbridge_cli::replace_file(target, file.as_bytes())
}
