//! How shunt's hooks read a call, before they look at any file. pair needs this to know whose length to
//! look for, classify to keep it when bodies are dropped, and intercept to give the verdict.
//!
//! shunt's Bash hook does not parse the shell's grammar, so neither does this: its quirks are the rule.

use weighbridge_record::ReadShape;
use weighbridge_record::call::{CatCommand, Input};

use crate::rule::HookedTool;

/// How the hooks see a call of `tool`. `None` for a call that is no read in shunt's eyes.
pub fn shape_of_call(tool: &str, input: &Input) -> Option<ReadShape> {
    match HookedTool::named(tool)? {
        HookedTool::Read if input.bounded => Some(ReadShape::Bounded),
        HookedTool::Read if input.path.is_none_or(|path| path.escaped().is_empty()) => {
            Some(ReadShape::NoFile)
        }
        HookedTool::Read => Some(ReadShape::WholeFile),
        HookedTool::Bash => shape_of_command(&input.command()?),
    }
}

/// How the Bash hook sees a command. `None` if no line of it starts with the cat family.
pub fn shape_of_command(command: &str) -> Option<ReadShape> {
    Some(match operand(command)? {
        Ok(operand) if operand.can_be_a_file() => ReadShape::WholeFile,
        Ok(_) => ReadShape::NoFile,
        Err(shape) => shape,
    })
}

/// The word that shunt's Bash hook takes for the file.
pub struct Operand<'a> {
    /// As written, quotation marks included.
    pub word: &'a str,
    /// The cat-family program whose argument it is, if any.
    pub program: Option<&'a str>,
    /// The option just before it.
    option: &'a str,
}

/// The first word that is neither an option nor a cat-family program, or why the hook takes none.
///
/// | Command | Result |
/// |---|---|
/// | `head -5 a.txt` | the operand `a.txt` |
/// | `head -n 5 a.txt` | the operand `5` |
/// | `cat a.txt > b.txt` | `Some(Err(ReadShape::Redirected))` |
/// | `cd src && cat a.txt` | `None`: no line starts with the cat family |
pub fn operand(command: &str) -> Option<Result<Operand<'_>, ReadShape>> {
    if !has_cat_family_line(command) {
        return None;
    }
    if command.contains('|') {
        return Some(Err(ReadShape::Piped));
    }
    if command.contains('>') {
        return Some(Err(ReadShape::Redirected));
    }
    let mut option = "";
    for line in command.split('\n') {
        let cat = CatCommand::parse(line);
        let program = cat.as_ref().map(|cat| cat.program);
        let arguments = cat.map_or(line, |cat| cat.arguments);
        for word in arguments.split([' ', '\t']).filter(|word| !word.is_empty()) {
            if !word.starts_with('-') {
                return Some(Ok(Operand { word, program, option }));
            }
            option = word;
        }
    }
    Some(Err(ReadShape::NoFile))
}

fn has_cat_family_line(command: &str) -> bool {
    let later_starts = memchr::memchr_iter(b'\n', command.as_bytes()).map(|newline| newline + 1);
    std::iter::once(0).chain(later_starts).any(|start| CatCommand::parse(&command[start..]).is_some())
}

impl Operand<'_> {
    /// The path that the hook opens: the word without any quotation mark.
    pub fn path(&self) -> String {
        self.word.replace(['"', '\''], "")
    }

    /// Without the disk, assume that no file is named `5`, `ls`, `big.txt;`, `$PWD/big.txt` or half of a
    /// quoted name.
    fn can_be_a_file(&self) -> bool {
        let is_count = matches!(self.program, Some("head" | "tail"))
            && matches!(self.option, "-n" | "-c" | "--lines" | "--bytes");
        let runs_a_file = self.word.contains('/') && !self.word.contains('=');
        is_literal(self.word) && !is_count && (self.program.is_some() || runs_a_file)
    }
}

/// Whether the word closes its quotes, and has nothing that the shell would expand or take for an operator.
fn is_literal(word: &str) -> bool {
    let mut open_quote = None;
    for byte in word.bytes() {
        match (open_quote, byte) {
            (None, b'"' | b'\'') => open_quote = Some(byte),
            (Some(quote), _) if quote == byte => open_quote = None,
            (None, b';' | b'&' | b'<' | b'(' | b')' | b'{' | b'\\' | b'#') => return false,
            (None | Some(b'"'), b'$' | b'`') => return false,
            _ => {}
        }
    }
    open_quote.is_none() && !word.starts_with('~')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_read_with_the_hooks_quirks() {
        for (command, shape) in [
            ("head -5 a.txt", Some(ReadShape::WholeFile)),
            ("cat '$a'", Some(ReadShape::WholeFile)),
            ("./run.sh\ncat a.txt", Some(ReadShape::WholeFile)),
            ("ls\ncat a.txt", Some(ReadShape::NoFile)),
            ("head -n 5 a.txt", Some(ReadShape::NoFile)),
            ("cat 'my file'", Some(ReadShape::NoFile)),
            ("cat ~/a.txt", Some(ReadShape::NoFile)),
            ("cat a.txt || true", Some(ReadShape::Piped)),
            ("cat a.txt 2>&1", Some(ReadShape::Redirected)),
            ("cd src && cat a.txt", None),
        ] {
            assert_eq!(shape_of_command(command), shape, "{command}");
        }
    }
}
