//! The table of families: the built-in one, and a user's rows over it.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;
use weighbridge_record::config::ConfigFile;
use weighbridge_record::run::Result;

pub const OTHER: &str = "other";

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
    tool_patterns: Vec<(&'static str, &'static str)>,
    programs: HashMap<&'static str, Row>,
    /// By first word.
    wrappers: HashMap<&'static str, Vec<Wrapper>>,
}

/// The table lasts as long as the process, and records borrow its words.
fn keep(text: String) -> &'static str {
    text.leak()
}

fn matches_pattern(pattern: &str, mut name: &str) -> bool {
    let (first, rest) = pattern.split_once('*').unwrap_or((pattern, ""));
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(inner) = name.strip_prefix(first).and_then(|name| name.strip_suffix(last)) else { return false };
    name = inner;
    middle.split('*').all(|piece| name.find(piece).map(|at| name = &name[at + piece.len()..]).is_some())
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
        let (mut patterns, names): (Vec<_>, Vec<_>) =
            rows(table.tools).into_iter().partition(|(name, _)| name.contains('*'));
        self.tools.extend(names);
        patterns.append(&mut self.tool_patterns);
        self.tool_patterns = patterns;
        let mut commands = rows(table.commands);
        commands.sort_by_key(|(label, _)| label.len());
        for (label, family) in commands {
            self.row(label, family).into_iter().for_each(|row| row.family = family);
        }
        for label in table.quiet {
            self.row(keep(label), OTHER).into_iter().for_each(|row| row.is_quiet = true);
        }
        for (program, options) in table.options {
            let options: Vec<_> = options.into_iter().map(keep).collect();
            self.row(keep(program), OTHER).into_iter().for_each(|row| row.options.extend(&options));
        }
        for (name, WrapperRow { options, operands, until_dashes }) in table.wrappers {
            let (name, options) = (keep(name), options.into_iter().map(keep).collect());
            let wrapper = Wrapper { name, options, operands, until_dashes };
            self.wrappers.entry(name.split(' ').next().unwrap_or(name)).or_default().insert(0, wrapper);
        }
    }

    /// The row of `label`. A new row takes the family of the one above it, and a new program `family`.
    fn row(&mut self, label: &'static str, family: &'static str) -> Option<&mut Row> {
        let label = label.trim();
        let (rows, word, family) = match label.rsplit_once(' ') {
            None => (&mut self.programs, label, family),
            Some((parent, word)) if parent.matches(' ').count() < 8 => {
                let parent = self.row(parent, family)?;
                (&mut parent.subcommands, word, parent.family)
            }
            Some(_) => return None,
        };
        let (options, subcommands) = Default::default();
        Some(rows.entry(word).or_insert(Row { label, family, is_quiet: false, options, subcommands }))
    }

    pub fn of_tool(&self, tool: &str) -> &'static str {
        let by_pattern = || {
            let tool = tool.to_lowercase();
            self.tool_patterns
                .iter()
                .find(|(pattern, _)| matches_pattern(&pattern.to_lowercase(), &tool))
                .map(|row| row.1)
        };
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
