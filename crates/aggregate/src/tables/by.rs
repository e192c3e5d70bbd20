//! `--by`: one row for each value of some fields.

use std::sync::Arc;

use weighbridge_record::{Stage, Value};

use super::data::Data;
use crate::groups::{self, Group};
use crate::settings::Format;
use crate::sums::{Count, Metric};
use crate::table::{Builder, Cell, Chart, Table};
use crate::tally::{View, block_end, row_key};

/// Groups that can be printed as rows, which aggregate reads back.
pub struct Rows<'a> {
    /// The fields that were grouped on.
    pub fields: Vec<&'a str>,
    /// The groups, in order.
    pub groups: Arc<Vec<Group<'a>>>,
}

/// Groups on `fields`, in the order asked for and within `limit`.
pub fn rows<'a>(data: Data<'a>, fields: Vec<&'a str>, limit: Option<usize>) -> Rows<'a> {
    let view = data.now.view;
    let mut groups = groups::in_view(view, &fields, data.now, data.before);
    let mut requests_alone = match view {
        View::Content => groups::add_requests(&mut groups, &fields, data.now),
        View::Requests => Vec::new(),
    };
    data.settings.order.arrange(&mut groups, &fields, limit);
    // These have no content to show. But saved rows must carry their sums, or a team would lose them.
    if data.settings.format == Format::Json {
        data.settings.order.arrange(&mut requests_alone, &fields, None);
        match groups.last_mut().filter(|last| last.key.is_rest()) {
            Some(rest) => requests_alone.iter().for_each(|group| rest.absorb(group)),
            None => groups.extend(requests_alone),
        }
    }
    Rows { fields, groups: Arc::new(groups) }
}

/// The same groups as a table.
pub fn table<'a>(data: Data<'a>, rows: &Rows<'a>) -> Table<'a> {
    let mut table =
        Builder::<Group>::new("by", &format!("By {}", rows.fields.join(", ")), rows.groups.clone());
    table.fetch_with(groups::fetch);
    let for_people = data.settings.format.is_for_people();
    for (position, field) in rows.fields.iter().enumerate() {
        let cell = move |group: &Group| match group.key.value(position) {
            None if for_people => Cell::text("(none)"),
            Some(Value::Number(number)) => Cell::Number(number),
            Some(Value::Text(text)) => Cell::text(text),
            _ => Cell::text(group.key.text(position).unwrap_or_default()),
        };
        match *field {
            // Text is shortened where room is short, and these must stay fit to give to `--since`.
            "hour" | "block" if rows.fields.len() > 1 => table.number(field, field, cell),
            _ => table.text(row_key(field), field, cell),
        }
    }
    match data.now.view {
        View::Content => content_columns(data, &rows.fields, &mut table),
        View::Requests => request_columns(data, &rows.fields, &mut table),
    }
    Table { is_overview: true, chart: Some(Chart::Groups), ..table.finish() }
}

fn count(count: Count) -> impl Fn(&Group) -> Cell {
    move |group| Cell::Count(group.sums[count])
}

fn miss_usd(group: &Group) -> Cell {
    group.sums.priced().map_or(Cell::Empty, |_| Cell::Usd(group.sums.miss_usd()))
}

fn request_columns<'a>(data: Data<'a>, fields: &[&str], table: &mut Builder<'a, Group<'a>>) {
    let block = fields.iter().position(|&field| field == "block");
    table.number("requests", "requests", count(Count::Requests));
    data.cost_columns(table, |group| group);
    // A block's end and its mark need the room.
    table.number(
        "billed_tokens",
        if block.is_some() { "" } else { "billed tokens" },
        count(Count::BilledTokens),
    );
    table.number("miss_usd", "misses", miss_usd);
    table.number("unpriced_tokens", "", |group| Cell::Count(group.sums.unpriced_tokens()));
    let shows_limits = block.is_some() || data.total().limit_hit();
    table.number("limit_hit", if shows_limits { "limit hit" } else { "" }, |group| {
        Cell::Flag(group.sums.limit_hit())
    });
    table.note("Misses are the part of the cost that cache misses added.");
    if let Some(position) = block {
        table.number("until", if fields.len() == 1 { "until" } else { "" }, move |group| {
            Cell::text(group.key.text(position).and_then(|start| block_end(&start)).unwrap_or_default())
        });
        table.note("A block is five hours. To see what one went on, give its start to --since and its end to --until.");
    }
}

fn content_columns<'a>(data: Data<'a>, fields: &[&str], table: &mut Builder<'a, Group<'a>>) {
    table.number("calls", "calls", count(Count::Calls));
    data.cost_columns(table, |group| group);
    let sort = data.settings.order.sort.and_then(Metric::named);
    if sort.and_then(View::of_metric) == Some(View::Requests) {
        table.number("", "requests", count(Count::Requests));
        table.number("", "misses", miss_usd);
    }
    table.number("billed_tokens", "billed tokens", count(Count::BilledTokens));
    data.char_columns(table, |group| group);
    table.number("result_chars", "", count(Count::ResultChars));
    if data.now.has_run(Stage::Classify) {
        table.number("lines", "", count(Count::Lines));
    }
    table.number("tokens", "", count(Count::Tokens));
    table.number("result_tokens", "", count(Count::ResultTokens));
    table.number("result_usd", "", |group| {
        group.sums.priced().map_or(Cell::Empty, |_| Cell::Usd(group.sums.result_usd))
    });
    table.number("unpriced_tokens", "", |group| Cell::Count(group.sums.unpriced_tokens()));
    // A request belongs to no one tool or kind of content.
    let has_requests = data.now.has_requests() && View::of_fields(fields).is_none();
    table.number(
        "requests",
        "",
        move |group| if has_requests { count(Count::Requests)(group) } else { Cell::Empty },
    );
    table.number("miss_usd", "", move |group| if has_requests { miss_usd(group) } else { Cell::Empty });
}
