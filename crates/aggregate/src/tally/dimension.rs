//! A field that records are grouped on, and how to get its value from a record or a row.

use std::borrow::Cow;

use weighbridge_cli::text::closest;
use weighbridge_record::time::parse_day;
use weighbridge_record::{Charge, Getter, Kind, Record, Row, Stage, TextGetter, Value};

use super::view::View;
use super::visits::is_whole_path;
use crate::key::{CallKey, REST};
use crate::sums::Metric;

/// The names, other than those of sums, that a row or a table's line has of its own.
const ROW_NAMES: [&str; 18] = [
    "of_requests",
    "limit_hit",
    "marks",
    "v",
    "by",
    "other",
    "table",
    "first_day",
    "last_day",
    "first_billed_day",
    "last_billed_day",
    "partial",
    "savings",
    "sweep",
    "unpriced",
    "agent_priced",
    "usd_pct",
    "chars_pct",
];

/// A field that records are grouped on.
pub struct Dimension {
    /// The field's name, as in `--by`.
    pub name: String,
    /// Some record had a value, or some row was grouped on it.
    pub is_seen: bool,
    /// Some row was added up without it, so the total cannot be split by it.
    pub is_lost: bool,
    lookup: Lookup,
    /// The one view that has it, unless both may.
    view: Option<View>,
}

/// Where a dimension's value comes from.
enum Lookup {
    Day,
    Week,
    Month,
    Model,
    Branch,
    /// It is filled in from the hours, once all are known.
    Block,
    Kind,
    /// The record's own label, or else this one from `--label`.
    Label(Option<String>),
    /// A field of text that some stage adds.
    KnownText(TextGetter),
    /// Any other field that some stage adds.
    Known(Getter),
    /// It can be worked out from the tool's name.
    Server,
    /// So can this.
    Role,
    /// [`CallKey::FOLDER`].
    Folder,
    /// A field of the user's own, or one within another.
    Path,
}

/// A row's key for a grouping field. One that shares a name with the row's own fields gets a prefix.
pub fn row_key(field: &str) -> Cow<'_, str> {
    let is_taken = Metric::named(field).is_some() || ROW_NAMES.contains(&field);
    if is_taken { format!("by_{field}").into() } else { field.into() }
}

/// Whether `field` is a span of time, whose groups go in order of date.
pub fn is_time(field: &str) -> bool {
    matches!(field, "hour" | "block" | "day" | "week" | "month")
}

fn text(text: &str) -> Value<'_> {
    Value::Text(text.into())
}

impl Dimension {
    /// The dimension for the field `name`. `label` is that of `--label`.
    pub fn new(name: &str, label: Option<&str>) -> Self {
        let lookup = match name {
            "day" => Lookup::Day,
            "week" => Lookup::Week,
            "month" => Lookup::Month,
            "model" => Lookup::Model,
            "branch" => Lookup::Branch,
            "block" => Lookup::Block,
            "kind" => Lookup::Kind,
            "label" => Lookup::Label(label.map(String::from)),
            "server" => Lookup::Server,
            "role" => Lookup::Role,
            CallKey::FOLDER => Lookup::Folder,
            _ => match Record::text_getter(name) {
                Some(getter) => Lookup::KnownText(getter),
                None => Record::getter(name).map_or(Lookup::Path, Lookup::Known),
            },
        };
        Dimension { name: name.into(), lookup, view: View::of_field(name), is_seen: false, is_lost: false }
    }

    /// The field that `name`, which is not one, was most likely meant to be.
    pub fn name_like(name: &str) -> Option<&'static str> {
        match name {
            "date" | "daily" => Some("day"),
            "repo" | "folder" => Some("project"),
            _ => closest(
                name,
                Record::FIELDS.iter().copied().chain(["week", "month", "block", "role", "label"]),
            ),
        }
    }

    /// Whether one record's cost can fall on several of its values, as it does when read again next day.
    pub fn splits_cost(&self) -> bool {
        matches!(self.lookup, Lookup::Day | Lookup::Week | Lookup::Month | Lookup::Model | Lookup::Branch)
    }

    /// The stage that must have run for the field to exist, or `None` for a field of the user's own.
    pub fn stage(&self) -> Option<Stage> {
        match self.lookup {
            Lookup::KnownText(_) | Lookup::Known(_) => Record::stage_of(&self.name),
            Lookup::Path => None,
            _ => Some(Stage::Pair),
        }
    }

    /// The value for `record`, or for one of its charges.
    #[inline(always)]
    pub fn of_record<'r>(&'r self, record: &'r Record, charge: Option<&'r Charge>) -> Option<Value<'r>> {
        let day = || charge.and_then(|charge| charge.day.as_deref()).or(record.day.as_deref());
        match &self.lookup {
            Lookup::Day => day().map(text),
            Lookup::Week => week_of(day()?),
            Lookup::Month => month_of(day()?),
            Lookup::Model => {
                let charged = charge.and_then(|charge| charge.model.as_deref());
                charged.or(record.model.as_deref()).map(text)
            }
            Lookup::Branch => match charge {
                Some(charge) => charge.branch.as_deref().map(text),
                None => record.branch.as_deref().map(text),
            },
            Lookup::Block => None,
            Lookup::Kind => match &record.kind {
                Some(kind) => Some(text(kind.as_str())),
                None => record.is_call().then(|| text(Kind::Call.name())),
            },
            Lookup::Label(given) => record.get("label").or(given.as_deref().map(text)),
            Lookup::Known(get) => get(record),
            Lookup::KnownText(get) => get(record).map(text),
            Lookup::Server => record.mcp_server().map(text),
            Lookup::Folder => folder_of(record).map(text),
            Lookup::Role | Lookup::Path => record.get(&self.name),
        }
    }

    /// Whether `row` was grouped on this field, or on one that it can be worked out from.
    pub fn is_kept_by(&self, row: &Row) -> bool {
        if self.view == Some(View::Requests) && !row.of_requests {
            return false;
        }
        let has_hour = row.of_requests && row.is_grouped_on("hour");
        let can_be_derived = match self.lookup {
            Lookup::Day | Lookup::Block => has_hour,
            Lookup::Week | Lookup::Month => has_hour || row.is_grouped_on("day"),
            Lookup::Server if row.sums.server_overhead_records > Some(0) => false,
            Lookup::Server | Lookup::Role => row.is_grouped_on("tool"),
            Lookup::Label(_) => true,
            Lookup::Folder => row.is_grouped_on("project"),
            _ => false,
        };
        can_be_derived || row.is_grouped_on(&self.name)
    }

    /// The value for a row that kept this field.
    pub fn of_row<'r>(&'r self, row: &'r Row) -> Option<Value<'r>> {
        let is_grouped_on = row.is_grouped_on(&self.name);
        // Even the row for what a limit cut belongs to one person.
        if let Lookup::Label(given) = &self.lookup
            && !is_grouped_on
        {
            return row.value("label").or(given.as_deref().map(text));
        }
        if row.other {
            return Some(Value::Nested(REST.into()));
        }
        if is_grouped_on {
            return row.value(&row_key(&self.name));
        }
        let text_of = |field| match row.value(field) {
            Some(Value::Text(text)) => Some(text),
            _ => None,
        };
        let mut stand_in = Record::default();
        let day_of_hour = || Some(text_of("hour")?.get(.."YYYY-MM-DD".len())?.to_owned().into());
        stand_in.day = text_of("day").or_else(day_of_hour);
        stand_in.tool = text_of("tool");
        if matches!(self.lookup, Lookup::Folder) {
            stand_in.project = text_of("project");
            stand_in.family = text_of("family");
            stand_in.target = text_of("target");
        }
        match self.of_record(&stand_in, None)? {
            Value::Text(derived) => Some(Value::Text(derived.into_owned().into())),
            _ => None,
        }
    }
}

/// The project of a call that reads or edits a file by a relative path.
fn folder_of<'r>(record: &'r Record) -> Option<&'r str> {
    let target = record.target.as_deref()?;
    let is_relative_file = !is_whole_path(target) && CallKey::touches_file(record.family.as_deref());
    record.project.as_deref().filter(|_| is_relative_file)
}

/// The ISO week: `2026-W09`.
fn week_of(day: &str) -> Option<Value<'static>> {
    let week = parse_day(day)?.iso_week_date();
    Some(Value::Text(format!("{}-W{:02}", week.year(), week.week()).into()))
}

fn month_of(day: &str) -> Option<Value<'_>> {
    day.get(.."YYYY-MM".len()).map(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_by_day_can_be_grouped_by_week_but_not_by_tool() {
        let row = Row::parse(r#"{"by":["day"],"day":"2027-01-02","calls":1}"#).unwrap();
        let week = Dimension::new("week", None);
        assert!(week.is_kept_by(&row));
        assert_eq!(week.of_row(&row), Some(text("2026-W53")));
        assert!(!Dimension::new("tool", None).is_kept_by(&row));
    }

    #[test]
    fn the_row_for_what_a_limit_cut_keeps_its_label() {
        let row = Row::parse(r#"{"by":["tool"],"tool":"other","other":true,"label":"laptop"}"#).unwrap();
        assert_eq!(Dimension::new("label", None).of_row(&row), Some(text("laptop")));
        assert_eq!(Dimension::new("tool", None).of_row(&row), Some(Value::Nested(REST.into())));
    }
}
