//! Dollars as whole numbers, so that a sum is the same in any order.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

/// Ten-billionths of a dollar: fine enough for the price of one cached token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd(pub i64);

impl Usd {
    pub const ZERO: Usd = Usd(0);
    const PLACES: u32 = 10;
    const PER_DOLLAR: f64 = 10_i64.pow(Self::PLACES) as f64;

    pub fn from_dollars(dollars: f64) -> Self {
        Usd((dollars * Self::PER_DOLLAR).round() as i64)
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / Self::PER_DOLLAR
    }

    /// Reads a JSON number. Plain decimals, which is what the stages write, are read exactly.
    pub(crate) fn parse(json: &str) -> Option<Self> {
        let (mut units, mut places) = (0, None);
        for (at, byte) in json.bytes().enumerate() {
            match (byte, &mut places) {
                (b'.', places @ None) => *places = Some(0),
                (b'0'..=b'9', None) if at < 8 => units = units * 10 + i64::from(byte - b'0'),
                (b'0'..=b'9', Some(places @ ..Self::PLACES)) => {
                    (units, *places) = (units * 10 + i64::from(byte - b'0'), *places + 1);
                }
                _ => {
                    return json
                        .parse()
                        .ok()
                        .filter(|dollars: &f64| dollars.abs() < 9e8)
                        .map(Usd::from_dollars);
                }
            }
        }
        Some(Usd(units * 10_i64.pow(Self::PLACES - places.unwrap_or(0))))
    }

    /// Writes a plain decimal, never an exponent, so that `sort -n` and `bc` read it too.
    pub(crate) fn write_decimal(self, out: &mut Vec<u8>) {
        let (units, one, mut digits) = (self.0.unsigned_abs(), 10_u64.pow(Self::PLACES), itoa::Buffer::new());
        if self.0 < 0 {
            out.push(b'-');
        }
        out.extend_from_slice(digits.format(units / one).as_bytes());
        if units % one > 0 {
            out.push(b'.');
            out.extend_from_slice(digits.format(one + units % one)[1..].trim_end_matches('0').as_bytes());
        }
    }

    pub fn times(self, count: u64) -> Self {
        Usd(self.0.saturating_mul(count as i64))
    }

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
