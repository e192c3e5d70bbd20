//! Scenarios as rules: conditions on a record's fields, and an effect on its size.

mod condition;
mod file;

use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::{Result, warn};
use weighbridge_record::{Record, Saving, Text};

use self::condition::Condition;

/// The article's ratio. It turns a size in tokens into characters, for the character columns only.
const CHARS_PER_TOKEN: u64 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Rate(f64),
    /// Lines kept.
    Cap(u64),
    /// Tokens left.
    Size(u64),
}

struct Rule {
    when: Vec<Condition>,
    unless: Vec<Condition>,
    effect: Effect,
}

/// Its words last as long as the process, and records borrow them.
struct Scenario {
    name: &'static str,
    claim: &'static str,
    assumes: Option<&'static str>,
    rules: Vec<Rule>,
    /// The user's file that it came from.
    file: Option<String>,
    matched: bool,
}

#[derive(Default)]
pub struct Rules(Vec<Scenario>);

impl Rules {
    /// A scenario replaces an earlier one of its name.
    pub fn add(&mut self, file: &ConfigFile, is_users: bool) -> Result<()> {
        for mut scenario in file::read(file)? {
            scenario.file = is_users.then(|| file.name.clone());
            self.0.retain(|earlier| earlier.name != scenario.name);
            self.0.push(scenario);
        }
        Ok(())
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        let rules = self.0.iter().flat_map(|scenario| &scenario.rules);
        rules.flat_map(|rule| rule.when.iter().chain(&rule.unless)).map(Condition::field)
    }

    pub fn apply(&mut self, record: &Record, savings: &mut Vec<(Text<'static>, Saving<'static>)>) {
        let is_call = record.is_call();
        for scenario in self.0.iter_mut().filter(|scenario| is_call || scenario.file.is_some()) {
            let Some(rule) = scenario.rules.iter().find(|rule| rule.matches(record)) else { continue };
            scenario.matched = true;
            if let Some(saving) = rule.effect.saving(record) {
                let (claim, assumes) = (Some(scenario.claim.into()), scenario.assumes.map(Into::into));
                savings.push((scenario.name.into(), Saving { claim, assumes, ..saving }));
            }
        }
    }

    pub fn warn_of_idle(&self) {
        for scenario in self.0.iter().filter(|scenario| !scenario.matched) {
            if let Some(file) = &scenario.file {
                warn(&format!("{file}: scenario `{}` matched no record", scenario.name));
            }
        }
    }
}

impl Rule {
    fn matches(&self, record: &Record) -> bool {
        let all = |conditions: &[Condition]| conditions.iter().all(|condition| condition.holds(record));
        all(&self.when) && (self.unless.is_empty() || !all(&self.unless))
    }
}

impl Effect {
    /// The effect on a call's result, or on the whole of another record. `None` if it is left alone.
    fn saving(self, record: &Record) -> Option<Saving<'static>> {
        let (chars, tokens, usd) = match record.is_call() {
            true => (record.result_chars, record.result_tokens, record.result_usd),
            false => (record.chars, record.tokens, record.usd),
        };
        let (chars, usd) = (chars.unwrap_or(0), usd.unwrap_or_default());
        let cut = |size: u64, left: u64| size.saturating_sub(left) as f64 / size.max(1) as f64;
        let (of_chars, of_cost) = match self {
            Effect::Rate(rate) => (rate, rate),
            Effect::Cap(lines) => record.known_lines().map(|all| (cut(all, lines), cut(all, lines)))?,
            Effect::Size(left) => (cut(chars, left * CHARS_PER_TOKEN), cut(tokens.unwrap_or(0), left)),
        };
        let (saved_chars, saved_usd) = ((chars as f64 * of_chars).round() as u64, usd.scaled(of_cost));
        let calls = record.is_call().into();
        (of_chars + of_cost > 0.0).then(|| Saving {
            calls,
            chars,
            usd,
            saved_chars,
            saved_usd,
            net_usd: saved_usd,
            ..Saving::default()
        })
    }
}
