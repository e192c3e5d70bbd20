//! Splits a shell command into words and operators, in linear time and with no recursion.
//! It never fails: whatever it is given, it finds the most likely words.

use std::borrow::Cow;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// As written, with its quotes and substitutions.
    Word(&'a str),
    Pipe,
    /// `;`, `&&`, `||`, `&`, a newline or a parenthesis.
    End,
    /// The `)` after the patterns of a `case` arm.
    Pattern,
    /// An output redirection.
    Redirect {
        stdout_to_file: bool,
    },
}

/// What encloses the current position inside a word.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    DoubleQuotes,
    Commands,
    Arithmetic,
    Braces,
    Backticks,
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// The delimiters of here-documents that start at the next newline, and whether tabs may precede them.
    documents: Vec<(Cow<'a, str>, bool)>,
    subshells: usize,
}

/// A word without its quotes and backslashes.
pub fn unquoted(word: &str) -> Cow<'_, str> {
    if !word.bytes().any(|byte| matches!(byte, b'"' | b'\'' | b'\\')) {
        return word.into();
    }
    let (mut out, mut quote, mut chars) = (String::with_capacity(word.len()), None, word.chars().peekable());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, '\\') => out.extend(chars.next()),
            (Some('"'), '\\') => out.push(chars.next_if(|next| "\"\\$`".contains(*next)).unwrap_or(c)),
            _ => out.push(c),
        }
    }
    out.into()
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'|' | b'&' | b';' | b'(' | b')' | b'<' | b'>')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Lexer { text, at: 0, documents: Vec::new(), subshells: 0 }
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix.as_bytes());
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn skip_to(&mut self, byte: u8) {
        self.at += memchr::memchr(byte, self.rest()).unwrap_or(self.rest().len());
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\r") || self.eat("\\\n") {}
    }

    /// Just after `<<`.
    fn note_document(&mut self) {
        let indented = self.eat("-");
        self.skip_blanks();
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| !ends_word(byte)).count();
        self.documents.extend(self.text.get(start..self.at).map(|word| (unquoted(word), indented)));
    }

    /// Just after a newline.
    fn skip_documents(&mut self) {
        for (delimiter, indented) in std::mem::take(&mut self.documents) {
            while !self.rest().is_empty() {
                let start = self.at;
                self.skip_to(b'\n');
                let line = &self.text.as_bytes()[start..self.at];
                self.at += 1;
                let tabs = line.iter().take_while(|&&byte| indented && byte == b'\t').count();
                if line[tabs..].trim_ascii_end() == delimiter.as_bytes() {
                    break;
                }
            }
        }
    }

    fn word(&mut self) -> &'a str {
        let (start, mut stack) = (self.at, Vec::new());
        while let Some(&byte) = self.rest().first() {
            if byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'.' | b'-' | b'_') {
                self.at += 1;
                continue;
            }
            let within = stack.last().copied();
            // `list=(a b)` and `<(command)` are one word each.
            let opens_part = byte == b'(' && matches!(self.text.as_bytes()[start..self.at], [.., b'='] | []);
            if within.is_none() && ends_word(byte) && !opens_part {
                break;
            }
            self.at += 1;
            let is_code = matches!(within, None | Some(Within::Commands));
            match (byte, within) {
                (b'\\', _) => self.at += 1,
                (b'"', Some(Within::DoubleQuotes))
                | (b'`', Some(Within::Backticks))
                | (b'}', Some(Within::Braces))
                | (b')', Some(Within::Commands | Within::Arithmetic)) => drop(stack.pop()),
                (b'"', _) => stack.push(Within::DoubleQuotes),
                (b'`', _) => stack.push(Within::Backticks),
                (b'$', _) if self.eat("((") => stack.extend([Within::Arithmetic; 2]),
                (b'$', _) if self.eat("(") => stack.push(Within::Commands),
                (b'$', _) if self.eat("{") => stack.push(Within::Braces),
                (b'(', Some(Within::Arithmetic)) => stack.push(Within::Arithmetic),
                (b'(', _) if is_code => stack.push(Within::Commands),
                (b'\'', _) if is_code => {
                    self.skip_to(b'\'');
                    self.at += 1;
                }
                (b'<', _) if is_code && !self.eat("<<") && self.eat("<") => self.note_document(),
                (b'\n', _) if is_code => self.skip_documents(),
                _ => {}
            }
        }
        self.at = self.text.ceil_char_boundary(self.at);
        self.text.get(start..self.at).unwrap_or_default()
    }

    /// Just after `>`, or `&>`.
    fn redirect(&mut self, from_stdout: bool) -> Token<'a> {
        let _ = self.eat(">") || self.eat("|");
        let to_descriptor = self.eat("&") || self.rest().starts_with(b"(");
        self.skip_blanks();
        let is_shown = matches!(self.word(), "/dev/stdout" | "/dev/stderr");
        Token::Redirect { stdout_to_file: from_stdout && !to_descriptor && !is_shown }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            self.skip_blanks();
            let (length, token) = match self.rest() {
                [] => return None,
                [b'#', ..] => {
                    self.skip_to(b'\n');
                    continue;
                }
                [b'\n', ..] => {
                    self.at += 1;
                    self.skip_documents();
                    (0, Token::End)
                }
                &[descriptor @ (b'0'..=b'9' | b'&'), b'>', ..] => {
                    self.at += 2;
                    (0, self.redirect(matches!(descriptor, b'1' | b'&')))
                }
                [b'>', ..] => {
                    self.at += 1;
                    (0, self.redirect(true))
                }
                [b'<', ..] => {
                    if !self.eat("<<<") && self.eat("<<") {
                        self.note_document();
                    } else {
                        self.eat("<");
                        self.skip_blanks();
                        self.word();
                    }
                    continue;
                }
                [b'|', b'|', ..] | [b'&', b'&', ..] => (2, Token::End),
                [b'|', b'&', ..] => (2, Token::Pipe),
                [b'|', ..] => (1, Token::Pipe),
                [b'&' | b';', ..] => (1, Token::End),
                [b')', ..] if self.subshells == 0 => (1, Token::Pattern),
                &[parenthesis @ (b'(' | b')'), ..] => {
                    self.subshells =
                        if parenthesis == b'(' { self.subshells + 1 } else { self.subshells - 1 };
                    (1, Token::End)
                }
                _ => (0, Token::Word(self.word())),
            };
            self.at += length;
            return Some(token);
        }
    }
}

#[cfg(test)]
mod tests;
