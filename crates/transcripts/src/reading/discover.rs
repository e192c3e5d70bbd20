//! From paths, or the agents' default folders, to files.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use walkdir::{Metadata, WalkDir};
use weighbridge_cli::input::is_stdin;
use weighbridge_cli::run::{Result, Stop};

use super::formats::{has_transcript_name, is_passed_over};
use super::losses::Losses;
use crate::agents::AGENTS;
use crate::source::{Access, Source};

fn source(path: PathBuf, metadata: Option<&Metadata>, is_named: bool) -> Source {
    let file = metadata.filter(|metadata| metadata.is_file());
    let modified = file.and_then(|file| file.modified().ok()).unwrap_or_else(SystemTime::now);
    Source {
        path,
        access: if file.is_some() { Access::Encoded } else { Access::Stream },
        is_named,
        length: file.map_or(0, Metadata::len),
        modified: Timestamp::try_from(modified).map_or(0, |time| time.as_millisecond().max(0)),
        ..Source::default()
    }
}

/// In an agent's own folder only the usual names count; in the user's, a log may have any name.
fn walk(folder: &Path, any_name: bool, found: &mut Vec<Source>, losses: &mut Losses) {
    let is_content = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_passed_over(entry.path());
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_content) {
        let outcome = entry.and_then(|entry| {
            // An agent may give a file in place of a folder.
            let is_named = entry.depth() == 0;
            if entry.file_type().is_file() && (any_name || is_named || has_transcript_name(entry.path())) {
                let metadata = entry.metadata()?;
                found.push(source(entry.into_path(), Some(&metadata), is_named));
            }
            Ok(())
        });
        let Err(error) = outcome else { continue };
        let path = error.path().unwrap_or(folder);
        // Links that loop or dangle, and files deleted meanwhile, hide no transcript.
        if let Some(cause) = error.io_error()
            && cause.kind() != ErrorKind::NotFound
            && !is_broken_link(path)
        {
            losses.unreadable(path, cause);
        }
    }
}

fn is_broken_link(path: &Path) -> bool {
    path.is_symlink() && fs::metadata(path).is_err_and(|error| error.kind() != ErrorKind::PermissionDenied)
}

/// The sources at the paths that the user gave. Folders are searched to any depth.
pub fn named(paths: &[PathBuf], losses: &mut Losses) -> Vec<Source> {
    let mut found = Vec::new();
    for path in paths {
        if is_stdin(path) {
            found.push(source(path.clone(), None, true));
            continue;
        }
        match walkdir::metadata(path) {
            Ok(metadata) if metadata.is_dir() => {
                losses.looked_in(path);
                walk(path, true, &mut found, losses);
            }
            Ok(metadata) => found.push(source(path.clone(), Some(&metadata), true)),
            Err(error) => losses.unreadable(path, &error),
        }
    }
    found
}

/// The sources in the folders of one agent, or of all. It fails if none of the folders exists.
pub fn in_default_folders(only_agent: Option<&str>, losses: &mut Losses) -> Result<Vec<Source>> {
    let home = std::env::home_dir().unwrap_or_default();
    let agents = AGENTS.iter().filter(|agent| only_agent.is_none_or(|name| name == agent.name()));
    let folders: Vec<PathBuf> = agents.flat_map(|agent| agent.default_folders(&home)).collect();
    let mut found = Vec::new();
    for folder in &folders {
        losses.looked_in(folder);
        walk(folder, false, &mut found, losses);
    }
    if folders.iter().all(|folder| folder.try_exists().is_ok_and(|exists| !exists)) {
        return Err(Stop::Failed(losses.nothing_found()));
    }
    Ok(found)
}
