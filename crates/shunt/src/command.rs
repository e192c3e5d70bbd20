//! How shunt's hooks read a call, before they look at any file. pair needs this to know whose length to
//! look for, classify to keep it when bodies are dropped, and intercept to give the verdict.

use weighbridge_record::ReadShape;
use weighbridge_record::call::{Input, split_cat_family};

/// `None` for a call that is no read in shunt's eyes.
pub fn shape_of_call(tool: &str, input: &Input) -> Option<ReadShape> {
    match tool {
        "Read" if input.bounded => Some(ReadShape::Bounded),
        "Read" if input.path.is_none_or(|path| path.escaped().is_empty()) => Some(ReadShape::NoFile),
        "Read" => Some(ReadShape::WholeFile),
        "Bash" => shape_of_command(&input.command()?),
        _ => None,
    }
}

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

/// `None` if no line starts with the cat family; else the operand, or why the hook takes none.
pub fn operand(command: &str) -> Option<Result<Operand<'_>, ReadShape>> {
    let line_starts = memchr::memchr_iter(b'\n', command.as_bytes()).map(|at| at + 1);
    std::iter::once(0).chain(line_starts).find_map(|at| split_cat_family(&command[at..]))?;
    if command.contains('|') {
        return Some(Err(ReadShape::Piped));
    }
    if command.contains('>') {
        return Some(Err(ReadShape::Redirected));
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
    Some(Err(ReadShape::NoFile))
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
