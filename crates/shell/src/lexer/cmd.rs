//! The words and operators of Windows' cmd. Only `"` quotes, `^` escapes, and `;` is no operator.

use std::borrow::Cow;

use super::Token;
use super::redirection::Operator;

/// The tokens of a command. `if exist a type a & dir` gives `type`, `a`, `End` and `dir`.
pub struct Lexer<'a> {
    rest: &'a str,
    /// Whether the next word is a command's first.
    is_at_start: bool,
    open_blocks: usize,
}

/// A word without its quotes and carets: `"a b"^&c` is `a b&c`.
pub fn unquoted(word: &str) -> Cow<'_, str> {
    if !word.contains(['"', '^']) {
        return word.into();
    }
    let mut plain = String::with_capacity(word.len());
    let mut is_quoted = false;
    let mut characters = word.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '^' if !is_quoted => plain.extend(characters.next()),
            _ => plain.push(character),
        }
    }
    plain.into()
}

impl<'a> Lexer<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a str) -> Self {
        Lexer { rest: text, is_at_start: true, open_blocks: 0 }
    }

    /// Moves past `prefix` if it comes next, and says whether it did.
    fn eat(&mut self, prefix: &str) -> bool {
        let Some(after) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = after;
        true
    }

    /// Moves past the next `end`, or to the end of the text.
    fn skip_past(&mut self, end: char) {
        self.rest = self.rest.split_once(end).map_or("", |(_, after)| after);
    }

    fn skip_blanks(&mut self) {
        while [" ", "\t", "\r", "^\n", "^\r\n"].iter().any(|blank| self.eat(blank)) {}
    }

    fn word(&mut self) -> &'a str {
        self.skip_blanks();
        let mut is_quoted = false;
        let mut is_escaped = false;
        let end = self.rest.find(|character| {
            match character {
                _ if is_escaped => is_escaped = false,
                '"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                '^' => is_escaped = true,
                ')' => return self.open_blocks > 0,
                _ => return " \t\r\n|&<>".contains(character),
            }
            false
        });
        let (word, after) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = after;
        word
    }

    /// Moves past what an `if` tests: `not exist a`, `"%A%"=="b"` or `%N% gtr 1`.
    fn skip_condition(&mut self) {
        let mut first = self.word();
        while first.eq_ignore_ascii_case("not") || first.eq_ignore_ascii_case("/i") {
            first = self.word();
        }
        let words_left = match first.to_ascii_lowercase().as_str() {
            "exist" | "defined" | "errorlevel" => 1,
            _ if first.ends_with("==") => 1,
            _ if first.contains("==") => 0,
            _ => 2,
        };
        for _ in 0..words_left {
            self.word();
        }
    }

    /// Reads a command's first word. A keyword or a comment gives no token.
    fn first_word(&mut self) -> Option<Token<'a>> {
        let word = self.word().trim_start_matches('@');
        match word.to_ascii_lowercase().as_str() {
            "" | "call" | "do" | "else" => {}
            "if" => self.skip_condition(),
            "for" => self.skip_past(')'),
            name if name == "rem" || name.starts_with(':') => self.skip_past('\n'),
            // `echo.text` prints the text.
            name if name.starts_with("echo.") => {
                self.is_at_start = false;
                return Some(Token::Word("echo"));
            }
            _ => {
                self.is_at_start = false;
                return Some(Token::Word(word));
            }
        }
        None
    }

    /// Reads an output redirection, such as `>> log` or `2>&1`.
    fn redirect(&mut self) -> Token<'a> {
        let operator = Operator::starting(self.rest.as_bytes());
        self.rest = &self.rest[operator.length..];
        operator.leading_to(unquoted(self.word()))
    }

    /// Moves past an operator of `length` bytes that a command follows, and gives its token.
    fn operator(&mut self, length: usize, token: Token<'a>) -> Token<'a> {
        self.rest = &self.rest[length..];
        self.is_at_start = true;
        token
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            self.skip_blanks();
            let token = match self.rest.as_bytes() {
                [] => return None,
                [b'<', ..] => {
                    self.eat("<");
                    self.word();
                    continue;
                }
                [b'>', ..] | [b'0'..=b'9', b'>', ..] => self.redirect(),
                [b'|', b'|', ..] | [b'&', b'&', ..] => self.operator(2, Token::End),
                [b'|', ..] => self.operator(1, Token::Pipe),
                [b'&' | b'\n', ..] => self.operator(1, Token::End),
                [b'(', ..] if self.is_at_start => {
                    self.open_blocks += 1;
                    self.operator(1, Token::End)
                }
                [b')', ..] if self.open_blocks > 0 => {
                    self.open_blocks -= 1;
                    self.operator(1, Token::End)
                }
                _ if self.is_at_start => match self.first_word() {
                    Some(token) => token,
                    None => continue,
                },
                _ => Token::Word(self.word()),
            };
            return Some(token);
        }
    }
}
