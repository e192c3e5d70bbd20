//! A field that records are grouped on.

use std::borrow::Cow;

use weighbridge_record::{Charge, Field, Getter, Kind, Record, Stage, Value};

use super::sums::{Metric, date};

/// What a row holds in every grouping field when it stands for all that a limit cut.
pub const OTHER: &str = "other";
/// The same in a key. It is not JSON, so no real value, such as the family "other", can equal it.
pub const REST: &str = "rest";

pub struct Dimension {
    pub name: String,
    source: Source,
    /// Some record had a value.
    pub seen: bool,
    /// Some row was added up without it.
    pub lost: bool,
}

enum Source {
    Day,
    Week,
    Month,
    Model,
    Kind,
    Label(Option<String>),
    Known(Getter),
    Path,
}

/// A row's key for a grouping field. One that shares a name with the row's own fields gets a prefix.
pub fn row_key(name: &str) -> Cow<'_, str> {
    let own = [
        "v",
        "by",
        "other",
        "table",
        "first_day",
        "last_day",
        "savings",
        "sweep",
        "unpriced",
        "usd_pct",
        "chars_pct",
    ];
    if Metric::named(name).is_some() || own.contains(&name) {
        format!("by_{name}").into()
    } else {
        name.into()
    }
}

/// Appends `value` as JSON on one line.
pub fn write_value(value: Option<&Value>, key: &mut Vec<u8>) {
    match value {
        None => key.extend_from_slice(b"null"),
        Some(Value::Text(text)) => text.write(key),
        Some(Value::Number(number)) => number.write(key),
        Some(Value::Flag(flag)) => flag.write(key),
        Some(Value::Nested(json)) => key.extend_from_slice(weighbridge_json::compact(json).as_bytes()),
    }
}

impl Dimension {
    pub fn new(name: &str, label: Option<&String>) -> Self {
        let source = match name {
            "day" => Source::Day,
            "week" => Source::Week,
            "month" => Source::Month,
            "model" => Source::Model,
            "kind" => Source::Kind,
            "label" => Source::Label(label.cloned()),
            _ => Record::getter(name).map_or(Source::Path, Source::Known),
        };
        Dimension { name: name.into(), source, seen: false, lost: false }
    }

    pub fn is_time(name: &str) -> bool {
        matches!(name, "day" | "week" | "month")
    }

    /// Whether one record's cost can fall on several of its values.
    pub fn spreads(&self) -> bool {
        matches!(self.source, Source::Day | Source::Week | Source::Month | Source::Model)
    }

    /// The stage that must have run for the field to exist, or `None` for a field of the user's own.
    pub fn stage(&self) -> Option<Stage> {
        let is_derived =
            Self::is_time(&self.name) || matches!(self.name.as_str(), "server" | "role" | "label");
        if is_derived { Some(Stage::Pair) } else { Record::stage_of(&self.name) }
    }

    pub fn of_record<'r>(&'r self, record: &'r Record, charge: Option<&'r Charge>) -> Option<Value<'r>> {
        let day = || charge.and_then(|charge| charge.day.as_deref()).or(record.day.as_deref());
        let text = |text: &'r str| Value::Text(text.into());
        match &self.source {
            Source::Day => day().map(text),
            Source::Month => day()?.get(..7).map(text),
            Source::Week => {
                let week = date(day()?)?.iso_week_date();
                Some(Value::Text(format!("{}-W{:02}", week.year(), week.week()).into()))
            }
            Source::Model => {
                charge.and_then(|charge| charge.model.as_deref()).or(record.model.as_deref()).map(text)
            }
            Source::Kind => record
                .kind
                .as_ref()
                .map(|kind| kind.as_str())
                .or(record.is_call().then_some(Kind::Call.name()))
                .map(text),
            Source::Label(given) => record.get("label").or(given.as_deref().map(text)),
            Source::Known(get) => get(record),
            Source::Path => record.get(&self.name),
        }
    }

    /// `by` lists the row's grouping fields. The error says that the row was added up without this one.
    pub fn of_row<'r>(&'r self, row: &'r Record, by: &[Cow<str>]) -> Result<Option<Value<'r>>, ()> {
        let has = |name: &str| by.iter().any(|field| field == name);
        let is_derived = match self.name.as_str() {
            "week" | "month" => has("day"),
            "server" | "role" => has("tool"),
            name => name == "label" && !has(name),
        };
        if !has(&self.name) && !is_derived {
            Err(())
        } else if row.extra(OTHER) == Some("true") && (has(&self.name) || self.name != "label") {
            Ok(Some(Value::Nested(REST)))
        } else if has(&self.name) {
            Ok(row.get(&row_key(&self.name)))
        } else {
            Ok(self.of_record(row, None))
        }
    }
}
