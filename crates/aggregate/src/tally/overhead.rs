//! What requests carry before any work, and how often each part of it was used.
//!
//! These sums are kept apart from the tally's cells, whose keys would otherwise grow by four fields for
//! every record.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::{Equivalent, IndexMap, IndexSet};
use weighbridge_record::{Kind, Record, SYSTEM_PROMPT, Usd};
use xxhash_rust::xxh3::xxh3_64;

/// A sort of thing that requests carry, in the order of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    /// The system prompt and tools together, where the transcript logs neither. It is named by its agent.
    Undivided,
    /// It is named by its agent.
    SystemPrompt,
    /// The definition of one of the agent's own tools.
    Tool,
    /// An MCP server's definitions, tool names and instructions.
    Server,
    /// A skill's entry in the listing.
    Skill,
    /// A file of instructions, such as a CLAUDE.md.
    File,
    /// Other text that the agent opens a window with.
    Preamble,
}

/// One thing that requests carry.
#[derive(Hash, PartialEq, Eq)]
pub(super) struct Part {
    pub sort: Sort,
    pub name: Box<str>,
}

impl Part {
    /// The names that it is used under. A plugin's skill `kit:pdf` may also be invoked as `pdf`.
    pub fn names(&self) -> impl Iterator<Item = PartName<'_>> {
        let short_name =
            self.name.rsplit_once(':').filter(|_| self.sort == Sort::Skill).map(|(_, name)| name);
        [&*self.name].into_iter().chain(short_name).map(|name| PartName { sort: self.sort, name })
    }
}

/// Looks a [`Part`] up with no allocation.
#[derive(Hash)]
pub(super) struct PartName<'a> {
    pub sort: Sort,
    pub name: &'a str,
}

impl PartName<'_> {
    pub fn to_part(&self) -> Part {
        Part { sort: self.sort, name: self.name.into() }
    }
}

impl Equivalent<Part> for PartName<'_> {
    fn equivalent(&self, part: &Part) -> bool {
        self.sort == part.sort && self.name == &*part.name
    }
}

/// One piece of a part in one transcript, such as one tool of a server. It may enter again after a compaction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    part: u32,
    session: u64,
    subagent: u64,
    piece: u64,
}

/// What one record means for the overhead. It is counted once it is known not to be a repeat.
pub struct Finding {
    session: u64,
    /// Few records have this, and every record's finding may be held, so it is kept out of line.
    carried: Option<Box<Carried>>,
    /// The tool or server that it calls.
    calls: Option<u32>,
    /// The skill that it invokes.
    invokes: Option<u32>,
}

struct Carried {
    place: u32,
    tokens: u64,
    /// `None` if it has no price.
    usd: Option<Usd>,
}

#[derive(Default)]
struct Load {
    /// Its largest size, or `None` until a record has been counted.
    tokens: Option<u64>,
    usd: Option<Usd>,
}

#[derive(Default)]
struct Uses {
    count: u64,
    sessions: HashSet<u64>,
}

/// All that is known of one part.
pub struct Summary<'a> {
    /// What it is.
    pub sort: Sort,
    /// Its name, or its path.
    pub name: &'a str,
    /// Its size: the median over the transcripts that carried it.
    pub tokens: u64,
    /// What carrying it cost, unless none of that has a price.
    pub usd: Option<Usd>,
    /// How many sessions had it: those that log it, and those that used it.
    pub sessions: u64,
    /// How often it was called or invoked, in any session. `None` for a sort that cannot be.
    pub uses: Option<u64>,
    /// How many of those sessions used it.
    pub sessions_used: u64,
}

/// The overhead of one period.
#[derive(Default)]
pub struct Overhead {
    parts: IndexSet<Part, RandomState>,
    loads: IndexMap<Place, Load, RandomState>,
    /// By the part's position.
    uses: HashMap<u32, Uses>,
}

/// The name for people of the opening text that attachments of type `source` bring.
fn preamble(source: &str) -> Option<&'static str> {
    Some(match source {
        "agent_listing_delta" => "list of subagents",
        "deferred_tools_delta" => "list of deferred tools",
        "skill_listing" | "mcp_instructions_delta" | "instructions" => "headings of lists",
        "environment" | "model" | "session_context" | "date" => "environment",
        _ => return None,
    })
}

/// The part that `record` is a piece of, if it is overhead.
pub(super) fn carried_part<'a>(record: &'a Record) -> Option<PartName<'a>> {
    let part = |sort, name| Some(PartName { sort, name });
    let agent = record.agent.as_deref().unwrap_or_default();
    match record.known_kind()? {
        Kind::Baseline => match (record.mcp_server(), record.defines.as_deref()) {
            (Some(server), _) => part(Sort::Server, server),
            (None, Some(tool)) => part(Sort::Tool, tool),
            _ if record.source.as_deref() == Some(SYSTEM_PROMPT) => part(Sort::SystemPrompt, agent),
            _ => part(Sort::Undivided, agent),
        },
        Kind::Injected => {
            let source = record.source.as_deref()?;
            match (record.server.as_deref(), record.file.as_deref(), record.skill.as_deref()) {
                (Some(server), _, _) => part(Sort::Server, server),
                (_, Some(file), _) => part(Sort::File, file),
                (_, _, Some(skill)) if source == "skill_listing" => part(Sort::Skill, skill),
                _ => part(Sort::Preamble, preamble(source)?),
            }
        }
        Kind::Call => part(Sort::Server, record.loads_server.as_deref()?),
        _ => None,
    }
}

/// The tool that `record` calls, or its server if it has one.
pub(super) fn called_part<'a>(record: &'a Record) -> Option<PartName<'a>> {
    let tool = record.tool.as_deref()?;
    Some(match record.mcp_server() {
        Some(server) => PartName { sort: Sort::Server, name: server },
        None => PartName { sort: Sort::Tool, name: tool },
    })
}

pub(super) fn invoked_skill<'a>(record: &'a Record) -> Option<PartName<'a>> {
    let name = record.skill.as_deref()?;
    matches!(record.known_kind()?, Kind::Call | Kind::Prompt).then_some(PartName { sort: Sort::Skill, name })
}

pub(super) fn hash(text: Option<&str>) -> u64 {
    xxh3_64(text.unwrap_or_default().as_bytes())
}

/// The sum of two costs, of which either may be unknown.
pub fn add_priced(one: Option<Usd>, other: Option<Usd>) -> Option<Usd> {
    one.into_iter().chain(other).reduce(|sum, usd| sum + usd)
}

impl Overhead {
    /// What `record` carries or uses, if anything.
    pub fn find(&mut self, record: &Record) -> Option<Finding> {
        let carried = carried_part(record).map(|part| Box::new(self.carried(&part, record)));
        let calls = called_part(record).map(|part| self.number(&part));
        let invokes = invoked_skill(record).map(|part| self.number(&part));
        let is_relevant = carried.is_some() || calls.is_some() || invokes.is_some();
        is_relevant.then(|| Finding { session: hash(record.session.as_deref()), carried, calls, invokes })
    }

    fn number(&mut self, part: &PartName) -> u32 {
        let known = self.parts.get_index_of(part);
        let new = || self.parts.insert_full(part.to_part()).0;
        known.unwrap_or_else(new) as u32
    }

    fn carried(&mut self, part: &PartName, record: &Record) -> Carried {
        let piece = record.defines.as_deref().or(record.source.as_deref()).or(record.id.as_deref());
        let place = Place {
            part: self.number(part),
            session: hash(record.session.as_deref()),
            subagent: hash(record.subagent.as_deref()),
            piece: if part.sort == Sort::Undivided { 0 } else { hash(piece) },
        };
        let entry = self.loads.entry(place);
        let place = entry.index() as u32;
        entry.or_default();
        if record.is_call() {
            return Carried { place, tokens: record.result_tokens.unwrap_or(0), usd: record.result_usd };
        }
        // What entered before the period has no `tokens` in it, but each request still pays for its size.
        let per_request = record.billed_tokens.unwrap_or(0) / record.rereads.unwrap_or(0).max(1);
        let tokens = record.tokens.filter(|&tokens| tokens > 0).unwrap_or(per_request);
        Carried { place, tokens, usd: record.usd }
    }

    /// Counts what [`Overhead::find`] found.
    pub fn count(&mut self, finding: &Finding) {
        if let Some(carried) = &finding.carried {
            let load = &mut self.loads[carried.place as usize];
            load.tokens = load.tokens.max(Some(carried.tokens));
            load.usd = add_priced(load.usd, carried.usd);
        }
        for part in finding.calls.into_iter().chain(finding.invokes) {
            let uses = self.uses.entry(part).or_default();
            uses.count += 1;
            uses.sessions.insert(finding.session);
        }
    }

    /// Undoes all counting.
    pub fn clear(&mut self) {
        self.loads.values_mut().for_each(|load| *load = Load::default());
        self.uses.clear();
    }

    /// The uses of a part, under each of its names.
    fn uses_of(&self, part: &Part) -> impl Iterator<Item = &Uses> {
        part.names().filter_map(|name| self.uses.get(&(self.parts.get_index_of(&name)? as u32)))
    }

    /// Each part that some request carried, in no order.
    pub fn summaries(&self) -> Vec<Summary<'_>> {
        let mut loads: Vec<_> = self.loads.iter().filter(|(_, load)| load.tokens.is_some()).collect();
        loads.sort_unstable_by_key(|(place, _)| (place.part, place.session, place.subagent));
        loads.chunk_by(|(one, _), (next, _)| one.part == next.part).map(|loads| self.summary(loads)).collect()
    }

    /// `loads` are all those of one part, with each transcript's together.
    fn summary(&self, loads: &[(&Place, &Load)]) -> Summary<'_> {
        let part = &self.parts[loads[0].0.part as usize];
        let mut sizes: Vec<u64> = loads
            .chunk_by(|(one, _), (next, _)| one.session == next.session && one.subagent == next.subagent)
            .map(|pieces| pieces.iter().filter_map(|(_, load)| load.tokens).fold(0, u64::saturating_add))
            .collect();
        sizes.sort_unstable();
        let used_in: HashSet<u64> = self.uses_of(part).flat_map(|uses| &uses.sessions).copied().collect();
        let mut sessions = used_in.clone();
        sessions.extend(loads.iter().map(|(place, _)| place.session));
        let can_be_used = matches!(part.sort, Sort::Tool | Sort::Server | Sort::Skill);
        Summary {
            sort: part.sort,
            name: &part.name,
            tokens: sizes[sizes.len() / 2],
            usd: loads.iter().map(|(_, load)| load.usd).fold(None, add_priced),
            sessions: sessions.len() as u64,
            uses: can_be_used.then(|| self.uses_of(part).map(|uses| uses.count).sum()),
            sessions_used: used_in.len() as u64,
        }
    }
}
