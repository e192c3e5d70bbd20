//! The content of a `response_item`: text, images, arguments and results.

use weighbridge_json::{Result, Scanner, Str};

use crate::block::Outcome;
use crate::content::estimate::Estimate;
use crate::content::{Bodies, Content, read_input};
use crate::key::Key;

/// Encrypted text is in base64, so about this many of its characters stand for one token.
const ENCRYPTED_CHARS_PER_TOKEN: usize = 5;

/// One block of an item's content.
pub enum Part<'a> {
    /// Text.
    Text(Str<'a>),
    /// An image, in base64.
    Image(&'a str),
    /// So many characters that only the server can read.
    Encrypted(usize),
}

impl<'a> Part<'a> {
    /// Adds this part to `content`.
    pub fn add_to(self, content: &mut Content<'a>) {
        match self {
            Part::Text(text) => content.add_text(Some(text)),
            Part::Image(base64) => content.add_image(base64),
            Part::Encrypted(chars) => {
                content.add_unseen(Estimate::opaque((chars / ENCRYPTED_CHARS_PER_TOKEN) as u32))
            }
        }
    }
}

/// Calls `take` with each part of a string, a block or a list of blocks.
pub fn read_parts<'a>(scanner: &mut Scanner<'a>, take: &mut impl FnMut(Part<'a>)) -> Result<()> {
    match scanner.peek()? {
        b'[' => scanner.array(|scanner| read_parts(scanner, take)),
        b'{' => scanner.object(|scanner, key| match key {
            "text" | "content" => read_parts(scanner, take),
            "image_url" => scanner
                .name()
                .map(|url| take(Part::Image(url.split_once("base64,").map_or("", |(_, data)| data)))),
            "encrypted_content" => scanner.name().map(|data| take(Part::Encrypted(data.len()))),
            _ => scanner.skip(),
        }),
        _ => {
            if let Some(text) = scanner.string()? {
                take(Part::Text(text));
            }
            Ok(())
        }
    }
}

/// A tool's name in records. An MCP tool's namespace names its server, so it is kept.
pub fn tool_name(namespace: &str, name: &str) -> String {
    if namespace.starts_with("mcp__") && !name.starts_with("mcp__") {
        return format!("{}__{}", namespace.trim_end_matches('_'), name.trim_start_matches('_'));
    }
    name.into()
}

/// A function's arguments are JSON inside a string; a custom tool's input is free text.
///
/// Both become an object: `"{\"a\":1}"` gives `{"a":1}`, and `"ls"` gives `{"input":"ls"}`.
pub fn as_object(input: &str, call_kind: &str) -> String {
    let Some(text) = Str::of(input) else { return input.into() };
    if call_kind == "function_call" {
        let json = text.text();
        let mut spare = String::new();
        let mut scanner =
            weighbridge_json::read_line(json.as_bytes(), weighbridge_json::Spelling::Canonical, &mut spare);
        if let Ok(object) = read_input(&mut scanner)
            && object.starts_with('{')
            && scanner.peek().is_err()
        {
            return object.into_owned();
        }
    }
    format!("{{\"input\":{input}}}")
}

/// A shell result starts with a header that has its exit code, and a timing that differs on every run.
pub fn tool_result(call_id: &str, content: Content, bodies: Bodies) -> Outcome {
    let text = content.escaped();
    let header = text[..text.floor_char_boundary(2000)].find("\\nOutput:\\n").map_or("", |end| &text[..end]);
    let code = ["exited with code ", "Exit code: "].iter().find_map(|label| header.split_once(label));
    let is_error =
        code.is_some_and(|(_, code)| !code.starts_with('0')) || header.starts_with("Script failed");
    let fingerprint = (!header.is_empty()).then(|| Key::of(&text[header.len()..]));
    let mut outcome = Outcome::new(call_id, content, is_error, bodies);
    if outcome.body.images == 0 {
        outcome.body.fingerprint = fingerprint.unwrap_or(outcome.body.fingerprint);
    }
    outcome
}
