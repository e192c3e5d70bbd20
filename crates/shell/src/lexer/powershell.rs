//! The words and operators of PowerShell. A backtick escapes, and a backslash is an ordinary character.
//!
//! A statement that starts with a quote, a variable or a number is an expression. It runs no program, so
//! its words are never given out: they may be any text.

use std::borrow::Cow;

use super::Token;
use super::redirection::Operator;

/// Keywords that a block follows, with or without a condition or a name before it.
const BLOCK_KEYWORDS: [&str; 14] = [
    "if", "elseif", "else", "while", "until", "do", "for", "foreach", "switch", "try", "catch", "finally",
    "function", "param",
];

/// Where the lexer is in a statement.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Start,
    /// After `|`, where `foreach` is a command and a newline ends nothing.
    AfterPipe,
    /// After the `&` that runs a quoted path.
    AfterCall,
    Arguments,
    Expression,
    /// After `switch`. Its block is skipped whole, because the labels there are text and not commands.
    SwitchHead,
}

/// The tokens of a command. `$env:CI="1"; & 'a b' c` gives `Value`, `End`, `Word("'a b'")` and `Word("c")`.
pub struct Lexer<'a> {
    rest: &'a str,
    position: Position,
}

/// A word without its quotes and backticks: `'it''s'` is `it's`. A block or a group stays as it is.
pub fn unquoted(word: &str) -> Cow<'_, str> {
    if word.starts_with(['{', '(']) || !word.contains(['"', '\'', '`']) {
        return word.into();
    }
    let mut plain = String::with_capacity(word.len());
    let mut open_quote = None;
    let mut characters = word.chars().peekable();
    while let Some(character) = characters.next() {
        match (open_quote, character) {
            (None, '"' | '\'') => open_quote = Some(character),
            (Some(quote), _) if quote == character => match characters.next_if_eq(&quote) {
                Some(doubled) => plain.push(doubled),
                None => open_quote = None,
            },
            (None | Some('"'), '`') => {
                plain.extend(characters.next().map(|next| if next == 'n' { '\n' } else { next }));
            }
            _ => plain.push(character),
        }
    }
    plain.into()
}

impl<'a> Lexer<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a str) -> Self {
        Lexer { rest: text, position: Position::Start }
    }

    /// Moves past `prefix` if it comes next, and says whether it did.
    fn eat(&mut self, prefix: &str) -> bool {
        let Some(after) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = after;
        true
    }

    /// Moves past the next `end`, or to the end of the text.
    fn skip_past(&mut self, end: &str) {
        self.rest = self.rest.split_once(end).map_or("", |(_, after)| after);
    }

    fn skip_line(&mut self) {
        self.rest = self.rest.trim_start_matches(|character| character != '\n');
    }

    fn skip_blanks(&mut self) {
        while [" ", "\t", "\r", "`\n", "`\r\n"].iter().any(|blank| self.eat(blank)) {}
    }

    fn next_character(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    /// Reads up to the first blank or operator that nothing encloses, or to the end of a leading `(...)`.
    fn word(&mut self) -> &'a str {
        let start = self.rest;
        // The character that closes each open bracket and double quote.
        let mut closers = Vec::new();
        while !closers.is_empty()
            || !self.rest.starts_with([' ', '\t', '\r', '\n', '|', '&', ';', '>', ')', '}'])
        {
            let Some(character) = self.next_character() else { break };
            self.follow_nesting(character, &mut closers);
            if closers.is_empty() && start.starts_with('(') {
                break;
            }
        }
        &start[..start.len() - self.rest.len()]
    }

    /// Opens, closes or skips whatever `character` stands for inside a word. Call it just after that one.
    fn follow_nesting(&mut self, character: char, closers: &mut Vec<char>) {
        let closer = closers.last().copied();
        match character {
            '`' => {
                self.next_character();
            }
            _ if closer == Some(character) => {
                closers.pop();
            }
            '$' if self.eat("(") => closers.push(')'),
            _ if closer == Some('"') => {}
            // A here-string ends only at the start of a line.
            '@' if self.eat("'") => self.skip_past("\n'@"),
            '@' if self.eat("\"") => self.skip_past("\n\"@"),
            '\'' => self.skip_past("'"),
            '"' => closers.push('"'),
            '(' => closers.push(')'),
            '{' => closers.push('}'),
            ' ' | '\n' if self.rest.starts_with('#') => self.skip_line(),
            _ => {}
        }
    }

    /// Moves past `$name =` or `[type]$name +=` if it comes next, and says whether it did.
    fn eat_assignment(&mut self) -> bool {
        let is_in_name = |character: char| character.is_alphanumeric() || "$:_.[]".contains(character);
        let after_name = self.rest.trim_start_matches(is_in_name).trim_start_matches(' ');
        let value = after_name.strip_prefix('=').or_else(|| after_name.strip_prefix("+="));
        let Some(value) = value.filter(|_| self.rest.starts_with(['$', '['])) else { return false };
        self.rest = value;
        true
    }

    /// Moves past a keyword of a block if one comes next, and gives it.
    fn eat_keyword(&mut self) -> Option<&'static str> {
        let after = self.rest.trim_start_matches(|character: char| character.is_ascii_alphabetic());
        let name = &self.rest[..self.rest.len() - after.len()];
        let is_whole = after.starts_with([' ', '\r', '\n', '(', '{']) && self.position == Position::Start;
        let keyword =
            BLOCK_KEYWORDS.into_iter().find(|keyword| is_whole && keyword.eq_ignore_ascii_case(name))?;
        self.rest = after;
        Some(keyword)
    }

    /// Reads the start of a statement. An assignment, a keyword, `&` and `(` give no token.
    fn statement(&mut self) -> Option<Token<'a>> {
        if self.eat("(") || self.eat("$(") || self.eat("@(") || self.eat_assignment() {
            self.position = Position::Start;
            return None;
        }
        if self.eat("&") || self.eat(". ") {
            self.position = Position::AfterCall;
            return None;
        }
        if let Some(keyword) = self.eat_keyword() {
            self.position = if keyword == "switch" { Position::SwitchHead } else { Position::Expression };
            return None;
        }
        let is_called = self.position == Position::AfterCall;
        let word = self.word();
        let is_number = word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        if !is_called && (is_number || word.starts_with(['"', '\'', '$', '@', '[', '-', '!', ','])) {
            self.position = Position::Expression;
            return Some(Token::Value);
        }
        self.position = Position::Arguments;
        Some(Token::Word(word))
    }

    /// Reads an output redirection, such as `>> log`, `2>&1` or `*> $null`.
    fn redirect(&mut self) -> Token<'a> {
        let operator = Operator::starting(self.rest.as_bytes());
        self.advance(operator.length, self.position);
        self.skip_blanks();
        operator.leading_to(unquoted(self.word()))
    }

    /// Moves past `length` bytes, to a new position in the statement.
    fn advance(&mut self, length: usize, position: Position) {
        self.rest = &self.rest[length..];
        self.position = position;
    }

    /// Moves past an operator of `length` bytes that ends a statement.
    fn end(&mut self, length: usize) -> Option<Token<'a>> {
        self.advance(length, Position::Start);
        Some(Token::End)
    }

    /// Reads the next piece of the text, which is not empty, and gives its token if it has one.
    fn step(&mut self) -> Option<Token<'a>> {
        use Position::{AfterCall, AfterPipe, Arguments, Expression, Start, SwitchHead};
        match (self.rest.as_bytes(), self.position) {
            ([b'<', b'#', ..], _) => self.skip_past("#>"),
            ([b'#', ..], _) => self.skip_line(),
            ([b'\n', ..], AfterPipe | SwitchHead) => self.advance(1, self.position),
            ([b'>', ..] | [b'1'..=b'6' | b'*', b'>', ..], _) => return Some(self.redirect()),
            ([b'|', b'|', ..] | [b'&', b'&', ..], _) => return self.end(2),
            ([b'|', ..], _) => {
                self.advance(1, AfterPipe);
                return Some(Token::Pipe);
            }
            // The pipeline goes on: `(Get-Content a) -replace 'b' | Set-Content a`.
            ([b')', ..], _) => self.advance(1, Expression),
            ([b';' | b'\n' | b'}', ..], _)
            | ([b'{', ..], Start | AfterCall | Expression)
            | ([b'&', ..], Arguments | Expression | SwitchHead) => return self.end(1),
            (_, Start | AfterPipe | AfterCall) => return self.statement(),
            // The rest of the line goes to the program as it is.
            ([b'-', b'-', b'%', ..], Arguments) => self.skip_line(),
            (_, Arguments) => {
                let word = self.word();
                // A list goes on in the next line.
                if word.ends_with(',') {
                    self.rest = self.rest.trim_start();
                }
                return Some(Token::Word(word));
            }
            (_, Expression | SwitchHead) => {
                if self.word().starts_with('{') {
                    self.position = Expression;
                }
            }
        }
        None
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            self.skip_blanks();
            if self.rest.is_empty() {
                return None;
            }
            if let Some(token) = self.step() {
                return Some(token);
            }
        }
    }
}
