//! The content blocks of a `message`.

use std::borrow::Cow;

use weighbridge_json::{Result, Scanner, Str};
use weighbridge_record::Kind;

use crate::block::{Block, Blocks, Call, Outcome};
use crate::content::estimate::Estimate;
use crate::content::{Bodies, Content, read_input};

/// Rough sizes of what the server expands: a tool's definition, and a server tool's encrypted result.
const TOOL_DEFINITION: u32 = 1200;
const SERVER_RESULT: u32 = 2000;

/// User-role text that the agent wrote, not the person.
const INJECTED: [&str; 4] = ["<system-reminder>", "<task-notification>", "<local-command-", "<ide_"];

/// Where a block stands. Only a message's own blocks hold further ones.
#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    InMessage,
    InResult,
}

/// A block's members, whatever their order.
#[derive(Default)]
struct RawBlock<'a> {
    kind: &'a str,
    text: Option<Str<'a>>,
    id: &'a str,
    name: &'a str,
    input: Option<Cow<'a, str>>,
    is_error: bool,
    encoding: &'a str,
    data: Option<Str<'a>>,
    content: Content<'a>,
}

impl<'a> RawBlock<'a> {
    fn read(scanner: &mut Scanner<'a>, nesting: Nesting) -> Result<Self> {
        let mut block = RawBlock::default();
        scanner.object(|scanner, key| {
            match key {
                "type" => block.kind = scanner.name()?,
                "text" | "thinking" => block.text = scanner.string()?,
                "id" | "tool_use_id" => block.id = scanner.name()?,
                "name" => block.name = scanner.name()?,
                "input" => block.input = Some(read_input(scanner)?),
                "is_error" => block.is_error = scanner.flag()?,
                "content" if nesting == Nesting::InMessage => block.content = read_content(scanner)?,
                "source" => scanner.object(|scanner, key| match key {
                    "type" => scanner.name().map(|name| block.encoding = name),
                    "data" => scanner.string().map(|data| block.data = data),
                    _ => scanner.skip(),
                })?,
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        Ok(block)
    }

    fn add_to(&self, content: &mut Content<'a>) {
        let base64 = self.data.map_or("", Str::escaped);
        match self.kind {
            "text" | "thinking" => content.add_text(self.text),
            "image" => content.add_image(base64),
            "document" if self.encoding == "text" => content.add_text(self.data),
            "document" => content.add_document(base64),
            "tool_reference" => content.add_unseen(Estimate::opaque(TOOL_DEFINITION)),
            _ => {}
        }
    }
}

/// A string, or a list of blocks, as one body.
fn read_content<'a>(scanner: &mut Scanner<'a>) -> Result<Content<'a>> {
    if scanner.peek()? == b'"' {
        return scanner.string().map(Content::of);
    }
    let mut content = Content::default();
    scanner.array(|scanner| {
        RawBlock::read(scanner, Nesting::InResult).map(|block| block.add_to(&mut content))
    })?;
    Ok(content)
}

/// Reads `message.content`. Text is taken for a prompt until the line's type, which may come later, is known.
pub fn read_blocks(scanner: &mut Scanner, bodies: Bodies) -> Result<Blocks> {
    let text = |content: Content| {
        let is_injected = INJECTED.iter().any(|tag| content.escaped().starts_with(tag));
        Block::text(if is_injected { Kind::Injected } else { Kind::Prompt }, content, bodies)
    };
    if scanner.peek()? == b'"' {
        return Ok([text(read_content(scanner)?)].into());
    }
    let mut blocks = Blocks::new();
    scanner.array(|scanner| {
        let mut block = RawBlock::read(scanner, Nesting::InMessage)?;
        let mut content = Content::default();
        block.add_to(&mut content);
        blocks.push(match block.kind {
            "text" | "image" | "document" => text(content),
            "thinking" | "redacted_thinking" => Block::text(Kind::Thinking, content, bodies),
            kind if kind.ends_with("tool_use") => {
                Block::Call(Call::new(block.id, block.name, block.input.as_deref().unwrap_or("{}")))
            }
            kind if kind.ends_with("tool_result") => {
                if kind != "tool_result" && block.content.escaped().is_empty() {
                    block.content.add_unseen(Estimate::opaque(SERVER_RESULT));
                }
                Block::Result(Outcome::new(block.id, block.content, block.is_error, bodies))
            }
            _ => return Ok(()),
        });
        Ok(())
    })?;
    Ok(blocks)
}
