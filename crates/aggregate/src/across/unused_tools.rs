//! `unused-tools`: the tools, MCP servers and skills that were paid for and never used.

use std::cmp::Reverse;

use weighbridge_record::{Agent, Agents, Evidence, Saving, Usd};

use super::{Found, LeftOut, in_words};
use crate::sums::Count;
use crate::tally::Tally;
use crate::tally::overhead::Sort;
use crate::tally::parts::Total;

/// The value in `skillOverrides` that takes a skill out of the model's list, and keeps `/name` working.
pub const SKILL_OVERRIDE: &str = "user-invocable-only";

/// How a part is turned off.
#[derive(Clone, Copy, PartialEq)]
pub enum Switch {
    /// A tool, through `permissions.deny`.
    Deny,
    /// An MCP server, in the agent's list of servers.
    Server,
    /// The skills of a plugin, which go with it.
    Plugin,
    /// Any other skill, through `skillOverrides`.
    Override,
}

/// A part that cost something and was never used.
pub struct Unused<'a> {
    /// Its name and sums.
    pub part: Total<'a>,
    /// How to stop paying for it.
    pub switch: Switch,
}

/// The plugin of a skill such as `kit:pdf`.
fn plugin_of<'a>(part: &Total<'a>) -> Option<&'a str> {
    part.name.split_once(':').filter(|_| part.sort == Sort::Skill).map(|(plugin, _)| plugin)
}

impl Unused<'_> {
    /// What the switch is for: the part, or its plugin.
    pub fn subject(&self) -> &str {
        plugin_of(&self.part).unwrap_or(self.part.name)
    }

    /// Whether its removal is advised.
    pub fn is_advised(&self) -> bool {
        self.part.standing.is_telling()
    }

    /// The least that its removal saves. The list of skills has a budget, so the room that one skill
    /// leaves may go to the descriptions of others.
    pub fn low_usd(&self) -> Usd {
        if self.part.sort == Sort::Skill { Usd::ZERO } else { self.part.standing.usd }
    }

    /// Where it is turned off, in a word or two.
    pub fn setting(&self) -> String {
        match self.switch {
            Switch::Deny => "permissions.deny".into(),
            Switch::Server => {
                self.part.standing.agents.iter().map(server_switch).collect::<Vec<_>>().join("; ")
            }
            Switch::Plugin => "/plugin".into(),
            Switch::Override => "skillOverrides".into(),
        }
    }

    /// How to turn off this one.
    pub fn action(&self) -> String {
        action(self.switch, &[self])
    }
}

/// How to turn off `parts`, which all have `switch`.
fn action(switch: Switch, parts: &[&Unused]) -> String {
    let mut names: Vec<&str> = Vec::new();
    for part in parts {
        if !names.contains(&part.subject()) {
            names.push(part.subject());
        }
    }
    let list = in_words(&names);
    let noun = |noun: &str| if names.len() == 1 { noun.into() } else { format!("{noun}s") };
    match switch {
        Switch::Deny => format!("add {list} to permissions.deny"),
        Switch::Server => {
            let places: Vec<&str> = agents_of(parts).iter().map(server_switch).collect();
            format!("turn off the MCP {} {list} ({})", noun("server"), places.join("; "))
        }
        Switch::Plugin => format!("turn off the {} {list} (/plugin)", noun("plugin")),
        Switch::Override => {
            format!("set the {} {list} to \"{SKILL_OVERRIDE}\" in skillOverrides", noun("skill"))
        }
    }
}

fn server_switch(agent: Agent) -> &'static str {
    agent.profile().server_switch
}

fn cost_of(parts: &[&Unused]) -> Usd {
    parts.iter().map(|unused| unused.part.standing.usd).sum()
}

fn agents_of(parts: &[&Unused]) -> Agents {
    parts.iter().map(|unused| unused.part.standing.agents).fold(Agents::default(), Agents::union)
}

/// Every part that can be turned off and was never used, in however few sessions. The costliest is first.
pub fn all(tally: &Tally) -> Result<Vec<Unused<'_>>, LeftOut> {
    if tally.parts.is_incomplete {
        return Err("unused-tools is left out: some rows do not say which tools they used, as those saved by 0.1.0 do not".into());
    }
    // A filter that drops every call would make everything look unused.
    if tally.total[Count::Calls] == 0 {
        return Ok(Vec::new());
    }
    if tally.is_partial() {
        return Err("unused-tools is left out: a filter may have dropped the calls that used them".into());
    }
    let (used, never_used): (Vec<_>, Vec<_>) =
        tally.parts.totals().into_iter().partition(|part| part.standing.uses > 0);
    let mut unused = Vec::new();
    for part in never_used.into_iter().filter(|part| part.standing.usd > Usd::ZERO) {
        let switch = match (part.sort, plugin_of(&part)) {
            (Sort::Tool, _) => Switch::Deny,
            (Sort::Server, _) => Switch::Server,
            (_, None) => Switch::Override,
            (_, Some(plugin)) if used.iter().any(|used| comes_with(used, plugin)) => continue,
            (_, Some(_)) => Switch::Plugin,
        };
        unused.push(Unused { part, switch });
    }
    unused.sort_by_key(|unused| (Reverse(unused.part.standing.usd), unused.part.sort, unused.part.name));
    Ok(unused)
}

/// Whether `part` would go if `plugin` did. A plugin's servers are named `plugin_PLUGIN_SERVER`.
fn comes_with(part: &Total, plugin: &str) -> bool {
    plugin_of(part) == Some(plugin) || part.name.starts_with(&format!("plugin_{plugin}_"))
}

/// The scenario, unless nothing went unused in enough sessions.
pub fn of(tally: &Tally) -> Result<Option<Found>, LeftOut> {
    let all = all(tally)?;
    let advised: Vec<&Unused> = all.iter().filter(|unused| unused.is_advised()).collect();
    if advised.is_empty() {
        return Ok(None);
    }
    let with = |switch| advised.iter().copied().filter(|unused| unused.switch == switch).collect::<Vec<_>>();
    let names_with = |switch| with(switch).iter().map(|unused| unused.part.name.to_owned()).collect();
    let mut switches = vec![Switch::Deny, Switch::Server, Switch::Plugin, Switch::Override];
    switches.retain(|&switch| !with(switch).is_empty());
    // The step that saves most comes first, since a narrow report may show no other.
    switches.sort_by_key(|&switch| Reverse(cost_of(&with(switch))));
    let steps: Vec<String> = switches.into_iter().map(|switch| action(switch, &with(switch))).collect();
    let mut words = steps.join("; ");
    words[..1].make_ascii_uppercase();

    let usd = cost_of(&advised);
    let is_all_denied = with(Switch::Deny).len() == advised.len();
    Ok(Some(Found {
        saving: Saving {
            usd,
            saved_usd: usd,
            net_usd: usd,
            net_low_usd: Some(advised.iter().map(|unused| unused.low_usd()).sum()),
            net_high_usd: Some(usd),
            agents: Some(agents_of(&advised)),
            ..Saving::default()
        },
        evidence: if is_all_denied { Evidence::Verified } else { Evidence::Modelled },
        action: words,
        deny: names_with(Switch::Deny),
        skills: names_with(Switch::Override),
    }))
}
