//! A walk over one line's structure.

use crate::Str;
use crate::index::{Condition, Index};

/// Real lines nest about 15 deep.
pub const MAX_DEPTH: u32 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    /// The text ends inside a value.
    Cut,
    Syntax,
    TooDeep,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Each reading method consumes exactly one value. A value of another type than the one asked for is
/// skipped, because every field of a transcript is optional and its format drifts.
pub struct Scanner<'a> {
    text: &'a str,
    index: Index,
    at: usize,
    depth: u32,
    /// The deepest nesting passed since this was last reset.
    pub deepest: u32,
    /// Whether white space was passed since this was last reset.
    pub spaced: bool,
}

impl<'a> Scanner<'a> {
    /// Strings are taken on trust here: open text from outside with [`crate::read_line`].
    pub fn new(text: &'a str) -> Self {
        Scanner { text, index: Index::new(text.as_bytes()), at: 0, depth: 0, deepest: 0, spaced: false }
    }

    pub(crate) fn condition(&self) -> Condition {
        self.index.condition
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn position(&self) -> usize {
        self.at
    }

    /// Starts afresh at byte `at`.
    pub fn restart(&mut self, at: usize) {
        (self.at, self.depth) = (at, 0);
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\t' | b'\n' | b'\r') => (self.at, self.spaced) = (self.at + 1, true),
                Some(&byte) => return Ok(byte),
                None => return Err(Error::Cut),
            }
        }
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> Result<bool> {
        let found = self.text.as_bytes().get(self.at) == Some(&byte) || self.peek()? == byte;
        if found {
            self.at += 1;
        }
        Ok(found)
    }

    /// Passes over `,"key":` if exactly that comes next, inside an object.
    #[inline(always)]
    pub fn eat_key(&mut self, comma_key_colon: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(comma_key_colon.as_bytes());
        if found {
            self.at += comma_key_colon.len();
        }
        found
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte)? { Ok(()) } else { Err(Error::Syntax) }
    }

    /// Moves from just inside a string to just after it.
    #[inline(always)]
    fn close_string(&mut self) -> Result<()> {
        let mut word = self.at / 64;
        let mut bits = self.index.quotes.get(word).ok_or(Error::Cut)? & (u64::MAX << (self.at % 64));
        while bits == 0 {
            word += 1;
            let Some(&next) = self.index.quotes.get(word) else {
                self.at = self.text.len();
                return Err(Error::Cut);
            };
            bits = next;
        }
        self.at = word * 64 + bits.trailing_zeros() as usize + 1;
        Ok(())
    }

    #[inline(always)]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.at += 1;
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        if self.depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        if !self.eat(close)? {
            loop {
                item(self)?;
                if !self.eat(b',')? {
                    self.expect(close)?;
                    break;
                }
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Calls `member` with each key, still escaped. It must consume the key's value.
    #[inline(always)]
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &'a str) -> Result<()>) -> Result<()> {
        if self.peek()? != b'{' {
            return self.skip();
        }
        self.list(b'}', |scanner| {
            scanner.expect(b'"')?;
            let start = scanner.at;
            scanner.close_string()?;
            let key = scanner.text.get(start..scanner.at - 1).unwrap_or_default();
            scanner.expect(b':')?;
            member(scanner, key)
        })
    }

    /// Reads the value of `key` in an object, and skips the rest.
    pub fn field<T>(
        &mut self,
        key: &str,
        read: impl Fn(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut found = None;
        self.object(
            |scanner, name| {
                if name == key { read(scanner).map(|value| found = value) } else { scanner.skip() }
            },
        )?;
        Ok(found)
    }

    /// Calls `element` before each element. It must consume the element.
    #[inline(always)]
    pub fn array(&mut self, element: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.peek()? == b'[' { self.list(b']', element) } else { self.skip() }
    }

    #[inline(always)]
    pub fn skip(&mut self) -> Result<()> {
        if self.eat(b'"')? { self.close_string() } else { self.skip_other() }
    }

    fn skip_other(&mut self) -> Result<()> {
        match self.peek()? {
            b'{' => self.object(|scanner, _| scanner.skip()),
            b'[' => self.array(Self::skip),
            b't' => self.word(b"true"),
            b'f' => self.word(b"false"),
            b'n' => self.word(b"null"),
            _ => self.skip_number(),
        }
    }

    #[inline(always)]
    fn word<const N: usize>(&mut self, word: &[u8; N]) -> Result<()> {
        let rest = &self.text.as_bytes()[self.at..];
        if rest.first_chunk() != Some(word) {
            return Err(if word.starts_with(rest) { Error::Cut } else { Error::Syntax });
        }
        self.at += N;
        Ok(())
    }

    #[inline(always)]
    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.text.as_bytes().get(self.at).is_some_and(|&byte| wanted(byte));
        if found {
            self.at += 1;
        }
        found
    }

    #[inline(always)]
    fn digits(&mut self) -> Result<()> {
        if !self.take(|byte| byte.is_ascii_digit()) {
            return Err(if self.at == self.text.len() { Error::Cut } else { Error::Syntax });
        }
        while self.take(|byte| byte.is_ascii_digit()) {}
        Ok(())
    }

    #[inline(always)]
    fn skip_number(&mut self) -> Result<()> {
        self.take(|byte| byte == b'-');
        if !self.take(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.take(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.take(|byte| byte | 0x20 == b'e') {
            self.take(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        Ok(())
    }

    /// Any value, as it is written.
    #[inline(always)]
    pub fn raw(&mut self) -> Result<&'a str> {
        self.peek()?;
        let start = self.at;
        self.skip()?;
        Ok(&self.text[start..self.at])
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<Option<Str<'a>>> {
        self.raw().map(Str::of)
    }

    /// A string that is an identifier or a keyword, so that its escapes do not matter; else "".
    #[inline(always)]
    pub fn name(&mut self) -> Result<&'a str> {
        Ok(self.string()?.map_or("", Str::escaped))
    }

    /// Whether the value is `true`.
    #[inline]
    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.boolean()? == Some(true))
    }

    #[inline(always)]
    pub fn boolean(&mut self) -> Result<Option<bool>> {
        match self.peek()? {
            b't' => self.word(b"true").map(|()| Some(true)),
            b'f' => self.word(b"false").map(|()| Some(false)),
            _ => self.skip().map(|()| None),
        }
    }

    /// A whole number that is not negative, however it is spelled (`1.0`, `1e3`), up to 2^53.
    #[inline]
    pub fn count(&mut self) -> Result<Option<u64>> {
        let rest = &self.text.as_bytes()[self.at..];
        let mut count = 0;
        for (length, &byte) in rest.iter().enumerate().take(15) {
            match byte {
                b'0'..=b'9' if length == 0 || count > 0 => count = count * 10 + u64::from(byte - b'0'),
                b',' | b'}' if length > 0 => {
                    self.at += length;
                    return Ok(Some(count));
                }
                _ => break,
            }
        }
        self.count_however_spelled()
    }

    #[cold]
    fn count_however_spelled(&mut self) -> Result<Option<u64>> {
        let raw = self.raw()?;
        let spelled = || raw.parse().ok().filter(|n: &f64| *n >= 0.0 && n.fract() == 0.0).map(|n| n as u64);
        Ok(raw.parse().ok().or_else(spelled).filter(|&count| count <= 1 << 53))
    }
}
