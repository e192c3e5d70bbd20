//! One folder for each agent, and the one list of them.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod pi;
#[cfg(test)]
mod testing;

use crate::agent::Agent;
use crate::event::Place;

/// Every agent. The first is the default, and the one whose format is tried first.
pub const AGENTS: &[&dyn Agent] = &[
    &claude::ClaudeCode,
    &codex::Codex,
    &gemini::GeminiCli,
    &copilot::CopilotCli,
    &opencode::OpenCode,
    &pi::Pi,
];

/// The names that `--agent` takes. The first is the default.
pub fn agent_names() -> impl Iterator<Item = &'static str> {
    AGENTS.iter().map(|agent| agent.name())
}

impl Place {
    fn its_agent(&self) -> Option<&'static dyn Agent> {
        AGENTS.iter().copied().find(|agent| agent.name() == self.agent)
    }

    /// Whether its agent speaks Anthropic's API, whatever a gateway calls the model.
    pub fn always_speaks_anthropic(&self) -> bool {
        self.its_agent().is_some_and(Agent::always_speaks_anthropic)
    }

    /// Whether its agent may log the request that wrote a compaction's summary as an ordinary response.
    pub fn logs_compaction_as_response(&self) -> bool {
        self.its_agent().is_some_and(Agent::logs_compaction_as_response)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_agent_has_its_words_for_advice() {
        for name in agent_names() {
            assert_eq!(weighbridge_record::Agent::named(name).name(), name);
        }
    }
}
