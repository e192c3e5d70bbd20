//! A rule file, checked so that a mistake gets its line and cause.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;
use toml::Spanned;
use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::Result;
use weighbridge_record::{Value, scenario};

use super::condition::{Condition, Test};
use super::{Effect, Rule, Scenario};
use crate::percent;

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
    #[serde(default)]
    when: Conditions,
    #[serde(default)]
    unless: Conditions,
    rate: Option<Spanned<f64>>,
    cap: Option<u32>,
    size: Option<u32>,
}

/// A file's scenarios, in order. Rules of one name make one scenario, with the first's `claim` and `assumes`.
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
            effect,
        };
        if let Some(scenario) = scenarios.iter_mut().find(|scenario| scenario.name == name) {
            scenario.rules.push(rule);
            continue;
        }
        let claim = written.claim.unwrap_or_else(|| match effect {
            Effect::Rate(rate) => percent(rate),
            Effect::Cap(lines) => format!("{lines} lines"),
            Effect::Size(tokens) => format!("{tokens} tokens"),
        });
        scenarios.push(Scenario {
            name: written.name.into_inner().leak(),
            claim: claim.leak(),
            assumes: written.assumes.map(|text| &*text.leak()),
            rules: vec![rule],
            users_file: None,
            has_matched: false,
        });
    }
    if scenarios.is_empty() {
        return Err(file.mistake(0..0, "no rules; start each with [[rule]]"));
    }
    Ok(scenarios)
}

fn effect(written: &WrittenRule, file: &ConfigFile) -> Result<Effect> {
    match (&written.rate, written.cap, written.size) {
        (Some(rate), None, None) if (0.0..=1.0).contains(rate.get_ref()) => Ok(Effect::Rate(*rate.get_ref())),
        (Some(rate), None, None) => {
            Err(file.mistake(rate.span(), "`rate` must be from 0 to 1, such as 0.9 for 90%"))
        }
        (None, Some(lines), None) => Ok(Effect::Cap(lines.into())),
        (None, None, Some(tokens)) => Ok(Effect::Size(tokens.into())),
        _ => Err(file.mistake(written.name.span(), "a rule needs exactly one of `rate`, `cap` and `size`")),
    }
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
