//! Words a scenario's action for the agents that its saving is of.

use weighbridge_record::catalog::Action;
use weighbridge_record::{Agent, Agents};

/// The actions that suit `agents`, as one text. Each says whose it is if there are several agents.
///
/// With a setting that only Claude Code has, a saving of Claude Code's gives `Set …`, one of Claude Code's and
/// Codex's gives `Claude Code: Set …`, and one of Codex's gives `None`.
pub fn for_agents(actions: &[Action], agents: Agents, window: u64) -> Option<String> {
    let has_several = agents.iter().count() > 1;
    let mut texts = Vec::new();
    for action in actions {
        match action.agent {
            Some(agent) if !agents.has(agent) => {}
            Some(agent) if has_several => texts.push(format!("{}: {}", agent.title(), action.text)),
            _ => texts.push(action.text.into()),
        }
    }
    let text = texts
        .join(". ")
        .replace("{instructions}", &instruction_files(agents))
        .replace("{window}", &window.to_string());
    (!text.is_empty()).then_some(text)
}

/// The files that `agents` take their standing instructions from.
fn instruction_files(agents: Agents) -> String {
    let file_of = |agent| match agent {
        Agent::Claude => Some("CLAUDE.md"),
        Agent::Codex | Agent::Pi | Agent::OpenCode => Some("AGENTS.md"),
        Agent::Gemini => Some("GEMINI.md"),
        Agent::Copilot => Some(".github/copilot-instructions.md"),
        Agent::Other => None,
    };
    let mut files: Vec<&str> = Vec::new();
    for file in agents.iter().filter_map(file_of) {
        if !files.contains(&file) {
            files.push(file);
        }
    }
    if files.is_empty() { "the agent's instructions".into() } else { files.join(" and ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLAUDES: [Action; 1] = [Action { agent: Some(Agent::Claude), text: "Set {window}" }];

    fn worded(actions: &[Action], agents: &[Agent]) -> Option<String> {
        let agents = agents.iter().copied().map(Agents::only).fold(Agents::default(), Agents::union);
        for_agents(actions, agents, 7)
    }

    #[test]
    fn a_setting_is_given_only_to_users_of_its_agent() {
        assert_eq!(worded(&CLAUDES, &[Agent::Claude]).unwrap(), "Set 7");
        assert_eq!(worded(&CLAUDES, &[Agent::Claude, Agent::Codex]).unwrap(), "Claude Code: Set 7");
        assert_eq!(worded(&CLAUDES, &[Agent::Codex]), None);
        assert_eq!(worded(&CLAUDES, &[]), None);
    }

    #[test]
    fn a_habit_names_the_file_that_each_agent_reads() {
        let habit = [Action { agent: None, text: "Edit {instructions}" }];
        assert_eq!(worded(&habit, &[Agent::Codex, Agent::Gemini]).unwrap(), "Edit AGENTS.md and GEMINI.md");
        assert_eq!(worded(&habit, &[]).unwrap(), "Edit the agent's instructions");
    }
}
