//! The words and operators of a POSIX shell, such as bash or zsh.

use std::borrow::Cow;

use super::Token;
use super::redirection::Operator;
use crate::words::is_keyword;

/// What encloses the current position inside a word.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    DoubleQuotes,
    /// `$(...)` or `(...)`.
    Commands,
    /// One of the parentheses of `$((...))`.
    Arithmetic,
    /// `${...}`.
    Braces,
    Backticks,
}

/// A here-document whose body starts at the next newline.
struct HereDocument<'a> {
    delimiter: Cow<'a, str>,
    /// After `<<-`, tabs may precede the delimiter.
    allows_tabs: bool,
}

/// The tokens of a command. `cat "a b" 2>&1 | wc` gives `Word("cat")`, `Word("\"a b\"")`, `Redirect`,
/// `Pipe` and `Word("wc")`.
pub struct Lexer<'a> {
    text: &'a str,
    /// The offset of the next byte. It may be past the end.
    at: usize,
    pending_documents: Vec<HereDocument<'a>>,
    open_subshells: usize,
    position: Position,
}

/// Where the lexer is in a command, which decides what a bracket or an operator means.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Start,
    Arguments,
    /// Inside `[[ ... ]]`, where operators join tests and not commands.
    Test,
    /// After `in` or `;;`, where `(` opens the pattern of a `case`.
    BeforePattern,
}

impl Position {
    fn after(self, word: &str) -> Position {
        match (self, word) {
            (Position::Test, "]]") => Position::Arguments,
            (Position::Test, _) | (Position::Start, "[[") => Position::Test,
            (Position::Start, _) if is_keyword(word) || word == "time" => Position::Start,
            (_, "in") => Position::BeforePattern,
            _ => Position::Arguments,
        }
    }
}

/// A word without its quotes and backslashes: `'a b'\ c` is `a b c`.
pub fn unquoted(word: &str) -> Cow<'_, str> {
    let Some(first_mark) = find_mark(word) else { return word.into() };
    let is_one_quotation = first_mark == 0
        && find_mark(&word[1..]).is_some_and(|at| at + 2 == word.len())
        && word.ends_with(&word[..1])
        && !word.starts_with('\\');
    if is_one_quotation {
        return word[1..word.len() - 1].into();
    }
    let mut plain = String::with_capacity(word.len());
    let mut open_quote = None;
    let mut rest = word;
    while let Some(at) = find_mark(rest) {
        plain.push_str(&rest[..at]);
        let mark = rest.as_bytes()[at];
        let mut after = rest[at + 1..].chars();
        match (open_quote, mark) {
            (None, b'"' | b'\'') => open_quote = Some(mark),
            (Some(quote), _) if quote == mark => open_quote = None,
            (None, b'\\') => plain.extend(after.next()),
            // In double quotes a backslash escapes only these, and otherwise stays.
            (Some(b'"'), b'\\') if after.as_str().starts_with(['"', '\\', '$', '`']) => {
                plain.extend(after.next())
            }
            _ => plain.push(mark.into()),
        }
        rest = after.as_str();
    }
    plain.push_str(rest);
    plain.into()
}

/// The place of the first quotation mark or backslash.
fn find_mark(text: &str) -> Option<usize> {
    memchr::memchr3(b'"', b'\'', b'\\', text.as_bytes())
}

/// For each byte, whether it can end a word, or open or close something within one.
const IS_SPECIAL: [bool; 256] = {
    let special = b" \t\r\n|&;()<>\\\"'`$}#";
    let mut table = [false; 256];
    let mut at = 0;
    while at < special.len() {
        table[special[at] as usize] = true;
        at += 1;
    }
    table
};

fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'|' | b'&' | b';' | b'(' | b')' | b'<' | b'>')
}

impl<'a> Lexer<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a str) -> Self {
        Lexer { text, at: 0, pending_documents: Vec::new(), open_subshells: 0, position: Position::Start }
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Moves past `prefix` if it comes next, and says whether it did.
    #[inline]
    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix.as_bytes());
        if found {
            self.at += prefix.len();
        }
        found
    }

    /// Moves to the next `byte`, or to the end.
    fn skip_to(&mut self, byte: u8) {
        self.at += memchr::memchr(byte, self.rest()).unwrap_or(self.rest().len());
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [b' ' | b'\t' | b'\r', ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                _ => return,
            }
        }
    }

    /// Reads a here-document's delimiter. Call it just after `<<`.
    fn note_document(&mut self) {
        let allows_tabs = self.eat("-");
        self.skip_blanks();
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| !ends_word(byte)).count();
        if let Some(word) = self.text.get(start..self.at) {
            self.pending_documents.push(HereDocument { delimiter: unquoted(word), allows_tabs });
        }
    }

    /// Moves past the bodies of the pending here-documents. Call it just after a newline.
    fn skip_documents(&mut self) {
        for document in std::mem::take(&mut self.pending_documents) {
            while !self.rest().is_empty() {
                let start = self.at;
                self.skip_to(b'\n');
                let line = &self.text.as_bytes()[start..self.at];
                self.at += 1;
                let tabs = line.iter().take_while(|&&byte| document.allows_tabs && byte == b'\t').count();
                if line[tabs..].trim_ascii_end() == document.delimiter.as_bytes() {
                    break;
                }
            }
        }
    }

    /// Reads up to the first blank or operator that nothing encloses.
    ///
    /// In `"$(ls | wc)" next`, the quote and then `$(` go on the stack, so the blanks and the bar do not
    /// end the word. `)` and the second quote take them off, and the blank after that ends it.
    fn word(&mut self) -> &'a str {
        let start = self.at;
        let mut enclosing = Vec::new();
        loop {
            self.at += self.rest().iter().take_while(|&&byte| !IS_SPECIAL[usize::from(byte)]).count();
            let Some(&byte) = self.rest().first() else { break };
            // `list=(a b)`, `@(a|b)` and `<(command)` are one word each. The `()` of a function is not.
            let opens_part = byte == b'(' && (self.at == start || !self.rest().starts_with(b"()"));
            if enclosing.is_empty() && ends_word(byte) && !opens_part {
                break;
            }
            self.at += 1;
            self.follow_nesting(byte, &mut enclosing);
        }
        // A backslash skips one byte, which may be part of a character or past the end.
        self.at = self.text.ceil_char_boundary(self.at);
        self.text.get(start..self.at).unwrap_or_default()
    }

    /// Opens, closes or skips whatever `byte` stands for inside a word. Call it just after that byte.
    fn follow_nesting(&mut self, byte: u8, enclosing: &mut Vec<Within>) {
        let within = enclosing.last().copied();
        let is_code = matches!(within, None | Some(Within::Commands));
        match (byte, within) {
            (b'\\', _) => self.at += 1,
            (b'"', Some(Within::DoubleQuotes))
            | (b'`', Some(Within::Backticks))
            | (b'}', Some(Within::Braces))
            | (b')', Some(Within::Commands | Within::Arithmetic)) => {
                enclosing.pop();
            }
            (b'"', _) => enclosing.push(Within::DoubleQuotes),
            (b'`', _) => enclosing.push(Within::Backticks),
            (b'$', _) if self.eat("((") => enclosing.extend([Within::Arithmetic; 2]),
            (b'$', _) if self.eat("(") => enclosing.push(Within::Commands),
            (b'$', _) if self.eat("{") => enclosing.push(Within::Braces),
            (b'$', _) if is_code && self.eat("'") => {
                // In `$'...'` a backslash escapes a quote.
                while !self.rest().is_empty() && !self.eat("'") {
                    self.at += if self.rest().starts_with(b"\\") { 2 } else { 1 };
                }
            }
            (b'#', Some(Within::Commands)) if self.text.as_bytes()[self.at - 2].is_ascii_whitespace() => {
                self.skip_to(b'\n');
            }
            (b'(', Some(Within::Arithmetic)) => enclosing.push(Within::Arithmetic),
            (b'(', _) if is_code => enclosing.push(Within::Commands),
            (b'\'', _) if is_code => {
                self.skip_to(b'\'');
                self.at += 1;
            }
            (b'<', _) if is_code => {
                let is_here_string = self.eat("<<");
                if !is_here_string && self.eat("<") {
                    self.note_document();
                }
            }
            (b'\n', _) if is_code => self.skip_documents(),
            _ => {}
        }
    }

    /// Reads an output redirection, such as `>> log`, `2>&1` or `&> log`.
    fn redirect(&mut self) -> Token<'a> {
        let operator = Operator::starting(self.rest());
        self.at += operator.length;
        self.skip_blanks();
        operator.leading_to(unquoted(self.word()))
    }

    /// Whether the `((` that comes next opens a sum, and not two subshells as in `((a); b)`.
    fn is_at_arithmetic(&self) -> bool {
        let inside = &self.rest()[2..];
        memchr::memchr2(b'(', b')', inside)
            .is_some_and(|at| inside[at..].starts_with(b"))") || (at > 0 && inside[at] == b'('))
    }

    /// Moves past `< file`, `<(command)`, `<<< text` or `<< DELIMITER`.
    fn skip_input(&mut self) {
        let is_here_string = self.eat("<<<");
        if !is_here_string && self.eat("<<") {
            self.note_document();
            return;
        }
        self.eat("<");
        self.skip_blanks();
        self.word();
    }

    /// Moves past an operator of `length` bytes, and gives its token.
    fn operator(&mut self, length: usize, token: Token<'a>) -> Token<'a> {
        self.at += length;
        self.position = Position::Start;
        token
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            self.skip_blanks();
            let token = match self.rest() {
                [] => return None,
                [b'#', ..] => {
                    self.skip_to(b'\n');
                    continue;
                }
                [b'&' | b'|' | b'(' | b')' | b'<' | b'>' | b'\n', ..] if self.position == Position::Test => {
                    self.at += 1;
                    continue;
                }
                [b'(', ..] if self.position == Position::BeforePattern => {
                    self.at += 1;
                    continue;
                }
                [b'<', ..] => {
                    self.skip_input();
                    continue;
                }
                [b'\n', ..] => {
                    self.at += 1;
                    self.skip_documents();
                    if self.position != Position::BeforePattern {
                        self.position = Position::Start;
                    }
                    Token::End
                }
                [b'>', ..] | [b'0'..=b'9' | b'&', b'>', ..] => self.redirect(),
                [b'|', b'|', ..] | [b'&', b'&', ..] => self.operator(2, Token::End),
                [b'|', b'&', ..] => self.operator(2, Token::Pipe),
                [b'|', ..] => self.operator(1, Token::Pipe),
                [b';', b';', ..] => {
                    self.at += 2;
                    self.position = Position::BeforePattern;
                    Token::End
                }
                [b'&' | b';', ..] => self.operator(1, Token::End),
                // Arithmetic, which runs no program.
                [b'(', b'(', ..] if self.is_at_arithmetic() => {
                    self.word();
                    Token::Value
                }
                [b'(', ..] if self.position == Position::Start || self.rest().starts_with(b"()") => {
                    self.open_subshells += 1;
                    self.operator(1, Token::End)
                }
                [b')', ..] if self.open_subshells > 0 => {
                    self.open_subshells -= 1;
                    self.operator(1, Token::End)
                }
                [b')', ..] => self.operator(1, Token::Pattern),
                _ => {
                    let word = self.word();
                    self.position = self.position.after(word);
                    Token::Word(word)
                }
            };
            return Some(token);
        }
    }
}
