//! Worked examples. Opus 4.6 costs $5 a million for input, $0.50 to read, $6.25 or $10 to write, and $25 for output.

use weighbridge_ledger::PriceArgs;
use weighbridge_record::{Kind, Miss, Purpose};

use super::*;

/// A record with some fields changed.
macro_rules! with {
    ($record:expr, { $($field:ident: $value:expr),* }) => {{
        let mut record = $record;
        $(record.$field = $value;)*
        record
    }};
}

/// A turn of Opus 4.6 with a baseline of 20,000 and no output, whose previous prompt is what it read.
fn turn(read: u64, written: u64, lifetime: Lifetime) -> Record<'static> {
    let is_hour = lifetime == Lifetime::Hour;
    with!(Record::default(), {
        kind: Some(Kind::Request.into()),
        purpose: Some(Purpose::Turn.into()),
        ts: Some("2026-06-01T12:00:00Z".into()),
        model: Some("claude-opus-4-6".into()),
        context_tokens: Some(read + written),
        previous_tokens: Some(read),
        baseline_tokens: Some(20_000),
        idle_seconds: Some(10),
        cache_ttl: Some(lifetime.seconds()),
        cache_read_tokens: Some(read),
        cache_write_tokens: Some(written),
        cache_write_1h_tokens: is_hour.then_some(written),
        input_usd: Some(Usd::ZERO),
        cache_read_usd: Some(Usd(5_000).times(read)),
        cache_write_usd: Some(Usd(if is_hour { 100_000 } else { 62_500 }).times(written)),
        output_usd: Some(Usd::ZERO)
    })
}

fn warm(read: u64, written: u64) -> Record<'static> {
    turn(read, written, Lifetime::FiveMinutes)
}

/// A request that writes all its 200,000 tokens again after a wait.
fn expired(idle_seconds: u64) -> Record<'static> {
    with!(warm(0, 200_000), {
        previous_tokens: Some(200_000),
        idle_seconds: Some(idle_seconds),
        miss: Some(Miss::Expired.into()),
        missed_tokens: Some(200_000)
    })
}

fn what_ifs(swaps: &[&str]) -> Result<WhatIfs> {
    let swap_model = swaps.iter().map(|swap| swap.parse().unwrap()).collect();
    WhatIfs::new(
        &Options { compact_window: Some(150_000), swap_model },
        &Prices::load(&PriceArgs::default())?,
    )
}

fn saving_with(swaps: &[&str], record: &Record, name: &str) -> Option<Saving<'static>> {
    let mut savings = Vec::new();
    what_ifs(swaps).ok().unwrap().apply(record, &mut savings);
    savings.into_iter().find(|(found, _)| found == name).map(|(_, saving)| saving)
}

fn net(record: &Record, name: &str) -> Option<Usd> {
    saving_with(&[], record, name).map(|saving| saving.net_usd)
}

fn worlds(record: &Record) -> Worlds {
    what_ifs(&[]).ok().unwrap().apply(record, &mut Vec::new()).unwrap()
}

fn dollars(amount: f64) -> Option<Usd> {
    Some(Usd::from_dollars(amount))
}

#[test]
fn each_earlier_compaction_takes_one_cycle_off_the_reads() {
    // Two compactions of 87,000, or at the low end of 67,000.
    let saving = saving_with(&[], &warm(209_000, 1_000), scenario::COMPACT_EARLIER).unwrap();
    assert_eq!(Some(saving.net_usd), dollars(0.087));
    assert_eq!(saving.net_low_usd, dollars(0.067));
}

#[test]
fn the_request_that_crosses_the_trigger_pays_for_the_compaction() {
    let cost = 0.0585 + 0.125 + 0.0625;
    assert_eq!(net(&warm(117_000, 1_000), scenario::COMPACT_EARLIER), dollars(0.0435 - cost));
}

#[test]
fn a_window_in_force_and_its_real_compactions_save_nothing() {
    assert_eq!(net(&warm(116_000, 1_000), scenario::COMPACT_EARLIER), None);
    let compaction = with!(warm(118_000, 100), { purpose: Some(Purpose::Compaction.into()) });
    assert_eq!(net(&compaction, scenario::COMPACT_EARLIER), None);
}

#[test]
fn a_missing_baseline_is_taken_to_be_a_usual_one() {
    let record = with!(warm(150_000, 1_000), { baseline_tokens: None });
    assert_eq!(net(&record, scenario::COMPACT_EARLIER), dollars(0.041));
}

#[test]
fn a_window_with_no_room_is_cramped_and_pays_for_its_many_compactions() {
    let record = with!(warm(80_000, 20_000), { baseline_tokens: Some(70_000) });
    let outcome = worlds(&record).together(Some(100_000), None, None);
    assert_eq!(outcome.cramped, 1);
    assert_eq!(outcome.compactions, 2);
    assert!(outcome.net_usd < Usd::ZERO);
}

#[test]
fn a_premium_and_a_model_with_no_list_price_keep_the_rates_that_were_paid() {
    let fast =
        with!(warm(209_000, 1_000), { cache_read_usd: dollars(0.627), cache_write_usd: dollars(0.0375) });
    assert_eq!(net(&fast, scenario::COMPACT_EARLIER), dollars(6.0 * 0.087));
    let unlisted = with!(warm(209_000, 1_000), { model: Some("house-model".into()) });
    assert_eq!(net(&unlisted, scenario::COMPACT_EARLIER), dollars(0.087));
}

#[test]
fn a_smaller_prompt_leaves_the_long_context_tier() {
    // 210,000 tokens at $0.60 become 36,000 at $0.30.
    let sonnet = Some("claude-sonnet-4".into());
    let record = with!(warm(210_000, 0), { model: sonnet, cache_read_usd: dollars(0.126) });
    assert_eq!(net(&record, scenario::COMPACT_EARLIER), dollars(0.126 - 0.0108));
}

#[test]
fn an_hour_makes_writes_dearer_and_turns_an_expiry_within_it_into_a_read() {
    assert_eq!(net(&warm(50_000, 10_000), scenario::CACHE_1H), dollars(-0.0375));
    assert_eq!(net(&expired(600), scenario::CACHE_1H), dollars(1.25 - 0.1));
    assert_eq!(net(&expired(4_000), scenario::CACHE_1H), dollars(1.25 - 2.0));
    assert_eq!(net(&expired(600), scenario::CACHE_5M), None);
}

#[test]
fn five_minutes_charges_the_miss_that_a_longer_wait_would_become() {
    let busy = turn(100_000, 10_000, Lifetime::Hour);
    assert_eq!(net(&busy, scenario::CACHE_5M), dollars(0.0375));
    let waited = with!(busy, { idle_seconds: Some(301) });
    assert_eq!(net(&waited, scenario::CACHE_5M), dollars(0.0375 - 0.575));
}

#[test]
fn subagents_have_their_own_lifetime_and_an_automatic_cache_has_none() {
    let subagent = with!(warm(50_000, 10_000), { subagent: Some("a1".into()) });
    assert_eq!(net(&subagent, scenario::CACHE_1H), None);
    assert_eq!(net(&subagent, scenario::CACHE_1H_SUBAGENTS), dollars(-0.0375));
    assert_eq!(net(&with!(warm(50_000, 0), { cache_ttl: None }), scenario::CACHE_1H), None);
}

#[test]
fn a_window_and_a_lifetime_together_save_less_than_their_sum() {
    // Alone, the window spares 87,000 writes and the hour 200,000. Together, 113,000 tokens are read.
    let worlds = worlds(&expired(600));
    assert_eq!(Some(worlds.together(Some(150_000), None, None).net_usd), dollars(0.54375));
    assert_eq!(
        Some(worlds.together(Some(150_000), Some(Lifetime::Hour), None).net_usd),
        dollars(1.25 - 0.0565)
    );
}

#[test]
fn compacting_before_a_break_spares_the_rewrite_and_only_a_long_break_is_sure() {
    let long = saving_with(&[], &expired(4_000), scenario::COMPACT_BEFORE_BREAK).unwrap();
    assert_eq!(Some(long.net_usd), dollars(1.0625 - 0.1 - 0.125));
    assert_eq!(long.net_low_usd, dollars(0.9375 - 0.1 - 0.125));
    let short = saving_with(&[], &expired(600), scenario::COMPACT_BEFORE_BREAK).unwrap();
    assert_eq!(short.net_low_usd, dollars(0.0));
}

#[test]
fn a_swap_allows_for_the_tokenizer() {
    assert_eq!(net(&warm(120_000, 0), scenario::CHEAPER_MODEL), dollars(0.06 - 0.036));
    // Sonnet 4.6 makes 100,000 tokens of Opus 4.8's 120,000.
    let newer = with!(warm(120_000, 0), { model: Some("claude-opus-4-8".into()) });
    assert_eq!(net(&newer, scenario::CHEAPER_MODEL), dollars(0.06 - 0.03));
}

#[test]
fn a_swap_for_a_whole_name_comes_first_and_one_to_an_unknown_model_is_refused() {
    let swaps = ["claude-opus-4-6=claude-haiku-4-5", "opus=claude-sonnet-4-6"];
    let saving = saving_with(&swaps, &warm(100_000, 0), scenario::CHEAPER_MODEL).unwrap();
    assert_eq!(Some(saving.net_usd), dollars(0.04));
    assert!(matches!(what_ifs(&["opus=nonesuch"]), Err(Stop::Usage(_))));
}

#[test]
fn a_remainder_can_change_its_model_and_nothing_else() {
    let remainder = with!(warm(900_000, 1_000), { context_tokens: None });
    let mut savings = Vec::new();
    assert_eq!(what_ifs(&[]).ok().unwrap().apply(&remainder, &mut savings), None);
    assert_eq!(savings.iter().map(|(name, _)| name).collect::<Vec<_>>(), [scenario::CHEAPER_MODEL]);
}
