//! How many of the calls have something, such as a stage's fields.

use weighbridge_record::Stage;

/// How many calls have something, and how many do not.
#[derive(Clone, Copy, Default)]
pub struct Coverage {
    /// Calls that have it.
    pub with: u64,
    /// Calls that do not.
    pub without: u64,
}

impl Coverage {
    /// Counts `calls` more calls on one side or the other.
    pub fn add(&mut self, has_it: bool, calls: u64) {
        let side = if has_it { &mut self.with } else { &mut self.without };
        *side = side.saturating_add(calls);
    }

    /// Whether there were calls, and none of them has it.
    pub fn is_missing(self) -> bool {
        self.with == 0 && self.without > 0
    }
}

/// For each of [`Stage::ALL`], whether a record or row went through it.
pub type StagesRun = [bool; Stage::ALL.len()];

/// Counts `calls` in the coverage of each stage, by whether they went through it.
pub fn count_stages(coverages: &mut [Coverage; Stage::ALL.len()], stages: StagesRun, calls: u64) {
    for (coverage, has_run) in coverages.iter_mut().zip(stages) {
        coverage.add(has_run, calls);
    }
}
