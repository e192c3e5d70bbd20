//! Tools as a window knows them: its requests' shape, the definitions that calls load, and hooks' rewrites.

use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use weighbridge_record::SYSTEM_PROMPT;
use weighbridge_transcripts::{Definition, Estimate, Key, Loads, Shape};

use super::context::Context;
use crate::EntryId;
use crate::window::{NewSection, Section};

/// A hook runs just after its call, so the call is among this many of the latest entries.
const RECENT_ENTRIES: usize = 500;

/// What a transcript has said about a window's tools.
#[derive(Default)]
pub(super) struct Definitions {
    /// The system prompt and tools of the next request.
    pub shape: Option<Arc<Shape>>,
    /// The size of each deferred tool that has been loaded.
    loaded: HashMap<CompactString, Estimate>,
    /// Results that load tools, and that no request has carried yet. The definitions are logged after them.
    pub loading: Vec<(EntryId, Box<Loads>)>,
}

impl Definitions {
    /// Notes the sizes of deferred tools.
    pub fn learn(&mut self, tools: Vec<Definition>) {
        self.loaded.extend(tools.into_iter().map(|definition| (definition.tool, definition.estimate)));
    }
}

impl Context {
    /// Tells the window what is known of the tools of the request whose response has just begun.
    pub(super) fn expect_request(&mut self, is_replayed: bool) {
        self.window.expect(self.definitions.shape.as_ref(), is_replayed);
        self.requests.expect(self.definitions.shape.as_ref());
        for (entry, loads) in self.definitions.loading.drain(..) {
            let estimate = loads.estimate(|tool| self.definitions.loaded.get(tool).copied());
            self.window.revise_result(entry, estimate);
        }
    }

    /// Says what each new entry of the baseline stands for, and gives it an id of its own.
    pub(super) fn label_baseline(&mut self) {
        for NewSection { entry, section } in self.window.take_new_sections() {
            let Some(entry) = self.window.get(entry) else { continue };
            let item = &mut entry.content;
            let suffix = match section {
                Section::Undivided => continue,
                Section::System => {
                    item.source = SYSTEM_PROMPT.into();
                    format!(":{SYSTEM_PROMPT}")
                }
                Section::Tool(tool) => {
                    let suffix = format!(":tool:{tool}");
                    item.defines = tool;
                    suffix
                }
            };
            item.key = item.key.and(&suffix);
            if !item.id.is_empty() {
                item.id.push_str(&suffix);
            }
        }
    }

    /// A hook gave the call with this id another input to run with.
    pub(super) fn rewrite(&mut self, call: Key, input: Box<str>) {
        let mut recent = self.window.entries().iter().rev().take(RECENT_ENTRIES);
        let found =
            recent.find(|entry| entry.content.call.as_ref().is_some_and(|it| Key::of(&it.id) == call));
        if let Some(entry) = found.map(|entry| entry.id).and_then(|id| self.window.get(id)) {
            entry.content.updated_input = Some(input);
        }
    }
}
