//! What ties Claude Code's files together, beside the ids that their lines name.

use bstr::ByteSlice;

use crate::key::Key;
use crate::source::{first_time, last_time};
use crate::ties::{Ties, first_word, word_after_name};

const SUMMARY: &str = "\"isCompactSummary\"";
const COUNT_START: &str = "\"startTime\"";
const TASK: &str = "task-id";

/// Adds the summaries, running counts and finished subagents of some whole lines.
pub fn find_ties(lines: &[u8], ties: &mut Ties) {
    // A fork may give its copy of a summary a new id, and copy nothing else. The copy keeps its time.
    for at in lines.find_iter(SUMMARY) {
        let start = lines[..at].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
        let line = lines[start..].lines().next().unwrap_or_default();
        for time in first_time(line).into_iter().chain(last_time(line)) {
            ties.add_time(time);
        }
    }
    // A session and all its forks have one start.
    for at in lines.find_iter(COUNT_START) {
        if let Ok(time) = word_after_name(&lines[at + COUNT_START.len()..]).parse() {
            ties.count_starts.push(time);
            ties.add_time(time);
        }
    }
    // After `/clear`, the notice that a subagent has finished goes to another session than the one that called it.
    for at in lines.find_iter(TASK) {
        let rest = &lines[at + TASK.len()..];
        let from_id = rest.strip_prefix(b">").or_else(|| rest.strip_prefix(br"\u003e"));
        if let Some(key) = from_id.and_then(|bytes| Key::of_id(first_word(bytes))) {
            ties.add(key);
        }
    }
}
