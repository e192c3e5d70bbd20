//! Files that users write: rules, families and prices.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::input;
use crate::run::{Result, Stop};

/// Keeps a wrong path, such as a transcript or `/dev/zero`, from filling the memory.
const MAX_BYTES: u64 = 16 << 20;

/// The text of a user's file, with the name that errors about it should give.
pub struct ConfigFile {
    /// What errors call the file: its path, or a label for a built-in one.
    pub name: String,
    /// The whole contents.
    pub text: String,
}

impl ConfigFile {
    /// Reads the file. One that cannot be read is a failure; one too large or not UTF-8 is a usage error.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        let unreadable = |error| Stop::Failed(format!("{name}: {error}"));
        let reader = input::open(path).map_err(unreadable)?;
        reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Stop::Usage(format!("{name}: larger than the limit of {} MiB", MAX_BYTES >> 20)));
        }
        match String::from_utf8(bytes) {
            // A failed download leaves an empty file. `/dev/null` is a way to give nothing on purpose.
            Ok(text) if text.trim().is_empty() && path.is_file() => {
                Err(Stop::Usage(format!("{name}: the file is empty")))
            }
            Ok(text) if text.trim_start().starts_with("```") => {
                Err(Stop::Usage(format!("{name}: remove the Markdown fence (```) around the text")))
            }
            Ok(text) => Ok(ConfigFile { name, text }),
            Err(error) => {
                let line = line_of(error.as_bytes(), error.utf8_error().valid_up_to());
                Err(Stop::Usage(format!("{name}: line {line}: not UTF-8; save the file as UTF-8")))
            }
        }
    }

    /// Text that is compiled into the program, to be parsed as a user's file is.
    pub fn built_in(name: &str, text: &str) -> Self {
        ConfigFile { name: name.into(), text: text.into() }
    }

    /// Parses the text as TOML. An error names the file and the line.
    pub fn toml<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text)
            .map_err(|error| self.mistake(error.span().unwrap_or_default(), error.message()))
    }

    /// A usage error about the bytes at `span`, in the form `rules.toml: line 3: cause`.
    pub fn mistake(&self, span: Range<usize>, cause: &str) -> Stop {
        let line = line_of(self.text.as_bytes(), span.start);
        Stop::Usage(format!("{}: line {line}: {cause}", self.name))
    }
}

/// The number, from 1, of the line that holds the byte at `offset`.
fn line_of(bytes: &[u8], offset: usize) -> usize {
    let before = &bytes[..offset.min(bytes.len())];
    1 + memchr::memchr_iter(b'\n', before).count()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn read(bytes: &[u8]) -> Result<ConfigFile> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        ConfigFile::read(file.path())
    }

    fn usage_message<T>(result: Result<T>) -> String {
        match result {
            Err(Stop::Usage(message)) => message,
            _ => panic!("not a usage error"),
        }
    }

    #[test]
    fn a_toml_error_names_the_file_and_the_line() {
        let file = ConfigFile::built_in("mine.toml", "a = 1\n\nb = 'two'\n");
        let message = usage_message(file.toml::<BTreeMap<String, u64>>());
        assert!(message.starts_with("mine.toml: line 3: invalid type"), "{message}");
    }

    #[test]
    fn a_span_past_the_end_is_on_the_last_line() {
        let file = ConfigFile::built_in("mine.toml", "a\nb");
        assert_eq!(file.mistake(99..100, "cut"), Stop::Usage("mine.toml: line 2: cut".into()));
    }

    #[test]
    fn latin_1_is_refused_with_its_line_and_utf_16_is_read() {
        let message = usage_message(read(b"a = 1\n# caf\xe9\n"));
        assert!(message.ends_with(": line 2: not UTF-8; save the file as UTF-8"), "{message}");
        assert_eq!(read(b"\xff\xfe#\0\xe9\0").unwrap().text, "#é");
    }

    #[test]
    fn an_empty_or_fenced_file_is_refused_with_the_cause() {
        assert!(usage_message(read(b"\n")).ends_with("the file is empty"));
        assert!(usage_message(read(b"```toml\na = 1\n```\n")).contains("Markdown fence"));
    }

    #[test]
    fn a_file_over_the_limit_is_refused() {
        let message = usage_message(read(&vec![b'#'; MAX_BYTES as usize + 1]));
        assert!(message.ends_with("larger than the limit of 16 MiB"), "{message}");
    }

    #[test]
    fn a_missing_file_is_a_failure_and_not_a_usage_error() {
        let folder = tempfile::tempdir().unwrap();
        let result = ConfigFile::read(&folder.path().join("absent.toml"));
        assert!(matches!(result, Err(Stop::Failed(message)) if message.contains("absent.toml: ")));
    }
}
