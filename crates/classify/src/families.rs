//! The table of families: the built-in one, and a user's rows over it.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use glob::{MatchOptions, Pattern};
use serde::Deserialize;
use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::Result;
use weighbridge_record::tools::{MCP_FAMILY, OTHER_FAMILY, TOOLS};

// Users may add families, so they are text. These are the ones that the code treats specially.
/// The family of commands that print a file.
pub const READ: &str = "read";
/// The family of commands that look for text.
pub const SEARCH: &str = "search";
/// The family of commands that ask about the machine, or control it.
pub const SYSTEM: &str = "system";
/// The family of commands that change a file's text.
pub const EDIT: &str = "edit";
/// The family of commands that make, move and remove files.
pub const FILES: &str = "files";
/// The family of commands that fetch a URL.
pub const WEB: &str = "web";
/// The family of interpreters, and of unlisted programs that are run by their path.
pub const SCRIPT: &str = "script";
/// The family of the shell's own glue, such as `cd` and `echo`.
pub const SHELL: &str = "shell";

/// The most words in a label: a program and its subcommands.
const MAX_WORDS: usize = 8;

/// Lists of words, each under a name.
type Lists = BTreeMap<String, Vec<String>>;

/// A families file as it is written. docs/classify.md explains each key.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FamiliesFile {
    quiet: Vec<String>,
    task_runners: Vec<String>,
    tools: Lists,
    commands: Lists,
    options: Lists,
    wrappers: BTreeMap<String, WrittenWrapper>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenWrapper {
    options: Vec<String>,
    switches: Vec<String>,
    operands: usize,
    until_dashes: bool,
}

/// A command that runs another, such as `sudo` or `uv run`.
pub struct Wrapper {
    /// Its one or two words.
    pub name: &'static str,
    /// The `run` of `uv run`.
    pub second_word: Option<&'static str>,
    /// Its options that take a value.
    pub options: Vec<&'static str>,
    /// Its options that take none.
    pub switches: Vec<&'static str>,
    /// How many words come between its options and the command.
    pub operands: usize,
    /// Whether the command comes after `--`, where there is one.
    pub until_dashes: bool,
}

/// A program, or one of its subcommands.
pub struct Row {
    /// The words that name it, such as `git diff`.
    pub label: &'static str,
    /// What it is for.
    pub family: &'static str,
    /// Whether it prints little.
    pub is_quiet: bool,
    /// Whether it takes a list of tasks, any of which may be a listed subcommand.
    pub takes_tasks: bool,
    /// The options that take a value and may come before a subcommand.
    pub options: Vec<&'static str>,
    /// Its listed subcommands, by their last word.
    pub subcommands: HashMap<&'static str, Row>,
}

impl Row {
    fn new(label: &'static str, family: &'static str) -> Self {
        Row {
            label,
            family,
            is_quiet: false,
            takes_tasks: false,
            options: Vec::new(),
            subcommands: HashMap::default(),
        }
    }
}

/// A tool or a command, and its family.
struct Member {
    name: &'static str,
    family: &'static str,
}

/// The tools whose names match `pattern`, and their family.
struct ToolPattern {
    pattern: Pattern,
    family: &'static str,
}

/// The family of every known tool and program.
#[derive(Default)]
pub struct Families {
    family_by_tool: HashMap<&'static str, &'static str>,
    /// The user's come first.
    tool_patterns: Vec<ToolPattern>,
    programs: HashMap<&'static str, Row>,
    /// The names of programs and wrappers, by their lower case.
    spellings: HashMap<String, &'static str>,
    /// By first word. The user's come first.
    wrappers: HashMap<&'static str, Vec<Wrapper>>,
}

/// The table lasts as long as the process, and records borrow its words.
fn keep(text: String) -> &'static str {
    text.leak()
}

fn members(names_by_family: Lists) -> Vec<Member> {
    let mut members = Vec::new();
    for (family, names) in names_by_family {
        let family = keep(family);
        members.extend(names.into_iter().map(|name| Member { name: keep(name), family }));
    }
    members
}

impl Families {
    /// The built-in table, with the rows of the user's file over it.
    pub fn load(users_file: Option<&Path>) -> Result<Self> {
        let mut families = Families::default();
        let mut tools = Vec::new();
        for group in TOOLS {
            tools.extend(group.names.iter().map(|&name| Member { name, family: group.family }));
        }
        families.add_tools(tools);
        families.add(ConfigFile::built_in("families.toml", include_str!("families.toml")).toml()?);
        if let Some(path) = users_file {
            families.add(ConfigFile::read(path)?.toml()?);
        }
        Ok(families)
    }

    fn add(&mut self, file: FamiliesFile) {
        self.add_tools(members(file.tools));
        let mut commands = members(file.commands);
        // A new row inherits its family, so `git` must be there before `git stash list` makes `git stash`.
        commands.sort_by_key(|command| command.name.len());
        for Member { name, family } in commands {
            self.row(name, family).family = family;
        }
        for label in file.quiet {
            self.row(keep(label), OTHER_FAMILY).is_quiet = true;
        }
        for program in file.task_runners {
            self.row(keep(program), OTHER_FAMILY).takes_tasks = true;
        }
        for (program, options) in file.options {
            self.row(keep(program), OTHER_FAMILY).options.extend(options.into_iter().map(keep));
        }
        for (name, written) in file.wrappers {
            self.add_wrapper(keep(name), written);
        }
        let mut names: Vec<&str> = self.programs.keys().chain(self.wrappers.keys()).copied().collect();
        // Of two names that differ only in case, the same one must win on every run.
        names.sort_unstable();
        self.spellings = names.into_iter().map(|name| (name.to_ascii_lowercase(), name)).collect();
    }

    fn add_tools(&mut self, tools: Vec<Member>) {
        let mut patterns = Vec::new();
        for Member { name, family } in tools {
            if !name.contains('*') {
                self.family_by_tool.insert(name, family);
                continue;
            }
            // Only `*` is special, and a run of them is one: glob keeps `**` for folders.
            let mut text = name.split('*').map(Pattern::escape).collect::<Vec<_>>().join("*");
            while text.contains("**") {
                text = text.replace("**", "*");
            }
            let pattern = Pattern::new(&text).expect("escaped text and single stars are a pattern");
            patterns.push(ToolPattern { pattern, family });
        }
        patterns.append(&mut self.tool_patterns);
        self.tool_patterns = patterns;
    }

    fn add_wrapper(&mut self, name: &'static str, written: WrittenWrapper) {
        let mut words = name.splitn(2, ' ');
        let first_word = words.next().unwrap_or(name);
        let wrapper = Wrapper {
            name,
            second_word: words.next(),
            options: written.options.into_iter().map(keep).collect(),
            switches: written.switches.into_iter().map(keep).collect(),
            operands: written.operands,
            until_dashes: written.until_dashes,
        };
        self.wrappers.entry(first_word).or_default().insert(0, wrapper);
    }

    /// The row of `label`, made if need be. A new program gets `family`, and a new subcommand its parent's.
    fn row(&mut self, label: &'static str, family: &'static str) -> &mut Row {
        let mut words = label.splitn(MAX_WORDS, ' ');
        let program = words.next().unwrap_or(label);
        let mut row = self.programs.entry(program).or_insert_with(|| Row::new(program, family));
        let mut label_length = program.len();
        for word in words {
            label_length += 1 + word.len();
            row = row.subcommands.entry(word).or_insert(Row::new(&label[..label_length], row.family));
        }
        row
    }

    /// The family of a tool: by its exact name, or else by the first pattern that matches.
    pub fn of_tool(&self, tool: &str) -> &'static str {
        if let Some(family) = self.family_by_tool.get(tool) {
            return family;
        }
        let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        match self.tool_patterns.iter().find(|tools| tools.pattern.matches_with(tool, any_case)) {
            Some(tools) => tools.family,
            None if tool.starts_with("mcp__") => MCP_FAMILY,
            None => OTHER_FAMILY,
        }
    }

    /// The row of a program. `python3.12` has `python3`'s.
    pub fn program(&self, name: &str) -> Option<&Row> {
        if let Some(row) = self.programs.get(name) {
            return Some(row);
        }
        let (unversioned, version) = name.split_once('.')?;
        let is_version = version.parse::<f32>().is_ok();
        if is_version { self.programs.get(unversioned) } else { None }
    }

    /// How the table writes the program or wrapper that has this name in any case.
    pub fn spelling(&self, name: &str) -> Option<&'static str> {
        self.spellings.get(&name.to_ascii_lowercase()).copied()
    }

    /// The wrapper that a command with these first two words starts with.
    pub fn wrapper(&self, first: &str, second: Option<&str>) -> Option<&Wrapper> {
        // `command -v git` looks git up, and does not run it.
        let is_lookup = first == "command" && matches!(second, Some("-v" | "-V"));
        self.wrappers.get(first)?.iter().find(|wrapper| match wrapper.second_word {
            Some(word) => second == Some(word),
            None => !is_lookup,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_tools_go_over_the_built_in_ones() {
        let mut families = Families::load(None).unwrap();
        assert_eq!(families.of_tool("mcp__Playwright__click"), "browser");
        families.add(toml::from_str("tools.mine = ['Read', 'mcp__play*', 'Gr*']").unwrap());
        assert_eq!(families.of_tool("Read"), "mine");
        assert_eq!(families.of_tool("mcp__Playwright__click"), "mine");
        assert_eq!(families.of_tool("Grep"), "search");
        assert_eq!(families.of_tool("mcp__jira__get"), "mcp");
        families.add(toml::from_str("tools.all = ['mcp__**']").unwrap());
        assert_eq!(families.of_tool("mcp__jira__get"), "all");
    }
}
