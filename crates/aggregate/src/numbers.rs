//! Shares and dollars as people read them.

use weighbridge_cli::text::grouped;
use weighbridge_record::Usd;

/// `part` as a percentage of `whole`, if there is a whole.
pub fn share(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole * 100.0)
}

/// `12.34%`, with a third place for a share under one percent.
pub fn percent(share: f64) -> String {
    match share.abs() {
        0.0 => "0%".into(),
        ..0.0005 if share > 0.0 => "<0.001%".into(),
        ..1.0 => format!("{share:.3}%"),
        _ => format!("{share:.2}%"),
    }
}

/// Cents, or as many places as it takes to show that a small amount is not nothing.
pub fn dollars(usd: Usd) -> String {
    let sign = if usd < Usd::ZERO { "-" } else { "" };
    let amount = usd.dollars().abs();
    if (0.00005..0.00995).contains(&amount) {
        return format!("{sign}${amount:.4}");
    }
    let cents = (amount * 100.0).round() as u64;
    format!("{sign}${}.{:02}", grouped(cents / 100), cents % 100)
}

/// `part` as a percentage of `whole` in words, and `0%` if there is no whole.
pub fn percent_of(part: f64, whole: f64) -> String {
    percent(share(part, whole).unwrap_or(0.0))
}

/// A change in whole percent, with its sign: `+12%`, `-30%` or `0%`.
pub fn signed_percent(change: f64) -> String {
    if change.round() == 0.0 { "0%".into() } else { format!("{:+}%", change.round()) }
}
