//! Everything that the project knows about gzip and zstd.
//!
//! Input is recognised by its first bytes, because stdin has no name. Output goes by its file's ending.

use std::io::{self, Cursor, Read, Write};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::input::Reader;

#[derive(Clone, Copy)]
enum Format {
    Gzip,
    Zstd,
}

const ENDINGS: [(&str, Format); 3] = [(".gz", Format::Gzip), (".zst", Format::Zstd), (".zstd", Format::Zstd)];

impl Format {
    fn of_name(path: &Path) -> Option<Format> {
        let name = path.file_name()?.as_encoded_bytes();
        let (_, format) = ENDINGS.iter().find(|(ending, _)| name.ends_with(ending.as_bytes()))?;
        Some(*format)
    }

    fn of_magic_number(first_bytes: &[u8]) -> Option<Format> {
        match first_bytes {
            [0x1f, 0x8b, ..] => Some(Format::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd] => Some(Format::Zstd),
            // A skippable frame, which pzstd writes first.
            [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Some(Format::Zstd),
            _ => None,
        }
    }
}

/// The file's name without a compressor's ending: `a.jsonl` for `logs/a.jsonl.gz`.
///
/// A name that is absent or not UTF-8 is given as `.jsonl`, so that the file is read and not passed over.
pub fn bare_name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or(".jsonl");
    ENDINGS.iter().find_map(|(ending, _)| name.strip_suffix(ending)).unwrap_or(name)
}

/// The bytes of `raw`, decompressed if they are compressed.
pub(crate) fn decompress(mut raw: impl Read + Send + 'static) -> io::Result<Reader> {
    let mut first_bytes = Vec::with_capacity(4);
    raw.by_ref().take(4).read_to_end(&mut first_bytes)?;
    let format = Format::of_magic_number(&first_bytes);
    let whole = Cursor::new(first_bytes).chain(raw);
    Ok(match format {
        Some(Format::Gzip) => Box::new(MultiGzDecoder::new(whole)),
        Some(Format::Zstd) => Box::new(zstd::Decoder::new(whole)?),
        None => Box::new(whole),
    })
}

type Writer = Box<dyn Write + Send>;

/// A writer that compresses, or not, and must be finished.
pub(crate) enum Encoder {
    Plain(Writer),
    Gzip(Box<GzEncoder<Writer>>),
    Zstd(zstd::Encoder<'static, Writer>),
}

impl Encoder {
    /// Writes to `writer` in the format that the ending of `path` asks for.
    pub fn for_name(path: &Path, writer: Writer) -> io::Result<Self> {
        Ok(match Format::of_name(path) {
            Some(Format::Gzip) => Encoder::Gzip(Box::new(GzEncoder::new(writer, Default::default()))),
            Some(Format::Zstd) => {
                let mut encoder = zstd::Encoder::new(writer, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                // The library, unlike the zstd command, leaves out the checksum that reveals damage.
                encoder.include_checksum(true)?;
                Encoder::Zstd(encoder)
            }
            None => Encoder::Plain(writer),
        })
    }

    /// Plain bytes go out at once. A compressor is not flushed, since that would make its output larger.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Encoder::Plain(writer) => {
                writer.write_all(bytes)?;
                writer.flush()
            }
            Encoder::Gzip(encoder) => encoder.write_all(bytes),
            Encoder::Zstd(encoder) => encoder.write_all(bytes),
        }
    }

    /// Writes what the compressor still holds, and closes the writer.
    pub fn finish(self) -> io::Result<()> {
        let mut writer = match self {
            Encoder::Plain(writer) => writer,
            Encoder::Gzip(encoder) => encoder.finish()?,
            Encoder::Zstd(encoder) => encoder.finish()?,
        };
        writer.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_name_loses_one_compressors_ending() {
        for path in ["a.jsonl", "logs/a.jsonl.gz", "a.jsonl.zst", "old.gz/a.jsonl.zstd"] {
            assert_eq!(bare_name(Path::new(path)), "a.jsonl");
        }
        assert_eq!(bare_name(Path::new("a.gz.gz")), "a.gz");
    }
}
