//! What each session read of each file, and whether it changed that file.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use weighbridge_record::{Agent, Agents, ReadShape, Record, Row, Text, Usd, Value};

use super::overhead::hash;

/// The fields that a row must be grouped on to tell what a record does.
pub const FIELDS: [&str; 9] =
    ["agent", "project", "session", "family", "command", "target", "read_shape", "edited_later", "is_error"];

/// One session's dealings with one file. A subagent counts with its parent.
#[derive(Clone, Copy, Default)]
pub struct Visit {
    /// The calls that read it.
    pub reads: u64,
    /// Their results' characters.
    pub chars: u64,
    /// Their results' tokens.
    pub tokens: u64,
    /// What their results cost, every re-read included.
    pub usd: Usd,
    /// The part of `usd` on reads of the whole file.
    pub whole_usd: Usd,
    /// The session changed the file.
    pub is_edited: bool,
    /// The file was shown as a picture.
    pub is_image: bool,
    /// The session's agent.
    pub agents: Agents,
}

impl Visit {
    fn add(&mut self, other: &Visit) {
        self.reads = self.reads.saturating_add(other.reads);
        self.chars = self.chars.saturating_add(other.chars);
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.usd += other.usd;
        self.whole_usd += other.whole_usd;
        self.is_edited |= other.is_edited;
        self.is_image |= other.is_image;
        self.agents = self.agents.union(other.agents);
    }
}

/// What a record or a row adds. It is counted once it is known not to be a repeat.
pub struct Finding {
    file: usize,
    session: u64,
    visit: Visit,
}

/// Calls that are alike in [`FIELDS`]: one record, or one row.
struct Calls<'a> {
    agent: Option<&'a str>,
    project: Option<&'a str>,
    session: Option<&'a str>,
    family: Option<&'a str>,
    command: Option<&'a str>,
    target: Option<&'a str>,
    read_shape: Option<&'a str>,
    edited_later: bool,
    is_error: bool,
    /// The sums of their results.
    results: Visit,
}

/// The visits of one period.
#[derive(Default)]
pub struct Visits {
    paths: IndexSet<Box<str>, RandomState>,
    /// By the path's position, and then by a hash of the session.
    visits: Vec<HashMap<u64, Visit>>,
    /// Some row has calls, and is not grouped so as to tell their files and sessions.
    pub is_incomplete: bool,
}

/// Whether `target` names a file without the help of a project's folder.
pub fn is_whole_path(target: &str) -> bool {
    target.starts_with(['/', '\\', '~', '$']) || target.get(1..2) == Some(":")
}

/// A shell command may name a file from the project's folder, where a tool gives its whole path.
pub fn whole_path<'a>(target: &'a str, project: Option<&str>) -> Text<'a> {
    match project {
        Some(project) if !is_whole_path(target) => {
            format!("{project}/{}", target.trim_start_matches("./")).into()
        }
        _ => target.into(),
    }
}

impl Visits {
    /// The file that `record` reads or edits, if any.
    pub fn find(&mut self, record: &Record) -> Option<Finding> {
        self.finding(Calls {
            target: Some(record.target.as_deref().filter(|_| record.is_call())?),
            agent: record.agent.as_deref(),
            project: record.project.as_deref(),
            session: record.session.as_deref(),
            family: record.family.as_deref(),
            command: record.command.as_deref(),
            read_shape: record.read_shape.as_ref().map(|shape| shape.as_str()),
            edited_later: record.edited_later == Some(true),
            is_error: record.is_error == Some(true),
            results: Visit {
                reads: 1,
                chars: record.result_chars.unwrap_or(0),
                tokens: record.result_tokens.unwrap_or(0),
                usd: record.result_usd.unwrap_or_default(),
                is_image: record.images.unwrap_or(0) > 0,
                ..Visit::default()
            },
        })
    }

    /// The same for a saved row.
    pub fn find_in_row(&mut self, row: &Row) -> Option<Finding> {
        if row.other || !FIELDS.iter().all(|field| row.is_grouped_on(field)) {
            self.is_incomplete |= row.sums.calls > 0;
            return None;
        }
        let text = |field| match row.value(field)? {
            Value::Text(text) => Some(text),
            _ => None,
        };
        let is_set = |field| row.value(field) == Some(Value::Flag(true));
        self.finding(Calls {
            agent: text("agent").as_deref(),
            project: text("project").as_deref(),
            session: text("session").as_deref(),
            family: text("family").as_deref(),
            command: text("command").as_deref(),
            target: text("target").as_deref(),
            read_shape: text("read_shape").as_deref(),
            edited_later: is_set("edited_later"),
            is_error: is_set("is_error"),
            results: Visit {
                reads: row.sums.calls,
                chars: row.sums.result_chars,
                tokens: row.sums.result_tokens,
                usd: row.sums.result_usd.unwrap_or_default(),
                is_image: row.sums.images > 0,
                ..Visit::default()
            },
        })
    }

    fn finding(&mut self, calls: Calls) -> Option<Finding> {
        // Where a shell call's file is not known, its target is its command.
        let target = calls.target.filter(|_| calls.target != calls.command)?;
        let visit = match calls.family? {
            "edit" => Visit { is_edited: true, ..Visit::default() },
            "read" if !calls.is_error => {
                let is_whole = calls.read_shape == Some(ReadShape::WholeFile.name());
                Visit {
                    whole_usd: if is_whole { calls.results.usd } else { Usd::ZERO },
                    is_edited: calls.edited_later,
                    agents: Agents::only(Agent::named(calls.agent.unwrap_or_default())),
                    ..calls.results
                }
            }
            _ => return None,
        };
        let path = whole_path(target, calls.project);
        let file = self.paths.get_index_of(&*path).unwrap_or_else(|| {
            self.visits.push(HashMap::default());
            self.paths.insert_full(path.into()).0
        });
        Some(Finding { file, session: hash(calls.session), visit })
    }

    /// Counts what was found.
    pub fn count(&mut self, finding: &Finding) {
        self.visits[finding.file].entry(finding.session).or_default().add(&finding.visit);
    }

    /// Undoes all counting.
    pub fn clear(&mut self) {
        self.visits.iter_mut().for_each(HashMap::clear);
    }

    /// Each file's path, with a visit for each session that read it.
    pub fn by_file(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = &Visit> + Clone)> {
        let files = self.paths.iter().zip(&self.visits);
        files.map(|(path, visits)| (&**path, visits.values().filter(|visit| visit.reads > 0)))
    }
}
