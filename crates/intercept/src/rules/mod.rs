//! Scenarios as rules: conditions on a record's fields, and an effect on its size.

mod condition;
mod file;

use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::{Result, warn};
use weighbridge_record::{Named, Record, Saving, Usd};

use self::condition::Condition;

/// The article's ratio. It turns a size in tokens into characters, for the character columns only.
const CHARS_PER_TOKEN: u64 = 4;

/// How a rule shrinks what it matches.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    /// It removes this share.
    Rate(f64),
    /// It keeps this many lines.
    Cap(u64),
    /// It leaves this many tokens.
    Size(u64),
}

/// One `[[rule]]`. It matches a record that meets all of `when`, and not all of `unless`.
struct Rule {
    when: Vec<Condition>,
    unless: Vec<Condition>,
    effect: Effect,
}

/// The rules of one name. Its words last as long as the process, and records borrow them.
struct Scenario {
    name: &'static str,
    claim: &'static str,
    assumes: Option<&'static str>,
    /// The first that matches a record decides.
    rules: Vec<Rule>,
    /// The file that it came from, unless it is built in.
    users_file: Option<String>,
    has_matched: bool,
}

/// Who wrote a rule file.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// Its scenarios see only calls.
    BuiltIn,
    /// Its scenarios see all content, and one that matches none is warned of.
    User,
}

/// Every scenario that is written as rules.
#[derive(Default)]
pub struct Rules {
    scenarios: Vec<Scenario>,
}

impl Rules {
    /// Adds a file's scenarios. Each replaces an earlier one of its name.
    pub fn add(&mut self, file: &ConfigFile, origin: Origin) -> Result<()> {
        for mut scenario in file::read(file)? {
            if origin == Origin::User {
                scenario.users_file = Some(file.name.clone());
            }
            self.scenarios.retain(|earlier| earlier.name != scenario.name);
            self.scenarios.push(scenario);
        }
        Ok(())
    }

    /// The names of the fields that the rules test.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        let rules = self.scenarios.iter().flat_map(|scenario| &scenario.rules);
        rules.flat_map(|rule| rule.when.iter().chain(&rule.unless)).map(Condition::field)
    }

    /// Adds to the record's `savings` what each scenario would save. A rule sees those that came before it.
    pub fn apply(&mut self, record: &mut Record) {
        // Rules shrink content, and a request has none.
        if record.is_request() {
            return;
        }
        let is_call = record.is_call();
        for scenario in &mut self.scenarios {
            if !is_call && scenario.users_file.is_none() {
                continue;
            }
            let Some(rule) = scenario.rules.iter().find(|rule| rule.matches(record)) else { continue };
            scenario.has_matched = true;
            if let Some(mut saving) = rule.effect.saving(record) {
                saving.claim = Some(scenario.claim.into());
                saving.assumes = scenario.assumes.map(Into::into);
                record.savings.get_or_insert(Named(Vec::new())).0.push((scenario.name.into(), saving));
            }
        }
    }

    /// Warns of each of the user's scenarios that has matched no record.
    pub fn warn_of_idle(&self) {
        for scenario in self.scenarios.iter().filter(|scenario| !scenario.has_matched) {
            if let Some(file) = &scenario.users_file {
                warn(&format!("{file}: scenario `{}` matched no record", scenario.name));
            }
        }
    }
}

impl Rule {
    fn matches(&self, record: &Record) -> bool {
        let all_hold = |conditions: &[Condition]| conditions.iter().all(|condition| condition.holds(record));
        all_hold(&self.when) && (self.unless.is_empty() || !all_hold(&self.unless))
    }
}

/// What an effect works on: a call's result, or the whole of another record.
struct Content {
    chars: u64,
    tokens: u64,
    usd: Usd,
}

impl Content {
    fn of(record: &Record) -> Content {
        if record.is_call() {
            Content {
                chars: record.result_chars.unwrap_or(0),
                tokens: record.result_tokens.unwrap_or(0),
                usd: record.result_usd.unwrap_or_default(),
            }
        } else {
            Content {
                chars: record.chars.unwrap_or(0),
                tokens: record.tokens.unwrap_or(0),
                usd: record.usd.unwrap_or_default(),
            }
        }
    }
}

/// The shares that an effect removes. They differ for an image, which has tokens and no characters.
struct Cut {
    of_chars: f64,
    of_cost: f64,
}

impl Cut {
    fn even(share: f64) -> Cut {
        Cut { of_chars: share, of_cost: share }
    }
}

/// The share of `size` that goes when only `kept` may stay.
fn share_beyond(size: u64, kept: u64) -> f64 {
    size.saturating_sub(kept) as f64 / size.max(1) as f64
}

impl Effect {
    /// What the effect saves on a record. `None` if it leaves the record alone.
    ///
    /// `Cap(50)` on a result of 200 lines that cost $0.40 removes three quarters, and saves $0.30.
    fn saving(self, record: &Record) -> Option<Saving<'static>> {
        let content = Content::of(record);
        let cut = match self {
            Effect::Rate(rate) => Cut::even(rate),
            Effect::Cap(lines) => Cut::even(share_beyond(record.known_lines()?, lines)),
            Effect::Size(tokens) => Cut {
                of_chars: share_beyond(content.chars, tokens * CHARS_PER_TOKEN),
                of_cost: share_beyond(content.tokens, tokens),
            },
        };
        if cut.of_chars == 0.0 && cut.of_cost == 0.0 {
            return None;
        }
        let saved_usd = content.usd.scaled(cut.of_cost);
        Some(Saving {
            calls: record.is_call().into(),
            chars: content.chars,
            usd: content.usd,
            saved_chars: (content.chars as f64 * cut.of_chars).round() as u64,
            saved_usd,
            net_usd: saved_usd,
            ..Saving::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_saves_only_the_lines_beyond_it() {
        let mut record = Record::default();
        record.lines = Some(200);
        record.chars = Some(1000);
        assert_eq!(Effect::Cap(50).saving(&record).unwrap().saved_chars, 750);
        assert_eq!(Effect::Cap(200).saving(&record), None);
    }
}
