//! What ties pi's files together. A copy of an entry may have another id, but it keeps its times.

use bstr::ByteSlice;

use crate::source::{TIMESTAMP, first_time};
use crate::ties::{Ties, word_after_name};

/// Adds the time of each entry, which is text, and of each message, which is a number.
pub fn find_ties(lines: &[u8], ties: &mut Ties) {
    for at in lines.find_iter(TIMESTAMP) {
        let number = word_after_name(&lines[at + TIMESTAMP.len()..]).parse().ok();
        if let Some(time) = number.or_else(|| first_time(&lines[at..])) {
            ties.add_time(time);
        }
    }
}
