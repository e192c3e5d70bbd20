//! shunt's rule, for the replay and the live hook alike. They differ only in where a file's length comes from.

use weighbridge_record::{ReadShape, Reason, Record, Verdict, Word};
use weighbridge_shunt::command::shape_of_call;

/// Bounds on a file's newline count.
#[derive(Clone, Copy)]
pub struct Length {
    pub min: u64,
    pub max: u64,
}

impl Length {
    /// The test is on newlines, and strict.
    pub fn judge(self, threshold: u64) -> (Verdict, Reason) {
        if self.min > threshold {
            (Verdict::Block, Reason::LongFile)
        } else if self.max <= threshold {
            (Verdict::Pass, Reason::ShortFile)
        } else {
            (Verdict::Unknown, Reason::LengthNotShown)
        }
    }
}

/// The length of the file that the hooks would have counted, or why they would have counted none.
pub fn file_of(record: &Record) -> Result<Length, Reason> {
    if record.agent.as_deref().is_some_and(|agent| agent != "claude") {
        return Err(Reason::OtherAgent);
    }
    let tool =
        record.tool.as_deref().filter(|tool| matches!(*tool, "Read" | "Bash")).ok_or(Reason::OtherTool)?;
    let shape = match (record.read_shape.as_ref(), &record.family) {
        (None, None) => record.parsed_input().and_then(|input| shape_of_call(tool, &input)),
        (name, _) => name.and_then(Word::known),
    };
    match shape.ok_or(Reason::NotARead)? {
        ReadShape::WholeFile if record.file_missing == Some(true) => Err(Reason::NoFile),
        ReadShape::WholeFile => Ok(Length {
            min: record.file_lines.or(record.file_lines_min).unwrap_or(0),
            max: record.file_lines.or(record.file_lines_max).unwrap_or(u64::MAX),
        }),
        ReadShape::Bounded => Err(Reason::Bounded),
        ReadShape::Piped => Err(Reason::Piped),
        ReadShape::Redirected => Err(Reason::Redirected),
        ReadShape::NoFile => Err(Reason::NoFile),
    }
}
