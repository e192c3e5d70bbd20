//! The row: the sums of a group of records, which `aggregate --by FIELD -f json` writes and reads back.
//! docs/reports.md gives each field's meaning.

mod write;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::value::RawValue;

use crate::serde_field::{read, read_some};
use crate::worlds::Worlds;
use crate::{Json, Named, PartSums, Saving, Stage, Text, Usd, Value};

/// The sums of the records that have the same values of some fields.
///
/// ```text
/// {"v":1,"by":["tool"],"tool":"Read","calls":2,"chars":900,"usd":0.25,"first_day":"2026-03-01"}
/// ```
///
/// Here `by` is `["tool"]`, `values` has `"Read"` under `tool`, and `sums` has the calls, characters and
/// dollars.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Row<'a> {
    /// The format version.
    #[serde(deserialize_with = "read")]
    pub v: u64,
    /// The fields that the records were grouped on.
    #[serde(deserialize_with = "read")]
    pub by: Vec<Text<'a>>,
    /// The values of those fields, by key. In a row that was read, every other member is here too, so that
    /// a label or a field added by hand can be looked up.
    #[serde(skip)]
    pub values: RowValues<'a>,
    /// The row stands for all the groups that `--limit` cut.
    #[serde(deserialize_with = "read")]
    pub other: bool,
    /// The cost is summed over request records, so the row must never be added to one of content.
    #[serde(deserialize_with = "read")]
    pub of_requests: bool,
    /// What the records add up to.
    #[serde(skip)]
    pub sums: RowSums<'a>,
    /// Characters divided by `--chars-per-token`. It is not read back.
    #[serde(skip)]
    pub tokens_estimate: Option<f64>,
    /// The same group in the period of `--compare`. It is not read back.
    #[serde(skip)]
    pub before: Option<RowBefore>,
    /// Whose sums these are, and of when.
    #[serde(skip)]
    pub origin: RowOrigin<'a>,
    /// What each scenario would save. It is present, if empty, when the calls went through intercept.
    #[serde(deserialize_with = "read_some")]
    pub savings: Option<Named<'a, Saving<'a>>>,
    /// What blocking long reads would save, by threshold.
    #[serde(deserialize_with = "read_some")]
    pub sweep: Option<Named<'a, Saving<'a>>>,
    /// The tools, MCP servers and skills that can be turned off, under keys such as `tool:WebSearch`. It is
    /// present, if empty, on every row with calls whose uses are known.
    #[serde(deserialize_with = "read_some")]
    pub parts: Option<Named<'a, PartSums<'a>>>,
    /// What its requests would have cost under each compaction window and cache lifetime.
    #[serde(deserialize_with = "read_some")]
    pub worlds: Option<Worlds>,
    /// The last day on which they showed each sign of those settings, by which advice tells what is in force.
    #[serde(deserialize_with = "read_some")]
    pub last_seen: Option<Named<'a, Text<'a>>>,
    /// A sample of its records' times and hashed ids, by which rows that overlap are found.
    #[serde(deserialize_with = "read_some")]
    pub marks: Option<Text<'a>>,
}

/// Members of a row whose keys are chosen at run time, each with its value as JSON.
#[derive(Debug, Default)]
pub struct RowValues<'a>(pub Vec<(Text<'a>, Json<'a>)>);

/// A row's sums. Those that a record has too go by the record's names.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct RowSums<'a> {
    /// Tool calls.
    #[serde(deserialize_with = "read")]
    pub calls: u64,
    /// Characters of all content. If a row has none, `result_chars` stands in.
    #[serde(deserialize_with = "read_some")]
    pub chars: Option<u64>,
    /// Characters of tool results.
    #[serde(deserialize_with = "read")]
    pub result_chars: u64,
    /// Lines of results and text. Absent if the records did not go through classify.
    #[serde(deserialize_with = "read_some")]
    pub lines: Option<u64>,
    /// Images in results.
    #[serde(deserialize_with = "read")]
    pub images: u64,
    /// The content's size in the window.
    #[serde(deserialize_with = "read")]
    pub tokens: u64,
    /// The results' part of `tokens`.
    #[serde(deserialize_with = "read")]
    pub result_tokens: u64,
    /// The part of `tokens` that comes from the API's usage counts.
    #[serde(deserialize_with = "read")]
    pub measured_tokens: u64,
    /// The part of `tokens` that was estimated from characters.
    #[serde(deserialize_with = "read")]
    pub estimated_tokens: u64,
    /// Tokens paid for, every re-read included.
    #[serde(deserialize_with = "read")]
    pub billed_tokens: u64,
    /// Calls that a hook denied. Absent if there were none.
    #[serde(deserialize_with = "read_some")]
    pub blocked_calls: Option<u64>,
    /// The part of `billed_tokens` on `unlogged` records. Absent if zero.
    #[serde(deserialize_with = "read_some")]
    pub unlogged_tokens: Option<u64>,
    /// The part of `unlogged_tokens` that side requests explain. Absent if zero.
    #[serde(deserialize_with = "read_some")]
    pub side_tokens: Option<u64>,
    /// Calls whose request logged no usage. Absent if zero.
    #[serde(deserialize_with = "read_some")]
    pub calls_without_usage: Option<u64>,
    /// Calls of an agent that shunt cannot hook. Absent if zero.
    #[serde(deserialize_with = "read_some")]
    pub other_agent_calls: Option<u64>,
    /// Records of an MCP server that are not calls, so that `tool` does not tell their server. Absent if zero.
    #[serde(deserialize_with = "read_some")]
    pub server_overhead_records: Option<u64>,
    /// The cost. Absent if none of the tokens has a price.
    #[serde(deserialize_with = "read_some")]
    pub usd: Option<Usd>,
    /// The results' part of `usd`.
    #[serde(deserialize_with = "read_some")]
    pub result_usd: Option<Usd>,
    /// Billed tokens by model, for models with no price.
    #[serde(deserialize_with = "read_some")]
    pub unpriced: Option<Named<'a, u64>>,
    /// An estimate of cost that the transcripts show and do not log. It is no part of `usd`.
    #[serde(deserialize_with = "read_some")]
    pub missing_usd: Option<Usd>,
    /// The same, by the records' `missing_cause`.
    #[serde(deserialize_with = "read_some")]
    pub missing_by_cause: Option<Named<'a, Usd>>,
    /// Billed tokens by model, for models that are priced from the agent's own logged cost.
    #[serde(deserialize_with = "read_some")]
    pub agent_priced: Option<Named<'a, u64>>,
    /// Request records. Absent if the input had none at all.
    #[serde(deserialize_with = "read_some")]
    pub requests: Option<u64>,
    /// What their cache misses cost beyond cache reads.
    #[serde(deserialize_with = "read_some")]
    pub miss_usd: Option<Usd>,
    /// One of them was the last before a plan's limit was hit.
    #[serde(deserialize_with = "read")]
    pub limit_hit: bool,
}

/// A group's sums in an earlier period.
#[derive(Debug)]
pub struct RowBefore {
    /// Its cost then, if that had a price.
    pub usd_before: Option<Usd>,
    /// Its cost in this period, less `usd_before`.
    pub usd_change: Option<Usd>,
    /// Its calls then.
    pub calls_before: u64,
    /// Its characters then.
    pub chars_before: u64,
    /// Its billed tokens then.
    pub billed_tokens_before: u64,
}

/// Whose sums a row has, and of when.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct RowOrigin<'a> {
    /// From `--label`. Read it back with [`Row::value`], since rows can also be grouped on it.
    #[serde(skip)]
    pub label: Option<Text<'a>>,
    /// The first day with content or cost.
    #[serde(deserialize_with = "read_some")]
    pub first_day: Option<Text<'a>>,
    /// The last day with content or cost.
    #[serde(deserialize_with = "read_some")]
    pub last_day: Option<Text<'a>>,
    /// The first day with a cost, if `first_day` had none.
    #[serde(deserialize_with = "read_some")]
    pub first_billed_day: Option<Text<'a>>,
    /// The last day with a cost, if `last_day` had none.
    #[serde(deserialize_with = "read_some")]
    pub last_billed_day: Option<Text<'a>>,
    /// The report's input was what a filter left of a bill.
    #[serde(deserialize_with = "read")]
    pub partial: bool,
    /// The sums are of the demo's made-up sample.
    #[serde(deserialize_with = "read")]
    pub demo: bool,
    /// Some of the report's input came from logs with no dates.
    #[serde(deserialize_with = "read")]
    pub undated: bool,
}

impl<'a> Row<'a> {
    /// Reads a row from its line. The error names the field that has the wrong type.
    pub fn parse(line: &'a str) -> Result<Self, String> {
        let mut members: Members = serde_json::from_str(line).map_err(|error| error.to_string())?;
        members.retain(|_, json| json.get() != "null");
        // serde's own reading of flattened parts takes every number through a float, which would round
        // dollars. So each part is read by itself.
        let row: Row = read_part(&members)?;
        let sums = read_part(&members)?;
        let origin = read_part(&members)?;
        let values = RowValues(members.into_iter().map(|(key, json)| (key, Json(json.get()))).collect());
        Ok(Row { sums, origin, values, ..row })
    }

    /// The value under `key`, unless it is absent or null.
    pub fn value(&self, key: &str) -> Option<Value<'a>> {
        let (_, json) = self.values.0.iter().find(|(known, _)| known == key)?;
        crate::dataframe::value_in_row(key, json.0)
    }

    /// Whether the records were grouped on `field`.
    pub fn is_grouped_on(&self, field: &str) -> bool {
        self.by.iter().any(|known| known == field)
    }

    /// Whether the row's records went through `stage`.
    pub fn went_through(&self, stage: Stage) -> bool {
        match stage {
            Stage::Pair => true,
            Stage::Classify => self.sums.lines.is_some(),
            Stage::Intercept => self.savings.is_some(),
        }
    }
}

/// A line's members, each with its value as it is written.
type Members<'a> = BTreeMap<Text<'a>, &'a RawValue>;

/// Reads the members that `T` has fields for.
fn read_part<'a, T: Deserialize<'a>>(members: &Members<'a>) -> Result<T, String> {
    let mut current_key = &Cow::Borrowed("");
    let members = members.iter().map(|(key, json)| {
        current_key = key;
        (key.as_ref(), *json)
    });
    let part: serde_json::Result<T> = T::deserialize(MapDeserializer::new(members));
    part.map_err(|error| match current_key.as_ref() {
        "by" => "a row's `by` must be a list of field names".into(),
        key => format!("`{key}` {error}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dollars_are_read_and_written_to_the_last_place() {
        let row = Row::parse(r#"{"by":[],"calls":1,"usd":12345678.0000000001,"result_usd":1e-7}"#).unwrap();
        assert_eq!(row.sums.usd, Some(Usd(123_456_780_000_000_001)));
        let mut written = Vec::new();
        Row { sums: row.sums, ..Row::default() }.write(&mut written);
        let written = String::from_utf8(written).unwrap();
        assert!(written.ends_with(r#""usd":12345678.0000000001,"result_usd":0.0000001}"#), "{written}");
    }

    #[test]
    fn null_is_the_same_as_absent() {
        let row = Row::parse(r#"{"by":["tool"],"tool":null,"calls":1,"lines":null}"#).unwrap();
        assert!(row.is_grouped_on("tool"));
        assert_eq!(row.value("tool"), None);
        assert!(!row.went_through(Stage::Classify));
    }

    #[test]
    fn an_error_names_the_field_of_the_wrong_type() {
        let error = Row::parse(r#"{"by":[],"calls":"many","usd":1}"#).unwrap_err();
        assert_eq!(error, "`calls` must be a whole number, not negative");
        let error = Row::parse(r#"{"by":"tool","calls":1}"#).unwrap_err();
        assert_eq!(error, "a row's `by` must be a list of field names");
    }
}
