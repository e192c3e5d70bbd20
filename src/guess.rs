//! What somebody meant by a word that is neither a command nor a file, as in `weighbridge daily`, or by
//! a file that is no transcript.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, ValueEnum};
use weighbridge_aggregate::TableChoice;
use weighbridge_cli::input;
use weighbridge_cli::run::{Result, Stop, warn};
use weighbridge_cli::text::closest;

/// Words that other tools of this kind take as commands, and the options that do the same here.
const WORDS: [(&str, &str); 12] = [
    ("hourly", "--by hour"),
    ("daily", "--by day"),
    ("monthly", "--by month"),
    ("blocks", "--by block"),
    ("models", "--by model"),
    ("projects", "--by project"),
    ("today", "--since today"),
    ("yesterday", "--since yesterday --until today"),
    ("report", "--since 30d"),
    ("usage", "--since 30d"),
    ("demo", "--demo"),
    ("version", "--version"),
];

/// A word that could have been meant, and what to put after `weighbridge` for it.
struct Meaning {
    word: String,
    arguments: String,
}

fn meanings() -> Vec<Meaning> {
    let mut all = Vec::new();
    for (word, arguments) in WORDS {
        all.push(Meaning { word: word.into(), arguments: arguments.into() });
    }
    for agent in weighbridge_transcripts::agent_names() {
        all.push(Meaning { word: agent.into(), arguments: format!("--agent {agent}") });
    }
    for command in crate::Args::command().get_subcommands() {
        all.push(Meaning { word: command.get_name().into(), arguments: command.get_name().into() });
    }
    for table in TableChoice::value_variants().iter().filter_map(ValueEnum::to_possible_value) {
        let name = table.get_name();
        all.push(Meaning { word: name.into(), arguments: format!("--table {name}") });
    }
    all
}

/// Fails with a suggestion if `path` names no file, and is close to a word that means something.
pub fn check_is_not_a_command(path: &Path) -> Result<()> {
    let Some(word) = path.to_str().filter(|word| word.chars().all(|c| c.is_ascii_alphabetic() || c == '-'))
    else {
        return Ok(());
    };
    if path.symlink_metadata().is_ok() {
        return Ok(());
    }
    let meanings = meanings();
    let nearest = closest(word, meanings.iter().map(|meaning| meaning.word.as_str()));
    match meanings.iter().find(|meaning| Some(meaning.word.as_str()) == nearest) {
        Some(Meaning { arguments, .. }) => Err(Stop::Failed(format!(
            "{word}: no such file or command; did you mean `weighbridge {arguments}`?"
        ))),
        None => Ok(()),
    }
}

/// How the records, rows and JSON reports that weighbridge writes begin.
const OWN_OPENINGS: [&str; 2] = [r#"{"v":"#, r#"{"table":"summary""#];

fn is_own_output(path: &Path) -> bool {
    const ENOUGH: u64 = 32;
    let mut start = Vec::new();
    // Reading a pipe again would wait for a writer.
    path.is_file()
        && input::open(path).and_then(|file| file.take(ENOUGH).read_to_end(&mut start)).is_ok()
        && OWN_OPENINGS.iter().any(|opening| start.starts_with(opening.as_bytes()))
}

/// Names the command that reads them, if some of `paths` are saved records or rows.
pub fn point_to_aggregate(paths: &[PathBuf]) {
    if let Some(path) = paths.iter().find(|path| is_own_output(path)) {
        let name = path.display();
        warn(&format!(
            "{name} holds saved records or rows; report on those with `weighbridge aggregate {name}`"
        ));
    }
}
