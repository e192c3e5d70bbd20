//! A plan's blocks: five hours, from the start of the hour of the first request that no earlier block holds.
//!
//! Which block an hour is in depends on all the hours before it, and input has no order. So requests are
//! added up by hour, and their cells are given a block when the input has ended.

use std::collections::{BTreeMap, BTreeSet};

use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, Timestamp};
use weighbridge_record::{Text, Value};

use super::Tally;
use crate::key::Key;

const LENGTH: SignedDuration = SignedDuration::from_hours(5);

/// What blocks are worked out from. Each person has a plan of their own with each agent.
pub const FIELDS: [&str; 3] = ["hour", "label", "agent"];

/// The start of an hour. Hours sort by time, whatever their zones.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Hour {
    start: Timestamp,
    written: String,
}

impl Hour {
    fn parse(written: Text) -> Option<Hour> {
        Some(Hour { start: written.parse().ok()?, written: written.into_owned() })
    }
}

/// The hours that start a block. Of 9:00, 13:00, 14:00 and 22:00, those are all but 13:00.
fn starts(hours: &BTreeSet<Hour>) -> Vec<&Hour> {
    let mut starts: Vec<&Hour> = Vec::new();
    for hour in hours {
        if starts.last().is_none_or(|last| hour.start.duration_since(last.start) >= LENGTH) {
            starts.push(hour);
        }
    }
    starts
}

/// When the block that starts at `start` ends, written in the same way.
pub fn block_end(start: &str) -> Option<String> {
    let offset = Pieces::parse(start).ok()?.to_numeric_offset()?;
    let end = start.parse::<Timestamp>().ok()?.checked_add(LENGTH).ok()?;
    let zone = start.get("2026-09-01T14:00".len()..)?;
    Some(format!("{}{zone}", offset.to_datetime(end).strftime("%Y-%m-%dT%H:%M")))
}

impl Tally {
    /// Fills in `block` in the requests' cells. A row that was saved by block keeps its own.
    pub(super) fn assign_blocks(&mut self) {
        let Some(block) = self.position_of("block") else { return };
        let [Some(hour), Some(label), Some(agent)] = FIELDS.map(|field| self.position_of(field)) else {
            return;
        };
        let plan_of = |key: &Key| key.select(&[label, agent]);
        let hour_of = |key: &Key| key.text(hour).filter(|_| key.value(block).is_none()).and_then(Hour::parse);
        let keys = || self.request_cells.keys();

        let mut hours_by_plan: BTreeMap<Key, BTreeSet<Hour>> = BTreeMap::new();
        for key in keys() {
            hours_by_plan.entry(plan_of(&key)).or_default().extend(hour_of(&key));
        }
        let starts_by_plan: BTreeMap<&Key, Vec<&Hour>> =
            hours_by_plan.iter().map(|(plan, hours)| (plan, starts(hours))).collect();
        let with_block = |key: Key| {
            let Some(hour) = hour_of(&key) else { return key.into_bytes() };
            let starts = &starts_by_plan[&plan_of(&key)];
            // The plan's first hour is a start, so one is always found.
            let start = starts[starts.partition_point(|start| **start <= hour) - 1];
            key.with_value(block, &Value::Text(start.written.as_str().into()))
        };
        let new_keys: Vec<Vec<u8>> = keys().map(with_block).collect();
        self.request_cells.rekey(&new_keys);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_five_real_hours_when_the_clocks_go_back() {
        let written = ["2026-10-25T00:00+02:00", "2026-10-25T03:00+01:00", "2026-10-25T04:00+01:00"];
        let hours = written.iter().filter_map(|&hour| Hour::parse(hour.into())).collect();
        let found: Vec<&str> = starts(&hours).iter().map(|hour| hour.written.as_str()).collect();
        assert_eq!(found, [written[0], written[2]]);
    }

    #[test]
    fn a_block_ends_in_the_zone_that_it_started_in() {
        assert_eq!(block_end("2026-09-01T22:00+05:30").unwrap(), "2026-09-02T03:00+05:30");
        assert_eq!(block_end("other"), None);
    }
}
