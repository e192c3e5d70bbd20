//! Chooses a compaction window from those that were simulated.

use weighbridge_cli::text::grouped;
use weighbridge_record::worlds::{Outcome, Worlds};
use weighbridge_record::{Agent, Agents, Saving, Usd};

use crate::sums::LastSeen;

/// The part of the best low end that the chosen window must get.
const ENOUGH_OF_BEST: f64 = 0.8;

/// One compaction window, and what it alone would have changed.
#[derive(Clone, Copy)]
pub struct Window {
    /// Its size.
    pub tokens: u64,
    /// Its saving, and the compactions that it adds.
    pub outcome: Outcome,
}

impl Window {
    /// Whether it leaves room to work in. One that does not for most of the requests that it would compact
    /// makes the agent compact over and over.
    pub fn is_offered(&self) -> bool {
        self.outcome.cramped <= self.outcome.compactions
    }

    /// Its figures as those of the scenario `compact-earlier`.
    pub fn saving(&self) -> Saving<'static> {
        Saving {
            saved_usd: self.outcome.net_usd,
            net_usd: self.outcome.net_usd,
            net_low_usd: Some(self.outcome.net_low_usd),
            net_high_usd: Some(self.outcome.net_high_usd),
            agents: Some(Agents::only(Agent::CLAUDE)),
            ..Saving::default()
        }
    }
}

/// Every window that was simulated, from the smallest.
pub fn sweep(worlds: &Worlds) -> Vec<Window> {
    let window = |tokens| Window { tokens, outcome: worlds.together(Some(tokens), None, None) };
    worlds.windows().into_iter().map(window).collect()
}

/// The window that `--compact-window` named, or else the one to recommend.
pub fn chosen(worlds: &Worlds) -> Option<Window> {
    let sweep = sweep(worlds);
    match worlds.chosen_window {
        Some(tokens) => sweep.into_iter().find(|window| window.tokens == tokens),
        None => largest_with_enough(&sweep),
    }
}

/// A sentence to go with the advice of a window of `advised` tokens, if the whole period seems to have had a
/// larger one: prompts came near to its trigger and were compacted, and none went past it. A compaction by
/// hand, at any other size, does not look like that.
pub fn remark_on(advised: u64, worlds: &Worlds, seen: &LastSeen) -> Option<String> {
    let was_never_passed = |tokens| worlds.together(Some(tokens), None, None).compactions == 0;
    let set = seen.window().filter(|&tokens| tokens > advised && was_never_passed(tokens))?;
    Some(format!("Sessions seem to compact near {} already; the saving is on top of that.", grouped(set)))
}

/// Each summary loses detail, at a cost that nobody has measured. So this is the largest window that gets four
/// fifths of the best low end: of low ends of $0, $175, $161 and $96, the one with $161. If none is above zero,
/// it is the largest of those that lose least.
fn largest_with_enough(sweep: &[Window]) -> Option<Window> {
    let offered = || sweep.iter().copied().filter(Window::is_offered);
    let best = offered().map(|window| window.outcome.net_low_usd).max()?;
    let enough = if best > Usd::ZERO { best.scaled(ENOUGH_OF_BEST) } else { best };
    offered().rfind(|window| window.outcome.net_low_usd >= enough)
}

#[cfg(test)]
mod tests {
    use weighbridge_record::worlds::WINDOWS;

    use super::*;

    fn sweep_of(low_ends: [f64; 5]) -> Vec<Window> {
        let outcome = |low| Outcome { net_low_usd: Usd::from_dollars(low), ..Outcome::default() };
        WINDOWS
            .into_iter()
            .zip(low_ends)
            .map(|(tokens, low)| Window { tokens, outcome: outcome(low) })
            .collect()
    }

    #[test]
    fn the_largest_window_with_four_fifths_of_the_best_low_end_is_chosen() {
        let choice = |low_ends| largest_with_enough(&sweep_of(low_ends)).unwrap().tokens;
        assert_eq!(choice([0.0, 100.0, 80.0, 79.0, 40.0]), 200_000);
        assert_eq!(choice([0.0, 100.0, 79.0, 60.0, 40.0]), 150_000);
        assert_eq!(choice([-9.0, -2.0, -1.0, -1.0, -3.0]), 300_000);
    }

    #[test]
    fn a_window_with_no_room_to_work_in_is_passed_over() {
        let mut sweep = sweep_of([100.0, 50.0, 10.0, 0.0, 0.0]);
        sweep[0].outcome.cramped = 500;
        assert_eq!(largest_with_enough(&sweep).unwrap().tokens, 150_000);
    }
}
