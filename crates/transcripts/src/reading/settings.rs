//! What to read, and how.

use std::path::PathBuf;

use crate::content::Bodies;
use crate::time::Time;

/// Where the transcripts are.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// Files, folders, or `-` for stdin.
    Paths(&'a [PathBuf]),
    /// The default folders of the agent with this name, or of every agent.
    DefaultFolders(Option<&'a str>),
    /// One transcript that is already in memory.
    Text(&'a str),
}

/// The choices for one run.
pub struct Settings<'a> {
    /// Where the transcripts are.
    pub input: Input<'a>,
    /// Files that ended well before this are not read. Events before it still come from the other files.
    pub since: Option<Time>,
    /// How many threads read.
    pub threads: usize,
    /// Whether events need their text.
    pub bodies: Bodies,
    /// A damaged line makes the run incomplete.
    pub strict: bool,
    /// Say nothing about damaged lines or empty folders.
    pub quiet: bool,
    /// Show how far reading has got, if stderr is a terminal.
    pub show_progress: bool,
}
