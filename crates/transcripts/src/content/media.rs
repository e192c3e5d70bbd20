//! The size of an image or a PDF, from its base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::content::estimate::Estimate;

/// A page is 1,500 to 3,000 tokens of text, plus its picture.
const TOKENS_PER_PAGE: u32 = 3500;
const BYTES_PER_PAGE: usize = 100_000;

fn decode_start(base64: &str, length: usize) -> Vec<u8> {
    STANDARD.decode(&base64.as_bytes()[..length.min(base64.len()) / 4 * 4]).unwrap_or_default()
}

/// The tokens of an image, or a typical figure if its header cannot be read.
pub fn image(base64: &str) -> Estimate {
    // A JPEG's size can come after a long preamble.
    let size = [1 << 10, 1 << 18]
        .into_iter()
        .find_map(|length| imagesize::blob_size(&decode_start(base64, length)).ok());
    size.map_or(Estimate::opaque(1500), |size| Estimate::image(size.width as u64, size.height as u64))
}

/// The tokens of a PDF, from its number of pages.
pub fn document(base64: &str) -> Estimate {
    let bytes = decode_start(base64, usize::MAX);
    let is_page = |&at: &usize| {
        let name = bytes[at + 5..bytes.len().min(at + 16)].trim_ascii_start();
        name.starts_with(b"/Page") && !name.starts_with(b"/Pages")
    };
    // Compressed object streams hide the pages.
    let pages = match memchr::memmem::find_iter(&bytes, "/Type").filter(is_page).count() {
        0 => bytes.len() / BYTES_PER_PAGE + 1,
        pages => pages,
    };
    Estimate::opaque(pages.min(600) as u32 * TOKENS_PER_PAGE)
}
