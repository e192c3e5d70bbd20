//! A rule file, checked so that a mistake gets its line and cause.

use std::collections::BTreeMap;
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;
use toml::Spanned;
use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::Result;
use weighbridge_record::{Value, scenario};

use super::condition::{Condition, Test};
use super::{Effect, Filter, Range, Rule, Scenario};
use crate::percent;

/// The seconds that a filter has for one result, unless its rule says.
const TIMEOUT_SECONDS: f64 = 10.0;

/// A `when` or `unless` table: what each field must be.
type Conditions = BTreeMap<Spanned<String>, toml::Value>;
/// A value, or the cause of a mistake whose line the caller knows.
type Checked<T> = std::result::Result<T, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    #[serde(default)]
    rule: Vec<WrittenRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    name: Spanned<String>,
    claim: Option<String>,
    assumes: Option<String>,
    action: Option<String>,
    #[serde(default)]
    when: Conditions,
    #[serde(default)]
    unless: Conditions,
    rate: Option<Spanned<f64>>,
    cap: Option<u32>,
    size: Option<u32>,
    filter: Option<Spanned<String>>,
    timeout: Option<Spanned<f64>>,
    rate_low: Option<Spanned<f64>>,
    rate_high: Option<Spanned<f64>>,
    redone: Option<Spanned<f64>>,
}

/// A file's scenarios, in order. Rules of one name make one scenario, with the first's words.
pub fn read(file: &ConfigFile) -> Result<Vec<Scenario>> {
    let mut scenarios: Vec<Scenario> = Vec::new();
    for written in file.toml::<RuleFile>()?.rule {
        let effect = effect(&written, file)?;
        let name = written.name.get_ref();
        if name.is_empty() || [scenario::SHUNT, scenario::SHUNT_UNKNOWN].contains(&name.as_str()) {
            return Err(file.mistake(written.name.span(), "a rule needs a name, and not one of shunt's"));
        }
        let rule = Rule {
            when: conditions(&written.when, file)?,
            unless: conditions(&written.unless, file)?,
            range: range(&written, &effect, file)?,
            effect,
        };
        if let Some(scenario) = scenarios.iter_mut().find(|scenario| scenario.name == name) {
            scenario.rules.push(rule);
            continue;
        }
        let claim = written.claim.unwrap_or_else(|| match rule.effect {
            Effect::Rate(rate) => percent(rate),
            Effect::Cap(lines) => format!("{lines} lines"),
            Effect::Size(tokens) => format!("{tokens} tokens"),
            Effect::Filter(_) => "none".into(),
        });
        scenarios.push(Scenario {
            name: written.name.into_inner().leak(),
            claim: claim.leak(),
            assumes: written.assumes.map(|text| &*text.leak()),
            action: written.action.map(|text| &*text.leak()),
            evidence: None,
            rules: vec![rule],
            users_file: None,
            index: Default::default(),
            has_matched: false,
            has_lacked_text: false,
        });
    }
    if scenarios.is_empty() {
        return Err(file.mistake(0..0, "no rules; start each with [[rule]]"));
    }
    Ok(scenarios)
}

fn effect(written: &WrittenRule, file: &ConfigFile) -> Result<Effect> {
    if let (Some(timeout), None) = (&written.timeout, &written.filter) {
        return Err(file.mistake(timeout.span(), "`timeout` needs a `filter`"));
    }
    match (share("rate", &written.rate, file)?, written.cap, written.size, &written.filter) {
        (Some(rate), None, None, None) => Ok(Effect::Rate(rate)),
        (None, Some(lines), None, None) => Ok(Effect::Cap(lines.into())),
        (None, None, Some(tokens), None) => Ok(Effect::Size(tokens.into())),
        // The shell runs an empty line and prints nothing, which would look like a saving of all.
        (None, None, None, Some(command)) if command.get_ref().trim().is_empty() => {
            Err(file.mistake(command.span(), "`filter` needs a command"))
        }
        (None, None, None, Some(command)) => {
            Ok(Effect::Filter(Box::new(Filter::new(command.get_ref().clone(), time_allowed(written, file)?))))
        }
        _ => Err(file
            .mistake(written.name.span(), "a rule needs exactly one of `rate`, `cap`, `size` and `filter`")),
    }
}

fn time_allowed(written: &WrittenRule, file: &ConfigFile) -> Result<Duration> {
    let Some(seconds) = &written.timeout else { return Ok(Duration::from_secs_f64(TIMEOUT_SECONDS)) };
    let time = Duration::try_from_secs_f64(*seconds.get_ref()).ok().filter(|time| !time.is_zero());
    time.ok_or_else(|| file.mistake(seconds.span(), "`timeout` must be a number of seconds above 0"))
}

/// The value of a key that is from 0 to 1.
fn share(key: &str, written: &Option<Spanned<f64>>, file: &ConfigFile) -> Result<Option<f64>> {
    match written {
        Some(share) if !(0.0..=1.0).contains(share.get_ref()) => {
            Err(file.mistake(share.span(), &format!("`{key}` must be from 0 to 1, such as 0.9 for 90%")))
        }
        _ => Ok(written.as_ref().map(|share| *share.get_ref())),
    }
}

fn range(written: &WrittenRule, effect: &Effect, file: &ConfigFile) -> Result<Range> {
    let range = Range {
        rate_low: share("rate_low", &written.rate_low, file)?,
        rate_high: share("rate_high", &written.rate_high, file)?,
        redone: share("redone", &written.redone, file)?,
    };
    let is_sound = match *effect {
        Effect::Rate(rate) => {
            range.rate_low.unwrap_or(rate) <= rate && rate <= range.rate_high.unwrap_or(rate)
        }
        _ => range.rate_low.is_none() && range.rate_high.is_none(),
    };
    if !is_sound {
        return Err(
            file.mistake(written.name.span(), "`rate_low` and `rate_high` need a `rate` between them")
        );
    }
    Ok(range)
}

/// Reads a table of conditions. `tool = "Read"` is short for `tool = { equals = "Read" }`, and a list for
/// `one_of`. A table may hold several tests of one field.
fn conditions(written: &Conditions, file: &ConfigFile) -> Result<Vec<Condition>> {
    let mut conditions = Vec::new();
    for (field, value) in written {
        let name = field.get_ref();
        let tests = match value {
            toml::Value::Table(tests) if !tests.is_empty() => {
                tests.iter().map(|(kind, value)| test(kind, value)).collect()
            }
            toml::Value::Array(_) => vec![test("one_of", value)],
            _ => vec![test("equals", value)],
        };
        for test in tests {
            let test = test.map_err(|cause| file.mistake(field.span(), &format!("`{name}`: {cause}")))?;
            conditions.push(Condition::new(name, test));
        }
    }
    Ok(conditions)
}

fn scalar(value: &toml::Value) -> Checked<Value<'static>> {
    Ok(match value {
        toml::Value::String(text) => Value::Text(text.clone().into()),
        toml::Value::Integer(number) => Value::Number(*number as f64),
        toml::Value::Float(number) => Value::Number(*number),
        toml::Value::Boolean(flag) => Value::Flag(*flag),
        other => return Err(format!("expected a string, a number, true or false, not {}", other.type_str())),
    })
}

fn compile(pattern: &str) -> Checked<Regex> {
    Regex::new(pattern).map_err(|error| {
        // The library draws the pattern over several lines, and gives the cause on the last.
        let explanation = error.to_string();
        let cause = explanation.lines().last().unwrap_or_default();
        format!("bad pattern: {}", cause.trim_start_matches("error: "))
    })
}

fn test(kind: &str, value: &toml::Value) -> Checked<Test> {
    match (kind, value) {
        ("equals", _) => Ok(Test::OneOf(vec![scalar(value)?])),
        ("one_of", toml::Value::Array(values)) => {
            values.iter().map(scalar).collect::<Checked<_>>().map(Test::OneOf)
        }
        ("pattern", toml::Value::String(pattern)) => compile(pattern).map(Test::Pattern),
        ("at_least", toml::Value::Integer(number)) => Ok(Test::AtLeast(*number as f64)),
        ("at_least", toml::Value::Float(number)) => Ok(Test::AtLeast(*number)),
        ("one_of", _) => Err("`one_of` needs a list".into()),
        ("pattern", _) => Err("`pattern` needs a string".into()),
        ("at_least", _) => Err("`at_least` needs a number".into()),
        _ => Err(format!(
            "unknown test `{kind}`; use equals, one_of, pattern or at_least, and quote a field name that has a dot"
        )),
    }
}
