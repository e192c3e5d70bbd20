//! Bytes in: files or stdin, compressed or not, as UTF-8.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use encoding_rs_io::DecodeReaderBytesBuilder;
use same_file::Handle;

pub use crate::chunks::{Chunk, Chunks, skip_blank_lines};
pub use crate::compression::bare_name;
use crate::compression::decompress;
use crate::lock;

const UTF8_BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Every path given to [`open`]. It is kept here so that no kind of input can be left out of [`was_read`].
static OPENED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// An open input of any sort, which can be handed to another thread.
pub type Reader = Box<dyn Read + Send>;

/// Whether `path` is `-`, which stands for stdin.
pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What a message calls the input at `path`.
pub fn display_name(path: &Path) -> String {
    if is_stdin(path) { "stdin".into() } else { path.display().to_string() }
}

/// Opens a file, or stdin for `-`, as UTF-8 bytes. See [`decode`] for what is undone on the way.
pub fn open(path: &Path) -> io::Result<Reader> {
    lock(&OPENED).insert(path.into());
    if !is_stdin(path) {
        return decode(File::open(path)?);
    }
    #[cfg(target_os = "linux")]
    widen_pipe(io::stdin());
    decode(io::stdin())
}

/// A pipe holds 64 KiB by default, which makes the programs at its ends take turns instead of overlapping.
/// Anything but a pipe stays as it is.
#[cfg(target_os = "linux")]
pub(crate) fn widen_pipe(end: impl std::os::fd::AsFd) {
    let _ = rustix::pipe::fcntl_setpipe_size(end, 1 << 20);
}

/// Whether `path` is a regular file that this process has opened as input, under any name or as stdin.
pub(crate) fn was_read(path: &Path) -> bool {
    // To open a named pipe again would wait for a writer.
    let identify = |path: &Path| if path.is_file() { Handle::from_path(path).ok() } else { None };
    let Some(file) = identify(path) else { return false };
    let opened = lock(&OPENED);
    opened
        .iter()
        .filter_map(|input| if is_stdin(input) { Handle::stdin().ok() } else { identify(input) })
        .any(|input| input == file)
}

/// Undoes gzip or zstd, and any encoding that a byte order mark declares.
///
/// Bytes that are not valid UTF-8 pass through, for the reader of each line to mend or refuse.
pub fn decode(raw: impl Read + Send + 'static) -> io::Result<Reader> {
    let bytes = decompress(raw)?;
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}

/// Whether a file that starts with `first_bytes` holds JSON lines that [`open`] would leave as they are.
///
/// Such a file can be read in parts, from any offset. Compressed data and byte order marks never start with
/// `{"`, and neither does an indented document, which must be read whole.
pub fn is_plain(first_bytes: &[u8]) -> bool {
    first_bytes.starts_with(b"{\"")
}

/// A line without the white space around it, or the byte order mark that `cat` leaves between files.
#[inline]
pub fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix(UTF8_BYTE_ORDER_MARK).unwrap_or(line).trim_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(raw: &'static [u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        decode(raw).unwrap().read_to_end(&mut bytes).unwrap();
        bytes
    }

    #[test]
    fn a_byte_order_mark_chooses_the_encoding_and_is_dropped() {
        for raw in [&b"\xef\xbb\xbf{\"\xc3\xa9"[..], b"\xff\xfe{\0\"\0\xe9\0", b"\xfe\xff\0{\0\"\0\xe9"] {
            assert_eq!(decoded(raw), "{\"é".as_bytes());
            assert!(!is_plain(raw));
        }
    }

    #[test]
    fn short_or_invalid_input_passes_through() {
        for raw in [&b""[..], b"1", b"{\"a\xff"] {
            assert_eq!(decoded(raw), raw);
        }
    }

    #[test]
    fn json_lines_are_plain_and_an_indented_document_is_not() {
        assert!(is_plain(b"{\"type\":"));
        assert!(!is_plain(b"{\n  \"type\":"));
    }
}
