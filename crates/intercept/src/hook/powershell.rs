//! Which PowerShell commands print a whole file. shunt has no hook on that tool, so the replay never asks.

use std::borrow::Cow;

use weighbridge_record::call::Shell;
use weighbridge_shell::lexer::{Output, Token, tokens, unquoted};
use weighbridge_shell::operands;

/// `Get-Content` and its built-in aliases.
const READERS: [&str; 4] = ["get-content", "gc", "cat", "type"];
/// The options with which it still prints everything. Any start of a name stands for the whole. Every other
/// option, such as `-TotalCount` or `-Tail`, is taken to bound the read.
const WHOLE_READ_OPTIONS: [&str; 10] =
    ["path", "literalpath", "lp", "raw", "encoding", "force", "readcount", "wait", "erroraction", "ea"];
/// PowerShell takes each of these for a single quotation mark.
const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

/// The first file that `command` names, if it starts by printing that file whole.
///
/// | Command | Result |
/// |---|---|
/// | `gc -Raw 'src\my app.rs'` | `src/my app.rs` |
/// | `Get-Content a.txt -Tail 20` | `None` |
/// | `cat a.txt > b.txt` | `None` |
/// | `(Get-Content a.txt).Count` | `None` |
pub fn file_printed_whole(command: &str) -> Option<String> {
    let words = printing_words(command)?;
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    let (program, arguments) = words.split_first()?;
    let is_reader = READERS.iter().any(|reader| reader.eq_ignore_ascii_case(program));
    // The lexer gives no token for the `$text =` or `(` that would keep the output from being shown.
    let is_first = command.trim_start().starts_with(program);
    if !is_reader || !is_first || arguments.iter().any(|word| is_bound(word)) {
        return None;
    }
    // PowerShell takes both separators on every system.
    operands::of_cmdlet(arguments).first().map(|file| file.replace('\\', "/"))
}

/// The words of the first statement, unless its output goes into a pipe or a file.
fn printing_words(command: &str) -> Option<Vec<Cow<'_, str>>> {
    let mut tokens = tokens(command.trim_start(), Shell::PowerShell);
    let mut words = Vec::new();
    for token in tokens.by_ref() {
        match token {
            Token::Word(word) => words.push(unquoted(word, Shell::PowerShell)),
            Token::Redirect { stdout: Output::Shown, .. } => {}
            Token::End => break,
            _ => return None,
        }
    }
    // From version 7 on, a pipeline may go on with a `|` at the start of the next line.
    let is_piped = tokens.find(|token| *token != Token::End) == Some(Token::Pipe);
    (!is_piped).then_some(words)
}

/// Whether `word` is an option that may keep part of the file from being printed. `@name` stands for any.
fn is_bound(word: &str) -> bool {
    let Some(option) = word.strip_prefix('-') else { return word.starts_with('@') };
    let name = option.split(':').next().unwrap_or_default().to_ascii_lowercase();
    !WHOLE_READ_OPTIONS.iter().any(|known| known.starts_with(&name))
}

/// `word` as one literal argument: `it's` is `'it''s'`.
pub fn quoted(word: &str) -> String {
    let mut quoted = String::from("'");
    for character in word.chars() {
        if SINGLE_QUOTES.contains(&character) {
            quoted.push(character);
        }
        quoted.push(character);
    }
    quoted + "'"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_whole_read_gives_its_file() {
        for command in [
            "Get-Content src/a.rs",
            "\n  GET-CONTENT -Path src\\a.rs -Raw",
            r#"gc -Enc utf8 "src\a.rs""#,
            r"cat -LiteralPath:'src\a.rs' 2>$null",
            "type src/a.rs,b.rs; ls | sort",
        ] {
            assert_eq!(file_printed_whole(command).as_deref(), Some("src/a.rs"), "{command}");
        }
    }

    #[test]
    fn a_read_that_is_bounded_or_not_shown_gives_none() {
        for command in [
            "gc a -TotalCount 5",
            "gc -Tail:5 a",
            "gc a -head 5",
            "gc a -First 5",
            "gc a -La 5",
            "gc a @options",
            "gc a | Select-Object -First 5",
            "gc a\r\n  | Select-String b",
            "gc a > b",
            "$text = gc a",
            "(gc a)[0..9]",
            "cd b; gc a",
            "Get-Item a",
            "gc",
            "",
        ] {
            assert_eq!(file_printed_whole(command), None, "{command}");
        }
    }

    #[test]
    fn no_quotation_mark_ends_a_quoted_word() {
        assert_eq!(quoted("it's ’ $a"), "'it''s ’’ $a'");
    }
}
