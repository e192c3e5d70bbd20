//! The tools, MCP servers and skills that a user can turn off: what each cost by being there, and whether
//! it was used. Rows carry these sums, so a use in one row counts against the cost in another.

use std::collections::BTreeMap;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use weighbridge_record::tools::is_essential;
use weighbridge_record::{Agent, Agents, Named, PartSums, Record, Row, Usd};

use super::CellId;
use super::overhead::{Part, PartName, Sort, called_part, carried_part, hash, invoked_skill};

/// A part must go unused in this many sessions before its removal is advised.
pub const TELLING_SESSIONS: usize = 5;
/// The name of a skill that was invoked by a call which does not say which, as on records saved by 0.1.0.
const ANY_SKILL: &str = "*";
/// The sorts that can be turned off, and what a row calls them.
const SORTS: [(Sort, &str); 3] = [(Sort::Tool, "tool"), (Sort::Server, "server"), (Sort::Skill, "skill")];

/// The sums of one part.
#[derive(Clone, Default)]
pub struct Standing {
    /// What carrying it cost.
    pub usd: Usd,
    /// Its calls or invocations.
    pub uses: u64,
    /// The agents that carried it.
    pub agents: Agents,
    /// The lowest [`TELLING_SESSIONS`] hashes of the sessions that carried it. However the records are
    /// divided into rows, these come out the same.
    sessions: Vec<u32>,
}

impl Standing {
    fn add(&mut self, other: &Standing) {
        self.usd += other.usd;
        self.uses = self.uses.saturating_add(other.uses);
        self.agents = self.agents.union(other.agents);
        self.sessions.extend(&other.sessions);
        self.sessions.sort_unstable();
        self.sessions.dedup();
        self.sessions.truncate(TELLING_SESSIONS);
    }

    /// Whether enough sessions carried it to say that it is not needed.
    pub fn is_telling(&self) -> bool {
        self.sessions.len() >= TELLING_SESSIONS
    }

    fn of_row(saved: &PartSums) -> Result<Self, String> {
        let sessions = saved.sessions.iter().flatten().map(|text| u32::from_str_radix(text, 16));
        let sessions = sessions.collect::<Result<_, _>>();
        Ok(Standing {
            usd: saved.usd,
            uses: saved.uses,
            agents: saved.agents.unwrap_or_default(),
            sessions: sessions.map_err(|_| "the `sessions` of `parts` must be hashes in hexadecimal")?,
        })
    }

    fn to_row(&self) -> PartSums<'static> {
        let is_carried = !self.sessions.is_empty();
        let sessions = self.sessions.iter().map(|hash| format!("{hash:x}").into());
        PartSums {
            usd: self.usd,
            uses: self.uses,
            sessions: is_carried.then(|| sessions.collect()),
            agents: is_carried.then_some(self.agents),
        }
    }
}

/// What a record or a row adds to one part in one cell. It is counted once it is known not to be a repeat.
pub struct Finding {
    place: Place,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    cell: u32,
    part: usize,
}

/// One part over the whole period.
pub struct Total<'a> {
    /// What it is.
    pub sort: Sort,
    /// Its name.
    pub name: &'a str,
    /// Its sums. The uses are those under any of its names.
    pub standing: Standing,
}

/// The parts of one period.
#[derive(Default)]
pub struct Parts {
    names: IndexSet<Part, RandomState>,
    sums: HashMap<Place, Standing>,
    /// Some row has calls and does not say what they used.
    pub is_incomplete: bool,
}

/// What a row or a table calls `sort`, if it can be turned off.
pub fn sort_name(sort: Sort) -> Option<&'static str> {
    SORTS.into_iter().find(|(known, _)| *known == sort).map(|(_, name)| name)
}

fn is_optional(part: &PartName) -> bool {
    sort_name(part.sort).is_some() && !(part.sort == Sort::Tool && is_essential(part.name))
}

/// Any agent's MCP servers can be turned off. Only for Claude Code is a setting known for the rest.
fn has_switch(part: &PartName, agent: Agent) -> bool {
    is_optional(part) && (agent == Agent::CLAUDE || part.sort == Sort::Server)
}

impl Parts {
    fn finding(&mut self, cell: CellId, part: &PartName, standing: Standing) -> Finding {
        let known = self.names.get_index_of(part);
        let part = known.unwrap_or_else(|| self.names.insert_full(part.to_part()).0);
        Finding { place: Place { cell: cell.position as u32, part }, standing }
    }

    /// What `record` carries or uses. `cell` is its own, and `charge_cells` are those of its charges if its
    /// cost goes to them.
    pub fn find(&mut self, record: &Record, cell: CellId, charge_cells: &[CellId]) -> Vec<Finding> {
        let mut findings = Vec::new();
        let agent = || Agent::named(record.agent.as_deref().unwrap_or_default());
        if let Some(part) = carried_part(record).filter(|part| has_switch(part, agent())) {
            // A call that loads a server's tools carries them in its result.
            let carrying = |usd: Option<Usd>, result_usd: Option<Usd>| Standing {
                usd: if record.is_call() { result_usd } else { usd }.unwrap_or_default(),
                uses: 0,
                agents: Agents::only(agent()),
                sessions: vec![hash(record.session.as_deref()) as u32],
            };
            if charge_cells.is_empty() {
                findings.push(self.finding(cell, &part, carrying(record.usd, record.result_usd)));
            }
            for (&cell, charge) in charge_cells.iter().zip(record.charges.iter().flatten()) {
                findings.push(self.finding(cell, &part, carrying(charge.usd, charge.result_usd)));
            }
        }
        let is_skill_call = record.tool.as_deref() == Some(weighbridge_record::tools::SKILL);
        let unnamed_skill = is_skill_call.then_some(PartName { sort: Sort::Skill, name: ANY_SKILL });
        let used = called_part(record).into_iter().chain(invoked_skill(record).or(unnamed_skill));
        for part in used.filter(is_optional) {
            findings.push(self.finding(cell, &part, Standing { uses: 1, ..Standing::default() }));
        }
        findings
    }

    /// The same for a saved row. Sorts that this release does not know are passed over.
    pub fn find_in_row(&mut self, row: &Row, cell: CellId) -> Result<Vec<Finding>, String> {
        self.is_incomplete |= row.parts.is_none() && row.sums.calls > 0;
        let mut findings = Vec::new();
        for (key, saved) in row.parts.iter().flat_map(|parts| &parts.0) {
            let Some((word, name)) = key.split_once(':') else { continue };
            let Some((sort, _)) = SORTS.into_iter().find(|(_, known)| *known == word) else { continue };
            let part = PartName { sort, name };
            if is_optional(&part) {
                findings.push(self.finding(cell, &part, Standing::of_row(saved)?));
            }
        }
        Ok(findings)
    }

    /// Counts what was found.
    pub fn count(&mut self, finding: &Finding) {
        self.sums.entry(finding.place).or_default().add(&finding.standing);
    }

    /// Undoes all counting.
    pub fn clear(&mut self) {
        self.sums.clear();
    }

    /// Each part that some request carried, in no order.
    pub fn totals(&self) -> Vec<Total<'_>> {
        let mut sums = vec![Standing::default(); self.names.len()];
        for (place, standing) in &self.sums {
            sums[place.part].add(standing);
        }
        let uses_of = |name: PartName| self.names.get_index_of(&name).map_or(0, |part| sums[part].uses);
        let carried = self.names.iter().zip(&sums).filter(|(_, standing)| !standing.sessions.is_empty());
        let totals = carried.map(|(part, standing)| {
            let any_of_its_sort = PartName { sort: part.sort, name: ANY_SKILL };
            let uses = part.names().chain([any_of_its_sort]).map(uses_of).fold(0, u64::saturating_add);
            Total { sort: part.sort, name: &part.name, standing: Standing { uses, ..standing.clone() } }
        });
        totals.collect()
    }

    /// The sums of each part in each cell of content, with that cell's position. They are in no order.
    pub fn by_cell(&self) -> impl Iterator<Item = (usize, CellPart<'_>)> {
        let sums = self.sums.iter();
        sums.map(|(place, standing)| {
            (place.cell as usize, CellPart { part: &self.names[place.part], standing })
        })
    }
}

/// The sums of one part in one cell.
pub struct CellPart<'a> {
    part: &'a Part,
    standing: &'a Standing,
}

/// The `parts` of a row whose cells have these.
pub fn to_row<'a>(cell_parts: impl Iterator<Item = &'a CellPart<'a>>) -> Named<'static, PartSums<'static>> {
    let mut sums: BTreeMap<String, Standing> = BTreeMap::new();
    for CellPart { part, standing } in cell_parts {
        let key = [sort_name(part.sort).unwrap_or_default(), &part.name].join(":");
        sums.entry(key).or_default().add(standing);
    }
    Named(sums.into_iter().map(|(key, standing)| (key.into(), standing.to_row())).collect())
}
