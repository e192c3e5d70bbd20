//! The sums that advice on Claude Code's settings rests on.

use weighbridge_record::Row;
use weighbridge_record::worlds::Worlds;

use super::last_seen::LastSeen;

/// What requests would have cost under other settings, and which settings they had.
#[derive(Clone, Default)]
pub struct Simulated {
    /// Each compaction window with each cache lifetime.
    pub worlds: Worlds,
    /// The signs of the settings that are in force.
    pub last_seen: LastSeen,
}

impl Simulated {
    /// What a saved row adds.
    pub fn of_row(row: &Row) -> Option<Box<Self>> {
        let worlds = row.worlds.clone()?;
        let last_seen = row.last_seen.as_ref().map(LastSeen::of_row).unwrap_or_default();
        Some(Box::new(Simulated { worlds, last_seen }))
    }

    /// Adds those of other requests.
    pub fn add(&mut self, other: &Simulated) {
        self.worlds.add(&other.worlds);
        self.last_seen.add(&other.last_seen);
    }
}
