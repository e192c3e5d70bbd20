//! What a request holds before its messages: the system prompt and the tools' definitions.

use compact_str::CompactString;
use weighbridge_json::{Counts, Str};
use weighbridge_record::call::mcp_server;

use crate::content::estimate::{Estimate, Form};

/// Roughly the tokens of a tool's definition.
const ROUGH_DEFINITION: u32 = 1200;

/// The measures of a request's system prompt and tools. It keeps none of their text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    /// The system prompt. It has no characters if the transcript does not show it.
    pub system: Estimate,
    /// The tools that are sent, in order. A deferred tool is not among them: it is free until it is loaded.
    pub tools: Vec<Definition>,
}

/// The measures of one tool's definition.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// The tool's name, as its calls give it.
    pub tool: CompactString,
    /// The size of its name, description and schema.
    pub estimate: Estimate,
}

impl Definition {
    /// Measures a tool's whole definition, given as JSON.
    pub fn new(tool: &str, json: &str) -> Self {
        let counts = Counts::of_source(&weighbridge_json::compact(json));
        Definition { tool: tool.into(), estimate: Estimate::text(&counts, Form::Plain) }
    }
}

/// A result that loads deferred tools. The server expands each name into the tool's definition.
pub struct Loads {
    /// The tools' names.
    pub tools: Vec<CompactString>,
    /// The size of the result without them.
    pub rest: Estimate,
}

impl Loads {
    /// The MCP server that all the tools belong to, if there is one.
    pub fn server(&self) -> Option<&str> {
        let server = mcp_server(self.tools.first()?)?;
        self.tools.iter().all(|tool| mcp_server(tool) == Some(server)).then_some(server)
    }

    /// The size of the whole result, with a rough one for each tool whose `definition` is not known.
    pub fn estimate(&self, definition: impl Fn(&str) -> Option<Estimate>) -> Estimate {
        let mut estimate = self.rest;
        for tool in &self.tools {
            estimate += definition(tool).unwrap_or(Estimate::opaque(ROUGH_DEFINITION));
        }
        estimate
    }
}

impl Shape {
    /// Measures one more part of the system prompt.
    pub fn add_system(&mut self, text: Str) {
        self.system += Estimate::text(&Counts::of_escaped(text.escaped()), Form::Plain);
    }

    /// Measures one more tool's whole definition, given as JSON.
    pub fn add_tool(&mut self, tool: &str, json: &str) {
        self.tools.push(Definition::new(tool, json));
    }
}
