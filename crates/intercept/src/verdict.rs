//! shunt's rule, for the replay and the live hook alike. They differ only in where a file's length comes from.

use weighbridge_record::whole_read::Shape;
use weighbridge_record::{Record, scenario};

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Block,
    Pass,
    Unknown,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Block => "block",
            Verdict::Pass => "pass",
            Verdict::Unknown => "unknown",
        }
    }
}

/// Bounds on a file's newline count.
#[derive(Clone, Copy)]
pub struct Length {
    pub min: u64,
    pub max: u64,
}

impl Length {
    /// The test is on newlines, and strict.
    pub fn judge(self, threshold: u64) -> (Verdict, &'static str) {
        if self.min > threshold {
            (Verdict::Block, "long-file")
        } else if self.max <= threshold {
            (Verdict::Pass, "short-file")
        } else {
            (Verdict::Unknown, "length-not-shown")
        }
    }
}

/// The length of the file that the hooks would have counted, or why they would have counted none.
pub fn file_of(record: &Record) -> Result<Length, &'static str> {
    if record.agent.as_deref().is_some_and(|agent| agent != "claude") {
        return Err(scenario::OTHER_AGENT);
    }
    let tool = record.tool.as_deref().filter(|tool| matches!(*tool, "Read" | "Bash")).ok_or("other-tool")?;
    let shape = match (record.read_shape.as_deref(), &record.family) {
        (None, None) => record.parsed_input().and_then(|input| Shape::of(tool, &input)),
        (name, _) => name.and_then(Shape::named),
    };
    match shape.ok_or("not-a-read")? {
        Shape::WholeFile if record.file_missing == Some(true) => Err(Shape::NoFile.name()),
        Shape::WholeFile => Ok(Length {
            min: record.file_lines.or(record.file_lines_min).unwrap_or(0),
            max: record.file_lines.or(record.file_lines_max).unwrap_or(u64::MAX),
        }),
        other => Err(other.name()),
    }
}
