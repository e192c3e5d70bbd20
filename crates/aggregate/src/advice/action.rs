//! Words a scenario's action for the agents that its saving is of.

use weighbridge_record::catalog::Action;
use weighbridge_record::{Agents, Profile};

/// The actions that suit `agents`, as one text. Each says whose it is if there are several agents.
///
/// With a setting that only Claude Code has, a saving of Claude Code's gives `Set …`, one of Claude Code's and
/// Codex's gives `Claude Code: Set …`, and one of Codex's gives `None`.
pub fn for_agents(actions: &[Action], agents: Agents, window: u64) -> Option<String> {
    let has_several = agents.iter().count() > 1;
    let compact = distinct(agents, |profile| profile.compact).join(" or ");
    let mut texts = Vec::new();
    for action in actions {
        match action.agent {
            _ if compact.is_empty() && action.text.contains("{compact}") => {}
            Some(agent) if !agents.has(agent) => {}
            Some(agent) if has_several => texts.push(format!("{}: {}", agent.profile().title, action.text)),
            _ => texts.push(action.text.into()),
        }
    }
    let text = texts
        .join(". ")
        .replace("{instructions}", &instruction_files(agents))
        .replace("{compact}", &compact)
        .replace("{window}", &window.to_string());
    (!text.is_empty()).then_some(text)
}

/// The files that `agents` take their standing instructions from.
fn instruction_files(agents: Agents) -> String {
    let files = distinct(agents, |profile| profile.instructions);
    if files.is_empty() { "the agent's instructions".into() } else { files.join(" and ") }
}

/// The `word` of each of `agents` that has one, without repeats.
fn distinct(agents: Agents, word: fn(&Profile) -> Option<&'static str>) -> Vec<&'static str> {
    let mut words = Vec::new();
    for word in agents.iter().filter_map(|agent| word(agent.profile())) {
        if !words.contains(&word) {
            words.push(word);
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use weighbridge_record::Agent;

    use super::*;

    const CLAUDES: [Action; 1] = [Action { agent: Some(Agent::CLAUDE), text: "Set {window}" }];

    fn worded(actions: &[Action], names: &[&str]) -> Option<String> {
        let each = names.iter().map(|name| Agents::only(Agent::named(name)));
        for_agents(actions, each.fold(Agents::default(), Agents::union), 7)
    }

    #[test]
    fn a_setting_is_given_only_to_users_of_its_agent() {
        assert_eq!(worded(&CLAUDES, &["claude"]).unwrap(), "Set 7");
        assert_eq!(worded(&CLAUDES, &["claude", "codex"]).unwrap(), "Claude Code: Set 7");
        assert_eq!(worded(&CLAUDES, &["codex"]), None);
        assert_eq!(worded(&CLAUDES, &[]), None);
    }

    #[test]
    fn a_habit_names_the_file_that_each_agent_reads() {
        let habit = [Action { agent: None, text: "Edit {instructions}" }];
        assert_eq!(worded(&habit, &["codex", "gemini"]).unwrap(), "Edit AGENTS.md and GEMINI.md");
        assert_eq!(worded(&habit, &[]).unwrap(), "Edit the agent's instructions");
    }

    #[test]
    fn compacting_is_advised_only_with_a_known_command() {
        let habit = [Action { agent: None, text: "Run {compact}" }];
        assert_eq!(worded(&habit, &["gemini"]).unwrap(), "Run /compress");
        assert_eq!(worded(&habit, &["claude", "gemini", "pi"]).unwrap(), "Run /compact or /compress");
        assert_eq!(worded(&habit, &["unheard-of"]), None);
    }
}
