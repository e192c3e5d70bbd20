//! What a call does to a file, as far as its input tells.

use weighbridge_record::ReadShape;
use weighbridge_record::call::{Input, Role};
use weighbridge_shunt::command::{operand, shape_of_command};

#[derive(Default)]
pub enum FileUse {
    #[default]
    None,
    Read(Box<str>, View),
    Edit(Box<str>),
    /// A command that could have changed any file.
    Shell,
}

/// How the result relates to the file.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Rows,
    BoundedRows,
    Whole,
    /// The first or last so many lines.
    End(u32),
    Part,
    /// The whole file, and other output too.
    Among,
    Unrelated,
}

impl FileUse {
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
        let alone = words.len() == 1 && !operand.word.contains(['*', '?']) && !command.trim().contains('\n');
        let first_lines =
            |option: &str| option.trim_start_matches(['-', 'n']).trim_start_matches("lines=").parse().ok();
        let view = match (operand.program, options.as_slice()) {
            (None, _) => View::Unrelated,
            _ if input.background || words.contains(&"&") => View::Unrelated,
            (Some("head" | "tail"), _) if !alone => View::Unrelated,
            (Some("head" | "tail"), []) => View::End(10),
            (Some("head" | "tail"), [option])
                if !option.contains(['+', '=']) || option.starts_with("--lines") =>
            {
                first_lines(option).filter(|_| !option.contains("n-")).map_or(View::Part, View::End)
            }
            (Some("head" | "tail"), _) => View::Part,
            _ if options.iter().any(|option| option.contains('s')) => View::Unrelated,
            // `more` prints a banner when it is not on a terminal.
            _ if alone && operand.program != Some("more") => View::Whole,
            _ => View::Among,
        };
        Some(FileUse::Read(operand.path().into(), view))
    }

    /// Whether shunt's hooks would count the file's lines.
    pub fn is_whole_read(&self) -> bool {
        matches!(self, FileUse::Read(_, view) if *view != View::BoundedRows)
    }
}
