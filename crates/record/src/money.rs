//! Dollars as whole numbers, so that a sum is the same in any order.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

/// An amount in ten-billionths of a dollar: fine enough for the price of one cached token.
///
/// Arithmetic stops at the ends of the range, about 922 million dollars, and never wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd(pub i64);

impl Usd {
    /// No money.
    pub const ZERO: Usd = Usd(0);
    const PLACES: u32 = 10;
    const UNITS_PER_DOLLAR: u64 = 10_u64.pow(Self::PLACES);
    /// Amounts from here up are refused, because they come close to what an `i64` holds.
    const MAX_DOLLARS: f64 = 9e8;
    /// A whole part of this many digits is below [`Usd::MAX_DOLLARS`].
    const SAFE_DIGITS: usize = 8;

    /// The nearest amount to `dollars`.
    pub fn from_dollars(dollars: f64) -> Self {
        Usd((dollars * Self::UNITS_PER_DOLLAR as f64).round() as i64)
    }

    /// The amount in dollars, for showing or for a ratio. Add amounts before converting them.
    pub fn dollars(self) -> f64 {
        self.0 as f64 / Self::UNITS_PER_DOLLAR as f64
    }

    /// Reads a JSON value, if it is a number in range. What the stages write is read exactly.
    pub(crate) fn parse(json: &str) -> Option<Self> {
        if let Some(exact) = Self::parse_plain_decimal(json) {
            return Some(exact);
        }
        let dollars: f64 = json.parse().ok()?;
        (dollars.abs() < Self::MAX_DOLLARS).then(|| Usd::from_dollars(dollars))
    }

    /// `12.5` is read as the digits 125 with one decimal place, and then scaled by the nine places left.
    /// `None` for a sign, an exponent, or more digits than fit.
    fn parse_plain_decimal(json: &str) -> Option<Self> {
        let mut digits = 0;
        let mut places = 0;
        let mut after_point = false;
        for (at, byte) in json.bytes().enumerate() {
            match byte {
                b'.' if !after_point => {
                    after_point = true;
                    continue;
                }
                b'0'..=b'9' if after_point && places < Self::PLACES => places += 1,
                b'0'..=b'9' if !after_point && at < Self::SAFE_DIGITS => {}
                _ => return None,
            }
            digits = digits * 10 + i64::from(byte - b'0');
        }
        Some(Usd(digits * 10_i64.pow(Self::PLACES - places)))
    }

    /// Writes a plain decimal, never an exponent, so that `sort -n` and `bc` read it too.
    pub(crate) fn write_decimal(self, out: &mut Vec<u8>) {
        let whole = self.0.unsigned_abs() / Self::UNITS_PER_DOLLAR;
        let fraction = self.0.unsigned_abs() % Self::UNITS_PER_DOLLAR;
        let mut digits = itoa::Buffer::new();
        if self.0 < 0 {
            out.push(b'-');
        }
        out.extend_from_slice(digits.format(whole).as_bytes());
        if fraction > 0 {
            // Adding a dollar, and dropping its digit, keeps the fraction's leading zeros.
            let padded = &digits.format(Self::UNITS_PER_DOLLAR + fraction)[1..];
            out.push(b'.');
            out.extend_from_slice(padded.trim_end_matches('0').as_bytes());
        }
    }

    /// The cost of `count` things at this price each.
    pub fn times(self, count: u64) -> Self {
        Usd(self.0.saturating_mul(count as i64))
    }

    /// This amount multiplied by `factor`, to the nearest unit.
    pub fn scaled(self, factor: f64) -> Self {
        Usd((self.0 as f64 * factor).round() as i64)
    }
}

impl Add for Usd {
    type Output = Usd;
    fn add(self, other: Usd) -> Usd {
        Usd(self.0.saturating_add(other.0))
    }
}

impl Sub for Usd {
    type Output = Usd;
    fn sub(self, other: Usd) -> Usd {
        Usd(self.0.saturating_sub(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Usd) {
        *self = *self + other;
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Usd>>(amounts: I) -> Usd {
        amounts.fold(Usd::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_decimals_are_written_and_read_exactly() {
        for (units, text) in [
            (0, "0"),
            (1, "0.0000000001"),
            (-500_000_000, "-0.05"),
            (1_000_000_000_000, "100"),
            (999_999_999_999_999_999, "99999999.9999999999"),
        ] {
            let mut written = Vec::new();
            Usd(units).write_decimal(&mut written);
            assert_eq!(written, text.as_bytes());
            assert_eq!(Usd::parse(text), Some(Usd(units)));
        }
    }

    #[test]
    fn other_spellings_round_to_the_nearest_unit() {
        assert_eq!(Usd::parse("2.5e-7"), Some(Usd(2500)));
        assert_eq!(Usd::parse("0.00000000016"), Some(Usd(2)));
    }

    #[test]
    fn other_types_and_amounts_out_of_range_are_refused() {
        assert_eq!(["\"1\"", "null", "900000000", "-1e30"].map(Usd::parse), [None; 4]);
    }

    #[test]
    fn arithmetic_stops_at_the_ends_of_the_range() {
        assert_eq!([Usd(i64::MAX), Usd(1)].into_iter().sum::<Usd>(), Usd(i64::MAX));
        assert_eq!(Usd(i64::MIN) - Usd(1), Usd(i64::MIN));
        assert_eq!(Usd(i64::MAX).times(2), Usd(i64::MAX));
    }
}
