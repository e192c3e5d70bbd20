//! The first and last requests of a transcript, from a fixed amount of it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use bstr::ByteSlice;
use serde::Deserialize;

use crate::event::PromptUsage;

/// How much is read at each end. In the reference transcripts, the first request is within 140 kB of the start.
const END_BYTES: u64 = 256 << 10;

/// The main thread's requests at the two ends. Each is `None` if its end does not show one.
#[derive(Default)]
pub struct Ends {
    pub first: Option<LoggedRequest>,
    pub last: Option<LoggedRequest>,
}

/// The `message` of a response's line.
#[derive(Deserialize)]
pub struct LoggedRequest {
    pub model: String,
    pub usage: PromptUsage,
}

#[derive(Deserialize)]
struct Line {
    message: LoggedRequest,
    #[serde(default, rename = "isSidechain")]
    is_subagents: bool,
}

impl Ends {
    /// Reads both ends of the transcript at `path`.
    pub fn read(path: &Path) -> io::Result<Ends> {
        let metadata = path.metadata()?;
        // Opening a named pipe would wait for a writer.
        if !metadata.is_file() {
            return Ok(Ends::default());
        }
        let mut file = File::open(path)?;
        let first = piece(&mut file, 0)?.lines().find_map(request_in);
        let tail_start = metadata.len().saturating_sub(END_BYTES);
        let last = piece(&mut file, tail_start)?.lines().rev().find_map(request_in);
        Ok(Ends { first, last })
    }
}

fn piece(file: &mut File, start: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(END_BYTES as usize);
    file.seek(SeekFrom::Start(start))?;
    file.take(END_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A line that the piece cuts does not parse, and the client's own replies have no tokens. Neither is a request.
fn request_in(line: &[u8]) -> Option<LoggedRequest> {
    line.find(r#""usage""#)?;
    let line: Line = serde_json::from_slice(line).ok()?;
    (!line.is_subagents && line.message.usage.tokens() > 0).then_some(line.message)
}
