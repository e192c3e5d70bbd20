//! The five measures, and the verdict on each.

use super::range::{Range, Sides};
use super::ratio::{self, Amount, Ratio};
use super::same_model::{self, ByModel, SameModel};
use super::sums::{SessionSums, SplitSums};

/// A change of less than this many percent is rounding, however alike the sessions are.
const SMALLEST_CHANGE: f64 = 0.05;

/// What is compared across the split.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    UsdPerRequest,
    UsdPerPrompt,
    UsdPerActiveDay,
    ContextTokens,
    MissRate,
}

impl Measure {
    /// Every measure, in the table's order.
    pub const ALL: [Measure; 5] = [
        Measure::UsdPerRequest,
        Measure::UsdPerPrompt,
        Measure::UsdPerActiveDay,
        Measure::ContextTokens,
        Measure::MissRate,
    ];

    /// Its name for programs.
    pub fn key(self) -> &'static str {
        match self {
            Measure::UsdPerRequest => "usd_per_request",
            Measure::UsdPerPrompt => "usd_per_prompt",
            Measure::UsdPerActiveDay => "usd_per_active_day",
            Measure::ContextTokens => "context_tokens",
            Measure::MissRate => "miss_rate_pct",
        }
    }

    /// Its name for people.
    pub fn words(self) -> &'static str {
        match self {
            Measure::UsdPerRequest => "cost per request",
            Measure::UsdPerPrompt => "cost per prompt",
            Measure::UsdPerActiveDay => "cost per active day",
            Measure::ContextTokens => "context size",
            Measure::MissRate => "miss rate",
        }
    }

    /// A session's sums by model, for the measures that have them.
    fn by_model<'s, 'a>(self, session: &'s SessionSums<'a>) -> Option<&'s ByModel<'a>> {
        match self {
            Measure::UsdPerRequest => Some(&session.per_request),
            Measure::ContextTokens => Some(&session.context),
            Measure::UsdPerPrompt | Measure::UsdPerActiveDay | Measure::MissRate => None,
        }
    }

    fn sums(self, session: &SessionSums) -> Sides<Ratio> {
        let over_models = |models: &ByModel| ratio::total(&models.values().copied().collect::<Vec<_>>());
        match self {
            Measure::UsdPerRequest => over_models(&session.per_request),
            Measure::UsdPerPrompt => session.per_prompt,
            Measure::UsdPerActiveDay => session.per_day,
            Measure::ContextTokens => over_models(&session.context),
            Measure::MissRate => session.misses,
        }
    }
}

/// What the sessions show of a measure.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Lower,
    Higher,
    CannotTell,
}

impl Verdict {
    /// What an interval shows: a change only if it leaves out zero.
    pub fn of(range: Option<Range>) -> Verdict {
        match range {
            Some(range) if range.high < -SMALLEST_CHANGE => Verdict::Lower,
            Some(range) if range.low > SMALLEST_CHANGE => Verdict::Higher,
            _ => Verdict::CannotTell,
        }
    }

    /// For people and for programs.
    pub fn words(self) -> &'static str {
        match self {
            Verdict::Lower => "lower",
            Verdict::Higher => "higher",
            Verdict::CannotTell => "cannot tell",
        }
    }
}

/// One measure across the split: a row of the table.
pub struct Finding {
    /// What was measured.
    pub measure: Measure,
    /// Its value over all of each side.
    pub values: Sides<Option<f64>>,
    /// The interval for the change between those.
    pub range: Option<Range>,
    /// The change in a typical session on the same model.
    pub same_model: Option<SameModel>,
}

impl Finding {
    /// Works out one measure.
    pub fn of(measure: Measure, sums: &SplitSums) -> Finding {
        let parts: Vec<_> = sums.sessions.iter().map(|session| measure.sums(session)).collect();
        let range = match measure {
            Measure::MissRate => ratio::range(&parts, Amount::Events),
            // Days differ in how many sessions they have, which leaving out sessions does not show.
            Measure::UsdPerActiveDay => ratio::range(&parts, Amount::Quantity)
                .zip(ratio::range(&sums.days, Amount::Quantity))
                .map(|(by_session, by_day)| by_session.union(by_day)),
            _ => ratio::range(&parts, Amount::Quantity),
        };
        let scale = if measure == Measure::MissRate { 100.0 } else { 1.0 };
        Finding {
            measure,
            values: ratio::total(&parts).map(|side| Some(side.value()? * scale)),
            range,
            same_model: same_model::change(
                sums.sessions.iter().filter_map(|session| measure.by_model(session)),
            ),
        }
    }

    /// The change in percent, if both sides have a value and the first is not zero.
    pub fn change(&self) -> Option<f64> {
        let before = self.values.before.filter(|before| *before > 0.0)?;
        Some((self.values.after? / before - 1.0) * 100.0)
    }

    /// What the interval on the same model shows.
    pub fn same_model_verdict(&self) -> Verdict {
        Verdict::of(self.same_model.map(|same| same.range))
    }

    /// What the overall interval shows, or else the one on the same model. It never goes against the values.
    pub fn verdict(&self) -> Verdict {
        let moved = if self.values.after < self.values.before { Verdict::Lower } else { Verdict::Higher };
        let is_shown = Verdict::of(self.range) == moved || self.same_model_verdict() == moved;
        if is_shown && self.values.after != self.values.before { moved } else { Verdict::CannotTell }
    }

    /// Which interval the verdict rests on, if it claims a change.
    pub fn basis(&self) -> Option<&'static str> {
        match self.verdict() {
            Verdict::CannotTell => None,
            verdict if verdict == Verdict::of(self.range) => Some("overall"),
            _ => Some("same model"),
        }
    }
}
