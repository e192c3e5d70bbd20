//! What must be known about an agent to read its transcripts.

use std::any::Any;
use std::path::{Path, PathBuf};

use weighbridge_json::{Result, Scanner};

use crate::content::Bodies;
use crate::sink::Events;
use crate::source::{Head, Source};
use crate::sqlite::Tables;

/// The most records, content blocks and other listed things that are read from one line or document. Each
/// takes some hundreds of bytes, however short it is. Lists that no reader looks into do not count.
pub const MAX_PARTS: usize = 500_000;

/// One parsed line, of a type that only its agent's folder knows.
pub type Line = Box<dyn Any + Send>;

/// What an agent makes of a JSON object.
pub enum Parsed {
    /// It is not of this agent's format.
    Foreign,
    /// It is of this agent's format, and of no consequence.
    Idle,
    /// A line for the agent's reader.
    Line(Line),
    /// A line without the envelope that tells it from an object nested in another line. It counts only
    /// where it stands whole, and not when it is found in the middle of a damaged line.
    Bare(Line),
}

/// A coding agent whose transcripts can be read. Its methods run on any thread, and keep no state.
pub trait Agent: Sync {
    /// Its name in `--agent` and in records, such as `claude`.
    fn name(&self) -> &'static str;

    /// Its name in messages, such as `Claude Code`.
    fn title(&self) -> &'static str {
        weighbridge_record::Agent::named(self.name()).profile().title
    }

    /// Whether it speaks Anthropic's API, whatever a gateway calls the model.
    fn always_speaks_anthropic(&self) -> bool {
        false
    }

    /// Whether it may log the request that wrote a compaction's summary as an ordinary response.
    fn logs_compaction_as_response(&self) -> bool {
        false
    }

    /// Where it keeps its transcripts for a user with this home folder: folders, or single files.
    fn default_folders(&self, home: &Path) -> Vec<PathBuf>;

    /// Whether it gives transcripts names such as this. A compressor's ending has been taken off.
    fn is_transcript_name(&self, name: &str) -> bool {
        name.ends_with(".jsonl")
    }

    /// Whether a file or folder with this name lies among its transcripts and must not be read as one.
    fn is_passed_over(&self, _name: &str) -> bool {
        false
    }

    /// How to read its database, if it keeps its sessions in one.
    fn tables(&self) -> Option<&'static dyn Tables> {
        None
    }

    /// Whether it gives every transcript this name, so that only their folders tell them apart.
    fn is_shared_name(&self, _name: &str) -> bool {
        false
    }

    /// If the file that begins with `start` looks like one of its own, what that tells about the file. It
    /// may also fill in the parts of `source` that come from the file's name.
    fn describe(&self, start: &[u8], source: &mut Source) -> Option<Head>;

    /// Whether an object that begins with these bytes is probably its own. It is then asked first.
    fn is_likely(&self, _opening: &[u8]) -> bool {
        false
    }

    /// Reads the object at the scanner's position.
    fn parse(&self, scanner: &mut Scanner, bodies: Bodies) -> Result<Parsed>;

    /// What is whole of a damaged object, for a format in which one object holds many messages.
    fn parse_torn(&self, _scanner: &mut Scanner, _bodies: Bodies) -> Option<Line> {
        None
    }

    /// A reader for one run.
    fn reader(&self) -> Box<dyn Reader>;
}

/// Turns an agent's lines into events. It gets every source of a run, one after the other and each in order.
pub trait Reader: Send {
    /// Takes the next line of `source`, which its own agent parsed.
    fn read(&mut self, line: Line, source: &Source, events: &mut Events);

    /// `source` has ended. The reader sends what it held back, and closes its windows.
    fn finish(&mut self, source: &Source, events: &mut Events);
}

/// The path in an environment variable, if it is set and not empty.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Visits the elements of a list that was set aside while its line was read, up to [`MAX_PARTS`].
pub fn read_list<'a>(json: &'a str, element: impl FnMut(&mut Scanner<'a>) -> Result<()>) -> Result<()> {
    let mut scanner = Scanner::new(json);
    scanner.limit_parts(MAX_PARTS);
    scanner.array(element)
}

/// Reads a token count, which may be quoted. Anything beyond 32 bits is damage, and counts as none.
pub fn read_tokens(scanner: &mut Scanner) -> Result<u64> {
    Ok(read_count(scanner)?.filter(|&count| count <= u32::MAX.into()).unwrap_or(0))
}

/// Reads a whole number, which some gateways put in quotation marks.
pub fn read_count(scanner: &mut Scanner) -> Result<Option<u64>> {
    if scanner.peek()? == b'"' { Ok(scanner.name()?.parse().ok()) } else { scanner.count() }
}

/// Reads a string, decoded. A value of another type gives an empty one.
pub fn read_string(scanner: &mut Scanner) -> Result<String> {
    Ok(scanner.string()?.map(|text| text.text().into_owned()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_count_is_a_count() {
        for (json, tokens) in [("12 ", 12), (r#""12""#, 12), (r#""n/a""#, 0)] {
            assert_eq!(read_tokens(&mut Scanner::new(json)).ok(), Some(tokens), "{json}");
        }
    }
}
