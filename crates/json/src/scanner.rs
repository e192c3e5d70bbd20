//! A walk over one line's structure.

mod number;

use crate::Str;
use crate::index::{Condition, Index};

/// The deepest nesting that is read, which bounds the stack. Real lines nest about 15 deep.
pub const MAX_DEPTH: u32 = 1000;

/// Why a text is not JSON.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    /// The text ends inside a value.
    Cut,
    /// A byte is not allowed where it stands.
    Syntax,
    /// Arrays and objects nest deeper than [`MAX_DEPTH`].
    TooDeep,
    /// More parts were read than [`Scanner::limit_parts`] allows.
    TooMany,
}

/// The result of reading a value.
pub type Result<T> = std::result::Result<T, Error>;

/// A cursor in one line of JSON.
///
/// Each reading method consumes exactly one value. A value of another type than the one asked for is
/// skipped, because every field of a transcript is optional and its format drifts.
///
/// ```
/// let mut scanner = weighbridge_json::Scanner::new(r#"{"type":"user","extra":[1,{}],"tokens":"many"}"#);
/// let mut kind = "";
/// let mut tokens = Some(0);
/// scanner.object(|scanner, key| {
///     match key {
///         "type" => kind = scanner.name()?,
///         "tokens" => tokens = scanner.count()?,
///         _ => scanner.skip()?,
///     }
///     Ok(())
/// })?;
/// assert_eq!(kind, "user");
/// assert_eq!(tokens, None);
/// # Ok::<(), weighbridge_json::Error>(())
/// ```
pub struct Scanner<'a> {
    text: &'a str,
    index: Index<'a>,
    /// The next byte to read.
    at: usize,
    parts_left: usize,
    /// How many arrays and objects are open.
    depth: u32,
    /// The deepest nesting passed since this was last reset.
    pub deepest: u32,
    /// Whether white space was passed since this was last reset.
    pub spaced: bool,
}

impl<'a> Scanner<'a> {
    /// Starts at the first byte. Strings are taken on trust: open outside text with [`crate::read_line`].
    pub fn new(text: &'a str) -> Self {
        Scanner::with_index(text, Index::new(text.as_bytes()))
    }

    #[inline]
    pub(crate) fn with_index(text: &'a str, index: Index<'a>) -> Self {
        Scanner { text, index, at: 0, parts_left: usize::MAX, depth: 0, deepest: 0, spaced: false }
    }

    pub(crate) fn condition(&self) -> Condition {
        self.index.condition
    }

    /// The whole text that is being read.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The offset in [`Scanner::text`] of the next byte to read.
    pub fn position(&self) -> usize {
        self.at
    }

    /// Starts afresh at byte `at`.
    pub fn restart(&mut self, at: usize) {
        self.at = at;
        self.depth = 0;
    }

    /// Goes on from byte `at`. The caller has itself checked the whole values and members that come before it.
    #[inline]
    pub fn resume_at(&mut self, at: usize) {
        self.at = at;
    }

    /// The first byte of the next token. Only white space is consumed.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\t' | b'\n' | b'\r') => {
                    self.at += 1;
                    self.spaced = true;
                }
                Some(&byte) => return Ok(byte),
                None => return Err(Error::Cut),
            }
        }
    }

    /// Consumes `byte` if it is the next token. Most lines have no white space, so that is tried first.
    #[inline(always)]
    fn eat(&mut self, byte: u8) -> Result<bool> {
        let found = self.text.as_bytes().get(self.at) == Some(&byte) || self.peek()? == byte;
        if found {
            self.at += 1;
        }
        Ok(found)
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte)? { Ok(()) } else { Err(Error::Syntax) }
    }

    /// Moves from just inside a string to just after it, and returns the string's contents.
    #[inline(always)]
    fn close_string(&mut self) -> Result<&'a str> {
        let start = self.at;
        let Some(end) = self.index.next_quote(start) else {
            self.at = self.text.len();
            return Err(Error::Cut);
        };
        self.at = end + 1;
        Ok(self.text.get(start..end).unwrap_or_default())
    }

    /// From an opening bracket, reads items with commas between them, through the bracket `close`.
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
            let key = scanner.close_string()?;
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
        self.object(|scanner, name| {
            if name != key {
                return scanner.skip();
            }
            found = read(scanner)?;
            Ok(())
        })?;
        Ok(found)
    }

    /// Calls `element` before each element. It must consume the element.
    #[inline(always)]
    pub fn array(&mut self, mut element: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.peek()? != b'[' {
            return self.skip();
        }
        self.list(b']', |scanner| {
            scanner.count_part()?;
            element(scanner)
        })
    }

    /// Allows only this many more parts, which bounds what a caller can build from the text. A part is an
    /// element that [`Scanner::array`] visits, or whatever the caller counts. What is skipped is not counted.
    pub fn limit_parts(&mut self, limit: usize) {
        self.parts_left = limit;
    }

    /// Counts one part against the limit.
    #[inline]
    pub fn count_part(&mut self) -> Result<()> {
        self.parts_left = self.parts_left.checked_sub(1).ok_or(Error::TooMany)?;
        Ok(())
    }

    /// Passes over any value, and checks its syntax.
    #[inline(always)]
    pub fn skip(&mut self) -> Result<()> {
        if self.eat(b'"')? { self.close_string().map(drop) } else { self.skip_other() }
    }

    /// Apart from [`Scanner::skip`], so that the common case of a string is inlined and the recursion is not.
    fn skip_other(&mut self) -> Result<()> {
        match self.peek()? {
            b'{' => self.object(|scanner, _| scanner.skip()),
            b'[' => self.list(b']', Self::skip),
            b't' => self.keyword(b"true"),
            b'f' => self.keyword(b"false"),
            b'n' => self.keyword(b"null"),
            _ => self.skip_number(),
        }
    }

    #[inline(always)]
    fn keyword<const N: usize>(&mut self, word: &[u8; N]) -> Result<()> {
        let rest = &self.text.as_bytes()[self.at..];
        if rest.first_chunk() != Some(word) {
            return Err(if word.starts_with(rest) { Error::Cut } else { Error::Syntax });
        }
        self.at += N;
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

    /// The value, if it is a string.
    #[inline(always)]
    pub fn string(&mut self) -> Result<Option<Str<'a>>> {
        if !self.eat(b'"')? {
            return self.skip_other().map(|()| None);
        }
        let start = self.at - 1;
        self.close_string()?;
        Ok(Some(Str(&self.text[start..self.at])))
    }

    /// A string that is an identifier or a keyword, so that its escapes do not matter; else "".
    #[inline(always)]
    pub fn name(&mut self) -> Result<&'a str> {
        if self.eat(b'"')? { self.close_string() } else { self.skip_other().map(|()| "") }
    }

    /// Whether the value is `true`.
    #[inline]
    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.boolean()? == Some(true))
    }

    /// The value, if it is `true` or `false`.
    #[inline(always)]
    pub fn boolean(&mut self) -> Result<Option<bool>> {
        match self.peek()? {
            b't' => self.keyword(b"true").map(|()| Some(true)),
            b'f' => self.keyword(b"false").map(|()| Some(false)),
            _ => self.skip().map(|()| None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_stops_early_is_cut_and_not_wrong() {
        let whole = r#"{"a":[true,-1.5e3,"x\"y"],"b":null}"#;
        for length in 0..whole.len() {
            assert_eq!(Scanner::new(&whole[..length]).skip(), Err(Error::Cut), "{length}");
        }
        assert_eq!(Scanner::new(whole).skip(), Ok(()));
        assert_eq!(Scanner::new("[1,]").skip(), Err(Error::Syntax));
    }

    #[test]
    fn nesting_past_the_limit_is_refused() {
        let text = "[".repeat(MAX_DEPTH as usize + 1);
        assert_eq!(Scanner::new(&text).skip(), Err(Error::TooDeep));
    }
}
