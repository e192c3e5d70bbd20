//! A session's context as a bounded number of steps: the arithmetic. `context` draws them.

use std::fmt::Write;

use foldhash::HashMap;
use weighbridge_record::Usd;

use super::axis::Scale;
use super::series::{HELD_SORTS, HeldSort, add_to, cost_by_class};
use crate::tally::{Name, Request, Requests};

/// A run of requests of the thread that is drawn, with all others that were made meanwhile.
pub struct Step<'r> {
    /// The first of the thread's requests.
    pub first: &'r Request,
    /// The one with the largest prompt, which stands for them all. So no peak is lost.
    pub largest: &'r Request,
    /// How many of them are the first after a compaction.
    pub compactions: u64,
    /// Those that missed the cache.
    pub misses: Vec<&'r Request>,
    /// What they cost in each billing class, and then what the session's other requests cost.
    pub usd: [f64; 5],
}

impl Step<'_> {
    /// What its misses cost beyond cache reads.
    pub fn miss_usd(&self) -> Usd {
        self.misses.iter().fold(Usd::ZERO, |sum, request| sum + request.miss_usd)
    }
}

/// The thread of a session that its curve is of.
pub struct Curve<'r> {
    /// That thread's requests, in order.
    pub requests: Vec<&'r Request>,
    /// The same, in equal runs.
    pub steps: Vec<Step<'r>>,
    /// How many requests a step has. The last may have fewer.
    pub run: usize,
}

/// The main thread, which has no name. If none of it was read, the subagent with the most requests.
fn thread_to_draw(session: &[&Request]) -> Option<Name> {
    let mut counts: HashMap<Option<Name>, usize> = HashMap::default();
    let in_windows = || session.iter().filter(|request| request.is_in_window());
    for request in in_windows() {
        *counts.entry(request.subagent).or_default() += 1;
    }
    in_windows().map(|request| request.subagent).max_by_key(|thread| (thread.is_none(), counts[thread]))?
}

impl<'r> Curve<'r> {
    /// The curve of a session's requests, which are in order of time, in at most `most_steps` steps.
    pub fn of(session: &[&'r Request], most_steps: usize) -> Self {
        let thread = thread_to_draw(session);
        let is_drawn = |request: &&Request| request.is_in_window() && request.subagent == thread;
        let requests: Vec<&Request> = session.iter().copied().filter(is_drawn).collect();
        let run = requests.len().div_ceil(most_steps).max(1);
        let mut steps: Vec<Step> = requests.chunks(run).map(step_of).collect();
        for other in session.iter().copied().filter(|request| !is_drawn(request)) {
            let place = steps.partition_point(|step| step.first.time <= other.time).saturating_sub(1);
            if let Some(step) = steps.get_mut(place) {
                step.usd[4] += other.usd.unwrap_or_default().dollars();
            }
        }
        Curve { requests, steps, run }
    }

    /// The largest prompt's tokens.
    pub fn peak(&self) -> u64 {
        self.requests.iter().map(|request| request.context_tokens).max().unwrap_or(0)
    }
}

fn step_of<'r>(run: &[&'r Request]) -> Step<'r> {
    let mut step = Step { first: run[0], largest: run[0], compactions: 0, misses: Vec::new(), usd: [0.0; 5] };
    for &request in run {
        if request.context_tokens > step.largest.context_tokens {
            step.largest = request;
        }
        step.compactions += u64::from(request.after_compaction);
        if request.miss.is_some() {
            step.misses.push(request);
        }
        add_to(&mut step.usd, &cost_by_class(request));
    }
    step
}

/// A prompt's tokens of each of the [`HELD_SORTS`], and then those of no known sort.
pub fn layers(request: &Request, requests: &Requests) -> Vec<f64> {
    let of_sort = |sort: &HeldSort| {
        let part = request.held.iter().find(|part| requests.text(part.sort) == sort.key);
        part.map_or(0.0, |part| part.tokens as f64)
    };
    let mut layers: Vec<f64> = HELD_SORTS.iter().map(of_sort).collect();
    let known: f64 = layers.iter().sum();
    layers.push((request.context_tokens as f64 - known).max(0.0));
    layers
}

/// The SVG path of the area under steps of these heights. Each is one unit wide, and the scale's top is 1000
/// units above the foot. Heights of 20%, 20% and 50% give `M0 1000V800H2V500H3V1000z`.
pub fn area(heights: impl IntoIterator<Item = f64>, scale: Scale) -> String {
    let top = |height| (1000.0 - scale.height(height) * 10.0).round() as i64;
    let tops: Vec<i64> = heights.into_iter().map(top).collect();
    let mut path = String::from("M0 1000");
    let mut right = 0;
    for level in tops.chunk_by(|a, b| a == b) {
        right += level.len();
        // Writing to a string cannot fail.
        let _ = write!(path, "V{}H{right}", level[0]);
    }
    path + "V1000z"
}

#[cfg(test)]
mod tests {
    use weighbridge_record::{Miss, Named, Record, Word};

    use super::super::axis::Unit;
    use super::*;
    use crate::tally::{Ids, RequestDetail};

    /// A request at this second, which costs a dollar of output.
    fn request(second: i64, context_tokens: u64) -> Record<'static> {
        let mut record = Record::default();
        record.ts = Some(jiff::Timestamp::from_second(second).unwrap().to_string().into());
        record.context_tokens = Some(context_tokens);
        record.request_usd = Some(Usd::from_dollars(1.0));
        record.output_usd = record.request_usd;
        record
    }

    fn kept(records: &[Record]) -> Requests {
        let mut requests = Requests::new(RequestDetail::EachWithHeld, Ids::Unique);
        records.iter().for_each(|record| requests.add(record));
        requests.close();
        requests
    }

    #[test]
    fn a_long_session_keeps_its_peak_its_marks_and_its_cost_in_few_steps() {
        let mut records: Vec<Record> = (0..10_000).map(|second| request(second, 1000)).collect();
        records[4321].context_tokens = Some(900_000);
        records[4322].after_compaction = Some(true);
        records[9999].miss = Some(Word::Known(Miss::Expired));
        let requests = kept(&records);
        let steps = Curve::of(&requests.all().collect::<Vec<_>>(), 100).steps;
        assert_eq!(steps.len(), 100);
        assert_eq!((steps[43].largest.context_tokens, steps[43].compactions), (900_000, 1));
        assert_eq!(steps[99].misses.len(), 1);
        assert_eq!(steps.iter().flat_map(|step| step.usd).sum::<f64>(), 10_000.0);
    }

    #[test]
    fn subagents_cost_where_they_ran_and_stay_out_of_the_curve() {
        let mut records: Vec<Record> = (0..5).map(|second| request(second, 100 + second as u64)).collect();
        for second in [1, 2, 3] {
            records[second].subagent = Some("a".into());
        }
        let requests = kept(&records);
        let all: Vec<&Request> = requests.all().collect();
        let others: Vec<f64> = Curve::of(&all, 100).steps.iter().map(|step| step.usd[4]).collect();
        assert_eq!(others, [3.0, 0.0]);
        assert_eq!(Curve::of(&all[1..4], 100).peak(), 103);
    }

    #[test]
    fn layers_add_up_to_the_prompt_whatever_sorts_it_names() {
        let mut record = request(0, 100);
        record.held = Some(Named(vec![("results".into(), 60), ("a sort to come".into(), 40)]));
        let requests = kept(&[record]);
        let layers = layers(requests.all().next().unwrap(), &requests);
        assert_eq!((layers.iter().sum::<f64>(), layers.last()), (100.0, Some(&40.0)));
    }

    #[test]
    fn level_steps_are_one_line() {
        let scale = Scale::up_to(100.0, Unit::Count);
        assert_eq!(area([20.0, 20.0, 50.0], scale), "M0 1000V800H2V500H3V1000z");
    }
}
