//! Finds the program among one command's words, past keywords, assignments and wrappers.

use weighbridge_record::call::Shell;
use weighbridge_shell::words::{CONDITIONS, KEYWORDS, base_name, is_assignment};

use crate::families::{Families, Wrapper};
use crate::windows::{SCRIPT_ENDINGS, program_name, without_ending};

/// A program, and how it was run.
#[derive(Default)]
pub struct Invocation<'a> {
    /// The program, without its folder, version or `.exe`.
    pub name: &'a str,
    /// The word that names it.
    pub word: &'a str,
    /// Whether it was run by its path.
    pub is_path: bool,
    /// The words after it, without their quotes.
    pub arguments: &'a [&'a str],
    /// The wrapper that ran it.
    pub via: Option<&'static str>,
    /// Whether it is the test of an `if` or a loop.
    pub is_condition: bool,
    /// Whether `name` may really be the value of a wrapper's unknown option.
    pub may_be_a_value: bool,
}

impl<'a> Invocation<'a> {
    /// The program that `words` run, if any. They have lost their quotes already.
    ///
    /// In `if CI=1 timeout 60 ./bin/check --all`, `if` marks a condition, `CI=1` is skipped, and the table
    /// says that `timeout` is a wrapper with one operand. That leaves `check`, with the argument `--all`.
    pub fn find(mut words: &'a [&'a str], shell: Shell, families: &Families) -> Option<Self> {
        let mut found = Invocation::default();
        while let [first, rest @ ..] = words {
            words = rest;
            if CONDITIONS.contains(first) {
                found.is_condition = true;
                continue;
            }
            if KEYWORDS.contains(first) || is_assignment(first) {
                continue;
            }
            let name = program_name(base_name(first), shell, families);
            let Some(wrapper) = families.wrapper(name, rest.first().copied()) else {
                let is_path = first.contains(['/', '\\'])
                    || first.ends_with(".sh")
                    || without_ending(first, &SCRIPT_ENDINGS).is_some();
                return Some(Invocation { name, word: first, is_path, arguments: rest, ..found });
            };
            words = found.pass_through(wrapper, rest);
        }
        // A wrapper with nothing to wrap, such as a bare `env`, is the program.
        Some(Invocation { name: found.via?, word: found.via?, ..Invocation::default() })
    }

    /// Notes a wrapper, and gives the words of the command that it runs. `words` follow its first word.
    fn pass_through(&mut self, wrapper: &Wrapper, words: &'a [&'a str]) -> &'a [&'a str] {
        // A proxy that has already compressed the output matters more than how it was started.
        if self.via != Some("rtk") {
            self.via = Some(wrapper.name);
        }
        let arguments = if wrapper.second_word.is_some() { &words[1..] } else { words };
        let operands = past_options(arguments, &wrapper.options);
        let options = &arguments[..arguments.len() - operands.len()];
        if wrapper.until_dashes
            && let Some(dashes) = arguments.iter().position(|word| *word == "--")
        {
            return &arguments[dashes + 1..];
        }
        self.may_be_a_value |= wrapper.until_dashes || !are_known(options, wrapper);
        operands.get(wrapper.operands..).unwrap_or_default()
    }
}

/// `words` from the first that is neither an option nor the value of one of the options `with_value`.
pub fn past_options<'w, 'a>(mut words: &'w [&'a str], with_value: &[&str]) -> &'w [&'a str] {
    while let [option, rest @ ..] = words
        && option.starts_with(['-', '+'])
    {
        words = if with_value.contains(option) { rest.get(1..).unwrap_or_default() } else { rest };
    }
    words
}

/// Whether it is known of each of a wrapper's `options` how many words it takes.
fn are_known(options: &[&str], wrapper: &Wrapper) -> bool {
    let mut words = options.iter();
    while let Some(word) = words.next() {
        let has_value_attached = match word.strip_prefix("--") {
            Some(name) => name.is_empty() || name.contains('='),
            None => word.len() > 2 && word.get(..2).is_some_and(|option| wrapper.options.contains(&option)),
        };
        if wrapper.options.contains(word) {
            words.next();
        } else if !has_value_attached && !wrapper.switches.contains(word) {
            return false;
        }
    }
    true
}
