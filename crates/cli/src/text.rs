//! Keeps transcript text from acting on whatever shows it.

use std::borrow::Cow;

/// Whether `c` is a control character, a line separator or a mark that reorders text.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with unsafe characters spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    // With no early exit, the compiler checks many bytes at once.
    let is_plain_ascii = text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if is_plain_ascii || !text.contains(is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
}

/// A count with its noun: `1 line`, `2 lines`.
pub fn plural(count: u64, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", grouped(count))
}

/// A number with its thousands set apart: `1,234,567`.
pub fn grouped(number: u64) -> String {
    let mut text = String::new();
    push_grouped(&mut text, number);
    text
}

/// Appends what [`grouped`] gives.
pub fn push_grouped(text: &mut String, number: u64) {
    if number >= 1000 {
        push_grouped(text, number / 1000);
        text.push(',');
    }
    for place in [100, 10, 1] {
        if number >= place || place == 1 {
            text.push(char::from(b'0' + (number / place % 10) as u8));
        }
    }
}

/// The one of `known` that `word` is most likely a slip for, if any is: `session` for `sesion` or `Sessions`.
pub fn closest<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let word = word.to_lowercase();
    let most_slips = word.chars().count().saturating_sub(1).div_ceil(5).min(2);
    let slips = |name: &&str| strsim::osa_distance(&word, name);
    known.into_iter().min_by_key(slips).filter(|name| slips(name) <= most_slips)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_gets_a_suggestion_and_another_word_does_not() {
        let meant = |word| closest(word, ["session", "day", "model"]);
        assert_eq!(["sesion", "Sessions", "dya"].map(meant), [Some("session"), Some("session"), Some("day")]);
        assert_eq!(["team", "mission-x", "-"].map(meant), [None; 3]);
    }

    #[test]
    fn escapes_and_reordering_marks_are_spelled_out_and_other_text_is_kept() {
        assert_eq!(printable("é\n\x1b[2J\u{202e}'\\"), r"é\n\u{1b}[2J\u{202e}'\");
    }

    #[test]
    fn commas_come_only_between_groups_of_three() {
        assert_eq!(
            [0, 999, 1000, 100_000, 1_234_567].map(grouped),
            ["0", "999", "1,000", "100,000", "1,234,567"]
        );
    }

    #[test]
    fn only_one_is_singular() {
        assert_eq!([0, 1, 1000].map(|count| plural(count, "line")), ["0 lines", "1 line", "1,000 lines"]);
    }
}
