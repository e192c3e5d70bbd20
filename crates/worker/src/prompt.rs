//! What the worker is sent.

use std::io::{self, Read};
use std::path::Path;

use weighbridge_cli::input;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_cli::text::grouped;
use weighbridge_shunt::claims::MAX_PROMPT_BYTES;

/// Each of the `files` between tags that name it, and then the `request`.
pub fn build(files: &[impl AsRef<Path>], request: &str) -> Result<Vec<u8>> {
    let mut prompt = Vec::new();
    for path in files {
        let name = path.as_ref().display();
        prompt.extend_from_slice(format!("<file path=\"{name}\">\n").as_bytes());
        append_file(path.as_ref(), &mut prompt)
            .map_err(|error| Stop::Failed(format!("cannot read {name}: {error}")))?;
        prompt.extend_from_slice(b"\n</file>\n\n");
        check_size(&prompt)?;
    }
    prompt.extend_from_slice(request.as_bytes());
    check_size(&prompt)?;
    Ok(prompt)
}

fn append_file(path: &Path, prompt: &mut Vec<u8>) -> io::Result<usize> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a file"));
    }
    input::decode(std::fs::File::open(path)?)?.take(MAX_PROMPT_BYTES).read_to_end(prompt)
}

fn check_size(prompt: &[u8]) -> Result<()> {
    if prompt.len() as u64 > MAX_PROMPT_BYTES {
        let limit = grouped(MAX_PROMPT_BYTES);
        return Err(Stop::Failed(format!(
            "the prompt is over the limit of {limit} bytes; send fewer or smaller files"
        )));
    }
    Ok(())
}
