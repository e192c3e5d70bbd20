//! `savings`: each scenario's claim, reach, gross and net.

use weighbridge_record::{Saving, Stage, Usd, scenario};

use super::data::Data;
use super::shunt;
use super::spec::{Need, Spec};
use crate::numbers::dollars;
use crate::render::text::WIDTH;
use crate::scenarios::{self, Scenario};
use crate::settings::Format;
use crate::table::{Builder, Cell, Chart, Fit, Table};

/// The table's entry in the list.
pub const SPEC: Spec =
    Spec { opens_with_answer: true, ..Spec::new("savings", &[Need::Stage(Stage::Intercept)], table) };

/// The columns that people do not get, to leave room for the low end and the evidence.
const CROWDED_OUT: [&str; 3] = ["calls", "saved_pct", "saved_chars_pct"];
/// Those that go too, in a narrow terminal.
const CROWDED_OUT_IF_NARROW: [&str; 2] = ["saved_usd", "chars_pct"];

fn usd_if(is_priced: bool, of: fn(&Saving<'static>) -> Usd) -> impl Fn(&Scenario) -> Cell {
    move |row| if is_priced { Cell::Usd(of(&row.saving)) } else { Cell::Empty }
}

fn table(data: Data) -> Table {
    let rows = scenarios::ranked(data.now);
    let mut notes = vec![
        "These are models of a past that did not happen. They overlap, so never add them up. Reach is the share of the bill, or of all characters, that a scenario touches.".into(),
    ];
    if data.now.is_partial() {
        notes
            .push("A filter kept only part of the bill, so a saving here may be a loss on the whole.".into());
    }
    let requests_usd = scenarios::bill_for(data.now, scenario::COMPACT_EARLIER);
    if requests_usd > Usd::ZERO && requests_usd != data.total().usd {
        let bill = dollars(requests_usd);
        notes.push(format!(
            "The what-ifs on compaction, the cache and the model are shares of the requests' {bill}."
        ));
    }
    notes.extend(shunt::notes(data));
    notes.extend(
        rows.iter()
            .filter(|row| !row.text.assumes.is_empty())
            .map(|row| format!("{}: {}", row.name, row.text.assumes)),
    );
    notes.extend(scenarios::left_out(data.now));
    if !data.now.has_run(Stage::Classify) {
        notes.push(format!("Put classify before intercept to see {}.", scenario::NEED_CLASSIFY.join(", ")));
    }
    let mut table = Builder::<Scenario>::new(SPEC.name, "What each saver would save", rows);
    table.text("scenario", "scenario", |row| Cell::text(&row.name));
    table.fit(Fit::Whole);
    table.text("claim", "claim", |row| Cell::text(&row.text.claim));
    data.saving_columns(&mut table, |row| &row.name, |row| &row.saving);
    if let Some(before) = data.before.filter(|before| before.has_run(Stage::Intercept)) {
        let earlier = scenarios::ranked(before);
        table.number("net_usd_before", "net before", move |row| {
            let then = earlier.iter().find(|then| then.name == row.name);
            Cell::Usd(then.map_or(Usd::ZERO, |then| then.saving.net_usd))
        });
    }
    let usd =
        |of: fn(&Saving) -> Option<Usd>| move |row: &Scenario| of(&row.saving).map_or(Cell::Empty, Cell::Usd);
    table.number("edited_usd", "", usd(|saving| saving.edited_usd));
    table.number("requests_usd", "", usd(|saving| saving.requests_usd));
    table.number("worker_usd", "", usd(|saving| saving.worker_usd));
    let is_priced = data.total().priced().is_some();
    table.number("net_low_usd", "low end", usd_if(is_priced, Saving::low));
    table.number("net_high_usd", "", usd_if(is_priced, Saving::high));
    shunt::wait_columns(&mut table);
    table.text("assumes", "", |row| Cell::text(&row.text.assumes));
    table.text("evidence", "evidence", |row| Cell::text(row.evidence.name()));
    table.text("action", "", |row| row.action.as_ref().map_or(Cell::Empty, Cell::text));
    let mut table = table.finish();
    let mut hidden = if is_priced { CROWDED_OUT.to_vec() } else { vec!["net_low_usd"] };
    if is_priced && data.settings.format == Format::Table && data.settings.width < WIDTH {
        hidden.extend(CROWDED_OUT_IF_NARROW);
    }
    for column in table.columns.iter_mut().filter(|column| hidden.contains(&&*column.key)) {
        column.title = "";
    }
    Table { notes, chart: Some(Chart::Claims), ..table }
}
