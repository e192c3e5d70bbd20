//! Which other agents have transcripts, for when the chosen one has none.

use std::path::Path;

use walkdir::WalkDir;
use weighbridge_cli::input::bare_name;

use crate::agent::Agent;
use crate::agents::AGENTS;

/// What to try in place of the agent named `chosen`, such as `Codex has some: use --agent codex`.
/// `None` if no other agent's default folder has a file with a transcript's name.
pub fn hint(chosen: &str) -> Option<String> {
    let home = std::env::home_dir().unwrap_or_default();
    let others = AGENTS.iter().filter(|agent| agent.name() != chosen);
    let found: Vec<_> = others.filter(|agent| has_transcripts(**agent, &home)).collect();
    let (last, rest) = found.split_last()?;
    if rest.is_empty() {
        return Some(format!("{} has some: use --agent {}", last.title(), last.name()));
    }
    let titles: Vec<&str> = rest.iter().map(|agent| agent.title()).collect();
    Some(format!("{} and {} have some: use --agent all", titles.join(", "), last.title()))
}

fn has_transcripts(agent: &dyn Agent, home: &Path) -> bool {
    let folders = agent.default_folders(home);
    let mut entries = folders.iter().flat_map(|folder| WalkDir::new(folder).follow_links(true)).flatten();
    entries.any(|entry| entry.file_type().is_file() && agent.is_transcript_name(bare_name(entry.path())))
}
