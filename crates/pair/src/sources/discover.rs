//! From paths, or the agents' default folders, to files.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use walkdir::{Metadata, WalkDir};
use weighbridge_record::input::is_stdin;
use weighbridge_record::run::{Result, Stop};

use super::{Access, Losses, Source};
use crate::Options;
use crate::args::Agents;

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn claude_folders(home: &Path) -> Vec<PathBuf> {
    if let Some(chosen) = variable("CLAUDE_CONFIG_DIR") {
        // ccusage's users put lists here.
        let list = chosen.to_str().filter(|_| !chosen.exists()).map(|list| list.split(',').map(str::trim));
        let list = list.map(|list| list.filter(|folder| !folder.is_empty()).map(PathBuf::from).collect());
        return list
            .unwrap_or(vec![chosen])
            .into_iter()
            .map(|folder: PathBuf| folder.join("projects"))
            .collect();
    }
    let config = variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config"));
    let app_data =
        if cfg!(target_os = "macos") { home.join("Library/Application Support") } else { config.clone() };
    let cowork = variable("APPDATA").unwrap_or(app_data).join("Claude/local-agent-mode-sessions");
    vec![home.join(".claude/projects"), config.join("claude/projects"), cowork]
}

fn default_folders(agents: Agents) -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    match agents {
        Agents::Claude => claude_folders(&home),
        Agents::Codex => {
            let codex = variable("CODEX_HOME").unwrap_or(home.join(".codex"));
            vec![codex.join("sessions"), codex.join("archived_sessions")]
        }
        Agents::Gemini => vec![variable("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini/tmp")],
        Agents::All => {
            [Agents::Claude, Agents::Codex, Agents::Gemini].into_iter().flat_map(default_folders).collect()
        }
    }
}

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

/// The file's name without a compressor's ending.
pub fn plain_name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or(".jsonl");
    [".gz", ".zst", ".zstd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// Whether the name is one that agents give their transcripts.
pub fn is_usual(path: &Path) -> bool {
    let name = plain_name(path);
    name.ends_with(".jsonl") || name.starts_with("session-") && name.ends_with(".json")
}

/// In an agent's own folder only the usual names count; in the user's, a log may have any name.
fn walk(folder: &Path, any_name: bool, found: &mut Vec<Source>, losses: &mut Losses) {
    // `tool-results` holds output that was not sent. Cowork's audit log repeats its transcripts.
    let is_content = |entry: &walkdir::DirEntry| entry.depth() == 0 || entry.file_name() != "tool-results";
    let is_wanted = |path: &Path| {
        let name = plain_name(path);
        name != "audit.jsonl" && !name.ends_with(".meta.json") && (any_name || is_usual(path))
    };
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_content) {
        let file = entry.and_then(|entry| {
            let wanted = entry.file_type().is_file() && is_wanted(entry.path());
            wanted.then(|| Ok((entry.metadata()?, entry.into_path()))).transpose()
        });
        match file {
            Ok(file) => found.extend(file.map(|(metadata, path)| source(path, Some(&metadata), false))),
            // Links that loop or dangle, and files deleted meanwhile, hide no transcript.
            Err(error) => {
                let path = error.path().unwrap_or(folder);
                let is_bad_link = || {
                    path.is_symlink()
                        && fs::metadata(path).is_err_and(|it| it.kind() != ErrorKind::PermissionDenied)
                };
                if let Some(cause) =
                    error.io_error().filter(|cause| cause.kind() != ErrorKind::NotFound && !is_bad_link())
                {
                    losses.unreadable(path, cause);
                }
            }
        }
    }
}

pub fn discover(options: &Options, losses: &mut Losses) -> Result<Vec<Source>> {
    let mut found = Vec::new();
    for path in &options.paths {
        match (!is_stdin(path)).then(|| walkdir::metadata(path)).transpose() {
            Ok(Some(metadata)) if metadata.is_dir() => {
                losses.looked_in(path);
                walk(path, true, &mut found, losses);
            }
            Ok(metadata) => found.push(source(path.clone(), metadata.as_ref(), true)),
            Err(error) => losses.unreadable(path, &error),
        }
    }
    if options.paths.is_empty() {
        let folders = default_folders(options.agent);
        for folder in &folders {
            losses.looked_in(folder);
            walk(folder, false, &mut found, losses);
        }
        if folders.iter().all(|folder| folder.try_exists().is_ok_and(|exists| !exists)) {
            return Err(Stop::Failed(losses.nothing_found()));
        }
    }
    Ok(found)
}
