//! Where each agent keeps its transcripts, and what it calls them.

use std::path::{Path, PathBuf};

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

pub fn default_folders(agents: Agents) -> Vec<PathBuf> {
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

/// The file's name without a compressor's ending.
pub fn bare_name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or(".jsonl");
    [".gz", ".zst", ".zstd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// Whether the name is one that agents give their transcripts.
pub fn is_usual(path: &Path) -> bool {
    let name = bare_name(path);
    name.ends_with(".jsonl") || name.starts_with("session-") && name.ends_with(".json")
}

/// `tool-results` holds output that was not sent, and Cowork's audit log repeats its transcripts.
pub fn is_passed_over(path: &Path) -> bool {
    let name = bare_name(path);
    matches!(name, "tool-results" | "audit.jsonl") || name.ends_with(".meta.json")
}
