//! Names the command that produced a shell call's output.

use std::borrow::Cow;

use crate::families::{Families, OTHER};
use crate::lexer::{Lexer, Token, unquoted};
use crate::target;

const SHELLS: [&str; 4] = ["sh", "bash", "zsh", "dash"];
/// `bash -c "sh -c ..."` is followed this far.
const MAX_SHELLS: u8 = 3;
/// No program is named by a later word, and no target is worth more.
const MAX_WORDS: usize = 64;
/// Wrappers' options that are known to take no value. After any other, an unknown word may be a secret.
const SWITCHES: [&str; 8] = ["--", "-y", "--yes", "-E", "-n", "-q", "--no-install", "--frozen"];
const CONDITIONS: [&str; 4] = ["if", "elif", "while", "until"];
const KEYWORDS: [&str; 5] = ["do", "then", "else", "!", "{"];

/// How likely a command is to be what filled the result. The first of the highest rank wins.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Rank {
    #[default]
    Nothing,
    /// `cd`, `echo`, `export`.
    Glue,
    /// It prints little or nothing: `mkdir`, `git add`, a test, anything sent to a file.
    Quiet,
    Prints,
}

#[derive(Default)]
pub struct Command {
    rank: Rank,
    pub family: &'static str,
    pub program: Option<Cow<'static, str>>,
    /// The program, with a subcommand if the table knows it.
    pub label: Option<Cow<'static, str>>,
    pub via: Option<&'static str>,
    pub target: Option<String>,
    pub to_file: bool,
    pub piped: bool,
    pub redirected: bool,
}

pub fn describe(line: &str, families: &Families) -> Command {
    describe_within(line, families, 0)
}

fn describe_within(line: &str, families: &Families, shells: u8) -> Command {
    let mut best = Command { family: OTHER, ..Command::default() };
    let (mut piped, mut redirected, mut to_file) = (false, false, false);
    let mut words = Vec::with_capacity(16);
    // The first command of the pipeline being read that is more than glue.
    let mut head = Command::default();
    let (has_bar, has_arrow) = (line.contains('|'), line.contains('>'));
    for token in Lexer::new(line).chain([Token::End]) {
        if best.rank == Rank::Prints && piped == has_bar && redirected == has_arrow {
            break;
        }
        match token {
            Token::Word(word) if best.rank < Rank::Prints && words.len() < MAX_WORDS => words.push(word),
            Token::Word(_) => {}
            Token::Pattern => (words, head) = Default::default(),
            Token::Redirect { stdout_to_file } => (redirected, to_file) = (true, to_file || stdout_to_file),
            Token::Pipe | Token::End => {
                if head.rank <= Rank::Glue
                    && let Some(command) = simple(&words, families, shells)
                {
                    (piped, redirected) = (piped || command.piped, redirected || command.redirected);
                    head = if command.rank > head.rank { command } else { head };
                }
                words.clear();
                piped |= token == Token::Pipe;
                if std::mem::take(&mut to_file) && head.rank > Rank::Nothing {
                    (head.to_file, head.rank) = (true, Rank::Quiet);
                    if matches!(head.family, "read" | "shell") {
                        head.family = "edit";
                    }
                }
                if token == Token::End {
                    let finished = std::mem::take(&mut head);
                    best = if finished.rank > best.rank { finished } else { best };
                }
            }
        }
    }
    Command { piped, redirected, ..best }
}

fn is_assignment(word: &str) -> bool {
    let name = word.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    name > 0 && (word[name..].starts_with('=') || word[name..].starts_with("+="))
}

/// `words` from the first that is neither an option nor an option's value.
fn past_options<'w, 'a>(mut words: &'w [&'a str], with_value: &[&str]) -> &'w [&'a str] {
    while let [option, rest @ ..] = words
        && option.starts_with(['-', '+'])
    {
        words = if with_value.contains(option) { rest.get(1..).unwrap_or_default() } else { rest };
    }
    words
}

fn simple(mut words: &[&str], families: &Families, shells: u8) -> Option<Command> {
    let (mut via, mut ceiling, mut may_be_a_value) = (None, Rank::Prints, false);
    let (name, is_path, arguments) = loop {
        let Some((&first, rest)) = words.split_first() else {
            // A wrapper with nothing to wrap, such as a bare `env`, is the command.
            return via.map(|via| named(Cow::Borrowed(via), false, &[], families));
        };
        words = rest;
        if CONDITIONS.contains(&first) {
            ceiling = Rank::Quiet;
        } else if !KEYWORDS.contains(&first) && !is_assignment(first) {
            let (name, is_path) = target::program_name(first);
            let Some((wrapper, skipped)) = families.wrapper(&name, rest.first().copied()) else {
                break (name, is_path, rest);
            };
            let (options, rest) = (&rest[skipped..], past_options(&rest[skipped..], &wrapper.options));
            let is_unknown =
                |last: &&str| last.starts_with('-') && !last.contains('=') && !SWITCHES.contains(last);
            may_be_a_value =
                wrapper.operands == 0 && options[..options.len() - rest.len()].last().is_some_and(is_unknown);
            words = match rest.iter().position(|word| *word == "--") {
                Some(at) if wrapper.until_dashes => &rest[at + 1..],
                _ => rest.get(wrapper.operands..).unwrap_or_default(),
            };
            // A proxy that has already compressed the output matters more than how it was started.
            via = via.filter(|&outer| outer == "rtk").or(Some(wrapper.name));
        }
    };
    if SHELLS.contains(&&*name)
        && shells < MAX_SHELLS
        && let [option, script, ..] = arguments
        && option.starts_with('-')
        && option.ends_with('c')
    {
        return Some(describe_within(&unquoted(script), families, shells + 1));
    }
    let name = if may_be_a_value && families.program(&name).is_none() { "".into() } else { name };
    let command = named(name, is_path, arguments, families);
    Some(Command { via, rank: if command.rank > ceiling { ceiling } else { command.rank }, ..command })
}

fn named(name: Cow<str>, is_path: bool, arguments: &[&str], families: &Families) -> Command {
    let Some(program) = families.program(&name) else {
        let program = target::is_name(&name).then(|| Cow::Owned(name.into_owned()));
        let family = if is_path { "script" } else { OTHER };
        return Command { rank: Rank::Prints, family, label: program.clone(), program, ..Command::default() };
    };
    let (mut row, mut rest) = (program, arguments);
    while !row.subcommands.is_empty()
        && let [word, after @ ..] = past_options(rest, &program.options)
        // Task names are often `test:unit`.
        && let Some(deeper) = row.subcommands.get(unquoted(word).split(':').next().unwrap_or_default())
    {
        (row, rest) = (deeper, after);
    }
    let is_in_place = |word: &&str| {
        word.starts_with("--in-place")
            || word.starts_with('-') && word[1..].trim_start_matches(['E', 'r', 'n']).starts_with('i')
    };
    let edits_in_place = program.label == "sed" && arguments.iter().any(is_in_place);
    let family = if edits_in_place { "edit" } else { row.family };
    let rank = match family {
        "shell" => Rank::Glue,
        _ if row.is_quiet || matches!(family, "files" | "edit") => Rank::Quiet,
        _ => Rank::Prints,
    };
    let target = target::of_arguments(program.label, row.family, arguments);
    Command {
        rank,
        family,
        program: Some(program.label.into()),
        label: Some(row.label.into()),
        target,
        ..Command::default()
    }
}
