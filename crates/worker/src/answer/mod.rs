//! Finds the file in a model's answer. Where that cannot be told, there is no file: a refusal costs one more
//! try, and a wrong guess costs the target.

mod fence;
mod source;

use std::path::Path;

use fence::Fence;

/// Endings of files in which fences and sentences are content.
const DOCUMENTS: [&str; 7] = ["md", "markdown", "mdx", "mdc", "rmd", "rst", "txt"];
/// Languages of the blocks that say how to run a file, or what it prints.
const TERMINAL: [&str; 8] = ["sh", "bash", "zsh", "shell", "console", "powershell", "text", "output"];
const GREETINGS: [&str; 8] =
    ["Here is", "Here's", "Here’s", "Below is", "Sure", "Certainly", "Of course", "I've "];
const FAREWELLS: [&str; 7] =
    ["Let me know ", "This file ", "This code ", "To use ", "To run ", "You can ", "Run it "];
/// Words that introduce a block which is about the file, and no part of it.
const USAGE_WORDS: [&str; 7] = ["usage", "use", "example", "run", "output", "call", "install"];

/// Why an answer holds no file.
#[derive(Debug, PartialEq)]
pub enum Fault {
    Empty,
    CutOff,
    SeveralBlocks,
}

impl Fault {
    pub fn message(&self) -> &'static str {
        match self {
            Fault::Empty => "the worker gave no code",
            Fault::CutOff => "the worker's answer is cut off, so nothing was written",
            Fault::SeveralBlocks => {
                "the worker gave several blocks of code, so nothing was written; ask for one file"
            }
        }
    }
}

/// The contents that `answer` gives for a file called `name`, without the talk and the fence around them.
pub fn file_in(answer: &str, name: &Path) -> Result<String, Fault> {
    let all: Vec<&str> = answer.trim_start_matches('\u{feff}').split_inclusive('\n').collect();
    let lines = without_blank_ends(&all);
    let ending = name.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_document = DOCUMENTS.contains(&ending.as_str());
    let mut file = if is_document { document(lines)? } else { code(lines, &ending)? }.concat();
    if file.trim().is_empty() {
        return Err(Fault::Empty);
    }
    if !file.ends_with('\n') {
        file.push('\n');
    }
    Ok(file)
}

type Lines<'a> = &'a [&'a str];

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

fn without_blank_ends(lines: Lines) -> Lines {
    let start = lines.iter().position(|line| !is_blank(line)).unwrap_or(0);
    let end = lines.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1);
    &lines[start..end]
}

/// Drops first lines such as "Sure!" and "Here is the file:".
fn without_greeting(mut lines: Lines) -> Lines {
    while let [first, rest @ ..] = lines
        && GREETINGS.iter().any(|greeting| first.starts_with(greeting))
        && first.trim_end().ends_with([':', '!', '.'])
    {
        lines = without_blank_ends(rest);
    }
    lines
}

/// A document has blocks of its own, so only a fence around all of it is removed.
fn document(answer: Lines) -> Result<Lines, Fault> {
    let lines = without_greeting(answer);
    // One sentence that ends in a colon may introduce the fence in words of its own.
    let introduced = match lines {
        [first, rest @ ..] if first.trim_end().ends_with(':') => without_blank_ends(rest),
        _ => lines,
    };
    if let Some(fence) = introduced.first().and_then(|line| Fence::of(line)) {
        let is_marked = fence.is_long() || ["markdown", "md", "mdx", "rst"].contains(&fence.language);
        let may_wrap = introduced.len() == lines.len() && ["", "text", "txt"].contains(&fence.language);
        if is_marked || may_wrap {
            let inside = &introduced[1..];
            let end = fence.closing_in_document(inside).ok_or(Fault::CutOff)?;
            if is_marked || end + 1 == inside.len() || lines.len() < answer.len() {
                return Ok(&inside[..end]);
            }
        }
    }
    if fence::is_left_open(lines) {
        return Err(Fault::CutOff);
    }
    match lines {
        [body @ .., last] if last.starts_with("Let me know ") => Ok(without_blank_ends(body)),
        _ => Ok(lines),
    }
}

/// A fenced block, and the talk between it and the one before.
struct Block<'a> {
    introduction: Lines<'a>,
    language: &'a str,
    contents: Lines<'a>,
}

fn code<'a>(lines: Lines<'a>, ending: &str) -> Result<Lines<'a>, Fault> {
    let first_fence = lines.iter().position(|line| Fence::of(line).is_some());
    if first_fence.is_none_or(|at| source::is_inside_literal(&lines[..at])) {
        return bare_code(lines);
    }
    let mut blocks = blocks_in(lines)?;
    let is_for_terminal = |block: &Block| TERMINAL.contains(&block.language);
    let is_script = TERMINAL.contains(&ending) || ending == "ps1";
    if !is_script && !blocks.iter().all(is_for_terminal) {
        blocks.retain(|block| !is_for_terminal(block));
    }
    match blocks.as_slice() {
        [file, others @ ..] if others.iter().all(|other| other.shows_use_of(file)) => Ok(file.contents),
        _ => Err(Fault::SeveralBlocks),
    }
}

fn blocks_in(mut lines: Lines) -> Result<Vec<Block>, Fault> {
    let mut blocks = Vec::new();
    while let Some((at, fence)) = lines.iter().enumerate().find_map(|(at, line)| Some((at, Fence::of(line)?)))
    {
        let inside = &lines[at + 1..];
        let end = fence.closing_in_code(inside).ok_or(Fault::CutOff)?;
        blocks.push(Block { introduction: &lines[..at], language: fence.language, contents: &inside[..end] });
        lines = &inside[end + 1..];
    }
    Ok(blocks)
}

impl Block<'_> {
    /// Whether this block is introduced as an example. A long one may be the file itself.
    fn shows_use_of(&self, file: &Block) -> bool {
        let introduction = self.introduction.concat().to_lowercase();
        let mut words = introduction.split(|c: char| !c.is_alphabetic());
        self.contents.len() <= file.contents.len().max(3) && words.any(|word| USAGE_WORDS.contains(&word))
    }
}

/// Code that came with no fence to show where it starts and ends.
fn bare_code(answer: Lines) -> Result<Lines, Fault> {
    let lines = without_greeting(answer);
    let was_greeted = lines.len() < answer.len();
    let starts_notes = |at: &usize| {
        let line = lines[*at];
        let is_note = FAREWELLS.iter().any(|farewell| line.starts_with(farewell))
            || (was_greeted && line.starts_with("Usage:"));
        is_note && is_blank(lines[at - 1]) && !source::is_inside_literal(&lines[..*at])
    };
    let end = (1..lines.len()).find(starts_notes).unwrap_or(lines.len());
    let code = without_blank_ends(&lines[..end]);
    if source::is_unfinished(code) { Err(Fault::CutOff) } else { Ok(code) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(name: &str, answer: &str) -> Result<String, Fault> {
        file_in(answer, Path::new(name))
    }

    #[test]
    fn talk_fences_and_usage_notes_stay_out_of_code() {
        for answer in [
            "f()",
            "````\nf()\n````\n",
            "~~~py\nf()\n~~~",
            "Here is the file:\n\nf()\n\nLet me know if it helps.\n",
            "I wrote `a.py` for you.\n\n```python\nf()\n```\n\nRun it:\n\n```sh\npython a.py\n```\nDone.",
            "First:\n```bash\npip install f\n```\nThen:\n```python\nf()\n```\n",
            "```python\nf()\n```\nUsage:\n```python\nimport a\n```\n",
        ] {
            assert_eq!(file("a.py", answer).as_deref(), Ok("f()\n"), "{answer}");
        }
    }

    #[test]
    fn code_keeps_the_fences_in_its_own_strings() {
        for code in
            ["\"\"\"Use:\n```\nf()\n```\n\"\"\"\nx = '(' + b'['\n", "cat <<END\n```sh\nls\n```\nEND\n"]
        {
            assert_eq!(file("a", code).as_deref(), Ok(code));
            assert_eq!(file("a", &format!("Here it is:\n```\n{code}```\n")).as_deref(), Ok(code));
        }
    }

    #[test]
    fn a_document_keeps_all_its_blocks() {
        for text in ["# A\n\n```sh\nls\n```\n\nThen:\n\n```\nout\n```\n\nEnd.\n", "```sh\nls\n```\n\nEnd.\n"]
        {
            for answer in [
                text.to_owned(),
                format!("Here is the file:\n\n{text}"),
                format!("````\n{text}````\n"),
                format!("The page:\n```markdown\n{text}```\n\nView it:\n```sh\nless a.md\n```\n"),
            ] {
                assert_eq!(file("a.md", &answer).as_deref(), Ok(text), "{answer}");
            }
        }
    }

    #[test]
    fn a_cut_off_answer_gives_no_file() {
        for (name, answer) in [
            ("a.rs", "```rust\nfn a() {}\n"),
            ("a.rs", "Here:\n````\nfn a() {}\n```"),
            ("a.rs", "fn a<'a>(b: &'a str) {\n    b.len()"),
            ("a.py", "def a():\n"),
            ("a.py", "\"\"\"About"),
            ("a.md", "# A\n\n```sh\nls"),
            ("a.md", "```markdown\n# A\n\n```sh\nls\n```\n\nAnd"),
            ("a.md", "```markdown\n# A\n\n```\nls"),
        ] {
            assert_eq!(file(name, answer), Err(Fault::CutOff), "{answer}");
        }
    }

    #[test]
    fn two_files_or_none_are_refused() {
        assert_eq!(file("a.c", "```c\na;\n```\nAnd b.c:\n```c\nb;\n```"), Err(Fault::SeveralBlocks));
        assert_eq!(file("a.c", "```\n\n```"), Err(Fault::Empty));
    }
}
