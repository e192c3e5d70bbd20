//! What requests would have cost under other settings: a compaction window and a cache lifetime, simulated
//! together. The same shape serves one request and a sum of requests.

mod json;

use crate::Usd;

/// The compaction windows that are always simulated, in tokens.
pub const WINDOWS: [u64; 5] = [100_000, 150_000, 200_000, 300_000, 400_000];

/// Claude Code compacts when the prompt comes within this many tokens of its window.
pub const WINDOW_MARGIN: u64 = 33_000;

/// How long the cache lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    /// Writes cost 1.25 times the input price.
    FiveMinutes,
    /// Writes cost twice the input price.
    Hour,
}

impl Lifetime {
    /// Every lifetime that can be set.
    pub const ALL: [Lifetime; 2] = [Lifetime::FiveMinutes, Lifetime::Hour];

    /// Its length, as `cache_ttl` gives it.
    pub fn seconds(self) -> u64 {
        match self {
            Lifetime::FiveMinutes => 300,
            Lifetime::Hour => 3600,
        }
    }

    /// The lifetime of this length, if there is one.
    pub fn of_seconds(seconds: u64) -> Option<Self> {
        Self::ALL.into_iter().find(|lifetime| lifetime.seconds() == seconds)
    }
}

/// Main threads and subagents have a cache lifetime each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Threads {
    /// The conversations that a person has.
    Main,
    /// Those that the agent starts.
    Subagents,
}

/// Settings to simulate. `None` leaves a setting as it was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct World {
    /// The compaction window, in tokens.
    pub window: Option<u64>,
    /// The cache's lifetime.
    pub lifetime: Option<Lifetime>,
}

/// What a [`World`] would have changed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The saving, after what the settings cost. It can be negative.
    pub net_usd: Usd,
    /// The saving on cautious assumptions.
    pub net_low_usd: Usd,
    /// The saving on hopeful ones.
    pub net_high_usd: Usd,
    /// What the baseline's tokens would cost. Divided by the same figure of the unchanged world, it scales a
    /// saving on the baseline, such as that of removing unused tools.
    pub baseline_usd: Usd,
    /// How many more compactions there would be.
    pub compactions: u64,
    /// Requests whose baseline leaves the window too little room to work in. A window that has many is not one
    /// to recommend.
    pub cramped: u64,
}

impl Outcome {
    /// Adds every figure.
    pub fn add(&mut self, other: &Outcome) {
        self.net_usd += other.net_usd;
        self.net_low_usd += other.net_low_usd;
        self.net_high_usd += other.net_high_usd;
        self.baseline_usd += other.baseline_usd;
        self.compactions = self.compactions.saturating_add(other.compactions);
        self.cramped = self.cramped.saturating_add(other.cramped);
    }

    /// What is left of every figure without `other`.
    fn beyond(&self, other: &Outcome) -> Outcome {
        Outcome {
            net_usd: self.net_usd - other.net_usd,
            net_low_usd: self.net_low_usd - other.net_low_usd,
            net_high_usd: self.net_high_usd - other.net_high_usd,
            baseline_usd: self.baseline_usd - other.baseline_usd,
            compactions: self.compactions.saturating_sub(other.compactions),
            cramped: self.cramped.saturating_sub(other.cramped),
        }
    }
}

/// What one world adds to the worlds that change fewer of its settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    /// The requests that it is of.
    pub threads: Threads,
    /// The settings.
    pub world: World,
    /// What they add.
    pub outcome: Outcome,
}

impl Term {
    /// What terms are sorted by.
    fn place(&self) -> (Threads, World) {
        (self.threads, self.world)
    }

    fn is_part_of(&self, threads: Threads, world: World) -> bool {
        self.threads == threads
            && (self.world.window.is_none() || self.world.window == world.window)
            && (self.world.lifetime.is_none() || self.world.lifetime == world.lifetime)
    }
}

/// The outcome of every simulated world.
///
/// Most settings change nothing for most requests. So a world is stored as what it adds to the worlds that change
/// fewer settings, and is left out if that is nothing. If a window saves $3, a lifetime $2 and both together $4,
/// the stored terms are 3, 2 and -1. Terms add up over requests just as outcomes do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Worlds {
    /// The window that `--compact-window` named. A sum has it only if all its parts do.
    pub chosen_window: Option<u64>,
    /// Sorted, so that a sum is the same in any order.
    terms: Vec<Term>,
}

impl Worlds {
    /// No worlds yet, with room for those of a usual request.
    pub fn new(chosen_window: Option<u64>) -> Self {
        Worlds { chosen_window, terms: Vec::with_capacity(12) }
    }

    /// Whether nothing was simulated.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The windows that were simulated, from the smallest.
    pub fn windows(&self) -> Vec<u64> {
        let mut windows: Vec<u64> = WINDOWS.into_iter().chain(self.chosen_window).collect();
        windows.sort_unstable();
        windows.dedup();
        windows
    }

    /// The outcome of a world for main threads or for subagents.
    pub fn outcome(&self, threads: Threads, world: World) -> Outcome {
        let mut sum = Outcome::default();
        for term in self.terms.iter().filter(|term| term.is_part_of(threads, world)) {
            sum.add(&term.outcome);
        }
        sum
    }

    /// The outcome for all requests, with one window and a lifetime for each sort of thread.
    pub fn together(
        &self,
        window: Option<u64>,
        main: Option<Lifetime>,
        subagents: Option<Lifetime>,
    ) -> Outcome {
        let mut sum = self.outcome(Threads::Main, World { window, lifetime: main });
        sum.add(&self.outcome(Threads::Subagents, World { window, lifetime: subagents }));
        sum
    }

    /// Sets a world's outcome. Set the worlds that change fewer of its settings first. One that is never set has
    /// the sum of their effects.
    pub fn set(&mut self, threads: Threads, world: World, outcome: &Outcome) {
        let outcome = outcome.beyond(&self.outcome(threads, world));
        if outcome != Outcome::default() || world == World::default() {
            self.add_term(&Term { threads, world, outcome });
        }
    }

    /// Adds the outcomes of other requests.
    pub fn add(&mut self, other: &Worlds) {
        if self.is_empty() {
            self.chosen_window = other.chosen_window;
        } else if !other.is_empty() && self.chosen_window != other.chosen_window {
            self.chosen_window = None;
        }
        let mut at = 0;
        for term in &other.terms {
            at += self.terms[at..].iter().take_while(|known| known.place() < term.place()).count();
            self.add_term_at(at, term);
        }
    }

    /// What is stored, in order.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// Adds one of the [`terms`](Worlds::terms) of other requests.
    #[inline]
    pub fn add_term(&mut self, term: &Term) {
        if self.terms.last().is_none_or(|last| last.place() < term.place()) {
            self.terms.push(*term);
        } else {
            self.add_term_at(self.terms.partition_point(|known| known.place() < term.place()), term);
        }
    }

    /// `at` is where the term belongs in the order.
    fn add_term_at(&mut self, at: usize, term: &Term) {
        match self.terms.get_mut(at) {
            Some(known) if known.place() == term.place() => known.outcome.add(&term.outcome),
            _ => self.terms.insert(at, *term),
        }
    }
}

#[cfg(test)]
mod tests {
    use weighbridge_json::Scanner;

    use super::*;
    use crate::Field;

    const WINDOW: World = World { window: Some(150_000), lifetime: None };
    const HOUR: World = World { window: None, lifetime: Some(Lifetime::Hour) };
    const BOTH: World = World { window: Some(150_000), lifetime: Some(Lifetime::Hour) };

    fn saving(dollars: f64) -> Outcome {
        Outcome { net_usd: Usd::from_dollars(dollars), ..Outcome::default() }
    }

    fn sample(threads: Threads, chosen_window: Option<u64>) -> Worlds {
        let mut worlds = Worlds::new(chosen_window);
        worlds.set(threads, WINDOW, &saving(3.0));
        worlds.set(threads, HOUR, &saving(2.0));
        worlds.set(threads, BOTH, &saving(4.0));
        worlds
    }

    #[test]
    fn a_world_that_was_not_set_has_the_effect_of_its_parts() {
        let worlds = sample(Threads::Main, None);
        assert_eq!(worlds.outcome(Threads::Main, BOTH), saving(4.0));
        assert_eq!(worlds.outcome(Threads::Main, World { window: Some(400_000), ..HOUR }), saving(2.0));
        assert_eq!(worlds.outcome(Threads::Subagents, BOTH), saving(0.0));
    }

    #[test]
    fn a_sum_is_the_same_in_either_order_and_drops_a_window_that_only_one_part_chose() {
        let mut one_way = sample(Threads::Main, Some(120_000));
        one_way.add(&sample(Threads::Subagents, None));
        let mut other_way = sample(Threads::Subagents, None);
        other_way.add(&sample(Threads::Main, Some(120_000)));
        assert_eq!(one_way, other_way);
        assert_eq!(one_way.windows(), WINDOWS);
        assert_eq!(one_way.together(Some(150_000), Some(Lifetime::Hour), None), saving(7.0));
    }

    #[test]
    fn what_is_written_is_read_back_and_a_short_term_is_refused() {
        let mut worlds = sample(Threads::Main, Some(120_000));
        worlds.add(&sample(Threads::Subagents, Some(120_000)));
        let mut json = Vec::new();
        worlds.write(&mut json);
        let read = |json: &str| Worlds::read(&mut Scanner::new(json)).unwrap();
        assert_eq!(read(str::from_utf8(&json).unwrap()), Some(worlds));
        assert_eq!(read(r#"{"main":[[0,0,1]]}"#), None);
        assert_eq!(read(r#"{"main":[7]}"#), None);
    }
}
