//! The last days on which requests showed signs of Claude Code's settings. A setting that was changed during the
//! period would still show a saving on the days before, and must not be recommended again.

use jiff::civil::Date;
use weighbridge_record::time::parse_day;
use weighbridge_record::worlds::{Lifetime, Threads, WINDOW_MARGIN, WINDOWS};
use weighbridge_record::{Named, Record, Text};

/// The last prompt before a compaction is within about one large result of the size that sets it off.
const NEAR_TOKENS: u64 = 20_000;

/// Something that a request can show.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// Its cache had this lifetime.
    Lifetime(Threads, Lifetime),
    /// It came just after a compaction.
    Compacted,
    /// Its prompt was near the size at which this window compacts.
    Near(u64),
    /// Its prompt was larger than this window allows.
    Over(u64),
}

const SIGN_COUNT: usize = 2 * Lifetime::ALL.len() + 1 + 2 * WINDOWS.len();

/// Every sign, in the order that a row has them.
const SIGNS: [Sign; SIGN_COUNT] = [
    Sign::Lifetime(Threads::Main, Lifetime::FiveMinutes),
    Sign::Lifetime(Threads::Main, Lifetime::Hour),
    Sign::Lifetime(Threads::Subagents, Lifetime::FiveMinutes),
    Sign::Lifetime(Threads::Subagents, Lifetime::Hour),
    Sign::Compacted,
    Sign::Near(WINDOWS[0]),
    Sign::Near(WINDOWS[1]),
    Sign::Near(WINDOWS[2]),
    Sign::Near(WINDOWS[3]),
    Sign::Near(WINDOWS[4]),
    Sign::Over(WINDOWS[0]),
    Sign::Over(WINDOWS[1]),
    Sign::Over(WINDOWS[2]),
    Sign::Over(WINDOWS[3]),
    Sign::Over(WINDOWS[4]),
];

impl Sign {
    /// Its key in a row.
    fn name(self) -> String {
        match self {
            Sign::Lifetime(Threads::Main, lifetime) => format!("main_ttl_{}", lifetime.seconds()),
            Sign::Lifetime(Threads::Subagents, lifetime) => format!("subagent_ttl_{}", lifetime.seconds()),
            Sign::Compacted => "compacted".into(),
            Sign::Near(window) => format!("near_{window}"),
            Sign::Over(window) => format!("over_{window}"),
        }
    }

    #[inline(always)]
    fn is_shown_by(self, request: &Record) -> bool {
        let context = request.context_tokens.unwrap_or(0);
        match self {
            Sign::Lifetime(threads, lifetime) => {
                request.subagent.is_some() == (threads == Threads::Subagents)
                    && request.cache_ttl == Some(lifetime.seconds())
            }
            Sign::Compacted => request.after_compaction == Some(true),
            Sign::Near(window) => (window - WINDOW_MARGIN - NEAR_TOKENS..=window).contains(&context),
            Sign::Over(window) => context > window,
        }
    }
}

/// Some signs, as one bit for each in [`SIGNS`].
#[derive(Clone, Copy, Debug)]
pub struct Signs(pub u16);

impl Signs {
    /// What one request of Claude Code shows.
    pub fn of_request(request: &Record) -> Self {
        let mut bits = 0;
        for (position, sign) in SIGNS.into_iter().enumerate() {
            bits |= u16::from(sign.is_shown_by(request)) << position;
        }
        Signs(bits)
    }
}

/// The last day of each sign. Adding takes the later day, so the order of the input does not matter.
#[derive(Clone, Default)]
pub struct LastSeen([Option<Date>; SIGN_COUNT]);

impl LastSeen {
    /// Notes that `signs` were shown on `day`.
    pub fn note(&mut self, signs: Signs, day: Date) {
        for (position, last) in self.0.iter_mut().enumerate() {
            if signs.0 & (1 << position) != 0 {
                *last = Some(day).max(*last);
            }
        }
    }

    /// What a saved row has.
    pub fn of_row(saved: &Named<Text>) -> Self {
        LastSeen(SIGNS.map(|sign| {
            let name = sign.name();
            saved.0.iter().find(|(key, _)| *key == name).and_then(|(_, day)| parse_day(day))
        }))
    }

    /// The same as a row has it, or `None` if nothing was seen.
    pub fn to_row(&self) -> Option<Named<'static, Text<'static>>> {
        let seen = SIGNS.into_iter().zip(self.0);
        let days: Vec<_> =
            seen.filter_map(|(sign, day)| Some((sign.name().into(), day?.to_string().into()))).collect();
        (!days.is_empty()).then_some(Named(days))
    }

    /// Takes in what other requests showed.
    pub fn add(&mut self, other: &LastSeen) {
        for (day, other) in self.0.iter_mut().zip(other.0) {
            *day = other.max(*day);
        }
    }

    fn day(&self, wanted: Sign) -> Option<Date> {
        self.0[SIGNS.into_iter().position(|sign| sign == wanted)?]
    }

    /// Whether `lifetime` is in force: it was seen on a later day than the other one.
    pub fn has_lifetime(&self, threads: Threads, lifetime: Lifetime) -> bool {
        let day = |lifetime| self.day(Sign::Lifetime(threads, lifetime));
        Lifetime::ALL.into_iter().all(|other| other == lifetime || day(other) < day(lifetime))
    }

    /// Whether, since any day on which a prompt outgrew `window`, prompts have come near to it and been compacted.
    fn compacts_near(&self, window: u64) -> bool {
        let outgrown = self.day(Sign::Over(window));
        self.day(Sign::Near(window)) > outgrown && self.day(Sign::Compacted) > outgrown
    }

    /// The smallest window that the latest sessions seem to compact at.
    pub fn window(&self) -> Option<u64> {
        WINDOWS.into_iter().find(|&window| self.compacts_near(window))
    }

    /// Whether `window` or a smaller one has come into force: prompts once outgrew it, and are compacted near it.
    pub fn has_window_within(&self, window: u64) -> bool {
        let is_set = |window| self.day(Sign::Over(window)).is_some() && self.compacts_near(window);
        WINDOWS.into_iter().filter(|&smaller| smaller <= window).any(is_set)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(days: &[(&'static str, &'static str)]) -> LastSeen {
        LastSeen::of_row(&Named(days.iter().map(|&(sign, day)| (sign.into(), day.into())).collect()))
    }

    #[test]
    fn a_lifetime_is_in_force_only_once_the_other_has_stopped() {
        let mut days = seen(&[("main_ttl_300", "2026-03-01"), ("main_ttl_3600", "2026-03-02")]);
        assert!(days.has_lifetime(Threads::Main, Lifetime::Hour));
        assert!(!days.has_lifetime(Threads::Subagents, Lifetime::Hour));
        days.add(&seen(&[("main_ttl_300", "2026-03-02")]));
        assert!(!days.has_lifetime(Threads::Main, Lifetime::Hour));
    }

    #[test]
    fn a_quiet_day_or_a_compaction_by_hand_does_not_show_a_window() {
        let outgrown = ("over_200000", "2026-03-01");
        let near = ("near_200000", "2026-03-02");
        let compacted = ("compacted", "2026-03-02");
        assert!(!seen(&[outgrown, near]).has_window_within(200_000));
        assert!(!seen(&[outgrown, compacted]).has_window_within(200_000));
        let all = seen(&[outgrown, near, compacted]);
        assert!(all.has_window_within(200_000) && all.has_window_within(300_000));
        assert!(!all.has_window_within(150_000));
    }
}
