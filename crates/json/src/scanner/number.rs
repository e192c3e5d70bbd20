//! The scanner's reading of numbers.

use super::{Error, Result, Scanner};

/// Above this, programs that hold numbers as doubles, such as jq, lose digits.
const MAX_COUNT: u64 = 1 << 53;

/// Any number that ends within this many bytes is below [`MAX_COUNT`].
const QUICK_BYTES: usize = 15;

impl Scanner<'_> {
    #[inline(always)]
    fn eat_if(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.text.as_bytes().get(self.at).is_some_and(|&byte| wanted(byte));
        if found {
            self.at += 1;
        }
        found
    }

    #[inline(always)]
    fn skip_digits(&mut self) -> Result<()> {
        if !self.eat_if(|byte| byte.is_ascii_digit()) {
            return Err(if self.at == self.text.len() { Error::Cut } else { Error::Syntax });
        }
        while self.eat_if(|byte| byte.is_ascii_digit()) {}
        Ok(())
    }

    #[inline(always)]
    pub(super) fn skip_number(&mut self) -> Result<()> {
        self.eat_if(|byte| byte == b'-');
        if !self.eat_if(|byte| byte == b'0') {
            self.skip_digits()?;
        }
        if self.eat_if(|byte| byte == b'.') {
            self.skip_digits()?;
        }
        if self.eat_if(|byte| matches!(byte, b'e' | b'E')) {
            self.eat_if(|byte| matches!(byte, b'+' | b'-'));
            self.skip_digits()?;
        }
        Ok(())
    }

    /// A whole number that is not negative, however it is spelled (`1.0`, `1e3`), up to 2^53.
    #[inline]
    pub fn count(&mut self) -> Result<Option<u64>> {
        // Nearly every count is plain digits that end an object's member.
        let rest = &self.text.as_bytes()[self.at..];
        let mut count = 0;
        for (length, &byte) in rest.iter().enumerate().take(QUICK_BYTES) {
            let follows_leading_zero = length > 0 && count == 0;
            match byte {
                b'0'..=b'9' if !follows_leading_zero => count = count * 10 + u64::from(byte - b'0'),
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
        let count = whole_number(self.raw()?);
        Ok(count.filter(|&count| count <= MAX_COUNT))
    }
}

fn whole_number(json: &str) -> Option<u64> {
    if let Ok(exact) = json.parse() {
        return Some(exact);
    }
    let number: f64 = json.parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(json: &str) -> Option<u64> {
        Scanner::new(&format!("{json},")).count().unwrap()
    }

    #[test]
    fn a_count_may_be_spelled_in_any_way() {
        assert_eq!(["1000", " 1000 ", "1000.0", "1E3"].map(count), [Some(1000); 4]);
        assert_eq!(count("9007199254740992"), Some(MAX_COUNT));
    }

    #[test]
    fn other_values_are_no_count() {
        assert_eq!(["-1", "1.5", "9007199254740993", "\"1\"", "null"].map(count), [None; 5]);
    }
}
