//! What can be told of source code without knowing its language.

use super::Lines;

/// How strings and comments of several lines start and end.
const LITERALS: [(&str, &str); 6] =
    [("\"\"\"", "\"\"\""), ("'''", "'''"), ("r#\"", "\"#"), ("/*", "*/"), ("<!--", "-->"), ("= `", "`")];

/// What can stand right before the quotation mark that opens a string.
const STRING_PREFIXES: [&str; 7] = ["", "b", "r", "f", "u", "rb", "br"];

/// What is still open at the end of some code.
#[derive(Default)]
struct Open {
    /// The text that would end the string, comment or here-document.
    literal: Option<String>,
    brackets: usize,
    /// The last character that is not white space, or in a string or a comment.
    last: Option<char>,
}

/// Whether `lines` end inside a string, a comment or a here-document.
pub fn is_inside_literal(lines: Lines) -> bool {
    scan(lines).literal.is_some()
}

/// Whether `lines` stop where no file would.
pub fn is_unfinished(lines: Lines) -> bool {
    let open = scan(lines);
    let opens_block =
        lines.last().is_some_and(|line| line.trim_end().contains(' ')) && open.last == Some(':');
    open.literal.is_some() || open.brackets > 0 || opens_block || matches!(open.last, Some(',' | '+' | '\\'))
}

fn scan(lines: Lines) -> Open {
    let mut open = Open::default();
    for line in lines {
        let mut rest = *line;
        while !rest.is_empty() {
            rest = open.step(rest, &line[..line.len() - rest.len()]);
        }
    }
    open
}

impl Open {
    /// Takes one character, string or comment from `rest`, and returns what is left of the line.
    fn step<'a>(&mut self, rest: &'a str, before: &str) -> &'a str {
        if let Some(end) = &self.literal {
            let Some((_, after)) = rest.split_once(end.as_str()) else { return "" };
            self.literal = None;
            self.last = None;
            return after;
        }
        let starts_word = before.is_empty() || before.ends_with(char::is_whitespace);
        // Within a word, `/*` is a glob.
        if let Some((start, end)) = LITERALS.iter().find(|(start, _)| rest.starts_with(start))
            && (starts_word || *start != "/*")
        {
            self.literal = Some((*end).into());
            return &rest[start.len()..];
        }
        if let Some(word) = here_document_word(rest) {
            self.literal = Some(word.into());
            return "";
        }
        if starts_word && ["//", "# ", "-- "].iter().any(|comment| rest.starts_with(comment)) {
            return "";
        }
        let mut characters = rest.chars();
        let Some(first) = characters.next() else { return "" };
        let after = characters.as_str();
        if !first.is_whitespace() {
            self.last = Some(first);
        }
        // Elsewhere, an apostrophe is English or starts a Rust lifetime.
        let word_before = &before[before.trim_end_matches(char::is_alphanumeric).len()..];
        let is_apostrophe = before.ends_with(['&', '<']) || !STRING_PREFIXES.contains(&word_before);
        match first {
            '(' | '[' | '{' => self.brackets += 1,
            ')' | ']' | '}' => self.brackets = self.brackets.saturating_sub(1),
            '\'' if is_apostrophe => {}
            '"' | '\'' | '`' => return after_closing(first, after).unwrap_or(after),
            '\\' => return after.strip_prefix(['(', '[', '{', '"', '\'']).unwrap_or(after),
            _ => {}
        }
        after
    }
}

/// `END` in `<<END`, `<<-'END'` and the like.
fn here_document_word(text: &str) -> Option<&str> {
    let word = text.strip_prefix("<<")?.trim_start_matches(['-', '~', ' ', '\'', '"']);
    let end = word.find(|c: char| !c.is_ascii_uppercase() && c != '_')?;
    // A shift by a constant goes on with `;` or `)`.
    (end > 1 && word[end..].starts_with(['\'', '"', ' ', '\r', '\n'])).then(|| &word[..end])
}

/// What follows the `quote` that ends a string on this line.
fn after_closing(quote: char, text: &str) -> Option<&str> {
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '\\' => _ = characters.next(),
            found if found == quote => return Some(characters.as_str()),
            _ => {}
        }
    }
}
