//! The content blocks of a `message`.

use std::borrow::Cow;

use compact_str::CompactString;
use weighbridge_json::{Result, Scanner, Str};
use weighbridge_record::Kind;

use crate::block::{Block, Blocks, Call, Outcome};
use crate::content::estimate::{Estimate, Form};
use crate::content::{Bodies, Content, Subject, read_input};

/// A rough size for a server tool's encrypted result.
const SERVER_RESULT: u32 = 2000;

/// User-role text that the agent wrote, not the person.
const INJECTED: [&str; 4] = ["<system-reminder>", "<task-notification>", "<local-command-", "<ide_"];

/// The `source` of a command that the person ran with `!`.
pub const SHELL_INPUT: &str = "bash_input";
/// The `source` of what that command printed.
const SHELL_OUTPUT: &str = "bash_output";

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
    /// The deferred tools that its content names.
    references: Vec<CompactString>,
}

impl<'a> RawBlock<'a> {
    fn read(scanner: &mut Scanner<'a>, nesting: Nesting) -> Result<Self> {
        let mut block = RawBlock::default();
        scanner.object(|scanner, key| {
            match key {
                "type" => block.kind = scanner.name()?,
                "text" | "thinking" => block.text = scanner.string()?,
                "id" | "tool_use_id" => block.id = scanner.name()?,
                "name" | "tool_name" => block.name = scanner.name()?,
                "input" => block.input = Some(read_input(scanner)?),
                "is_error" => block.is_error = scanner.flag()?,
                "content" if nesting == Nesting::InMessage => block.read_content(scanner)?,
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
            _ => {}
        }
    }

    /// Reads a result's content, a string or a list of blocks, as one body.
    fn read_content(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        if scanner.peek()? == b'"' {
            return scanner.string().map(|text| self.content = Content::of(text));
        }
        scanner.array(|scanner| {
            let inner = RawBlock::read(scanner, Nesting::InResult)?;
            inner.add_to(&mut self.content);
            if inner.kind == "tool_reference" {
                self.references.push(inner.name.into());
            }
            Ok(())
        })
    }
}

/// Whether the agent wrote this user-role text, going by how it starts.
pub fn is_injected(text: &str) -> bool {
    INJECTED.iter().any(|tag| text.starts_with(tag))
}

/// The skill that a prompt invokes as `/name`. Built-in commands start with another tag.
fn invoked_skill(text: &str) -> Option<&str> {
    let (_, rest) = text.strip_prefix("<command-message>")?.split_once("<command-name>")?;
    let (name, _) = rest.split_once("</command-name>")?;
    Some(name.trim_start_matches('/'))
}

/// Text as it is taken on a user's line.
fn user_text(content: Content, bodies: Bodies) -> Block {
    let text = content.escaped();
    let source = if text.starts_with("<bash-input>") {
        SHELL_INPUT
    } else if text.starts_with("<bash-stdout>") || text.starts_with("<bash-stderr>") {
        SHELL_OUTPUT
    } else {
        ""
    };
    let kind = if is_injected(text) || !source.is_empty() { Kind::Injected } else { Kind::Prompt };
    let subject = invoked_skill(text).map(|skill| Box::new(Subject::Skill(skill.into())));
    let mut body = content.finish(Form::Plain, bodies);
    body.subject = subject;
    Block::Text { kind, body, source: source.into() }
}

/// Reads `message.content`. Text is taken for a prompt until the line's type, which may come later, is known.
pub fn read_blocks(scanner: &mut Scanner, bodies: Bodies) -> Result<Blocks> {
    if scanner.peek()? == b'"' {
        return Ok([user_text(Content::of(scanner.string()?), bodies)].into());
    }
    // Nearly every line has one block.
    let mut blocks = Blocks::with_capacity(1);
    scanner.array(|scanner| {
        let mut block = RawBlock::read(scanner, Nesting::InMessage)?;
        let mut content = Content::default();
        block.add_to(&mut content);
        blocks.push(match block.kind {
            "text" | "image" | "document" => user_text(content, bodies),
            "thinking" | "redacted_thinking" => Block::text(Kind::Thinking, content, bodies),
            kind if kind.ends_with("tool_use") => {
                Block::Call(Call::new(block.id, block.name, block.input.as_deref().unwrap_or("{}")))
            }
            kind if kind.ends_with("tool_result") => {
                if kind != "tool_result" && block.content.escaped().is_empty() {
                    block.content.add_unseen(Estimate::opaque(SERVER_RESULT));
                }
                let mut outcome = Outcome::new(block.id, block.content, block.is_error, bodies);
                outcome.load(block.references);
                Block::Result(outcome)
            }
            _ => return Ok(()),
        });
        Ok(())
    })?;
    Ok(blocks)
}
