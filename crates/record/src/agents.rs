//! Which agents a sum is of, so that advice can name the settings that its reader has.

use weighbridge_json::{Result, Scanner};

use crate::{Field, Text};

/// An agent, as far as advice tells them apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    /// Claude Code.
    Claude,
    /// OpenAI's Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// pi.
    Pi,
    /// OpenCode.
    OpenCode,
    /// GitHub's Copilot CLI.
    Copilot,
    /// Any other.
    Other,
}

impl Agent {
    const ALL: [Agent; 7] = [
        Agent::Claude,
        Agent::Codex,
        Agent::Gemini,
        Agent::Pi,
        Agent::OpenCode,
        Agent::Copilot,
        Agent::Other,
    ];

    /// The agent that a record's `agent` names.
    pub fn named(name: &str) -> Agent {
        Agent::ALL.into_iter().find(|agent| agent.name() == name).unwrap_or(Agent::Other)
    }

    /// Its name on records.
    pub fn name(self) -> &'static str {
        match self {
            Agent::Claude => "claude",
            Agent::Codex => "codex",
            Agent::Gemini => "gemini",
            Agent::Pi => "pi",
            Agent::OpenCode => "opencode",
            Agent::Copilot => "copilot",
            Agent::Other => "other",
        }
    }

    /// Its name for people.
    pub fn title(self) -> &'static str {
        match self {
            Agent::Claude => "Claude Code",
            Agent::Codex => "Codex",
            Agent::Gemini => "Gemini CLI",
            Agent::Pi => "pi",
            Agent::OpenCode => "OpenCode",
            Agent::Copilot => "Copilot CLI",
            Agent::Other => "other agents",
        }
    }
}

/// A set of agents. In JSON it is a list of their names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Agents(u8);

impl Agents {
    /// The set of `agent` alone.
    pub fn only(agent: Agent) -> Self {
        Agents(1 << agent as u8)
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
        Agent::ALL.into_iter().filter(move |&agent| self.has(agent))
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
