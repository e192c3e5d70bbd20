//! Puts a question to all the agents, to learn whose a file or a line is.

use std::path::Path;

use weighbridge_cli::input::bare_name;
use weighbridge_json::{Result, Scanner};

use crate::agent::{Line, Parsed};
use crate::agents::AGENTS;
use crate::content::Bodies;
use crate::source::{Head, Source};

/// A parsed line, and whose it is.
pub struct AgentLine {
    /// The agent's position in [`AGENTS`].
    pub agent: usize,
    /// What that agent made of the line.
    pub line: Line,
}

/// Whether the name is one that some agent gives its transcripts.
pub fn has_transcript_name(path: &Path) -> bool {
    let name = bare_name(path);
    AGENTS.iter().any(|agent| agent.is_transcript_name(name))
}

/// Whether some agent keeps something other than a transcript under this name.
pub fn is_passed_over(path: &Path) -> bool {
    let name = bare_name(path);
    AGENTS.iter().any(|agent| agent.is_passed_over(name))
}

/// What a file's first bytes tell about it, if they look like any agent's.
pub fn describe(start: &[u8], source: &mut Source) -> Option<Head> {
    // The first agent has the most shapes of file, and so the loosest test. It is asked last.
    AGENTS.iter().rev().find_map(|agent| agent.describe(start, source))
}

/// Who knew an object, and what they made of it.
pub struct Answer {
    /// The agent's position in [`AGENTS`]. It means nothing for a foreign object.
    pub agent: usize,
    /// What that agent made of the object.
    pub parsed: Parsed,
}

/// Reads the object at the scanner's position, asking the likeliest agent first.
pub fn parse(scanner: &mut Scanner, bodies: Bodies) -> Result<Answer> {
    scanner.count_part()?;
    let start = scanner.position();
    let opening = &scanner.text().as_bytes()[start..];
    let likeliest = AGENTS.iter().position(|agent| agent.is_likely(opening)).unwrap_or(0);
    for agent in (likeliest..AGENTS.len()).chain(0..likeliest) {
        scanner.restart(start);
        let parsed = AGENTS[agent].parse(scanner, bodies)?;
        if !matches!(parsed, Parsed::Foreign) {
            return Ok(Answer { agent, parsed });
        }
    }
    Ok(Answer { agent: likeliest, parsed: Parsed::Foreign })
}

/// What is whole of the damaged object at the scanner's position.
pub fn parse_torn(scanner: &mut Scanner, bodies: Bodies) -> Option<AgentLine> {
    let start = scanner.position();
    AGENTS.iter().enumerate().find_map(|(agent, format)| {
        scanner.restart(start);
        format.parse_torn(scanner, bodies).map(|line| AgentLine { agent, line })
    })
}

/// `Claude Code, Codex or Gemini CLI`.
pub fn titles() -> String {
    let titles: Vec<&str> = AGENTS.iter().map(|agent| agent.title()).collect();
    match titles.split_last() {
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => String::new(),
    }
}
