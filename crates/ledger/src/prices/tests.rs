use serde_json::json;
use weighbridge_transcripts::ServiceTier;
use weighbridge_transcripts::time::parse_time;

use super::*;

/// A Tuesday, outside DeepSeek's peak hours.
const NOON: &str = "2026-12-01T12:00:00Z";

fn with_file(text: &str) -> Result<Prices> {
    Prices::with(Some(&ConfigFile::built_in("mine", text)))
}

fn input(tokens: u64) -> Usage {
    Usage { input: tokens, ..Usage::default() }
}

fn dollars(prices: &Prices, model: &str, time: &str, usage: Usage) -> Option<f64> {
    let rates = prices.find(model)?.rates(&usage, parse_time(time).unwrap())?;
    Some(rates.cost(&usage).dollars())
}

fn built_in(model: &str, time: &str, usage: Usage) -> Option<f64> {
    dollars(&Prices::with(None).unwrap(), model, time, usage)
}

#[test]
fn every_built_in_model_is_found_by_its_name() {
    let prices = Prices::with(None).unwrap();
    let table: Table = toml::from_str(BUILT_IN_PRICES).unwrap();
    assert_eq!(table.len(), prices.built_in.len(), "two names differ only in punctuation");
    for name in table.keys() {
        assert!(dollars(&prices, name, NOON, input(1)).is_some(), "{name}");
    }
}

#[test]
fn a_price_changes_at_midnight_utc() {
    assert_eq!(built_in("claude-opus-4-6", "2026-03-12T23:59:59Z", input(300_000)), Some(3.0));
    assert_eq!(built_in("claude-opus-4-6", "2026-03-12T20:00:00-04:00", input(300_000)), Some(1.5));
}

#[test]
fn a_dated_row_leaves_other_days_alone_and_an_undated_row_replaces_all() {
    let dated = with_file("claude-opus-4-6 = { from = 2026-06-01, input = 1, output = 1, cache_read = 1 }");
    let dated = dated.unwrap();
    assert_eq!(dollars(&dated, "claude-opus-4-6", NOON, input(100_000)), Some(0.1));
    assert_eq!(dollars(&dated, "claude-opus-4-6", "2026-05-31T12:00:00Z", input(100_000)), Some(0.5));
    let undated = with_file("claude-opus-4-6 = { input = 1, output = 1, cache_read = 1 }").unwrap();
    assert_eq!(dollars(&undated, "claude-opus-4-6", "2026-03-01T12:00:00Z", input(300_000)), Some(0.3));
}

#[test]
fn the_order_of_a_models_rows_does_not_matter() {
    let rows = "m = [{ from = '2026-06-01', input = 2, output = 1, cache_read = 1 }, { input = 1, output = 1, cache_read = 1 }]";
    assert_eq!(dollars(&with_file(rows).unwrap(), "m", NOON, input(1_000_000)), Some(2.0));
}

#[test]
fn mistakes_are_refused_with_their_place() {
    for (fields, cause) in [
        ("from = 2026-06-01, before = 2026-06-01", "line 2: `from` must be earlier"),
        ("from = 2026-06-01T10:00:00Z", "line 2: write a day as"),
        ("cache_write = 'free'", "line 2: a cache price must be"),
        ("above = 5", "line 2: write a tier as"),
    ] {
        let file = format!("\nm = {{ input = 1, output = 1, cache_read = 1, {fields} }}");
        let Err(Stop::Usage(message)) = with_file(&file) else { panic!("{fields} was accepted") };
        assert!(message.contains(cause), "{message}");
    }
    assert!(with_file(r#"{"m": {"input": 3}}"#).is_err());
}

#[test]
fn a_service_tier_has_its_models_factor_or_no_price() {
    let in_tier = |service_tier| Usage { service_tier, ..input(100_000) };
    assert_eq!(built_in("gpt-5.5", NOON, in_tier(ServiceTier::Priority)), Some(1.25));
    assert_eq!(built_in("gpt-5.5", NOON, in_tier(ServiceTier::Flex)), Some(0.25));
    assert_eq!(built_in("gpt-5-pro", NOON, in_tier(ServiceTier::Priority)), None);
}

#[test]
fn a_regional_profile_costs_more_unless_it_has_a_row_of_its_own() {
    let model = "eu.anthropic.claude-sonnet-4-6";
    assert_eq!(built_in(model, NOON, input(100_000)), Some(0.33));
    assert_eq!(built_in("global.anthropic.claude-sonnet-4-6", NOON, input(100_000)), Some(0.3));
    assert_eq!(built_in("us.anthropic.claude-sonnet-4-20250514-v1:0", NOON, input(100_000)), Some(0.3));
    let own = with_file(&format!("'{model}' = {{ input = 1, output = 1, cache_read = 1 }}")).unwrap();
    assert_eq!(dollars(&own, model, NOON, input(100_000)), Some(0.1));
}

#[test]
fn gateways_spellings_have_the_makers_price() {
    for (logged, own) in [
        ("accounts/fireworks/models/kimi-k2p6", "kimi-k2.6"),
        ("moonshotai.kimi-k2.5", "kimi-k2.5"),
        ("MiniMaxAI/MiniMax-M2.5", "minimax-m2.5"),
        ("us.deepseek.v3.2", "deepseek-v3.2"),
        ("deepseek-ai/deepseek-v3.2-maas", "deepseek-v3.2"),
        ("deepseek-ai/DeepSeek-V4-Pro-0813", "deepseek-v4-pro"),
        ("databricks-deepseek-v4-pro", "deepseek-v4-pro"),
        ("qwen/qwen3-coder-plus:nitro", "qwen3-coder-plus"),
        ("qwen.qwen3-next-80b-a3b-instruct-v1:0", "qwen3-next-80b-a3b-instruct"),
        ("qwen/qwen3-next-80b-a3b-thinking-maas", "qwen3-next-80b-a3b-thinking"),
        ("zai.glm-5", "glm-5"),
    ] {
        let expected = built_in(own, NOON, input(1000)).unwrap();
        assert_eq!(built_in(logged, NOON, input(1000)), Some(expected), "{logged}");
    }
    for other in ["moonshotai/kimi-k2.6:free", "kimi-k2p6-fast", "ollama/qwen3-coder-plus:30b"] {
        assert_eq!(built_in(other, NOON, input(1000)), None, "{other}");
    }
}

#[test]
fn deepseek_is_half_price_outside_weekday_peak_hours() {
    let at = |time| built_in("deepseek-v4-pro", time, input(1_000_000));
    assert_eq!(at("2026-12-01T09:59:00Z"), Some(1.32));
    assert_eq!(at("2026-12-01T10:00:00Z"), Some(0.66));
    assert_eq!(at("2026-12-05T09:00:00Z"), Some(0.66));
}

#[test]
fn a_prompt_is_priced_in_the_highest_tier_that_it_reaches() {
    let of_size = |tokens| built_in("qwen3-coder-plus", NOON, input(tokens));
    assert_eq!([32_000, 100_000, 200_000].map(of_size), [Some(0.032), Some(0.18), Some(0.6)]);
}

#[test]
fn litellms_list_adds_models_keeps_history_and_invents_no_cache_price() {
    let entry = |provider| json!({"litellm_provider": provider, "mode": "chat", "input_cost_per_token": 2e-6, "output_cost_per_token": 8e-6});
    let list = json!({"gpt-99": entry("openai"), "reseller/gpt-98": entry("reseller"), "claude-opus-4-6": entry("anthropic")});
    let prices = with_file(&list.to_string()).unwrap();
    assert_eq!(dollars(&prices, "gpt-99", NOON, input(1_000_000)), Some(2.0));
    assert_eq!(dollars(&prices, "gpt-99", NOON, Usage { cache_read: 1, ..input(1) }), None);
    assert_eq!(dollars(&prices, "gpt-98", NOON, input(1)), None);
    assert_eq!(dollars(&prices, "claude-opus-4-6", NOON, input(300_000)), Some(0.6));
    assert_eq!(dollars(&prices, "claude-opus-4-6", "2026-03-01T12:00:00Z", input(300_000)), Some(3.0));
}

#[test]
fn every_built_in_tier_can_be_told_afterwards() {
    let table: Table = toml::from_str(BUILT_IN_PRICES).unwrap();
    for row in table.values().flat_map(|schedule| &schedule.0) {
        for tier in std::iter::successors(row.long.as_deref(), |tier| tier.long.as_deref()) {
            assert!(terms::SIZE_STEPS.contains(&tier.above.unwrap()), "{:?}", tier.above);
        }
    }
}
