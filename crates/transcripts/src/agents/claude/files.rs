//! Where Claude Code keeps its files, and what their names and first bytes tell.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Deserialize;
use weighbridge_cli::input::bare_name;

use super::model_calls;
use crate::agent::path_variable;
use crate::key::Key;
use crate::source::{Head, Rank, Source, read_side_file};
use crate::time::Time;

/// The `.meta.json` beside a subagent's transcript.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SubagentMeta {
    agent_type: String,
    tool_use_id: Option<String>,
}

/// What the choice of files needs from a `cost-state` line.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CostState {
    start_time: Option<Time>,
}

/// The folders that may hold transcripts: the configured ones, or else the usual ones and Cowork's.
pub fn default_folders(home: &Path) -> Vec<PathBuf> {
    if let Some(configured) = path_variable("CLAUDE_CONFIG_DIR") {
        return split_list(configured).into_iter().map(|folder| folder.join("projects")).collect();
    }
    let config = path_variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config"));
    let app_data =
        if cfg!(target_os = "macos") { home.join("Library/Application Support") } else { config.clone() };
    let cowork = path_variable("APPDATA").unwrap_or(app_data).join("Claude/local-agent-mode-sessions");
    vec![home.join(".claude/projects"), config.join("claude/projects"), cowork]
}

/// ccusage's users put comma lists in `CLAUDE_CONFIG_DIR`. A folder that exists is never split.
fn split_list(configured: PathBuf) -> Vec<PathBuf> {
    match configured.to_str() {
        Some(list) if !configured.exists() => {
            list.split(',').map(str::trim).filter(|folder| !folder.is_empty()).map(PathBuf::from).collect()
        }
        _ => vec![configured],
    }
}

/// Tells a main thread's file from a subagent's and from a stream-json log.
pub fn describe(start: &[u8], source: &mut Source) -> Option<Head> {
    let has = |quoted_key: &str| start.contains_str(quoted_key);
    let subagent =
        bare_name(&source.path).strip_suffix(".jsonl").and_then(|stem| stem.strip_prefix("agent-"));
    let rank = if has("\"session_id\"") && !has("\"sessionId\"") {
        Rank::Streamed
    } else if bare_name(&source.path) == model_calls::FILE_NAME {
        Rank::Subagent
    } else if let Some(subagent) = subagent
        && (has("\"agentId\"") || source.path.iter().any(|folder| folder == "subagents"))
    {
        let meta = read_side_file(&source.path.with_file_name(format!("agent-{subagent}.meta.json")));
        let meta: SubagentMeta = meta.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        source.subagent = Some(subagent.into());
        source.subagent_type = meta.agent_type;
        source.started_by = meta.tool_use_id.as_deref().and_then(Key::of_id);
        Rank::Subagent
    } else if start.trim_ascii_start().starts_with(b"{") && has("\"sessionId\"") {
        Rank::Main
    } else {
        return None;
    };
    let mut head = Head { rank, starts_with_copy: has("\"forkedFrom\""), ..Head::default() };
    source.find_ties = Some(super::ties::find_ties);
    if rank != Rank::Subagent {
        head.find_count_start =
            Some(if rank == Rank::Main { find_count_start } else { find_stream_count_start });
    }
    Some(head)
}

/// The `startTime` of the first `cost-state` line among `lines`.
fn find_count_start(lines: &[u8]) -> Option<Time> {
    lines.find_iter("\"cost-state\"").find_map(|at| {
        let start = lines[..at].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
        let state: CostState = serde_json::from_slice(lines[start..].lines().next()?).ok()?;
        Some(state.start_time.unwrap_or(Time::MAX))
    })
}

/// A stream does not say when its count began. Unless it gives each turn's gain, any older log may have its base.
fn find_stream_count_start(lines: &[u8]) -> Option<Time> {
    let has_gains = lines.contains_str("\"model_usage_since_last_result\"");
    lines.contains_str("\"modelUsage\"").then_some(if has_gains { Time::MAX } else { 0 })
}
