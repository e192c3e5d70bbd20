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

#[cfg(test)]
mod tests {
    #[test]
    fn every_agent_has_its_own_words_for_advice() {
        for name in super::agent_names() {
            assert_eq!(weighbridge_record::Agent::named(name).name(), name);
        }
    }
}
