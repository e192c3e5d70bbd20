//! The summary's lists of the costliest models, sessions and files. None has a row for the rest, so any can
//! lose its last rows.

use weighbridge_cli::text::grouped;
use weighbridge_record::Usd;

use crate::groups::Group;
use crate::sums::Count;
use crate::table::{Builder, Cell, Fit, Table};
use crate::tables::brief::{self, Clock};
use crate::tables::{Data, by, ranking, sessions, top};
use crate::tally::SessionTotal;

/// The rows of each list, if there is room for them and `--limit` does not say otherwise.
const ROWS: usize = 5;

/// The lists that the input allows.
pub fn all(data: Data) -> Vec<Table> {
    let mut lists: Vec<Table> = [models(data), sessions(data), files(data)].into_iter().flatten().collect();
    for list in &mut lists {
        list.rows = list.rows.min(data.settings.limit.unwrap_or(ROWS));
    }
    lists.retain(|list| list.rows > 0);
    lists
}

/// `The costliest of 9 models`, or `The model`.
fn title(count: usize, noun: &str) -> String {
    match count {
        1 => format!("The {noun}"),
        _ => format!("The costliest of {} {noun}s", grouped(count as u64)),
    }
}

fn models(data: Data) -> Option<Table> {
    if !data.now.can_group_on("model") {
        return None;
    }
    let data = data.comparable_on(&["model"]);
    let mut models = by::rows(data, vec!["model"], None).groups.to_vec();
    models.retain(|model| model.sums[Count::BilledTokens] > 0 && !model.key.is_rest());
    let mut table = Builder::<Group>::new("models", &title(models.len(), "model"), models);
    table.text("", "model", |model| Cell::text(model.key.name().unwrap_or("(not logged)".into())));
    data.cost_columns(&mut table, |model| model);
    table.number("", "billed tokens", |model| Cell::Count(model.sums[Count::BilledTokens]));
    // Input that was saved without its requests would make each of the others seem to cost more.
    if data.now.has_requests() && crate::notes::has_all_requests(data.now) {
        table.number("", "requests", |model| Cell::Count(model.sums[Count::Requests]));
        let each = |usd: Usd, requests: u64| (requests > 0).then(|| usd.scaled(1.0 / requests as f64));
        table.number("", "per request", move |model| {
            let usd = model.sums.priced().and_then(|usd| each(usd, model.sums[Count::Requests]));
            usd.map_or(Cell::Empty, Cell::Usd)
        });
    }
    Some(table.finish())
}

fn sessions(data: Data) -> Option<Table> {
    sessions::SPEC.check(data.now).ok()?;
    let requests = &data.now.requests;
    let bill = requests.totals.spend.usd;
    let mut all = requests.totals.sessions(requests);
    ranking::sort(&mut all, &data.settings, |session| &session.spend);
    let title = title(all.len(), "session") + " (`weighbridge --session ID` says why it cost what it did)";
    let mut table = Builder::<SessionTotal>::new(sessions::SPEC.name, &title, all);
    table.text("", "session", |session| Cell::text(session.short_id));
    table.fit(Fit::Whole);
    table.number("", "cost", |session| session.spend.usd.map_or(Cell::Empty, Cell::Usd));
    table.number("", "of bill", move |session| brief::share_cell(session.spend.usd, bill));
    table.text("", "project", |session| Cell::text(sessions::folder_name(session.project)));
    table.text("", "start", |session| Clock::of_hour(session.start.hour, requests).day(session.start.time));
    table.number("", "requests", |session| Cell::Count(session.spend.requests));
    table.number("", "largest context", |session| {
        Cell::text(format!("{} tokens", brief::tokens(session.spend.peak_tokens)))
    });
    if data.settings.shows_text {
        let titles = sessions::titles(data.now);
        table.text("", "title", move |session| {
            Cell::text(titles.get(session.id).copied().unwrap_or_default())
        });
        table.fit(Fit::OwnLine);
    }
    Some(table.finish())
}

fn files(data: Data) -> Option<Table> {
    top::SPEC.check(data.now).ok()?;
    let data = top::comparable(data);
    let mut files = top::files(data);
    data.settings.order.arrange(&mut files, &["file"], None);
    files.retain(|file| file.sums[Count::Calls] > 0 && !file.key.is_rest());
    let mut table = Builder::<Group>::new("files", &title(files.len(), "file"), files);
    table.text("", "file", |file| Cell::text(file.name()));
    table.number("", "reads and edits", |file| Cell::Count(file.sums[Count::Calls]));
    data.cost_columns(&mut table, |file| file);
    if data.total().priced().is_none() {
        data.char_columns(&mut table, |file| file);
    }
    Some(table.finish())
}
