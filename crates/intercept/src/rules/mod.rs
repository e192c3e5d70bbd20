//! Scenarios as rules: conditions on a record's fields, and an effect on its size.

mod condition;
mod effect;
mod file;
mod filters;
mod index;

use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::{Result, warn};
use weighbridge_record::{Evidence, Named, Record};

use self::condition::Condition;
use self::effect::{Effect, Range};
use self::filters::Filter;
use self::index::Index;

/// One `[[rule]]`. It matches a record that meets all of `when`, and not all of `unless`.
struct Rule {
    when: Vec<Condition>,
    unless: Vec<Condition>,
    effect: Effect,
    range: Range,
}

/// The rules of one name. Its words last as long as the process, and records borrow them.
struct Scenario {
    name: &'static str,
    claim: &'static str,
    assumes: Option<&'static str>,
    action: Option<&'static str>,
    /// That of its weakest rule. A built-in scenario's is in the catalog.
    evidence: Option<Evidence>,
    /// The first that matches a record decides.
    rules: Vec<Rule>,
    /// It is made when the scenario is added to the others.
    index: Index,
    /// The file that it came from, unless it is built in.
    users_file: Option<String>,
    has_matched: bool,
    /// It has passed over a record because what it tests had been left out.
    has_lacked_text: bool,
}

/// What is said of a scenario that needs the text of records which have none.
const NO_TEXT: &str = "had no text to read; use records that were made without --no-text and --drop-text";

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
    has_filters: bool,
    /// Only these see records other than calls.
    has_users_rules: bool,
}

impl Rules {
    /// Adds a file's scenarios. Each replaces an earlier one of its name.
    pub fn add(&mut self, file: &ConfigFile, origin: Origin) -> Result<()> {
        for mut scenario in file::read(file)? {
            if origin == Origin::User {
                scenario.users_file = Some(file.name.clone());
                let has =
                    |evidence| scenario.rules.iter().any(|rule| rule.effect.evidence() == Some(evidence));
                let weakest_first = [Evidence::Claimed, Evidence::Modelled, Evidence::Replayed];
                scenario.evidence = weakest_first.into_iter().find(|&evidence| has(evidence));
            } else if scenario.name == weighbridge_record::scenario::RTK {
                // This tells its records from those that 0.1.0 saved, which have rtk's own claims.
                scenario.evidence = Some(Evidence::Replayed);
            }
            scenario.index = Index::of(&scenario.rules);
            self.scenarios.retain(|earlier| earlier.name != scenario.name);
            self.scenarios.push(scenario);
        }
        self.has_users_rules |= origin == Origin::User;
        self.has_filters = self.scenarios.iter().any(|scenario| scenario.filters().next().is_some());
        Ok(())
    }

    /// The names of the fields that the rules test.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.scenarios.iter().flat_map(Scenario::fields)
    }

    /// Whether any rule runs a program.
    pub fn has_filters(&self) -> bool {
        self.has_filters
    }

    /// Adds to the record's `savings` what each scenario would save. A rule sees those that came before it.
    pub fn apply(&mut self, record: &mut Record) {
        if !can_shrink(record) || !(self.has_users_rules || record.is_call()) {
            return;
        }
        for scenario in &mut self.scenarios {
            if let Some(rule) = scenario.rule_for(record) {
                scenario.has_matched = true;
                scenario.save(rule, record);
            }
        }
    }

    /// Notes the texts that [`Rules::apply`] will give to filters. `record` is a copy, and is spoilt.
    pub fn plan(&mut self, record: &mut Record) {
        if !can_shrink(record) {
            return;
        }
        let mut awaits_answer = false;
        for scenario in &mut self.scenarios {
            // Whether this matches may hang on that answer, so the rest is left to `apply`.
            if awaits_answer && scenario.fields().any(|field| field.starts_with("savings")) {
                return;
            }
            let Some(rule) = scenario.rule_for(record) else { continue };
            let Effect::Filter(filter) = &mut scenario.rules[rule].effect else {
                scenario.save(rule, record);
                continue;
            };
            if let Some(text) = effect::text_of(record).filter(|text| !text.is_empty()) {
                filter.plan(&text);
                awaits_answer = true;
            }
        }
    }

    /// Runs the filters on what was planned.
    pub fn run_planned(&self) {
        filters::run_planned(self.scenarios.iter().flat_map(Scenario::filters));
    }

    /// Forgets what the filters have answered.
    pub fn forget_answers(&mut self) {
        for rule in self.scenarios.iter_mut().flat_map(|scenario| &mut scenario.rules) {
            if let Effect::Filter(filter) = &mut rule.effect {
                filter.forget();
            }
        }
    }

    /// Warns of each of the user's scenarios that has matched no record, or whose filter has failed.
    pub fn warn(&self) {
        for scenario in &self.scenarios {
            let Some(file) = &scenario.users_file else { continue };
            if scenario.has_lacked_text {
                warn(&format!("{file}: scenario `{}` {NO_TEXT}", scenario.name));
            } else if !scenario.has_matched {
                warn(&format!("{file}: scenario `{}` matched no record", scenario.name));
            }
            for fault in scenario.filters().flat_map(Filter::faults) {
                warn(&format!("{file}: scenario `{}`: {fault}", scenario.name));
            }
        }
    }
}

/// Whether `record` had `field` until `--no-text` or `--drop-text` took it out.
fn was_left_out(field: &str, record: &Record) -> bool {
    if Record::needs_text(field) {
        let has_text = record.result.is_some() || record.text.is_some();
        return !has_text && record.known_lines().is_some_and(|lines| lines > 0);
    }
    record.input.is_none() && record.is_call() && field.split('.').next() == Some("input")
}

/// Rules shrink content. A request has none, and a denial is no output of the tool.
fn can_shrink(record: &Record) -> bool {
    !record.is_request() && !record.was_denied()
}

impl Scenario {
    fn fields(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().flat_map(|rule| rule.when.iter().chain(&rule.unless)).map(Condition::field)
    }

    fn filters(&self) -> impl Iterator<Item = &Filter> {
        self.rules.iter().filter_map(|rule| match &rule.effect {
            Effect::Filter(filter) => Some(&**filter),
            _ => None,
        })
    }

    /// The index of the rule that decides on this record.
    fn rule_for(&mut self, record: &Record) -> Option<usize> {
        if self.users_file.is_none() && !record.is_call() {
            return None;
        }
        // A test of text that is gone would fail, and an `unless` would then let every record through.
        if self.users_file.is_some() && self.fields().any(|field| was_left_out(field, record)) {
            self.has_lacked_text = true;
            return None;
        }
        self.index.first_match(&self.rules, record)
    }

    /// Adds to the record what the rule at this index saves on it.
    fn save(&mut self, rule: usize, record: &mut Record) {
        let rule = &mut self.rules[rule];
        let Some(mut saving) = rule.effect.saving(record) else { return };
        rule.range.apply(&mut saving, record);
        saving.claim = Some(self.claim.into());
        saving.assumes = self.assumes.map(Into::into);
        saving.action = self.action.map(Into::into);
        saving.evidence = self.evidence.map(Into::into);
        record.savings.get_or_insert(Named(Vec::new())).0.push((self.name.into(), saving));
    }
}

impl Rule {
    fn matches(&self, record: &Record) -> bool {
        let all_hold = |conditions: &[Condition]| conditions.iter().all(|condition| condition.holds(record));
        all_hold(&self.when) && (self.unless.is_empty() || !all_hold(&self.unless))
    }
}

impl Effect {
    /// What a user's rule with this effect rests on. `None` if it only leaves records alone.
    fn evidence(&self) -> Option<Evidence> {
        match self {
            Effect::Rate(rate) => (*rate > 0.0).then_some(Evidence::Claimed),
            Effect::Cap(_) | Effect::Size(_) => Some(Evidence::Modelled),
            Effect::Filter(_) => Some(Evidence::Replayed),
        }
    }
}
