//! The lines that give a request's system prompt and tools, and which response each belongs to.
//!
//! An `api-request-shape` line is written once for each hash. An `api-request` line names that hash, and
//! the response's lines name the request.

use std::sync::Arc;

use foldhash::HashMap;
use weighbridge_json::{Result, Scanner, Str, member};

use crate::agent::read_list;
use crate::key::Key;
use crate::shape::{Definition, Shape};

/// A response follows its request closely, so the table of requests starts afresh at this size.
const MAX_REQUESTS: usize = 10_000;
/// A description this short, which every tool shares, is a mark such as `[redacted]`.
const LONGEST_BLANK: usize = 40;

/// A line that is about a request, and adds nothing to a window.
pub enum RequestLine {
    /// `api-request-shape`.
    Shape {
        /// How requests refer to it.
        hash: Key,
        /// Its measures.
        shape: Arc<Shape>,
    },
    /// `api-request`.
    Request {
        /// How its response refers to it.
        id: Key,
        /// The hash of its shape.
        hash: Key,
    },
}

/// The shapes of one file.
#[derive(Default)]
pub struct Shapes {
    by_hash: HashMap<Key, Arc<Shape>>,
    by_request: HashMap<Key, Arc<Shape>>,
    /// For a response whose request is not in the file, as in a fork's copy of its history.
    latest: Option<Arc<Shape>>,
}

impl Shapes {
    /// Takes in a shape, or a request's choice of one.
    pub fn note(&mut self, line: &RequestLine) {
        match line {
            RequestLine::Shape { hash, shape } => {
                self.by_hash.insert(*hash, shape.clone());
                self.latest = Some(shape.clone());
            }
            RequestLine::Request { id, hash } => {
                if self.by_request.len() >= MAX_REQUESTS {
                    self.by_request.clear();
                }
                if let Some(shape) = self.by_hash.get(hash) {
                    self.by_request.insert(*id, shape.clone());
                }
            }
        }
    }

    /// Takes in a `prompt_snapshot`, which stands in until the file has a shape as it was sent.
    pub fn note_snapshot(&mut self, shape: &Arc<Shape>) {
        self.latest.get_or_insert_with(|| shape.clone());
    }

    /// The shape of the request that a response names. Only the file's own thread can do without a name.
    pub fn of_response(&self, request: Option<Key>, is_files_thread: bool) -> Option<Arc<Shape>> {
        let named = request.and_then(|request| self.by_request.get(&request));
        named.or(self.latest.as_ref().filter(|_| is_files_thread)).cloned()
    }
}

/// One entry of a list of tools.
struct RawTool<'a> {
    json: &'a str,
    name: Option<Str<'a>>,
    description: &'a str,
    is_deferred: bool,
}

impl<'a> RawTool<'a> {
    fn read(scanner: &mut Scanner<'a>) -> Result<Self> {
        let mut tool = RawTool { json: "", name: None, description: "", is_deferred: false };
        let mut wrapped = None;
        scanner.peek()?;
        let start = scanner.position();
        scanner.object(|scanner, key| {
            match key {
                "name" => tool.name = scanner.string()?,
                "description" => tool.description = scanner.name()?,
                "defer_loading" => tool.is_deferred = scanner.flag()?,
                // A snapshot wraps each definition.
                "schema" => wrapped = Some(scanner.raw()?),
                _ => scanner.skip()?,
            }
            Ok(())
        })?;
        tool.json = wrapped.unwrap_or(&scanner.text()[start..scanner.position()]);
        if let Some(definition) = wrapped {
            tool.is_deferred = member(definition, "defer_loading") == Some("true");
        }
        Ok(tool)
    }

    fn measure(&self) -> Option<Definition> {
        Some(Definition::new(&self.name?.text(), self.json))
    }
}

/// Reads a list of tools. It is empty if their text was blanked, as in published transcripts.
fn read_tools(json: &str) -> Result<Vec<RawTool<'_>>> {
    let mut tools = Vec::new();
    read_list(json, |scanner| {
        tools.push(RawTool::read(scanner)?);
        Ok(())
    })?;
    let first = tools.first().map_or("", |tool| tool.description);
    let looks_blank = first.is_empty() || (tools.len() > 1 && first.len() <= LONGEST_BLANK);
    if looks_blank && tools.iter().all(|tool| tool.description == first) {
        tools.clear();
    }
    Ok(tools)
}

/// Measures a system prompt: a string, a text block, or a list of either.
fn read_system(scanner: &mut Scanner, shape: &mut Shape) -> Result<()> {
    let text = match scanner.peek()? {
        b'[' => return scanner.array(|scanner| read_system(scanner, shape)),
        b'{' => scanner.field("text", Scanner::string)?,
        _ => scanner.string()?,
    };
    // The API takes this block out before it counts tokens.
    if let Some(text) = text.filter(|text| !text.escaped().starts_with("x-anthropic-billing-header")) {
        shape.add_system(text);
    }
    Ok(())
}

/// Measures the `shape` of an `api-request-shape` line, or a `prompt_snapshot` attachment.
pub fn read_shape(json: &str) -> Result<Shape> {
    let mut shape = Shape::default();
    let mut is_blanked = false;
    Scanner::new(json).object(|scanner, key| match key {
        "system" | "systemPrompt" | "cliPrefix" => read_system(scanner, &mut shape),
        "tools" => {
            let listed = scanner.raw()?;
            let tools = read_tools(listed)?;
            is_blanked = tools.is_empty() && listed.contains('{');
            shape.tools =
                tools.iter().filter(|tool| !tool.is_deferred).filter_map(RawTool::measure).collect();
            Ok(())
        }
        _ => scanner.skip(),
    })?;
    Ok(if is_blanked { Shape::default() } else { shape })
}

/// Measures the `entries` of a `deferred_tools_record` attachment.
pub fn read_loaded(json: &str) -> Result<Vec<Definition>> {
    Ok(read_tools(json)?.iter().filter_map(RawTool::measure).collect())
}
