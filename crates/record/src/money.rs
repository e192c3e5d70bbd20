//! Dollars as whole numbers, so that a sum is the same in any order.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use crate::plain::POWERS_OF_TEN;
use crate::{Field, Plain};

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
    const SAFE_DIGITS: u32 = 8;

    /// The nearest amount to `dollars`.
    pub fn from_dollars(dollars: f64) -> Self {
        Usd(nearest(dollars * Self::UNITS_PER_DOLLAR as f64))
    }

    /// The amount in dollars, for showing or for a ratio. Add amounts before converting them.
    pub fn dollars(self) -> f64 {
        self.0 as f64 / Self::UNITS_PER_DOLLAR as f64
    }

    /// Reads a JSON value, if it is a number in range. What the stages write is read exactly.
    pub(crate) fn parse(json: &str) -> Option<Self> {
        if let Some(exact) = Self::read_decimal(&mut Plain::new(json)) {
            return Some(exact);
        }
        let dollars: f64 = json.parse().ok()?;
        (dollars.abs() < Self::MAX_DOLLARS).then(|| Usd::from_dollars(dollars))
    }

    /// `12.5` is read as 12 dollars, and a 5 that is scaled by the nine places left. `None` for an exponent, or
    /// more digits than fit.
    #[inline(always)]
    pub(crate) fn read_decimal(plain: &mut Plain) -> Option<Self> {
        let sign = if plain.eat("-") { -1 } else { 1 };
        let whole = plain.whole_part().filter(|whole| whole.length <= Self::SAFE_DIGITS)?;
        let mut units = whole.value * Self::UNITS_PER_DOLLAR;
        if plain.eat(".") {
            let fraction = plain.digits()?;
            units += fraction.value * POWERS_OF_TEN[Self::PLACES.checked_sub(fraction.length)? as usize];
        }
        plain.is_at_end_of_number().then_some(Usd(sign * units as i64))
    }

    /// Writes a plain decimal, never an exponent, so that `sort -n` and `bc` read it too.
    pub(crate) fn write_decimal(self, out: &mut Vec<u8>) {
        if self.0 < 0 {
            out.push(b'-');
        }
        (self.0.unsigned_abs() / Self::UNITS_PER_DOLLAR).write(out);
        let fraction = self.0.unsigned_abs() % Self::UNITS_PER_DOLLAR;
        if fraction == 0 {
            return;
        }
        // The digits are gathered as the bytes of one number, whose top bytes then tell how many zeros end them.
        let mut digits: u128 = 0;
        for place in [1, 100, 10_000, 1_000_000, 100_000_000] {
            let pair = (fraction / place % 100) as u16;
            digits = digits << 16 | u128::from(u16::from_le_bytes([(pair / 10) as u8, (pair % 10) as u8]));
        }
        let padding = digits.leading_zeros() as usize / 8;
        out.push(b'.');
        out.extend_from_slice(&(digits | u128::from_le_bytes([b'0'; 16])).to_le_bytes());
        out.truncate(out.len() - padding);
    }

    /// The cost of `count` things at this price each.
    #[inline]
    pub fn times(self, count: u64) -> Self {
        Usd(self.0.saturating_mul(count as i64))
    }

    /// This amount multiplied by `factor`, to the nearest unit.
    #[inline]
    pub fn scaled(self, factor: f64) -> Self {
        Usd(nearest(self.0 as f64 * factor))
    }
}

/// The same as `number.round() as i64`, which on x86-64 is a call into the C library. Adding a whole half would
/// round the number just below one half up.
#[inline]
fn nearest(number: f64) -> i64 {
    (number + 0.5_f64.next_down().copysign(number)) as i64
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
    fn halves_round_away_from_zero_and_their_neighbours_do_not_tip_over() {
        for half in [0.5_f64, 1.5, 2.5, 1e9 + 0.5, 4e15 + 0.5, 9e15, 1e300] {
            for number in [half.next_down(), half, half.next_up(), -half, -half.next_down()] {
                assert_eq!(nearest(number), number.round() as i64, "{number}");
            }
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
