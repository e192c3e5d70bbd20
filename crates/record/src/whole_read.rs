//! How shunt's hooks read a call, before they look at any file. pair needs this to know whose length to
//! look for, classify to keep it when bodies are dropped, and intercept to give the verdict.

use crate::call::Input;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// The hooks count the lines of a file.
    WholeFile,
    Bounded,
    Piped,
    Redirected,
    /// The word that the hooks take for the file names none.
    NoFile,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Shape::WholeFile => "whole-file",
            Shape::Bounded => "bounded",
            Shape::Piped => "piped",
            Shape::Redirected => "redirected",
            Shape::NoFile => "no-file",
        }
    }

    pub fn named(name: &str) -> Option<Shape> {
        let all = [Shape::WholeFile, Shape::Bounded, Shape::Piped, Shape::Redirected, Shape::NoFile];
        all.into_iter().find(|shape| shape.name() == name)
    }

    /// `None` for a call that is no read in shunt's eyes.
    pub fn of(tool: &str, input: &Input) -> Option<Shape> {
        match tool {
            "Read" if input.bounded => Some(Shape::Bounded),
            "Read" if input.path.is_none_or(|path| path.escaped().is_empty()) => Some(Shape::NoFile),
            "Read" => Some(Shape::WholeFile),
            "Bash" => Shape::of_command(&input.command()?),
            _ => None,
        }
    }

    pub fn of_command(command: &str) -> Option<Shape> {
        Some(match operand(command)? {
            Ok(operand) if operand.can_be_a_file() => Shape::WholeFile,
            Ok(_) => Shape::NoFile,
            Err(shape) => shape,
        })
    }
}

/// Splits text that starts with `cat `, `head `, `tail `, `less ` or `more `.
fn split_cat_family(text: &str) -> Option<(&str, &str)> {
    let program = ["cat", "head", "tail", "less", "more"].into_iter().find(|name| text.starts_with(name))?;
    Some((program, text[program.len()..].strip_prefix(' ')?))
}

/// The article's test, which pipes do not affect.
pub fn is_cat_family(command: &str) -> bool {
    split_cat_family(command).is_some()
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

/// `None` if no line starts with the cat family; else the operand, or why the hook takes none.
pub fn operand(command: &str) -> Option<Result<Operand<'_>, Shape>> {
    let line_starts = memchr::memchr_iter(b'\n', command.as_bytes()).map(|at| at + 1);
    std::iter::once(0).chain(line_starts).find_map(|at| split_cat_family(&command[at..]))?;
    if command.contains('|') {
        return Some(Err(Shape::Piped));
    }
    if command.contains('>') {
        return Some(Err(Shape::Redirected));
    }
    let mut option = "";
    for line in command.split('\n') {
        let (program, rest) = split_cat_family(line).map_or((None, line), |(name, rest)| (Some(name), rest));
        for word in rest.split([' ', '\t']).filter(|word| !word.is_empty()) {
            if !word.starts_with('-') {
                return Some(Ok(Operand { word, program, option }));
            }
            option = word;
        }
    }
    Some(Err(Shape::NoFile))
}

impl Operand<'_> {
    pub fn path(&self) -> String {
        without_quotes(self.word)
    }

    /// Without the disk, assume that no file is named `5`, `ls`, `big.txt;`, `$PWD/big.txt` or half of a
    /// quoted name.
    fn can_be_a_file(&self) -> bool {
        let is_count = matches!(self.program, Some("head" | "tail"))
            && matches!(self.option, "-n" | "-c" | "--lines" | "--bytes");
        let mut open = None;
        let literal = self.word.bytes().all(|byte| match (open, byte) {
            (None, b'"' | b'\'') => open.replace(byte).is_none(),
            (Some(mark), _) if mark == byte => open.take().is_some(),
            (None, b';' | b'&' | b'<' | b'(' | b')' | b'{' | b'\\' | b'#') => false,
            (None | Some(b'"'), b'$' | b'`') => false,
            _ => true,
        });
        let runs_a_file = self.word.contains('/') && !self.word.contains('=');
        literal
            && open.is_none()
            && !is_count
            && !self.word.starts_with('~')
            && (self.program.is_some() || runs_a_file)
    }
}

pub fn without_quotes(word: &str) -> String {
    word.replace(['"', '\''], "")
}
