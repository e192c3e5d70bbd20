//! Finds the first of a scenario's rules that matches, without trying each.
//!
//! A saver such as rtk has a rule for each of dozens of commands, and every call is put to them.

use foldhash::HashMap;
use weighbridge_record::{Record, TextGetter};

use super::Rule;

/// The rules that ask only whether one field is one of some texts.
struct ByText {
    field: String,
    getter: TextGetter,
    /// For each text, the position of the first rule that names it.
    first_rules: HashMap<String, usize>,
}

/// The positions of some rules, by what they ask.
#[derive(Default)]
pub struct Index {
    by_text: Vec<ByText>,
    /// The rules that ask anything else, in order.
    others: Vec<usize>,
}

impl Index {
    /// The index of `rules`.
    pub(super) fn of(rules: &[Rule]) -> Self {
        let mut index = Index::default();
        for (position, rule) in rules.iter().enumerate() {
            if let ([only], []) = (&rule.when[..], &rule.unless[..])
                && let Some(getter) = Record::text_getter(only.field())
                && let Some(texts) = only.texts()
            {
                let first_rules = index.first_rules_on(only.field(), getter);
                for text in texts {
                    first_rules.entry(text.into()).or_insert(position);
                }
            } else {
                index.others.push(position);
            }
        }
        index
    }

    fn first_rules_on(&mut self, field: &str, getter: TextGetter) -> &mut HashMap<String, usize> {
        let known = self.by_text.iter().position(|known| known.field == field);
        let position = known.unwrap_or_else(|| {
            self.by_text.push(ByText { field: field.into(), getter, first_rules: HashMap::default() });
            self.by_text.len() - 1
        });
        &mut self.by_text[position].first_rules
    }

    /// The position of the first of `rules`, whose index this is, that matches `record`.
    pub(super) fn first_match(&self, rules: &[Rule], record: &Record) -> Option<usize> {
        let look_up = |by_text: &ByText| by_text.first_rules.get((by_text.getter)(record)?).copied();
        let by_text = self.by_text.iter().filter_map(look_up).min();
        let mut earlier =
            self.others.iter().copied().take_while(|&other| by_text.is_none_or(|found| other < found));
        earlier.find(|&other| rules[other].matches(record)).or(by_text)
    }
}

#[cfg(test)]
mod tests {
    use weighbridge_cli::config::ConfigFile;

    use super::*;

    #[test]
    fn the_first_rule_that_matches_wins_whether_or_not_it_is_looked_up() {
        let conditions = [
            r#"when = { command = "git diff" }"#,
            r#"when = { program = "git", piped = true }"#,
            r#"when = { program = ["ls", "git"] }"#,
            r#"when = { program = ["git", "cat"] }"#,
            r#"when = { command = ["ls", false] }"#,
        ];
        let text = conditions.map(|when| format!("[[rule]]\nname = \"mine\"\nrate = 1\n{when}\n")).concat();
        let scenarios = crate::rules::file::read(&ConfigFile::built_in("mine.toml", &text)).unwrap();
        let rules = &scenarios[0].rules;
        let texts = [None, Some("git"), Some("git diff"), Some("ls"), Some("cat"), Some("wc")];
        for (program, command) in
            texts.into_iter().flat_map(|program| texts.map(|command| (program, command)))
        {
            for piped in [None, Some(true)] {
                let mut record = Record::default();
                record.program = program.map(Into::into);
                record.command = command.map(Into::into);
                record.piped = piped;
                let in_order = rules.iter().position(|rule| rule.matches(&record));
                assert_eq!(Index::of(rules).first_match(rules, &record), in_order);
            }
        }
    }
}
