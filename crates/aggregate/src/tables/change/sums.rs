//! Adds requests up by session and by day, on each side of the split.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::range::Sides;
use super::ratio::Ratio;
use super::same_model::ByModel;
use crate::tally::{Name, Request, Requests};

/// The sums of one session, with its subagents.
#[derive(Default)]
pub struct SessionSums<'a> {
    /// Dollars over requests.
    pub per_request: ByModel<'a>,
    /// Dollars over prompts.
    pub per_prompt: Sides<Ratio>,
    /// Dollars over active days.
    pub per_day: Sides<Ratio>,
    /// Tokens of context over the responses in its windows.
    pub context: ByModel<'a>,
    /// Cache misses over requests.
    pub misses: Sides<Ratio>,
    /// It has a record on this side.
    pub is_active: Sides<bool>,
}

/// All that the change is worked out from. Everything is in order of name, so that sums of fractions come out
/// the same whatever the order of the input.
pub struct SplitSums<'a> {
    /// One for each session.
    pub sessions: Vec<SessionSums<'a>>,
    /// Each day's dollars, over the one day that it is.
    pub days: Vec<Sides<Ratio>>,
    /// Requests by model.
    pub models: BTreeMap<&'a str, Sides<u64>>,
}

/// Prompts and days are each worth one, shared among their priced records. So one that the split cuts in two
/// counts partly on each side, and is not two cheap ones.
#[derive(Default)]
struct Shares {
    records_by_prompt: HashMap<Prompt, f64>,
    records_by_day: HashMap<Option<Name>, f64>,
    sessions_with_prompts: HashSet<Option<Name>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Prompt {
    session: Option<Name>,
    turn: Name,
}

impl Prompt {
    fn of(request: &Request) -> Option<Prompt> {
        Some(Prompt { session: request.session, turn: request.turn? })
    }
}

impl Shares {
    fn of<'r>(requests: impl Iterator<Item = &'r Request>) -> Shares {
        let mut shares = Shares::default();
        for request in requests.filter(|request| request.usd.is_some()) {
            *shares.records_by_day.entry(request.day).or_default() += 1.0;
            if let Some(prompt) = Prompt::of(request) {
                *shares.records_by_prompt.entry(prompt).or_default() += 1.0;
                shares.sessions_with_prompts.insert(request.session);
            }
        }
        shares
    }
}

impl<'a> SplitSums<'a> {
    /// Adds up `requests`. One with no time belongs to neither side, and one with no price is in no cost.
    pub fn of(requests: &'a Requests, split: Timestamp) -> Self {
        let timed = requests.all().filter(|request| request.time != Timestamp::default());
        let shares = Shares::of(timed.clone());
        let mut sessions = BTreeMap::<&str, SessionSums>::new();
        let mut days = BTreeMap::<&str, Sides<Ratio>>::new();
        let mut models = BTreeMap::<&str, Sides<u64>>::new();
        for request in timed {
            let is_after = request.time >= split;
            let model = requests.text(request.model);
            let session = sessions.entry(requests.text(request.session)).or_default();
            *session.is_active.side_mut(is_after) = true;
            if !request.is_remainder {
                *models.entry(model).or_default().side_mut(is_after) += 1;
                session.add_request(request, model, is_after);
            }
            let Some(usd) = request.usd.map(|usd| usd.dollars()) else { continue };
            if shares.sessions_with_prompts.contains(&request.session) {
                let share = Prompt::of(request).map_or(0.0, |prompt| 1.0 / shares.records_by_prompt[&prompt]);
                session.per_prompt.side_mut(is_after).add(usd, share);
            }
            if request.day.is_some() {
                let share = 1.0 / shares.records_by_day[&request.day];
                session.per_day.side_mut(is_after).add(usd, share);
                days.entry(requests.text(request.day)).or_default().side_mut(is_after).add(usd, share);
            }
        }
        SplitSums { sessions: sessions.into_values().collect(), days: days.into_values().collect(), models }
    }

    /// How many sessions were active in a way that `counts`.
    pub fn count_sessions(&self, counts: fn(Sides<bool>) -> bool) -> u64 {
        self.sessions.iter().filter(|session| counts(session.is_active)).count() as u64
    }

    /// How many requests each side has.
    pub fn requests(&self) -> Sides<u64> {
        Sides {
            before: self.models.values().map(|requests| requests.before).sum(),
            after: self.models.values().map(|requests| requests.after).sum(),
        }
    }
}

impl<'a> SessionSums<'a> {
    fn add_request(&mut self, request: &Request, model: &'a str, is_after: bool) {
        self.misses.side_mut(is_after).add(request.miss.is_some().into(), 1.0);
        if let Some(usd) = request.usd {
            self.per_request.entry(model).or_default().side_mut(is_after).add(usd.dollars(), 1.0);
        }
        if request.is_in_window() {
            self.context.entry(model).or_default().side_mut(is_after).add(request.context_tokens as f64, 1.0);
        }
    }
}
