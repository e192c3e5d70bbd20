//! Which agents a sum is of, and each agent's words, so that advice can name the settings that its reader has.

use weighbridge_json::{Result, Scanner};

use crate::{Field, Text};

/// What advice says to the users of one agent.
pub struct Profile {
    /// Its name on records.
    pub name: &'static str,
    /// Its name for people.
    pub title: &'static str,
    /// The file that it takes standing instructions from.
    pub instructions: Option<&'static str>,
    /// The command that compacts a session.
    pub compact: Option<&'static str>,
    /// Where an MCP server is turned off.
    pub server_switch: &'static str,
}

/// Claude Code is first. The last stands for any agent that has no row.
const PROFILES: &[Profile] = &[
    Profile {
        name: "claude",
        title: "Claude Code",
        instructions: Some("CLAUDE.md"),
        compact: Some("/compact"),
        server_switch: "/mcp",
    },
    Profile {
        name: "codex",
        title: "Codex",
        instructions: Some("AGENTS.md"),
        compact: Some("/compact"),
        server_switch: "enabled = false in Codex's config.toml",
    },
    Profile {
        name: "gemini",
        title: "Gemini CLI",
        instructions: Some("GEMINI.md"),
        compact: Some("/compress"),
        server_switch: "mcp.excluded in Gemini's settings.json",
    },
    Profile {
        name: "pi",
        title: "pi",
        instructions: Some("AGENTS.md"),
        compact: Some("/compact"),
        server_switch: "/mcp in pi",
    },
    Profile {
        name: "opencode",
        title: "OpenCode",
        instructions: Some("AGENTS.md"),
        compact: Some("/compact"),
        server_switch: "\"enabled\": false in OpenCode's opencode.json",
    },
    Profile {
        name: "copilot",
        title: "Copilot CLI",
        instructions: Some(".github/copilot-instructions.md"),
        compact: Some("/compact"),
        server_switch: "/mcp disable in Copilot CLI",
    },
    Profile {
        name: "other",
        title: "other agents",
        instructions: None,
        compact: None,
        server_switch: "the agent's list of servers",
    },
];

// A set of agents has one bit for each.
const _: () = assert!(PROFILES.len() <= u16::BITS as usize);

/// An agent, as far as advice tells them apart: a position in the list of profiles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Agent(u8);

impl Agent {
    /// Claude Code.
    pub const CLAUDE: Agent = Agent(0);
    const OTHER: Agent = Agent(PROFILES.len() as u8 - 1);

    fn all() -> impl Iterator<Item = Agent> {
        (0..PROFILES.len() as u8).map(Agent)
    }

    /// The agent that a record's `agent` names.
    pub fn named(name: &str) -> Agent {
        Agent::all().find(|agent| agent.name() == name).unwrap_or(Agent::OTHER)
    }

    /// What advice says to its users.
    pub fn profile(self) -> &'static Profile {
        &PROFILES[usize::from(self.0)]
    }

    /// Its name on records.
    pub fn name(self) -> &'static str {
        self.profile().name
    }
}

/// A set of agents. In JSON it is a list of their names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Agents(pub u16);

impl Agents {
    /// The set of `agent` alone.
    pub fn only(agent: Agent) -> Self {
        Agents(1 << agent.0)
    }

    /// The agents that are in either set.
    pub fn union(self, other: Agents) -> Self {
        Agents(self.0 | other.0)
    }

    /// Whether `agent` is one of them.
    pub fn has(self, agent: Agent) -> bool {
        self.0 & Agents::only(agent).0 != 0
    }

    /// Each of them.
    pub fn iter(self) -> impl Iterator<Item = Agent> {
        Agent::all().filter(move |&agent| self.has(agent))
    }
}

impl<'a> Field<'a> for Agents {
    const EXPECTED: &'static str = "a list of agents' names";

    fn read(scanner: &mut Scanner<'a>) -> Result<Option<Self>> {
        let Some(names) = Vec::<Text>::read(scanner)? else { return Ok(None) };
        let each = names.iter().map(|name| Agents::only(Agent::named(name)));
        Ok(Some(each.fold(Agents::default(), Agents::union)))
    }

    fn write(&self, out: &mut Vec<u8>) {
        let names: Vec<Text> = self.iter().map(|agent| agent.name().into()).collect();
        names.write(out);
    }
}
