//! What every request of the demo carries: a system prompt, tools, skills and a CLAUDE.md.

use serde_json::{Value, json};

/// English runs at about this many characters a token.
const CHARS_PER_TOKEN: usize = 4;
const SYSTEM_TOKENS: usize = 3000;

/// A tool or a skill, and the size of its description.
struct Described {
    name: &'static str,
    tokens: usize,
}

/// A subagent has only the first few. Nothing ever calls the `tickets` server, NotebookEdit or WebSearch.
const TOOLS: [Described; 14] = [
    Described { name: "Bash", tokens: 2400 },
    Described { name: "Read", tokens: 650 },
    Described { name: "Edit", tokens: 400 },
    Described { name: "Write", tokens: 250 },
    Described { name: "Agent", tokens: 1700 },
    Described { name: "Skill", tokens: 550 },
    Described { name: "NotebookEdit", tokens: 450 },
    Described { name: "WebSearch", tokens: 500 },
    Described { name: "mcp__browser__screenshot", tokens: 350 },
    Described { name: "mcp__browser__navigate", tokens: 300 },
    Described { name: "mcp__tickets__search", tokens: 1900 },
    Described { name: "mcp__tickets__create", tokens: 2300 },
    Described { name: "mcp__tickets__update", tokens: 2100 },
    Described { name: "mcp__tickets__comment", tokens: 900 },
];
const SUBAGENT_TOOLS: usize = 2;

/// Only `review` is ever invoked.
const SKILLS: [Described; 3] = [
    Described { name: "review", tokens: 120 },
    Described { name: "slides", tokens: 380 },
    Described { name: "release-notes", tokens: 210 },
];

/// `sentence`, repeated to about this many tokens.
pub fn prose(sentence: &str, tokens: usize) -> String {
    vec![sentence; (tokens * CHARS_PER_TOKEN).div_ceil(sentence.len() + 1)].join(" ")
}

/// The tokens of a text that is mostly English.
pub fn prose_tokens(text: &str) -> usize {
    text.len().div_ceil(CHARS_PER_TOKEN)
}

fn shape_with(tools: &[Described]) -> Value {
    let define = |tool: &Described| {
        let description = prose("It explains the options, and when each one applies.", tool.tokens);
        json!({"name": tool.name, "description": description, "input_schema": {"type": "object"}})
    };
    let system = prose("Work carefully on this made-up shop, and explain each change.", SYSTEM_TOKENS);
    json!({"system": [{"type": "text", "text": system}], "tools": tools.iter().map(define).collect::<Vec<_>>()})
}

/// The system prompt and tools of a main thread.
pub fn main_shape() -> Value {
    shape_with(&TOOLS)
}

/// Those of a subagent.
pub fn subagent_shape() -> Value {
    shape_with(&TOOLS[..SUBAGENT_TOOLS])
}

/// Text that the agent adds to a window.
pub struct Attachment {
    /// What the transcript says of it.
    pub details: Value,
    /// What was sent.
    pub text: String,
}

/// What a main thread's window opens with.
pub fn opening(project: &str) -> [Attachment; 2] {
    let entry = |skill: &Described| {
        format!("- {}: {}\n", skill.name, prose("It describes the steps to follow.", skill.tokens))
    };
    let names = SKILLS.map(|skill| skill.name);
    let skills = Attachment {
        details: json!({"type": "skill_listing", "names": names}),
        text: SKILLS.iter().map(entry).collect(),
    };
    let path = format!("{project}/CLAUDE.md");
    let rules = prose("Keep every price in cents, and read docs/api.md before you start.", 2200);
    let instructions = Attachment {
        text: format!("Contents of {path}:\n{rules}"),
        details: json!({"type": "instructions", "files": [{"path": path, "content": rules}]}),
    };
    [skills, instructions]
}
