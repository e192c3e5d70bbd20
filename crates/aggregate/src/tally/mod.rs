//! Adds up records and rows. There is one cell of sums for each combination of the fields that the report
//! groups on; every table is a roll-up of those cells.

mod dimension;
mod examples;
mod facts;
mod packed;
mod sums;

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashSet;
use indexmap::IndexMap;
use weighbridge_cli::run::{Result, Stop};
use weighbridge_json::Scanner;
use weighbridge_record::call::Role;
use weighbridge_record::{Field, Reason, Record, Stage, Text};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use dimension::{Dimension, OTHER, REST, row_key};
pub use examples::Example;
pub use facts::{Ids, ResultSet};
pub use sums::{Count, Metric, Sums};

use self::examples::Costliest;
use self::facts::{Fact, Facts};
use crate::Options;
use crate::args::TableName;

/// Each value as JSON, with a newline after it.
pub type Key = Box<str>;

/// A scenario's claim and assumption.
#[derive(Default)]
pub struct Words {
    pub claim: String,
    pub assumes: String,
}

/// How many calls went through a stage, and how many did not.
#[derive(Clone, Copy, Default)]
pub struct Coverage {
    pub with: u64,
    pub without: u64,
}

impl Coverage {
    fn note(&mut self, has: bool, calls: u64) {
        let side = if has { &mut self.with } else { &mut self.without };
        *side = side.saturating_add(calls);
    }

    pub fn is_missing(self) -> bool {
        self.with == 0 && self.without > 0
    }
}

pub struct Tally {
    pub dimensions: Vec<Dimension>,
    pub cells: IndexMap<Key, Sums, foldhash::fast::RandomState>,
    pub total: Sums,
    /// Calls and characters by line count.
    pub sizes: BTreeMap<(ResultSet, u64), (u64, u64)>,
    /// By cell, if the report names offenders.
    pub examples: Option<Vec<Option<Box<Example>>>>,
    pub costliest: Costliest,
    pub words: BTreeMap<String, Words>,
    pub threshold: Option<u64>,
    pub classified: Coverage,
    pub intercepted: Coverage,
    /// Calls of an agent that shunt can hook.
    pub hookable: Coverage,
    /// Calls whose request logged its prompt's size.
    pub with_usage: Coverage,
    pub may_overlap: bool,
    pub has_records: bool,
    pub has_rows: bool,
    pub is_demo: bool,
    /// Main threads, then subagents.
    pub transcripts: [HashSet<u64>; 2],
    facts: Facts,
    spreads: bool,
    key: Vec<u8>,
}

/// A hash that stands for the record's transcript.
pub fn transcript_of(record: &Record) -> u64 {
    let parts = [&record.agent, &record.session, &record.subagent];
    parts.iter().fold(0, |seed, part| xxh3_64_with_seed(part.as_deref().unwrap_or_default().as_bytes(), seed))
}

impl Tally {
    pub fn new(options: &Options, ids: Ids) -> Self {
        let mut dimensions: Vec<Dimension> = Vec::new();
        for name in options.fields() {
            if dimensions.iter().all(|known| known.name != name) {
                dimensions.push(Dimension::new(name, options.label.as_ref()));
            }
        }
        Tally {
            spreads: dimensions.iter().any(Dimension::spreads),
            dimensions,
            cells: IndexMap::default(),
            total: Sums::default(),
            sizes: BTreeMap::new(),
            examples: options.shows(TableName::Top).then(Vec::new),
            costliest: Costliest::new(options.limit.unwrap_or(crate::tables::TOP_ROWS)),
            words: BTreeMap::new(),
            threshold: None,
            classified: Coverage::default(),
            intercepted: Coverage::default(),
            hookable: Coverage::default(),
            with_usage: Coverage::default(),
            may_overlap: false,
            has_records: false,
            has_rows: false,
            is_demo: false,
            transcripts: Default::default(),
            facts: Facts::new(ids),
            key: Vec::new(),
        }
    }

    pub fn add(&mut self, record: &Record) -> Result<()> {
        if record.is_view() {
            // A whole report ends with rows that hold all its sums. A single table does not.
            let advice = "a table's rows cannot be added up again; save rows with `--by FIELD --format json`";
            return record.extra("report").map(drop).ok_or_else(|| Stop::Usage(advice.into()));
        }
        self.is_demo |= record.demo == Some(true);
        self.threshold = self.threshold.max(record.min_lines);
        for (name, saving) in record.savings.iter().flat_map(|named| &named.0) {
            self.note_words(
                name,
                saving.claim.as_deref().unwrap_or_default(),
                saving.assumes.as_deref().unwrap_or_default(),
            );
        }
        if record.is_row() {
            return self.add_row(record).map_err(Stop::Usage);
        }
        self.add_record(record);
        Ok(())
    }

    fn note_words(&mut self, scenario: &str, claim: &str, assumes: &str) {
        let Some(words) = self.words.get_mut(scenario) else {
            self.words.insert(scenario.into(), Words { claim: claim.into(), assumes: assumes.into() });
            return;
        };
        for (known, new, mixed) in
            [(&mut words.claim, claim, "mixed"), (&mut words.assumes, assumes, "Mixed settings.")]
        {
            if known != new && known != mixed {
                *known = mixed.into();
            }
        }
    }

    /// The cell of the key that was just built.
    fn cell(&mut self) -> usize {
        let key = str::from_utf8(&self.key).unwrap_or_default();
        self.cells.get_index_of(key).unwrap_or_else(|| self.cells.insert_full(key.into(), Sums::default()).0)
    }

    fn cell_of(&mut self, record: &Record, charge: Option<&weighbridge_record::Charge>) -> usize {
        self.key.clear();
        for dimension in &mut self.dimensions {
            let value = dimension.of_record(record, charge);
            dimension::write_value(value.as_ref(), &mut self.key);
            self.key.push(b'\n');
            dimension.seen |= value.is_some();
        }
        self.cell()
    }

    fn add_record(&mut self, record: &Record) {
        self.has_records = true;
        self.transcripts[usize::from(record.subagent.is_some())].insert(transcript_of(record));
        let cell = self.cell_of(record, None);
        let mut fact = Fact::new(cell, Sums::of_record(record), record);
        for charge in record.charges.iter().flatten() {
            let day = charge.day.as_deref().and_then(sums::date);
            if !self.spreads {
                fact.sums.cover(day);
                continue;
            }
            let mut part = Sums::default();
            part.cover(day);
            (part.usd, part.result_usd) =
                (charge.usd.unwrap_or_default(), charge.result_usd.unwrap_or_default());
            part[Count::BilledTokens] = charge.billed_tokens;
            if charge.usd.is_none() {
                *part.extras_mut().unpriced.slot(charge.model.as_deref().unwrap_or("unknown")) +=
                    charge.billed_tokens;
            }
            fact.spread(self.cell_of(record, Some(charge)), part);
        }
        if record.is_call() {
            self.hookable.note(record.reason != Some(Reason::OtherAgent.into()), 1);
            self.with_usage.note(record.context_tokens.is_some(), record.rereads.is_some().into());
            fact.sized = record.lines.and(match record.role() {
                Some(Role::Read) => Some(ResultSet::Read),
                Some(Role::Shell) if record.cat_family == Some(true) => Some(ResultSet::CatFamily),
                Some(Role::Shell) => Some(ResultSet::OtherShell),
                _ => None,
            });
            if let Some(examples) = &mut self.examples {
                examples.resize_with(self.cells.len(), || None);
                if examples[cell].as_ref().is_none_or(|best| best.loses_to(record)) {
                    examples[cell] = Some(Box::new(Example::of(record)));
                }
                self.costliest.offer(record);
            }
        }
        if let Some(fact) = self.facts.offer(record, fact) {
            self.count(fact);
        }
    }

    fn count(&mut self, fact: Fact) {
        self.classified.note(fact.classified, fact.sums[Count::Calls]);
        self.intercepted.note(fact.intercepted, fact.sums[Count::Calls]);
        if let Some(sized) = fact.sized {
            let (calls, chars) = self.sizes.entry((sized, fact.sums[Count::Lines])).or_default();
            (*calls, *chars) = (*calls + 1, chars.saturating_add(fact.sums[Count::ResultChars]));
        }
        fact.parts().for_each(|(cell, sums)| self.cells[cell].add(sums));
    }

    fn add_row(&mut self, row: &Record) -> std::result::Result<(), String> {
        let by = row.extra("by").and_then(|json| Vec::<Text>::read(&mut Scanner::new(json)).ok()?);
        let by: Vec<Cow<str>> = by.ok_or("a row's `by` must be a list of field names")?;
        let sums = Sums::of_row(row)?;
        self.has_rows = true;
        self.hookable.note(true, sums[Count::Calls]);
        self.classified.note(row.lines.is_some(), sums[Count::Calls]);
        self.intercepted.note(row.savings.is_some(), sums[Count::Calls]);
        self.key.clear();
        for dimension in &mut self.dimensions {
            let value = dimension.of_row(row, &by);
            dimension::write_value(value.as_ref().ok().and_then(Option::as_ref), &mut self.key);
            self.key.push(b'\n');
            let found = value.is_ok();
            (dimension.seen, dimension.lost) = (dimension.seen || found, dimension.lost || !found);
        }
        let cell = self.cell();
        self.cells[cell].add(&sums);
        Ok(())
    }

    pub fn close(mut self) -> Self {
        self.may_overlap = self.facts.may_overlap();
        self.facts.take().for_each(|fact| self.count(fact));
        self.cells.values().for_each(|sums| self.total.add(sums));
        self.costliest.cut();
        self
    }

    pub fn is_empty(&self) -> bool {
        !self.has_records && !self.has_rows
    }

    /// Why the tally cannot be grouped on `field`, if it cannot.
    pub fn lacks(&self, field: &str) -> Option<String> {
        let dimension = self.dimensions.iter().find(|dimension| dimension.name == field)?;
        match dimension.stage() {
            _ if dimension.lost => {
                Some(format!("some rows were saved without `{field}`; save them with `--by {field}`"))
            }
            _ if dimension.seen || self.is_empty() => None,
            Some(stage) => self.lacks_stage(stage, &format!("`{field}`")),
            None => Some(format!("no record has a field `{field}`")),
        }
    }

    /// Says that `what` needs a stage, if the records did not go through it.
    pub fn lacks_stage(&self, stage: Stage, what: &str) -> Option<String> {
        let name = match stage {
            Stage::Classify if self.classified.is_missing() => "classify",
            Stage::Intercept if self.intercepted.is_missing() => "intercept",
            _ => return None,
        };
        Some(format!("{what} needs fields that `{name}` adds: pair | classify | intercept | aggregate"))
    }
}
