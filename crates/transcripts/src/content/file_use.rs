//! What a call does to a file, as far as its input tells.

use weighbridge_record::ReadShape;
use weighbridge_record::call::{Input, Role};
use weighbridge_shunt::command::{operand, shape_of_command};

/// What a tool call does to a file.
#[derive(Default)]
pub enum FileUse {
    /// Nothing that is known.
    #[default]
    None,
    /// It reads the file at this path.
    Read(Box<str>, View),
    /// It changes the file at this path.
    Edit(Box<str>),
    /// A command that could have changed any file.
    Shell,
}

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
        let input = Input::parse(input);
        match (role, input.path.map(|path| path.text().into())) {
            (Role::Read, Some(path)) if tool != "Read" => FileUse::Read(path, View::Unrelated),
            (Role::Read, Some(path)) => {
                FileUse::Read(path, if input.bounded { View::BoundedRows } else { View::Rows })
            }
            (Role::Edit, Some(path)) => FileUse::Edit(path),
            (Role::Shell, _) => Self::of_command(tool, &input).unwrap_or(FileUse::Shell),
            _ => FileUse::None,
        }
    }

    fn of_command(tool: &str, input: &Input) -> Option<FileUse> {
        let command = input
            .command()
            .filter(|command| tool == "Bash" && shape_of_command(command) == Some(ReadShape::WholeFile))?;
        let operand = operand(&command)?.ok()?;
        let (options, words): (Vec<_>, Vec<_>) =
            command.split_ascii_whitespace().skip(1).partition(|word| word.starts_with('-'));
        let is_only_file =
            words.len() == 1 && !operand.word.contains(['*', '?']) && !command.trim().contains('\n');
        let is_in_background = input.background || words.contains(&"&");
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
        Some(FileUse::Read(operand.path().into(), view))
    }

    /// Whether shunt's hooks would count the file's lines.
    pub fn is_whole_read(&self) -> bool {
        matches!(self, FileUse::Read(_, view) if *view != View::BoundedRows)
    }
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
            FileUse::Read(_, view) => Some(view),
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
