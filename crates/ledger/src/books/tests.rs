//! Events played through a ledger: what counts once, and what is paired with what.

use jiff::tz::TimeZone;
use weighbridge_transcripts::{Block, Body, Call, Outcome, Response, Usage};

use super::*;
use crate::PriceArgs;

const CALL_ID: &str = "toolu_0123456789abcdefghij";

fn open(window: u32, may_follow: &[u32]) -> Event {
    let place = Place { session: format!("session-{window}"), ..Place::default() };
    let may_follow = may_follow.iter().copied().map(WindowId).collect();
    Event::Open { window: WindowId(window), place, continues: false, may_follow }
}

fn close(window: u32) -> Event {
    Event::Close { window: WindowId(window) }
}

fn message(window: u32, id: &str, response: Option<Response>, block: Block) -> Event {
    let key = Key::of(id);
    let message = Message {
        time: 0,
        key,
        line: key,
        folder: None,
        branch: None,
        response: response.map(Box::new),
        blocks: [block].into(),
    };
    Event::Message { window: WindowId(window), number: MessageNumber(0), message }
}

/// A response that makes the call, billed 1,000 tokens in and 10 out.
fn call(window: u32) -> Event {
    let usage = Usage { input: 1000, output: 10, ..Usage::default() };
    let response = Response { key: Key::of("response"), usage, is_final: true, ..Response::default() };
    message(window, "call", Some(response), Block::Call(Call::new(CALL_ID, "Glob", "{}")))
}

/// The call's result, of 7 characters.
fn result(window: u32) -> Event {
    let body = Body { chars: 7, ..Body::default() };
    let outcome = Outcome {
        no_command_ran: false,
        call_id: CALL_ID.into(),
        is_error: false,
        body,
        shown: Default::default(),
        loads: Default::default(),
    };
    message(window, "result", None, Block::Result(outcome))
}

fn with_ledger<T>(act: impl FnOnce(Ledger) -> T) -> T {
    let period = Period { since: None, until: None, zone: TimeZone::UTC };
    let prices = Prices::load(&PriceArgs::default()).unwrap();
    act(Ledger::new(&period, &prices, 0))
}

/// Asserts that the events give one answered call, and bill its response once.
#[track_caller]
fn assert_one_paired_call(events: Vec<Event>) {
    let finished = with_ledger(|mut ledger| {
        let mut finished = Vec::new();
        for event in events {
            finished.push(ledger.book(event));
        }
        finished.push(ledger.close().0);
        finished
    });
    let mut entries = Vec::new();
    let mut requested = 0;
    for done in finished {
        entries.extend(done.entries);
        requested += done.requests.iter().map(|request| request.usage.billed()).sum::<u64>();
    }
    assert_eq!(requested, 1010);
    let content: Vec<_> = entries.iter().filter(|entry| !entry.content.kind.is_from_ledger()).collect();
    assert_eq!(content.len(), 1);
    let item = &content[0].content;
    assert!(item.call.is_some());
    assert_eq!(item.body.as_ref().unwrap().chars, 7);
    assert_eq!(item.context_tokens, 1000);
    let billed: u64 = entries.iter().flat_map(|entry| &entry.account.costs).map(|cost| cost.tokens).sum();
    assert_eq!(billed, 1010);
}

/// The window whose books window 9 uses after the events.
fn context_of_ninth(events: Vec<Event>) -> WindowId {
    with_ledger(|mut ledger| {
        for event in events {
            ledger.book(event);
        }
        ledger.handles[&WindowId(9)].context
    })
}

#[test]
fn a_call_and_its_result_pair_in_either_order() {
    assert_one_paired_call(vec![open(1, &[]), call(1), result(1), close(1)]);
    assert_one_paired_call(vec![open(1, &[]), result(1), call(1), close(1)]);
}

#[test]
fn a_replay_counts_once() {
    assert_one_paired_call(vec![open(1, &[]), call(1), result(1), call(1), result(1), close(1)]);
    let original = [open(1, &[]), call(1), result(1), close(1)];
    let copy = [open(2, &[]), call(2), result(2), close(2)];
    assert_one_paired_call(original.into_iter().chain(copy).collect());
}

#[test]
fn a_result_that_only_a_fork_has_joins_the_original_call() {
    assert_one_paired_call(vec![open(1, &[]), call(1), close(1), open(2, &[]), call(2), result(2), close(2)]);
}

#[test]
fn a_window_follows_a_pure_replay_and_passes_over_an_original() {
    let events = vec![open(1, &[]), call(1), open(2, &[]), call(2), open(9, &[1, 2])];
    assert_eq!(context_of_ninth(events), WindowId(2));
}

#[test]
fn a_window_follows_neither_an_empty_one_nor_a_replay_that_went_on() {
    assert_eq!(context_of_ninth(vec![open(1, &[]), open(9, &[1])]), WindowId(9));
    let events = vec![open(1, &[]), call(1), open(2, &[]), call(2), result(2), open(9, &[2])];
    assert_eq!(context_of_ninth(events), WindowId(9));
}
