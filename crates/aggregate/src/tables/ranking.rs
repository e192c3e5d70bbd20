//! The order, the cut and the columns of tables whose rows are sums of requests.

use std::cmp::Reverse;

use weighbridge_record::Usd;

use super::brief;
use crate::settings::Settings;
use crate::table::{Builder, Cell};
use crate::tally::Spend;

/// The sums that such a table can be sorted by.
pub const SUMS: &[&str] = &["usd", "requests", "billed_tokens", "miss_usd"];

/// Sorts `rows`, which are given costliest first, as `--sort` and `--reverse` ask.
pub fn sort<T>(rows: &mut [T], settings: &Settings, spend: fn(&T) -> &Spend) {
    match settings.order.sort {
        Some("requests") => rows.sort_by_key(|row| Reverse(spend(row).requests)),
        Some("billed_tokens") => rows.sort_by_key(|row| Reverse(spend(row).billed_tokens)),
        Some("miss_usd") => rows.sort_by_key(|row| Reverse(spend(row).miss_usd)),
        _ => {}
    }
    if settings.order.reverse {
        rows.reverse();
    }
}

/// How many rows a table has: `--limit`, or else `usual` for people and all for programs.
pub fn limit(settings: &Settings, usual: usize) -> usize {
    settings.limit.unwrap_or(if settings.format.is_for_people() { usual } else { usize::MAX })
}

/// The cost, and its share of `whole`.
pub fn cost_columns<'a, T: Send + Sync + 'a>(
    table: &mut Builder<'a, T>,
    whole: Option<Usd>,
    usd: fn(&T) -> Option<Usd>,
) {
    table.number("usd", "cost", move |row| usd(row).map_or(Cell::Empty, Cell::Usd));
    table.number("usd_pct", "", move |row| brief::share_cell(usd(row), whole));
    table.number("", "%", move |row| Cell::text(brief::percent(usd(row), whole)));
}

/// The sums that only programs get.
pub fn detail_columns<'a, T: Send + Sync + 'a>(table: &mut Builder<'a, T>, spend: fn(&T) -> &Spend) {
    table.number("miss_usd", "", move |row| {
        spend(row).usd.map_or(Cell::Empty, |_| Cell::Usd(spend(row).miss_usd))
    });
    table.number("billed_tokens", "", move |row| Cell::Count(spend(row).billed_tokens));
}

/// The largest context: in full for programs, and rounded for people.
pub fn peak_columns<'a, T: Send + Sync + 'a>(table: &mut Builder<'a, T>, spend: fn(&T) -> &Spend) {
    table.number("peak_tokens", "", move |row| Cell::Count(spend(row).peak_tokens));
    table.number("", "peak", move |row| Cell::text(brief::tokens(spend(row).peak_tokens)));
}
