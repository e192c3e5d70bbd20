//! The system prompt and the tools, which pi logs whole at first and then as changes.

use compact_str::CompactString;
use weighbridge_json::{Counts, Result, Scanner, Str};

use crate::content::estimate::{Estimate, Form};
use crate::shape::{Definition, Shape};

/// The members of a tool's declaration that reach the model.
const SENT_MEMBERS: [&str; 3] = ["name", "description", "parameters"];

/// A named part of the system prompt.
#[derive(Clone)]
struct Section {
    name: CompactString,
    /// In a change, `None` removes the section.
    size: Option<Estimate>,
}

/// The system prompt and tools, or what one system message changes of them.
#[derive(Clone, Default)]
pub struct Prompt {
    /// The instructions outside any section. A change adds to them.
    pub instructions: Estimate,
    sections: Vec<Section>,
    tools: Vec<Definition>,
    removed_tools: Vec<CompactString>,
}

/// The size of some escaped text of the system prompt.
pub fn measure(escaped: &str) -> Estimate {
    Estimate::text(&Counts::of_escaped(escaped), Form::Plain)
}

impl Prompt {
    /// Reads a member of a system message, and skips one that says nothing of the prompt.
    pub fn read_member(&mut self, scanner: &mut Scanner, key: &str) -> Result<()> {
        match key {
            "sections" => scanner.object(|scanner, name| {
                scanner.count_part()?;
                let size = scanner.string()?.map(|text| measure(text.escaped()));
                self.sections.push(Section { name: name.into(), size });
                Ok(())
            }),
            "toolsAdded" => {
                scanner.array(|scanner| scanner.raw().map(|json| self.tools.push(definition(json))))
            }
            "toolsRemoved" => scanner.array(|scanner| {
                let name = scanner.field("name", Scanner::string)?;
                self.removed_tools.extend(name.map(|name| name.escaped().into()));
                Ok(())
            }),
            _ => scanner.skip(),
        }
    }

    /// This prompt after `change`.
    pub fn with(&self, change: &Prompt) -> Prompt {
        let mut changed = self.clone();
        changed.instructions += change.instructions;
        changed.sections.retain(|old| change.sections.iter().all(|new| new.name != old.name));
        changed.sections.extend(change.sections.iter().filter(|new| new.size.is_some()).cloned());
        changed.tools.retain(|old| {
            !change.removed_tools.contains(&old.tool) && change.tools.iter().all(|new| new.tool != old.tool)
        });
        changed.tools.extend_from_slice(&change.tools);
        changed
    }

    /// The measures of a request with this prompt. `None` for the versions of pi that log no prompt.
    pub fn shape(&self) -> Option<Shape> {
        let mut shape = Shape { system: self.instructions, tools: self.tools.clone() };
        for size in self.sections.iter().filter_map(|section| section.size) {
            shape.system += size;
        }
        (shape != Shape::default()).then_some(shape)
    }
}

fn definition(declaration: &str) -> Definition {
    let mut sent = Vec::new();
    weighbridge_json::members(declaration, |key, value| {
        if SENT_MEMBERS.contains(&key) {
            sent.push(format!("\"{key}\":{value}"));
        }
    });
    let name = weighbridge_json::member(declaration, "name").and_then(Str::of);
    Definition::new(name.map_or("unknown", Str::escaped), &format!("{{{}}}", sent.join(",")))
}
