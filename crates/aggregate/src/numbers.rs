//! Shares and dollars as people read them.

use std::fmt::Write;

use weighbridge_cli::text::push_grouped;
use weighbridge_record::Usd;

/// `part` as a percentage of `whole`, if there is a whole.
pub fn share(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole * 100.0)
}

/// `12.34%`, with a third place for a share under one percent.
pub fn percent(share: f64) -> String {
    let mut text = String::new();
    push_percent(&mut text, share);
    text
}

/// Appends what [`percent`] gives.
pub fn push_percent(text: &mut String, share: f64) {
    match share.abs() {
        0.0 => text.push('0'),
        ..0.0005 if share > 0.0 => text.push_str("<0.001"),
        ..1.0 => push_rounded::<3>(text, share),
        _ => push_rounded::<2>(text, share),
    }
    text.push('%');
}

/// Cents, or as many places as it takes to show that a small amount is not nothing.
pub fn dollars(usd: Usd) -> String {
    let mut text = String::new();
    push_dollars(&mut text, usd);
    text
}

/// Appends what [`dollars`] gives.
pub fn push_dollars(text: &mut String, usd: Usd) {
    text.push_str(if usd < Usd::ZERO { "-$" } else { "$" });
    let amount = usd.dollars().abs();
    if (0.00005..0.00995).contains(&amount) {
        push_rounded::<4>(text, amount);
    } else {
        push_decimal::<2>(text, (amount * 100.0).round() as u64);
    }
}

/// Appends `number` to `PLACES` decimal places, as `format!` would. That is slow, so it is asked only where the
/// number is negative or large, or so near to a half that its exact value decides.
fn push_rounded<const PLACES: u32>(text: &mut String, number: f64) {
    let scaled = number * f64::from(10_u32.pow(PLACES));
    let whole = scaled as u64;
    let past_half = scaled - whole as f64 - 0.5;
    if (0.0..999.0).contains(&number) && past_half.abs() > 1e-6 {
        push_decimal::<PLACES>(text, whole + u64::from(past_half > 0.0));
    } else {
        let _ = write!(text, "{number:.*}", PLACES as usize);
    }
}

/// Appends `units`, with a point before its last `PLACES` digits: 123456 at two places is `1,234.56`.
fn push_decimal<const PLACES: u32>(text: &mut String, units: u64) {
    push_grouped(text, units / 10_u64.pow(PLACES));
    text.push('.');
    for place in (0..PLACES).rev() {
        text.push(char::from(b'0' + (units / 10_u64.pow(place) % 10) as u8));
    }
}

/// `part` as a percentage of `whole` in words, and `0%` if there is no whole.
pub fn percent_of(part: f64, whole: f64) -> String {
    percent(share(part, whole).unwrap_or(0.0))
}

/// A change in whole percent, with its sign: `+12%`, `-30%` or `0%`.
pub fn signed_percent(change: f64) -> String {
    if change.round() == 0.0 { "0%".into() } else { format!("{:+}%", change.round()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_is_that_of_format_at_and_around_every_half() {
        let halves = (0..3000).map(|step| f64::from(step) / 2000.0).chain([998.9995, 999.9995, 1e6, -0.0625]);
        for number in halves.flat_map(|half| [half, half.next_up(), half - 1e-8, half + 1e-8]) {
            let mut text = String::new();
            push_rounded::<3>(&mut text, number);
            assert_eq!(text, format!("{number:.3}"));
        }
    }
}
