//! The table of families: the built-in one, and a user's rows over it.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;
use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::Result;

pub const OTHER: &str = "other";
/// A program and its subcommands.
const MAX_WORDS: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    quiet: Vec<String>,
    tools: BTreeMap<String, Vec<String>>,
    commands: BTreeMap<String, Vec<String>>,
    options: BTreeMap<String, Vec<String>>,
    wrappers: BTreeMap<String, WrapperRow>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrapperRow {
    options: Vec<String>,
    operands: usize,
    until_dashes: bool,
}

pub struct Wrapper {
    pub name: &'static str,
    pub options: Vec<&'static str>,
    pub operands: usize,
    pub until_dashes: bool,
}

/// A program, or one of its subcommands.
pub struct Row {
    pub label: &'static str,
    pub family: &'static str,
    pub is_quiet: bool,
    pub options: Vec<&'static str>,
    pub subcommands: HashMap<&'static str, Row>,
}

#[derive(Default)]
pub struct Families {
    tools: HashMap<&'static str, &'static str>,
    /// The user's come first.
    tool_patterns: Vec<(glob::Pattern, &'static str)>,
    programs: HashMap<&'static str, Row>,
    /// By first word.
    wrappers: HashMap<&'static str, Vec<Wrapper>>,
}

/// The table lasts as long as the process, and records borrow its words.
fn keep(text: String) -> &'static str {
    text.leak()
}

impl Families {
    pub fn load(extra: Option<&Path>) -> Result<Self> {
        let mut families = Families::default();
        families.add(ConfigFile::built_in("families.toml", include_str!("families.toml")).toml()?);
        if let Some(path) = extra {
            families.add(ConfigFile::read(path)?.toml()?);
        }
        Ok(families)
    }

    fn add(&mut self, table: Table) {
        let rows = |lists: BTreeMap<String, Vec<String>>| {
            let of_family = |(family, names): (String, Vec<String>)| {
                names.into_iter().map(keep).zip(std::iter::repeat(keep(family)))
            };
            lists.into_iter().flat_map(of_family).collect::<Vec<_>>()
        };
        let (patterns, names): (Vec<_>, Vec<_>) =
            rows(table.tools).into_iter().partition(|(name, _)| name.contains('*'));
        self.tools.extend(names);
        let compiled = |(pattern, family): (&str, _)| {
            let pieces: Vec<_> = pattern.split('*').map(glob::Pattern::escape).collect();
            Some((glob::Pattern::new(&pieces.join("*")).ok()?, family))
        };
        self.tool_patterns.splice(..0, patterns.into_iter().filter_map(compiled));
        let mut commands = rows(table.commands);
        commands.sort_by_key(|(label, _)| label.len());
        for (label, family) in commands {
            self.row(label, family).family = family;
        }
        for label in table.quiet {
            self.row(keep(label), OTHER).is_quiet = true;
        }
        for (program, options) in table.options {
            self.row(keep(program), OTHER).options.extend(options.into_iter().map(keep));
        }
        for (name, WrapperRow { options, operands, until_dashes }) in table.wrappers {
            let (name, options) = (keep(name), options.into_iter().map(keep).collect());
            let wrapper = Wrapper { name, options, operands, until_dashes };
            self.wrappers.entry(name.split(' ').next().unwrap_or(name)).or_default().insert(0, wrapper);
        }
    }

    /// The row of `label`. A new row takes the family of the one above it, and a new program `family`.
    fn row(&mut self, label: &'static str, family: &'static str) -> &mut Row {
        let new = |label, family| Row {
            label,
            family,
            is_quiet: false,
            options: Vec::new(),
            subcommands: HashMap::default(),
        };
        let mut words = label.splitn(MAX_WORDS, ' ');
        let program = words.next().unwrap_or(label);
        let (mut row, mut length) =
            (self.programs.entry(program).or_insert_with(|| new(program, family)), program.len());
        for word in words {
            length += 1 + word.len();
            row = row.subcommands.entry(word).or_insert(new(&label[..length], row.family));
        }
        row
    }

    pub fn of_tool(&self, tool: &str) -> &'static str {
        let any_case = glob::MatchOptions { case_sensitive: false, ..glob::MatchOptions::new() };
        let by_pattern =
            || Some(self.tool_patterns.iter().find(|(pattern, _)| pattern.matches_with(tool, any_case))?.1);
        let otherwise = if tool.starts_with("mcp__") { "mcp" } else { OTHER };
        self.tools.get(tool).copied().or_else(by_pattern).unwrap_or(otherwise)
    }

    /// `python3.12` is `python3`'s row.
    pub fn program(&self, name: &str) -> Option<&Row> {
        let unversioned = || name.split_once('.').filter(|(_, version)| version.parse::<f32>().is_ok());
        self.programs.get(name).or_else(|| self.programs.get(unversioned()?.0))
    }

    /// The wrapper that starts with these words, and how many words it has after the first.
    pub fn wrapper(&self, first: &str, second: Option<&str>) -> Option<(&Wrapper, usize)> {
        self.wrappers.get(first)?.iter().find_map(|wrapper| match wrapper.name.split_once(' ') {
            None => {
                Some((wrapper, 0)).filter(|_| !(first == "command" && matches!(second, Some("-v" | "-V"))))
            }
            Some((_, word)) => (Some(word) == second).then_some((wrapper, 1)),
        })
    }
}
