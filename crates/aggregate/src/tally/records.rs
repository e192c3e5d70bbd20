//! Adds a record to a tally.

use weighbridge_record::{Charge, Record, Stage};
use xxhash_rust::xxh3::xxh3_64;

use super::coverage::count_stages;
use super::findings::Finding;
use super::held::{Candidate, HeldFinding, Journal, Transcript};
use super::marks::Mark;
use super::{CellId, Tally, View, scenario_text, sizes};
use crate::key;
use crate::sums::{self, Adder, Amount, Sums};

/// Where the amounts for one cell go.
struct Posting<'t> {
    /// The cell's sums, unless records are only held.
    sums: Option<&'t mut Sums>,
    /// The journal, if records are held.
    journal: Option<Journal<'t>>,
}

impl Adder for Posting<'_> {
    #[inline(always)]
    fn add_amount(&mut self, amount: Amount) {
        if let Some(sums) = &mut self.sums {
            sums.add_amount(amount);
        }
        if let Some(journal) = &mut self.journal {
            journal.add_amount(amount);
        }
    }
}

fn charges<'r>(record: &'r Record) -> &'r [Charge<'r>] {
    record.charges.as_deref().unwrap_or_default()
}

impl Tally {
    /// Adds one record.
    pub fn add_record(&mut self, record: &Record) {
        if record.is_request() {
            self.requests.add(record);
        } else {
            self.contents.add(record, &mut self.requests);
        }
        self.extent.note_record(record);
        self.is_demo |= record.demo == Some(true);
        self.has_undated |= record.undated == Some(true);
        self.min_lines = self.min_lines.max(record.min_lines);
        scenario_text::note(&mut self.scenarios, &record.savings);

        let cell = self.cell_of(record, None);
        self.charge_cells.clear();
        if self.splits_cost {
            for charge in charges(record) {
                let cell = self.cell_of(record, Some(charge));
                self.charge_cells.push(cell);
            }
        }
        self.note_identity(record, cell);
        self.post_amounts(record, cell);
        self.post_findings(record, cell);
        if record.is_call() {
            if self.counts_ahead() {
                count_stages(&mut self.stages, Stage::ALL.map(|stage| record.went_through(stage)), 1);
            }
            if let Some(examples) = &mut self.examples {
                examples.offer(cell.position, record);
            }
        }
    }

    /// The cell for `record`, or for one of its charges.
    fn cell_of(&mut self, record: &Record, charge: Option<&Charge>) -> CellId {
        self.key.clear();
        for dimension in &mut self.dimensions {
            let value = dimension.of_record(record, charge);
            key::push_value(&mut self.key, value.as_ref());
            dimension.is_seen |= value.is_some();
        }
        self.cell_of_key(View::of_record(record))
    }

    fn counts_ahead(&self) -> bool {
        self.held.as_ref().is_none_or(|held| !held.is_uncounted)
    }

    #[inline]
    fn posting(&mut self, cell: CellId) -> Posting<'_> {
        let counts_ahead = self.counts_ahead();
        let mut journal = self.held.as_mut().map(|held| held.records.journal());
        if let Some(journal) = &mut journal {
            journal.choose_cell(cell);
        }
        let cells = match cell.view {
            View::Content => &mut self.content_cells,
            View::Requests => &mut self.request_cells,
        };
        Posting { sums: counts_ahead.then(|| &mut cells.sums[cell.position]), journal }
    }

    /// All goes to the record's own `cell`, except a cost that is split over its charges' cells.
    fn post_amounts(&mut self, record: &Record, cell: CellId) {
        let keeps_savings = self.keeps_savings;
        let is_split = !self.charge_cells.is_empty();
        let own = &mut self.posting(cell);
        match cell.view {
            View::Content => sums::add_content(own, record),
            View::Requests => sums::add_request(own, record),
        }
        if keeps_savings {
            sums::add_savings(own, record);
        }
        if is_split {
            for (position, charge) in charges(record).iter().enumerate() {
                sums::add_charge(&mut self.posting(self.charge_cells[position]), record, charge);
            }
        } else {
            sums::add_cost(own, record);
            for charge in charges(record) {
                sums::add_day(own, charge.day.as_deref());
            }
        }
        if let Some(held) = &mut self.held {
            held.records.journal().end_record();
        }
    }

    fn post_findings(&mut self, record: &Record, cell: CellId) {
        if record.is_call() {
            if let Some(finding) = sizes::Finding::of(record) {
                self.post_finding(Finding::Size(finding));
            }
            if self.keeps_visits
                && let Some(finding) = self.visits.find(record)
            {
                self.post_finding(Finding::Visit(finding));
            }
        }
        if self.keeps_overhead
            && let Some(finding) = self.overhead.find(record)
        {
            self.post_finding(Finding::Overhead(finding));
        }
        if self.keeps_savings {
            for finding in self.parts.find(record, cell, &self.charge_cells) {
                self.post_finding(Finding::Part(finding));
            }
        }
    }

    fn post_finding(&mut self, finding: Finding) {
        if self.counts_ahead() {
            self.count_finding(&finding);
        }
        if let Some(held) = &mut self.held {
            held.findings.push(HeldFinding { record: held.records.count() - 1, finding });
        }
    }

    /// Notes which record this is, and starts what is held of it.
    fn note_identity(&mut self, record: &Record, cell: CellId) {
        let transcript = self.transcripts.note(record);
        let keeps_marks = self.content_cells.marks.is_some();
        if self.held.is_none() && !keeps_marks {
            return;
        }
        let id = record.id.as_ref().map(|id| xxh3_64(id.as_bytes()));
        let mark = id.map(|id| Mark::of(record, id));
        if let Some(mark) = mark.filter(|_| keeps_marks) {
            self.cells_mut(cell.view).mark(cell.position, mark);
            for (position, charge) in charges(record).iter().enumerate() {
                let cell = *self.charge_cells.get(position).unwrap_or(&cell);
                self.cells_mut(cell.view).mark(cell.position, mark.of_charge(charge));
            }
        }
        let Some(held) = &mut self.held else { return };
        let billed_tokens = if self.charge_cells.is_empty() {
            sums::billed_tokens(record)
        } else {
            charges(record).iter().map(|charge| charge.billed_tokens).fold(0, u64::saturating_add)
        };
        let transcript =
            Transcript { id: transcript, session: record.session.as_deref().unwrap_or_default() };
        held.records.start(id, transcript, &Candidate::of(record, mark, billed_tokens));
    }
}
