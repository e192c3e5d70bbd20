//! `overhead`: what every request carries before any work, what that cost, and how often it was used.

use std::cmp::Reverse;

use weighbridge_cli::text::{grouped, plural};
use weighbridge_record::Usd;

use super::data::Data;
use super::spec::{Need, Spec};
use crate::across::unused_tools;
use crate::key::OTHER;
use crate::numbers::{dollars, percent_of};
use crate::table::{Builder, Cell, Table};
use crate::tally::Tally;
use crate::tally::overhead::{Sort, Summary, add_priced};

/// The table's entry in the list.
pub const SPEC: Spec = Spec {
    help: Some("System prompt, tools, MCP servers, skills and CLAUDE.md"),
    ..Spec::new("overhead", &[Need::Records, Need::Overhead], table)
};

/// People see this many parts of each sort, unless `--limit` says otherwise. Programs get them all.
const ROWS: usize = 5;

/// What is said of a sort.
struct Words {
    /// For programs.
    name: &'static str,
    /// For people.
    title: &'static str,
}

fn words(sort: Sort) -> Words {
    let words = |name, title| Words { name, title };
    match sort {
        Sort::Undivided => words("baseline", "prompt and tools"),
        Sort::SystemPrompt => words("system_prompt", "system prompt"),
        Sort::Tool => words("tool", "tool"),
        Sort::Server => words("server", "MCP server"),
        Sort::Skill => words("skill", "skill"),
        Sort::File => words("file", "instructions"),
        Sort::Preamble => words("preamble", "preamble"),
    }
}

/// One part, or all those of a sort that the limit cut.
struct Row<'a> {
    part: Summary<'a>,
    /// How many parts it stands for, if it is of those that were cut.
    others: Option<u64>,
    usd_before: Option<Usd>,
}

impl Row<'_> {
    fn is_unused(&self) -> bool {
        self.part.uses == Some(0)
    }

    fn title(&self) -> String {
        match self.others {
            Some(count) => format!("{} more", grouped(count)),
            None if self.part.sort == Sort::Undivided => format!("{}, undivided", self.part.name),
            None => self.part.name.into(),
        }
    }

    /// A count of sessions, which cannot be added up over several parts.
    fn sessions(&self, count: u64) -> Cell {
        if self.others.is_some() { Cell::Empty } else { Cell::Count(count) }
    }

    fn absorb(&mut self, other: &Row) {
        self.part.name = OTHER;
        self.others = Some(self.others.unwrap_or(1) + 1);
        self.part.tokens = self.part.tokens.saturating_add(other.part.tokens);
        self.part.usd = add_priced(self.part.usd, other.part.usd);
        self.part.uses = self.part.uses.into_iter().chain(other.part.uses).reduce(u64::saturating_add);
        self.usd_before = add_priced(self.usd_before, other.usd_before);
    }
}

/// A row for each part of either period, by sort and then by cost.
fn all_rows<'a>(now: Vec<Summary<'a>>, before: Vec<Summary<'a>>) -> Vec<Row<'a>> {
    let mut rows: Vec<Row> =
        now.into_iter().map(|part| Row { part, others: None, usd_before: Some(Usd::ZERO) }).collect();
    for earlier in before {
        match rows.iter_mut().find(|row| row.part.sort == earlier.sort && row.part.name == earlier.name) {
            Some(row) => row.usd_before = earlier.usd,
            None => {
                let usd_before = earlier.usd;
                let usd = Some(Usd::ZERO);
                let part = Summary { tokens: 0, usd, sessions: 0, uses: None, sessions_used: 0, ..earlier };
                rows.push(Row { part, others: None, usd_before });
            }
        }
    }
    rows.sort_by_key(|row| (row.part.sort, Reverse(row.part.usd), Reverse(row.part.tokens), row.part.name));
    rows
}

/// Keeps the first `limit` rows of each sort. The rest become one row for the used and one for the unused.
fn cut(rows: Vec<Row>, limit: usize) -> Vec<Row> {
    let mut kept: Vec<Row> = Vec::new();
    for row in rows {
        let mut rest = kept.iter_mut().filter(|kept| kept.part.sort == row.part.sort).skip(limit);
        match rest.find(|rest| rest.is_unused() == row.is_unused()) {
            Some(rest) => rest.absorb(&row),
            None => kept.push(row),
        }
    }
    kept
}

/// `$1.20 (3.00% of the bill)`.
fn cost_in_words<'r>(rows: impl Iterator<Item = &'r Row<'r>>, bill: Usd) -> Option<String> {
    let usd = rows.map(|row| row.part.usd).fold(None, add_priced)?;
    Some(format!("{} ({} of the bill)", dollars(usd), percent_of(usd.dollars(), bill.dollars())))
}

/// What was paid for those of `parts`, which are of one sort, that were never used.
fn never_used(parts: &[Row], bill: Usd) -> Option<String> {
    let title = words(parts[0].part.sort).title;
    let unused = || parts.iter().filter(|row| row.is_unused());
    let cost = cost_in_words(unused(), bill)?;
    let all = plural(parts.len() as u64, title);
    Some(format!("Never used: {} of {all} that the transcripts list, for {cost}.", unused().count()))
}

/// What to do about the parts that were never used, if any of them can be turned off.
fn advice(tally: &Tally) -> Option<String> {
    if let Some(found) = unused_tools::of(tally).ok()? {
        return Some(format!("{}. See --table unused-tools.", found.action));
    }
    let has_unused = !unused_tools::all(tally).ok()?.is_empty();
    has_unused.then(|| "There are too few sessions to say that they are not needed.".into())
}

fn notes(rows: &[Row], tally: &Tally) -> Vec<String> {
    let bill = tally.total.usd;
    let mut notes = Vec::new();
    if let Some(cost) = cost_in_words(rows.iter(), bill) {
        notes.push(format!("In all {cost}. Tokens are a part's usual size, which each request pays for."));
    }
    let sorts = rows.chunk_by(|one, next| one.part.sort == next.part.sort);
    notes.extend(sorts.filter_map(|parts| never_used(parts, bill)));
    if rows.iter().any(|row| row.part.sort == Sort::Server) {
        notes.push(
            "A server that was called and never listed has no row here; `--by server` has them all.".into(),
        );
    }
    notes.extend(advice(tally));
    if rows.iter().any(|row| row.part.sort == Sort::Undivided) {
        notes.push(
            "Undivided: these transcripts do not log their system prompt and tools, so that row also holds any CLAUDE.md and MCP tools that they do not show. Claude Code logs them from about 2.1.300.".into(),
        );
    }
    notes
}

fn table(data: Data) -> Table {
    let before = data.before.filter(|before| SPEC.check(before).is_ok());
    let earlier = before.map(|before| before.overhead.summaries()).unwrap_or_default();
    let mut rows = all_rows(data.now.overhead.summaries(), earlier);
    let bill = data.total().usd;
    let notes = notes(&rows, data.now);
    if let Some(limit) = data.settings.limit.or(data.settings.format.is_for_people().then_some(ROWS)) {
        rows = cut(rows, limit);
    }

    let mut table = Builder::<Row>::new(SPEC.name, "What requests carry before any work", rows);
    table.text("what", "", |row| Cell::text(words(row.part.sort).name));
    table.text("", "what", |row| Cell::text(words(row.part.sort).title));
    table.text("name", "", |row| Cell::text(row.part.name));
    table.text("", "name", |row| Cell::text(row.title()));
    table.number("tokens", "tokens", |row| Cell::Count(row.part.tokens));
    table.number("usd", "cost", |row| row.part.usd.map_or(Cell::Empty, Cell::Usd));
    table.number("usd_pct", "of bill", move |row| {
        row.part.usd.map_or(Cell::Empty, |usd| Cell::share_of_bill(usd, bill))
    });
    if before.is_some() {
        table.number("usd_before", "before", |row| row.usd_before.map_or(Cell::Empty, Cell::Usd));
        table.number("usd_change", "change", |row| {
            row.part.usd.zip(row.usd_before).map_or(Cell::Empty, |(now, before)| Cell::Change(now - before))
        });
    }
    table.number("sessions", "sessions", |row| row.sessions(row.part.sessions));
    table.number("sessions_used", "used in", |row| match row.part.uses {
        Some(_) => row.sessions(row.part.sessions_used),
        None => Cell::Empty,
    });
    table.number("uses", "", |row| row.part.uses.map_or(Cell::Empty, Cell::Count));
    table.number("", "uses", |row| match row.part.uses {
        Some(0) => Cell::text("never"),
        uses => uses.map_or(Cell::Empty, Cell::Count),
    });
    notes.into_iter().for_each(|note| table.note(note));
    table.finish()
}
