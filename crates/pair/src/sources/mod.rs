//! Finds transcripts, puts them in the order in which they get credit, and reads them on all cores.

mod discover;
mod line;
mod losses;
mod ordered;
mod read;
mod survey;

use std::fs;
use std::path::{Path, PathBuf};

pub use losses::Losses;
use ordered::ordered;
pub use read::read;
use weighbridge_cli::run::{Result, Stop};

use crate::Options;
use crate::period::{Period, Time};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Access {
    /// Can be read once, from its start: stdin, or a pipe that the user named.
    Stream,
    /// Compressed or encoded, so it is read from its start.
    #[default]
    Encoded,
    /// Can be read in parts.
    Plain,
    Demo,
}

#[derive(Clone, Default)]
pub struct Source {
    pub path: PathBuf,
    pub access: Access,
    /// The user named it, so it must be a transcript.
    pub is_named: bool,
    pub length: u64,
    pub modified: Time,
    /// From the name of a subagent's file, and from the `.meta.json` beside it.
    pub subagent: Option<String>,
    pub subagent_type: String,
}

pub fn find(options: &Options, period: &Period, losses: &mut Losses) -> Result<Vec<Source>> {
    if options.demo {
        return Ok(vec![Source { access: Access::Demo, ..Source::default() }]);
    }
    let found = discover::discover(options, losses)?;
    let (sources, any_stale) = survey::survey(found, period, options.threads());
    losses.any_found = any_stale;
    Ok(sources)
}

pub fn refuse_to_overwrite(sources: &[Source], output: Option<&Path>) -> Result<()> {
    let Some((output, file)) =
        output.and_then(|path| Some((fs::canonicalize(path).ok()?, fs::metadata(path).ok()?)))
    else {
        return Ok(());
    };
    let is_output = |source: &Source| {
        source.length == file.len() && fs::canonicalize(&source.path).is_ok_and(|path| path == output)
    };
    if file.is_file() && sources.iter().any(is_output) {
        return Err(Stop::Usage(format!(
            "-o {} is one of the files being read; write somewhere else",
            output.display()
        )));
    }
    Ok(())
}

/// A small file beside a transcript, if there is one. Opening a FIFO would hang.
pub fn read_note(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() < 1 << 20)?;
    fs::read_to_string(path).ok()
}
