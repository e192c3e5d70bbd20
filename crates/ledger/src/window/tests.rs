//! Short conversations played through a window, and what each entry is billed for them.

use jiff::civil::Date;
use weighbridge_record::{Kind, Usd};

use crate::model::Models;
use crate::{Class, Entry, EntryId, Estimate, Part, Piece, PriceArgs, Prices, Request, Usage, Window};

/// Drops its thinking at each user turn.
const HAIKU: &str = "claude-haiku-4-5";
/// Keeps its thinking.
const OPUS: &str = "claude-opus-4-6";

/// Each entry's content is its name.
type Named = &'static str;

fn name_of(kind: Kind) -> Named {
    match kind {
        Kind::Baseline => "baseline",
        Kind::Earlier => "earlier",
        _ => "unlogged",
    }
}

fn request(model: &str, usage: Usage) -> Request {
    let prices = Prices::load(&PriceArgs::default()).unwrap();
    let model = Models::new(&prices).get(model);
    Request {
        branch: None,
        model,
        time: 0,
        day: Date::ZERO,
        charged: true,
        usage,
        later_passes: Vec::new(),
        search_calls: Vec::new(),
        output_is_final: true,
    }
}

fn uncached(prompt: u64) -> Usage {
    Usage { input: prompt, ..Usage::default() }
}

fn piece(window: &mut Window<Named>, name: Named, class: Class, tokens: u32) -> Piece {
    Piece { entry: window.add(name, true), class, estimate: Estimate::about(tokens) }
}

fn enter(window: &mut Window<Named>, name: Named, class: Class, tokens: u32) -> EntryId {
    let piece = piece(window, name, class, tokens);
    window.enter(&[piece]);
    piece.entry
}

/// Books a request with no response.
fn send(window: &mut Window<Named>, usage: Usage) {
    window.request(&request(HAIKU, usage), &[], &name_of)
}

/// A window after one request: a baseline of 1,000 tokens and a prompt of 100.
fn opened() -> Window<Named> {
    let mut window = Window::default();
    enter(&mut window, "prompt", Class::Prompt, 100);
    send(&mut window, uncached(1100));
    window
}

/// `opened`, and then two requests that each bring a result of 2,000 tokens: `old` and `new`.
fn with_two_results() -> Window<Named> {
    let mut window = opened();
    enter(&mut window, "old", Class::Result, 2000);
    send(&mut window, uncached(3100));
    enter(&mut window, "new", Class::Result, 2000);
    send(&mut window, uncached(5100));
    window
}

/// `opened`, and then a response of 800 tokens of thinking.
fn with_thinking(model: &str) -> Window<Named> {
    let mut window = opened();
    let thinking = piece(&mut window, "thinking", Class::Thinking, 800);
    window.request(&request(model, Usage { output: 800, ..uncached(1100) }), &[thinking], &name_of);
    window
}

fn find(entries: &[Entry<Named>], name: Named) -> usize {
    entries.iter().position(|entry| entry.content == name).expect(name)
}

fn id_of(window: &Window<Named>, name: Named) -> EntryId {
    window.entries()[find(window.entries(), name)].id
}

fn billed(entries: &[Entry<Named>], name: Named) -> u64 {
    entries[find(entries, name)].account.costs.iter().map(|cost| cost.tokens).sum()
}

fn is_present(entries: &[Entry<Named>], name: Named) -> bool {
    entries[find(entries, name)].present
}

#[test]
fn plausible_growth_measures_what_entered() {
    let mut window = opened();
    enter(&mut window, "result", Class::Result, 1000);
    send(&mut window, uncached(2300));
    send(&mut window, uncached(2300));
    let entries = window.close();
    let account = &entries[find(&entries, "result")].account;
    assert_eq!(account.tokens(Part::Result), 1200);
    assert!(account.measured());
    assert_eq!(account.rereads(), 1);
    assert_eq!(account.growth.unwrap().tokens, 1200);
    assert_eq!(billed(&entries, "baseline"), 3000);
}

#[test]
fn implausible_growth_is_unlogged() {
    let mut window = opened();
    enter(&mut window, "result", Class::Result, 1000);
    send(&mut window, uncached(6100));
    let entries = window.close();
    assert_eq!(billed(&entries, "result"), 1000);
    assert_eq!(billed(&entries, "unlogged"), 4000);
}

#[test]
fn a_shrinking_window_sheds_its_oldest_result() {
    let mut window = with_two_results();
    send(&mut window, uncached(3100));
    let entries = window.close();
    assert!(!is_present(&entries, "old"));
    assert_eq!(billed(&entries, "old"), 4000);
    assert_eq!(billed(&entries, "new"), 4000);
}

#[test]
fn what_the_cache_still_covers_is_not_shed() {
    let mut window = with_two_results();
    send(&mut window, Usage { cache_read: 3100, ..Usage::default() });
    let entries = window.close();
    assert_eq!(billed(&entries, "old"), 6000);
    assert_eq!(billed(&entries, "new"), 2000);
}

#[test]
fn a_result_that_keeps_half_its_size_is_still_present() {
    let mut window = with_two_results();
    send(&mut window, uncached(4100));
    let entries = window.close();
    assert!(is_present(&entries, "old"));
    assert_eq!(billed(&entries, "old"), 5000);
}

#[test]
fn thinking_is_shed_before_an_older_result() {
    let mut window = with_two_results();
    let thinking = piece(&mut window, "thinking", Class::Thinking, 800);
    window.request(&request(OPUS, Usage { output: 800, ..uncached(5100) }), &[thinking], &name_of);
    send(&mut window, uncached(5900));
    send(&mut window, uncached(5100));
    let entries = window.close();
    assert!(!is_present(&entries, "thinking"));
    assert_eq!(billed(&entries, "old"), 5 * 2000);
}

#[test]
fn new_content_is_squeezed_before_the_baseline_is_cut() {
    let mut window = opened();
    enter(&mut window, "result", Class::Result, 300);
    send(&mut window, uncached(1050));
    let entries = window.close();
    assert_eq!(billed(&entries, "baseline"), 2000);
    assert_eq!(billed(&entries, "result"), 50);
}

#[test]
fn a_rewind_counts_only_if_the_next_prompt_bears_it_out() {
    for (prompt, stays) in [(3100, false), (5100, true)] {
        let mut window = with_two_results();
        window.rewind(id_of(&window, "new")..window.next_id());
        send(&mut window, uncached(prompt));
        let entries = window.close();
        assert_eq!(is_present(&entries, "new"), stays);
        assert_eq!(billed(&entries, "old"), 6000);
    }
}

#[test]
fn two_rewinds_before_a_request_both_count() {
    let mut window = with_two_results();
    window.rewind(id_of(&window, "new")..window.next_id());
    enter(&mut window, "kept", Class::Prompt, 300);
    let undone = enter(&mut window, "undone", Class::Prompt, 400);
    window.rewind(undone..window.next_id());
    send(&mut window, uncached(3400));
    let entries = window.close();
    let bills = ["old", "new", "kept", "undone"].map(|name| billed(&entries, name));
    assert_eq!(bills, [6000, 2000, 300, 0]);
}

#[test]
fn a_result_cleared_before_any_request_carried_it_costs_nothing() {
    let mut window = opened();
    let first = enter(&mut window, "first", Class::Result, 2000);
    window.clear_results(&[]);
    enter(&mut window, "second", Class::Result, 1000);
    window.clear_results(&[first]);
    send(&mut window, uncached(2100));
    let entries = window.close();
    assert_eq!(["first", "second"].map(|name| billed(&entries, name)), [0, 1000]);
    assert_eq!(entries[find(&entries, "first")].account.tokens(Part::Result), 2000);
}

#[test]
fn each_of_a_thousand_cleared_results_pays_for_the_two_requests_that_carried_it() {
    let mut window = opened();
    let first = request(HAIKU, uncached(1200));
    for _ in 0..1000 {
        let result = enter(&mut window, "result", Class::Result, 100);
        window.request(&first, &[], &name_of);
        window.request(&first, &[], &name_of);
        window.clear_results(&[result]);
    }
    assert_eq!(window.early_settlements, super::MAX_EARLY_SETTLEMENTS);
    let results: Vec<_> = window.close().into_iter().filter(|entry| entry.content == "result").collect();
    assert_eq!(results.len(), 1000);
    for result in results {
        assert_eq!(result.account.costs[0].tokens, 200);
        assert_eq!(result.account.rereads(), 1);
    }
}

#[test]
fn the_bill_is_whole_past_the_limit_on_changes_of_tokenizer() {
    let mut window = opened();
    let pair = [request("claude-opus-4-7", uncached(1375)), request(HAIKU, uncached(1100))];
    for request in pair.iter().cycle().take(600) {
        window.request(request, &[], &name_of);
    }
    assert_eq!(window.rescalings, 500);
    let costs = window.close().into_iter().flat_map(|entry| entry.account.costs);
    assert_eq!(costs.map(|cost| cost.tokens).sum::<u64>(), 1100 + 300 * (1375 + 1100));
}

#[test]
fn a_rewind_to_the_start_keeps_the_baseline() {
    let mut window = with_two_results();
    window.rewind(0..window.next_id());
    send(&mut window, uncached(1000));
    let entries = window.close();
    assert_eq!(billed(&entries, "baseline"), 4000);
    assert_eq!(billed(&entries, "prompt"), 300);
}

#[test]
fn a_cleared_result_stops_costing() {
    let mut window = with_two_results();
    window.clear_results(&[id_of(&window, "new")]);
    send(&mut window, uncached(3100));
    let entries = window.close();
    assert_eq!(billed(&entries, "old"), 6000);
    assert_eq!(billed(&entries, "new"), 2000);
}

#[test]
fn a_compaction_returns_what_left_fully_billed_and_keeps_the_rest() {
    let mut window = with_two_results();
    let left: Vec<_> = window.compact(|entry| entry.content == "new").collect();
    assert_eq!(left.len(), 2);
    assert_eq!(billed(&left, "prompt"), 300);
    assert_eq!(billed(&left, "old"), 4000);
    enter(&mut window, "summary", Class::Other, 500);
    send(&mut window, uncached(3500));
    let entries = window.close();
    assert_eq!(billed(&entries, "baseline"), 4000);
    assert_eq!(billed(&entries, "new"), 4000);
    assert_eq!(billed(&entries, "summary"), 500);
}

#[test]
fn only_an_older_model_drops_thinking_at_the_next_user_turn() {
    for (model, stays) in [(HAIKU, false), (OPUS, true)] {
        let mut window = with_thinking(model);
        enter(&mut window, "next", Class::Prompt, 2000);
        window.request(&request(model, uncached(3100)), &[], &name_of);
        let entries = window.close();
        assert_eq!(is_present(&entries, "thinking"), stays, "{model}");
        assert_eq!(billed(&entries, "thinking"), if stays { 1600 } else { 800 }, "{model}");
    }
}

#[test]
fn thinking_stays_within_a_turn() {
    let mut window = with_thinking(HAIKU);
    enter(&mut window, "result", Class::Result, 2000);
    send(&mut window, uncached(3100));
    assert_eq!(billed(&window.close(), "thinking"), 1600);
}

#[test]
fn another_tokenizer_resizes_what_is_in_the_window() {
    let mut window = opened();
    window.request(&request("claude-opus-4-7", uncached(1375)), &[], &name_of);
    assert_eq!(billed(&window.close(), "baseline"), 1000 + 1250);
}

#[test]
fn content_from_before_the_period_is_billed_to_earlier() {
    let mut window = Window::default();
    window.request(&Request { charged: false, ..request(HAIKU, uncached(1000)) }, &[], &name_of);
    send(&mut window, uncached(1000));
    let entries = window.close();
    assert_eq!(billed(&entries, "baseline"), 0);
    assert_eq!(entries[find(&entries, "earlier")].account.costs[0].usd, Usd::from_dollars(0.001));
}

#[test]
fn the_requests_dollars_and_tokens_are_what_the_entries_were_charged() {
    let mut window = Window::default();
    enter(&mut window, "prompt", Class::Prompt, 100);
    let blocks = [piece(&mut window, "text", Class::Other, 70), piece(&mut window, "call", Class::Other, 30)];
    // The second pass is long enough for this model's dearer tier.
    let first = Usage { cache_write_1h: 150_000, cache_write: 900, output: 77, ..uncached(3) };
    let second = Usage { cache_read: 150_900, cache_write: 60_000, output: 30, ..uncached(5) };
    let mut two_passes = request("claude-sonnet-4-5", first);
    two_passes.later_passes.push(second);
    let aside = request(OPUS, Usage { output: 40, ..uncached(700) });
    let next = request(HAIKU, Usage { cache_read: 90_000, output: 9, ..uncached(11) });
    window.request(&two_passes, &blocks, &name_of);
    window.request_aside(&aside, &name_of);
    window.request(&next, &[], &name_of);

    let mut usd = Usd::ZERO;
    let mut tokens = 0;
    for request in [two_passes, aside, next] {
        for pass in request.passes() {
            usd += request.rates(pass).unwrap().cost(pass);
            tokens += pass.billed();
        }
    }
    let costs: Vec<_> = window.close().into_iter().flat_map(|entry| entry.account.costs).collect();
    assert_eq!(usd, costs.iter().map(|cost| cost.usd).sum());
    assert_eq!(tokens, costs.iter().map(|cost| cost.tokens).sum::<u64>());
}
