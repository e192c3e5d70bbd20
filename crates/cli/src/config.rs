//! Files that users write: rules, families and prices.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::input;
use crate::run::{Result, Stop};

const MAX_BYTES: u64 = 16 << 20;

pub struct ConfigFile {
    pub name: String,
    pub text: String,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        input::open(path)
            .and_then(|reader| reader.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Stop::Failed(format!("{name}: {error}")))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Stop::Usage(format!("{name}: larger than the limit of {} MiB", MAX_BYTES >> 20)));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(ConfigFile { name, text }),
            Err(error) => {
                let line = line_of(error.as_bytes(), error.utf8_error().valid_up_to());
                Err(Stop::Usage(format!("{name}: line {line}: not UTF-8; save the file as UTF-8")))
            }
        }
    }

    pub fn built_in(name: &str, text: &str) -> Self {
        ConfigFile { name: name.into(), text: text.into() }
    }

    pub fn toml<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text)
            .map_err(|error| self.mistake(error.span().unwrap_or_default(), error.message()))
    }

    /// An error about the bytes at `span`.
    pub fn mistake(&self, span: Range<usize>, cause: &str) -> Stop {
        Stop::Usage(format!("{}: line {}: {cause}", self.name, line_of(self.text.as_bytes(), span.start)))
    }
}

fn line_of(bytes: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count()
}
