//! What a call does to a file, as far as its input tells.

use weighbridge_record::ReadShape;
use weighbridge_record::call::{CommandLine, Input, Role, Shell};
use weighbridge_record::{paths, tools};
use weighbridge_shell::edits::{edited_files, patched_files};
use weighbridge_shunt::command::{operand, shape_of_command};

/// What a tool call does to a file.
#[derive(Default)]
pub enum FileUse {
    /// Nothing that is known.
    #[default]
    None,
    /// It reads a file.
    Read {
        /// The file.
        path: Box<str>,
        /// How much of it the result shows.
        view: View,
        /// What a command goes on to change.
        edited: Edited,
    },
    /// It changes these files.
    Edit(Edited),
    /// A command that changes these files, and could have changed any other.
    Shell(Edited),
}

/// The paths of the files that a call is known to change.
type Edited = Box<[Box<str>]>;

/// How the result relates to the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    /// Numbered rows, with no range asked for.
    Rows,
    /// Numbered rows, from an offset or up to a limit.
    BoundedRows,
    /// The whole file, and nothing else.
    Whole,
    /// The first or last so many lines.
    End(u32),
    /// An unknown part of the file.
    Part,
    /// The whole file, and other output too.
    Among,
    /// The result tells nothing about the file's length.
    Unrelated,
}

impl FileUse {
    /// What a call of `tool` with this JSON `input` does. For example, `Bash` with the command `head a.rs`
    /// reads `a.rs` as [`View::End`] of 10 lines.
    pub fn of(tool: &str, input: &str) -> FileUse {
        let Some(role) = Role::of(tool) else { return FileUse::None };
        let has_rows = tools::numbers_rows(tool, input);
        let input = Input::parse(input);
        match (role, input.path.map(|path| path.text().into())) {
            (Role::Read, Some(path)) => {
                let rows = if input.bounded { View::BoundedRows } else { View::Rows };
                let view = if has_rows { rows } else { View::Unrelated };
                FileUse::Read { path, view, edited: Edited::default() }
            }
            (Role::Edit, Some(path)) => FileUse::Edit([path].into()),
            (Role::Edit, None) => FileUse::Edit(patched_by(&input).into()),
            (Role::Shell, _) => {
                let line = input.command_line();
                let edited = edited_by_command(tool, &input, line.as_ref());
                match line
                    .filter(|_| tool == tools::BASH)
                    .and_then(|line| read_by(&line.text, input.background))
                {
                    Some(Reading { path, view }) => FileUse::Read { path, view, edited },
                    None => FileUse::Shell(edited),
                }
            }
            _ => FileUse::None,
        }
    }

    /// The files that the call is known to change.
    pub fn edited(&self) -> &[Box<str>] {
        match self {
            FileUse::None => &[],
            FileUse::Read { edited: files, .. } | FileUse::Edit(files) | FileUse::Shell(files) => files,
        }
    }

    /// Whether shunt's hooks would count the file's lines.
    pub fn is_whole_read(&self) -> bool {
        matches!(self, FileUse::Read { view, .. } if *view != View::BoundedRows)
    }
}

/// A command's read of a file.
struct Reading {
    path: Box<str>,
    view: View,
}

/// The file that a Bash command prints, if a hook would take it for a read of a whole file.
fn read_by(command: &str, in_background: bool) -> Option<Reading> {
    if shape_of_command(command) != Some(ReadShape::WholeFile) {
        return None;
    }
    let operand = operand(command)?.ok()?;
    let (options, words): (Vec<_>, Vec<_>) =
        command.split_ascii_whitespace().skip(1).partition(|word| word.starts_with('-'));
    let is_only_file =
        words.len() == 1 && !operand.word.contains(['*', '?']) && !command.trim().contains('\n');
    let is_in_background = in_background || words.contains(&"&");
    let view = match operand.program {
        None => View::Unrelated,
        _ if is_in_background => View::Unrelated,
        Some("head" | "tail") if is_only_file => view_of_end(&options),
        Some("head" | "tail") => View::Unrelated,
        // `-s` squeezes blank lines, which changes their count.
        _ if options.iter().any(|option| option.contains('s')) => View::Unrelated,
        // `more` prints a banner when it is not on a terminal.
        _ if is_only_file && operand.program != Some("more") => View::Whole,
        _ => View::Among,
    };
    Some(Reading { path: operand.path().into(), view })
}

/// The files of the patch in a call's free text.
fn patched_by(input: &Input) -> Vec<Box<str>> {
    input.text.map_or(Vec::new(), |text| patched_files(&text.text()).map(Box::from).collect())
}

/// The files that a shell call changes. Codex's `exec` may apply a patch beside its command.
fn edited_by_command(tool: &str, input: &Input, line: Option<&CommandLine>) -> Edited {
    let mut files = patched_by(input);
    if let Some(line) = line {
        let shell = line.shell.or(Shell::of_program(tool));
        let folder = input.workdir.or(input.path).map(|folder| folder.text()).unwrap_or_default();
        files.extend(edited_files(&line.text, shell).iter().map(|file| paths::under(&folder, file).into()));
    }
    files.into()
}

/// What `head` or `tail` shows with these options: `-n5` gives five lines, and `-n+5` an unknown part.
fn view_of_end(options: &[&str]) -> View {
    let option = match options {
        [] => return View::End(10),
        [option] => option,
        _ => return View::Part,
    };
    let is_count = !option.contains(['+', '=']) || option.starts_with("--lines");
    if !is_count || option.contains("n-") {
        return View::Part;
    }
    let count = option.trim_start_matches(['-', 'n']).trim_start_matches("lines=");
    count.parse().map_or(View::Part, View::End)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(tool: &str, input: &str) -> Option<View> {
        match FileUse::of(tool, input) {
            FileUse::Read { view, .. } => Some(view),
            _ => None,
        }
    }

    #[test]
    fn a_limit_bounds_a_read() {
        assert_eq!(view("Read", r#"{"file_path":"a"}"#), Some(View::Rows));
        assert_eq!(view("Read", r#"{"file_path":"a","limit":5}"#), Some(View::BoundedRows));
    }

    #[test]
    fn a_command_decides_how_much_of_the_file_is_seen() {
        let of = |command: &str| view("Bash", &format!(r#"{{"command":"{command}"}}"#));
        assert_eq!(of("cat a"), Some(View::Whole));
        assert_eq!(of("cat a b"), Some(View::Among));
        assert_eq!(of("head a"), Some(View::End(10)));
        assert_eq!(of("make"), None);
        assert_eq!(view_of_end(&["-n5"]), View::End(5));
        assert_eq!(view_of_end(&["-n+5"]), View::Part);
    }
}
