//! The settings of Claude Code that advice can change, and their saving when they are changed together.

use std::collections::BTreeMap;

use serde::Serialize;
use weighbridge_record::scenario;
use weighbridge_record::worlds::{Lifetime, Threads, Worlds};

use super::Estimate;
use crate::across::unused_tools::SKILL_OVERRIDE;
use crate::sums::LastSeen;

/// The setting that a scenario stands for.
#[derive(Clone)]
pub enum Setting {
    /// The compaction window, in tokens.
    Window(u64),
    /// The cache's lifetime.
    Lifetime(Threads, Lifetime),
    /// Tools that are turned off.
    Removal(Removal),
}

/// Taking unused tools out of the baseline.
#[derive(Clone)]
pub struct Removal {
    /// What that saves with no other change.
    pub saving: Estimate,
    /// The entries of `permissions.deny` that do it.
    pub deny: Vec<String>,
    /// The skills to take out of the model's list.
    pub skills: Vec<String>,
}

impl Setting {
    /// The setting of the scenario `name`, if that is a cache lifetime.
    pub fn lifetime_of(name: &str) -> Option<Setting> {
        Some(match name {
            scenario::CACHE_1H => Setting::Lifetime(Threads::Main, Lifetime::Hour),
            scenario::CACHE_5M => Setting::Lifetime(Threads::Main, Lifetime::FiveMinutes),
            scenario::CACHE_1H_SUBAGENTS => Setting::Lifetime(Threads::Subagents, Lifetime::Hour),
            scenario::CACHE_5M_SUBAGENTS => Setting::Lifetime(Threads::Subagents, Lifetime::FiveMinutes),
            _ => return None,
        })
    }

    /// Whether the latest requests show that it has been made already.
    pub fn is_in_force(&self, seen: &LastSeen) -> bool {
        match *self {
            Setting::Window(tokens) => seen.has_window_within(tokens),
            Setting::Lifetime(threads, lifetime) => seen.has_lifetime(threads, lifetime),
            Setting::Removal(_) => false,
        }
    }
}

/// Settings to change. Each has room for one value, so no two can contradict each other.
#[derive(Clone, Default)]
pub struct Combination {
    window: Option<u64>,
    main: Option<Lifetime>,
    subagents: Option<Lifetime>,
    removal: Option<Removal>,
}

/// The members of settings.json.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Snippet<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    auto_compact_window: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_ttl: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subagent_prompt_cache_ttl: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    permissions: Option<Permissions<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    skill_overrides: BTreeMap<&'a str, &'static str>,
}

#[derive(Serialize)]
struct Permissions<'a> {
    deny: &'a [String],
}

impl Combination {
    /// The same with `setting` too. `None` if that has another value already.
    pub fn with(&self, setting: Setting) -> Option<Combination> {
        let mut wider = self.clone();
        let was_free = match setting {
            Setting::Window(tokens) => wider.window.replace(tokens).is_none(),
            Setting::Lifetime(Threads::Main, lifetime) => wider.main.replace(lifetime).is_none(),
            Setting::Lifetime(Threads::Subagents, lifetime) => wider.subagents.replace(lifetime).is_none(),
            Setting::Removal(removal) => wider.removal.replace(removal).is_none(),
        };
        was_free.then_some(wider)
    }

    /// What all of them would save together.
    ///
    /// The window and the lifetimes were simulated together. Unused tools are a part of the baseline, so their
    /// saving follows its cost: if they save $10 as things were, and the other settings make the baseline a tenth
    /// dearer, they save $11 more.
    pub fn saving(&self, worlds: &Worlds) -> Estimate {
        let outcome = worlds.together(self.window, self.main, self.subagents);
        let mut saving =
            Estimate { net: outcome.net_usd, low: outcome.net_low_usd, high: outcome.net_high_usd };
        if let Some(removal) = &self.removal {
            let unchanged = worlds.together(None, None, None).baseline_usd.dollars();
            let scale = if unchanged > 0.0 { outcome.baseline_usd.dollars() / unchanged } else { 1.0 };
            saving.net += removal.saving.net.scaled(scale);
            saving.low += removal.saving.low.scaled(scale);
            saving.high += removal.saving.high.scaled(scale);
        }
        saving
    }

    /// The settings as one line of JSON, or `None` if there is nothing to set.
    pub fn snippet(&self) -> Option<String> {
        let spelled = |lifetime| match lifetime {
            Lifetime::FiveMinutes => "5m",
            Lifetime::Hour => "1h",
        };
        let deny = self.removal.as_ref().map_or(&[][..], |removal| &removal.deny);
        let skills = self.removal.iter().flat_map(|removal| &removal.skills);
        let snippet = Snippet {
            skill_overrides: skills.map(|skill| (skill.as_str(), SKILL_OVERRIDE)).collect(),
            auto_compact_window: self.window,
            prompt_cache_ttl: self.main.map(spelled),
            subagent_prompt_cache_ttl: self.subagents.map(spelled),
            permissions: (!deny.is_empty()).then_some(Permissions { deny }),
        };
        let json = serde_json::to_string_pretty(&snippet).ok().filter(|json| json != "{}")?;
        // With spaces a terminal can wrap it between members, and what is pasted is still JSON.
        Some(json.lines().map(str::trim).collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use weighbridge_record::Usd;
    use weighbridge_record::worlds::{Outcome, World};

    use super::*;

    const HOUR: Setting = Setting::Lifetime(Threads::Main, Lifetime::Hour);

    #[test]
    fn one_setting_never_has_two_values() {
        let hour = Combination::default().with(HOUR).unwrap();
        assert!(hour.with(Setting::Lifetime(Threads::Main, Lifetime::FiveMinutes)).is_none());
        let both = hour.with(Setting::Lifetime(Threads::Subagents, Lifetime::FiveMinutes)).unwrap();
        assert_eq!(both.snippet().unwrap(), r#"{ "promptCacheTtl": "1h", "subagentPromptCacheTtl": "5m" }"#);
    }

    #[test]
    fn unused_tools_save_less_where_the_baseline_costs_less() {
        let usd = Usd::from_dollars;
        let mut worlds = Worlds::new(None);
        worlds.set(
            Threads::Main,
            World::default(),
            &Outcome { baseline_usd: usd(100.0), ..Outcome::default() },
        );
        let outcome = Outcome { net_usd: usd(40.0), baseline_usd: usd(70.0), ..Outcome::default() };
        worlds.set(Threads::Main, World { window: None, lifetime: Some(Lifetime::Hour) }, &outcome);
        let saving = Estimate { net: usd(10.0), ..Estimate::default() };
        let removal = Setting::Removal(Removal { saving, deny: vec!["Cron".into()], skills: Vec::new() });
        let both = Combination::default().with(HOUR).unwrap().with(removal).unwrap();
        assert_eq!(both.saving(&worlds).net, usd(47.0));
        assert_eq!(
            both.snippet().unwrap(),
            r#"{ "promptCacheTtl": "1h", "permissions": { "deny": [ "Cron" ] } }"#
        );
    }
}
