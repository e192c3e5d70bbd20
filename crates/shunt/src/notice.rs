//! The notice with which a hook denies a read.

/// What a denial says about the file's length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Denial {
    /// The file has exactly this many newlines.
    Exactly(u32),
    /// The file has more newlines than this. The hook stopped counting.
    Over(u32),
}

impl Denial {
    /// Reads a denial from the start of a failed call's result.
    pub fn read(text: &str) -> Option<Denial> {
        let (before, _) = text.split_once(" lines (threshold: ").filter(|_| text.contains("File is "))?;
        let digits_start = before.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let lines = before[digits_start..].parse().ok()?;
        Some(if before.contains("File is over") { Denial::Over(lines) } else { Denial::Exactly(lines) })
    }
}
