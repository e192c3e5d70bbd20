//! Turns LiteLLM's `model_prices_and_context_window.json` into a price table. The built-in table is made so.

use serde_json::{Map, Value};
use weighbridge_cli::config::ConfigFile;
use weighbridge_cli::run::{Result, Stop};

use super::price::{CACHE_WRITE_1H_FACTOR, CACHE_WRITE_FACTOR, OffPeak, Price};
use super::values::{Amount, CachePrice};
use super::{Schedule, Table};
use crate::names::plain_name;

/// What the list lacks: earlier prices, and models that it has dropped or does not have yet.
const SUPPLEMENT: &str = include_str!("supplement.toml");

/// Fast-mode factors that LiteLLM's release 1.90.0 had, and later ones dropped.
const DROPPED_FAST_FACTORS: [(&str, f64); 3] =
    [("claude-opus-4-6", 6.0), ("claude-opus-4-7", 6.0), ("claude-opus-4-8", 2.0)];

/// Alibaba's price of reading a cache that the client asked for, as a multiple of the input price.
const ALIBABA_READ_FACTOR: f64 = 0.1;

/// Words in the names of models that no coding agent runs.
const OTHER_USES: [&str; 7] = ["tts", "audio", "image", "search", "realtime", "healthcare", "-law"];

/// What a maker documents about the cache, for the prices that the list leaves out.
#[derive(Clone, Copy)]
enum Caching {
    /// Writes cost 1.25 times input, or 2 times for an hour.
    Anthropic,
    /// Claude Code asks for Alibaba's explicit cache: writes cost 1.25 times input, and reads a tenth.
    Alibaba,
    /// The cache is automatic and has no fee, so a token that is written is billed as any other miss.
    Automatic,
    /// No rule covers all its models.
    ByModel,
}

/// A provider in the list, and the models for which its price is the maker's own.
struct Maker {
    provider: &'static str,
    name_starts: &'static [&'static str],
    caching: Caching,
}

/// Where two providers list a model, the later one here wins.
const MAKERS: [Maker; 9] = [
    Maker { provider: "vertex_ai", name_starts: &["gemini-"], caching: Caching::Automatic },
    Maker { provider: "gemini", name_starts: &["gemini-"], caching: Caching::Automatic },
    Maker { provider: "zai", name_starts: &["glm-"], caching: Caching::Automatic },
    Maker { provider: "deepseek", name_starts: &["deepseek-"], caching: Caching::Automatic },
    Maker { provider: "moonshot", name_starts: &["kimi-"], caching: Caching::Automatic },
    Maker { provider: "minimax", name_starts: &["minimax-"], caching: Caching::ByModel },
    Maker { provider: "dashscope", name_starts: &["qwen"], caching: Caching::Alibaba },
    Maker { provider: "openai", name_starts: &["gpt-", "o3", "o4", "codex"], caching: Caching::Automatic },
    Maker { provider: "anthropic", name_starts: &["claude-"], caching: Caching::Anthropic },
];

/// The makers' own prices in the list, with the supplement.
pub(super) fn read(file: &ConfigFile) -> Result<Table> {
    let list: Map<String, Value> =
        serde_json::from_str(&file.text).map_err(|error| Stop::Usage(format!("{}: {error}", file.name)))?;
    let mut table = Table::new();
    for maker in &MAKERS {
        for (key, entry) in &list {
            let name = key.rsplit('/').next().unwrap_or_default().to_lowercase();
            if maker.makes(&name, entry)
                && let Some(row) = row(&name, entry, maker.caching)
            {
                table.insert(name, Schedule(vec![row]));
            }
        }
    }
    if table.is_empty() {
        let advice = "no prices found; JSON must be LiteLLM's model_prices_and_context_window.json";
        return Err(Stop::Usage(format!("{}: {advice}", file.name)));
    }
    // A dated snapshot goes by its model's row, which has its history and often more of its prices.
    let names: Vec<String> = table.keys().cloned().collect();
    table.retain(|name, _| {
        let plain = plain_name(name);
        plain == *name || !names.contains(&plain)
    });
    for (name, Schedule(rows)) in ConfigFile::built_in("supplement.toml", SUPPLEMENT).toml::<Table>()? {
        let Schedule(listed) = table.entry(name).or_default();
        let is_listed = !listed.is_empty();
        listed.extend(rows.into_iter().filter(|row| row.is_dated() || !is_listed));
    }
    Ok(table)
}

impl Maker {
    fn makes(&self, name: &str, entry: &Value) -> bool {
        entry["litellm_provider"] == self.provider
            && (entry["mode"] == "chat" || entry["mode"] == "responses")
            && self.name_starts.iter().any(|start| name.starts_with(start))
            && !OTHER_USES.iter().any(|word| name.contains(word))
    }
}

/// A believable amount, without the noise of floating-point arithmetic.
fn amount(number: f64) -> Option<Amount> {
    ((number * 1e6).round() / 1e6).try_into().ok()
}

/// `None` if the entry has no price for input or output.
fn row(name: &str, entry: &Value, caching: Caching) -> Option<Price> {
    let mut row = match entry["tiered_pricing"].as_array() {
        Some(tiers) => with_listed_tiers(tiers, caching)?,
        None => with_suffixed_tier(entry, caching)?,
    };
    let input = entry["input_cost_per_token"].as_f64();
    let factor_of = |other_input: &Value| amount(other_input.as_f64()? / input?);
    let factor_named = |key: &str| amount(entry["provider_specific_entry"][key].as_f64()?);
    let dropped_fast = DROPPED_FAST_FACTORS.iter().find(|(model, _)| *model == name);
    row.fast = factor_named("fast").or(dropped_fast.map(|&(_, factor)| Amount(factor)));
    row.us = factor_named("us");
    // Only Codex logs a service tier.
    if entry["litellm_provider"] == "openai" {
        row.priority = factor_of(&entry["input_cost_per_token_priority"]);
        row.flex = factor_of(&entry["input_cost_per_token_flex"]);
    }
    let off_peak = &entry["off_peak_pricing"];
    if let Some(factor) = factor_of(&off_peak["input_cost_per_token"]) {
        row.off_peak = peak_hours(off_peak).map(|peak_hours| OffPeak { factor, peak_hours });
    }
    Some(row)
}

/// Reads `tiered_pricing`, where each tier has the `range` of prompt sizes that it is for.
fn with_listed_tiers(tiers: &[Value], caching: Caching) -> Option<Price> {
    let (first, longer) = tiers.split_first()?;
    let mut row = token_prices(first, "", caching)?;
    if let Some(next) = longer.first() {
        let above = Some(next["range"][0].as_f64()? as u64);
        row.long = Some(Box::new(Price { above, ..with_listed_tiers(longer, caching)? }));
    }
    Some(row)
}

/// Reads an entry whose long-context tier, if any, has keys like `input_cost_per_token_above_200k_tokens`.
fn with_suffixed_tier(entry: &Value, caching: Caching) -> Option<Price> {
    let mut row = token_prices(entry, "", caching)?;
    let thousands_in = |key: &String| -> Option<u32> {
        key.strip_prefix("input_cost_per_token_above_")?.strip_suffix("k_tokens")?.parse().ok()
    };
    if let Some(thousands) = entry.as_object()?.keys().find_map(thousands_in) {
        let long = token_prices(entry, &format!("_above_{thousands}k_tokens"), caching)?;
        row.long = Some(Box::new(Price { above: Some(u64::from(thousands) * 1000), ..long }));
    }
    Some(row)
}

/// The five prices of tokens, from the keys that end in `suffix`.
fn token_prices(entry: &Value, suffix: &str, caching: Caching) -> Option<Price> {
    let per_million = |key: &str| amount(entry[key].as_f64()? * 1e6);
    let listed = |key: &str| per_million(&format!("{key}{suffix}"));
    let input = listed("input_cost_per_token")?;
    let input_times = |factor: f64| amount(input.0 * factor);
    let mut read = listed("explicit_cache_read_input_token_cost").or(listed("cache_read_input_token_cost"));
    // The list writes zero where a write has no fee on top of the input price.
    let mut write = listed("cache_creation_input_token_cost").filter(|price| price.0 > 0.0);
    let mut write_1h = listed("cache_creation_input_token_cost_above_1hr");
    match caching {
        Caching::Anthropic => {
            write = write.or(input_times(CACHE_WRITE_FACTOR));
            write_1h = write_1h.or(input_times(CACHE_WRITE_1H_FACTOR));
        }
        Caching::Alibaba => {
            read = read.or(input_times(ALIBABA_READ_FACTOR));
            write = write.or(input_times(CACHE_WRITE_FACTOR));
        }
        Caching::Automatic => write = write.or(Some(input)),
        Caching::ByModel => {}
    }
    Some(Price {
        plain_rates: Default::default(),
        from: None,
        before: None,
        above: None,
        input,
        output: listed("output_cost_per_token").or(per_million("output_cost_per_token"))?,
        // A free model's cache is free too.
        cache_read: CachePrice(read.or(Some(input).filter(|price| price.0 == 0.0))),
        cache_write: Some(CachePrice(write)),
        // A maker that lists one price for writes has one lifetime, whatever the client asks for.
        cache_write_1h: Some(CachePrice(write_1h.or(write))),
        web_search: None,
        fast: None,
        us: None,
        priority: None,
        flex: None,
        off_peak: None,
        long: None,
        regional: None,
    })
}

/// The hours that Monday's off-peak window leaves out. `["00:00-01:00", "04:00-00:00"]` gives 1, 2 and 3.
fn peak_hours(off_peak: &Value) -> Option<Vec<i8>> {
    let monday = off_peak["windows"].as_array()?.iter().find(|window| window["weekdays"][0] == 1)?;
    let mut hours: Vec<i8> = (0..24).collect();
    for span in monday["hours_utc"].as_array()? {
        let (start, end) = span.as_str()?.strip_suffix(":00")?.split_once(":00-")?;
        let start: i8 = start.parse().ok()?;
        let end: i8 = if end == "00" { 24 } else { end.parse().ok()? };
        hours.retain(|hour| !(start..end).contains(hour));
    }
    Some(hours)
}
