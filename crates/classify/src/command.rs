//! Chooses, of all the commands on a shell line, the one that produced the call's output.

use std::borrow::Cow;

use smallvec::SmallVec;
use weighbridge_record::call::Shell;
use weighbridge_record::tools::OTHER_FAMILY;

use crate::families::{EDIT, FILES, Families, READ, Row, SCRIPT, SHELL};
use crate::invocation::{Invocation, past_options};
use crate::{safe, target, windows};
use weighbridge_shell::lexer::{Output, Token, tokens, unquoted};
use weighbridge_shell::operands::{self, SED_IN_PLACE};
use weighbridge_shell::script::{MAX_SHELL_DEPTH, Script};

/// No program is named by a later word, and no target is worth more.
const MAX_WORDS: usize = 64;

/// A command's words. Few commands have more than fit in place.
type Words<T> = SmallVec<[T; 16]>;

/// How likely a command is to be what filled the result. The first of the highest rank wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    #[default]
    Nothing,
    /// `cd`, `echo`, `export`.
    Glue,
    /// It prints little or nothing: `mkdir`, `git add`, a condition, anything sent to a file.
    Quiet,
    Prints,
}

/// What a record says of a shell line.
#[derive(Default)]
pub struct Command {
    rank: Rank,
    /// What the command is for, such as `test`.
    pub family: &'static str,
    /// The program's name, if it is safe to show.
    pub program: Option<Cow<'static, str>>,
    /// The program, with a subcommand if the table knows it.
    pub label: Option<Cow<'static, str>>,
    /// The wrapper that ran it, such as `npx`.
    pub via: Option<&'static str>,
    /// The file that it prints, or the host that it asks.
    pub target: Option<String>,
    /// Whether its pipeline's output went to a file, even the null device.
    pub to_file: bool,
    /// Whether its output was piped into a program that does more than show it or its ends.
    pub processed: bool,
    /// Whether the line has a pipe anywhere.
    pub piped: bool,
    /// Whether the line has an output redirection anywhere.
    pub redirected: bool,
}

/// Describes the command that most likely produced the output of `line`.
///
/// `cd app && git add . && npx jest | tail` has three pipelines. `cd` is glue and `git add` is quiet, so the
/// third wins. Its first command is `jest`, of the family `test`, via `npx`.
pub fn describe(line: &str, shell: Shell, families: &Families) -> Command {
    describe_at_depth(line, shell, families, 0)
}

fn describe_at_depth(line: &str, shell: Shell, families: &Families, shell_depth: u8) -> Command {
    let may_be_piped = line.contains('|');
    let may_be_redirected = line.contains('>');
    let mut search = Search::new(shell, families, shell_depth);
    for token in tokens(line, shell).chain([Token::End]) {
        search.take(token);
        let flags_are_final = search.piped == may_be_piped && search.redirected == may_be_redirected;
        if search.best.rank == Rank::Prints && flags_are_final {
            break;
        }
    }
    Command { piped: search.piped, redirected: search.redirected, ..search.best }
}

/// The search for the best command, part of the way through a line's tokens.
struct Search<'a> {
    shell: Shell,
    families: &'a Families,
    /// How many `sh -c` enclose the line.
    shell_depth: u8,
    /// The best of the finished pipelines.
    best: Command,
    /// The first command of the current pipeline that is more than glue, or else its first.
    pipeline: Command,
    /// The words of the current command.
    words: Words<&'a str>,
    /// Where the current command's output goes.
    output: Output,
    piped: bool,
    redirected: bool,
}

impl<'a> Search<'a> {
    fn new(shell: Shell, families: &'a Families, shell_depth: u8) -> Self {
        Search {
            shell,
            families,
            shell_depth,
            best: Command { family: OTHER_FAMILY, ..Command::default() },
            pipeline: Command::default(),
            words: Words::new(),
            output: Output::Shown,
            piped: false,
            redirected: false,
        }
    }

    fn take(&mut self, token: Token<'a>) {
        match token {
            Token::Word(word) => {
                if self.best.rank < Rank::Prints && self.words.len() < MAX_WORDS {
                    self.words.push(word);
                }
            }
            // What looked like a pipeline was the `a|b)` of a `case`.
            Token::Pattern => {
                self.words.clear();
                self.pipeline = Command::default();
            }
            Token::Value => {
                if self.pipeline.rank == Rank::Nothing {
                    self.pipeline = Command { rank: Rank::Glue, family: SHELL, ..Command::default() };
                }
            }
            Token::Redirect { stdout: output, .. } => {
                self.redirected = true;
                if output != Output::Shown {
                    self.output = output;
                }
            }
            Token::Pipe => {
                self.piped = true;
                self.end_command();
            }
            Token::End => {
                self.end_command();
                self.end_pipeline();
            }
        }
    }

    fn end_command(&mut self) {
        if self.pipeline.rank > Rank::Glue
            && self.words.first().is_some_and(|word| !matches!(*word, "head" | "tail" | "cat"))
        {
            self.pipeline.processed = true;
        }
        if self.pipeline.rank <= Rank::Glue
            && let Some(command) = self.describe_words()
        {
            self.piped |= command.piped;
            self.redirected |= command.redirected;
            if command.rank > self.pipeline.rank {
                self.pipeline = command;
            }
        }
        if self.shell == Shell::PowerShell
            && let Some(output) = self.words.first().and_then(|word| windows::output_of_cmdlet(word))
        {
            self.output = output;
        }
        if self.output != Output::Shown && self.pipeline.rank > Rank::Nothing {
            self.pipeline.to_file = true;
            // `cat > f` and `echo x > f` are ways to write a file.
            if self.output == Output::Saved && matches!(self.pipeline.family, READ | SHELL) {
                self.pipeline.family = EDIT;
            }
            // `cd x >/dev/null` is still glue.
            if self.pipeline.family != SHELL {
                self.pipeline.rank = Rank::Quiet;
            }
        }
        self.words.clear();
        self.output = Output::Shown;
    }

    fn end_pipeline(&mut self) {
        let finished = std::mem::take(&mut self.pipeline);
        if finished.rank > self.best.rank {
            self.best = finished;
        }
    }

    /// Describes the current command. `None` if its words run nothing.
    fn describe_words(&self) -> Option<Command> {
        if self.words.is_empty() {
            return None;
        }
        let plain: Words<Cow<str>> = self.words.iter().map(|word| unquoted(word, self.shell)).collect();
        let words: Words<&str> = plain.iter().map(|word| &**word).collect();
        let invocation = Invocation::find(&words, self.shell, self.families)?;
        if !invocation.may_be_a_value
            && self.shell_depth < MAX_SHELL_DEPTH
            && let Some(script) = Script::given_to(invocation.name, invocation.arguments)
        {
            let inner = describe_at_depth(&script.text, script.shell, self.families, self.shell_depth + 1);
            // A script of nothing but expressions runs no program, so its shell gets the credit.
            if inner.rank != Rank::Glue || inner.label.is_some() {
                return Some(inner);
            }
        }
        let mut command = describe_listed(&invocation, self.shell, self.families)
            .unwrap_or_else(|| describe_unlisted(&invocation, self.is_text(&invocation)));
        command.via = invocation.via;
        if invocation.is_condition {
            command.rank = command.rank.min(Rank::Quiet);
        }
        Some(command)
    }

    /// Whether the program's word is a quoted text that is no path. In a line that was meant for
    /// PowerShell, that is a value.
    fn is_text(&self, invocation: &Invocation) -> bool {
        let is_quoted = self.words.first().is_some_and(|word| word.starts_with(['"', '\'']));
        // The words of a call that gives a list are all quoted.
        let is_list = self.words.len() > 1 && self.words.iter().all(|word| word.starts_with('\''));
        is_quoted && !is_list && !invocation.is_path
    }
}

/// Describes a program that the table lists, down to its deepest listed subcommand.
fn describe_listed(invocation: &Invocation, shell: Shell, families: &Families) -> Option<Command> {
    let program = families.program(invocation.name)?;
    let row = subcommand(program, invocation.arguments);
    let edits_in_place = program.label == "sed"
        && operands::of_sed(invocation.arguments).is_some_and(|sed| sed.has(&SED_IN_PLACE));
    let family_in_cmd = windows::family_in_cmd(program.label).filter(|_| shell == Shell::Cmd);
    let listed_family = family_in_cmd.unwrap_or(row.family);
    let family = if edits_in_place { EDIT } else { listed_family };
    let rank = match family {
        SHELL => Rank::Glue,
        FILES | EDIT => Rank::Quiet,
        _ if row.is_quiet && family_in_cmd.is_none() => Rank::Quiet,
        _ => Rank::Prints,
    };
    Some(Command {
        rank,
        family,
        program: Some(program.label.into()),
        label: Some(row.label.into()),
        target: target::of_arguments(program.label, listed_family, invocation.arguments)
            .filter(|_| !invocation.may_be_a_value),
        ..Command::default()
    })
}

fn describe_unlisted(invocation: &Invocation, is_text: bool) -> Command {
    let is_safe =
        !invocation.may_be_a_value && !is_text && safe::is_program(invocation.word, invocation.name);
    let program = is_safe.then(|| Cow::Owned(invocation.name.to_string()));
    let family = if invocation.is_path { SCRIPT } else { OTHER_FAMILY };
    Command { rank: Rank::Prints, family, label: program.clone(), program, ..Command::default() }
}

/// The deepest listed subcommand among `arguments`, or else the program itself.
fn subcommand<'a>(program: &'a Row, mut arguments: &[&str]) -> &'a Row {
    let mut row = program;
    while !row.subcommands.is_empty()
        && let [word, after @ ..] = past_options(arguments, &program.options)
    {
        arguments = after;
        let found = match program.takes_tasks {
            true => word.split(':').find_map(|name| row.subcommands.get(first_of_camel_case(name))),
            // The `test` of `test:unit`.
            false => word.split(':').next().and_then(|name| row.subcommands.get(name)),
        };
        match found {
            Some(subcommand) => row = subcommand,
            None if program.takes_tasks => {}
            None => break,
        }
    }
    row
}

/// The `test` of `testDebugUnitTest`.
fn first_of_camel_case(name: &str) -> &str {
    name.split(char::is_uppercase).next().unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_command_that_prints_gets_the_credit() {
        let families = Families::load(None).unwrap();
        for (line, label) in [
            ("cd app && git add . && npx jest | tail", "jest"),
            ("echo x | grep y", "grep"),
            ("if grep -q a f; then ls; fi", "ls"),
            ("make > log; tail log", "tail"),
            ("case $1 in a|b) ls;; esac", "ls"),
            ("A=1 sudo -u me bash -c 'git -C app diff'", "git diff"),
            ("npm run test:unit", "npm run test"),
            ("env", "env"),
            ("./gradlew clean test", "gradlew test"),
            ("./gradlew :app:testDebugUnitTest", "gradlew test"),
            ("./gradlew build -x test", "gradlew"),
            ("mvn -q clean verify", "mvn verify"),
        ] {
            assert_eq!(describe(line, Shell::Posix, &families).label.as_deref(), Some(label), "{line}");
        }
    }

    #[test]
    fn pipes_count_after_the_winner_and_not_inside_quotes() {
        let families = Families::load(None).unwrap();
        assert!(describe("ls; cat a | wc", Shell::Posix, &families).piped);
        assert!(!describe("grep 'a|b' f", Shell::Posix, &families).piped);
    }

    #[test]
    fn what_may_be_an_unknown_options_value_is_not_named() {
        let families = Families::load(None).unwrap();
        assert_eq!(describe("npx --token hunter2 tool", Shell::Posix, &families).program, None);
        assert_eq!(describe("npx -y tool", Shell::Posix, &families).program.as_deref(), Some("tool"));
    }
}
