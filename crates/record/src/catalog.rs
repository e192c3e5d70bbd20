//! What is known of each built-in scenario: how far to trust its figure, and what to do about it. Records
//! carry the numbers, and a report takes these words from here.

use crate::agents::Agent;
use crate::scenario;
use crate::words::Evidence;

/// What adopting a scenario takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Adoption {
    /// A setting of the agent.
    Setting,
    /// A change in how one works, or in the agent's instructions.
    Habit,
    /// Another program.
    Plugin,
    /// Accepting other work from the agent, so it is shown and never recommended.
    TradesQuality,
    /// Nothing: it is another reading of a saver's reach, and is never ranked.
    Comparison,
}

/// What to do to get a scenario's saving.
#[derive(Clone, Copy, Debug)]
pub struct Action {
    /// The agent that it works with. `None` for any.
    pub agent: Option<Agent>,
    /// An instruction, with no full stop. A report fills in `{window}`, the compaction window,
    /// `{instructions}`, the file that the agent takes instructions from, and `{compact}`, its command to compact.
    pub text: &'static str,
}

/// One built-in scenario.
#[derive(Clone, Copy, Debug)]
pub struct Described {
    /// Its name on records and in reports.
    pub name: &'static str,
    /// What adopting it takes.
    pub adoption: Adoption,
    /// What its figure rests on. [`Evidence::Verified`] holds for Claude Code alone.
    pub evidence: Evidence,
    /// What its figure takes for granted. Empty if its records say so, as those of a rule do.
    pub assumes: &'static str,
    /// What to do. It is not recommended to the user of an agent that has no action here. Empty for the scenarios
    /// whose action names the tools or files that were found.
    pub actions: &'static [Action],
}

const fn for_any(text: &'static str) -> Action {
    Action { agent: None, text }
}

const fn for_claude(text: &'static str) -> Action {
    Action { agent: Some(Agent::CLAUDE), text }
}

const fn comparison(name: &'static str) -> Described {
    Described { name, adoption: Adoption::Comparison, evidence: Evidence::Claimed, assumes: "", actions: &[] }
}

/// Every built-in scenario.
pub const CATALOG: &[Described] = &[
    Described {
        name: scenario::COMPACT_EARLIER,
        adoption: Adoption::Setting,
        evidence: Evidence::Verified,
        assumes: "The work goes on as it did after each summary. A summary loses detail, and that cost is not counted.",
        actions: &[for_claude("Set \"autoCompactWindow\": {window}")],
    },
    Described {
        name: scenario::CACHE_1H,
        adoption: Adoption::Setting,
        evidence: Evidence::Verified,
        assumes: "Main threads pay 2x input for each write in place of 1.25x, and an expiry within the hour becomes a read.",
        actions: &[for_claude("Set \"promptCacheTtl\": \"1h\"")],
    },
    Described {
        name: scenario::CACHE_5M,
        adoption: Adoption::Setting,
        evidence: Evidence::Verified,
        assumes: "Main threads pay 1.25x input for each write in place of 2x, and write again after a break of five minutes.",
        actions: &[for_claude("Set \"promptCacheTtl\": \"5m\"")],
    },
    Described {
        name: scenario::CACHE_1H_SUBAGENTS,
        adoption: Adoption::Setting,
        evidence: Evidence::Verified,
        assumes: "As cache-1h, for subagents.",
        actions: &[for_claude("Set \"subagentPromptCacheTtl\": \"1h\"")],
    },
    Described {
        name: scenario::CACHE_5M_SUBAGENTS,
        adoption: Adoption::Setting,
        evidence: Evidence::Verified,
        assumes: "As cache-5m, for subagents.",
        actions: &[for_claude("Set \"subagentPromptCacheTtl\": \"5m\"")],
    },
    Described {
        name: scenario::COMPACT_BEFORE_BREAK,
        adoption: Adoption::Habit,
        evidence: Evidence::Modelled,
        assumes: "You see each break coming, and compact while the cache is still warm.",
        actions: &[for_any("Run {compact} before you leave a long session for a break")],
    },
    Described {
        name: scenario::UNUSED_TOOLS,
        adoption: Adoption::Setting,
        evidence: Evidence::Verified,
        assumes: "What was never used in this period is not needed.",
        actions: &[],
    },
    Described {
        name: scenario::HOT_FILES,
        adoption: Adoption::Habit,
        evidence: Evidence::Modelled,
        assumes: "Once a file is split, a session that does not edit it reads at best 1,000 tokens of it. Net takes half of that saving, and the low end a quarter.",
        actions: &[],
    },
    Described {
        name: scenario::CHEAPER_MODEL,
        adoption: Adoption::TradesQuality,
        evidence: Evidence::Verified,
        assumes: "The cheaper model does the same work in as many requests. It may not, so this is never recommended.",
        actions: &[for_claude(
            "Choose the model with /model, and that of subagents with CLAUDE_CODE_SUBAGENT_MODEL",
        )],
    },
    Described {
        name: scenario::SHUNT,
        adoption: Adoption::Plugin,
        evidence: Evidence::Claimed,
        assumes: "",
        actions: &[for_claude("Install the shunt plugin, which needs Spotify's Portal")],
    },
    Described {
        name: scenario::RTK,
        adoption: Adoption::Plugin,
        evidence: Evidence::Replayed,
        assumes: "",
        actions: &[for_claude("Install rtk and its hook")],
    },
    Described {
        name: scenario::CAP_OUTPUT,
        adoption: Adoption::Habit,
        evidence: Evidence::Modelled,
        assumes: "",
        actions: &[for_any("Say in {instructions}: pipe long build and test output through tail")],
    },
    Described {
        name: scenario::SCREENSHOTS,
        adoption: Adoption::Habit,
        evidence: Evidence::Modelled,
        assumes: "",
        actions: &[for_any("Say in {instructions}: read a page's text in place of a screenshot")],
    },
    Described {
        name: scenario::REPEAT_READS,
        adoption: Adoption::Habit,
        evidence: Evidence::Modelled,
        assumes: "",
        actions: &[for_any("Say in {instructions}: do not read an unchanged file again")],
    },
    comparison(scenario::SHUNT_UNKNOWN),
    comparison(scenario::ARTICLE),
    comparison(scenario::ARTICLE_ANY_BASH),
];

/// The built-in scenario of this name. `None` for a user's own.
pub fn describe(name: &str) -> Option<&'static Described> {
    CATALOG.iter().find(|described| described.name == name)
}
